//! Why a table cannot be read or written, and what would settle it.

use std::fmt;

/// A result whose error is [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

/// An option with its value.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Setting {
    /// Its name in Rust and Python, such as `date_format`.
    pub name: &'static str,
    /// Its value, or the items of its list. A switch has none.
    pub values: Vec<String>,
}

/// As on the command line, ready to be pasted into a shell.
impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "--{}", self.name.replace('_', "-"))?;
        if self.values.is_empty() {
            return Ok(());
        }
        write!(f, " {}", Self::for_shell(&self.values.join(",")))
    }
}

impl Setting {
    /// `word`, in quotes if a shell would change it.
    pub fn for_shell(word: &str) -> String {
        if word.chars().all(|c| c.is_alphanumeric() || "%+,-./:=_".contains(c)) {
            return word.into();
        }
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

/// A problem with its place, and the ways out. It prints with the command line's options.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    problem: String,
    /// What can be done to the data themselves.
    mending: Option<&'static str>,
    ways: Vec<Vec<Setting>>,
    is_too_large: bool,
}

impl Error {
    /// An error that states `problem`, place first.
    pub fn new(problem: impl Into<String>) -> Self {
        Self { problem: problem.into(), mending: None, ways: Vec::new(), is_too_large: false }
    }

    /// The same error, with advice on mending the data.
    #[must_use]
    pub fn mend(self, advice: &'static str) -> Self {
        Self { mending: Some(advice), ..self }
    }

    /// The same error, with one more way out: giving an option these `values`.
    #[must_use]
    pub fn way<T: ToString>(
        mut self,
        name: &'static str,
        values: impl IntoIterator<Item = T>,
    ) -> Self {
        self.ways.push(Vec::new());
        self.and(name, values)
    }

    /// The same error, with one more way out: turning on a switch.
    #[must_use]
    pub fn flag(mut self, name: &'static str) -> Self {
        self.ways.push(vec![Setting { name, values: Vec::new() }]);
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
        if let (Some(way), false) = (self.ways.last_mut(), values.is_empty()) {
            way.push(Setting { name, values });
        }
        self
    }

    /// The same error, with its way out in place of all others.
    pub(crate) fn only_way(mut self, name: &'static str, value: impl ToString) -> Self {
        self.ways.clear();
        self.way(name, [value])
    }

    /// The ways out. The settings of each go together.
    pub fn ways(&self) -> &[Vec<Setting>] {
        &self.ways
    }

    /// Whether the table would not fit in memory.
    pub fn is_too_large(&self) -> bool {
        self.is_too_large
    }

    /// The message, with each way out as `spell` writes it.
    pub fn describe(&self, spell: &dyn Fn(&[Setting]) -> String) -> String {
        let ways: Vec<String> = self.ways.iter().map(|way| spell(way)).collect();
        let options = (!ways.is_empty()).then(|| format!("give {}", ways.join(" or ")));
        let remedies: Vec<&str> = self.mending.into_iter().chain(options.as_deref()).collect();
        match remedies.is_empty() {
            true => self.problem.clone(),
            false => format!("{}; {}", self.problem, remedies.join(", or ")),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let spell = |way: &[Setting]| Vec::from_iter(way.iter().map(Setting::to_string)).join(" ");
        f.write_str(&self.describe(&spell))
    }
}

impl std::error::Error for Error {}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::new(format!("the input cannot be read: {error}"))
    }
}

impl From<cairnstat_linalg_core::Error> for Error {
    fn from(error: cairnstat_linalg_core::Error) -> Self {
        let is_too_large = error.kind() == cairnstat_linalg_core::ErrorKind::TooLarge;
        Self { is_too_large, ..Self::new(error.to_string()) }
    }
}

/// An [`Error`] with a formatted problem.
macro_rules! problem {
    ($($message:tt)*) => {
        $crate::Error::new(format!($($message)*))
    };
}

/// Returns an [`Error`] whose message has its own remedy.
macro_rules! refuse {
    ($($message:tt)*) => {
        return Err($crate::error::problem!($($message)*))
    };
}
pub(crate) use {problem, refuse};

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
