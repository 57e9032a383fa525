//! The record of how a table was read.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::error::{listed, quoted};
use crate::{Decimal, Format, Warning, WarningKind};

/// A column that was not used.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct UnusedColumn {
    /// Its name.
    pub column: String,
    /// Why, such as `text`, `key` or `total`.
    pub reason: Cow<'static, str>,
}

/// Rows that were not used.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PassedOver {
    /// Where they are, such as `lines 1 to 3`.
    pub place: String,
    /// What they are, such as `title`, `comment`, `footer` or `total`.
    pub reason: Cow<'static, str>,
}

/// How a table was read, whether that was said or inferred.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Reading {
    /// What it came as.
    pub format: Format,
    /// The encoding of text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub encoding: Option<Cow<'static, str>>,
    /// The character between its cells, if it has several columns.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delimiter: Option<char>,
    /// Its decimal mark.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decimal: Option<Decimal>,
    /// The sheet of a workbook.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sheet: Option<String>,
    /// Whether the columns had names.
    pub header: bool,
    /// The field that was taken from under stacked headers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    /// The columns of a long table that gave each cell's row, column and value.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub long: Vec<String>,
    /// What the cells were that it did not list, if there were any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub absent: Option<crate::Absent>,
    /// Whether rows and columns changed places.
    pub transposed: bool,
    /// The rows of data.
    pub rows: usize,
    /// The column of labels.
    pub labels: Option<String>,
    /// The columns that were used.
    pub columns: Vec<String>,
    /// The columns that were not.
    pub left_out: Vec<UnusedColumn>,
    /// The columns whose dates gave the rows' order.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub dates: Vec<String>,
    /// How those were spelled, such as `day month year`, unless they were typed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub date_spelling: Option<String>,
    /// The rows that were passed over.
    pub passed_over: Vec<PassedOver>,
    /// The column by which metadata were joined to the rows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metadata_key: Option<String>,
    /// Whether the rows of a matrix take the names of its columns.
    #[serde(skip)]
    pub(crate) has_header_labels: bool,
    /// Whether any labels are kept apart from the columns.
    #[serde(skip)]
    pub(crate) has_index: bool,
    /// What in all this the user should be told at once.
    #[serde(skip)]
    pub(crate) notes: Vec<Warning>,
}

impl Reading {
    /// Records `lines`, which rise, as stretches.
    pub(crate) fn pass_over(&mut self, lines: &[u64], reason: &'static str) {
        let stretches = lines.chunk_by(|a, b| reason != "comment" || a + 1 == *b);
        let places: Vec<String> = stretches
            .map(|stretch| match *stretch {
                [first, .., last] => format!("lines {first} to {last}"),
                _ => format!("line {}", stretch[0]),
            })
            .collect();
        if !places.is_empty() {
            let all = cairnstat_linalg_core::list(places.iter().cloned(), ", ");
            let note = format!("passed over as a {reason}: {all}");
            self.notes.push(Warning::new(WarningKind::LeftOut, note));
        }
        self.passed_over
            .extend(places.into_iter().map(|place| PassedOver { place, reason: reason.into() }));
    }

    pub(crate) fn leave_out(&mut self, column: &str, reason: &'static str) {
        self.left_out.push(UnusedColumn { column: column.into(), reason: reason.into() });
    }

    /// The record in a few sentences.
    pub fn sentences(&self) -> Vec<String> {
        let mut sentences = Vec::from_iter(self.source());
        let labels = match &self.labels {
            Some(name) => format!("Labels are from column {}", quoted(name)),
            None if self.has_header_labels => "Labels are from the header".into(),
            None => format!("Rows are numbered from {}", u8::from(self.format != Format::Frame)),
        };
        if !self.columns.is_empty() {
            let count = counted(self.columns.len(), "column");
            let names = cairnstat_linalg_core::list(self.columns.iter().cloned(), ", ");
            sentences.push(format!("{labels}; data are from {count}: {names}."));
        }
        if !self.dates.is_empty() {
            let spelling = self.date_spelling.as_ref().map(|each| format!(", spelled {each}"));
            let (columns, spelling) = (listed(&self.dates), spelling.unwrap_or_default());
            sentences.push(format!("Dates are from {columns}{spelling}."));
        }
        let joined = |key: &String| format!("Metadata are joined by their column {}.", quoted(key));
        sentences.extend(self.metadata_key.as_ref().map(joined));
        let columns = self.left_out.iter().map(|each| (quoted(&each.column), &each.reason));
        let rows = self.passed_over.iter().map(|each| (each.place.clone(), &each.reason));
        let unused = columns.chain(rows).map(|(what, reason)| format!("{what} ({reason})"));
        let unused = cairnstat_linalg_core::list(unused, ", ");
        sentences.extend((!unused.is_empty()).then(|| format!("Left out: {unused}.")));
        sentences
    }

    /// Those [`sentences`](Self::sentences), unless the table came from a program, which knows all that.
    pub fn sentences_of_file(&self) -> Vec<String> {
        if self.format == Format::Frame { Vec::new() } else { self.sentences() }
    }

    fn source(&self) -> Option<String> {
        let mut parts = vec![match (&self.sheet, &self.encoding) {
            (Some(sheet), _) => format!("sheet {}", quoted(sheet)),
            (_, Some(encoding)) if self.format == Format::Text => format!("{encoding} text"),
            _ => self.format.noun().into(),
        }];
        parts.extend(self.delimiter.map(|delimiter| match delimiter {
            '\t' => "split at tabs".into(),
            ' ' => "split at spaces".into(),
            other => format!("split at \"{other}\""),
        }));
        parts.extend((self.decimal == Some(Decimal::Comma)).then(|| "with decimal commas".into()));
        if matches!(self.format, Format::Text | Format::Workbook) {
            parts.push(if self.header { "with a header" } else { "with no header" }.into());
        }
        parts
            .extend(self.field.as_ref().map(|field| format!("taking the field {}", quoted(field))));
        parts.extend(
            (!self.long.is_empty()).then(|| format!("made wide by {}", listed(&self.long))),
        );
        parts.extend(self.absent.map(|absent| format!("with absent cells as {absent}")));
        parts.extend(self.transposed.then(|| "transposed".into()));
        (self.format != Format::Frame || parts.len() > 1)
            .then(|| format!("Read {} from {}.", counted(self.rows, "row"), parts.join(", ")))
    }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
