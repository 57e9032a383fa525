//! Numbers with their labels.

use std::borrow::Cow;
use std::collections::BTreeMap;

use cairnstat_linalg_core::{Values, ensure_memory};

use crate::error::quoted;
use crate::infer::categories::Comparison;
use crate::reading::{PassedOver, Reading};
use crate::{Result, Warning};

/// The chosen columns of a [`Sheet`](crate::Sheet), with the names and lines that messages need.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Table<'a> {
    /// The numbers, row after row. A missing one is NaN.
    pub values: Values<'a>,
    /// In place of `values` and `columns`, a symmetric matrix's upper triangle, row after row.
    pub triangle: Option<Cow<'a, [f64]>>,
    /// The name of each column of `values`.
    pub columns: Vec<String>,
    /// For each column of categories, the text that its numbers 0, 1, 2 and so on stand for.
    pub categories: BTreeMap<usize, Vec<String>>,
    /// Each row's label, if the rows have any.
    pub labels: Option<Vec<String>>,
    /// Whether rows without labels are numbered from 0, as in a program, and not from 1.
    pub counts_from_zero: bool,
    /// The columns that were asked for as text.
    pub texts: Vec<Vec<String>>,
    /// Each row's line in the file, from 1. Empty if the numbers did not come from text.
    pub lines: Vec<u64>,
    /// The columns that were set aside, with the same rows.
    pub aside: Option<Box<Table<'static>>>,
    /// What the user should be told of the reading.
    pub notes: Vec<Warning>,
    /// How it was read.
    pub read: Reading,
    /// The levels of each column of ordered categories, by its name.
    pub(crate) levels: BTreeMap<String, Vec<String>>,
    /// The rows' typed dates.
    pub(crate) times: Vec<i128>,
    pub(crate) comparison: Comparison,
    /// Whether the user said which rows are data, and which values are missing.
    pub(crate) has_stated_rows: bool,
    pub(crate) has_stated_na: bool,
}

impl Table<'_> {
    /// The number of rows.
    pub fn n(&self) -> usize {
        self.values.len().checked_div(self.columns.len()).unwrap_or_else(|| {
            self.labels.iter().chain(&self.texts).map(Vec::len).next().unwrap_or(self.lines.len())
        })
    }

    /// The values of column `j`.
    pub fn column(&self, j: usize) -> Cow<'_, [f64]> {
        match self.columns.len() {
            1 => Cow::Borrowed(&self.values),
            width => (j..self.values.len()).step_by(width).map(|at| self.values.at(at)).collect(),
        }
    }

    /// The rows' labels, or their numbers if they have none.
    pub fn labels_or_numbers(&self) -> Vec<String> {
        let numbers = (usize::from(!self.counts_from_zero)..).take(self.n());
        self.labels.clone().unwrap_or_else(|| numbers.map(|row| row.to_string()).collect())
    }

    /// Row `i` as a message names it, such as `line 9 ("Kookmin")`.
    pub fn row_name(&self, i: usize) -> String {
        match (self.lines.get(i), self.labels.as_ref().and_then(|labels| labels.get(i))) {
            (Some(line), Some(label)) => format!("line {line} ({})", quoted(label)),
            (Some(line), None) => format!("line {line}"),
            (None, Some(label)) => format!("row {}", quoted(label)),
            (None, None) => format!("row {}", i + usize::from(!self.counts_from_zero)),
        }
    }

    /// Column `j` as a message names it.
    pub fn column_name(&self, j: usize) -> String {
        self.columns
            .get(j)
            .map_or_else(|| format!("column {j}"), |name| format!("column {}", quoted(name)))
    }

    /// Moves the rows of `part` to the end of this table. If memory runs out, it moves none.
    pub fn append(&mut self, part: &mut Self) -> Result<()> {
        if self.n() == 0 {
            part.notes.append(&mut self.notes);
            std::mem::swap(self, part);
            return Ok(());
        }
        let (rows, more) = (self.lines.len(), part.lines.len());
        if rows + more > self.lines.capacity() {
            // Room is taken in steps of a quarter, and left for the parts that are being parsed.
            let growth = (rows / 4).max(more);
            let texts = part.labels.iter().chain(&part.texts).flatten();
            let text_bytes: usize = texts.map(|text| 64 + text.len()).sum();
            let row_bytes = 8 * (self.columns.len() + 1) + text_bytes.div_ceil(more.max(1));
            let purpose = format!("the rows from {} on", part.row_name(0));
            ensure_memory((growth + 24 * more) as u128 * row_bytes as u128, &purpose)?;
            self.values.to_mut().reserve_exact(growth * self.columns.len());
            self.lines.reserve_exact(growth);
            self.labels
                .iter_mut()
                .chain(&mut self.texts)
                .for_each(|texts| texts.reserve_exact(growth));
        }
        self.values.to_mut().extend_from_slice(&std::mem::take(&mut part.values));
        self.lines.append(&mut part.lines);
        self.times.append(&mut part.times);
        let texts = self.labels.iter_mut().chain(&mut self.texts);
        texts
            .zip(part.labels.iter_mut().chain(&mut part.texts))
            .for_each(|(all, more)| all.append(more));
        Ok(())
    }

    /// Takes the record of a reading that was made in parts.
    pub fn conclude(&mut self, mut reading: Reading) {
        self.notes.splice(..0, reading.notes.drain(..));
        self.read = reading;
    }

    /// Makes the values that are among `numbers` missing.
    pub(crate) fn blank(&mut self, numbers: &[f64]) {
        if !numbers.is_empty() {
            self.values
                .to_mut()
                .iter_mut()
                .filter(|value| numbers.contains(value))
                .for_each(|value| *value = f64::NAN);
        }
    }

    /// Passes over the rows at the top that have no value at all, as returns taken from prices do.
    pub fn drop_empty_start(&mut self) {
        let rows = self.values.chunks_exact(self.columns.len().max(1));
        let count = rows.take_while(|row| row.iter().all(|value| value.is_nan())).count();
        if (1..self.n()).contains(&count) {
            let places = (0..count)
                .map(|row| PassedOver { place: self.row_name(row), reason: "empty".into() });
            let places: Vec<PassedOver> = places.collect();
            self.read.passed_over.extend(places);
            self.read.rows -= count;
            self.labels = Some(self.labels_or_numbers())
                .filter(|_| self.labels.is_some() || self.lines.is_empty());
            self.take_rows(&Vec::from_iter(count..self.n()));
        }
    }

    /// Keeps only the given columns of numbers, before any categories are added.
    pub(crate) fn take_columns(&mut self, columns: &[usize]) {
        let starts = (0..self.values.len()).step_by(self.columns.len());
        self.values =
            self.values.picked(starts.flat_map(|start| columns.iter().map(move |j| start + j)));
        self.columns = columns.iter().map(|&j| self.columns[j].clone()).collect();
    }

    /// Keeps only the given rows, in the given order.
    pub fn take_rows(&mut self, rows: &[usize]) {
        let width = self.columns.len();
        self.values = self.values.picked(rows.iter().flat_map(|&i| i * width..(i + 1) * width));
        for texts in self.labels.iter_mut().chain(&mut self.texts) {
            *texts = rows.iter().map(|&i| texts[i].clone()).collect();
        }
        self.times = rows.iter().filter_map(|&i| self.times.get(i).copied()).collect();
        self.lines = rows.iter().filter_map(|&i| self.lines.get(i).copied()).collect();
    }

    /// Moves the last `numbers` columns of numbers, and the last columns of text, which are categories
    /// with these `names`, into the table `aside`.
    pub(crate) fn set_aside(&mut self, numbers: usize, names: Vec<String>) -> Result<()> {
        if numbers + names.len() == 0 {
            return Ok(());
        }
        let (width, kept) = (self.columns.len(), self.columns.len() - numbers);
        let part = |columns: std::ops::Range<usize>| {
            (0..self.n())
                .flat_map(|i| &self.values[i * width..][columns.clone()])
                .copied()
                .collect::<Vec<_>>()
        };
        let (left, moved) = (part(0..kept), part(kept..width));
        let mut aside = Table {
            values: moved.into(),
            labels: self.labels.clone(),
            lines: self.lines.clone(),
            comparison: self.comparison.clone(),
            ..Table::default()
        };
        (self.values, aside.columns, aside.texts) = (
            left.into(),
            self.columns.split_off(kept),
            self.texts.split_off(self.texts.len() - names.len()),
        );
        aside.code_categories(names)?;
        self.aside = Some(Box::new(aside));
        Ok(())
    }

    /// The same table, no longer borrowed.
    pub fn into_owned(self) -> Table<'static> {
        let triangle = self.triangle.map(|values| values.into_owned().into());
        Table { values: self.values.into_owned(), triangle, ..self }
    }
}
