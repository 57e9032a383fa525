//! Whether a map owes its low stress to groups that have shrunk to points.

use cairnstat_linalg_core::{Control, Distances, Result, stats, triangle};

use super::objective::Objective;
use crate::MapWarning;

/// The warnings for the map `x`, if over a tenth of all its pairs have collapsed.
pub(super) fn warnings(
    distances: &Distances,
    objective: &Objective,
    x: &[f64],
    control: &Control,
) -> Result<Vec<MapWarning>> {
    let layout = objective.layout;
    let n = distances.n();
    let mut lengths = Vec::new();
    let mut extent = 0.0f64;
    for i in 0..n {
        control.step("the map", i, n)?;
        layout.lengths_after(control.level(), x, i, &mut lengths);
        extent = extent.max(stats::magnitude(&lengths));
    }
    // Order alone is no reason for distinct objects to be this close, however close they were given.
    let floor = if objective.disparities.monotone().is_some() { 1e-3 } else { 0.0 };
    let mut counted = 0;
    let mut collapsed = 0;
    let mut partners = vec![0; n];
    for i in 0..n {
        control.step("the map", i, n)?;
        layout.lengths_after(control.level(), x, i, &mut lengths);
        let weights = objective.weights().map(|weights| &weights[triangle::row(n, i)]);
        for (k, (length, &given)) in lengths.iter().zip(distances.row(i)).enumerate() {
            if weights.is_some_and(|weights| weights[k] == 0.0) {
                continue;
            }
            counted += 1;
            // A pair has collapsed if it spans under a tenth as much of the map as it does of the data.
            let least =
                if given > 0.0 { (0.1 * given / distances.greatest()).max(floor) } else { 0.0 };
            if length / extent < least {
                collapsed += 1;
                partners[i] += 1;
                partners[i + 1 + k] += 1;
            }
        }
    }
    if 10 * collapsed <= counted {
        return Ok(Vec::new());
    }
    // If most objects are one point, the few that are not have caused it.
    let most = partners.iter().copied().max().unwrap_or(0);
    let objects = Vec::from_iter((0..n).filter(|&i| 2 * partners[i] < most));
    let mut warnings = vec![MapWarning::Degenerate];
    if 2 * most >= n && (1..=n / 4).contains(&objects.len()) {
        warnings.push(MapWarning::Outlying { objects });
    }
    Ok(warnings)
}
