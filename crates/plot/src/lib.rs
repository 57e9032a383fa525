#![doc = include_str!("../README.md")]

mod axes;
mod canvas;
mod charts;
mod colour;
mod figure;
mod labels;
mod legend;
mod page;
mod raster;
mod text;

pub use charts::{
    Bars, Blocks, Branch, ClusterChart, ContourChart, DensityChart, Line, MapChart, Mark, MarkKind,
    Shading, Trajectory, scree, shepard,
};
pub use colour::Palette;
pub use figure::Figure;
pub use page::PageTable;
pub use raster::svg_to_png;
pub use text::significant;
