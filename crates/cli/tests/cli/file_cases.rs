//! Files as people save them give the numbers of their clean forms. `cases.tsv` lists them.

use cairnstat_testkit::{assert_within, fixtures};
use serde_json::Value;

/// The numbers that identify a result, or the message of a refusal.
fn run(arguments: &str) -> Result<Vec<f64>, String> {
    let mut command = assert_cmd::Command::new(env!("CARGO_BIN_EXE_cairnstat"));
    command.current_dir(fixtures::file_cases()).args(arguments.split(' ')).arg("--json");
    let output = command.output().unwrap();
    if !output.status.success() {
        assert_eq!(output.status.code(), Some(1), "{arguments}");
        return Err(String::from_utf8_lossy(&output.stderr).into());
    }
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let items = |key: &str| report[key].as_array().into_iter().flatten();
    let held: Vec<&Value> = items("weights").filter(|weight| **weight != 0.0).collect();
    let count = if held.is_empty() { items("labels").count() } else { held.len() };
    let numbers = [&report["bandwidth"], &report["volatility"]]
        .into_iter()
        .chain(held)
        .chain(items("eigenvalues").chain(items("altitudes")))
        .chain(items("linkage").map(|merge| &merge[2]))
        .chain(items("overlays").map(|overlay| &overlay["fit"]))
        .chain(items("density").filter(|_| arguments.contains("--at")));
    Ok(numbers.filter_map(Value::as_f64).chain([count as f64]).collect())
}

#[test]
fn each_gives_the_clean_result_or_asks_for_what_settles_it() {
    let cases = std::fs::read_to_string(fixtures::file_cases().join("cases.tsv")).unwrap();
    assert_eq!(cases.lines().skip(1).count(), 57);
    for case in cases.lines().skip(1) {
        let [what, command, same_as, may_ask_for] = Vec::from_iter(case.split('\t'))[..] else {
            panic!("{case}")
        };
        let mut found = run(command);
        if let Some(word) = same_as.strip_prefix("refuse ") {
            assert!(found.expect_err(what).contains(word), "{what}");
            continue;
        }
        if let (Err(message), Some((option, _))) = (&found, may_ask_for.split_once(' ')) {
            assert!(message.contains(option), "{what}: {message}");
            found = run(&format!("{command} {may_ask_for}"));
        }
        let found = found.unwrap_or_else(|message| panic!("{what}: {message}"));
        let wanted = run(same_as).unwrap();
        assert_eq!(found.len(), wanted.len(), "{what}");
        for (found, wanted) in found.into_iter().zip(wanted) {
            assert_within(&[found], &[wanted], 1e-7 * wanted.abs() + 1e-12);
        }
    }
}
