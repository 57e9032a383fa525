//! The nearest-neighbour chain, for reducible methods: follow nearest neighbours until two clusters
//! are each other's, and merge them. The rest of the chain stays valid. See Murtagh (1983) and
//! Müllner (2011).

use cairnstat_linalg_core::{Control, Result};

use super::matrix::ClusterMatrix;
use super::{Link, STAGE};

/// A chain of up to this many clusters costs less to find again than its rows cost to keep.
const SHORT_CHAIN: usize = 24;
/// A first step this many times as long as the last merge leads into another part of the data.
const FAR: f64 = 1.6;

pub(super) fn links(mut matrix: ClusterMatrix, control: &Control) -> Result<Vec<Link>> {
    let total = matrix.n() - 1;
    let mut links: Vec<Link> = Vec::with_capacity(total);
    // Each cluster on the chain, with its distance from the one before. The distances fall strictly.
    let mut chain: Vec<(usize, f64)> = Vec::new();
    while links.len() < total {
        control.step(STAGE, links.len(), total)?;
        let Some(&(tip, arrival)) = chain.last() else {
            // Going on from the newest cluster keeps few merged clusters, and so few rows, alive.
            chain.push((links.last().map_or_else(|| matrix.first(), |link| link.b), f64::INFINITY));
            continue;
        };
        matrix.prepare(tip, None)?;
        let (nearest, gap) = matrix.nearest(tip);
        // A distance that is measured again can round otherwise, and must not close a ring.
        let is_ring = || gap > arrival * (1.0 - 1e-9) && chain.iter().any(|link| link.0 == nearest);
        if gap < arrival && !is_ring() {
            chain.push((nearest, gap));
        } else {
            matrix.prepare(chain[chain.len() - 2].0, Some(tip))?;
            links.push(matrix.merge(tip, chain[chain.len() - 2].0));
            // A large cluster at the foot, reaching far, would send the chain all over the data and
            // leave many rows alive. A short chain is cheap to find again later.
            let strays = chain.len() <= SHORT_CHAIN && chain[1].1 > FAR * arrival;
            chain.truncate(if strays { 0 } else { chain.len() - 2 });
        }
    }
    Ok(links)
}
