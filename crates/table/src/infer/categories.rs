//! Categories: which texts are missing, and which are the same.

use crate::{Format, LetterCase, ReadOptions, cell};

/// How the texts of one table are compared.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Comparison {
    /// Whether they were typed or spelled in a file of text, and not kept as values by a program.
    is_spelled: bool,
    letter_case: Option<LetterCase>,
    na: Vec<String>,
}

impl Comparison {
    pub(crate) fn new(format: Format, options: &ReadOptions) -> Self {
        Self {
            is_spelled: format == Format::Text,
            letter_case: options.letter_case,
            na: options.na.clone(),
        }
    }

    /// The same, with what the user said of `other` where nothing was said of this.
    pub(crate) fn or(&self, other: &Self) -> Self {
        Self { letter_case: self.letter_case.or(other.letter_case), ..self.clone() }
    }

    pub(crate) fn is_missing(&self, text: &str) -> bool {
        let by_default =
            || self.is_spelled && cell::is_missing(text) && !text.eq_ignore_ascii_case("none");
        text.is_empty()
            || if self.na.is_empty() { by_default() } else { self.na.iter().any(|na| na == text) }
    }

    /// What `text` is when it differs from another only by letter case, or `None` if that is ambiguous.
    pub(crate) fn letter_case(&self, text: &str) -> Option<LetterCase> {
        let is_answer = text.len() > 1 && cell::boolean(text).is_some();
        match self.is_spelled {
            true if is_answer => Some(LetterCase::Ignore),
            true => self.letter_case,
            false => self.letter_case.or(Some(LetterCase::Keep)),
        }
    }
}
