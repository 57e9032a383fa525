//! An opened table: its columns are known, and its rows are still to be read.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::error::{listed, no_rows, problem, quoted};
use crate::format::Format;
use crate::infer::categories::Comparison;
use crate::infer::{dates, layouts, totals};
use crate::reading::Reading;
use crate::source::{self, Body};
use crate::{
    Column, Error, Frame, Kind, ReadOptions, Result, Selection, Table, Warning, WarningKind,
};

/// An opened table.
pub struct Sheet<'a> {
    columns: Vec<Column>,
    body: Body<'a>,
    pub(crate) options: ReadOptions,
    pub(crate) reading: Reading,
}

impl<'a> Sheet<'a> {
    /// Opens the file at `path`, or standard input for `-`.
    pub fn open(path: &Path, options: &ReadOptions) -> Result<Self> {
        if path == Path::new("-") {
            return Self::from_reader(std::io::stdin(), options);
        }
        let file = File::open(path)
            .map_err(|error| problem!("cannot open {}: {}", path.display(), error.kind()))?;
        Self::from_reader(file, options)
    }

    /// Reads as far as it takes to know the columns. The first bytes say whether this is text, a
    /// workbook, Parquet or a NumPy array, and whether it is compressed with gzip.
    pub fn from_reader(reader: impl Read + Send + 'a, options: &ReadOptions) -> Result<Self> {
        let mut reading = Reading::default();
        let (columns, body) = source::open(Box::new(reader), options, &mut reading)?;
        reading.header |= matches!(reading.format, Format::Parquet | Format::Phylip);
        Self { columns, body, options: options.clone(), reading }.checked()
    }

    /// A table that is in memory. Its numbers are borrowed if all are chosen. The `options` for text do
    /// not apply.
    pub fn from_frame(frame: Frame<'a>, options: &ReadOptions) -> Result<Self> {
        options.require_use(Format::Frame)?;
        Self::of_frame(frame, options.clone(), Reading { header: true, ..Reading::default() })?
            .checked()
    }

    pub(crate) fn of_frame(
        frame: Frame<'a>,
        options: ReadOptions,
        mut reading: Reading,
    ) -> Result<Self> {
        let (columns, body) = source::of_frame(frame, &options, &mut reading)?;
        Ok(Self { columns, body, options, reading })
    }

    fn checked(self) -> Result<Self> {
        let mut names = HashSet::new();
        if let Some(repeated) =
            self.columns.iter().find(|column| !column.unnamed && !names.insert(&column.name))
        {
            return Err(problem!("two columns are named {}", quoted(&repeated.name))
                .mend("give each its own name"));
        }
        if self.needs_reshaping() { Ok(self) } else { self.with_stated_columns() }
    }

    pub(crate) fn needs_reshaping(&self) -> bool {
        self.options.transpose || !self.options.long.is_empty()
    }

    /// Applies what the options say of particular columns.
    pub(crate) fn with_stated_columns(mut self) -> Result<Self> {
        for ordered in self.options.ordered.clone() {
            let j = self.find(&ordered.column)?;
            (self.columns[j].kind, self.columns[j].levels) = (Kind::Numbers, Some(ordered.levels));
        }
        if let Some(format) = self.options.spelling() {
            let is_typed =
                |j: &usize| matches!(&self.body, Body::Typed(typed) if typed.has_dates(*j));
            let starts_so = |j: &usize| {
                self.columns[*j]
                    .sample
                    .first()
                    .is_some_and(|first| dates::is_spelled(format, first))
            };
            let spelled = || (0..self.columns.len()).filter(|j| !is_typed(j));
            let Some(j) = spelled().find(starts_so) else {
                let likeliest = spelled().find(|&j| self.columns[j].kind == Kind::Dates);
                let example = likeliest.and_then(|j| self.columns[j].sample.first());
                let example = example.map_or(String::new(), |first| {
                    format!(", and the first date is {}", quoted(first))
                });
                return Err(Error::option(
                    "date_format",
                    format!("no column of text is spelled {format}{example}"),
                )
                .mend("correct it, or leave it out"));
            };
            self.columns
                .iter_mut()
                .take(j)
                .filter(|column| column.kind == Kind::Dates)
                .for_each(|column| column.kind = Kind::Text);
            self.columns[j].kind = Kind::Dates;
        }
        Ok(self)
    }

    /// Gives the columns that `table` has as ordered categories the same levels.
    pub fn order_as(&mut self, table: &Table) -> Result<()> {
        for (name, levels) in &table.levels {
            let j = self.find(name)?;
            self.columns[j].levels = Some(levels.clone());
        }
        Ok(())
    }

    /// The columns.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// Whether the columns have names of their own.
    pub fn has_header(&self) -> bool {
        self.reading.header
    }

    /// Whether the first column is a frame's index, or has no name in a header.
    pub fn has_index_column(&self) -> bool {
        self.columns.first().is_some_and(|first| first.unnamed)
    }

    /// What the table came as.
    pub fn format(&self) -> Format {
        self.reading.format
    }

    /// The options that are still to take effect.
    pub fn options(&self) -> &ReadOptions {
        &self.options
    }

    /// Whether the options transpose the table, which they then no longer do. It is for a caller that
    /// gives that a meaning of its own.
    pub fn take_transpose(&mut self) -> bool {
        std::mem::take(&mut self.options.transpose)
    }

    /// The position of the column with this name, in any letter case, or in a file this number from 1.
    pub fn find(&self, name: &str) -> Result<usize> {
        self.find_all(&[name]).map(|found| found[0])
    }

    /// [`find`](Self::find) for each of `names`, in time linear in their number.
    pub fn find_all(&self, names: &[impl AsRef<str>]) -> Result<Vec<usize>> {
        let by_number = |name: &str| {
            let is_counted = |j: &usize| *j < self.columns.len() && self.format() != Format::Frame;
            name.parse::<usize>().ok()?.checked_sub(1).filter(is_counted)
        };
        let find = |(by_name, name): (Option<usize>, &str)| {
            by_name.or_else(|| by_number(name)).ok_or_else(|| self.no_column(name, names))
        };
        self.find_each(names).into_iter().zip(names.iter().map(AsRef::as_ref)).map(find).collect()
    }

    /// The position of the column with each of `names`, in any letter case, if there is one.
    pub fn find_each(&self, names: &[impl AsRef<str>]) -> Vec<Option<usize>> {
        // Backwards, so that the first of equal names is kept.
        let columns = || self.columns.iter().enumerate().rev();
        let exact = LazyCell::new(|| {
            HashMap::<_, _>::from_iter(columns().map(|(j, column)| (&*column.name, j)))
        });
        let folded = LazyCell::new(|| {
            HashMap::<_, _>::from_iter(columns().map(|(j, column)| (column.name.to_lowercase(), j)))
        });
        let find = |name: &str| {
            exact.get(name).or_else(|| folded.get(&name.trim().to_lowercase())).copied()
        };
        names.iter().map(|name| find(name.as_ref())).collect()
    }

    /// It suggests none that is `wanted` already.
    fn no_column(&self, name: &str, wanted: &[impl AsRef<str>]) -> Error {
        let likeness =
            |other: &str| strsim::jaro_winkler(&other.to_lowercase(), &name.to_lowercase());
        let names = self.columns.iter().map(|column| column.name.as_str());
        let wanted = std::collections::HashSet::<&str>::from_iter(wanted.iter().map(AsRef::as_ref));
        let names = names.filter(|other| !wanted.contains(other));
        let advice = match names.max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
            Some(closest) if likeness(closest) > 0.8 => {
                format!("did you mean {}?", quoted(closest))
            }
            _ => format!("the columns are {}", self.list(0..self.columns.len())),
        };
        problem!("there is no column {}", quoted(name)).mend(advice)
    }

    /// The names of some columns for a message, shortened if they are many.
    pub fn list(&self, columns: impl IntoIterator<Item = usize>) -> String {
        listed(columns.into_iter().map(|j| &self.columns[j].name))
    }

    /// Reads every row, leaves out totals, and puts the rows in the order of any dates.
    pub fn read(self, selection: &Selection) -> Result<Table<'a>> {
        let names = |columns: &[usize]| {
            Vec::from_iter(columns.iter().map(|&j| self.columns[j].name.clone()))
        };
        let [aside_numbers, aside_categories] = &selection.aside;
        let (categories, aside_names, dates) =
            (names(&selection.categories), names(aside_categories), names(&selection.dates));
        let everything = Selection {
            numbers: [&selection.numbers[..], aside_numbers].concat(),
            categories: [&selection.categories[..], aside_categories].concat(),
            ..selection.clone()
        };
        let as_long =
            selection.dates.first().and_then(|&rows| layouts::as_long(&self.columns, rows));
        let as_long =
            as_long.filter(|_| self.reading.long.is_empty()).map(|names| names.map(String::from));
        let format = self.options.spelling().map(String::from);
        self.require_data(selection)?;
        let mut table = self.read_as_it_is(&everything)?;
        table.review()?;
        if !dates.is_empty() {
            table.sort_by_date(dates, format.as_deref(), as_long)?;
        }
        table.set_aside(aside_numbers.len(), aside_names)?;
        if !selection.is_named {
            totals::drop_columns(&mut table);
        }
        table.code_categories(categories)?;
        (table.read.rows, table.read.columns) = (table.n(), table.columns.clone());
        Ok(table)
    }

    /// Reads every row, and judges none.
    pub(crate) fn read_as_it_is(self, selection: &Selection) -> Result<Table<'a>> {
        let mut table = Table::default();
        let reading = self.read_in_parts(selection, |mut part| table.append(&mut part))?;
        table.conclude(reading);
        Ok(table)
    }

    fn require_data(&self, selection: &Selection) -> Result<()> {
        let is_triangle = matches!(&self.body, Body::Typed(typed) if typed.is_triangle());
        if is_triangle
            || selection.numbers.len() + selection.categories.len() + selection.texts.len() / 2 > 0
        {
            return Ok(());
        }
        if let Some(lists) = self.reading.left_out.iter().find(|each| each.reason == "lists") {
            return Err(problem!(
                "the lists in column {} are not floats of one length",
                quoted(&lists.column)
            )
            .mend("remove the rows whose list is missing or short"));
        }
        let problem =
            problem!("there is no column of numbers among {}", self.list(0..self.columns.len()));
        Err(problem.mend(match self.format() {
            Format::Text => "set `metric` to gower for categories, or state the `delimiter`",
            _ => "set `metric` to gower for categories, or convert them to numbers",
        }))
    }

    /// Reads the rows in order, a few megabytes at a time, for a file that may not fit in memory. It
    /// returns the record of the reading, for [`Table::conclude`].
    pub fn read_in_parts<E: From<Error>>(
        self,
        selection: &Selection,
        mut take: impl FnMut(Table<'a>) -> std::result::Result<(), E>,
    ) -> std::result::Result<Reading, E> {
        self.require_data(selection)?;
        let Self { columns, body, options, mut reading } = self;
        let name = |&j: &usize| columns[j].name.clone();
        let levels =
            selection.numbers.iter().filter_map(|j| Some((name(j), columns[*j].levels.clone()?)));
        let shell = Table {
            columns: selection.numbers.iter().map(name).collect(),
            levels: BTreeMap::from_iter(levels),
            counts_from_zero: reading.format == Format::Frame,
            comparison: Comparison::new(reading.format, &options),
            has_stated_rows: options.rows.is_some(),
            has_stated_na: !options.na.is_empty(),
            read: Reading { format: reading.format, ..Reading::default() },
            ..Table::default()
        };
        let mut rows = 0;
        body.read(&columns, selection, &options, &mut reading, |mut part| {
            let labels = selection.labels.map(|_| part.texts.remove(0)).or(part.labels);
            let Table { values, triangle, texts, lines, times, .. } = part;
            let part = Table { values, triangle, labels, texts, lines, times, ..shell.clone() };
            rows += part.n();
            if part.n() > 0 { take(part) } else { Ok(()) }
        })?;
        if rows == 0 {
            return Err(no_rows().into());
        }
        for (reason, words, advice) in [
            ("text", "holding text, not numbers", ""),
            ("dates", "holding dates", ""),
            ("key", "naming the rows", "`columns` takes them"),
        ] {
            let found = selection.left_out.iter().filter(|each| each.1 == reason);
            let found = listed(found.map(|each| name(&each.0)));
            if !found.is_empty() {
                let note = format!("left out for {words}: {found}");
                reading.notes.push(Warning::new(WarningKind::LeftOut, note).mend(advice));
            }
        }
        selection.left_out.iter().for_each(|(j, reason)| reading.leave_out(&name(j), reason));
        Ok(Reading {
            rows,
            labels: selection.labels.as_ref().map(name),
            columns: shell.columns,
            ..reading
        })
    }
}
