//! A fitted density.

mod bounds;
mod curve;

use cairnstat_linalg_core::{Control, Result};
use derive_setters::Setters;
use serde::{Deserialize, Serialize};

pub use self::bounds::Bounds;
use self::bounds::Interval;
pub use self::curve::Curve;
use crate::gauss::cells::Cells;
use crate::gauss::require_targets;
use crate::{Bandwidth, GaussOptions, GaussTransform, Rule, Sample, bandwidth_with};

/// A kernel this many times wider than the bounds leaves a density that is flat to 1e-19.
const FLAT: f64 = 3.0;

/// Settings of [`density_with`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Setters)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct DensityOptions {
    /// How to choose the bandwidth.
    pub bandwidth: Rule,
    /// Where the density ends. Mass beyond a bound is reflected back.
    pub bounds: Bounds,
}

/// A Gaussian kernel density estimate. Its values are within `1e-11 / bandwidth` of the direct sum,
/// for each mirror image if it has bounds, and are never negative.
#[derive(Clone, Debug)]
pub struct Estimate {
    bandwidth: Bandwidth,
    interval: Interval,
    range: (f64, f64),
    total_weight: f64,
    transform: GaussTransform,
}

/// The density of `sample` with the [`Rule::Auto`] bandwidth and no bounds.
pub fn density(sample: &Sample) -> Result<Estimate> {
    density_with(sample, &DensityOptions::default(), &Control::default())
}

/// [`density`] with settings, progress and cancellation.
pub fn density_with(
    sample: &Sample,
    options: &DensityOptions,
    control: &Control,
) -> Result<Estimate> {
    let interval = options.bounds.resolve(sample)?;
    let bandwidth = bandwidth_with(sample, options.bandwidth, control)?;
    let accuracy = GaussOptions::default();
    let exponent = GaussTransform::exponent(bandwidth.value, &accuracy)?;
    let mut cells = Cells::new(sample.values(), None, exponent, control)?;
    let mut total_weight = sample.values().len() as f64;
    if options.bounds == Bounds::Data {
        let halves =
            Cells::new(&[interval.lower, interval.upper], Some(&[-0.5; 2]), exponent, control)?;
        let parts = [&cells, &halves]
            .into_iter()
            .flat_map(|part| part.keys.iter().copied().zip(&part.moments));
        (cells, total_weight) = (Cells::gathered(exponent, parts), total_weight - 1.0);
    }
    let transform = GaussTransform::from_cells(cells, total_weight, bandwidth.value, &accuracy);
    Ok(Estimate { bandwidth, interval, range: sample.range(), total_weight, transform })
}

impl Estimate {
    /// The bandwidth, and the rule that gave it.
    pub fn bandwidth(&self) -> &Bandwidth {
        &self.bandwidth
    }

    /// The lower and upper bound, which are infinite where there is none.
    pub fn bounds(&self) -> (f64, f64) {
        (self.interval.lower, self.interval.upper)
    }

    /// The density at each of `points`, which may be in any order.
    pub fn pdf(&self, points: &[f64]) -> Result<Vec<f64>> {
        self.pdf_with(points, &Control::default())
    }

    /// [`pdf`](Self::pdf) with progress and cancellation.
    pub fn pdf_with(&self, points: &[f64], control: &Control) -> Result<Vec<f64>> {
        let (interval, h) = (self.interval, self.bandwidth.value);
        if h > FLAT * interval.length() {
            require_targets(points)?;
            return Ok(points
                .iter()
                .map(|&x| f64::from(interval.contains(x)) / interval.length())
                .collect());
        }
        let mut sums = self.transform.at_with(points, control)?;
        if interval.lower.is_finite() || interval.upper.is_finite() {
            let inside = points.iter().enumerate().filter(|&(_, &x)| interval.contains(x));
            let images = inside.flat_map(|(i, &x)| {
                interval.images(x, self.transform.radius()).map(move |image| (i, image))
            });
            let (owners, images): (Vec<usize>, Vec<f64>) = images.unzip();
            owners
                .into_iter()
                .zip(self.transform.at_with(&images, control)?)
                .for_each(|(i, sum)| sums[i] += sum);
        }
        for (sum, &x) in sums.iter_mut().zip(points) {
            *sum = if interval.contains(x) { sum.max(0.0) / self.total_weight / h } else { 0.0 };
        }
        Ok(sums)
    }
}
