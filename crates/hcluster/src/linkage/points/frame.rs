//! Origins and a unit in which the clusters' coordinates keep their digits in `f32`.

use cairnstat_linalg_core::stats;

use super::centres::Centres;

/// Coordinates are clamped here, so that squares stay finite. Clamping only shortens distances.
const FARTHEST: f64 = 1e15;
/// A point this many times farther from every origin than from its neighbour needs an origin of its own.
/// Beyond it, the rounding of a long product nears the squared distance that it is to bound.
const FAR: f64 = 50.0;

#[derive(Clone)]
pub(super) struct Frame {
    /// A typical point, and one in each large group that lies far from it.
    origins: Vec<Vec<f64>>,
    /// One over a typical distance from an origin.
    pub(super) scale: f64,
}

impl Frame {
    /// Judged by a sample of `clusters`, which are in no order. There is one origin unless it `may_split`.
    pub(super) fn new(centres: &Centres, clusters: &[u32], may_split: bool) -> Self {
        let sampled = clusters.iter().step_by(clusters.len().div_ceil(63));
        let positions = centres.positions(&Vec::from_iter(sampled.copied()));
        let sample: Vec<&[f64]> = positions.chunks_exact(centres.dims).collect();
        let middle = (0..centres.dims).map(|k| median(sample.iter().map(|row| row[k])));
        let mut frame = Self { origins: vec![middle.collect()], scale: 1.0 };
        for row in &sample {
            let reach = frame.nearest(row).1;
            let is_close = |other: &&[f64]| {
                !std::ptr::eq(*other, *row)
                    && other.iter().zip(*row).all(|(a, b)| FAR * (a - b).abs() < reach)
            };
            if may_split && sample.iter().any(is_close) {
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

    pub(super) fn region_of(&self, centres: &Centres, cluster: u32) -> usize {
        if self.regions() == 1 { 0 } else { self.nearest(&centres.positions(&[cluster])).0 }
    }

    /// The nearest origin, and the greatest difference from it on any axis.
    fn nearest(&self, row: &[f64]) -> (usize, f64) {
        let reach = |origin: &Vec<f64>| {
            row.iter().zip(origin).map(|(x, origin)| (x - origin).abs()).fold(0.0, f64::max)
        };
        let reaches = self.origins.iter().map(reach).enumerate();
        reaches.min_by(|a, b| a.1.total_cmp(&b.1)).expect("an origin")
    }

    /// Writes a cluster's centre, from the origin of `region`.
    #[inline(always)]
    pub(super) fn write(&self, centres: &Centres, cluster: u32, region: usize, target: &mut [f64]) {
        centres.write(cluster, &self.origins[region], target);
        for x in target {
            *x = (*x * self.scale).clamp(-FARTHEST, FARTHEST);
        }
    }
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    let middle = values.len() / 2;
    *values.select_nth_unstable_by(middle, f64::total_cmp).1
}
