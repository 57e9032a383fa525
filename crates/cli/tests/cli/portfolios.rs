//! Portfolios from histories with dead assets, gaps and slips.

use cairnstat_testkit::{assert_relative, fixtures};

use crate::{assert_refused, json, numbers, printed};

/// The example prices, with `change(row, price)` in place of the third asset's.
fn prices(change: impl Fn(usize, f64) -> f64) -> String {
    let text = std::fs::read_to_string(fixtures::path("synthetic-prices.csv")).unwrap();
    let line = |(k, line): (usize, &str)| {
        let mut cells: Vec<String> = line.split(',').map(String::from).collect();
        cells[3] = if k == 0 {
            "odd".into()
        } else {
            change(k - 1, cells[3].parse().unwrap()).to_string()
        };
        cells.join(",") + "\n"
    };
    text.lines().enumerate().map(line).collect()
}

#[test]
fn a_dead_asset_gets_no_weight_and_the_reason() {
    let mut others = numbers("hrp - --input prices --exclude odd", &prices(|_, p| p), "weights");
    others.insert(2, 0.0);
    for (table, reason, words, way_back) in [
        (
            prices(|row, p| if row < 300 { p } else { f64::NAN }),
            "no_price",
            "no price",
            "--stale-rows",
        ),
        (prices(|row, p| if row < 300 { p } else { 90.0 }), "no_move", "not moved", "--stale-rows"),
        (
            prices(|row, p| if row < 750 { f64::NAN } else { p }),
            "few_returns",
            "5 of the 60",
            "--least-returns",
        ),
    ] {
        let command = "hrp - --input prices --missing pairwise";
        let report = json(command, &table);
        assert_relative(&fixtures::numbers(&report["weights"]), &others, 1e-10);
        assert_eq!(report["left_out"][0]["reason"], reason);
        let count = |key: &str| report[key].as_array().unwrap().len();
        assert_eq!(count("linkage") + 1, count("order") - count("left_out"));
        let warning = report["warnings"][0].as_str().unwrap();
        assert!(
            ["\"odd\"", words, way_back].iter().all(|word| warning.contains(word)),
            "{warning}"
        );
        assert!(numbers(&format!("{command} {way_back} 0"), &table, "weights")[2] > 0.0);

        assert_eq!(numbers(&format!("{command} --min-weight 0.05"), &table, "weights")[2], 0.0);
        assert_refused(&format!("{command} --min-weight odd=0.05"), &table, &["\"odd\"", way_back]);
        let folder = tempfile::tempdir().unwrap();
        let figure = folder.path().join("a.svg");
        printed(&format!("{command} --plot {}", figure.display()), &table);
        assert!(!std::fs::read_to_string(figure).unwrap().contains("odd"));
    }
    assert_refused("hrp - --input covariance --stale-rows 5", "1,0 / 0,1", &["--stale-rows"]);
}

#[test]
fn the_last_rows_of_returns_are_the_latest() {
    let rows = (1..=28).rev().map(|day| {
        let halted = if day > 6 { 0.0 } else { f64::from(day).cos() / 50.0 };
        format!("2024-02-{day:02},{},{halted}\n", f64::from(day).sin() / 50.0)
    });
    let table = format!("date,a,b\n{}", rows.collect::<String>());
    assert_eq!(numbers("hrp - --input returns", &table, "weights"), [1.0, 0.0]);
}

#[test]
fn a_slip_or_a_split_is_named_by_its_line() {
    let warnings = |table: String| json("hrp - --input prices", &table)["warnings"].to_string();
    assert_eq!(warnings(prices(|_, price| price)), "[]");
    for table in [
        prices(|row, price| if row == 400 { 100.0 * price } else { price }),
        prices(|row, price| if row == 400 { price / 10.0 } else { price }),
        prices(|row, price| if row >= 400 { price / 2.0 } else { price }),
        prices(|row, price| if row >= 400 { price / 1.5 } else { price }),
    ] {
        let said = warnings(table);
        assert!(said.contains("line 402") && said.contains("odd"), "{said}");
        assert_eq!(said.matches("line ").count(), 1, "{said}");
    }
}

#[test]
fn a_limit_can_name_an_asset_with_a_comma() {
    let table = "a,\"b,Inc\",c / 0.1,-0.2,0.3 / -0.1,0.1,0.2 / 0.2,0.3,-0.4 / 0,-0.1,0.1";
    let weights =
        crate::numbers("hrp - --input returns --max-weight b,Inc=0.1,0.8,a=0.2", table, "weights");
    cairnstat_testkit::assert_within(&weights, &[0.2, 0.1, 0.7], 1e-12);
}
