//! The least constant that makes distances Euclidean (Lingoes, 1971; Cailliez, 1983).

use cairnstat_linalg_core::{Control, Distances, Result, stats, triangle};

use super::krylov::Wanted;
use super::torgerson::Torgerson;
use super::{RESIDUAL, solve};
use crate::Correction;

/// A guard: the steps converge quadratically, and so end far sooner.
const MOST_STEPS: usize = 50;

/// The corrected distances, and the constant in multiples of `unit`, or of its square for Lingoes's.
pub(super) fn apply(
    distances: &Distances,
    correction: Correction,
    unit: f64,
    control: &Control,
) -> Result<(Distances<'static>, f64)> {
    let corrected = |constant: f64| {
        Distances::from_fn(distances.n(), |i, j| match correction {
            Correction::Lingoes => distances.get(i, j).hypot(unit * (2.0 * constant).sqrt()),
            Correction::Cailliez => distances.get(i, j) + unit * constant,
        })
    };
    let mut constant = 0.0;
    // Each step gives the lowest eigenvector an eigenvalue of 0. That is exact for Lingoes's, which
    // moves all eigenvalues alike. For Cailliez's the constant rises to its root quadratically.
    for _ in 0..MOST_STEPS {
        let current = corrected(constant)?;
        let negated = Torgerson::new(&current, control).negated();
        let lowest =
            solve(&negated, Wanted { dims: 1, residual: RESIDUAL, lowest: false }, control)?;
        if lowest.values[0] <= lowest.noise {
            break;
        }
        let deficit = lowest.values[0] * (negated.unit() / unit).powi(2);
        let vector = lowest.vectors.col_as_slice(0);
        let step = match correction {
            Correction::Lingoes => {
                constant = deficit;
                break;
            }
            Correction::Cailliez => {
                let n = distances.n();
                let of_row = |i: usize| {
                    vector[i] * stats::dot(&current.values()[triangle::row(n, i)], &vector[i + 1..])
                };
                let slope = -2.0 * (0..n).map(of_row).sum::<f64>() / unit;
                (slope * slope + 2.0 * deficit).sqrt() - slope
            }
        };
        constant += step;
        if step < 1e-9 * constant {
            break;
        }
    }
    Ok((corrected(constant)?, constant))
}
