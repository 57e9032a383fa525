//! Second tables, which options name.

use std::path::PathBuf;

use cairnstat_table::{Frame, Holds, ReadOptions, Sheet};

use crate::input::Plan;
use crate::{ColumnOptions, Result};

/// A second table that an option names.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[expect(clippy::large_enum_variant, reason = "an analysis has at most a few")]
pub enum SideTable {
    /// In a file.
    File(PathBuf),
    /// In memory.
    Frame(Frame<'static>),
    /// One of those, with what the user said of it.
    With(Box<(SideTable, ReadOptions, ColumnOptions)>),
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
            Self::Frame(frame) => Sheet::from_frame(frame.clone(), reading)?,
            Self::With(parts) => return parts.0.open_with(&parts.1, &parts.2, holds),
        };
        columns.reshape(sheet, holds)
    }

    pub(crate) fn plan(&self, holds: Holds) -> Result<Plan<'_>> {
        let (sheet, columns) = self.open(holds)?;
        Plan::of_reshaped(sheet, &columns.choice(holds))
    }
}
