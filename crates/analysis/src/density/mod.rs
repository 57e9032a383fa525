//! `cairnstat kde`.

mod figure;
mod joint;
mod options;
mod single;
mod values;

use cairnstat::Control;
use cairnstat_table::Sheet;

pub use self::joint::JointReport;
pub use self::options::KdeOptions;
pub use self::single::DensityReport;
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
        "--points",
        "--at gives the points",
    )?;
    let (table, summary) = values::read(sheet, options)?;
    if table.columns.len() > 1 + usize::from(options.weights.is_some()) {
        return Ok(KdeReport::Joint(joint::estimate(table, options, control)?.into()));
    }
    refuse_unused(!options.levels.is_empty(), "--levels", "there is only one column")?;
    refuse_unused(!options.window.is_empty(), "--window", "there is only one column")?;
    Ok(KdeReport::Single(single::estimate(table, summary, options, control)?.into()))
}
