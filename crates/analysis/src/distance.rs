//! How the distance between points is chosen, for trees and maps alike.

use cairnstat::Metric;
use cairnstat_table::Table;
use serde::Deserialize;

use crate::Result;
use crate::error::refuse_unused;
use crate::input::Plan;
use crate::report::{listed, proper};

/// The distance between points.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[non_exhaustive]
pub struct DistanceOptions {
    /// The distance between points; by default euclidean
    #[cfg_attr(feature = "clap", arg(long, value_parser = crate::one_of::<Metric>()))]
    #[serde(deserialize_with = "crate::input::parsed")]
    pub metric: Option<Metric>,
    /// The power of the minkowski metric; by default 2
    #[cfg_attr(feature = "clap", arg(long, value_name = "P"))]
    pub power: Option<f64>,
    /// For gower and hamming: columns of numbers that are codes. Columns of text always are
    #[cfg_attr(feature = "clap", arg(long, value_name = "A,B", value_delimiter = ','))]
    pub categories: Vec<String>,
}

impl DistanceOptions {
    /// The metric, if the table `holds_points`. Tells `plan` which columns are categories.
    pub(crate) fn resolve(&self, holds_points: bool, plan: &mut Plan) -> Result<Option<Metric>> {
        refuse_unused(
            self.metric.is_some() && !holds_points,
            "--metric",
            "the table does not hold points",
        )?;
        let metric = match (self.metric.unwrap_or_default(), self.power) {
            (Metric::Minkowski(_), Some(power)) => Metric::Minkowski(power),
            (metric, power) => {
                refuse_unused(power.is_some(), "--power", "the metric is not minkowski")
                    .map(|()| metric)?
            }
        };
        let takes_categories = matches!(metric, Metric::Gower | Metric::Hamming);
        refuse_unused(
            !self.categories.is_empty() && !takes_categories,
            "--categories",
            "the metric is not gower or hamming",
        )?;
        if takes_categories {
            plan.keep_categories(&self.categories)?;
        }
        Ok(holds_points.then_some(metric))
    }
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
pub(crate) fn empty_rows(table: &Table, metric: Metric) -> Option<String> {
    let rows = table
        .values
        .chunks_exact(table.columns.len())
        .enumerate()
        .filter(|(_, row)| row.iter().all(|&value| value == 0.0));
    let names: Vec<String> = matches!(metric, Metric::Jaccard | Metric::Dice | Metric::BrayCurtis)
        .then(|| rows.map(|(i, _)| table.row_name(i)).collect())?;
    match &names[..] {
        [] => None,
        [name] => Some(format!(
            "{name} is all zeros, so it is as far as can be from every other row; remove it if it is not a real sample"
        )),
        _ => Some(format!(
            "{} are all zeros, and were put at distance 0 from each other",
            listed(names)
        )),
    }
}
