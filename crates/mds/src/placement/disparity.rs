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
    has_weak_ties: bool,
}

impl Disparity {
    /// In multiples of `unit`.
    pub(crate) fn new(fit: &Stress, unit: f64) -> Self {
        let pairs = Vec::from_iter(
            fit.shepard.iter().map(|pair| [pair[0].max(0.0) / unit, pair[2] / unit]),
        );
        let line = |from: [f64; 2], to: [f64; 2]| {
            let slope = if to[0] > from[0] { (to[1] - from[1]) / (to[0] - from[0]) } else { 1.0 };
            Stretch { from, slope: slope.min(f64::MAX), end: f64::INFINITY, step: [0.0; 3] }
        };
        let (origin, mut stretches) = ([0.0; 2], Vec::new());
        match (fit.model, &pairs[..]) {
            (Some(Model::Absolute | Model::Sammon), _) => stretches.push(line(origin, origin)),
            (Some(Model::Ratio), &[.., last]) => stretches.push(line(origin, last)),
            (Some(Model::Interval), &[first, .., last]) if first[0] < last[0] => {
                let own = if first[0] > 0.0 { 0.0 } else { first[1].max(0.0) };
                stretches.push(Stretch { end: 0.0, step: [own; 3], ..line(origin, origin) });
                stretches.push(line(first, last));
            }
            _ => {
                let mut from = origin;
                for tied in pairs.chunk_by(|a, b| a[0] == b[0]) {
                    let step = [0, tied.len() / 2, tied.len() - 1].map(|k| tied[k][1].max(0.0));
                    stretches.push(Stretch {
                        end: tied[0][0],
                        step,
                        ..line(from, [tied[0][0], step[0]])
                    });
                    from = [tied[0][0], step[2]];
                }
                stretches.push(line(origin, from));
            }
        }
        let ends = stretches[..stretches.len() - 1].iter().map(|stretch| stretch.end);
        Self {
            ladder: Ladder::new(ends.collect()),
            stretches,
            has_weak_ties: fit.ties == Some(Ties::Weak),
        }
    }

    /// At a step it is the middle.
    #[inline(always)]
    pub(crate) fn at(&self, distance: f64) -> f64 {
        let Stretch { from, slope, end, step } = &self.stretches[self.ladder.below(distance)];
        if distance == *end { step[1] } else { from[1] + slope * (distance - from[0]) }
    }

    /// For a pair that is this `length` apart on the map. Where ties are weak, all of a step will do.
    #[inline(always)]
    pub(crate) fn nearest(&self, distance: f64, length: f64) -> f64 {
        let Stretch { end, step, .. } = &self.stretches[self.ladder.below(distance)];
        if self.has_weak_ties && distance == *end {
            length.max(step[0]).min(step[2])
        } else {
            self.at(distance)
        }
    }
}
