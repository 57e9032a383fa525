//! Building, installing and testing the Python package.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::{cargo, output, run, tools};

pub const PYTEST: [&str; 3] = ["--quiet", "-p", "no:cacheprovider"];

/// Runs maturin with these `arguments`, and returns the one file that it makes.
pub fn maturin(arguments: &str) -> Result<PathBuf> {
    let folder = std::path::absolute("target/wheels")?.join(arguments.replace([' ', '-'], ""));
    let _ = fs::remove_dir_all(&folder);
    let mut maturin = Command::new(tools::python_tools()?.join("maturin"));
    maturin.args(arguments.split(' ')).args(["--manifest-path", "crates/python/Cargo.toml"]);
    run(maturin.arg("--out").arg(&folder))?;
    Ok(fs::read_dir(folder)?.next().context("maturin made nothing")??.path())
}

/// A new environment in `folder`. Returns its `bin`.
pub fn environment(folder: &Path) -> Result<PathBuf> {
    run(Command::new("python3").args(["-m", "venv", "--clear"]).arg(folder))?;
    Ok(std::path::absolute(folder)?.join("bin"))
}

pub fn pip_install(bin: &Path) -> Command {
    let mut pip = Command::new(bin.join("python"));
    pip.args(["-m", "pip", "install", "--quiet", "--disable-pip-version-check"]);
    pip
}

/// Lets the environment at `bin` import the test tools and peers too, after its own packages.
pub fn lend_tools(bin: &Path) -> Result<()> {
    let packages = |bin: &Path| {
        let script = "import site; print(site.getsitepackages()[0], end='')";
        output(Command::new(bin.join("python")).args(["-c", script]))
    };
    Ok(fs::write(packages(bin)? + "/tools.pth", packages(&tools::python_tools()?)?)?)
}

/// Tests the wheel in a new environment. The `arguments` go to pytest.
pub fn test(arguments: &[String]) -> Result<()> {
    // A test compares the package's options with the command's.
    run(&mut cargo("test --no-run --quiet"))?;
    // The development profile shares its compiled dependencies with `cargo test`.
    let (wheel, bin) = (maturin("build --strip")?, environment(Path::new("target/wheel-env"))?);
    run(pip_install(&bin).arg(wheel))?;
    let python = || Command::new(bin.join("python"));
    run(python().args(["-c", "import cairnstat as cs; print(cs.kde.density([1, 2, 4]))"]))?;
    lend_tools(&bin)?;
    run(python()
        .args(["-m", "pytest"])
        .args(PYTEST)
        .args(arguments)
        .current_dir("crates/python/tests"))
}
