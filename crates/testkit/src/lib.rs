//! What cairnstat's tests and benchmarks share: seeded data, fixtures, and plain reference
//! implementations that a reader can check against the papers.
//!
//! It works on slices and depends on no cairnstat crate, so it cannot share their faults.

pub mod fixtures;
pub mod generate;
pub mod reference;

use std::fmt::Debug;

use proptest::test_runner::{Config, RngSeed};

/// Asserts that each value is within `tolerance` of the expected one.
#[track_caller]
pub fn assert_within(actual: &[f64], expected: &[f64], tolerance: f64) {
    assert_each(actual, expected, |_| tolerance);
}

/// Asserts that each value differs from the expected one by at most the share `tolerance` of it.
#[track_caller]
pub fn assert_relative(actual: &[f64], expected: &[f64], tolerance: f64) {
    assert_each(actual, expected, |expected| tolerance * expected.abs());
}

#[track_caller]
fn assert_each(actual: &[f64], expected: &[f64], allowed: impl Fn(f64) -> f64) {
    assert_eq!(actual.len(), expected.len(), "lengths differ");
    for (i, (&a, &e)) in actual.iter().zip(expected).enumerate() {
        assert!(
            (a - e).abs() <= allowed(e),
            "value {i} is {a:e}, not {e:e} within {:e}",
            allowed(e)
        );
    }
}

/// Asserts that `job` gives equal results on 1, 2 and 8 threads.
#[track_caller]
pub fn assert_same_on_any_threads<T: PartialEq + Debug + Send>(job: impl Fn() -> T + Sync) {
    let on = |threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(&job)
    };
    let alone = on(1);
    for threads in [2, 8] {
        assert!(on(threads) == alone, "the result on {threads} threads differs from that on one");
    }
}

/// Settings for a property test that runs the same `cases` every time.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Each value times `factor`.
pub fn scaled(values: &[f64], factor: f64) -> Vec<f64> {
    values.iter().map(|value| value * factor).collect()
}
