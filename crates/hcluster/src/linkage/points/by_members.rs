//! Complete, average and weighted linkage where a gap takes the distances between all members.
//!
//! Near clusters merge first, from a k-d tree or from the lists of a sweep over all pairs. Once the
//! clusters are few, one more sweep gives the matrix between them. If lists stop proving merges before
//! that, the chain works on the rows of that matrix that it needs.

use cairnstat_linalg_core::kd_tree::KdTree;
use cairnstat_linalg_core::{
    Buffer, Control, Distances, Embedded, Error, Form, Result, Storage, parallel, triangle,
};

use super::centre_tree::CentreTree;
use super::centres::Centres;
use super::farthest::{Boxes, Stack};
use super::shortlist::{Shortlist, Take};
use super::totals::{self, Band, Totals};
use super::{Limits, SCREENING, screening};
use crate::linkage::engine::{Engine, Formula, Groups, List, Partition, Source};
use crate::linkage::matrix::{ClusterMatrix, Measurer};
use crate::linkage::{CONTRACTING, Fold, Link, Method, chain};

/// A sweep that leaves more of the clusters than this is not tried again in the same way.
const MOST_LEFT: f64 = 0.9;
/// One that leaves more than this was held up by a few stuck clusters.
const GOOD_LEFT: f64 = 0.5;
/// Stuck clusters get new lists for one row in this many at a time.
const RELISTED: usize = 32;
/// A list in the first sweep has one neighbour for this many rows. Two sweeps then leave a sixth of them.
const ROWS_PER_LISTED: usize = 800;
/// Lists grow no further than this in all, which takes about 700 MB.
const MOST_LISTED: usize = 12_800_000;
/// With means, the tree stops at clusters of this many rows. A gap then costs more than its share of a sweep.
const TREE_SIZE: usize = 32;

pub(super) struct ByMembers<'a> {
    totals: Totals<'a>,
    method: Method,
    formula: Formula,
    limits: Limits,
}

impl<'a> ByMembers<'a> {
    pub(super) fn new(
        rows: &'a Embedded<'a>,
        method: Method,
        formula: Formula,
        limits: Limits,
        control: &'a Control<'a>,
    ) -> Self {
        let totals = Totals { rows, fold: Fold::of(formula), band: limits.band, control };
        Self { totals, method, formula, limits }
    }

    /// Makes the merges that a k-d tree over the rows is quick for. None has been made yet.
    pub(super) fn merge_in_tree(&self, partition: &mut Partition, tree: KdTree) -> Result<()> {
        let Totals { rows, control, .. } = self.totals;
        let is_complete = self.formula == Formula::Complete;
        let sizes = (0..rows.n() as u32).map(|object| partition.size(object));
        // A greatest square is at least the mean one. A mean distance is at least that between the centres.
        let centres = Centres::new(rows, sizes, self.method, is_complete, control.level());
        let mut source = InTree {
            totals: self.totals,
            tree: CentreTree::new(tree, &centres),
            centres,
            boxes: rows
                .plain()
                .filter(|_| is_complete)
                .map(|plain| Boxes::new(plain, rows.width())),
            fewest: if is_complete {
                1
            } else {
                (rows.n() / TREE_SIZE).min(self.limits.matrix / 2)
            },
        };
        Engine::new(partition, self.formula).merge_proven(&mut source, false, control)
    }

    /// Makes the rest of the merges, and gives every link.
    pub(super) fn links(mut self, mut partition: Partition) -> Result<Vec<Link>> {
        let control = self.totals.control;
        let mut are_exact = self.totals.rows.form() == Form::Other;
        while partition.count() > self.limits.matrix {
            let before = partition.count();
            let groups = totals::largest_first(&partition, |_| true);
            let lists = self.totals.lists(&groups, self.listed(&partition), are_exact)?;
            let mut engine = Engine::new(&mut partition, self.formula);
            give(&mut engine, &groups.clusters, lists, &groups, are_exact);
            engine.merge_proven(&mut self, false, control)?;
            let left = engine.partition.count() as f64 / before as f64;
            if left > GOOD_LEFT {
                // A product takes half the time of an exact sweep.
                let worth =
                    if are_exact { 1.0 - MOST_LEFT } else { 2.0 * (1.0 - left.min(MOST_LEFT)) };
                self.relist(&mut engine, worth)?;
            }
            if partition.count() as f64 > MOST_LEFT * before as f64
                && std::mem::replace(&mut are_exact, true)
            {
                break;
            }
        }
        if partition.count() == 1 {
            return Ok(self.finished(partition, &[], Vec::new()));
        }
        let groups = totals::largest_first(&partition, |_| true);
        let sizes =
            Vec::from_iter(groups.clusters.iter().map(|&cluster| partition.size(cluster).into()));
        let rest = if groups.count() <= self.limits.matrix {
            let matrix = ClusterMatrix::new(self.matrix(&groups)?, self.method, control)?;
            chain::links(matrix.with_sizes(sizes), control)?
        } else {
            let clusters = groups.clusters.clone();
            let mut rows = Rows { totals: self.totals, partition: partition.clone(), clusters };
            let matrix = ClusterMatrix::measured(
                groups.count(),
                &mut rows,
                self.limits.matrix,
                self.method,
                control,
            )?;
            chain::links(matrix.with_sizes(sizes), control)?
        };
        Ok(self.finished(partition, &groups.clusters, rest))
    }

    fn finished(&self, partition: Partition, clusters: &[u32], rest: Vec<Link>) -> Vec<Link> {
        let Totals { rows, control, .. } = self.totals;
        let is_mean = matches!(self.formula, Formula::Average | Formula::Weighted);
        partition.finished(clusters, rest, |a, b| {
            is_mean.then(|| rows.distance(a as u32, b as u32, control.level()))
        })
    }

    /// Where all clusters lead to a few that are stuck, new lists for just those are far cheaper than a
    /// sweep of all. This gives them for as long as they merge more than the share `worth` of the
    /// clusters in the time of an exact sweep.
    fn relist(&mut self, engine: &mut Engine, worth: f64) -> Result<()> {
        let (n, mut credit) = (engine.partition.n(), 0.0);
        while engine.partition.count() > self.limits.matrix {
            let (before, mut stuck, mut members) = (engine.partition.count(), engine.stuck(), 0);
            stuck.retain(|&cluster| {
                let is_taken = members <= n / RELISTED;
                // A hub is of no use without its neighbours, so it counts for half at most.
                members += engine.partition.members(cluster).take(n / RELISTED / 2 + 1).count();
                is_taken
            });
            let some = Groups::new(engine.partition, stuck);
            let all = totals::largest_first(engine.partition, |_| true);
            let lists = self.totals.lists_of(&some, &all, 2 * self.listed(engine.partition))?;
            give(engine, &some.clusters, lists, &all, true);
            let control = self.totals.control;
            engine.merge_proven(self, false, control)?;
            let merged = 1.0 - engine.partition.count() as f64 / before as f64;
            let sweeps = 2.0 * some.members.len() as f64 / n as f64;
            credit = credit / 2.0 + merged - worth * sweeps;
            if credit <= 0.0 || some.count() == 0 {
                break;
            }
        }
        Ok(())
    }

    /// Lists are cheap beside a sweep of many rows, and longer ones prove more. So they grow with the
    /// rows, and as the clusters become fewer.
    fn listed(&self, partition: &Partition) -> usize {
        let (n, count) = (partition.n(), partition.count());
        let entries = (n / ROWS_PER_LISTED * n).min(MOST_LISTED).max(self.limits.listed * n);
        (entries / count).min(count / 16).max(self.limits.listed)
    }

    /// The gaps between all `groups`.
    fn matrix(&self, groups: &Groups) -> Result<Distances<'static>> {
        let (count, control) = (groups.count(), self.totals.control);
        let mut gaps = Buffer::zeros(triangle::pair_count(count), CONTRACTING)?;
        let bands = groups.bands(self.limits.band);
        let pieces =
            triangle::split_mut(count, &mut gaps, bands.iter().cloned()).into_iter().enumerate();
        let work = groups.members.len().pow(2);
        let blocks =
            screening::may_pay(&self.totals, count).then(|| self.totals.blocks(groups, &bands));
        let stage = if blocks.is_some() { SCREENING } else { CONTRACTING };
        let filled = parallel::map_stage(control, stage, work, pieces, |(k, (rows, gaps))| {
            // Later groups are smaller, so once screening has not paid, it would not again.
            let mut blocks = blocks.as_ref();
            for columns in &bands[k + usize::from(rows.len() == 1)..] {
                let bands = [&rows, columns].map(|band| Band(groups, band.clone()));
                let take: Take = &mut |i, j, found| {
                    let (row, column) = (rows.start + i, columns.start + j);
                    let skipped = (row + 1).saturating_sub(column);
                    if skipped < found.len() {
                        let start = triangle::position(count, row, column + skipped)
                            - triangle::row_start(count, rows.start);
                        gaps[start..][..found.len() - skipped].copy_from_slice(&found[skipped..]);
                    }
                };
                if let Some(own) = blocks
                    && screening::measure(&self.totals, own, bands.each_ref(), take)?
                {
                    continue;
                }
                blocks = None;
                self.totals.measure(&bands[0], &bands[1], take)?;
            }
            Ok(())
        })?;
        filled.into_iter().collect::<Result<()>>()?;
        Distances::condensed_with(Storage::Owned(gaps), control)
            .map_err(|_| Error::overflow("a distance"))
    }
}

/// Gives `clusters` their `lists`, which are of positions among `all`.
fn give(
    engine: &mut Engine,
    clusters: &[u32],
    lists: Vec<Shortlist>,
    all: &Groups,
    are_exact: bool,
) {
    for (&cluster, (bound, list)) in clusters.iter().zip(lists) {
        let named = list.into_iter().map(|(group, gap)| (all.clusters[group as usize], gap));
        let list = List::new(bound, named, are_exact, engine.partition);
        engine.give(cluster, list);
    }
}

impl Source for ByMembers<'_> {
    fn effort(&self) -> usize {
        1024 + 32 * self.totals.rows.width()
    }

    fn measure(&self, partition: &Partition, one: u32, other: u32) -> Result<Option<f64>> {
        // A sweep measures each row against half of all. Many gaps dearer than this would outweigh it.
        let pairs = partition.size(one) as usize * partition.size(other) as usize;
        let is_cheap = pairs <= (partition.n() / 64).max(16)
            || partition.is_alone(one) && partition.is_alone(other);
        is_cheap.then(|| self.totals.gap(partition, one, other)).transpose()
    }

    fn expect(&self, partition: &Partition, _: u32, other: u32) {
        partition.members(other).take(4).for_each(|member| self.totals.rows.prefetch(member));
    }

    fn merge(&mut self, _: &Partition, _: [u32; 2], gap: f64) -> f64 {
        gap
    }

    /// Among larger clusters, the matrix merges more quickly than lists do.
    fn goes_on(&mut self, partition: &Partition) -> bool {
        partition.count() > self.limits.matrix.min(partition.n() / 4)
    }
}

/// Searches in a k-d tree. Its gaps are squared distances between the rows.
struct InTree<'a> {
    totals: Totals<'a>,
    centres: Centres<'a>,
    tree: CentreTree,
    /// For complete linkage.
    boxes: Option<Boxes<'a>>,
    /// The number of clusters at which it stops.
    fewest: usize,
}

impl Source for InTree<'_> {
    fn effort(&self) -> usize {
        2048
    }

    fn measure(&self, _: &Partition, _: u32, _: u32) -> Result<Option<f64>> {
        Ok(None)
    }

    fn nearest(&self, partition: &Partition, cluster: u32) -> Result<Option<(u32, f64)>> {
        let (mut stack, mut failure) = (Stack::new(), Ok(()));
        let unit = self.totals.rows.form().distance(1.0);
        let found =
            self.tree.nearest(&self.centres, cluster, |other, bound, limit| match &self.boxes {
                _ if partition.is_alone(cluster) && partition.is_alone(other) => bound,
                Some(boxes) => boxes.farthest(cluster, other, limit, &mut stack),
                None => {
                    let gap = self.totals.gap(partition, cluster, other);
                    gap.map(|gap| (gap / unit).powi(2)).unwrap_or_else(|error| {
                        failure = Err(error);
                        0.0
                    })
                }
            });
        failure?;
        if found.1.is_finite() { Ok(Some(found)) } else { Err(Error::overflow("a distance")) }
    }

    fn merge(&mut self, _: &Partition, clusters: [u32; 2], gap: f64) -> f64 {
        self.centres.merge(clusters);
        self.tree.merge(&self.centres, clusters);
        self.boxes.iter_mut().for_each(|boxes| boxes.merge(clusters));
        self.totals.rows.form().distance(gap)
    }

    fn goes_on(&mut self, partition: &Partition) -> bool {
        partition.count() > self.fewest && self.tree.refresh(&self.centres)
    }
}

/// Measures the rows that the chain asks for. That knows a cluster by its position in `clusters`.
struct Rows<'a> {
    totals: Totals<'a>,
    partition: Partition,
    clusters: Vec<u32>,
}

impl Measurer for Rows<'_> {
    fn measure(&self, from: &[u32], to: &[u32]) -> Result<Vec<Vec<f64>>> {
        let [from, to] = [from, to].map(|positions| {
            Groups::new(
                &self.partition,
                positions.iter().map(|&k| self.clusters[k as usize]).collect(),
            )
        });
        let pieces = to.bands(self.totals.band);
        let work = from.members.len() * to.members.len();
        let parts = parallel::map(work, pieces, |columns| {
            let mut part = vec![vec![0.0; columns.len()]; from.count()];
            for rows in from.bands(self.totals.band) {
                let bands = (Band(&from, rows.clone()), Band(&to, columns.clone()));
                self.totals.measure(&bands.0, &bands.1, &mut |i, j, gaps| {
                    part[rows.start + i][j..][..gaps.len()].copy_from_slice(gaps)
                })?;
            }
            let are_finite =
                part.iter().all(|gaps| cairnstat_linalg_core::stats::finite_range(gaps).is_ok());
            if are_finite { Ok(part) } else { Err(Error::overflow("a distance")) }
        });
        let parts = parts.into_iter().collect::<Result<Vec<_>>>()?;
        Ok((0..from.count())
            .map(|i| Vec::from_iter(parts.iter().map(|part| &part[i][..])).concat())
            .collect())
    }

    fn merge(&mut self, absorbed: usize, kept: usize) {
        let clusters =
            self.partition.kept_and_absorbed(self.clusters[absorbed], self.clusters[kept]);
        self.partition.merge(clusters, 0.0);
        self.clusters[kept] = clusters[0];
    }
}
