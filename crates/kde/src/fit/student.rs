//! Student's t by maximum likelihood.
//!
//! The likelihood can have several maxima: a broad one over all the values, and one with heavy tails
//! on each tight group that holds about a third of them or more. Each is climbed, and the best taken.

use cairnstat_linalg_core::{Control, Error, ErrorKind, Place, Result};
use statrs::function::gamma::digamma;

use super::{Family, Fit};
use crate::Sample;
use crate::bandwidth::Source;
use crate::root::{self, Probe};

/// The degrees of freedom considered. At the upper end the fit is as good as normal.
const FREEDOM: [f64; 2] = [0.5, 1000.0];
/// The share of the values that is looked for in a tight group: a little under the third that makes a maximum.
const GROUP: f64 = 0.3;

/// The likeliest t.
pub(super) fn fit(sample: &Sample, control: &Control) -> Result<Fit> {
    let unit = sample.spread(control)?.robust(1.349);
    let mut sorted = sample.picks(1024).into_owned();
    sorted.sort_unstable_by(f64::total_cmp);
    // A scale far below the gaps between distinct values is collapsing onto a tie.
    let gaps = sorted.windows(2).map(|pair| pair[1] - pair[0]).filter(|&gap| gap > 0.0);
    let least_scale = (1e-3 * gaps.fold(unit, f64::min)).clamp(1e-14 * unit, 1e-6 * unit);
    let climb = |centre, unit, freedom| {
        Climb::new(sample, centre, unit, least_scale, control)?.from(freedom)
    };

    let mut best = climb(sorted[sorted.len() / 2], unit, FREEDOM[1])?;
    let broad = best.fit.quantile(0.5 + GROUP / 2.0)? - best.fit.quantile(0.5 - GROUP / 2.0)?;
    for Group { centre, width } in tightest_groups(&sorted) {
        // A group nearly as wide as the broad fit expects is not worth a climb of its own.
        if width <= least_scale || width > 0.6 * broad {
            continue;
        }
        match climb(centre, width, FREEDOM[0]) {
            Ok(peak) if peak.likelihood > best.likelihood => best = peak,
            Err(error) if error.kind() != ErrorKind::Degenerate => return Err(error),
            // A collapse onto a tie is no maximum.
            _ => {}
        }
    }
    Ok(best.fit)
}

/// Consecutive values that are the share [`GROUP`] of all.
#[derive(Clone, Copy)]
struct Group {
    centre: f64,
    width: f64,
}

/// The tightest group among the low, the middle and the high values.
fn tightest_groups(sorted: &[f64]) -> Vec<Group> {
    let count = ((GROUP * sorted.len() as f64) as usize).max(2);
    let groups: Vec<Group> = sorted
        .windows(count)
        .map(|group| Group { centre: group[count / 2], width: group[count - 1] - group[0] })
        .collect();
    let thirds = groups.chunks(groups.len().div_ceil(3).max(1));
    thirds
        .filter_map(|third| third.iter().copied().min_by(|a, b| a.width.total_cmp(&b.width)))
        .collect()
}

/// A local maximum.
struct Peak {
    fit: Fit,
    /// The mean logarithm of the density, less a constant.
    likelihood: f64,
}

/// A search for one maximum, on the values less `origin`, over `unit`.
struct Climb<'a> {
    standard: Sample<'static>,
    origin: f64,
    unit: f64,
    least_scale: f64,
    location: f64,
    scale: f64,
    control: &'a Control<'a>,
}

impl<'a> Climb<'a> {
    fn new(
        sample: &Sample,
        origin: f64,
        unit: f64,
        least_scale: f64,
        control: &'a Control,
    ) -> Result<Self> {
        let standard = sample.mapped(|x| ((x - origin) / unit).clamp(-1e135, 1e135))?;
        Ok(Self { standard, origin, unit, least_scale, location: 0.0, scale: 1.0, control })
    }

    /// The first maximum from one end of the degrees of freedom.
    fn from(mut self, end: f64) -> Result<Peak> {
        let [least, most] = FREEDOM.map(f64::ln);
        // Each step about doubles or halves the degrees of freedom, until the slope turns.
        let step = if end == FREEDOM[0] { 0.7 } else { -0.7 };
        let mut here = Probe::at(end.ln(), |at| self.slope(at))?;
        while here.y * step > 0.0 {
            let at = (here.x + step).clamp(least, most);
            if at == here.x {
                break;
            }
            let next = Probe::at(at, |at| self.slope(at))?;
            here = if next.y * step > 0.0 {
                next
            } else {
                Probe { x: root::between(next, here, 1e-8, |at| self.slope(at))?, y: 0.0 }
            };
        }
        let freedom = here.x.exp();
        let logs = self.settle(freedom)?;
        let scale = self.unit * self.scale;
        let likelihood = libm::lgamma((freedom + 1.0) / 2.0)
            - libm::lgamma(freedom / 2.0)
            - freedom.ln() / 2.0
            - scale.ln()
            - (freedom + 1.0) / 2.0 * logs;
        let location = self.origin + self.unit * self.location;
        let fit =
            Fit { family: Family::StudentT, location, scale, degrees_of_freedom: Some(freedom) };
        Ok(Peak { fit, likelihood })
    }

    /// The likelihood's slope in the degrees of freedom, at the location and scale that are best for them.
    fn slope(&mut self, log_freedom: f64) -> Result<f64> {
        let freedom = log_freedom.exp();
        Ok(digamma((freedom + 1.0) / 2.0) - digamma(freedom / 2.0) - self.settle(freedom)?)
    }

    /// Moves to the best location and scale for `freedom`, and gives the mean of `ln(1 + z^2 / freedom)`.
    fn settle(&mut self, freedom: f64) -> Result<f64> {
        for _ in 0..1000 {
            self.control.step("the fit", 0, 1)?;
            let Self { location, scale, ref standard, .. } = *self;
            // The expectation-maximisation step of Kent, Tyler and Vardi (1994).
            let pull = |x: f64| 1.0 / (freedom + ((x - location) / scale).powi(2));
            let total = standard.sum(pull);
            let shift = standard.sum(|x| pull(x) * (x - location)) / total;
            self.location += shift;
            self.scale =
                (standard.sum(|x| pull(x) * (x - location - shift).powi(2)) / total).sqrt();
            if self.scale * self.unit < self.least_scale {
                return Err(Error::new(
                    ErrorKind::Degenerate,
                    Place::Input,
                    "so many values are equal that Student's t has no best fit",
                    "compare with another family",
                ));
            }
            if shift.abs() + (self.scale - scale).abs() < 1e-10 * scale {
                break;
            }
        }
        let Self { location, scale, ref standard, .. } = *self;
        Ok(standard.sum(|x| (((x - location) / scale).powi(2) / freedom).ln_1p()) / standard.size())
    }
}
