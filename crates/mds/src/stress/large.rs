//! The start of a map of thousands of objects, where each pass over the pairs counts.

use cairnstat_linalg_core::simd::prefetch;
use cairnstat_linalg_core::{Control, Distances, Result, parallel, triangle};
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use super::anneal::last_rate;
use super::objective::{Given, Objective};
use super::pass::Layout;
use super::search::{self, FINEST_STRESS, MOST_COPIED, classical_start};
use super::subsample;
use crate::MapOptions;
use crate::descent::Run;
use crate::placement::Placer;

/// The most objects that are mapped first. With 1,000, groups more often end in the wrong order.
const MOST_SAMPLED: usize = 2000;
/// If the sample's map was right, this many steps gain less than this share of the squared stress.
const TRIAL_STEPS: usize = 4;
const UNSURE: f64 = 1e-3;
/// The first learning rate of annealing, which keeps a map's outline.
const MILD: f32 = 0.1;
/// How often a batch of pivots is visited. Copying it takes as long.
const ROUNDS: usize = 8;
/// Pivots come in runs of this many neighbours, which are quick to copy.
const RUN: usize = 16;

/// A run from the map of a sample, with every object placed on it. If its first steps gain much, that map
/// was not the one for all, as where the data spread alike in many directions. It is then annealed, and
/// races the classical map.
pub(super) fn run(
    distances: &Distances,
    objective: &mut Objective,
    options: &MapOptions,
    control: &Control,
) -> Result<Run> {
    let start = placed(distances, objective, options, control)?;
    let brief = options.clone().max_iterations(options.max_iterations.min(TRIAL_STEPS));
    let mut best = search::run(objective, start, &brief, control)?;
    if best.value >= (1.0 - UNSURE) * best.first || objective.relative(best.value) < FINEST_STRESS {
        return Ok(best);
    }
    let mut starts = [best.x.clone(), classical_start(distances, objective, control)?];
    if objective.disparities.are_fitted() {
        starts.iter_mut().for_each(|x| objective.rescale(x));
    }
    anneal(&objective.frozen(&starts[0]), &mut starts, options.seed, control)?;
    for x in starts {
        let run = search::run(objective, x, options, control)?;
        best = if run.value < best.value { run } else { best };
    }
    Ok(best)
}

/// Every object is a pivot for a while, and none for long, or the maps would suit those alone.
fn anneal(
    objective: &Objective,
    maps: &mut [Vec<f64>],
    seed: u64,
    control: &Control,
) -> Result<()> {
    let (n, mut rng) = (objective.layout.n, Pcg64::seed_from_u64(seed));
    let mut runs = Vec::from_iter(parallel::ranges(n, RUN));
    runs.shuffle(&mut rng);
    let batches = runs.chunks((MOST_COPIED / 2 / n / RUN).max(8));
    let (count, cooling) = (batches.len(), (last_rate(n) / MILD).powf(1.0 / batches.len() as f32));
    for (k, batch) in batches.enumerate() {
        control.step("the starts", k, count)?;
        let mut objects = Vec::from_iter(batch.iter().cloned().flatten());
        objects.sort_unstable();
        let (pivots, seed) = (objective.pivots(objects), rng.random());
        let rates = [k, k + 1].map(|k| MILD * cooling.powi(k as i32));
        let cooled = parallel::map(usize::MAX, &mut *maps, |x| {
            pivots.cool(x, rates, ROUNDS, seed, &control.quiet())
        });
        cooled.into_iter().collect::<Result<()>>()?;
    }
    Ok(())
}

/// Every object where it is best placed on the map of a sample.
fn placed(
    distances: &Distances,
    objective: &Objective,
    options: &MapOptions,
    control: &Control,
) -> Result<Vec<f64>> {
    let Layout { n, dims } = objective.layout;
    let mut objects =
        subsample::sampled(&subsample::strata(distances), (n * 2 / 5).min(MOST_SAMPLED));
    objects.sort_unstable();
    let sample = Distances::from_fn_with(
        objects.len(),
        |i, j| distances.get(objects[i], objects[j]),
        &control.quiet(),
    )?;
    let rough = options.clone().dims(dims.min(objects.len()));
    let map = super::fit_until(
        Given { distances: &sample, weights: None },
        &rough,
        false,
        &control.quiet(),
    )?;
    let placer = Placer::new(&map)?;
    let count = placer.anchors.len();
    let places = placer.place_all(n, 1, control, |rows, band| {
        for (k, anchor) in placer.anchors.iter().map(|&anchor| objects[anchor]).enumerate() {
            let next = objects[placer.anchors[(k + 2) % count]];
            for (row, i) in band.chunks_exact_mut(count).zip(rows.clone()) {
                if i != next {
                    prefetch(&distances.values()[triangle::position(n, i, next)]);
                }
                row[k] = distances.get(i, anchor);
            }
        }
        Ok(())
    })?;
    let mut x = vec![0.0; objective.layout.len()];
    for (k, axis) in objective.layout.axes_mut(&mut x).enumerate() {
        axis.iter_mut().zip(places.column(k)).for_each(|(x, place)| *x = place / objective.unit());
    }
    Ok(x)
}
