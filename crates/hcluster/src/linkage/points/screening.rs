//! The gaps of complete linkage in many dimensions. The product finds the few pairs of members that could
//! be the farthest, in half the time that measuring all would take.

use std::ops::Range;

use cairnstat_linalg_core::simd::*;
use cairnstat_linalg_core::{Form, Result, stats};

use super::STAGE;
use super::shortlist::Take;
use super::totals::{Band, Blocks, Totals};
use crate::linkage::Fold;

/// With fewer columns than this, measuring a pair costs little more than bounding it.
const FEWEST_DIMS: usize = 128;
/// A pair that is measured by itself takes as long as this many do together.
const DEARER: usize = 16;

/// Whether it is worth making blocks for that many groups.
pub(super) fn may_pay(totals: &Totals, groups: usize) -> bool {
    let rows = totals.rows;
    let is_wide = rows.form() != Form::Other && rows.width() >= FEWEST_DIMS;
    totals.fold == Fold::Greatest && is_wide && rows.n().pow(2) >= 2 * DEARER * groups.pow(2)
}

/// As [`Totals::measure`], unless it returns `false`: too many pairs would have to be measured.
pub(super) fn measure(
    totals: &Totals,
    blocks: &Blocks,
    [from, to]: [&Band; 2],
    take: Take,
) -> Result<bool> {
    let (count, width) = (from.1.len() * to.1.len(), to.1.len());
    let most = from.positions().len() * to.positions().len() / DEARER;
    if 2 * count > most {
        return Ok(false);
    }
    let level = totals.control.level();
    let mut screen =
        Screen { from, to, reached: vec![0.0; count], rows: Vec::new(), pairs: Vec::new() };
    let (mut squares, mut measured) = (vec![0.0f64; count], 0);
    for rows in from.parts(totals.band) {
        let own = totals.rows.copied(&from.0.members[rows.clone()], level);
        for columns in to.parts(totals.band) {
            totals.control.quiet().step(STAGE, 0, 0)?;
            let slack = blocks.of(&rows).slack(blocks.of(&columns));
            blocks.of(&rows).visit(
                blocks.of(&columns),
                Form::Square(1.0),
                level,
                &mut |i, j, bounds| {
                    if measured + screen.pairs.len() <= most {
                        screen.add(rows.start + i, &rows, columns.start + j, bounds, slack, level);
                    }
                },
            );
            measured += screen.pairs.len();
            if measured > most {
                return Ok(false);
            }
            screen.pairs.sort_unstable();
            let mut other = vec![0.0; totals.rows.width()];
            for pairs in screen.pairs.chunk_by(|a, b| a.column == b.column) {
                totals.rows.gather(&[to.0.members[pairs[0].column]], &mut other, level);
                for pair in pairs {
                    let row = &super::plain(&own)[(pair.row - rows.start) * other.len()..];
                    let square = dispatch!(level, simd => square(simd, &other, row));
                    squares[pair.groups] = squares[pair.groups].max(square);
                }
            }
            screen.pairs.clear();
        }
    }
    squares.iter_mut().for_each(|square| *square = totals.rows.form().distance(*square));
    squares.chunks_exact(width).enumerate().for_each(|(i, gaps)| take(i, 0, gaps));
    Ok(true)
}

#[inline(always)]
fn square<S: Simd>(simd: S, x: &[f64], y: &[f64]) -> f64 {
    let mut sums = [f64x8::splat(simd, 0.0); 4];
    let (whole, rest) = x.as_chunks::<32>();
    for (x, y) in whole.iter().zip(y.as_chunks::<32>().0) {
        for (k, sum) in sums.iter_mut().enumerate() {
            let apart = f64x8::from_slice(simd, &x[8 * k..][..8])
                - f64x8::from_slice(simd, &y[8 * k..][..8]);
            *sum = apart.mul_add(apart, *sum);
        }
    }
    let rest = rest.iter().zip(&y[32 * whole.len()..]).map(|(x, y)| (x - y).powi(2));
    ((sums[0] + sums[1]) + (sums[2] + sums[3])).reduce_sum() + rest.sum::<f64>()
}

/// The positions of two members, and that of their pair of groups.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Pair {
    column: usize,
    row: usize,
    groups: usize,
}

struct Screen<'a> {
    from: &'a Band<'a>,
    to: &'a Band<'a>,
    /// For each pair of groups, a squared distance that two of their members reach.
    reached: Vec<f64>,
    /// The bounds from the group whose rows are coming, one row after another.
    rows: Vec<f64>,
    /// Those that could be the farthest.
    pairs: Vec<Pair>,
}

impl Screen<'_> {
    /// Takes in the `bounds` from the member at `row`, one of `rows`, to those from `column` on.
    fn add(
        &mut self,
        row: usize,
        rows: &Range<usize>,
        column: usize,
        bounds: &[f64],
        slack: f64,
        level: Level,
    ) {
        let Self { from, to, .. } = *self;
        let (group, count) = (from.0.places[row] as usize, bounds.len());
        self.rows.extend_from_slice(bounds);
        if row + 1 < rows.end && from.0.places[row + 1] as usize == group {
            return;
        }
        let mut greatest = bounds.to_vec();
        dispatch!(level, _simd => for bounds in self.rows.chunks_exact(count) {
            for (greatest, &bound) in greatest.iter_mut().zip(bounds) {
                *greatest = if bound > *greatest { bound } else { *greatest };
            }
        });
        let (first, mut start) = (row + 1 - self.rows.len() / count, 0);
        for run in to.0.places[column..][..count].chunk_by(|a, b| a == b) {
            let groups = (group - from.1.start) * to.1.len() + run[0] as usize - to.1.start;
            let lanes = start..start + run.len();
            start = lanes.end;
            self.reached[groups] =
                self.reached[groups].max(stats::magnitude(&greatest[lanes.clone()]));
            let least = self.reached[groups] - slack;
            for lane in lanes.filter(|&lane| greatest[lane] >= least) {
                let bounds = self.rows[lane..].iter().step_by(count);
                for (row, _) in (first..).zip(bounds).filter(|&(_, &bound)| bound >= least) {
                    self.pairs.push(Pair { column: column + lane, row, groups });
                }
            }
        }
        self.rows.clear();
    }
}
