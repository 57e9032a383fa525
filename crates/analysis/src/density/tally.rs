//! A summary of a table that arrives in parts.

use cairnstat::Control;
use cairnstat::kde::Summary;
use cairnstat_table::Table;

use crate::Result;
use crate::error::Named;

/// Summarises one column, less a last row that is its total.
#[derive(Default)]
pub(super) struct Tally {
    summary: Summary,
    /// The sum of the positive values taken, and that of the negative ones.
    sums: [f64; 2],
}

impl Tally {
    /// Takes in the rows of a `part` that is not the last.
    pub(super) fn add(&mut self, part: &Table, control: &Control) -> Result<()> {
        self.add_first(part.n(), part, control)
    }

    /// Takes in the `last` part, and leaves it without rows.
    pub(super) fn finish(mut self, last: &mut Table, control: &Control) -> Result<Summary> {
        let n = last.n();
        if last.labels.is_none() || n == 0 || self.summary.count() + (n as u64) < 3 {
            self.add(last, control)?;
        } else {
            self.add_first(n - 1, last, control)?;
            // Two rows stand for all those above, with the same sum and the same sum of sizes.
            last.take_rows(&[n - 1; 3]);
            last.values.to_mut()[..2].copy_from_slice(&self.sums);
            last.drop_totals();
            self.summary.add(&last.values[2..]).named(last)?;
        }
        last.take_rows(&[]);
        Ok(self.summary)
    }

    fn add_first(&mut self, rows: usize, part: &Table, control: &Control) -> Result<()> {
        let values = &part.values[..rows];
        self.summary.add_with(values, control).named(part)?;
        // Only a row with a label can be a total.
        if part.labels.is_some() {
            for &value in values {
                self.sums[usize::from(value < 0.0)] += value;
            }
        }
        Ok(())
    }
}
