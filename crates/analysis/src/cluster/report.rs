//! A tree with its labels.

use cairnstat::hcluster::{Correlations, Merge, Method, Suggestion, Tree};
use cairnstat::{Control, Distances, Metric};
use cairnstat_linalg_core::checked_serde;
use cairnstat_linalg_core::stored::{FormatVersion, require};
use cairnstat_plot::Figure;
use cairnstat_table::{Reading, Rows, Square, Table, Warning};
use serde::{Deserialize, Deserializer, Serialize};

use super::options::{ClusterInput, LeafOrder};
use crate::error::{Named, not_kept};
use crate::report::{Columns, counted, listed, number, proper};
use crate::tree_chart::{self, Heatmaps};
use crate::{Digest, Report, Result, distance, input};

checked_serde! {
    /// A clustered table.
    #[derive(Clone, Debug)]
    #[non_exhaustive]
    pub struct ClusterReport<'a> {
        pub(super) format_version: FormatVersion<1>,
        /// What the table held.
        pub input: ClusterInput,
        /// The distance between points, if it held points.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub metric: Option<Metric>,
        /// The distance between clusters, unless the tree was given.
        pub method: Option<Method>,
        /// How the leaves were ordered.
        pub leaf_order: LeafOrder,
        /// Each object's label.
        pub labels: Vec<String>,
        /// SciPy's linkage matrix.
        #[serde(deserialize_with = "tree_chart::merges")]
        pub linkage: Vec<Merge>,
        /// The objects in quasi-diagonal order.
        pub order: Vec<usize>,
        /// Each object's cluster, if the tree was cut.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub clusters: Option<Vec<usize>>,
        /// The number of clusters that was chosen, and why, if it was not given.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub suggestion: Option<Suggestion>,
        /// Each object's silhouette, if asked for.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub silhouettes: Option<Vec<f64>>,
        /// The cophenetic correlation, if asked for: `None` within, where it is undefined.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[serde(deserialize_with = "present")]
        pub cophenetic_correlation: Option<Option<f64>>,
        /// How the table was read.
        #[serde(default)]
        pub read: Reading,
        #[serde(default)]
        pub(super) warnings: Vec<Warning>,
        #[serde(default, skip_serializing)]
        pub(super) drawing: Option<Heatmaps>,
        #[serde(skip)]
        pub(super) table: Option<Table<'a>>,
    }
}

/// Tells a key that is null from one that is absent.
fn present<'de, D: Deserializer<'de>>(
    from: D,
) -> std::result::Result<Option<Option<f64>>, D::Error> {
    Option::deserialize(from).map(Some)
}

/// The distances that `table` holds or gives.
pub(super) fn distances<'t>(
    table: &'t Table,
    input: ClusterInput,
    metric: Option<Metric>,
    control: &Control,
) -> Result<Distances<'t>> {
    match (metric, input) {
        (Some(metric), _) => Distances::from_points_with(&input::points(table)?, metric, control),
        (_, ClusterInput::Correlations) => Correlations::new(&input::points(table)?)
            .and_then(|rho| Distances::from_fn_with(table.n(), |i, j| rho.distance(i, j), control)),
        _ => return input::distances(table, control),
    }
    .named(table)
}

impl ClusterReport<'_> {
    fn check(&self) -> cairnstat::Result<()> {
        let n = self.labels.len();
        let is_tree = self.linkage.len() + 1 == n && tree_chart::is_order_of(&self.order, n);
        require(is_tree, "the tree and the order must have a leaf for each label")?;
        let is_cut = |clusters: &Vec<usize>| clusters.len() == n && clusters.iter().all(|&k| k < n);
        let is_tried =
            |found: &Suggestion| (2..found.mean_silhouettes.len() + 2).contains(&found.k);
        require(
            self.clusters.as_ref().is_none_or(is_cut)
                && self.silhouettes.as_ref().is_none_or(|each| each.len() == n)
                && self.suggestion.as_ref().is_none_or(is_tried)
                && self.drawing.as_ref().is_none_or(|heatmaps| heatmaps.are_of(n)),
            "its parts must be of the same objects",
        )
    }

    /// The same report with its own copy of the table, which the figure needs.
    pub fn into_owned(self) -> Result<ClusterReport<'static>> {
        self.table.iter().try_for_each(input::require_copy)?;
        Ok(ClusterReport { table: self.table.map(Table::into_owned), ..self })
    }

    fn tree(&self) -> Result<Tree> {
        let row = |merge: &Merge| {
            [merge.left as f64, merge.right as f64, merge.height, merge.size as f64]
        };
        Ok(Tree::from_matrix(&Vec::from_iter(self.linkage.iter().map(row)))?)
    }

    fn table(&self) -> Result<&Table<'_>> {
        self.table.as_ref().ok_or_else(not_kept)
    }

    fn heatmaps(&self) -> Result<Heatmaps> {
        match &self.drawing {
            Some(heatmaps) => Ok(heatmaps.clone()),
            None => Heatmaps::of_table(self.table()?, self.metric, &self.order),
        }
    }

    /// The tree in Newick format.
    pub fn newick(&self) -> Result<String> {
        Ok(self.tree()?.to_newick(&self.labels)?)
    }

    /// In quasi-diagonal order, the matrix that was given, or the distances between the points.
    pub fn ordered_matrix(&self, control: &Control) -> Result<Square<'_>> {
        if self.metric.is_none() {
            return Ok(self.ordered(input::entry(self.table()?)));
        }
        let distances = distances(self.table()?, self.input, self.metric, control)?;
        Ok(self.ordered(move |i, j| distances.get(i, j)))
    }

    /// In quasi-diagonal order, the cophenetic distances.
    pub fn cophenetic_matrix(&self) -> Result<Square<'_>> {
        let distances = self.tree()?.cophenetic()?;
        Ok(self.ordered(move |i, j| distances.get(i, j)))
    }

    fn ordered<'s>(&'s self, value: impl Fn(usize, usize) -> f64 + 's) -> Square<'s> {
        Square {
            labels: self.order.iter().map(|&object| self.labels[object].as_str()).collect(),
            value: Box::new(move |i, j| value(self.order[i], self.order[j])),
        }
    }

    fn method_line(&self) -> String {
        let distances = match (self.metric, self.input) {
            (Some(metric), _) => distance::describe(metric),
            (_, ClusterInput::Correlations) => {
                "the correlation distance, sqrt((1 - rho) / 2)".into()
            }
            _ => "the given distances".into(),
        };
        let method = self
            .method
            .map_or("in the given tree,".into(), |method| format!("by {} linkage", proper(method)));
        let order = if self.leaf_order == LeafOrder::Optimal { ", in optimal order" } else { "" };
        format!("{}, {method} on {distances}{order}.", counted(self.labels.len(), "object"))
    }

    fn members(&self, clusters: &[usize]) -> Rows {
        let mut members = vec![Vec::new(); clusters.iter().max().map_or(0, |last| last + 1)];
        self.order.iter().for_each(|&object| members[clusters[object]].push(object));
        let mean = |of: &[f64], objects: &[usize]| {
            objects.iter().map(|&object| of[object]).sum::<f64>() / objects.len() as f64
        };
        Columns::default()
            .wholes("cluster", 0..members.len())
            .wholes("size", members.iter().map(Vec::len))
            .maybe(self.silhouettes.as_ref(), |columns, all| {
                columns.numbers("silhouette", members.iter().map(|objects| mean(all, objects)))
            })
            .texts(
                "members",
                members
                    .iter()
                    .map(|objects| listed(objects.iter().map(|&object| &self.labels[object]))),
            )
            .done()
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
    fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    fn summary(&self) -> Digest {
        let mut lines = vec![self.method_line()];
        lines.extend(self.read.sentences());
        lines.extend(
            self.linkage
                .last()
                .map(|root| format!("The last merge is at height {}.", number(root.height))),
        );
        lines.extend(self.cophenetic_correlation.map(|found| {
            format!("The cophenetic correlation is {}.", found.map_or("undefined".into(), number))
        }));
        lines.extend(self.suggestion.as_ref().map(
            |Suggestion { k, mean_silhouettes: means, .. }| {
                format!(
                    "Of 2 to {} clusters, {k} have the highest mean silhouette, {:.4}.",
                    means.len() + 1,
                    means[k - 2]
                )
            },
        ));
        let mean = |each: &Vec<f64>| each.iter().sum::<f64>() / each.len() as f64;
        match (&self.suggestion, &self.silhouettes) {
            // Kaufman and Rousseeuw's line, under which they find no substantial structure.
            (Some(found), _) if found.mean_silhouettes[found.k - 2] <= 0.25 => {
                lines.push("That is under 0.25, so the data hardly favour any number.".into())
            }
            (None, Some(each)) => lines.push(format!("The mean silhouette is {:.4}.", mean(each))),
            _ => {}
        }
        lines.push(format!(
            "Order: {}.",
            listed(self.order.iter().map(|&object| &self.labels[object]))
        ));
        let clusters =
            self.clusters.as_ref().map(|clusters| ("Clusters".into(), self.members(clusters)));
        Digest {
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
        Columns::default()
            .texts("label", &self.labels)
            .wholes("position", positions)
            .maybe(self.clusters.clone(), |columns, clusters| columns.wholes("cluster", clusters))
            .maybe(self.silhouettes.clone(), |columns, silhouettes| {
                columns.numbers("silhouette", silhouettes)
            })
            .done()
    }

    fn figure(&self) -> Result<Figure> {
        let heatmaps = self.heatmaps()?;
        let note = heatmaps.sampled.map_or(String::new(), |size| {
            format!(" The matrices show {size} objects, evenly spaced along the tree.")
        });
        let mut chart = heatmaps.chart(self.labels.clone(), &self.linkage, self.order.clone());
        chart.clusters = self.clusters.clone();
        chart.correlations = self.input == ClusterInput::Correlations;
        Ok(chart.draw().titled("Hierarchical clustering", &(self.method_line() + &note)))
    }

    fn drawing(&self) -> Result<impl Serialize + Send> {
        self.heatmaps()
    }
}
