//! Student's t where the likelihood has several maxima.

use cairnstat_kde::{ErrorKind, Family, Fit, Sample, WeightKind};
use cairnstat_testkit::assert_relative;
use cairnstat_testkit::generate::Shape;

/// Normal groups, each as its size, mean and standard deviation.
fn mixture(groups: &[(usize, f64, f64)]) -> Vec<f64> {
    let group = |(&(n, mean, deviation), seed): (&(usize, f64, f64), u64)| {
        Shape::Gaussian.values(n, seed).into_iter().map(move |z| mean + deviation * z)
    };
    groups.iter().zip(1..).flat_map(group).collect()
}

fn fitted(x: &[f64]) -> Fit {
    Fit::new(&Sample::new(x).unwrap(), Family::StudentT).unwrap()
}

#[test]
fn no_t_on_a_grid_is_likelier() {
    for groups in [
        &[(130, 0.0, 1e-4), (120, 5.0, 1.0)][..],
        &[(100, 9.0, 1e-9), (150, 0.0, 1.0)],
        &[(95, -4.0, 1e-2), (105, 4.0, 1e-5), (50, 0.0, 1.0)],
        &[(190, 0.0, 1.0), (60, 30.0, 1.0)],
    ] {
        let x = mixture(groups);
        let best = fitted(&x);
        let likelihood = |fit: &Fit| x.iter().map(|&x| fit.pdf(x).ln()).sum::<f64>();
        let (most, mut other) = (likelihood(&best), best);
        for &(_, mean, deviation) in groups {
            for freedom in [0.5, 1.0, 3.0, 1000.0] {
                for scale in [0.5, 1.0, 2.0, 4.0, 16.0] {
                    other.location = mean;
                    other.scale = scale * deviation;
                    other.degrees_of_freedom = Some(freedom);
                    assert!(likelihood(&other) <= most, "{other:?} beats {best:?}");
                }
            }
        }
    }
}

#[test]
fn a_group_is_found_by_its_weight() {
    let x = mixture(&[(26, 0.0, 1e-4), (240, 5.0, 1.0)]);
    let counts = [vec![10.0; 26], vec![1.0; 240]].concat();
    let found =
        Fit::new(&Sample::weighted(&x, &counts, WeightKind::Counts).unwrap(), Family::StudentT);
    let repeated = fitted(&[x[..26].repeat(10), x[26..].to_vec()].concat());
    assert!(repeated.scale < 1e-3);
    assert_relative(&[found.unwrap().scale], &[repeated.scale], 1e-6);
}

#[test]
fn a_collapse_onto_a_tie_is_an_error() {
    let x = mixture(&[(80, 0.0, 0.0), (20, 0.0, 1.0)]);
    let error = Fit::new(&Sample::new(x).unwrap(), Family::StudentT).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Degenerate);
}
