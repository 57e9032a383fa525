//! Settings of a map.

use cairnstat_linalg_core::{Error, Result};
use derive_setters::Setters;
use serde::{Deserialize, Serialize};

use crate::Warning;

const MOST_DIMS: usize = 1000;
const MOST_STARTS: usize = 100_000;

cairnstat_linalg_core::choice! {
    /// The kind of scaling.
    #[derive(Default)]
    pub enum Method {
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

cairnstat_linalg_core::choice! {
    /// How distances are made Euclidean for a classical map, so that no eigenvalue is negative.
    pub enum Correction {
        /// Add twice the least sufficient constant to each squared distance.
        Lingoes,
        /// Add the least sufficient constant to each distance.
        Cailliez,
    }
}

cairnstat_linalg_core::choice! {
    /// What a nonmetric map does with equal distances.
    #[derive(Default)]
    pub enum Ties {
        /// They may differ on the map at no cost: Kruskal's primary approach.
        #[default]
        Weak,
        /// They should be equal on the map: his secondary approach.
        Strong,
    }
}

/// Settings of [`map_with`](crate::map_with).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Setters)]
#[serde(default, deny_unknown_fields)]
#[setters(strip_option)]
#[non_exhaustive]
pub struct MapOptions {
    /// The kind of scaling.
    pub method: Method,
    /// Axes of the map, from 1 to 1,000; by default 2. Axes that the data cannot fill are 0.
    pub dims: usize,
    /// Classical: find every eigenvalue, for the rank and the explained shares, also above 1,000
    /// objects. That takes `O(n^3)` time and `O(n^2)` memory.
    pub full_spectrum: bool,
    /// Classical: make the distances Euclidean first. That takes a copy of them.
    pub correction: Option<Correction>,
    /// Classical, from points: map this many rows, drawn at random, and place all rows on that map.
    /// It is an approximation that takes linear time and memory under any metric.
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
            method: Method::default(),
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
    /// Fails if the setting of this `name` means nothing to the method. It is for a caller who knows
    /// that a setting was given, though at its default; any other is found when a map is fitted.
    pub fn require_use_of(&self, name: &'static str) -> Result<()> {
        let users: &[Method] = match name {
            "full_spectrum" | "correction" | "landmarks" => &[Method::Classical],
            "model" => &[Method::Metric],
            "ties" => &[Method::Nonmetric],
            "starts" | "max_iterations" | "tolerance" => &[Method::Metric, Method::Nonmetric],
            _ => return Ok(()),
        };
        if users.contains(&self.method) {
            return Ok(());
        }
        let users = Vec::from_iter(users.iter().map(Method::to_string)).join(" or ");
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
    pub(crate) fn unused_seed(&self) -> Option<Warning> {
        let is_random = match self.method {
            Method::Classical => self.landmarks.is_some(),
            Method::Metric | Method::Nonmetric => self.starts != Some(1),
        };
        (self.seed != 0 && !is_random).then_some(Warning::UnusedSeed)
    }
}
