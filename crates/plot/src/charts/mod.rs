//! The kinds of figure.  Each is drawn from plain data.

mod cluster;
mod contour;
mod dendrogram;
mod density;
mod diagnostics;
mod heatmap;
mod map;

pub use cluster::{Bars, ClusterChart};
pub use contour::ContourChart;
pub use dendrogram::Branch;
pub use density::{DensityChart, Line};
pub use diagnostics::{scree, shepard};
pub use heatmap::Blocks;
pub use map::{MapChart, Mark, MarkKind, Shading, Trajectory};
