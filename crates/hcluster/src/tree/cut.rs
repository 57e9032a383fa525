//! Flat clusters from a tree.

use cairnstat_linalg_core::{Error, Result};

use super::Tree;
use crate::union_find::number_by_first_appearance;

impl Tree {
    /// Each object's cluster when there are exactly `k`, numbered from 0 by first appearance.
    ///
    /// It applies the first `n - k` merges, so ties and inversions do not change the count.
    ///
    /// ```
    /// use cairnstat_hcluster::{Distances, Method, linkage};
    ///
    /// let line = [0.0, 1.0, 10.0, 12.0];
    /// let distances = Distances::from_fn(4, |i, j| line[j] - line[i])?;
    /// let tree = linkage(&distances, Method::Average)?;
    /// assert_eq!(tree.cut(3)?, [0, 0, 1, 2]);
    /// # Ok::<(), cairnstat_hcluster::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Setting`](crate::ErrorKind::Setting) unless `k` is from 1 to `n`.
    pub fn cut(&self, k: usize) -> Result<Vec<usize>> {
        let n = self.n();
        if !(1..=n).contains(&k) {
            let problem = format!("{n} objects cannot make {k} clusters");
            return Err(Error::setting("k", problem, format!("ask for 1 to {n}")));
        }
        let mut applied = vec![false; n - 1];
        for &merge in &self.merges_in_turn()[..n - k] {
            applied[merge] = true;
        }
        Ok(self.clusters(|merge| applied[merge]))
    }

    /// The merges in the order in which cuts apply them.
    pub(super) fn merges_in_turn(&self) -> Vec<usize> {
        let merges = self.merges();
        let mut turns: Vec<usize> = (0..merges.len()).collect();
        // Another program's matrix may list its merges in any order that puts parts first.
        if !merges.is_sorted_by_key(|merge| merge.height) && self.inversions().is_empty() {
            turns.sort_by(|&a, &b| merges[a].height.total_cmp(&merges[b].height));
        }
        turns
    }

    /// Each object's cluster when the tree is cut at `height`, numbered from 0 by first appearance.
    ///
    /// A subtree is one cluster if all its merges are at or below the height.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Setting`](crate::ErrorKind::Setting) if `height` is NaN.
    pub fn cut_at(&self, height: f64) -> Result<Vec<usize>> {
        if height.is_nan() {
            return Err(Error::setting("height", "it is NaN", "give a number"));
        }
        let mut whole = vec![true; self.n()];
        for merge in self.merges() {
            whole.push(merge.height <= height && whole[merge.left] && whole[merge.right]);
        }
        Ok(self.clusters(|merge| whole[self.n() + merge]))
    }

    /// The clusters left by the merges that are `applied`, which must include all beneath them.
    fn clusters(&self, applied: impl Fn(usize) -> bool) -> Vec<usize> {
        let n = self.n();
        let mut top: Vec<usize> = (0..2 * n - 1).collect();
        for (i, merge) in self.merges().iter().enumerate().rev().filter(|&(i, _)| applied(i)) {
            top[merge.left] = top[n + i];
            top[merge.right] = top[n + i];
        }
        number_by_first_appearance(top[..n].iter().copied(), top.len())
    }
}
