//! The first merges of a reducible method, without a working copy of the matrix.
//!
//! Most merges join near neighbours. So each object lists its few nearest, with a bound on the rest,
//! and every merge that those lists can prove is made from them. One more pass then gives the
//! distances between the clusters, in a matrix that is about a tenth as large.

mod neighbours;
mod pass;
mod source;

use cairnstat_linalg_core::{Control, Distances, ErrorKind, Result};

use self::source::InMatrix;
use super::engine::{Engine, Formula, Groups, List, Partition};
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
    let n = distances.n();
    let mut source = InMatrix::new(distances, formula);
    let mut partition = Partition::new(vec![1; n], method);
    let mut engine = Engine::new(&mut partition, formula);
    for (object, (bound, neighbours)) in (0..).zip(lists) {
        let working = neighbours.into_iter().map(|(other, gap)| (other, source.rule.working(gap)));
        let list = List::new(source.rule.working(bound), working, true, engine.partition);
        engine.give(object, list);
    }
    engine.merge_proven(&mut source, false, control)?;
    if partition.count() as f64 > MOST_LEFT * n as f64 {
        return Ok(None);
    }
    let mut clusters = partition.clusters();
    clusters.sort_by_cached_key(|&cluster| partition.members(cluster).min());
    let groups = Groups::new(&partition, clusters);
    let between = match pass::contract(&source, &partition, &groups, control) {
        Err(error) if error.kind() == ErrorKind::TooLarge => return Ok(None),
        between => between?,
    };
    let sizes = groups.clusters.iter().map(|&cluster| partition.size(cluster).into());
    let matrix = ClusterMatrix::new((&between).into(), method, control)?;
    let rest = chain::links(matrix.with_sizes(sizes), control)?;
    Ok(Some(partition.finished(&groups.clusters, rest, |a, b| Some(distances.get(a, b)))))
}
