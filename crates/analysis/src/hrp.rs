//! `cairnstat hrp`.

use cairnstat::Control;
use cairnstat::hcluster::{self, Covariance, HrpWarning, Like, Merge, Returns};
use cairnstat_linalg_core::stored::FormatVersion;
use cairnstat_plot::{Bars, Figure};
use cairnstat_table::{Rows, Sheet, Table};
use serde::{Deserialize, Serialize};

use crate::error::Named;
use crate::input::{self, ColumnOptions, Plan};
use crate::report::{Columns, counted, number};
use crate::{Report, Result, Summary, figures};

/// What a table of assets holds.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum HrpInput {
    /// A row for each date, and a column of prices for each asset.
    Prices,
    /// The same, with simple returns.
    #[default]
    Returns,
    /// A covariance matrix.
    Covariance,
}

/// Options of [`hrp`].
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[non_exhaustive]
pub struct HrpOptions {
    /// What the table holds
    #[cfg_attr(feature = "clap", arg(long, value_parser = crate::one_of::<HrpInput>()))]
    pub input: HrpInput,
    /// Reproduce another implementation, whose weights depend on the order of the columns
    #[cfg_attr(feature = "clap", arg(long, value_parser = crate::one_of::<Like>()))]
    pub like: Option<Like>,
    /// Which columns to use.
    #[cfg_attr(feature = "clap", command(flatten))]
    #[serde(flatten)]
    pub columns: ColumnOptions,
}

/// A portfolio.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct HrpReport {
    format_version: FormatVersion<1>,
    /// The variant of the method: `default`, or the implementation reproduced.
    pub variant: String,
    /// The periods whose returns were used, unless a covariance was given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rows_used: Option<usize>,
    /// Each asset's name.
    pub labels: Vec<String>,
    /// Each asset's weight, in column order.
    pub weights: Vec<f64>,
    /// The assets in quasi-diagonal order.
    pub order: Vec<usize>,
    /// SciPy's linkage matrix.
    pub linkage: Vec<Merge>,
    warnings: Vec<String>,
    #[serde(skip)]
    covariance: Covariance,
}

/// Weights the assets of a sheet by Hierarchical Risk Parity.
pub fn hrp(sheet: Sheet, options: &HrpOptions, control: &Control) -> Result<HrpReport> {
    let plan = Plan::new(sheet, &options.columns, Vec::new())?;
    let table = match options.input {
        HrpInput::Prices => plan.read_series()?,
        HrpInput::Returns => plan.read()?,
        HrpInput::Covariance => plan.read_symmetric(f64::NAN)?,
    };
    let (covariance, rows_used) = covariance(&table, options)?;
    let mut settings = hcluster::HrpOptions::default();
    settings.like = options.like;
    let portfolio = hcluster::hrp_with(&covariance, &settings, control).named(&table)?;
    let explain = |warning: &HrpWarning| match *warning {
        HrpWarning::Concentrated { asset, weight } => format!(
            "the portfolio is concentrated: {} takes {}%, since it varies far less than the rest",
            table.column_name(asset),
            number(100.0 * weight)
        ),
    };
    Ok(HrpReport {
        format_version: FormatVersion,
        variant: options.like.map_or("default".into(), |like| like.to_string()),
        rows_used,
        warnings: table
            .notes
            .iter()
            .cloned()
            .chain(portfolio.warnings.iter().map(explain))
            .collect(),
        labels: table.columns,
        weights: portfolio.weights,
        order: portfolio.order,
        linkage: portfolio.tree.merges().to_vec(),
        covariance,
    })
}

fn covariance(table: &Table, options: &HrpOptions) -> Result<(Covariance, Option<usize>)> {
    let points = input::points(table)?;
    let returns = match options.input {
        HrpInput::Covariance => return Ok((Covariance::new(&points).named(table)?, None)),
        HrpInput::Prices => Returns::from_prices(&points),
        HrpInput::Returns => Returns::new(points),
    };
    returns.and_then(|returns| Ok((returns.covariance()?, Some(returns.values().n())))).named(table)
}

impl HrpReport {
    fn method_line(&self) -> String {
        let source =
            self.rows_used.map_or("the given covariance".into(), |rows| counted(rows, "return"));
        format!(
            "{}, from {source}, by the {} variant.",
            counted(self.labels.len(), "asset"),
            self.variant
        )
    }
}

impl Report for HrpReport {
    fn warnings(&self) -> &[String] {
        &self.warnings
    }

    fn summary(&self) -> Summary {
        let Rows { header, rows } = self.rows();
        let ordered =
            Rows { header, rows: self.order.iter().map(|&asset| rows[asset].clone()).collect() };
        Summary {
            lines: vec![self.method_line()],
            tables: vec![("Weights, in quasi-diagonal order".into(), ordered)],
        }
    }

    fn rows(&self) -> Rows {
        Columns::default()
            .texts("label", &self.labels)
            .numbers("weight", self.weights.iter().copied())
            .done()
    }

    fn figure(&self) -> Result<Figure> {
        let (mut chart, rho) = (
            figures::tree::chart(&self.labels, &self.linkage, &self.order),
            self.covariance.correlations().as_mat(),
        );
        figures::tree::fill(&mut chart, &self.order, |i, j| rho[(j, i)]);
        chart.correlations = true;
        chart.bars = vec![Bars { title: "Weight".into(), shares: self.weights.clone() }];
        Ok(chart.draw().titled("Hierarchical Risk Parity", &self.method_line()))
    }
}
