//! Results that were saved as JSON.

use std::path::Path;

use anyhow::{Result, anyhow};
use serde::de::DeserializeOwned;

/// The result at `path`, which `flag` names.
pub fn read<T: DeserializeOwned>(flag: &str, path: &Path) -> Result<T> {
    let name = path.display();
    let text = std::fs::read(path)
        .map_err(|error| anyhow!("{flag}: cannot open {name}: {}", error.kind()))?;
    serde_json::from_slice(&text)
        .map_err(|error| anyhow!("{flag}: {name} is not such a result as --json prints: {error}"))
}
