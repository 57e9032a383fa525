//! Choosing a sheet's columns, and reading them as points, a matrix or a series in time.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};
use std::str::FromStr;

use cairnstat::{Control, Distances, Points};
use cairnstat_linalg_core::{ensure_values, triangle};
use cairnstat_table::{Kind, Selection, Sheet, Table};
use serde::{Deserialize, Deserializer};

use crate::error::Named;
use crate::report::{counted, listed};
use crate::{Error, Result};

/// Which columns to use. A column is given by its name, or its number from 1.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
#[cfg_attr(feature = "clap", derive(clap::Args), command(next_help_heading = "Columns"))]
#[non_exhaustive]
pub struct ColumnOptions {
    /// The column of labels, or `none`. By default the first, if it holds text or dates, or its
    /// header is empty, `id`, `name` or `label`
    #[cfg_attr(feature = "clap", arg(long, value_name = "COLUMN"))]
    pub labels: Option<String>,
    /// Use only these columns of numbers
    #[cfg_attr(feature = "clap", arg(long, value_name = "A,B", value_delimiter = ','))]
    pub columns: Vec<String>,
    /// Leave out these columns
    #[cfg_attr(feature = "clap", arg(long, value_name = "A,B", value_delimiter = ','))]
    pub exclude: Vec<String>,
}

/// Reads an option from the text that the command line takes for it.
pub(crate) fn parsed<'de, T, D>(from: D) -> std::result::Result<Option<T>, D::Error>
where
    T: FromStr<Err = cairnstat::Error>,
    D: Deserializer<'de>,
{
    String::deserialize(from)?.parse().map(Some).map_err(serde::de::Error::custom)
}

/// The column of each of `names`, as [`Sheet::find`] gives it, in time linear in their number.
pub(crate) fn find_all(sheet: &Sheet, names: &[String]) -> Result<Vec<usize>> {
    if names.is_empty() {
        return Ok(Vec::new());
    }
    // Backwards, so that the first of equal names is kept.
    let columns = || sheet.columns().iter().enumerate().rev();
    let exact: HashMap<&str, usize> = columns().map(|(j, column)| (&*column.name, j)).collect();
    let folded = LazyCell::new(|| -> HashMap<String, usize> {
        columns().map(|(j, column)| (column.name.to_lowercase(), j)).collect()
    });
    let find = |name: &String| {
        let found = exact.get(name.as_str()).or_else(|| folded.get(&name.trim().to_lowercase()));
        Ok(found.map_or_else(|| sheet.find(name), |&j| Ok(j))?)
    };
    names.iter().map(find).collect()
}

/// What is to be read from a sheet.
pub(crate) struct Plan<'a> {
    pub(crate) sheet: Sheet<'a>,
    pub(crate) selection: Selection,
    /// Columns of text that nothing was asked of.
    left_out: Vec<usize>,
    /// Whether the user named the column of labels, or said that there is none.
    labels_stated: bool,
}

impl<'a> Plan<'a> {
    /// Every column of numbers that `options` allow, apart from the `texts`.
    pub(crate) fn new(
        sheet: Sheet<'a>,
        options: &ColumnOptions,
        texts: Vec<usize>,
    ) -> Result<Self> {
        let chosen = find_all(&sheet, &options.columns)?;
        let excluded: HashSet<usize> = find_all(&sheet, &options.exclude)?.into_iter().collect();
        let labels = sheet
            .label_column(options.labels.as_deref())?
            .filter(|column| options.labels.is_some() || !chosen.contains(column));
        let is_free = |column: &usize| {
            Some(*column) != labels && !texts.contains(column) && !excluded.contains(column)
        };
        let (numbers, words): (Vec<usize>, Vec<usize>) = match chosen.is_empty() {
            true => (0..sheet.columns().len())
                .filter(is_free)
                .partition(|&j| sheet.columns()[j].kind.is_numeric()),
            false => (chosen.into_iter().filter(is_free).collect(), Vec::new()),
        };
        let selection = Selection { numbers, labels, texts, ..Selection::default() };
        Ok(Self { sheet, selection, left_out: words, labels_stated: options.labels.is_some() })
    }

    /// Says nothing of the columns left out, for an analysis of a few.
    pub(crate) fn quiet(self) -> Self {
        Self { left_out: Vec::new(), ..self }
    }

    /// Reads these columns of numbers and of categories, whatever was chosen before.
    pub(crate) fn select_only(&mut self, numbers: Vec<usize>, categories: Vec<usize>) {
        self.selection.numbers = numbers;
        self.selection.categories = categories;
        self.left_out.clear();
    }

    /// Reads `columns` into a table of their own, those of text as categories.
    pub(crate) fn set_aside(&mut self, columns: &[usize]) {
        let (numbers, words) =
            columns.iter().partition(|&&column| self.sheet.columns()[column].kind.is_numeric());
        self.selection.aside = [numbers, words];
        for list in [&mut self.selection.numbers, &mut self.left_out] {
            list.retain(|column| !columns.contains(column));
        }
    }

    /// Reads the columns of text, and the `named` ones, as categories.
    pub(crate) fn keep_categories(&mut self, named: &[String]) -> Result<()> {
        let named = named
            .iter()
            .map(|name| self.sheet.find(name))
            .collect::<cairnstat_table::Result<Vec<_>>>()?;
        let columns = self.sheet.columns();
        let is_category =
            |column: &mut usize| named.contains(column) || columns[*column].kind == Kind::Text;
        self.selection.categories = self.selection.numbers.extract_if(.., is_category).collect();
        self.selection.categories.extend(self.left_out.extract_if(.., is_category));
        Ok(())
    }

    pub(crate) fn read(self) -> Result<Table<'a>> {
        let table = self.read_either()?;
        require_columns(&table).map(|()| table)
    }

    /// Reads columns, or a triangle.
    fn read_either(self) -> Result<Table<'a>> {
        // A file's reader has checked that such a column is not numbers with a slip. A frame's has not.
        let is_text = |&column: &usize| self.sheet.columns()[column].kind == Kind::Text;
        if self.sheet.is_in_memory() && self.left_out.iter().any(is_text) {
            return Err(Error::new(format!(
                "there is text, not numbers, in {}; convert it, or name it in --labels or --exclude",
                self.sheet.list(self.left_out)
            )));
        }
        let note = (!self.left_out.is_empty()).then(|| {
            format!("left out for holding text, not numbers: {}", self.sheet.list(self.left_out))
        });
        let mut table = self.sheet.read(&self.selection)?;
        table.notes.extend(note);
        Ok(table)
    }

    /// Hands over the rows in parts, for a table that may not fit in memory.
    pub(crate) fn read_in_parts(self, mut take: impl FnMut(Table<'a>) -> Result<()>) -> Result<()> {
        self.sheet
            .read_in_parts(&self.selection, |part| require_columns(&part).and_then(|()| take(part)))
    }

    /// Reads rows in time, oldest first if the sheet has dates.
    pub(crate) fn read_series(mut self) -> Result<Table<'a>> {
        let is_dates = |&column: &usize| self.sheet.columns()[column].kind == Kind::Dates;
        let Some(dates) =
            self.selection.labels.into_iter().chain(0..self.sheet.columns().len()).find(is_dates)
        else {
            return self.read();
        };
        self.selection.labels = Some(dates);
        self.left_out.retain(|&column| column != dates);
        let format = self.sheet.date_format().map(String::from);
        let mut table = self.read()?;
        table.sort_by_date(&table.labels_or_numbers(), format.as_deref())?;
        Ok(table)
    }

    /// Reads a square matrix, with `diagonal` in the empty cells of its diagonal.
    pub(crate) fn read_matrix(mut self, diagonal: f64) -> Result<Table<'a>> {
        // Rows are matched to columns by their labels, so those count wherever they stand.
        if self.selection.labels.is_none() && !self.labels_stated {
            if self.left_out.len() > 1 {
                return Err(Error::new(format!(
                    "any of {} could hold the rows' labels; name one with --labels",
                    self.sheet.list(self.left_out)
                )));
            }
            self.selection.labels = self.left_out.pop();
        }
        let mut table = self.read_either()?;
        if table.triangle.is_none() {
            table.square()?;
            table.fill_diagonal(diagonal);
        }
        Ok(table)
    }

    /// As [`read_matrix`](Self::read_matrix), from both triangles or just one.
    pub(crate) fn read_symmetric(mut self, diagonal: f64) -> Result<Table<'a>> {
        self.selection.short_rows = true;
        let mut table = self.read_matrix(diagonal)?;
        if table.triangle.is_none() {
            table.mirror_triangle();
        }
        Ok(table)
    }

    /// Reads points. Unless the user `stated` that they are, a table that looks like a matrix
    /// between objects is refused, naming the `alternatives`.
    pub(crate) fn read_points(self, stated: bool, alternatives: &str) -> Result<Table<'a>> {
        let table = self.read()?;
        if !stated && looks_like_matrix(&table) {
            return Err(Error::new(format!(
                "the table looks like a distance or correlation matrix, not like points; give {alternatives}, or --input points if its rows really are points"
            )));
        }
        Ok(table)
    }
}

fn require_columns(table: &Table) -> Result<()> {
    let problem = "one row of numbers can only be condensed symmetric distances; give a table";
    if table.triangle.is_some() { Err(Error::new(problem)) } else { Ok(()) }
}

fn looks_like_matrix(table: &Table) -> bool {
    let same_names = |labels: &Vec<String>| {
        HashSet::<&String>::from_iter(labels) == HashSet::from_iter(&table.columns)
    };
    let n = table.n();
    n >= 2
        && n == table.columns.len()
        && (table.labels.as_ref().is_some_and(same_names)
            || [0.0, 1.0].into_iter().any(|diagonal| looks_symmetric(&table.values, n, diagonal)))
}

/// Whether `n` rows of `values` are square, with `diagonal` or nothing on the diagonal, and nearly
/// symmetric. They are then more likely a matrix between objects than points.
pub fn looks_symmetric(values: &[f64], n: usize, diagonal: f64) -> bool {
    let at = |i: usize, j: usize| values[i * n + j];
    let is_flat = |i: usize| {
        at(i, i).is_nan() || (at(i, i) - diagonal).abs() <= 1e-6 * at(i, (i + 1) % n).abs()
    };
    let differs = |&(i, j): &(usize, usize)| (at(i, j) - at(j, i)).abs() > 1e-3 * at(i, j).abs();
    // One slip in a matrix should not turn it into points.
    n >= 2
        && values.len() == n * n
        && (0..n).all(is_flat)
        && 4 * triangle::pairs(n).filter(differs).count() < triangle::pair_count(n)
}

/// The entry of a symmetric table, whether that is square or a triangle.
pub(crate) fn entry<'t>(table: &'t Table) -> impl Fn(usize, usize) -> f64 + Sync + 't {
    let n = table.n();
    move |i, j| match &table.triangle {
        None => table.values[i * n + j],
        Some(_) if i == j => 0.0,
        Some(values) => values[triangle::position(n, i, j)],
    }
}

pub(crate) fn points<'t>(table: &'t Table) -> Result<Points<'t>> {
    require_columns(table)?;
    let categories = table.categories.keys().copied().collect();
    Points::new(&*table.values, table.columns.len())
        .and_then(|points| points.with_categories(categories))
        .named(table)
}

/// Fails unless there is room for a copy of the table's numbers.
pub(crate) fn require_copy(table: &Table) -> Result<()> {
    let count = table.triangle.as_ref().unwrap_or(&table.values).len();
    ensure_values(count, 1, "a copy of the table").named(table)
}

pub(crate) fn distances<'t>(table: &'t Table, control: &Control) -> Result<Distances<'t>> {
    match &table.triangle {
        Some(values) => Distances::condensed_with(&**values, control),
        None => Distances::from_square_with(&points(table)?, control),
    }
    .named(table)
}

/// Which columns were used, in a sentence.
pub(crate) fn describe_columns(table: &Table) -> String {
    let labels =
        table.label_column.as_ref().map_or(
            format!("Rows are numbered from {}", u8::from(!table.counts_from_zero)),
            |name| format!("Labels are from column \"{name}\""),
        );
    format!(
        "{labels}; numbers are from {}: {}.",
        counted(table.columns.len(), "column"),
        listed(&table.columns)
    )
}
