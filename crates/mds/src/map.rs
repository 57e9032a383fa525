//! A fitted map, and what it says about its own fit.

use std::fmt;

use cairnstat_linalg_core::stored::{FormatVersion, require};
use cairnstat_linalg_core::{Error, ErrorKind, Place, Points, Result, checked_serde, stats};
use serde::{Deserialize, Serialize};

/// Objects placed in a few dimensions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
#[non_exhaustive]
pub struct Map {
    pub(crate) format_version: FormatVersion<1>,
    /// A row for each object. The map is centred and on its principal axes, and on each axis the
    /// coordinate of greatest magnitude is positive.
    pub coordinates: Points<'static>,
    /// How well it fits.
    pub fit: Fit,
    /// What the user should know.
    pub warnings: Vec<Warning>,
}

checked_serde!(Map);

/// How a map fits its distances.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Fit {
    /// The fit of a classical map.
    Spectrum(Spectrum),
    /// The fit of a metric or nonmetric map.
    Stress(Stress),
}

/// The eigenvalues behind a classical map.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Spectrum {
    /// Squared quantities are in units of this squared. It is 1 unless they would leave `f64`'s range.
    pub scale: f64,
    /// Each axis's eigenvalue. An axis whose eigenvalue is not positive is all zeros.
    pub eigenvalues: Vec<f64>,
    /// Each axis's share of the sum of the positive eigenvalues, if all are known.
    pub explained: Option<Vec<f64>>,
    /// Each axis's share of the sum of all eigenvalues.
    pub explained_of_trace: Vec<f64>,
    /// The number of positive eigenvalues, if all are known.
    pub rank: Option<usize>,
    /// The negative eigenvalues, lowest last, if all are known. Euclidean distances have none.
    pub negative_eigenvalues: Option<Vec<f64>>,
    /// Each object's mean squared distance to all objects, which placing a new one needs.
    pub mean_squares: Vec<f64>,
    /// Passes of the iterative eigensolver over the distances; 0 for a direct solution.
    pub iterations: usize,
}

/// The misfit of a metric or nonmetric map's distances `m` to their disparities `t`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Stress {
    /// Kruskal's stress-1, `sqrt(sum (m - t)^2 / sum m^2)`, as a fraction.
    pub stress: f64,
    /// `sum (m - t)^2` over the pairs, in units of `scale` squared.
    pub raw_stress: f64,
    /// 1, unless the raw stress would leave `f64`'s range.
    pub scale: f64,
    /// Iterations of the best run.
    pub iterations: usize,
    /// Whether that run stopped improving before its limit.
    pub converged: bool,
    /// Runs made.
    pub starts: usize,
}

/// A map is valid, but may mislead.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Warning {
    /// The iteration limit came before convergence.
    NotConverged {
        /// The limit.
        iterations: usize,
    },
    /// The distances are far from Euclidean.
    NegativeEigenvalues {
        /// The lowest eigenvalue's magnitude, as a share of the greatest's.
        share_of_first: f64,
    },
    /// The data fill fewer axes than were asked for. The rest are 0.
    EmptyAxes {
        /// The axes filled.
        filled: usize,
    },
    /// The last axis and the next have equal eigenvalues, so another map is as good.
    ArbitraryLastAxis,
    /// No object is closer to the others than they are to it, so every altitude is 0.
    NoAltitudes,
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotConverged { iterations } => {
                write!(f, "the map was still improving at the limit of {iterations} iterations")
            }
            Self::NegativeEigenvalues { share_of_first } => write!(
                f,
                "the distances are not Euclidean: the lowest eigenvalue is negative, and {:.0}% as large as the first",
                100.0 * share_of_first
            ),
            Self::EmptyAxes { filled } => {
                write!(f, "the data fill only {filled} of the axes; the rest are 0")
            }
            Self::ArbitraryLastAxis => {
                write!(f, "the last axis ties with the next, so another map fits equally well")
            }
            Self::NoAltitudes => {
                write!(f, "the distances have no net direction, so every altitude is 0")
            }
        }
    }
}

/// The `scale` to report for work done in multiples of `unit`, and the factor for squared values.
pub(crate) fn reported_scale(unit: f64) -> (f64, f64) {
    if (1e-120..1e120).contains(&unit) { (1.0, unit * unit) } else { (unit, 1.0) }
}

impl Map {
    fn check(&self) -> Result<()> {
        let Some(spectrum) = self.spectrum() else { return Ok(()) };
        require(
            spectrum.scale > 0.0 && spectrum.eigenvalues.len() == self.coordinates.dims(),
            "each axis must have an eigenvalue",
        )?;
        require(
            spectrum.mean_squares.len() == self.coordinates.n(),
            "each object must have a mean square",
        )
    }

    /// The eigenvalues, if the map is classical.
    pub fn spectrum(&self) -> Option<&Spectrum> {
        if let Fit::Spectrum(spectrum) = &self.fit { Some(spectrum) } else { None }
    }

    /// The stress, if the map is metric or nonmetric.
    pub fn stress(&self) -> Option<&Stress> {
        if let Fit::Stress(stress) = &self.fit { Some(stress) } else { None }
    }

    /// Where a new object falls on a classical map, from its distance to each mapped object, by
    /// Gower's (1968) formula. The mapped objects do not move.
    pub fn place(&self, distances: &[f64]) -> Result<Vec<f64>> {
        let (spectrum, n) = (self.require_classical()?, self.coordinates.n());
        if distances.len() != n {
            let problem = format!("there are {} distances for {n} mapped objects", distances.len());
            return Err(Error::shape(problem, "give one to each, in their order"));
        }
        if let Some(at) =
            distances.iter().position(|distance| !(0.0..f64::INFINITY).contains(distance))
        {
            let problem = format!("the distance to it is {}", distances[at]);
            return Err(Error::new(
                ErrorKind::OutOfRange,
                Place::Row(at),
                problem,
                "give a finite distance of 0 or more",
            ));
        }
        self.project(
            spectrum,
            &distances
                .iter()
                .map(|distance| (distance / spectrum.scale).powi(2))
                .collect::<Vec<_>>(),
        )
    }

    pub(crate) fn require_classical(&self) -> Result<&Spectrum> {
        self.spectrum().ok_or_else(|| {
            Error::setting(
                "method",
                "only a classical map can place new points",
                "use the classical method",
            )
        })
    }

    /// Gower's formula on squared distances in the spectrum's units. A constant added to all of them
    /// changes nothing, because the map is centred.
    pub(crate) fn project(&self, spectrum: &Spectrum, squares: &[f64]) -> Result<Vec<f64>> {
        let mut products: Vec<f64> = spectrum
            .mean_squares
            .iter()
            .zip(squares)
            .map(|(mean, square)| (mean - square) / 2.0)
            .collect();
        stats::centre(&mut products);
        let on_axis = |(k, &eigenvalue): (usize, &f64)| {
            let along = self
                .coordinates
                .column(k)
                .zip(&products)
                .map(|(x, product)| x / spectrum.scale * (product / eigenvalue));
            if eigenvalue > 0.0 { along.sum::<f64>() * spectrum.scale } else { 0.0 }
        };
        let position: Vec<f64> = spectrum.eigenvalues.iter().enumerate().map(on_axis).collect();
        if position.iter().all(|x| x.is_finite()) {
            Ok(position)
        } else {
            Err(Error::overflow("the new point"))
        }
    }
}
