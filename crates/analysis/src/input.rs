//! Choosing a sheet's columns, and reading them as points, a matrix or a series in time.

use std::collections::HashSet;

use cairnstat::{Control, Distances, Points};
use cairnstat_linalg_core::{ensure_values, triangle};
use cairnstat_table::{Choice, Format, Holds, Selection, Sheet, Table};

use crate::error::Named;
use crate::{Error, Result};

/// Which columns to use. A column is given by its name, or its number from 1.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ColumnOptions {
    /// The column of labels, or `none`. By default the first, if it holds text, dates or a key.
    pub labels: Option<String>,
    /// Use only these columns of numbers.
    pub columns: Vec<String>,
    /// Leave out these columns.
    pub exclude: Vec<String>,
}

impl ColumnOptions {
    pub(crate) fn choice(&self, holds: Holds) -> Choice<'_> {
        let (labels, columns, exclude) = (self.labels.as_deref(), &self.columns, &self.exclude);
        Choice { holds, labels, columns, exclude, ..Choice::default() }
    }

    /// The sheet in the layout that its options give it, and what is still to be said of its columns.
    pub(crate) fn reshape<'a>(&self, sheet: Sheet<'a>, holds: Holds) -> Result<(Sheet<'a>, Self)> {
        if !sheet.options().transpose {
            return Ok((sheet.reshaped(&self.choice(holds))?, self.clone()));
        }
        // Names that the file has as columns choose the objects, and the others the variables.
        let split = |names: &[String]| -> (Vec<String>, Vec<String>) {
            let is_long = !sheet.options().long.is_empty();
            names.iter().cloned().partition(|name| !is_long && sheet.find(name).is_ok())
        };
        let (columns, exclude) = (split(&self.columns), split(&self.exclude));
        let before = Self { labels: self.labels.clone(), columns: columns.0, exclude: exclude.0 };
        let after = Self { labels: None, columns: columns.1, exclude: exclude.1 };
        Ok((sheet.reshaped(&before.choice(holds))?, after))
    }
}

/// What is to be read from a sheet.
pub(crate) struct Plan<'a> {
    pub(crate) sheet: Sheet<'a>,
    pub(crate) selection: Selection,
}

impl<'a> Plan<'a> {
    /// The columns that `options` allow of a table that `holds` this, with these `categories`.
    pub(crate) fn new(
        sheet: Sheet<'a>,
        options: &ColumnOptions,
        holds: Holds,
        categories: &[String],
    ) -> Result<Self> {
        let (sheet, options) = options.reshape(sheet, holds)?;
        Self::of_reshaped(sheet, &Choice { categories, ..options.choice(holds) })
    }

    pub(crate) fn of_reshaped(sheet: Sheet<'a>, choice: &Choice) -> Result<Self> {
        Ok(Self { selection: sheet.select(choice)?, sheet })
    }

    /// Reads these columns of numbers and of categories, whatever was chosen before.
    pub(crate) fn select_only(&mut self, numbers: Vec<usize>, categories: Vec<usize>) {
        let selection = &mut self.selection;
        let used: HashSet<&usize> = numbers.iter().chain(&categories).collect();
        selection.labels = selection.labels.filter(|labels| !used.contains(labels));
        (selection.numbers, selection.categories, selection.is_named) = (numbers, categories, true);
        selection.left_out.clear();
    }

    /// `columns` as those of numbers, and those of categories.
    pub(crate) fn by_kind(sheet: &Sheet, columns: &[usize]) -> [Vec<usize>; 2] {
        columns.iter().partition(|&&column| sheet.columns()[column].kind.is_numeric()).into()
    }

    pub(crate) fn read(self) -> Result<Table<'a>> {
        let table = self.read_either()?;
        require_columns(&table).map(|()| table)
    }

    /// Reads columns, or a triangle.
    fn read_either(self) -> Result<Table<'a>> {
        let table = self.sheet.read(&self.selection)?;
        // A file's reader has checked that such a column is not numbers with a slip. A frame's has not.
        let texts = table.read.left_out.iter().filter(|each| each.reason == "text");
        let texts: Vec<&String> = texts.map(|each| &each.column).collect();
        if table.read.format != Format::Frame || texts.is_empty() {
            return Ok(table);
        }
        let names = texts.iter().map(|name| format!("\"{name}\""));
        let names = cairnstat_linalg_core::list(names, ", ");
        let problem = format!("there is text, not numbers, in {names}");
        let mut error = Error::new(problem).mend("convert it");
        if table.read.labels.is_none() {
            error = error.way("labels", &texts[..1]).and("exclude", &texts[1..]);
        }
        Err(error.way("exclude", texts))
    }

    /// Hands over the rows in parts, for a table that may not fit in memory.
    pub(crate) fn read_in_parts(
        self,
        mut take: impl FnMut(Table<'a>) -> Result<()>,
    ) -> Result<cairnstat_table::Reading> {
        self.sheet
            .read_in_parts(&self.selection, |part| require_columns(&part).and_then(|()| take(part)))
    }

    /// Reads a square matrix, with `diagonal` in the empty cells of its diagonal. One that was planned
    /// as symmetric may be just a triangle.
    pub(crate) fn read_matrix(self, diagonal: f64) -> Result<Table<'a>> {
        let is_symmetric = self.selection.short_rows;
        let mut table = self.read_either()?;
        if table.triangle.is_none() {
            table.square()?;
            table.fill_diagonal(diagonal);
            if is_symmetric {
                table.mirror_triangle();
            }
        }
        Ok(table)
    }

    /// Reads points. Unless the user `stated` that they are, a table that looks like a
    /// matrix between objects is refused, naming the `alternatives` for `input`.
    pub(crate) fn read_points(self, stated: bool, alternatives: &[&str]) -> Result<Table<'a>> {
        let table = self.read()?;
        if !stated && looks_like_matrix(&table) {
            let error =
                Error::new("the table looks like a matrix between objects, not like points");
            let inputs = alternatives.iter().chain(&["points"]);
            return Err(inputs.fold(error, |error, input| error.way("input", [input])));
        }
        Ok(table)
    }
}

fn require_columns(table: &Table) -> Result<()> {
    if table.triangle.is_none() {
        return Ok(());
    }
    Err(Error::new("one row of numbers can only be condensed symmetric distances")
        .mend("give a table"))
}

fn looks_like_matrix(table: &Table) -> bool {
    let is_symmetric = |diagonal| looks_symmetric(&table.values, table.n(), diagonal);
    has_same_names(table)
        || table.n() == table.columns.len() && [0.0, 1.0].into_iter().any(is_symmetric)
}

/// Whether the rows' labels are the columns' names.
fn has_same_names(table: &Table) -> bool {
    let are_same = |labels: &Vec<String>| {
        HashSet::<&String>::from_iter(labels) == HashSet::from_iter(&table.columns)
    };
    table.n() >= 2
        && table.n() == table.columns.len()
        && table.labels.as_ref().is_some_and(are_same)
}

/// Whether a table of returns is more likely their covariance.
pub(crate) fn looks_like_covariance(table: &Table) -> bool {
    let (n, values) = (table.n(), &*table.values);
    let is_square = n >= 2 && n == table.columns.len();
    let has_variances = || values.iter().step_by(n + 1).all(|&own| own > 0.0);
    is_square && has_variances() && (has_same_names(table) || is_nearly_symmetric(values, n))
}

/// One slip in a matrix should not turn it into something else.
fn is_nearly_symmetric(values: &[f64], n: usize) -> bool {
    let at = |i: usize, j: usize| values[i * n + j];
    let differs = |&(i, j): &(usize, usize)| (at(i, j) - at(j, i)).abs() > 1e-3 * at(i, j).abs();
    4 * triangle::pairs(n).filter(differs).count() < triangle::pair_count(n)
}

/// Whether `n` rows of `values` are square, with `diagonal` or nothing on the diagonal, and nearly
/// symmetric. They are then more likely a matrix between objects than points.
pub fn looks_symmetric(values: &[f64], n: usize, diagonal: f64) -> bool {
    let at = |i: usize, j: usize| values[i * n + j];
    let is_flat = |i: usize| {
        at(i, i).is_nan() || (at(i, i) - diagonal).abs() <= 1e-6 * at(i, (i + 1) % n).abs()
    };
    n >= 2 && values.len() == n * n && (0..n).all(is_flat) && is_nearly_symmetric(values, n)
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
    Points::from_values(table.values.lend(), table.columns.len())
        .and_then(|points| points.with_categories(categories))
        .named(table)
}

/// Fails unless there is room for a copy of the table's numbers.
pub(crate) fn require_copy(table: &Table) -> Result<()> {
    let count = table.triangle.as_ref().map_or(table.values.len(), |values| values.len());
    ensure_values(count, 1, "a copy of the table").named(table)
}

pub(crate) fn distances<'t>(table: &'t Table, control: &Control) -> Result<Distances<'t>> {
    match &table.triangle {
        Some(values) => Distances::condensed_with(&**values, control),
        None => Distances::from_square_with(&points(table)?, control),
    }
    .named(table)
}
