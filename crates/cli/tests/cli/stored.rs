//! Results that release 0.1.0 stored open, and give what they gave.

use assert_cmd::Command;
use cairnstat_testkit::assert_relative;
use cairnstat_testkit::fixtures::{numbers, stored_json, stored_v1};
use serde_json::Value;

fn run(arguments: &str) -> Value {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cairnstat"));
    command.current_dir(stored_v1()).args(arguments.split(' ')).arg("--json");
    serde_json::from_slice(&command.assert().success().get_output().stdout).unwrap()
}

#[test]
fn what_is_computed_from_them_is_the_same() {
    for case in stored_json("expected.json")["commands"].as_array().unwrap() {
        let report = run(case["command"].as_str().unwrap());
        let found = case["key"].as_str().unwrap().split('.').fold(&report, |at, key| &at[key]);
        assert_relative(&numbers(found), &numbers(&case["gives"]), 1e-5);
    }
}

#[test]
fn their_own_values_are_kept_exactly() {
    assert_eq!(
        run("cluster points.csv --tree tree.json")["linkage"],
        stored_json("tree.json")["linkage"]
    );
    for file in ["map-classical.json", "map-metric.json", "map-nonmetric.json"] {
        let (opened, stored) = (run(&format!("mds points.csv --map {file}")), stored_json(file));
        for key in ["labels", "coordinates", "eigenvalues", "stress"] {
            assert_eq!(opened[key], stored[key], "{file}: {key}");
        }
    }
}
