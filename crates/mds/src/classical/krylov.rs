//! The greatest eigenvalues by value, from a block Krylov iteration with thick restarts (Wu and
//! Simon, 2000).
//!
//! A block finds repeated eigenvalues, and Rayleigh-Ritz sorts by value, so large negative
//! eigenvalues cannot pass for axes.

use std::ops::Range;

use cairnstat_linalg_core::faer::{Mat, MatRef};
use cairnstat_linalg_core::{Control, Result, dense, ensure_values, stats};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use super::torgerson::{BLOCK, Torgerson};
use super::{NOTABLY_NEGATIVE, Solution, noise};

/// Blocks in the basis before it is cut back to a third. A larger basis saves passes over the
/// distances, and costs memory and orthogonalisation.
const MOST_BLOCKS: usize = 12;
/// A guard against eigenvalues too close to separate, which end in a warning.
const MOST_ITERATIONS: usize = 500;
/// The lowest eigenvalue is found to about this share of itself. Only a warning quotes it.
const LOWEST_ERROR: f64 = 0.03;

/// What an iteration is to find.
#[derive(Clone, Copy)]
pub(super) struct Wanted {
    /// This many of the greatest eigenpairs.
    pub(super) dims: usize,
    /// Each to a residual of this share of its eigenvalue.
    pub(super) residual: f64,
    /// Also the lowest eigenvalue, roughly, unless it is plainly not worth a warning.
    pub(super) lowest: bool,
}

/// Two more than the axes wanted: one to see a tie with the next, and a lane for the mean squares.
fn block_size(dims: usize) -> usize {
    (dims + 2).next_multiple_of(BLOCK)
}

impl Wanted {
    /// Whether the basis is small against a matrix of `n` rows. If not, a dense solver is quicker.
    pub(super) fn suits(self, n: usize) -> bool {
        // A rough solution takes only a few blocks.
        let blocks = if self.residual < 1e-4 { MOST_BLOCKS } else { MOST_BLOCKS / 2 };
        n > (blocks + 2) * block_size(self.dims)
    }
}

pub(super) fn leading(matrix: &Torgerson, wanted: Wanted, control: &Control) -> Result<Solution> {
    let dims = wanted.dims;
    let n = matrix.n();
    let size = block_size(dims);
    let blocks = MOST_BLOCKS.min(n / size - 2);
    let mut rng = Pcg64::seed_from_u64(0);
    ensure_values((n + blocks * size) * size, 3 * blocks, "the axes")?;
    // An orthonormal basis, the matrix times it, and the matrix projected on it.
    let mut basis = Mat::zeros(n, blocks * size);
    let mut images = Mat::zeros(n, blocks * size);
    let mut projected = Mat::zeros(blocks * size, blocks * size);
    let mut used = 0;
    let mut iterations = 0;
    let mut block = Mat::zeros(n, size - 1);
    let mut lowest_before = f64::INFINITY;
    loop {
        control.step("the axes", iterations, MOST_ITERATIONS)?;
        orthonormalise(&mut block, basis.get(.., ..used), &mut rng);
        let new = used..used + block.ncols();
        let image = matrix.times(block.as_ref(), control)?;
        used = new.end;
        iterations += 1;
        basis.get_mut(.., new.clone()).copy_from(&block);
        images.get_mut(.., new.clone()).copy_from(&image);
        projected
            .get_mut(new, ..used)
            .copy_from(dense::product(image.transpose(), basis.get(.., ..used)));

        // The Ritz values, and the Ritz vectors as coefficients of the basis.
        let (values, coefficients) =
            dense::eigenpairs_with(projected.get(..used, ..used).to_owned(), control)?;
        let combine = |of: &Mat<f64>, pairs: Range<usize>| {
            dense::product(of.get(.., ..used), coefficients.get(.., pairs))
        };
        let residuals = |pairs: Range<usize>| {
            let vectors = combine(&basis, pairs.clone());
            let mut residuals = combine(&images, pairs.clone());
            for (k, value) in values[pairs].iter().enumerate() {
                let entries = residuals.col_as_slice_mut(k).iter_mut().zip(vectors.col_as_slice(k));
                for (image, x) in entries {
                    *image -= value * x;
                }
            }
            residuals
        };
        // The residuals span the next Krylov block.
        let width = size.min(used);
        block = residuals(0..width);
        let noise = noise(n, &values);
        let converged = (0..dims)
            .all(|k| block.col(k).norm_l2() <= (wanted.residual * values[k].abs()).max(noise));
        let mut is_done = converged;
        if converged && wanted.lowest {
            block = residuals(used - width..used);
            let residual = block.col(width - 1).norm_l2();
            is_done = is_lowest_known(&values, residual, lowest_before, iterations);
        }
        lowest_before = values[used - 1];
        if is_done || iterations == MOST_ITERATIONS {
            let vectors = combine(&basis, 0..width);
            return Ok(Solution { values, complete: false, vectors, noise, iterations, converged });
        }
        if used + size > basis.ncols() {
            let kept = blocks / 3 * size;
            let greatest = kept - usize::from(wanted.lowest);
            let lowest = used - (kept - greatest)..used;
            for of in [&mut basis, &mut images] {
                let ends = [combine(of, 0..greatest), combine(of, lowest.clone())];
                of.get_mut(.., ..greatest).copy_from(&ends[0]);
                of.get_mut(.., greatest..kept).copy_from(&ends[1]);
            }
            projected.fill(0.0);
            for (k, pair) in (0..greatest).chain(lowest).enumerate() {
                projected[(k, k)] = values[pair];
            }
            used = kept;
        }
    }
}

/// Whether the last of the Ritz `values` is near the lowest eigenvalue, or that is too small for a
/// warning. It has this `residual`, and was `before` one iteration ago.
fn is_lowest_known(values: &[f64], residual: f64, before: f64, iterations: usize) -> bool {
    let lowest = values[values.len() - 1];
    let notable = NOTABLY_NEGATIVE * values[0];
    let size = notable.max(-lowest);
    // At the edge of a dense spectrum the error falls as `1 / iterations^2`, and elsewhere faster.
    let error = (before - lowest) * iterations as f64 / 2.0;
    let has_settled =
        residual <= 0.25 * size && error <= (LOWEST_ERROR * size).max(lowest + notable);
    // In the first few blocks a lone eigenvalue may have yet to show.
    residual <= LOWEST_ERROR * size
        || (iterations >= 4 && (has_settled || lowest - 2.0 * residual > -notable))
}

/// Makes the columns of `block` centred, of length 1, and orthogonal to each other and to `basis`.
/// One that adds nothing new is replaced at random.
fn orthonormalise(block: &mut Mat<f64>, basis: MatRef<'_, f64>, rng: &mut Pcg64) {
    for k in 0..block.ncols() {
        stats::normalise(block.col_as_slice_mut(k));
    }
    // A column that shrank has its rounding magnified, so repeat until none does.
    let mut least = 0.0f64;
    while least < 0.1 {
        least = 1.0;
        let overlap = dense::product(basis.transpose(), block.as_ref());
        dense::subtract_product(block, basis, overlap.as_ref());
        for k in 0..block.ncols() {
            let (done, rest) = block.as_mut().split_at_col_mut(k);
            let column =
                rest.col_mut(0).try_as_col_major_mut().expect("an owned column").as_slice_mut();
            stats::centre(column);
            for earlier in done.as_ref().col_iter() {
                let earlier = earlier.try_as_col_major().expect("an owned column").as_slice();
                let overlap = stats::dot(earlier, column);
                for (x, e) in column.iter_mut().zip(earlier) {
                    *x -= overlap * e;
                }
            }
            let length = stats::normalise(column);
            if length < 1e-12 {
                column.fill_with(|| rng.random_range(-1.0..1.0));
                stats::normalise(column);
            }
            least = least.min(length);
        }
    }
}
