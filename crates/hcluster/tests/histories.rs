//! Covariances and weights from prices with gaps, dead assets and slips.

use cairnstat_hcluster::*;
use cairnstat_testkit::generate::{self, Shape};
use cairnstat_testkit::{assert_relative, assert_same_on_any_threads, assert_within, scaled};

const ROWS: usize = 200;
const ASSETS: usize = 5;

/// Prices, with `change(row, asset, price)` in place of each.
fn prices(change: impl Fn(usize, usize, f64) -> f64) -> Vec<f64> {
    let mut prices = vec![100.0; ASSETS];
    for (at, change) in generate::returns(ROWS - 1, ASSETS, 2, 1).into_iter().enumerate() {
        prices.push(prices[at] * (1.0 + change));
    }
    prices.iter().enumerate().map(|(at, &price)| change(at / ASSETS, at % ASSETS, price)).collect()
}

/// Prices in which asset 1 has `value` in `rows`.
fn prices_with(rows: std::ops::Range<usize>, value: f64) -> Vec<f64> {
    prices(|row, asset, price| if asset == 1 && rows.contains(&row) { value } else { price })
}

fn estimate(prices: &[f64], options: &CovarianceOptions) -> Estimated {
    Returns::from_prices(prices, ASSETS)
        .unwrap()
        .covariance_with(options, &Control::default())
        .unwrap()
}

fn choosing(missing: Missing) -> CovarianceOptions {
    CovarianceOptions::default().missing(missing)
}

/// The covariance of `assets` from the rows in which all of them have a price, if at most 30 rows
/// lie between those.
fn on_shared_rows(prices: &[f64], assets: &[usize]) -> Covariance {
    let price = |i: usize, j: usize| prices[i * ASSETS + j];
    let shared =
        Vec::from_iter((0..ROWS).filter(|&i| assets.iter().all(|&j| !price(i, j).is_nan())));
    let steps = shared.windows(2).filter(|pair| pair[1] - pair[0] <= 31);
    let returns =
        steps.flat_map(|pair| assets.iter().map(|&j| price(pair[1], j) / price(pair[0], j) - 1.0));
    Covariance::of_columns(&Points::new(Vec::from_iter(returns), assets.len()).unwrap()).unwrap()
}

#[test]
fn no_move_is_lost_across_a_short_gap() {
    for (seed, share) in [(1, 0.01), (2, 0.1), (3, 0.3)] {
        let draws = Shape::Uniform.values(ROWS * ASSETS, seed);
        // One long gap covers a whole word of the bit sets.
        let is_gap = |row, asset| {
            draws[row * ASSETS + asset] < share || (asset == 2 && (60..130).contains(&row))
        };
        let gappy = prices(|row, asset, price| if is_gap(row, asset) { f64::NAN } else { price });
        let pairwise = estimate(&gappy, &choosing(Missing::Pairwise)).covariance;
        let complete = estimate(&gappy, &choosing(Missing::Complete)).covariance;
        let all = on_shared_rows(&gappy, &[0, 1, 2, 3, 4]);
        assert_relative(complete.deviations(), all.deviations(), 1e-12);
        for i in 0..ASSETS {
            assert_within(complete.correlations().column(i), all.correlations().column(i), 1e-12);
            let alone = on_shared_rows(&gappy, &[i]);
            assert_relative(&pairwise.deviations()[i..=i], alone.deviations(), 1e-12);
            let with = |j| on_shared_rows(&gappy, &[i, j]).correlations().column(0)[1];
            assert_within(pairwise.correlations().column(i), &[0, 1, 2, 3, 4].map(with), 1e-12);
        }
    }
}

#[test]
fn threads_do_not_change_a_pairwise_covariance() {
    let draws = Shape::Uniform.points(70, 300, 1);
    let gappy: Vec<f64> = draws.iter().map(|&x| if x < 0.1 { f64::NAN } else { 9.0 + x }).collect();
    let returns = Returns::from_prices(&gappy, 300).unwrap();
    assert_same_on_any_threads(|| {
        returns.covariance_with(&choosing(Missing::Pairwise), &Control::default()).unwrap()
    });
}

#[test]
fn each_rule_leaves_an_asset_out_from_its_threshold_on() {
    let few = |found| Some(Reason::FewReturns { found, needed: 60 });
    for (table, reason) in [
        (prices_with(180..200, f64::NAN), Some(Reason::NoPrice { rows: 20 })),
        (prices_with(181..200, f64::NAN), None),
        (prices_with(179..200, 100.0), Some(Reason::NoMove { rows: 20 })),
        (prices_with(180..200, 100.0), None),
        (prices_with(0..140, f64::NAN), few(59)),
        (prices_with(0..139, f64::NAN), None),
        (prices_with(0..200, f64::NAN), few(0)),
        (prices_with(0..170, 100.0), few(30)),
    ] {
        let estimated = estimate(&table, &choosing(Missing::Pairwise));
        assert_eq!(estimated.left_out.first().map(|each| each.reason), reason);
        let portfolio = hrp(&estimated.covariance).unwrap();
        if reason.is_some() {
            let mut others = hrp(&on_shared_rows(&table, &[0, 2, 3, 4])).unwrap().weights;
            others.insert(1, 0.0);
            assert_relative(&portfolio.weights, &others, 1e-11);
            assert_eq!(portfolio.order[4], 1);
            let stored = serde_json::to_string(&portfolio).unwrap();
            assert_eq!(serde_json::from_str::<Hrp>(&stored).unwrap(), portfolio);
        }
    }
    let short = &prices_with(0..21, f64::NAN)[..41 * ASSETS];
    let left_out = estimate(short, &choosing(Missing::Pairwise)).left_out;
    assert_eq!(left_out[0].reason, Reason::FewReturns { found: 19, needed: 20 });
}

#[test]
fn dead_assets_are_left_out_under_every_choice() {
    let halted = Returns::from_prices(&prices_with(100..200, 100.0), ASSETS).unwrap();
    assert_eq!(hrp(&halted.covariance().unwrap()).unwrap().weights[1], 0.0);
    let delisted = estimate(&prices_with(50..200, f64::NAN), &choosing(Missing::Complete));
    assert_eq!((delisted.covariance.left_out(), delisted.rows), (&[1][..], 199));

    let closed = prices(|row, _, price| if row < 170 { price } else { f64::NAN });
    assert!(estimate(&closed, &choosing(Missing::Pairwise)).left_out.is_empty());
    let new = prices_with(0..194, f64::NAN);
    assert!(estimate(&new, &choosing(Missing::Complete)).is_cut_short);
    assert_eq!(estimate(&new, &choosing(Missing::Complete).least_returns(60)).rows, 199);
}

#[test]
fn rows_filled_in_before_a_listing_are_missing() {
    let listing = prices(|_, _, price| price)[90 * ASSETS + 1];
    for missing in [Missing::Complete, Missing::Pairwise] {
        let filled = estimate(&prices_with(0..90, listing), &choosing(missing));
        let blank = estimate(&prices_with(0..90, f64::NAN), &choosing(missing));
        assert_relative(filled.covariance.deviations(), blank.covariance.deviations(), 1e-12);
        assert_eq!((filled.standstills[0].asset, &filled.standstills[0].rows), (1, &(0..91)));
    }
}

#[test]
fn a_halt_in_the_middle_is_missing() {
    let last = prices(|_, _, price| price)[49 * ASSETS + 1];
    for has_other_gap in [false, true] {
        let with = |value| {
            let mut table = prices_with(50..130, value);
            table[3] = if has_other_gap { f64::NAN } else { table[3] };
            table
        };
        for missing in [Missing::Complete, Missing::Pairwise] {
            let [filled, blank] = [last, f64::NAN].map(|x| estimate(&with(x), &choosing(missing)));
            let [filled, blank] =
                [filled, blank].map(|found| found.covariance.to_points().unwrap());
            assert_relative(filled.values(), blank.values(), 1e-10);
        }
    }
    let halted = Returns::from_prices(&prices_with(50..130, last), ASSETS).unwrap();
    assert_eq!(halted.covariance().unwrap_err().place(), &Place::Cell(49, 1));
    assert_eq!(
        halted
            .covariance_with(&CovarianceOptions::default().stale_rows(0), &Control::default())
            .unwrap()
            .rows,
        199
    );
}

#[test]
fn a_return_spans_a_short_gap_and_not_a_long_one() {
    for missing in [Missing::Complete, Missing::Pairwise] {
        for (gap, returns) in [(30, 169), (31, 167)] {
            let found = estimate(&prices_with(50..50 + gap, f64::NAN), &choosing(missing));
            assert_eq!(found.fewest_rows, returns, "{missing}");
        }
    }
}

#[test]
fn errors_name_the_tables_own_columns() {
    let table = prices(|row, asset, price| match asset {
        0 if row > 100 => f64::NAN,
        3 => 1.001f64.powi(row as i32),
        _ => price,
    });
    let returns = Returns::from_prices(&table, ASSETS).unwrap();
    let error =
        returns.covariance_with(&choosing(Missing::Pairwise), &Control::default()).unwrap_err();
    assert_eq!(error.place(), &Place::Column(3));
    let frozen = prices(|row, _, price| if row < 100 { price } else { 100.0 });
    let error = Returns::from_prices(&frozen, ASSETS).unwrap().covariance().unwrap_err();
    assert!(error.to_string().contains("no other asset"), "{error}");
}

#[test]
fn a_split_among_returns_is_found_in_either_unit() {
    let mut returns = generate::returns(ROWS, ASSETS, 2, 1);
    returns[70 * ASSETS + 3] = -0.5;
    for unit in [1.0, 100.0] {
        let returns = Returns::new(scaled(&returns, unit), ASSETS).unwrap();
        let jumps = returns
            .covariance_with(&CovarianceOptions::default(), &Control::default())
            .unwrap()
            .jumps;
        assert!(matches!(jumps[..], [Jump { asset: 3, row: 70, factor: 0.5, .. }]), "{jumps:?}");
    }
}
