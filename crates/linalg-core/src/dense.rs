//! Dense algebra on faer, with the same bits at any thread count.
//!
//! faer's own threading splits sums by the number of threads, and its convenience methods follow a
//! global setting. These wrappers run it sequentially, inside blocks that we fix.

use std::ops::Range;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use faer::diag::Diag;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::evd::{self, ComputeEigenvectors};
use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::linalg::svd::{self, ComputeSvdVectors};
use faer::{Accum, Mat, MatMut, MatRef, Par};

use crate::{Control, Error, ErrorKind, Place, Result, parallel};

/// The product `a b`, on one thread.
pub fn product(a: MatRef<'_, f64>, b: MatRef<'_, f64>) -> Mat<f64> {
    let mut result = Mat::zeros(a.nrows(), b.ncols());
    matmul(&mut result, Accum::Replace, a, b, 1.0, Par::Seq);
    result
}

/// Subtracts the product `a b` from `target`, on one thread.
pub fn subtract_product(target: &mut Mat<f64>, a: MatRef<'_, f64>, b: MatRef<'_, f64>) {
    matmul(target, Accum::Add, a, b, -1.0, Par::Seq);
}

/// The exactly symmetric product `x' x`.
pub fn gram(x: MatRef<'_, f64>) -> Mat<f64> {
    gram_with(x, &Control::default()).expect("nothing cancels it")
}

/// [`gram`] with progress and cancellation.
pub fn gram_with(x: MatRef<'_, f64>, control: &Control) -> Result<Mat<f64>> {
    let size = x.ncols();
    let mut gram = Mat::zeros(size, size);
    let blocks = column_blocks(gram.as_mut());
    let work = x.nrows() * size * size / 32;
    parallel::map_stage(control, "sums of products", work, blocks, |(block, columns)| {
        let own = x.get(.., columns.clone());
        let later = x.get(.., columns.end..);
        let (corner, below) = block.get_mut(columns.start.., ..).split_at_row_mut(columns.len());
        add_lower_gram(corner, own);
        matmul(below, Accum::Replace, later.transpose(), own, 1.0, Par::Seq);
    })?;
    mirror_lower(&mut gram);
    Ok(gram)
}

/// The product `a' b`, on threads, with progress and cancellation.
pub fn cross_with(a: MatRef<'_, f64>, b: MatRef<'_, f64>, control: &Control) -> Result<Mat<f64>> {
    let mut result = Mat::zeros(a.ncols(), b.ncols());
    let blocks = column_blocks(result.as_mut());
    let work = a.nrows() * a.ncols() * b.ncols() / 16;
    parallel::map_stage(control, "sums of products", work, blocks, |(block, columns)| {
        matmul(block, Accum::Replace, a.transpose(), b.get(.., columns), 1.0, Par::Seq);
    })?;
    Ok(result)
}

fn column_blocks(mut rest: MatMut<'_, f64>) -> Vec<(MatMut<'_, f64>, Range<usize>)> {
    // Wider blocks multiply more efficiently, and narrower ones give more threads a share.
    const BLOCK: usize = 96;
    let mut blocks = Vec::new();
    for columns in parallel::ranges(rest.ncols(), BLOCK) {
        let block;
        (block, rest) = rest.split_at_col_mut(columns.len());
        blocks.push((block, columns));
    }
    blocks
}

/// Adds `x' x` to the lower triangle of `sums`, on one thread.
pub(crate) fn add_lower_gram(sums: MatMut<'_, f64>, x: MatRef<'_, f64>) {
    let (lower, whole) = (BlockStructure::TriangularLower, BlockStructure::Rectangular);
    triangular::matmul(sums, lower, Accum::Add, x.transpose(), whole, x, whole, 1.0, Par::Seq);
}

pub(crate) fn mirror_lower(matrix: &mut Mat<f64>) {
    // A few rows at a time, so that reading across them uses whole cache lines.
    for rows in parallel::ranges(matrix.nrows(), 16) {
        for j in 0..rows.end {
            for i in rows.start.max(j + 1)..rows.end {
                matrix[(j, i)] = matrix[(i, j)];
            }
        }
    }
}

/// The eigenvalues of a symmetric matrix, greatest first. Only the lower triangle is read.
pub fn eigenvalues(matrix: MatRef<'_, f64>) -> Result<Vec<f64>> {
    decompose(matrix, None)
}

/// [`eigenvalues`] on a thread of its own, since faer cannot be interrupted. If the call is cancelled
/// it returns at once, and that thread runs to its end unheeded.
pub fn eigenvalues_with(matrix: Mat<f64>, control: &Control) -> Result<Vec<f64>> {
    abandonable(matrix.nrows(), control, move || eigenvalues(matrix.as_ref()))
}

/// [`eigenpairs`] in the manner of [`eigenvalues_with`].
pub fn eigenpairs_with(matrix: Mat<f64>, control: &Control) -> Result<(Vec<f64>, Mat<f64>)> {
    abandonable(matrix.nrows(), control, move || eigenpairs(matrix.as_ref()))
}

/// [`singular_triples`] in the manner of [`eigenvalues_with`].
pub fn singular_triples_with(
    matrix: Mat<f64>,
    control: &Control,
) -> Result<(Vec<f64>, Mat<f64>, Mat<f64>)> {
    let (rows, columns) = matrix.shape();
    // The side of a symmetric matrix that takes about as long.
    let size = 2.0 * (rows as f64 * columns as f64 * rows.min(columns) as f64).cbrt();
    abandonable(size as usize, control, move || singular_triples(matrix.as_ref()))
}

fn abandonable<T: Send + 'static>(
    size: usize,
    control: &Control,
    job: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    /// A matrix of this size takes a fraction of a second.
    const QUICK: usize = 1000;
    if size <= QUICK {
        return job();
    }
    let (sender, receiver) = mpsc::channel();
    std::thread::Builder::new().spawn(move || _ = sender.send(job())).map_err(unsolved)?;
    loop {
        control.step("every eigenvalue", 0, 1)?;
        match receiver.recv_timeout(Duration::from_millis(20)) {
            Err(RecvTimeoutError::Timeout) => {}
            result => return result.map_err(unsolved)?,
        }
    }
}

/// [`eigenvalues`], and their unit eigenvectors as columns.
pub fn eigenpairs(matrix: MatRef<'_, f64>) -> Result<(Vec<f64>, Mat<f64>)> {
    let mut vectors = Mat::zeros(matrix.nrows(), matrix.nrows());
    let values = decompose(matrix, Some(&mut vectors))?;
    Ok((values, vectors.reverse_cols().to_owned()))
}

fn decompose(matrix: MatRef<'_, f64>, vectors: Option<&mut Mat<f64>>) -> Result<Vec<f64>> {
    let n = matrix.nrows();
    let wanted = if vectors.is_some() { ComputeEigenvectors::Yes } else { ComputeEigenvectors::No };
    let needed = evd::self_adjoint_evd_scratch::<f64>(n, wanted, Par::Seq, Default::default());
    let mut scratch = MemBuffer::new(needed);
    let stack = MemStack::new(&mut scratch);
    let mut values = Diag::<f64>::zeros(n);
    let vectors = vectors.map(Mat::as_mut);
    evd::self_adjoint_evd(matrix, values.as_mut(), vectors, Par::Seq, stack, Default::default())
        .map_err(unsolved)?;
    Ok(values.column_vector().iter().rev().copied().collect())
}

/// The singular values of a matrix, greatest first, and their unit left and right vectors as columns.
pub fn singular_triples(matrix: MatRef<'_, f64>) -> Result<(Vec<f64>, Mat<f64>, Mat<f64>)> {
    let (rows, columns) = matrix.shape();
    let thin = ComputeSvdVectors::Thin;
    let needed = svd::svd_scratch::<f64>(rows, columns, thin, thin, Par::Seq, Default::default());
    let mut scratch = MemBuffer::new(needed);
    let stack = MemStack::new(&mut scratch);
    let count = rows.min(columns);
    let mut values = Diag::<f64>::zeros(count);
    let mut left = Mat::zeros(rows, count);
    let mut right = Mat::zeros(columns, count);
    svd::svd(
        matrix,
        values.as_mut(),
        Some(left.as_mut()),
        Some(right.as_mut()),
        Par::Seq,
        stack,
        Default::default(),
    )
    .map_err(unsolved)?;
    Ok((values.column_vector().iter().copied().collect(), left, right))
}

fn unsolved<E>(_: E) -> Error {
    let problem = "a matrix decomposition did not converge";
    Error::new(ErrorKind::Degenerate, Place::Input, problem, "check the data for extreme values")
}
