//! What an analysis asks of a table's columns.

/// What an analysis takes a table to be.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Holds {
    /// A row for each object, and a column for each variable.
    #[default]
    Points,
    /// The same, where 0 means that there is none.
    Abundances,
    /// The same, where columns of text are variables too.
    Mixed,
    /// A row for each date, and a column for each asset.
    Assets,
    /// A row for each date, of which a few columns are wanted.
    Series,
    /// A few columns of values.
    Values,
    /// A symmetric matrix, or one triangle of it.
    Symmetric,
    /// A matrix of distances that differ by direction.
    Directed,
    /// A matrix of counts.
    Counts,
}

impl Holds {
    /// Whether its rows and columns are the same objects.
    pub fn is_matrix(self) -> bool {
        matches!(self, Self::Symmetric | Self::Directed | Self::Counts)
    }
}

/// What the user said of the columns, each by its name or its number from 1.
#[derive(Clone, Copy, Debug, Default)]
pub struct Choice<'a> {
    /// What the table is taken to be.
    pub holds: Holds,
    /// The column of labels, or `none`.
    pub labels: Option<&'a str>,
    /// The only columns to use.
    pub columns: &'a [String],
    /// Columns to leave out.
    pub exclude: &'a [String],
    /// Columns of numbers that are codes of categories.
    pub categories: &'a [String],
    /// Columns that have another use, by position.
    pub reserved: &'a [usize],
}
