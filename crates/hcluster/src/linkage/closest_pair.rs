//! Merges in order of distance, for centroid and median linkage, where a merge can bring clusters
//! closer and the chain does not apply.
//!
//! Each pair of clusters is watched by one of the two: a merged cluster watches all that existed
//! when it was made, and an object watches the objects after it. Those sets only shrink, so a
//! watcher's last nearest distance stays a lower bound, and is searched again only when it is least.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cairnstat_linalg_core::{Control, Result, parallel, triangle};

use super::matrix::ClusterMatrix;
use super::scan::{CLOSED, OPEN};
use super::{Link, STAGE};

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

pub(super) fn links(mut matrix: ClusterMatrix, control: &Control) -> Result<Vec<Link>> {
    let n = matrix.n();
    let mut links = Vec::with_capacity(n - 1);
    let mut unmerged = vec![OPEN; n];
    // The last merge, counting from 1, that each index took part in.
    let mut changed = vec![0; n];
    let sighting = |watcher, (nearest, gap): (usize, f64), seen| {
        gap.is_finite()
            .then(|| Reverse(Sighting { gap_bits: gap.abs().to_bits(), watcher, nearest, seen }))
    };
    let first_sightings =
        parallel::map(triangle::pair_count(n) / 4, parallel::ranges(n, 64), |objects| {
            objects
                .filter_map(|i| sighting(i, matrix.nearest_later_object(i, &unmerged), 0))
                .collect::<Vec<_>>()
        });
    let mut queue: BinaryHeap<_> = first_sightings.into_iter().flatten().collect();
    while let Some(Reverse(Sighting { mut watcher, nearest, seen, .. })) = queue.pop() {
        control.step(STAGE, links.len(), n - 1)?;
        if changed[watcher] > seen {
            continue;
        }
        if changed[nearest] <= seen {
            let link = matrix.merge(watcher, nearest);
            links.push(link);
            for index in [link.a, link.b] {
                (changed[index], unmerged[index]) = (links.len(), CLOSED);
            }
            watcher = link.b;
        }
        let found = match changed[watcher] {
            0 => matrix.nearest_later_object(watcher, &unmerged),
            _ => matrix.nearest(watcher),
        };
        queue.extend(sighting(watcher, found, links.len()));
    }
    Ok(links)
}
