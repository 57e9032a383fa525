//! Recursive bisection: sharing weight between the two parts of the ordered assets, again and again.

use std::ops::Range;

use cairnstat_linalg_core::{Covariance, Error, ErrorKind, Place, Result};

use super::Split;
use super::limits::Bounds;
use crate::Tree;

/// A stretch of the ordered assets, with the parts that it divides into.
struct Node {
    span: Range<usize>,
    parts: Option<[usize; 2]>,
}

/// The inverse-variance portfolio of a node. Let `e` be the least standard deviation in it over each
/// asset's own, which keeps every square in range. Its variance is `calmest^2 e' rho e / (e' e)^2`.
#[derive(Clone, Copy, Default)]
struct Holding {
    /// The least standard deviation.
    calmest: f64,
    /// `e' rho e`.
    quadratic: f64,
    /// `e' e`.
    squares: f64,
    /// The least and greatest weight of the whole node.
    limits: Bounds,
}

impl Holding {
    fn deviation(&self) -> f64 {
        self.calmest * self.quadratic.max(0.0).sqrt() / self.squares
    }
}

pub(super) fn weights(
    covariance: &Covariance,
    tree: &Tree,
    split: Split,
    limits: &[Bounds],
) -> Result<Vec<f64>> {
    let order = tree.order();
    let nodes = divide(tree, split);
    let holdings = holdings(covariance, &order, &nodes, limits)?;
    let mut shares = vec![1.0; nodes.len()];
    let mut weights = vec![0.0; order.len()];
    for (k, node) in nodes.iter().enumerate() {
        let Some([a, b]) = node.parts else {
            weights[order[node.span.start]] = shares[k];
            continue;
        };
        let (left, right) = (holdings[a], holdings[b]);
        // Perfect hedges on both sides leave nothing to choose by.
        let ratio = if left.deviation() == right.deviation() {
            1.0
        } else {
            (left.deviation() / right.deviation()).powi(2)
        };
        // Each side gets its due, moved only as far as its own limits and the other side's require.
        let share = shares[k];
        let limited = |due: f64, own: Bounds, other: Bounds| {
            due.max(share - other.most).min(share - other.least).clamp(own.least, own.most)
        };
        shares[a] = limited(share / (1.0 + ratio), left.limits, right.limits);
        shares[b] = limited(share / (1.0 + ratio.recip()), right.limits, left.limits);
    }
    Ok(weights)
}

/// Every stretch that the assets are divided into, each before its parts.
fn divide(tree: &Tree, split: Split) -> Vec<Node> {
    let spans = tree.spans();
    // When splitting by the tree, its node for each of `nodes`.
    let mut branches = vec![2 * tree.n() - 2];
    let mut nodes = vec![Node { span: 0..tree.n(), parts: None }];
    for k in 0..2 * tree.n() - 1 {
        let span = nodes[k].span.clone();
        if span.len() == 1 {
            continue;
        }
        let middle = match split {
            Split::Halves => span.start + span.len() / 2,
            Split::Tree => {
                let merge = tree.merge_at(branches[k]).expect("a node of several leaves");
                branches.extend([merge.left, merge.right]);
                spans[merge.left].end
            }
        };
        nodes[k].parts = Some([nodes.len(), nodes.len() + 1]);
        nodes.push(Node { span: span.start..middle, parts: None });
        nodes.push(Node { span: middle..span.end, parts: None });
    }
    nodes
}

/// Each node's holding, from those of its parts, so that every correlation is read once.
fn holdings(
    covariance: &Covariance,
    order: &[usize],
    nodes: &[Node],
    limits: &[Bounds],
) -> Result<Vec<Holding>> {
    let deviations = covariance.deviations();
    let mut holdings = vec![Holding::default(); nodes.len()];
    for (k, node) in nodes.iter().enumerate().skip(1).rev() {
        let Some([a, b]) = node.parts else {
            let asset = order[node.span.start];
            holdings[k] = Holding {
                calmest: deviations[asset],
                quadratic: 1.0,
                squares: 1.0,
                limits: limits[asset],
            };
            continue;
        };
        let (left, right) = (holdings[a], holdings[b]);
        let calmest = left.calmest.min(right.calmest);
        let exposures = |part: usize| {
            order[nodes[part].span.clone()]
                .iter()
                .map(|&asset| (asset, calmest / deviations[asset]))
                .collect::<Vec<_>>()
        };
        let (left_assets, right_assets) = (exposures(a), exposures(b));
        let with_right = |column: &[f64]| {
            right_assets.iter().map(|&(j, exposure)| exposure * column[j]).sum::<f64>()
        };
        let across: f64 = left_assets
            .iter()
            .map(|&(i, exposure)| exposure * with_right(covariance.correlations().column(i)))
            .sum();
        let [to_left, to_right] = [left, right].map(|part| (calmest / part.calmest).powi(2));
        holdings[k] = Holding {
            calmest,
            quadratic: to_left * left.quadratic + to_right * right.quadratic + 2.0 * across,
            squares: to_left * left.squares + to_right * right.squares,
            limits: Bounds {
                least: left.limits.least + right.limits.least,
                most: left.limits.most + right.limits.most,
            },
        };
        // A perfect hedge may fall a little below 0, by the rounding that correlations are allowed.
        if holdings[k].quadratic < -1e-6 * holdings[k].squares {
            let place = Place::Columns(order[node.span.clone()].to_vec());
            let problem = "their correlations contradict each other, giving a negative variance";
            let remedy = "estimate them all from the same rows";
            return Err(Error::new(ErrorKind::OutOfRange, place, problem, remedy));
        }
    }
    Ok(holdings)
}
