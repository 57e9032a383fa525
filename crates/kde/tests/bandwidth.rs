//! Bandwidth rules against all-pairs sums.

use cairnstat_kde::{Control, DensityWarning, Rule, Sample, bandwidth, bandwidth_with};
use cairnstat_linalg_core::simd;
use cairnstat_testkit::generate::Shape;
use cairnstat_testkit::reference::density::{sheather_jones_equation, spread};
use cairnstat_testkit::{assert_relative, assert_same_on_any_threads};

fn chosen(x: &[f64], rule: Rule) -> f64 {
    bandwidth(&Sample::new(x).unwrap(), rule).unwrap().value
}

/// The all-pairs equation changes sign within 1e-6 of our value, and nowhere far above it.
fn assert_is_the_largest_root(x: &[f64]) {
    let equation = sheather_jones_equation(x);
    for level in simd::levels() {
        let found = bandwidth_with(
            &Sample::new(x).unwrap(),
            Rule::SheatherJones,
            &Control::default().at_level(level),
        )
        .unwrap();
        assert_eq!(found.rule, Rule::SheatherJones);
        let h = found.value;
        assert!(
            equation(h * (1.0 - 1e-6)) < 0.0 && equation(h * (1.0 + 1e-6)) > 0.0,
            "{h} is not a root"
        );
    }
    let h = chosen(x, Rule::SheatherJones);
    assert!((1..10).all(|k| equation(h * 1.3f64.powi(k)) > 0.0), "a root lies above {h}");
}

fn rounded(n: usize, deviation: f64) -> Vec<f64> {
    Shape::Gaussian.values(n, 1).iter().map(|x| (deviation * x).round()).collect()
}

#[test]
fn sheather_jones_solves_the_all_pairs_equation() {
    for shape in [
        Shape::Blobs,
        Shape::Uniform,
        Shape::Gaussian,
        Shape::Laplace,
        Shape::HeavyTailed,
        Shape::Duplicated,
        Shape::Sorted,
    ] {
        for n in [25, 60, 400] {
            assert_is_the_largest_root(&shape.values(n, n as u64));
        }
    }
}

#[test]
fn far_groups_need_a_finer_lattice_than_first_guessed() {
    let x: Vec<f64> = Shape::Gaussian
        .values(400, 1)
        .iter()
        .enumerate()
        .map(|(i, x)| x + 1e4 * (i % 2) as f64)
        .collect();
    assert_is_the_largest_root(&x);
}

#[test]
fn rounded_data_take_the_largest_root() {
    assert_is_the_largest_root(&rounded(100_000, 5.0));
    assert_is_the_largest_root(&rounded(300_000, 60.0));
}

#[test]
fn a_root_below_half_the_rounding_step_is_not_used() {
    let coarse = rounded(100_000, 1.0);
    // Neither blurred ties nor a value off the grid hides the rounding.
    let blurred: Vec<f64> = coarse
        .iter()
        .enumerate()
        .map(|(i, x)| (x * 0.1 + i as f64) - i as f64)
        .chain([0.0123])
        .collect();
    for x in [coarse, blurred] {
        let found = bandwidth(&Sample::new(&x).unwrap(), Rule::SheatherJones).unwrap();
        assert_eq!(
            found.warnings,
            [DensityWarning::FellBackToSilverman { asked: Rule::SheatherJones }]
        );
        assert_eq!(chosen(&x, Rule::Auto), chosen(&x, Rule::Silverman));
    }
}

#[test]
fn auto_is_the_smaller_rule_and_says_which() {
    for (shape, n, rule) in
        [(Shape::Gaussian, 300, Rule::Silverman), (Shape::Laplace, 5000, Rule::SheatherJones)]
    {
        let x = shape.values(n, 1);
        let auto = bandwidth(&Sample::new(&x).unwrap(), Rule::Auto).unwrap();
        assert_eq!(
            (auto.rule, auto.value),
            (rule, chosen(&x, Rule::Silverman).min(chosen(&x, Rule::SheatherJones)))
        );
    }
}

#[test]
fn silverman_is_exact_on_both_sides_of_the_quartile_shortcut() {
    for shape in Shape::ALL {
        for n in [9, 10, 11, 12, 32_767, 32_768, 200_002] {
            let x = shape.values(n, 1);
            let (sd, iqr) = spread(&x);
            assert_relative(
                &[chosen(&x, Rule::Silverman)],
                &[0.9 * sd.min(iqr / 1.34) * (x.len() as f64).powf(-0.2)],
                1e-11,
            );
        }
    }
}

#[test]
fn threads_do_not_change_a_bit() {
    let x = Shape::HeavyTailed.values(600_000, 1);
    assert_same_on_any_threads(|| chosen(&x, Rule::SheatherJones));
}

#[test]
fn cross_validation_finds_the_lowest_score() {
    for shape in [Shape::Blobs, Shape::Gaussian, Shape::HeavyTailed] {
        let x = shape.values(200, 1);
        let (h, score) = (chosen(&x, Rule::CrossValidation), |h| {
            cairnstat_testkit::reference::density::cross_validation(&x, h)
        });
        assert!(
            [0.3, 0.7, 0.9999, 1.0001, 1.5, 3.0].iter().all(|factor| score(h * factor) > score(h)),
            "{shape:?}"
        );
    }
}
