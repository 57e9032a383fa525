//! Installing as a user would, outside the checkout, from built packages and from a git URL.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use crate::{cargo, output, python, run};

/// Each install clusters these four points, and must print this.
const POINTS: &str = "x\n0\n1\n10\n12\n";
const ANSWER: &str = "[0,0,1,1]";

const RUST: &str = r#"fn main() -> Result<(), hcluster::Error> {
    let points = hcluster::Points::new(&[0.0, 1.0, 10.0, 12.0], 1)?;
    let tree = hcluster::linkage_from_points(&points, Default::default(), Default::default())?;
    println!("{:?}", tree.cut(2)?);
    Ok(())
}"#;
const PYTHON: &str = "import cairnstat as cs; print(cs.hcluster.cluster([[0], [1], [10], [12]], cut=2).clusters.tolist())";

/// `unpacked` has the folder of each packaged crate.
pub fn check(outside: &Path, unpacked: &BTreeMap<String, PathBuf>) -> Result<()> {
    let url = format!("file://{}", std::env::current_dir()?.display());
    // The packages name each other by version, and are on no registry yet.
    let patches: String =
        unpacked.iter().map(|(name, path)| format!("{name} = {{ path = {path:?} }}\n")).collect();
    let patch = outside.join("patch.toml");
    fs::write(&patch, format!("[patch.crates-io]\n{patches}"))?;
    fs::write(outside.join("points.csv"), POINTS)?;
    let site = Site(outside);

    site.command(
        cargo("install --quiet --force --path")
            .arg(&unpacked["cairnstat-cli"])
            .arg("--config")
            .arg(&patch),
    )?;
    site.command(cargo("install --quiet --force cairnstat-cli --git").arg(&url))?;
    for (name, import) in [
        ("cairnstat-hcluster", "cairnstat_hcluster as hcluster"),
        ("cairnstat", "cairnstat::hcluster"),
    ] {
        site.dependent(import, &format!("{name} = \"*\"\n[patch.crates-io]\n{patches}"))?;
        site.dependent(import, &format!("{name} = {{ git = {url:?} }}"))?;
    }
    for source in [
        python::maturin("build --release")?,
        python::maturin("sdist")?,
        format!("git+{url}#subdirectory=crates/python").into(),
    ] {
        let bin = python::environment(&outside.join("env"))?;
        site.build(python::pip_install(&bin).arg("--no-cache-dir").arg(source))?;
        site.expect_answer(Command::new(bin.join("python")).args(["-c", PYTHON]))?;
    }
    Ok(())
}

/// A folder outside the checkout.
struct Site<'a>(&'a Path);

impl Site<'_> {
    /// The builds share their dependencies, and skip optimising, which the manual's have been through.
    fn build(&self, command: &mut Command) -> Result<()> {
        command
            .env("CARGO_TARGET_DIR", self.0.join("target"))
            .env("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0");
        run(command.current_dir(self.0))
    }

    fn expect_answer(&self, command: &mut Command) -> Result<()> {
        let printed = output(command.current_dir(self.0))?;
        ensure!(printed.replace(' ', "").contains(ANSWER), "it printed {printed}");
        Ok(())
    }

    fn command(&self, install: &mut Command) -> Result<()> {
        self.build(install.arg("--root").arg(self.0))?;
        self.expect_answer(Command::new(self.0.join("bin/cairnstat")).args([
            "cluster",
            "points.csv",
            "--cut",
            "2",
            "--json",
        ]))
    }

    fn dependent(&self, import: &str, dependencies: &str) -> Result<()> {
        let folder = self.0.join("dependent");
        let _ = fs::remove_dir_all(&folder);
        fs::create_dir_all(folder.join("src"))?;
        let package = "[package]\nname = \"dependent\"\nedition = \"2024\"";
        fs::write(folder.join("Cargo.toml"), format!("{package}\n[dependencies]\n{dependencies}"))?;
        fs::write(folder.join("src/main.rs"), format!("use {import};\n{RUST}"))?;
        self.build(&mut cargo("build --quiet --release --manifest-path dependent/Cargo.toml"))?;
        self.expect_answer(&mut Command::new(self.0.join("target/release/dependent")))
    }
}
