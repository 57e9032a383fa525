//! The sums of the kernels at any targets, each within 1e-6 of itself.
//!
//! In up to three dimensions, crowded rows go on a lattice. The others are summed directly where they
//! matter, and so are all at a target so far into the tails that the lattice cannot be trusted.

use cairnstat_linalg_core::kd_tree::KdTree;
use cairnstat_linalg_core::{Control, Points, Result, ensure_values, parallel};

use super::lattice::{self, Cells, Lattice};
use super::nearby::{Nearby, ScaledSum};

pub(super) const STAGE: &str = "the density";
/// With fewer targets than this, or fewer rows, summing every pair is quicker than sorting the rows.
const FEWEST: usize = 256;
/// Targets that one thread takes at a time.
const PIECE: usize = 2048;

/// Rows in coordinates where the kernel is the standard normal.
#[derive(Clone, Copy)]
pub(super) struct Rows<'a> {
    pub(super) points: &'a Points<'a>,
    pub(super) weights: Option<&'a [f64]>,
}

impl Rows<'_> {
    #[inline]
    pub(super) fn weight(&self, row: u32) -> f64 {
        self.weights.map_or(1.0, |weights| weights[row as usize])
    }

    pub(super) fn gathered(&self, rows: &[u32]) -> Vec<f64> {
        let (values, dims) = (self.points.values(), self.points.dims());
        let mut gathered = Vec::with_capacity(rows.len() * dims);
        for &row in rows {
            gathered.extend(values[row as usize * dims..][..dims].iter().copied());
        }
        gathered
    }
}

pub(super) fn at(rows: Rows, targets: &Points, control: &Control) -> Result<Vec<ScaledSum>> {
    let (n, dims) = (rows.points.n(), rows.points.dims());
    ensure_values(n + targets.n(), 2 * dims + 6, STAGE)?;
    let mut sums = Sums {
        targets: Rows { points: targets, weights: None },
        n,
        all: vec![ScaledSum::EMPTY; targets.n()],
        control,
    };
    let prunes = n.min(targets.n()) >= FEWEST;
    if !prunes || dims > lattice::MOST_DIMS {
        let order =
            KdTree::new(targets.values(), dims, if prunes { 64 } else { targets.n() }).order;
        sums.set(&order, None, Nearby::new(rows, &Vec::from_iter(0..n as u32), prunes))?;
        return Ok(sums.all);
    }
    let (cells, target_cells) = parallel::join(
        16 * n,
        || Cells::new(rows.points, control),
        || Cells::new(targets, control),
    );
    let lattice = Lattice::new(rows, &cells?, control)?;
    let mut order = target_cells?.order;
    sums.set(&order, Some(&lattice), Nearby::new(rows, &lattice.scattered, true))?;
    order.retain(|&target| lattice.doubts(sums.all[target as usize].total));
    if !order.is_empty() {
        sums.set(
            &order,
            None,
            Nearby::new(rows, &Vec::from_iter(0..n as u32), order.len() >= FEWEST),
        )?;
    }
    Ok(sums.all)
}

struct Sums<'a> {
    targets: Rows<'a>,
    /// The number of rows.
    n: usize,
    all: Vec<ScaledSum>,
    control: &'a Control<'a>,
}

impl Sums<'_> {
    /// Sets the sums at the targets in `order` to those over the rows of `lattice` and `nearby`.
    fn set(
        &mut self,
        order: &[u32],
        lattice: Option<&Lattice>,
        nearby: Option<Nearby>,
    ) -> Result<()> {
        let Self { targets, n, control, .. } = *self;
        let piece = (order.len() / 32).clamp(8, PIECE).next_multiple_of(8);
        let pieces =
            parallel::map_stage(control, STAGE, n * order.len(), order.chunks(piece), |chosen| {
                let targets = targets.gathered(chosen);
                let mut sums = vec![ScaledSum::EMPTY; chosen.len()];
                if let Some(lattice) = lattice.filter(|lattice| lattice.weight > 0.0) {
                    let totals = lattice.sums(&targets, control.level());
                    sums =
                        totals.into_iter().map(|total| ScaledSum { least: 0.0, total }).collect();
                }
                if let Some(nearby) = &nearby {
                    nearby.add(&targets, &mut sums, &control.quiet())?;
                }
                Ok(sums)
            })?;
        for (chosen, sums) in order.chunks(piece).zip(pieces) {
            chosen.iter().zip(sums?).for_each(|(&target, sum)| self.all[target as usize] = sum);
        }
        Ok(())
    }
}
