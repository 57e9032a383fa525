//! A density with its rug, histogram, fits and quantiles.

use cairnstat::kde::{Estimate, Sample};
use cairnstat_linalg_core::ensure_values;
use cairnstat_linalg_core::stats::round_ticks;
use cairnstat_plot::{DensityChart, Figure, Line, significant};

use super::report::{DensityReport, Source};
use crate::report::{number, proper};

const RUG: usize = 400;
/// The most values that the rug is chosen from.
const MOST_SORTED: usize = 1 << 20;
/// A longer curve is drawn as the default one, which shows as much.
const MOST_POINTS: usize = 100_000;

pub(super) fn draw(report: &DensityReport, estimate: &Estimate) -> cairnstat::Result<Figure> {
    let is_drawn = report.drawing.is_curve && report.x.len() <= MOST_POINTS;
    let mut x = if is_drawn { report.x.clone() } else { estimate.curve()?.x };
    let mut caption = report.method_line();
    ensure_values(x.len(), 16, "the figure")?;
    // Far outliers would squeeze the rest of the curve into a line.
    let [low, high] = estimate.quantiles(&[0.01, 0.99])?[..] else {
        unreachable!("a quantile for each share")
    };
    let (mut from, mut to) = (x[0], x[x.len() - 1]);
    if to - from > 8.0 * (high - low) && high > low {
        caption +=
            &format!(" The tails run from {} to {}, beyond the figure.", number(from), number(to));
        (from, to) = (from.max(low - (high - low) / 2.0), to.min(high + (high - low) / 2.0));
        x.retain(|&x| x > from && x < to);
        x.extend(evenly(from, to));
        x.sort_by(f64::total_cmp);
    }
    let reference = |fit: cairnstat::kde::Fit| {
        // A Laplace density has a cusp at its centre.
        let mut x: Vec<f64> = evenly(from, to).chain([fit.location.clamp(from, to)]).collect();
        x.sort_by(f64::total_cmp);
        Line {
            name: format!("{} fit", proper(fit.family)),
            points: x.into_iter().map(|x| [x, fit.pdf(x)]).collect(),
        }
    };
    let marks = report
        .probabilities
        .iter()
        .zip(&report.quantiles)
        .map(|(share, &at)| (format!("{}%", significant(100.0 * share, 6)), at));
    let mut chart = DensityChart {
        variable: report.variable.clone(),
        references: report.fits.iter().map(|other| reference(other.fit)).collect(),
        estimate: Line {
            name: "kernel estimate".into(),
            points: estimate.pdf(&x)?.into_iter().zip(x).map(|(y, x)| [x, y]).collect(),
        },
        marks: marks.filter(|(_, at)| (from..=to).contains(at)).collect(),
        logarithmic: report.drawing.log_axis,
        ..DensityChart::default()
    };
    if let Some(Source::Values(sample)) = &report.source {
        let inside = || sample.values().iter().copied().filter(|value| (from..=to).contains(value));
        let count = inside().count();
        let mut sorted: Vec<f64> = inside().step_by(count.div_ceil(MOST_SORTED).max(1)).collect();
        sorted.sort_unstable_by(f64::total_cmp);
        let shown = sorted.len().min(RUG);
        chart.rug =
            (0..shown).map(|k| sorted[k * (sorted.len() - 1) / (shown - 1).max(1)]).collect();
        (chart.count, chart.histogram) = (count, histogram(sample, from, to));
    }
    Ok(chart.draw().titled(&format!("Density of {}", report.variable), &caption))
}

fn evenly(from: f64, to: f64) -> impl Iterator<Item = f64> {
    (0..=600).map(move |k| (from + (to - from) * f64::from(k) / 600.0).min(to))
}

/// Bars between round edges, each as its two edges and its height as a density.
fn histogram(sample: &Sample, from: f64, to: f64) -> Vec<[f64; 3]> {
    let mut edges = round_ticks(from, to, (3.5 * sample.size().cbrt()).clamp(8.0, 90.0) as usize);
    // The end bars reach the figure's sides, unless they would be slivers.
    let half = (to - from) / edges.len() as f64 / 2.0;
    edges.retain(|&edge| edge > from + half && edge < to - half);
    let mut weights = vec![0.0; edges.len() + 1];
    for (i, &value) in
        sample.values().iter().enumerate().filter(|(_, value)| (from..=to).contains(*value))
    {
        weights[edges.partition_point(|&edge| edge <= value)] +=
            sample.weights().map_or(1.0, |weights| weights[i]);
    }
    let edges: Vec<f64> = [from].into_iter().chain(edges).chain([to]).collect();
    edges
        .windows(2)
        .zip(weights)
        .map(|(bar, weight)| [bar[0], bar[1], weight / sample.size() / (bar[1] - bar[0])])
        .collect()
}
