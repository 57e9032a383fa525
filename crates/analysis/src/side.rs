//! Second inputs, which options name: other tables, and saved results.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use cairnstat_table::{Frame, Holds, ReadOptions, Sheet};
use serde::de::DeserializeOwned;

use crate::input::Plan;
use crate::{ColumnOptions, Error, Result};

/// A second table that an option names.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum SideTable {
    /// In a file.
    File(PathBuf),
    /// In memory.
    Frame(Frame<'static>),
    /// One of those, with what the user said of it.
    With(Box<(SideTable, ReadOptions, ColumnOptions)>),
}

impl From<OsString> for SideTable {
    fn from(path: OsString) -> Self {
        Self::File(path.into())
    }
}

impl SideTable {
    /// The same table, to be read with these options.
    #[must_use]
    pub fn with(self, reading: ReadOptions, columns: ColumnOptions) -> Self {
        Self::With(Box::new((self, reading, columns)))
    }

    /// The table in the layout that its options give it, and what they say of its columns.
    pub(crate) fn open(&self, holds: Holds) -> Result<(Sheet<'_>, ColumnOptions)> {
        self.open_with(&ReadOptions::default(), &ColumnOptions::default(), holds)
    }

    fn open_with(
        &self,
        reading: &ReadOptions,
        columns: &ColumnOptions,
        holds: Holds,
    ) -> Result<(Sheet<'_>, ColumnOptions)> {
        let sheet = match self {
            Self::File(path) => Sheet::open(path, reading)?,
            Self::Frame(frame) => Sheet::from_frame_with(frame.clone(), reading)?,
            Self::With(parts) => return parts.0.open_with(&parts.1, &parts.2, holds),
        };
        columns.reshape(sheet, holds)
    }

    pub(crate) fn plan(&self, holds: Holds) -> Result<Plan<'_>> {
        let (sheet, columns) = self.open(holds)?;
        Plan::of_reshaped(sheet, &columns.choice(holds))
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
