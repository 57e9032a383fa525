//! Parsing rows of cells, from text or a workbook, under a layout that is already known.

use std::borrow::Cow;

use crate::cell::{self, Layout, Raw, Row, Typed};
use crate::error::{problem, quoted};
use crate::infer::{columns, margins};
use crate::reading::Reading;
use crate::{Column, Decimal, Error, Kind, ReadOptions, Result, Selection, Table};

/// A row as its source has it.
pub(crate) trait Record {
    fn len(&self) -> usize;
    fn bytes(&self, field: usize) -> &[u8];
    fn typed(&self, field: usize) -> Typed;
    /// The text without the spaces around it, unless it is not UTF-8.
    fn text(&self, field: usize) -> Option<&str>;

    fn to_row(&self, line: u64) -> Row {
        let lossy = |field| {
            self.text(field).map_or_else(|| String::from_utf8_lossy(self.bytes(field)), Cow::from)
        };
        let cell = |field| Raw { text: lossy(field).into_owned(), value: self.typed(field) };
        Row { line, cells: (0..self.len()).map(cell).collect() }
    }
}

impl Record for Row {
    fn len(&self) -> usize {
        self.cells.len()
    }

    fn bytes(&self, field: usize) -> &[u8] {
        self.cell(field).as_bytes()
    }

    fn typed(&self, field: usize) -> Typed {
        self.cells.get(field).map_or(Typed::Text, |cell| cell.value)
    }

    fn text(&self, field: usize) -> Option<&str> {
        Some(self.cell(field))
    }
}

/// What a run of rows gave.
#[derive(Default)]
pub(crate) struct Part {
    pub(super) table: Table<'static>,
    comments: Vec<u64>,
    /// The rows at the end, which are a footer unless data follow.
    held: Vec<Row>,
    last_line: u64,
    /// Why it stops short, and whether the table may just have ended there.
    error: Option<(Error, bool)>,
}

impl From<Table<'static>> for Part {
    fn from(table: Table<'static>) -> Self {
        Self { table, ..Self::default() }
    }
}

pub(crate) struct Parser<'p> {
    pub(super) layout: Layout,
    pub(super) columns: &'p [Column],
    pub(super) selection: &'p Selection,
    options: &'p ReadOptions,
    reading: &'p Reading,
    pub(super) text_columns: Vec<usize>,
    na_numbers: Vec<f64>,
}

impl<'p> Parser<'p> {
    pub(super) fn new(
        layout: Layout,
        columns: &'p [Column],
        selection: &'p Selection,
        options: &'p ReadOptions,
        reading: &'p Reading,
    ) -> Self {
        let text_columns = selection.text_columns().collect();
        Self {
            layout,
            columns,
            selection,
            options,
            reading,
            text_columns,
            na_numbers: options.na_numbers(),
        }
    }

    pub(super) fn delimiter(&self) -> Option<u8> {
        self.reading.delimiter.map(|delimiter| delimiter as u8)
    }

    /// The mark under which a plain number needs no second look, if there is one.
    pub(super) fn plain_decimal(&self) -> Option<Decimal> {
        self.layout.decimal.or((self.delimiter() != Some(b';')).then_some(Decimal::Point))
    }

    /// A part for the rows from `first_line` on.
    pub(super) fn part(&self, first_line: u64) -> Part {
        let table = Table { texts: vec![Vec::new(); self.text_columns.len()], ..Table::default() };
        Part {
            table,
            last_line: first_line.max(self.layout.first_data_line) - 1,
            ..Part::default()
        }
    }

    /// Adds a row that ends on `line` to `part`. `None` means that the part has failed.
    pub(super) fn take(&self, part: &mut Part, line: u64, record: &impl Record) -> Option<()> {
        if line < self.layout.first_data_line {
            return Some(());
        }
        let is_set_off =
            line > std::mem::replace(&mut part.last_line, line) + 1 || !part.held.is_empty();
        if self.layout.has_comments
            && record.bytes(0).starts_with(b"#")
            && margins::is_comment(&record.to_row(line))
        {
            part.comments.push(line);
            return Some(());
        }
        if !self.is_plainly_data(record) {
            let row = record.to_row(line);
            let is_object = || self.columns.iter().any(|column| column.name == row.cell(0));
            if margins::may_be_footer(&row, &self.layout, is_set_off)
                && !(self.selection.short_rows && is_object())
            {
                part.held.push(row);
                return Some(());
            }
        }
        self.release(std::mem::take(&mut part.held), part)?;
        let outcome = self.push(&mut part.table, line, record);
        outcome.map_err(|error| part.error = Some((error, is_set_off))).ok()
    }

    fn is_plainly_data(&self, record: &impl Record) -> bool {
        match self.layout.numeric_fields.first() {
            Some(&field) => record
                .bytes(field)
                .first()
                .is_some_and(|first| first.is_ascii_digit() || *first == b'-'),
            None => {
                record.len() >= self.layout.width
                    && self.layout.width > 1
                    && !record.bytes(self.layout.width - 1).is_empty()
            }
        }
    }

    /// Adds `rows` that were no footer after all. If one fails, none is added.
    fn release(&self, rows: Vec<Row>, part: &mut Part) -> Option<()> {
        let before = part.table.lines.len();
        let error = rows.iter().try_for_each(|row| self.push(&mut part.table, row.line, row)).err();
        part.error = error.map(|error| (error, true));
        if part.error.is_some() {
            part.table.lines.truncate(before);
        }
        part.error.is_none().then_some(())
    }

    fn push(&self, table: &mut Table<'static>, line: u64, record: &impl Record) -> Result<()> {
        self.require_shape(line, record)?;
        let field = |j: usize| self.layout.fields[j];
        let fault = |j: usize, what: &str| {
            problem!("{what}").at(format!("line {line}, column {}", quoted(&self.columns[j].name)))
        };
        let text = |j: usize| match (record.typed(field(j)), record.text(field(j))) {
            (Typed::Uncalculated, _) => Err(fault(j, "the formula was never calculated")
                .mend("open the workbook in a spreadsheet, and save it again")),
            (_, Some(text)) => Ok(text),
            (_, None) => Err(fault(j, "the text is not UTF-8")
                .mend("save it as UTF-8")
                .way("encoding", ["windows-1252"])),
        };
        let (values, plain) = (table.values.to_mut(), self.plain_decimal());
        for &j in &self.selection.numbers {
            let quick = match record.typed(field(j)) {
                _ if self.columns[j].levels.is_some() => None,
                Typed::Number(value) => Some(value),
                Typed::Text => {
                    plain.and_then(|mark| cell::plain_number(record.bytes(field(j)), mark))
                }
                Typed::Date(_) | Typed::Uncalculated => None,
            };
            values.push(match quick {
                Some(value) => value,
                None => self.other_number(text(j)?, j).map_err(|(what, remedy)| {
                    self.with_ways(fault(j, &what), remedy, j, &record.to_row(line))
                })?,
            });
        }
        for (&j, texts) in self.text_columns.iter().zip(&mut table.texts) {
            texts.push(text(j)?.to_owned());
        }
        if let [j] = self.selection.dates[..]
            && let Typed::Date(time) = record.typed(field(j))
        {
            table.times.push(time);
        }
        table.lines.push(line);
        Ok(())
    }

    fn require_shape(&self, line: u64, record: &impl Record) -> Result<()> {
        let Layout { width, ref blank_fields, .. } = self.layout;
        if let Some(delimiter) = self.delimiter() {
            // A stray quote swallows the lines up to the next, with their delimiters.
            let has_rows = |field: usize| {
                let bytes = record.bytes(field);
                bytes.contains(&b'\n')
                    && bytes.iter().filter(|&&byte| byte == delimiter).count() + 1 >= width.max(2)
            };
            if let Some(field) = (0..record.len())
                .find(|&field| has_rows(field))
                .filter(|_| self.options.quote.is_none())
            {
                let start = line
                    - memchr::memchr_iter(b'\n', record.bytes(field).trim_ascii_end()).count()
                        as u64;
                let problem = Error::new("a quote opens a cell that takes in the lines after it")
                    .at(format!("line {start}"));
                return Err(problem.way("quote", ["none"]));
            }
        }
        let is_filled = |field: &usize| !record.bytes(*field).trim_ascii().is_empty();
        let has_extra = (width..record.len())
            .chain(blank_fields.iter().copied())
            .any(|field| is_filled(&field));
        let may_be_short = self.selection.short_rows || self.reading.sheet.is_some();
        if !has_extra && (record.len() >= width || may_be_short) {
            return Ok(());
        }
        let blanks = || {
            blank_fields.iter().filter(|&&field| field < record.len() && !is_filled(&field)).count()
        };
        let found = record.len() - blanks();
        let wanted = width - blank_fields.iter().filter(|&&field| field < width).count();
        let cells = if found == 1 { "cell" } else { "cells" };
        Err(problem!("it has {found} {cells} where the table has {wanted} columns")
            .at(format!("line {line}"))
            .mend("correct or remove the line"))
    }

    #[cold]
    fn other_number(&self, text: &str, j: usize) -> std::result::Result<f64, (String, Remedy)> {
        let column = &self.columns[j];
        let failure = |what: &str, remedy| Err((format!("{} {what}", quoted(text)), remedy));
        if let Some(level) = column.level(text) {
            return Ok(level);
        }
        if cell::is_missing(text) || self.options.is_na(text) {
            return Ok(f64::NAN);
        }
        if column.levels.is_some() {
            return failure("is none of its ordered levels", Remedy::Correct);
        }
        if self.layout.decimal.is_none()
            && cell::is_number(text)
            && columns::needs_decimal_mark(text, self.delimiter())
        {
            return failure("may have a decimal mark or a thousands separator", Remedy::Decimal);
        }
        let number = cell::number(text, self.layout.decimal.unwrap_or(Decimal::Point));
        match number.or_else(|| cell::boolean(text).filter(|_| column.kind == Kind::Booleans)) {
            Some(value) => Ok(value),
            None if cell::is_number(text) => {
                failure("has another decimal mark than the rest", Remedy::Correct)
            }
            None if column.kind == Kind::Booleans => {
                failure("is neither yes nor no", Remedy::Missing)
            }
            None => failure("is not a number", Remedy::Missing),
        }
    }

    /// `error` about the cell of `row` in column `j`, with the options that would read it.
    #[cold]
    fn with_ways(&self, error: Error, remedy: Remedy, j: usize, row: &Row) -> Error {
        let text = row.cell(self.layout.fields[j]);
        let is_guessed = self.options.encoding.is_none()
            && self
                .reading
                .encoding
                .as_deref()
                .is_some_and(|name| !["UTF-8", "windows-1252"].contains(&name));
        let is_second_header = row.line < margins::MOST_TITLE_ROWS as u64
            && row.line <= self.layout.first_data_line + 1
            && self.layout.numeric_fields.len() > 1
            && self.layout.numeric_fields.iter().all(|&field| {
                !cell::starts_like_number(row.cell(field)) && !cell::is_missing(row.cell(field))
            });
        match remedy {
            Remedy::Decimal => [Decimal::Comma, Decimal::Point]
                .into_iter()
                .filter(|&mark| cell::number(text, mark).is_some())
                .fold(error, |error, mark| error.way("decimal", [mark])),
            Remedy::Missing if is_guessed && !text.is_ascii() => {
                error.way("encoding", ["windows-1252"])
            }
            Remedy::Missing
                if is_second_header && self.options.header != Some(crate::Answer::No) =>
            {
                error.mend("remove the line").way("skip", [row.line - 1])
            }
            Remedy::Missing if !cell::starts_like_number(text) => {
                error.mend("correct it").way("na", [text])
            }
            Remedy::Missing => error.mend("correct it, or leave the column out"),
            Remedy::Correct => error.mend("correct it"),
        }
    }
}

/// What may mend a cell that is not a number.
#[derive(Clone, Copy)]
enum Remedy {
    Correct,
    Decimal,
    Missing,
}

/// Joins parts that were parsed apart. Only here is it known what comes last, and how many rows went before.
pub(super) struct Joiner<'p> {
    parser: &'p Parser<'p>,
    rows: usize,
    held: Vec<Row>,
    comments: Vec<u64>,
}

impl<'p> Joiner<'p> {
    pub(super) fn new(parser: &'p Parser<'p>) -> Self {
        Self { parser, rows: 0, held: Vec::new(), comments: Vec::new() }
    }

    /// Hands the rows of `part` to `take`, and returns whether more are wanted.
    pub(super) fn pass<'a, E: From<Error>>(
        &mut self,
        mut part: Part,
        take: &mut impl FnMut(Table<'a>) -> std::result::Result<(), E>,
    ) -> std::result::Result<bool, E> {
        if !self.held.is_empty() && (!part.table.lines.is_empty() || part.error.is_some()) {
            let mut released = self.parser.part(1);
            self.parser.release(std::mem::take(&mut self.held), &mut released);
            if !self.pass(released, take)? {
                return Ok(false);
            }
        }
        let wanted = self.parser.options.rows.map_or(usize::MAX, |most| most - self.rows);
        let (count, table) = (part.table.lines.len().min(wanted), &mut part.table);
        table.lines.truncate(count);
        table.times.truncate(count);
        table.values.to_mut().truncate(count * self.parser.selection.numbers.len());
        table.texts.iter_mut().for_each(|texts| texts.truncate(count));
        table.blank(&self.parser.na_numbers);
        self.rows += count;
        if let Some((error, may_have_ended)) = part.error.filter(|_| count < wanted) {
            let is_second_table = may_have_ended
                && self.rows > 0
                && error.ways().iter().all(|way| way[0].name == "na");
            return Err(
                if is_second_table { error.only_way("rows", self.rows) } else { error }.into()
            );
        }
        if count < wanted {
            self.comments.append(&mut part.comments);
            self.held.append(&mut part.held);
        }
        take(part.table)?;
        Ok(count < wanted)
    }

    pub(super) fn finish(self, reading: &mut Reading) {
        reading.pass_over(&self.comments, "comment");
        reading.pass_over(&Vec::from_iter(self.held.iter().map(|row| row.line)), "footer");
    }
}
