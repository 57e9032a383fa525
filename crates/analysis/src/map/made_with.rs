//! The choices that a map was made with. They are saved with it, and hold whenever it is used.

use cairnstat::mds::MapOptions;
use cairnstat_table::Table;
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// A column's checksum is over at most this many rows, evenly spread.
const CHECKED_ROWS: usize = 1024;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct MadeWith {
    pub(super) settings: MapOptions,
    /// The columns that the distances are over; none for a map of a matrix.
    columns: Vec<Variable>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Variable {
    name: String,
    is_category: bool,
    checksum: f64,
}

impl MadeWith {
    pub(super) fn new(settings: MapOptions, points: Option<&Table>) -> Self {
        let variables = |table: &Table| {
            let variable = |(j, sum): (usize, Checksum)| Variable {
                name: table.columns[j].clone(),
                is_category: table.categories.contains_key(&j),
                checksum: sum.value,
            };
            checksums(table).into_iter().enumerate().map(variable).collect()
        };
        Self { settings, columns: points.map_or(Vec::new(), variables) }
    }

    /// The names of its columns of categories, or of its other columns.
    pub(super) fn names(&self, of_categories: bool) -> Vec<String> {
        let columns = self.columns.iter().filter(|column| column.is_category == of_categories);
        columns.map(|column| column.name.clone()).collect()
    }

    /// Fails unless `table`, which has the map's columns, has their values too.
    pub(super) fn require_values(&self, table: &Table) -> Result<()> {
        // The tolerance lets a program write the table again with fewer digits.
        let differs = |(found, saved): (Checksum, &Variable)| {
            (found.value - saved.checksum).abs() > 1e-6 * found.size
        };
        match checksums(table).into_iter().zip(&self.columns).position(differs) {
            None => Ok(()),
            Some(j) => Err(Error::new(format!(
                "it was made from other values in {}",
                table.column_name(j)
            ))
            .mend("give the table that it was made from")),
        }
    }
}

/// A mean of a column's values in which each row has another weight, and that of their magnitudes.
#[derive(Clone, Copy, Default)]
struct Checksum {
    value: f64,
    size: f64,
}

fn checksums(table: &Table) -> Vec<Checksum> {
    let width = table.columns.len();
    let mut sums = vec![Checksum::default(); width];
    let stride = table.n().div_ceil(CHECKED_ROWS).max(1);
    let rows = table.values.chunks_exact(width.max(1)).step_by(stride);
    let count = rows.len() as f64;
    for (k, row) in rows.enumerate() {
        let weight = (0.5 + 0.5 * k as f64 / count) / count;
        for (sum, value) in sums.iter_mut().zip(row) {
            sum.value += weight * value;
            sum.size += weight * value.abs();
        }
    }
    sums
}
