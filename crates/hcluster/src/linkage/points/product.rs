//! Lower bounds on the gaps between centres, from a matrix product in `f32`.
//!
//! `|x - y|^2` is `|x|^2 + |y|^2 - 2 x.y`. With `u = 2^-24`, rounding the `d` coordinates and summing
//! their products in any order moves `2 x.y` by at most `g(d + 2) (|x|^2 + |y|^2)`, where
//! `g(k) = k u / (1 - k u)`. Rounding the two lengths, their sum and the difference adds four to `k`.
//! So each squared length is stored short by the share `g(d + 8)`, and the result is never too high.

use std::ops::Range;

use cairnstat_linalg_core::simd::*;
use cairnstat_linalg_core::{Form, parallel, stats};

use super::centres::Centres;
use super::frame::Frame;

const LANES: usize = 16;
/// Panels that are multiplied at once where each fits a register: by eight rows, 24 sums.
const ABREAST: usize = 3;
/// The rounding of one operation in `f32`, as a share.
const ROUNDING: f64 = f32::EPSILON as f64 / 2.0;
/// More than all that a product loses by underflow.
const UNDERFLOW: f64 = 1e-30;

/// Some clusters' centres in one region's coordinates, sixteen to a panel, stored by axis.
pub(super) struct Block {
    pub(super) clusters: Vec<u32>,
    pub(super) region: usize,
    dims: usize,
    panels: Vec<Lanes>,
    /// A little under each squared length, with its spread. It is infinite for a slot without a cluster.
    lengths: Vec<Lanes>,
    inverse_weights: Vec<Lanes>,
    /// What turns a squared distance here into one between the rows.
    unit: f64,
}

/// One cache line.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Lanes([f32; LANES]);

impl Block {
    pub(super) fn new(centres: &Centres, frame: &Frame, clusters: Vec<u32>, region: usize) -> Self {
        let count = clusters.len().div_ceil(LANES);
        let mut block = Self {
            region,
            dims: centres.dims,
            panels: vec![Lanes([0.0; LANES]); count * centres.dims],
            lengths: vec![Lanes([f32::INFINITY; LANES]); count],
            inverse_weights: vec![Lanes([0.5; LANES]); count],
            unit: frame.scale.recip(),
            clusters,
        };
        block.update(centres, frame, 0..block.clusters.len());
        block
    }

    /// Takes note that the clusters in `slots` have moved, or are gone.
    pub(super) fn update(&mut self, centres: &Centres, frame: &Frame, slots: Range<usize>) {
        let steps = (self.dims + 8) as f64 * ROUNDING;
        let shortened = if steps < 0.5 { 1.0 - steps / (1.0 - steps) } else { -1.0 };
        let mut centre = vec![0.0; self.dims];
        dispatch!(centres.level, _simd => for slot in slots {
            let (cluster, panel, lane) = (self.clusters[slot], slot / LANES, slot % LANES);
            if centres.size(cluster) == 0 {
                self.lengths[panel].0[lane] = f32::INFINITY;
                continue;
            }
            frame.write(centres, cluster, self.region, &mut centre);
            for (axis, &x) in self.panels[panel * self.dims..].iter_mut().zip(&centre) {
                axis.0[lane] = x as f32;
            }
            let spread = (centres.spread(cluster) * frame.scale * frame.scale).min(1e30);
            let length = (stats::sum_of(&centre, |x| x * x) + spread) * shortened - UNDERFLOW;
            self.lengths[panel].0[lane] = length as f32;
            self.inverse_weights[panel].0[lane] = centres.inverse_weight(cluster) as f32;
        });
    }

    /// The most by which a bound between our rows and those of `other` is under their squared distance:
    /// twice the share that the lengths are short by, and as much again for the last roundings.
    pub(super) fn slack(&self, other: &Self) -> f64 {
        let longest = |block: &Self| {
            let lengths = block.lengths.iter().flat_map(|lanes| lanes.0);
            f64::from(lengths.take(block.clusters.len()).fold(0.0, f32::max))
        };
        let lengths = longest(self) + longest(other);
        let steps = (self.dims + 12) as f64 * ROUNDING;
        // Coordinates may have been clamped.
        if lengths > 1e25 || steps > 0.1 {
            return f64::INFINITY;
        }
        (4.0 * steps * lengths + 8.0 * UNDERFLOW) * self.unit * self.unit
    }

    /// Calls `visit(i, j, bounds)` with lower bounds on the gaps from slot `i` to the slots of `other`
    /// from `j` on, as distances of this `form`. The slots of `other` come in stretches, and each has
    /// all of ours in turn. Both blocks are in one region's coordinates.
    pub(super) fn visit(
        &self,
        other: &Self,
        form: Form,
        level: Level,
        visit: &mut dyn FnMut(usize, usize, &[f64]),
    ) {
        // As many panels as stay in the second-level cache.
        let stretch = (4096 / self.dims).clamp(1, 32).next_multiple_of(ABREAST);
        let stride = stretch.min(other.lengths.len()).next_multiple_of(ABREAST) * LANES;
        let mut tile = vec![0.0; if self.clusters.len() == 1 { stride } else { 8 * stride }];
        for panels in parallel::ranges(other.lengths.len(), stretch) {
            let columns = panels.start * LANES..(panels.end * LANES).min(other.clusters.len());
            let mut row = 0;
            while row < self.clusters.len() {
                let strip = Strip { rows: self, row, columns: other, panels: panels.clone(), form };
                let count = dispatch!(level, simd => match self.clusters.len() - row {
                    1 => strip.bound::<_, 1, ABREAST>(simd, &mut tile, stride),
                    _ if has_wide_registers(simd) => strip.bound::<_, 8, ABREAST>(simd, &mut tile, stride),
                    _ => strip.bound::<_, 4, 1>(simd, &mut tile, stride),
                });
                for (i, bounds) in (row..self.clusters.len()).zip(tile.chunks(stride)).take(count) {
                    visit(i, columns.start, &bounds[..columns.len()]);
                }
                row += count;
            }
        }
    }
}

/// A few slots of one block, from `row` on, against some panels of another.
struct Strip<'a> {
    rows: &'a Block,
    row: usize,
    columns: &'a Block,
    panels: Range<usize>,
    form: Form,
}

impl Strip<'_> {
    /// Writes the bounds of `R` slots into `tile`, a `stride` apart, by `P` panels at a time. Returns `R`.
    #[inline(always)]
    fn bound<S: Simd, const R: usize, const P: usize>(
        &self,
        simd: S,
        tile: &mut [f64],
        stride: usize,
    ) -> usize {
        let Self { rows, columns, .. } = self;
        let (dims, own) = (rows.dims, self.row / LANES);
        let lane = (self.row % LANES).min(LANES - R);
        let axes = &rows.panels[own * dims..][..dims];
        // The weights, their sum, the quotient and its root each round once more.
        let shortened = 1.0 - 8.0 * ROUNDING;
        let unit = shortened * self.form.distance(rows.unit * rows.unit);
        for first in self.panels.clone().step_by(P) {
            let last = columns.lengths.len() - 1;
            let mut panels = [axes; P];
            for p in 0..P {
                panels[p] = &columns.panels[(first + p).min(last) * dims..][..dims];
            }
            let mut products = [[f32x16::splat(simd, 0.0); P]; R];
            for k in 0..dims {
                for p in 0..P {
                    let column = f32x16::load_array_ref(simd, &panels[p][k].0);
                    for r in 0..R {
                        products[r][p] = column.mul_add(axes[k].0[lane + r], products[r][p]);
                    }
                }
            }
            for r in 0..R {
                let target =
                    &mut tile[r * stride + (first - self.panels.start) * LANES..][..P * LANES];
                for p in 0..P {
                    let panel = (first + p).min(last);
                    let lengths = f32x16::load_array_ref(simd, &columns.lengths[panel].0);
                    let weights = f32x16::load_array_ref(simd, &columns.inverse_weights[panel].0);
                    let squares =
                        products[r][p].mul_add(-2.0, lengths + rows.lengths[own].0[lane + r]);
                    let gaps = squares.max(0.0) / (weights + rows.inverse_weights[own].0[lane + r]);
                    let gaps = if matches!(self.form, Form::Root(_)) { gaps.sqrt() } else { gaps };
                    let (low, high) = simd.widen_f32x16(gaps);
                    (low * unit).store_slice(&mut target[p * LANES..][..8]);
                    (high * unit).store_slice(&mut target[p * LANES + 8..][..8]);
                }
            }
        }
        R
    }
}
