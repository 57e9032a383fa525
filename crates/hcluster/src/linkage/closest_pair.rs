//! Merges in order of distance, for centroid and median linkage, where a merge can bring clusters
//! closer and the chain does not apply. It is a form of the generic algorithm of Müllner (2011): a
//! priority queue of nearest-neighbour candidates, whose distances are lower bounds.
//!
//! Each pair of clusters belongs to one of the two: a merged cluster has its pairs with all that
//! existed when it was made, and an object those with the objects after it. These sets only shrink,
//! so a candidate's distance stays a lower bound, and is searched again only when it is the least.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cairnstat_linalg_core::{Control, Result};

use super::{Link, STAGE};

/// The clusters that are left. Each goes by the index of one of its objects.
pub(super) trait ActiveClusters {
    /// For each object, the nearest among its pairs, and a measure that rises with distance. The
    /// measure is infinite if it has no pairs.
    fn all_nearest_neighbours(&mut self, control: &Control) -> Result<Vec<(usize, f64)>>;

    /// The same for one cluster, now. It may search more pairs than are its own.
    fn nearest_neighbour(&mut self, cluster: usize) -> (usize, f64);

    /// Merges two clusters. The result goes by the link's `b`.
    fn merge(&mut self, one: usize, other: usize) -> Link;
}

/// A cluster's nearest neighbour when it last searched, ordered by distance and then by index.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    /// Bits order as non-negative numbers do.
    gap_bits: u64,
    cluster: usize,
    nearest: usize,
    /// The number of merges before the search.
    found_at: usize,
}

impl Candidate {
    /// An entry for the queue, unless the search found nothing.
    fn entry(
        cluster: usize,
        (nearest, gap): (usize, f64),
        found_at: usize,
    ) -> Option<Reverse<Self>> {
        let gap_bits = gap.abs().to_bits();
        gap.is_finite().then_some(Reverse(Self { gap_bits, cluster, nearest, found_at }))
    }
}

pub(super) fn links(mut clusters: impl ActiveClusters, control: &Control) -> Result<Vec<Link>> {
    let neighbours = clusters.all_nearest_neighbours(control)?;
    let n = neighbours.len();
    let entry = |(object, found)| Candidate::entry(object, found, 0);
    let mut queue: BinaryHeap<_> = neighbours.into_iter().enumerate().filter_map(entry).collect();
    // The last merge, counting from 1, that each index took part in.
    let mut changed_at = vec![0; n];
    let mut links = Vec::with_capacity(n - 1);
    while let Some(Reverse(Candidate { mut cluster, nearest, found_at, .. })) = queue.pop() {
        control.step(STAGE, links.len(), n - 1)?;
        if changed_at[cluster] > found_at {
            continue;
        }
        // If neither has changed, the least bound is exact, and so this is a closest pair.
        if changed_at[nearest] <= found_at {
            let link = clusters.merge(cluster, nearest);
            links.push(link);
            changed_at[link.a] = links.len();
            changed_at[link.b] = links.len();
            cluster = link.b;
        }
        queue.extend(Candidate::entry(cluster, clusters.nearest_neighbour(cluster), links.len()));
    }
    Ok(links)
}
