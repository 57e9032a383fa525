//! Maps with altitudes.

use cairnstat::Control;
use cairnstat::mds::{self, Directed, Mean, Method};
use cairnstat_plot::Palette;
use cairnstat_table::{Holds, Sheet};
use serde::Deserialize;

use super::edges::{self, Network};
use super::report::{AxisWeights, Skew};
use super::{MapReport, ScalingOptions, Stated};
use crate::Result;
use crate::error::{Named, refuse_unused};
use crate::input::{self, ColumnOptions, Plan};

/// Beyond this many objects, links would only blacken the figure.
const MOST_LINKED: usize = 300;
/// Planes of the skew half that are reported.
const PLANES: usize = 3;

cairnstat_linalg_core::choice! {
    /// What a directed table holds.
    #[derive(Default)]
    pub enum AsymmetricInput {
        /// Distances from the row's object to the column's.
        #[default]
        Distances,
        /// Counts from the row's object to the column's, which become `1 / (1 + count)`.
        Counts,
        /// A row for each one-way link: from, to, and perhaps its length. Distances are the shortest paths.
        Edges,
    }
}

cairnstat_linalg_core::choice! {
    /// How the difference between the two directions is shown.
    #[derive(Default)]
    pub enum Asymmetry {
        /// As altitudes (Huh and Lee).
        #[default]
        Altitudes,
        /// In planes where a triangle's area is the asymmetry.
        ConstantineGower,
        /// As each object's own weights on the axes (Young).
        Asymscal,
    }
}

/// Options of [`asymmetric`].
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[non_exhaustive]
pub struct AsymmetricOptions {
    #[cfg_attr(feature = "clap", command(flatten))]
    #[serde(flatten)]
    stated: Stated,
    /// What the table holds, from each row's object to each column's
    #[cfg_attr(feature = "clap", arg(long, value_parser = crate::one_of::<AsymmetricInput>()))]
    pub input: AsymmetricInput,
    /// Read the table from each column's object to each row's, as a sheet's own option does.
    #[cfg_attr(feature = "clap", arg(skip))]
    pub transpose: bool,
    /// Edges: each link goes both ways
    #[cfg_attr(feature = "clap", arg(long))]
    pub undirected: bool,
    /// How the difference between the two directions is shown
    #[cfg_attr(feature = "clap", arg(long, default_value = "altitudes", value_parser = crate::one_of::<Asymmetry>()))]
    pub asymmetry: Asymmetry,
    /// With altitudes: the mean of the two directions that is mapped; by default harmonic
    #[cfg_attr(feature = "clap", arg(long, value_parser = crate::one_of::<Mean>()))]
    pub mean: Option<Mean>,
    /// The colours of the altitudes
    #[cfg_attr(feature = "clap", arg(long, default_value = "viridis", value_parser = crate::one_of::<Palette>()))]
    pub palette: Palette,
    /// How the map is fitted.
    #[cfg_attr(feature = "clap", command(flatten))]
    #[serde(flatten)]
    pub scaling: ScalingOptions,
    /// Which columns to use.
    #[cfg_attr(feature = "clap", command(flatten))]
    #[serde(flatten)]
    pub columns: ColumnOptions,
}

impl AsymmetricOptions {
    /// Fails if an option was given that would have no effect.
    fn require_use(&self) -> Result<()> {
        let has_altitudes = self.asymmetry == Asymmetry::Altitudes;
        refuse_unused(
            self.mean.is_some() && !has_altitudes,
            "--mean",
            "only altitudes have a choice of it",
        )?;
        let has_palette = self.palette != Palette::default() || self.stated.has("palette");
        refuse_unused(has_palette && !has_altitudes, "--palette", "only altitudes have colours")?;
        let is_edges = self.input == AsymmetricInput::Edges;
        refuse_unused(self.undirected && !is_edges, "--undirected", "the input is not edges")?;
        let has_labels = self.columns.labels.is_some();
        refuse_unused(has_labels && is_edges, "--labels", "the edges name their objects")?;
        let scaling = &self.scaling;
        if self.asymmetry != Asymmetry::Asymscal {
            return scaling.require_use(&scaling.settings(), &self.stated);
        }
        let has_method = scaling.method != Method::default() || self.stated.has("method");
        let because = "ASYMSCAL is a metric model";
        refuse_unused(has_method && scaling.method != Method::Metric, "--method", because)?;
        refuse_unused(self.stated.has("ties"), "--ties", because)?;
        refuse_unused(scaling.diagnostics, "--diagnostics", "ASYMSCAL has no Shepard diagram")
    }
}

/// Maps distances that differ by direction.
pub fn asymmetric(
    mut sheet: Sheet,
    options: &AsymmetricOptions,
    control: &Control,
) -> Result<MapReport> {
    options.require_use()?;
    let transposes = sheet.take_transpose() || options.transpose;
    let Network { mut objects, mut distances, mut links } = read(sheet, options, control)?;
    if transposes {
        objects.read.transposed = true;
        distances = distances.transposed();
        links.iter_mut().for_each(|(from, to)| std::mem::swap(from, to));
    }
    let source = match options.input {
        AsymmetricInput::Distances => "the distances",
        AsymmetricInput::Counts => "1 / (1 + count)",
        AsymmetricInput::Edges => "the shortest paths",
    };
    let (scaling, settings) = (&options.scaling, options.scaling.settings());
    let of_mean = |map, mean: Mean| {
        MapReport::new(&objects, map, scaling, format!("the {mean} mean of {source} both ways"))
    };
    let mut report;
    match options.asymmetry {
        Asymmetry::Altitudes => {
            let mean = options.mean.unwrap_or_default();
            let found =
                mds::asymmetric_with(&distances, mean, &settings, control).named(&objects)?;
            report = of_mean(&found.map, mean);
            (report.altitudes, report.altitude_fit) =
                (Some(found.altitudes.clone()), Some(found.altitude_fit));
        }
        Asymmetry::ConstantineGower => {
            let found =
                mds::constantine_gower(&distances, PLANES, &settings, control).named(&objects)?;
            report = of_mean(&found.map, Mean::Arithmetic);
            report.skew = Some(Skew::of(&found));
        }
        Asymmetry::Asymscal => {
            let found = mds::asymscal(&distances, &settings, control).named(&objects)?;
            report = MapReport::bare(
                &objects,
                found.coordinates,
                &found.warnings,
                scaling,
                format!("{source}, with each object's own weights on the axes"),
            );
            (report.method, report.asymscal) = (
                Method::Metric,
                Some(AxisWeights { axis_weights: found.weights, stress: found.stress }),
            );
        }
    }
    (report.palette, report.links) =
        (options.palette, if distances.n() <= MOST_LINKED { links } else { Vec::new() });
    Ok(report)
}

fn read(sheet: Sheet, options: &AsymmetricOptions, control: &Control) -> Result<Network> {
    if options.input == AsymmetricInput::Edges {
        return edges::read(sheet, options, control);
    }
    let is_counts = options.input == AsymmetricInput::Counts;
    let holds = if is_counts { Holds::Counts } else { Holds::Directed };
    let mut objects = Plan::new(sheet, &options.columns, holds, &[])?.read_matrix(0.0)?;
    input::require_copy(&objects)?;
    let matrix = input::points(&objects)?;
    let distances = if is_counts {
        Directed::from_counts(&matrix)
    } else {
        Directed::from_distances(matrix.into_owned())
    }
    .named(&objects)?;
    (objects.values, objects.columns) = Default::default();
    Ok(Network {
        links: links(&distances).unwrap_or_default(),
        objects: objects.into_owned(),
        distances,
    })
}

/// The pairs at distance 1, if the distances are the lengths of the shortest paths along those.
fn links(directed: &Directed) -> Option<Vec<(usize, usize)>> {
    let n = Some(directed.n()).filter(|&n| n <= MOST_LINKED)?;
    let pairs = (0..n * n).map(|at| (at / n, at % n)).filter(|(from, to)| from != to);
    let has_first_step = |(from, to)| {
        (0..n).any(|next| {
            directed.get(from, next) == 1.0
                && directed.get(next, to) + 1.0 == directed.get(from, to)
        })
    };
    pairs
        .clone()
        .all(has_first_step)
        .then(|| pairs.filter(|&(from, to)| directed.get(from, to) == 1.0).collect())
}
