//! A density of two variables on a grid.

use cairnstat_linalg_core::stored::{FormatVersion, require};
use cairnstat_linalg_core::{
    Control, Error, Result, checked_serde, ensure_values, parallel, stats,
};

use super::JointEstimate;
use super::levels::enclosing;
use super::plane::{FARTHEST, Plane};
use crate::DensityWarning;
use crate::estimate::evenly;
use crate::fit::require_shares;

/// Along a side. The densities of the largest grid take 134 MB.
const MOST_POINTS: usize = 4096;

checked_serde! {
    /// A density at every pair of `x` and `y`, each evenly spaced. A value is within 2e-6 of one
    /// kernel's peak from the direct sum.
    #[derive(Clone, Debug, PartialEq)]
    #[non_exhaustive]
    pub struct Grid {
        format_version: FormatVersion<1>,
        /// The points along the first column.
        pub x: Vec<f64>,
        /// The points along the second.
        pub y: Vec<f64>,
        /// For each `x`, the density at each `y`.
        pub density: Vec<Vec<f64>>,
        /// What the user should know.
        pub warnings: Vec<DensityWarning>,
    }
}

impl JointEstimate {
    /// The density of two columns on a grid of this `size`, to four bandwidths past the data.
    /// It is a fast Gauss transform (Greengard and Strain, 1991): time and memory go by the rows plus
    /// the points, not their product.
    ///
    /// # Errors
    ///
    /// Unless there are two columns, and each side has 2 to 4,096 points.
    pub fn grid(&self, size: [usize; 2]) -> Result<Grid> {
        self.grid_with(size, None, &Control::default())
    }

    /// [`grid`](Self::grid) over a `window`, the least and greatest value of each column, if one is given.
    ///
    /// # Errors
    ///
    /// As [`grid`](Self::grid), and if the window is empty or infinite.
    pub fn grid_with(
        &self,
        size: [usize; 2],
        window: Option<[(f64, f64); 2]>,
        control: &Control,
    ) -> Result<Grid> {
        self.require_two_columns()?;
        if size.iter().any(|count| !(2..=MOST_POINTS).contains(count)) {
            return Err(Error::setting(
                "size",
                format!("a grid cannot be {} by {}", size[0], size[1]),
                format!("ask for 2 to {MOST_POINTS} along a side"),
            ));
        }
        let sides = window.unwrap_or([0, 1].map(|j| {
            (
                self.ranges[j].0 - 4.0 * self.bandwidths()[j],
                self.ranges[j].1 + 4.0 * self.bandwidths()[j],
            )
        }));
        if !sides.iter().all(|(low, high)| low < high && (high - low).is_finite()) {
            return Err(Error::setting(
                "window",
                "it is empty or infinite",
                "give each column's lower end, then its upper",
            ));
        }
        let [x, y] = [0, 1].map(|j| evenly(sides[j].0, sides[j].1, size[j]).collect::<Vec<_>>());
        ensure_values(size[0] * size[1] + 2 * self.whitened.n(), 4, "the grid")
            .map_err(|error| error.with_remedy("ask for a smaller `size`, or use fewer rows"))?;
        let whitened = |mut row: [f64; 2]| {
            self.whitening.whiten(&mut row);
            row
        };
        let is_uncorrelated = self.correlations()[1] == 0.0;
        // Heavy tails stretch a grid until most rows lie between its lines.
        let firsts = Lines::new(x.iter().map(|&x| whitened([x, y[0]])[0]).collect());
        let seconds = Lines::new(y.iter().map(|&y| whitened([x[0], y])[1]).collect());
        let may_count = |[first, second]: [f64; 2]| {
            firsts.reach(first) && (!is_uncorrelated || seconds.reach(second))
        };
        let plane = Plane::new(&self.whitened, self.weights.as_deref(), may_count, control)?;
        let targets = |x: f64| plane.targets(y.iter().map(|&y| whitened([x, y])[1]));
        // With an uncorrelated kernel, every column has the same targets.
        let shared = is_uncorrelated.then(|| targets(x[0]));
        let column = |&x: &f64| {
            let own = if shared.is_none() { targets(x) } else { Vec::new() };
            self.normalised(
                plane.column(whitened([x, y[0]])[0], shared.as_ref().unwrap_or(&own)),
                1.0,
            )
        };
        let density =
            parallel::map_stage(control, "the grid", 256 * x.len() * y.len(), &x, column)?
                .into_iter()
                .collect::<Result<_>>()?;
        let mut grid = Grid { format_version: FormatVersion, x, y, density, warnings: Vec::new() };
        let area = grid.density.iter().flatten().sum::<f64>() * grid.cell();
        // A window may leave mass out on purpose.
        if area > 1.01 || (area < 0.99 && window.is_none()) {
            grid.warnings.push(DensityWarning::CoarseCurve { area });
        }
        Ok(grid)
    }

    pub(super) fn require_two_columns(&self) -> Result<()> {
        if self.ranges.len() == 2 {
            return Ok(());
        }
        Err(Error::shape(
            format!("a grid is for 2 columns, not {}", self.ranges.len()),
            "choose two, or ask for the density at given `points`",
        ))
    }
}

/// The evenly spaced lines of a grid along one axis, in bandwidths.
struct Lines {
    lines: Vec<f64>,
    /// One over their spacing, unless it is too fine to leave a row out of reach, or they were clamped.
    per_step: Option<f64>,
}

impl Lines {
    fn new(lines: Vec<f64>) -> Self {
        let step = (lines[lines.len() - 1] - lines[0]) / (lines.len() - 1) as f64;
        let has_gaps = step > 2.0 * FARTHEST && stats::magnitude(&lines) < 1e6 * step.min(1e140);
        Self { per_step: has_gaps.then(|| step.recip()), lines }
    }

    /// Whether a row at `position` may count on one of them.
    #[inline(always)]
    fn reach(&self, position: f64) -> bool {
        self.per_step.is_none_or(|per_step| {
            let nearest = ((position - self.lines[0]) * per_step + 0.5) as usize;
            (position - self.lines[nearest.min(self.lines.len() - 1)]).abs() <= FARTHEST
        })
    }
}

impl Grid {
    fn check(&self) -> Result<()> {
        let is_column = |column: &Vec<f64>| {
            column.len() == self.y.len() && column.iter().all(|&density| density >= 0.0)
        };
        require(
            self.x.len().min(self.y.len()) > 1
                && self.density.len() == self.x.len()
                && self.density.iter().all(is_column),
            "each point must have a density",
        )
    }

    fn cell(&self) -> f64 {
        (self.x[1] - self.x[0]) * (self.y[1] - self.y[0])
    }

    /// Whether neighbouring points differ by over half the peak. The grid then steps over the shape,
    /// though its area may still be 1, as when its points lie along a thin ridge.
    fn is_jagged(&self) -> bool {
        let limit =
            self.density.iter().map(|column| stats::magnitude(column)).fold(0.0, f64::max) / 2.0;
        let jumps = |a: &[f64], b: &[f64]| {
            a.iter().zip(b).fold(false, |any, (a, b)| any | ((a - b).abs() > limit))
        };
        self.density.iter().any(|column| jumps(column, &column[1..]))
            || self.density.windows(2).any(|pair| jumps(&pair[0], &pair[1]))
    }

    /// For each of `shares`, the level of density whose contour encloses that share of the mass.
    /// It sorts a copy of the densities. [`JointEstimate::levels`] needs no grid.
    ///
    /// # Errors
    ///
    /// If a share is not strictly between 0 and 1, or the grid does not hold so much or is too coarse to tell.
    pub fn levels(&self, shares: &[f64]) -> Result<Vec<f64>> {
        require_shares("shares", shares)?;
        let unresolved = |share: f64| {
            Error::setting(
                "shares",
                format!("the grid does not resolve {share} of the mass"),
                "use a larger `size`, or a `window` around the bulk of the data",
            )
        };
        if let Some(&share) =
            shares.first().filter(|_| !self.warnings.is_empty() || self.is_jagged())
        {
            return Err(unresolved(share));
        }
        ensure_values(self.x.len() * self.y.len(), 1, "the contours")?;
        enclosing(self.density.concat(), self.cell(), shares).map_err(unresolved)
    }
}
