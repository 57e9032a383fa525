//! The fast Gauss transform against direct sums.

use cairnstat_kde::{Control, GaussOptions, GaussTransform, Sample};
use cairnstat_linalg_core::simd;
use cairnstat_testkit::generate::Shape;
use cairnstat_testkit::reference::density::{gauss_sum, phi};
use cairnstat_testkit::{assert_same_on_any_threads, assert_within, seeded};
use proptest::prelude::*;

fn check(x: &[f64], weights: &[f64], h: f64, options: &GaussOptions, targets: &[f64]) {
    let order = options.derivative;
    let exact: Vec<f64> = targets.iter().map(|&t| gauss_sum(x, weights, h, order, t)).collect();
    let total: f64 = weights.iter().map(|weight| weight.abs()).sum();
    // The bound is on truncation. Both sides also round, relative to the kernel's height.
    let rounding = 2e-14 * total * phi(order.next_multiple_of(2), 0.0).abs();
    for level in simd::levels() {
        let control = Control::default().at_level(level);
        let transform =
            GaussTransform::new_with(&Sample::new(x).unwrap(), Some(weights), h, options, &control)
                .unwrap();
        assert!(transform.error_bound() <= options.tolerance * total);
        assert_within(
            &transform.at_with(targets, &control).unwrap(),
            &exact,
            transform.error_bound() + rounding,
        );
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn sums_stay_within_the_bound(
        shape in prop::sample::select(&Shape::ALL),
        n in 1..200usize,
        log_h in -3.0..2.0f64,
        derivative in 0..=16usize,
        log_tolerance in -12.9..-2.1f64,
        offset in prop::sample::select(&[0.0, -1.7e9]),
        unit in prop::sample::select(&[1.0, 1e-200, 1e200]),
    ) {
        let h = 10f64.powf(log_h) * unit;
        let x: Vec<f64> = shape.values(n, n as u64).iter().map(|x| (x + offset) * unit).collect();
        let targets: Vec<f64> = x.iter().zip(Shape::Laplace.values(n, 2)).map(|(x, away)| x + 3.0 * away * h).collect();
        let options = GaussOptions::default().derivative(derivative).tolerance(10f64.powf(log_tolerance));
        check(&x, &Shape::Gaussian.values(n, 3), h, &options, &targets);
    }
}

#[test]
fn the_bound_holds_for_a_lone_source_on_the_edge_of_a_cell() {
    let targets: Vec<f64> = (-1500..1500).map(|k| f64::from(k) / 128.0).collect();
    for (derivative, tolerance) in
        [(0, 1e-2), (0, 1e-4), (0, 1e-11), (1, 1e-6), (4, 1e-4), (6, 1e-9)]
    {
        for h in [1.0, 1.3, 1.9] {
            check(
                &[0.0],
                &[1.0],
                h,
                &GaussOptions::default().derivative(derivative).tolerance(tolerance),
                &targets,
            );
        }
    }
}

#[test]
fn large_inputs_are_right_and_the_same_on_any_threads() {
    // Enough for several pieces, and cells that collide in the index's cache.
    let x = Shape::HeavyTailed.values(270_000, 1);
    check(&x, &vec![1.0; x.len()], 0.002, &GaussOptions::default(), &x[..20]);
    let sums =
        || GaussTransform::new(&Sample::new(&x).unwrap(), 0.002).unwrap().at(&x[..20_000]).unwrap();
    assert_same_on_any_threads(sums);
    let last = gauss_sum(&x, &vec![1.0; x.len()], 0.002, 0, x[19_999]);
    assert_within(&sums()[19_999..], &[last], 1e-11 * x.len() as f64);
}

#[test]
fn bad_arguments_are_errors() {
    let sample = Sample::new(&[0.0, 1e300]).unwrap();
    for h in [0.0, -1.0, f64::NAN, f64::INFINITY, 1e-100] {
        assert!(GaussTransform::new(&sample, h).is_err());
    }
    let transform = GaussTransform::new(&sample, 1.0).unwrap();
    assert!(transform.at(&[f64::NAN]).is_err());
    assert_eq!(transform.at(&[f64::MAX, f64::MIN]).unwrap(), [0.0, 0.0]);
    assert!(transform.at(&[]).unwrap().is_empty());
    assert!(
        GaussTransform::new_with(
            &sample,
            Some(&[1.0]),
            1.0,
            &GaussOptions::default(),
            &Control::default()
        )
        .is_err()
    );
}

#[test]
fn cells_inside_and_outside_the_window_add_up() {
    // From 4,096 values, the cells around the bulk are found without a look-up.
    for (n, offset) in [(4095, 0.0), (4096, 0.0), (9001, -1.7e9), (5000, 3e15)] {
        let x: Vec<f64> = Shape::HeavyTailed.values(n, 1).iter().map(|x| x + offset).collect();
        check(&x, &Shape::Gaussian.values(n, 2), 0.05, &GaussOptions::default(), &x[..60]);
    }
}
