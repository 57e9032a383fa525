//! A start for a map of which only short distances are known.
//!
//! The classical map of the path lengths is ruled by the longest paths, which go round every bend,
//! and a descent from it ends with creases.

use cairnstat_linalg_core::{Control, Result, ensure_values};

use super::lateration;
use super::objective::{Given, Objective};
use crate::descent::descend;
use crate::{MapOptions, Scaling};

/// The iterations after which two starts are compared. More judge them better, but half are wasted.
const TRIAL_ITERATIONS: usize = 50;

/// A better start than the `classical` one, if the missing pairs are far longer than the known.
/// Otherwise that one.
pub(super) fn start(
    given: Given,
    classical: Vec<f64>,
    options: &MapOptions,
    control: &Control,
) -> Result<Vec<f64>> {
    let Some(weights) = given.weights else { return Ok(classical) };
    let distances = given.distances.values();
    let Means { known, missing } = means(distances, weights, given.distances.greatest());
    // Pairs that are missing at random are about as long as the rest, and leave no creases.
    if !(known > 0.0 && missing > 1.5 * known) {
        return Ok(classical);
    }
    ensure_values(distances.len(), 2, "the weights of the paths")?;
    let rough = MapOptions::default().method(Scaling::Metric).dims(options.dims).tolerance(1e-4);
    let brief = rough.clone().max_iterations(TRIAL_ITERATIONS);
    let are_known = Vec::from_iter(weights.iter().map(|&weight| f64::from(weight > 0.0)));
    let mut of_known = Objective::new(given.distances, Some(&are_known), &rough, control)?;
    let layout = of_known.layout;
    let unit = of_known.unit();
    let built = lateration::start(given.distances, weights, layout, unit, control)?;
    let built = built.map(|x| descend(&mut of_known, x, &brief, control)).transpose()?;

    // Noise misleads a build-up. Weights of `1 / d^2` on all paths (Kamada and Kawai, 1989) bear it better.
    let inverse = Vec::from_iter(distances.iter().map(|d| (known / d.max(known)).powi(2)));
    let mut of_paths = Objective::new(given.distances, Some(&inverse), &rough, control)?;
    let spread = descend(&mut of_paths, classical, &rough, control)?;
    let spread = descend(&mut of_known, spread.x, &brief, control)?;
    Ok(built.filter(|built| built.value < spread.value).unwrap_or(spread).x)
}

/// The mean of the known distances, and that of the missing ones, or NaN if there are none.
struct Means {
    known: f64,
    missing: f64,
}

fn means(distances: &[f64], weights: &[f64], greatest: f64) -> Means {
    let (mut sums, mut counts) = ([0.0; 2], [0.0; 2]);
    for (distance, &weight) in distances.iter().zip(weights) {
        let side = usize::from(weight == 0.0);
        sums[side] += distance / greatest;
        counts[side] += 1.0;
    }
    Means { known: sums[0] / counts[0] * greatest, missing: sums[1] / counts[1] * greatest }
}
