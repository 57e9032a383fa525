//! Settings of a map.

use cairnstat_linalg_core::{Error, Result};
use derive_setters::Setters;
use serde::{Deserialize, Serialize};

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
    /// The seed of the random starts.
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
    pub(crate) fn check(&self) -> Result<()> {
        let out_of_range = |name, value: f64, range: &str| {
            Err(Error::setting(
                name,
                format!("{value} is out of range"),
                format!("ask for {range}"),
            ))
        };
        let only_for = |name, method: &str| {
            Err(Error::setting(
                name,
                format!("it does not apply to a {} map", self.method),
                format!("leave it out, or use the {method} method"),
            ))
        };
        match self.starts {
            _ if !(1..=MOST_DIMS).contains(&self.dims) => {
                out_of_range("dims", self.dims as f64, &format!("1 to {MOST_DIMS}"))
            }
            _ if !(0.0..1.0).contains(&self.tolerance) => {
                out_of_range("tolerance", self.tolerance, "a share from 0 to 1")
            }
            Some(starts) if !(1..=MOST_STARTS).contains(&starts) => {
                out_of_range("starts", starts as f64, &format!("1 to {MOST_STARTS}"))
            }
            Some(_) if self.method == Method::Classical => {
                only_for("starts", "metric or nonmetric")
            }
            _ if self.model != Model::default() && self.method != Method::Metric => {
                only_for("model", "metric")
            }
            _ if self.ties != Ties::default() && self.method != Method::Nonmetric => {
                only_for("ties", "nonmetric")
            }
            _ if self.full_spectrum && self.method != Method::Classical => {
                only_for("full_spectrum", "classical")
            }
            _ if self.correction.is_some() && self.method != Method::Classical => {
                only_for("correction", "classical")
            }
            _ if self.landmarks.is_some() && self.method != Method::Classical => {
                only_for("landmarks", "classical")
            }
            _ if self.landmarks.is_some_and(|count| count <= self.dims) => Err(Error::setting(
                "landmarks",
                "there must be more of them than axes",
                "ask for a few hundred",
            )),
            _ => Ok(()),
        }
    }
}
