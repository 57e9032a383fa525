//! Gaussian sums over all pairs of a sample, at any bandwidth, for the bandwidth rules.
//!
//! The moments of the differences between pairs depend only on the lattice. Once they are summed
//! for each distance between cells, a bandwidth costs microseconds whatever the sample's size.

use std::collections::BTreeMap;

use cairnstat_linalg_core::simd::*;
use cairnstat_linalg_core::{Control, Result, parallel};

use super::cells::{self, Cells, TERMS};
use super::series;

/// Cells are from a quarter to a half of the bandwidth wide.
const WIDEST_STEP: f64 = 0.5;
/// Distances between cells that count: at least 9.5 bandwidths, where the density is 1e-20.
const LAGS: usize = 39;
/// Moments of a difference. The first one left out is under 1e-8 of a term, even for the sixth
/// derivative with every value on the edge of a cell.
const DEGREES: usize = 16;

type LagMoments = [[f64; DEGREES]; LAGS];

/// Makes the sample's cells on the lattice with the given exponent.
pub(crate) type CellSource<'a> = &'a dyn Fn(i32) -> Result<Cells>;

pub(crate) struct PairSums<'a> {
    source: CellSource<'a>,
    level: Level,
    /// The narrowest bandwidth expected, so that the sample is usually read once.
    expected: f64,
    /// Consecutive lattices, from the finest.
    lattices: Vec<Cells>,
    lag_moments: BTreeMap<i32, LagMoments>,
}

impl<'a> PairSums<'a> {
    pub(crate) fn new(source: CellSource<'a>, expected: f64, control: &Control) -> Self {
        Self {
            source,
            level: control.level(),
            expected,
            lattices: Vec::new(),
            lag_moments: BTreeMap::new(),
        }
    }

    /// `sum_ij w_i w_j phi^(order)((x_i - x_j) / bandwidth)` for an even order, with `i = j`.
    pub(crate) fn sum(&mut self, order: usize, bandwidth: f64) -> Result<f64> {
        super::require_bandwidth(bandwidth)?;
        let exponent = cells::exponent_for(WIDEST_STEP * bandwidth);
        if !self.lag_moments.contains_key(&exponent) {
            let (level, cells) = (self.level, self.lattice(exponent)?);
            cells.require_resolution(WIDEST_STEP * bandwidth)?;
            let moments = lag_moments(cells, level);
            self.lag_moments.insert(exponent, moments);
        }
        let step = cells::width_of(exponent) / bandwidth;
        let at_lag = |(lag, moments): (usize, &[f64; DEGREES])| {
            let kernel = series::derivatives::<DEGREES>(order, lag as f64 * step, step);
            let both_directions = if lag == 0 { 1.0 } else { 2.0 };
            both_directions * cairnstat_linalg_core::stats::dot(&kernel, moments)
        };
        Ok(self.lag_moments[&exponent].iter().enumerate().map(at_lag).sum())
    }

    pub(crate) fn into_finest(self) -> Option<Cells> {
        self.lattices.into_iter().next()
    }

    /// The sample's cells on a lattice, from a finer one if there is one.
    fn lattice(&mut self, exponent: i32) -> Result<&Cells> {
        if self.lattices.first().is_none_or(|finest| finest.exponent > exponent) {
            let spare = if self.lattices.is_empty() { 0 } else { 2 };
            let finest = (exponent - spare).min(cells::exponent_for(WIDEST_STEP * self.expected));
            self.lattices = vec![(self.source)(finest)?];
        }
        let wanted = (exponent - self.lattices[0].exponent).max(0) as usize;
        while self.lattices.len() <= wanted {
            self.lattices.push(self.lattices[self.lattices.len() - 1].coarsened());
        }
        Ok(&self.lattices[wanted])
    }
}

/// For each lag, `sum w_i w_j (u_i - u_j)^k / k!` over the pairs whose cells are that far apart.
fn lag_moments(cells: &Cells, level: Level) -> LagMoments {
    let count = cells.keys.len();
    let pieces = parallel::map(count * LAGS * 8, parallel::ranges(count, 256), |range| {
        let mut sums = [[0.0; DEGREES]; LAGS];
        dispatch!(level, simd => for upper in range { add_pairs(simd, cells, upper, &mut sums) });
        sums
    });
    let mut total = [[0.0; DEGREES]; LAGS];
    for piece in pieces {
        total
            .as_flattened_mut()
            .iter_mut()
            .zip(piece.as_flattened())
            .for_each(|(sum, part)| *sum += part);
    }
    total
}

/// Adds the pairs of cell `upper` with itself and the cells below: a product of two polynomials.
#[inline(always)]
fn add_pairs<S: Simd>(simd: S, cells: &Cells, upper: usize, sums: &mut LagMoments) {
    let mut padded = [0.0; TERMS + DEGREES];
    for q in 0..TERMS {
        padded[TERMS + q] = cells.moments[upper][q] * series::INVERSE_FACTORIALS[q];
    }
    for lower in (0..upper + 1).rev() {
        let Some(sums) = sums.get_mut((cells.keys[upper] - cells.keys[lower]) as usize) else {
            break;
        };
        let source = series::as_source(&cells.moments[lower]);
        for (v, sums) in sums.as_chunks_mut::<4>().0.iter_mut().enumerate() {
            let mut sum = f64x4::load_array_ref(simd, sums);
            for p in 0..TERMS.min(4 * v + 4) {
                sum = f64x4::from_slice(simd, &padded[TERMS + 4 * v - p..][..4])
                    .mul_add(source[p], sum);
            }
            sum.store_array(sums);
        }
    }
}
