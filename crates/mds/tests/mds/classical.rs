//! Classical maps against a dense eigendecomposition, and new points on them.

use std::ops::RangeBounds;

use cairnstat_linalg_core::{dense, simd};
use cairnstat_mds::faer::Mat;
use cairnstat_mds::*;
use cairnstat_testkit::generate::Shape;
use cairnstat_testkit::reference::{distance, scaling};
use cairnstat_testkit::{assert_relative, assert_same_on_any_threads, assert_within};

use crate::{euclidean, fit, generated, map_distances, watched};

/// The axes are the leading eigenvectors of the plainly built matrix, scaled by their eigenvalues' roots.
/// The solver's `passes` over the distances are in that range.
fn check(distances: &Distances, dims: usize, passes: impl RangeBounds<usize>) {
    let n = distances.n();
    let b = scaling::double_centred(distances.values());
    let exact = dense::eigenvalues(Mat::from_fn(n, n, |i, j| b[i][j]).as_ref()).unwrap();
    for level in simd::levels() {
        let map = map_with(
            distances,
            &MapOptions::default().dims(dims),
            &Control::default().at_level(level),
        )
        .unwrap();
        let spectrum = map.spectrum().unwrap();
        assert!(passes.contains(&spectrum.iterations), "{n}: {} passes", spectrum.iterations);
        assert_within(&spectrum.eigenvalues, &exact[..dims], 1e-11 * exact[0]);
        for k in 0..dims {
            let axis: Vec<f64> = map.coordinates.column(k).collect();
            let image: Vec<f64> =
                b.iter().map(|row| row.iter().zip(&axis).map(|(b, x)| b * x).sum()).collect();
            assert_within(
                &image,
                &cairnstat_testkit::scaled(&axis, exact[k]),
                1e-8 * exact[0].powf(1.5),
            );
            assert_within(&[axis.iter().map(|x| x * x).sum()], &[exact[k]], 1e-11 * exact[0]);
        }
    }
}

#[test]
fn axes_are_eigenvectors_on_both_sides_of_each_solver() {
    for shape in Shape::ALL {
        let of = |n| generated(shape, n, 12, Metric::Manhattan);
        check(&of(5), 2, 0..=0);
        check(&of(112), 2, 0..=0);
        check(&of(113), 3, 1..);
        check(&of(230), 7, 1..);
    }
    // Several bands of rows, more passes than the 12 blocks that the basis holds, and no full spectrum.
    check(&generated(Shape::Gaussian, 1700, 150, Metric::Manhattan), 2, 13..);
}

#[test]
fn repeated_and_large_negative_eigenvalues_do_not_fool_the_iteration() {
    let cycle = Distances::from_fn(1002, |i, j| (j - i).min(1002 + i - j) as f64).unwrap();
    let bipartite =
        Distances::from_fn(1002, |i, j| if (i + j) % 2 == 0 { 2.0 } else { 1.0 }).unwrap();
    check(&cycle, 4, 1..);
    assert_relative(
        &classical(&bipartite, 2).unwrap().spectrum().unwrap().eigenvalues,
        &[2.0, 2.0],
        1e-10,
    );
    assert!(classical(&cycle, 1).unwrap().warnings.contains(&MapWarning::ArbitraryLastAxis));
}

#[test]
fn the_full_spectrum_is_found_on_request_above_a_thousand() {
    let thousand = classical(&generated(Shape::Blobs, 1000, 3, Metric::Euclidean), 2).unwrap();
    assert_eq!(thousand.spectrum().unwrap().rank, Some(3));
    let distances = generated(Shape::Blobs, 1001, 3, Metric::Euclidean);
    assert_eq!(classical(&distances, 2).unwrap().spectrum().unwrap().rank, None);
    let full = fit(&distances, &MapOptions::default().full_spectrum(true));
    let spectrum = full.spectrum().unwrap();
    assert_eq!(spectrum.rank, Some(3));
    assert_relative(spectrum.explained.as_ref().unwrap(), &spectrum.explained_of_trace, 1e-12);
}

#[test]
fn points_give_the_map_of_their_distances_without_measuring_them() {
    for (n, width) in [(40, 5), (6, 30)] {
        let points = Points::new(Shape::Blobs.points(n, width, 1), width).unwrap();
        let under = |metric| {
            watched("distances", |control| {
                map_points_with(&points, metric, &MapOptions::default(), control)
            })
        };
        let (direct, measured) = under(Metric::Euclidean);
        assert!(measured.is_empty() && !under(Metric::Manhattan).1.is_empty());
        let indirect = classical(&euclidean(&points), 2).unwrap();
        assert_within(direct.coordinates.values(), indirect.coordinates.values(), 1e-10);
        assert_relative(
            &direct.spectrum().unwrap().mean_squares,
            &indirect.spectrum().unwrap().mean_squares,
            1e-12,
        );
    }
}

#[test]
fn an_axis_a_billion_times_shorter_than_the_first_is_kept() {
    let points = Points::from_rows(&[[-1e9, 1.0], [-1e9, -1.0], [1e9, 1.0], [1e9, -1.0]]).unwrap();
    let map =
        map_points_with(&points, Metric::Euclidean, &MapOptions::default(), &Control::default())
            .unwrap();
    assert_relative(&map_distances(&map), euclidean(&points).values(), 1e-6);
}

#[test]
fn a_placed_point_keeps_its_distances() {
    for n in [9, 300] {
        let values = Shape::Blobs.points(n + 1, 3, 1);
        let (new, old) = values.split_at(3);
        let map = classical(&euclidean(&Points::new(old, 3).unwrap()), 3).unwrap();
        let given: Vec<f64> =
            old.chunks(3).map(|row| distance::between("euclidean", new, row)).collect();
        let placed = map.place(&given).unwrap();
        let on_map: Vec<f64> = map
            .coordinates
            .rows()
            .map(|row| distance::between("euclidean", &placed, row))
            .collect();
        assert_relative(&on_map, &given, 1e-9);
        assert!(map.place(&given[1..]).is_err() && map.place(&vec![f64::NAN; n]).is_err());
    }
}

#[test]
fn replacement_is_the_centroid_of_the_placed_pseudo_objects() {
    let points = Points::new(Shape::Blobs.points(30, 4, 1), 4).unwrap();
    for metric in [Metric::Euclidean, Metric::Manhattan] {
        let map = classical(&Distances::from_points(&points, metric).unwrap(), 2).unwrap();
        let mut centroid = [0.0; 2];
        for row in points.rows() {
            let pseudo = [row[0], 2.5, row[2], row[3]];
            let distances: Vec<f64> = points
                .rows()
                .map(|other| distance::between(&metric.to_string(), &pseudo, other))
                .collect();
            for (mean, x) in centroid.iter_mut().zip(map.place(&distances).unwrap()) {
                *mean += x / 30.0;
            }
        }
        let (found, measured) = watched("pseudo-points", |control| {
            replacement_with(&map, &points, metric, 1, &[2.5], control)
        });
        assert_within(&found[0].coordinates, &centroid, 1e-11);
        // Euclidean pseudo-objects are projected, and never made.
        assert_eq!(measured.is_empty(), metric == Metric::Euclidean);
    }
}

#[test]
fn a_stored_map_is_checked() {
    let map = classical(&generated(Shape::Blobs, 6, 3, Metric::Euclidean), 2).unwrap();
    let mut stored = serde_json::to_value(&map).unwrap();
    assert_eq!(serde_json::from_value::<Map>(stored.clone()).unwrap(), map);
    stored["coordinates"].as_array_mut().unwrap().pop();
    assert!(serde_json::from_value::<Map>(stored).is_err());
}

#[test]
fn threads_do_not_change_a_bit() {
    let distances = generated(Shape::Blobs, 1800, 8, Metric::Manhattan);
    assert_same_on_any_threads(|| classical(&distances, 2).unwrap());
}
