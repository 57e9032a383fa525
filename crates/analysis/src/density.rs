//! `cairnstat kde`.

use cairnstat::Control;
use cairnstat::kde::{self, Bounds, DensityOptions, Estimate, Family, Fit, Rule, Sample};
use cairnstat_linalg_core::stored::FormatVersion;
use cairnstat_plot::{DensityChart, Figure, Line};
use cairnstat_table::{Rows, Sheet, Table};
use serde::{Deserialize, Serialize};

use crate::error::{Named, refuse_unused};
use crate::input::{ColumnOptions, Plan};
use crate::report::{Columns, counted, number, proper};
use crate::{Error, Report, Result, Summary};

const RUG: usize = 400;

/// Options of [`kde`].
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[non_exhaustive]
pub struct KdeOptions {
    /// The column of values, if there are several
    #[cfg_attr(feature = "clap", arg(long))]
    pub column: Option<String>,
    /// The kernel's standard deviation: auto, sj, silverman, or a number
    #[cfg_attr(
        feature = "clap",
        arg(long, value_name = "RULE", default_value_t, allow_negative_numbers = true)
    )]
    pub bandwidth: Rule,
    /// Give the density at these points only
    #[cfg_attr(
        feature = "clap",
        arg(long, value_name = "X,X", value_delimiter = ',', allow_hyphen_values = true)
    )]
    pub at: Vec<f64>,
    /// Give this many evenly spaced points; by default, as many as the data need
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub points: Option<usize>,
    /// Where the density ends: `data` for the least and greatest value, or two numbers, such as 0,inf
    #[cfg_attr(feature = "clap", arg(long, value_name = "data|LO,HI", allow_hyphen_values = true))]
    pub bounds: Option<Bounds>,
    /// The values are prices: use their log returns, in order of date
    #[cfg_attr(feature = "clap", arg(long))]
    pub log_returns: bool,
    /// Subtract the mean, and divide by the standard deviation
    #[cfg_attr(feature = "clap", arg(long))]
    pub standardize: bool,
    /// Distributions to fit and show beside the estimate
    #[cfg_attr(feature = "clap", arg(long, value_name = "A,B", value_delimiter = ',', value_parser = crate::one_of::<Family>()))]
    pub compare: Vec<Family>,
    /// The column of labels or dates, or `none`
    #[cfg_attr(feature = "clap", arg(long, value_name = "COLUMN"))]
    pub labels: Option<String>,
}

/// A fitted distribution, and its density at the report's points.
#[derive(Clone, Debug, Serialize)]
struct Reference {
    #[serde(flatten)]
    fit: Fit,
    density: Vec<f64>,
}

/// An estimated density.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct KdeReport<'a> {
    format_version: FormatVersion<1>,
    /// What the values are.
    pub variable: String,
    /// How many there are.
    pub n: usize,
    /// The kernel's standard deviation.
    pub bandwidth: f64,
    /// The rule that gave it.
    pub bandwidth_rule: Rule,
    /// The lower and upper bound, where there are any.
    pub bounds: [Option<f64>; 2],
    /// The points.
    pub x: Vec<f64>,
    /// The density at each.
    pub density: Vec<f64>,
    fits: Vec<Reference>,
    warnings: Vec<String>,
    #[serde(skip)]
    sample: Sample<'a>,
    #[serde(skip)]
    estimate: Estimate,
    #[serde(skip)]
    is_curve: bool,
}

/// Estimates the density of one column of a sheet.
pub fn kde<'a>(sheet: Sheet<'a>, options: &KdeOptions, control: &Control) -> Result<KdeReport<'a>> {
    refuse_unused(
        options.points.is_some() && !options.at.is_empty(),
        "--points",
        "--at gives the points",
    )?;
    let mut table = read(sheet, options)?;
    let (sample, variable) = prepare(&mut table, options)?;
    let settings = DensityOptions::default()
        .bandwidth(options.bandwidth)
        .bounds(options.bounds.unwrap_or_default());
    let estimate = kde::density_with(&sample, &settings, control).named(&table)?;
    let (x, density, curve_warnings) = if options.at.is_empty() {
        let curve = options
            .points
            .map_or_else(|| estimate.curve(), |points| estimate.even_curve(points))
            .named(&table)?;
        (curve.x, curve.density, curve.warnings)
    } else {
        (options.at.clone(), estimate.pdf(&options.at).named(&table)?, Vec::new())
    };
    let reference = |&family: &Family| {
        Fit::new(&sample, family)
            .map(|fit| Reference { density: x.iter().map(|&x| fit.pdf(x)).collect(), fit })
    };
    let fits =
        options.compare.iter().map(reference).collect::<cairnstat::Result<_>>().named(&table)?;
    let (chosen, (lower, upper)) = (estimate.bandwidth(), estimate.bounds());
    Ok(KdeReport {
        format_version: FormatVersion,
        variable,
        n: sample.values().len(),
        bandwidth: chosen.value,
        bandwidth_rule: chosen.rule,
        bounds: [lower, upper].map(|bound| bound.is_finite().then_some(bound)),
        x,
        density,
        fits,
        warnings: table
            .notes
            .into_iter()
            .chain(chosen.warnings.iter().chain(&curve_warnings).map(ToString::to_string))
            .collect(),
        sample,
        estimate,
        is_curve: options.at.is_empty(),
    })
}

fn read<'a>(sheet: Sheet<'a>, options: &KdeOptions) -> Result<Table<'a>> {
    let columns = ColumnOptions {
        labels: options.labels.clone(),
        columns: options.column.iter().cloned().collect(),
        exclude: Vec::new(),
    };
    let plan = Plan::new(sheet, &columns, Vec::new())?.quiet();
    if plan.selection.numbers.len() > 1 {
        let names = plan.sheet.list(plan.selection.numbers.iter().copied());
        return Err(Error::new(format!(
            "there are several columns of numbers: {names}; choose one with --column"
        )));
    }
    if options.log_returns { plan.read_series() } else { plan.read() }
}

/// Takes the values out of `table`, transformed as asked, and names them.
fn prepare<'a>(table: &mut Table<'a>, options: &KdeOptions) -> Result<(Sample<'a>, String)> {
    let (mut sample, mut variable) =
        (Sample::new(std::mem::take(&mut table.values)).named(table)?, table.columns[0].clone());
    if options.log_returns {
        (sample, variable) =
            (sample.log_returns().named(table)?, format!("log return of {variable}"));
        // A return goes by the line of its later price.
        table.lines.drain(..table.lines.len().min(1));
        table.labels.iter_mut().for_each(|labels| drop(labels.remove(0)));
    }
    if options.standardize {
        (sample, variable) =
            (sample.standardized().named(table)?, format!("standardised {variable}"));
    }
    Ok((sample, variable))
}

impl KdeReport<'_> {
    /// The estimate, for the density at other points.
    pub fn estimate(&self) -> &Estimate {
        &self.estimate
    }

    fn method_line(&self) -> String {
        let rule = match self.bandwidth_rule {
            Rule::Fixed(_) => "as given",
            Rule::SheatherJones => "by Sheather-Jones",
            _ => "by Silverman's rule",
        };
        let bounds: Vec<String> =
            self.bounds.iter().flatten().map(|&bound| number(bound)).collect();
        let reflection = if bounds.is_empty() {
            String::new()
        } else {
            format!(", reflected at {}", bounds.join(" and "))
        };
        format!(
            "{}; Gaussian kernel of bandwidth {}, {rule}{reflection}.",
            counted(self.n, "value"),
            number(self.bandwidth)
        )
    }
}

impl Report for KdeReport<'_> {
    fn warnings(&self) -> &[String] {
        &self.warnings
    }

    fn summary(&self) -> Summary {
        let mut lines = vec![format!("Density of {}.", self.variable), self.method_line()];
        lines.extend(self.fits.iter().map(|Reference { fit, .. }| {
            // A standardised mean is 0 but for rounding.
            let location = if fit.location.abs() < 1e-12 * fit.scale { 0.0 } else { fit.location };
            format!(
                "Fitted {}: location {}, scale {}.",
                proper(fit.family),
                number(location),
                number(fit.scale)
            )
        }));
        if !self.is_curve {
            return Summary { lines, tables: vec![("Density".into(), self.rows())] };
        }
        let peak = (0..self.x.len())
            .max_by(|&a, &b| self.density[a].total_cmp(&self.density[b]))
            .unwrap_or(0);
        let [from, to, height, at] =
            [self.x[0], self.x[self.x.len() - 1], self.density[peak], self.x[peak]].map(number);
        lines.push(format!(
            "The curve has {} points from {from} to {to}, and its highest is {height} at {at}.",
            self.x.len()
        ));
        Summary { lines, tables: Vec::new() }
    }

    fn rows(&self) -> Rows {
        let estimate = Columns::default()
            .numbers("x", self.x.iter().copied())
            .numbers("density", self.density.iter().copied());
        self.fits
            .iter()
            .fold(estimate, |columns, other| {
                columns.numbers(other.fit.family.to_string(), other.density.iter().copied())
            })
            .done()
    }

    fn figure(&self) -> Result<Figure> {
        let (x, density) = match self.is_curve {
            true => (self.x.clone(), self.density.clone()),
            false => self
                .estimate
                .curve()
                .map(|curve| (curve.x, curve.density))
                .named(&Table::default())?,
        };
        // A fit is smooth, but may have a cusp at its centre, or spread where the estimate has no points.
        let (from, to) = (x[0], x[x.len() - 1]);
        let reference = |Reference { fit, .. }: &Reference| {
            let mut x: Vec<f64> = (0..=600)
                .map(|k| from + (to - from) * f64::from(k) / 600.0)
                .chain([fit.location.clamp(from, to)])
                .collect();
            x.sort_by(f64::total_cmp);
            Line {
                name: format!("{} fit", proper(fit.family)),
                points: x.into_iter().map(|x| [x, fit.pdf(x)]).collect(),
            }
        };
        let mut sorted = self.sample.values().to_vec();
        sorted.sort_unstable_by(f64::total_cmp);
        let shown = sorted.len().min(RUG);
        let chart = DensityChart {
            variable: self.variable.clone(),
            references: self.fits.iter().map(reference).collect(),
            estimate: Line {
                name: "kernel estimate".into(),
                points: x.into_iter().zip(density).map(Into::into).collect(),
            },
            rug: (0..shown).map(|k| sorted[k * (sorted.len() - 1) / (shown - 1).max(1)]).collect(),
            count: self.n,
        };
        Ok(chart.draw().titled(&format!("Density of {}", self.variable), &self.method_line()))
    }
}
