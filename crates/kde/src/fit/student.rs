//! Student's t by maximum likelihood.

use cairnstat_linalg_core::{Control, Error, ErrorKind, Place, Result};
use statrs::function::gamma::digamma;

use crate::bandwidth::Source;
use crate::{Sample, root};

/// The degrees of freedom considered. At the upper end the fit is as good as normal.
const FREEDOM: [f64; 2] = [0.5, 1000.0];

/// The location, scale and degrees of freedom.
pub(super) fn fit(sample: &Sample, control: &Control) -> Result<(f64, f64, f64)> {
    let (n, unit) = (sample.size(), sample.spread().robust(1.349));
    let origin = sample.quartiles()[0].0;
    let standard = sample.mapped(|x| ((x - origin) / unit).clamp(-1e150, 1e150))?;
    let (mut location, mut scale) = (0.5, 1.0);
    // The likelihood's slope in the degrees of freedom, at the location and scale that are best for them.
    let mut slope = |log_freedom: f64| {
        let freedom = log_freedom.exp();
        for _ in 0..1000 {
            // The expectation-maximisation step of Kent, Tyler and Vardi (1994).
            let pull = |x: f64| 1.0 / (freedom + ((x - location) / scale).powi(2));
            let total = standard.sum(pull);
            let shift = standard.sum(|x| pull(x) * (x - location)) / total;
            let next_scale =
                (standard.sum(|x| pull(x) * (x - location - shift).powi(2)) / total).sqrt();
            let settled = shift.abs() + (next_scale - scale).abs() < 1e-10 * scale;
            (location, scale) = (location + shift, next_scale);
            // The scale collapses onto a value that too many share. More freedom would stop that.
            if scale < 1e-6 {
                (location, scale) = (0.5, 1.0);
                return None;
            }
            if settled {
                break;
            }
        }
        let logs = standard.sum(|x| (((x - location) / scale).powi(2) / freedom).ln_1p()) / n;
        Some((digamma((freedom + 1.0) / 2.0) - digamma(freedom / 2.0) - logs, location, scale))
    };
    let tied = || {
        Error::new(
            ErrorKind::Degenerate,
            Place::Input,
            "so many values are equal that Student's t has no best fit",
            "compare with another family",
        )
    };
    let mut slope = |log_freedom| {
        control.step("the fit", 0, 1).and_then(|()| slope(log_freedom).ok_or_else(tied))
    };
    // From the nearly normal end, down to the first maximum.
    let mut above = (FREEDOM[1].ln(), slope(FREEDOM[1].ln())?.0);
    while above.1 < 0.0 && above.0 > FREEDOM[0].ln() {
        let next = (above.0 - 0.7).max(FREEDOM[0].ln());
        let below = (next, slope(next)?.0);
        above = if below.1 < 0.0 {
            below
        } else {
            (root::between(below, above, 1e-8, |at| Ok(slope(at)?.0))?, 0.0)
        };
    }
    let (_, location, scale) = slope(above.0)?;
    Ok((origin + unit * location, unit * scale, above.0.exp()))
}
