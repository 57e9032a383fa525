//! Small clusters, whose distances are worked out from their objects' when they are needed.

use cairnstat_linalg_core::simd::prefetch;
use cairnstat_linalg_core::{Control, Distances, Result, stats, triangle};

use super::neighbours::List;
use crate::linkage::{Link, Method, STAGE};
use crate::union_find::UnionFind;

/// A larger cluster's distances take too many reads, so it waits for the contracted matrix.
const LARGEST: usize = 12;

/// A cluster's size and, for Ward, the mean squared distance of its objects from its centre.
pub(super) type Shape = (f64, f64);

/// The methods whose gaps can be worked out from the objects' distances.
#[derive(Clone, Copy)]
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
}

/// How a method makes one gap of all the distances between two clusters. Ward's are scaled and squared.
#[derive(Clone, Copy)]
pub(super) struct Rule {
    pub(super) formula: Formula,
    pub(super) scale: f64,
}

impl Rule {
    #[inline(always)]
    pub(super) fn working(self, distance: f64) -> f64 {
        match self.formula {
            Formula::Complete | Formula::Average | Formula::Weighted => distance,
            Formula::Ward => (distance * self.scale).powi(2),
        }
    }

    #[inline(always)]
    pub(super) fn height(self, gap: f64) -> f64 {
        match self.formula {
            Formula::Complete | Formula::Average | Formula::Weighted => gap,
            Formula::Ward => gap.sqrt() * self.scale.recip(),
        }
    }

    /// Takes `value` into a maximum or a weighted mean.
    #[inline(always)]
    pub(super) fn add(self, total: f64, weight: f64, value: f64) -> f64 {
        match self.formula {
            Formula::Complete if value > total => value,
            Formula::Complete => total,
            Formula::Average | Formula::Weighted | Formula::Ward => total + weight * value,
        }
    }

    /// The gap from that `total`.
    #[inline(always)]
    pub(super) fn gap(self, total: f64, [(a, a_spread), (b, b_spread)]: [Shape; 2]) -> f64 {
        match self.formula {
            Formula::Ward => 2.0 * a * b / (a + b) * (total - (a_spread + b_spread)).max(0.0),
            Formula::Complete | Formula::Average | Formula::Weighted => total.min(f64::MAX),
        }
    }

    /// `gap`, or exactly the `first` of the distances if they may all have been equal.
    #[inline(always)]
    pub(super) fn snapped(self, gap: f64, first: f64) -> f64 {
        if (gap - self.working(first)).abs() <= 1e-13 * gap { self.working(first) } else { gap }
    }

    /// The least gap from a merged cluster to any that was beyond the `bounds` of both its parts.
    fn merged_bound(self, [p, q]: [f64; 2], [a, b]: [f64; 2], gap: f64) -> f64 {
        match self.formula {
            Formula::Complete => p.max(q),
            Formula::Weighted => p.midpoint(q),
            // It is least for a third cluster of one object, since both bounds are at least the gap.
            Formula::Ward => ((a + 1.0) * p + (b + 1.0) * q - gap) / (a + b + 1.0),
            Formula::Average => a / (a + b) * p + b / (a + b) * q,
        }
    }
}

/// A cluster on another's list. The gap is exact while it has this `size`, and otherwise a lower bound.
#[derive(Clone, Copy)]
struct Candidate {
    cluster: u32,
    size: u32,
    gap: f64,
}

/// A cluster goes by its first object, its leader.
pub(super) struct Clusters<'a> {
    pub(super) distances: &'a Distances<'a>,
    pub(super) rule: Rule,
    /// Empty for an object that does not lead.
    pub(super) members: Vec<Vec<u32>>,
    /// Each object's share of its cluster.
    pub(super) weights: Vec<f64>,
    sizes: Vec<u32>,
    spreads: Vec<f64>,
    candidates: Vec<Vec<Candidate>>,
    /// No cluster that is not among the candidates is nearer than this.
    bounds: Vec<f64>,
    sets: UnionFind,
    /// The last search that met each cluster, and its place on that list.
    met: Vec<(u32, u32)>,
    searches: u32,
}

impl<'a> Clusters<'a> {
    pub(super) fn new(distances: &'a Distances, formula: Formula, lists: Vec<List>) -> Self {
        let (n, rule) =
            (distances.n(), Rule { formula, scale: stats::square_scale(distances.greatest()) });
        let candidate =
            |(cluster, distance)| Candidate { cluster, size: 1, gap: rule.working(distance) };
        Self {
            distances,
            rule,
            members: (0..n as u32).map(|object| vec![object]).collect(),
            weights: vec![1.0; n],
            spreads: vec![0.0; n],
            bounds: lists.iter().map(|list| rule.working(list.bound)).collect(),
            candidates: lists
                .into_iter()
                .map(|list| list.neighbours.into_iter().map(candidate).collect())
                .collect(),
            sets: UnionFind::new(n),
            met: vec![(0, 0); n],
            searches: 0,
            sizes: vec![1; n],
        }
    }

    pub(super) fn leaders(&self) -> Vec<usize> {
        (0..self.members.len()).filter(|&object| !self.members[object].is_empty()).collect()
    }

    pub(super) fn shape(&self, cluster: usize) -> Shape {
        (self.sizes[cluster].into(), self.spreads[cluster])
    }

    /// Follows nearest neighbours from each cluster, and merges those that are proven to be each
    /// other's. A chain that comes to a cluster whose nearest is not known is stuck for good.
    pub(super) fn merge_proven(&mut self, control: &Control) -> Result<Vec<Link>> {
        let n = self.members.len();
        let (mut links, mut stuck, mut chain) =
            (Vec::with_capacity(n - 1), vec![false; n], Vec::new());
        for object in 0..n {
            control.step(STAGE, links.len(), n - 1)?;
            while !stuck[self.sets.root(object)] {
                if chain.is_empty() {
                    chain.push((self.sets.root(object), f64::INFINITY));
                }
                let (tip, arrival) = chain[chain.len() - 1];
                let found =
                    (!stuck[tip] && self.members[tip].len() <= LARGEST).then(|| self.nearest(tip));
                match found {
                    // The two ends of a pair can round their gap differently.
                    Some((nearest, gap))
                        if chain.len() > 1
                            && arrival <= self.bounds[tip]
                            && (arrival <= gap || nearest == chain[chain.len() - 2].0) =>
                    {
                        links.push(self.merge(tip, chain[chain.len() - 2].0, arrival));
                        chain.truncate(chain.len() - 2);
                    }
                    // By rounding alone, the nearest could be further down the chain.
                    Some((nearest, gap))
                        if gap <= self.bounds[tip] && gap < arrival * (1.0 - 1e-12) =>
                    {
                        chain.push((nearest, gap))
                    }
                    _ => chain.drain(..).for_each(|(cluster, _)| stuck[cluster] = true),
                }
            }
        }
        Ok(links)
    }

    /// Takes a cluster's candidates, with one for each cluster that they have become part of. `met`
    /// then has their places.
    fn take_candidates(&mut self, cluster: usize) -> Vec<Candidate> {
        let (mut candidates, mut count) = (std::mem::take(&mut self.candidates[cluster]), 0);
        self.searches += 1;
        for k in 0..candidates.len() {
            let Candidate { cluster: listed, size, mut gap } = candidates[k];
            let root = self.sets.root(listed as usize);
            if self.sizes[root] != size {
                gap = gap.min(self.bounds[cluster]);
            }
            if let (search, place) = self.met[root]
                && search == self.searches
            {
                candidates[place as usize].gap = candidates[place as usize].gap.min(gap);
            } else if root != cluster {
                candidates[count] = Candidate { cluster: root as u32, size, gap };
                (self.met[root], count) = ((self.searches, count as u32), count + 1);
            }
        }
        candidates.truncate(count);
        candidates
    }

    /// The nearest of the candidates. Only those whose lower bound could win are measured.
    fn nearest(&mut self, cluster: usize) -> (usize, f64) {
        let mut candidates = self.take_candidates(cluster);
        let is_exact =
            |candidate: &Candidate| candidate.size == self.sizes[candidate.cluster as usize];
        let mut limit = candidates
            .iter()
            .filter(|each| is_exact(each))
            .fold(self.bounds[cluster], |limit, each| limit.min(each.gap));
        for candidate in candidates.iter().filter(|each| each.gap < limit) {
            let others = &self.members[candidate.cluster as usize];
            self.members[cluster]
                .iter()
                .for_each(|&a| others.iter().for_each(|&b| prefetch(self.entry(a, b))));
        }
        let mut nearest = (cluster, f64::INFINITY);
        for candidate in &mut candidates {
            let other = candidate.cluster as usize;
            if !is_exact(candidate) && candidate.gap < limit {
                (candidate.gap, candidate.size) = (self.measure(cluster, other), self.sizes[other]);
            }
            if is_exact(candidate) && candidate.gap < nearest.1 {
                (nearest, limit) = ((other, candidate.gap), limit.min(candidate.gap));
            }
        }
        self.candidates[cluster] = candidates;
        nearest
    }

    #[inline(always)]
    fn entry(&self, a: u32, b: u32) -> &f64 {
        &self.distances.values()[triangle::position(self.sizes.len(), a as usize, b as usize)]
    }

    fn measure(&self, one: usize, other: usize) -> f64 {
        let (own, others, mut total) = (&self.members[one], &self.members[other], 0.0);
        for &a in own {
            for &b in others {
                let weight = self.weights[a as usize] * self.weights[b as usize];
                total = self.rule.add(total, weight, self.rule.working(*self.entry(a, b)));
            }
        }
        self.rule.snapped(
            self.rule.gap(total, [self.shape(one), self.shape(other)]),
            *self.entry(own[0], others[0]),
        )
    }

    fn merge(&mut self, one: usize, other: usize, gap: f64) -> Link {
        let (kept, absorbed) = (one.min(other), one.max(other));
        let [(a, a_spread), (b, b_spread)] = [kept, absorbed].map(|part| self.shape(part));
        let (rule, [kept_bound, absorbed_bound]) =
            (self.rule, [self.bounds[kept], self.bounds[absorbed]]);
        let merged = |cluster: u32, gaps: [f64; 2]| Candidate {
            cluster,
            size: 0,
            gap: rule.merged_bound(gaps.map(|each| each.max(gap)), [a, b], gap),
        };
        let (more, mut candidates) = (self.take_candidates(absorbed), self.take_candidates(kept));
        let mut is_shared = vec![false; candidates.len()];
        for Candidate { cluster, gap, .. } in more {
            match self.met[cluster as usize] {
                (search, place) if search == self.searches => {
                    let place = place as usize;
                    (candidates[place], is_shared[place]) =
                        (merged(cluster, [candidates[place].gap, gap]), true);
                }
                _ => candidates.push(merged(cluster, [kept_bound, gap])),
            }
        }
        for (only_kept, _) in
            candidates.iter_mut().zip(is_shared).filter(|(_, is_shared)| !is_shared)
        {
            *only_kept = merged(only_kept.cluster, [only_kept.gap, absorbed_bound]);
        }
        (self.candidates[kept], self.bounds[kept]) =
            (candidates, merged(0, [kept_bound, absorbed_bound]).gap);
        self.spreads[kept] = (a * a_spread + b * b_spread + gap / 2.0) / (a + b);
        let members = std::mem::take(&mut self.members[absorbed]);
        self.members[kept].extend(members);
        self.sizes[kept] += self.sizes[absorbed];
        for &member in &self.members[kept] {
            let weight = &mut self.weights[member as usize];
            *weight = match self.rule.formula {
                Formula::Weighted => *weight / 2.0,
                Formula::Complete | Formula::Average | Formula::Ward => (a + b).recip(),
            };
        }
        self.sets.absorb(kept, absorbed);
        Link { a: absorbed, b: kept, height: self.rule.height(gap) }
    }
}
