//! Fitting the density of one column, and evaluating it as asked.

use cairnstat::Control;
use cairnstat::kde::{self, DensityOptions, Estimate, Fit, Rule};
use cairnstat_linalg_core::ensure_values;
use cairnstat_linalg_core::stored::FormatVersion;
use cairnstat_table::{Sheet, Table, Warning, WarningKind};

use super::options::KdeOptions;
use super::report::{DensityReport, Drawing, Reference, Source};
use super::values::{self, Variable};
use crate::error::Named;
use crate::{Error, Result};

const TAILS: [f64; 6] = [0.001, 0.01, 0.05, 0.95, 0.99, 0.999];

pub(super) fn estimate<'a>(
    mut table: Table<'a>,
    summary: Option<kde::Summary>,
    options: &KdeOptions,
    control: &Control,
) -> Result<DensityReport<'a>> {
    if options.smoothing.is_some() {
        let error = Error::option("bandwidth", "it is one for several columns");
        return Err(error.mend("give a rule or a number"));
    }
    ensure_table(options.points.unwrap_or(0), options).named(&table)?;
    fit(&mut table, summary, options, &options.density, control)
        .and_then(|fitted| report(fitted, options, &table, control).named(&table))
        .map_err(|error| options.in_own_terms(error, "quantiles"))
}

struct Fitted<'a> {
    variable: String,
    source: Source<'a>,
    estimate: Estimate<'a>,
}

/// The estimate from the `summary` if there is one, and else from the values of `table`.
fn fit<'a>(
    table: &mut Table<'a>,
    summary: Option<kde::Summary>,
    options: &KdeOptions,
    settings: &DensityOptions,
    control: &Control,
) -> Result<Fitted<'a>> {
    if let Some(summary) = summary {
        let estimate = summary.density_with(settings, control).named(table)?;
        return Ok(Fitted {
            variable: table.columns[0].clone(),
            source: Source::Summary(summary),
            estimate,
        });
    }
    let is_given = matches!(settings.bandwidth, Rule::Fixed(_));
    let kind = options.weights.as_ref().map(|_| options.kind_of_weights(is_given)).transpose()?;
    let Variable { name, sample } = values::variables(table, options, kind)?.swap_remove(0);
    // The report and the estimate each keep the values.
    ensure_values(sample.values().len(), 1, "the values").named(table)?;
    let source = Source::Values(sample.clone());
    let estimate = kde::density_with(sample, settings, control).named(table)?;
    Ok(Fitted { variable: name, source, estimate })
}

impl DensityReport<'_> {
    /// A report that was read back, with its estimate again: at its own bandwidth, from the `sheet`
    /// and `options` that it was made with.
    pub fn refitted<'a>(
        &self,
        sheet: Sheet<'a>,
        options: &KdeOptions,
        control: &Control,
    ) -> Result<DensityReport<'a>> {
        let (table, summary) = values::read(sheet, options, control)?;
        self.refitted_to(table, summary, options, control)
    }

    /// As [`refitted`](Self::refitted), for the density of a `summary`.
    pub fn refitted_to_summary(
        &self,
        summary: kde::Summary,
        options: &KdeOptions,
        control: &Control,
    ) -> Result<DensityReport<'static>> {
        let mut table = Table::default();
        table.columns.push(self.variable.clone());
        self.refitted_to(table, Some(summary), options, control)
    }

    fn refitted_to<'a>(
        &self,
        mut table: Table<'a>,
        summary: Option<kde::Summary>,
        options: &KdeOptions,
        control: &Control,
    ) -> Result<DensityReport<'a>> {
        let settings = options.density.clone().bandwidth(Rule::Fixed(self.bandwidth)).adjust(1.0);
        let Fitted { source, estimate, .. } =
            fit(&mut table, summary, options, &settings, control)?;
        Ok(DensityReport { source: Some(source), estimate: Some(estimate), ..self.clone() })
    }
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
    Fitted { variable, source, estimate }: Fitted<'a>,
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
            Source::Values(sample) => Fit::new_with(sample, family, control)?,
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
        kernel: options.density.kernel,
        bandwidth: chosen.value,
        bandwidth_rule: chosen.rule,
        bounds: [lower, upper].map(|bound| bound.is_finite().then_some(bound)),
        boundary: options.density.boundary,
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
            .chain(
                chosen
                    .warnings
                    .iter()
                    .chain(&curve_warnings)
                    .map(|warning| Warning::new(WarningKind::Fit, warning.to_string())),
            )
            .collect(),
        probabilities,
        x,
        density,
        drawing: Drawing {
            is_curve: options.at.is_empty(),
            is_of_summary: matches!(source, Source::Summary(_)),
            log_axis: options.log_axis,
            adjust: Some(options.density.adjust).filter(|&factor| factor != 1.0),
            weighted_rows,
        },
        source: Some(source),
        estimate: Some(estimate),
    };
    ensure_table(report.x.len(), options).map(|()| report)
}
