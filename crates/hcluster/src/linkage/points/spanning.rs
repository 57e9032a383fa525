//! Single linkage from lists, by Kruskal's algorithm on the pairs that they hold.
//!
//! A cluster's shortest link outwards is always a link of the tree. The lists prove which that is while
//! it is within the bounds of all its members. The clusters that are left get lists of each other from
//! further sweeps. A pair that was not listed is beyond the bounds of both its objects, so those sweeps
//! start with the objects whose bounds are lowest, and mostly pass over the rest.
//!
//! Links join the clusters' cores, as in [`single`](crate::linkage::single).

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cairnstat_linalg_core::{Control, Embedded, Error, Form, Result, parallel};
use rayon::slice::ParallelSliceMut;

use super::shortlist::Shortlist;
use super::totals::{self, Totals};
use super::{Limits, STAGE};
use crate::linkage::engine::{Groups, Partition};
use crate::linkage::{Fold, Link, Method};

/// The shares of the objects in the sweeps that come before those of all. Each costs its square.
const SHARES: [f64; 3] = [0.25, 0.5, 0.75];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Edge {
    /// The bits of its gap, which order as that does.
    gap: u64,
    /// An object at each end.
    ends: [u32; 2],
    kind: Kind,
}

/// What an edge's gap is.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Exact,
    /// A lower bound for its two objects.
    OfObjects,
    /// A lower bound for their two groups, in the last sweep.
    OfGroups,
}

struct Forest<'a> {
    totals: Totals<'a>,
    partition: Partition,
    /// By leader, each cluster's core, and a bound on its links outwards that are not among the edges.
    cores: Vec<u32>,
    bounds: Vec<f64>,
    links: Vec<Link>,
}

pub(super) fn links(rows: &Embedded, limits: Limits, control: &Control) -> Result<Vec<Link>> {
    let (n, length) = (rows.n(), limits.listed.div_ceil(2));
    let totals = Totals { rows, fold: Fold::Least, band: limits.band, control };
    let partition = Partition::new(vec![1; n], Method::Single);
    let mut forest = Forest {
        totals,
        partition,
        cores: (0..n as u32).collect(),
        bounds: Vec::new(),
        links: Vec::new(),
    };
    let mut are_exact = rows.form() == Form::Other;
    let objects = totals::largest_first(&forest.partition, |_| true);
    let lists = totals.lists(&objects, length, are_exact)?;
    let mut first_edges = forest.edges(
        &objects,
        &lists,
        f64::INFINITY,
        if are_exact { Kind::Exact } else { Kind::OfObjects },
    );
    let first_bounds = forest.bounds.clone();
    forest.join(&objects, first_edges.clone())?;

    let mut sorted = first_bounds.clone();
    sorted.sort_unstable_by(f64::total_cmp);
    let reaches = SHARES.map(|share| sorted[(share * n as f64) as usize]);
    let mut before = n;
    for reach in reaches.into_iter().chain(std::iter::repeat(f64::INFINITY)) {
        let partition = &forest.partition;
        if partition.count() == 1 {
            break;
        }
        first_edges.retain(|edge| partition.leader(edge.ends[0]) != partition.leader(edge.ends[1]));
        if reach.is_finite() && first_edges.iter().all(|edge| edge.gap >= reach.to_bits()) {
            continue;
        }
        // Exact lists of all objects join each cluster to another. A product cannot tell ties and near twins apart.
        if reach.is_infinite() {
            if 2 * partition.count() > before && std::mem::replace(&mut are_exact, true) {
                return Err(Error::overflow("a distance"));
            }
            before = partition.count();
        }
        let groups = totals::largest_first(partition, |object| {
            reach.is_infinite() || first_bounds[object as usize] < reach
        });
        let lists = totals.lists(&groups, limits.listed, are_exact)?;
        let mut edges = forest.edges(
            &groups,
            &lists,
            reach,
            if are_exact { Kind::Exact } else { Kind::OfGroups },
        );
        edges.extend(
            first_edges.iter().filter(|edge| reach.is_finite() && edge.gap <= reach.to_bits()),
        );
        forest.join(&groups, edges)?;
    }
    Ok(forest.links)
}

impl Forest<'_> {
    /// The edges in the `lists` of `groups`. It sets the bounds, which are at most `reach`.
    fn edges(&mut self, groups: &Groups, lists: &[Shortlist], reach: f64, kind: Kind) -> Vec<Edge> {
        self.bounds = vec![reach; self.partition.n()];
        let mut edges = Vec::new();
        for (&own, (bound, list)) in groups.clusters.iter().zip(lists) {
            self.bounds[own as usize] = bound.min(reach);
            edges.extend(list.iter().map(|&(other, gap)| {
                let other = groups.clusters[other as usize];
                Edge { gap: gap.abs().to_bits(), ends: [own.min(other), own.max(other)], kind }
            }));
        }
        edges
    }

    /// Makes the links that `edges` prove.
    fn join(&mut self, groups: &Groups, mut edges: Vec<Edge>) -> Result<()> {
        let by_gap = |edge: &Edge| edge.gap;
        if edges.len() < parallel::THREADED_WORK {
            edges.sort_by_key(by_gap)
        } else {
            edges.par_sort_by_key(by_gap)
        }
        edges.dedup();
        let n = self.partition.n();
        let mut places = vec![0; n];
        groups
            .clusters
            .iter()
            .enumerate()
            .for_each(|(place, &cluster)| places[cluster as usize] = place);
        let cores = Vec::from_iter(
            (0..n as u32).map(|object| self.cores[self.partition.leader(object) as usize]),
        );
        let (mut listed, mut measured) =
            (edges.into_iter().peekable(), BinaryHeap::<Reverse<Edge>>::new());
        loop {
            let next =
                listed.next_if(|edge| measured.peek().is_none_or(|least| edge.gap < least.0.gap));
            let Some(edge) = next.or_else(|| measured.pop().map(|least| least.0)) else {
                return Ok(());
            };
            let mut clusters = edge.ends.map(|object| self.partition.leader(object));
            clusters.sort_by(|&a, &b| self.bounds[a as usize].total_cmp(&self.bounds[b as usize]));
            let ([lower, higher], height) =
                (clusters.map(|cluster| cluster as usize), f64::from_bits(edge.gap));
            if lower == higher || height > self.bounds[higher] {
                continue;
            }
            self.totals.control.step(STAGE, self.links.len(), n - 1)?;
            let [a, b] = edge.ends;
            let gap = match edge.kind {
                Kind::OfObjects => self.totals.rows.distance(a, b, self.totals.control.level()),
                Kind::OfGroups => {
                    self.totals.gap_between(groups, places[a as usize], places[b as usize])?
                }
                Kind::Exact => {
                    let clusters = self.partition.kept_and_absorbed(clusters[0], clusters[1]);
                    self.partition.merge(clusters, height);
                    // The side with the lower bound may have shorter links, so it has the core.
                    self.cores[clusters[0] as usize] = self.cores[lower];
                    self.bounds[clusters[0] as usize] = self.bounds[lower];
                    self.links.push(Link { a: a as usize, b: b as usize, height }.renamed(&cores));
                    continue;
                }
            };
            measured.push(Reverse(Edge { gap: gap.to_bits(), kind: Kind::Exact, ..edge }));
        }
    }
}
