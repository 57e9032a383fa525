//! Merges that neighbour lists prove, for the methods under which a merge never brings clusters closer.
//!
//! Two clusters that are each other's nearest can then merge at once, whatever else is closer. Each
//! round finds the nearest of some clusters, side by side, and merges such pairs. A cluster's
//! [`List`] usually settles that with a few exact gaps from the [`Source`]. If not, the cluster is
//! stuck until it is given a new list.
//!
//! A cluster whose nearest has merged waits until another points at it, or its turn comes. So a hub
//! that all point at can grow without all of them searching again each time.

mod groups;
mod list;
mod partition;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cairnstat_linalg_core::{Control, Result, parallel};

pub(super) use self::groups::Groups;
pub(super) use self::list::List;
use self::list::{Proof, Scratch};
pub(super) use self::partition::Partition;
use super::update::Pair;
use super::{Method, STAGE};

/// How many waiting clusters get their turn for each merge. About two lose their nearest by one.
const TURNS_PER_MERGE: usize = 4;
/// After this many searches without a merge, new lists are likelier to help than more searches.
const IDLE_SEARCHES: usize = 256;
/// The end of a chain of watchers.
const NONE: u32 = u32::MAX;

/// The methods whose merges lists can prove. Ward's gaps are squared.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Formula {
    Complete,
    Average,
    Weighted,
    Ward,
}

impl Formula {
    pub(super) fn of(method: Method) -> Option<Self> {
        match method {
            Method::Complete => Some(Self::Complete),
            Method::Average => Some(Self::Average),
            Method::Weighted => Some(Self::Weighted),
            Method::Ward => Some(Self::Ward),
            Method::Single | Method::Centroid | Method::Median => None,
        }
    }

    /// The gap from a merged `pair` to a cluster of `size`, from those of its parts. It rises with
    /// both and with the size, so it also turns lower bounds into one.
    #[inline(always)]
    fn merged(self, gaps: [f64; 2], pair: Pair, size: f64) -> f64 {
        let Pair { gap, kept_size: a, absorbed_size: b } = pair;
        let [p, q] = gaps.map(|each| if each > gap { each } else { gap });
        match self {
            Self::Ward => gap + ((a + size) * (p - gap) + (b + size) * (q - gap)) / (a + b + size),
            _ if p == q => p,
            Self::Complete => p.max(q),
            Self::Weighted => p.midpoint(q),
            Self::Average => a / (a + b) * p + b / (a + b) * q,
        }
    }
}

/// Where exact gaps come from: a matrix, a metric, centres or a k-d tree.
pub(super) trait Source: Sync {
    /// About how many values a cluster's search touches.
    fn effort(&self) -> usize;

    /// The gap between two clusters, unless it takes too long.
    fn measure(&self, partition: &Partition, one: u32, other: u32) -> Result<Option<f64>>;

    /// A hint that the gap between two clusters may soon be measured.
    fn expect(&self, _: &Partition, _one: u32, _other: u32) {}

    /// The nearest cluster and its gap, if an index finds those without a list.
    fn nearest(&self, _: &Partition, _cluster: u32) -> Result<Option<(u32, f64)>> {
        Ok(None)
    }

    /// Takes note that a kept and an absorbed cluster are about to merge, and gives the height.
    fn merge(&mut self, partition: &Partition, clusters: [u32; 2], gap: f64) -> f64;

    /// Prepares for a round, and says whether there is to be one.
    fn goes_on(&mut self, _: &Partition) -> bool {
        true
    }
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    /// It searches in the next round.
    Due,
    Waiting,
    Stuck,
    PointsAt(u32),
    /// It has been absorbed, or has a [`Search`] under way.
    Away,
}

/// A cluster's search. One that has just merged brings the list of the part that it absorbed.
struct Search {
    cluster: u32,
    list: List,
    absorbed: Option<Box<(List, Pair)>>,
    proof: Proof,
}

/// Clusters by a lower bound on their gap, lowest first. An entry may be out of date.
type Queue = BinaryHeap<Reverse<(u64, u32)>>;

pub(super) struct Engine<'a> {
    formula: Formula,
    pub(super) partition: &'a mut Partition,
    lists: Vec<List>,
    states: Vec<State>,
    /// Each cluster's gap to the one that it points at, or else a lower bound on its gap to any.
    gaps: Vec<f64>,
    /// Those that point at each cluster, or once did: a chain through `watchers` from its head.
    heads: Vec<u32>,
    watchers: Vec<(u32, u32)>,
    due: Vec<u32>,
    just_merged: Vec<Search>,
    waiting: Queue,
    stuck: Queue,
}

impl<'a> Engine<'a> {
    /// Every cluster starts without a list.
    pub(super) fn new(partition: &'a mut Partition, formula: Formula) -> Self {
        let n = partition.n();
        Self {
            formula,
            lists: std::iter::repeat_with(List::default).take(n).collect(),
            states: vec![State::Due; n],
            gaps: vec![0.0; n],
            heads: vec![NONE; n],
            watchers: Vec::new(),
            due: partition.clusters(),
            just_merged: Vec::new(),
            waiting: Queue::new(),
            stuck: Queue::new(),
            partition,
        }
    }

    /// Gives a cluster a new list, and another search.
    pub(super) fn give(&mut self, cluster: u32, list: List) {
        self.lists[cluster as usize] = list;
        if std::mem::replace(&mut self.states[cluster as usize], State::Due) != State::Due {
            self.due.push(cluster);
        }
    }

    /// The stuck clusters, lowest bound first.
    pub(super) fn stuck(&mut self) -> Vec<u32> {
        let Self { stuck, states, gaps, .. } = self;
        stuck.retain(|&Reverse((bits, cluster))| {
            states[cluster as usize] == State::Stuck
                && gaps[cluster as usize].abs().to_bits() == bits
        });
        let mut entries = Vec::from_iter(stuck.iter().map(|entry| entry.0));
        entries.sort_unstable();
        entries.dedup();
        entries.into_iter().map(|(_, cluster)| cluster).collect()
    }

    /// Merges until one cluster is left, the source ends, or the rest depends on stuck clusters. If it
    /// `can_relist` those, it also returns when they seem to be in the way.
    pub(super) fn merge_proven(
        &mut self,
        source: &mut impl Source,
        can_relist: bool,
        control: &Control,
    ) -> Result<()> {
        let mut idle = 0;
        while self.partition.count() > 1 && source.goes_on(self.partition) {
            let before = self.partition.links.len();
            control.step(STAGE, before, self.partition.n() - 1)?;
            let searched = self.search(source, control)?;
            searched.iter().for_each(|&cluster| self.follow(cluster, source));
            let merges = self.partition.links.len() - before;
            idle = if merges > 0 { 0 } else { idle + searched.len() };
            // Where merges come one by one, the cluster that grows finds the next by itself.
            self.give_turns(TURNS_PER_MERGE * merges.saturating_sub(1));
            if merges > 0 || !self.due.is_empty() {
                continue;
            }
            let waiting = lowest(&mut self.waiting, &self.states, State::Waiting);
            match (waiting, lowest(&mut self.stuck, &self.states, State::Stuck)) {
                (None, Some(_)) => break,
                (Some(waiting), Some(stuck))
                    if can_relist && idle > IDLE_SEARCHES && stuck <= waiting =>
                {
                    break;
                }
                (Some(_), _) => self.give_turns(idle + TURNS_PER_MERGE),
                // The two ends of a pair can round their gap differently, and miss each other.
                (None, None) => self
                    .partition
                    .clusters()
                    .into_iter()
                    .for_each(|cluster| self.follow(cluster, source)),
            }
        }
        Ok(())
    }

    /// Has the clusters that are due look for their nearest, and returns them.
    fn search(&mut self, source: &impl Source, control: &Control) -> Result<Vec<u32>> {
        // In order, for a k-d tree's sake.
        self.due.sort_unstable();
        let mut searches = std::mem::take(&mut self.just_merged);
        for cluster in self.due.drain(..) {
            if std::mem::replace(&mut self.states[cluster as usize], State::Away) == State::Due {
                let list = std::mem::take(&mut self.lists[cluster as usize]);
                searches.push(Search { cluster, list, absorbed: None, proof: Proof::AtLeast(0.0) });
            }
        }
        let (formula, partition) = (self.formula, &*self.partition);
        let work = source.effort() * searches.len();
        let piece =
            if work < parallel::THREADED_WORK { 256 } else { (searches.len() / 16).clamp(1, 256) };
        let done = parallel::map_stage(
            &control.quiet(),
            STAGE,
            work,
            searches.chunks_mut(piece),
            |searches| {
                let mut scratch = Scratch::default();
                searches
                    .iter_mut()
                    .try_for_each(|search| search.run(formula, partition, source, &mut scratch))
            },
        );
        done?.into_iter().collect::<Result<()>>()?;
        Ok(searches.into_iter().map(|search| self.record(search)).collect())
    }

    fn record(&mut self, Search { cluster, list, proof, .. }: Search) -> u32 {
        let own = cluster as usize;
        self.lists[own] = list;
        match proof {
            Proof::Nearest(nearest, gap) => {
                (self.states[own], self.gaps[own]) = (State::PointsAt(nearest), gap);
                let head = self.watchers.len() as u32;
                let next = std::mem::replace(&mut self.heads[nearest as usize], head);
                self.watchers.push((cluster, next));
            }
            Proof::AtLeast(gap) => {
                (self.states[own], self.gaps[own]) = (State::Stuck, self.gaps[own].max(gap));
                self.stuck.push(Reverse((self.gaps[own].abs().to_bits(), cluster)));
            }
        }
        cluster
    }

    /// Merges a cluster with the one that it points at, if that has none nearer.
    fn follow(&mut self, cluster: u32, source: &mut impl Source) {
        let State::PointsAt(other) = self.states[cluster as usize] else { return };
        let (gap, state) = (self.gaps[cluster as usize], self.states[other as usize]);
        if self.gaps[other as usize] >= gap || state == State::PointsAt(cluster) {
            self.merge(self.partition.kept_and_absorbed(cluster, other), gap, source);
        } else if state == State::Waiting {
            self.states[other as usize] = State::Due;
            self.due.push(other);
        }
    }

    fn merge(&mut self, clusters: [u32; 2], gap: f64, source: &mut impl Source) {
        let [kept_size, absorbed_size] = clusters.map(|part| self.partition.size(part).into());
        let height = source.merge(self.partition, clusters, gap);
        self.partition.merge(clusters, height);
        let [list, absorbed] = clusters.map(|part| {
            // The kept cluster comes back with its search.
            self.states[part as usize] = State::Away;
            std::mem::take(&mut self.lists[part as usize])
        });
        let absorbed = (!list.is_blank() || !absorbed.is_blank())
            .then(|| Box::new((absorbed, Pair { gap, kept_size, absorbed_size })));
        self.gaps[clusters[0] as usize] = gap;
        self.just_merged.push(Search {
            cluster: clusters[0],
            list,
            absorbed,
            proof: Proof::AtLeast(gap),
        });
        for part in clusters {
            let mut at = std::mem::replace(&mut self.heads[part as usize], NONE);
            while let Some(&(watcher, next)) = self.watchers.get(at as usize) {
                if self.states[watcher as usize] == State::PointsAt(part) {
                    self.states[watcher as usize] = State::Waiting;
                    self.waiting
                        .push(Reverse((self.gaps[watcher as usize].abs().to_bits(), watcher)));
                }
                at = next;
            }
        }
    }

    /// Makes that many of the waiting clusters due, lowest bounds first.
    fn give_turns(&mut self, count: usize) {
        let mut wake = |Reverse((_, cluster)): Reverse<(u64, u32)>| {
            if self.states[cluster as usize] == State::Waiting {
                self.states[cluster as usize] = State::Due;
                self.due.push(cluster);
            }
        };
        if count >= self.waiting.len() {
            self.waiting.drain().for_each(wake);
        } else {
            std::iter::from_fn(|| self.waiting.pop()).take(count).for_each(&mut wake);
        }
    }
}

/// The bits of the lowest bound in `queue`, among the clusters that are still in `state`.
fn lowest(queue: &mut Queue, states: &[State], state: State) -> Option<u64> {
    loop {
        let &Reverse((bits, cluster)) = queue.peek()?;
        if states[cluster as usize] == state {
            return Some(bits);
        }
        queue.pop();
    }
}

impl Search {
    fn run(
        &mut self,
        formula: Formula,
        partition: &Partition,
        source: &impl Source,
        scratch: &mut Scratch,
    ) -> Result<()> {
        let Self { cluster, list, .. } = self;
        if let Some((nearest, gap)) = source.nearest(partition, *cluster)? {
            self.proof = Proof::Nearest(nearest, gap);
            return Ok(());
        }
        list.update(*cluster, formula, partition, scratch);
        if let Some((mut absorbed, pair)) = self.absorbed.take().map(|part| *part) {
            absorbed.update(*cluster, formula, partition, scratch);
            list.join(absorbed, formula, pair, scratch);
        }
        self.proof = list.prove(*cluster, partition, source, scratch)?;
        Ok(())
    }
}
