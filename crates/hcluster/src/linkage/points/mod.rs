//! Linkage straight from points, in linear memory and a bounded working set.

mod boruvka;
mod by_centres;
mod by_members;
mod centre_tree;
mod centres;
mod distinct;
mod farthest;
mod frame;
mod prim;
mod product;
mod pruning;
mod screening;
mod shortlist;
mod spanning;
mod sweep;
#[cfg(test)]
mod tests;
mod totals;

use cairnstat_linalg_core::kd_tree::KdTree;
use cairnstat_linalg_core::{Control, Embedded, Form, Result, ensure_memory, ensure_values};

use self::by_centres::ByCentres;
use self::by_members::ByMembers;
use self::distinct::Distinct;
use super::engine::{Formula, Partition};
use super::{Link, Method, STAGE};

const BOUNDING: &str = "bounds on the nearest neighbours";
const MEASURING: &str = "the nearest neighbours";
const SCREENING: &str = "the farthest members of clusters";
const RELISTING: &str = "more neighbours";

/// The sizes at which the work changes its form.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    /// The most clusters whose matrix is stored.
    matrix: usize,
    /// Up to this many rows, the whole matrix is quicker than lists.
    pub(super) few: usize,
    /// The rows that are worked on together.
    band: usize,
    /// The neighbours that a cluster lists.
    listed: usize,
}

impl Limits {
    /// The matrix takes 1 GiB. A band is long enough to repay preparing its rows, and is whole tiles.
    pub(super) const USUAL: Self = Self { matrix: 16_384, few: 1000, band: 960, listed: 32 };

    /// With a matrix that leaves room for as much again.
    fn within_memory(mut self, n: usize) -> Self {
        while ensure_values(self.matrix.min(n), self.matrix.min(n), STAGE).is_err() {
            self.matrix /= 2;
        }
        self
    }
}

/// Every link, or `None` where it is quicker to make the whole matrix, and that is within the limit.
pub(super) fn links(
    rows: Embedded,
    method: Method,
    limits: Limits,
    control: &Control,
) -> Result<Option<Vec<Link>>> {
    // The rows in `f32`, the offsets of up to half as many centres, and what each cluster keeps.
    ensure_memory(rows.n() as u128 * (8 * rows.width() as u128 + 300), STAGE)?;
    if method == Method::Single {
        if !Distinct::pays(&rows, limits, control)? {
            return single(&rows, limits, control).map(Some);
        }
        let Distinct { objects, mut links, .. } = Distinct::of(&rows, control)?;
        let merges = single(&rows.choosing(&objects), limits, control)?;
        links.extend(merges.into_iter().map(|link| link.renamed(&objects)));
        return Ok(Some(links));
    }
    let limits = limits.within_memory(rows.n());
    let is_few = rows.n() <= limits.matrix;
    if is_few && rows.form() == Form::Other {
        return Ok(None);
    }
    let has_centres = match method {
        Method::Single | Method::Complete => false,
        Method::Average | Method::Weighted => matches!(rows.form(), Form::Square(_)),
        Method::Ward | Method::Centroid | Method::Median => true,
    };
    let Distinct { mut objects, counts, mut links } = Distinct::of(&rows, control)?;
    let mostly_repeat = links.len() >= objects.len();
    let matrix_wins = is_few && !mostly_repeat && (!has_centres || rows.n() <= limits.few);
    let mut tree = planted(&rows, &objects, control).map(|(_, tree)| tree);
    let rows = match &mut tree {
        // Numbered in the tree's order, neighbours in space are neighbours in memory.
        Some(tree) => {
            let order = std::mem::replace(&mut tree.order, (0..objects.len() as u32).collect());
            objects = order.into_iter().map(|point| objects[point as usize]).collect();
            rows.copied(&objects, control.level())
        }
        None if matrix_wins => return Ok(None),
        None => rows.choosing(&objects),
    };
    let sizes = objects.iter().map(|&object| counts[object as usize]);
    let merges = match Formula::of(method) {
        None => {
            ByCentres::new(&rows, tree, sizes, method, limits, control).closest_pairs(control)?
        }
        Some(formula) => {
            let mut partition = Partition::new(sizes.clone().collect(), method);
            let members = ByMembers::new(&rows, method, formula, limits, control);
            if has_centres {
                let centres = ByCentres::new(&rows, tree, sizes, method, limits, control);
                centres.merge_all(&mut partition, formula, control)?;
            } else if let Some(tree) = tree {
                members.merge_in_tree(&mut partition, tree)?;
            }
            members.links(partition)?
        }
    };
    links.extend(merges.into_iter().map(|link| link.renamed(&objects)));
    Ok(Some(links))
}

fn single(rows: &Embedded, limits: Limits, control: &Control) -> Result<Vec<Link>> {
    let (all, dims) = (Vec::from_iter(0..rows.n() as u32), rows.width());
    let squared = if rows.form() != Form::Other && prim::suits(rows.n(), dims) {
        control.step(STAGE, 0, rows.n())?;
        Some(prim::links(plain(&rows.copied(&all, control.level())), dims, control.level()))
    } else if let Some((copy, tree)) = planted(rows, &all, control) {
        boruvka::links(tree, plain(&copy), dims, control)?
    } else {
        None
    };
    let Some(mut links) = squared else { return spanning::links(rows, limits, control) };
    links.iter_mut().for_each(|link| link.height = rows.form().distance(link.height));
    Ok(links)
}

/// A copy of the rows of `objects` and a k-d tree over it, if that rules out nearly all in a search.
fn planted(
    rows: &Embedded,
    objects: &[u32],
    control: &Control,
) -> Option<(Embedded<'static>, KdTree)> {
    const SAMPLE: usize = 1024;
    let dims = rows.width();
    let plant = |objects: &[u32]| {
        let copy = rows.copied(objects, control.level());
        let tree = KdTree::new(plain(&copy), dims, pruning::LEAF);
        (copy, tree)
    };
    if rows.form() == Form::Other {
        return None;
    }
    // A sample tells most hopeless cases, and spares a copy of many long rows.
    if dims > pruning::FEW_DIMS && objects.len() > 2 * SAMPLE {
        let (copy, tree) =
            plant(&Vec::from_iter(objects.iter().copied().step_by(objects.len() / SAMPLE)));
        if !pruning::may_prune_more(&tree, plain(&copy)) {
            return None;
        }
    }
    Some(plant(objects))
        .filter(|(copy, tree)| dims <= pruning::FEW_DIMS || pruning::prunes_well(tree, plain(copy)))
}

fn plain<'a>(copy: &'a Embedded) -> &'a [f64] {
    copy.plain().expect("a copy is plain")
}
