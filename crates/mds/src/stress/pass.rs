//! One pass over the pairs that gives the stress and its gradient together.

use std::ops::Range;

use cairnstat_linalg_core::simd::*;
use cairnstat_linalg_core::{parallel, triangle};

use super::bins::MOST_BINS;
use super::lanes::Lanes;

/// The layout of a configuration: axis after axis, each padded so that a vector can overrun it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Layout {
    pub(super) n: usize,
    pub(super) dims: usize,
}

impl Layout {
    pub(super) fn stride(self) -> usize {
        self.n + LANES
    }

    pub(super) fn len(self) -> usize {
        self.stride() * self.dims
    }

    /// Each axis of `x`, without its padding.
    pub(super) fn axes(self, x: &[f64]) -> impl Iterator<Item = &[f64]> {
        x.chunks_exact(self.stride()).map(move |axis| &axis[..self.n])
    }

    pub(super) fn axes_mut(self, x: &mut [f64]) -> impl Iterator<Item = &mut [f64]> {
        x.chunks_exact_mut(self.stride()).map(move |axis| &mut axis[..self.n])
    }

    /// Sets `lengths` to the distances in `x` from object `i` to those after it.
    pub(super) fn lengths_after(self, level: Level, x: &[f64], i: usize, lengths: &mut Vec<f64>) {
        let count = self.n - i - 1;
        lengths.resize(count.next_multiple_of(LANES), 0.0);
        dispatch!(level, simd => match self.dims {
            // A constant lets the compiler unroll the loop over the axes.
            2 => Self { dims: 2, ..self }.write_lengths(simd, x, i, lengths),
            3 => Self { dims: 3, ..self }.write_lengths(simd, x, i, lengths),
            _ => self.write_lengths(simd, x, i, lengths),
        });
        lengths.truncate(count);
    }

    #[inline(always)]
    fn write_lengths<S: Simd>(self, simd: S, x: &[f64], i: usize, lengths: &mut [f64]) {
        for (c, lengths) in lengths.as_chunks_mut::<LANES>().0.iter_mut().enumerate() {
            let mut square = f64x8::splat(simd, 0.0);
            for own in (0..self.dims).map(|k| k * self.stride() + i) {
                let apart = f64x8::from_slice(simd, &x[own + 1 + c * LANES..][..LANES]) - x[own];
                square = apart.mul_add(apart, square);
            }
            square.sqrt().store_array(lengths);
        }
    }
}

const LANES: usize = 8;
/// Rows of the triangle taken together, which share each load and store of the other objects.
const ROWS: usize = 2;
/// The most lanes in a vector.
const WIDEST: usize = 16;
/// How far ahead the pairs are asked for, in bytes.
pub(super) const AHEAD: usize = 3072;
/// The fewest pairs in a thread's band of rows, which must repay a gradient of its own.
pub(super) const BAND_PAIRS: usize = 1 << 16;

/// The function `intercept + slope * value`.
#[derive(Clone, Copy)]
pub(super) struct Line {
    pub(super) intercept: f64,
    pub(super) slope: f64,
}

impl Line {
    pub(super) fn proportional(slope: f64) -> Self {
        Self { intercept: 0.0, slope }
    }

    #[inline]
    pub(super) fn at(self, value: f64) -> f64 {
        self.intercept + self.slope * value
    }
}

/// What a map's distances are compared with: the disparities `line.at(value)`, in condensed order.
#[derive(Clone, Copy)]
pub(super) struct Targets<'a> {
    pub(super) values: &'a [f64],
    /// If given, it is these that are in condensed order, and they pick from the values.
    pub(super) bins: Option<&'a [u16]>,
    pub(super) line: Line,
    /// Scaled so that the greatest is near 1.
    pub(super) weights: Option<&'a [f64]>,
    /// Whether a pass works in `f32`, which leaves each distance off by 1e-7 of the map's size.
    pub(super) is_rough: bool,
}

impl<'a> Targets<'a> {
    /// The values of the pairs at some `positions`, which may be put in `scratch`.
    #[inline(always)]
    pub(super) fn values_at<'b>(
        &self,
        positions: Range<usize>,
        scratch: &'b mut Vec<f64>,
    ) -> &'b [f64]
    where
        'a: 'b,
    {
        let Some(bins) = self.bins else { return &self.values[positions] };
        scratch.resize(positions.len(), 0.0);
        pick(self.values.first_chunk().expect("a value for each bin"), &bins[positions], scratch);
        scratch
    }
}

// Left alone, this is compiled without the gathering instructions, which are slower than single loads.
#[inline(never)]
fn pick(values: &[f64; MOST_BINS], bins: &[u16], picked: &mut [f64]) {
    for (picked, &bin) in picked.iter_mut().zip(bins) {
        *picked = values[usize::from(bin) % MOST_BINS];
    }
}

/// Weighted sums over the pairs, with `m` the distance on the map and `t` the disparity.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Sums {
    /// `sum (m - t)^2`.
    pub(super) raw: f64,
    /// `sum m`.
    pub(super) length: f64,
}

/// Returns the sums at `x`, and writes half the gradient of the raw stress.
pub(super) fn run(
    level: Level,
    layout: Layout,
    targets: Targets,
    x: &[f64],
    gradient: &mut [f64],
) -> Sums {
    let band = |rows: Range<usize>, gradient: &mut [f64]| {
        let band = Band { layout, rows, targets, x };
        // With the axes in an array, their loop unrolls and they stay in registers.
        match (targets.is_rough, layout.dims) {
            (true, 2) => {
                dispatch!(level, simd => band.add(simd, gradient, &mut [Axis::<f32x16<_>>::new(simd); 2]))
            }
            (true, 3) => {
                dispatch!(level, simd => band.add(simd, gradient, &mut [Axis::<f32x16<_>>::new(simd); 3]))
            }
            (false, 2) => {
                dispatch!(level, simd => band.add(simd, gradient, &mut [Axis::<f64x8<_>>::new(simd); 2]))
            }
            (false, 3) => {
                dispatch!(level, simd => band.add(simd, gradient, &mut [Axis::<f64x8<_>>::new(simd); 3]))
            }
            (_, dims) => {
                dispatch!(level, simd => band.add(simd, gradient, &mut vec![Axis::<f64x8<_>>::new(simd); dims]))
            }
        }
    };
    gradient.fill(0.0);
    let pairs = triangle::pair_count(layout.n);
    let pieces = parallel::piece_count(pairs, BAND_PAIRS.max(128 * layout.n));
    if pieces == 1 {
        return band(0..layout.n, gradient);
    }
    let parts = parallel::map(pairs, triangle::bands(layout.n, pieces), |rows| {
        let mut part = vec![0.0; x.len()];
        (band(rows, &mut part), part)
    });
    let mut total = Sums::default();
    for (sums, part) in parts {
        for (sum, term) in gradient.iter_mut().zip(part) {
            *sum += term;
        }
        total.raw += sums.raw;
        total.length += sums.length;
    }
    total
}

/// One axis of some rows' objects, against a vector of others at a time.
#[derive(Clone, Copy)]
struct Axis<V> {
    /// Their coordinates, in every lane.
    own: [V; ROWS],
    /// One of those less each of the others'.
    difference: V,
    /// Their parts of the gradient so far.
    slopes: [V; ROWS],
}

impl<V> Axis<V> {
    #[inline(always)]
    fn new<S: Simd>(simd: S) -> Self
    where
        V: Lanes<S>,
    {
        let zeros = [V::all(simd, 0.0); ROWS];
        Self { own: zeros, difference: zeros[0], slopes: zeros }
    }
}

/// The groups of rows that start among `rows`.
struct Band<'a> {
    layout: Layout,
    rows: Range<usize>,
    targets: Targets<'a>,
    x: &'a [f64],
}

impl Band<'_> {
    /// The sums over its pairs, whose terms are added to `gradient`. `axes` is scratch.
    #[inline(always)]
    fn add<S: Simd, V: Lanes<S>>(
        &self,
        simd: S,
        gradient: &mut [f64],
        axes: &mut [Axis<V>],
    ) -> Sums {
        let Self { layout, targets, x, .. } = *self;
        let (n, dims, stride, zero) = (layout.n, axes.len(), layout.stride(), V::all(simd, 0.0));
        let (slope, intercept) = (targets.line.slope, V::all(simd, targets.line.intercept));
        // For each vector of objects and each axis, their coordinates and their parts of the gradient.
        let mut blocks = vec![[zero; 2]; n.div_ceil(V::COUNT) * dims];
        for (b, block) in blocks.chunks_exact_mut(dims).enumerate().skip(self.rows.start / V::COUNT)
        {
            for k in 0..dims {
                block[k][0] = around(simd, &x[k * stride..][..n], b * V::COUNT, 1.0);
            }
        }
        let (mut sums, mut scratch) = (Sums::default(), Vec::new());
        for i in (self.rows.start.next_multiple_of(ROWS)..self.rows.end.min(n - 1)).step_by(ROWS) {
            for (k, axis) in axes.iter_mut().enumerate() {
                for r in 0..ROWS {
                    (axis.own[r], axis.slopes[r]) = (V::all(simd, x[k * stride + i + r]), zero);
                }
            }
            let first = triangle::row_start(n, i).saturating_sub(WIDEST);
            let positions = first
                ..(triangle::row_start(n, (i + ROWS).min(n)) + WIDEST).min(triangle::pair_count(n));
            let (values, weights) = (
                targets.values_at(positions.clone(), &mut scratch),
                targets.weights.map(|all| &all[positions]),
            );
            // Where among those each row would have the pair with object 0.
            let starts: [usize; ROWS] = std::array::from_fn(|r| {
                (triangle::row_start(n, (i + r).min(n - 1)) - first).wrapping_sub(i + r + 1)
            });
            let whole =
                (i + ROWS).div_ceil(V::COUNT)..if weights.is_some() { 0 } else { n / V::COUNT };
            let mut totals = [zero; 2];
            let mut b = (i + 1) / V::COUNT;
            while b * V::COUNT < n {
                let j = b * V::COUNT;
                let mut disparities = [zero; ROWS];
                if whole.contains(&b) {
                    let [upper, lower] =
                        starts.map(|start| values[start.wrapping_add(j)..].chunks_exact(V::COUNT));
                    for (block, rows) in blocks[b * dims..whole.end * dims]
                        .chunks_exact_mut(dims)
                        .zip(upper.zip(lower))
                    {
                        for (r, values) in <[&[f64]; ROWS]>::from(rows).into_iter().enumerate() {
                            values.iter().step_by(8).for_each(|value| prefetch_past(value, AHEAD));
                            disparities[r] = V::scaled(simd, values, slope) + intercept;
                        }
                        add_pairs(simd, axes, block, disparities, None, &mut totals);
                    }
                    b = whole.end;
                    continue;
                }
                // The lanes before a row's start and past its end weigh nothing.
                let mut counted = [zero; ROWS];
                for r in 0..ROWS {
                    let at = starts[r].wrapping_add(j);
                    disparities[r] = around::<S, V>(simd, values, at, slope) + intercept;
                    counted[r] = ones_from::<S, V>(simd, (i + r + 1).saturating_sub(j))
                        - ones_from(simd, n - j);
                    if let Some(weights) = weights {
                        counted[r] = counted[r] * around(simd, weights, at, 1.0);
                    }
                }
                add_pairs(
                    simd,
                    axes,
                    &mut blocks[b * dims..][..dims],
                    disparities,
                    Some(counted),
                    &mut totals,
                );
                b += 1;
            }
            sums.raw += totals[0].sum();
            sums.length += totals[1].sum();
            for (k, axis) in axes.iter().enumerate() {
                for r in 0..ROWS {
                    gradient[k * stride + i + r] += axis.slopes[r].sum();
                }
            }
        }
        for (k, axis) in layout.axes_mut(gradient).enumerate() {
            for (b, halves) in
                axis.chunks_mut(V::COUNT).enumerate().skip(self.rows.start / V::COUNT)
            {
                halves
                    .iter_mut()
                    .enumerate()
                    .for_each(|(lane, half)| *half -= blocks[b * dims + k][1].lane(lane));
            }
        }
        sums
    }
}

/// Adds the pairs of some rows with a `block` of others to the slopes of both, and to the two [`Sums`].
#[inline(always)]
fn add_pairs<S: Simd, V: Lanes<S>>(
    simd: S,
    axes: &mut [Axis<V>],
    block: &mut [[V; 2]],
    disparities: [V; ROWS],
    weights: Option<[V; ROWS]>,
    [raw, length]: &mut [V; 2],
) {
    for r in 0..ROWS {
        // Coincident points have no direction to move in: their differences are 0.
        let mut square = V::all(simd, 1e-36);
        for (axis, [others, _]) in axes.iter_mut().zip(&*block) {
            axis.difference = axis.own[r] - *others;
            square = axis.difference.fused(axis.difference, square);
        }
        let inverse = square.inverse_root();
        let distance = square * inverse;
        let residual = distance - disparities[r];
        let (weighted, counted) = match weights {
            Some(weights) => (residual * weights[r], distance * weights[r]),
            None => (residual, distance),
        };
        (*raw, *length) = (residual.fused(weighted, *raw), *length + counted);
        let pull = weighted * inverse;
        for (axis, [_, others]) in axes.iter_mut().zip(&mut *block) {
            axis.slopes[r] = pull.fused(axis.difference, axis.slopes[r]);
            *others = pull.fused(axis.difference, *others);
        }
    }
}

/// A vector of `values` from `at`, which may have wrapped below 0, times `factor`. Lanes outside them are 0.
#[inline(always)]
fn around<S: Simd, V: Lanes<S>>(simd: S, values: &[f64], at: usize, factor: f64) -> V {
    if let Some(values) = values.get(at..).filter(|values| values.len() >= V::COUNT) {
        prefetch_past(&values[0], AHEAD);
        return V::scaled(simd, values, factor);
    }
    let mut lanes = [0.0; WIDEST];
    for lane in 0..V::COUNT {
        lanes[lane] = values.get(at.wrapping_add(lane)).copied().unwrap_or(0.0);
    }
    V::scaled(simd, &lanes, factor)
}

/// 0 in the lanes before `first`, and 1 from there on.
#[inline(always)]
fn ones_from<S: Simd, V: Lanes<S>>(simd: S, first: usize) -> V {
    static STEP: [[f64; WIDEST]; 2] = [[0.0; WIDEST], [1.0; WIDEST]];
    V::scaled(simd, &STEP.as_flattened()[WIDEST - first.min(WIDEST)..], 1.0)
}
