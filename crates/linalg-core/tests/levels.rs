//! The kernels that check and centre their input, at every SIMD level.

use cairnstat_linalg_core::{Control, Covariance, Distances, Metric, Place, Points, simd, stats};
use cairnstat_testkit::generate::Shape;
use cairnstat_testkit::reference::distance;
use cairnstat_testkit::{assert_relative, assert_within};

fn controls() -> impl Iterator<Item = Control<'static>> {
    simd::levels().into_iter().map(|level| Control::default().at_level(level))
}

#[test]
fn ranges_and_bad_values() {
    for (control, len) in controls().flat_map(|control| (1..26).map(move |len| (control, len))) {
        let values = Shape::Gaussian.values(len, 1);
        let plain = [f64::min, f64::max].map(|pick| values.iter().copied().reduce(pick).unwrap());
        assert_eq!(stats::finite_range_with(&values, &control), Ok(plain.into()));
        for (at, bad) in (0..len).zip([f64::NAN, -f64::NAN, f64::INFINITY].into_iter().cycle()) {
            let mut values = values.clone();
            values[at] = bad;
            assert_eq!(stats::finite_range_with(&values, &control), Err(at));
        }
    }
}

#[test]
fn square_matrices() {
    for (control, n) in controls().flat_map(|control| [9, 64, 65, 131].map(|n| (control, n))) {
        let condensed = distance::condensed("euclidean", &Shape::Gaussian.points(n, 2, 1), 2);
        let distances = Distances::condensed(&condensed).unwrap();
        let mut square: Vec<f64> = (0..n * n).map(|at| distances.get(at / n, at % n)).collect();
        let fold = |square: &[f64]| Distances::from_square_with(&Points::new(square, n)?, &control);
        assert_eq!(fold(&square).unwrap().values(), condensed);
        square[n * n - 2] *= 1.01;
        assert_eq!(fold(&square).unwrap_err().place(), &Place::Pair(n - 2, n - 1));
    }
}

#[test]
fn covariances() {
    // Above 128 columns the whole table is centred at once.
    for (control, dims) in controls().flat_map(|control| [1, 7, 128, 129].map(|d| (control, d))) {
        let points = Points::new(Shape::Skewed.points(50, dims, 1), dims).unwrap();
        let centred = |j: usize| {
            let mean = points.column(j).sum::<f64>() / 50.0;
            points.column(j).map(move |value| value - mean)
        };
        let plain = |at: usize| {
            centred(at / dims).zip(centred(at % dims)).map(|(a, b)| a * b).sum::<f64>() / 49.0
        };
        let found = Covariance::of_columns_with(&points, &control).unwrap().to_points().unwrap();
        assert_within(found.values(), &(0..dims * dims).map(plain).collect::<Vec<_>>(), 1e-12);
    }
}

#[test]
fn a_difference_that_overflows_is_an_error_and_never_a_nan() {
    let points = Points::from_rows(&[[1.5e308, 0.0], [-1.5e308, 1.0]]).unwrap();
    for control in controls() {
        let measure = |metric| Distances::from_points_with(&points, metric, &control);
        for metric in [Metric::Minkowski(3.0), Metric::Minkowski(1.5), Metric::Chebyshev] {
            assert!(measure(metric).is_err(), "{metric:?}");
        }
        assert_relative(measure(Metric::Canberra).unwrap().values(), &[2.0], 1e-15);
    }
}
