//! Quasi-diagonalisation: the order of the leaves, and a matrix put in it.

use std::ops::Range;

use cairnstat_linalg_core::faer::{Mat, MatRef};
use cairnstat_linalg_core::{Error, Result};

use super::Tree;

impl Tree {
    /// The leaves from left to right: the quasi-diagonal order. Objects that merge early are
    /// neighbours, so [`reorder`] gathers a correlation matrix's large values along its diagonal.
    pub fn order(&self) -> Vec<usize> {
        let mut order = vec![0; self.n()];
        for (leaf, &position) in self.first_positions()[..self.n()].iter().enumerate() {
            order[position] = leaf;
        }
        order
    }

    /// For each node, the positions of its leaves in [`order`](Self::order).
    pub(crate) fn spans(&self) -> Vec<Range<usize>> {
        self.first_positions()
            .into_iter()
            .enumerate()
            .map(|(node, first)| first..first + self.size_of(node))
            .collect()
    }

    /// For each node, the position of its leftmost leaf in [`order`](Self::order).
    fn first_positions(&self) -> Vec<usize> {
        let n = self.n();
        let mut first = vec![0; 2 * n - 1];
        for (i, merge) in self.merges().iter().enumerate().rev() {
            first[merge.left] = first[n + i];
            first[merge.right] = first[n + i] + self.size_of(merge.left);
        }
        first
    }
}

/// A square matrix with its rows and columns both taken in `order`, a permutation of its indices.
/// It is a copy, of `8 n^2` bytes.
///
/// ```
/// use cairnstat_hcluster::{faer::mat, reorder};
///
/// let matrix = mat![[1.0, 2.0], [3.0, 4.0]];
/// assert_eq!(reorder(matrix.as_ref(), &[1, 0])?, mat![[4.0, 3.0], [2.0, 1.0]]);
/// # Ok::<(), cairnstat_hcluster::Error>(())
/// ```
///
/// # Errors
///
/// [`ErrorKind::Shape`](crate::ErrorKind::Shape) unless the matrix has a row and a column for each index, and
/// [`ErrorKind::Setting`](crate::ErrorKind::Setting) if `order` is not a permutation.
pub fn reorder(matrix: MatRef<'_, f64>, order: &[usize]) -> Result<Mat<f64>> {
    let n = order.len();
    if matrix.shape() != (n, n) {
        let problem = format!(
            "the matrix is {} by {}, and the order has {n} objects",
            matrix.nrows(),
            matrix.ncols()
        );
        return Err(Error::shape(problem, "give it one row and one column for each object"));
    }
    let mut seen = vec![false; n];
    if let Some(index) = order.iter().find(|&&i| i >= n || std::mem::replace(&mut seen[i], true)) {
        return Err(Error::setting(
            "order",
            format!("{index} is repeated or too large"),
            "list each index once",
        ));
    }
    Ok(Mat::from_fn(n, n, |i, j| matrix[(order[i], order[j])]))
}
