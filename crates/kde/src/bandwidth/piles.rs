//! Point masses: values that pile up far beyond their neighbours, as zeros, caps and unchanged prices do.
//!
//! A pile has no width, so a rule that fits the density's curvature would shrink the bandwidth
//! without limit to match it. Rounded data tie too, but each value about as often as the next.

use cairnstat_linalg_core::{Control, Result};
use serde::{Deserialize, Serialize};

use super::{Source, Spread};
use crate::DensityWarning;
use crate::sample::require_variation;
use crate::sample::ties::{self, Tie};

/// A pile is this many times as heavy as any neighbour. Less would take the commonest of some rounded
/// values for a pile, and more would let real ones through.
const FAR: f64 = 10.0;
/// This many piles may be each other's neighbours, as 0 and a code such as -999 are.
const MOST_TOGETHER: usize = 8;
/// A neighbour under this share is one of many on a fine grid, where counts change slowly.
const FINE_SHARE: f64 = 0.03;

/// A value that occurs far more often than its neighbours.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Pile {
    /// The value.
    pub value: f64,
    /// Its share of the values, or of their weight.
    pub share: f64,
}

/// What is taken from the values from `least` to `greatest`, which differ only by rounding.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Excess {
    pub(crate) least: f64,
    pub(crate) greatest: f64,
    /// The weight that stays, which is that of a neighbour. A hole would be as sharp as the pile.
    pub(crate) kept: f64,
}

/// A source's piles, and the values that are left to choose a bandwidth from.
pub(crate) struct Piles {
    /// Heaviest first.
    piles: Vec<Pile>,
    /// None if too little would be left.
    pub(crate) rest: Option<Box<dyn Source>>,
}

impl Piles {
    pub(crate) fn of(
        source: &dyn Source,
        spread: &Spread,
        control: &Control,
    ) -> Result<Option<Self>> {
        let size = source.size();
        // Arithmetic on equal numbers blurs their tie this little.
        let blur = 1e-7 * spread.interquartile_range;
        let least = least_share(size);
        // In a subsample a pile may by chance seem lighter, and its neighbours heavier.
        let is_suspect = |subsample: &[f64]| {
            let runs = runs(&ties::among(subsample, |_| 1.0, 0.0), blur);
            !standing_out(&runs, subsample.len() as f64, least / 2.0, FAR / 2.0).is_empty()
        };
        let runs = runs(&source.ties(least, &is_suspect, control)?, blur);
        let found = standing_out(&runs, size, least, FAR);
        if found.is_empty() {
            return Ok(None);
        }
        let excess: Vec<Excess> = found.iter().map(|&i| excess(&runs, i, &found)).collect();
        // Counts that are nearly all 0 are ordinary, and Silverman's rule takes them.
        if spread.interquartile_range == 0.0 && excess.iter().all(|pile| pile.kept > 0.0) {
            return Ok(None);
        }
        let left = size - found.iter().map(|&i| runs[i].tie.weight).sum::<f64>();
        // With equal quartiles, Silverman's rule takes the standard deviation, which does not collapse.
        // And a handful of values, or under a twentieth, should not set the bandwidth for all.
        let is_enough = spread.interquartile_range > 0.0 && left >= FAR.max(0.05 * size);
        let rest = is_enough.then(|| source.without(&excess)).transpose()?;
        let pile = |&i: &usize| Pile { value: runs[i].tie.value, share: runs[i].tie.weight / size };
        let mut piles: Vec<Pile> = found.iter().map(pile).collect();
        piles.sort_by(|a, b| b.share.total_cmp(&a.share));
        let varies =
            |rest: &dyn Source| rest.size() >= 2.0 && require_variation(rest.range(), "").is_ok();
        Ok(Some(Self { piles, rest: rest.filter(|rest| varies(&**rest)) }))
    }

    /// The step that the piles were rounded to, going by the `sorted` values that are left, or 0.
    ///
    /// A price that moves by ticks has returns of 0, then none until about a tick. The returns lie on
    /// no grid, but the gap that the pile leaves is rounding, which a bandwidth should not resolve.
    pub(crate) fn step(&self, sorted: &[f64]) -> f64 {
        let left = 1.0 - self.piles.iter().map(|pile| pile.share).sum::<f64>();
        let step = |pile: &Pile| {
            let (below, above) = sorted.split_at(sorted.partition_point(|&x| x < pile.value));
            let count = pile.share / left * sorted.len() as f64;
            // The ranks below go down to an eighth of the count, and need values on both sides.
            if count < 32.0 || (below.len().min(above.len()) as f64) < count / 2.0 {
                return 0.0;
            }
            // How far it is, on either side, to this part of the pile's weight in other values.
            let reach = |part: f64| {
                let k = (part * count) as usize;
                (above[k.min(above.len() - 1)] - below[below.len().saturating_sub(k + 1)]) / 2.0
            };
            // Without a gap the first ratio is a quarter. The second is about 2 from the first tick to
            // the next, and less in the valley between two groups.
            let step = reach(0.5);
            if reach(0.125) > 0.42 * step && reach(1.35) > 1.6 * step { step } else { 0.0 }
        };
        self.piles.iter().map(step).fold(0.0, f64::max)
    }

    pub(crate) fn warning(&self, column: Option<usize>) -> DensityWarning {
        DensityWarning::PiledUp {
            piles: self.piles.clone(),
            set_aside: self.rest.is_some(),
            column,
        }
    }
}

/// The least share that counts as a pile. One of share `p` sways a plug-in rule once `n p^2` is over 1.
fn least_share(size: f64) -> f64 {
    (2.0 / size.sqrt()).clamp(0.001, 0.05)
}

/// Ties that differ only by rounding, as one. Its value is that of the heaviest.
struct Run {
    tie: Tie,
    least: f64,
    greatest: f64,
}

fn runs(ties: &[Tie], blur: f64) -> Vec<Run> {
    let run = |ties: &[Tie]| {
        let first = ties[0];
        let last = ties[ties.len() - 1];
        let heaviest = ties.iter().fold(first, |a, &b| if b.weight > a.weight { b } else { a });
        let weight = ties.iter().map(|tie| tie.weight).sum();
        Run {
            tie: Tie { weight, below: first.below, ..heaviest },
            least: first.value,
            greatest: last.value,
        }
    };
    ties.chunk_by(|a, b| b.value - a.value <= blur).map(run).collect()
}

/// The runs, ascending, that hold at least `least_share` and are `far` times as heavy as their neighbours.
fn standing_out(runs: &[Run], size: f64, least_share: f64, far: f64) -> Vec<usize> {
    let weight = |i: usize| runs[i].tie.weight;
    let heavy: Vec<usize> =
        (0..runs.len()).filter(|&i| weight(i) >= FAR.max(least_share * size)).collect();
    let mut found = Vec::new();
    for group in (1..=MOST_TOGETHER).flat_map(|count| heavy.windows(count)) {
        // Counts can fall tenfold within a few steps, so a group must stand out further.
        let ratio = if group.len() == 1 { far } else { far * far };
        let rival = group.iter().map(|&i| weight(i)).fold(f64::INFINITY, f64::min) / ratio;
        let stands_out = |&i: &usize| {
            // Neighbours go by rank, so that a few values off a grid do not hide the next on it.
            let is_near = |&j: &usize| runs[i].tie.gap(&runs[j].tie) < weight(i) / FAR;
            let mut near =
                (0..i).rev().take_while(is_near).chain((i + 1..runs.len()).take_while(is_near));
            // Adding 2 keeps small counts from standing out by chance.
            let is_fine =
                |j: usize| weight(j) <= FINE_SHARE * size && weight(j) + 2.0 <= 2.5 * rival;
            near.all(|j| weight(j) <= rival || is_fine(j) || group.contains(&j))
        };
        let has_neighbours = group.iter().map(|&i| weight(i)).sum::<f64>() <= 0.99 * size;
        if has_neighbours && group.iter().all(stands_out) {
            found.extend(group);
        }
    }
    found.sort_unstable();
    found.dedup();
    found
}

fn excess(runs: &[Run], i: usize, piles: &[usize]) -> Excess {
    let sides = [i.wrapping_sub(1), i + 1].into_iter().filter(|j| !piles.contains(j));
    let adjacent: Vec<f64> = sides
        .filter_map(|j| runs.get(j))
        .filter(|side| side.tie.gap(&runs[i].tie) < side.tie.weight / 2.0)
        .map(|side| side.tie.weight)
        .collect();
    let kept = (adjacent.iter().sum::<f64>() / adjacent.len().max(1) as f64).floor();
    Excess { least: runs[i].least, greatest: runs[i].greatest, kept }
}
