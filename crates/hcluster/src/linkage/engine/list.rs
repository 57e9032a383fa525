//! What a cluster knows of its neighbours: a few candidates, and a bound on all the rest.

use cairnstat_linalg_core::Result;

use super::{Formula, Partition, Source};
use crate::linkage::update::Pair;

/// A merged cluster's list is cut to this, since every search reads all of it.
const LONGEST: usize = 512;
/// Gaps that the source is told of before they are measured.
const AHEAD: usize = 3;

/// A cluster as it was when it was listed, with its gap or a lower bound on that.
#[derive(Clone, Copy)]
struct Candidate {
    gap: f64,
    cluster: u32,
    size: u32,
    depth: u32,
    is_exact: bool,
}

impl Candidate {
    #[inline(always)]
    fn new(cluster: u32, gap: f64, is_exact: bool, partition: &Partition) -> Self {
        let (size, depth) = (partition.size(cluster), partition.depth(cluster));
        Self { gap, cluster, size, depth, is_exact }
    }
}

#[derive(Default)]
pub(in crate::linkage) struct List {
    /// No cluster that was not among the candidates is nearer than this.
    bound: f64,
    candidates: Vec<Candidate>,
}

/// Room to work in, which is kept from one search to the next.
#[derive(Default)]
pub(super) struct Scratch {
    /// Candidates that have merged, each after the cluster that it is now part of.
    merged: Vec<(u32, Candidate)>,
    joined: Vec<Candidate>,
    /// The bits of a lower bound, which order as that does, and its candidate's position.
    rivals: Vec<(u64, usize)>,
}

/// What a list proves of a cluster's nearest.
#[derive(Clone, Copy)]
pub(super) enum Proof {
    Nearest(u32, f64),
    /// Only that it is at least this far.
    AtLeast(f64),
}

impl List {
    /// From gaps that `are_exact`, or else are lower bounds.
    pub(in crate::linkage) fn new(
        bound: f64,
        neighbours: impl Iterator<Item = (u32, f64)>,
        are_exact: bool,
        partition: &Partition,
    ) -> Self {
        let candidate = |(cluster, gap)| Candidate::new(cluster, gap, are_exact, partition);
        Self { bound, candidates: neighbours.map(candidate).collect() }
    }

    pub(super) fn is_blank(&self) -> bool {
        self.bound == 0.0 && self.candidates.is_empty()
    }

    /// Replaces the candidates that have merged by the clusters that they are now part of.
    pub(super) fn update(
        &mut self,
        own: u32,
        formula: Formula,
        partition: &Partition,
        scratch: &mut Scratch,
    ) {
        let merged = &mut scratch.merged;
        merged.clear();
        self.candidates.retain(|candidate| {
            let is_unchanged = partition.size(candidate.cluster) == candidate.size;
            if !is_unchanged && partition.leader(candidate.cluster) != own {
                merged.push((partition.leader(candidate.cluster), *candidate));
            }
            is_unchanged
        });
        merged.sort_unstable_by_key(|(leader, _)| *leader);
        for listed in merged.chunk_by(|a, b| a.0 == b.0) {
            let (cluster, parts) = (listed[0].0, listed.iter().map(|(_, part)| part));
            let is_whole =
                parts.clone().map(|part| part.size).sum::<u32>() == partition.size(cluster);
            let gaps = parts.clone().map(|part| part.gap);
            let gap = match formula {
                Formula::Complete if is_whole => gaps.fold(0.0, f64::max),
                Formula::Complete => continue,
                // Ward's gap is at least the mean of its parts'. Those not listed count at the bound.
                Formula::Average | Formula::Weighted | Formula::Ward => {
                    let base =
                        if is_whole { gaps.fold(f64::INFINITY, f64::min) } else { self.bound };
                    let excess = |part: &Candidate| {
                        partition.share(part.cluster, part.size, part.depth) * (part.gap - base)
                    };
                    base + parts.clone().map(excess).sum::<f64>()
                }
            };
            let is_exact =
                is_whole && formula != Formula::Ward && parts.clone().all(|part| part.is_exact);
            if gap <= self.bound {
                self.candidates.push(Candidate::new(cluster, gap, is_exact, partition));
            }
        }
    }

    /// The list of a merged `pair`, from the updated lists of its parts.
    pub(super) fn join(
        &mut self,
        mut absorbed: Self,
        formula: Formula,
        pair: Pair,
        scratch: &mut Scratch,
    ) {
        let bounds = [self.bound, absorbed.bound];
        let bound = formula.merged(bounds, pair, 1.0);
        let joined = &mut scratch.joined;
        joined.clear();
        let [mut first, mut second] =
            [&mut self.candidates, &mut absorbed.candidates].map(|list| {
                list.sort_unstable_by_key(|candidate| candidate.cluster);
                &list[..]
            });
        while let Some(&next) =
            first.first().into_iter().chain(second.first()).min_by_key(|c| c.cluster)
        {
            let (mut gaps, mut is_exact) = (bounds, true);
            for (gap, list) in gaps.iter_mut().zip([&mut first, &mut second]) {
                match list.split_first() {
                    Some((part, rest)) if part.cluster == next.cluster => {
                        (*gap, *list) = (part.gap, rest);
                        is_exact &= part.is_exact;
                    }
                    _ => is_exact = false,
                }
            }
            let gap = formula.merged(gaps, pair, next.size.into());
            if gap <= bound {
                joined.push(Candidate { gap, is_exact, ..next });
            }
        }
        self.bound = bound;
        self.candidates.clone_from(joined);
        if self.candidates.len() > LONGEST {
            self.bound = self
                .candidates
                .select_nth_unstable_by_key(LONGEST, |each| each.gap.to_bits())
                .1
                .gap;
            self.candidates.truncate(LONGEST);
        }
    }

    /// Measures the candidates that could be the nearest, lowest bound first.
    pub(super) fn prove(
        &mut self,
        own: u32,
        partition: &Partition,
        source: &impl Source,
        scratch: &mut Scratch,
    ) -> Result<Proof> {
        let (mut nearest, mut limit) = (None, self.bound);
        for candidate in &self.candidates {
            if candidate.is_exact && candidate.gap <= limit {
                (nearest, limit) = (Some(candidate.cluster), candidate.gap);
            }
        }
        let rivals = self
            .candidates
            .iter()
            .enumerate()
            .filter(|(_, each)| !each.is_exact && each.gap <= limit);
        scratch.rivals.clear();
        scratch.rivals.extend(rivals.map(|(k, each)| (each.gap.abs().to_bits(), k)));
        scratch.rivals.sort_unstable_by_key(|&(bits, _)| bits);
        for (turn, &(_, k)) in scratch.rivals.iter().enumerate() {
            let next = if turn == 0 { 0..=AHEAD } else { turn + AHEAD..=turn + AHEAD };
            for &(_, k) in next.filter_map(|turn| scratch.rivals.get(turn)) {
                source.expect(partition, own, self.candidates[k].cluster);
            }
            let rival = &mut self.candidates[k];
            if nearest.is_some() && rival.gap >= limit {
                break;
            }
            let Some(gap) = source.measure(partition, own, rival.cluster)? else {
                return Ok(Proof::AtLeast(rival.gap));
            };
            (rival.gap, rival.is_exact) = (gap, true);
            if gap <= limit {
                (nearest, limit) = (Some(rival.cluster), gap);
            }
        }
        if nearest.is_none() {
            self.candidates = Vec::new();
        }
        Ok(nearest.map_or(Proof::AtLeast(limit), |cluster| Proof::Nearest(cluster, limit)))
    }
}
