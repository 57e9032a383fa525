//! Least-squares cross-validation: the bandwidth that minimises an unbiased estimate of the
//! integrated squared error.

use std::f64::consts::SQRT_2;

use cairnstat_linalg_core::Result;

use super::Spread;
use crate::gauss::pairs::PairSums;
use crate::gauss::series::PEAK;
use crate::root;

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
    let ceiling = 4.0 * spread.deviation * n.powf(-0.2);
    let (mut above, mut best) = ((ceiling, score(2, ceiling)?), None::<(f64, f64)>);
    // Far groups put the minimum well below Silverman's value, so go on while the score still falls.
    while STEP * above.0 > floor && (above.0 > spread.silverman() / 8.0 || above.1 > 0.0) {
        let below = (STEP * above.0, score(2, STEP * above.0)?);
        if below.1 <= 0.0 && above.1 > 0.0 {
            let h = root::between(below, above, 1e-10 * below.0, |h| score(2, h))?;
            let value = score(0, h)? * (ceiling / h);
            best = best.filter(|&(_, least)| least <= value).or(Some((h, value)));
        }
        above = below;
    }
    Ok(best.map(|(h, _)| h))
}
