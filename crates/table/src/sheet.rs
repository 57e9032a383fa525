//! An opened file: its columns are known, and its rows are still to be read.

use std::fs::File;
use std::io::{Cursor, Read};
use std::path::Path;

use crate::error::{quoted, refuse};
use crate::text::TextBody;
use crate::{Error, Frame, ReadOptions, Result, Table, array, workbook};

/// What a column holds, judged by the first rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Numbers, or nothing at all.
    Numbers,
    /// Yes and no, or true and false, which are read as 1 and 0.
    Booleans,
    /// Dates.
    Dates,
    /// Anything else.
    Text,
}

impl Kind {
    /// Whether it is read as numbers.
    pub fn is_numeric(self) -> bool {
        matches!(self, Self::Numbers | Self::Booleans)
    }
}

/// One column of a [`Sheet`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Column {
    /// Its header, or its number from 1 if it has none.
    pub name: String,
    /// What it holds.
    pub kind: Kind,
    /// Whether the file has a header that leaves this column blank.
    pub(crate) unnamed: bool,
}

/// The columns to read, by position.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// Columns of numbers.
    pub numbers: Vec<usize>,
    /// The column of labels.
    pub labels: Option<usize>,
    /// Columns of categories, which are numbered and put after the other numbers.
    pub categories: Vec<usize>,
    /// Other columns to read as text.
    pub texts: Vec<usize>,
    /// Columns of numbers, and of categories, to read into a table of their own.
    pub aside: [Vec<usize>; 2],
    /// Whether a row may stop early, as in a lower triangle. Its last cells are then missing.
    pub short_rows: bool,
}

impl Selection {
    /// The columns whose cells are kept as text, in the order in which they are stored.
    pub(crate) fn text_columns(&self) -> impl Iterator<Item = usize> {
        self.labels.iter().chain(&self.texts).chain(&self.categories).copied()
    }
}

/// An opened table.
pub struct Sheet<'a> {
    columns: Vec<Column>,
    notes: Vec<String>,
    date_format: Option<String>,
    body: Body<'a>,
    /// Whether it came from a program, where rows and columns count from 0, and not from a file.
    is_in_memory: bool,
}

enum Body<'a> {
    Text(TextBody<'a>),
    Frame(Option<Frame<'a>>),
}

impl<'a> Sheet<'a> {
    /// Opens the file at `path`, or standard input for `-`.
    pub fn open(path: &Path, options: &ReadOptions) -> Result<Self> {
        if path == Path::new("-") {
            return Self::from_reader(std::io::stdin(), options);
        }
        let file = File::open(path)
            .map_err(|error| Error(format!("cannot open {}: {}", path.display(), error.kind())))?;
        Self::from_reader(file, options)
    }

    /// Reads as far as it takes to know the columns. The first bytes say whether this is text, a
    /// workbook or a NumPy array, and whether it is compressed with gzip.
    pub fn from_reader(reader: impl Read + Send + 'a, options: &ReadOptions) -> Result<Self> {
        let (mut magic, mut reader) = sniff(Box::new(reader))?;
        if magic.starts_with(b"\x1f\x8b") {
            (magic, reader) = sniff(Box::new(flate2::read::MultiGzDecoder::new(reader)))?;
        }
        let (mut notes, mut options) = (Vec::new(), options.clone());
        if magic.starts_with(b"PK\x03\x04") || magic.starts_with(b"\xd0\xcf\x11\xe0") {
            let mut bytes = Vec::new();
            reader.read_to_end(&mut bytes)?;
            reader = Box::new(Cursor::new(workbook::to_csv(
                &bytes,
                options.sheet.take().as_deref(),
                &mut notes,
            )?));
            (options.delimiter, options.encoding) = (Some(b','), Some("utf-8".into()));
        }
        if options.sheet.is_some() {
            refuse!("--sheet: the input is not a workbook; leave it out");
        }
        let (columns, body) = if magic == b"\x93NUMPY" {
            let frame = array::read(reader)?;
            (frame.columns()?, Body::Frame(Some(frame)))
        } else {
            TextBody::open(reader, &options, &mut notes)
                .map(|(columns, text)| (columns, Body::Text(text)))?
        };
        Self { columns, notes, date_format: options.date_format, body, is_in_memory: false }
            .checked()
    }

    /// A table that is in memory. Its numbers are borrowed if all are chosen.
    pub fn from_frame(frame: Frame<'a>) -> Result<Self> {
        let (columns, body) = (frame.columns()?, Body::Frame(Some(frame)));
        Self { columns, notes: Vec::new(), date_format: None, body, is_in_memory: true }.checked()
    }

    fn checked(self) -> Result<Self> {
        let mut names = std::collections::HashSet::new();
        if let Some(repeated) =
            self.columns.iter().find(|column| !column.unnamed && !names.insert(&column.name))
        {
            refuse!("two columns are named {}; give each its own name", quoted(&repeated.name));
        }
        Ok(self)
    }

    /// The columns.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// Whether the columns' names were read from the file.
    pub fn has_header(&self) -> bool {
        matches!(&self.body, Body::Text(text) if text.has_header())
    }

    /// Whether it was made from a [`Frame`].
    pub fn is_in_memory(&self) -> bool {
        self.is_in_memory
    }

    /// The spelling of dates, if one was given.
    pub fn date_format(&self) -> Option<&str> {
        self.date_format.as_deref()
    }

    /// The position of the column with this name, in any letter case, or in a file this number from 1.
    pub fn find(&self, name: &str) -> Result<usize> {
        let names = || self.columns.iter().map(|column| column.name.as_str());
        let found = (names().position(|other| other == name))
            .or_else(|| {
                names().position(|other| other.to_lowercase() == name.trim().to_lowercase())
            })
            .or_else(|| {
                name.parse::<usize>()
                    .ok()?
                    .checked_sub(1)
                    .filter(|&j| j < self.columns.len() && !self.is_in_memory)
            });
        found.ok_or_else(|| {
            let likeness =
                |other: &str| strsim::jaro_winkler(&other.to_lowercase(), &name.to_lowercase());
            let advice = match names().max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
                Some(closest) if likeness(closest) > 0.8 => {
                    format!("did you mean {}?", quoted(closest))
                }
                _ => format!("the columns are {}", self.list(0..self.columns.len())),
            };
            Error(format!("there is no column {}; {advice}", quoted(name)))
        })
    }

    /// The names of some columns for a message, shortened if they are many.
    pub fn list(&self, columns: impl IntoIterator<Item = usize>) -> String {
        const MOST: usize = 12;
        let names: Vec<String> =
            columns.into_iter().map(|j| quoted(&self.columns[j].name)).collect();
        match names.len() {
            ..=MOST => names.join(", "),
            count => format!("{} and {} more", names[..MOST - 2].join(", "), count + 2 - MOST),
        }
    }

    /// The column of labels: the one named by `choice`, or none for `none`. By default it is the
    /// first, if that holds text or dates, or its header is blank, `id`, `name` or `label`.
    pub fn label_column(&self, choice: Option<&str>) -> Result<Option<usize>> {
        let Some(first) = self.columns.first() else { return Ok(None) };
        match choice {
            Some(choice) if choice.eq_ignore_ascii_case("none") => Ok(None),
            Some(name) => self.find(name).map(Some),
            None if self.is_in_memory => Ok(first.unnamed.then_some(0)),
            None => Ok((matches!(first.kind, Kind::Text | Kind::Dates)
                || first.unnamed
                || is_label_header(&first.name))
            .then_some(0)),
        }
    }

    /// Reads every row.
    pub fn read(self, selection: &Selection) -> Result<Table<'a>> {
        let names = |columns: &[usize]| {
            columns.iter().map(|&j| self.columns[j].name.clone()).collect::<Vec<_>>()
        };
        let (categories, aside_categories, [aside_numbers, _]) =
            (names(&selection.categories), names(&selection.aside[1]), &selection.aside);
        let everything = Selection {
            numbers: [&selection.numbers[..], aside_numbers].concat(),
            categories: [&selection.categories[..], &selection.aside[1]].concat(),
            ..selection.clone()
        };
        self.require_data(selection)?;
        let mut table = Table::default();
        self.read_in_parts(&everything, |mut part| match table.try_append(&mut part) {
            true => Ok(()),
            false => Err(Error(format!(
                "{}: the table no longer fits in memory; use fewer rows or columns",
                part.row_name(0)
            ))),
        })?;
        table.drop_totals();
        table.set_aside(aside_numbers.len(), aside_categories);
        table.code_categories(categories);
        Ok(table)
    }

    fn require_data(&self, selection: &Selection) -> Result<()> {
        if !matches!(&self.body, Body::Frame(Some(frame)) if frame.is_triangle())
            && selection.numbers.is_empty()
            && selection.categories.is_empty()
            && selection.texts.len() < 2
        {
            let remedy = if self.is_in_memory {
                "convert them to a numeric type"
            } else {
                "check --delimiter, --decimal and --labels"
            };
            refuse!(
                "there is no column of numbers among {}; {remedy}",
                self.list(0..self.columns.len())
            );
        }
        Ok(())
    }

    /// Reads the rows in order, a few megabytes at a time, for a file that may not fit in memory.
    /// The first part carries the notes.
    pub fn read_in_parts<E: From<Error>>(
        mut self,
        selection: &Selection,
        mut take: impl FnMut(Table<'a>) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        self.require_data(selection)?;
        let mut is_empty = true;
        let mut take_all = |parts: Vec<Table<'a>>| {
            for part in parts.into_iter().filter(|part| part.n() > 0 || !part.values.is_empty()) {
                let columns =
                    selection.numbers.iter().map(|&j| self.columns[j].name.clone()).collect();
                let label_column = selection.labels.map(|j| self.columns[j].name.clone());
                take(Table {
                    columns,
                    label_column,
                    notes: std::mem::take(&mut self.notes),
                    counts_from_zero: self.is_in_memory,
                    ..part
                })?;
                is_empty = false;
            }
            Ok::<(), E>(())
        };
        match &mut self.body {
            Body::Text(text) => text.read_parts(&self.columns, selection, take_all)?,
            Body::Frame(frame) => {
                let table = frame.take().map(|frame| frame.select(&self.columns, selection));
                take_all(Vec::from_iter(table.transpose()?))?
            }
        }
        if is_empty { Err(crate::text::no_rows().into()) } else { Ok(()) }
    }
}

pub(crate) fn is_label_header(name: &str) -> bool {
    ["id", "name", "label"].iter().any(|known| known.eq_ignore_ascii_case(name))
}

type Bytes<'a> = Box<dyn Read + Send + 'a>;

/// The first bytes, and the reader as if they had not been read.
fn sniff(mut reader: Bytes) -> Result<(Vec<u8>, Bytes)> {
    let mut magic = Vec::new();
    reader.by_ref().take(6).read_to_end(&mut magic)?;
    Ok((magic.clone(), Box::new(Cursor::new(magic).chain(reader))))
}
