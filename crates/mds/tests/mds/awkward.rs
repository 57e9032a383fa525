//! Inputs on which a plain search stalls or misleads, and jobs that must be refused or stopped.

use std::sync::atomic::AtomicBool;

use cairnstat_linalg_core::triangle;
use cairnstat_mds::*;
use cairnstat_testkit::generate::Shape;
use cairnstat_testkit::reference::scaling;
use cairnstat_testkit::{assert_relative, assert_within};

use crate::{euclidean, fit, generated, map_distances};

fn negative_share(map: &Map) -> Option<f64> {
    map.warnings.iter().find_map(|warning| match warning {
        MapWarning::NegativeEigenvalues { share_of_first } => Some(*share_of_first),
        _ => None,
    })
}

#[test]
fn the_lowest_eigenvalue_is_found_without_the_full_spectrum() {
    let n = 1001;
    let mut edges = Vec::new();
    for (i, chance) in Shape::Uniform.values(n, 1).into_iter().enumerate() {
        edges.extend([(i, (i + 1) % n, 1.0), (i, (chance * n as f64) as usize, 1.0)]);
    }
    let paths = Directed::from_edges(n, &edges).unwrap();
    for distances in [
        Distances::from_fn(n, |i, j| paths.get(i, j).midpoint(paths.get(j, i))).unwrap(),
        generated(Shape::Gaussian, n, 30, Metric::Chebyshev),
        // The axes converge at once, before the one negative eigenvalue has shown.
        Distances::from_fn(n, |i, j| if (i + j) % 2 == 0 { 1.0 } else { 0.9985 }).unwrap(),
    ] {
        let whole = fit(&distances, &MapOptions::default().full_spectrum(true));
        let found = classical(&distances, 2).unwrap();
        assert_eq!(found.spectrum().unwrap().negative_eigenvalues, None);
        assert_relative(
            &[negative_share(&found).unwrap()],
            &[negative_share(&whole).unwrap()],
            0.04,
        );
    }
}

#[test]
fn a_collapse_names_the_far_object_in_any_row() {
    for (far, row) in [(30.0, 99), (1e9, 99), (1e3, 0)] {
        let mut values = Shape::Gaussian.points(100, 5, 1);
        values[5 * row] = far;
        let options = MapOptions::default().method(Scaling::Nonmetric).starts(1);
        let map = fit(&euclidean(&Points::new(values, 5).unwrap()), &options);
        let named = [MapWarning::Degenerate, MapWarning::Outlying { objects: vec![row] }];
        assert!(map.warnings.ends_with(&named), "{:?}", map.warnings);
    }
}

#[test]
fn an_order_that_fits_exactly_converges() {
    let mut values = Shape::Gaussian.points(200, 2, 1);
    let squared = Distances::from_points(&Points::new(&values, 2).unwrap(), Metric::SqEuclidean);
    values[0] = 1e4;
    for (distances, most) in
        [(squared.unwrap(), 1e-6), (euclidean(&Points::new(&values, 2).unwrap()), 1e-8)]
    {
        let map = nonmetric(&distances, 2).unwrap();
        assert_eq!(map.warnings, []);
        assert_within(&[map.stress().unwrap().stress], &[0.0], most);
    }
}

#[test]
fn flat_distances_need_no_nonmetric_descent_from_a_hundred_objects() {
    for (n, width, is_skipped) in [(99, 2, false), (100, 2, true), (100, 3, false)] {
        let map = nonmetric(&generated(Shape::Gaussian, n, width, Metric::Euclidean), 2).unwrap();
        let found = map.stress().unwrap();
        assert_eq!(found.starts == 1 && found.iterations == 0, is_skipped, "{n} by {width}");
    }
}

#[test]
fn a_regression_that_pools_across_its_pieces_is_exact() {
    // Distances that are noise have next to no order, so pools are longer than pieces.
    let distances =
        Distances::condensed(Shape::Uniform.values(triangle::pair_count(520), 1)).unwrap();
    let options = MapOptions::default().method(Scaling::Nonmetric).starts(1).max_iterations(0);
    let map = fit(&distances, &options);
    let on_map = map_distances(&map);
    let disparities = scaling::monotone_disparities(distances.values(), &on_map, false);
    let mut rising = disparities.clone();
    rising.sort_by(f64::total_cmp);
    // A piece is 32,768 pairs.
    assert!(
        (1..=4).any(|seam| rising[(seam << 15) - 1] == rising[seam << 15]),
        "no pool spans a seam"
    );
    assert_relative(
        &[map.stress().unwrap().stress],
        &[scaling::stress(&on_map, &disparities).1],
        1e-10,
    );
}

/// The distances of `points`, with NaN unless one of the pair is among the other's 12 nearest.
fn nearest_only(points: &Points) -> Vec<f64> {
    let n = points.n();
    let distances = euclidean(points);
    let reach = |i: usize| {
        let mut row = Vec::from_iter((0..n).map(|j| distances.get(i, j)));
        *row.select_nth_unstable_by(12, f64::total_cmp).1
    };
    let reaches = Vec::from_iter((0..n).map(reach));
    let kept = |((i, j), &d): ((usize, usize), &f64)| {
        if d <= reaches[i].max(reaches[j]) { d } else { f64::NAN }
    };
    triangle::pairs(n).zip(distances.values()).map(kept).collect()
}

#[test]
fn the_nearest_distances_alone_recover_a_bent_shape() {
    for (n, dims, seed) in [(100, 2, 1), (200, 2, 2), (420, 2, 3), (150, 3, 4)] {
        let mut values = Shape::Uniform.points(n, dims, seed);
        for row in values.chunks_mut(dims) {
            let (angle, radius) = (4.7 * row[0], 1.0 - 0.3 * row[1]);
            row[..2].copy_from_slice(&[radius * angle.cos(), radius * angle.sin()]);
        }
        let points = Points::new(values, dims).unwrap();
        let weighted = Weighted::new(&nearest_only(&points), None).unwrap();
        let options = MapOptions::default().method(Scaling::Metric).dims(dims).max_iterations(60);
        let map = map_weighted_with(&weighted, &options, &Control::default()).unwrap();
        assert_within(&[map.stress().unwrap().stress], &[0.0], 1e-10);
        assert_within(&map_distances(&map), euclidean(&points).values(), 1e-8);
    }
}

#[test]
fn no_setting_is_passed_over() {
    let distances = Distances::condensed(&[1.0, 2.0, 2.5]).unwrap();
    let plain = MapOptions::default;
    let control = Control::default();
    for (options, name) in
        [(plain().tolerance(0.1), "tolerance"), (plain().max_iterations(5), "max_iterations")]
    {
        let error = map_with(&distances, &options, &control).unwrap_err();
        assert_eq!(error.place(), &Place::Setting(name));
    }
    assert_eq!(fit(&distances, &plain().seed(1)).warnings, [MapWarning::UnusedSeed]);
    let directed = Directed::from_edges(3, &[(0, 1, 1.0), (1, 2, 1.0), (2, 0, 1.0)]).unwrap();
    for (options, name) in [
        (plain().model(Model::Sammon), "model"),
        (plain().method(Scaling::Nonmetric), "method"),
        (plain().correction(Correction::Lingoes), "correction"),
    ] {
        let error = asymscal_with(&directed, &options, &control).unwrap_err();
        assert_eq!(error.place(), &Place::Setting(name));
    }
}

#[test]
fn a_rotation_that_no_machine_holds_is_refused() {
    let wide = Points::new(Shape::Uniform.points(2, 1 << 20, 1), 1 << 20).unwrap();
    assert_eq!(procrustes(&wide, &wide, true).unwrap_err().kind(), ErrorKind::TooLarge);
}

#[test]
fn every_long_step_can_be_cancelled() {
    let points = Points::new(Shape::Gaussian.points(3, 2, 1), 2).unwrap();
    let map = metric(&euclidean(&points), 2).unwrap();
    let square = [0.0, 1.0, f64::NAN, 1.0, 0.0, 1.0, f64::NAN, 1.0, 0.0];
    let stop = AtomicBool::new(true);
    let control = &Control::default().cancel_on(&stop);
    let alignment = procrustes(&points, &points, true).unwrap();
    for error in [
        map.place_distances_with(&Points::new(&[1.0; 3], 3).unwrap(), control).err(),
        map.place_points_with(&points, Metric::Euclidean, &points, control).err(),
        replacement_with(&map, &points, Metric::Manhattan, 0, &[1.0], control).err(),
        overlay_with(&map, &points, control).err(),
        procrustes_with(&points, &points, true, control).err(),
        alignment.apply_rows_with(&points, control).err(),
        Weighted::new_with(&[1.0, f64::NAN, 1.0], None, control).err(),
        Weighted::from_square_with(&square, 3, None, control).err(),
        Directed::from_edges_with(2, &[(0, 1, 1.0), (1, 0, 1.0)], control).err(),
    ] {
        assert_eq!(error.map(|error| error.kind()), Some(ErrorKind::Cancelled));
    }
}
