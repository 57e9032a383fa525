//! An opened file: its columns are known, and its rows are still to be read.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::error::{quoted, refuse};
use crate::text::TextBody;
use crate::{Error, ReadOptions, Result, Table};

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
    /// Whether a row may stop early, as in a lower triangle. Its last cells are then missing.
    pub short_rows: bool,
}

/// An opened table.
pub struct Sheet<'a> {
    columns: Vec<Column>,
    notes: Vec<String>,
    date_format: Option<String>,
    body: TextBody<'a>,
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

    /// Reads as far as it takes to know the columns.
    pub fn from_reader(reader: impl Read + Send + 'a, options: &ReadOptions) -> Result<Self> {
        let mut notes = Vec::new();
        let (columns, body) = TextBody::open(Box::new(reader), options, &mut notes)?;
        let mut names = std::collections::HashSet::new();
        if let Some(repeated) =
            columns.iter().find(|column| !column.unnamed && !names.insert(&column.name))
        {
            refuse!("two columns are named {}; give each its own name", quoted(&repeated.name));
        }
        Ok(Self { columns, notes, date_format: options.date_format.clone(), body })
    }

    /// The columns.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The spelling of dates, if one was given.
    pub fn date_format(&self) -> Option<&str> {
        self.date_format.as_deref()
    }

    /// The position of the column with this name, in any letter case, or this number from 1.
    pub fn find(&self, name: &str) -> Result<usize> {
        let names = || self.columns.iter().map(|column| column.name.as_str());
        let found = (names().position(|other| other == name))
            .or_else(|| {
                names().position(|other| other.to_lowercase() == name.trim().to_lowercase())
            })
            .or_else(|| {
                name.parse::<usize>().ok()?.checked_sub(1).filter(|&j| j < self.columns.len())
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
        let first = &self.columns[0];
        match choice {
            Some(choice) if choice.eq_ignore_ascii_case("none") => Ok(None),
            Some(name) => self.find(name).map(Some),
            None => Ok((matches!(first.kind, Kind::Text | Kind::Dates)
                || first.unnamed
                || is_label_header(&first.name))
            .then_some(0)),
        }
    }

    /// Reads every row.
    pub fn read(self, selection: &Selection) -> Result<Table<'a>> {
        let names: Vec<String> =
            selection.categories.iter().map(|&j| self.columns[j].name.clone()).collect();
        let mut table = Table::default();
        self.read_in_parts(selection, |mut part| match table.try_append(&mut part) {
            true => Ok(()),
            false => Err(Error(format!(
                "{}: the table no longer fits in memory; use fewer rows or columns",
                part.row_name(0)
            ))),
        })?;
        table.code_categories(names);
        table.drop_totals();
        Ok(table)
    }

    /// Reads the rows in order, a few megabytes at a time, for a file that may not fit in memory.
    /// The first part carries the notes.
    pub fn read_in_parts<E: From<Error>>(
        mut self,
        selection: &Selection,
        mut take: impl FnMut(Table<'a>) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        if selection.numbers.is_empty()
            && selection.categories.is_empty()
            && selection.texts.len() < 2
        {
            let all = self.list(0..self.columns.len());
            return Err(Error(format!("there is no column of numbers among {all}; check --delimiter, --decimal and --labels")).into());
        }
        let mut is_empty = true;
        while let Some(parts) = self.body.next_parts(&self.columns, selection)? {
            for part in parts.into_iter().filter(|part| !part.lines.is_empty()) {
                let columns =
                    selection.numbers.iter().map(|&j| self.columns[j].name.clone()).collect();
                let label_column = selection.labels.map(|j| self.columns[j].name.clone());
                take(Table {
                    columns,
                    label_column,
                    notes: std::mem::take(&mut self.notes),
                    ..part
                })?;
                is_empty = false;
            }
        }
        if is_empty { Err(crate::text::no_rows().into()) } else { Ok(()) }
    }
}

pub(crate) fn is_label_header(name: &str) -> bool {
    ["id", "name", "label"].iter().any(|known| known.eq_ignore_ascii_case(name))
}
