//! What a release must pass, beyond the tests.

mod installs;
mod manual;
mod packages;

use anyhow::Result;

use crate::{cargo, ci, run};

pub fn check() -> Result<()> {
    ci::lint()?;
    let workspace = packages::Workspace::read()?;
    workspace.check_licences()?;
    run(cargo("doc --workspace --no-deps --all-features").env("RUSTDOCFLAGS", "-D warnings"))?;
    workspace.check_each_feature()?;

    let outside = tempfile::tempdir()?;
    let unpacked = workspace.package(outside.path())?;
    manual::run_all(outside.path())?;
    installs::check(outside.path(), &unpacked)?;
    eprintln!("release-check passed");
    Ok(())
}
