//! The density of one column.

use cairnstat::Control;
use cairnstat::kde::{self, Boundary, Estimate, Fit, Kernel, Mode, Rule, Sample};
use cairnstat_linalg_core::ensure_values;
use cairnstat_linalg_core::stored::FormatVersion;
use cairnstat_plot::{Figure, significant};
use cairnstat_table::{Reading, Rows, Table};
use serde::Serialize;

use super::KdeOptions;
use super::values::{self, Variable};
use crate::error::Named;
use crate::report::{Columns, counted, number, proper};
use crate::{Report, Result, Summary};

const TAILS: [f64; 6] = [0.001, 0.01, 0.05, 0.95, 0.99, 0.999];
/// Of more draws than this, a summary shows only the first few.
const MOST_LISTED: usize = 10_000;
const FIRST_LISTED: usize = 40;

/// A fitted distribution, with its density at the report's points, and its quantiles.
#[derive(Clone, Debug, Serialize)]
pub(super) struct Reference {
    #[serde(flatten)]
    pub(super) fit: Fit,
    density: Vec<f64>,
    quantiles: Vec<f64>,
}

/// What the estimate was made from.
#[derive(Debug)]
pub(super) enum Source<'a> {
    /// The values, for the figure's rug and histogram.
    Values(Sample<'a>),
    Summary(kde::Summary),
}

/// The estimated density of one column.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct DensityReport<'a> {
    format_version: FormatVersion<1>,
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
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cdf: Option<Vec<f64>>,
    /// The logarithm of the density at each, if asked for. In JSON, that of 0 is `null`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub log_density: Option<Vec<f64>>,
    /// The shares whose quantiles were asked for.
    pub probabilities: Vec<f64>,
    /// Their quantiles.
    pub quantiles: Vec<f64>,
    /// The peaks, if asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub modes: Option<Vec<Mode>>,
    /// Random values, if asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub draws: Option<Vec<f64>>,
    pub(super) fits: Vec<Reference>,
    /// How the table was read.
    pub read: Reading,
    warnings: Vec<String>,
    #[serde(skip)]
    pub(super) source: Option<Source<'a>>,
    /// A summary that was made besides the values, to be saved.
    #[serde(skip)]
    side_summary: Option<kde::Summary>,
    /// The number of rows, if they have weights.
    #[serde(skip)]
    weighted_rows: Option<usize>,
    #[serde(skip)]
    pub(super) estimate: Estimate<'a>,
    #[serde(skip)]
    pub(super) options: KdeOptions,
}

pub(super) fn estimate<'a>(
    mut table: Table<'a>,
    summary: Option<kde::Summary>,
    options: &KdeOptions,
    control: &Control,
) -> Result<DensityReport<'a>> {
    let settings = options.settings()?;
    ensure_table(options.points.unwrap_or(0), options).named(&table)?;
    let (variable, source, estimate) = match summary {
        Some(summary) => {
            let estimate = summary.density_with(&settings, control);
            (table.columns[0].clone(), Source::Summary(summary), estimate)
        }
        None => {
            let kind = options
                .weights
                .as_ref()
                .map(|_| options.kind_of_weights(matches!(settings.bandwidth, Rule::Fixed(_))))
                .transpose()?;
            let Variable { name, sample } =
                values::variables(&mut table, options, kind)?.swap_remove(0);
            // The report and the estimate each keep the values.
            ensure_values(sample.values().len(), 1, "the values").named(&table)?;
            (name, Source::Values(sample.clone()), kde::density_with(sample, &settings, control))
        }
    };
    estimate
        .and_then(|estimate| report(variable, source, estimate, options, &table, control))
        .named(&table)
}

/// Fails if the table of the draws, or of so many `points`, is wanted and would not fit.
fn ensure_table(points: usize, options: &KdeOptions) -> cairnstat::Result<()> {
    let columns =
        2 + usize::from(options.cdf) + usize::from(options.log_density) + options.compare.len();
    match options.draw {
        Some(draws) => options.ensure_table(draws, 1),
        None => options.ensure_table(points, columns),
    }
}

fn report<'a>(
    variable: String,
    source: Source<'a>,
    estimate: Estimate<'a>,
    options: &KdeOptions,
    table: &Table,
    control: &Control,
) -> cairnstat::Result<DensityReport<'a>> {
    let (x, density, curve_warnings) = if options.at.is_empty() {
        let curve = options.points.map_or_else(
            || estimate.curve_with(control),
            |points| estimate.even_curve_with(points, control),
        )?;
        (curve.x, curve.density, curve.warnings)
    } else {
        (options.at.clone(), estimate.pdf_with(&options.at, control)?, Vec::new())
    };
    let probabilities = if options.quantiles.is_empty() && !options.compare.is_empty() {
        TAILS.into()
    } else {
        options.quantiles.clone()
    };
    let reference = |&family| {
        let fit = match &source {
            Source::Values(sample) => Fit::with(sample, family, control)?,
            Source::Summary(summary) => summary.fit(family)?,
        };
        let quantiles = probabilities
            .iter()
            .map(|&share| fit.quantile(share))
            .collect::<cairnstat::Result<_>>()?;
        Ok(Reference { density: fit.pdf_with(&x, control)?, quantiles, fit })
    };
    let (n, weighted_rows) = match &source {
        Source::Values(sample) => (sample.size(), sample.weights().map(<[f64]>::len)),
        Source::Summary(summary) => (summary.count() as f64, None),
    };
    let (chosen, (lower, upper)) = (estimate.bandwidth(), estimate.bounds());
    let side_summary = match &source {
        Source::Values(sample) if options.keep_summary => {
            let mut summary = kde::Summary::default();
            summary.add_with(sample.values(), control)?;
            Some(summary)
        }
        _ => None,
    };
    let report = DensityReport {
        side_summary,
        format_version: FormatVersion,
        variable,
        n,
        weighted_rows,
        kernel: options.kernel,
        bandwidth: chosen.value,
        bandwidth_rule: chosen.rule,
        bounds: [lower, upper].map(|bound| bound.is_finite().then_some(bound)),
        boundary: options.boundary,
        cdf: options.cdf.then(|| estimate.cdf_with(&x, control)).transpose()?,
        log_density: options.log_density.then(|| estimate.log_pdf_with(&x, control)).transpose()?,
        quantiles: if probabilities.is_empty() {
            Vec::new()
        } else {
            estimate.quantiles_with(&probabilities, control)?
        },
        modes: options.modes.then(|| estimate.modes_with(control)).transpose()?,
        draws: options
            .draw
            .map(|count| estimate.draw_with(count, options.seed.unwrap_or(0), control))
            .transpose()?,
        fits: options.compare.iter().map(reference).collect::<cairnstat::Result<_>>()?,
        read: table.read.clone(),
        warnings: table
            .notes
            .iter()
            .cloned()
            .chain(chosen.warnings.iter().chain(&curve_warnings).map(ToString::to_string))
            .collect(),
        probabilities,
        x,
        density,
        source: Some(source),
        estimate,
        options: options.clone(),
    };
    ensure_table(report.x.len(), options).map(|()| report)
}

impl<'a> DensityReport<'a> {
    /// The estimate, for the density at other points.
    pub fn estimate(&self) -> &Estimate<'a> {
        &self.estimate
    }

    /// The same report without its values. It then has no log density, and its figure no histogram.
    pub fn without_values(self) -> DensityReport<'static> {
        DensityReport { source: None, estimate: self.estimate.without_values(), ..self }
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
            self.options.adjust.map_or(String::new(), |factor| format!(" times {factor}"));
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
        };
        let values = match (self.weighted_rows, &self.source) {
            (Some(rows), _) => format!("{}, weighing as {}", counted(rows, "row"), number(self.n)),
            (None, Some(Source::Summary(_))) => {
                format!("A summary of {}", counted(self.n as usize, "value"))
            }
            (None, _) => counted(self.n as usize, "value"),
        };
        format!(
            "{values}; {} kernel of bandwidth {}, {rule}{adjusted}{boundary}.",
            proper(self.kernel),
            number(self.bandwidth)
        )
    }

    fn points(&self) -> Rows {
        let estimate = Columns::default()
            .numbers("x", self.x.iter().copied())
            .numbers("density", self.density.iter().copied())
            .maybe(self.cdf.as_ref(), |columns, shares| {
                columns.numbers("cdf", shares.iter().copied())
            })
            .maybe(self.log_density.as_ref(), |columns, logs| {
                columns.numbers("log_density", logs.iter().copied())
            });
        self.fits
            .iter()
            .fold(estimate, |columns, other| {
                columns.numbers(other.fit.family.to_string(), other.density.iter().copied())
            })
            .done()
    }

    fn quantile_rows(&self) -> Rows {
        let shares = Columns::default()
            .texts("share below", self.probabilities.iter().map(|&share| significant(share, 12)));
        let estimate = shares.numbers("estimate", self.quantiles.iter().copied());
        self.fits
            .iter()
            .fold(estimate, |columns, other| {
                columns.numbers(proper(other.fit.family), other.quantiles.iter().copied())
            })
            .done()
    }
}

fn draw_rows(draws: &[f64]) -> Rows {
    Columns::default().numbers("draw", draws.iter().copied()).done()
}

impl Report for DensityReport<'_> {
    fn warnings(&self) -> &[String] {
        &self.warnings
    }

    fn summary(&self) -> Summary {
        let (mut lines, mut tables) =
            (vec![format!("Density of {}.", self.variable), self.method_line()], Vec::new());
        lines.extend(self.read.sentences_of_file());
        lines.extend(self.fits.iter().map(|Reference { fit, .. }| {
            // A standardised mean is 0 but for rounding.
            let location = if fit.location.abs() < 1e-12 * fit.scale { 0.0 } else { fit.location };
            let freedom = fit.degrees_of_freedom.map_or(String::new(), |freedom| {
                format!(", {} degrees of freedom", significant(freedom, 4))
            });
            format!(
                "Fitted {}: location {}, scale {}{freedom}.",
                proper(fit.family),
                number(location),
                number(fit.scale)
            )
        }));
        if self.options.at.is_empty() {
            let peak = (0..self.x.len())
                .max_by(|&a, &b| self.density[a].total_cmp(&self.density[b]))
                .unwrap_or(0);
            let [from, to, height, at] =
                [self.x[0], self.x[self.x.len() - 1], self.density[peak], self.x[peak]].map(number);
            lines.push(format!(
                "The curve has {} points from {from} to {to}, and its highest is {height} at {at}.",
                self.x.len()
            ));
        } else {
            tables.push(("Density".into(), self.points()));
        }
        tables.extend(
            (!self.quantiles.is_empty()).then(|| ("Quantiles".into(), self.quantile_rows())),
        );
        tables.extend(self.modes.as_ref().map(|modes| {
            let columns = Columns::default().numbers("x", modes.iter().map(|mode| mode.x));
            (
                "Modes, highest first".into(),
                columns.numbers("density", modes.iter().map(|mode| mode.density)).done(),
            )
        }));
        tables.extend(self.draws.as_ref().map(|draws| match draws.len() {
            ..=MOST_LISTED => ("Draws".into(), draw_rows(draws)),
            count => (
                format!("The first {FIRST_LISTED} of {count} draws"),
                draw_rows(&draws[..FIRST_LISTED]),
            ),
        }));
        Summary { lines, tables }
    }

    fn rows(&self) -> Rows {
        self.draws.as_deref().map_or_else(|| self.points(), draw_rows)
    }

    fn figure(&self) -> Result<Figure> {
        super::figure::draw(self).named(&Table::default())
    }
}
