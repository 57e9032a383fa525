//! The linear boundary kernel (Jones, 1993), in Jones and Foster's (1996) form that is never negative.
//!
//! Near a bound the kernel is cut off, and is tilted so that it again has mass 1 and mean 0. The
//! estimate then follows a sloping density up to the bound, where reflection flattens it.

use cairnstat_linalg_core::{Control, Error, Result};

use super::Estimate;
use crate::kernel::Term;

/// Intervals over which the change of mass near each bound is integrated. More cost time at each
/// fit, and fewer leave more of the midpoint rule's error in the CDF.
const STEPS: usize = 8192;

/// The mass that the boundary kernel adds to the plain sums, which renormalising and the CDF need.
#[derive(Clone, Debug)]
pub(super) struct Correction {
    /// The weight of the whole corrected estimate.
    pub(super) mass: f64,
    zones: Vec<Zone>,
}

/// The stretch near a bound, in [`STEPS`] equal steps.
#[derive(Clone, Debug)]
struct Zone {
    start: f64,
    step: f64,
    /// The mass added up to each step.
    added: Vec<f64>,
}

/// What the plain sum at `x` is multiplied by, where `tilt` is the mean of `-u` in it.
pub(super) fn log_factor(estimate: &Estimate, x: f64, tilt: f64) -> f64 {
    let moments =
        |gap: f64| estimate.kernel.partial_moments(gap.max(0.0) / estimate.bandwidth.value);
    let below = moments(x - estimate.interval.lower);
    let above = moments(estimate.interval.upper - x);
    // The moments of the kernel that is left between the bounds: Jones's a_0, a_1 and a_2.
    let mass = below[0] + above[0];
    let mean = below[1] - above[1];
    let square = below[2] + above[2];
    let linear_over_plain = mass * (square + mean * tilt) / (mass * square - mean * mean);
    // Rounding in a sum that is nearly 0 can make the tilt anything.
    (linear_over_plain - 1.0).min(8.0) - mass.ln()
}

/// The corrected sums at `points`, not yet renormalised.
pub(super) fn sums(estimate: &Estimate, points: &[f64], control: &Control) -> Result<Vec<f64>> {
    let plain = estimate.sums.at(Term::Density, points, control)?;
    let tilts = estimate.sums.at(Term::Tilt, points, control)?;
    let corrected = |((&x, plain), tilt): ((&f64, f64), f64)| {
        if plain > 0.0 { plain * log_factor(estimate, x, tilt / plain).exp() } else { 0.0 }
    };
    Ok(points.iter().zip(plain).zip(tilts).map(corrected).collect())
}

impl Correction {
    pub(super) fn new(estimate: &Estimate, control: &Control) -> Result<Self> {
        let interval = estimate.interval;
        let h = estimate.bandwidth.value;
        if h > 100.0 * interval.length() {
            return Err(Error::setting(
                "bandwidth",
                "it is over 100 times as wide as the bounds",
                "use a narrower one, or set `boundary` to reflect",
            ));
        }
        let width = estimate.sums.radius().min(interval.length() / 2.0);
        let ends = [(interval.lower, estimate.range.0), (interval.upper, estimate.range.1)];
        let is_unresolved = |&(bound, nearest): &(f64, f64)| {
            (bound - nearest).abs() <= width && width < 1e-13 * bound.abs()
        };
        if ends.iter().any(is_unresolved) {
            return Err(Error::setting(
                "boundary",
                "the bandwidth is lost in the rounding of a bound",
                "use reflect or transform",
            ));
        }
        let zone = |start: f64| {
            let step = width / STEPS as f64;
            let middles: Vec<f64> = (0..STEPS).map(|k| start + (k as f64 + 0.5) * step).collect();
            let corrected = sums(estimate, &middles, control)?;
            let plain = estimate.sums.at(Term::Density, &middles, control)?;
            let mut added = vec![0.0];
            for k in 0..STEPS {
                added.push(added[k] + (corrected[k] - plain[k]) * (step / h));
            }
            Ok(Zone { start, step, added })
        };
        let zones = [interval.lower, interval.upper - width]
            .into_iter()
            .filter(|start| start.is_finite())
            .map(zone)
            .collect::<Result<_>>()?;
        let mut correction = Self { mass: 0.0, zones };
        let (start, end) = estimate.extent();
        let ends = correction.cumulative(estimate, &[start, end], control)?;
        correction.mass = ends[1] - ends[0];
        Ok(correction)
    }

    /// The corrected weight up to each of `points`, plus a constant.
    pub(super) fn cumulative(
        &self,
        estimate: &Estimate,
        points: &[f64],
        control: &Control,
    ) -> Result<Vec<f64>> {
        let mut sums = estimate.sums.at(Term::Cumulative, points, control)?;
        for (sum, x) in sums.iter_mut().zip(points) {
            for Zone { start, step, added } in &self.zones {
                let position = ((x - start) / step).clamp(0.0, STEPS as f64);
                let k = (position as usize).min(STEPS - 1);
                *sum += added[k] + (position - k as f64) * (added[k + 1] - added[k]);
            }
        }
        Ok(sums)
    }
}
