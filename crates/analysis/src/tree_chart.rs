//! What the reports of trees and of portfolios share: merges read back, and a chart with its matrices.

use cairnstat::hcluster::{Merge, Tree};
use cairnstat::{Distances, Metric, Points};
use cairnstat_plot::{Blocks, Branch, ClusterChart};
use cairnstat_table::Table;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};

use crate::error::Named;
use crate::{Result, input};

/// The heatmap of more points than this is drawn from a sample of them.
const MOST_POINTS: usize = 5000;

/// Reads a linkage matrix, and checks that it is a tree.
pub(crate) fn merges<'de, D: Deserializer<'de>>(
    from: D,
) -> std::result::Result<Vec<Merge>, D::Error> {
    let tree = Tree::from_matrix(&Vec::<[f64; 4]>::deserialize(from)?).map_err(D::Error::custom)?;
    Ok(tree.merges().to_vec())
}

/// Whether `order` lists each of `n` objects once.
pub(crate) fn is_order_of(order: &[usize], n: usize) -> bool {
    let mut sorted = order.to_vec();
    sorted.sort_unstable();
    sorted.into_iter().eq(0..n)
}

/// A matrix as it was given and in a tree's order, each averaged down to what a figure can show.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Heatmaps {
    before: Blocks,
    after: Blocks,
    /// The number of objects that they show, if those are a sample.
    pub(crate) sampled: Option<usize>,
}

impl Heatmaps {
    pub(crate) fn new(order: &[usize], value: impl Fn(usize, usize) -> f64 + Sync) -> Self {
        Self {
            before: Blocks::new(order.len(), &value),
            after: Blocks::new(order.len(), |i, j| value(order[i], order[j])),
            sampled: None,
        }
    }

    /// Of the matrix that `table` is, or under a `metric` of the distances between its rows.
    pub(crate) fn of_table(table: &Table, metric: Option<Metric>, order: &[usize]) -> Result<Self> {
        let Some(metric) = metric else { return Ok(Self::new(order, input::entry(table))) };
        let (n, width) = (table.n(), table.columns.len());
        let size = n.min(MOST_POINTS);
        let sampled: Vec<usize> = (0..size).map(|k| order[k * n / size]).collect();
        let mut rows = sampled.clone();
        rows.sort_unstable();
        let values = table.values.picked(rows.iter().flat_map(|&i| i * width..(i + 1) * width));
        let distances = Points::from_values(values, width)
            .and_then(|points| points.with_categories(table.categories.keys().copied().collect()))
            .and_then(|points| Distances::from_points(&points, metric))
            .named(table)?;
        let order: Vec<usize> =
            sampled.iter().map(|object| rows.partition_point(|row| row < object)).collect();
        let heatmaps = Self::new(&order, |i, j| distances.get(i, j));
        Ok(Self { sampled: (size < n).then_some(size), ..heatmaps })
    }

    pub(crate) fn are_of(&self, n: usize) -> bool {
        self.before.are_of(n) && self.after.are_of(n)
    }

    /// The chart of these with their tree.
    pub(crate) fn chart(
        self,
        labels: Vec<String>,
        linkage: &[Merge],
        order: Vec<usize>,
    ) -> ClusterChart {
        let branch =
            |merge: &Merge| Branch { nodes: [merge.left, merge.right], height: merge.height };
        ClusterChart {
            labels,
            branches: linkage.iter().map(branch).collect(),
            order,
            before: self.before,
            after: self.after,
            ..ClusterChart::default()
        }
    }
}
