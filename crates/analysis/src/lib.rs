#![doc = include_str!("../README.md")]

#[cfg(feature = "clap")]
mod choice;
mod cluster;
mod density;
mod distance;
mod error;
mod figures;
mod hrp;
mod input;
mod map;
mod report;

pub use cairnstat::{Control, Progress};
pub use cairnstat_plot::Figure;
#[cfg(feature = "clap")]
pub use choice::one_of;
pub use cluster::{ClusterInput, ClusterOptions, ClusterReport, Cut, LeafOrder, cluster};
pub use density::{DensityReport, JointReport, KdeOptions, KdeReport, kde};
pub use distance::DistanceOptions;
pub use error::{Error, Result};
pub use hrp::{HrpInput, HrpOptions, HrpReport, hrp};
pub use input::ColumnOptions;
pub use map::{
    AsymmetricInput, AsymmetricOptions, Asymmetry, MapInput, MapReport, MdsOptions, ScalingOptions,
    asymmetric, mds,
};
pub use report::{Report, Summary, cell_text};
