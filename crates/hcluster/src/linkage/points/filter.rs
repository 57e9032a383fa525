//! Nearest clusters in many dimensions: a sweep in `f32` rules out nearly all, with a bound on its
//! rounding, and the rest are measured exactly.

use cairnstat_linalg_core::simd::*;

use super::centroids::Centroids;
use super::frame::Frame;

const LANES: usize = 16;
/// In place of a cluster: the slot only fills its panel.
const EMPTY: u32 = u32::MAX;
/// The share by which an `f32` distance may exceed the true one, apart from [`Filter::slack`].
const MARGIN: f64 = 2e-4;

pub(super) struct Filter {
    dims: usize,
    frame: Frame,
    /// The first panel of each region, and the end of the last.
    starts: Vec<usize>,
    /// The cluster in each slot, and the slot of each cluster.
    members: Vec<u32>,
    slots: Vec<u32>,
    /// Sixteen slots to a panel, stored by axis. An empty slot is infinitely far away.
    panels: Vec<[f32; LANES]>,
    inverse_weight: Vec<[f32; LANES]>,
}

/// One cluster's search.
struct Query {
    cluster: usize,
    /// Its position in the region that is being swept.
    row: Vec<f32>,
    slack: f64,
    nearest: (usize, f64),
    /// A slot passes if its squared distance is at most `constant + factor * inverse_weight`.
    constant: f32,
    factor: f32,
}

impl Filter {
    pub(super) fn new(centroids: &Centroids, mut members: Vec<u32>) -> Self {
        shuffle(&mut members);
        Self::in_frame(Frame::new(centroids, &members), centroids, &members)
    }

    /// The same filter over just these `members`.
    pub(super) fn narrowed(&self, centroids: &Centroids, mut members: Vec<u32>) -> Self {
        shuffle(&mut members);
        Self::in_frame(self.frame.clone(), centroids, &members)
    }

    fn in_frame(frame: Frame, centroids: &Centroids, clusters: &[u32]) -> Self {
        let mut regions = vec![Vec::new(); frame.regions()];
        for &cluster in clusters {
            regions[frame.region_of(centroids.position(cluster as usize))].push(cluster);
        }
        let mut members = Vec::new();
        let mut starts = vec![0];
        for region in regions {
            members.extend(region);
            members.resize(members.len().next_multiple_of(4 * LANES), EMPTY);
            starts.push(members.len() / LANES);
        }
        let count = members.len() / LANES;
        let mut filter = Self {
            dims: centroids.dims,
            frame,
            starts,
            slots: vec![0; centroids.count()],
            panels: vec![[f32::INFINITY; LANES]; count * centroids.dims],
            inverse_weight: vec![[0.0; LANES]; count],
            members,
        };
        for slot in 0..filter.members.len() {
            let cluster = filter.members[slot];
            if cluster != EMPTY {
                filter.slots[cluster as usize] = slot as u32;
                filter.update(centroids, cluster as usize);
            }
        }
        filter
    }

    fn region_of(&self, cluster: usize) -> usize {
        let panel = self.slots[cluster] as usize / LANES;
        self.starts.partition_point(|&start| start <= panel) - 1
    }

    /// Takes note that a cluster has moved, or is gone.
    pub(super) fn update(&mut self, centroids: &Centroids, cluster: usize) {
        let (panel, lane) =
            (self.slots[cluster] as usize / LANES, self.slots[cluster] as usize % LANES);
        if !centroids.is_live(cluster) {
            self.panels[panel * self.dims][lane] = f32::INFINITY;
            return;
        }
        self.inverse_weight[panel][lane] = centroids.inverse_weight(cluster) as f32;
        let coordinates = self.frame.coordinates(centroids, cluster, self.region_of(cluster));
        for (axis, coordinate) in self.panels[panel * self.dims..].iter_mut().zip(coordinates) {
            axis[lane] = coordinate;
        }
    }

    /// What rounding the coordinates can add to a squared distance from `row`, beyond [`MARGIN`].
    ///
    /// It adds at most `e = 2^-23 |row|` to the distance `d`, and `(d + e)^2 <= (1 + m) d^2 + (1 + 1/m) e^2`.
    fn slack(row: &[f32]) -> f64 {
        let square: f64 = row.iter().map(|&x| f64::from(x).powi(2)).sum();
        (2.0 + 2.0 / MARGIN) * f64::from(f32::EPSILON).powi(2) * square + 1e-30
    }

    /// The nearest cluster to each of `clusters`, and its gap.
    pub(super) fn nearest(
        &self,
        centroids: &Centroids,
        clusters: &[usize],
        level: Level,
    ) -> Vec<(usize, f64)> {
        let query = |&cluster: &usize| Query {
            cluster,
            row: Vec::with_capacity(self.dims),
            slack: 0.0,
            nearest: (cluster, f64::INFINITY),
            constant: f32::MAX,
            factor: 0.0,
        };
        let mut order: Vec<usize> = (0..clusters.len()).collect();
        order.sort_by_key(|&k| self.region_of(clusters[k]));
        let mut queries: Vec<Query> = order.iter().map(|&k| query(&clusters[k])).collect();
        let regions = self.frame.regions();
        for near in
            queries.chunk_by_mut(|a, b| self.region_of(a.cluster) == self.region_of(b.cluster))
        {
            // Their own region comes first, and what is found there rules out the others.
            let own = self.region_of(near[0].cluster);
            for region in (own..regions).chain(0..own) {
                self.search(centroids, near, region, level);
            }
        }
        let mut found = vec![(0, 0.0); clusters.len()];
        for (k, query) in order.into_iter().zip(queries) {
            found[k] = query.nearest;
        }
        found
    }

    fn search(&self, centroids: &Centroids, queries: &mut [Query], region: usize, level: Level) {
        for query in &mut *queries {
            query.row.clear();
            query.row.extend(self.frame.coordinates(centroids, query.cluster, region));
            query.slack = Self::slack(&query.row);
            if query.nearest.1.is_finite() {
                self.narrow(centroids, query);
            }
        }
        // Blocks of panels that stay in cache while every query passes over them.
        let block = (1024 / self.dims).next_multiple_of(4).max(4);
        let end = self.starts[region + 1];
        dispatch!(level, simd => for first in (self.starts[region]..end).step_by(block) {
            let panels = first..(first + block).min(end);
            let (quads, rest) = queries.as_chunks_mut::<4>();
            for quad in quads {
                self.sweep::<_, 4, 1>(simd, centroids, quad, panels.clone());
            }
            for query in rest {
                self.sweep::<_, 1, 4>(simd, centroids, std::array::from_mut(query), panels.clone());
            }
        });
    }

    /// Measures `Q` queries against `P` panels at a time.
    #[inline(always)]
    fn sweep<S: Simd, const Q: usize, const P: usize>(
        &self,
        simd: S,
        centroids: &Centroids,
        queries: &mut [Query; Q],
        panels: std::ops::Range<usize>,
    ) {
        let dims = self.dims;
        for first in panels.step_by(P) {
            let rows: [&[f32]; Q] = std::array::from_fn(|q| &queries[q].row[..dims]);
            let columns: [&[[f32; LANES]]; P] =
                std::array::from_fn(|p| &self.panels[(first + p) * dims..][..dims]);
            let mut sums = [[f32x16::splat(simd, 0.0); P]; Q];
            for k in 0..dims {
                for p in 0..P {
                    let column = f32x16::load_array_ref(simd, &columns[p][k]);
                    for q in 0..Q {
                        let difference = column - rows[q][k];
                        sums[q][p] = difference.mul_add(difference, sums[q][p]);
                    }
                }
            }
            // Squared distances less their limits, so that one test covers them all.
            let mut least = f32x16::splat(simd, f32::INFINITY);
            for p in 0..P {
                let inverse_weight = f32x16::load_array_ref(simd, &self.inverse_weight[first + p]);
                for q in 0..Q {
                    least = least.min(
                        sums[q][p] - inverse_weight.mul_add(queries[q].factor, queries[q].constant),
                    );
                }
            }
            if least.simd_le(0.0).any_true() {
                for q in 0..Q {
                    for p in 0..P {
                        self.consider_panel(
                            simd,
                            centroids,
                            &mut queries[q],
                            first + p,
                            sums[q][p],
                        );
                    }
                }
            }
        }
    }

    /// Measures the slots of a panel that pass, best first, since each may rule out the rest.
    #[inline(always)]
    fn consider_panel<S: Simd>(
        &self,
        simd: S,
        centroids: &Centroids,
        query: &mut Query,
        panel: usize,
        mut squares: f32x16<S>,
    ) {
        let inverse_weight = f32x16::load_array_ref(simd, &self.inverse_weight[panel]);
        while (squares - inverse_weight.mul_add(query.factor, query.constant))
            .simd_le(0.0)
            .any_true()
        {
            let is_least = squares.simd_eq(squares.reduce_min());
            self.consider(centroids, query, panel * LANES, is_least.to_bitmask());
            squares = is_least.select(f32x16::splat(simd, f32::INFINITY), squares);
        }
    }

    #[inline(never)]
    fn consider(&self, centroids: &Centroids, query: &mut Query, first: usize, mut lanes: u64) {
        while lanes != 0 {
            self.measure(centroids, query, first + lanes.trailing_zeros() as usize);
            lanes &= lanes - 1;
        }
    }

    /// Measures a slot exactly, and narrows the query if it is the nearest so far.
    fn measure(&self, centroids: &Centroids, query: &mut Query, slot: usize) {
        let other = self.members[slot] as usize;
        if other == EMPTY as usize || other == query.cluster || !centroids.is_live(other) {
            return;
        }
        let gap = centroids.gap(query.cluster, other);
        if gap < query.nearest.1 {
            query.nearest = (other, gap);
            self.narrow(centroids, query);
        }
    }

    /// Sets a query's limit from the nearest that it has found.
    fn narrow(&self, centroids: &Centroids, query: &mut Query) {
        let widening = (1.0 + MARGIN) * (1.0 + (self.dims + 8) as f64 * f64::from(f32::EPSILON));
        let factor = query.nearest.1 * self.frame.scale * self.frame.scale * widening;
        let constant = factor * centroids.inverse_weight(query.cluster) + query.slack * widening;
        query.constant = constant.min(1e37) as f32;
        query.factor = factor.min(1e37) as f32;
    }
}

/// In sorted data nearly every slot would improve on the last, and be measured exactly.
fn shuffle(members: &mut [u32]) {
    members.sort_unstable_by_key(|member| member.wrapping_mul(0x9e37_79b9));
}
