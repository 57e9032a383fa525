//! Everything that a change must pass.

use std::process::Command;

use anyhow::Result;

use crate::{cargo, run, tools};

/// Each library crate, and its example.
const LIBRARIES: [(&str, &str); 8] = [
    ("cairnstat-linalg-core", "distances"),
    ("cairnstat-hcluster", "portfolio"),
    ("cairnstat-kde", "returns"),
    ("cairnstat-mds", "biplot"),
    ("cairnstat", "tour"),
    ("cairnstat-table", "read"),
    ("cairnstat-plot", "density"),
    ("cairnstat-analysis", "report"),
];

pub fn run_all() -> Result<()> {
    run(&mut cargo("fmt --all --check"))?;
    run(&mut cargo("test"))?;
    run(&mut cargo("clippy --workspace --all-targets -- -D warnings"))?;
    // Alone, a crate cannot lean on a feature that another one turns on.
    for (library, example) in LIBRARIES {
        run(&mut cargo(&format!("check --quiet -p {library} --all-targets")))?;
        // `cargo test` has built the example.
        run(&mut Command::new(format!("target/debug/examples/{example}")))?;
    }
    let bin = tools::python("target/python-tools", "xtask/requirements.txt")?;
    run(Command::new(bin.join("ruff")).args(["format", "--check"]))?;
    run(Command::new(bin.join("ruff")).arg("check"))?;
    run(&mut Command::new(bin.join("mypy")))?;
    // `cargo test` has built the command too.
    run(Command::new(bin.join("pytest")).args([
        "--quiet",
        "-p",
        "no:cacheprovider",
        "crates/cli/tests/browser",
    ]))
}
