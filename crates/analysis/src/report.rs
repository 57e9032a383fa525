//! What every analysis gives back.

use cairnstat_plot::{Figure, PageTable, significant};
use cairnstat_table::{Cell, Rows, Vocabulary, Warning};
use serde::Serialize;

use crate::Result;

/// A result for a person to read.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Digest {
    /// What was done, and the main figures, a sentence or two in each line.
    pub lines: Vec<String>,
    /// Tables, each under a heading.
    pub tables: Vec<(String, Rows)>,
}

/// The result of an analysis. Serde writes it as the command line's JSON object, and reads that back.
pub trait Report: Serialize {
    /// What the user should know.
    fn warnings(&self) -> &[Warning];

    /// The result for a person to read.
    fn summary(&self) -> Digest;

    /// The main table, as `--output` writes it.
    fn rows(&self) -> Rows;

    /// The figure. It is drawn only when asked for.
    fn figure(&self) -> Result<Figure>;

    /// What the figure needs besides the report's own keys. A report that is read back with this under
    /// the key `drawing` draws the same figure. A density's must also be fitted again.
    fn drawing(&self) -> Result<impl Serialize + Send>;

    /// The figure, summary and warnings as one HTML page that needs no network.
    fn page(&self, vocabulary: &dyn Vocabulary) -> Result<String> {
        let Digest { mut lines, tables } = self.summary();
        lines.extend(
            self.warnings()
                .iter()
                .map(|warning| format!("Note: {}.", warning.describe(vocabulary))),
        );
        let table = |(title, Rows { header, rows })| PageTable {
            title,
            header,
            rows: rows.iter().map(|row| row.iter().map(cell_text).collect()).collect(),
        };
        Ok(self.figure()?.to_html(&lines, &tables.into_iter().map(table).collect::<Vec<_>>()))
    }
}

/// A cell as a person reads it: four decimals, or four digits where those would mislead.
pub fn cell_text(cell: &Cell) -> String {
    match *cell {
        Cell::Text(ref text) => text.clone(),
        Cell::Whole(count) => count.to_string(),
        Cell::Number(number) if number == 0.0 || (1e-3..1e15).contains(&number.abs()) => {
            format!("{number:.4}")
        }
        Cell::Number(number) => format!("{number:.3e}"),
    }
}

pub(crate) fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

pub(crate) fn number(value: f64) -> String {
    significant(value, 6)
}

/// An option's value as prose spells it: with its capital, if it is someone's name.
pub(crate) fn proper(value: impl ToString) -> String {
    const NAMES: [&str; 17] = [
        "Lingoes",
        "Cailliez",
        "Bray-Curtis",
        "Canberra",
        "Chebyshev",
        "Dice",
        "Euclidean",
        "Gower",
        "Hamming",
        "Jaccard",
        "Laplace",
        "Mahalanobis",
        "Manhattan",
        "Spearman",
        "Ward",
        "Gaussian",
        "Epanechnikov",
    ];
    let value = value.to_string().replace("student-t", "Student's t");
    NAMES
        .iter()
        .find(|name| name.replace('-', "").eq_ignore_ascii_case(&value))
        .map_or(value, ToString::to_string)
}

/// `1 row`, `2 rows`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Names joined by commas, cut short if they are many.
pub(crate) fn listed<T: AsRef<str>>(names: impl IntoIterator<Item = T>) -> String {
    cairnstat_linalg_core::list(names.into_iter().map(|name| name.as_ref().to_owned()), ", ")
}

/// Builds a table column by column.
#[derive(Default)]
pub(crate) struct Columns(Rows);

impl Columns {
    pub(crate) fn add(
        mut self,
        name: impl Into<String>,
        cells: impl IntoIterator<Item = Cell>,
    ) -> Self {
        let is_first = self.0.header.is_empty();
        self.0.header.push(name.into());
        if is_first {
            self.0.rows = cells.into_iter().map(|cell| vec![cell]).collect();
        } else {
            self.0.rows.iter_mut().zip(cells).for_each(|(row, cell)| row.push(cell));
        }
        self
    }

    pub(crate) fn texts<T: ToString>(
        self,
        name: impl Into<String>,
        texts: impl IntoIterator<Item = T>,
    ) -> Self {
        self.add(name, texts.into_iter().map(|text| Cell::Text(text.to_string())))
    }

    pub(crate) fn numbers(
        self,
        name: impl Into<String>,
        numbers: impl IntoIterator<Item = f64>,
    ) -> Self {
        self.add(name, numbers.into_iter().map(Cell::Number))
    }

    pub(crate) fn wholes(
        self,
        name: impl Into<String>,
        counts: impl IntoIterator<Item = usize>,
    ) -> Self {
        self.add(name, counts.into_iter().map(Cell::Whole))
    }

    /// Applies `add` if there is a `value`.
    pub(crate) fn maybe<T>(self, value: Option<T>, add: impl FnOnce(Self, T) -> Self) -> Self {
        match value {
            Some(value) => add(self, value),
            None => self,
        }
    }

    pub(crate) fn done(self) -> Rows {
        self.0
    }
}
