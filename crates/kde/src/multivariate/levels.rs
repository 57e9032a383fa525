//! The levels of density whose contours enclose given shares of the mass: the highest density regions
//! of Hyndman (1996).

use cairnstat_linalg_core::{Control, Error, Result, ensure_values, parallel};

use super::JointEstimate;
use super::plane::{Plane, WIDTH};
use crate::fit::require_shares;

/// Cells on each side of an occupied one that are summed over. They hold all but 1e-5 of its mass.
const MARGIN: i32 = 7;
/// About the fewest points in the sum, so that a contour around a few rows still holds hundreds.
const FEWEST_POINTS: f64 = 1e5;

impl JointEstimate {
    /// For each of `shares`, the level of density whose contour encloses that share of the mass of two
    /// columns. It is summed on a lattice that follows the kernel and the data, so unlike
    /// [`Grid::levels`](super::Grid::levels) it is right however narrow the kernel or far the outliers.
    /// These are the highest density regions of Hyndman (1996).
    ///
    /// # Errors
    ///
    /// Unless there are two columns, and each share is above 0 and not too near 1.
    pub fn levels(&self, shares: &[f64]) -> Result<Vec<f64>> {
        self.levels_with(shares, &Control::default())
    }

    /// [`levels`](Self::levels) with progress and cancellation.
    pub fn levels_with(&self, shares: &[f64], control: &Control) -> Result<Vec<f64>> {
        self.require_two_columns()?;
        require_shares("shares", shares)?;
        let plane = Plane::new(&self.whitened, self.weights.as_deref(), |_| true, control)?;
        let columns = widened(plane.first_keys());
        let rows = |column: f64| widened(plane.second_keys(column, f64::from(MARGIN)));
        let cells = parallel::map_stage(
            control,
            "the contours",
            256 * columns.len(),
            &columns,
            |&column| rows(column).len(),
        )?;
        let cells: usize = cells.into_iter().sum();
        let parts = (FEWEST_POINTS / cells as f64).sqrt().ceil() as usize;
        ensure_values(cells * parts * parts, 3, "the contours")?;
        let points =
            |key: f64| (0..parts).map(move |k| (key + (k as f64 + 0.5) / parts as f64) * WIDTH);
        let sums = |&column: &f64| {
            let mut sums = Vec::new();
            for stretch in rows(column).chunk_by(|a, b| b - a <= 1.0) {
                let targets = plane.targets(stretch.iter().copied().flat_map(points));
                sums.extend(points(column).flat_map(|first| plane.column(first, &targets)));
            }
            sums
        };
        let sums = parallel::map_stage(control, "the contours", 16 * cells, &columns, sums)?;
        let cell = (WIDTH / parts as f64).powi(2) / self.size;
        let levels = enclosing(sums.concat(), cell, shares).map_err(|share| {
            Error::setting(
                "shares",
                format!("{share} is too near all the mass"),
                "ask for a smaller share",
            )
        })?;
        self.normalised(levels, 1.0)
    }
}

/// The keys, ascending, that are within the margin of any of the ascending `keys`.
fn widened(keys: Vec<f64>) -> Vec<f64> {
    let mut wide = Vec::new();
    for key in keys {
        for near in (-MARGIN..=MARGIN).map(|lag| key + f64::from(lag)) {
            if wide.last().is_none_or(|&last| near > last) {
                wide.push(near);
            }
        }
    }
    wide
}

/// The level that encloses each of `shares`, where a point's mass is its height times `cell`; or the
/// first share that the points do not hold.
pub(super) fn enclosing(mut heights: Vec<f64>, cell: f64, shares: &[f64]) -> Result<Vec<f64>, f64> {
    // All the points below this hold a billionth of the mass, and need no sorting.
    let floor = 1e-9 / (cell * heights.len() as f64);
    heights.retain(|&height| height > floor);
    heights.sort_unstable_by_key(|height| std::cmp::Reverse(height.to_bits()));
    let level = |&share: &f64| {
        let mut enclosed = 0.0;
        let found = heights.iter().find(|&height| {
            enclosed += height * cell;
            enclosed >= share
        });
        found.copied().ok_or(share)
    };
    shares.iter().map(level).collect()
}
