//! Linkage where a cluster is one point: Ward, centroid and median, and average and weighted linkage of
//! squared distances. One minus a cosine or a correlation is half the square between rows of length 1.

use cairnstat_linalg_core::kd_tree::KdTree;
use cairnstat_linalg_core::{Control, Embedded, Result, parallel};

use super::centre_tree::CentreTree;
use super::centres::Centres;
use super::shortlist::Shortlist;
use super::sweep::Sweep;
use super::{Limits, STAGE};
use crate::linkage::closest_pair::{self, ActiveClusters};
use crate::linkage::engine::{Engine, Formula, List, Partition, Source};
use crate::linkage::{Link, Method};

/// Sweeps for stuck clusters may add up to this many for each row, before average and weighted linkage
/// give up. That is reached where one hub takes in the rows one by one.
const MOST_SWEEPS: usize = 3;
/// Any table takes up to this many, however few clusters are stuck each time.
const FEW_SWEEPS: usize = 100;
/// A sweep reads every centre, which takes as long as multiplying by this many.
const READING: usize = 32;

pub(super) struct ByCentres<'a> {
    centres: Centres<'a>,
    index: Index,
    rows: &'a Embedded<'a>,
    limits: Limits,
}

enum Index {
    Tree(CentreTree),
    Sweep(Sweep),
}

impl<'a> ByCentres<'a> {
    pub(super) fn new(
        rows: &'a Embedded<'a>,
        tree: Option<KdTree>,
        sizes: impl Iterator<Item = u32>,
        method: Method,
        limits: Limits,
        control: &Control,
    ) -> Self {
        let centres = Centres::new(rows, sizes, method, !method.is_geometric(), control.level());
        let index = match tree {
            Some(tree) => Index::Tree(CentreTree::new(tree, &centres)),
            None => Index::Sweep(Sweep::new(&centres, limits.band)),
        };
        Self { centres, index, rows, limits }
    }

    /// The links of centroid or median linkage.
    pub(super) fn closest_pairs(self, control: &Control) -> Result<Vec<Link>> {
        closest_pair::links(self, control)
    }

    /// Merges the clusters of `partition` into one, unless it gives up.
    pub(super) fn merge_all(
        mut self,
        partition: &mut Partition,
        formula: Formula,
        control: &Control,
    ) -> Result<()> {
        if matches!(self.index, Index::Tree(_)) {
            Engine::new(partition, formula).merge_proven(&mut self, false, control)?;
        }
        let (centres, length) = (&self.centres, self.listed());
        if centres.live == 1 {
            return Ok(());
        }
        if matches!(self.index, Index::Tree(_)) {
            // The tree has stopped pruning.
            self.index = Index::Sweep(Sweep::new(centres, self.limits.band));
        }
        let mut engine = Engine::new(partition, formula);
        if let Index::Sweep(sweep) = &self.index {
            give(&mut engine, sweep.list_all(centres, length, control)?, false);
        }
        let mut allowance = MOST_SWEEPS * centres.live + FEW_SWEEPS * READING;
        loop {
            engine.merge_proven(&mut self, true, control)?;
            if self.centres.live == 1 {
                return Ok(());
            }
            // The lists of those that merge later would be out of date by then.
            let mut stuck = engine.stuck();
            stuck.truncate((stuck.len() / 4).max(2 * READING));
            match allowance.checked_sub(stuck.len() + READING) {
                Some(rest) => allowance = rest,
                None if formula == Formula::Ward => {}
                None => return Ok(()),
            }
            self.relist(&mut engine, &stuck, &control.quiet())?;
        }
    }

    /// A longer list takes longer to keep, and spares sweeps. That pays as a sweep reads more values.
    fn listed(&self) -> usize {
        ((self.centres.count() * self.centres.dims).isqrt() / 100).max(3).min(self.limits.listed)
    }

    /// Gives `stuck` clusters lists that are sure to prove their nearest.
    fn relist(&mut self, engine: &mut Engine, stuck: &[u32], control: &Control) -> Result<()> {
        let length = self.listed();
        let Self { centres, index: Index::Sweep(sweep), .. } = self else {
            unreachable!("no cluster in a tree is stuck")
        };
        let lists = sweep.list(centres, stuck, length, false, control)?;
        // Ties and near twins are closer together than the product can tell.
        let (clear, unclear): (Vec<_>, Vec<_>) =
            lists.into_iter().partition(|(cluster, (bound, list))| {
                let least = list.iter().min_by(|a, b| a.1.total_cmp(&b.1));
                least.is_some_and(|&(other, _)| centres.gap(*cluster, other) <= *bound)
            });
        give(engine, clear, false);
        let unclear = Vec::from_iter(unclear.into_iter().map(|(cluster, _)| cluster));
        give(engine, sweep.list(centres, &unclear, length, true, control)?, true);
        Ok(())
    }

    fn merge_centres(&mut self, clusters: [u32; 2]) {
        self.centres.merge(clusters);
        match &mut self.index {
            Index::Tree(tree) => tree.merge(&self.centres, clusters),
            Index::Sweep(sweep) => sweep.merge(clusters),
        }
    }

    fn height(&self, [a, b]: [u32; 2]) -> f64 {
        self.rows.form().distance(self.centres.gap(a, b))
    }
}

fn give(engine: &mut Engine, lists: Vec<(u32, Shortlist)>, are_exact: bool) {
    for (cluster, (bound, neighbours)) in lists {
        let list = List::new(bound, neighbours.into_iter(), are_exact, engine.partition);
        engine.give(cluster, list);
    }
}

impl Source for ByCentres<'_> {
    fn effort(&self) -> usize {
        512 + 8 * self.centres.dims
    }

    fn measure(&self, _: &Partition, one: u32, other: u32) -> Result<Option<f64>> {
        Ok(Some(self.centres.gap(one, other)))
    }

    fn expect(&self, _: &Partition, _: u32, other: u32) {
        self.centres.prefetch(other);
    }

    fn nearest(&self, _: &Partition, cluster: u32) -> Result<Option<(u32, f64)>> {
        Ok(match &self.index {
            Index::Tree(tree) => Some(tree.nearest(&self.centres, cluster, |_, gap, _| gap)),
            Index::Sweep(_) => None,
        })
    }

    fn merge(&mut self, _: &Partition, clusters: [u32; 2], _: f64) -> f64 {
        let height = self.height(clusters);
        self.merge_centres(clusters);
        height
    }

    fn goes_on(&mut self, _: &Partition) -> bool {
        match &mut self.index {
            Index::Tree(tree) => tree.refresh(&self.centres),
            Index::Sweep(_) => true,
        }
    }
}

impl ByCentres<'_> {
    /// The nearest to each of `clusters`, and its gap, which is infinite if there is no other.
    fn nearest_to(&mut self, clusters: &[u32], control: &Control) -> Result<Vec<(usize, f64)>> {
        if let Index::Tree(tree) = &mut self.index
            && !tree.refresh(&self.centres)
        {
            self.index = Index::Sweep(Sweep::new(&self.centres, self.limits.band));
        }
        let centres = &self.centres;
        let found = match &mut self.index {
            Index::Tree(tree) => {
                let nearest = |&cluster: &u32| tree.nearest(centres, cluster, |_, gap, _| gap);
                let search = |piece: &[u32]| Vec::from_iter(piece.iter().map(nearest));
                parallel::map_stage(
                    control,
                    STAGE,
                    512 * clusters.len(),
                    clusters.chunks(256),
                    search,
                )?
                .concat()
            }
            Index::Sweep(sweep) => {
                let mut lists = sweep.list(centres, clusters, 1, true, control)?;
                lists.sort_by_key(|(cluster, _)| *cluster);
                let first = |(cluster, (_, list)): (u32, Shortlist)| {
                    list.first().copied().unwrap_or((cluster, f64::INFINITY))
                };
                lists.into_iter().map(first).collect()
            }
        };
        Ok(found.into_iter().map(|(other, gap)| (other as usize, gap)).collect())
    }
}

impl ActiveClusters for ByCentres<'_> {
    fn all_nearest_neighbours(&mut self, control: &Control) -> Result<Vec<(usize, f64)>> {
        self.nearest_to(&self.centres.live_clusters(), control)
    }

    fn nearest_neighbour(&mut self, cluster: usize) -> (usize, f64) {
        let found = self.nearest_to(&[cluster as u32], &Control::default());
        found.expect("only a cancellation fails")[0]
    }

    fn merge(&mut self, one: usize, other: usize) -> Link {
        // The larger is kept, since it moves less.
        let is_larger = self.centres.size(one as u32) > self.centres.size(other as u32);
        let (a, b) = if is_larger { (other, one) } else { (one, other) };
        let height = self.height([a as u32, b as u32]);
        self.merge_centres([b as u32, a as u32]);
        Link { a, b, height }
    }
}
