//! Index arithmetic for the condensed upper triangle, in SciPy's order:
//! `(0,1), (0,2), ..., (1,2), ...`

use std::ops::Range;

/// The number of pairs among `n` objects.
#[inline]
pub fn pair_count(n: usize) -> usize {
    n.saturating_mul(n.saturating_sub(1)) / 2
}

/// The position of the pair `(i, i + 1)`, where row `i` begins.
#[inline]
pub fn row_start(n: usize, i: usize) -> usize {
    i * (2 * n - i - 1) / 2
}

/// The positions of the pairs `(i, i + 1..n)`.
#[inline]
pub fn row(n: usize, i: usize) -> Range<usize> {
    row_start(n, i)..row_start(n, i) + (n - i - 1)
}

/// The position of the pair of two different objects, given in either order.
#[inline]
pub fn position(n: usize, i: usize, j: usize) -> usize {
    row_start(n, i.min(j)) + i.abs_diff(j) - 1
}

/// Every pair `(i, j)` with `i < j`, in condensed order.
pub fn pairs(n: usize) -> impl Iterator<Item = (usize, usize)> + Clone {
    (0..n).flat_map(move |i| (i + 1..n).map(move |j| (i, j)))
}

/// The pair at a position.
pub fn pair_at(n: usize, position: usize) -> (usize, usize) {
    let i = (0..n).find(|&i| row(n, i).contains(&position)).expect("a position in the triangle");
    (i, i + 1 + position - row_start(n, i))
}

/// At most `count` consecutive bands of rows that cover `0..n`, with about as many pairs in each.
pub fn bands(n: usize, count: usize) -> Vec<Range<usize>> {
    let edge = |band: usize| n - (n as f64 * (1.0 - band as f64 / count as f64).sqrt()) as usize;
    (0..count).map(|band| edge(band)..edge(band + 1)).filter(|rows| !rows.is_empty()).collect()
}

/// Cuts a condensed triangle into the parts that belong to consecutive `bands` of rows.
pub fn split_mut<T>(
    n: usize,
    mut values: &mut [T],
    bands: impl IntoIterator<Item = Range<usize>>,
) -> Vec<(Range<usize>, &mut [T])> {
    let parts = bands.into_iter().map(|rows| {
        let len = row_start(n, rows.end) - row_start(n, rows.start);
        (rows, values.split_off_mut(..len).expect("bands within the triangle"))
    });
    parts.collect()
}

/// Writes `rows` of the symmetric matrix whose upper triangle is `values` into `band`, a `stride`
/// apart, each value through `convert`. The diagonal is left as it was.
#[inline(always)]
pub fn unfold(
    n: usize,
    values: &[f64],
    rows: Range<usize>,
    band: &mut [f64],
    stride: usize,
    convert: impl Fn(f64) -> f64,
) {
    // Four rows of the triangle at a time become neighbouring columns.
    for first in (0..rows.end).step_by(4) {
        let below = (first + 4).clamp(rows.start, rows.end);
        for (i, j) in (rows.start.max(first)..below).flat_map(|i| (first..i).map(move |j| (i, j))) {
            band[(i - rows.start) * stride + j] = convert(values[position(n, i, j)]);
        }
        if below < rows.end {
            let [a, b, c, d] =
                [0, 1, 2, 3].map(|k| &values[position(n, first + k, below)..][..rows.end - below]);
            let targets = band[(below - rows.start) * stride + first..].chunks_mut(stride);
            for (target, ((a, b), (c, d))) in targets.zip(a.iter().zip(b).zip(c.iter().zip(d))) {
                target[..4].copy_from_slice(&[convert(*a), convert(*b), convert(*c), convert(*d)]);
            }
        }
    }
    for (i, target) in rows.zip(band.chunks_mut(stride)) {
        for (slot, &value) in target[i + 1..n].iter_mut().zip(&values[row(n, i)]) {
            *slot = convert(value);
        }
    }
}
