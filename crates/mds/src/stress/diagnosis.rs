//! Where a map's stress lies: by object, and along the given distances.

use cairnstat_linalg_core::simd::{dispatch, prefetch_past};
use cairnstat_linalg_core::{Control, Distances, Result, parallel, stats, triangle};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use super::objective::Objective;
use super::pass::{AHEAD, BAND_PAIRS, Line};

/// The most pairs in a Shepard diagram. All pairs of 63 objects fit.
const SHEPARD_PAIRS: usize = 2000;

pub(super) struct Diagnosis {
    pub(super) raw_stress: f64,
    /// Each object's share of it.
    pub(super) shares: Vec<f64>,
    /// The given distance, the map's, and the disparity of some pairs, ascending, in the data's units.
    pub(super) shepard: Vec<[f64; 3]>,
}

/// What a band of rows adds to each object's misfit, and to the Shepard diagram.
struct Band {
    misfits: Vec<f64>,
    sampled: Vec<[f64; 3]>,
}

impl Diagnosis {
    pub(super) fn new(
        distances: &Distances,
        objective: &Objective,
        line: Line,
        x: &[f64],
        control: &Control,
    ) -> Result<Self> {
        let layout = objective.layout;
        let weights = objective.weights();
        let unit = objective.unit();
        let n = layout.n;
        let pairs = distances.values().len();
        let targets = objective.targets(line);
        let shown = shown_pairs(pairs, weights);
        let bands = triangle::bands(n, parallel::piece_count(pairs, BAND_PAIRS));
        let bands = parallel::map_stage(control, "the stress", 2 * pairs, bands, |rows| {
            let mut misfits = vec![0.0; n];
            let (mut row, mut scratch) = (Vec::new(), Vec::new());
            let mut sampled = Vec::new();
            for i in rows {
                let positions = triangle::row(n, i);
                layout.lengths_after(control.level(), x, i, &mut row);
                let values = targets.values_at(positions.clone(), &mut scratch);
                let first = shown.partition_point(|&at| at < positions.start);
                for &at in shown[first..].iter().take_while(|&&at| at < positions.end) {
                    sampled.push([
                        distances.values()[at],
                        row[at - positions.start] * unit,
                        line.at(values[at - positions.start]) * unit,
                    ]);
                }
                dispatch!(control.level(), _simd => {
                    for (entries, values) in row.chunks_mut(64).zip(values.chunks(64)) {
                        values.iter().step_by(8).for_each(|value| prefetch_past(value, AHEAD));
                        entries.iter_mut().zip(values).for_each(|(entry, &value)| *entry = (*entry - line.at(value)).powi(2));
                    }
                    if let Some(weights) = weights {
                        row.iter_mut().zip(&weights[positions]).for_each(|(misfit, w)| *misfit *= w);
                    }
                    misfits[i] += stats::sum_of(&row, |misfit| misfit);
                    misfits[i + 1..].iter_mut().zip(&row).for_each(|(sum, misfit)| *sum += misfit);
                });
            }
            Band { misfits, sampled }
        })?;
        let mut shares: Vec<f64> =
            (0..n).map(|i| bands.iter().map(|band| band.misfits[i]).sum()).collect();
        let twice_raw: f64 = shares.iter().sum();
        for share in &mut shares {
            *share /= twice_raw.max(f64::MIN_POSITIVE);
        }
        let mut shepard: Vec<[f64; 3]> = bands.into_iter().flat_map(|band| band.sampled).collect();
        shepard.sort_by(|a, b| a[0].total_cmp(&b[0]).then(a[2].total_cmp(&b[2])));
        Ok(Self { raw_stress: twice_raw / 2.0, shares, shepard })
    }
}

/// The positions of the Shepard diagram's pairs, ascending: one at random from each stretch of those
/// that count. An even stride can miss every pair of an object.
fn shown_pairs(pairs: usize, weights: Option<&[f64]>) -> Vec<usize> {
    let counted = weights.map_or(pairs, |weights| weights.iter().filter(|&&w| w > 0.0).count());
    let shown = counted.min(SHEPARD_PAIRS);
    let mut rng = Pcg64::seed_from_u64(0);
    let ranks =
        (0..shown).map(|k| rng.random_range(k * counted / shown..(k + 1) * counted / shown));
    let Some(weights) = weights.filter(|_| counted < pairs) else { return ranks.collect() };
    let mut known = (0..pairs).filter(|&at| weights[at] > 0.0);
    let mut passed = 0;
    ranks.filter_map(|rank| known.nth(rank - std::mem::replace(&mut passed, rank + 1))).collect()
}
