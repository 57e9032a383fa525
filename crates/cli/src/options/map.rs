//! The arguments of `cairnstat mds` and `cairnstat asymmetric`.

use std::path::PathBuf;

use anyhow::Result;
use cairnstat::mds::{Correction, Mean, Model, PseudoMethod, Scaling, Ties};
use cairnstat_analysis::{
    AsymmetricInput, AsymmetricOptions, Asymmetry, MapInput, MdsOptions, Palette, ScalingOptions,
};
use clap::Args;

use super::choice::one_of;
use super::columns::{ColumnArguments, DistanceArguments};
use super::reading::Sides;
use super::stored;

#[derive(Args)]
struct ScalingArguments {
    /// The kind of scaling; by default classical
    #[arg(long, value_parser = one_of::<Scaling>())]
    method: Option<Scaling>,
    /// Axes of the map; by default 2
    #[arg(long, value_name = "K")]
    dims: Option<usize>,
    /// Classical: find every eigenvalue above 1,000 objects too, for the explained shares (slow)
    #[arg(long)]
    full_spectrum: bool,
    /// Classical: make the distances Euclidean first
    #[arg(long, value_parser = one_of::<Correction>())]
    correction: Option<Correction>,
    /// Metric: fit the distances themselves, a multiple of them, a linear function, or with Sammon's
    /// weights; by default absolute
    #[arg(long, value_parser = one_of::<Model>())]
    model: Option<Model>,
    /// Nonmetric: whether equal distances may differ on the map (weak, the default) or not (strong)
    #[arg(long, value_parser = one_of::<Ties>())]
    ties: Option<Ties>,
    /// Metric and nonmetric: runs to take the best of; by default as many as are cheap
    #[arg(long, value_name = "N")]
    starts: Option<usize>,
    /// Metric and nonmetric: the most iterations of a run; by default 1000
    #[arg(long, value_name = "N")]
    max_iterations: Option<usize>,
    /// Metric and nonmetric: a run ends when its stress falls by less than this share; by default 1e-6
    #[arg(long, value_name = "SHARE")]
    tolerance: Option<f64>,
    /// Draw a scree plot or a Shepard diagram under the map
    #[arg(long)]
    diagnostics: bool,
    /// The seed of the random starts and landmarks; by default 0
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
}

impl ScalingArguments {
    fn options(&self) -> ScalingOptions {
        let mut options = ScalingOptions::default();
        macro_rules! state {
            ($($name:ident),*) => {$(
                if let Some(value) = self.$name {
                    options.settings.$name = value;
                    options.stated.push(stringify!($name));
                }
            )*};
        }
        state!(method, dims, model, ties, max_iterations, tolerance, seed);
        options.settings.full_spectrum = self.full_spectrum;
        options.settings.correction = self.correction;
        options.settings.starts = self.starts;
        options.diagnostics = self.diagnostics;
        options
    }
}

#[derive(Args)]
pub struct MdsArguments {
    /// What the table holds; by default points
    #[arg(long, value_parser = one_of::<MapInput>())]
    input: Option<MapInput>,
    #[command(flatten)]
    distance: DistanceArguments,
    #[command(flatten)]
    scaling: ScalingArguments,
    /// From points: map this many rows, and place the rest; for tables too large for a matrix
    #[arg(long, value_name = "N")]
    landmarks: Option<usize>,
    /// Metric and nonmetric: a matrix with a weight for each pair
    #[arg(long, value_name = "FILE")]
    weights: Option<PathBuf>,
    /// A table about the objects, joined to them by label. --group and --overlay can name its columns
    #[arg(long, value_name = "FILE")]
    metadata: Option<PathBuf>,
    /// The column that colours the objects. It takes no part in the distances
    #[arg(long, value_name = "COLUMN")]
    group: Option<String>,
    /// Show the variables on the map
    #[arg(long, value_name = "METHOD", value_parser = one_of::<PseudoMethod>())]
    pseudo_points: Option<PseudoMethod>,
    /// Columns to show on the map, with their fit, that take no part in the distances
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    overlay: Vec<String>,
    /// A table of such columns, with a row for each object
    #[arg(long, value_name = "FILE")]
    overlay_table: Option<PathBuf>,
    /// Use the map of this table that was saved with --json, in place of fitting one. Its
    /// columns, metric and other choices hold
    #[arg(long, value_name = "FILE")]
    map: Option<PathBuf>,
    /// Place the rows of this file on the map: new points, or distances to the mapped objects.
    /// --output then writes those
    #[arg(long, value_name = "FILE")]
    place: Option<PathBuf>,
    /// Turn, move and resize the map to lie on one that was saved with --json
    #[arg(long, value_name = "FILE")]
    align: Option<PathBuf>,
    #[command(flatten)]
    columns: ColumnArguments,
}

impl MdsArguments {
    pub fn options(&self, sides: &Sides) -> Result<MdsOptions> {
        let mut options = MdsOptions::default();
        [options.metadata, options.overlay_table, options.place, options.weights] =
            sides.tables([
                ("metadata", self.metadata.as_ref()),
                ("overlay-table", self.overlay_table.as_ref()),
                ("place", self.place.as_ref()),
                ("weights", self.weights.as_ref()),
            ])?;
        options.map = self.map.as_ref().map(|path| stored::read("--map", path)).transpose()?;
        options.align =
            self.align.as_ref().map(|path| stored::read("--align", path)).transpose()?;
        options.input = self.input;
        options.group.clone_from(&self.group);
        options.pseudo_points = self.pseudo_points;
        options.overlay.clone_from(&self.overlay);
        options.distance = self.distance.options();
        options.scaling = self.scaling.options();
        options.scaling.settings.landmarks = self.landmarks;
        options.columns = self.columns.options();
        Ok(options)
    }
}

#[derive(Args)]
pub struct AsymmetricArguments {
    /// What the table holds, from each row's object to each column's
    #[arg(long, value_parser = one_of::<AsymmetricInput>())]
    input: AsymmetricInput,
    /// Edges: each link goes both ways
    #[arg(long)]
    undirected: bool,
    /// How the difference between the two directions is shown
    #[arg(long, default_value = "altitudes", value_parser = one_of::<Asymmetry>())]
    asymmetry: Asymmetry,
    /// With altitudes: the mean of the two directions that is mapped; by default harmonic
    #[arg(long, value_parser = one_of::<Mean>())]
    mean: Option<Mean>,
    /// The colours of the altitudes; by default viridis
    #[arg(long, value_parser = one_of::<Palette>())]
    palette: Option<Palette>,
    #[command(flatten)]
    scaling: ScalingArguments,
    #[command(flatten)]
    columns: ColumnArguments,
}

impl AsymmetricArguments {
    pub fn options(&self) -> AsymmetricOptions {
        let mut options = AsymmetricOptions::default();
        options.input = self.input;
        options.undirected = self.undirected;
        options.asymmetry = self.asymmetry;
        options.mean = self.mean;
        options.palette = self.palette;
        options.scaling = self.scaling.options();
        options.columns = self.columns.options();
        options
    }
}
