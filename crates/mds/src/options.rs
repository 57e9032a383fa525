//! Settings of a map.

use cairnstat_linalg_core::{Error, Result};
use serde::{Deserialize, Serialize};

use crate::MapWarning;

// Far beyond any use, so that a slip of the hand is refused before it takes hours.
const MOST_DIMS: usize = 1000;
const MOST_STARTS: usize = 100_000;

cairnstat_linalg_core::choice! {
    /// The kind of scaling.
    #[derive(Default)]
    #[non_exhaustive]
    pub enum Scaling {
        /// Torgerson's, also called principal coordinates analysis.
        #[default]
        Classical,
        /// Least squares between the map's distances and the given ones (SMACOF).
        Metric,
        /// Kruskal's, which uses only the order of the given distances.
        Nonmetric,
    }
}

cairnstat_linalg_core::choice! {
    /// The disparities that a metric map's distances are fitted to.
    #[derive(Default)]
    #[non_exhaustive]
    pub enum Model {
        /// The given distances themselves.
        #[default]
        Absolute,
        /// A multiple of them.
        Ratio,
        /// A rising linear function of them.
        Interval,
        /// The distances themselves, each weighted by its inverse (Sammon, 1969), which favours the short ones.
        Sammon,
    }
}

impl Model {
    /// Whether each pair is weighted by the inverse of its distance.
    pub(crate) fn has_inverse_weights(self) -> bool {
        match self {
            Self::Sammon => true,
            Self::Absolute | Self::Ratio | Self::Interval => false,
        }
    }
}

cairnstat_linalg_core::choice! {
    /// How distances are made Euclidean for a classical map, so that no eigenvalue is negative.
    #[non_exhaustive]
    pub enum Correction {
        /// Add twice the least sufficient constant to each squared distance (Lingoes, 1971).
        Lingoes,
        /// Add the least sufficient constant to each distance (Cailliez, 1983).
        Cailliez,
    }
}

cairnstat_linalg_core::choice! {
    /// What a nonmetric map does with equal distances.
    #[derive(Default)]
    #[non_exhaustive]
    pub enum Ties {
        /// They may differ on the map at no cost: Kruskal's primary approach.
        #[default]
        Weak,
        /// They should be equal on the map: his secondary approach.
        Strong,
    }
}

/// Settings of [`map_with`](crate::map_with) and the other calls that fit a map. Start from the
/// default. A setting that the method does not use is an error.
///
/// ```
/// use cairnstat_mds::{MapOptions, Model, Scaling};
///
/// let sammon = MapOptions::default().method(Scaling::Metric).model(Model::Sammon).dims(3);
/// assert_eq!(sammon.differences(&MapOptions::default()), ["method", "dims", "model"]);
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct MapOptions {
    /// The kind of scaling.
    pub method: Scaling,
    /// Axes of the map, from 1 to 1,000; by default 2. Axes that the data cannot fill are 0.
    pub dims: usize,
    /// Classical: find every eigenvalue, for the rank and the explained shares, also above 1,000
    /// objects. That takes `O(n^3)` time and `O(n^2)` memory.
    pub full_spectrum: bool,
    /// Classical: make the distances Euclidean first. That takes a copy of them.
    pub correction: Option<Correction>,
    /// From points: map this many rows, and place all rows on that map. They are drawn at random, with a
    /// few from each distant group that the draw missed. It is an approximation that takes linear time
    /// and memory under any metric.
    pub landmarks: Option<usize>,
    /// Metric: what the map's distances are fitted to.
    pub model: Model,
    /// Nonmetric: what is done with equal distances.
    pub ties: Ties,
    /// Metric and nonmetric: runs to take the best of. The first starts from the classical map, the
    /// others from annealed maps, or at random. By default there are more the fewer the objects.
    pub starts: Option<usize>,
    /// The seed of the random starts and landmarks.
    pub seed: u64,
    /// Metric and nonmetric: the most iterations of one run.
    pub max_iterations: usize,
    /// Metric and nonmetric: a run has converged when an iteration lowers the squared stress by
    /// less than this share, twice in a row.
    pub tolerance: f64,
}

impl Default for MapOptions {
    fn default() -> Self {
        Self {
            method: Scaling::default(),
            dims: 2,
            full_spectrum: false,
            correction: None,
            landmarks: None,
            model: Model::default(),
            ties: Ties::default(),
            starts: None,
            seed: 0,
            max_iterations: 1000,
            tolerance: 1e-6,
        }
    }
}

impl MapOptions {
    /// Sets [`method`](#structfield.method).
    #[must_use]
    pub fn method(self, method: Scaling) -> Self {
        Self { method, ..self }
    }

    /// Sets [`dims`](#structfield.dims).
    #[must_use]
    pub fn dims(self, dims: usize) -> Self {
        Self { dims, ..self }
    }

    /// Sets [`full_spectrum`](#structfield.full_spectrum).
    #[must_use]
    pub fn full_spectrum(self, full_spectrum: bool) -> Self {
        Self { full_spectrum, ..self }
    }

    /// Sets [`correction`](#structfield.correction).
    #[must_use]
    pub fn correction(self, correction: Correction) -> Self {
        Self { correction: Some(correction), ..self }
    }

    /// Sets [`landmarks`](#structfield.landmarks).
    #[must_use]
    pub fn landmarks(self, landmarks: usize) -> Self {
        Self { landmarks: Some(landmarks), ..self }
    }

    /// Sets [`model`](#structfield.model).
    #[must_use]
    pub fn model(self, model: Model) -> Self {
        Self { model, ..self }
    }

    /// Sets [`ties`](#structfield.ties).
    #[must_use]
    pub fn ties(self, ties: Ties) -> Self {
        Self { ties, ..self }
    }

    /// Sets [`starts`](#structfield.starts).
    #[must_use]
    pub fn starts(self, starts: usize) -> Self {
        Self { starts: Some(starts), ..self }
    }

    /// Sets [`seed`](#structfield.seed).
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets [`max_iterations`](#structfield.max_iterations).
    #[must_use]
    pub fn max_iterations(self, max_iterations: usize) -> Self {
        Self { max_iterations, ..self }
    }

    /// Sets [`tolerance`](#structfield.tolerance).
    #[must_use]
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// Fails if the setting of this `name` means nothing to the method. It is for a caller who knows
    /// that a setting was given, though at its default; any other is found when a map is fitted.
    pub fn require_use_of(&self, name: &'static str) -> Result<()> {
        let users: &[Scaling] = match name {
            "full_spectrum" | "correction" => &[Scaling::Classical],
            "model" => &[Scaling::Metric],
            "ties" => &[Scaling::Nonmetric],
            "starts" | "max_iterations" | "tolerance" => &[Scaling::Metric, Scaling::Nonmetric],
            _ => return Ok(()),
        };
        if users.contains(&self.method) {
            return Ok(());
        }
        let users = Vec::from_iter(users.iter().map(Scaling::to_string)).join(" or ");
        Err(Error::setting(
            name,
            format!("it does not apply to a {} map", self.method),
            format!("leave it out, or use the {users} method"),
        ))
    }

    /// The names of the settings in which `other` differs.
    pub fn differences(&self, other: &Self) -> Vec<&'static str> {
        let differs = [
            ("method", self.method != other.method),
            ("dims", self.dims != other.dims),
            ("full_spectrum", self.full_spectrum != other.full_spectrum),
            ("correction", self.correction != other.correction),
            ("landmarks", self.landmarks != other.landmarks),
            ("model", self.model != other.model),
            ("ties", self.ties != other.ties),
            ("starts", self.starts != other.starts),
            ("seed", self.seed != other.seed),
            ("max_iterations", self.max_iterations != other.max_iterations),
            ("tolerance", self.tolerance != other.tolerance),
        ];
        differs.into_iter().filter_map(|(name, differs)| differs.then_some(name)).collect()
    }

    pub(crate) fn check(&self) -> Result<()> {
        let out_of_range = |name, value: f64, range: &str| {
            Err(Error::setting(
                name,
                format!("{value} is out of range"),
                format!("ask for {range}"),
            ))
        };
        if !(1..=MOST_DIMS).contains(&self.dims) {
            return out_of_range("dims", self.dims as f64, &format!("1 to {MOST_DIMS}"));
        }
        if !(0.0..1.0).contains(&self.tolerance) {
            return out_of_range("tolerance", self.tolerance, "a share from 0 to 1");
        }
        if let Some(starts) = self.starts.filter(|starts| !(1..=MOST_STARTS).contains(starts)) {
            return out_of_range("starts", starts as f64, &format!("1 to {MOST_STARTS}"));
        }
        for name in self.differences(&Self::default()) {
            self.require_use_of(name)?;
        }
        if self.landmarks.is_some_and(|count| count <= self.dims) {
            let problem = "there must be more of them than axes";
            return Err(Error::setting("landmarks", problem, "ask for a few hundred"));
        }
        Ok(())
    }

    /// A warning if a seed was given, and nothing is random. The same map is as good under any seed,
    /// so that is no error.
    pub(crate) fn unused_seed(&self) -> Option<MapWarning> {
        let is_random =
            self.landmarks.is_some() || self.method != Scaling::Classical && self.starts != Some(1);
        (self.seed != 0 && !is_random).then_some(MapWarning::UnusedSeed)
    }
}
