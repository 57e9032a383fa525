//! A tree and its matrix.

use cairnstat::hcluster::Merge;
use cairnstat::{Distances, Metric, Points};
use cairnstat_plot::{Blocks, Branch, ClusterChart};
use cairnstat_table::Table;

use crate::Result;
use crate::error::Named;

/// The heatmap of more points than this is drawn from a sample of them.
const MOST_POINTS: usize = 5000;

/// A chart that still lacks its matrices.
pub(crate) fn chart(labels: &[String], linkage: &[Merge], order: &[usize]) -> ClusterChart {
    let branches = linkage
        .iter()
        .map(|merge| Branch { nodes: [merge.left, merge.right], height: merge.height });
    ClusterChart {
        labels: labels.to_vec(),
        branches: branches.collect(),
        order: order.to_vec(),
        ..ClusterChart::default()
    }
}

/// Gives `chart` the matrix of `value`, as given and in `order`.
pub(crate) fn fill(
    chart: &mut ClusterChart,
    order: &[usize],
    value: impl Fn(usize, usize) -> f64 + Sync,
) {
    chart.before = Blocks::new(order.len(), &value);
    chart.after = Blocks::new(order.len(), |i, j| value(order[i], order[j]));
}

/// Gives `chart` the matrix that `table` is, or under a `metric` the distances between its rows.
/// Returns what the caption should add.
pub(crate) fn fill_from_table(
    chart: &mut ClusterChart,
    table: &Table,
    metric: Option<Metric>,
) -> Result<String> {
    let (n, width, order) = (table.n(), table.columns.len(), chart.order.clone());
    let Some(metric) = metric else {
        fill(chart, &order, crate::input::entry(table));
        return Ok(String::new());
    };
    let size = n.min(MOST_POINTS);
    let sampled: Vec<usize> = (0..size).map(|k| order[k * n / size]).collect();
    let mut rows = sampled.clone();
    rows.sort_unstable();
    let values: Vec<f64> =
        rows.iter().flat_map(|&i| &table.values[i * width..][..width]).copied().collect();
    let distances = Points::new(values, width)
        .and_then(|points| {
            Distances::from_points(
                &points.with_categories(table.categories.keys().copied().collect())?,
                metric,
            )
        })
        .named(table)?;
    let order: Vec<usize> =
        sampled.iter().map(|object| rows.partition_point(|row| row < object)).collect();
    fill(chart, &order, |i, j| distances.get(i, j));
    Ok(if size < n {
        format!(" The matrices show {size} objects, evenly spaced along the tree.")
    } else {
        String::new()
    })
}
