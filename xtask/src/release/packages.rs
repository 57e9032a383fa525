//! The published crates: their features, their dependencies' licences, and their packages.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::{cargo, output, run};

/// Licences that ask nothing of our users beyond keeping a notice.
const PERMITTED: [&str; 8] = [
    "MIT",
    "Apache-2.0",
    "BSD-2-Clause",
    "BSD-3-Clause",
    "ISC",
    "Unicode-3.0",
    "Unlicense",
    "Zlib",
];

#[derive(Deserialize)]
pub struct Workspace {
    /// Ours, and all that they depend on.
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    version: String,
    license: Option<String>,
    source: Option<String>,
    publish: Option<Vec<String>>,
    features: BTreeMap<String, Vec<String>>,
}

impl Workspace {
    pub fn read() -> Result<Self> {
        Ok(serde_json::from_str(&output(&mut cargo(
            "metadata --format-version 1 --all-features --locked",
        ))?)?)
    }

    fn published(&self) -> impl Iterator<Item = &Package> {
        self.packages.iter().filter(|package| package.source.is_none() && package.publish.is_none())
    }

    pub fn check_licences(&self) -> Result<()> {
        for Package { name, license, .. } in &self.packages {
            let licence =
                license.as_deref().with_context(|| format!("{name} states no licence"))?;
            let is_permitted = |part: &spdx::LicenseReq| {
                part.license.id().is_some_and(|id| PERMITTED.contains(&id.name))
            };
            let expression = spdx::Expression::parse_mode(licence, spdx::ParseMode::LAX)?;
            ensure!(
                expression.evaluate(is_permitted),
                "{name} is under {licence}, which is not permitted"
            );
        }
        eprintln!("the licences of {} packages are permitted", self.packages.len());
        Ok(())
    }

    /// Alone, a crate cannot lean on a feature that another one turns on.
    pub fn check_each_feature(&self) -> Result<()> {
        for Package { name, features, .. } in self.published() {
            for feature in features.keys().map(String::as_str).chain([""]) {
                let check = format!(
                    "clippy --quiet -p {name} --no-default-features --features={feature} -- -D warnings"
                );
                run(&mut cargo(&check))?;
            }
        }
        Ok(())
    }

    /// Packages every published crate, and unpacks it in `folder`. The installs then build them all.
    pub fn package(&self, folder: &Path) -> Result<BTreeMap<String, PathBuf>> {
        let names = self.published().flat_map(|package| ["-p", &package.name]);
        run(cargo("package --quiet --no-verify").args(names))?;
        let unpack = |Package { name, version, .. }: &Package| {
            let archive = format!("target/package/{name}-{version}.crate");
            run(Command::new("tar").args(["-xzf", &archive, "-C"]).arg(folder))?;
            Ok((name.clone(), folder.join(format!("{name}-{version}"))))
        };
        self.published().map(unpack).collect()
    }
}
