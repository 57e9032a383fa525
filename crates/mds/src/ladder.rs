//! Where a distance falls among some ascending ones, mostly without a search.

/// The slots of the table for each rung, so that few hold more than one.
const SLOTS_PER_RUNG: usize = 8;

pub(crate) struct Ladder {
    /// They ascend, and end with an infinite one.
    rungs: Vec<f64>,
    /// Slots are even in the bits of a distance, which go nearly as its logarithm.
    first_bits: u64,
    shift: u32,
    /// The rungs before each slot, and before the end of the last.
    starts: Vec<u32>,
}

impl Ladder {
    /// The `rungs` ascend, and none is negative.
    pub(crate) fn new(mut rungs: Vec<f64>) -> Self {
        let first_bits = rungs.iter().find(|&&rung| rung > 0.0).map_or(0, |rung| rung.to_bits());
        let span = rungs.last().map_or(0, |last| last.abs().to_bits() - first_bits);
        let shift =
            (span / (SLOTS_PER_RUNG * rungs.len()).max(1) as u64).checked_ilog2().unwrap_or(0);
        let starts = vec![0; (span >> shift) as usize + 2];
        let mut ladder = Self { rungs: Vec::new(), first_bits, shift, starts };
        for &rung in &rungs {
            let slot = ladder.slot(rung);
            ladder.starts[slot + 1] += 1;
        }
        for slot in 1..ladder.starts.len() {
            ladder.starts[slot] += ladder.starts[slot - 1];
        }
        rungs.push(f64::INFINITY);
        Self { rungs, ..ladder }
    }

    #[inline(always)]
    fn slot(&self, distance: f64) -> usize {
        let slot = distance.abs().to_bits().saturating_sub(self.first_bits) >> self.shift;
        (slot as usize).min(self.starts.len() - 2)
    }

    /// The number of rungs under `distance`.
    #[inline(always)]
    pub(crate) fn below(&self, distance: f64) -> usize {
        let slot = self.slot(distance);
        let mut count = self.starts[slot] as usize;
        count += usize::from(self.rungs[count] < distance);
        if self.rungs[count] < distance {
            count += self.rungs[count..self.starts[slot + 1] as usize]
                .partition_point(|&rung| rung < distance);
        }
        count
    }
}

#[cfg(test)]
mod tests {
    use cairnstat_testkit::generate::Shape;

    use super::*;

    #[test]
    fn it_counts_as_a_search_does() {
        for (shape, count) in
            Shape::ALL.into_iter().flat_map(|shape| [0, 1, 300].map(|count| (shape, count)))
        {
            let values = Vec::from_iter(shape.values(600, 1).into_iter().map(f64::abs));
            let mut rungs = values[..count].to_vec();
            rungs.sort_by(f64::total_cmp);
            let ladder = Ladder::new(rungs.clone());
            for value in values.into_iter().chain([0.0, -0.0, 5e-324, f64::MAX, f64::INFINITY]) {
                assert_eq!(ladder.below(value), rungs.partition_point(|&rung| rung < value));
            }
        }
    }
}
