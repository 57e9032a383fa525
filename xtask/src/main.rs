//! Project tasks. Run them as `cargo xtask TASK`.

mod arm;
mod ci;
mod figures;
mod python;
mod release;
mod tools;

use std::path::Path;
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Result, bail, ensure};

const USAGE: &str = "usage: cargo xtask TASK

  ci                  run the tests, the examples and every lint
  arm [ARGUMENT]..    run the numeric crates' tests on aarch64, under emulation
  python [ARGUMENT].. build the wheel, and run pytest on it in a new environment
  release-check       check the docs, features, packages and installs of the last commit
  figures             draw the figures of the README and the manual again
  bench [FILTER]      run the criterion benchmarks
  compare [FILTER]..  install the peers under target/, and time both sides on the same inputs
                      (--list names the jobs; --ours leaves out the peers; --rust, --python
                      and --command choose interfaces)
  compare-spark       time a density on Spark against MLlib";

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
        Some(("arm", arguments)) => arm::test(arguments),
        Some(("python", arguments)) => python::test(arguments),
        Some(("release-check", [])) => release::check(),
        Some(("compare-spark", [])) => {
            let bin = python::environment(Path::new("target/wheel-env"))?;
            python::lend_tools(&bin)?;
            run(python::pip_install(&bin).arg(python::maturin("build --release")?))?;
            run(Command::new(bin.join("python")).arg("benches/peers/spark_density.py"))
        }
        Some(("figures", [])) => figures::draw_all(),
        Some(("bench", filter)) => {
            run(cargo("bench -p cairnstat-benches --bench features --").args(filter))
        }
        Some(("compare", filters)) => {
            if !filters.iter().any(|filter| filter == "--list") {
                let (bin, wheel) = (tools::install_peers()?, python::maturin("build --release")?);
                run(python::pip_install(&bin).args(["--force-reinstall", "--no-deps"]).arg(wheel))?;
                run(&mut cargo("build --quiet --release -p cairnstat-cli"))?;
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
    let line = announce(command);
    let status = command.status().with_context(|| format!("cannot start `{line}`"))?;
    ensure!(status.success(), "`{line}` failed");
    Ok(())
}

/// [`run`] that returns what was printed.
fn output(command: &mut Command) -> Result<String> {
    let line = announce(command);
    let done = command
        .stderr(Stdio::inherit())
        .output()
        .with_context(|| format!("cannot start `{line}`"))?;
    ensure!(done.status.success(), "`{line}` failed");
    Ok(String::from_utf8(done.stdout)?)
}

fn announce(command: &Command) -> String {
    let words: Vec<_> = [command.get_program()]
        .into_iter()
        .chain(command.get_args())
        .map(|word| word.to_string_lossy())
        .collect();
    let line = words.join(" ");
    eprintln!("$ {line}");
    line
}
