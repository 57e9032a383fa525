//! Landmark maps against full fits.

use cairnstat_mds::*;
use cairnstat_testkit::generate::Shape;
use cairnstat_testkit::reference::scaling;
use cairnstat_testkit::{
    assert_relative, assert_same_on_any_threads, assert_within, scaled, seeded,
};
use proptest::prelude::*;

use crate::map_distances;

fn of(points: &Points, metric: Metric, options: &MapOptions) -> Map {
    map_points_with(points, metric, options, &Control::default()).unwrap()
}

#[test]
fn landmarks_recover_a_flat_table_and_ignore_threads() {
    let points = Points::new(Shape::Blobs.points(3000, 2, 1), 2).unwrap();
    let with = |metric| {
        map_points_with(&points, metric, &MapOptions::default().landmarks(60), &Control::default())
            .unwrap()
    };
    assert_within(
        &[procrustes(&points, &with(Metric::Euclidean).coordinates, false).unwrap().disparity],
        &[0.0],
        1e-20,
    );
    for metric in [Metric::Euclidean, Metric::Manhattan] {
        assert_eq!(with(metric).spectrum().unwrap().mean_squares.len(), 60);
    }
    assert_same_on_any_threads(|| with(Metric::Manhattan));
    let stored: Map =
        serde_json::from_str(&serde_json::to_string(&with(Metric::Manhattan)).unwrap()).unwrap();
    assert_within(
        stored.place_points(&points, Metric::Manhattan, &points).unwrap().values(),
        stored.coordinates.values(),
        1e-9,
    );
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn a_landmark_map_is_nearly_as_good_as_a_full_fit_and_knows_its_stress(
        shape in prop::sample::select(vec![Shape::Spiral, Shape::Uniform, Shape::Gaussian, Shape::Duplicated]),
        metric in prop::sample::select(vec![Metric::Euclidean, Metric::Manhattan, Metric::SEuclidean]),
        method in prop::sample::select(vec![Scaling::Metric, Scaling::Nonmetric]),
        seed in 0..1000u64,
    ) {
        let stretched = shape.points(600, 4, seed).into_iter().zip([3.0, 2.0, 1.0, 1.0].iter().cycle()).map(|(x, by)| x * by);
        let points = Points::new(Vec::from_iter(stretched), 4).unwrap();
        let options = MapOptions::default().method(method);
        let (map, full) = (of(&points, metric, &options.clone().landmarks(300)), of(&points, metric, &options));
        let (given, on_map) = (Distances::from_points(&points, metric).unwrap(), map_distances(&map));
        let disparities = match method {
            Scaling::Metric => given.values().to_vec(),
            _ => scaling::monotone_disparities(given.values(), &on_map, false),
        };
        let (stress, fit) = (scaling::stress(&on_map, &disparities).1, map.stress().unwrap());
        prop_assert!(stress < 1.04 * full.stress().unwrap().stress);
        // So few rows have all their pairs sampled.
        prop_assert_eq!(fit.sampled_pairs, Some(on_map.len()));
        assert_relative(&[fit.stress], &[stress], 1e-9);
    }
}

#[test]
fn the_stress_of_many_rows_is_sampled_under_every_model() {
    let points = Points::new(Shape::Spiral.points(2500, 6, 1), 6).unwrap();
    let given = Distances::from_points(&points, Metric::Euclidean).unwrap();
    for model in [Model::Absolute, Model::Sammon] {
        let map = of(
            &points,
            Metric::Euclidean,
            &MapOptions::default().method(Scaling::Metric).model(model).landmarks(100),
        );
        let weight = |d: f64| if model == Model::Sammon { d.recip() } else { 1.0 };
        let (mut raw, mut squares) = (0.0, 0.0);
        for (m, &d) in map_distances(&map).into_iter().zip(given.values()) {
            raw += weight(d) * (m - d).powi(2);
            squares += weight(d) * m * m;
        }
        let fit = map.stress().unwrap();
        assert!(fit.sampled_pairs.unwrap() < given.values().len());
        assert_relative(&[fit.raw_stress, fit.stress], &[raw, (raw / squares).sqrt()], 0.01);
        assert_relative(&[fit.stress_per_point.iter().sum()], &[1.0], 1e-12);
    }
}

#[test]
fn a_stored_landmark_map_places_its_rows_again_on_any_threads_and_in_any_units() {
    let values = Shape::Spiral.points(1500, 5, 1);
    let points = Points::new(&values, 5).unwrap();
    let metric = MapOptions::default().method(Scaling::Metric).landmarks(120).tolerance(1e-12);
    let models =
        [Model::Ratio, Model::Interval, Model::Sammon].map(|model| metric.clone().model(model));
    for options in models.into_iter().chain([metric.method(Scaling::Nonmetric)]) {
        let map = of(&points, Metric::Manhattan, &options);
        assert_same_on_any_threads(|| {
            of(&points, Metric::Manhattan, &options.clone().max_iterations(3))
        });
        let stored: Map = serde_json::from_str(&serde_json::to_string(&map).unwrap()).unwrap();
        assert_eq!((&stored, stored.landmarks().unwrap().len()), (&map, 120));
        let placed = stored.place_points(&points, Metric::Manhattan, &points).unwrap();
        // The map has been turned since, and a row between two minima may now take the other.
        let has_moved = |&i: &usize| {
            placed
                .row(i)
                .iter()
                .zip(map.coordinates.row(i))
                .any(|(a, b)| (a - b).abs() > 1e-4 * placed.magnitude())
        };
        let moved =
            (0..1500).filter(|i| !map.landmarks().unwrap().contains(i)).filter(has_moved).count();
        assert!(moved <= 7, "{moved} rows under {options:?}");
        for unit in [2f64.powi(-600), 2f64.powi(600)] {
            let other =
                of(&Points::new(scaled(&values, unit), 5).unwrap(), Metric::Manhattan, &options);
            assert_relative(
                &[other.stress().unwrap().stress],
                &[map.stress().unwrap().stress],
                1e-9,
            );
        }
    }
}

#[test]
fn a_small_distant_group_gets_landmarks_and_an_outlier_or_a_tail_gets_none() {
    let (n, group) = (20_000, [7, 5000, 5001, 13_000, 19_999]);
    let landmarks = |values: &[f64], method, seed| {
        let options = MapOptions::default().method(method).landmarks(100).seed(seed);
        of(&Points::new(values, 6).unwrap(), Metric::Euclidean, &options)
            .landmarks()
            .unwrap()
            .to_vec()
    };
    for (seed, method) in (0..).zip([Scaling::Classical, Scaling::Metric, Scaling::Nonmetric]) {
        let mut values = Shape::Gaussian.points(n, 6, seed);
        group.iter().for_each(|row| values[6 * row + 2] += 30.0);
        values[6 * 900] = -500.0;
        let chosen = landmarks(&values, method, seed);
        assert!(chosen.len() == 100 && chosen.is_sorted_by(|a, b| a < b));
        assert_eq!(chosen.iter().filter(|row| group.contains(row)).count(), 3);
        assert!(!chosen.contains(&900));
    }
    // The draw is the same for any table, so what differs from a table without tails was added.
    let drawn = landmarks(&vec![0.0; 6 * n], Scaling::Classical, 0);
    for shape in [Shape::Uniform, Shape::Gaussian, Shape::Laplace, Shape::Skewed, Shape::Blobs] {
        let chosen = landmarks(&shape.points(n, 6, 1), Scaling::Classical, 0);
        assert_eq!(chosen, drawn, "{shape:?}");
    }
}

#[test]
fn equal_rows_coincide_and_weak_ties_stay_free() {
    let values = Vec::from_iter(
        Shape::Skewed.points(700, 3, 1).into_iter().map(|x| (2.0 * x).floor().min(5.0)),
    );
    let points = Points::new(values, 3).unwrap();
    let given = Distances::from_points(&points, Metric::Hamming).unwrap();
    for method in [Scaling::Metric, Scaling::Nonmetric] {
        let options = MapOptions::default().method(method).starts(2);
        let map = of(&points, Metric::Hamming, &options.clone().landmarks(300));
        let on_map = map_distances(&map);
        assert!(
            on_map
                .iter()
                .zip(given.values())
                .all(|(&length, &distance)| distance > 0.0 || length == 0.0)
        );
        let [found, full] =
            [&map, &of(&points, Metric::Hamming, &options)].map(|map| map.stress().unwrap().stress);
        assert!(found < 1.05 * full, "{method}: {found} against {full}");
        if method == Scaling::Nonmetric {
            let disparities = scaling::monotone_disparities(given.values(), &on_map, false);
            assert_relative(&[found], &[scaling::stress(&on_map, &disparities).1], 1e-9);
        }
    }
}

#[test]
fn far_landmarks_do_not_collapse_a_nonmetric_map() {
    let bulk = Shape::Gaussian
        .points(3000, 2, 1)
        .chunks(2)
        .flat_map(|row| [row[0], row[1], 0.2 * row[0] * row[1]])
        .collect::<Vec<_>>();
    let values =
        [&bulk[..], &[40.0, 0.0, 0.0, 40.5, 0.0, 0.0, 40.0, 0.5, 0.0, 40.0, 0.0, 0.5]].concat();
    let map = of(
        &Points::new(values, 3).unwrap(),
        Metric::Euclidean,
        &MapOptions::default().method(Scaling::Nonmetric).landmarks(150),
    );
    assert!(map.warnings.is_empty() && map.landmarks().unwrap().iter().any(|&row| row >= 3000));
    let flat = Points::new(Shape::Gaussian.points(3000, 2, 1), 2).unwrap();
    let alignment =
        procrustes(&flat, &Points::new(&map.coordinates.values()[..6000], 2).unwrap(), true)
            .unwrap();
    assert!(alignment.disparity < 0.01, "{}", alignment.disparity);
    for row in 3000..3004 {
        assert_within(&alignment.apply(map.coordinates.row(row)), &[40.0, 0.0], 8.0);
    }
}

#[test]
fn as_many_landmarks_as_rows_is_a_full_fit_and_weights_take_none() {
    let points = Points::new(Shape::Blobs.points(30, 4, 1), 4).unwrap();
    let options = MapOptions::default().method(Scaling::Metric);
    assert_eq!(
        of(&points, Metric::Cosine, &options.clone().landmarks(30)),
        of(&points, Metric::Cosine, &options)
    );
    let weighted = Weighted::new(&[1.0, 2.0, 2.0], None).unwrap();
    let error =
        map_weighted_with(&weighted, &options.landmarks(3), &Control::default()).unwrap_err();
    assert_eq!(error.place(), &Place::Setting("landmarks"));
}

#[test]
fn a_full_fit_that_is_too_large_names_landmarks() {
    let points = Points::new(Shape::Uniform.values(3_000_000, 1), 1).unwrap();
    for method in [Scaling::Metric, Scaling::Nonmetric] {
        let error = map_points(&points, Metric::Euclidean, method, 2).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::TooLarge);
        assert!(error.to_string().contains("landmarks"), "{error}");
    }
}
