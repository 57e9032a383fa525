//! The distances that a tree implies: each pair at the height where it first shares a cluster.

use std::ops::Range;

use cairnstat_linalg_core::{Buffer, Distances, Result, Storage, parallel, stats, triangle};

use super::Tree;

/// The tree laid out along its leaves.
struct Seams {
    position_of: Vec<usize>,
    /// The merge that joins each position to the next. Between two positions, the latest of these is
    /// the one that joins them.
    merges: Vec<u32>,
}

impl Tree {
    /// The cophenetic distances.
    pub fn cophenetic(&self) -> Result<Distances<'static>> {
        let (n, seams) = (self.n(), self.seams());
        let mut values =
            Buffer::zeros(triangle::pair_count(n), &format!("the distances between {n} objects"))?;
        parallel::map(
            triangle::pair_count(n),
            triangle::split_mut(n, &mut values, parallel::ranges(n, 64)),
            |(rows, mut band)| {
                self.cophenetic_rows(&seams, rows, |_, row| {
                    band.split_off_mut(..row.len()).expect("a row of the band").copy_from_slice(row)
                });
            },
        );
        Distances::condensed(Storage::Owned(values))
    }

    /// Pearson's correlation between `distances` and the cophenetic distances, in linear memory.
    /// It is `None` where that is undefined, because either are all equal.
    pub fn cophenetic_correlation(&self, distances: &Distances) -> Result<Option<f64>> {
        self.require_same_objects(distances)?;
        let (pairs, seams) = (distances.values().len(), self.seams());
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
        let parts = parallel::map(pairs, parallel::ranges(self.n(), 64), |rows| {
            let mut sums = [0.0; 5];
            self.cophenetic_rows(&seams, rows, |i, row| {
                for (given, height) in distances.row(i).iter().zip(row) {
                    let (x, y) =
                        ((given - given_origin) * given_scale, (height - tree_origin) * tree_scale);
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
        });
        let [x, y, xx, yy, xy] =
            [0, 1, 2, 3, 4].map(|k| parts.iter().map(|sums| sums[k]).sum::<f64>() / pairs as f64);
        let deviations = [xx - x * x, yy - y * y].map(|variance| variance.max(0.0).sqrt());
        let varies = deviations.iter().all(|&deviation| !stats::is_rounding_noise(deviation, 1.0));
        Ok(varies.then(|| ((xy - x * y) / (deviations[0] * deviations[1])).clamp(-1.0, 1.0)))
    }

    fn seams(&self) -> Seams {
        let (spans, mut merges) = (self.spans(), vec![0; self.n()]);
        self.merges().iter().zip(0..).for_each(|(merge, i)| merges[spans[merge.left].end - 1] = i);
        Seams { position_of: spans[..self.n()].iter().map(|span| span.start).collect(), merges }
    }

    /// Calls `take(i, distances)` for each of `rows`, with the distances to the later objects.
    fn cophenetic_rows(
        &self,
        seams: &Seams,
        rows: Range<usize>,
        mut take: impl FnMut(usize, &[f64]),
    ) {
        let (mut joining, mut row) = (vec![0; self.n()], Vec::new());
        for i in rows {
            let own = seams.position_of[i];
            let mut walk = |latest: u32, (position, seam): (usize, usize)| {
                joining[position] = latest.max(seams.merges[seam]);
                joining[position]
            };
            (own + 1..self.n()).map(|position| (position, position - 1)).fold(0, &mut walk);
            (0..own).rev().map(|position| (position, position)).fold(0, &mut walk);
            row.clear();
            row.extend(
                seams.position_of[i + 1..]
                    .iter()
                    .map(|&position| self.merges()[joining[position] as usize].height),
            );
            take(i, &row);
        }
    }
}
