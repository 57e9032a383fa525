//! Metric and nonmetric maps against plainly computed stress.

use std::sync::Mutex;

use cairnstat_linalg_core::simd;
use cairnstat_mds::*;
use cairnstat_testkit::generate::Shape;
use cairnstat_testkit::reference::{distance, scaling};
use cairnstat_testkit::{assert_relative, assert_same_on_any_threads, assert_within};

use crate::{fit, generated, map_distances, watched};

fn every_model() -> [MapOptions; 5] {
    let metric = MapOptions::default().method(Scaling::Metric);
    let nonmetric = MapOptions::default().method(Scaling::Nonmetric);
    [
        metric.clone().model(Model::Ratio),
        metric.clone().model(Model::Interval),
        metric,
        nonmetric.clone().ties(Ties::Strong),
        nonmetric,
    ]
}

/// The raw stress and stress-1 of `coordinates`.
fn plain_stress(given: &[f64], coordinates: &[f64], options: &MapOptions) -> (f64, f64) {
    let map = distance::condensed("euclidean", coordinates, options.dims);
    let mean = |values: &[f64]| {
        if options.model == Model::Interval {
            values.iter().sum::<f64>() / values.len() as f64
        } else {
            0.0
        }
    };
    let (given_mean, map_mean) = (mean(given), mean(&map));
    let product =
        |other: &[f64]| given.iter().zip(other).map(|(d, x)| (d - given_mean) * x).sum::<f64>();
    let slope = if options.model == Model::Absolute { 1.0 } else { product(&map) / product(given) };
    let disparities = match options.method {
        Scaling::Nonmetric => {
            scaling::monotone_disparities(given, &map, options.ties == Ties::Strong)
        }
        _ => given.iter().map(|d| map_mean + slope * (d - given_mean)).collect(),
    };
    scaling::stress(&map, &disparities)
}

#[test]
fn the_reported_stress_is_that_of_the_points_and_a_local_minimum() {
    for (n, dims) in [(13, 1), (14, 2), (15, 3), (24, 4)] {
        let distances = generated(Shape::Tied, n, 9, Metric::Manhattan);
        for (options, level) in every_model().into_iter().flat_map(|options| {
            simd::levels().into_iter().map(move |level| (options.clone(), level))
        }) {
            let options = options.dims(dims).starts(2).tolerance(1e-12);
            let map = map_with(&distances, &options, &Control::default().at_level(level)).unwrap();
            let found = map.stress().unwrap();
            let coordinates = map.coordinates.values();
            let (raw, stress) = plain_stress(distances.values(), coordinates, &options);
            assert_relative(&[found.raw_stress, found.stress], &[raw, stress], 1e-9);
            for at in 0..6 {
                let mut moved = coordinates.to_vec();
                moved[at / 2] += if at % 2 == 0 { 1e-3 } else { -1e-3 };
                let (moved_raw, moved_stress) = plain_stress(distances.values(), &moved, &options);
                let is_absolute =
                    options.method == Scaling::Metric && options.model == Model::Absolute;
                assert!(
                    if is_absolute { moved_raw >= raw } else { moved_stress >= stress },
                    "{options:?}"
                );
            }
        }
    }
}

#[test]
fn large_maps_report_their_own_stress_and_ignore_threads() {
    let distances = generated(Shape::Blobs, 530, 5, Metric::Euclidean);
    let map = metric(&distances, 2).unwrap();
    assert_relative(
        &[map.stress().unwrap().stress],
        &[scaling::stress(&map_distances(&map), distances.values()).1],
        1e-10,
    );
    assert_same_on_any_threads(|| {
        every_model()
            .map(|options| MapOptions::max_iterations(options, 5))
            .map(|options| fit(&distances, &options))
    });
    let small = generated(Shape::Blobs, 30, 5, Metric::Euclidean);
    assert_same_on_any_threads(|| every_model().map(|options| fit(&small, &options.starts(9))));
}

#[test]
fn a_nonmetric_map_ends_at_a_minimum_of_its_exact_stress_with_or_without_bins() {
    let levels = simd::levels();
    // The distances are put in order before the search, or only after it if bins stood in for that.
    for (k, (shape, n, width, ties, is_binned)) in [
        (Shape::Blobs, 99, 5, Ties::Weak, false),
        (Shape::Blobs, 100, 5, Ties::Weak, true),
        (Shape::Tied, 120, 5, Ties::Weak, false),
        (Shape::Tied, 120, 5, Ties::Strong, true),
        (Shape::Tied, 150, 400, Ties::Weak, true),
        (Shape::Skewed, 199, 8, Ties::Weak, true),
        // Enough pairs for several pieces of the regression, and for more steps than there are bins.
        (Shape::Blobs, 380, 5, Ties::Weak, true),
        (Shape::Spiral, 500, 3, Ties::Weak, true),
    ]
    .into_iter()
    .enumerate()
    {
        let distances = generated(shape, n, width, Metric::Euclidean);
        let options = MapOptions::default().method(Scaling::Nonmetric).ties(ties);
        let stages = Mutex::new(Vec::new());
        let record = |progress: Progress| stages.lock().unwrap().push(progress.stage);
        let control = Control::default().at_level(levels[k % levels.len()]).on_progress(&record);
        let map = map_with(&distances, &options, &control).unwrap();
        let mut stages =
            stages.into_inner().unwrap().into_iter().skip_while(|&stage| stage != "the starts");
        assert_eq!(
            stages.any(|stage| stage == "the order of the distances"),
            is_binned,
            "{shape:?} of {n}"
        );
        let (found, coordinates) = (map.stress().unwrap(), map.coordinates.values());
        assert!(found.converged);
        let stress = plain_stress(distances.values(), coordinates, &options).1;
        assert_relative(&[found.stress], &[stress], 1e-10);
        for at in 0..6 {
            let mut moved = coordinates.to_vec();
            moved[at / 2] += [0.02, -0.02][at % 2] * map.coordinates.magnitude();
            assert!(plain_stress(distances.values(), &moved, &options).1 > stress * (1.0 - 1e-5));
        }
    }
}

#[test]
fn rough_passes_end_where_exact_ones_do_at_every_level() {
    for (n, dims) in [(199, 2), (200, 2), (213, 3)] {
        let distances = generated(Shape::Blobs, n, 5, Metric::Euclidean);
        let options = MapOptions::default().method(Scaling::Metric).dims(dims).starts(1);
        let stress = |options: &MapOptions, level| {
            let map = map_with(&distances, options, &Control::default().at_level(level)).unwrap();
            map.stress().unwrap().stress
        };
        for level in simd::levels() {
            // Just under the default tolerance, passes are in `f64`.
            let [usual, exact] = [1e-6, 1e-6f64.next_down()]
                .map(|tolerance| stress(&options.clone().tolerance(tolerance), level));
            assert_relative(&[usual], &[exact], 1e-5);
            assert_eq!(usual == exact, n < 200);
        }
    }
}

#[test]
fn thousands_of_objects_start_from_a_sample_and_are_annealed_if_that_misleads() {
    for (shape, n, is_placed, is_annealed) in [
        (Shape::Spiral, 2048, false, true),
        (Shape::Spiral, 2049, true, false),
        (Shape::Gaussian, 2049, true, true),
    ] {
        let distances = generated(shape, n, 12, Metric::Euclidean);
        let options = MapOptions::default().method(Scaling::Metric).tolerance(1e-4);
        let stages = Mutex::new(Vec::new());
        let record = |progress: Progress| stages.lock().unwrap().push(progress.stage);
        let map = map_with(&distances, &options, &Control::default().on_progress(&record)).unwrap();
        let stages = stages.into_inner().unwrap();
        assert_eq!(
            ["new points", "the starts"].map(|stage| stages.contains(&stage)),
            [is_placed, is_annealed]
        );
        let [found, classical] =
            [map, fit(&distances, &options.starts(1))].map(|map| map.stress().unwrap().raw_stress);
        assert!(found <= classical * (1.0 + 1e-4), "{shape:?}: {found} against {classical}");
    }
}

#[test]
fn planted_configurations_are_recovered() {
    let planted = generated(Shape::Uniform, 40, 2, Metric::Euclidean);
    let bent = |bend: fn(f64) -> f64| {
        Distances::condensed(planted.values().iter().map(|&d| bend(d)).collect::<Vec<_>>()).unwrap()
    };
    let [_, interval, absolute, _, nonmetric] = every_model();
    for (given, options, tolerance) in [
        (bent(|d| d), absolute, 1e-9),
        (bent(|d| 2.0 + d), interval, 1e-6),
        (bent(f64::exp), nonmetric, 5e-3),
    ] {
        let found = map_distances(&fit(&given, &options));
        let factor = planted.values().iter().sum::<f64>() / found.iter().sum::<f64>();
        assert_within(&cairnstat_testkit::scaled(&found, factor), planted.values(), tolerance);
    }
}

#[test]
fn stress_never_rises_and_the_limit_is_reported() {
    let distances = generated(Shape::Gaussian, 30, 6, Metric::Euclidean);
    for options in every_model() {
        let after =
            |iterations| fit(&distances, &options.clone().starts(1).max_iterations(iterations));
        let is_absolute = options.method == Scaling::Metric && options.model != Model::Interval;
        let minimised = |map: Map| {
            let absolute_raw = scaling::stress(&map_distances(&map), distances.values()).0;
            if is_absolute { absolute_raw } else { map.stress().unwrap().stress }
        };
        assert!((0..15).map(after).map(minimised).is_sorted_by(|a, b| a >= b));
        assert_eq!(after(3).warnings, [MapWarning::NotConverged { iterations: 3 }]);
    }
}

#[test]
fn settings_that_do_not_apply_are_errors() {
    let distances = Distances::condensed(&[1.0, 1.0, 1.0]).unwrap();
    let classical = MapOptions::default;
    for (options, name) in [
        (classical().dims(0), "dims"),
        (classical().ties(Ties::Strong), "ties"),
        (classical().starts(3), "starts"),
    ] {
        assert_eq!(
            map_with(&distances, &options, &Control::default()).unwrap_err().place(),
            &Place::Setting(name)
        );
    }
}

#[test]
fn the_starts_are_found_another_way_on_each_side_of_each_size() {
    // Each report has the number of jobs in its batch: the 2 runs, 8 annealed maps to choose a start
    // from, or 2 annealings of a sample's map.
    let random = vec![2; 2];
    let annealed = [vec![8; 8], vec![2; 2]].concat();
    let sampled = vec![2; 4];
    for (method, n, batches) in [
        (Scaling::Metric, 16, &random),
        (Scaling::Metric, 17, &annealed),
        (Scaling::Nonmetric, 48, &random),
        (Scaling::Nonmetric, 49, &annealed),
        (Scaling::Metric, 400, &annealed),
        (Scaling::Metric, 401, &sampled),
    ] {
        let distances = generated(Shape::Blobs, n, 5, Metric::Euclidean);
        let options = MapOptions::default().method(method).starts(2).max_iterations(0);
        let (_, found) = watched("the starts", |control| map_with(&distances, &options, control));
        assert_eq!(&found, batches, "{method} of {n}");
    }
}

#[test]
fn annealing_beats_the_classical_start_at_every_level() {
    // Above 16 objects starts are annealed, above 400 on a sample first, and above 2,048 just that sample.
    let options = MapOptions::default().method(Scaling::Metric);
    let levels = simd::levels();
    for (n, dims) in [(16, 2), (17, 3), (90, 4), (400, 2), (401, 2), (2049, 2)] {
        let distances = generated(Shape::Blobs, n, 16, Metric::Euclidean);
        let options = options.clone().dims(dims);
        let descended = fit(&distances, &options.clone().starts(1)).stress().unwrap().raw_stress;
        for &level in &levels[if n > 1000 { levels.len() - 1 } else { 0 }..] {
            let raw_stress = |options: &MapOptions| {
                let map =
                    map_with(&distances, options, &Control::default().at_level(level)).unwrap();
                scaling::stress(&map_distances(&map), distances.values()).0
            };
            // A descent hides a poor start, so the best start is judged with none. Annealed, it is at most
            // 2% above the classical start's minimum. Otherwise it is far above.
            let start = raw_stress(&options.clone().max_iterations(0));
            assert_eq!(
                start < 1.05 * descended,
                n > 16,
                "{n}: starts at {start} against {descended}"
            );
            let raw = raw_stress(&options);
            assert!(raw <= descended * (1.0 + options.tolerance), "{n}: {raw} against {descended}");
        }
    }
}
