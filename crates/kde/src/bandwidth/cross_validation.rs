//! Least-squares cross-validation (Rudemo, 1982; Bowman, 1984): the bandwidth that minimises an
//! unbiased estimate of the integrated squared error.

use std::f64::consts::SQRT_2;

use cairnstat_linalg_core::Result;

use super::Spread;
use crate::gauss::pairs::PairSums;
use crate::gauss::series::PEAK;
use crate::root::{self, Probe};

/// The ratio of one bandwidth tried to the last. Nearer 1, the scan costs more and steps over fewer minima.
const STEP: f64 = 0.92;

/// The lowest local minimum above `floor`. With ties the score falls without limit towards 0, which
/// is no minimum.
pub(super) fn solve(spread: &Spread, floor: f64, pairs: &mut PairSums) -> Result<Option<f64>> {
    let n = spread.size;
    // With order 0 this is h times the score. With order 2 it is h^2 times the score's slope, since
    // a Gaussian's derivative in its width is its width times its second derivative.
    let mut score = |order: usize, h: f64| {
        let own_terms = if order == 0 { n * PEAK } else { -n * PEAK };
        Ok(pairs.sum(order, SQRT_2 * h)? / (SQRT_2 * n * n)
            - 2.0 * (pairs.sum(order, h)? - own_terms) / (n * (n - 1.0)))
    };
    // Over three times Terrell's (1990) oversmoothed bandwidth, since the score's minimum is noisy.
    let ceiling = 4.0 * spread.deviation * n.powf(-0.2);
    let mut above = Probe::at(ceiling, |h| score(2, h))?;
    let mut best: Option<Probe> = None;
    // Far groups put the minimum well below Silverman's value, so go on while the score still falls.
    while STEP * above.x > floor && (above.x > spread.silverman() / 8.0 || above.y > 0.0) {
        let below = Probe::at(STEP * above.x, |h| score(2, h))?;
        if below.y <= 0.0 && above.y > 0.0 {
            let h = root::between(below, above, 1e-10 * below.x, |h| score(2, h))?;
            let minimum = Probe { x: h, y: score(0, h)? * (ceiling / h) };
            best = best.filter(|best| best.y <= minimum.y).or(Some(minimum));
        }
        above = below;
    }
    Ok(best.map(|best| best.x))
}
