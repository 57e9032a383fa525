//! Values that pile up are reported, and do not set the bandwidth.

use cairnstat_kde::*;
use cairnstat_testkit::generate::Shape;
use cairnstat_testkit::{assert_relative, assert_within, fixtures, scaled};

const RULES: [Rule; 5] = [
    Rule::Auto,
    Rule::SheatherJones,
    Rule::SheatherJonesDirect,
    Rule::ImprovedSheatherJones,
    Rule::CrossValidation,
];

fn chosen(x: &[f64], rule: Rule) -> Bandwidth {
    bandwidth(&Sample::new(x).unwrap(), rule).unwrap()
}

fn piles(bandwidth: &Bandwidth) -> Vec<(f64, f64)> {
    let of = |warning: &DensityWarning| match warning {
        DensityWarning::PiledUp { piles, .. } => {
            piles.iter().map(|pile| (pile.value, pile.share)).collect()
        }
        _ => Vec::new(),
    };
    bandwidth.warnings.iter().flat_map(of).collect()
}

/// `rest` with each value put in so many times, all in a fixed random order.
fn with_piles(rest: &[f64], piles: &[(f64, usize)]) -> Vec<f64> {
    let all = piles.iter().flat_map(|&(value, count)| vec![value; count]).chain(rest.to_vec());
    let all: Vec<f64> = all.collect();
    let mut keyed: Vec<_> = Shape::Uniform.values(all.len(), 9).into_iter().zip(all).collect();
    keyed.sort_by(|a, b| a.0.total_cmp(&b.0));
    keyed.into_iter().map(|(_, value)| value).collect()
}

/// Stored summaries of chunks, merged from the last.
fn summarised(x: &[f64], chunk: usize) -> Summary {
    let mut whole = Summary::default();
    for chunk in x.chunks(chunk).rev() {
        let mut part = Summary::default();
        part.add(chunk).unwrap();
        whole.merge(&serde_json::from_value(serde_json::to_value(part).unwrap()).unwrap()).unwrap();
    }
    whole
}

/// Values without ties, and piles to add to them, heaviest first.
type Case = (Vec<f64>, Vec<(f64, usize)>);

fn cases(n: usize) -> Vec<Case> {
    let capped = Shape::Gaussian.values(n, 2).into_iter().filter(|&x| x < 1.0).collect();
    vec![
        (Shape::Skewed.values(n, 1), vec![(0.0, n / 4)]),
        (capped, vec![(1.0, n / 6)]),
        (Shape::Laplace.values(n, 3), vec![(0.0, n / 9)]),
        (Shape::Gaussian.values(n, 4), vec![(0.3, n * 9 / 11)]),
        (Shape::Uniform.values(n, 5), vec![(0.0, n / 2), (1.0, n / 3), (0.5, n / 5)]),
        (Shape::Skewed.values(n, 6), vec![(0.0, n / 4), (-999.0, n / 5)]),
    ]
}

#[test]
fn the_other_values_set_the_bandwidth_in_any_units() {
    for (rest, added) in [300, 12_000].into_iter().flat_map(cases) {
        let x = with_piles(&rest, &added);
        for (rule, unit) in RULES.into_iter().zip([1.0, 1e-200, 1e200, 1e-3, 1.0]) {
            let found = chosen(&scaled(&x, unit), rule);
            assert_relative(&[found.value / unit], &[chosen(&rest, rule).value], 1e-6);
            let share =
                |&(value, count): &(f64, usize)| (value * unit, count as f64 / x.len() as f64);
            assert_eq!(piles(&found), added.iter().map(share).collect::<Vec<_>>());
        }
    }
}

#[test]
fn a_summary_agrees_however_the_values_arrive() {
    for (rest, added) in cases(12_000) {
        let mut x = with_piles(&rest, &added);
        let direct = chosen(&x, Rule::Auto);
        let mut summaries = vec![summarised(&x, 7000), summarised(&x, 50)];
        x.sort_by(f64::total_cmp);
        summaries.push(summarised(&x, 5000));
        for summary in summaries {
            let found = summary.bandwidth(Rule::Auto).unwrap();
            assert_relative(&[found.value], &[direct.value], 5e-4);
            assert_eq!(piles(&found).len(), added.len());
        }
    }
}

#[test]
fn the_density_keeps_the_pile_s_mass_within_bounds() {
    let rest = Shape::Skewed.values(4000, 1);
    let sample = Sample::new(with_piles(&rest, &[(0.0, 1000)])).unwrap();
    for boundary in [Boundary::Reflect, Boundary::Linear] {
        let options =
            DensityOptions::default().bounds(Bounds::new(0.0, f64::INFINITY)).boundary(boundary);
        let estimate = density_with(&sample, &options, &Control::default()).unwrap();
        assert_relative(&[estimate.bandwidth().value], &[chosen(&rest, Rule::Auto).value], 1e-6);
        assert!(estimate.cdf(&[0.3]).unwrap()[0] > 0.2);
        assert_within(&[estimate.curve().unwrap().area()], &[1.0], 1e-3);
    }
}

#[test]
fn a_pile_is_found_by_its_weight() {
    let rest = Shape::Skewed.values(5000, 1);
    // One row that stands for many, and a few rows that weigh much.
    for (kind, rows, weight) in [(WeightKind::Counts, 1, 1500.0), (WeightKind::Relative, 100, 15.0)]
    {
        let x = [rest.clone(), vec![0.0; rows]].concat();
        let weights = [vec![1.0; rest.len()], vec![weight; rows]].concat();
        let found = bandwidth(&Sample::weighted(x, &weights, kind).unwrap(), Rule::Auto).unwrap();
        assert_relative(&[found.value], &[chosen(&rest, Rule::Auto).value], 1e-6);
        assert_relative(&[piles(&found)[0].1], &[1500.0 / 6500.0], 1e-12);
    }
}

#[test]
fn a_pile_among_rounded_values_is_cut_down_to_its_neighbours() {
    let rest: Vec<f64> =
        Shape::Gaussian.values(20_000, 1).iter().map(|x| (40.0 * x).round()).collect();
    let x = with_piles(&rest, &[(0.0, 5000)]);
    let found = chosen(&x, Rule::SheatherJones);
    assert_eq!(piles(&found).len(), 1);
    // The zeros that were there before differ from their neighbours' mean by chance.
    assert_relative(&[found.value], &[chosen(&rest, Rule::SheatherJones).value], 0.02);
    let summary = summarised(&x, 6000).bandwidth(Rule::SheatherJones).unwrap();
    assert_relative(&[summary.value], &[found.value], 5e-4);
}

#[test]
fn rounding_errors_do_not_split_a_pile() {
    let rest = Shape::Laplace.values(5000, 1);
    let blurred = [(0.0, 400), (-0.0, 100), (2.2e-16, 200), (-1.1e-16, 200), (-2.2e-16, 100)];
    let found = chosen(&with_piles(&rest, &blurred), Rule::Auto);
    assert_eq!(piles(&found), [(0.0, 1000.0 / 6000.0)]);
    assert_relative(&[found.value], &[chosen(&rest, Rule::Auto).value], 1e-6);
}

#[test]
fn a_narrow_peak_still_sets_the_bandwidth() {
    let rest = Shape::Gaussian.values(8000, 1);
    for width in [1e-3, 1e-9] {
        let x = [rest.clone(), scaled(&Shape::Gaussian.values(2000, 2), width)].concat();
        let found = chosen(&x, Rule::Auto);
        assert!(found.warnings.is_empty() && found.value < 0.1 * chosen(&rest, Rule::Auto).value);
    }
}

#[test]
fn rounded_values_and_counts_are_no_piles() {
    for n in [40, 400, 10_000] {
        let mut samples = Shape::ALL.map(|shape| shape.values(n, 1)).to_vec();
        for shape in [Shape::Gaussian, Shape::Laplace, Shape::Skewed, Shape::Blobs] {
            let x = shape.values(n, 2);
            let rounded = |steps: f64| x.iter().map(|x| (steps * x).round()).collect();
            samples.extend([0.7, 1.0, 3.0, 10.0, 100.0].map(rounded));
        }
        for (k, x) in samples.iter().enumerate() {
            assert_eq!(piles(&chosen(x, Rule::Auto)), [], "sample {k} of {n}");
            assert_eq!(piles(&summarised(x, 6000).bandwidth(Rule::Auto).unwrap()), []);
        }
    }
}

#[test]
fn with_equal_quartiles_the_default_is_silverman_s_and_names_the_pile() {
    let x = fixtures::matrix("k_iqr0.csv").values;
    let found = chosen(&x, Rule::Auto);
    assert_eq!(found.value, chosen(&x, Rule::Silverman).value);
    assert_eq!(piles(&found), [(0.0, 0.8)]);
}

#[test]
fn several_codes_side_by_side_are_piles() {
    let rest = Shape::Skewed.values(6000, 1);
    let found = chosen(
        &with_piles(&rest, &[-1.0, -2.0, -7.0, -8.0, -9.0].map(|code| (code, 500))),
        Rule::Auto,
    );
    assert_eq!(piles(&found).len(), 5);
    assert_relative(&[found.value], &[chosen(&rest, Rule::Auto).value], 1e-6);
}

#[test]
fn on_a_fine_grid_a_lower_pile_stands_out() {
    let rest: Vec<f64> =
        Shape::Gaussian.values(20_000, 1).iter().map(|x| (20.0 * x).round()).collect();
    let found = chosen(&with_piles(&rest, &[(0.0, 2200)]), Rule::Auto);
    assert_eq!(piles(&found).len(), 1);
    assert_relative(&[found.value], &[chosen(&rest, Rule::Auto).value], 0.02);
}

#[test]
fn the_gap_around_unchanged_prices_does_not_set_the_bandwidth() {
    let moves = scaled(&Shape::Gaussian.values(6000, 1), 0.01);
    let smooth = chosen(&moves, Rule::Auto).value;
    for tick in [0.002, 0.004, 0.008] {
        // The price drifts from 0.7 to 1.4, and moves by whole ticks.
        let ticked = |(i, change): (usize, &f64)| {
            let step = tick / (0.7 + 0.7 * i as f64 / 6000.0);
            (change / step).round() * step
        };
        let x: Vec<f64> = moves.iter().enumerate().map(ticked).collect();
        for found in [chosen(&x, Rule::Auto), summarised(&x, 5000).bandwidth(Rule::Auto).unwrap()] {
            assert_eq!(piles(&found).len(), 1);
            assert_relative(&[found.value], &[smooth], 0.4);
        }
    }
    // The valley between two groups is no such gap.
    let groups = Shape::Gaussian.values(6000, 1).into_iter().zip([-3.0, 3.0].into_iter().cycle());
    let rest: Vec<f64> = groups.map(|(x, centre)| x + centre).collect();
    let found = chosen(&with_piles(&rest, &[(0.0, 1500)]), Rule::Auto);
    assert_relative(&[found.value], &[chosen(&rest, Rule::Auto).value], 1e-6);
}

#[test]
fn a_summary_knows_when_a_pile_holds_both_quartiles() {
    let x = with_piles(&Shape::Gaussian.values(4500, 1), &[(0.0, 5500)]);
    let found = summarised(&x, 10_000).bandwidth(Rule::Auto).unwrap();
    assert_relative(&[found.value], &[chosen(&x, Rule::Auto).value], 1e-9);
}
