//! Everything that a change must pass.

use std::process::Command;

use anyhow::Result;

use crate::{cargo, python, run, tools};

/// The example of each library crate.
const EXAMPLES: [&str; 8] =
    ["distances", "portfolio", "returns", "biplot", "tour", "read", "density", "report"];

pub fn run_all() -> Result<()> {
    // Installing mostly waits, so it goes on while the compiler works.
    let installing = std::thread::spawn(tools::python_tools);
    let tested = run(&mut cargo("test"));
    let bin = installing.join().expect("installing does not panic")?;
    tested?;
    // `cargo test` has built the examples and the command.
    for example in EXAMPLES {
        run(&mut Command::new(format!("target/debug/examples/{example}")))?;
    }
    run(Command::new(bin.join("pytest")).args(python::PYTEST).arg("crates/cli/tests/browser"))?;
    lint()?;
    python::test(&[])
}

pub fn lint() -> Result<()> {
    let bin = tools::python_tools()?;
    run(&mut cargo("fmt --all --check"))?;
    run(&mut cargo("clippy --workspace --all-targets -- -D warnings"))?;
    run(Command::new(bin.join("ruff")).args(["format", "--check"]))?;
    run(Command::new(bin.join("ruff")).arg("check"))?;
    run(&mut Command::new(bin.join("mypy")))
}
