//! Errors in the user's terms: lines, labels and options in place of indices.

use std::fmt;

use cairnstat::ErrorKind;
use cairnstat_linalg_core::Naming;
use cairnstat_table::{Setting, Table};

/// A result whose error is [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

/// Why an analysis was refused. Options are named as on the command line, as in `--cut`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    cause: Box<cairnstat_table::Error>,
    /// The option whose file this is about, and whether the ways out are for that file.
    within: Option<(&'static str, bool)>,
}

impl Error {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self::of_kind(ErrorKind::Setting, message)
    }

    pub(crate) fn of_kind(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, ..cairnstat_table::Error::new(message).into() }
    }

    /// The same error, about the saved result that `option` names.
    pub(crate) fn within(self, option: &'static str) -> Self {
        Self { within: self.within.or(Some((option, false))), ..self }
    }

    /// The same error, about the second table that `option` names.
    pub(crate) fn of_side(self, option: &'static str) -> Self {
        Self { within: Some((option, true)), ..self }
    }

    /// The same error, with a `detail` after it.
    pub(crate) fn adding(&self, detail: &str) -> Self {
        Self::of_kind(self.kind, format!("{self} ({detail})"))
    }

    /// The kind of fault.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The ways out of a doubt about a table. The settings of each go together.
    pub fn ways(&self) -> &[Vec<Setting>] {
        self.cause.ways()
    }

    /// The second table that those are for, such as `metadata`, unless they are for the first.
    pub fn side(&self) -> Option<&'static str> {
        self.within.filter(|(_, is_side)| *is_side).map(|(option, _)| option.trim_matches('-'))
    }

    /// The message, with each way out as `spell` writes it.
    pub fn describe(&self, spell: &dyn Fn(&[Setting]) -> String) -> String {
        let place = self.within.map_or(String::new(), |(option, _)| format!("{option}: "));
        place + &self.cause.describe(spell)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let spell = |setting: &Setting| match self.side() {
            None => setting.to_string(),
            Some(side) => {
                let (name, value) = (setting.name.replace('_', "-"), setting.values.join(","));
                format!("--side {}", Setting::for_shell(&format!("{side}:{name}={value}")))
            }
        };
        f.write_str(&self.describe(&|way| Vec::from_iter(way.iter().map(spell)).join(" ")))
    }
}

impl std::error::Error for Error {}

impl From<cairnstat_table::Error> for Error {
    fn from(error: cairnstat_table::Error) -> Self {
        let kind = if error.is_too_large() { ErrorKind::TooLarge } else { ErrorKind::Shape };
        Self { kind, cause: error.into(), within: None }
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
        self.map_err(|error| Error::of_kind(error.kind(), error.describe(&Names(table))))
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
