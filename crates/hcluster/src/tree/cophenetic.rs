//! The distances that a tree implies: each pair at the height where it first shares a cluster.

use std::ops::Range;

use cairnstat_linalg_core::{
    Buffer, Control, Distances, Result, Storage, parallel, stats, triangle,
};

use super::Tree;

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
    pub fn cophenetic_correlation(&self, distances: &Distances) -> Result<Option<f64>> {
        self.cophenetic_correlation_with(distances, &Control::default())
    }

    /// [`cophenetic_correlation`](Self::cophenetic_correlation) with progress and cancellation.
    pub fn cophenetic_correlation_with(
        &self,
        distances: &Distances,
        control: &Control,
    ) -> Result<Option<f64>> {
        self.require_same_objects(distances)?;
        let pairs = distances.values().len();
        let layout = self.layout();
        let heights: Vec<f64> = self.merges().iter().map(|merge| merge.height).collect();
        let given_scale = stats::unit_scale(distances.greatest());
        let tree_scale = stats::unit_scale(stats::magnitude(&heights));
        // Measured from the first distance, the sums below cancel little, and equal values give exactly 0.
        let Some((&given_origin, &tree_origin)) = distances.values().first().zip(heights.last())
        else {
            return Ok(None);
        };
        let bands = parallel::ranges(self.n(), BAND);
        let parts = parallel::map_stage(control, STAGE, pairs, bands, |rows| {
            let mut sums = [0.0; 5];
            self.cophenetic_rows(&layout, rows, |i, row| {
                for (given, height) in distances.row(i).iter().zip(row) {
                    let x = (given - given_origin) * given_scale;
                    let y = (height - tree_origin) * tree_scale;
                    let terms = [x, y, x * x, y * y, x * y];
                    sums = std::array::from_fn(|k| sums[k] + terms[k]);
                }
            });
            sums
        })?;
        let [x, y, xx, yy, xy] =
            [0, 1, 2, 3, 4].map(|k| parts.iter().map(|sums| sums[k]).sum::<f64>() / pairs as f64);
        let deviations = [xx - x * x, yy - y * y].map(|variance| variance.max(0.0).sqrt());
        let varies = deviations.iter().all(|&deviation| !stats::is_rounding_noise(deviation, 1.0));
        Ok(varies.then(|| ((xy - x * y) / (deviations[0] * deviations[1])).clamp(-1.0, 1.0)))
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
