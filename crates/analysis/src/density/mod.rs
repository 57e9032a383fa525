//! From a table to the density of one column, or of several.

mod figure;
mod joint;
mod joint_report;
mod options;
mod report;
mod show;
mod single;
mod tally;
mod values;

use cairnstat::Control;
use cairnstat::kde::Summary;
use cairnstat_table::{Sheet, Table};

pub use self::joint_report::{Evaluated, JointReport};
pub use self::options::KdeOptions;
pub use self::report::{DensityReport, Reference};
use crate::Result;
use crate::error::refuse_unused;

/// An estimated density.
#[derive(Debug)]
pub enum KdeReport<'a> {
    /// Of one column.
    Single(Box<DensityReport<'a>>),
    /// Of several.
    Joint(Box<JointReport>),
}

/// Estimates the density of one column of a sheet, or the joint density of several.
pub fn kde<'a>(sheet: Sheet<'a>, options: &KdeOptions, control: &Control) -> Result<KdeReport<'a>> {
    refuse_unused(
        options.points.is_some() && !options.at.is_empty(),
        "points",
        "`at` gives the points",
    )?;
    refuse_unused(options.seed.is_some() && options.draw.is_none(), "seed", "there is no `draw`")?;
    let (table, summary) = values::read(sheet, options, control)?;
    if table.columns.len() > 1 + usize::from(options.weights.is_some()) {
        let report = joint::estimate(table, options, control);
        return Ok(KdeReport::Joint(
            report.map_err(|error| options.in_own_terms(error, "levels"))?.into(),
        ));
    }
    refuse_unused(!options.levels.is_empty(), "levels", "there is only one column")?;
    refuse_unused(options.window.is_some(), "window", "there is only one column")?;
    refuse_unused(options.at_rows, "at_rows", "there is only one column")?;
    Ok(KdeReport::Single(single::estimate(table, summary, options, control)?.into()))
}

/// Estimates the density of the values that `summary` and those to `merge` have seen, which are called `variable`.
pub fn kde_of_summary(
    mut summary: Summary,
    variable: &str,
    options: &KdeOptions,
    control: &Control,
) -> Result<DensityReport<'static>> {
    options.refuse_needing_values()?;
    options.merge.iter().try_for_each(|more| summary.merge(more))?;
    let mut table = Table::default();
    table.columns.push(variable.into());
    single::estimate(table, Some(summary), options, control)
}
