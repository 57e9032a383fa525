//! Moves so large that they are more likely a slip or an unadjusted split than a return.

use serde::{Deserialize, Serialize};

/// A price must change by this factor, up or down. A split of 4 for 3 does.
const LEAST_FACTOR: f64 = 1.3;
/// It must also be this many times the asset's median move, which spares assets that always swing.
const UNUSUAL: f64 = 10.0;

/// A change of price that is far beyond the asset's others.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Jump {
    /// The asset's column.
    pub asset: usize,
    /// The row of the new price, or in a table of returns the return's.
    pub row: usize,
    /// The new price over the one before.
    pub factor: f64,
}

/// Whether a return could be a jump, where `unit` is a gain of 100%.
#[inline]
pub(super) fn is_large(value: f64, unit: f64) -> bool {
    (value <= (LEAST_FACTOR.recip() - 1.0) * unit) | (value >= (LEAST_FACTOR - 1.0) * unit)
}

/// The jumps in `returns`, greatest first. The fall back from a lone wrong price is not listed.
pub(super) fn find(returns: &[f64], assets: usize, unit: f64) -> Vec<Jump> {
    let mut has_large = vec![false; assets];
    for row in returns.chunks_exact(assets) {
        for (has_large, &value) in has_large.iter_mut().zip(row) {
            *has_large |= is_large(value, unit);
        }
    }
    let mut jumps = Vec::new();
    for asset in (0..assets).filter(|&asset| has_large[asset]) {
        let column = returns[asset..].iter().step_by(assets).enumerate();
        let known = column.filter(|(_, value)| !value.is_nan());
        let moves: Vec<Jump> =
            known.map(|(row, value)| Jump { asset, row, factor: 1.0 + value / unit }).collect();
        let mut sizes: Vec<f64> = moves.iter().map(size).filter(|&size| size > 0.0).collect();
        if sizes.is_empty() {
            continue;
        }
        let middle = (sizes.len() - 1) / 2;
        let usual = *sizes.select_nth_unstable_by(middle, f64::total_cmp).1;
        let least = LEAST_FACTOR.ln().max(UNUSUAL * usual);
        let mut moves = moves.into_iter().peekable();
        while let Some(jump) = moves.find(|jump| size(jump) >= least) {
            moves.next_if(|back| (jump.factor * back.factor).ln().abs() < least);
            jumps.push(jump);
        }
    }
    jumps.sort_by(|a, b| size(b).total_cmp(&size(a)));
    jumps
}

fn size(jump: &Jump) -> f64 {
    jump.factor.ln().abs()
}
