//! The peaks of a density.

use cairnstat_linalg_core::{Control, Result};
use serde::{Deserialize, Serialize};

use super::{Curve, Estimate};

/// A local maximum of a density.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Mode {
    /// Where it is.
    pub x: f64,
    /// The density there.
    pub density: f64,
}

impl Estimate<'_> {
    /// The local maxima that the default curve shows, highest first, each located to about 1e-6 of
    /// the bandwidth. One may be at a bound. A flat density has none.
    ///
    /// # Errors
    ///
    /// If the curve would not fit in memory.
    pub fn modes(&self) -> Result<Vec<Mode>> {
        self.modes_with(&Control::default())
    }

    /// [`modes`](Self::modes) with cancellation.
    pub fn modes_with(&self, control: &Control) -> Result<Vec<Mode>> {
        let curve = self.finest_curve(control)?;
        let Curve { x, density, .. } = &curve;
        let last = x.len() - 1;
        // A peak must stand out from the sums' error on both sides, or on the one side it has.
        let noise = |k: usize| self.transformation.density(1e-10 / self.bandwidth.value, x[k]);
        let mut brackets = Vec::new();
        let mut extreme = 0;
        let mut rising = None;
        let mut peak_at = |k: usize| brackets.push((x[k.saturating_sub(1)], x[(k + 1).min(last)]));
        for k in 1..=last {
            let change = density[k] - density[extreme];
            if rising == Some(change > 0.0) {
                extreme = k;
            } else if change.abs() > noise(if change > 0.0 { k } else { extreme }) {
                if change < 0.0 {
                    peak_at(extreme);
                }
                extreme = k;
                rising = Some(change > 0.0);
            }
        }
        if rising == Some(true) {
            peak_at(extreme);
        }
        // Ternary search: each step keeps the two thirds of every bracket that hold its higher point.
        // A bracket is at most a bandwidth wide, and 36 steps leave under 1e-6 of it.
        for _ in 0..36 {
            let thirds: Vec<f64> = brackets
                .iter()
                .flat_map(|(low, high)| [low + (high - low) / 3.0, high - (high - low) / 3.0])
                .collect();
            let heights = self.pdf_with(&thirds, control)?;
            for ((low, high), (at, heights)) in
                brackets.iter_mut().zip(thirds.chunks(2).zip(heights.chunks(2)))
            {
                if heights[0] < heights[1] { *low = at[0] } else { *high = at[1] }
            }
        }
        let peaks: Vec<f64> = brackets.into_iter().map(|(low, high)| low.midpoint(high)).collect();
        let mut modes: Vec<Mode> = self
            .pdf_with(&peaks, control)?
            .into_iter()
            .zip(peaks)
            .map(|(density, x)| Mode { x, density })
            .collect();
        modes.sort_by(|a, b| b.density.total_cmp(&a.density));
        Ok(modes)
    }
}
