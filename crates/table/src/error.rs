//! Why a table cannot be read or analysed, and what would settle it.

use std::fmt;
use std::ops::Deref;

use cairnstat_linalg_core::{self as core, ErrorKind, Naming, Place};

use crate::message::{Location, Message, Setting, Words};

/// A result whose error is [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

/// A refusal in the user's terms: lines, labels and options in place of indices. It derefs to its
/// [`Message`], which any [`Vocabulary`](crate::Vocabulary) can spell.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: Box<Message>,
}

impl Error {
    /// An error in the shape of the input that states `problem`.
    pub fn new(problem: impl Into<Words>) -> Self {
        let message = Message { problem: problem.into(), ..Message::default() };
        Self { kind: ErrorKind::Shape, message: message.into() }
    }

    /// An error in the option of this `name`.
    pub fn option(name: &'static str, problem: impl Into<Words>) -> Self {
        let mut error = Self::new(problem).of_kind(ErrorKind::Setting);
        error.message.location = Location::Option(name);
        error
    }

    /// The option of this `name` was given although it has no effect, as `because` says.
    pub fn unused(name: &'static str, because: &'static str) -> Self {
        Self::option(name, Words::from("it does not apply, because ") + because)
            .mend("leave it out")
    }

    /// A numeric crate's `error`, with its rows and columns named by `names`.
    pub fn named(error: &core::Error, names: &dyn Naming) -> Self {
        let location = match *error.place() {
            Place::Setting(name) => Location::Option(name),
            ref place => place.name(names).map_or(Location::Input, Location::Data),
        };
        let message = Message {
            location,
            problem: error.problem().to_owned().into(),
            advice: Words::marked(error.remedy()),
            ..Message::default()
        };
        Self { kind: error.kind(), message: message.into() }
    }

    /// The kind of fault.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The same error, of another `kind`.
    #[must_use]
    pub fn of_kind(self, kind: ErrorKind) -> Self {
        Self { kind, ..self }
    }

    /// The same error, in the lines, rows or columns of this `name`.
    #[must_use]
    pub fn at(mut self, name: String) -> Self {
        self.message.location = Location::Data(name);
        self
    }

    /// The same error, in the table or saved result that `option` names, unless it is in one already.
    #[must_use]
    pub fn within(mut self, option: &'static str) -> Self {
        self.message.side.get_or_insert(option);
        self
    }

    /// The same error, with what can be done about it.
    #[must_use]
    pub fn mend(mut self, advice: impl Into<Words>) -> Self {
        self.message.advice = advice.into();
        self
    }

    /// The same error, for a caller whose options go by other names than a numeric crate's arguments.
    /// Each pair is that crate's name, and then the caller's.
    #[must_use]
    pub fn renaming(mut self, names: &[(&str, &'static str)]) -> Self {
        for (from, to) in names {
            self.message.rename(from, to);
        }
        self
    }

    /// The same error, with a `detail` after its problem.
    #[must_use]
    pub fn adding(mut self, detail: impl Into<Words>) -> Self {
        self.message.problem = std::mem::take(&mut self.message.problem) + detail;
        self
    }

    /// The same error, with one more way out: giving an option these `values`.
    #[must_use]
    pub fn way<T: ToString>(
        mut self,
        name: &'static str,
        values: impl IntoIterator<Item = T>,
    ) -> Self {
        self.message.ways.push(Vec::new());
        self.and(name, values)
    }

    /// The same error, with one more way out: turning on a switch.
    #[must_use]
    pub fn flag(mut self, name: &'static str) -> Self {
        self.message.ways.push(vec![Setting { name, values: Vec::new() }]);
        self
    }

    /// The same error, with one more option in its last way out, unless there are no `values`.
    #[must_use]
    pub fn and<T: ToString>(
        mut self,
        name: &'static str,
        values: impl IntoIterator<Item = T>,
    ) -> Self {
        let values: Vec<String> = values.into_iter().map(|value| value.to_string()).collect();
        if let (Some(way), false) = (self.message.ways.last_mut(), values.is_empty()) {
            way.push(Setting { name, values });
        }
        self
    }

    /// The same error, with its way out in place of all others.
    pub(crate) fn only_way(mut self, name: &'static str, value: impl ToString) -> Self {
        self.message.ways.clear();
        self.way(name, [value])
    }
}

impl Deref for Error {
    type Target = Message;

    fn deref(&self) -> &Message {
        &self.message
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.message.fmt(f)
    }
}

impl std::error::Error for Error {}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::new(format!("the input cannot be read: {error}"))
    }
}

impl From<core::Error> for Error {
    fn from(error: core::Error) -> Self {
        struct Indices;
        impl Naming for Indices {}
        Self::named(&error, &Indices)
    }
}

/// An [`Error`] with a formatted problem.
macro_rules! problem {
    ($($message:tt)*) => {
        $crate::Error::new(format!($($message)*))
    };
}
pub(crate) use problem;

pub(crate) fn no_rows() -> Error {
    Error::new("there are no rows of data").mend("supply at least one")
}

/// The user's text in quotes, shortened and with control characters made visible.
pub(crate) fn quoted(text: &str) -> String {
    const LONGEST: usize = 60;
    let shown: String =
        text.chars().take(LONGEST).map(|c| if c.is_control() { '\u{fffd}' } else { c }).collect();
    format!("\"{shown}{}\"", if text.chars().count() > LONGEST { "..." } else { "" })
}

/// Names in quotes, cut short if they are many.
pub(crate) fn listed<T: AsRef<str>>(names: impl IntoIterator<Item = T>) -> String {
    cairnstat_linalg_core::list(names.into_iter().map(|name| quoted(name.as_ref())), ", ")
}
