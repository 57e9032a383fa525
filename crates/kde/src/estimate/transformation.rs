//! The logarithm or logit that stretches a bounded interval over the whole line.

use std::borrow::Cow;

use super::bounds::Interval;

/// `ln(x - lower) - ln(upper - x)`, without the term of an infinite bound. With neither, `x` itself.
#[derive(Clone, Copy, Debug)]
pub(super) struct Transformation {
    lower: Option<f64>,
    upper: Option<f64>,
}

impl Transformation {
    pub(super) fn of(bounds: Interval) -> Self {
        let finite = |bound: f64| bound.is_finite().then_some(bound);
        Self { lower: finite(bounds.lower), upper: finite(bounds.upper) }
    }

    pub(super) fn is_identity(self) -> bool {
        self.lower.is_none() && self.upper.is_none()
    }

    /// A point on or beyond a bound goes to the farthest finite number.
    pub(super) fn forward(self, x: f64) -> f64 {
        let log = |gap: f64| gap.max(0.0).ln();
        (self.lower.map_or(0.0, |lower| log(x - lower))
            - self.upper.map_or(0.0, |upper| log(upper - x)))
        .clamp(f64::MIN, f64::MAX)
    }

    pub(super) fn forward_all(self, points: &[f64]) -> Cow<'_, [f64]> {
        if self.is_identity() {
            points.into()
        } else {
            points.iter().map(|&x| self.forward(x)).collect()
        }
    }

    pub(super) fn back(self, y: f64) -> f64 {
        let x = match (self.lower, self.upper) {
            (None, None) => y,
            (Some(lower), None) => lower + y.exp(),
            (None, Some(upper)) => upper - (-y).exp(),
            (Some(lower), Some(upper)) if y < 0.0 => lower + (upper - lower) / (1.0 + (-y).exp()),
            (Some(lower), Some(upper)) => upper - (upper - lower) / (1.0 + y.exp()),
        };
        x.clamp(f64::MIN, f64::MAX)
    }

    /// The density at `x`, from the `inner` one at its image.
    #[inline]
    pub(super) fn density(self, inner: f64, x: f64) -> f64 {
        if self.is_identity() {
            return inner;
        }
        (self.lower.map_or(0.0, |lower| inner / (x - lower))
            + self.upper.map_or(0.0, |upper| inner / (upper - x)))
        .min(f64::MAX)
    }
}
