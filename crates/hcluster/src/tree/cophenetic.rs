//! The distances that a tree implies: each pair at the height where it first shares a cluster.

use std::ops::Range;

use cairnstat_linalg_core::{
    Buffer, Control, Distances, Result, Storage, parallel, stats, triangle,
};

use super::Tree;

const STAGE: &str = "cophenetic distances";

/// The tree laid out along its leaves.
struct Layout {
    position_of: Vec<usize>,
    /// For each node but the root: its parent, that one's height, and the positions under its sibling.
    above: Vec<(usize, f64, Range<usize>)>,
}

impl Tree {
    /// The cophenetic distances.
    pub fn cophenetic(&self) -> Result<Distances<'static>> {
        self.cophenetic_with(&Control::default())
    }

    /// [`cophenetic`](Self::cophenetic) with progress and cancellation.
    pub fn cophenetic_with(&self, control: &Control) -> Result<Distances<'static>> {
        let (n, layout) = (self.n(), self.layout());
        let mut values =
            Buffer::zeros(triangle::pair_count(n), &format!("the distances between {n} objects"))?;
        parallel::map_stage(
            control,
            STAGE,
            triangle::pair_count(n),
            triangle::split_mut(n, &mut values, parallel::ranges(n, 64)),
            |(rows, mut band)| {
                self.cophenetic_rows(&layout, rows, |_, row| {
                    band.split_off_mut(..row.len()).expect("a row of the band").copy_from_slice(row)
                });
            },
        )?;
        Distances::condensed_with(Storage::Owned(values), control)
    }

    /// Pearson's correlation between `distances` and the cophenetic distances, in linear memory.
    /// It is `None` where that is undefined, because either are all equal.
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
        let (pairs, layout) = (distances.values().len(), self.layout());
        let heights: Vec<f64> = self.merges().iter().map(|merge| merge.height).collect();
        let (given_scale, tree_scale) = (
            stats::unit_scale(distances.greatest()),
            stats::unit_scale(stats::magnitude(&heights)),
        );
        // Measured from the first distance, the sums below cancel little, and equal values give exactly 0.
        let Some((&given_origin, &tree_origin)) = distances.values().first().zip(heights.last())
        else {
            return Ok(None);
        };
        let parts =
            parallel::map_stage(control, STAGE, pairs, parallel::ranges(self.n(), 64), |rows| {
                let mut sums = [0.0; 5];
                self.cophenetic_rows(&layout, rows, |i, row| {
                    for (given, height) in distances.row(i).iter().zip(row) {
                        let (x, y) = (
                            (given - given_origin) * given_scale,
                            (height - tree_origin) * tree_scale,
                        );
                        sums = [
                            sums[0] + x,
                            sums[1] + y,
                            sums[2] + x * x,
                            sums[3] + y * y,
                            sums[4] + x * y,
                        ];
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
        let (spans, mut above) = (self.spans(), vec![(0, 0.0, 0..0); 2 * self.n() - 2]);
        for (merge, parent) in self.merges().iter().zip(self.n()..) {
            above[merge.left] = (parent, merge.height, spans[merge.right].clone());
            above[merge.right] = (parent, merge.height, spans[merge.left].clone());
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
        let (mut heights, mut row) = (vec![0.0; self.n()], Vec::new());
        for i in rows {
            let mut node = i;
            while let Some((parent, height, positions)) = layout.above.get(node) {
                heights[positions.clone()].fill(*height);
                node = *parent;
            }
            row.clear();
            row.extend(layout.position_of[i + 1..].iter().map(|&position| heights[position]));
            take(i, &row);
        }
    }
}
