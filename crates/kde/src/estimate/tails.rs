//! The logarithm of the density. The fast sums have an absolute error, so where the density is
//! small it is summed directly, from the nearest values and in logarithms.

use cairnstat_linalg_core::{Control, Error, ErrorKind, Place, Result, parallel};

use super::{Estimate, ensure_points, linear};
use crate::Kernel;
use crate::gauss::series::PEAK;
use crate::gauss::{TARGET_WORK, require_finite};
use crate::sample::Sorted;

/// Where the density times the bandwidth is above this, the fast sums are right to 1e-7 of themselves.
const TRUSTED: f64 = 1e-4;
/// Terms below the nearest value's by more than this, in logarithms, are left out: each is under 1e-30 of it.
const NEGLIGIBLE: f64 = 70.0;

/// The weight of sorted value `i`, less the half taken from it if it is a bound.
fn weight(sorted: &Sorted, i: usize, halves: [f64; 2]) -> f64 {
    sorted.weight(i)
        - if i == 0 { halves[0] } else { 0.0 }
        - if i + 1 == sorted.values.len() { halves[1] } else { 0.0 }
}

impl Estimate<'_> {
    /// The logarithm of the density at each of `points`, right however far into the tails they lie.
    /// It is minus infinity where the density is exactly 0. The first point in a tail costs a sort of
    /// the values, and each a direct sum over the nearest.
    ///
    /// # Errors
    ///
    /// If a point is not finite, or the estimate has no values, as one from a summary has not.
    pub fn log_pdf(&self, points: &[f64]) -> Result<Vec<f64>> {
        self.log_pdf_with(points, &Control::default())
    }

    /// [`log_pdf`](Self::log_pdf) with progress and cancellation.
    pub fn log_pdf_with(&self, points: &[f64], control: &Control) -> Result<Vec<f64>> {
        let Some(sample) = &self.sample else {
            return Err(Error::new(
                ErrorKind::Setting,
                Place::Input,
                "a summary does not keep the values that the tails need",
                "use the values themselves",
            ));
        };
        require_finite("points", points)?;
        ensure_points(points.len(), 5, "the densities")?;
        let inner = self.transformation.forward_all(points);
        let fast = self.inner_pdf(&inner, control)?;
        let is_small = |density: f64| {
            self.kernel == Kernel::Gaussian && density * self.bandwidth.value < TRUSTED
        };
        if self.sorted.get().is_none() && fast.iter().any(|&density| is_small(density)) {
            // Another thread may have got there first, with the same order.
            _ = self.sorted.set(Sorted::new(sample, control)?);
        }
        let quiet = control.quiet();
        let log_at = |i: usize| {
            if !self.bounds.contains(points[i]) || inner[i].abs() == f64::MAX {
                return Ok(f64::NEG_INFINITY);
            }
            let log = match self.sorted.get().filter(|_| is_small(fast[i])) {
                // One direct sum can take in every value.
                Some(sorted) => {
                    quiet.step("the tails", 0, 1).map(|()| self.direct_log_pdf(sorted, inner[i]))?
                }
                None => fast[i].ln(),
            };
            Ok(log + self.transformation.density(1.0, points[i]).ln())
        };
        let pieces = parallel::ranges(points.len(), 1024);
        let logs = parallel::map_stage(
            control,
            "the tails",
            TARGET_WORK * points.len(),
            pieces,
            |piece| piece.map(log_at).collect::<Result<Vec<_>>>(),
        )?;
        Ok(logs.into_iter().collect::<Result<Vec<_>>>()?.concat())
    }

    fn direct_log_pdf(&self, sorted: &Sorted, x: f64) -> f64 {
        let h = self.bandwidth.value;
        let (mut log, tilt) = self.log_sum(sorted, x);
        if let Some(correction) = &self.correction {
            return log + linear::log_factor(self, x, tilt) - correction.mass.ln() - h.ln();
        }
        for mirror in self.interval.mirrors(self.sums.radius()) {
            let (other, _) = self.log_sum(sorted, mirror.image(x));
            if other > f64::NEG_INFINITY {
                log = log.max(other) + (-(log - other).abs()).exp().ln_1p();
            }
        }
        log - self.total_weight.ln() - h.ln()
    }

    /// The logarithm of the Gaussian sum at `x`, and the mean of `-u` in it.
    fn log_sum(&self, sorted: &Sorted, x: f64) -> (f64, f64) {
        let values = &sorted.values;
        let split = values.partition_point(|&value| value < x);
        let away = |i: usize| (values[i] - x) / self.bandwidth.value;
        let exponent = |i: usize| -0.5 * away(i).powi(2);
        let nearest = (split.saturating_sub(1)..(split + 1).min(values.len()))
            .map(exponent)
            .fold(f64::NEG_INFINITY, f64::max);
        if nearest == f64::NEG_INFINITY {
            return (nearest, 0.0);
        }
        let counts = |&i: &usize| exponent(i) >= nearest - NEGLIGIBLE;
        let mut sum = 0.0;
        let mut tilted = 0.0;
        for i in (0..split).rev().take_while(counts).chain((split..values.len()).take_while(counts))
        {
            let term = weight(sorted, i, self.halves) * (exponent(i) - nearest).exp();
            sum += term;
            tilted += term * away(i);
        }
        (nearest + (PEAK * sum).ln(), tilted / sum)
    }
}
