//! Distances and trees as plain arrays, in SciPy's conventions.

use cairnstat::hcluster::{self, Tree};
use cairnstat::{Distances, Error, Metric, Points};
use cairnstat_analysis as analysis;
use cairnstat_linalg_core::Values;
use numpy::{PyReadonlyArray1, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::arrays::{self, Array, Floats, Numbers};
use crate::errors::{Labels, invalid, run};

fn metric_of(name: &str, power: Option<f64>) -> cairnstat::Result<Metric> {
    match (name.parse()?, power) {
        (Metric::Minkowski(_), Some(power)) => Ok(Metric::Minkowski(power)),
        (metric, None) => Ok(metric),
        _ => Err(Error::setting("p", "only minkowski has a power", "leave it out")),
    }
}

/// The work of measuring every pair of rows.
fn pair_work(values: &Values, dims: usize) -> usize {
    (values.len() / dims.max(1)).saturating_pow(2).saturating_mul(dims.div_ceil(4)) / 2
}

fn tree_of(linkage: &Floats) -> PyResult<Tree> {
    if !matches!(linkage.shape(), [_, 4]) {
        return Err(invalid(format!(
            "`Z` has the shape {:?}; give a linkage matrix of 4 columns",
            linkage.shape()
        )));
    }
    Tree::from_matrix(arrays::values(linkage)?.as_chunks().0)
        .map_err(|error| invalid(format!("`Z`, {error}")))
}

fn of_tree<'py>(py: Python<'py>, tree: &Tree) -> PyResult<Array<'py>> {
    arrays::matrix(py, tree.to_matrix().into_flattened(), 4)
}

#[pyfunction]
pub fn looks_like_distances(table: Numbers) -> PyResult<bool> {
    let (values, dims) = table.rows()?;
    Ok(values.len() == dims * dims && analysis::looks_symmetric(&values, dims, 0.0))
}

#[pyfunction]
pub fn pdist<'py>(
    points: Numbers<'py>,
    metric: &str,
    power: Option<f64>,
    source: &Bound<'py, PyAny>,
) -> PyResult<Array<'py>> {
    let (values, dims) = points.rows()?;
    let distances = Labels(source).run(pair_work(&values, dims), |control| {
        Distances::from_points_with(
            &Points::from_values(values, dims)?,
            metric_of(metric, power)?,
            control,
        )
    })?;
    arrays::of_distances(source.py(), distances)
}

/// From condensed distances if `data` is flat, and otherwise from points.
#[pyfunction]
pub fn linkage<'py>(
    data: Numbers<'py>,
    method: &str,
    metric: &str,
    source: &Bound<'py, PyAny>,
) -> PyResult<Array<'py>> {
    let ((values, dims), is_flat) = (data.rows()?, data.untyped().ndim() == 1);
    let work = if is_flat { values.len() } else { pair_work(&values, dims) };
    let tree = Labels(source).run(work, |control| match is_flat {
        true => hcluster::linkage_with(Distances::condensed(&*values)?, method.parse()?, control),
        false => hcluster::linkage_from_points_with(
            &Points::from_values(values, dims)?,
            metric.parse()?,
            method.parse()?,
            control,
        ),
    })?;
    of_tree(source.py(), &tree)
}

#[pyfunction]
pub fn optimal_leaf_ordering<'py>(
    py: Python<'py>,
    linkage: Floats,
    distances: Floats,
) -> PyResult<Array<'py>> {
    let (tree, values) = (tree_of(&linkage)?, arrays::values(&distances)?);
    let ordered = run(py, 8 * values.len(), |control| {
        tree.optimally_ordered_with(&Distances::condensed(values)?, control)
    })?;
    of_tree(py, &ordered)
}

/// The cut into `count` clusters or else at `height`. SciPy numbers them from 1 as it walks the tree,
/// taking a merge's branch before its single leaf.
#[pyfunction]
pub fn fcluster<'py>(
    py: Python<'py>,
    linkage: Floats,
    count: Option<usize>,
    height: f64,
) -> PyResult<Array<'py>> {
    let tree = tree_of(&linkage)?;
    let numbered = run(py, tree.n(), |_| {
        let n = tree.n();
        if count.is_some_and(|count| count >= n) {
            return Ok((1..=n as i32).collect());
        }
        let clusters = count.map_or_else(|| tree.cut_at(height), |count| tree.cut(count))?;
        let (mut numbers, mut last, mut waiting) = (vec![0; n], 0, vec![2 * n - 2]);
        while let Some(node) = waiting.pop() {
            match node.checked_sub(n).map(|merge| tree.merges()[merge]) {
                Some(merge) if merge.left < n && merge.right >= n => {
                    waiting.extend([merge.left, merge.right])
                }
                Some(merge) => waiting.extend([merge.right, merge.left]),
                None if numbers[clusters[node]] == 0 => {
                    (numbers[clusters[node]], last) = (last + 1, last + 1)
                }
                None => {}
            }
        }
        Ok(clusters.into_iter().map(|cluster| numbers[cluster]).collect::<Vec<i32>>())
    })?;
    Ok(arrays::flat(py, numbered))
}

/// A row of clusters for each of `counts`, and then for each of `heights`.
#[pyfunction]
pub fn cuts<'py>(
    py: Python<'py>,
    linkage: Floats,
    counts: Vec<usize>,
    heights: Vec<f64>,
) -> PyResult<Array<'py>> {
    let tree = tree_of(&linkage)?;
    let size = tree.n() * (counts.len() + heights.len());
    let all = run(py, size, |control| {
        cairnstat_linalg_core::ensure_memory(8 * size as u128, "the cuts")?;
        let mut all = Vec::with_capacity(size);
        for clusters in counts
            .iter()
            .map(|&k| tree.cut(k))
            .chain(heights.iter().map(|&height| tree.cut_at(height)))
        {
            control.step("the cuts", all.len(), size)?;
            all.extend(clusters?.into_iter().map(|cluster| cluster as i64));
        }
        Ok(all)
    })?;
    arrays::matrix(py, all, tree.n())
}

#[pyfunction]
pub fn leaves_list<'py>(py: Python<'py>, linkage: Floats) -> PyResult<Array<'py>> {
    Ok(arrays::flat(py, tree_of(&linkage)?.order().into_iter().map(|leaf| leaf as i32)))
}

#[pyfunction]
pub fn inversions<'py>(py: Python<'py>, linkage: Floats) -> PyResult<Array<'py>> {
    Ok(arrays::indices(py, tree_of(&linkage)?.inversions()))
}

#[pyfunction]
pub fn newick(linkage: Floats, labels: Vec<String>) -> PyResult<String> {
    tree_of(&linkage)?.to_newick(&labels).map_err(invalid)
}

#[pyfunction]
pub fn cophenet<'py>(py: Python<'py>, linkage: Floats) -> PyResult<Array<'py>> {
    let tree = tree_of(&linkage)?;
    arrays::of_distances(
        py,
        run(py, tree.n() * tree.n() / 2, |control| tree.cophenetic_with(control))?,
    )
}

#[pyfunction]
pub fn cophenetic_correlation(
    py: Python,
    linkage: Floats,
    distances: Floats,
) -> PyResult<Option<f64>> {
    let (tree, values) = (tree_of(&linkage)?, arrays::values(&distances)?);
    run(py, values.len(), |control| {
        tree.cophenetic_correlation_with(&Distances::condensed(values)?, control)
    })
}

/// `data` is as for [`linkage`].
#[pyfunction]
pub fn silhouettes<'py>(
    data: Numbers<'py>,
    clusters: PyReadonlyArray1<usize>,
    metric: &str,
    source: &Bound<'py, PyAny>,
) -> PyResult<Array<'py>> {
    let ((values, dims), is_flat) = (data.rows()?, data.untyped().ndim() == 1);
    let (work, clusters) =
        (if is_flat { values.len() } else { pair_work(&values, dims) }, clusters.as_slice()?);
    let found = Labels(source).run(2 * work, |control| match is_flat {
        true => hcluster::silhouettes_with(&Distances::condensed(&*values)?, clusters, control),
        false => {
            let pairs = (&Points::from_values(values, dims)?, metric.parse()?);
            hcluster::silhouettes_with(pairs, clusters, control)
        }
    })?;
    Ok(arrays::flat(source.py(), found))
}
