//! Few objects, in a full matrix that stays in cache. There a column is as cheap to write as a row.
//!
//! This is the generic algorithm of Müllner (2011), with a scan in place of its priority queue. Each
//! cluster keeps the distance to its nearest when it last searched. A new cluster searches all the
//! others, so the least of those is a lower bound for every pair, and is exact if it still holds.

use std::cell::Cell;

use cairnstat_linalg_core::simd::*;
use cairnstat_linalg_core::{Control, Distances, Result, stats, triangle};

use super::scan::{self, CLOSED, OPEN};
use super::update::{self, Pair};
use super::{Link, Method, STAGE, single};

/// The most objects for which this is the quickest way. Their matrix takes about 260 kB, and
/// writing its columns slows once it outgrows the cache.
pub(super) const MOST: usize = 180;

pub(super) fn links(distances: &Distances, method: Method, control: &Control) -> Result<Vec<Link>> {
    let n = distances.n();
    let scale = stats::square_scale(distances.greatest());
    control.step(STAGE, 0, n - 1)?;
    // An odd number of cache lines in a row spreads a column over the cache's sets.
    let stride = (n.div_ceil(8) | 1) * 8;
    let mut links = Vec::with_capacity(n - 1);
    let mut values = Vec::new();
    let matrix = scan::aligned(&mut values, n * stride, CLOSED);
    dispatch!(control.level(), _simd => match method.is_geometric() {
        true => triangle::unfold(n, distances.values(), 0..n, matrix, stride, |d| (d * scale).powi(2)),
        false => triangle::unfold(n, distances.values(), 0..n, matrix, stride, |d| d),
    });
    if method == Method::Single {
        single::prim(matrix, stride, &Vec::from_iter(0..n), control.level(), &mut links);
        return Ok(links);
    }
    dispatch!(control.level(), simd => merge_all(simd, matrix, stride, method, &mut links));
    if method.is_geometric() {
        for link in &mut links {
            link.height = link.height.sqrt() / scale;
        }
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
    let mut stores = [const { Vec::new() }; 3];
    let [open, sizes, gaps] = stores.each_mut().map(|store| scan::aligned(store, stride, CLOSED));
    open[..n].fill(OPEN);
    sizes.fill(1.0);
    let mut nearest = vec![0; n];
    let mut objects = Vec::from_iter(0..n);
    for (i, row) in matrix.chunks_exact(stride).enumerate() {
        // An object need only search those after it, from the start of its own vector.
        let start = i / 8 * 8;
        let (at, gap) = scan::least_at(simd, &row[start..], &open[start..]);
        nearest[i] = start + at;
        gaps[i] = gap;
    }
    let mut live = n;
    while live > 1 {
        let width = live.next_multiple_of(8);
        let (mut cluster, gap) = scan::least_at(simd, &gaps[..width], &open[..width]);
        let other = nearest[cluster];
        if other < live && matrix[cluster * stride + other] == gap {
            let (kept, absorbed) = (cluster.min(other), cluster.max(other));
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
            sizes[kept] += sizes[absorbed];

            // The last cluster moves into the absorbed one's row.
            let last = live - 1;
            open[last] = CLOSED;
            matrix.copy_within(last * stride..last * stride + width, absorbed * stride);
            sizes[absorbed] = sizes[last];
            objects[absorbed] = objects[last];
            nearest[absorbed] = nearest[last];
            gaps[absorbed] = gaps[last];

            // One pass down the rows moves its column too, and writes the merged cluster's.
            let cells = Cell::from_mut(&mut *matrix).as_slice_of_cells();
            let merged = &cells[kept * stride..][..width];
            merged[absorbed].set(merged[last].get());
            merged[kept].set(CLOSED);
            for (row, distance) in cells.chunks_exact(stride).zip(&merged[..last]) {
                row[absorbed].set(row[last].get());
                row[kept].set(distance.get());
            }
            for other in &mut nearest[..last] {
                *other = if *other == last { absorbed } else { *other };
            }

            cluster = kept;
            live = last;
        }
        (nearest[cluster], gaps[cluster]) =
            scan::least_at(simd, &matrix[cluster * stride..][..width], &open[..width]);
    }
}
