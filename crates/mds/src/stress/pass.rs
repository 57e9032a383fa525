//! One pass over the pairs that gives the stress and its gradient together.

use std::ops::Range;

use cairnstat_linalg_core::simd::*;
use cairnstat_linalg_core::{parallel, triangle};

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
    pub(super) fn lengths_after(self, x: &[f64], i: usize, lengths: &mut Vec<f64>) {
        lengths.clear();
        lengths.resize(self.n - i - 1, 0.0);
        for axis in self.axes(x) {
            for (square, other) in lengths.iter_mut().zip(&axis[i + 1..]) {
                *square += (axis[i] - other).powi(2);
            }
        }
        for length in lengths {
            *length = length.sqrt();
        }
    }
}

const LANES: usize = 8;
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
    pub(super) line: Line,
    /// Scaled so that the greatest is near 1.
    pub(super) weights: Option<&'a [f64]>,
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
        dispatch!(level, simd => {
            let zero = f64x8::splat(simd, 0.0);
            let axis = Axis { own: zero, difference: zero, slope: zero };
            // With the axes in an array, their loop unrolls and they stay in registers.
            match layout.dims {
                2 => add_band(simd, layout, rows, targets, x, gradient, &mut [axis; 2]),
                3 => add_band(simd, layout, rows, targets, x, gradient, &mut [axis; 3]),
                dims => add_band(simd, layout, rows, targets, x, gradient, &mut vec![axis; dims]),
            }
        })
    };
    gradient.fill(0.0);
    let pairs = targets.values.len();
    let pieces = parallel::piece_count(pairs, BAND_PAIRS);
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

/// One axis of the row's object, against eight others at a time.
#[derive(Clone, Copy)]
struct Axis<S: Simd> {
    /// Its coordinate, in every lane.
    own: f64x8<S>,
    /// That less each of the others'.
    difference: f64x8<S>,
    /// Its part of the gradient so far.
    slope: f64x8<S>,
}

/// The sums over the pairs in `rows`, whose terms are added to `gradient`. `axes` is scratch.
#[inline(always)]
fn add_band<S: Simd>(
    simd: S,
    layout: Layout,
    rows: Range<usize>,
    targets: Targets,
    x: &[f64],
    gradient: &mut [f64],
    axes: &mut [Axis<S>],
) -> Sums {
    let Targets { line, weights, .. } = targets;
    let n = layout.n;
    let stride = layout.stride();
    let zero = f64x8::splat(simd, 0.0);
    let mut raw = zero;
    let mut length = zero;
    for i in rows {
        for (k, axis) in axes.iter_mut().enumerate() {
            *axis =
                Axis { own: f64x8::splat(simd, x[k * stride + i]), difference: zero, slope: zero };
        }
        let (whole, rest) = targets.values[triangle::row(n, i)].as_chunks::<LANES>();
        macro_rules! add_pairs {
            ($j:expr, $values:expr, $($weights:expr)?) => {
                // Coincident points have no direction to move in: their differences are 0.
                let mut square = f64x8::splat(simd, 1e-36);
                for (k, Axis { own, difference, .. }) in axes.iter_mut().enumerate() {
                    *difference = *own - f64x8::from_slice(simd, &x[k * stride + $j..][..LANES]);
                    square = difference.mul_add(*difference, square);
                }
                let inverse = inverse_root(square);
                let distance = square * inverse;
                let residual = distance - $values.mul_add(line.slope, line.intercept);
                let weighted = residual $(* $weights)?;
                let pull = weighted * inverse;
                raw = residual.mul_add(weighted, raw);
                length += distance $(* $weights)?;
                for (k, Axis { difference, slope, .. }) in axes.iter_mut().enumerate() {
                    let others = &mut gradient[k * stride + $j..][..LANES];
                    *slope = pull.mul_add(*difference, *slope);
                    (-pull).mul_add(*difference, f64x8::from_slice(simd, others)).store_slice(others);
                }
            };
        }
        let (whole_weights, rest_weights) = weights
            .map_or((&[][..], &[1.0; LANES][..rest.len()]), |weights| {
                weights[triangle::row(n, i)].as_chunks()
            });
        if weights.is_some() {
            for (c, (values, weights)) in whole.iter().zip(whole_weights).enumerate() {
                add_pairs!(
                    i + 1 + c * LANES,
                    f64x8::load_array_ref(simd, values),
                    f64x8::load_array_ref(simd, weights)
                );
            }
        } else {
            for (c, values) in whole.iter().enumerate() {
                add_pairs!(i + 1 + c * LANES, f64x8::load_array_ref(simd, values),);
            }
        }
        if !rest.is_empty() {
            // The lanes past the end of the row weigh nothing.
            let values = load_padded(simd, rest, 0.0);
            let weights = load_padded(simd, rest_weights, 0.0);
            add_pairs!(n - rest.len(), values, weights);
        }
        for (k, axis) in axes.iter().enumerate() {
            gradient[k * stride + i] += axis.slope.reduce_sum();
        }
    }
    Sums { raw: raw.reduce_sum(), length: length.reduce_sum() }
}

/// `1 / sqrt(square)` within 3e-14: in `f32`, whose root and division are three times as quick, and
/// then by one Newton step.
#[inline(always)]
fn inverse_root<S: Simd>(square: f64x8<S>) -> f64x8<S> {
    let (low, high) = square.split();
    let (low, high) = low.narrow(high).sqrt().recip().widen();
    let rough = low.combine(high);
    rough * (square * rough).mul_add(rough * -0.5, 1.5)
}
