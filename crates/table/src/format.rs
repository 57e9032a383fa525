//! The kinds of source.

use serde::{Deserialize, Serialize};

/// What a table came as.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Format {
    /// Delimited text.
    Text,
    /// A distance matrix in PHYLIP's format.
    Phylip,
    /// A sheet of a workbook.
    Workbook,
    /// A NumPy array.
    Npy,
    /// A Parquet file.
    Parquet,
    /// An array or a data frame in memory.
    #[default]
    Frame,
}

impl Format {
    pub(crate) fn noun(self) -> &'static str {
        match self {
            Self::Text => "text",
            Self::Phylip => "a PHYLIP matrix",
            Self::Workbook => "a workbook",
            Self::Npy => "an npy file",
            Self::Parquet => "a Parquet file",
            Self::Frame => "a frame",
        }
    }
}
