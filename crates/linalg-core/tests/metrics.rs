//! Distances between rows against their definitions.

use cairnstat_linalg_core::{Control, Distances, ErrorKind, Measure, Metric, Place, Points, simd};
use cairnstat_testkit::generate::Shape;
use cairnstat_testkit::reference::distance;
use cairnstat_testkit::{assert_relative, assert_same_on_any_threads, assert_within, scaled};
use strum::VariantNames;

fn distances(values: &[f64], dims: usize, metric: Metric) -> Vec<f64> {
    Distances::from_points(&Points::new(values, dims).unwrap(), metric).unwrap().values().to_vec()
}

#[test]
fn every_metric_matches_its_definition_at_every_level() {
    // Sizes around the lanes, the band of rows, the block of columns and the start of threads.
    let sizes = [(1, 3), (2, 3), (7, 5), (8, 9), (9, 4), (63, 7), (65, 70), (130, 300), (530, 6)];
    // These three depend on the whole table, and have a test of their own.
    for name in Metric::VARIANTS
        .iter()
        .filter(|name| !["seuclidean", "mahalanobis", "gower"].contains(name))
    {
        for (n, dims) in sizes {
            for shape in [Shape::Blobs, Shape::Tied] {
                let mut values = shape.points(n, dims, 1);
                // No constant rows, on which correlation is undefined.
                values.iter_mut().step_by(dims).for_each(|value| *value += 7.0);
                let points = Points::new(&values, dims).unwrap();
                let expected = distance::condensed(name, &values, dims);
                let greatest = expected.iter().copied().fold(0.0, f64::max);
                for level in simd::levels() {
                    let control = Control::default().at_level(level);
                    let found =
                        Distances::from_points_with(&points, name.parse().unwrap(), &control)
                            .unwrap();
                    assert_within(found.values(), &expected, 1e-13 * greatest.max(1.0));
                    assert_eq!(
                        found.greatest(),
                        found.values().iter().copied().fold(0.0, f64::max)
                    );
                }
            }
        }
    }
}

#[test]
fn distances_from_new_rows_cover_each_pair_once() {
    let (table, others) = (Shape::Blobs.points(600, 3, 1), Shape::Blobs.points(5, 3, 2));
    let measure = Measure::new(&Points::new(&table, 3).unwrap(), Metric::Manhattan).unwrap();
    let mut found = vec![0.0; 5 * 600];
    let add = |i: usize, j: usize, run: &[f64]| {
        found[i * 600 + j..].iter_mut().zip(run).for_each(|(sum, d)| *sum += d)
    };
    measure.visit_from(&Points::new(&others, 3).unwrap(), &Control::default(), add).unwrap();
    let expected: Vec<f64> = others
        .chunks(3)
        .flat_map(|u| table.chunks(3).map(|v| distance::between("manhattan", u, v)))
        .collect();
    assert_relative(&found, &expected, 1e-14);
}

#[test]
fn distances_follow_a_change_of_units() {
    let values = Shape::Blobs.points(20, 4, 1);
    for factor in [1e-200, 1e200] {
        for (metric, power) in [
            (Metric::Euclidean, 1),
            (Metric::Manhattan, 1),
            (Metric::Correlation, 0),
            (Metric::BrayCurtis, 0),
        ] {
            let expected = scaled(&distances(&values, 4, metric), f64::powi(factor, power));
            assert_relative(&distances(&scaled(&values, factor), 4, metric), &expected, 1e-12);
        }
        let points = Points::new(scaled(&values, factor), 4).unwrap();
        assert_eq!(
            Distances::from_points(&points, Metric::SqEuclidean).unwrap_err().kind(),
            ErrorKind::OutOfRange
        );
    }
}

#[test]
fn a_huge_outlier_does_not_erase_small_distances() {
    assert_eq!(distances(&[0.0, 3.0, 1e200], 1, Metric::Euclidean), [3.0, 1e200, 1e200]);
}

#[test]
fn rows_without_a_direction_are_named() {
    let points = Points::from_rows(&[[1.0, 2.0, 4.0], [0.1, 0.1, 0.1], [0.0, 0.0, 0.0]]).unwrap();
    assert_eq!(
        Distances::from_points(&points, Metric::Correlation).unwrap_err().place(),
        &Place::Row(1)
    );
    assert_eq!(
        Distances::from_points(&points, Metric::Cosine).unwrap_err().place(),
        &Place::Row(2)
    );
}

#[test]
fn threads_do_not_change_a_bit() {
    let values = Shape::Blobs.points(1100, 5, 1);
    assert_same_on_any_threads(|| distances(&values, 5, Metric::Euclidean));
}

#[test]
fn metrics_that_are_fitted_to_the_table() {
    // Variances 5/3 and 14/3, covariance 7/3, and ranges 3 and 5.
    let values = [0.0, 0.0, 1.0, 2.0, 2.0, 1.0, 3.0, 5.0];
    let first = |metric| distances(&values, 2, metric)[0];
    assert_relative(&[first(Metric::SEuclidean)], &[(3.0 / 5.0 + 12.0f64 / 14.0).sqrt()], 1e-14);
    assert_relative(&[first(Metric::Mahalanobis)], &[(6.0f64 / 7.0).sqrt()], 1e-14);
    assert_relative(&[first(Metric::Gower)], &[(1.0 / 3.0 + 2.0 / 5.0) / 2.0], 1e-14);

    let mixed = Points::new(&values, 2).unwrap().with_categories(vec![1]).unwrap();
    assert_relative(
        &Distances::from_points(&mixed, Metric::Gower).unwrap().values()[..1],
        &[2.0 / 3.0],
        1e-14,
    );
    assert_eq!(
        Distances::from_points(&mixed, Metric::Euclidean).unwrap_err().place(),
        &Place::Column(1)
    );

    let collinear =
        Points::from_rows(&[[1.0, 2.0, 7.0], [2.0, 4.0, 7.0], [4.0, 8.0, 7.0]]).unwrap();
    assert_eq!(
        Distances::from_points(&collinear, Metric::SEuclidean).unwrap_err().place(),
        &Place::Column(2)
    );
    let collinear = Points::from_rows(&[[1.0, 2.0], [2.0, 4.0], [4.0, 8.0]]).unwrap();
    assert_eq!(
        Distances::from_points(&collinear, Metric::Mahalanobis).unwrap_err().kind(),
        ErrorKind::Degenerate
    );
}

#[test]
fn minkowski_at_any_power_and_scale() {
    let values = Shape::Tied.points(11, 5, 1);
    for (power, factor) in
        [0.5, 3.0, 3.5, 16.0, 17.0, 400.0].into_iter().zip([1.0, 1e-200, 1e200].into_iter().cycle())
    {
        let plain = |(i, j): (usize, usize)| {
            (0..5)
                .map(|k| (values[5 * i + k] - values[5 * j + k]).abs().powf(power))
                .sum::<f64>()
                .powf(1.0 / power)
                * factor
        };
        let expected: Vec<f64> = cairnstat_linalg_core::triangle::pairs(11).map(plain).collect();
        assert_relative(
            &distances(&scaled(&values, factor), 5, Metric::Minkowski(power)),
            &expected,
            1e-13,
        );
    }
}
