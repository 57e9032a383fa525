//! The greatest eigenvalues by value, from a restarted block Krylov iteration.
//!
//! A block finds repeated eigenvalues, and Rayleigh-Ritz sorts by value, so large negative
//! eigenvalues cannot pass for axes.

use cairnstat_linalg_core::faer::{Mat, MatRef};
use cairnstat_linalg_core::{Control, Result, dense, ensure_values, stats};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use super::torgerson::{BLOCK, Torgerson};
use super::{Solution, noise};

/// Blocks in the basis before it is cut back to its best third.
const MOST_BLOCKS: usize = 12;
const MOST_ITERATIONS: usize = 500;

/// Two more than the axes wanted: one to see a tie with the next, and a lane for the mean squares.
fn block_size(dims: usize) -> usize {
    (dims + 2).next_multiple_of(BLOCK)
}

/// Whether the basis is small against the matrix. If not, a dense solver is quicker.
pub(super) fn suits(n: usize, dims: usize, tolerance: f64) -> bool {
    // A rough solution takes only a few blocks.
    n > (if tolerance < 1e-4 { MOST_BLOCKS } else { MOST_BLOCKS / 2 } + 2) * block_size(dims)
}

pub(super) fn leading(
    matrix: &Torgerson,
    dims: usize,
    tolerance: f64,
    control: &Control,
) -> Result<Solution> {
    let (n, size) = (matrix.n(), block_size(dims));
    let (blocks, mut rng) = (MOST_BLOCKS.min(n / size - 2), Pcg64::seed_from_u64(0));
    ensure_values((n + blocks * size) * size, 3 * blocks, "the axes")?;
    // An orthonormal basis, the matrix times it, and the matrix projected on it.
    let (mut basis, mut images) = (Mat::zeros(n, blocks * size), Mat::zeros(n, blocks * size));
    let mut projected = Mat::zeros(blocks * size, blocks * size);
    let (mut used, mut iterations) = (0, 0);
    let mut block = Mat::zeros(n, size - 1);
    loop {
        control.step("the axes", iterations, MOST_ITERATIONS)?;
        orthonormalise(&mut block, basis.get(.., ..used), &mut rng);
        let (new, image) = (used..used + block.ncols(), matrix.times(block.as_ref()));
        (used, iterations) = (new.end, iterations + 1);
        basis.get_mut(.., new.clone()).copy_from(&block);
        images.get_mut(.., new.clone()).copy_from(&image);
        projected
            .get_mut(new, ..used)
            .copy_from(dense::product(image.transpose(), basis.get(.., ..used)));

        let (values, mixes) = dense::eigenpairs(projected.get(..used, ..used))?;
        let combine = |of: &Mat<f64>, count: usize| {
            dense::product(of.get(.., ..used), mixes.get(.., ..count.min(used)))
        };
        let vectors = combine(&basis, size);
        // The residuals span the next Krylov block.
        block = combine(&images, size);
        for k in 0..block.ncols() {
            block
                .col_as_slice_mut(k)
                .iter_mut()
                .zip(vectors.col_as_slice(k))
                .for_each(|(image, x)| *image -= values[k] * x);
        }
        let noise = noise(n, &values);
        let converged =
            (0..dims).all(|k| block.col(k).norm_l2() <= (tolerance * values[k].abs()).max(noise));
        if converged || iterations == MOST_ITERATIONS {
            return Ok(Solution { values, complete: false, vectors, noise, iterations, converged });
        }
        if used + size > basis.ncols() {
            let kept = blocks / 3 * size;
            for of in [&mut basis, &mut images] {
                let best = combine(of, kept);
                of.get_mut(.., ..kept).copy_from(best);
            }
            projected.fill(0.0);
            (0..kept).for_each(|k| projected[(k, k)] = values[k]);
            used = kept;
        }
    }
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
                column.iter_mut().zip(earlier).for_each(|(x, e)| *x -= overlap * e);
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
