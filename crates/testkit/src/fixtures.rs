//! The papers' tables in `data/`, and the hard cases with their exact answers.

use std::path::{Path, PathBuf};

use serde_json::Value;

/// The numeric columns of a clean CSV file, row after row. An empty cell is NaN.
#[derive(Clone, Debug)]
pub struct Matrix {
    /// The values.
    pub values: Vec<f64>,
    /// Values in a row.
    pub columns: usize,
}

/// The path of a hard case (`c_base.csv`) or, failing that, of a table in `data/` (`banks.csv`).
pub fn path(name: &str) -> PathBuf {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let hard_case = root.join("hard-cases").join(name);
    if hard_case.exists() { hard_case } else { root.join("../../data").join(name) }
}

/// The folder of results that release 0.1.0 stored, which every later one must open.
pub fn stored_v1() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("stored-v1")
}

/// A JSON file in [`stored_v1`].
pub fn stored_json(name: &str) -> Value {
    serde_json::from_slice(&std::fs::read(stored_v1().join(name)).unwrap()).unwrap()
}

/// Reads the file at [`path`], leaving out its header and its text cells.
pub fn matrix(name: &str) -> Matrix {
    let text = std::fs::read_to_string(path(name)).unwrap();
    let number = |cell: &str| if cell.is_empty() { Some(f64::NAN) } else { cell.parse().ok() };
    let rows: Vec<Vec<f64>> =
        text.lines().skip(1).map(|line| line.split(',').filter_map(number).collect()).collect();
    Matrix { columns: rows[0].len(), values: rows.concat() }
}

/// The numbers at a JSON pointer into the hard cases' answers, such as `/C01/linkage/ward`,
/// with nested lists flattened. In `hard-cases/expected.json`, each case says what it `shows`.
pub fn expected(pointer: &str) -> Vec<f64> {
    let answers: Value = serde_json::from_str(include_str!("../hard-cases/expected.json")).unwrap();
    numbers(answers.pointer(pointer).unwrap_or_else(|| panic!("no answer at {pointer}")))
}

/// The numbers in a JSON number or in nested lists of them.
pub fn numbers(value: &Value) -> Vec<f64> {
    match value {
        Value::Array(items) => items.iter().flat_map(numbers).collect(),
        number => vec![number.as_f64().unwrap_or_else(|| panic!("{number} is not a number"))],
    }
}

/// The folder of files as people save them, with the list `cases.tsv`.
pub fn file_cases() -> PathBuf {
    stored_v1().with_file_name("file-cases")
}
