//! The first merges of a reducible method, without a working copy of the matrix.
//!
//! Most merges join near neighbours. So each object lists its few nearest, with a bound on the rest,
//! and every merge that those lists can prove is made from them. One more pass then gives the
//! distances between the clusters, in a matrix that is about a tenth as large.

mod clusters;
mod neighbours;
mod pass;

use cairnstat_linalg_core::{Control, Distances, ErrorKind, Result};

use self::clusters::{Clusters, Formula};
use super::matrix::ClusterMatrix;
use super::{Link, Method, chain};

/// The fewest objects that repay the passes.
pub(super) const FEWEST: usize = 1200;
/// With more clusters left than this share, their matrices would outgrow one copy of the input.
const MOST_LEFT: f64 = 0.65;

/// Every link, or `None` if the lists prove too few. That is so in many dimensions, where a few
/// objects are everyone's neighbours.
pub(super) fn links(
    distances: &Distances,
    method: Method,
    control: &Control,
) -> Result<Option<Vec<Link>>> {
    let Some(formula) = Formula::of(method) else { return Ok(None) };
    if !neighbours::are_mutual(distances) {
        return Ok(None);
    }
    let Some(lists) = neighbours::lists(distances, control)? else { return Ok(None) };
    let mut clusters = Clusters::new(distances, formula, lists);
    let mut links = clusters.merge_proven(control)?;
    let leaders = clusters.leaders();
    if leaders.len() as f64 > MOST_LEFT * distances.n() as f64 {
        return Ok(None);
    }
    let between = match pass::contract(&clusters, &leaders, control) {
        Err(error) if error.kind() == ErrorKind::TooLarge => return Ok(None),
        between => between?,
    };
    let sizes = leaders.iter().map(|&leader| clusters.members[leader].len() as f64);
    let rest = chain::links(
        ClusterMatrix::new((&between).into(), method, control)?.with_sizes(sizes),
        control,
    )?;
    links.extend(rest.into_iter().map(|link| Link {
        a: leaders[link.a],
        b: leaders[link.b],
        ..link
    }));

    // Rounding must not put a merge below those that made its parts.
    let mut heights = vec![0.0; distances.n()];
    for link in &mut links {
        link.height = link.height.max(heights[link.a]).max(heights[link.b]);
        (heights[link.a], heights[link.b]) = (link.height, link.height);
    }
    Ok(Some(links))
}
