//! Where a map's stress lies: by object, and along the given distances.

use cairnstat_linalg_core::{Distances, parallel, stats, triangle};

use super::objective::Objective;

/// The most pairs in a Shepard diagram. All pairs of 63 objects fit.
const SHEPARD_PAIRS: usize = 2000;

pub(super) struct Diagnosis {
    pub(super) raw_stress: f64,
    /// Each object's share of it.
    pub(super) shares: Vec<f64>,
    /// The given distance, the map's, and the disparity of some pairs, ascending, in the data's units.
    pub(super) shepard: Vec<[f64; 3]>,
}

impl Diagnosis {
    pub(super) fn new(
        distances: &Distances,
        objective: &Objective,
        line: (f64, f64),
        x: &[f64],
    ) -> Self {
        let (layout, targets, weights) =
            (objective.layout, objective.targets(line), objective.weights.as_deref());
        let (n, pairs) = (layout.n, distances.values().len());
        let bands = parallel::map(
            2 * pairs,
            triangle::bands(n, parallel::piece_count(pairs, 1 << 16)),
            |rows| {
                let (mut misfits, mut row, mut sampled) = (vec![0.0; n], Vec::new(), Vec::new());
                for i in rows {
                    let positions = triangle::row(n, i);
                    row.clear();
                    row.resize(positions.len(), 0.0);
                    layout.axes(x).for_each(|axis| {
                        row.iter_mut()
                            .zip(&axis[i + 1..])
                            .for_each(|(square, other)| *square += (axis[i] - other).powi(2))
                    });
                    let disparity = |value: f64| targets.intercept + targets.slope * value;
                    let stride = pairs.div_ceil(SHEPARD_PAIRS).max(1);
                    for at in (positions.start.next_multiple_of(stride)..positions.end)
                        .step_by(stride)
                        .filter(|&at| weights.is_none_or(|weights| weights[at] > 0.0))
                    {
                        sampled.push([
                            distances.values()[at],
                            row[at - positions.start].sqrt() * objective.unit(),
                            disparity(targets.values[at]) * objective.unit(),
                        ]);
                    }
                    row.iter_mut().zip(&targets.values[positions.clone()]).for_each(
                        |(entry, &value)| *entry = (entry.sqrt() - disparity(value)).powi(2),
                    );
                    row.iter_mut()
                        .zip(weights.map_or(&[][..], |weights| &weights[positions]))
                        .for_each(|(misfit, weight)| *misfit *= weight);
                    misfits[i] += stats::sum_of(&row, |misfit| misfit);
                    misfits[i + 1..].iter_mut().zip(&row).for_each(|(sum, misfit)| *sum += misfit);
                }
                (misfits, sampled)
            },
        );
        let mut shares: Vec<f64> =
            (0..n).map(|i| bands.iter().map(|(misfits, _)| misfits[i]).sum()).collect();
        let twice_raw: f64 = shares.iter().sum();
        shares.iter_mut().for_each(|share| *share /= twice_raw.max(f64::MIN_POSITIVE));
        let mut shepard: Vec<[f64; 3]> =
            bands.into_iter().flat_map(|(_, sampled)| sampled).collect();
        shepard.sort_by(|a, b| a[0].total_cmp(&b[0]).then(a[2].total_cmp(&b[2])));
        Self { raw_stress: twice_raw / 2.0, shares, shepard }
    }

    /// Whether many pairs are far closer on the map, for its size, than they were given.
    pub(super) fn has_collapsed(&self) -> bool {
        let [given, mapped] =
            [0, 1].map(|k| self.shepard.iter().map(|pair| pair[k]).fold(0.0, f64::max));
        10 * self.shepard.iter().filter(|pair| pair[1] / mapped < 0.1 * (pair[0] / given)).count()
            > self.shepard.len()
    }
}
