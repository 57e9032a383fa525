//! Maps with altitudes.

use cairnstat::Control;
use cairnstat::mds::{self, Directed, Mean, Scaling};
use cairnstat_table::{Holds, Sheet};

use super::edges::{self, Network};
use super::options::{AsymmetricInput, AsymmetricOptions, Asymmetry};
use super::report::{AxisWeights, MapReport, Skew};
use crate::Result;
use crate::error::Named;
use crate::input::{self, Plan};

/// Beyond this many objects, links would only blacken the figure.
const MOST_LINKED: usize = 300;
/// Planes of the skew half that are reported.
const PLANES: usize = 3;

/// Maps distances that differ by direction.
pub fn asymmetric(
    mut sheet: Sheet,
    options: &AsymmetricOptions,
    control: &Control,
) -> Result<MapReport> {
    options.require_use()?;
    let transposes = sheet.take_transpose();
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
    let settings = &options.scaling.settings;
    let of_mean = |map, mean: Mean| {
        MapReport::new(
            &objects,
            map,
            settings.method,
            format!("the {mean} mean of {source} both ways"),
        )
    };
    let mut report;
    match options.asymmetry {
        Asymmetry::Altitudes => {
            let mean = options.mean.unwrap_or_default();
            let found =
                mds::asymmetric_with(&distances, mean, settings, control).named(&objects)?;
            report = of_mean(&found.map, mean);
            (report.altitudes, report.altitude_fit) =
                (Some(found.altitudes.clone()), Some(found.altitude_fit));
        }
        Asymmetry::ConstantineGower => {
            let found = mds::constantine_gower_with(&distances, PLANES, settings, control)
                .named(&objects)?;
            report = of_mean(&found.map, Mean::Arithmetic);
            report.skew = Some(Skew::of(&found));
        }
        Asymmetry::Asymscal => {
            let found = mds::asymscal_with(&distances, settings, control).named(&objects)?;
            report = MapReport::bare(
                &objects,
                found.coordinates,
                &found.warnings,
                Scaling::Metric,
                format!("{source}, with each object's own weights on the axes"),
            );
            report.asymscal =
                Some(AxisWeights { axis_weights: found.weights, stress: found.stress });
        }
    }
    report.drawing.diagnostics = options.scaling.diagnostics;
    report.drawing.palette = options.palette.unwrap_or_default();
    report.drawing.links = if distances.n() <= MOST_LINKED { links } else { Vec::new() };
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
