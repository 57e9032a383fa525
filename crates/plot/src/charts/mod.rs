//! The kinds of figure. Each is plain data with a `draw` method.

mod cluster;
mod contour;
mod dendrogram;
mod density;
mod heatmap;
mod map;

pub use cluster::{Bars, ClusterChart};
pub use contour::ContourChart;
pub use dendrogram::Branch;
pub use density::{DensityChart, Line};
pub use heatmap::Blocks;
pub use map::{MapChart, Mark, Shading, Trajectory};
