//! How the distance between points is chosen, for trees and maps alike.

use cairnstat::{Control, Distances, ErrorKind, Metric};
use cairnstat_table::{Holds, Sheet, Table, Warning, WarningKind};

use crate::error::{Named, refuse_unused};
use crate::input::{self, ColumnOptions, Plan};
use crate::report::{listed, proper};
use crate::{Error, Result};

/// The distance between points.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct DistanceOptions {
    /// The distance between points; by default euclidean.
    pub metric: Option<Metric>,
    /// The power of the minkowski metric; by default 2.
    pub power: Option<f64>,
    /// For gower and hamming: columns of numbers that are codes. Columns of text always are.
    pub categories: Vec<String>,
}

impl DistanceOptions {
    /// The metric, if the table `holds_points`, and what the reader is to take the table for.
    pub(crate) fn resolve(&self, holds_points: bool) -> Result<(Option<Metric>, Holds)> {
        refuse_unused(
            self.metric.is_some() && !holds_points,
            "metric",
            "the table does not hold points",
        )?;
        let metric = match (self.metric.unwrap_or_default(), self.power) {
            (Metric::Minkowski(_), Some(power)) => Metric::Minkowski(power),
            (metric, power) => {
                refuse_unused(power.is_some(), "power", "the metric is not minkowski")
                    .map(|()| metric)?
            }
        };
        refuse_unused(
            !self.categories.is_empty() && holds(metric) != Holds::Mixed,
            "categories",
            "the metric is not gower or hamming",
        )?;
        Ok(if holds_points { (Some(metric), holds(metric)) } else { (None, Holds::Symmetric) })
    }
}

/// What a table of points is taken to be under `metric`.
pub(crate) fn holds(metric: Metric) -> Holds {
    match metric {
        Metric::Gower | Metric::Hamming => Holds::Mixed,
        Metric::BrayCurtis | Metric::Canberra | Metric::Jaccard | Metric::Dice => Holds::Abundances,
        _ => Holds::Points,
    }
}

/// The distances between the rows of a sheet, whose columns of text are categories if the metric has those.
pub fn distances(
    sheet: Sheet,
    options: &DistanceOptions,
    columns: &ColumnOptions,
    control: &Control,
) -> Result<Distances<'static>> {
    let (metric, holds) = options.resolve(true)?;
    let table = Plan::new(sheet, columns, holds, &options.categories)?.read()?;
    Distances::from_points_with(&input::points(&table)?, metric.unwrap_or_default(), control)
        .named(&table)
}

/// Fails at a value that means nothing under `metric`.
pub(crate) fn require_fit(table: &Table, metric: Option<Metric>) -> Result<()> {
    let negative = || table.values.each().position(|value| value < 0.0);
    let Some(at) = (metric == Some(Metric::BrayCurtis)).then(negative).flatten() else {
        return Ok(());
    };
    let width = table.columns.len();
    let (row, column) = (table.row_name(at / width), table.column_name(at % width));
    let problem = format!("{} is negative, and Bray-Curtis compares abundances", table.values[at]);
    let error = Error::new(problem).of_kind(ErrorKind::OutOfRange).at(format!("{row}, {column}"));
    Err(error.mend("give the counts themselves, or another `metric`"))
}

/// The metric in a sentence.
pub(crate) fn describe(metric: Metric) -> String {
    match metric {
        Metric::Minkowski(power) => format!("Minkowski distances of power {power}"),
        Metric::SqEuclidean => "squared Euclidean distances".into(),
        Metric::SEuclidean => "standardised Euclidean distances".into(),
        other => format!("{} distances", proper(other)),
    }
}

/// A warning if the metric compares what rows hold, and some hold nothing.
pub(crate) fn empty_rows(table: &Table, metric: Metric) -> Option<Warning> {
    let width = table.columns.len();
    let is_empty = |&i: &usize| (i * width..(i + 1) * width).all(|at| table.values.at(at) == 0.0);
    let rows = (0..table.n()).filter(is_empty);
    let names: Vec<String> = matches!(metric, Metric::Jaccard | Metric::Dice | Metric::BrayCurtis)
        .then(|| rows.map(|i| table.row_name(i)).collect())?;
    let warning = match names.len() {
        0 => return None,
        1 => Warning::new(
            WarningKind::Suspect,
            "it is all zeros, so it is as far as can be from every other row",
        )
        .mend("remove it if it is not a real sample"),
        _ => Warning::new(
            WarningKind::Suspect,
            "they are all zeros, and were put at distance 0 from each other",
        ),
    };
    Some(warning.at(listed(names)))
}
