//! Hard cases of scaling that depend on files and options, and each feature's option.

use std::fs;

use cairnstat_testkit::fixtures::{self, expected};
use cairnstat_testkit::reference::distance;
use cairnstat_testkit::{assert_relative, assert_within};
use serde_json::Value;

use crate::{assert_refused, json, numbers, printed};

/// A folder for side files, and a function that writes one there and returns its path.
fn side_files() -> impl Fn(&str, &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    move |name, contents| {
        fs::write(folder.path().join(name), contents.replace(" / ", "\n")).unwrap();
        folder.path().join(name).display().to_string()
    }
}

#[test]
fn missing_pairs() {
    let map = numbers("mds m_missing.csv --input distances --method metric", "", "coordinates");
    assert_relative(
        &[distance::between("euclidean", &map[..2], &map[14..])],
        &expected("/M12/recovered/a-h"),
        1e-7,
    );
    assert_refused("mds m_missing.csv --input distances", "", &["\"a\"", "\"h\"", "missing"]);
    assert_refused(
        "mds m_disconnected.csv --input distances --method nonmetric",
        "",
        &["2 groups", "\"d\")] and [line 6"],
    );
}

#[test]
fn what_is_not_a_distance_matrix() {
    assert_eq!(
        numbers(
            "mds - --input distances --dims 1",
            ",a,b / a,0,2 / b,2.0000000000000004,0",
            "eigenvalues"
        )
        .len(),
        1
    );
    assert_refused("mds m_asym.csv --input distances", "", &["between", "not symmetric"]);
    assert_refused(
        "mds - --input distances",
        ",a,b / a,1,0.4 / b,0.4,1",
        &["diagonal", "similarities"],
    );
    assert_refused(
        "mds - --input distances",
        ",a,b / a,0,-1 / b,-1,0",
        &["\"a\"", "\"b\"", "negative"],
    );
    assert_refused("mds c_square.csv", "", &["looks like a matrix", "--input distances"]);
}

#[test]
fn empty_rows_and_constant_columns() {
    for metric in ["jaccard", "dice", "braycurtis"] {
        let report = json(
            &format!("mds m_empty_rows.csv --metric {metric} --pseudo-points replacement"),
            "",
        );
        assert!(
            report["warnings"].to_string().contains("line 4, line 6: they are all zeros"),
            "{report}"
        );
        assert_within(
            &fixtures::numbers(&report["coordinates"][2]),
            &fixtures::numbers(&report["coordinates"][4]),
            1e-12,
        );
    }
    let report = json("mds - --pseudo-points partition", "a,b,c / 1,0,1 / 1,1,0 / 1,1,1 / 1,0,0");
    assert!(report["warnings"][0].as_str().unwrap().contains("\"a\": it is always 1"));
    assert_eq!(report["pseudo_points"].as_array().unwrap().len(), 5);
}

#[test]
fn weights_are_matched_by_label() {
    let file = side_files();
    let weights = file("weights.txt", ",c,a,b / c,1,0,1 / a,0,1,1 / b,1,1,1");
    let report = json(
        &format!("mds - --input distances --method metric --dims 1 --weights {weights}"),
        ",a,b,c / a,0,1,99 / b,1,0,2 / c,99,2,0",
    );
    assert_within(&fixtures::numbers(&report["stress"]), &[0.0], 1e-9);
}

#[test]
fn stored_maps_take_new_objects_and_align() {
    let (file, table) = (
        side_files(),
        "id,x,y,soil / a,0,0,clay / b,4,0,clay / c,0,3,sand / d,5,5,loam / e,1,1,sand",
    );
    let new = file("new.txt", "id,soil,y,x / twin,sand,3,0");
    for options in [
        "--exclude soil",
        "--exclude soil --method metric",
        "--metric gower",
        "--metric gower --landmarks 5 --correction cailliez",
        "--metric gower --landmarks 4 --method metric --tolerance 1e-14",
    ] {
        let saved = file("map.json", &printed(&format!("mds - --json {options}"), table));
        let columns = options.split(" --").next().unwrap();
        let report = json(&format!("mds - {columns} --map {saved} --place {new}"), table);
        assert_within(
            &fixtures::numbers(&report["placed"]["coordinates"]),
            &fixtures::numbers(&report["coordinates"][2]),
            1e-5,
        );
    }
    let (saved, doubled) = (
        file("map.json", &printed("mds - --json --exclude soil", table)),
        "id,x,y / e,2,-2 / d,10,-10 / c,6,0 / b,0,-8 / a,0,0",
    );
    let report = json(&format!("mds - --align {saved}"), doubled);
    assert_within(
        &["disparity", "scale"].map(|key| fixtures::numbers(&report["alignment"][key])[0]),
        &[0.0, 0.5],
        1e-12,
    );
    assert_refused(&format!("mds - --map {saved}"), doubled, &["--map", "order"]);
}

#[test]
fn outside_variables_take_no_part_in_the_map() {
    let with = json("mds banks.csv --overlay status,grade", "");
    assert_eq!(
        with["coordinates"],
        json("mds banks.csv --exclude status,grade", "")["coordinates"]
    );
    assert_eq!(
        [&with["overlays"][0]["variable"], &with["pseudo_points"][2]["category"]],
        ["grade", "acquired"]
    );
}

#[test]
fn edge_lists_with_or_without_a_header() {
    let from_matrix = numbers(
        "asymmetric - --input distances",
        ",a,b,c / a,0,1,1 / b,2,0,1 / c,1,2,0",
        "altitudes",
    );
    for edges in [
        "from,to / a,b / b,c / c,a / a,c",
        "a,b / b,c / c,a / a,c",
        "1,2 / 2,3 / 3,1 / 1,3",
        "a,b,1 / b,c,1 / c,a,1 / a,c,1",
    ] {
        assert_eq!(
            numbers("asymmetric - --input edges", edges, "altitudes"),
            from_matrix,
            "{edges}"
        );
    }
    assert_refused(
        "asymmetric - --input edges",
        "from,to / a,b / b,a / b,c",
        &["\"c\"", "\"a\"", "no path"],
    );
}

#[test]
fn the_older_asymmetric_methods() {
    let skew =
        &json("asymmetric m_asym.csv --input distances --asymmetry constantine-gower", "")["skew"];
    assert_relative(
        &fixtures::numbers(&skew["skew_sum_of_squares"]),
        &expected("/M15/sum_sq_skew_part"),
        1e-12,
    );
    // The corners of a unit square, the last of which stretches the axes by 3 and 4.
    let root = 2f64.sqrt();
    let planted =
        format!(",a,b,c,d / a,0,1,1,{root} / b,1,0,{root},1 / c,1,{root},0,1 / d,5,4,3,0");
    assert_within(
        &numbers("asymmetric - --input distances --asymmetry asymscal", &planted, "stress"),
        &[0.0],
        1e-6,
    );
}

#[test]
fn a_matrix_is_matched_by_its_labels_wherever_they_stand() {
    let arguments = "asymmetric - --input counts";
    let first = json(arguments, "from,a,b,c / a,1,20,3 / b,4,5,60 / c,7,8,9");
    let last = json(arguments, "c,b,a,from / 3,20,1,a / 60,5,4,b / 9,8,7,c");
    assert_eq!(last["labels"], first["labels"]);
    assert_eq!(fixtures::numbers(&last["altitudes"]), fixtures::numbers(&first["altitudes"]));
    assert_refused(arguments, "b,a,from,note / 2,1,a,x / 5,4,b,z", &["\"from\"", "--labels"]);
}

const SITES: &str = "id,a,b,c,kind / p,0,0,9,x / q,4,0,1,y / r,0,3,5,x / s,5,5,0,z / t,1,2,7,y";

#[test]
fn a_saved_map_keeps_its_choices() {
    let file = side_files();
    let new = file("new.txt", "id,kind,c,b,a / n,y,2,1,3");
    let other = file("other.json", &printed("mds - --json --columns b,c", SITES));
    for options in [
        "--exclude c",
        "--columns c,a --dims 1",
        "--overlay c --method metric --model sammon",
        "--group c --method nonmetric --ties strong --seed 4",
        "--metric minkowski --power 3 --dims 3 --correction lingoes",
        "--metric gower --categories c",
        "--metric hamming --exclude kind",
        &format!("--exclude c --align {other}"),
    ] {
        let fitted = json(&format!("mds - {options} --place {new}"), SITES);
        let mut saved = file("map.json", &fitted.to_string());
        for again in [format!(" {options}"), String::new(), String::new()] {
            let used = json(&format!("mds - --map {saved} --place {new}{again}"), SITES);
            let placed = |report: &Value| fixtures::numbers(&report["placed"]["coordinates"]);
            assert_within(&placed(&used), &placed(&fitted), 1e-12);
            assert_eq!(used["coordinates"], fitted["coordinates"], "{options}");
            saved = file("map.json", &used.to_string());
        }
    }
}

#[test]
fn a_saved_map_refuses_other_choices() {
    let file = side_files();
    let saved = file("map.json", &printed("mds - --json --exclude c --method metric", SITES));
    for options in [
        "--dims 3",
        "--method classical",
        "--model sammon",
        "--starts 3",
        "--landmarks 4",
        "--metric manhattan",
        "--input distances",
        "--exclude b",
        "--columns a,b,c",
        "--overlay a",
        "--weights c_square.csv",
    ] {
        let option = options.split(' ').next().unwrap();
        assert_refused(&format!("mds - --map {saved} {options}"), SITES, &["--map", option]);
    }
    assert_refused(&format!("mds - --map {saved}"), &SITES.replace("q,4", "q,40"), &["\"a\""]);
}

#[test]
fn a_saved_map_that_records_no_choices_is_checked_against_the_table() {
    let file = side_files();
    let bare = |options: &str| {
        let mut report = json(&format!("mds - --exclude c {options}"), SITES);
        report
            .as_object_mut()
            .unwrap()
            .retain(|key, _| !["made_with", "model", "ties"].contains(&&**key));
        file("map.json", &report.to_string())
    };
    for options in ["--dims 2", "--metric gower", "--method metric", "--method nonmetric"] {
        let saved = bare(options);
        let report = json(&format!("mds - --map {saved} --exclude c {options}"), SITES);
        assert!(!report["warnings"].to_string().contains("Sammon"));
        assert_refused(&format!("mds - --map {saved}"), SITES, &["other columns", "--exclude"]);
        assert_refused(&format!("mds - --map {saved} --exclude c --dims 3"), SITES, &["--dims"]);
    }
    let saved = bare("--metric manhattan --method metric --model sammon");
    let report = json(&format!("mds - --map {saved} --exclude c"), SITES);
    assert!(report["warnings"].to_string().contains("Sammon"));
}

#[test]
fn options_that_would_have_no_effect_are_refused() {
    let edges = "from,to / a,b / b,c / c,a / a,c";
    for options in [
        "--model sammon --asymmetry asymscal",
        "--method classical --asymmetry asymscal",
        "--diagnostics --asymmetry asymscal",
        "--palette viridis --asymmetry constantine-gower",
        "--labels nope",
        "--columns from",
        "--exclude to",
        "--tolerance 0.000001",
        "--model absolute",
    ] {
        let option = options.split(' ').next().unwrap();
        assert_refused(&format!("asymmetric - --input edges {options}"), edges, &[option]);
    }
    assert_refused("mds - --max-iterations 1000", SITES, &["--max-iterations", "classical"]);
    assert_refused("mds - --method metric --ties weak", SITES, &["--ties", "nonmetric"]);
}

#[test]
fn a_short_axis_is_printed() {
    let summary = printed("mds -", "a,b / -2e10,1 / -2e10,-1 / 2e10,1 / 2e10,-1");
    assert!(summary.contains("-1.0000"), "{summary}");
}

#[test]
fn a_collapse_names_the_far_object() {
    let row = |i: i32| format!(" / p{i},{},{},{},{}", i % 2, i % 3, i % 5, i % 7);
    let table = format!("id,a,b,c,d{} / far,900,0,0,0", String::from_iter((0..30).map(row)));
    let report = json("mds - --method nonmetric --starts 1", &table);
    assert!(report["warnings"].to_string().contains(r#"line 32 (\"far\")"#), "{report}");
}

#[cfg(target_os = "linux")]
#[test]
fn places_that_do_not_fit_in_memory_are_refused() {
    let file = side_files();
    let table = file("table.txt", "a,b / 0,0 / 1,0 / 0,2");
    let new = file("new.txt", &format!("a,b{}", "\n1,2".repeat(400_000)));
    let output = std::process::Command::new("sh")
        .args(["-c", r#"ulimit -v 1572864 && exec "$@""#, "sh", env!("CARGO_BIN_EXE_cairnstat")])
        .args(["mds", &table, "--dims", "1000", "--threads", "1", "--place", &new])
        .output()
        .unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(1) && message.contains("fewer rows"), "{message}");
}
