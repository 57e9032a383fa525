//! Few objects, in a full matrix that stays in cache. There a column is as cheap to write as a row.
//!
//! Each cluster keeps the distance to its nearest when it last looked. A new cluster looks at all
//! the others, so the least of those is a lower bound for every pair, and is exact if it still holds.

use cairnstat_linalg_core::simd::*;
use cairnstat_linalg_core::{Control, Distances, Result, stats, triangle};

use super::scan::{self, CLOSED, OPEN};
use super::update::{self, Pair};
use super::{Link, Method, STAGE, single};

/// The most objects for which this is the quickest way.
pub(super) const MOST: usize = 180;

pub(super) fn links(distances: &Distances, method: Method, control: &Control) -> Result<Vec<Link>> {
    let (n, scale) = (distances.n(), stats::square_scale(distances.greatest()));
    control.step(STAGE, 0, n - 1)?;
    let (stride, mut links) = ((n.div_ceil(8) | 1) * 8, Vec::with_capacity(n - 1));
    let mut matrix = vec![CLOSED; n * stride];
    triangle::unfold(n, distances.values(), 0..n, &mut matrix, stride);
    if method == Method::Single {
        single::prim(&matrix, stride, &Vec::from_iter(0..n), control.level(), &mut links);
        return Ok(links);
    }
    dispatch!(control.level(), simd => {
        if method.is_geometric() {
            for distance in &mut matrix {
                *distance = (*distance * scale).powi(2);
            }
        }
        merge_all(simd, &mut matrix, stride, method, &mut links)
    });
    if method.is_geometric() {
        links.iter_mut().for_each(|link| link.height = link.height.sqrt() / scale);
    }
    Ok(links)
}

#[inline(always)]
fn merge_all<S: Simd>(
    simd: S,
    matrix: &mut [f64],
    stride: usize,
    method: Method,
    links: &mut Vec<Link>,
) {
    let n = matrix.len() / stride;
    // The clusters that are left keep to the first rows and columns, and the columns after are closed.
    let (open, mut sizes, mut objects) =
        (vec![OPEN; stride], vec![1.0; stride], Vec::from_iter(0..n));
    let (mut nearest, mut gaps) = (vec![0; n], vec![CLOSED; stride]);
    for (i, row) in matrix.chunks_exact(stride).enumerate() {
        // An object need only look at those after it.
        let (at, gap) = scan::least_at(simd, &row[i / 8 * 8..], &open[i / 8 * 8..]);
        (nearest[i], gaps[i]) = (i / 8 * 8 + at, gap);
    }
    let (mut live, mut merged) = (n, vec![CLOSED; stride]);
    while live > 1 {
        let width = live.next_multiple_of(8);
        let (mut looker, gap) = scan::least_at(simd, &gaps[..width], &open[..width]);
        let other = nearest[looker];
        if matrix[looker * stride + other] == gap {
            let (kept, absorbed, last) = (looker.min(other), looker.max(other), live - 1);
            links.push(Link { a: objects[absorbed], b: objects[kept], height: gap });
            let (before, after) = matrix.split_at_mut(absorbed * stride);
            let pair = Pair { gap, kept_size: sizes[kept], absorbed_size: sizes[absorbed] };
            update::merge_rows(
                simd,
                method,
                pair,
                &mut before[kept * stride..][..width],
                &after[..width],
                &sizes[..width],
            );
            merged[..width].copy_from_slice(&before[kept * stride..][..width]);
            (merged[kept], sizes[kept]) = (CLOSED, sizes[kept] + sizes[absorbed]);
            merged[absorbed] = merged[last];
            merged[last..width].fill(CLOSED);

            matrix.copy_within(last * stride..last * stride + width, absorbed * stride);
            (sizes[absorbed], objects[absorbed]) = (sizes[last], objects[last]);
            (nearest[absorbed], gaps[absorbed], gaps[last]) = (nearest[last], gaps[last], CLOSED);
            for (row, &distance) in matrix.chunks_exact_mut(stride).zip(&merged[..last]) {
                (row[kept], row[absorbed], row[last]) = (distance, row[last], CLOSED);
            }
            for other in &mut nearest[..last] {
                *other = if *other == last { absorbed } else { *other };
            }
            matrix[kept * stride..][..width].copy_from_slice(&merged[..width]);
            (looker, live) = (kept, last);
        }
        (nearest[looker], gaps[looker]) =
            scan::least_at(simd, &matrix[looker * stride..][..width], &open[..width]);
    }
}
