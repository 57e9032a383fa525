//! Corrections, weights, new points, alignment and outside variables.

use cairnstat_linalg_core::simd;
use cairnstat_mds::*;
use cairnstat_testkit::generate::Shape;
use cairnstat_testkit::reference::distance;
use cairnstat_testkit::{assert_relative, assert_within};

use crate::{euclidean, fit, generated, map_distances, table};

#[test]
fn a_correction_is_the_least_that_makes_distances_euclidean() {
    for (n, correction) in
        [20, 130].into_iter().flat_map(|n| [(n, Correction::Lingoes), (n, Correction::Cailliez)])
    {
        let distances = generated(Shape::Gaussian, n, 4, Metric::Manhattan);
        let map = fit(&distances, &MapOptions::default().correction(correction));
        assert_eq!(map.spectrum().unwrap().iterations > 0, n == 130, "one size for each solver");
        let (_, constant) = map.spectrum().unwrap().correction.unwrap();
        let lowest = |c: f64| {
            let correct = |d: &f64| {
                if correction == Correction::Lingoes { (d * d + 2.0 * c).sqrt() } else { d + c }
            };
            let map = classical(
                &Distances::condensed(distances.values().iter().map(correct).collect::<Vec<_>>())
                    .unwrap(),
                2,
            )
            .unwrap();
            map.spectrum().unwrap().negative_eigenvalues.clone().unwrap().pop()
        };
        assert!(
            lowest(constant * (1.0 + 1e-7)).is_none() && lowest(constant * (1.0 - 1e-7)).is_some(),
            "{correction} for {n}"
        );
        assert_within(
            &map.place(&(0..n).map(|j| distances.get(3, j)).collect::<Vec<_>>()).unwrap(),
            map.coordinates.row(3),
            1e-6,
        );
    }
}

#[test]
fn weighted_maps_are_local_minima_of_their_weighted_stress() {
    let distances = generated(Shape::Gaussian, 21, 5, Metric::Euclidean);
    let given = Distances::condensed(Shape::Tied.values(210, 2)).unwrap();
    let weighted = Weighted::new(distances.values(), Some(&given)).unwrap();
    for (model, level) in [Model::Absolute, Model::Sammon]
        .into_iter()
        .flat_map(|model| simd::levels().into_iter().map(move |level| (model, level)))
    {
        let options =
            MapOptions::default().method(Scaling::Metric).model(model).tolerance(1e-12).starts(2);
        let map =
            map_weighted_with(&weighted, &options, &Control::default().at_level(level)).unwrap();
        let raw = |coordinates: &[f64]| {
            let pairs = distance::condensed("euclidean", coordinates, 2)
                .into_iter()
                .zip(distances.values())
                .zip(given.values());
            pairs
                .map(|((m, d), w)| {
                    w * (m - d).powi(2) / if model == Model::Sammon { *d } else { 1.0 }
                })
                .sum::<f64>()
        };
        let best = raw(map.coordinates.values());
        assert_relative(&[map.stress().unwrap().raw_stress], &[best], 1e-10);
        for (at, step) in (0..42).flat_map(|at| [(at, 1e-3), (at, -1e-3)]) {
            let mut moved = map.coordinates.values().to_vec();
            moved[at] += step;
            assert!(raw(&moved) > best);
        }
    }
    // Equal weights change nothing, under the models that normalise too.
    let even =
        Weighted::new(distances.values(), Some(&Distances::condensed(vec![3.0; 210]).unwrap()))
            .unwrap();
    for options in [
        MapOptions::default().method(Scaling::Nonmetric),
        MapOptions::default().method(Scaling::Metric).model(Model::Interval),
    ] {
        let found = map_weighted_with(&even, &options, &Control::default()).unwrap();
        assert_relative(
            &[found.stress().unwrap().stress],
            &[fit(&distances, &options).stress().unwrap().stress],
            1e-4,
        );
    }
}

#[test]
fn half_the_pairs_of_a_large_map_are_enough() {
    let planted = generated(Shape::Uniform, 200, 2, Metric::Euclidean);
    let half: Vec<f64> = planted
        .values()
        .iter()
        .zip(Shape::Uniform.values(19_900, 2))
        .map(|(&d, coin)| if coin < 0.5 { f64::NAN } else { d })
        .collect();
    let map = map_weighted_with(
        &Weighted::new(&half, None).unwrap(),
        &MapOptions::default().method(Scaling::Metric),
        &Control::default(),
    )
    .unwrap();
    assert_within(&map_distances(&map), planted.values(), 1e-9);
}

#[test]
fn stress_per_point_and_the_shepard_diagram_add_up() {
    let distances = euclidean(&table("m_cloud.csv"));
    let map = metric(&distances, 2).unwrap();
    let found = map.stress().unwrap();
    let on_map = Distances::condensed(map_distances(&map)).unwrap();
    let share = |i: usize| {
        (0..distances.n()).map(|j| (on_map.get(i, j) - distances.get(i, j)).powi(2)).sum::<f64>()
            / (2.0 * found.raw_stress)
    };
    assert_relative(
        &found.stress_per_point,
        &(0..distances.n()).map(share).collect::<Vec<_>>(),
        1e-9,
    );
    let found = nonmetric(&distances, 2).unwrap().stress().unwrap().clone();
    assert!(
        found.shepard.len() == distances.values().len()
            && found.shepard.is_sorted_by_key(|pair| pair[2])
    );
    assert_relative(
        &[found.shepard.iter().map(|[_, m, t]| (m - t).powi(2)).sum()],
        &[found.raw_stress],
        1e-9,
    );
}

#[test]
fn new_rows_and_trajectories_land_where_they_belong_on_any_map() {
    let values = Shape::Uniform.points(45, 2, 1);
    let (old, new) =
        (Points::new(&values[10..], 2).unwrap(), Points::new(&values[..10], 2).unwrap());
    for (method, tolerance) in
        [(Scaling::Classical, 1e-20), (Scaling::Metric, 1e-12), (Scaling::Nonmetric, 1e-4)]
    {
        let map = fit(&euclidean(&old), &MapOptions::default().method(method));
        let placed = map.place_points(&old, Metric::Euclidean, &new).unwrap();
        let pseudo =
            replacement(&map, &old, Metric::Euclidean, 0, &[0.8]).unwrap().remove(0).coordinates;
        let all =
            Points::new([placed.values(), map.coordinates.values(), &pseudo].concat(), 2).unwrap();
        let truth =
            Points::new([&values[..], &[0.8, old.column(1).sum::<f64>() / 40.0]].concat(), 2)
                .unwrap();
        assert_within(&[procrustes(&truth, &all, true).unwrap().disparity], &[0.0], tolerance);
    }
}

#[test]
fn a_mixed_table_gets_partitions_and_curved_trajectories() {
    let rows: Vec<[f64; 3]> = Shape::Gaussian
        .points(30, 2, 1)
        .chunks(2)
        .zip(0..)
        .map(|(row, i)| [row[0], row[1], f64::from(i % 3)])
        .collect();
    let points = Points::from_rows(&rows).unwrap().with_categories(vec![2]).unwrap();
    let map = map_points_with(&points, Metric::Gower, &MapOptions::default(), &Control::default())
        .unwrap();
    let found = pseudo_points(&map, &points, Metric::Gower, PseudoMethod::Partition).unwrap();
    let of = |variable| found.iter().filter(|point| point.variable == variable).collect::<Vec<_>>();
    assert!(of(2).len() == 3 && of(2).iter().all(|point| point.method == PseudoMethod::Partition));
    assert!(of(0).len() > 2 && of(0).iter().all(|point| (2.0 * point.value).fract() == 0.0));
    let [a, b, c] = [0, 1, of(0).len() - 1].map(|k| &of(0)[k].coordinates);
    assert!(
        ((b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])).abs() > 1e-6,
        "the trajectory must curve"
    );
}

#[test]
fn procrustes_undoes_a_similarity() {
    let target = Points::new(Shape::Gaussian.points(9, 2, 1), 2).unwrap();
    let moved = Points::from_rows(
        &target
            .rows()
            .map(|p| [7.0 + 1.2 * p[0] + 1.6 * p[1], 1.6 * p[0] - 1.2 * p[1], 5.0])
            .collect::<Vec<_>>(),
    )
    .unwrap();
    let aligned = procrustes(&target, &moved, true).unwrap();
    assert_within(&aligned.apply(moved.row(4)), aligned.coordinates.row(4), 1e-13);
    assert_within(
        &aligned.coordinates.rows().flat_map(|row| row[..2].to_vec()).collect::<Vec<_>>(),
        target.values(),
        1e-13,
    );
    assert_within(
        &[aligned.scale, aligned.disparity, procrustes(&target, &moved, false).unwrap().disparity],
        &[0.5, 0.0, 1.0],
        1e-13,
    );
}

#[test]
fn outside_variables_have_a_direction_and_a_fit() {
    let map = classical(
        &euclidean(
            &Points::from_rows(&[[2.0, 1.0], [2.0, -1.0], [-2.0, 1.0], [-2.0, -1.0]]).unwrap(),
        ),
        2,
    )
    .unwrap();
    let columns: Vec<[f64; 3]> = map
        .coordinates
        .rows()
        .map(|p| [3.0 * p[0] + 4.0 * p[1], p[0] + p[0] * p[1], f64::from(p[0] > 0.0)])
        .collect();
    let found =
        overlay(&map, &Points::from_rows(&columns).unwrap().with_categories(vec![2]).unwrap())
            .unwrap();
    assert_within(
        &found.iter().map(|variable| variable.fit).collect::<Vec<_>>(),
        &[1.0, 0.5, 0.8],
        1e-12,
    );
    assert_within(found[0].direction.as_ref().unwrap(), &[0.6, 0.8], 1e-12);
    assert_within(&found[2].positions[1].1, &[2.0, 0.0], 1e-12);
}
