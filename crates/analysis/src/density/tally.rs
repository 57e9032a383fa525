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
    pub(super) fn is_empty(&self) -> bool {
        self.summary.count() == 0
    }

    /// Takes in the rows of a `part` that is not the last.
    pub(super) fn add(&mut self, part: &Table, control: &Control) -> Result<()> {
        part.require_no_sentinel()?;
        self.summary.add_with(&part.values, control).named(part)?;
        // Only a row with a label can be a total.
        if part.labels.is_some() {
            self.sums = with_sums(self.sums, &part.values);
        }
        Ok(())
    }

    /// Takes in the `last` part, and leaves it without rows.
    pub(super) fn finish(mut self, last: &mut Table, control: &Control) -> Result<Summary> {
        if let (false, Some((_, before))) = (self.is_empty(), last.values.split_last()) {
            let count = self.summary.count() + before.len() as u64;
            last.drop_total_of(with_sums(self.sums, before), count);
        }
        self.add(last, control)?;
        last.take_rows(&[]);
        Ok(self.summary)
    }
}

fn with_sums(mut sums: [f64; 2], values: &[f64]) -> [f64; 2] {
    values.iter().for_each(|&value| sums[usize::from(value < 0.0)] += value);
    sums
}
