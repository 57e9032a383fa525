//! Hierarchical Risk Parity against exact weights and hard cases.

use cairnstat_hcluster::{
    Covariance, ErrorKind, Hrp, HrpWarning, Place, Points, Result, Returns, hrp,
};
use cairnstat_testkit::fixtures::{self, expected};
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
    hrp(&Returns::new(returns)?.covariance()?)
}

#[test]
fn h01_weights_do_not_depend_on_column_order() {
    let (base, weights) = (table("h_base.csv"), expected("/H01/halve_leaf_list/weights"));
    assert_eq!(portfolio(base.clone()).unwrap().order, [3, 4, 6, 5, 0, 1, 2]);
    for (step, shift) in (1..7).flat_map(|step| (0..7).map(move |shift| (step, shift))) {
        let shuffle: Vec<usize> = (0..7).map(|j| (j * step + shift) % 7).collect();
        let shuffled: Vec<f64> = shuffle.iter().map(|&j| weights[j]).collect();
        assert_relative(&portfolio(columns(&base, &shuffle)).unwrap().weights, &shuffled, 1e-12);
    }
}

#[test]
fn h02_h03_a_constant_asset_is_named() {
    for name in ["h_zero_var.csv", "h_const_rate.csv"] {
        let error = portfolio(table(name)).unwrap_err();
        assert_eq!(error.place(), &Place::Column(6));
        assert!(error.to_string().contains("zero variance"));
    }
}

#[test]
fn h04_cash_takes_nearly_everything_with_a_warning() {
    let found = portfolio(table("h_cash.csv")).unwrap();
    assert_within(&found.weights[6..], &[0.9999957], 5e-8);
    assert!(matches!(found.warnings[..], [HrpWarning::Concentrated { asset: 6, .. }]));
}

#[test]
fn h07_correlations_are_clamped_only_by_rounding() {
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
fn h08_weights_do_not_depend_on_units() {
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
fn h09_few_assets_and_few_rows() {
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
fn h10_prices_are_not_taken_for_returns() {
    let mut prices = vec![100.0; 7];
    for (at, change) in table("h_base.csv").values().iter().enumerate() {
        prices.push(prices[at] * (1.0 + change));
    }
    let prices = Points::new(prices, 7).unwrap();
    let found = hrp(&Returns::from_prices(&prices).unwrap().covariance().unwrap()).unwrap();
    assert_relative(&found.weights, &expected("/H01/halve_leaf_list/weights"), 1e-11);
    assert_eq!(portfolio(prices).unwrap_err().place(), &Place::Setting("input"));
    assert_eq!(
        Returns::from_prices(&table("h_base.csv")).unwrap_err().kind(),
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
