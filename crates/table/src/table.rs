//! Numbers with their labels.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};

use cairnstat_linalg_core::ensure_memory;

use crate::error::quoted;

/// The chosen columns of a [`Sheet`](crate::Sheet), with the names and lines that messages need.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Table<'a> {
    /// The numbers, row after row. A missing one is NaN.
    pub values: Cow<'a, [f64]>,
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
    /// The name of the column that the labels are from.
    pub label_column: Option<String>,
    /// The columns that were asked for as text.
    pub texts: Vec<Vec<String>>,
    /// Each row's line in the file, from 1. Empty if the numbers did not come from text.
    pub lines: Vec<u64>,
    /// The columns that were set aside, with the same rows.
    pub aside: Option<Box<Table<'static>>>,
    /// What was passed over, or decided, in reading.
    pub notes: Vec<String>,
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
            width => self.values.iter().skip(j).step_by(width).copied().collect(),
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
            (None, None) => format!("row {i}"),
        }
    }

    /// Column `j` as a message names it.
    pub fn column_name(&self, j: usize) -> String {
        self.columns
            .get(j)
            .map_or_else(|| format!("column {j}"), |name| format!("column {}", quoted(name)))
    }

    /// Moves the rows of `part` to the end of this table. If memory runs out it moves none, and returns false.
    pub fn try_append(&mut self, part: &mut Self) -> bool {
        if self.n() == 0 {
            part.notes.append(&mut self.notes);
            std::mem::swap(self, part);
            return true;
        }
        // Room is asked for in steps of an eighth, and for the parts that are being parsed.
        let (rows, more) = (self.lines.len(), part.lines.len());
        if rows + more > self.lines.capacity() {
            let growth = (rows / 8).max(more);
            let texts = || part.labels.iter().chain(&part.texts).flatten();
            let text_bytes: usize = texts().map(|text| 64 + text.len()).sum();
            let row_bytes = 8 * (self.columns.len() + 1) + text_bytes.div_ceil(more.max(1));
            let bytes = 2 * growth as u128 * row_bytes as u128;
            let mut texts = self.labels.iter_mut().chain(&mut self.texts);
            if ensure_memory(bytes + (256 << 20), "the table").is_err()
                || self.values.to_mut().try_reserve_exact(growth * self.columns.len()).is_err()
                || self.lines.try_reserve_exact(growth).is_err()
                || texts.any(|texts| texts.try_reserve_exact(growth).is_err())
            {
                return false;
            }
        }
        let values = self.values.to_mut();
        values.extend_from_slice(&std::mem::take(&mut part.values));
        self.lines.append(&mut part.lines);
        let texts = self.labels.iter_mut().chain(&mut self.texts);
        texts
            .zip(part.labels.iter_mut().chain(&mut part.texts))
            .for_each(|(all, more)| all.append(more));
        true
    }

    /// Keeps only the given rows, in the given order.
    pub fn take_rows(&mut self, rows: &[usize]) {
        let width = self.columns.len();
        self.values =
            rows.iter().flat_map(|&i| &self.values[i * width..][..width]).copied().collect();
        for texts in self.labels.iter_mut().chain(&mut self.texts) {
            *texts = rows.iter().map(|&i| texts[i].clone()).collect();
        }
        self.lines = rows.iter().filter_map(|&i| self.lines.get(i).copied()).collect();
    }

    /// Moves the last `numbers` columns of numbers, and the last columns of text, which are categories
    /// with these `names`, into the table `aside`.
    pub(crate) fn set_aside(&mut self, numbers: usize, names: Vec<String>) {
        if numbers + names.len() == 0 {
            return;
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
            ..Table::default()
        };
        (self.values, aside.columns, aside.texts) = (
            left.into(),
            self.columns.split_off(kept),
            self.texts.split_off(self.texts.len() - names.len()),
        );
        aside.code_categories(names);
        self.aside = Some(Box::new(aside));
    }

    /// Numbers the categories as `other` does, which has the same columns. New ones come after its.
    pub fn recode_as(&mut self, other: &Table) {
        let width = self.columns.len();
        for ((&column, texts), known) in self.categories.iter_mut().zip(other.categories.values()) {
            let mut all = known.clone();
            let mut positions: HashMap<String, usize> =
                known.iter().map(|text| text.to_lowercase()).zip(0..).collect();
            let mut code = |text: &String| {
                *positions.entry(text.to_lowercase()).or_insert_with(|| {
                    all.push(text.clone());
                    all.len() - 1
                })
            };
            let codes: Vec<usize> = texts.iter().map(&mut code).collect();
            let values = self.values.to_mut().iter_mut().skip(column).step_by(width);
            values
                .filter(|value| !value.is_nan())
                .for_each(|value| *value = codes[*value as usize] as f64);
            *texts = all;
        }
    }

    /// Turns the last columns of text into columns of numbers with these `names`.
    pub(crate) fn code_categories(&mut self, names: Vec<String>) {
        if names.is_empty() {
            return;
        }
        let (width, texts) =
            (self.columns.len(), self.texts.split_off(self.texts.len() - names.len()));
        let mut codes = vec![HashMap::new(); names.len()];
        let mut values = Vec::new();
        for i in 0..self.n() {
            values.extend_from_slice(&self.values[i * width..][..width]);
            for (k, (texts, codes)) in texts.iter().zip(&mut codes).enumerate() {
                let levels = self.categories.entry(width + k).or_default();
                let add = || {
                    levels.push(texts[i].clone());
                    (levels.len() - 1) as f64
                };
                // "None" and "-" are ordinary categories, and one typed in other letter case is still the same.
                let is_missing = ["", "NA", "N/A", "#N/A"].contains(&texts[i].as_str());
                values.push(if is_missing {
                    f64::NAN
                } else {
                    *codes.entry(texts[i].to_lowercase()).or_insert_with(add)
                });
            }
        }
        self.values = values.into();
        self.columns.extend(names);
    }

    /// Leaves out a last row that is labelled as the total, and is the sum of the rest.
    pub fn drop_totals(&mut self) {
        const NAMES: [&str; 7] = ["total", "totals", "grand total", "sum", "all", "합계", "계"];
        let label = self
            .labels
            .iter()
            .flatten()
            .last()
            .map(|label| label.trim_end_matches(':').to_lowercase());
        if self.n() < 3
            || self.triangle.is_some()
            || !label.is_some_and(|label| NAMES.contains(&label.as_str()))
        {
            return;
        }
        let last = self.n() - 1;
        let adds_up = |j: usize| {
            let column = self.column(j);
            let parts = column[..last].iter().filter(|value| !value.is_nan());
            // The parts may have been rounded for print.
            column[last].is_nan()
                || (parts.clone().sum::<f64>() - column[last]).abs()
                    <= 0.01 * parts.map(|value| value.abs()).sum::<f64>()
        };
        if (0..self.columns.len()).all(adds_up) {
            self.notes.push(format!(
                "{} was left out, since it is the sum of the rows above",
                self.row_name(last)
            ));
            self.take_rows(&(0..last).collect::<Vec<_>>());
        } else {
            self.notes.push(format!(
                "{} was kept as data, since it is not the sum of the rows above",
                self.row_name(last)
            ));
        }
    }

    /// The same table, no longer borrowed.
    pub fn into_owned(self) -> Table<'static> {
        let triangle = self.triangle.map(|values| values.into_owned().into());
        Table { values: self.values.into_owned().into(), triangle, ..self }
    }
}
