//! A start that is built as a surveyor would: each object in turn, from its known distances to those
//! already placed (the geometric build-up of Dong and Wu, 2002). Exact distances give the exact map.

use cairnstat_linalg_core::faer::Mat;
use cairnstat_linalg_core::{Control, Distances, Result, dense, stats, triangle};

use super::pass::Layout;
use crate::classical;

/// The most objects that one is placed by, and that are mapped first. More average out noise, and
/// take longer.
const NEIGHBOURS: usize = 32;
/// Gauss-Newton steps for each object. Without them errors grow by a factor at every object.
const REFINEMENTS: usize = 6;

/// A placed object, and the distance to it.
struct Anchor<'a> {
    position: &'a [f64],
    distance: f64,
}

/// The configuration in multiples of `unit`, unless too few objects all know each other to begin.
/// Pairs of weight 0 hold the lengths of paths.
pub(super) fn start(
    distances: &Distances,
    weights: &[f64],
    layout: Layout,
    unit: f64,
    control: &Control,
) -> Result<Option<Vec<f64>>> {
    let Layout { n, dims } = layout;
    let is_known = |i: usize, j: usize| i != j && weights[triangle::position(n, i, j)] > 0.0;
    let clique = clique(distances, is_known);
    if clique.len() <= dims {
        return Ok(None);
    }
    let among = Distances::from_fn(clique.len(), |a, b| distances.get(clique[a], clique[b]))?;
    let mut first = classical::start(&among, dims, unit, control)?;
    first.resize_with(clique.len(), dims, |_, _| 0.0);

    let mut positions = vec![Vec::new(); n];
    let mut placed = Vec::new();
    let mut waiting = Vec::from_iter(0..n);
    // For each object, how many placed ones it has a known distance to.
    let mut links = vec![0; n];
    while let Some(&best) = waiting.iter().max_by_key(|&&i| links[i]) {
        control.step("the starts", placed.len(), n)?;
        let object = clique.get(placed.len()).copied().unwrap_or(best);
        positions[object] = if placed.len() < clique.len() {
            first.row(placed.len()).iter().copied().collect()
        } else {
            let anchors = |is_used: &dyn Fn(usize) -> bool, most: usize| {
                let others = placed.iter().copied().filter(|&j| is_used(j));
                let anchor = |j: usize| Anchor {
                    position: &positions[j],
                    distance: distances.get(object, j) / unit,
                };
                Vec::from_iter(nearest(distances, object, others, most).into_iter().map(anchor))
            };
            let known = anchors(&|j| is_known(object, j), NEIGHBOURS);
            // Too few distances leave mirror images, between which the paths decide.
            let rough = if known.len() > dims {
                intersection(&known, dims)?
            } else {
                intersection(&anchors(&|_| true, 6 * dims), dims)?
            };
            refined(rough, &known)?
        };
        // Distances that no map can fit may throw an object anywhere.
        if !positions[object].iter().all(|x| x.abs() < 1e6) {
            return Ok(None);
        }
        placed.push(object);
        waiting.retain(|&i| i != object);
        for &i in &waiting {
            links[i] += usize::from(is_known(object, i));
        }
    }
    let mut x = vec![0.0; layout.len()];
    for (k, axis) in layout.axes_mut(&mut x).enumerate() {
        for (x, position) in axis.iter_mut().zip(&positions) {
            *x = position[k];
        }
    }
    Ok(Some(x))
}

/// The `most` of `others` that are nearest to `object`, nearest first.
fn nearest(
    distances: &Distances,
    object: usize,
    others: impl Iterator<Item = usize>,
    most: usize,
) -> Vec<usize> {
    let mut others = Vec::from_iter(others);
    others.sort_by_cached_key(|&j| distances.get(object, j).abs().to_bits());
    others.truncate(most);
    others
}

/// Objects that all have known distances to each other: the most found around a few of them.
fn clique(distances: &Distances, is_known: impl Fn(usize, usize) -> bool) -> Vec<usize> {
    let n = distances.n();
    let around = |centre: usize| {
        let mut members = vec![centre];
        for j in nearest(distances, centre, (0..n).filter(|&j| is_known(centre, j)), NEIGHBOURS) {
            if members.iter().all(|&member| is_known(member, j)) {
                members.push(j);
            }
        }
        members
    };
    (0..n).step_by(n.div_ceil(8)).map(around).max_by_key(Vec::len).unwrap_or_default()
}

/// Where the spheres around `anchors` meet. Less their mean, their equations are linear.
fn intersection(anchors: &[Anchor], dims: usize) -> Result<Vec<f64>> {
    let mut offsets = Mat::from_fn(anchors.len(), dims, |j, k| anchors[j].position[k]);
    let mut position =
        Vec::from_iter((0..dims).map(|k| stats::centre(offsets.col_as_slice_mut(k))));
    let side = |j: usize| (offsets.row(j).squared_norm_l2() - anchors[j].distance.powi(2)) / 2.0;
    add_least_squares(&mut position, &offsets, &Vec::from_iter((0..anchors.len()).map(side)))?;
    Ok(position)
}

/// `position`, moved towards the least squared misfit of its distances to `anchors`.
fn refined(mut position: Vec<f64>, anchors: &[Anchor]) -> Result<Vec<f64>> {
    let mut directions = Mat::zeros(anchors.len(), position.len());
    for _ in 0..REFINEMENTS {
        let mut misfits = Vec::new();
        for (j, anchor) in anchors.iter().enumerate() {
            let mut away = Vec::from_iter(position.iter().zip(anchor.position).map(|(x, b)| x - b));
            misfits.push(anchor.distance - stats::normalise(&mut away));
            for (slot, part) in directions.row_mut(j).iter_mut().zip(away) {
                *slot = part;
            }
        }
        add_least_squares(&mut position, &directions, &misfits)?;
    }
    Ok(position)
}

/// Adds to `position` the shortest step that best solves `matrix * step = sides`.
fn add_least_squares(position: &mut [f64], matrix: &Mat<f64>, sides: &[f64]) -> Result<()> {
    let (lengths, left, right) = dense::singular_triples(matrix.as_ref())?;
    for k in (0..lengths.len()).filter(|&k| lengths[k] > 1e-6 * lengths[0]) {
        let along = stats::dot(left.col_as_slice(k), sides) / lengths[k];
        for (x, part) in position.iter_mut().zip(right.col_as_slice(k)) {
            *x += along * part;
        }
    }
    Ok(())
}
