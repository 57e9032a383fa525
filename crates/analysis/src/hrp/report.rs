//! A portfolio with its assets' names.

use cairnstat::hcluster::{Covariance, LeftOut, Merge, Method, Split};
use cairnstat_linalg_core::checked_serde;
use cairnstat_linalg_core::stored::{FormatVersion, require};
use cairnstat_plot::{Bars, Figure};
use cairnstat_table::{Reading, Rows, Warning};
use serde::{Deserialize, Serialize};

use crate::error::not_kept;
use crate::report::{Columns, counted, number, percent, proper};
use crate::tree_chart::{self, Heatmaps};
use crate::{Digest, Report, Result};

/// What a covariance that was estimated here rests on.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct History {
    /// The rows of returns.
    pub rows: usize,
    /// Those that were used.
    pub rows_used: usize,
    /// The fewest behind any one entry.
    pub fewest_rows: usize,
    /// The weight of the shrinkage target.
    pub shrinkage: Option<f64>,
}

checked_serde! {
    /// A portfolio.
    #[derive(Clone, Debug)]
    #[non_exhaustive]
    pub struct HrpReport {
        pub(super) format_version: FormatVersion<1>,
        /// The variant of the method: `default`, or the implementation reproduced.
        pub variant: String,
        /// The linkage.
        pub method: Method,
        /// Where the ordered assets were divided.
        pub split: Split,
        /// What the covariance rests on, unless it was given.
        #[serde(flatten)]
        pub history: Option<History>,
        /// Each asset's name.
        pub labels: Vec<String>,
        /// Each asset's weight, in column order.
        pub weights: Vec<f64>,
        /// Each asset's share of the portfolio's variance.
        pub risk_contributions: Vec<f64>,
        /// The standard deviation of the portfolio's return over one period.
        pub volatility: f64,
        /// The assets in quasi-diagonal order, and then any that were left out.
        pub order: Vec<usize>,
        /// SciPy's linkage matrix of the assets that were not left out.
        #[serde(deserialize_with = "tree_chart::merges")]
        pub linkage: Vec<Merge>,
        /// The assets that got weight 0 for their history, and why.
        #[serde(default)]
        pub left_out: Vec<LeftOut>,
        /// How the table was read.
        #[serde(default)]
        pub read: Reading,
        #[serde(default)]
        pub(super) warnings: Vec<Warning>,
        #[serde(default, skip_serializing)]
        pub(super) drawing: Option<Heatmaps>,
        #[serde(skip)]
        pub(super) covariance: Option<Covariance>,
    }
}

impl HrpReport {
    fn check(&self) -> cairnstat::Result<()> {
        let (n, held) = (self.labels.len(), self.linkage.len() + 1);
        require(
            self.weights.len() == n
                && self.risk_contributions.len() == n
                && held + self.left_out.len() == n
                && tree_chart::is_order_of(&self.order, n)
                && self.drawing.as_ref().is_none_or(|heatmaps| heatmaps.are_of(held)),
            "its parts must be of the same assets",
        )
    }

    /// The assets that are the tree's leaves, and those leaves from left to right.
    fn leaves(&self) -> (Vec<usize>, Vec<usize>) {
        let in_order = &self.order[..=self.linkage.len()];
        let mut held = in_order.to_vec();
        held.sort_unstable();
        let order =
            in_order.iter().map(|asset| held.partition_point(|other| other < asset)).collect();
        (held, order)
    }

    fn heatmaps(&self) -> Result<Heatmaps> {
        let Some(covariance) = &self.covariance else {
            return self.drawing.clone().ok_or_else(not_kept);
        };
        let rho = covariance.correlations().as_mat();
        Ok(Heatmaps::new(&self.leaves().1, |i, j| rho[(j, i)]))
    }

    fn method_line(&self) -> String {
        let source = self.history.map_or(
            "the given covariance".into(),
            |History { rows, rows_used, fewest_rows, shrinkage }| {
                let of_all =
                    if rows_used < rows { format!(" out of {rows}") } else { String::new() };
                let fewest = if fewest_rows < rows_used {
                    format!(" ({fewest_rows} for the pair with fewest)")
                } else {
                    String::new()
                };
                let shrunk = shrinkage
                    .map_or(String::new(), |share| format!(", shrunk by {}", percent(share)));
                format!("{}{of_all}{fewest}{shrunk}", counted(rows_used, "return"))
            },
        );
        let held = match self.left_out.len() {
            0 => counted(self.labels.len(), "asset"),
            count => format!("{} of {} assets", self.labels.len() - count, self.labels.len()),
        };
        let split = if self.split == Split::Tree { "at the tree's nodes" } else { "in halves" };
        format!(
            "{held}, from {source}. The {} variant, with {} linkage, split {split}.",
            self.variant,
            proper(self.method)
        )
    }
}

impl Report for HrpReport {
    fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    fn summary(&self) -> Digest {
        let Rows { header, rows } = self.rows();
        let ordered =
            Rows { header, rows: self.order.iter().map(|&asset| rows[asset].clone()).collect() };
        let mut lines = vec![self.method_line()];
        lines.extend(self.read.sentences());
        lines.push(format!("The portfolio's volatility is {} a period.", number(self.volatility)));
        Digest { lines, tables: vec![("Weights, in quasi-diagonal order".into(), ordered)] }
    }

    fn rows(&self) -> Rows {
        Columns::default()
            .texts("label", &self.labels)
            .numbers("weight", self.weights.iter().copied())
            .numbers("risk_contribution", self.risk_contributions.iter().copied())
            .done()
    }

    fn figure(&self) -> Result<Figure> {
        let (held, order) = self.leaves();
        let labels = held.iter().map(|&asset| self.labels[asset].clone()).collect();
        let mut chart = self.heatmaps()?.chart(labels, &self.linkage, order);
        chart.correlations = true;
        let bars = |title: &str, shares: &[f64]| Bars {
            title: title.into(),
            shares: held.iter().map(|&asset| shares[asset]).collect(),
        };
        chart.bars = vec![bars("Weight", &self.weights), bars("Risk", &self.risk_contributions)];
        Ok(chart.draw().titled("Hierarchical Risk Parity", &self.method_line()))
    }

    fn drawing(&self) -> Result<impl Serialize + Send> {
        self.heatmaps()
    }
}
