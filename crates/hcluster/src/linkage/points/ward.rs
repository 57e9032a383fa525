//! Ward linkage in rounds: merge every pair of mutual nearest neighbours, then search again, in one
//! batch, for the clusters whose neighbour is gone. No other cluster's neighbour can have changed.

use cairnstat_linalg_core::{Control, Result};

use super::neighbours::Neighbours;
use crate::linkage::closest_pair::Watched;
use crate::linkage::{Link, STAGE};

pub(super) fn links(mut clusters: Neighbours, control: &Control) -> Result<Vec<Link>> {
    let count = clusters.centroids.count();
    let mut links = Vec::with_capacity(count - 1);
    let (mut nearest, mut heights) = (vec![(0, 0.0); count], vec![0.0f64; count]);
    // For each cluster, those whose nearest it is, or once was.
    let mut watchers: Vec<Vec<u32>> = vec![Vec::new(); count];
    let mut pending: Vec<usize> = (0..count).collect();
    let mut merged_in = vec![0; count];
    for round in 1.. {
        if links.len() == count - 1 {
            break;
        }
        control.step(STAGE, links.len(), count - 1)?;
        for (&cluster, found) in pending.iter().zip(clusters.nearest(&pending, control)?) {
            nearest[cluster] = found;
            watchers[found.0].push(cluster as u32);
        }
        let done = links.len();
        for &cluster in &pending {
            let (other, gap) = nearest[cluster];
            // With ties it is enough that the other has none nearer.
            if merged_in[cluster] < round && merged_in[other] < round && nearest[other].1 >= gap {
                let mut link = clusters.merge(cluster, other);
                // Rounding must not put a merge below those that made its parts.
                link.height = link.height.max(heights[cluster]).max(heights[other]);
                (heights[link.b], merged_in[cluster], merged_in[other]) =
                    (link.height, round, round);
                links.push(link);
            }
        }
        pending.clear();
        for &Link { a, b, .. } in &links[done..] {
            for part in [a, b] {
                let watching =
                    std::mem::take(&mut watchers[part]).into_iter().map(|watcher| watcher as usize);
                pending.extend(watching.filter(|&watcher| {
                    nearest[watcher].0 == part && clusters.centroids.is_live(watcher)
                }));
            }
            pending.push(b);
        }
        pending.sort_unstable();
        pending.dedup();
    }
    Ok(links)
}
