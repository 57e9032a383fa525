//! Small clusters, whose gaps are worked out from their objects' distances when they are needed.

use cairnstat_linalg_core::simd::prefetch;
use cairnstat_linalg_core::{Distances, Result, stats, triangle};

use crate::linkage::Fold;
use crate::linkage::engine::{Formula, Partition, Source};

/// A gap of more pairs takes too many reads, so its clusters wait for the contracted matrix.
const MOST_PAIRS: u32 = 24;

/// A cluster's size and, for Ward, the mean squared distance of its objects from its centre.
pub(super) type Shape = (f64, f64);

/// How a method makes one gap of all the distances between two clusters. Ward's are scaled and squared.
#[derive(Clone, Copy)]
pub(super) struct Rule {
    pub(super) formula: Formula,
    pub(super) scale: f64,
}

impl Rule {
    #[inline(always)]
    pub(super) fn working(self, distance: f64) -> f64 {
        if self.formula == Formula::Ward { (distance * self.scale).powi(2) } else { distance }
    }

    #[inline(always)]
    pub(super) fn height(self, gap: f64) -> f64 {
        if self.formula == Formula::Ward { gap.sqrt() * self.scale.recip() } else { gap }
    }

    #[inline(always)]
    pub(super) fn add(self, total: f64, weight: f64, value: f64) -> f64 {
        Fold::of(self.formula).add(total, weight, value)
    }

    /// The gap from that `total`.
    #[inline(always)]
    pub(super) fn gap(self, total: f64, [(a, a_spread), (b, b_spread)]: [Shape; 2]) -> f64 {
        match self.formula {
            Formula::Ward => 2.0 * a * b / (a + b) * (total - (a_spread + b_spread)).max(0.0),
            Formula::Complete | Formula::Average | Formula::Weighted => total.min(f64::MAX),
        }
    }
}

pub(super) struct InMatrix<'a> {
    pub(super) distances: &'a Distances<'a>,
    pub(super) rule: Rule,
    spreads: Vec<f64>,
}

impl<'a> InMatrix<'a> {
    pub(super) fn new(distances: &'a Distances, formula: Formula) -> Self {
        let rule = Rule { formula, scale: stats::square_scale(distances.greatest()) };
        Self { distances, rule, spreads: vec![0.0; distances.n()] }
    }

    pub(super) fn shape(&self, partition: &Partition, cluster: u32) -> Shape {
        (partition.size(cluster).into(), self.spreads[cluster as usize])
    }

    #[inline(always)]
    fn entry(&self, a: u32, b: u32) -> &f64 {
        &self.distances.values()[triangle::position(self.distances.n(), a as usize, b as usize)]
    }
}

impl Source for InMatrix<'_> {
    fn effort(&self) -> usize {
        1024
    }

    fn measure(&self, partition: &Partition, one: u32, other: u32) -> Result<Option<f64>> {
        if partition.size(one).saturating_mul(partition.size(other)) > MOST_PAIRS {
            return Ok(None);
        }
        let mut total = 0.0;
        for a in partition.members(one) {
            let weight = partition.weight(a);
            for b in partition.members(other) {
                total = self.rule.add(
                    total,
                    weight * partition.weight(b),
                    self.rule.working(*self.entry(a, b)),
                );
            }
        }
        Ok(Some(self.rule.gap(total, [one, other].map(|cluster| self.shape(partition, cluster)))))
    }

    fn expect(&self, partition: &Partition, one: u32, other: u32) {
        if partition.size(one).saturating_mul(partition.size(other)) <= MOST_PAIRS {
            for a in partition.members(one) {
                partition.members(other).for_each(|b| prefetch(self.entry(a, b)));
            }
        }
    }

    fn merge(&mut self, partition: &Partition, clusters: [u32; 2], gap: f64) -> f64 {
        let [(a, a_spread), (b, b_spread)] = clusters.map(|part| self.shape(partition, part));
        self.spreads[clusters[0] as usize] = (a * a_spread + b * b_spread + gap / 2.0) / (a + b);
        self.rule.height(gap)
    }
}
