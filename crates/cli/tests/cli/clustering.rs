//! Hard cases of clustering and HRP that depend on files and options, and each feature's option.

use std::fs;

use cairnstat_testkit::fixtures::{self, expected};
use cairnstat_testkit::{assert_relative, assert_within};

use crate::{assert_refused, json, numbers, printed};

#[test]
fn a_distance_matrix_is_not_taken_for_points() {
    assert_refused("cluster c_square.csv", "", &["looks like a matrix", "--input distances"]);
    assert_refused("cluster -", "0,1,5 / 1,0,4 / 5,4,0", &["--input distances"]);
    assert_relative(
        &numbers("cluster c_square.csv --input distances", "", "linkage"),
        &expected("/C04/as_distances_average"),
        1e-12,
    );
    assert_eq!(json("cluster c_square.csv --input points", "")["input"], "points");
}

#[test]
fn one_column_is_points() {
    let linkage = numbers("cluster - --method single", "1 / 2 / 4 / 8 / 16 / 32", "linkage");
    assert_eq!(
        linkage.chunks(4).map(|row| row[2]).collect::<Vec<_>>(),
        expected("/C05/single_heights")
    );
}

#[test]
fn inversions_are_reported() {
    let report = json("cluster c_inversion.csv --method centroid --cut-height 9.5", "");
    assert_eq!(fixtures::numbers(&report["clusters"]), [0.0, 1.0, 2.0, 3.0, 4.0, 5.0]);
    assert!(report["warnings"][0].as_str().unwrap().contains("2 inversions"));
}

#[test]
fn order_and_correlation() {
    let order = numbers("cluster c_olo.csv --order optimal", "", "order");
    assert!(
        order == expected("/C11/best_order_or_its_reverse")
            || order.iter().rev().eq(&expected("/C11/best_order_or_its_reverse"))
    );
    assert_relative(
        &numbers("cluster c_base.csv --cophenetic", "", "cophenetic_correlation"),
        &expected("/C19/average_cophenetic_correlation"),
        1e-12,
    );
    assert!(printed("cluster - --cophenetic", "x / 1 / 2").contains("undefined"));
}

#[test]
fn a_missing_cell_is_named_under_every_metric() {
    let help = printed("cluster --help", "");
    let metrics =
        help.split("[possible values: euclidean").nth(1).unwrap().split(']').next().unwrap();
    for metric in format!("euclidean{metrics}").split(',').map(str::trim) {
        assert_refused(
            &format!("cluster - --metric {metric}"),
            "x,y / 0,1 / 1,0 / 4, / 4,3",
            &["line 4", "\"y\"", "missing"],
        );
    }
}

#[test]
fn bad_distances_and_few_rows() {
    assert_refused(
        "cluster - --input distances",
        ",a,b,c / a,0,1,-1 / b,1,0,2 / c,-1,2,0",
        &["\"a\"", "\"c\"", "negative"],
    );
    assert_refused(
        "cluster - --input distances",
        ",a,b,c / a,0,1,inf / b,1,0,2 / c,inf,2,0",
        &["\"a\"", "\"c\"", "infinite"],
    );
    assert_refused("cluster m_asym.csv --input distances", "", &["between", "not symmetric"]);
    assert_eq!(numbers("cluster - --cut 1", "x,y / 1,2", "clusters"), [0.0]);
    assert_eq!(numbers("cluster -", "x,y / 0,0 / 3,4", "linkage"), [0.0, 1.0, 5.0, 2.0]);
    assert_refused(
        "cluster c_base.csv --method ward --metric cityblock",
        "",
        &["--metric", "Euclidean"],
    );
}

#[test]
fn mixed_tables_and_powers() {
    let first_height = |options: &str| {
        numbers(
            &format!("cluster - --method single {options}"),
            "id,size,soil,zone / a,0,clay,1 / b,1,clay,2 / c,4,sand,9",
            "linkage",
        )[2]
    };
    assert_within(&[first_height("--metric gower")], &[(0.25 + 0.125) / 3.0], 1e-15);
    assert_within(&[first_height("--metric gower --categories zone")], &[1.25 / 3.0], 1e-15);
    assert_within(&[first_height("--metric minkowski --power 3")], &[2f64.cbrt()], 1e-15);
}

#[test]
fn silhouettes_choose_the_cut() {
    let report = json("cluster - --silhouettes", "x / 0 / 1 / 10 / 11 / 20 / 21");
    assert_eq!(report["suggestion"]["k"], 3);
    assert_within(&fixtures::numbers(&report["silhouettes"])[..1], &[9.5 / 10.5], 1e-15);
}

#[test]
fn trees_are_written_and_read_back() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name).display().to_string();
    let table = "id,x / a,0 / b,5 / c,1";
    let outputs = format!(
        "--newick {} --matrix-output {} --cophenetic-output {}",
        path("t"),
        path("m"),
        path("c")
    );
    fs::write(path("tree.json"), printed(&format!("cluster - --json {outputs}"), table)).unwrap();
    let [newick, matrix, cophenetic] =
        ["t", "m", "c"].map(|name| fs::read_to_string(path(name)).unwrap());
    assert_eq!(newick, "(b:4.5,(a:1.0,c:1.0):3.5);\n");
    assert_eq!(matrix, ",b,a,c\nb,0.0,5.0,4.0\na,5.0,0.0,1.0\nc,4.0,1.0,0.0\n");
    assert!(cophenetic.contains("b,0.0,4.5,4.5"));

    fs::write(
        path("scipy.txt"),
        "0.0e+00 1.0e+00 7.0e+00 2.0e+00\n2.0e+00 3.0e+00 8.0e+00 3.0e+00\n",
    )
    .unwrap();
    assert_eq!(
        numbers(&format!("cluster - --cut 2 --tree {}", path("tree.json")), table, "clusters"),
        [0.0, 1.0, 0.0]
    );
    assert_eq!(
        numbers(&format!("cluster - --cut 2 --tree {}", path("scipy.txt")), table, "clusters"),
        [0.0, 0.0, 1.0]
    );
    assert_refused(
        &format!("cluster - --tree {}", path("tree.json")),
        "id,x / b,5 / a,0 / c,1",
        &["--tree", "order"],
    );
}

#[test]
fn assets_are_named() {
    assert_refused("hrp h_zero_var.csv --input returns", "", &["\"G\"", "zero variance"]);
    assert!(
        json("hrp h_cash.csv --input returns", "")["warnings"][0]
            .as_str()
            .unwrap()
            .contains("\"G\"")
    );
    assert_refused(
        "hrp h_listing.csv --input returns",
        "",
        &["\"C\"", "\"F\"", "20, 40", "--missing"],
    );
    assert_refused(
        "hrp h_no_overlap.csv --input returns --missing pairwise --stale-rows 0 --least-returns 0",
        "",
        &["\"C\"", "\"F\"", "no rows"],
    );
    assert_refused("hrp synthetic-prices.csv --input returns", "", &["--input", "prices"]);
    assert_refused("hrp h_base.csv", "", &["--input"]);
    assert_refused("hrp h_base.csv --input returns --input covariance", "", &["--input"]);

    let report = json("hrp h_listing.csv --input returns --missing complete --split tree", "");
    assert_eq!(
        (&report["rows"], &report["rows_used"], &report["variant"]),
        (&60.into(), &20.into(), &"default".into())
    );
    assert_relative(
        &fixtures::numbers(&report["weights"]),
        &expected("/H05/complete_rows_split_at_tree_nodes"),
        1e-11,
    );
}

#[test]
fn limits_are_given_for_all_assets_or_by_name() {
    let weights = numbers(
        "hrp h_base.csv --input returns --method ward --shrinkage ledoit-wolf --min-weight C=0.3,0.05 --max-weight 0.3",
        "",
        "weights",
    );
    assert!(
        weights[2] == 0.3 && weights.iter().all(|weight| (0.05..=0.3).contains(weight)),
        "{weights:?}"
    );
    assert_refused(
        "hrp h_base.csv --input returns --max-weight Z=0.3",
        "",
        &["--max-weight", "\"Z\""],
    );
}

#[test]
fn a_report_does_not_change_the_tree() {
    let points = cairnstat_testkit::generate::Shape::Tied.points(1250, 6, 1);
    let apart = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| (a - b).abs()).sum::<f64>();
    let row = |a| points.chunks(6).map(|b| apart(a, b).to_string()).collect::<Vec<_>>().join(",");
    let matrix = points.chunks(6).map(row).collect::<Vec<_>>().join("\n");
    let tree = |more| {
        json(&format!("cluster - --input distances --cut 5{more}"), &matrix)["linkage"].take()
    };
    assert!(tree("") == tree(" --cophenetic --silhouettes"));
}

#[test]
fn cut_auto_has_no_low_cap_and_says_when_it_meets_one() {
    let groups = |count: usize, size: usize| {
        let row = |i: usize| format!("{}\n", (i % count * 100) as f64 + (i as f64).sin());
        json("cluster - --cut auto --header no", &(0..count * size).map(row).collect::<String>())
    };
    let plain = groups(30, 5);
    assert!(plain["suggestion"]["k"] == 30 && plain["warnings"][0].is_null(), "{plain}");
    assert!(groups(1100, 2)["warnings"][0].as_str().unwrap().contains("1000 is the most"));
}

#[test]
fn one_empty_row_is_named() {
    for metric in ["braycurtis", "jaccard", "dice"] {
        for command in ["cluster", "mds"] {
            let table = "site,a,b / p,1,2 / bare,0,0 / q,3,0 / r,0,2";
            let said =
                json(&format!("{command} - --metric {metric}"), table)["warnings"].to_string();
            assert!(said.contains("line 3") && said.contains("bare"), "{said}");
        }
    }
}
