//! A map in outline: its objects in a few cells. An object's stress against those is quick to search, and
//! shows where the minima of its true stress lie.

use std::ops::Range;

use cairnstat_linalg_core::simd::*;
use cairnstat_linalg_core::stats;

/// More follow the true stress more closely, and each step of the search takes longer.
const CELLS: usize = 48;
/// Searches that run side by side, one in each lane.
pub(super) const STARTS: usize = 16;
const STEPS: usize = 12;
/// The share of a step that is carried into the next. Valleys are long, and majorisation alone creeps along them.
const MOMENTUM: f32 = 0.6;

pub(super) struct Outline {
    /// The objects of each cell, as positions in the order that [`new`](Self::new) gives.
    cells: Vec<Range<usize>>,
    /// Each cell's mean, and then what its spread adds to a squared distance from afar.
    centres: Vec<f32>,
    /// For each axis, the centres of some cells that lie far apart.
    starts: Vec<[f32; STARTS]>,
}

/// Where the searches ended.
#[derive(Default)]
pub(super) struct Ends {
    /// Axis by axis.
    pub(super) places: Vec<[f32; STARTS]>,
    /// The stress there over the total weight, less a constant.
    pub(super) values: [f32; STARTS],
    /// For each cell, its share of the weight, and its mean target.
    sums: Vec<[f32; 2]>,
}

impl Outline {
    /// Of the objects with these coordinates, axis by axis. It gives them in the order of their cells.
    pub(super) fn new(axes: &[Vec<f64>]) -> (Self, Vec<usize>) {
        let (n, dims) = (axes[0].len(), axes.len());
        let mut order = Vec::from_iter(0..n);
        let mut cells = vec![Cell::new(axes, &order, 0..n)];
        while cells.len() < CELLS {
            let widest = (0..cells.len())
                .max_by(|&a, &b| cells[a].width.total_cmp(&cells[b].width))
                .unwrap_or(0);
            let Cell { ref members, ref means, axis, .. } = cells[widest];
            let (low, high): (Vec<_>, Vec<_>) =
                order[members.clone()].iter().partition(|&&i| axes[axis][i] < means[axis]);
            if low.is_empty() || high.is_empty() {
                break;
            }
            let halves =
                [members.start..members.start + low.len(), members.start + low.len()..members.end];
            order[members.clone()].copy_from_slice(&[low, high].concat());
            let [low, high] = halves.map(|members| Cell::new(axes, &order, members));
            cells[widest] = low;
            cells.push(high);
        }
        // Farthest first (Gonzalez, 1985).
        let (mut gaps, mut starts) = (vec![f64::INFINITY; cells.len()], vec![[0.0; STARTS]; dims]);
        for lane in 0..STARTS {
            let next =
                &cells[(0..cells.len()).max_by(|&a, &b| gaps[a].total_cmp(&gaps[b])).unwrap_or(0)];
            for (gap, cell) in gaps.iter_mut().zip(&cells) {
                *gap =
                    gap.min(cell.means.iter().zip(&next.means).map(|(a, b)| (a - b).powi(2)).sum());
            }
            starts.iter_mut().zip(&next.means).for_each(|(start, &mean)| start[lane] = mean as f32);
        }
        // Only the spread across the line of sight lengthens a distance.
        let softness = |cell: &Cell| cell.spread * (dims as f64 - 1.0).max(0.5) / dims as f64;
        let centres =
            cells.iter().flat_map(|cell| cell.means.iter().copied().chain([softness(cell)]));
        let centres = centres.map(|value| value as f32).collect();
        (
            Self { cells: cells.into_iter().map(|cell| cell.members).collect(), centres, starts },
            order,
        )
    }

    /// Descends from each start, for an object with these `targets` and `weights`. The map counts as
    /// multiplied by `shrink`.
    #[inline(always)]
    pub(super) fn search<S: Simd>(
        &self,
        simd: S,
        targets: &[f64],
        weights: &[f64],
        shrink: f32,
        ends: &mut Ends,
    ) {
        let share = stats::sum_of(weights, |weight| weight).recip();
        ends.sums.clear();
        for cell in &self.cells {
            let weight = stats::sum_of(&weights[cell.clone()], |weight| weight);
            let sum = stats::dot(&weights[cell.clone()], &targets[cell.clone()]);
            ends.sums.push([(weight * share) as f32, (sum / weight.max(f64::MIN_POSITIVE)) as f32]);
        }
        ends.places.resize(self.starts.len(), [0.0; STARTS]);
        let zero = f32x16::splat(simd, 0.0);
        let axis = Axis { place: zero, apart: zero, slope: zero, step: zero };
        // With the axes in an array, their loop unrolls and they stay in registers.
        match self.starts.len() {
            2 => self.descend(simd, shrink, ends, &mut [axis; 2]),
            3 => self.descend(simd, shrink, ends, &mut [axis; 3]),
            dims => self.descend(simd, shrink, ends, &mut vec![axis; dims]),
        }
    }

    #[inline(always)]
    fn descend<S: Simd>(&self, simd: S, shrink: f32, ends: &mut Ends, axes: &mut [Axis<S>]) {
        const ASIDE: [f32; 2 * STARTS + 5] = {
            let (mut aside, mut k) = ([0.0; 2 * STARTS + 5], 0);
            while k < aside.len() {
                aside[k] = (k * k * 7 % 23) as f32 / 110.0 - 0.105;
                k += 1;
            }
            aside
        };
        let (dims, zero) = (axes.len(), f32x16::splat(simd, 0.0));
        let nearest = (0..ends.sums.len())
            .min_by(|&a, &b| ends.sums[a][1].total_cmp(&ends.sums[b][1]))
            .unwrap_or(0);
        for (k, axis) in axes.iter_mut().enumerate() {
            let mut starts = self.starts[k];
            starts[STARTS - 1] = self.centres[nearest * (dims + 1) + k];
            // A step aside, so that a map on a line or plane can be left.
            let aside = f32x16::from_slice(simd, &ASIDE[5 * k % (STARTS + 5)..][..STARTS]);
            axis.place =
                aside.mul_add(ends.sums[nearest][1], f32x16::load_array(simd, starts) * shrink);
        }
        for step in 0..=STEPS {
            let mut value = zero;
            axes.iter_mut().for_each(|axis| axis.slope = zero);
            for (centre, &[weight, target]) in self.centres.chunks_exact(dims + 1).zip(&ends.sums) {
                let mut square = f32x16::splat(simd, centre[dims] * shrink * shrink + 1e-30);
                for (axis, &x) in axes.iter_mut().zip(centre) {
                    axis.apart = axis.place - x * shrink;
                    square = axis.apart.mul_add(axis.apart, square);
                }
                let length = square.sqrt();
                let excess = (length - target) * weight;
                let pull = excess / length;
                value = excess.mul_add(length - target, value);
                for axis in axes.iter_mut() {
                    axis.slope = pull.mul_add(axis.apart, axis.slope);
                }
            }
            if step == STEPS {
                value.store_array(&mut ends.values);
                break;
            }
            // The first step is the long one, to the right distance, and the last ones settle.
            let momentum = if (2..STEPS - 1).contains(&step) { MOMENTUM } else { 0.0 };
            for axis in axes.iter_mut() {
                axis.step = axis.step.mul_add(momentum, -axis.slope);
                axis.place += axis.step;
            }
        }
        for (axis, places) in axes.iter().zip(&mut ends.places) {
            axis.place.store_array(places);
        }
    }
}

#[derive(Clone, Copy)]
struct Axis<S: Simd> {
    place: f32x16<S>,
    apart: f32x16<S>,
    slope: f32x16<S>,
    step: f32x16<S>,
}

struct Cell {
    members: Range<usize>,
    means: Vec<f64>,
    /// The mean squared distance from there.
    spread: f64,
    /// The axis along which the distances from the mean add up to most, and that sum.
    axis: usize,
    width: f64,
}

impl Cell {
    fn new(axes: &[Vec<f64>], order: &[usize], members: Range<usize>) -> Self {
        let (objects, count) = (&order[members.clone()], members.len() as f64);
        let mut cell = Self { members, means: Vec::new(), spread: 0.0, axis: 0, width: 0.0 };
        for (k, axis) in axes.iter().enumerate() {
            let (mean, mut width) = (objects.iter().map(|&i| axis[i]).sum::<f64>() / count, 0.0);
            for &i in objects {
                width += (axis[i] - mean).abs();
                cell.spread += (axis[i] - mean).powi(2) / count;
            }
            cell.means.push(mean);
            if width > cell.width {
                (cell.axis, cell.width) = (k, width);
            }
        }
        cell
    }
}
