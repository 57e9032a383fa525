//! Second inputs, which options name: other tables, and saved results.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use cairnstat_table::{Frame, ReadOptions, Sheet};
use serde::de::DeserializeOwned;

use crate::input::Plan;
use crate::{ColumnOptions, Error, Result};

/// A second table that an option names.
#[derive(Clone, Debug)]
pub enum SideTable {
    /// In a file, which is read with every choice left to the reader.
    File(PathBuf),
    /// In memory.
    Frame(Frame<'static>),
}

impl From<OsString> for SideTable {
    fn from(path: OsString) -> Self {
        Self::File(path.into())
    }
}

impl SideTable {
    pub(crate) fn open(&self) -> Result<Sheet<'_>> {
        Ok(match self {
            Self::File(path) => Sheet::open(path, &ReadOptions::default()),
            Self::Frame(frame) => Sheet::from_frame(frame.clone()),
        }?)
    }

    /// A plan for all its columns of numbers.
    pub(crate) fn plan(&self) -> Result<Plan<'_>> {
        Plan::new(self.open()?, &ColumnOptions::default(), Vec::new())
    }
}

/// A result that was saved as JSON.
pub(crate) fn stored<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let text = std::fs::read(path)
        .map_err(|error| Error::new(format!("cannot open {}: {}", path.display(), error.kind())))?;
    serde_json::from_slice(&text).map_err(|error| {
        Error::new(format!("{} is not such a result as --json prints: {error}", path.display()))
    })
}
