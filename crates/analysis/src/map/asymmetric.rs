//! Maps with altitudes.

use cairnstat::Control;
use cairnstat::mds::{self, Directed};
use cairnstat_plot::Palette;
use cairnstat_table::Sheet;
use serde::{Deserialize, Serialize};

use super::{MapReport, ScalingOptions};
use crate::Result;
use crate::error::Named;
use crate::input::{self, ColumnOptions, Plan};

/// Beyond this many objects, links would only blacken the figure.
const MOST_LINKED: usize = 300;

/// What a directed table holds.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum AsymmetricInput {
    /// Distances from the row's object to the column's.
    #[default]
    Distances,
    /// Counts from the row's object to the column's, which become `1 / (1 + count)`.
    Counts,
}

/// Options of [`asymmetric`].
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[non_exhaustive]
pub struct AsymmetricOptions {
    /// What the table holds, from each row's object to each column's
    #[cfg_attr(feature = "clap", arg(long, value_parser = crate::one_of::<AsymmetricInput>()))]
    pub input: AsymmetricInput,
    /// Read the table from each column's object to each row's
    #[cfg_attr(feature = "clap", arg(long))]
    pub transpose: bool,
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

/// Maps a directed matrix, with altitudes for its asymmetry.
pub fn asymmetric(
    sheet: Sheet,
    options: &AsymmetricOptions,
    control: &Control,
) -> Result<MapReport> {
    let table = Plan::new(sheet, &options.columns, Vec::new())?.read_matrix(0.0)?;
    let (directed, source) = match options.input {
        AsymmetricInput::Distances => {
            (Directed::from_distances(input::points(&table)?), "the distances")
        }
        AsymmetricInput::Counts => {
            (Directed::from_counts(&input::points(&table)?), "1 / (1 + count)")
        }
    };
    let directed = directed
        .map(|directed| if options.transpose { directed.transposed() } else { directed })
        .named(&table)?;
    let found =
        mds::asymmetric_with(&directed, &options.scaling.settings(), control).named(&table)?;
    let mut report = MapReport::new(
        &table,
        found.map,
        &options.scaling,
        format!("the harmonic mean of {source} both ways"),
    );
    (report.altitudes, report.altitude_fit) = (Some(found.altitudes), Some(found.altitude_fit));
    (report.palette, report.links) = (options.palette, links(&directed).unwrap_or_default());
    Ok(report)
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
