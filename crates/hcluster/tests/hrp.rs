//! Hierarchical Risk Parity against exact weights and hard cases.

use cairnstat_hcluster::*;
use cairnstat_testkit::fixtures::{self, expected};
use cairnstat_testkit::generate;
use cairnstat_testkit::{assert_relative, assert_within, scaled};

fn table(name: &str) -> Points<'static> {
    let matrix = fixtures::matrix(name);
    Points::new(matrix.values, matrix.columns).unwrap()
}

fn columns(table: &Points, columns: &[usize]) -> Points<'static> {
    let values = table.rows().flat_map(|row| columns.iter().map(|&j| row[j]));
    Points::new(values.collect::<Vec<_>>(), columns.len()).unwrap()
}

fn portfolio(returns: Points) -> Result<Hrp> {
    hrp(&Returns::new(returns.values(), returns.dims())?.covariance()?)
}

#[test]
fn weights_do_not_depend_on_column_order() {
    let (base, weights) = (table("h_base.csv"), expected("/H01/halve_leaf_list/weights"));
    assert_eq!(portfolio(base.clone()).unwrap().order, [3, 4, 6, 5, 0, 1, 2]);
    for (step, shift) in (1..7).flat_map(|step| (0..7).map(move |shift| (step, shift))) {
        let shuffle: Vec<usize> = (0..7).map(|j| (j * step + shift) % 7).collect();
        let shuffled: Vec<f64> = shuffle.iter().map(|&j| weights[j]).collect();
        assert_relative(&portfolio(columns(&base, &shuffle)).unwrap().weights, &shuffled, 1e-12);
    }
}

#[test]
fn a_constant_asset_is_named() {
    for name in ["h_zero_var.csv", "h_const_rate.csv"] {
        let error = portfolio(table(name)).unwrap_err();
        assert_eq!(error.place(), &Place::Column(6));
        assert!(error.to_string().contains("zero variance"));
    }
}

#[test]
fn cash_takes_nearly_everything_with_a_warning() {
    let found = portfolio(table("h_cash.csv")).unwrap();
    assert_within(&found.weights[6..], &[0.9999957], 5e-8);
    assert!(matches!(found.warnings[..], [HrpWarning::Concentrated { asset: 6, .. }]));
    assert!(found.warnings[0].to_string().starts_with("column 6 takes 100.0%"));
}

#[test]
fn correlations_are_clamped_only_by_rounding() {
    let with = |rho| {
        Covariance::new(
            &Points::from_rows(&[[1.0, rho, 0.2], [rho, 1.0, 0.2], [0.2, 0.2, 1.0]]).unwrap(),
        )
    };
    assert_relative(
        &hrp(&with(1.0 + 4e-16).unwrap()).unwrap().weights,
        &expected("/H07/rho_1_plus_4e-16_weights"),
        1e-12,
    );
    assert_eq!(with(1.5).unwrap_err().place(), &Place::Pair(0, 1));
}

#[test]
fn weights_do_not_depend_on_units() {
    for factor in [1e-6, 1e-200, 1e200] {
        let returns = Points::new(scaled(table("h_base.csv").values(), factor), 7).unwrap();
        assert_relative(
            &portfolio(returns).unwrap().weights,
            &expected("/H01/halve_leaf_list/weights"),
            1e-12,
        );
    }
}

#[test]
fn few_assets_and_few_rows_get_weights() {
    let base = table("h_base.csv");
    assert_eq!(portfolio(columns(&base, &[0])).unwrap().weights, [1.0]);
    assert_relative(
        &portfolio(columns(&base, &[0, 1])).unwrap().weights,
        &expected("/H09/A_and_B"),
        1e-12,
    );
    let first_rows = |count: usize| portfolio(Points::new(&base.values()[..7 * count], 7).unwrap());
    assert_relative(&[first_rows(4).unwrap().weights.iter().sum()], &[1.0], 1e-14);
    assert!(first_rows(1).unwrap_err().to_string().contains("2 rows"));
}

#[test]
fn prices_are_not_taken_for_returns() {
    let mut prices = vec![100.0; 7];
    for (at, change) in table("h_base.csv").values().iter().enumerate() {
        prices.push(prices[at] * (1.0 + change));
    }
    let prices = Points::new(prices, 7).unwrap();
    let found =
        hrp(&Returns::from_prices(prices.values(), 7).unwrap().covariance().unwrap()).unwrap();
    assert_relative(&found.weights, &expected("/H01/halve_leaf_list/weights"), 1e-11);
    assert_eq!(portfolio(prices).unwrap_err().place(), &Place::Setting("values"));
    assert_eq!(
        Returns::from_prices(table("h_base.csv").values(), 7).unwrap_err().kind(),
        ErrorKind::OutOfRange
    );
}

#[test]
fn a_stored_portfolio_is_checked() {
    let found = portfolio(table("h_base.csv")).unwrap();
    let mut stored = serde_json::to_value(&found).unwrap();
    assert_eq!(serde_json::from_value::<Hrp>(stored.clone()).unwrap(), found);
    stored["weights"][0] = 0.9.into();
    assert!(serde_json::from_value::<Hrp>(stored).is_err());
}

fn estimate(name: &str, options: CovarianceOptions) -> Result<Estimated> {
    let returns = fixtures::matrix(name);
    Returns::new(returns.values, returns.columns)?.covariance_with(&options, &Control::default())
}

fn with(covariance: &Covariance, options: HrpOptions) -> Result<Hrp> {
    hrp_with(covariance, &options, &Control::default())
}

fn base() -> Covariance {
    Covariance::of_columns(&table("h_base.csv")).unwrap()
}

#[test]
fn splitting_at_tree_nodes_gives_the_exact_weights() {
    let at_nodes =
        |covariance| with(&covariance, HrpOptions::default().split(Split::Tree)).unwrap().weights;
    assert_relative(&at_nodes(base()), &expected("/H01/split_at_tree_nodes"), 1e-12);
    assert_relative(
        &at_nodes(Covariance::of_columns(&table("h_cash.csv")).unwrap())[6..],
        &expected("/H04/weight_G"),
        1e-12,
    );
}

#[test]
fn tied_correlations_do_not_let_column_order_in() {
    let weights = |assets: [usize; 5]| {
        let entry =
            |i: usize, j: usize| f64::powi(2.0, (i + j) as i32) * if i == j { 1.0 } else { 0.25 };
        let covariance = Covariance::new(
            &Points::from_rows(&assets.map(|i| assets.map(|j| entry(i, j)))).unwrap(),
        )
        .unwrap();
        Method::ALL.map(|method| {
            let weights = with(&covariance, HrpOptions::default().method(method)).unwrap().weights;
            [0, 1, 2, 3, 4]
                .map(|asset| weights[assets.iter().position(|&other| other == asset).unwrap()])
        })
    };
    assert_eq!(weights([0, 1, 2, 3, 4]), weights([3, 0, 4, 2, 1]));
}

#[test]
fn missing_history_needs_a_choice() {
    let choosing = |missing| CovarianceOptions::default().missing(missing);
    let error = estimate("h_listing.csv", CovarianceOptions::default()).unwrap_err();
    assert_eq!(error.place(), &Place::Columns(vec![2, 5]));
    assert!(error.to_string().contains("20, 40"), "{error}");

    let complete = estimate("h_listing.csv", choosing(Missing::Complete)).unwrap();
    assert_eq!((complete.rows, complete.fewest_rows), (20, 20));
    let weights =
        with(&complete.covariance, HrpOptions::default().split(Split::Tree)).unwrap().weights;
    assert_relative(&weights, &expected("/H05/complete_rows_split_at_tree_nodes"), 1e-11);

    // A and B have every row, and F has only the complete ones.
    let keeping_all = choosing(Missing::Pairwise).stale_rows(0).least_returns(0);
    let pairwise = estimate("h_listing.csv", keeping_all.clone()).unwrap();
    assert_eq!((pairwise.rows, pairwise.fewest_rows), (60, 20));
    let rho = |covariance: &Covariance, j: usize| covariance.correlations().column(0)[j];
    assert_within(
        &[1, 5].map(|j| rho(&pairwise.covariance, j)),
        &[rho(&base(), 1), rho(&complete.covariance, 5)],
        1e-14,
    );
    assert_relative(
        &[0, 5].map(|j| pairwise.covariance.deviations()[j]),
        &[base().deviations()[0], complete.covariance.deviations()[5]],
        1e-14,
    );

    assert_eq!(
        estimate("h_no_overlap.csv", keeping_all).unwrap_err().place(),
        &Place::Columns(vec![2, 5])
    );
}

#[test]
fn ledoit_wolf_matches_scikit_learn_in_any_units() {
    let options = CovarianceOptions::default().shrinkage(Shrinkage::LedoitWolf);
    for factor in [1.0, 1e-200] {
        let returns = Returns::new(scaled(table("h_base.csv").values(), factor), 7).unwrap();
        let Estimated { covariance, shrinkage, .. } =
            returns.covariance_with(&options, &Control::default()).unwrap();
        let found = [
            shrinkage.unwrap(),
            covariance.deviations()[2] / factor,
            covariance.correlations().column(0)[1],
        ];
        assert_relative(
            &found,
            &[0.1023941128284953, 0.017456011566298963, 0.47957992182620207],
            1e-11,
        );
    }
}

#[test]
fn weights_keep_to_their_limits() {
    for split in [Split::Halves, Split::Tree] {
        let limited = |least, most| {
            with(&base(), HrpOptions::default().split(split).min_weight(least).max_weight(most))
        };
        let weights = limited(Limit::All(0.1), Limit::All(0.2)).unwrap().weights;
        assert!(weights.iter().all(|weight| (0.1..=0.2).contains(weight)), "{weights:?}");
        assert_relative(&[weights.iter().sum()], &[1.0], 1e-14);
        assert_relative(
            &limited(Limit::All(0.0), Limit::All(1.0 / 7.0)).unwrap().weights,
            &[1.0 / 7.0; 7],
            1e-14,
        );
        assert_eq!(
            limited(Limit::All(0.0), Limit::Each(vec![1., 1., 1., 0., 1., 1., 1.]))
                .unwrap()
                .weights[3],
            0.0
        );
        assert_eq!(
            limited(Limit::All(0.2), Limit::All(1.0)).unwrap_err().place(),
            &Place::Setting("min_weight")
        );
        assert_eq!(
            limited(Limit::All(0.0), Limit::All(0.1)).unwrap_err().place(),
            &Place::Setting("max_weight")
        );
        assert!(
            limited(Limit::Each(vec![0.0; 3]), Limit::All(1.0)).is_err()
                && limited(Limit::All(f64::NAN), Limit::All(1.0)).is_err()
        );
    }
}

#[test]
fn risk_contributions_are_shares_of_the_variance() {
    let found =
        hrp(&Covariance::new(&Points::from_rows(&[[1.0, 0.5], [0.5, 4.0]]).unwrap()).unwrap())
            .unwrap();
    // Weights 0.8 and 0.2 contribute 0.64 + 0.08 and 0.16 + 0.08.
    assert_relative(&found.risk_contributions, &[0.75, 0.25], 1e-14);
    assert_relative(&[found.volatility], &[0.96f64.sqrt()], 1e-14);
}

#[test]
fn correlations_that_no_returns_could_have_are_refused() {
    let rows: Vec<Vec<f64>> =
        (0..6).map(|i| (0..6).map(|j| if i == j { 1.0 } else { -0.9 }).collect()).collect();
    assert_eq!(
        hrp(&Covariance::new(&Points::from_rows(&rows).unwrap()).unwrap()).unwrap_err().kind(),
        ErrorKind::OutOfRange
    );
}

#[test]
fn rounding_orders_neither_pairs_nor_ties() {
    for seed in 0..40 {
        let raw = Points::new(generate::returns(80, 9, 3, seed), 9).unwrap();
        let deviations = Covariance::of_columns(&raw).unwrap().deviations().to_vec();
        let equal = raw.values().iter().zip(deviations.iter().cycle()).map(|(x, sd)| x / sd);
        let percent = Points::new(equal.collect::<Vec<_>>(), 9).unwrap();
        let fractions = Points::new(scaled(percent.values(), 0.01), 9).unwrap();
        let weights = portfolio(percent).unwrap().weights;
        assert_relative(&portfolio(fractions.clone()).unwrap().weights, &weights, 1e-12);
        let mut reversed = portfolio(columns(&fractions, &[8, 7, 6, 5, 4, 3, 2, 1, 0])).unwrap();
        reversed.weights.reverse();
        assert_relative(&reversed.weights, &weights, 1e-12);

        let weights_in = |unit: f64| {
            let entry = |i: usize, j: usize| {
                let rho = if i == j {
                    1.0
                } else if i % 2 == j % 2 {
                    0.7
                } else {
                    0.1
                };
                rho * deviations[i] * deviations[j] * unit
            };
            let matrix: Vec<f64> = (0..81).map(|at| entry(at / 9, at % 9)).collect();
            hrp(&Covariance::new(&Points::new(matrix, 9).unwrap()).unwrap()).unwrap().weights
        };
        assert_relative(&weights_in(1e4), &weights_in(1.0), 1e-12);
    }
}
