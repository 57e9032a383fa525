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
mod side;

pub use cairnstat::{Control, Progress};
pub use cairnstat_plot::{Figure, svg_to_png};
#[cfg(feature = "clap")]
pub use choice::one_of;
pub use cluster::{ClusterInput, ClusterOptions, ClusterReport, Cut, LeafOrder, cluster};
pub use density::{DensityReport, JointReport, KdeOptions, KdeReport, kde, kde_of_summary};
pub use distance::{DistanceOptions, distances};
pub use error::{Error, Result};
pub use hrp::{HrpInput, HrpOptions, HrpReport, covariance, hrp};
pub use input::{ColumnOptions, looks_symmetric};
pub use map::{
    AsymmetricInput, AsymmetricOptions, Asymmetry, MapInput, MapReport, MdsOptions, SavedMap,
    ScalingOptions, asymmetric, mds,
};
pub use report::{Report, Summary, cell_text};
pub use side::SideTable;
