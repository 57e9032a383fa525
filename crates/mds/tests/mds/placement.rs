//! New objects land where the map's own criterion puts them.

use cairnstat_linalg_core::simd;
use cairnstat_mds::*;
use cairnstat_testkit::generate::Shape;
use cairnstat_testkit::reference::distance;
use cairnstat_testkit::{assert_relative, assert_within};

use crate::{euclidean, fit, generated};

/// Gaussian columns with these means and deviations.
fn graded(n: usize, columns: &[(f64, f64)]) -> Points<'static> {
    let values = Shape::Gaussian.points(n, columns.len(), 1);
    let scaled = values.iter().zip(columns.iter().cycle()).map(|(x, (mean, sd))| mean + sd * x);
    Points::new(Vec::from_iter(scaled), columns.len()).unwrap()
}

/// Each axis of `placed` is that of `map`, within a `share` of its own size.
#[track_caller]
fn assert_own_places(map: &Map, placed: &Points, share: f64) {
    for k in 0..placed.dims() {
        let own = Vec::from_iter(map.coordinates.column(k));
        let size = own.iter().fold(0.0, |most, x| x.abs().max(most));
        assert!(size > 0.0, "axis {k} is empty");
        assert_within(&Vec::from_iter(placed.column(k)), &own, share * size);
    }
}

#[test]
fn own_rows_land_on_themselves_whatever_the_columns_scales() {
    let control = Control::default();
    for (n, dims, columns) in [
        (200, 2, vec![(1e9, 3e8), (15.0, 2.0)]),
        (200, 3, vec![(15.0, 2.0), (1e9, 1e9), (1e12, 1e5), (0.0, 1.0)]),
        (200, 2, vec![(1e-200, 1e-200), (0.0, 1e-208)]),
        (9, 3, [vec![(1e9, 1e9), (0.0, 1e8)], vec![(15.0, 2.0); 20]].concat()),
    ] {
        let points = graded(n, &columns);
        let options = MapOptions::default().dims(dims);
        for (metric, options) in [
            (Metric::Euclidean, options.clone()),
            (Metric::Minkowski(2.0), options.clone().correction(Correction::Cailliez)),
            (Metric::Euclidean, options.landmarks(40)),
        ] {
            let map = map_points_with(&points, metric, &options, &control).unwrap();
            let map: Map = serde_json::from_str(&serde_json::to_string(&map).unwrap()).unwrap();
            // The long column's last digit is 1e-7 of the short one.
            let placed = map.place_points_with(&points, metric, &points, &control).unwrap();
            assert_own_places(&map, &placed, 1e-5);
        }
    }
}

#[test]
fn a_short_axis_has_its_pseudo_points_and_outside_variables() {
    let points = graded(200, &[(1e9, 3e8), (15.0, 2.0)]);
    let control = Control::default();
    let map =
        map_points_with(&points, Metric::Euclidean, &MapOptions::default(), &control).unwrap();
    let mean = points.column(1).sum::<f64>() / 200.0;
    let found =
        replacement_with(&map, &points, Metric::Euclidean, 1, &[mean, mean + 3.0], &control);
    let heights = Vec::from_iter(found.unwrap().iter().map(|point| point.coordinates[1].abs()));
    assert_within(&heights, &[0.0, 3.0], 1e-5);
    assert_within(&[overlay(&map, &points).unwrap()[1].fit], &[1.0], 1e-9);
    // Distances of 1e9 do not hold that axis.
    assert_eq!(map.place(&[1e9; 200]).unwrap_err().kind(), ErrorKind::Degenerate);
}

#[test]
fn own_distances_land_on_themselves_as_far_as_their_digits_allow() {
    let control = Control::default();
    let twice = |points: Points| Points::new(points.values().repeat(2), points.dims()).unwrap();
    let plain = MapOptions::default;
    for (points, metric, options) in [
        (graded(150, &[(1e9, 1e5), (15.0, 2.0)]), Metric::Euclidean, plain()),
        (graded(150, &[(1e9, 3e8), (15.0, 2.0)]), Metric::Manhattan, plain()),
        (
            twice(graded(9, &[(0.0, 1.0); 4])),
            Metric::Manhattan,
            plain().correction(Correction::Lingoes),
        ),
    ] {
        let distances = Distances::from_points(&points, metric).unwrap();
        let map = fit(&distances, &options);
        let square = Points::from_rows(&distance::square(distances.values())).unwrap();
        assert_own_places(&map, &map.place_distances_with(&square, &control).unwrap(), 1e-4);
    }
}

#[test]
fn own_rows_stay_put_under_every_model() {
    let distances = generated(Shape::Gaussian, 40, 4, Metric::Euclidean);
    let square = Points::from_rows(&distance::square(distances.values())).unwrap();
    let metric = MapOptions::default().method(Scaling::Metric).tolerance(1e-14);
    let models = [Model::Absolute, Model::Ratio, Model::Interval, Model::Sammon];
    let nonmetric = metric.clone().method(Scaling::Nonmetric);
    for options in models.map(|model| metric.clone().model(model)).into_iter().chain([nonmetric]) {
        let map = fit(&distances, &options);
        assert_own_places(&map, &map.place_distances(&square).unwrap(), 1e-4);
    }
}

#[test]
fn no_point_of_a_grid_has_less_stress_than_the_placed_one_at_every_level() {
    // The outline of 40 objects is exact, and that of 150 is not. Above three axes the descent is another.
    for (n, dims, reach) in [(40, 2, 30), (150, 2, 20), (150, 1, 300), (53, 3, 6), (53, 4, 3)] {
        let values = Shape::Gaussian.points(20 + n, 5, 1);
        let (new, old) = values.split_at(20 * 5);
        for model in [Model::Absolute, Model::Sammon] {
            let options = MapOptions::default().method(Scaling::Metric).model(model).dims(dims);
            let map = fit(&euclidean(&Points::new(old, 5).unwrap()), &options);
            for row in new.chunks(5) {
                let given = Vec::from_iter(
                    old.chunks(5).map(|other| distance::between("euclidean", row, other)),
                );
                let stress = |at: &[f64]| -> f64 {
                    let misfit = |(other, d): (&[f64], &f64)| {
                        let square: f64 =
                            at.iter().zip(other).map(|(a, b)| (a - b) * (a - b)).sum();
                        (square.sqrt() - d).powi(2) / if model == Model::Sammon { *d } else { 1.0 }
                    };
                    map.coordinates.rows().zip(&given).map(misfit).sum()
                };
                let side: i32 = 2 * reach + 1;
                let tick = |k: i32, axis: u32| {
                    f64::from(k / side.pow(axis) % side - reach) * 4.5 / f64::from(reach)
                };
                let grid = (0..side.pow(dims as u32))
                    .map(|k| Vec::from_iter((0..dims as u32).map(|axis| tick(k, axis))));
                let least = grid.map(|at| stress(&at)).fold(f64::INFINITY, f64::min);
                for level in simd::levels() {
                    let given = Points::new(&given, n).unwrap();
                    let placed = map
                        .place_distances_with(&given, &Control::default().at_level(level))
                        .unwrap();
                    let found = stress(placed.values());
                    // On a line, each mapped object is a ridge between two minima.
                    let slack = if dims == 1 { 1e-3 } else { 0.0 };
                    assert!(
                        found <= least * (1.0 + slack),
                        "{model} on {dims}: {found} against {least}"
                    );
                    for at in 0..2 * dims {
                        let mut moved = placed.values().to_vec();
                        moved[at / 2] += [1e-4, -1e-4][at % 2];
                        assert!(stress(&moved) >= found * (1.0 - 1e-9), "{model} on {dims}");
                    }
                }
            }
        }
    }
}

#[test]
fn an_object_far_beyond_the_map_lands_at_its_distance() {
    let map = metric(&generated(Shape::Gaussian, 60, 3, Metric::Euclidean), 2).unwrap();
    for far in [1e5, 1e9, 1e30, 1e200] {
        let placed = map.place(&[far; 60]).unwrap();
        assert_relative(&[placed[0].hypot(placed[1])], &[far], 1e-6);
    }
}

#[test]
fn an_interval_map_follows_its_line_beyond_the_known_distances() {
    let points = Points::new(Shape::Uniform.points(30, 2, 1), 2).unwrap();
    let shifted = Vec::from_iter(euclidean(&points).values().iter().map(|d| d + 2.0));
    let options = MapOptions::default().method(Scaling::Metric).model(Model::Interval);
    let map = fit(&Distances::condensed(shifted).unwrap(), &options);
    let given = points.rows().map(|row| 2.0 + distance::between("euclidean", row, &[4.0, 3.0]));
    let placed = map.place(&Vec::from_iter(given)).unwrap();
    let alignment = procrustes(&points, &map.coordinates, true).unwrap();
    assert_relative(&alignment.apply(&placed), &[4.0, 3.0], 1e-4);
}
