//! Inputs on which other tools go wrong, with answers from exact sums. Keys such as `K01` point into
//! testkit's `expected.json`.

use cairnstat_kde::*;
use cairnstat_testkit::fixtures::{self, expected};
use cairnstat_testkit::reference::density as reference;
use cairnstat_testkit::{assert_relative, assert_within, scaled};

const RULES: [(&str, Rule, f64); 4] = [
    ("silverman", Rule::Silverman, 1e-9),
    ("sj", Rule::SheatherJones, 1e-6),
    ("sj_dpi", Rule::SheatherJonesDirect, 1e-6),
    ("isj", Rule::ImprovedSheatherJones, 1e-3),
];

fn values(name: &str) -> Vec<f64> {
    fixtures::matrix(name).values
}

fn sample(name: &str) -> Sample<'static> {
    Sample::new(values(name)).unwrap()
}

fn weighted(name: &str, kind: WeightKind, factor: f64) -> Sample<'static> {
    let (x, weights): (Vec<f64>, Vec<f64>) =
        values(name).chunks(2).map(|row| (row[0], factor * row[1])).unzip();
    Sample::weighted(x, &weights, kind).unwrap()
}

fn at_bandwidth<'a>(sample: &'a Sample, h: f64, bounds: Bounds) -> Estimate<'a> {
    density_with(
        sample,
        &DensityOptions::default().bandwidth(Rule::Fixed(h)).bounds(bounds),
        &Control::default(),
    )
    .unwrap()
}

#[track_caller]
fn assert_bandwidths(sample: &Sample, case: &str, rules: usize, factor: f64) {
    for (name, rule, tolerance) in &RULES[..rules] {
        assert_relative(
            &[bandwidth(sample, *rule).unwrap().value / factor],
            &expected(&format!("/{case}/{name}")),
            *tolerance,
        );
    }
}

#[test]
fn origin_units_and_the_order_of_points_change_nothing() {
    let scales = [1.0, 1e-3, 1e4, 1e-60, 1e-200, 1e200]
        .map(|factor| (scaled(&values("k_base.csv"), factor), 0.0, factor));
    for (x, offset, factor) in scales.into_iter().chain([(values("k_offset.csv"), 1.7e9, 1.0)]) {
        let sample = Sample::new(x).unwrap();
        assert_bandwidths(&sample, "K01", 4, factor);
        let estimate = at_bandwidth(&sample, 0.25 * factor, Bounds::None);
        let found = estimate.pdf(&[4.0, 0.3, 0.0, 2.0].map(|x| x * factor + offset)).unwrap();
        assert_relative(
            &scaled(&[found[2], found[3], found[0]], factor),
            &expected("/K01/density_h_0.25/values"),
            1e-9,
        );
        assert_within(&[density(&sample).unwrap().curve().unwrap().area()], &[1.0], 1e-3);
    }
}

#[test]
fn outliers_and_heavy_tails_cost_no_accuracy() {
    let outlier = sample("k_outlier.csv");
    assert_bandwidths(&outlier, "K04", 4, 1.0);
    assert_bandwidths(&sample("k_lognormal.csv"), "K06", 3, 1.0);
    let found = at_bandwidth(&outlier, 0.25, Bounds::None)
        .pdf(&expected("/K05/density_h_0.25/at"))
        .unwrap();
    assert_relative(&found, &expected("/K05/density_h_0.25/values"), 1e-9);
    for sample in [outlier, sample("k_lognormal.csv")] {
        let curve = density(sample).unwrap().curve().unwrap();
        assert_within(&[reference::area(&curve.x, &curve.density)], &[1.0], 1e-3);
        assert!(curve.x.len() < 10_000 && curve.density.iter().all(|&density| density >= 0.0));
    }
}

#[test]
fn equal_quartiles_fall_back_and_rounded_values_do_not() {
    assert_bandwidths(&sample("k_iqr0.csv"), "K07", 1, 1.0);
    for asked in [
        Rule::SheatherJones,
        Rule::SheatherJonesDirect,
        Rule::ImprovedSheatherJones,
        Rule::CrossValidation,
    ] {
        assert_eq!(
            bandwidth(&sample("k_iqr0.csv"), asked).unwrap().warnings,
            [DensityWarning::FellBackToSilverman { asked }]
        );
    }
    assert_bandwidths(&sample("k_rounded.csv"), "K08", 4, 1.0);
}

#[test]
fn constant_short_and_missing_data_give_an_answer_or_an_error() {
    for constant in [vec![5.0; 10], vec![0.1; 30], vec![0.3, 0.1 + 0.2], vec![7.0]] {
        let sample = Sample::new(&constant).unwrap();
        assert!(density(&sample).unwrap_err().to_string().contains("constant"));
        assert_relative(
            &at_bandwidth(&sample, 1.0, Bounds::None).pdf(&constant[..1]).unwrap(),
            &expected("/K10/one_point_h_1_density_at_point"),
            1e-10,
        );
    }
    assert!(Sample::new(vec![]).is_err());
    assert_relative(
        &[bandwidth(&Sample::new(&[0.0, 1.0]).unwrap(), Rule::Silverman).unwrap().value],
        &expected("/K10/silverman_0_1"),
        1e-12,
    );
    for bad in [f64::NAN, f64::INFINITY] {
        assert_eq!(
            Sample::new([values("k_base.csv"), vec![bad]].concat()).unwrap_err().place(),
            &Place::Row(200)
        );
    }
}

#[test]
fn counts_are_repeated_rows_and_relative_weights_have_no_scale() {
    let counts = weighted("k_counts.csv", WeightKind::Counts, 1.0);
    let relative = weighted("k_counts.csv", WeightKind::Relative, 1e-200);
    let repeated = Sample::new(
        values("k_counts.csv")
            .chunks(2)
            .flat_map(|row| vec![row[0]; row[1] as usize])
            .collect::<Vec<_>>(),
    )
    .unwrap();
    assert_relative(
        &[bandwidth(&counts, Rule::Silverman).unwrap().value],
        &expected("/K12/as_counts"),
        1e-12,
    );
    assert_relative(&[relative.size()], &expected("/K12/kish_n"), 1e-12);
    let (base, rescaled) =
        (values("k_base.csv"), weighted("k_counts.csv", WeightKind::Relative, 7.0));
    let evenly_weighted = Sample::weighted(&base, &[0.3; 200], WeightKind::Relative).unwrap();
    for rule in
        ["auto", "scott", "sj", "sj-direct", "isj", "lscv"].map(|name| name.parse().unwrap())
    {
        let chosen = |sample: &Sample| bandwidth(sample, rule).unwrap().value;
        assert_relative(
            &[&counts, &relative, &evenly_weighted].map(chosen),
            &[&repeated, &rescaled, &sample("k_base.csv")].map(chosen),
            1e-7,
        );
    }
    for sample in [&counts, &relative] {
        assert_relative(
            &at_bandwidth(sample, 0.25, Bounds::None).pdf(&[-1.0, 0.0, 1.0]).unwrap(),
            &expected("/K12/density_h_0.25/values"),
            1e-9,
        );
    }
}

#[test]
fn zero_weights_are_left_out_and_negative_ones_refused() {
    let (plain, with_zeros) = (
        density(sample("k_base.csv")).unwrap().curve().unwrap(),
        density(weighted("k_zero_weight.csv", WeightKind::Counts, 1.0)).unwrap().curve().unwrap(),
    );
    assert_within(
        &[with_zeros.x, with_zeros.density].concat(),
        &[plain.x, plain.density].concat(),
        1e-12,
    );
    let with =
        |weights: [f64; 3], kind| Sample::weighted(&[1.0, 2.0, 3.0], &weights, kind).unwrap_err();
    assert_eq!(with([1.0, -50.0, 1.0], WeightKind::Relative).place(), &Place::Row(1));
    assert_eq!(with([1.0, 1.0, 0.5], WeightKind::Counts).place(), &Place::Row(2));
    assert!(with([0.0; 3], WeightKind::Counts).to_string().contains("sum to 0"));
}

#[test]
fn bounds_keep_the_mass_and_refuse_values_outside() {
    for (case, name, bounds) in [
        ("K15", "k_expo.csv", Bounds::new(0.0, f64::INFINITY)),
        ("K16", "k_unit.csv", Bounds::new(0.0, 1.0)),
    ] {
        let sample = sample(name);
        let estimate = at_bandwidth(&sample, expected(&format!("/{case}/h"))[0], bounds);
        assert_relative(
            &estimate.pdf(&expected(&format!("/{case}/at"))).unwrap(),
            &expected(&format!("/{case}/values")),
            1e-9,
        );
        assert_within(&[estimate.curve().unwrap().area()], &[1.0], 1e-4);
    }
    let outside =
        Sample::weighted(&[-9.0, 1.0, -1.0], &[0.0, 1.0, 1.0], WeightKind::Counts).unwrap();
    let error = density_with(
        outside,
        &DensityOptions::default().bounds(Bounds::new(0.0, 2.0)),
        &Control::default(),
    )
    .unwrap_err();
    assert_eq!(error.place(), &Place::Row(2));
}

#[test]
fn the_log_density_is_exact_far_into_the_tails() {
    let found = at_bandwidth(&sample("k_base.csv"), 0.25, Bounds::None)
        .log_pdf(&expected("/K17/at"))
        .unwrap();
    assert_relative(&found, &expected("/K17/log_density"), 1e-12);
}

#[test]
fn a_value_too_far_for_floats_gives_area_1_or_an_error() {
    for kernel in [Kernel::Gaussian, Kernel::Epanechnikov, Kernel::Triangular, Kernel::Uniform] {
        for far in [1e9, 1e13, 1e15, -1e15, 3e16, 1e20, -1e200] {
            let sample = Sample::new([values("k_base.csv"), vec![far]].concat()).unwrap();
            let options = DensityOptions::default().kernel(kernel);
            match density_with(sample, &options, &Control::default()).unwrap().curve() {
                Ok(curve) => assert_within(&[curve.area()], &[1.0], 1e-3),
                Err(error) => assert!(
                    far.abs() >= 1e15 && error.to_string().contains(&format!("{far:e}")),
                    "{kernel} at {far}: {error}"
                ),
            }
        }
    }
}
