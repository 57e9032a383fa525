//! The distances that a tree implies: each pair at the height where it first shares a cluster.

use std::ops::Range;

use cairnstat_linalg_core::simd::dispatch;
use cairnstat_linalg_core::{
    Buffer, Control, Distances, Embedded, Error, Result, Storage, parallel, stats, triangle,
};

use super::{Pairs, Tree};

const STAGE: &str = "cophenetic distances";
/// Rows of the triangle that one thread takes at a time.
const BAND: usize = 64;

/// The tree laid out along its leaves.
struct Layout {
    position_of: Vec<usize>,
    /// For each node but the root.
    above: Vec<Parent>,
}

#[derive(Clone, Default)]
struct Parent {
    node: usize,
    height: f64,
    /// The positions of the leaves on its other side.
    sibling: Range<usize>,
}

/// The sums of `x`, `y`, `x^2`, `y^2` and `x y`, for given distances `x` and implied ones `y`.
type Moments = [f64; 5];

/// Measured from one of their own values, distances cancel little in sums, and equal ones give exactly 0.
#[derive(Clone, Copy)]
struct Unit {
    origin: f64,
    scale: f64,
}

impl Unit {
    #[inline(always)]
    fn of(self, distance: f64) -> f64 {
        (distance - self.origin) * self.scale
    }
}

impl Tree {
    /// The cophenetic distances: for each pair, the height at which it first shares a cluster. Takes
    /// `O(n^2)` time and `4 n^2` bytes.
    ///
    /// ```
    /// use cairnstat_hcluster::{Distances, Method, linkage};
    ///
    /// let line = [0.0, 1.0, 10.0, 12.0];
    /// let distances = Distances::from_fn(4, |i, j| line[j] - line[i])?;
    /// let tree = linkage(&distances, Method::Average)?;
    /// assert_eq!(tree.cophenetic()?.values(), [1.0, 10.5, 10.5, 10.5, 10.5, 2.0]);
    /// # Ok::<(), cairnstat_hcluster::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`ErrorKind::TooLarge`](crate::ErrorKind::TooLarge) if the machine cannot spare the memory.
    pub fn cophenetic(&self) -> Result<Distances<'static>> {
        self.cophenetic_with(&Control::default())
    }

    /// [`cophenetic`](Self::cophenetic) with progress and cancellation.
    pub fn cophenetic_with(&self, control: &Control) -> Result<Distances<'static>> {
        let n = self.n();
        let pairs = triangle::pair_count(n);
        let layout = self.layout();
        let mut values = Buffer::zeros(pairs, &format!("the distances between {n} objects"))?;
        let bands = triangle::split_mut(n, &mut values, parallel::ranges(n, BAND));
        parallel::map_stage(control, STAGE, pairs, bands, |(rows, mut band)| {
            self.cophenetic_rows(&layout, rows, |_, row| {
                band.split_off_mut(..row.len()).expect("a row of the band").copy_from_slice(row)
            });
        })?;
        Distances::condensed_with(Storage::Owned(values), control)
    }

    /// Pearson's correlation between `distances` and the cophenetic distances, in `O(n^2)` time and
    /// linear memory. It is `None` where that is undefined, because either are all equal. From Sokal and
    /// Rohlf (1962), *The comparison of dendrograms by objective methods*.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Shape`](crate::ErrorKind::Shape) if the distances are not between the tree's leaves.
    pub fn cophenetic_correlation<'a>(
        &self,
        distances: impl Into<Pairs<'a>>,
    ) -> Result<Option<f64>> {
        self.cophenetic_correlation_with(distances, &Control::default())
    }

    /// [`cophenetic_correlation`](Self::cophenetic_correlation) with progress and cancellation.
    pub fn cophenetic_correlation_with<'a>(
        &self,
        distances: impl Into<Pairs<'a>>,
        control: &Control,
    ) -> Result<Option<f64>> {
        let distances = distances.into();
        self.require_same_objects(distances)?;
        let heights: Vec<f64> = self.merges().iter().map(|merge| merge.height).collect();
        let Some(&origin) = heights.last() else { return Ok(None) };
        let implied = Unit { origin, scale: stats::unit_scale(stats::magnitude(&heights)) };
        let parts = match distances {
            Pairs::Stored(distances) => self.stored_moments(distances, implied, control)?,
            Pairs::Measured(points, metric) => {
                self.measured_moments(&Embedded::new(points, metric, control)?, implied, control)?
            }
        };
        let pairs = triangle::pair_count(self.n());
        let [x, y, xx, yy, xy] =
            [0, 1, 2, 3, 4].map(|k| parts.iter().map(|sums| sums[k]).sum::<f64>() / pairs as f64);
        let deviations = [xx - x * x, yy - y * y].map(|variance| variance.max(0.0).sqrt());
        let varies = deviations.iter().all(|&deviation| !stats::is_rounding_noise(deviation, 1.0));
        Ok(varies.then(|| ((xy - x * y) / (deviations[0] * deviations[1])).clamp(-1.0, 1.0)))
    }

    fn stored_moments(
        &self,
        distances: &Distances,
        implied: Unit,
        control: &Control,
    ) -> Result<Vec<Moments>> {
        let given =
            Unit { origin: distances.values()[0], scale: stats::unit_scale(distances.greatest()) };
        let (layout, bands) = (self.layout(), parallel::ranges(self.n(), BAND));
        parallel::map_stage(control, STAGE, distances.values().len(), bands, |rows| {
            let mut sums = [0.0; 5];
            self.cophenetic_rows(&layout, rows, |i, row| {
                for (&distance, &height) in distances.row(i).iter().zip(row) {
                    let (x, y) = (given.of(distance), implied.of(height));
                    let terms = [x, y, x * x, y * y, x * y];
                    sums = std::array::from_fn(|k| sums[k] + terms[k]);
                }
            });
            sums
        })
    }

    /// Goes along the leaves, where those that meet an earlier one at one height come in a run.
    fn measured_moments(
        &self,
        rows: &Embedded,
        implied: Unit,
        control: &Control,
    ) -> Result<Vec<Moments>> {
        let (n, level, spans) = (self.n(), control.level(), self.spans());
        let order = Vec::from_iter(self.order().into_iter().map(|leaf| leaf as u32));
        // For each node, the lowest merge above it that has it on the left.
        let mut next_merge = vec![None; 2 * n - 1];
        for (i, merge) in self.merges().iter().enumerate().rev() {
            (next_merge[merge.left], next_merge[merge.right]) = (Some(n + i), next_merge[n + i]);
        }
        // In a metric, no distance is over twice the greatest from one object.
        let mut from_first = Vec::new();
        rows.visit(&order[..1], &order[1..], level, |_, _, found| {
            from_first.extend_from_slice(found)
        });
        let given = Unit {
            origin: from_first[(n - 1) / 2],
            scale: stats::unit_scale(stats::magnitude(&from_first)),
        };
        let bands = parallel::ranges(n, (n / 16).clamp(BAND, 960));
        let parts = parallel::map_stage(control, STAGE, n * n, bands, |band| {
            let mut sums = [0.0; 5];
            // For each row, the merge at which it meets the columns that are coming.
            let mut meetings =
                Vec::from_iter(order[band.clone()].iter().map(|&leaf| next_merge[leaf as usize]));
            for first in (band.start..n).step_by(4096) {
                control.quiet().step(STAGE, 0, 0)?;
                let columns = &order[first..(first + 4096).min(n)];
                rows.visit(&order[band.clone()], columns, level, |i, j, distances| {
                    let (start, end) = (first + j, first + j + distances.len());
                    let mut column = start.max(band.start + i + 1);
                    while let Some(node) = meetings[i].filter(|_| column < end) {
                        let run = &distances[column - start..spans[node].end.min(end) - start];
                        let (x, xx) = dispatch!(level, _simd => {
                            (stats::sum_of(run, |d| given.of(d)), stats::sum_of(run, |d| given.of(d).powi(2)))
                        });
                        let (y, count) = (implied.of(self.merges()[node - n].height), run.len() as f64);
                        let terms = [x, count * y, xx, count * y * y, x * y];
                        sums = std::array::from_fn(|k| sums[k] + terms[k]);
                        column += run.len();
                        if column == spans[node].end {
                            meetings[i] = next_merge[node];
                        }
                    }
                });
            }
            stats::finite_range(&sums).map(|_| sums).map_err(|_| Error::overflow("a distance"))
        })?;
        parts.into_iter().collect()
    }

    fn layout(&self) -> Layout {
        let spans = self.spans();
        let mut above = vec![Parent::default(); 2 * self.n() - 2];
        for (merge, node) in self.merges().iter().zip(self.n()..) {
            let height = merge.height;
            above[merge.left] = Parent { node, height, sibling: spans[merge.right].clone() };
            above[merge.right] = Parent { node, height, sibling: spans[merge.left].clone() };
        }
        Layout { position_of: spans[..self.n()].iter().map(|span| span.start).collect(), above }
    }

    /// Calls `take(i, distances)` for each of `rows`, with the distances to the later objects.
    fn cophenetic_rows(
        &self,
        layout: &Layout,
        rows: Range<usize>,
        mut take: impl FnMut(usize, &[f64]),
    ) {
        let mut heights = vec![0.0; self.n()];
        let mut row = Vec::new();
        for i in rows {
            let mut node = i;
            while let Some(parent) = layout.above.get(node) {
                heights[parent.sibling.clone()].fill(parent.height);
                node = parent.node;
            }
            row.clear();
            row.extend(layout.position_of[i + 1..].iter().map(|&position| heights[position]));
            take(i, &row);
        }
    }
}
