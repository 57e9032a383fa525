//! Clusters as weighted points.

use cairnstat_linalg_core::Embedded;
use cairnstat_linalg_core::simd::*;

use crate::linkage::Method;

/// Coordinates that are worked out at a time, where the rows do not hold them as they are.
const STRETCH: usize = 128;

/// A cluster's centre is the row of its leader plus an offset. Distances between nearby clusters then
/// keep their digits, however far from the origin they lie, and the rows need no copy.
pub(super) struct Centres<'a> {
    rows: &'a Embedded<'a>,
    plain: Option<&'a [f64]>,
    method: Method,
    pub(super) dims: usize,
    pub(super) level: Level,
    clusters: Vec<Cluster>,
    /// The offset in slot 0 is zero, for every cluster that has not moved.
    offsets: Vec<f64>,
    free_slots: Vec<u32>,
    has_spreads: bool,
    pub(super) live: usize,
}

#[derive(Clone, Copy)]
struct Cluster {
    inverse_weight: f64,
    /// The mean squared distance of its objects from its centre, if that counts.
    spread: f64,
    /// 0 once it has been absorbed.
    size: u32,
    slot: u32,
}

impl<'a> Centres<'a> {
    /// A cluster for each row, of these `sizes`. If it `has_spreads`, a gap is the mean squared distance
    /// between the objects of two clusters, and not that between their centres.
    pub(super) fn new(
        rows: &'a Embedded<'a>,
        sizes: impl Iterator<Item = u32>,
        method: Method,
        has_spreads: bool,
        level: Level,
    ) -> Self {
        let cluster = |size| Cluster {
            inverse_weight: inverse_weight(method, size),
            spread: 0.0,
            size,
            slot: 0,
        };
        Self {
            rows,
            plain: rows.plain(),
            method,
            dims: rows.width(),
            level,
            clusters: sizes.map(cluster).collect(),
            offsets: vec![0.0; rows.width()],
            free_slots: Vec::new(),
            has_spreads,
            live: rows.n(),
        }
    }

    /// The clusters that there were at first.
    pub(super) fn count(&self) -> usize {
        self.clusters.len()
    }

    #[inline(always)]
    pub(super) fn size(&self, cluster: u32) -> u32 {
        self.clusters[cluster as usize].size
    }

    pub(super) fn live_clusters(&self) -> Vec<u32> {
        (0..self.count() as u32).filter(|&cluster| self.size(cluster) > 0).collect()
    }

    #[inline(always)]
    pub(super) fn inverse_weight(&self, cluster: u32) -> f64 {
        self.clusters[cluster as usize].inverse_weight
    }

    #[inline(always)]
    pub(super) fn spread(&self, cluster: u32) -> f64 {
        self.clusters[cluster as usize].spread
    }

    /// A leader's row. Only for rows that are plain, as those in a k-d tree are.
    #[inline(always)]
    pub(super) fn row(&self, cluster: u32) -> &[f64] {
        &self.plain.expect("plain rows")[cluster as usize * self.dims..][..self.dims]
    }

    #[inline(always)]
    pub(super) fn offset(&self, cluster: u32) -> &[f64] {
        &self.offsets[self.clusters[cluster as usize].slot as usize * self.dims..][..self.dims]
    }

    /// Writes a centre, as seen from `origin`.
    #[inline(always)]
    pub(super) fn write(&self, cluster: u32, origin: &[f64], target: &mut [f64]) {
        self.rows.write(cluster as usize, 0..self.dims, target);
        for (x, (origin, offset)) in target.iter_mut().zip(origin.iter().zip(self.offset(cluster)))
        {
            *x = (*x - origin) + offset;
        }
    }

    /// The centres of `clusters`, rounded, one after another.
    pub(super) fn positions(&self, clusters: &[u32]) -> Vec<f64> {
        let (origin, mut positions) = (vec![0.0; self.dims], vec![0.0; clusters.len() * self.dims]);
        for (&cluster, position) in clusters.iter().zip(positions.chunks_exact_mut(self.dims)) {
            self.write(cluster, &origin, position);
        }
        positions
    }

    /// Asks for the start of a centre to be brought into the cache.
    pub(super) fn prefetch(&self, cluster: u32) {
        self.rows.prefetch(cluster);
        self.offset(cluster).iter().step_by(8).take(8).for_each(prefetch);
    }

    /// The squared distance between two centres, with any spreads, over the sum of their inverse
    /// weights. It is exactly symmetric.
    #[inline(always)]
    pub(super) fn gap(&self, a: u32, b: u32) -> f64 {
        let square = match self.plain {
            Some(_) if self.dims < 8 => {
                let rows = self.row(a).iter().zip(self.row(b));
                let offsets = self.offset(a).iter().zip(self.offset(b));
                rows.zip(offsets).map(|((x, y), (p, q))| ((x - y) + (p - q)).powi(2)).sum()
            }
            _ => self.long_square(a, b),
        };
        let (a, b) = (&self.clusters[a as usize], &self.clusters[b as usize]);
        (square + (a.spread + b.spread)) / (a.inverse_weight + b.inverse_weight)
    }

    #[inline(never)]
    fn long_square(&self, a: u32, b: u32) -> f64 {
        let (p, q) = (self.offset(a), self.offset(b));
        dispatch!(self.level, simd => {
            if self.plain.is_some() {
                return square(simd, [self.row(a), self.row(b), p, q]);
            }
            let (mut x, mut y, mut sum) = ([0.0; STRETCH], [0.0; STRETCH], 0.0);
            for start in (0..self.dims).step_by(STRETCH) {
                let end = (start + STRETCH).min(self.dims);
                self.rows.write(a as usize, start..end, &mut x);
                self.rows.write(b as usize, start..end, &mut y);
                sum += square(simd, [&x[..end - start], &y, &p[start..], &q[start..]]);
            }
            sum
        })
    }

    pub(super) fn merge(&mut self, [kept, absorbed]: [u32; 2]) {
        let dims = self.dims;
        let [mut merged, gone] = [kept, absorbed].map(|part| self.clusters[part as usize]);
        let share = match self.method {
            Method::Weighted | Method::Median => 0.5,
            Method::Single
            | Method::Complete
            | Method::Average
            | Method::Ward
            | Method::Centroid => f64::from(gone.size) / f64::from(merged.size + gone.size),
        };
        if merged.slot == 0 {
            merged.slot = self.free_slots.pop().unwrap_or((self.offsets.len() / dims) as u32);
            let end = (merged.slot as usize + 1) * dims;
            self.offsets.resize(self.offsets.len().max(end), 0.0);
            self.offsets[end - dims..end].fill(0.0);
        }
        let slots =
            [merged.slot, gone.slot].map(|slot| slot as usize * dims..(slot as usize + 1) * dims);
        let [own, other] = self.offsets.get_disjoint_mut(slots).expect("two slots");
        let mut rows = Vec::new();
        let [x, y] = match self.plain {
            Some(plain) => [kept, absorbed].map(|part| &plain[part as usize * dims..][..dims]),
            None => {
                rows.resize(2 * dims, 0.0);
                self.rows.gather(&[kept, absorbed], &mut rows, self.level);
                [&rows[..dims], &rows[dims..]]
            }
        };
        if self.has_spreads {
            let apart = dispatch!(self.level, simd => square(simd, [x, y, own, other]));
            merged.spread = (1.0 - share) * (merged.spread + share * apart) + share * gone.spread;
        }
        for ((own, other), (x, y)) in own.iter_mut().zip(&*other).zip(x.iter().zip(y)) {
            *own += share * ((y - x) + (other - *own));
        }
        merged.size += gone.size;
        merged.inverse_weight = inverse_weight(self.method, merged.size);
        self.clusters[kept as usize] = merged;
        self.clusters[absorbed as usize] = Cluster { size: 0, slot: 0, ..gone };
        self.free_slots.extend(Some(gone.slot).filter(|&slot| slot > 0));
        self.live -= 1;
    }
}

/// For Ward, a gap is then `2 a b / (a + b)` times the square, for sizes `a` and `b`. An inverse weight
/// only falls as a cluster grows, and is never above a half.
fn inverse_weight(method: Method, size: u32) -> f64 {
    if method == Method::Ward { 0.5 / f64::from(size) } else { 0.5 }
}

/// The squared distance between `x + p` and `y + q`, over the length of `x`.
#[inline(always)]
fn square<S: Simd>(simd: S, [x, y, p, q]: [&[f64]; 4]) -> f64 {
    let whole = x.len() / 8 * 8;
    let (y, p, q) = (&y[..x.len()], &p[..x.len()], &q[..x.len()]);
    let mut sums = f64x8::splat(simd, 0.0);
    for k in (0..whole).step_by(8) {
        let rows = f64x8::from_slice(simd, &x[k..k + 8]) - f64x8::from_slice(simd, &y[k..k + 8]);
        let offsets = f64x8::from_slice(simd, &p[k..k + 8]) - f64x8::from_slice(simd, &q[k..k + 8]);
        sums = (rows + offsets).mul_add(rows + offsets, sums);
    }
    let rest = (whole..x.len()).map(|k| ((x[k] - y[k]) + (p[k] - q[k])).powi(2));
    sums.reduce_sum() + rest.sum::<f64>()
}
