//! Merges in order of distance, for centroid and median linkage, where a merge can bring clusters
//! closer and the chain does not apply.
//!
//! Each pair of clusters is watched by one of the two: a merged cluster watches all that existed
//! when it was made, and an object watches the objects after it. Those sets only shrink, so a
//! watcher's last nearest distance stays a lower bound, and is searched again only when it is least.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cairnstat_linalg_core::{Control, Result};

use super::{Link, STAGE};

/// The clusters that are left. Each goes by the index of one of its objects.
pub(super) trait Watched {
    /// For each index, the nearest object that it watches, and a measure that rises with distance.
    /// The measure is infinite if it watches none.
    fn first_sightings(&mut self, control: &Control) -> Result<Vec<(usize, f64)>>;

    /// The same for one cluster, now. It may look at more clusters than it has to.
    fn look(&mut self, watcher: usize) -> (usize, f64);

    /// Merges two clusters. The result goes by the link's `b`.
    fn merge(&mut self, one: usize, other: usize) -> Link;
}

/// What a watcher found, ordered by distance and then by index.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Sighting {
    /// Bits order as non-negative numbers do.
    gap_bits: u64,
    watcher: usize,
    nearest: usize,
    /// Merges done at the time.
    seen: usize,
}

pub(super) fn links(mut clusters: impl Watched, control: &Control) -> Result<Vec<Link>> {
    let sighting = |watcher, (nearest, gap): (usize, f64), seen| {
        gap.is_finite()
            .then(|| Reverse(Sighting { gap_bits: gap.abs().to_bits(), watcher, nearest, seen }))
    };
    let first_sightings = clusters.first_sightings(control)?;
    let n = first_sightings.len();
    let mut queue: BinaryHeap<_> = first_sightings
        .into_iter()
        .enumerate()
        .filter_map(|(i, found)| sighting(i, found, 0))
        .collect();
    // The last merge, counting from 1, that each index took part in.
    let (mut changed, mut links) = (vec![0; n], Vec::with_capacity(n - 1));
    while let Some(Reverse(Sighting { mut watcher, nearest, seen, .. })) = queue.pop() {
        control.step(STAGE, links.len(), n - 1)?;
        if changed[watcher] > seen {
            continue;
        }
        if changed[nearest] <= seen {
            let link = clusters.merge(watcher, nearest);
            links.push(link);
            (changed[link.a], changed[link.b], watcher) = (links.len(), links.len(), link.b);
        }
        queue.extend(sighting(watcher, clusters.look(watcher), links.len()));
    }
    Ok(links)
}
