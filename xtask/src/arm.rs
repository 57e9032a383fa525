//! The numeric crates' tests on aarch64, under emulation.

use std::env;
use std::process::Command;

use anyhow::{Context, Result};

use crate::{cargo, output, run, tools};

const TARGET: &str = "aarch64-unknown-linux-gnu";
const CRATES: [&str; 4] = ["linalg-core", "hcluster", "kde", "mds"];
/// The newest version in which conda-forge has both the compiler and the target's library.
const FALLBACK: &str = "rust=1.94 rust-std-aarch64-unknown-linux-gnu=1.94";

/// The `arguments` go to `cargo test`.
pub fn test(arguments: &[String]) -> Result<()> {
    let mut command = match rustup_has_target() {
        true => cargo(""),
        false => older_cargo()?,
    };
    command.args(["test", "--release", "--tests", "--ignore-rust-version", "--target", TARGET]);
    command.args(["--target-dir", "target/arm", "--features", "cairnstat-kde/multivariate"]);
    for name in CRATES {
        command.args(["--package", &format!("cairnstat-{name}")]);
    }
    let variable = format!("CARGO_TARGET_{}", TARGET.to_uppercase().replace('-', "_"));
    command.env(format!("{variable}_LINKER"), "aarch64-linux-gnu-gcc");
    command.env(format!("{variable}_RUNNER"), "qemu-aarch64 -L /usr/aarch64-linux-gnu");
    run(command.args(arguments)).context(
        "besides Rust, this needs qemu-user, gcc-aarch64-linux-gnu and libc6-dev-arm64-cross",
    )
}

fn rustup_has_target() -> bool {
    let is_installed = |list: String| list.contains(TARGET);
    output(Command::new("rustup").args(["target", "list", "--installed"])).is_ok_and(is_installed)
        || run(Command::new("rustup").args(["target", "add", TARGET])).is_ok()
}

fn older_cargo() -> Result<Command> {
    let bin = tools::conda("target/arm-rust", FALLBACK)?;
    let path = env::var_os("PATH").unwrap_or_default();
    let mut command = Command::new(bin.join("cargo"));
    command.env("PATH", env::join_paths([bin.clone()].into_iter().chain(env::split_paths(&path)))?);
    command.env("RUSTC", bin.join("rustc"));
    // sysinfo uses a macro that became stable in 1.95.
    command.env("RUSTC_BOOTSTRAP", "1").env("RUSTFLAGS", "-Zcrate-attr=feature(cfg_select)");
    Ok(command)
}
