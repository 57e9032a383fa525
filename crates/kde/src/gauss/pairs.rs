//! Gaussian sums over all pairs of a sample, at any bandwidth, for the bandwidth rules.
//!
//! The moments of the differences between pairs depend only on the lattice. Once they are summed
//! for each distance between cells, a bandwidth costs microseconds whatever the sample's size.

use std::collections::BTreeMap;
use std::ops::Range;

use cairnstat_linalg_core::simd::*;
use cairnstat_linalg_core::{Control, Result, parallel, stats};

use super::cells::{self, Cells, Moments, TERMS};
use super::series;

/// Cells are from a quarter to a half of the bandwidth wide.
const WIDEST_STEP: f64 = 0.5;
/// Distances between cells that count: at least 9.5 bandwidths, where the density is 1e-20.
const LAGS: usize = 40;
/// Moments of a difference. The first one left out is under 1e-8 of a term, even for the sixth
/// derivative with every value on the edge of a cell.
const DEGREES: usize = 16;

/// A sample below this size stays on the calling thread, however many cells it fills.
const SMALL: f64 = 4096.0;

type LagMoments = [[f64; DEGREES]; LAGS];

type ByDegree = [[f64; LAGS]; DEGREES];

/// Makes the sample's cells on the lattice with the given exponent.
pub(crate) type CellSource<'a> = &'a dyn Fn(i32) -> Result<Cells>;

pub(crate) struct PairSums<'a> {
    source: CellSource<'a>,
    control: &'a Control<'a>,
    is_small: bool,
    /// The narrowest bandwidth expected, so that the sample is usually read once.
    expected: f64,
    /// Consecutive lattices, from the finest.
    lattices: Vec<Cells>,
    lag_moments: BTreeMap<i32, Box<ByDegree>>,
}

impl<'a> PairSums<'a> {
    pub(crate) fn new(
        source: CellSource<'a>,
        size: f64,
        expected: f64,
        control: &'a Control,
    ) -> Self {
        Self {
            source,
            control,
            is_small: size < SMALL,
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
            let Self { control, is_small, .. } = *self;
            let cells = self.lattice(exponent)?;
            cells.require_resolution(WIDEST_STEP * bandwidth)?;
            let moments = lag_moments(cells, is_small, control)?;
            self.lag_moments.insert(exponent, moments);
        }
        let step = cells::width_of(exponent) / bandwidth;
        Ok(
            dispatch!(self.control.level(), _simd => sum_over_lags(&self.lag_moments[&exponent], order, step)),
        )
    }

    pub(crate) fn into_finest(self) -> Option<Cells> {
        self.lattices.into_iter().next()
    }

    /// The sample's cells on a lattice, from a finer one if there is one.
    fn lattice(&mut self, exponent: i32) -> Result<&Cells> {
        if self.lattices.first().is_none_or(|finest| finest.exponent > exponent) {
            // After one wrong guess go two lattices further, so that a descent seldom reads the sample again.
            let spare = if self.lattices.is_empty() { 0 } else { 2 };
            let finest = (exponent - spare).min(cells::exponent_for(WIDEST_STEP * self.expected));
            self.lattices = vec![(self.source)(finest)?];
        }
        let wanted = (exponent - self.lattices[0].exponent).max(0) as usize;
        while self.lattices.len() <= wanted {
            self.lattices
                .push(self.lattices[self.lattices.len() - 1].coarsened(self.control.level()));
        }
        Ok(&self.lattices[wanted])
    }
}

/// The Taylor series of `phi^(order)` about each lag, with Hermite's recurrence run on all at once.
#[inline(always)]
fn sum_over_lags(moments: &ByDegree, order: usize, step: f64) -> f64 {
    let lags: [f64; LAGS] = std::array::from_fn(|lag| lag as f64 * step);
    // The density at each lag from one exponential: the ratios of neighbours fall geometrically.
    let mut values = [series::PEAK; LAGS];
    let mut ratio = (-0.5 * step * step).exp();
    let shrink = ratio * ratio;
    for lag in 1..LAGS {
        values[lag] = values[lag - 1] * ratio;
        ratio *= shrink;
    }
    let mut before = [0.0; LAGS];
    let mut sums = [0.0; LAGS];
    let mut power = 1.0;
    for k in 0..order + DEGREES {
        if let Some(degree) = k.checked_sub(order) {
            for lag in 0..LAGS {
                sums[lag] += power * values[lag] * moments[degree][lag];
            }
            power *= step;
        }
        for lag in 0..LAGS {
            (before[lag], values[lag]) =
                (values[lag], -lags[lag] * values[lag] - k as f64 * before[lag]);
        }
    }
    // Every lag but 0 counts in both directions.
    2.0 * stats::sum_of(&sums, |sum| sum) - sums[0]
}

/// For each lag, `sum w_i w_j (u_i - u_j)^k / k!` over the pairs whose cells are that far apart.
fn lag_moments(cells: &Cells, is_small: bool, control: &Control) -> Result<Box<ByDegree>> {
    let sources: Vec<Moments> = cells.moments.iter().map(series::as_source).collect();
    let count = cells.keys.len();
    let work = if is_small { 0 } else { count * LAGS * 16 };
    let sum_piece = |range: Range<usize>| {
        let mut sums = [[0.0; DEGREES]; LAGS];
        dispatch!(control.level(), simd => for upper in range {
            add_pairs(simd, cells, &sources, upper, &mut sums);
        });
        sums
    };
    let pieces = parallel::map_stage(
        control,
        "the bandwidth",
        work,
        parallel::ranges(count, 128),
        sum_piece,
    )?;
    Ok(Box::new(std::array::from_fn(|degree| {
        std::array::from_fn(|lag| pieces.iter().map(|piece| piece[lag][degree]).sum())
    })))
}

/// Adds the pairs of cell `upper` with itself and the cells below: a product of two polynomials.
#[inline(always)]
fn add_pairs<S: Simd>(
    simd: S,
    cells: &Cells,
    sources: &[Moments],
    upper: usize,
    sums: &mut LagMoments,
) {
    let mut padded = [0.0; TERMS + DEGREES];
    for q in 0..TERMS {
        padded[TERMS + q] = cells.moments[upper][q] * series::INVERSE_FACTORIALS[q];
    }
    for lower in (0..upper + 1).rev() {
        let Some(sums) = sums.get_mut((cells.keys[upper] - cells.keys[lower]) as usize) else {
            break;
        };
        let source = &sources[lower];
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
