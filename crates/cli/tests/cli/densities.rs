//! Each option of `cairnstat kde` reaches its feature.

use cairnstat_testkit::fixtures::{self, expected};
use cairnstat_testkit::generate::Shape;
use cairnstat_testkit::{assert_relative, assert_within};

use crate::{assert_refused, json, numbers, printed};

#[test]
fn rules_kernels_and_multipliers() {
    for (rule, key, tolerance) in [
        ("silverman", "silverman", 1e-9),
        ("SJ", "sj", 1e-6),
        ("sj-direct", "sj_dpi", 1e-6),
        ("isj", "isj", 1e-3),
    ] {
        assert_relative(
            &numbers(&format!("kde k_base.csv --bandwidth {rule}"), "", "bandwidth"),
            &expected(&format!("/K01/{key}")),
            tolerance,
        );
    }
    assert_relative(
        &numbers("kde - --bandwidth 0.5 --adjust 2 --kernel uniform --at 1", "x / 0", "density"),
        &[12f64.sqrt().recip()],
        1e-14,
    );
    assert!(
        json("kde k_iqr0.csv --bandwidth sj", "")["warnings"][0]
            .as_str()
            .unwrap()
            .contains("Silverman")
    );
}

#[test]
fn missing_values_are_dropped_only_on_request() {
    assert_refused("kde -", "x / 0 / NA / 1", &["line 3", "--drop-missing"]);
    let report = json("kde - --drop-missing --bandwidth silverman", "x / 0 / NA / 1");
    assert_relative(
        &fixtures::numbers(&report["bandwidth"]),
        &expected("/K10/silverman_0_1"),
        1e-12,
    );
    assert!(report["warnings"][0].as_str().unwrap().contains("1 row"));
}

#[test]
fn weights_and_bounds() {
    assert_refused("kde k_counts.csv --weights w", "", &["--weight-kind"]);
    assert_relative(
        &numbers(
            "kde k_counts.csv --weights w --weight-kind counts --bandwidth silverman",
            "",
            "bandwidth",
        ),
        &expected("/K12/as_counts"),
        1e-12,
    );
    assert_relative(
        &numbers("kde k_counts.csv --weights w --bandwidth 0.25 --at -1,0,1", "", "density"),
        &expected("/K12/density_h_0.25/values"),
        1e-9,
    );
    assert_refused("kde - --weights w --bandwidth 1", "x,w / 1,1 / 2,-50", &["line 3", "-50"]);
    assert_refused("kde k_base.csv --bounds 0,inf", "", &["line ", "outside the bounds"]);
    let at_bound = |boundary| {
        numbers(
            &format!(
                "kde k_expo.csv --bounds 0,inf --bandwidth silverman --at 0 --boundary {boundary}"
            ),
            "",
            "density",
        )[0]
    };
    assert_within(&["reflect", "linear", "log"].map(at_bound), &[0.845, 1.0, 0.0], 0.03);
}

#[test]
fn the_whole_distribution() {
    let report = json(
        "kde - --bandwidth 1 --at 3,103 --cdf --log-density --quantiles 0.975 --modes --draw 5",
        "x / 3",
    );
    let found =
        ["cdf", "log_density", "quantiles"].map(|key| fixtures::numbers(&report[key])).concat();
    assert_within(&found, &[0.5, 1.0, -0.918_938_533, -5_000.918_938_533, 4.959_963_985], 1e-8);
    assert_within(&fixtures::numbers(&report["modes"][0]["x"]), &[3.0], 1e-6);
    assert_eq!(fixtures::numbers(&report["draws"]).len(), 5);
    assert!(printed("kde h_base.csv --column A --compare normal,laplace,t", "").contains("0.999 "));
}

#[test]
fn several_columns() {
    let grid = json("kde m_cloud.csv --column a,b --bandwidth full --points 40 --levels 0.5", "");
    assert_eq!(
        ["density", "levels", "bandwidth"].map(|key| fixtures::numbers(&grid[key]).len()),
        [1600, 1, 2]
    );
    let at_origin =
        numbers("kde - --column a,b,c --bandwidth 1,1,2 --at 0,0,0", "a,b,c / 0,0,0", "density");
    assert_relative(&at_origin, &[std::f64::consts::TAU.powf(-1.5) / 2.0], 1e-14);
    let at_rows = numbers(
        "kde - --column a,b --bandwidth 1,1 --at-rows",
        "a,b / 0,0 / 50,0 / 0,0",
        "density",
    );
    assert_relative(
        &at_rows,
        &[2.0, 1.0, 2.0].map(|rows| rows / 3.0 / std::f64::consts::TAU),
        1e-12,
    );
    assert_refused("kde m_cloud.csv --column a,b --modes", "", &["--modes"]);
}

#[test]
fn summaries_are_saved_and_merged() {
    let folder = tempfile::tempdir().unwrap();
    let saved = folder.path().join("first.json").display().to_string();
    let values: Vec<String> = Shape::Laplace.values(20_000, 1).iter().map(f64::to_string).collect();
    printed(&format!("kde - --summary-output {saved}"), &values[..9000].join("\n"));
    let merged = json(&format!("kde - --merge {saved} --at 0"), &values[9000..].join("\n"));
    assert_eq!(merged["n"], 20_000.0);
    assert_relative(
        &fixtures::numbers(&merged["density"]),
        &numbers("kde - --at 0", &values.join("\n"), "density"),
        1e-4,
    );
    assert_refused("kde k_base.csv --summarize --standardize", "", &["--standardize", "summary"]);
}

fn lines(rows: impl IntoIterator<Item = String>) -> String {
    rows.into_iter().collect::<Vec<_>>().join("\n")
}

#[test]
fn piles_are_named_and_set_aside_in_memory_and_in_a_summary() {
    let rest = lines(Shape::Skewed.values(8000, 1).iter().map(f64::to_string));
    let expected = numbers("kde - --at 1", &rest, "bandwidth");
    for options in ["--at 1", "--at 1 --summarize"] {
        let report = json(&format!("kde - {options}"), &(rest.clone() + &"\n0".repeat(2000)));
        assert_relative(&fixtures::numbers(&report["bandwidth"]), &expected, 5e-4);
        assert!(report["warnings"][0].as_str().unwrap().contains("20.0% at 0"));
    }
}

#[test]
fn a_summary_leaves_out_a_total_as_the_values_do() {
    // The longer file comes in several parts.
    for n in [5, 150_000] {
        let rows = lines((0..n).map(|i| format!("row{i},{}", i % 97 - 9)));
        let sum: i32 = (0..n).map(|i| i % 97 - 9).sum();
        let mean = f64::from(sum) / f64::from(n);
        let lasts = [format!("Total,{sum}"), format!("Mean,{mean}"), format!("Total,{}", 2 * sum)];
        for (last, count) in lasts.iter().zip([n, n, n + 1]) {
            let input = format!("name,x\n{rows}\n{last}");
            let [direct, summarised] = ["", " --summarize"]
                .map(|option| json(&format!("kde - --bandwidth 9 --at 0{option}"), &input));
            assert_eq!(summarised["n"], f64::from(count));
            assert_eq!(summarised["warnings"], direct["warnings"]);
        }
    }
}

#[test]
fn contours_of_a_thin_ridge_hold_their_mass() {
    let values = Shape::Gaussian.points(3000, 2, 1);
    let rows =
        lines(values.chunks(2).map(|z| format!("{},{}", z[0], 0.999 * z[0] + 0.0447 * z[1])));
    let run = |options: &str| {
        json(&format!("kde - --column a,b --bandwidth full{options}"), &format!("a,b\n{rows}"))
    };
    let report = run("");
    let [x, y, density, levels] =
        ["x", "y", "density", "levels"].map(|key| fixtures::numbers(&report[key]));
    let cell = (x[1] - x[0]) * (y[1] - y[0]);
    let enclosed =
        |level: &f64| density.iter().filter(|&density| density >= level).sum::<f64>() * cell;
    assert_within(&levels.iter().map(enclosed).collect::<Vec<_>>(), &[0.25, 0.5, 0.75, 0.95], 0.01);
    // Neither a coarse grid nor a window that misses the peak moves them.
    for options in [" --points 128", " --points 20 --window 1,2,1,2"] {
        assert_relative(&fixtures::numbers(&run(options)["levels"]), &levels, 0.01);
    }
}

#[test]
fn options_without_effect_are_refused() {
    assert_refused("kde k_base.csv --log-axis", "", &["--log-axis", "--plot"]);
    assert_refused("kde k_base.csv --seed 0", "", &["--seed", "--draw"]);
    assert_refused("kde m_cloud.csv --column a,b --boundary linear", "", &["--boundary"]);
}

#[test]
fn saving_a_summary_does_not_change_the_result() {
    let folder = tempfile::tempdir().unwrap();
    let saved = folder.path().join("summary.json").display().to_string();
    let values = lines(Shape::Laplace.values(9000, 1).iter().map(f64::to_string));
    for options in ["--draw 3", "--kernel biweight"] {
        let saving = json(&format!("kde - {options} --summary-output {saved}"), &values);
        assert_eq!(saving, json(&format!("kde - {options}"), &values));
        assert_eq!(json(&format!("kde - --merge {saved} --at 0"), "x / 1")["n"], 9001.0);
    }
    assert_refused(
        &format!("kde - --standardize --summary-output {saved}"),
        &values,
        &["--standardize"],
    );
}

#[cfg(target_os = "linux")]
#[test]
fn a_table_that_would_not_fit_is_refused() {
    for job in
        ["--column a --points 15000000", "--column a --draw 15000000", "--column a,b --points 4096"]
    {
        let script = format!("ulimit -v 1048576; exec \"$0\" kde \"$1\" {job} --output /dev/null");
        let mut command = std::process::Command::new("sh");
        command.args(["-c", &script, env!("CARGO_BIN_EXE_cairnstat")]);
        let output = command.arg(fixtures::path("m_cloud.csv")).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(1) && message.contains("--output"),
            "{job}: {message}"
        );
    }
}

#[test]
fn summaries_need_no_table() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("summary.json").display().to_string();
    let direct =
        json(&format!("kde - --at 3 --bandwidth 1 --summary-output {path}"), "x / 1 / 2 / 4 / 8");
    let merged = json(&format!("kde --merge {path} --at 3 --bandwidth 1"), "");
    let [direct, merged] = [direct, merged].map(|report| report["density"][0].as_f64().unwrap());
    assert!((direct - merged).abs() < 1e-9);
    crate::assert_refused(&format!("kde --merge {path} --merge {path}"), "", &["twice"]);
}
