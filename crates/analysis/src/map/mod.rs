//! From a table to a map, symmetric or not, with what can be put on it.

mod asymmetric;
mod edges;
mod extras;
mod figure;
mod made_with;
mod objects;
mod options;
mod outside;
mod placing;
mod report;
mod saved;
mod show;
mod symmetric;
mod unrecorded;

pub use self::asymmetric::asymmetric;
pub use self::options::{
    AsymmetricInput, AsymmetricOptions, Asymmetry, MapInput, MdsOptions, ScalingOptions,
};
pub use self::report::{
    Aligned, AxisWeights, MapReport, NamedOverlay, NamedPseudoPoint, Placed, Skew,
};
pub use self::saved::SavedMap;
pub use self::symmetric::mds;
