//! The joint density of several columns.

use cairnstat::Control;
use cairnstat::kde::Warning;
use cairnstat::kde::multivariate::{self, DensityOptions, Grid, Points, Smoothing};
use cairnstat_linalg_core::stored::FormatVersion;
use cairnstat_plot::{ContourChart, Figure, significant};
use cairnstat_table::{Reading, Rows, Table};
use serde::Serialize;

use super::{KdeOptions, values};
use crate::error::{Named, refuse_unused};
use crate::report::{Columns, counted, listed, number};
use crate::{Error, Report, Result, Summary};

const SHARES: [f64; 4] = [0.25, 0.5, 0.75, 0.95];
/// Rows drawn under the contours.
const MOST_DOTS: usize = 2000;
/// Below this many rows, the few that a window leaves out can shift the contours.
const MANY_ROWS: usize = 20_000;
/// Points along a side of the default grid.
const SIDE: usize = 128;
/// The most along a side of a default grid, or of one that is drawn.
const LONGEST_SIDE: usize = 1024;

/// Where the density was evaluated.
#[derive(Debug, Serialize)]
#[serde(untagged)]
enum Evaluated {
    Nowhere {},
    Points { x: Points<'static>, density: Vec<f64> },
    Grid { x: Vec<f64>, y: Vec<f64>, density: Vec<Vec<f64>>, shares: Vec<f64>, levels: Vec<f64> },
}

/// The estimated joint density of several columns.
#[derive(Debug, Serialize)]
pub struct JointReport {
    format_version: FormatVersion<1>,
    variables: Vec<String>,
    n: usize,
    /// The kernel's standard deviation along each column, and its correlations.
    bandwidth: Vec<f64>,
    kernel_correlations: Vec<Vec<f64>>,
    #[serde(flatten)]
    evaluated: Evaluated,
    /// How the table was read.
    pub read: Reading,
    warnings: Vec<String>,
    #[serde(skip)]
    dots: Vec<[f64; 2]>,
    #[serde(skip)]
    estimate: multivariate::Estimate,
}

pub(super) fn estimate(
    mut table: Table,
    options: &KdeOptions,
    control: &Control,
) -> Result<JointReport> {
    options
        .needing_one_column()
        .map_or(Ok(()), |option| refuse_unused(true, option, "there are several columns"))?;
    let smoothing = smoothing(options.bandwidth.as_deref())?;
    let is_given = !matches!(smoothing, Smoothing::Diagonal | Smoothing::Full);
    let kind = options.weights.as_ref().map(|_| options.kind_of_weights(is_given)).transpose()?;
    let mut settings =
        DensityOptions::default().bandwidth(smoothing).adjust(options.adjust.unwrap_or(1.0));
    let (names, points) = if kind.is_some() || options.log_returns || options.standardize {
        let variables = values::variables(&mut table, options, kind)?;
        let row = |i: usize| variables.iter().map(move |variable| variable.sample.values()[i]);
        let rows: Vec<f64> = (0..variables[0].sample.values().len()).flat_map(row).collect();
        settings.weights = variables[0].sample.weights().map(<[f64]>::to_vec).zip(kind);
        let points = Points::new(rows, variables.len()).named(&table)?;
        (variables.into_iter().map(|variable| variable.name).collect(), points)
    } else {
        (table.columns.clone(), values::require_finite(&table)?)
    };
    let (n, dims) = (points.n(), points.dims());
    let estimate = multivariate::Estimate::with(&points, &settings, control).named(&table)?;

    let mut warnings = table.notes.clone();
    warnings.extend(estimate.warnings().iter().map(|warning| match warning {
        Warning::PiledUp { column: Some(j), .. } => format!("{}: {warning}", table.column_name(*j)),
        _ => warning.to_string(),
    }));
    let evaluated = if dims == 2 && options.at.is_empty() && !options.fit_only {
        let window = window(&options.window, &points, &estimate, &mut warnings)?;
        on_grid(&estimate, n, window, options, &mut warnings, control).named(&table)?
    } else {
        refuse_unused(
            options.points.is_some() || !options.levels.is_empty() || !options.window.is_empty(),
            "--points, --levels or --window",
            "there is no grid",
        )?;
        let given = || {
            Points::new(options.at.clone(), dims).map_err(|_| {
                Error::new(format!(
                    "--at: it is not a list of points; give {dims} finite numbers for each"
                ))
            })
        };
        if options.fit_only {
            Evaluated::Nowhere {}
        } else {
            let x = if options.at.is_empty() { points.clone().into_owned() } else { given()? };
            Evaluated::Points { density: estimate.pdf_with(&x, control).named(&table)?, x }
        }
    };
    Ok(JointReport {
        format_version: FormatVersion,
        variables: names,
        n,
        bandwidth: estimate.bandwidths().to_vec(),
        kernel_correlations: estimate.correlations().chunks(dims).map(<[f64]>::to_vec).collect(),
        evaluated,
        read: table.read.clone(),
        warnings,
        dots: points.rows().step_by(n.div_ceil(MOST_DOTS)).map(|row| [row[0], row[1]]).collect(),
        estimate,
    })
}

fn smoothing(text: Option<&str>) -> Result<Smoothing> {
    let text = text.unwrap_or("auto").to_lowercase();
    let rows: Option<Vec<Vec<f64>>> = text
        .split(';')
        .map(|row| row.split(',').map(|number| number.trim().parse().ok()).collect())
        .collect();
    match (text.as_str(), rows) {
        ("auto" | "diagonal", _) => Ok(Smoothing::Diagonal),
        ("full", _) => Ok(Smoothing::Full),
        (_, Some(mut rows)) if rows.len() == 1 => Ok(Smoothing::Deviations(rows.swap_remove(0))),
        (_, Some(rows)) => Ok(Smoothing::Matrix(rows)),
        _ => Err(Error::new(format!(
            "--bandwidth: `{text}` is no rule for several columns; use diagonal, full, or a number for each"
        ))),
    }
}

/// The window that was `given`; or, if outliers would make the grid too coarse, one around the bulk.
fn window(
    given: &[f64],
    points: &Points,
    estimate: &multivariate::Estimate,
    warnings: &mut Vec<String>,
) -> Result<Option<[(f64, f64); 2]>> {
    match *given {
        [a, b, c, d] => return Ok(Some([(a, b), (c, d)])),
        [] => {}
        _ => {
            return Err(Error::new(
                "--window: it takes four numbers; give the ends of the first column, then of the second",
            ));
        }
    }
    let mut is_cut = false;
    let sides = [0, 1].map(|j| {
        // A sample is enough for the middle.
        let mut values: Vec<f64> = points.column(j).step_by(points.n().div_ceil(10_000)).collect();
        let (last, h) = (values.len() - 1, estimate.bandwidths()[j]);
        let middle = *values.select_nth_unstable_by(last / 2, f64::total_cmp).1;
        let (least, greatest) = estimate.ranges()[j];
        // 128 points then lie at most about 1.5 bandwidths apart.
        let reach = if greatest - least > 180.0 * h { 90.0 * h } else { f64::INFINITY };
        is_cut |= reach.is_finite();
        (least.max(middle - reach) - 4.0 * h, greatest.min(middle + reach) + 4.0 * h)
    });
    warnings.extend(is_cut.then(|| "the grid covers the bulk of the data, and leaves out rows far from it; --window moves it".into()));
    Ok(is_cut.then_some(sides))
}

fn on_grid(
    estimate: &multivariate::Estimate,
    rows: usize,
    window: Option<[(f64, f64); 2]>,
    options: &KdeOptions,
    warnings: &mut Vec<String>,
    control: &Control,
) -> cairnstat::Result<Evaluated> {
    // Beyond a correlation of 0.98, the usual grid would step over the density's ridge.
    let thinning = (0.2 / narrowing(estimate)).max(1.0);
    let side = options.points.unwrap_or(((SIDE as f64 * thinning) as usize).min(LONGEST_SIDE));
    let ensure_table = || options.ensure_table(side.saturating_mul(side), 3);
    ensure_table()?;
    let grid = estimate.grid_with([side; 2], window, control)?;
    warnings.extend(grid.warnings.iter().map(ToString::to_string));
    let mut shares =
        if options.levels.is_empty() { SHARES.to_vec() } else { options.levels.clone() };
    // The grid's own sums are quicker, but a given window may cut off the peak, and a long grid is slow to sort.
    let has_bulk = window.is_none() || (options.window.is_empty() && rows >= MANY_ROWS);
    let is_trusted = has_bulk && side <= LONGEST_SIDE && resolves(&grid, estimate);
    let mut levels = is_trusted.then(|| grid.levels(&shares).ok()).flatten();
    // Of a grid around the bulk, the default shares stop at the most that it holds.
    if is_trusted && levels.is_none() && options.levels.is_empty() && window.is_some() {
        levels = grid.levels(&SHARES[..3]).ok();
    }
    let levels = levels.map_or_else(|| estimate.levels(&shares, control), Ok)?;
    shares.truncate(levels.len());
    ensure_table()?;
    Ok(Evaluated::Grid { levels, shares, x: grid.x, y: grid.y, density: grid.density })
}

/// The kernel's width along one column with the other held fixed, as a share of its bandwidth.
fn narrowing(estimate: &multivariate::Estimate) -> f64 {
    (1.0 - estimate.correlations()[1].powi(2)).sqrt()
}

/// Whether the grid's points lie close enough for sums over them to give the contours' masses.
fn resolves(grid: &Grid, estimate: &multivariate::Estimate) -> bool {
    // The points of a correlated kernel's grid line up along its ridge, so their errors do not cancel.
    let widest = if estimate.correlations()[1] == 0.0 { 1.6 } else { 0.8 * narrowing(estimate) };
    let steps = [&grid.x, &grid.y].map(|side| side[1] - side[0]);
    grid.x.len() >= SIDE
        && steps.iter().zip(estimate.bandwidths()).all(|(step, h)| *step <= widest * h)
}

impl JointReport {
    /// The estimate, for the density at other points.
    pub fn estimate(&self) -> &multivariate::Estimate {
        &self.estimate
    }

    /// On a grid, for each point along the first column, the density at each along the second.
    pub fn grid(&self) -> Option<&[Vec<f64>]> {
        match &self.evaluated {
            Evaluated::Grid { density, .. } => Some(density),
            _ => None,
        }
    }

    fn method_line(&self) -> String {
        let is_diagonal =
            self.kernel_correlations.iter().flatten().filter(|&&rho| rho != 0.0).count()
                == self.bandwidth.len();
        let (kind, widths) = (
            if is_diagonal { "an uncorrelated" } else { "a correlated" },
            listed(self.bandwidth.iter().map(|&h| number(h))),
        );
        format!("{}; {kind} Gaussian kernel of bandwidths {widths}.", counted(self.n, "row"))
    }
}

impl Report for JointReport {
    fn warnings(&self) -> &[String] {
        &self.warnings
    }

    fn summary(&self) -> Summary {
        let table = match &self.evaluated {
            Evaluated::Points { .. } | Evaluated::Nowhere {} => ("Density".into(), self.rows()),
            Evaluated::Grid { shares, levels, .. } => {
                let shares = Columns::default()
                    .texts("share enclosed", shares.iter().map(|&share| significant(share, 12)));
                ("Contours".into(), shares.numbers("density", levels.iter().copied()).done())
            }
        };
        let mut lines =
            vec![format!("Joint density of {}.", listed(&self.variables)), self.method_line()];
        lines.extend(self.read.sentences_of_file());
        Summary { lines, tables: vec![table] }
    }

    fn rows(&self) -> Rows {
        match &self.evaluated {
            Evaluated::Nowhere {} => Rows::default(),
            Evaluated::Points { x, density } => {
                let coordinates = self
                    .variables
                    .iter()
                    .enumerate()
                    .fold(Columns::default(), |columns, (j, name)| {
                        columns.numbers(name, x.column(j))
                    });
                coordinates.numbers("density", density.iter().copied()).done()
            }
            Evaluated::Grid { x, y, density, .. } => Columns::default()
                .numbers(
                    &self.variables[0],
                    x.iter().flat_map(|&x| std::iter::repeat_n(x, y.len())),
                )
                .numbers(&self.variables[1], y.iter().copied().cycle())
                .numbers("density", density.iter().flatten().copied())
                .done(),
        }
    }

    fn figure(&self) -> Result<Figure> {
        let Evaluated::Grid { x, y, density, shares, levels } = &self.evaluated else {
            return Err(Error::new(
                "only a grid of two columns can be drawn; choose two, and give no other points",
            ));
        };
        let stride = x.len().div_ceil(LONGEST_SIDE);
        let last = (x.len() - 1) / stride * stride;
        let thinned = |column: &Vec<f64>| column.iter().step_by(stride).copied().collect();
        let chart = ContourChart {
            variables: [self.variables[0].clone(), self.variables[1].clone()],
            ends: [[x[0], x[last]], [y[0], y[last]]],
            density: density.iter().step_by(stride).map(thinned).collect(),
            contours: shares.iter().copied().zip(levels.iter().copied()).collect(),
            dots: self.dots.clone(),
        };
        let dots = if self.dots.len() < self.n {
            format!(" The dots are {} of the rows.", self.dots.len())
        } else {
            String::new()
        };
        Ok(chart.draw().titled(
            &format!("Joint density of {}", self.variables.join(" and ")),
            &(self.method_line() + &dots),
        ))
    }
}
