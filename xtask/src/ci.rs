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
        run(&mut cargo(&format!("run --quiet -p {library} --example {example}")))?;
    }
    let bin = tools::python("target/lint", "xtask/lint-requirements.txt")?;
    run(Command::new(bin.join("ruff")).args(["format", "--check"]))?;
    run(Command::new(bin.join("ruff")).arg("check"))?;
    run(&mut Command::new(bin.join("mypy")))
}
