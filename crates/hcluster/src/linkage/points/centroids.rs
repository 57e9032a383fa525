//! Clusters as weighted points.

use std::hash::{Hash, Hasher};

use foldhash::{HashMap, HashMapExt};

use crate::linkage::Link;

/// The methods under which a cluster is a point.
#[derive(Clone, Copy)]
pub(super) enum Geometry {
    Ward,
    Centroid,
    Median,
}

pub(super) struct Centroids {
    geometry: Geometry,
    pub(super) dims: usize,
    /// Each position is the sum of a rounded part and a remainder. Distances between nearby clusters
    /// then keep their digits, however far from the origin they lie.
    pub(super) rounded: Vec<f64>,
    remainders: Vec<f64>,
    /// 0 for a cluster that has been merged away.
    sizes: Vec<f64>,
    /// The object that each cluster began as.
    pub(super) objects: Vec<u32>,
}

#[derive(PartialEq)]
struct Row<'a>(&'a [f64]);

impl Eq for Row<'_> {}

impl Hash for Row<'_> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.iter().for_each(|value| hasher.write_u64((value + 0.0).to_bits()));
    }
}

impl Centroids {
    /// A cluster for each different row, and the links that join equal rows. Those would otherwise
    /// all wait on one neighbour, and merge one at a time.
    pub(super) fn new(rows: Vec<f64>, dims: usize, geometry: Geometry) -> (Self, Vec<Link>) {
        let (mut rounded, mut sizes, mut objects, mut links) =
            (Vec::with_capacity(rows.len()), Vec::new(), Vec::new(), Vec::new());
        let mut seen = HashMap::with_capacity(rows.len() / dims);
        for (object, row) in rows.chunks_exact(dims).enumerate() {
            let cluster = *seen.entry(Row(row)).or_insert(sizes.len());
            if cluster == sizes.len() {
                rounded.extend_from_slice(row);
                sizes.push(1.0);
                objects.push(object as u32);
            } else {
                sizes[cluster] += 1.0;
                links.push(Link { a: objects[cluster] as usize, b: object, height: 0.0 });
            }
        }
        (
            Self { geometry, dims, remainders: vec![0.0; rounded.len()], rounded, sizes, objects },
            links,
        )
    }

    /// The clusters that there were at first.
    pub(super) fn count(&self) -> usize {
        self.sizes.len()
    }

    /// Renumbers the clusters so that `order[k]` becomes `k`. Only before any merge.
    pub(super) fn reorder(&mut self, order: &[u32]) {
        self.rounded = order.iter().flat_map(|&c| self.position(c as usize)).copied().collect();
        self.sizes = order.iter().map(|&c| self.sizes[c as usize]).collect();
        self.objects = order.iter().map(|&c| self.objects[c as usize]).collect();
    }

    pub(super) fn is_live(&self, cluster: usize) -> bool {
        self.sizes[cluster] > 0.0
    }

    #[inline(always)]
    pub(super) fn position(&self, cluster: usize) -> &[f64] {
        &self.rounded[cluster * self.dims..][..self.dims]
    }

    #[inline(always)]
    pub(super) fn remainder(&self, cluster: usize) -> &[f64] {
        &self.remainders[cluster * self.dims..][..self.dims]
    }

    /// The gap between two clusters is their squared distance over the sum of their inverse weights.
    /// For Ward that gives `2 a b / (a + b)` times the square, for sizes `a` and `b`. An inverse weight
    /// only falls as a cluster grows, and is never above a half.
    #[inline(always)]
    pub(super) fn inverse_weight(&self, cluster: usize) -> f64 {
        match self.geometry {
            Geometry::Ward => 0.5 / self.sizes[cluster],
            Geometry::Centroid | Geometry::Median => 0.5,
        }
    }

    /// The squared height at which two clusters would merge. It is exactly symmetric.
    #[inline(always)]
    pub(super) fn gap(&self, a: usize, b: usize) -> f64 {
        let (pa, pb, ra, rb) =
            (self.position(a), self.position(b), self.remainder(a), self.remainder(b));
        let (mut sums, mut rest) = ([0.0; 4], 0.0);
        let fours = |values| <[f64]>::as_chunks::<4>(values).0.iter();
        for ((pa, pb), (ra, rb)) in fours(pa).zip(fours(pb)).zip(fours(ra).zip(fours(rb))) {
            for k in 0..4 {
                sums[k] += ((pa[k] - pb[k]) + (ra[k] - rb[k])).powi(2);
            }
        }
        for k in self.dims / 4 * 4..self.dims {
            rest += ((pa[k] - pb[k]) + (ra[k] - rb[k])).powi(2);
        }
        ((sums[0] + sums[1]) + (sums[2] + sums[3]) + rest)
            / (self.inverse_weight(a) + self.inverse_weight(b))
    }

    /// Merges two clusters into the larger, which moves less and is the link's `b`.
    pub(super) fn merge(&mut self, one: usize, other: usize) -> Link {
        let (a, b) = if self.sizes[one] > self.sizes[other] { (other, one) } else { (one, other) };
        let link = Link { a, b, height: self.gap(a, b) };
        let share = match self.geometry {
            Geometry::Ward | Geometry::Centroid => self.sizes[a] / (self.sizes[a] + self.sizes[b]),
            Geometry::Median => 0.5,
        };
        for (from, to) in (a * self.dims..).zip(b * self.dims..).take(self.dims) {
            let (old, remainder) = (self.rounded[to], self.remainders[to]);
            let step = remainder
                + share * ((self.rounded[from] - old) + (self.remainders[from] - remainder));
            // Knuth's two-sum: the rounded sum, and exactly what the rounding lost.
            let sum = old + step;
            (self.rounded[to], self.remainders[to]) =
                (sum, (old - (sum - (sum - old))) + (step - (sum - old)));
        }
        (self.sizes[a], self.sizes[b]) = (0.0, self.sizes[a] + self.sizes[b]);
        link
    }
}
