//! The fast Gauss transform with derivatives, after Raykar and Duraiswami (2006).
//!
//! Sources are reduced to moments in [`cells`]. Each cell that holds a target gets one polynomial,
//! summed from the cells within reach, so a target costs a dozen multiplications.

pub(crate) mod cells;
pub(crate) mod pairs;
pub(crate) mod series;

use cairnstat_linalg_core::simd::*;
use cairnstat_linalg_core::{Control, Error, Place, Result, ensure_values, parallel, stats};
use serde::{Deserialize, Serialize};

use self::cells::{CellIndex, Cells, Moments, TERMS};
use crate::Sample;

const HIGHEST_DERIVATIVE: usize = 16;
/// About what a sum at one target costs, in the units that decide whether threads are used.
pub(crate) const TARGET_WORK: usize = 14;

/// Settings of a [`GaussTransform`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct GaussOptions {
    /// Which derivative of the normal density to sum, from 0 (the default) to 16.
    pub derivative: usize,
    /// The most that a sum may be off by, for each unit of absolute weight. From 1e-13 to 0.01; by
    /// default 1e-11.
    pub tolerance: f64,
}

impl GaussOptions {
    /// Sets [`derivative`](field@Self::derivative).
    #[must_use]
    pub fn derivative(self, derivative: usize) -> Self {
        Self { derivative, ..self }
    }

    /// Sets [`tolerance`](field@Self::tolerance).
    #[must_use]
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }
}

impl Default for GaussOptions {
    fn default() -> Self {
        Self { derivative: 0, tolerance: series::DENSITY_TOLERANCE }
    }
}

/// The sums `G(t) = sum_i w_i phi^(r)((t - x_i) / h)`, where `phi` is the standard normal density,
/// in time proportional to the sources plus the targets. It keeps about 100 bytes for each cell that
/// holds a source, and a cell is about a bandwidth wide.
///
/// This is the fast Gauss transform of Greengard and Strain (1991), with the derivatives of Raykar and
/// Duraiswami (2006), "Fast optimal bandwidth selection for kernel density estimation".
///
/// ```
/// use cairnstat_kde::{GaussTransform, Sample};
///
/// let transform = GaussTransform::new(&Sample::new(&[0.0, 0.0])?, 1.0)?;
/// let exact = 2.0 / (2.0 * std::f64::consts::PI).sqrt();
/// assert!((transform.at(&[0.0])?[0] - exact).abs() <= transform.error_bound());
/// # Ok::<(), cairnstat_kde::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct GaussTransform {
    /// The sources, with their moments as Taylor coefficients.
    sources: Cells,
    /// Cells on each side of a target's that count.
    reach: usize,
    /// The kernel's derivatives at each distance between cells, from `-reach` to `reach`.
    kernel: Vec<[f64; 2 * TERMS]>,
    /// For sums of the distribution function, the weight before each cell; otherwise empty.
    passed: Vec<f64>,
    error_bound: f64,
}

impl GaussTransform {
    /// The sum of the normal density itself, with each source at weight 1, whatever weights the
    /// sample has.
    ///
    /// # Errors
    ///
    /// Unless the bandwidth is from 1e-300 to 1e300, and over 1e-300 of the largest value.
    pub fn new(sources: &Sample, bandwidth: f64) -> Result<Self> {
        Self::new_with(sources, None, bandwidth, &GaussOptions::default(), &Control::default())
    }

    /// The transform with `weights` of any sign, one for each source, and other settings.
    ///
    /// # Errors
    ///
    /// As [`new`](Self::new), and if an option is out of range or a source lacks a finite weight.
    pub fn new_with(
        sources: &Sample,
        weights: Option<&[f64]>,
        bandwidth: f64,
        options: &GaussOptions,
        control: &Control,
    ) -> Result<Self> {
        let values = sources.values();
        let mut total = values.len() as f64;
        if let Some(weights) = weights {
            if weights.len() != values.len() {
                let problem = format!("there are {} for {} sources", weights.len(), values.len());
                return Err(Error::setting("weights", problem, "give each source one"));
            }
            stats::finite_range(weights)
                .map_err(|at| Error::not_finite(Place::Row(at), weights[at]))?;
            total = weights.iter().map(|weight| weight.abs()).sum();
        }
        if total > 1e290 {
            return Err(Error::overflow("the sum"));
        }
        let cells = Cells::new(values, weights, Self::exponent(bandwidth, options)?, control)?;
        Ok(Self::from_cells(cells, total, bandwidth, Some(options.derivative), options.tolerance))
    }

    /// The exponent of the widest lattice that meets the tolerance.
    pub(crate) fn exponent(bandwidth: f64, options: &GaussOptions) -> Result<i32> {
        require_bandwidth(bandwidth)?;
        if options.derivative > HIGHEST_DERIVATIVE {
            let remedy = format!("ask for 0 to {HIGHEST_DERIVATIVE}");
            return Err(Error::setting(
                "derivative",
                format!("{} is too high", options.derivative),
                remedy,
            ));
        }
        if !(1e-13..=1e-2).contains(&options.tolerance) {
            return Err(Error::setting(
                "tolerance",
                format!("{} is out of range", options.tolerance),
                "ask for 1e-13 to 0.01",
            ));
        }
        let mut exponent = cells::exponent_for(bandwidth) + 1;
        while series::truncation_bound(options.derivative, cells::width_of(exponent) / bandwidth)
            > options.tolerance
        {
            exponent -= 1;
        }
        Ok(exponent)
    }

    /// The transform of `cells` whose absolute weights sum to `total`. Without a `derivative` it sums
    /// the normal distribution function.
    pub(crate) fn from_cells(
        mut cells: Cells,
        total: f64,
        bandwidth: f64,
        derivative: Option<usize>,
        tolerance: f64,
    ) -> Self {
        let order = derivative.unwrap_or(0);
        let step = cells.width() / bandwidth;
        let reach = series::reach(order, step, tolerance);
        let at_lag = |u: f64| {
            derivative.map_or_else(
                || series::cumulative_derivatives(u, step),
                |order| series::derivatives(order, u, step),
            )
        };
        let kernel = (0..=2 * reach).map(|k| at_lag((k as f64 - reach as f64) * step)).collect();
        let mut passed = Vec::new();
        if derivative.is_none() {
            passed.push(0.0);
            for moments in &cells.moments {
                passed.push(passed[passed.len() - 1] + moments[0]);
            }
        }
        // A source is either within reach and truncated, or beyond it and left out.
        let error = series::truncation_bound(order, step)
            .max(series::tail_bound(order, reach as f64 * step));
        for moments in &mut cells.moments {
            *moments = series::as_source(moments);
        }
        Self { sources: cells, reach, kernel, passed, error_bound: total * error }
    }

    /// The most that any sum differs from the exact one, apart from the rounding that a direct sum
    /// has too. It is at most the tolerance times the sum of the absolute weights.
    pub fn error_bound(&self) -> f64 {
        self.error_bound
    }

    /// The sum at each target. Targets may be in any order.
    ///
    /// # Errors
    ///
    /// If a target is not finite.
    pub fn at(&self, targets: &[f64]) -> Result<Vec<f64>> {
        self.at_with(targets, &Control::default())
    }

    /// [`at`](Self::at) with progress and cancellation.
    pub fn at_with(&self, targets: &[f64], control: &Control) -> Result<Vec<f64>> {
        require_finite("targets", targets)?;
        ensure_values(targets.len(), 1, "the sums")?;
        let mut sums = vec![0.0; targets.len()];
        // Each piece makes its own polynomials, so pieces are few, but short enough to cancel between.
        let size =
            targets.len().div_ceil(parallel::piece_count(targets.len(), 1 << 12)).clamp(1, 1 << 18);
        let pieces = targets.chunks(size).zip(sums.chunks_mut(size));
        parallel::map_stage(
            control,
            "the density",
            TARGET_WORK * targets.len(),
            pieces,
            |(targets, sums)| {
                dispatch!(control.level(), simd => self.evaluate(simd, targets, sums));
            },
        )?;
        Ok(sums)
    }

    #[inline(always)]
    fn evaluate<S: Simd>(&self, simd: S, targets: &[f64], sums: &mut [f64]) {
        let per_width = self.sources.width().recip();
        let mut index = CellIndex::new(targets.len());
        let mut polynomials: Vec<Moments> = Vec::new();
        for (target, sum) in targets.iter().zip(sums) {
            let (key, v) = cells::locate((target * per_width).clamp(f64::MIN, f64::MAX));
            let cell = index.number(key);
            if cell == polynomials.len() {
                polynomials.push(self.polynomial(simd, key));
            }
            let square = v * v;
            let mut lanes = f64x4::splat(simd, 0.0);
            for coefficients in polynomials[cell].as_chunks::<4>().0.iter().rev() {
                lanes = lanes.mul_add(square * square, f64x4::load_array_ref(simd, coefficients));
            }
            *sum = (lanes[0] + v * lanes[1]) + square * (lanes[2] + v * lanes[3]);
        }
    }

    /// The sum within cell `key`, as a polynomial in the position from its centre.
    #[inline(always)]
    fn polynomial<S: Simd>(&self, simd: S, key: f64) -> Moments {
        let Cells { keys, moments, .. } = &self.sources;
        let reach = self.reach as f64;
        // Even and odd terms are summed apart, to keep more multiplications in flight.
        let mut sums = [[f64x4::splat(simd, 0.0); TERMS / 4]; 2];
        let first = keys.partition_point(|source| key - source > reach);
        for (source, moments) in keys[first..].iter().zip(&moments[first..]) {
            if source - key > reach {
                break;
            }
            let kernel = &self.kernel[(key - source + reach) as usize];
            for p in 0..TERMS {
                for v in 0..TERMS / 4 {
                    sums[p % 2][v] = f64x4::from_slice(simd, &kernel[p + 4 * v..][..4])
                        .mul_add(moments[p], sums[p % 2][v]);
                }
            }
        }
        let mut polynomial = [0.0; TERMS];
        for (v, coefficients) in polynomial.as_chunks_mut::<4>().0.iter_mut().enumerate() {
            ((sums[0][v] + sums[1][v])
                * f64x4::from_slice(simd, &series::INVERSE_FACTORIALS[4 * v..][..4]))
            .store_array(coefficients);
        }
        polynomial[0] += self.passed.get(first).unwrap_or(&0.0);
        polynomial
    }
}

pub(crate) fn require_bandwidth(bandwidth: f64) -> Result<()> {
    if (1e-300..=1e300).contains(&bandwidth) {
        return Ok(());
    }
    Err(Error::setting(
        "bandwidth",
        format!("{bandwidth} is not a usable width"),
        "give a positive number, from 1e-300 to 1e300",
    ))
}

/// Fails, naming the `argument`, unless all `targets` are finite.
pub(crate) fn require_finite(argument: &'static str, targets: &[f64]) -> Result<()> {
    let fault = |at: usize| {
        Error::setting(argument, format!("point {at} is {}", targets[at]), "give finite numbers")
    };
    stats::finite_range(targets).map(drop).map_err(fault)
}
