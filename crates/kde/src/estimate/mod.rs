//! A fitted density.

mod bounds;
mod curve;
mod linear;
mod modes;
mod quantiles;
mod tails;
mod transformation;

use std::sync::OnceLock;

use cairnstat_linalg_core::{Control, Error, Result, ensure_values};
use serde::{Deserialize, Serialize};

use self::bounds::Interval;
pub use self::bounds::{Boundary, Bounds};
pub use self::curve::Curve;
#[cfg(feature = "multivariate")]
pub(crate) use self::curve::evenly;
use self::linear::Correction;
pub use self::modes::Mode;
use self::transformation::Transformation;
use crate::bandwidth::{self, Source};
use crate::gauss::cells::Cells;
use crate::gauss::{require_bandwidth, require_finite};
use crate::kernel::{CompactSums, Sums, Term};
use crate::sample::Sorted;
use crate::{Bandwidth, GaussOptions, GaussTransform, Kernel, Rule, Sample};

/// Settings of [`density_with`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct DensityOptions {
    /// How to choose the bandwidth.
    pub bandwidth: Rule,
    /// What to multiply it by; by default 1.
    pub adjust: f64,
    /// The shape put on each value.
    pub kernel: Kernel,
    /// Where the density ends.
    pub bounds: Bounds,
    /// How it is kept within them.
    pub boundary: Boundary,
}

impl DensityOptions {
    /// Sets [`bandwidth`](field@Self::bandwidth).
    #[must_use]
    pub fn bandwidth(self, bandwidth: Rule) -> Self {
        Self { bandwidth, ..self }
    }

    /// Sets [`adjust`](field@Self::adjust).
    #[must_use]
    pub fn adjust(self, adjust: f64) -> Self {
        Self { adjust, ..self }
    }

    /// Sets [`kernel`](field@Self::kernel).
    #[must_use]
    pub fn kernel(self, kernel: Kernel) -> Self {
        Self { kernel, ..self }
    }

    /// Sets [`bounds`](field@Self::bounds).
    #[must_use]
    pub fn bounds(self, bounds: Bounds) -> Self {
        Self { bounds, ..self }
    }

    /// Sets [`boundary`](field@Self::boundary).
    #[must_use]
    pub fn boundary(self, boundary: Boundary) -> Self {
        Self { boundary, ..self }
    }
}

impl Default for DensityOptions {
    fn default() -> Self {
        Self {
            bandwidth: Rule::Auto,
            adjust: 1.0,
            kernel: Kernel::Gaussian,
            bounds: Bounds::None,
            boundary: Boundary::Reflect,
        }
    }
}

/// A kernel density estimate. Its values are within `1e-11 / bandwidth` of the direct sum, for each
/// mirror image if it has bounds, and are never negative.
///
/// ```
/// use cairnstat_kde::{Sample, density};
///
/// let estimate = density(Sample::new(&[1.0, 2.0, 2.5, 3.0, 4.0])?)?;
/// assert!((estimate.cdf(&[2.5])?[0] - 0.5).abs() < 1e-9);
/// assert!((estimate.quantiles(&[0.5])?[0] - 2.5).abs() < 1e-9);
/// assert!((estimate.modes()?[0].x - 2.5).abs() < 1e-3);
/// assert!(estimate.log_pdf(&[1000.0])?[0].is_finite());
/// assert_eq!(estimate.draw(10, 42)?, estimate.draw(10, 42)?);
/// # Ok::<(), cairnstat_kde::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Estimate<'a> {
    bandwidth: Bandwidth,
    kernel: Kernel,
    bounds: Interval,
    /// From the data's scale to the one that the kernels are on. All below are on that one.
    transformation: Transformation,
    interval: Interval,
    range: (f64, f64),
    sums: Sums,
    total_weight: f64,
    /// The weight taken from the least and the greatest value, when those are the bounds.
    halves: [f64; 2],
    /// With a boundary kernel; otherwise the sums are reflected.
    correction: Option<Correction>,
    /// A summary has no sample.
    sample: Option<Sample<'a>>,
    sorted: OnceLock<Sorted>,
}

/// The Gaussian density of `sample`, borrowed or owned, with the [`Rule::Auto`] bandwidth and no bounds.
///
/// This is the estimator of Rosenblatt (1956) and Parzen (1962), summed by a [`GaussTransform`]. It costs
/// what [`bandwidth`](crate::bandwidth()) does, and at most one more pass over the values.
///
/// ```
/// use cairnstat_kde::{Sample, density};
///
/// let estimate = density(Sample::new(&[1.2, 1.9, 2.1, 2.4, 3.3])?)?;
/// let heights = estimate.pdf(&[2.0, 5.0])?;
/// assert!(heights[0] > heights[1]);
/// # Ok::<(), cairnstat_kde::Error>(())
/// ```
///
/// # Errors
///
/// If no bandwidth can be chosen, as for constant values.
pub fn density<'a>(sample: impl Into<Sample<'a>>) -> Result<Estimate<'a>> {
    density_with(sample, &DensityOptions::default(), &Control::default())
}

/// [`density`] with settings, progress and cancellation.
///
/// A kernel other than the Gaussian sorts the values, and keeps seven numbers for each.
///
/// ```
/// use cairnstat_kde::{Boundary, Bounds, Control, DensityOptions, Sample, density_with};
///
/// let waits = Sample::new(&[0.1, 0.2, 0.4, 0.9, 1.7, 3.0])?;
/// let options = DensityOptions::default()
///     .bounds(Bounds::new(0.0, f64::INFINITY))
///     .boundary(Boundary::Linear);
/// let estimate = density_with(&waits, &options, &Control::default())?;
/// assert_eq!(estimate.pdf(&[-0.1])?, [0.0]);
/// # Ok::<(), cairnstat_kde::Error>(())
/// ```
///
/// # Errors
///
/// As [`density`], and if an option is out of range, a value is outside the bounds, the boundary needs
/// bounds and has none, or the job is cancelled or would not fit in memory.
pub fn density_with<'a>(
    sample: impl Into<Sample<'a>>,
    options: &DensityOptions,
    control: &Control,
) -> Result<Estimate<'a>> {
    let mut sample = sample.into();
    let bounds = options.bounds.resolve(sample.range(), options.boundary)?;
    if !(bounds.contains(sample.range().0) && bounds.contains(sample.range().1)) {
        sample.require_each(
            |x| bounds.contains(x),
            &bounds.excludes(),
            "correct it, or widen the bounds",
        )?;
    }
    if options.boundary == Boundary::Transform {
        sample.require_each(
            |x| x > bounds.lower && x < bounds.upper,
            "is on a bound, where it has no logarithm",
            "widen the bounds, or set `boundary` to linear",
        )?;
        sample = sample.mapped(|x| Transformation::of(bounds).forward(x))?;
    }
    let estimate = Estimate::fit(&sample, Some(&sample), bounds, options, control)?;
    Ok(Estimate { sample: Some(sample), ..estimate })
}

impl Estimate<'static> {
    /// `source` is already transformed, if the options ask for that. A compact kernel needs the `sample`.
    pub(crate) fn fit(
        source: &dyn Source,
        sample: Option<&Sample>,
        bounds: Interval,
        options: &DensityOptions,
        control: &Control,
    ) -> Result<Self> {
        let (mut bandwidth, at_hand) = bandwidth::choose(source, options.bandwidth, control)?;
        bandwidth.value *= options.adjust;
        let h = bandwidth.value;
        let range = source.range();
        require_bandwidth(h).map_err(|_| {
            Error::setting(
                "adjust",
                format!("it makes the bandwidth {h}"),
                "give a positive multiplier",
            )
        })?;
        let is_halved = options.bounds == Bounds::Data && options.boundary == Boundary::Reflect;
        let halves = [range.0, range.1].map(|end| {
            if is_halved {
                sample.map_or(1.0, |sample| sample.unit_weight_at(end)) / 2.0
            } else {
                0.0
            }
        });
        let sums = match (options.kernel.compact(), sample) {
            (None, _) => Sums::gaussian(gaussian_cells(source, at_hand, h, halves, control)?, h),
            (Some(kernel), Some(sample)) => {
                let lightened = is_halved.then(|| sample.weights_less(halves));
                let weights = lightened.as_deref().or(sample.weights());
                Sums::Compact(CompactSums::new(sample.values(), weights, h, kernel, control)?)
            }
            (Some(_), None) => {
                return Err(Error::setting(
                    "kernel",
                    "a summary has only the Gaussian's sums",
                    "use the gaussian kernel",
                ));
            }
        };
        let is_transformed = options.boundary == Boundary::Transform;
        let mut estimate = Self {
            bandwidth,
            kernel: options.kernel,
            bounds,
            transformation: Transformation::of(if is_transformed { bounds } else { Interval::ALL }),
            interval: if is_transformed { Interval::ALL } else { bounds },
            range,
            total_weight: source.size() - halves[0] - halves[1],
            sums,
            halves,
            correction: None,
            sample: None,
            sorted: OnceLock::new(),
        };
        if options.boundary == Boundary::Linear {
            estimate.correction = Some(Correction::new(&estimate, control)?);
        }
        Ok(estimate)
    }
}

/// Fails unless so many `copies` of `count` points fit in memory.
pub(crate) fn ensure_points(count: usize, copies: usize, purpose: &str) -> Result<()> {
    ensure_values(count, copies, purpose)
        .map_err(|error| error.with_remedy("ask for fewer `points`"))
}

/// The cells for bandwidth `h`, from those `at_hand` if they are fine enough, less the `halves`.
fn gaussian_cells(
    source: &dyn Source,
    at_hand: Option<Cells>,
    h: f64,
    halves: [f64; 2],
    control: &Control,
) -> Result<Cells> {
    let exponent = GaussTransform::exponent(h, &GaussOptions::default())?;
    let mut cells = at_hand
        .filter(|cells| cells.exponent <= exponent)
        .map_or_else(|| source.cells(exponent, control), Ok)?
        .coarsened_to(exponent, control.level());
    cells.require_resolution(h)?;
    if halves != [0.0; 2] {
        let (least, greatest) = source.range();
        cells = cells.plus(&Cells::new(
            &[least, greatest],
            Some(&halves.map(|half| -half)),
            cells.exponent,
            control,
        )?);
    }
    Ok(cells)
}

impl Estimate<'_> {
    /// The bandwidth, after any multiplier, and the rule that gave it. Under [`Boundary::Transform`]
    /// it is on the logarithmic or logit scale.
    pub fn bandwidth(&self) -> &Bandwidth {
        &self.bandwidth
    }

    /// The lower and upper bound, which are infinite where there is none.
    pub fn bounds(&self) -> (f64, f64) {
        (self.bounds.lower, self.bounds.upper)
    }

    /// The same estimate without its sample, which only [`log_pdf`](Self::log_pdf) needs.
    pub fn without_values(self) -> Estimate<'static> {
        Estimate { sample: None, sorted: OnceLock::new(), ..self }
    }

    /// The density at each of `points`, which may be in any order. The time is linear in their number.
    ///
    /// # Errors
    ///
    /// If a point is not finite.
    pub fn pdf(&self, points: &[f64]) -> Result<Vec<f64>> {
        self.pdf_with(points, &Control::default())
    }

    /// [`pdf`](Self::pdf) with progress and cancellation.
    pub fn pdf_with(&self, points: &[f64], control: &Control) -> Result<Vec<f64>> {
        require_finite("points", points)?;
        ensure_points(points.len(), 4, "the densities")?;
        let mut density = self.inner_pdf(&self.transformation.forward_all(points), control)?;
        for (density, &x) in density.iter_mut().zip(points) {
            *density = if *density > 0.0 && self.bounds.contains(x) {
                self.transformation.density(*density, x)
            } else {
                0.0
            };
        }
        Ok(density)
    }

    /// The share of the mass at or below each of `points`, in time linear in their number.
    ///
    /// # Errors
    ///
    /// If a point is not finite.
    pub fn cdf(&self, points: &[f64]) -> Result<Vec<f64>> {
        self.cdf_with(points, &Control::default())
    }

    /// [`cdf`](Self::cdf) with progress and cancellation.
    pub fn cdf_with(&self, points: &[f64], control: &Control) -> Result<Vec<f64>> {
        require_finite("points", points)?;
        ensure_points(points.len(), 6, "the shares")?;
        self.inner_cdf(&self.transformation.forward_all(points), control)
    }

    /// The density on the kernels' scale, at points within the interval.
    fn inner_pdf(&self, points: &[f64], control: &Control) -> Result<Vec<f64>> {
        let (mut sums, mass) = match &self.correction {
            Some(correction) => (linear::sums(self, points, control)?, correction.mass),
            None if self.is_flat() => {
                return Ok(vec![self.interval.length().recip(); points.len()]);
            }
            None => (self.reflected(Term::Density, points, control)?, self.total_weight),
        };
        let per_weight = mass.recip();
        for sum in &mut sums {
            *sum = sum.max(0.0) * per_weight / self.bandwidth.value;
        }
        Ok(sums)
    }

    fn inner_cdf(&self, points: &[f64], control: &Control) -> Result<Vec<f64>> {
        let (start, end) = self.extent();
        let points: Vec<f64> = points.iter().map(|y| y.clamp(start, end)).chain([start]).collect();
        let (mut sums, mass) = match &self.correction {
            Some(correction) => (correction.cumulative(self, &points, control)?, correction.mass),
            None if self.is_flat() => {
                (points.iter().map(|y| y - start).collect(), self.interval.length())
            }
            None => (self.reflected(Term::Cumulative, &points, control)?, self.total_weight),
        };
        let before = sums.pop().unwrap_or(0.0);
        Ok(sums
            .into_iter()
            .zip(points)
            .map(|(sum, y)| if y == end { 1.0 } else { ((sum - before) / mass).clamp(0.0, 1.0) })
            .collect())
    }

    /// The sums at `points` and at their mirror images. The kernel is symmetric, so that equals
    /// mirroring all the data.
    fn reflected(&self, term: Term, points: &[f64], control: &Control) -> Result<Vec<f64>> {
        let mut sums = self.sums.at(term, points, control)?;
        for mirror in self.interval.mirrors(self.sums.radius()) {
            let sign = if term == Term::Cumulative && mirror.reverses() { -1.0 } else { 1.0 };
            let images: Vec<f64> = points.iter().map(|&x| mirror.image(x)).collect();
            for (sum, part) in sums.iter_mut().zip(self.sums.at(term, &images, control)?) {
                *sum += sign * part;
            }
        }
        Ok(sums)
    }

    /// Whether the kernel is so much wider than the bounds that reflection leaves no shape: to 1e-19
    /// for the Gaussian, and to 1e-3 or better for the others.
    fn is_flat(&self) -> bool {
        let ratio = match self.kernel {
            Kernel::Gaussian => 3.0,
            Kernel::Epanechnikov | Kernel::Biweight | Kernel::Triangular | Kernel::Uniform => {
                1000.0
            }
        };
        self.bandwidth.value > self.interval.length() * ratio
    }

    /// The stretch of the kernels' scale that holds all the mass.
    fn extent(&self) -> (f64, f64) {
        let radius = self.sums.radius();
        (
            self.interval.lower.max(self.range.0 - radius),
            self.interval.upper.min(self.range.1 + radius),
        )
    }
}
