//! Python and R environments, installed under `target/`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::python::{environment, pip_install};
use crate::run;

const R_PACKAGES: &str = "r-base r-vegan r-seriation";

/// A Python environment in `folder` with the packages in the file `requirements`. Returns its `bin`.
fn python(folder: &str, requirements: &str) -> Result<PathBuf> {
    once(folder, &fs::read_to_string(requirements)?, || {
        run(pip_install(&environment(Path::new(folder))?).args(["-r", requirements]))
    })?;
    Ok(std::path::absolute(folder)?.join("bin"))
}

/// The linters, the test tools, and the peers that the tests compare with. Returns their `bin`.
pub fn python_tools() -> Result<PathBuf> {
    python("target/python-tools", "xtask/requirements.txt")
}

/// The peers that are timed. Returns the `bin` of the Python ones.
pub fn install_peers() -> Result<PathBuf> {
    conda("target/peers/r", R_PACKAGES)?;
    python("target/peers/python", "benches/peers/requirements.txt")
}

/// An environment in `folder` with these `packages` of conda-forge. Returns its `bin`.
pub fn conda(folder: &str, packages: &str) -> Result<PathBuf> {
    let prefix = std::path::absolute(folder)?;
    once(folder, packages, || {
        let mut create = Command::new("micromamba");
        create.args(["create", "--quiet", "--yes", "--channel", "conda-forge", "--prefix"]);
        run(create.arg(&prefix).args(packages.split(' ')))
            .context("these come from conda-forge, so micromamba must be on the PATH")
    })?;
    Ok(prefix.join("bin"))
}

/// Runs `install` unless `folder` already holds what `wanted` describes.
fn once(folder: &str, wanted: &str, install: impl FnOnce() -> Result<()>) -> Result<()> {
    let stamp = Path::new(folder).join("installed.txt");
    if fs::read_to_string(&stamp).ok().as_deref() != Some(wanted) {
        install()?;
        fs::write(stamp, wanted)?;
    }
    Ok(())
}
