//! Which cluster each object is in, in a form that many threads can read.

use cairnstat_linalg_core::parallel;

use crate::linkage::{Link, Method};

/// A cluster goes by one of its objects, its leader.
#[derive(Clone)]
pub(in crate::linkage) struct Partition {
    leaders: Vec<u32>,
    /// The members of a cluster form a ring.
    next: Vec<u32>,
    /// How many equal rows each object stands for.
    counts: Vec<u32>,
    /// The rows in each leader's cluster, and 0 for other objects.
    sizes: Vec<u32>,
    /// For weighted linkage alone. An object's own depth and its leader's lift add up to the merges
    /// that it has been through, so only the smaller part of a merge is renumbered.
    depths: Vec<u32>,
    lifts: Vec<u32>,
    pub(in crate::linkage) links: Vec<Link>,
}

impl Partition {
    pub(in crate::linkage) fn new(counts: Vec<u32>, method: Method) -> Self {
        let n = counts.len();
        let depths = vec![0; if method == Method::Weighted { n } else { 0 }];
        Self {
            leaders: (0..n as u32).collect(),
            next: (0..n as u32).collect(),
            sizes: counts.clone(),
            counts,
            lifts: depths.clone(),
            depths,
            links: Vec::with_capacity(n),
        }
    }

    /// The number of objects.
    pub(in crate::linkage) fn n(&self) -> usize {
        self.leaders.len()
    }

    /// The number of clusters.
    pub(in crate::linkage) fn count(&self) -> usize {
        self.n() - self.links.len()
    }

    pub(in crate::linkage) fn clusters(&self) -> Vec<u32> {
        (0..self.n() as u32).filter(|&object| self.size(object) > 0).collect()
    }

    #[inline(always)]
    pub(in crate::linkage) fn leader(&self, object: u32) -> u32 {
        self.leaders[object as usize]
    }

    #[inline(always)]
    pub(in crate::linkage) fn size(&self, cluster: u32) -> u32 {
        self.sizes[cluster as usize]
    }

    #[inline(always)]
    pub(in crate::linkage) fn is_alone(&self, cluster: u32) -> bool {
        self.next[cluster as usize] == cluster
    }

    /// The objects of a cluster, from its leader on.
    #[inline(always)]
    pub(in crate::linkage) fn members(&self, cluster: u32) -> impl Iterator<Item = u32> {
        let after =
            move |&object: &u32| Some(self.next[object as usize]).filter(|&next| next != cluster);
        std::iter::successors(Some(cluster), after)
    }

    /// How often an object's share has been halved.
    #[inline(always)]
    pub(super) fn depth(&self, object: u32) -> u32 {
        let lifted = |own: &u32| own.wrapping_add(self.lifts[self.leader(object) as usize]);
        self.depths.get(object as usize).map_or(0, lifted)
    }

    /// The share, in the cluster of `object`, of the part that it led at this `size` and `depth`.
    #[inline(always)]
    pub(super) fn share(&self, object: u32, size: u32, depth: u32) -> f64 {
        if self.depths.is_empty() {
            return f64::from(size) / f64::from(self.size(self.leader(object)));
        }
        // A power of a half, and 0 where that would underflow.
        f64::from_bits(1023u64.saturating_sub((self.depth(object) - depth).into()) << 52)
    }

    /// An object's share in the means over its cluster.
    #[inline(always)]
    pub(in crate::linkage) fn weight(&self, object: u32) -> f64 {
        self.share(object, self.counts[object as usize], 0)
    }

    /// Two clusters as the one that is kept, which is the larger, and the one that is absorbed.
    pub(in crate::linkage) fn kept_and_absorbed(&self, one: u32, other: u32) -> [u32; 2] {
        if self.size(one) > self.size(other) { [one, other] } else { [other, one] }
    }

    pub(in crate::linkage) fn merge(&mut self, [kept, absorbed]: [u32; 2], height: f64) {
        let (a, b) = (absorbed as usize, kept as usize);
        let mut member = a;
        loop {
            self.leaders[member] = kept;
            if let Some(depth) = self.depths.get_mut(member) {
                *depth = depth.wrapping_add(self.lifts[a]).wrapping_sub(self.lifts[b]);
            }
            member = self.next[member] as usize;
            if member == a {
                break;
            }
        }
        if let Some(lift) = self.lifts.get_mut(b) {
            *lift += 1;
        }
        self.next.swap(a, b);
        self.sizes[b] += std::mem::take(&mut self.sizes[a]);
        self.links.push(Link { a, b, height });
    }

    /// Every link: ours, and then the `rest`, which are between the positions of `clusters`. A height that
    /// is within rounding of the `distance` between its objects becomes that, so equal distances stay equal.
    pub(in crate::linkage) fn finished(
        mut self,
        clusters: &[u32],
        rest: Vec<Link>,
        distance: impl Fn(usize, usize) -> Option<f64> + Sync,
    ) -> Vec<Link> {
        self.links.extend(rest.into_iter().map(|link| link.renamed(clusters)));
        parallel::map(64 * self.n(), self.links.chunks_mut(1024), |links| {
            for link in links {
                let is_near = |distance: &f64| {
                    (link.height - distance).abs() <= 1e-13 * link.height.min(*distance)
                };
                link.height = distance(link.a, link.b).filter(is_near).unwrap_or(link.height);
            }
        });
        // Rounding must not put a merge below those that made its parts.
        let mut heights = vec![0.0; self.n()];
        for link in &mut self.links {
            link.height = link.height.max(heights[link.a]).max(heights[link.b]);
            (heights[link.a], heights[link.b]) = (link.height, link.height);
        }
        self.links
    }
}
