//! `cairnstat mds` and `cairnstat asymmetric`, which share a report.

mod asymmetric;
mod edges;
mod extras;
mod made_with;
mod outside;
mod placing;
mod report;
mod stated;
mod stored;
mod symmetric;
mod unrecorded;

use cairnstat::mds::{Correction, MapOptions, Method, Model, Ties};
use cairnstat_table::Table;
use serde::Deserialize;

pub use self::asymmetric::{AsymmetricInput, AsymmetricOptions, Asymmetry, asymmetric};
pub(crate) use self::extras::{NamedPseudoPoint, Variety};
pub use self::report::MapReport;
use self::stated::Stated;
pub use self::stored::SavedMap;
pub use self::symmetric::{MapInput, MdsOptions, mds};
use crate::Result;
use crate::error::Named;

/// How a map is fitted.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[non_exhaustive]
pub struct ScalingOptions {
    /// The kind of scaling
    #[cfg_attr(feature = "clap", arg(long, default_value_t, value_parser = crate::one_of::<Method>()))]
    pub method: Method,
    /// Axes of the map; by default 2
    #[cfg_attr(feature = "clap", arg(long, value_name = "K"))]
    pub dims: Option<usize>,
    /// Classical: find every eigenvalue above 1,000 objects too, for the explained shares (slow)
    #[cfg_attr(feature = "clap", arg(long))]
    pub full_spectrum: bool,
    /// Classical: make the distances Euclidean first
    #[cfg_attr(feature = "clap", arg(long, value_parser = crate::one_of::<Correction>()))]
    pub correction: Option<Correction>,
    /// Metric: fit the distances themselves, a multiple of them, a linear function, or with Sammon's weights
    #[cfg_attr(feature = "clap", arg(long, default_value_t, value_parser = crate::one_of::<Model>()))]
    pub model: Model,
    /// Nonmetric: whether equal distances may differ on the map (weak) or not (strong)
    #[cfg_attr(feature = "clap", arg(long, default_value_t, value_parser = crate::one_of::<Ties>()))]
    pub ties: Ties,
    /// Metric and nonmetric: runs to take the best of; by default as many as are cheap
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub starts: Option<usize>,
    /// Metric and nonmetric: the most iterations of a run; by default 1000
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub max_iterations: Option<usize>,
    /// Metric and nonmetric: a run ends when its stress falls by less than this share; by default 1e-6
    #[cfg_attr(feature = "clap", arg(long, value_name = "SHARE"))]
    pub tolerance: Option<f64>,
    /// Draw a scree plot or a Shepard diagram under the map
    #[cfg_attr(feature = "clap", arg(long))]
    pub diagnostics: bool,
    /// The seed of the random starts and landmarks
    #[cfg_attr(feature = "clap", arg(long, value_name = "N", default_value_t))]
    pub seed: u64,
}

impl ScalingOptions {
    fn settings(&self) -> MapOptions {
        let mut settings = MapOptions::default()
            .method(self.method)
            .full_spectrum(self.full_spectrum)
            .model(self.model)
            .ties(self.ties)
            .seed(self.seed);
        settings.dims = self.dims.unwrap_or(settings.dims);
        settings.max_iterations = self.max_iterations.unwrap_or(settings.max_iterations);
        settings.tolerance = self.tolerance.unwrap_or(settings.tolerance);
        (settings.starts, settings.correction) = (self.starts, self.correction);
        settings
    }

    /// The names of those `settings` that the user gave, even at their defaults.
    fn given(&self, settings: &MapOptions, stated: &Stated) -> Vec<&'static str> {
        let mut names = settings.differences(&MapOptions::default());
        names.extend(
            ["method", "model", "ties", "seed"].into_iter().filter(|name| stated.has(name)),
        );
        names.extend(self.dims.map(|_| "dims"));
        names.extend(self.max_iterations.map(|_| "max_iterations"));
        names.extend(self.tolerance.map(|_| "tolerance"));
        names
    }

    /// Fails if one of those means nothing to the method.
    fn require_use(&self, settings: &MapOptions, stated: &Stated) -> Result<()> {
        let mut given = self.given(settings, stated).into_iter();
        given.try_for_each(|name| settings.require_use_of(name)).named(&Table::default())
    }
}
