//! Project tasks. Run them as `cargo xtask TASK`.

mod ci;
mod figures;
mod tools;

use std::path::Path;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, bail, ensure};

const USAGE: &str = "usage: cargo xtask TASK
  ci                  run the tests, the examples and every lint
  figures             draw the figures of the README and the manual again
  bench [FILTER]      run the criterion benchmarks
  compare [FILTER]..  install the peers under target/, and time both sides on the same inputs
                      (--list names the jobs, and --ours leaves out the peers)";

fn main() -> ExitCode {
    task().map(|()| ExitCode::SUCCESS).unwrap_or_else(|error| {
        eprintln!("{error:#}");
        ExitCode::FAILURE
    })
}

fn task() -> Result<()> {
    std::env::set_current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(".."))?;
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.split_first().map(|(task, rest)| (task.as_str(), rest)) {
        Some(("ci", [])) => ci::run_all(),
        Some(("figures", [])) => figures::draw_all(),
        Some(("bench", filter)) => {
            run(cargo("bench -p cairnstat-benches --bench features --").args(filter))
        }
        Some(("compare", filters)) => {
            if !filters.iter().any(|filter| filter.starts_with("--")) {
                tools::install_peers()?;
            }
            run(cargo("run --quiet --release -p cairnstat-benches --bin compare --").args(filters))
        }
        _ => bail!(USAGE),
    }
}

fn cargo(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO"));
    command.args(arguments.split_whitespace());
    command
}

fn run(command: &mut Command) -> Result<()> {
    let words: Vec<_> = [command.get_program()]
        .into_iter()
        .chain(command.get_args())
        .map(|word| word.to_string_lossy())
        .collect();
    let line = words.join(" ");
    eprintln!("$ {line}");
    let status = command.status().with_context(|| format!("cannot start `{line}`"))?;
    ensure!(status.success(), "`{line}` failed");
    Ok(())
}
