//! Distances that fit the axes exactly. A nonmetric descent would only creep towards their map.

use cairnstat_linalg_core::{Control, Distances, Result};

use super::objective::{Given, Objective, ROUNDING_STRESS};
use super::search::{COSTLY_REGRESSION, classical_start};
use crate::descent::{Function, Run};
use crate::{MapOptions, Scaling};

/// These first objects are tried alone, so that other distances cost next to nothing. It must not
/// exceed `COSTLY_REGRESSION`.
const TRIED: usize = 32;

/// For a large nonmetric map, the classical one if that has no stress.
pub(super) fn run(given: Given, options: &MapOptions, control: &Control) -> Result<Option<Run>> {
    let distances = given.distances;
    if options.method != Scaling::Nonmetric || distances.n() < COSTLY_REGRESSION {
        return Ok(None);
    }
    let few = Distances::from_fn(TRIED, |i, j| distances.get(i, j))?;
    if flat_map(&few, options.dims, control)?.is_none() {
        return Ok(None);
    }
    let x = flat_map(distances, options.dims, control)?;
    Ok(x.map(|x| Run { x, first: 0.0, value: 0.0, iterations: 0, converged: true }))
}

fn flat_map(distances: &Distances, dims: usize, control: &Control) -> Result<Option<Vec<f64>>> {
    let options = MapOptions::default().method(Scaling::Metric).dims(dims);
    let mut objective = Objective::new(distances, None, &options, control)?;
    let x = classical_start(distances, &objective, control)?;
    let raw = objective.evaluate(&x, &mut x.clone());
    Ok((raw <= ROUNDING_STRESS.powi(2) * objective.squared_distances(&x)).then_some(x))
}
