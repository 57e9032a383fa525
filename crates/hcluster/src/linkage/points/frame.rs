//! Origins and a unit in which the clusters' coordinates keep their digits in `f32`.

use cairnstat_linalg_core::stats;

use super::centroids::Centroids;

/// Coordinates are clamped here, so that squares stay finite. Clamping only shortens distances.
const FARTHEST: f64 = 1e15;
/// A point this many times farther from every origin than from its neighbour needs an origin of its own.
const FAR: f64 = 1e3;

#[derive(Clone)]
pub(super) struct Frame {
    /// A typical point, and one in each large group that lies far from it.
    origins: Vec<Vec<f64>>,
    /// One over a typical distance from an origin.
    pub(super) scale: f64,
}

impl Frame {
    /// Judged by a sample of `members`, which are in no order.
    pub(super) fn new(centroids: &Centroids, members: &[u32]) -> Self {
        let sampled = members.iter().step_by(members.len().div_ceil(63));
        let sample: Vec<&[f64]> = sampled.map(|&c| centroids.position(c as usize)).collect();
        let middle = (0..centroids.dims).map(|k| median(sample.iter().map(|row| row[k])));
        let mut frame = Self { origins: vec![middle.collect()], scale: 1.0 };
        for row in &sample {
            let reach = frame.nearest(row).1;
            let is_close = |other: &&[f64]| {
                !std::ptr::eq(*other, *row)
                    && other.iter().zip(*row).all(|(a, b)| FAR * (a - b).abs() < reach)
            };
            if sample.iter().any(is_close) {
                frame.origins.push(row.to_vec());
            }
        }
        frame.scale = stats::unit_scale(median(sample.iter().map(|row| frame.nearest(row).1)));
        frame
    }

    /// The number of origins, each of which has the region that is nearest to it.
    pub(super) fn regions(&self) -> usize {
        self.origins.len()
    }

    pub(super) fn region_of(&self, row: &[f64]) -> usize {
        if self.regions() == 1 { 0 } else { self.nearest(row).0 }
    }

    /// The nearest origin, and the greatest difference from it on any axis.
    fn nearest(&self, row: &[f64]) -> (usize, f64) {
        let reach = |origin: &Vec<f64>| {
            row.iter().zip(origin).map(|(x, origin)| (x - origin).abs()).fold(0.0, f64::max)
        };
        let reaches = self.origins.iter().map(reach).enumerate();
        reaches.min_by(|a, b| a.1.total_cmp(&b.1)).expect("an origin")
    }

    /// A cluster's position, from the origin of `region`.
    #[inline]
    pub(super) fn coordinates(
        &self,
        centroids: &Centroids,
        cluster: usize,
        region: usize,
    ) -> impl Iterator<Item = f32> {
        let parts = centroids.position(cluster).iter().zip(centroids.remainder(cluster));
        parts.zip(&self.origins[region]).map(|((x, remainder), origin)| {
            (((x - origin) + remainder) * self.scale).clamp(-FARTHEST, FARTHEST) as f32
        })
    }
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    let middle = values.len() / 2;
    *values.select_nth_unstable_by(middle, f64::total_cmp).1
}
