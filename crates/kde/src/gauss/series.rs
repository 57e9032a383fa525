//! Derivatives of the normal density, and the bounds on cutting its series short.

use super::cells::{Moments, TERMS};

/// The standard normal density at 0.
pub(crate) const PEAK: f64 = 0.398_942_280_401_432_7;

/// The most that a density's sums are off by, for each unit of weight.
pub(crate) const DENSITY_TOLERANCE: f64 = 1e-11;

/// `1 / p!`.
pub(crate) const INVERSE_FACTORIALS: Moments = {
    let mut table = [1.0; TERMS];
    let mut p = 1;
    while p < TERMS {
        table[p] = table[p - 1] / p as f64;
        p += 1;
    }
    table
};

/// `step^k phi^(order + k)(u)` for each `k < N`: the Taylor coefficients of `phi^(order)` about `u`
/// in units of `step`, without their factorials.
pub(crate) fn derivatives<const N: usize>(order: usize, u: f64, step: f64) -> [f64; N] {
    let mut table = [0.0; N];
    let mut before = 0.0;
    let mut value = PEAK * (-0.5 * u * u).exp();
    let mut power = 1.0;
    for k in 0..order + N {
        if k >= order {
            table[k - order] = power * value;
            power *= step;
        }
        // Hermite's recurrence.
        (before, value) = (value, -u * value - k as f64 * before);
    }
    table
}

/// The moments as Taylor coefficients of a source, `(-1)^p M_p / p!`.
#[inline(always)]
pub(crate) fn as_source(moments: &Moments) -> Moments {
    let mut source = *moments;
    for p in 0..TERMS {
        source[p] *= if p % 2 == 0 { INVERSE_FACTORIALS[p] } else { -INVERSE_FACTORIALS[p] };
    }
    source
}

/// Cramér's bound on `|phi^(order)|`.
fn greatest(order: usize) -> f64 {
    1.086_435 * PEAK * (1..=order).map(|k| k as f64).product::<f64>().sqrt()
}

/// The most that cutting the source's and the target's series can change one term, for cells that
/// are `step` bandwidths wide. Each is a Lagrange remainder over half a cell.
pub(crate) fn truncation_bound(order: usize, step: f64) -> f64 {
    let half = step / 2.0;
    let remainder = half.powi(TERMS as i32) * INVERSE_FACTORIALS[TERMS - 1] / TERMS as f64;
    let source_terms = (0..TERMS)
        .map(|p| half.powi(p as i32) * INVERSE_FACTORIALS[p] * greatest(order + p + TERMS));
    remainder * (greatest(order + TERMS) + source_terms.sum::<f64>())
}

/// A bound on `|phi^(order)|` at `distance` and beyond, for a distance of at least `sqrt(order)`.
pub(crate) fn tail_bound(order: usize, distance: f64) -> f64 {
    // The Hermite polynomial with its signs made positive is at most (u + sqrt(order))^order.
    (distance + (order as f64).sqrt()).powi(order as i32)
        * PEAK
        * (-0.5 * distance * distance).exp()
}

/// How many cells, each `step` bandwidths wide, a source can be from a target's cell and still count.
pub(crate) fn reach(order: usize, step: f64, tolerance: f64) -> usize {
    let least = (((order + 1) as f64).sqrt() / step).ceil() as usize;
    (least..).find(|&reach| tail_bound(order, reach as f64 * step) <= tolerance).unwrap_or(least)
}

/// As [`derivatives`], from the normal distribution function on.
pub(crate) fn cumulative_derivatives<const N: usize>(u: f64, step: f64) -> [f64; N] {
    let mut table = derivatives::<N>(0, u, step).map(|derivative| derivative * step);
    table.rotate_right(1);
    table[0] = libm::erfc(-u / std::f64::consts::SQRT_2) / 2.0;
    table
}
