//! What the user should know of a valid result.

use std::fmt;
use std::ops::Deref;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::message::{Flags, Location, Message, Words};

/// What a warning is about, for programs that react to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum WarningKind {
    /// How the table was read.
    Reading,
    /// Rows, columns or assets that took no part.
    LeftOut,
    /// Data that may be wrong, and were used as they are.
    Suspect,
    /// A result that may mislead.
    Fit,
    /// Not known, since it was read back from its text.
    Stored,
}

/// A result is valid, but may not be what the user had in mind. It derefs to its [`Message`], and is
/// stored as that message's text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning {
    kind: WarningKind,
    message: Message,
}

impl Warning {
    /// A warning that states `problem`.
    pub fn new(kind: WarningKind, problem: impl Into<Words>) -> Self {
        Self { kind, message: Message { problem: problem.into(), ..Message::default() } }
    }

    /// The same warning, about the lines, rows or columns of this `name`.
    #[must_use]
    pub fn at(mut self, name: String) -> Self {
        self.message.location = Location::Data(name);
        self
    }

    /// The same warning, with what can be done about it.
    #[must_use]
    pub fn mend(mut self, advice: impl Into<Words>) -> Self {
        self.message.advice = advice.into();
        self
    }

    /// The same warning, about the table that `option` names.
    #[must_use]
    pub fn within(mut self, option: &'static str) -> Self {
        self.message.side = Some(option);
        self
    }

    /// What it is about.
    pub fn kind(&self) -> WarningKind {
        self.kind
    }
}

impl Deref for Warning {
    type Target = Message;

    fn deref(&self) -> &Message {
        &self.message
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.message.fmt(f)
    }
}

impl Serialize for Warning {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(&self.describe(&Flags))
    }
}

impl<'de> Deserialize<'de> for Warning {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        String::deserialize(from).map(|text| Self::new(WarningKind::Stored, text))
    }
}
