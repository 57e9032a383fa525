//! Each object's own curvature of the stress, on two or three axes.
//!
//! Data of many dimensions make a map like a ring, along which an object can slide with little change in
//! the stress. A descent that steps alike in all directions takes hundreds of passes over that.

use cairnstat_linalg_core::simd::*;
use cairnstat_linalg_core::{parallel, triangle};

use super::pass::{AHEAD, BAND_PAIRS, Layout, Targets};
use crate::descent::Steps;

const LANES: usize = 16;
/// Lengths are softened by this share of the typical one. Each near neighbour is a cusp, whose curvature says
/// nothing of a whole step.
const SOFTNESS: f64 = 0.05;
/// No direction counts as softer than this share of the object's weight.
const SOFTEST: f64 = 0.03;

/// The inverse curvatures at `x`, up to a factor. Its distances are of this `typical` length.
pub(super) fn steps(
    level: Level,
    layout: Layout,
    targets: Targets,
    x: &[f64],
    typical: f64,
) -> Option<Steps> {
    match layout.dims {
        2 => Some(of::<2>(level, layout, targets, x, typical)),
        3 => Some(of::<3>(level, layout, targets, x, typical)),
        _ => None,
    }
}

/// Sixteen objects' weights, and then the lower triangles of their curvatures.
type Sums = [[f32; LANES]; 7];

fn of<const D: usize>(
    level: Level,
    layout: Layout,
    targets: Targets,
    x: &[f64],
    typical: f64,
) -> Steps {
    let (n, stride) = (layout.n, layout.stride());
    let mut blocks = vec![[[0.0; LANES]; D]; n.div_ceil(LANES)];
    for (k, axis) in layout.axes(x).enumerate() {
        (0..n).for_each(|i| blocks[i / LANES][k][i % LANES] = (axis[i] / typical) as f32);
    }
    let pairs = triangle::pair_count(n);
    let parts = parallel::map(
        pairs,
        triangle::bands(n, parallel::piece_count(pairs, 4 * BAND_PAIRS).min(8)),
        |rows| {
            let mut sums = vec![[[0.0; LANES]; 7]; blocks.len()];
            let (mut row, mut weights, mut scratch) =
                (vec![0.0; blocks.len() * LANES], vec![0.0; blocks.len() * LANES], Vec::new());
            weights[rows.start..n].fill(1.0);
            dispatch!(level, simd => for i in rows {
                let (values, scale) = (targets.values_at(triangle::row(n, i), &mut scratch), typical.recip());
                for (row, values) in row[i + 1..].chunks_mut(64).zip(values.chunks(64)) {
                    values.iter().step_by(8).for_each(|value| prefetch_past(value, AHEAD));
                    row.iter_mut().zip(values).for_each(|(slot, &value)| *slot = (targets.line.at(value) * scale) as f32);
                }
                weights[i] = 0.0;
                if let Some(given) = targets.weights {
                    weights[i + 1..].iter_mut().zip(&given[triangle::row(n, i)]).for_each(|(slot, &weight)| *slot = weight as f32);
                }
                add_row(simd, i, &blocks, &row, &weights, &mut sums);
            });
            sums
        },
    );
    let mut entries = vec![0.0; D * D * stride];
    for i in 0..n {
        let sum = |k: usize| {
            parts.iter().map(|sums| f64::from(sums[i / LANES][k][i % LANES])).sum::<f64>()
        };
        let weight = sum(0).max(1e-30);
        let mut matrix = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];
        for (k, l) in (0..D).flat_map(|k| (0..=k).map(move |l| (k, l))) {
            matrix[k][l] = sum(1 + k * (k + 1) / 2 + l) / weight;
            matrix[l][k] = matrix[k][l];
        }
        let inverse = safe_inverse(matrix);
        for (k, l) in (0..D).flat_map(|k| (0..D).map(move |l| (k, l))) {
            entries[(k * D + l) * stride + i] = inverse[k][l] / weight;
        }
    }
    Steps { dims: D, entries }
}

/// Adds the pairs of object `i` with the later ones to the `sums` of both.
#[inline(always)]
fn add_row<S: Simd, const D: usize>(
    simd: S,
    i: usize,
    blocks: &[[[f32; LANES]; D]],
    targets: &[f32],
    weights: &[f32],
    sums: &mut [Sums],
) {
    let (first, zero) = (i / LANES, f32x16::splat(simd, 0.0));
    let (own, mut totals) = (blocks[first].map(|axis| axis[i % LANES]), [zero; 7]);
    let soft = SOFTNESS.powi(2) as f32;
    let pairs =
        targets[first * LANES..].as_chunks().0.iter().zip(weights[first * LANES..].as_chunks().0);
    for ((block, sums), (targets, weights)) in
        blocks[first..].iter().zip(&mut sums[first..]).zip(pairs)
    {
        let (mut apart, mut square) = ([zero; D], f32x16::splat(simd, soft));
        for k in 0..D {
            apart[k] = f32x16::load_array_ref(simd, &block[k]) - own[k];
            square = apart[k].mul_add(apart[k], square);
        }
        let (weights, inverse) = (f32x16::load_array_ref(simd, weights), square.sqrt().recip());
        let push = weights * f32x16::load_array_ref(simd, targets) * inverse;
        let (bend, mut terms) = (push * inverse * inverse, [weights; 7]);
        for k in 0..D {
            for l in 0..=k {
                terms[1 + k * (k + 1) / 2 + l] =
                    (bend * apart[k]).mul_add(apart[l], if k == l { weights - push } else { zero });
            }
        }
        for k in 0..=D * (D + 1) / 2 {
            totals[k] += terms[k];
            (f32x16::load_array_ref(simd, &sums[k]) + terms[k]).store_array(&mut sums[k]);
        }
    }
    for k in 0..=D * (D + 1) / 2 {
        sums[first][k][i % LANES] += totals[k].reduce_sum();
    }
}

/// The inverse of a symmetric `matrix`, once its diagonal is raised enough that no direction is too soft.
fn safe_inverse(matrix: [[f64; 3]; 3]) -> [[f64; 3]; 3] {
    let raised = |by: f64| -> [[f64; 3]; 3] {
        std::array::from_fn(|k| {
            std::array::from_fn(|l| matrix[k][l] + if k == l { by } else { 0.0 })
        })
    };
    let cofactors = |m: [[f64; 3]; 3]| {
        let minor = |k: usize, l: usize| {
            m[(k + 1) % 3][(l + 1) % 3] * m[(k + 2) % 3][(l + 2) % 3]
                - m[(k + 1) % 3][(l + 2) % 3] * m[(k + 2) % 3][(l + 1) % 3]
        };
        let cofactors: [[f64; 3]; 3] =
            std::array::from_fn(|k| std::array::from_fn(|l| minor(k, l)));
        (cofactors, (0..3).map(|l| m[0][l] * cofactors[0][l]).sum::<f64>())
    };
    let is_positive = |by: &f64| {
        let (minors, determinant) = cofactors(raised(*by));
        matrix[0][0] + by > 0.0 && minors[2][2] > 0.0 && determinant > 0.0
    };
    match (0..12).map(|k| SOFTEST * f64::from((1 << k) - 1)).find(is_positive) {
        Some(by) => {
            let (cofactors, determinant) = cofactors(raised(by + SOFTEST));
            cofactors.map(|row| row.map(|cofactor| cofactor / determinant))
        }
        None => [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]],
    }
}
