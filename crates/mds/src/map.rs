//! A fitted map, and what it says about its own fit.

use std::fmt;

use cairnstat_linalg_core::stored::{FormatVersion, require};
use cairnstat_linalg_core::{Points, Result, checked_serde, list};
use serde::{Deserialize, Serialize};

use crate::{Correction, Model, Ties};

checked_serde! {
    /// Objects placed in a few dimensions.
    #[derive(Clone, Debug, PartialEq)]
    #[non_exhaustive]
    pub struct Map {
        format_version: FormatVersion<1>,
        /// A row for each object. The map is centred and on its principal axes, and on each axis the
        /// coordinate of greatest magnitude is positive.
        pub coordinates: Points<'static>,
        /// How well it fits.
        pub fit: MapFit,
        /// What the user should know.
        pub warnings: Vec<MapWarning>,
    }
}

/// How a map fits its distances.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum MapFit {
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
    /// The positive eigenvalues, if all are known.
    pub positive_eigenvalues: Option<Vec<f64>>,
    /// The negative eigenvalues, lowest last, if all are known. Euclidean distances have none.
    pub negative_eigenvalues: Option<Vec<f64>>,
    /// Each object's mean squared distance to all objects, which placing a new one needs.
    pub mean_squares: Vec<f64>,
    /// The correction that was applied, and its constant. Lingoes's is in units of `scale` squared.
    pub correction: Option<(Correction, f64)>,
    /// The rows that were mapped first, on a landmark map. The other fields then describe those alone.
    pub landmarks: Option<Vec<usize>>,
    /// Passes of the iterative eigensolver over the distances; 0 for a direct solution.
    pub iterations: usize,
}

/// The misfit of a metric or nonmetric map's distances `m` to their disparities `t`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Stress {
    /// Kruskal's stress-1, `sqrt(sum (m - t)^2 / sum m^2)`, as a fraction.
    pub stress: f64,
    /// `sum (m - t)^2` over the pairs, weighted if they have weights, in units of `scale` squared.
    pub raw_stress: f64,
    /// 1, unless the raw stress would leave `f64`'s range.
    pub scale: f64,
    /// Each object's share of the raw stress. They sum to 1, or are all 0.
    pub stress_per_point: Vec<f64>,
    /// The Shepard diagram: `[given distance, m, t]` for every pair, or for 2,000 evenly spread ones, ascending.
    pub shepard: Vec<[f64; 3]>,
    /// Iterations of the best run.
    pub iterations: usize,
    /// Whether that run stopped improving before its limit.
    pub converged: bool,
    /// Runs made.
    pub starts: usize,
    /// The model of a metric map. A stored map may lack both this and `ties`, and new objects are
    /// then placed by its Shepard diagram alone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<Model>,
    /// What a nonmetric map did with equal distances.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ties: Option<Ties>,
    /// The rows that were mapped first, on a landmark map. The Shepard diagram and the runs are theirs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub landmarks: Option<Vec<usize>>,
    /// Their own stress-1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub landmark_stress: Option<f64>,
    /// On a landmark map, the stress, the raw stress and its shares are estimates from this many random
    /// pairs of all the rows.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sampled_pairs: Option<usize>,
}

/// A map is valid, but may mislead.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum MapWarning {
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
    /// Groups of objects have collapsed to points, so the low stress means little.
    Degenerate,
    /// No object is closer to the others than they are to it, so every altitude is 0.
    NoAltitudes,
    /// A map is [degenerate](Self::Degenerate) because a few objects lie far from all the others.
    Outlying {
        /// Those few.
        objects: Vec<usize>,
    },
    /// A seed was given for a map that involves no chance.
    UnusedSeed,
}

impl MapWarning {
    /// What is amiss, with objects named by `name`.
    pub fn problem(&self, name: impl Fn(usize) -> String) -> String {
        match self {
            Self::NotConverged { iterations } => {
                format!("the map was still improving at the limit of {iterations} iterations")
            }
            Self::NegativeEigenvalues { share_of_first } => format!(
                "the distances are not Euclidean: the lowest eigenvalue is negative, and {:.0}% as large as the first",
                100.0 * share_of_first
            ),
            Self::EmptyAxes { filled } => {
                format!("the data fill only {filled} of the axes; the rest are 0")
            }
            Self::ArbitraryLastAxis => {
                "the last axis ties with the next, so another map fits equally well".into()
            }
            Self::Degenerate => {
                "the solution is degenerate: groups have collapsed to points, so its low stress means little".into()
            }
            Self::NoAltitudes => {
                "the distances have no net direction, so every altitude is 0".into()
            }
            Self::Outlying { objects } => {
                let names = list(objects.iter().copied().map(name), ", ");
                format!("the other objects collapsed for being far from {names}")
            }
            Self::UnusedSeed => {
                "the seed had no effect: only landmarks, and starts after the first, are random".into()
            }
        }
    }

    /// What to do about it, if there is any advice.
    pub fn remedy(&self) -> Option<&'static str> {
        match self {
            Self::Degenerate => Some("map each group alone, or use the metric method"),
            Self::Outlying { .. } => Some("map them alone"),
            Self::NotConverged { .. }
            | Self::NegativeEigenvalues { .. }
            | Self::EmptyAxes { .. }
            | Self::ArbitraryLastAxis
            | Self::NoAltitudes
            | Self::UnusedSeed => None,
        }
    }
}

impl fmt::Display for MapWarning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.problem(|row| format!("row {row}")))?;
        self.remedy().map_or(Ok(()), |remedy| write!(f, "; {remedy}"))
    }
}

/// The `scale` to report for work done in multiples of `unit`, and the factor for squared values.
/// Within these limits, sums of squares stay far inside `f64`'s range.
pub(crate) fn reported_scale(unit: f64) -> (f64, f64) {
    if (1e-120..1e120).contains(&unit) { (1.0, unit * unit) } else { (unit, 1.0) }
}

impl Map {
    /// A map from its parts, such as stored ones. Fails if they do not agree.
    pub fn new(
        coordinates: Points<'static>,
        fit: MapFit,
        warnings: Vec<MapWarning>,
    ) -> Result<Self> {
        let map = Self { format_version: FormatVersion, coordinates, fit, warnings };
        map.check().map(|()| map)
    }

    fn check(&self) -> Result<()> {
        let n = self.coordinates.n();
        require(
            self.landmarks().is_none_or(|rows| !rows.is_empty() && rows.iter().all(|&row| row < n)),
            "each landmark must be an object",
        )?;
        match &self.fit {
            MapFit::Spectrum(Spectrum { scale, eigenvalues, mean_squares, landmarks, .. }) => {
                require(
                    *scale > 0.0 && eigenvalues.len() == self.coordinates.dims(),
                    "each axis must have an eigenvalue",
                )?;
                require(
                    mean_squares.len() == landmarks.as_ref().map_or(n, Vec::len),
                    "each object must have a mean square",
                )
            }
            MapFit::Stress(Stress { stress_per_point, shepard, .. }) => {
                require(
                    stress_per_point.len() == n,
                    "each object must have a share of the stress",
                )?;
                require(shepard.is_sorted_by_key(|pair| pair[0]), "the Shepard diagram must ascend")
            }
        }
    }

    /// The eigenvalues, if the map is classical.
    pub fn spectrum(&self) -> Option<&Spectrum> {
        match &self.fit {
            MapFit::Spectrum(spectrum) => Some(spectrum),
            MapFit::Stress(_) => None,
        }
    }

    /// The rows that were mapped first, if it is a landmark map.
    pub fn landmarks(&self) -> Option<&[usize]> {
        match &self.fit {
            MapFit::Spectrum(Spectrum { landmarks, .. })
            | MapFit::Stress(Stress { landmarks, .. }) => landmarks.as_deref(),
        }
    }

    /// The stress, if the map is metric or nonmetric.
    pub fn stress(&self) -> Option<&Stress> {
        match &self.fit {
            MapFit::Stress(stress) => Some(stress),
            MapFit::Spectrum(_) => None,
        }
    }
}
