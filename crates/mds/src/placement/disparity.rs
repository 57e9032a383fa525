//! The disparity of any given distance, under the model that a map was fitted to.

use crate::ladder::Ladder;
use crate::{Model, Stress, Ties};

/// A stretch of the function, which ends at a given distance of the Shepard diagram.
#[derive(Clone, Copy)]
struct Stretch {
    /// A distance and its disparity, and the slope on from there.
    from: [f64; 2],
    slope: f64,
    end: f64,
    /// The least, middle and greatest disparity of the pairs that tie at the end.
    step: [f64; 3],
}

/// It follows the Shepard diagram, and goes on in proportion beyond its ends. At 0 an object is the
/// mapped one itself.
pub(crate) struct Disparity {
    ladder: Ladder,
    stretches: Vec<Stretch>,
    /// Whether some pairs tie weakly, so that all of a step will do for them.
    pub(super) has_bands: bool,
}

impl Disparity {
    /// In multiples of `unit`.
    pub(crate) fn new(fit: &Stress, unit: f64) -> Self {
        let pairs = fit.shepard.iter().map(|pair| [pair[0].max(0.0) / unit, pair[2] / unit]);
        Self::through(&Vec::from_iter(pairs), fit.model, fit.ties)
    }

    /// Through these ascending `pairs` of a distance and its disparity.
    pub(crate) fn through(pairs: &[[f64; 2]], model: Option<Model>, ties: Option<Ties>) -> Self {
        let line = |from: [f64; 2], to: [f64; 2]| {
            let slope = if to[0] > from[0] { (to[1] - from[1]) / (to[0] - from[0]) } else { 1.0 };
            Stretch { from, slope: slope.min(f64::MAX), end: f64::INFINITY, step: [0.0; 3] }
        };
        let (origin, mut stretches) = ([0.0; 2], Vec::new());
        match (model, pairs) {
            (Some(Model::Absolute | Model::Sammon), _) => stretches.push(line(origin, origin)),
            (Some(Model::Ratio), &[.., last]) => stretches.push(line(origin, last)),
            (Some(Model::Interval), &[first, .., last]) if first[0] < last[0] => {
                let own = if first[0] > 0.0 { 0.0 } else { first[1].max(0.0) };
                stretches.push(Stretch { end: 0.0, step: [own; 3], ..line(origin, origin) });
                stretches.push(line(first, last));
            }
            _ => {
                let mut from = origin;
                for tied in pairs.chunk_by(|a, b| rounded(a[0]) == rounded(b[0])) {
                    let mut disparities = Vec::from_iter(tied.iter().map(|pair| pair[1].max(0.0)));
                    disparities.sort_unstable_by(f64::total_cmp);
                    let (end, step) = (
                        rounded(tied[0][0]),
                        [0, tied.len() / 2, tied.len() - 1].map(|k| disparities[k]),
                    );
                    stretches.push(Stretch { end, step, ..line(from, [end, step[0]]) });
                    from = [end, step[2]];
                }
                stretches.push(line(origin, from));
            }
        }
        let ends = stretches[..stretches.len() - 1].iter().map(|stretch| stretch.end);
        let has_bands =
            ties == Some(Ties::Weak) && stretches.iter().any(|each| each.step[0] < each.step[2]);
        Self { ladder: Ladder::new(ends.collect()), stretches, has_bands }
    }

    /// The least, middle and greatest disparity of a distance. They differ only at a step.
    #[inline(always)]
    pub(crate) fn at(&self, distance: f64) -> [f64; 3] {
        let tied = rounded(distance);
        let Stretch { from, slope, end, step } = &self.stretches[self.ladder.below(tied)];
        if tied == *end { *step } else { [from[1] + slope * (distance - from[0]); 3] }
    }

    /// For a pair that is this `length` apart on the map.
    #[inline(always)]
    pub(crate) fn nearest(&self, distance: f64, length: f64) -> f64 {
        let [low, middle, high] = self.at(distance);
        if self.has_bands { length.max(low).min(high) } else { middle }
    }
}

/// A distance less its last digits, in which those that are equal on paper often differ.
#[inline(always)]
pub(crate) fn rounded(distance: f64) -> f64 {
    f64::from_bits((distance.abs().to_bits() + (1 << 9)) & !((1 << 10) - 1))
}
