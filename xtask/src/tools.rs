//! Python and R environments, installed under `target/`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::run;

const R_PACKAGES: &str = "r-base r-vegan r-seriation";

/// A Python environment in `folder` with the packages in the file `requirements`. Returns its `bin`.
pub fn python(folder: &str, requirements: &str) -> Result<PathBuf> {
    let bin = Path::new(folder).join("bin");
    once(folder, &fs::read_to_string(requirements)?, || {
        run(Command::new("python3").args(["-m", "venv", folder]))?;
        run(Command::new(bin.join("python")).args([
            "-m",
            "pip",
            "install",
            "--quiet",
            "-r",
            requirements,
        ]))
    })?;
    Ok(bin)
}

pub fn install_peers() -> Result<()> {
    python("target/peers/python", "benches/peers/requirements.txt")?;
    let folder = "target/peers/r";
    once(folder, R_PACKAGES, || {
        let mut create = Command::new("micromamba");
        create.args(["create", "--quiet", "--yes", "--channel", "conda-forge", "--prefix"]);
        run(create.arg(std::path::absolute(folder)?).args(R_PACKAGES.split(' ')))
            .context("the R peers come from conda-forge, so micromamba must be on the PATH")
    })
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
