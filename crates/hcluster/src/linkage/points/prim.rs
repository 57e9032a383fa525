//! Single linkage of a few points, by Prim's algorithm, which measures each pair once.

use cairnstat_linalg_core::simd::*;

use crate::linkage::Link;
use crate::linkage::scan::{self, CLOSED, OPEN};

/// Up to this many products of coordinates, one thread's plain sweeps beat any index or rounds.
const MOST_WORK: usize = 30_000_000;

pub(super) fn suits(n: usize, dims: usize) -> bool {
    // In the plane a k-d tree pays early.
    n.saturating_mul(n).saturating_mul(dims + 4)
        <= if dims <= 3 { MOST_WORK / 8 } else { MOST_WORK }
}

/// Heights are squared distances.
pub(super) fn links(rows: &[f64], dims: usize, level: Level) -> Vec<Link> {
    let n = rows.len() / dims;
    // The points outside the tree keep to the first slots, eight to a panel, stored by axis.
    let mut panels = vec![[CLOSED; 8]; n.div_ceil(8) * dims];
    for (i, row) in rows.chunks_exact(dims).enumerate() {
        panels[i / 8 * dims..].iter_mut().zip(row).for_each(|(axis, &x)| axis[i % 8] = x);
    }
    let width = n.next_multiple_of(8);
    let (mut objects, mut sources) = (Vec::from_iter(0..n), vec![0u64; width]);
    let (mut gaps, open, mut links, mut slot) =
        (vec![CLOSED; width], vec![OPEN; width], Vec::with_capacity(n), 0);
    dispatch!(level, simd => for last in (1..n).rev() {
        let (newest, width) = (objects.swap_remove(slot), last.next_multiple_of(8));
        for k in 0..dims {
            panels[slot / 8 * dims + k][slot % 8] = panels[last / 8 * dims + k][last % 8];
        }
        (gaps[slot], sources[slot]) = (gaps[last], sources[last]);
        (panels[last / 8 * dims][last % 8], gaps[last]) = (CLOSED, CLOSED);
        let (row, source) = (&rows[newest * dims..][..dims], u64x8::splat(simd, newest as u64));
        let slots = gaps[..width].as_chunks_mut::<8>().0.iter_mut().zip(sources.as_chunks_mut::<8>().0);
        for (panel, (gaps, sources)) in panels.chunks_exact(dims).zip(slots) {
            let (mut square, old) = (f64x8::splat(simd, 0.0), f64x8::load_array_ref(simd, gaps));
            for (axis, &x) in panel.iter().zip(row) {
                let difference = f64x8::load_array_ref(simd, axis) - x;
                square = difference.mul_add(difference, square);
            }
            square.simd_lt(old).select(source, u64x8::load_array_ref(simd, sources)).store_array(sources);
            square.min(old).store_array(gaps);
        }
        let height;
        (slot, height) = scan::least_at(simd, &gaps[..width], &open[..width]);
        links.push(Link { a: sources[slot] as usize, b: objects[slot], height });
    });
    links
}
