//! JSON keys, files and figures.

use std::fs;

use crate::{assert_refused, json, numbers, printed};

const EXAMPLES: [(&str, &[&str]); 6] = [
    ("cluster banks.csv --cut 3", &["labels", "linkage", "order", "clusters"]),
    ("hrp synthetic-prices.csv --input prices", &["labels", "weights", "order"]),
    ("kde k_base.csv --at -1,0", &["bandwidth", "x", "density"]),
    (
        "mds banks.csv --group status --pseudo-points partition",
        &["labels", "coordinates", "eigenvalues", "explained", "pseudo_points"],
    ),
    (
        "mds m_cloud.csv --method metric --dims 3",
        &["labels", "coordinates", "stress", "pseudo_points"],
    ),
    ("asymmetric knoke.csv --input distances", &["coordinates", "altitudes", "altitude_fit"]),
];

#[test]
fn json_has_its_keys_and_a_version() {
    for (arguments, keys) in EXAMPLES {
        let report = json(arguments, "");
        assert!(keys.iter().all(|key| !report[key].is_null()), "{arguments}: {report}");
        assert!(report["warnings"].is_array() && report["format_version"] == 1);
    }
}

#[test]
fn every_command_writes_its_table_and_figures() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name).to_str().unwrap().to_owned();
    for (arguments, _) in EXAMPLES {
        printed(
            &format!(
                "{arguments} --plot {} --plot {} --output {}",
                path("a.svg"),
                path("a.HTML"),
                path("a.txt")
            ),
            "",
        );
        let [svg, page, table] =
            ["a.svg", "a.HTML", "a.txt"].map(|name| fs::read_to_string(path(name)).unwrap());
        assert!(
            svg.starts_with("<svg") && page.starts_with("<!doctype html>") && page.contains(&svg)
        );
        assert!(table.starts_with("label,") || table.starts_with("x,density"), "{table}");
    }
}

#[test]
fn a_failure_leaves_files_as_they_were() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("kept.txt");
    fs::write(&file, "x\n1\n2\n").unwrap();
    assert_refused(
        &format!("cluster c_base.csv --cut 0 --output {}", file.display()),
        "",
        &["--cut"],
    );
    assert_refused(&format!("cluster {0} --output {0}", file.display()), "", &["overwritten"]);
    assert_eq!(fs::read_to_string(file).unwrap(), "x\n1\n2\n");
}

#[test]
fn newest_first_prices_are_not_turned_around() {
    let at = |prices| numbers("kde - --log-returns --bandwidth 0.1 --at 0.7", prices, "density");
    assert_eq!(
        at("date,p / 2024-01-01,1 / 2024-01-02,2 / 2024-01-03,3"),
        at("Date;p / 3.1.2024;3 / 2.1.2024;2 / 1.1.2024;1")
    );
}

#[test]
fn a_closed_pipe_is_no_error() {
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_cairnstat"));
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = command
        .arg("mds")
        .arg(cairnstat_testkit::fixtures::path("c_base.csv"))
        .stdout(writer)
        .output()
        .unwrap();
    assert!(output.status.success() && output.stderr.is_empty());
}

#[test]
fn threads_and_completions() {
    let on = |threads: usize| {
        printed(&format!("mds m_cloud.csv --method nonmetric --json --threads {threads}"), "")
    };
    assert_eq!(on(1), on(3));
    assert!(printed("completions bash", "").contains("--pseudo-points"));
}
