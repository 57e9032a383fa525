//! The points at which to draw a density.

use cairnstat_linalg_core::stored::{FormatVersion, require};
use cairnstat_linalg_core::{
    Control, Error, ErrorKind, Place, Result, checked_serde, ensure_values,
};

use super::{Estimate, ensure_points};
use crate::DensityWarning;

/// Bandwidths that a curve runs past the data, which leaves out under 1e-4 of the mass.
const MARGIN: f64 = 4.0;
/// As in R's `density`.
const FEWEST_POINTS: usize = 512;
/// A default curve that needs more even points than this skips the empty stretches.
const MOST_EVEN_POINTS: usize = 4096;
const MOST_POINTS: usize = 100_000_000;

checked_serde! {
    /// A density at ascending points.
    #[derive(Clone, Debug, PartialEq)]
    #[non_exhaustive]
    pub struct Curve {
        format_version: FormatVersion<1>,
        /// The points.
        pub x: Vec<f64>,
        /// The density at each.
        pub density: Vec<f64>,
        /// What the user should know.
        pub warnings: Vec<DensityWarning>,
    }
}

impl Curve {
    fn check(&self) -> Result<()> {
        require(
            self.x.len() == self.density.len() && self.x.is_sorted(),
            "the points must ascend, with a density each",
        )?;
        require(self.density.iter().all(|&density| density >= 0.0), "no density may be negative")
    }

    /// The area under the straight lines between the points.
    pub fn area(&self) -> f64 {
        self.x
            .windows(2)
            .zip(self.density.windows(2))
            .map(|(x, y)| (x[1] - x[0]) * y[0].midpoint(y[1]))
            .sum()
    }
}

impl Estimate<'_> {
    /// The density at as many points as it takes to resolve the data wherever they lie, so that the
    /// area is within 1e-3 of 1. For a Gaussian kernel they are evenly spaced, unless the data have
    /// long gaps or were transformed.
    ///
    /// # Errors
    ///
    /// If 64-bit numbers lie too far apart to draw the kernel around some value, and that shows in the area.
    pub fn curve(&self) -> Result<Curve> {
        self.curve_with(&Control::default())
    }

    /// [`curve`](Self::curve) with progress and cancellation.
    pub fn curve_with(&self, control: &Control) -> Result<Curve> {
        let curve = self.finest_curve(control)?;
        let farthest = if -self.range.0 > self.range.1 { self.range.0 } else { self.range.1 };
        if curve.warnings.is_empty() || spacing(farthest) < 1e-3 * self.bandwidth.value {
            return Ok(curve);
        }
        Err(Error::new(
            ErrorKind::OutOfRange,
            Place::Input,
            format!(
                "near the value {:e}, 64-bit numbers lie too far apart to draw a kernel of bandwidth {:.3e}",
                self.transformation.back(farthest),
                self.bandwidth.value
            ),
            "remove such values or their offset, widen the `bandwidth`, or give the number of `points`",
        ))
    }

    /// The curve whose area is as near 1 as 64-bit numbers allow.
    pub(super) fn finest_curve(&self, control: &Control) -> Result<Curve> {
        let mut x: Vec<f64> =
            self.resolving_points()?.into_iter().map(|y| self.transformation.back(y)).collect();
        x.dedup();
        let mut curve = self.curve_at(x, control)?;
        // Halve the steps whose trapezoid is not their true mass, as at the jump of a uniform kernel.
        // Where floats are too coarse for the bandwidth, no number of points would do.
        let most = 8 * curve.x.len() + 100_000;
        for _ in 0..40 {
            // Half the error that `curve` promises.
            if (curve.area() - 1.0).abs() < 5e-4 || curve.x.len() > most {
                break;
            }
            let Curve { x, density, .. } = &curve;
            let below = self.cdf_with(x, control)?;
            // The steps that are left whole then cannot miss that goal between them.
            let allowed = 3e-4 / x.len() as f64;
            let mut finer = vec![x[0]];
            for k in 1..x.len() {
                let trapezoid = (x[k] - x[k - 1]) * density[k - 1].midpoint(density[k]);
                let error = (trapezoid - (below[k] - below[k - 1])).abs();
                let middle = x[k - 1].midpoint(x[k]);
                if error > allowed && middle > x[k - 1] && middle < x[k] {
                    finer.push(middle);
                }
                finer.push(x[k]);
            }
            if finer.len() == x.len() {
                break;
            }
            curve = self.curve_at(finer, control)?;
        }
        Ok(curve)
    }

    /// The density at `points` evenly spaced points: between the bounds where there are some, and
    /// otherwise to four bandwidths past the data.
    ///
    /// # Errors
    ///
    /// Unless `points` is from 2 to 100 million, and they fit in memory.
    pub fn even_curve(&self, points: usize) -> Result<Curve> {
        self.even_curve_with(points, &Control::default())
    }

    /// [`even_curve`](Self::even_curve) with progress and cancellation.
    pub fn even_curve_with(&self, points: usize, control: &Control) -> Result<Curve> {
        if !(2..=MOST_POINTS).contains(&points) {
            return Err(Error::setting(
                "points",
                format!("a curve cannot have {points}"),
                format!("ask for 2 to {MOST_POINTS}"),
            ));
        }
        ensure_points(points, 5, "the curve")?;
        let (from, to) = self.span();
        let end = |bound: f64, inner: f64| {
            if bound.is_finite() { bound } else { self.transformation.back(inner) }
        };
        self.curve_at(
            evenly(end(self.bounds.lower, from), end(self.bounds.upper, to), points).collect(),
            control,
        )
    }

    /// Ascending points on the kernels' scale, at most half a bandwidth apart wherever there is mass.
    pub(super) fn resolving_points(&self) -> Result<Vec<f64>> {
        let (from, to) = self.span();
        let h = self.bandwidth.value;
        let needed = 4.0 * (to - from) / h + 2.0;
        if needed <= MOST_EVEN_POINTS as f64 {
            return Ok(evenly(from, to, (needed as usize).max(FEWEST_POINTS)).collect());
        }
        // Each stretch ends where the density is exactly 0, so the lines across the gaps add no area.
        let stretches: Vec<_> = self
            .sums
            .support()
            .into_iter()
            .map(|(start, end)| (start.max(from), end.min(to)))
            .collect();
        let covered: f64 = stretches.iter().map(|(start, end)| end - start).sum();
        let step = (covered / MOST_EVEN_POINTS as f64).clamp(h / 8.0, h / 2.0);
        // Far from 0 a stretch may hold only a few 64-bit numbers, however many steps wide it is.
        let count =
            |&(start, end): &(f64, f64)| ((end - start) / step.max(spacing(start))) as usize + 2;
        ensure_values(stretches.iter().map(count).sum(), 10, "the curve")
            .map_err(|error| error.with_remedy("widen the `bandwidth`"))?;
        let inner =
            stretches.iter().flat_map(|stretch| evenly(stretch.0, stretch.1, count(stretch)));
        Ok([from].into_iter().chain(inner).chain([to]).collect())
    }

    fn span(&self) -> (f64, f64) {
        let margin = (MARGIN * self.bandwidth.value).min(self.sums.radius());
        let end = |bound: f64, past_data: f64| if bound.is_finite() { bound } else { past_data };
        (
            end(self.interval.lower, self.range.0 - margin),
            end(self.interval.upper, self.range.1 + margin),
        )
    }

    fn curve_at(&self, x: Vec<f64>, control: &Control) -> Result<Curve> {
        let mut curve = Curve {
            format_version: FormatVersion,
            density: self.pdf_with(&x, control)?,
            x,
            warnings: Vec::new(),
        };
        let area = curve.area();
        if (area - 1.0).abs() > 1e-3 {
            curve.warnings.push(DensityWarning::CoarseCurve { area: area.min(f64::MAX) });
        }
        Ok(curve)
    }
}

/// The distance between 64-bit numbers at `x`.
fn spacing(x: f64) -> f64 {
    x.abs() - x.abs().next_down()
}

/// `count` evenly spaced points, with exactly these ends.
pub(crate) fn evenly(from: f64, to: f64, count: usize) -> impl Iterator<Item = f64> {
    let step = (to - from) / (count - 1) as f64;
    (0..count).map(move |k| if k + 1 == count { to } else { (from + k as f64 * step).min(to) })
}
