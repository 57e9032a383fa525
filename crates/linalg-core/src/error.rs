//! The one error type: what is wrong, where, and what to do about it.

use std::fmt;

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The kind of fault, for programs that react to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Too few values, or values in the wrong shape.
    Shape,
    /// A value is missing (NaN) or infinite.
    NotFinite,
    /// A value is outside the range that its role allows.
    OutOfRange,
    /// A matrix that must be symmetric is not.
    Asymmetric,
    /// The data do not vary enough for what was asked.
    Degenerate,
    /// A summary has not kept the detail that was asked of it.
    TooCoarse,
    /// A setting is invalid, or does not go with the input.
    Setting,
    /// The job needs more memory than the machine has.
    TooLarge,
    /// The caller's [`Control`](crate::Control) stopped the job.
    Cancelled,
}

/// Where in the input a fault lies. Indices count from 0.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Place {
    /// The input as a whole.
    Input,
    /// An argument or option, by its Rust name.
    Setting(&'static str),
    /// One object, observation or value.
    Row(usize),
    /// One variable or asset.
    Column(usize),
    /// One entry: row, then column.
    Cell(usize, usize),
    /// The distance between two objects.
    Pair(usize, usize),
    /// Several variables or assets.
    Columns(Vec<usize>),
    /// Groups of objects.
    Groups(Vec<Vec<usize>>),
}

impl Place {
    /// The place in words, unless it is the input as a whole.
    pub fn name(&self, names: &dyn Naming) -> Option<String> {
        let rows = |rows: &[usize]| list(rows.iter().map(|&i| names.row(i)), ", ");
        Some(match *self {
            Self::Input => return None,
            Self::Setting(name) => names.setting(name),
            Self::Row(i) => names.row(i),
            Self::Column(j) => names.column(j),
            Self::Cell(i, j) => format!("{}, {}", names.row(i), names.column(j)),
            Self::Pair(i, j) => format!("between {} and {}", names.row(i), names.row(j)),
            Self::Columns(ref columns) => list(columns.iter().map(|&j| names.column(j)), ", "),
            Self::Groups(ref groups) => {
                list(groups.iter().map(|group| format!("[{}]", rows(group))), " and ")
            }
        })
    }
}

/// Names for the indices in a [`Place`], so that a caller with labels can show them.
pub trait Naming {
    /// The name of a row, such as `row 3`.
    fn row(&self, index: usize) -> String {
        format!("row {index}")
    }

    /// The name of a column, such as `column 3`.
    fn column(&self, index: usize) -> String {
        format!("column {index}")
    }

    /// The name by which the user knows a setting.
    fn setting(&self, name: &str) -> String {
        format!("`{name}`")
    }
}

/// Bad input or a refused job. It prints as `place: problem; remedy`.
#[derive(Clone, Debug, PartialEq)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug, PartialEq)]
struct Details {
    kind: ErrorKind,
    place: Place,
    problem: String,
    remedy: String,
}

impl Error {
    /// An error from its parts. `problem` and `remedy` are lower-case clauses without indices.
    /// In the remedy, a name in backquotes is a setting.
    #[cold]
    pub fn new(
        kind: ErrorKind,
        place: Place,
        problem: impl Into<String>,
        remedy: impl Into<String>,
    ) -> Self {
        Self(Box::new(Details { kind, place, problem: problem.into(), remedy: remedy.into() }))
    }

    /// Input that is too short or has the wrong shape.
    pub fn shape(problem: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self::new(ErrorKind::Shape, Place::Input, problem, remedy)
    }

    /// A setting that cannot be used.
    pub fn setting(
        name: &'static str,
        problem: impl Into<String>,
        remedy: impl Into<String>,
    ) -> Self {
        Self::new(ErrorKind::Setting, Place::Setting(name), problem, remedy)
    }

    /// A NaN or an infinity where a number is needed.
    pub fn not_finite(place: Place, value: f64) -> Self {
        let problem = if value.is_nan() { "the value is missing" } else { "the value is infinite" };
        Self::new(
            ErrorKind::NotFinite,
            place,
            problem,
            "put a finite number there, or remove the row",
        )
    }

    /// A result that would not fit in an `f64`.
    pub fn overflow(what: &str) -> Self {
        let problem = format!("{what} would be beyond the range of 64-bit numbers");
        Self::new(ErrorKind::OutOfRange, Place::Input, problem, "express the data in other units")
    }

    /// The kind of fault.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Where the fault lies.
    pub fn place(&self) -> &Place {
        &self.0.place
    }

    /// What is wrong there.
    pub fn problem(&self) -> &str {
        &self.0.problem
    }

    /// What to do about it. A name in backquotes is a setting.
    pub fn remedy(&self) -> &str {
        &self.0.remedy
    }

    /// The same error at another place, for a caller that passed on a part of its input.
    #[must_use]
    pub fn at(mut self, place: Place) -> Self {
        self.0.place = place;
        self
    }

    /// The same error in a wider table, of which the failed call was given only `columns`.
    #[must_use]
    pub fn among_columns(self, columns: &[usize]) -> Self {
        let place = match *self.place() {
            Place::Column(j) => Place::Column(columns[j]),
            Place::Cell(i, j) => Place::Cell(i, columns[j]),
            Place::Columns(ref some) => Place::Columns(some.iter().map(|&j| columns[j]).collect()),
            _ => return self,
        };
        self.at(place)
    }

    /// The same error with other advice, for a caller that knows a better way out.
    #[must_use]
    pub fn with_remedy(mut self, remedy: impl Into<String>) -> Self {
        self.0.remedy = remedy.into();
        self
    }

    /// The message, with rows, columns and settings named by `names`.
    pub fn describe(&self, names: &dyn Naming) -> String {
        let Details { place, problem, remedy, .. } = &*self.0;
        let name_setting = |(k, piece): (usize, &str)| {
            if k % 2 == 1 { names.setting(piece) } else { piece.into() }
        };
        let remedy: String = remedy.split('`').enumerate().map(name_setting).collect();
        match place.name(names) {
            Some(place) => format!("{place}: {problem}; {remedy}"),
            None => format!("{problem}; {remedy}"),
        }
    }
}

/// Items joined by `separator`, cut short if they are many.
pub fn list(mut items: impl Iterator<Item = String>, separator: &str) -> String {
    const MOST: usize = 20;
    let shown = items.by_ref().take(MOST).collect::<Vec<_>>().join(separator);
    match items.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        struct Indices;
        impl Naming for Indices {}
        f.write_str(&self.describe(&Indices))
    }
}

impl std::error::Error for Error {}
