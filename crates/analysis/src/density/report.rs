//! The density of one column, as it is handed out and stored.

use cairnstat::kde::{self, Boundary, Estimate, Fit, Kernel, Mode, Rule, Sample};
use cairnstat_linalg_core::checked_serde;
use cairnstat_linalg_core::stored::{FormatVersion, require};
use cairnstat_table::{Reading, Warning};
use serde::{Deserialize, Deserializer, Serialize};

use crate::Result;
use crate::error::not_kept;
use crate::report::{counted, number, proper};

/// A fitted distribution, with its density at the report's points, and its quantiles.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Reference {
    /// The distribution.
    #[serde(flatten)]
    pub fit: Fit,
    /// Its density at each of the report's points.
    pub density: Vec<f64>,
    /// Its quantile for each of the report's probabilities.
    pub quantiles: Vec<f64>,
}

/// What the figure and its caption need besides the report's keys.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Drawing {
    /// Whether the points make a curve, and were not given.
    pub(super) is_curve: bool,
    pub(super) is_of_summary: bool,
    pub(super) log_axis: bool,
    pub(super) adjust: Option<f64>,
    /// The number of rows, if they have weights.
    pub(super) weighted_rows: Option<usize>,
}

/// What the estimate was made from.
#[derive(Clone, Debug)]
pub(super) enum Source<'a> {
    /// The values, for the figure's rug and histogram.
    Values(Sample<'a>),
    Summary(kde::Summary),
}

checked_serde! {
    /// The estimated density of one column.
    #[derive(Clone, Debug)]
    #[non_exhaustive]
    pub struct DensityReport<'a> {
        pub(super) format_version: FormatVersion<1>,
        /// What the values are.
        pub variable: String,
        /// How many there are; with weights, the sum of counts or the effective size.
        pub n: f64,
        /// The shape put on each value.
        pub kernel: Kernel,
        /// The kernel's standard deviation.
        pub bandwidth: f64,
        /// The rule that gave it.
        pub bandwidth_rule: Rule,
        /// The lower and upper bound, where there are any.
        pub bounds: [Option<f64>; 2],
        /// How the density is kept within them.
        pub boundary: Boundary,
        /// The points.
        pub x: Vec<f64>,
        /// The density at each.
        pub density: Vec<f64>,
        /// The share of the mass below each, if asked for.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub cdf: Option<Vec<f64>>,
        /// The logarithm of the density at each, if asked for. In JSON, that of 0 is `null`.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[serde(deserialize_with = "logarithms")]
        pub log_density: Option<Vec<f64>>,
        /// The shares whose quantiles were asked for.
        pub probabilities: Vec<f64>,
        /// Their quantiles.
        pub quantiles: Vec<f64>,
        /// The peaks, if asked for.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub modes: Option<Vec<Mode>>,
        /// Random values, if asked for.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub draws: Option<Vec<f64>>,
        /// The distributions that were fitted for comparison.
        pub fits: Vec<Reference>,
        /// How the table was read.
        #[serde(default)]
        pub read: Reading,
        #[serde(default)]
        pub(super) warnings: Vec<Warning>,
        #[serde(skip)]
        pub(super) source: Option<Source<'a>>,
        /// A summary that was made besides the values, to be saved.
        #[serde(skip)]
        pub(super) side_summary: Option<kde::Summary>,
        #[serde(skip)]
        pub(super) estimate: Option<Estimate<'a>>,
        #[serde(default, skip_serializing)]
        pub(super) drawing: Drawing,
    }
}

fn logarithms<'de, D: Deserializer<'de>>(
    from: D,
) -> std::result::Result<Option<Vec<f64>>, D::Error> {
    let stored = Vec::<Option<f64>>::deserialize(from)?;
    Ok(Some(stored.into_iter().map(|log| log.unwrap_or(f64::NEG_INFINITY)).collect()))
}

impl<'a> DensityReport<'a> {
    fn check(&self) -> cairnstat::Result<()> {
        require(
            !self.x.is_empty() && self.x.len() == self.density.len(),
            "each point must have a density",
        )
    }

    /// The estimate, for the density at other points. A report that was read back has none until it
    /// is [`refitted`](Self::refitted).
    pub fn estimate(&self) -> Result<&Estimate<'a>> {
        self.estimate.as_ref().ok_or_else(not_kept)
    }

    /// The same report without its values. It then has no log density, and its figure no histogram.
    pub fn without_values(self) -> DensityReport<'static> {
        DensityReport {
            source: None,
            estimate: self.estimate.map(Estimate::without_values),
            ..self
        }
    }

    /// The summary of the values, if only that was kept, or if one was asked for.
    pub fn kept_summary(&self) -> Option<&kde::Summary> {
        if let Some(Source::Summary(summary)) = &self.source {
            Some(summary)
        } else {
            self.side_summary.as_ref()
        }
    }

    pub(super) fn method_line(&self) -> String {
        let rule = match self.bandwidth_rule {
            Rule::Fixed(_) => "as given",
            Rule::SheatherJones => "by Sheather-Jones",
            Rule::SheatherJonesDirect => "by the direct Sheather-Jones plug-in",
            Rule::ImprovedSheatherJones => "by improved Sheather-Jones",
            Rule::CrossValidation => "by cross-validation",
            Rule::Scott => "by Scott's rule",
            _ => "by Silverman's rule",
        };
        let adjusted =
            self.drawing.adjust.map_or(String::new(), |factor| format!(" times {factor}"));
        let bounds: Vec<String> =
            self.bounds.iter().flatten().map(|&bound| number(bound)).collect();
        let boundary = match (self.boundary, bounds.join(" and ")) {
            _ if bounds.is_empty() => String::new(),
            (Boundary::Reflect, at) => format!(", reflected at {at}"),
            (Boundary::Linear, at) => format!(", with a linear boundary kernel at {at}"),
            (Boundary::Transform, at) => format!(
                ", on the {} scale from {at}",
                if bounds.len() == 1 { "logarithmic" } else { "logit" }
            ),
            (other, at) => format!(", with a {other} boundary at {at}"),
        };
        let values = match (self.drawing.weighted_rows, self.drawing.is_of_summary) {
            (Some(rows), _) => format!("{}, weighing as {}", counted(rows, "row"), number(self.n)),
            (None, true) => {
                format!("A summary of {}", counted(self.n as usize, "value"))
            }
            (None, false) => counted(self.n as usize, "value"),
        };
        format!(
            "{values}; {} kernel of bandwidth {}, {rule}{adjusted}{boundary}.",
            proper(self.kernel),
            number(self.bandwidth)
        )
    }
}
