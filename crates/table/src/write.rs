//! Writing results: delimited text that a spreadsheet opens safely.

use std::io::{Result, Write};

/// One cell of a result.
#[derive(Clone, Debug, PartialEq)]
pub enum Cell {
    /// A label or a word.
    Text(String),
    /// A measurement.
    Number(f64),
    /// A count or an index.
    Whole(usize),
}

/// A result as rows under a header.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rows {
    /// The columns' names.
    pub header: Vec<String>,
    /// The rows.
    pub rows: Vec<Vec<Cell>>,
}

impl Rows {
    /// The rows as UTF-8 CSV, with every digit of each number. Text that a spreadsheet would run as
    /// a formula gets an apostrophe in front.
    pub fn to_csv(&self) -> Vec<u8> {
        let mut text = Vec::new();
        self.write(&mut text, b',').expect("writing to memory");
        text
    }

    /// Writes the rows as [`to_csv`](Self::to_csv) gives them, with any `delimiter`.
    pub fn write(&self, out: &mut dyn Write, delimiter: u8) -> Result<()> {
        let field = |cell: &Cell| match cell {
            Cell::Text(text) => inert(text),
            Cell::Number(number) => format!("{number:?}"),
            Cell::Whole(count) => count.to_string(),
        };
        delimited(
            out,
            delimiter,
            self.header.iter().map(|name| inert(name)),
            self.rows.iter().map(|row| row.iter().map(field)),
        )
    }
}

/// A matrix with the same labels on both sides.
pub struct Square<'a> {
    /// The labels.
    pub labels: Vec<&'a str>,
    /// The entry in a row and a column.
    pub value: Box<dyn Fn(usize, usize) -> f64 + 'a>,
}

impl Square<'_> {
    /// Writes it as [`Rows::write`] does, a row at a time.
    pub fn write(&self, out: &mut dyn Write, delimiter: u8) -> Result<()> {
        let Self { labels, value } = self;
        let row = |i: usize| {
            let entries = (0..labels.len()).map(move |j| format!("{:?}", value(i, j)));
            [inert(labels[i])].into_iter().chain(entries)
        };
        let header = [""].iter().chain(labels).map(|label| inert(label));
        delimited(out, delimiter, header, (0..labels.len()).map(row))
    }
}

fn delimited(
    out: &mut dyn Write,
    delimiter: u8,
    header: impl Iterator<Item = String>,
    rows: impl Iterator<Item = impl Iterator<Item = String>>,
) -> Result<()> {
    let mut writer = csv::WriterBuilder::new().delimiter(delimiter).flexible(true).from_writer(out);
    // The library's own conversion would hide the kind, such as a closed pipe.
    let unwrapped = |error: csv::Error| match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => std::io::Error::other(format!("{other:?}")),
    };
    writer.write_record(header).map_err(unwrapped)?;
    for row in rows {
        writer.write_record(row).map_err(unwrapped)?;
    }
    writer.flush()
}

fn inert(text: &str) -> String {
    let runs =
        text.trim_start().starts_with(['=', '+', '-', '@']) || text.starts_with(['\t', '\r']);
    if runs && !text.parse().is_ok_and(f64::is_finite) { format!("'{text}") } else { text.into() }
}
