//! The weights that the stress is computed with.

use std::borrow::Cow;

use cairnstat_linalg_core::{Result, ensure_values, stats};

use super::Given;
use crate::Model;

/// The given weights times the model's, scaled so that the greatest is near 1.
pub(super) struct Weights<'a> {
    values: Option<Cow<'a, [f64]>>,
    /// What they were multiplied by, in factors whose product may be out of range.
    factors: Vec<f64>,
}

impl<'a> Weights<'a> {
    pub(super) fn new(given: Given<'a>, model: Model) -> Result<Self> {
        let distances = given.distances.values();
        let mut weights = Self { values: given.weights.map(Cow::Borrowed), factors: Vec::new() };
        if given.weights.is_some() || model.has_inverse_weights() {
            ensure_values(distances.len(), 2, "the pairs' weights")?;
        }
        if model.has_inverse_weights() {
            // The inverse distances. A distance of 0 weighs as the least other one.
            let positive = distances.iter().copied().filter(|&distance| distance > 0.0);
            let least = positive.reduce(f64::min).unwrap_or(1.0);
            let values = weights.values.get_or_insert_with(|| vec![1.0; distances.len()].into());
            for (weight, distance) in values.to_mut().iter_mut().zip(distances) {
                *weight *= least / distance.max(least);
            }
            weights.factors.push(least);
        }
        if let Some(values) = &mut weights.values {
            let scale = stats::unit_scale(stats::magnitude(values));
            if scale != 1.0 {
                for weight in values.to_mut().iter_mut() {
                    *weight *= scale;
                }
                weights.factors.push(scale);
            }
        }
        Ok(weights)
    }

    pub(super) fn values(&self) -> Option<&[f64]> {
        self.values.as_deref()
    }

    /// A weighted `sum`, as it would be under the weights before scaling.
    pub(super) fn unscaled(&self, sum: f64) -> f64 {
        self.factors.iter().fold(sum, |sum, factor| sum / factor)
    }
}
