//! `cairnstat cluster`.

use cairnstat::hcluster::{self, Correlations, Merge, Method, Tree};
use cairnstat::{Control, Metric};
use cairnstat_linalg_core::stored::FormatVersion;
use cairnstat_plot::Figure;
use cairnstat_table::{Rows, Sheet, Table};
use serde::{Deserialize, Serialize};

use crate::error::{Named, refuse_unused};
use crate::input::{self, ColumnOptions, Plan};
use crate::report::{Columns, counted, listed, number};
use crate::{Report, Result, Summary, figures};

/// What a table to be clustered holds.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum ClusterInput {
    /// A row for each object, and a column for each variable.
    Points,
    /// A matrix of distances.
    Distances,
    /// A matrix of correlations, which become `sqrt((1 - rho) / 2)`.
    Correlations,
}

/// Options of [`cluster`].
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[non_exhaustive]
pub struct ClusterOptions {
    /// What the table holds; by default points
    #[cfg_attr(feature = "clap", arg(long, value_parser = crate::one_of::<ClusterInput>()))]
    pub input: Option<ClusterInput>,
    /// The distance between points; by default euclidean
    #[cfg_attr(feature = "clap", arg(long, value_parser = crate::one_of::<Metric>()))]
    pub metric: Option<Metric>,
    /// The distance between clusters
    #[cfg_attr(feature = "clap", arg(long, default_value_t, value_parser = crate::one_of::<Method>()))]
    pub method: Method,
    /// Cut the tree into exactly this many clusters
    #[cfg_attr(feature = "clap", arg(long, value_name = "K"))]
    pub cut: Option<usize>,
    /// Which columns to use.
    #[cfg_attr(feature = "clap", command(flatten))]
    #[serde(flatten)]
    pub columns: ColumnOptions,
}

/// A clustered table.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct ClusterReport<'a> {
    format_version: FormatVersion<1>,
    /// What the table held.
    pub input: ClusterInput,
    /// The distance between points, if it held points.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metric: Option<Metric>,
    /// The distance between clusters.
    pub method: Method,
    /// Each object's label.
    pub labels: Vec<String>,
    /// SciPy's linkage matrix.
    pub linkage: Vec<Merge>,
    /// The objects in quasi-diagonal order.
    pub order: Vec<usize>,
    /// Each object's cluster, if the tree was cut.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clusters: Option<Vec<usize>>,
    warnings: Vec<String>,
    #[serde(skip)]
    table: Table<'a>,
}

/// Clusters the objects of a sheet.
pub fn cluster<'a>(
    sheet: Sheet<'a>,
    options: &ClusterOptions,
    control: &Control,
) -> Result<ClusterReport<'a>> {
    let input = options.input.unwrap_or(ClusterInput::Points);
    refuse_unused(
        options.metric.is_some() && input != ClusterInput::Points,
        "--metric",
        "the table does not hold points",
    )?;
    let metric = (input == ClusterInput::Points).then(|| options.metric.unwrap_or_default());
    let plan = Plan::new(sheet, &options.columns, Vec::new())?;
    let table = match input {
        ClusterInput::Points => {
            plan.read_points(options.input.is_some(), "--input distances or --input correlations")?
        }
        ClusterInput::Distances => plan.read_symmetric(0.0)?,
        ClusterInput::Correlations => plan.read_symmetric(1.0)?,
    };
    let tree = grow(&table, input, options, control)?;
    let mut warnings = table.notes.clone();
    if let inversions @ 1.. = tree.inversions().len() {
        warnings.push(format!(
            "the tree has {}: a merge lower than one beneath it, as {} linkage can make",
            counted(inversions, "inversion"),
            options.method
        ));
    }
    Ok(ClusterReport {
        format_version: FormatVersion,
        input,
        metric,
        method: options.method,
        labels: table.labels_or_numbers(),
        linkage: tree.merges().to_vec(),
        order: tree.order(),
        clusters: options.cut.map(|k| tree.cut(k)).transpose().named(&table)?,
        warnings,
        table,
    })
}

fn grow(
    table: &Table,
    input: ClusterInput,
    options: &ClusterOptions,
    control: &Control,
) -> Result<Tree> {
    let points = input::points(table)?;
    let distances = match input {
        ClusterInput::Points => {
            return hcluster::linkage_from_points_with(
                &points,
                options.metric.unwrap_or_default(),
                options.method,
                control,
            )
            .named(table);
        }
        ClusterInput::Distances => input::distances(table)?,
        ClusterInput::Correlations => {
            Correlations::new(&points).and_then(|rho| rho.distances()).named(table)?
        }
    };
    hcluster::linkage_with(distances, options.method, control).named(table)
}

impl ClusterReport<'_> {
    fn method_line(&self) -> String {
        let distances = match (self.metric, self.input) {
            (Some(metric), _) => format!("{metric} distances"),
            (_, ClusterInput::Correlations) => {
                "the correlation distance, sqrt((1 - rho) / 2)".into()
            }
            _ => "the given distances".into(),
        };
        format!(
            "{}, by {} linkage on {distances}.",
            counted(self.labels.len(), "object"),
            self.method
        )
    }

    fn members(&self, clusters: &[usize]) -> Rows {
        let mut members = vec![Vec::new(); clusters.iter().max().map_or(0, |last| last + 1)];
        self.order.iter().for_each(|&object| members[clusters[object]].push(&self.labels[object]));
        let columns = Columns::default()
            .wholes("cluster", 0..members.len())
            .wholes("size", members.iter().map(Vec::len));
        columns.texts("members", members.iter().map(listed)).done()
    }

    fn merges(&self) -> Rows {
        let name = |node: usize| {
            self.labels
                .get(node)
                .cloned()
                .unwrap_or_else(|| format!("merge {}", node - self.labels.len()))
        };
        let merges = || self.linkage.iter().rev();
        Columns::default()
            .wholes("merge", (0..self.linkage.len()).rev())
            .texts("joins", merges().map(|merge| name(merge.left)))
            .texts("with", merges().map(|merge| name(merge.right)))
            .numbers("height", merges().map(|merge| merge.height))
            .wholes("size", merges().map(|merge| merge.size))
            .done()
    }
}

impl Report for ClusterReport<'_> {
    fn warnings(&self) -> &[String] {
        &self.warnings
    }

    fn summary(&self) -> Summary {
        let mut lines = vec![self.method_line()];
        lines.extend(self.metric.map(|_| input::describe_columns(&self.table)));
        lines.extend(
            self.linkage
                .last()
                .map(|root| format!("The last merge is at height {}.", number(root.height))),
        );
        lines.push(format!(
            "Order: {}.",
            listed(self.order.iter().map(|&object| &self.labels[object]))
        ));
        let clusters =
            self.clusters.as_ref().map(|clusters| ("Clusters".into(), self.members(clusters)));
        Summary {
            lines,
            tables: clusters
                .into_iter()
                .chain([("Merges, last first".into(), self.merges())])
                .collect(),
        }
    }

    fn rows(&self) -> Rows {
        let mut positions = vec![0; self.order.len()];
        self.order.iter().enumerate().for_each(|(position, &object)| positions[object] = position);
        let columns = Columns::default().texts("label", &self.labels).wholes("position", positions);
        columns
            .maybe(self.clusters.clone(), |columns, clusters| columns.wholes("cluster", clusters))
            .done()
    }

    fn figure(&self) -> Result<Figure> {
        let mut chart = figures::tree::chart(&self.labels, &self.linkage, &self.order);
        (chart.clusters, chart.correlations) =
            (self.clusters.clone(), self.input == ClusterInput::Correlations);
        let note = figures::tree::fill_from_table(&mut chart, &self.table, self.metric)?;
        Ok(chart.draw().titled("Hierarchical clustering", &(self.method_line() + &note)))
    }
}
