//! Kernels, and their sums over a sample.

mod compact;
mod runs;

use std::sync::OnceLock;

use cairnstat_linalg_core::{Control, Result};

pub(crate) use self::compact::CompactSums;
use crate::GaussTransform;
use crate::gauss::cells::Cells;
use crate::gauss::series::{self, PEAK};

cairnstat_linalg_core::choice! {
    /// The shape put on each value. Each is scaled so that its standard deviation is the bandwidth, so
    /// one bandwidth smooths about equally under all.
    #[derive(Default)]
    #[non_exhaustive]
    pub enum Kernel {
        /// The normal density.
        #[default]
        Gaussian,
        /// `1 - v^2`, out to `sqrt(5)` bandwidths.
        Epanechnikov,
        /// `(1 - v^2)^2`, out to `sqrt(7)` bandwidths.
        Biweight,
        /// `1 - |v|`, out to `sqrt(6)` bandwidths.
        Triangular,
        /// Flat, out to `sqrt(3)` bandwidths.
        Uniform,
    }
}

/// A kernel that is 0 beyond a radius.
pub(crate) struct Compact {
    /// In bandwidths.
    radius: f64,
    /// The density as a polynomial in `|v|`, where `v` runs from -1 to 1.
    polynomial: [f64; 5],
}

impl Kernel {
    pub(crate) fn compact(self) -> Option<Compact> {
        let (variance_inverse, polynomial): (f64, _) = match self {
            Self::Gaussian => return None,
            Self::Epanechnikov => (5.0, [0.75, 0.0, -0.75, 0.0, 0.0]),
            Self::Biweight => (7.0, [0.9375, 0.0, -1.875, 0.0, 0.9375]),
            Self::Triangular => (6.0, [1.0, -1.0, 0.0, 0.0, 0.0]),
            Self::Uniform => (3.0, [0.5, 0.0, 0.0, 0.0, 0.0]),
        };
        Some(Compact { radius: variance_inverse.sqrt(), polynomial })
    }

    /// The integrals of `K(u)`, `u K(u)` and `u^2 K(u)` from 0 to `end` bandwidths, which is not negative.
    pub(crate) fn partial_moments(self, end: f64) -> [f64; 3] {
        let Some(Compact { radius, polynomial }) = self.compact() else {
            // The density has underflowed by here, and an infinite end would give NaN.
            let end = end.min(40.0);
            let mass = libm::erf(end / std::f64::consts::SQRT_2) / 2.0;
            let square = -0.5 * end * end;
            return [mass, -PEAK * square.exp_m1(), mass - end * PEAK * square.exp()];
        };
        let v = (end / radius).min(1.0);
        [0, 1, 2].map(|l| {
            radius.powi(l)
                * polynomial
                    .iter()
                    .zip(l + 1..)
                    .map(|(c, power)| c * v.powi(power) / f64::from(power))
                    .sum::<f64>()
        })
    }
}

/// What is summed over the sample, with `u = (t - x) / h`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Term {
    /// The integral of `K` up to `u`.
    Cumulative,
    /// `K(u)`.
    Density,
    /// `-u K(u)`: for the Gaussian, its derivative.
    Tilt,
}

/// A sample ready for weighted sums of a kernel at any targets.
#[derive(Clone, Debug)]
pub(crate) enum Sums {
    Gaussian { cells: Cells, bandwidth: f64, transforms: Box<[OnceLock<GaussTransform>; 3]> },
    Compact(CompactSums),
}

impl Sums {
    pub(crate) fn gaussian(cells: Cells, bandwidth: f64) -> Self {
        Self::Gaussian { cells, bandwidth, transforms: Box::default() }
    }

    pub(crate) fn at(&self, term: Term, targets: &[f64], control: &Control) -> Result<Vec<f64>> {
        match self {
            Self::Compact(sums) => sums.at(term, targets, control),
            Self::Gaussian { cells, bandwidth, transforms } => {
                let order = match term {
                    Term::Cumulative => None,
                    Term::Density => Some(0),
                    Term::Tilt => Some(1),
                };
                let transform = transforms[term as usize].get_or_init(|| {
                    GaussTransform::from_cells(
                        cells.clone(),
                        1.0,
                        *bandwidth,
                        order,
                        series::DENSITY_TOLERANCE,
                    )
                });
                transform.at_with(targets, control)
            }
        }
    }

    /// A distance from a value beyond which it adds exactly 0 to the density.
    pub(crate) fn radius(&self) -> f64 {
        match self {
            // A little more, so that rounding cannot land on the edge of the kernel.
            Self::Compact(sums) => 1.001 * sums.radius,
            Self::Gaussian { cells, bandwidth, .. } => {
                (series::reach(0, cells.width() / bandwidth, series::DENSITY_TOLERANCE) + 2) as f64
                    * cells.width()
            }
        }
    }

    /// The stretches, ascending, at whose ends and outside which the density is exactly 0.
    pub(crate) fn support(&self) -> Vec<(f64, f64)> {
        let radius = self.radius();
        let (spans, unit) = match self {
            Self::Compact(sums) => {
                (Vec::from_iter(sums.runs.iter().map(|run| (run.low, run.high))), 1.0)
            }
            Self::Gaussian { cells, .. } => {
                (cells.keys.iter().map(|&key| (key, key)).collect(), cells.width())
            }
        };
        let runs = spans.chunk_by(|a, b| (b.0 - a.1) * unit <= 2.0 * radius);
        // Far from 0, an end could round back to within the kernel.
        let stretch = |run: &[(f64, f64)]| {
            (
                (run[0].0 * unit - radius).next_down(),
                (run[run.len() - 1].1 * unit + radius).next_up(),
            )
        };
        runs.map(stretch).collect()
    }
}
