//! Choosing the number of clusters by the mean silhouette of every cut, in one pass over the distances.

use cairnstat_linalg_core::{Control, Error, Result};
use serde::{Deserialize, Serialize};

use super::silhouette::{Neighbour, silhouette};
use super::sums::{self, totals};
use super::{Pairs, Tree};

/// Up to this many clusters, the highest mean silhouette always wins.
const FEW: usize = 20;
/// Kaufman and Rousseeuw (1990) take a mean silhouette above this to show real structure.
const STRUCTURED: f64 = 0.5;

/// The number of clusters with the highest mean silhouette.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Suggestion {
    /// That number.
    pub k: usize,
    /// The mean silhouette of each number tried, from 2.
    pub mean_silhouettes: Vec<f64>,
}

impl Suggestion {
    /// The most clusters that can be suggested.
    pub const MOST: usize = 1000;
}

impl Tree {
    /// The cut with the highest mean silhouette, of up to 1,000 clusters or half the objects.
    ///
    /// Cuts into crumbs score fairly well on any data. So above 20 clusters, a number counts only if
    /// its mean silhouette is over 0.5, or it is at most twice the best number below it.
    ///
    /// All the cuts together take one pass over the distances, in `O(n^2)` time. The score is that of
    /// [`silhouettes`](crate::silhouettes).
    ///
    /// ```
    /// use cairnstat_hcluster::{Distances, Method, linkage};
    ///
    /// let line = [0.0, 1.0, 10.0, 12.0];
    /// let distances = Distances::from_fn(4, |i, j| line[j] - line[i])?;
    /// let tree = linkage(&distances, Method::Average)?;
    /// assert_eq!(tree.suggest(&distances)?.k, 2);
    /// # Ok::<(), cairnstat_hcluster::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Shape`](crate::ErrorKind::Shape) if the distances are not between the tree's leaves,
    /// or there are fewer than 3.
    pub fn suggest<'a>(&self, distances: impl Into<Pairs<'a>>) -> Result<Suggestion> {
        self.suggest_with(distances, &Control::default())
    }

    /// [`suggest`](Self::suggest) with progress and cancellation.
    pub fn suggest_with<'a>(
        &self,
        distances: impl Into<Pairs<'a>>,
        control: &Control,
    ) -> Result<Suggestion> {
        let most = (self.n() / 2).clamp(FEW, Suggestion::MOST);
        let mut means = self.mean_silhouettes(distances.into(), most, control)?;
        let k = best(&means, |k, best| k <= FEW.max(2 * best) || means[k - 2] > STRUCTURED);
        means.truncate(FEW.max(2 * k) - 1);
        Ok(Suggestion { k, mean_silhouettes: means })
    }

    /// The cut into 2 to `most` clusters with the highest mean silhouette, the fewest among equals.
    /// No cut into `n` or more is tried.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Setting`](crate::ErrorKind::Setting) if that leaves `most` outside 2 to 1,000, and those of
    /// [`suggest`](Self::suggest).
    pub fn suggest_k<'a>(
        &self,
        distances: impl Into<Pairs<'a>>,
        most: usize,
    ) -> Result<Suggestion> {
        self.suggest_k_with(distances, most, &Control::default())
    }

    /// [`suggest_k`](Self::suggest_k) with progress and cancellation.
    pub fn suggest_k_with<'a>(
        &self,
        distances: impl Into<Pairs<'a>>,
        most: usize,
        control: &Control,
    ) -> Result<Suggestion> {
        let means = self.mean_silhouettes(distances.into(), most, control)?;
        Ok(Suggestion { k: best(&means, |_, _| true), mean_silhouettes: means })
    }

    /// For each cut into 2 to `most` clusters.
    fn mean_silhouettes(
        &self,
        distances: Pairs,
        most: usize,
        control: &Control,
    ) -> Result<Vec<f64>> {
        self.require_same_objects(distances)?;
        if self.n() < 3 {
            let problem = "the number of clusters cannot be chosen for fewer than 3 objects";
            return Err(Error::shape(problem, "give the number"));
        }
        let most = most.min(self.n() - 1);
        if !(2..=Suggestion::MOST).contains(&most) {
            let problem = format!("a cut cannot be chosen from up to {most} clusters");
            return Err(Error::setting("most", problem, "give a number from 2 to 1000"));
        }
        let cuts = Cuts::new(self, most);
        let add = |scores: &mut Vec<f64>, object: usize, sums: Vec<f64>| {
            scores.resize(most - 1, 0.0);
            cuts.add_silhouettes(object, sums, scores);
        };
        let bands = sums::fold(distances, &cuts.finest, most, control, add)?;
        let total = |cut: usize| bands.iter().map(|scores| scores[cut]).sum::<f64>();
        Ok((0..most - 1).map(|cut| total(cut) / self.n() as f64).collect())
    }
}

/// The number of clusters with the highest of `means`, among those that `count` given the best below.
fn best(means: &[f64], counts: impl Fn(usize, usize) -> bool) -> usize {
    let better = |best: usize, k: usize| means[k - 2] > means[best - 2] && counts(k, best);
    (3..means.len() + 2).fold(2, |best, k| if better(best, k) { k } else { best })
}

/// Nested cuts, numbered so that the cut into `k` clusters has those from 0 to `k - 1`.
struct Cuts {
    /// Each object's cluster in the finest cut, and the sizes of those clusters.
    finest: Vec<usize>,
    sizes: Vec<f64>,
    /// The cluster that each was split from.
    parents: Vec<usize>,
}

impl Cuts {
    fn new(tree: &Tree, most: usize) -> Self {
        let n = tree.n();
        let mut cluster_of = vec![0; 2 * n - 1];
        let mut parents = vec![0];
        for turn in tree.merges_in_turn().into_iter().rev() {
            let merge = tree.merges()[turn];
            let cluster = cluster_of[n + turn];
            cluster_of[merge.left] = cluster;
            cluster_of[merge.right] = cluster;
            if parents.len() < most {
                cluster_of[merge.right] = parents.len();
                parents.push(cluster);
            }
        }
        cluster_of.truncate(n);
        let sizes = totals(&cluster_of, most, std::iter::repeat(1.0));
        Self { finest: cluster_of, sizes, parents }
    }

    /// Adds an object's silhouette under each cut to `scores`, from the `sums` of its distances to the
    /// finest clusters. A merge averages two means, so the neighbour seldom has to be sought again.
    fn add_silhouettes(&self, object: usize, mut sums: Vec<f64>, scores: &mut [f64]) {
        let mut sizes = self.sizes.clone();
        let mut own = self.finest[object];
        let mut next = Neighbour::find(own, &sums, &sizes);
        let mut score = silhouette(sums[own], sizes[own], next.mean);
        for absorbed in (2..sizes.len()).rev() {
            scores[absorbed - 1] += score;
            let kept = self.parents[absorbed];
            sums[kept] += sums[absorbed];
            sizes[kept] += sizes[absorbed];
            let [own_merges, next_merges] =
                [own, next.cluster].map(|cluster| cluster == kept || cluster == absorbed);
            if own_merges {
                own = kept;
            }
            if next_merges {
                next = Neighbour { cluster: kept, mean: sums[kept] / sizes[kept], ..next };
                if own_merges || next.mean > next.bound {
                    next = Neighbour::find(own, &sums[..absorbed], &sizes);
                }
            }
            if own_merges || next_merges {
                score = silhouette(sums[own], sizes[own], next.mean);
            }
        }
        scores[0] += score;
    }
}
