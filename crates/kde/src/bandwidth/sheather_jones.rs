//! The equation of Sheather and Jones (1991), `h = (2 sqrt(pi) n psi_4(g(h)))^(-1/5)`.
//!
//! `psi_r(g)` is a pair sum over `n (n - 1) g^(r + 1)`. The powers of `g` are cancelled by hand,
//! since they overflow for data in very large or small units.

use std::f64::consts::{PI, SQRT_2};

use cairnstat_linalg_core::Result;

use super::Spread;
use crate::gauss::pairs::PairSums;
use crate::root::{self, Probe};

/// The largest root, if it is above `floor`.
pub(super) fn solve(spread: &Spread, floor: f64, pairs: &mut PairSums) -> Result<Option<f64>> {
    let n = spread.size;
    let s = spread.robust(1.349);
    // The pilot bandwidths of psi_4 and psi_6, with the constants of R's `bw.SJ`.
    let a = 1.24 * s * n.powf(-1.0 / 7.0);
    let b = 1.23 * s * n.powf(-1.0 / 9.0);
    let ratio = pairs.sum(4, a)? / -pairs.sum(6, b)?;
    let pilot = |h: f64| 1.357 * b * ratio.powf(1.0 / 7.0) * (h / a).powf(5.0 / 7.0);

    // Terrell's (1990) oversmoothing bound, applied to the pilot estimate, is above every root.
    let bound = |h: f64| 1.15 * n.powf(-0.2) * spread.deviation.hypot(pilot(h) / SQRT_2);
    let mut ceiling = bound(0.0);
    while bound(ceiling) > ceiling {
        ceiling = 1.05 * bound(ceiling);
    }
    largest_fixed_point(ceiling, floor, |h| plug_in(n, pilot(h), pairs))
}

/// The direct plug-in, if it is above `floor`: the pilot comes from `psi_6` alone.
pub(super) fn direct(spread: &Spread, floor: f64, pairs: &mut PairSums) -> Result<Option<f64>> {
    let n = spread.size;
    let b = 1.23 * spread.robust(1.349) * n.powf(-1.0 / 9.0);
    let g = b * (2.394 * (n - 1.0) / -pairs.sum(6, b)?).powf(1.0 / 7.0);
    Ok(Some(plug_in(n, g, pairs)?).filter(|&h| h > floor))
}

/// The right side of the equation, at pilot bandwidth `g`.
fn plug_in(n: f64, g: f64, pairs: &mut PairSums) -> Result<f64> {
    Ok(g * (2.0 * PI.sqrt() * pairs.sum(4, g)? / (n - 1.0)).powf(-0.2))
}

/// The largest `h` from `floor` to `ceiling` with `h = map(h)`, for an increasing `map` that is
/// below `h` at the ceiling.
///
/// As the map increases, iterating it from above cannot step over a fixed point. A least step
/// ends that slow descent with a bracket.
pub(super) fn largest_fixed_point(
    ceiling: f64,
    floor: f64,
    mut map: impl FnMut(f64) -> Result<f64>,
) -> Result<Option<f64>> {
    /// Only two roots within 1% of each other can be stepped over.
    const LEAST_STEP: f64 = 0.99;
    let mut excess = |h: f64| Ok(h - map(h)?);
    let mut above = Probe::at(ceiling, &mut excess)?;
    while above.x > floor {
        let h = (above.x - above.y).min(LEAST_STEP * above.x).max(floor);
        let below = Probe::at(h, &mut excess)?;
        if below.y <= 0.0 {
            return root::between(below, above, 1e-11 * h, excess).map(Some);
        }
        above = below;
    }
    Ok(None)
}
