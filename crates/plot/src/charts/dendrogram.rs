//! A tree, with its leaves evenly spaced along the bottom of an area.

use std::collections::{BTreeMap, HashSet};

use crate::axes::{Axes, Scale};
use crate::canvas::{Canvas, Path, Rect};
use crate::colour::{self, INK};
use crate::text::significant;

/// One merge of a tree. Leaves are `0..n`, and merge `i` makes node `n + i`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Branch {
    /// The two nodes merged.
    pub nodes: [usize; 2],
    /// The height of the merge.
    pub height: f64,
}

#[derive(Clone, Copy)]
struct Node {
    position: f64,
    height: f64,
    size: usize,
    /// The cluster that all its leaves are in, if there is one.
    cluster: Option<usize>,
}

/// Draws the tree, coloured by each leaf's cluster.
pub(super) fn draw(
    canvas: &mut Canvas,
    area: Rect,
    branches: &[Branch],
    order: &[usize],
    clusters: Option<&[usize]>,
) {
    let top = branches.iter().map(|branch| branch.height).fold(0.0, f64::max);
    let axes = Axes {
        area,
        x: Scale::new(0.0, order.len() as f64),
        y: Scale::new(0.0, if top > 0.0 { top } else { 1.0 }),
    };
    let mut nodes = vec![Node { position: 0.0, height: 0.0, size: 1, cluster: None }; order.len()];
    for (place, &leaf) in order.iter().enumerate() {
        (nodes[leaf].position, nodes[leaf].cluster) =
            (place as f64 + 0.5, clusters.map(|clusters| clusters[leaf]));
    }
    let (mut paths, mut drawn) = (BTreeMap::<&str, Path>::new(), HashSet::new());
    for &Branch { nodes: [a, b], height } in branches {
        let (a, b) = (nodes[a], nodes[b]);
        let cluster = a.cluster.filter(|_| a.cluster == b.cluster);
        let node = Node {
            position: a.position.midpoint(b.position),
            height,
            size: a.size + b.size,
            cluster,
        };
        nodes.push(node);
        let corners = [
            [a.position, a.height],
            [a.position, height],
            [b.position, height],
            [b.position, b.height],
        ]
        .map(|at| axes.at(at));
        // In a large tree most branches fall on the pixels of another.
        if drawn.insert(corners.map(|[x, y]| [x as u16, (y / 2.0) as u16])) {
            paths.entry(cluster.map_or(INK, colour::group)).or_default().add(corners);
            canvas.hint(
                axes.at([node.position, height]),
                format!("{} objects at height {}", node.size, significant(height, 4)),
            );
        }
    }
    let width = if order.len() > 150 { 0.7 } else { 1.3 };
    paths.iter().for_each(|(colour, path)| {
        canvas.stroke(path, colour, width, r#"stroke-linejoin="round""#)
    });
    let axis = Axes { area: Rect { x: area.x - 4.0, ..area }, ..axes };
    canvas.line([axis.area.x, area.y], [axis.area.x, area.bottom()], colour::MUTED, 0.8);
    axis.draw_y(canvas, "Height");
}
