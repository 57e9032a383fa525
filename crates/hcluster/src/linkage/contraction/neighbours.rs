//! Each object's few nearest, from two passes along the rows of the triangle.

use cairnstat_linalg_core::simd::*;
use cairnstat_linalg_core::{Control, Distances, Result, parallel};

use crate::linkage::STAGE;

/// About how many neighbours an object lists.
const LISTED: usize = 20;
/// The rows are dealt into this many hands, each of which is one piece of a pass.
const HANDS: usize = 32;
/// Vectors of running minima along a row. A prime, so that data with a period reach them all.
const VECTORS: usize = 13;

/// A bound, and every object that is nearer than it, with its distance.
pub(super) type List = (f64, Vec<(u32, f64)>);

/// Whether most objects are among the few nearest of their own nearest, judged by a sample.
pub(super) fn are_mutual(distances: &Distances) -> bool {
    const TRIALS: usize = 20;
    let n = distances.n();
    let others = |i: usize| (0..n).filter(move |&j| j != i).map(move |j| (distances.get(i, j), j));
    let trials = parallel::map(64 * TRIALS * n, 0..TRIALS, |k| {
        let nearest =
            others((2 * k + 1) * n / (2 * TRIALS)).reduce(|a, b| if b.0 < a.0 { b } else { a });
        nearest.is_some_and(|(gap, j)| others(j).filter(|other| other.0 < gap).count() < LISTED / 2)
    });
    2 * trials.into_iter().filter(|&is_mutual| is_mutual).count() > TRIALS
}

/// Each object's list, or `None` if they would be far too long.
pub(super) fn lists(distances: &Distances, control: &Control) -> Result<Option<Vec<List>>> {
    let (n, work) = (distances.n(), distances.values().len());
    let mut hands = vec![Vec::new(); HANDS];
    (0..n).for_each(|i| {
        hands[((i as u32).wrapping_mul(0x9e37_79b9) >> (32 - HANDS.ilog2())) as usize].push(i)
    });

    // Minima over different sets of objects are distances to different objects. So the k-th least
    // of them is at or a little beyond the k-th nearest.
    let minima = parallel::map_stage(control, STAGE, work, &hands, |rows| {
        let (mut down, mut along) = (vec![f64::INFINITY; n], Vec::with_capacity(rows.len()));
        dispatch!(control.level(), simd => for &i in rows {
            along.push(scan_minima(simd, distances.row(i), &mut down[i + 1..]));
        });
        (down, along)
    })?;
    let found = parallel::map(work, hands.iter().zip(&minima), |(rows, (_, along))| {
        let bound = |(&i, along): (&usize, &[f64; 8 * VECTORS])| {
            // Bits order as non-negative numbers do, and compare faster.
            let all = along.iter().chain(minima.iter().map(|(down, _)| &down[i]));
            let mut bits: Vec<u64> = all.map(|least| least.abs().to_bits()).collect();
            (i, f64::from_bits(*bits.select_nth_unstable(LISTED).1))
        };
        rows.iter().zip(along).map(bound).collect::<Vec<_>>()
    });
    drop(minima);
    let mut bounds = vec![0.0; n];
    found.into_iter().flatten().for_each(|(i, bound)| bounds[i] = bound);

    let pairs = parallel::map_stage(control, STAGE, work, &hands, |rows| {
        let mut pairs = Vec::new();
        for &i in rows {
            if pairs.len() > 8 * LISTED * rows.len() {
                return None;
            }
            dispatch!(control.level(), simd => collect_near(simd, i, distances.row(i), &bounds, &mut pairs));
        }
        Some(pairs)
    })?;
    let Some(pairs) = pairs.into_iter().collect::<Option<Vec<_>>>() else { return Ok(None) };
    let list = |&bound| (bound, Vec::with_capacity(LISTED + 8));
    let mut lists: Vec<List> = bounds.iter().map(list).collect();
    for (i, j, distance) in pairs.into_iter().flatten() {
        for (own, other) in [(i, j), (j, i)] {
            if distance < bounds[own as usize] {
                lists[own as usize].1.push((other, distance));
            }
        }
    }
    Ok(Some(lists))
}

/// Lowers `down` to `row`, and returns the minima of the row's entries by their place in a cycle.
#[inline(always)]
fn scan_minima<S: Simd>(simd: S, row: &[f64], down: &mut [f64]) -> [f64; 8 * VECTORS] {
    let mut along = [f64::INFINITY; 8 * VECTORS];
    for (row, down) in row.chunks(8 * VECTORS).zip(down.chunks_mut(8 * VECTORS)) {
        let minima = down.as_chunks_mut::<8>().0.iter_mut().zip(along.as_chunks_mut::<8>().0);
        for (lanes, (down, along)) in row.as_chunks::<8>().0.iter().zip(minima) {
            let lanes = f64x8::load_array_ref(simd, lanes);
            lanes.min(f64x8::load_array_ref(simd, down)).store_array(down);
            lanes.min(f64x8::load_array_ref(simd, along)).store_array(along);
        }
    }
    along
}

/// Adds the pairs in row `i` that are within the bound of either object.
#[inline(always)]
fn collect_near<S: Simd>(
    simd: S,
    i: usize,
    row: &[f64],
    bounds: &[f64],
    pairs: &mut Vec<(u32, u32, f64)>,
) {
    for (k, (lanes, others)) in row.chunks(8).zip(bounds[i + 1..].chunks(8)).enumerate() {
        let is_near = load_padded(simd, lanes, f64::INFINITY)
            .simd_lt(load_padded(simd, others, 0.0).max(bounds[i]));
        let mut near = is_near.to_bitmask();
        while near != 0 {
            let lane = near.trailing_zeros() as usize;
            pairs.push((i as u32, (i + 1 + 8 * k + lane) as u32, lanes[lane]));
            near &= near - 1;
        }
    }
}
