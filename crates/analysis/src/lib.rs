#![doc = include_str!("../README.md")]

mod cluster;
mod density;
mod distance;
mod error;
mod hrp;
mod input;
mod map;
mod report;
mod side;
mod tree_chart;

pub use cairnstat::{self, Control, Progress};
pub use cairnstat_plot::{Figure, Palette, svg_to_png};
pub use cairnstat_table::{self as table, Error, Result, Warning};
pub use cluster::{
    ClusterInput, ClusterOptions, ClusterReport, Cut, GivenTree, LabelledTree, LeafOrder, cluster,
};
pub use density::{
    DensityReport, Evaluated, JointReport, KdeOptions, KdeReport, Reference, kde, kde_of_summary,
};
pub use distance::{DistanceOptions, distances};
pub use hrp::{History, HrpInput, HrpReport, NamedCovariance, PortfolioOptions, covariance, hrp};
pub use input::{ColumnOptions, looks_symmetric};
pub use map::{
    Aligned, AsymmetricInput, AsymmetricOptions, Asymmetry, AxisWeights, MapInput, MapReport,
    MdsOptions, NamedOverlay, NamedPseudoPoint, Placed, SavedMap, ScalingOptions, Skew, asymmetric,
    mds,
};
pub use report::{Digest, Report, cell_text};
pub use side::SideTable;
