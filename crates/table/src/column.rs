//! A table's columns, and the roles in which they are read.

/// What a column holds. For cells of text, it is judged by the first rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// Numbers, or nothing at all.
    Numbers,
    /// Yes and no, or true and false, which are read as 1 and 0.
    Booleans,
    /// Dates.
    Dates,
    /// Anything else.
    Text,
}

impl Kind {
    /// Whether it is read as numbers.
    pub fn is_numeric(self) -> bool {
        matches!(self, Self::Numbers | Self::Booleans)
    }
}

/// One column of a [`Sheet`](crate::Sheet).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Column {
    /// Its header, or its number from 1 if it has none.
    pub name: String,
    /// What it holds.
    pub kind: Kind,
    /// Its categories, lowest first, if they have an order. As numbers, they count from 1.
    pub levels: Option<Vec<String>>,
    /// Whether it is a frame's index, or a header leaves it blank.
    pub(crate) unnamed: bool,
    /// The column of lists that it is a part of.
    pub(crate) list: Option<String>,
    /// Its first cells that are not empty, if it could hold labels or dates.
    pub(crate) sample: Vec<String>,
}

impl Column {
    pub(crate) fn new(name: String, kind: Kind) -> Self {
        Self { name, kind, levels: None, unnamed: false, list: None, sample: Vec::new() }
    }

    /// The number of the level `text`, in any letter case if that leaves no doubt.
    pub(crate) fn level(&self, text: &str) -> Option<f64> {
        let levels = self.levels.as_deref()?;
        let alike = |k: &usize| levels[*k].to_lowercase() == text.to_lowercase();
        let loosely = || {
            let found: Vec<usize> = (0..levels.len()).filter(alike).collect();
            (found.len() == 1).then(|| found[0])
        };
        levels.iter().position(|level| level == text).or_else(loosely).map(|k| k as f64 + 1.0)
    }
}

/// The columns to read, by position. [`Sheet::select`](crate::Sheet::select) infers one.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// Columns of numbers.
    pub numbers: Vec<usize>,
    /// The column of labels.
    pub labels: Option<usize>,
    /// Columns of categories, which are numbered and put after the other numbers.
    pub categories: Vec<usize>,
    /// Other columns to read as text.
    pub texts: Vec<usize>,
    /// Columns that together give each row's date. The rows are put in that order, oldest first.
    pub dates: Vec<usize>,
    /// Columns of numbers, and of categories, to read into a table of their own.
    pub aside: [Vec<usize>; 2],
    /// Columns that are not read although the user did not say so, each with the reason.
    pub left_out: Vec<(usize, &'static str)>,
    /// Whether the user named the columns, so that none is left out as a total.
    pub is_named: bool,
    /// Whether a row may stop early, as in a lower triangle. Its last cells are then missing.
    pub short_rows: bool,
}

impl Selection {
    /// The columns whose cells are kept as text, in the order in which they are stored.
    pub(crate) fn text_columns(&self) -> impl Iterator<Item = usize> {
        self.labels.iter().chain(&self.texts).chain(&self.categories).chain(&self.dates).copied()
    }
}
