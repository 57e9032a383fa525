//! Values that occur more than once.

use super::order;

/// Ties lighter than this share of the values are too light to be a pile, or to rival one.
pub(crate) const LEAST_SHARE: f64 = 5e-5;

/// A value that occurs more than once.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tie {
    pub(crate) value: f64,
    pub(crate) weight: f64,
    /// The weight of all smaller values.
    pub(crate) below: f64,
}

impl Tie {
    /// The weight of the values between two ties.
    pub(crate) fn gap(&self, other: &Self) -> f64 {
        (other.below - (self.below + self.weight)).max(self.below - (other.below + other.weight))
    }
}

/// The ties among ascending `values`. `weight` gives that of each, and `least` the lightest tie wanted.
pub(crate) fn among(values: &[f64], weight: impl Fn(usize) -> f64, least: f64) -> Vec<Tie> {
    let mut ties = Vec::new();
    let mut start = 0;
    let mut below = 0.0;
    for run in values.chunk_by(|a, b| a == b) {
        let total: f64 = (start..start + run.len()).map(&weight).sum();
        if total >= least.max(2.0) {
            ties.push(Tie { value: run[0] + 0.0, weight: total, below });
        }
        start += run.len();
        below += total;
    }
    ties
}

/// Whether any value occurs three times among about `size` of `values`. It costs far less than
/// sorting them, so data without ties pay next to nothing for the search for piles.
pub(crate) fn are_likely(values: &[f64], size: usize) -> bool {
    let picks = order::subsample(values, size);
    let slots = (4 * picks.len()).next_power_of_two();
    // For each slot, 1 more than the index of the pick that took it, and whether that came again.
    let mut table = vec![(0u16, false); slots];
    for (k, &value) in (1..=u16::MAX).zip(picks.iter()) {
        let hash = (value + 0.0).to_bits().wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let mut slot = (hash >> (64 - slots.ilog2())) as usize;
        loop {
            match &mut table[slot] {
                (first @ 0, _) => *first = k,
                (first, _) if picks[usize::from(*first) - 1] != value => {
                    slot = (slot + 1) & (slots - 1);
                    continue;
                }
                (_, true) => return true,
                (_, again) => *again = true,
            }
            break;
        }
    }
    false
}
