//! Some clusters' members, laid out one cluster after another.

use std::ops::Range;

use super::Partition;

pub(in crate::linkage) struct Groups {
    pub(in crate::linkage) clusters: Vec<u32>,
    /// Where each group starts among the members, and where the last ends.
    starts: Vec<usize>,
    /// The objects. Those of a group rise.
    pub(in crate::linkage) members: Vec<u32>,
    /// For each member, its group and its share of that.
    pub(in crate::linkage) places: Vec<u32>,
    pub(in crate::linkage) weights: Vec<f64>,
}

impl Groups {
    pub(in crate::linkage) fn new(partition: &Partition, clusters: Vec<u32>) -> Self {
        Self::of_chosen(partition, clusters, |_| true)
    }

    /// With only the members that are chosen.
    pub(in crate::linkage) fn of_chosen(
        partition: &Partition,
        clusters: Vec<u32>,
        is_chosen: impl Fn(u32) -> bool,
    ) -> Self {
        let (mut starts, mut members, mut places) = (vec![0], Vec::new(), Vec::new());
        for (place, &cluster) in clusters.iter().enumerate() {
            members.extend(partition.members(cluster).filter(|&object| is_chosen(object)));
            members[starts[place]..].sort_unstable();
            places.resize(members.len(), place as u32);
            starts.push(members.len());
        }
        let weights = members.iter().map(|&object| partition.weight(object)).collect();
        Self { clusters, starts, members, places, weights }
    }

    pub(in crate::linkage) fn count(&self) -> usize {
        self.clusters.len()
    }

    /// The positions of the members of some `groups`.
    #[inline(always)]
    pub(in crate::linkage) fn positions(&self, groups: Range<usize>) -> Range<usize> {
        self.starts[groups.start]..self.starts[groups.end]
    }

    /// Runs of groups with up to `most` members in all. A larger group is a run of its own.
    pub(in crate::linkage) fn bands(&self, most: usize) -> Vec<Range<usize>> {
        let (mut bands, mut first) = (Vec::new(), 0);
        while first < self.count() {
            let fitting =
                self.starts.partition_point(|&start| start <= self.starts[first] + most) - 1;
            bands.push(first..fitting.max(first + 1));
            first = fitting.max(first + 1);
        }
        bands
    }
}
