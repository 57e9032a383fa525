//! The improved Sheather-Jones bandwidth of Botev, Grotowski and Kroese (2010), which assumes no
//! reference distribution: seven stages of plug-in, closed into a fixed point.

use std::f64::consts::{PI, SQRT_2};

use cairnstat_linalg_core::Result;

use super::Spread;
use super::sheather_jones::largest_fixed_point;
use crate::gauss::pairs::PairSums;
use crate::gauss::series::PEAK;

/// As in the paper's own program.
const STAGES: usize = 7;

/// The largest stable root, if it is above `floor`.
pub(super) fn solve(spread: &Spread, floor: f64, pairs: &mut PairSums) -> Result<Option<f64>> {
    let n = spread.size;
    let mut map = |mut h: f64| {
        // The roughness of derivative s + 1, at pilot g, gives the best h for that of derivative s.
        for s in (1..STAGES).rev() {
            let g = SQRT_2 * h;
            let odd_product: f64 = (1..2 * s).step_by(2).map(|k| k as f64).product();
            let constant = if s == 1 {
                0.5 / PI.sqrt()
            } else {
                2.0 / 3.0 * (1.0 + 0.5f64.powf(s as f64 + 0.5)) * odd_product * PEAK
            };
            h = g * (constant * n / pairs.sum(2 * s + 2, g)?.abs()).powf(1.0 / (2 * s + 3) as f64);
        }
        Ok(h)
    };
    // In a short sample the map also crosses upwards at a large bandwidth. Start below that.
    let ceilings = (0..16).map(|k| 2.0 * spread.deviation * 0.8f64.powi(k));
    for ceiling in ceilings.take_while(|&h| h > floor) {
        if map(ceiling)? < ceiling {
            return largest_fixed_point(ceiling, floor, map);
        }
    }
    Ok(None)
}
