//! Errors in the user's terms: lines, labels and options in place of indices.

use std::fmt;

use cairnstat::ErrorKind;
use cairnstat_linalg_core::Naming;
use cairnstat_table::Table;

/// A result whose error is [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

/// Why an analysis was refused. Options are named as on the command line, as in `--cut`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

impl Error {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Setting, message: message.into() }
    }

    /// The same error, about the file that `option` names.
    pub(crate) fn within(self, option: &str) -> Self {
        Self { message: format!("{option}: {}", self.message), ..self }
    }

    /// The same error, with a `detail` after it.
    pub(crate) fn adding(&self, detail: &str) -> Self {
        Self { message: format!("{} ({detail})", self.message), kind: self.kind }
    }

    /// The kind of fault.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl From<cairnstat_table::Error> for Error {
    fn from(error: cairnstat_table::Error) -> Self {
        Self { kind: ErrorKind::Shape, message: error.to_string() }
    }
}

struct Names<'a>(&'a Table<'a>);

impl Naming for Names<'_> {
    fn row(&self, index: usize) -> String {
        self.0.row_name(index)
    }

    fn column(&self, index: usize) -> String {
        self.0.column_name(index)
    }

    fn setting(&self, name: &str) -> String {
        format!("--{}", name.replace('_', "-"))
    }
}

/// Puts a table's names on a numeric crate's error.
pub(crate) trait Named<T> {
    fn named(self, table: &Table) -> Result<T>;
}

impl<T> Named<T> for cairnstat::Result<T> {
    fn named(self, table: &Table) -> Result<T> {
        self.map_err(|error| Error { kind: error.kind(), message: error.describe(&Names(table)) })
    }
}

/// Fails if `option` was `given` although it has no effect, as `because` says.
pub(crate) fn refuse_unused(given: bool, option: &str, because: &str) -> Result<()> {
    if given {
        Err(Error::new(format!("{option}: it does not apply, because {because}; leave it out")))
    } else {
        Ok(())
    }
}
