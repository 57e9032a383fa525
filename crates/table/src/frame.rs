//! A table that is in memory already, such as an array or a data frame.

use std::borrow::Cow;

use crate::error::{quoted, refuse};
use crate::{Column, Kind, Result, Selection, Table, dates};

/// Columns in memory. [`Sheet::from_frame`](crate::Sheet::from_frame) reads them as it would a file's.
#[derive(Clone, Debug, Default)]
pub struct Frame<'a> {
    /// The numbers, row after row. A missing one is NaN.
    pub values: Cow<'a, [f64]>,
    /// The name of each column of `values`. With none, they are a symmetric matrix's upper triangle.
    pub names: Vec<String>,
    /// Columns of text, each with its name.
    pub texts: Vec<(String, Vec<String>)>,
    /// Each row's label. Without them the rows are numbered from 0.
    pub labels: Option<Vec<String>>,
}

/// One column of a frame. The labels come first, then the texts, then the numbers.
enum Source<'f> {
    Numbers(usize),
    Texts(&'f [String]),
}

impl<'a> Frame<'a> {
    pub(crate) fn is_triangle(&self) -> bool {
        self.names.is_empty() && (self.texts.is_empty() || !self.values.is_empty())
    }

    fn rows(&self) -> usize {
        match (self.values.len().checked_div(self.names.len()), self.texts.first()) {
            (Some(rows), _) => rows,
            (None, Some((_, texts))) if self.values.is_empty() => texts.len(),
            (None, _) => (2 * self.values.len()).isqrt() + 1,
        }
    }

    /// The columns. Fails if they differ in length.
    pub(crate) fn columns(&self) -> Result<Vec<Column>> {
        let rows = self.rows();
        if !self.names.is_empty() && self.values.len() != rows * self.names.len() {
            refuse!("the numbers do not make whole rows; give each row one for each column");
        }
        let named = self.texts.iter().map(|(name, texts)| (name.as_str(), texts));
        let texts = self.labels.iter().map(|labels| ("index", labels)).chain(named);
        let mut columns = Vec::new();
        for (name, texts) in texts {
            if texts.len() != rows {
                let found = texts.len();
                refuse!("{} has {found} entries for {rows} rows; give each row one", quoted(name));
            }
            let is_dates = texts.first().is_some_and(|first| dates::is_date(first));
            let unnamed = columns.is_empty() && self.labels.is_some();
            let kind = if is_dates { Kind::Dates } else { Kind::Text };
            columns.push(Column { name: name.into(), kind, unnamed });
        }
        let number =
            |name: &String| Column { name: name.clone(), kind: Kind::Numbers, unnamed: false };
        columns.extend(self.names.iter().map(number));
        Ok(columns)
    }

    fn source(&self, column: usize) -> Source<'_> {
        match (&self.labels, column - usize::from(self.labels.is_some() && column > 0)) {
            (Some(labels), _) if column == 0 => Source::Texts(labels),
            (_, j) if j < self.texts.len() => Source::Texts(&self.texts[j].1),
            (_, j) => Source::Numbers(j - self.texts.len()),
        }
    }

    pub(crate) fn select(self, columns: &[Column], selection: &Selection) -> Result<Table<'a>> {
        let (width, n) = (self.names.len(), self.rows());
        let rows = || self.values.chunks_exact(width.max(1));
        let spelled = |value: f64| if value.is_nan() { String::new() } else { value.to_string() };
        let as_text = |column: usize| match self.source(column) {
            Source::Texts(texts) => texts.to_vec(),
            Source::Numbers(j) => rows().map(|row| spelled(row[j])).collect(),
        };
        let mut numbers = Vec::new();
        for &column in &selection.numbers {
            let Source::Numbers(j) = self.source(column) else {
                refuse!(
                    "column {} holds text, not numbers; leave it out",
                    quoted(&columns[column].name)
                );
            };
            numbers.push(j);
        }
        let mut table = Table {
            labels: selection.labels.map(as_text),
            texts: selection
                .texts
                .iter()
                .chain(&selection.categories)
                .copied()
                .map(as_text)
                .collect(),
            ..Table::default()
        };
        if self.is_triangle() {
            table.labels.get_or_insert_with(|| (0..n).map(|row| row.to_string()).collect());
            table.triangle = Some(self.values);
        } else if numbers.iter().copied().eq(0..width) {
            table.values = self.values;
        } else {
            table.values = rows().flat_map(|row| numbers.iter().map(|&j| row[j])).collect();
        }
        Ok(table)
    }
}
