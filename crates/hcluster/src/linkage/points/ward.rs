//! Ward linkage in rounds: search for the nearest neighbours of a batch of clusters, and merge the
//! pairs that are each other's.
//!
//! A merge never brings clusters closer, so a cluster needs a new search only when it or its
//! neighbour has merged, and its old gap is a lower bound. Those with the lowest bounds go first:
//! the others would often lose their new neighbour again before their turn to merge.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cairnstat_linalg_core::{Control, Result};

use super::neighbours::Neighbours;
use crate::linkage::closest_pair::ActiveClusters;
use crate::linkage::{Link, STAGE};

/// In place of a neighbour: it is not known.
const UNKNOWN: usize = usize::MAX;
const FEW_MERGES: usize = 8;

pub(super) fn links(mut clusters: Neighbours, control: &Control) -> Result<Vec<Link>> {
    let count = clusters.centroids.count();
    let mut links = Vec::with_capacity(count - 1);
    let (mut nearest, mut heights) = (vec![(UNKNOWN, 0.0); count], vec![0.0f64; count]);
    // For each cluster, those whose nearest it is, or once was.
    let mut watchers: Vec<Vec<u32>> = vec![Vec::new(); count];
    let mut batch: Vec<usize> = (0..count).collect();
    let mut waiting = BinaryHeap::new();
    while links.len() < count - 1 {
        let before = links.len();
        control.step(STAGE, before, count - 1)?;
        for (&cluster, found) in batch.iter().zip(clusters.nearest(&batch, control)?) {
            nearest[cluster] = found;
            watchers[found.0].push(cluster as u32);
        }
        for &cluster in &batch {
            let (other, gap) = nearest[cluster];
            // With ties it is enough that the other has none nearer.
            if other == UNKNOWN || nearest[other].1 < gap {
                continue;
            }
            let mut link = clusters.merge(cluster, other);
            // Rounding must not put a merge below those that made its parts.
            link.height = link.height.max(heights[cluster]).max(heights[other]);
            (heights[link.b], nearest[link.a], nearest[link.b]) =
                (link.height, (UNKNOWN, gap), (UNKNOWN, gap));
            waiting.push(Reverse((gap.to_bits(), link.b)));
            for part in [link.a, link.b] {
                for watcher in
                    std::mem::take(&mut watchers[part]).into_iter().map(|watcher| watcher as usize)
                {
                    if nearest[watcher].0 == part {
                        nearest[watcher].0 = UNKNOWN;
                        waiting.push(Reverse((nearest[watcher].1.to_bits(), watcher)));
                    }
                }
            }
            links.push(link);
        }
        let size = clusters.batch_size(waiting.len());
        // When merges come one by one, as along sorted data, large clusters would search after each.
        let lowest = waiting.peek().map_or(0.0, |&Reverse((bits, _))| f64::from_bits(bits));
        let limit = if links.len() - before < FEW_MERGES { 2.0 * lowest } else { f64::INFINITY };
        batch.clear();
        while let Some(&Reverse((bits, cluster))) = waiting.peek()
            && batch.len() < size
            && bits <= limit.to_bits()
        {
            batch.push(cluster);
            waiting.pop();
        }
        batch.retain(|&cluster| clusters.centroids.is_live(cluster));
        batch.sort_unstable();
        batch.dedup();
    }
    Ok(links)
}
