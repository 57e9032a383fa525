//! Numbers with their labels.

use std::borrow::Cow;

use crate::error::quoted;

/// The chosen columns of a [`Sheet`](crate::Sheet), with the names and lines that messages need.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Table<'a> {
    /// The numbers, row after row. A missing one is NaN.
    pub values: Cow<'a, [f64]>,
    /// The name of each column of `values`.
    pub columns: Vec<String>,
    /// Each row's label, if the rows have any.
    pub labels: Option<Vec<String>>,
    /// The name of the column that the labels are from.
    pub label_column: Option<String>,
    /// The columns that were asked for as text.
    pub texts: Vec<Vec<String>>,
    /// Each row's line in the file, from 1. Empty if the numbers did not come from text.
    pub lines: Vec<u64>,
    /// What was passed over, or decided, in reading.
    pub notes: Vec<String>,
}

impl Table<'_> {
    /// The number of rows.
    pub fn n(&self) -> usize {
        self.values.len().checked_div(self.columns.len()).unwrap_or(0)
    }

    /// The values of column `j`.
    pub fn column(&self, j: usize) -> Cow<'_, [f64]> {
        match self.columns.len() {
            1 => Cow::Borrowed(&self.values),
            width => self.values.iter().skip(j).step_by(width).copied().collect(),
        }
    }

    /// The rows' labels, or their numbers from 1 if they have none.
    pub fn labels_or_numbers(&self) -> Vec<String> {
        self.labels.clone().unwrap_or_else(|| (1..=self.n()).map(|row| row.to_string()).collect())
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

    /// The same table, no longer borrowed.
    pub fn into_owned(self) -> Table<'static> {
        Table { values: self.values.into_owned().into(), ..self }
    }
}
