//! Rousseeuw's (1987) silhouettes: how much closer each object is to its own cluster than to the next.

use cairnstat_linalg_core::{Control, Error, Result};

use super::Pairs;
use super::sums::{self, totals};
use crate::union_find::number_by_first_appearance;

/// Each object's silhouette, from -1 to 1, for any numbering of 2 or more `clusters`. An object that
/// is alone in its cluster has 0.
///
/// Takes `O(n^2)` time and linear memory. From points under a cosine or a correlation, the time is that
/// of measuring each object against each cluster. From Rousseeuw (1987), *Silhouettes: a graphical aid to the
/// interpretation and validation of cluster analysis*.
///
/// ```
/// use cairnstat_hcluster::{Distances, silhouettes};
///
/// let line = [0.0, 1.0, 10.0, 12.0];
/// let distances = Distances::from_fn(4, |i, j| line[j] - line[i])?;
/// // The first is 1 from its own cluster, and on average 11 from the other.
/// assert_eq!(silhouettes(&distances, &[0, 0, 1, 1])?[0], 10.0 / 11.0);
/// # Ok::<(), cairnstat_hcluster::Error>(())
/// ```
///
/// # Errors
///
/// [`ErrorKind::Setting`](crate::ErrorKind::Setting) unless `clusters` puts each object in one of 2 or more.
pub fn silhouettes<'a>(distances: impl Into<Pairs<'a>>, clusters: &[usize]) -> Result<Vec<f64>> {
    silhouettes_with(distances, clusters, &Control::default())
}

/// [`silhouettes`] with progress and cancellation.
pub fn silhouettes_with<'a>(
    distances: impl Into<Pairs<'a>>,
    clusters: &[usize],
    control: &Control,
) -> Result<Vec<f64>> {
    let distances = distances.into();
    let mut names = clusters.to_vec();
    names.sort_unstable();
    names.dedup();
    if clusters.len() != distances.n() || names.len() < 2 {
        let problem = format!(
            "there are {} clusters, of {} objects out of {}",
            names.len(),
            clusters.len(),
            distances.n()
        );
        let remedy = "put every object in one of 2 or more clusters";
        return Err(Error::setting("clusters", problem, remedy));
    }
    let clusters = number_by_first_appearance(
        clusters.iter().map(|name| names.partition_point(|other| other < name)),
        names.len(),
    );
    let sizes = totals(&clusters, names.len(), std::iter::repeat(1.0));
    let of_object = |found: &mut Vec<f64>, i: usize, sums: Vec<f64>| {
        let own = clusters[i];
        found.push(silhouette(sums[own], sizes[own], Neighbour::find(own, &sums, &sizes).mean));
    };
    Ok(sums::fold(distances, &clusters, sizes.len(), control, of_object)?.concat())
}

/// The cluster that an object is nearest to on average, apart from its own.
pub(super) struct Neighbour {
    pub(super) cluster: usize,
    pub(super) mean: f64,
    /// No third cluster is nearer than this.
    pub(super) bound: f64,
}

impl Neighbour {
    pub(super) fn find(own: usize, sums: &[f64], sizes: &[f64]) -> Self {
        let mut found = Self { cluster: own, mean: f64::INFINITY, bound: f64::INFINITY };
        for cluster in (0..sums.len()).filter(|&cluster| cluster != own) {
            let mean = sums[cluster] / sizes[cluster];
            if mean < found.mean {
                found = Self { cluster, mean, bound: found.mean };
            } else if mean < found.bound {
                found.bound = mean;
            }
        }
        found
    }
}

/// From the sum of an object's distances within its cluster of `size`, and their mean to the `next`.
pub(super) fn silhouette(sum: f64, size: f64, next: f64) -> f64 {
    let within = sum / (size - 1.0);
    if size == 1.0 || within == next { 0.0 } else { (next - within) / next.max(within) }
}
