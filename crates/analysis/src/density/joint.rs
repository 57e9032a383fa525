//! Fitting the joint density of several columns, and evaluating it as asked.

use cairnstat::kde::multivariate::{self, Grid, JointEstimate, JointOptions, Smoothing};
use cairnstat::kde::{DensityWarning, Rule};
use cairnstat::{Control, Points};
use cairnstat_linalg_core::stored::FormatVersion;
use cairnstat_table::{Sheet, Table, Warning, WarningKind};

use super::joint_report::{Evaluated, JointReport, LONGEST_SIDE};
use super::options::KdeOptions;
use super::values;
use crate::error::{Named, refuse_unused};
use crate::{Error, Result};

const SHARES: [f64; 4] = [0.25, 0.5, 0.75, 0.95];
/// Rows drawn under the contours.
const MOST_DOTS: usize = 2000;
/// Below this many rows, the few that a window leaves out can shift the contours.
const MANY_ROWS: usize = 20_000;
/// Points along a side of the default grid.
const SIDE: usize = 128;

pub(super) fn estimate(
    mut table: Table,
    options: &KdeOptions,
    control: &Control,
) -> Result<JointReport> {
    options
        .needing_one_column()
        .map_or(Ok(()), |option| refuse_unused(true, option, "there are several columns"))?;
    let settings = settings(options, table.columns.len() - usize::from(options.weights.is_some()))?;
    let (estimate, transformed) = fit(&mut table, options, settings, control)?;
    let (names, points) = match transformed {
        Some(Transformed { names, points }) => (names, points),
        None => (table.columns.clone(), values::require_finite(&table)?),
    };
    let (n, dims) = (points.n(), points.dims());
    let mut warnings = table.notes.clone();
    for warning in estimate.warnings() {
        let note = Warning::new(WarningKind::Fit, warning.to_string());
        warnings.push(match warning {
            DensityWarning::PiledUp { column: Some(j), .. } => note.at(table.column_name(*j)),
            _ => note,
        });
    }
    refuse_unused(options.at_rows && !options.at.is_empty(), "at_rows", "other points are given")?;
    let evaluated = if dims == 2 && options.at.is_empty() && !options.at_rows && !options.fit_only {
        let window = options.window.or_else(|| around_bulk(&points, &estimate, &mut warnings));
        on_grid(&estimate, n, window, options, &mut warnings, control).named(&table)?
    } else {
        refuse_unused(options.points.is_some(), "points", "there is no grid")?;
        refuse_unused(!options.levels.is_empty(), "levels", "there is no grid")?;
        refuse_unused(options.window.is_some(), "window", "there is no grid")?;
        let given = || {
            Points::new(options.at.clone(), dims).map_err(|_| {
                Error::option("at", "it is not a list of points")
                    .mend(format!("give {dims} finite numbers for each"))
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
        drawing: points.rows().step_by(n.div_ceil(MOST_DOTS)).map(|row| [row[0], row[1]]).collect(),
        estimate: Some(estimate),
    })
}

/// The variables as `options` transform them, unless they are the table's columns as they stand.
struct Transformed {
    names: Vec<String>,
    points: Points<'static>,
}

/// The estimate, and what it was made from.
fn fit(
    table: &mut Table,
    options: &KdeOptions,
    mut settings: JointOptions,
    control: &Control,
) -> Result<(JointEstimate, Option<Transformed>)> {
    let is_given = !matches!(settings.bandwidth, Smoothing::Diagonal | Smoothing::Full);
    let kind = options.weights.as_ref().map(|_| options.kind_of_weights(is_given)).transpose()?;
    if kind.is_none() && !options.log_returns && !options.standardize {
        let points = values::require_finite(table)?;
        return Ok((multivariate::density_with(&points, &settings, control).named(table)?, None));
    }
    let variables = values::variables(table, options, kind)?;
    let row = |i: usize| variables.iter().map(move |variable| variable.sample.values()[i]);
    let rows: Vec<f64> = (0..variables[0].sample.values().len()).flat_map(row).collect();
    settings.weights = variables[0].sample.weights().map(<[f64]>::to_vec).zip(kind);
    let points = Points::new(rows, variables.len()).named(table)?;
    let estimate = multivariate::density_with(&points, &settings, control).named(table)?;
    let names = variables.into_iter().map(|variable| variable.name).collect();
    Ok((estimate, Some(Transformed { names, points })))
}

/// The settings that `options` give for `dims` columns.
fn settings(options: &KdeOptions, dims: usize) -> Result<JointOptions> {
    let smoothing = match (&options.smoothing, options.density.bandwidth) {
        (Some(smoothing), _) => smoothing.clone(),
        (None, Rule::Auto) => Smoothing::Diagonal,
        (None, Rule::Fixed(width)) => Smoothing::Deviations(vec![width; dims]),
        (None, rule) => {
            let error =
                Error::option("bandwidth", format!("{rule} is no rule for several columns"));
            return Err(error.mend("use diagonal, full, or a number for each"));
        }
    };
    Ok(JointOptions::default().bandwidth(smoothing).adjust(options.density.adjust))
}

impl JointReport {
    /// A report that was read back, with its estimate again: at its own bandwidths, from the `sheet`
    /// and `options` that it was made with.
    pub fn refitted(&self, sheet: Sheet, options: &KdeOptions, control: &Control) -> Result<Self> {
        let settings = match self.is_diagonal() {
            true => {
                JointOptions::default().bandwidth(Smoothing::Deviations(self.bandwidth.clone()))
            }
            false => settings(options, self.bandwidth.len())?,
        };
        let (mut table, _) = values::read(sheet, options, control)?;
        let (estimate, _) = fit(&mut table, options, settings, control)?;
        Ok(Self { estimate: Some(estimate), ..self.clone() })
    }
}

/// A window around the bulk, if outliers would make the grid too coarse.
fn around_bulk(
    points: &Points,
    estimate: &JointEstimate,
    warnings: &mut Vec<Warning>,
) -> Option<[(f64, f64); 2]> {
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
    let problem = "the grid covers the bulk of the data, and leaves out rows far from it";
    warnings
        .extend(is_cut.then(|| Warning::new(WarningKind::Fit, problem).mend("`window` moves it")));
    is_cut.then_some(sides)
}

fn on_grid(
    estimate: &JointEstimate,
    rows: usize,
    window: Option<[(f64, f64); 2]>,
    options: &KdeOptions,
    warnings: &mut Vec<Warning>,
    control: &Control,
) -> cairnstat::Result<Evaluated> {
    // Beyond a correlation of 0.98, the usual grid would step over the density's ridge.
    let thinning = (0.2 / narrowing(estimate)).max(1.0);
    let side = options.points.unwrap_or(((SIDE as f64 * thinning) as usize).min(LONGEST_SIDE));
    let ensure_table = || options.ensure_table(side.saturating_mul(side), 3);
    ensure_table()?;
    let grid = estimate.grid_with([side; 2], window, control)?;
    warnings
        .extend(grid.warnings.iter().map(|each| Warning::new(WarningKind::Fit, each.to_string())));
    if options.without_levels {
        let (levels, shares) = (Vec::new(), Vec::new());
        return Ok(Evaluated::Grid { levels, shares, x: grid.x, y: grid.y, density: grid.density });
    }
    let mut shares =
        if options.levels.is_empty() { SHARES.to_vec() } else { options.levels.clone() };
    // The grid's own sums are quicker, but a given window may cut off the peak, and a long grid is slow to sort.
    let has_bulk = window.is_none_or(|sides| covers(sides, estimate))
        || (options.window.is_none() && rows >= MANY_ROWS);
    let is_trusted = has_bulk && side <= LONGEST_SIDE && resolves(&grid, estimate);
    let mut levels = is_trusted.then(|| grid.levels(&shares).ok()).flatten();
    // Of a grid around the bulk, the default shares stop at the most that it holds.
    if is_trusted && levels.is_none() && options.levels.is_empty() && window.is_some() {
        levels = grid.levels(&SHARES[..3]).ok();
    }
    let levels = levels.map_or_else(|| estimate.levels_with(&shares, control), Ok)?;
    shares.truncate(levels.len());
    ensure_table()?;
    Ok(Evaluated::Grid { levels, shares, x: grid.x, y: grid.y, density: grid.density })
}

/// Whether a window holds every row, with all but a thousandth of its kernel.
fn covers(window: [(f64, f64); 2], estimate: &JointEstimate) -> bool {
    (0..2).all(|j| {
        let ((least, greatest), margin) = (estimate.ranges()[j], 3.5 * estimate.bandwidths()[j]);
        window[j].0 <= least - margin && greatest + margin <= window[j].1
    })
}

/// The kernel's width along one column with the other held fixed, as a share of its bandwidth.
fn narrowing(estimate: &JointEstimate) -> f64 {
    (1.0 - estimate.correlations()[1].powi(2)).sqrt()
}

/// Whether the grid's points lie close enough for sums over them to give the contours' masses.
fn resolves(grid: &Grid, estimate: &JointEstimate) -> bool {
    // The points of a correlated kernel's grid line up along its ridge, so their errors do not cancel.
    let widest = if estimate.correlations()[1] == 0.0 { 1.6 } else { 0.8 * narrowing(estimate) };
    let steps = [&grid.x, &grid.y].map(|side| side[1] - side[0]);
    grid.x.len() >= SIDE
        && steps.iter().zip(estimate.bandwidths()).all(|(step, h)| *step <= widest * h)
}
