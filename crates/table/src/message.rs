//! What an error and a warning share: a place, a problem and a remedy, with options kept as options
//! until a caller spells them.

use std::fmt;
use std::ops::Add;

/// An option with its value.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Setting {
    /// Its name in Rust and Python, such as `date_format`.
    pub name: &'static str,
    /// Its value, or the items of its list. A switch has none.
    pub values: Vec<String>,
}

/// How a caller spells options.
pub trait Vocabulary {
    /// The option of this `name`.
    fn option(&self, name: &str) -> String {
        format!("`{name}`")
    }

    /// Settings that go together, for the first table or for the one that the option `side` names.
    fn way(&self, settings: &[Setting], side: Option<&str>) -> String {
        let spell = |Setting { name, values }: &Setting| match &values[..] {
            [] => self.option(name),
            values => format!("{} as {}", self.option(name), values.join(", ")),
        };
        let of_side = side.map_or(String::new(), |side| format!(" for {}", self.option(side)));
        Vec::from_iter(settings.iter().map(spell)).join(" and ") + &of_side
    }
}

/// Options by the names of their fields, as `Display` prints them.
struct Fields;

impl Vocabulary for Fields {}

/// Options as on the command line, ready to be pasted into a shell. JSON spells them so too.
#[derive(Clone, Copy, Debug)]
pub struct Flags;

impl Vocabulary for Flags {
    fn option(&self, name: &str) -> String {
        format!("--{}", name.replace('_', "-"))
    }

    fn way(&self, settings: &[Setting], side: Option<&str>) -> String {
        let spell = |Setting { name, values }: &Setting| {
            let value = values.join(",");
            match side {
                None if values.is_empty() => self.option(name),
                None => format!("{} {}", self.option(name), for_shell(&value)),
                Some(side) => {
                    let option = format!("{side}:{name}").replace('_', "-");
                    let equals = if values.is_empty() { "" } else { "=" };
                    format!("--side {}", for_shell(&format!("{option}{equals}{value}")))
                }
            }
        };
        Vec::from_iter(settings.iter().map(spell)).join(" ")
    }
}

/// `word`, in quotes if a shell would change it.
fn for_shell(word: &str) -> String {
    if word.chars().all(|c| c.is_alphanumeric() || "%+,-./:=_".contains(c)) {
        return word.into();
    }
    format!("'{}'", word.replace('\'', r"'\''"))
}

/// A clause that may name options. In a literal, a name in backquotes is an option. A `String` may hold
/// the user's text, so it is taken as it is. `+` joins them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Words(Vec<Piece>);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Piece {
    Text(String),
    Option(String),
}

impl Words {
    /// The option of this `name`.
    pub fn option(name: &str) -> Self {
        Self(vec![Piece::Option(name.into())])
    }

    /// `text`, in which each name in backquotes is an option.
    pub(crate) fn marked(text: &str) -> Self {
        let piece = |(k, piece): (usize, &str)| match k % 2 {
            0 => Piece::Text(piece.into()),
            _ => Piece::Option(piece.into()),
        };
        Self(text.split('`').enumerate().map(piece).collect())
    }

    fn spell(&self, vocabulary: &dyn Vocabulary) -> String {
        let spell = |piece: &Piece| match piece {
            Piece::Text(text) => text.clone(),
            Piece::Option(name) => vocabulary.option(name),
        };
        self.0.iter().map(spell).collect()
    }
}

impl From<&'static str> for Words {
    fn from(literal: &'static str) -> Self {
        Self::marked(literal)
    }
}

impl From<String> for Words {
    fn from(text: String) -> Self {
        Self(vec![Piece::Text(text)])
    }
}

impl<T: Into<Self>> Add<T> for Words {
    type Output = Self;

    fn add(mut self, more: T) -> Self {
        self.0.extend(more.into().0);
        self
    }
}

/// What a message is about.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Location {
    /// The input as a whole.
    #[default]
    Input,
    /// An option, by its name in Rust and Python.
    Option(&'static str),
    /// Lines, rows or columns as the user knows them, such as `line 9 ("Kookmin"), column "npl"`.
    Data(String),
}

/// The parts of an [`Error`](crate::Error) or a [`Warning`](crate::Warning).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Message {
    pub(crate) location: Location,
    pub(crate) problem: Words,
    /// What can be done, besides taking one of the `ways`.
    pub(crate) advice: Words,
    pub(crate) ways: Vec<Vec<Setting>>,
    pub(crate) side: Option<&'static str>,
}

impl Message {
    pub(crate) fn rename(&mut self, from: &str, to: &'static str) {
        if matches!(self.location, Location::Option(name) if name == from) {
            self.location = Location::Option(to);
        }
        for piece in &mut self.advice.0 {
            if matches!(piece, Piece::Option(name) if name == from) {
                *piece = Piece::Option(to.into());
            }
        }
    }

    /// What it is about.
    pub fn location(&self) -> &Location {
        &self.location
    }

    /// The option that names the table or saved result in question, unless it is the first table.
    pub fn side(&self) -> Option<&'static str> {
        self.side
    }

    /// The options that would settle it. The settings of each way go together.
    pub fn ways(&self) -> &[Vec<Setting>] {
        &self.ways
    }

    /// Its side and location in words, if it has either.
    pub fn place(&self, vocabulary: &dyn Vocabulary) -> Option<String> {
        let location = match &self.location {
            Location::Input => None,
            Location::Option(name) => Some(vocabulary.option(name)),
            Location::Data(name) => Some(name.clone()),
        };
        let side = self.side.map(|side| vocabulary.option(side));
        side.into_iter().chain(location).reduce(|side, location| format!("{side}: {location}"))
    }

    /// What is wrong, or worth knowing.
    pub fn problem(&self, vocabulary: &dyn Vocabulary) -> String {
        self.problem.spell(vocabulary)
    }

    /// What can be done about it, if anything.
    pub fn remedy(&self, vocabulary: &dyn Vocabulary) -> Option<String> {
        let advice = Some(self.advice.spell(vocabulary)).filter(|advice| !advice.is_empty());
        let ways = Vec::from_iter(self.ways.iter().map(|way| vocabulary.way(way, self.side)));
        let ways = (!ways.is_empty()).then(|| format!("give {}", ways.join(" or ")));
        advice.into_iter().chain(ways).reduce(|advice, ways| format!("{advice}, or {ways}"))
    }

    /// All of it, as `place: problem; remedy`.
    pub fn describe(&self, vocabulary: &dyn Vocabulary) -> String {
        let place = self.place(vocabulary).map_or(String::new(), |place| place + ": ");
        let remedy = self.remedy(vocabulary).map_or(String::new(), |remedy| format!("; {remedy}"));
        place + &self.problem(vocabulary) + &remedy
    }
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.describe(&Fields))
    }
}
