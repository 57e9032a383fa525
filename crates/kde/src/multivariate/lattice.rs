//! A fast Gauss transform in up to three dimensions, whose error is a share of each sum.
//!
//! On each axis, `exp(-(t - x)^2 / 2)` is a constant times the integral of `exp(-(g - x)^2) exp(-(g - t)^2)`
//! over `g`. So rows are spread on a lattice, and a target gathers from that. On steps of `s`, the trapezoid
//! rule is off by `2 exp(-pi^2 / (2 s^2))` of the integral, wherever `t` and `x` lie, and no term is negative.
//! Both halves are matrix products, over the patch of nodes around a cell.

use cairnstat_linalg_core::faer::{Mat, MatRef};
use cairnstat_linalg_core::simd::*;
use cairnstat_linalg_core::{Control, Points, Result, dense, ensure_values, parallel, stats};
use foldhash::{HashMap, HashMapExt};

use super::sums::{Rows, STAGE};

const SPREADING: &str = "the lattice";
pub(super) const MOST_DIMS: usize = 3;
/// In bandwidths. The rule is then off by 5e-8 on each axis, and a cell's corner is exact.
const STEP: f64 = 17.0 / 32.0;
/// Nodes along the side of a cell, and of a block of the lattice.
const SIDE: usize = 8;
/// Nodes along the side of a patch. A cell's starts 12 nodes before it.
const PATCH: usize = 4 * SIDE;
/// A sum of over this share of the lattice's weight loses under 3e-7 of itself by the ends of the
/// patches, where a node's factor is `exp(-(12 STEP)^2)`.
const TRUSTED: f64 = 4e-11;
/// Rows that are multiplied at once, and that make one thread's patch.
const BATCH: usize = 48;
const PIECE: usize = 2048;

/// A cell, or the first block of its patch.
type Key = [i64; MOST_DIMS];
/// The key of the rows that are too far out for a cell.
const BEYOND: Key = [i64::MAX; MOST_DIMS];

/// Rows in order of their cells.
pub(super) struct Cells {
    pub(super) order: Vec<u32>,
    /// Each cell, with the position where its rows end.
    ends: Vec<(Key, usize)>,
}

#[inline]
fn key_of(row: &[f64]) -> Key {
    let mut key = [0; MOST_DIMS];
    for (key, x) in key.iter_mut().zip(row) {
        // Shifted above 0, a cast rounds down. A row on a cell's edge may fall on either side.
        const SHIFT: i64 = 1 << 40;
        if x.abs() > 1e12 {
            return BEYOND;
        }
        *key = (x / (SIDE as f64 * STEP) + SHIFT as f64) as i64 - SHIFT;
    }
    key
}

impl Cells {
    pub(super) fn new(points: &Points, control: &Control) -> Result<Self> {
        let (mut numbers, mut ends) = (HashMap::new(), Vec::new());
        let mut cells = Vec::with_capacity(points.n());
        for rows in points.values().chunks(points.dims() << 16) {
            control.quiet().step(STAGE, 0, 0)?;
            for key in rows.chunks_exact(points.dims()).map(key_of) {
                let cell = *numbers.entry(key).or_insert_with(|| {
                    ends.push((key, 0));
                    ends.len() as u32 - 1
                });
                ends[cell as usize].1 += 1;
                cells.push(cell);
            }
        }
        ends.sort_unstable();
        let (mut next, mut passed) = (vec![0; ends.len()], 0);
        for (key, count) in &mut ends {
            next[numbers[key] as usize] = passed;
            passed += *count;
            *count = passed;
        }
        let mut order = vec![0; cells.len()];
        for (row, cell) in (0..).zip(cells) {
            order[next[cell as usize]] = row;
            next[cell as usize] += 1;
        }
        Ok(Self { order, ends })
    }

    fn each(&self) -> impl Iterator<Item = (Key, &[u32])> {
        let starts = [0].into_iter().chain(self.ends.iter().map(|&(_, end)| end));
        self.ends.iter().zip(starts).map(|(&(key, end), start)| (key, &self.order[start..end]))
    }
}

pub(super) struct Lattice {
    dims: usize,
    blocks: HashMap<Key, Vec<f64>>,
    /// That of the rows that are on it.
    pub(super) weight: f64,
    /// The rows that are not.
    pub(super) scattered: Vec<u32>,
}

impl Lattice {
    /// Spreads the rows of the cells that hold enough to repay a patch, in time and in memory.
    pub(super) fn new(rows: Rows, cells: &Cells, control: &Control) -> Result<Self> {
        let dims = rows.points.dims();
        let fewest = if dims < 3 { 16 } else { 192 };
        let mut lattice = Self { dims, blocks: HashMap::new(), weight: 0.0, scattered: Vec::new() };
        let mut pieces = Vec::new();
        for (key, members) in cells.each() {
            if key == BEYOND || members.len() < fewest {
                lattice.scattered.extend(members);
                continue;
            }
            lattice.weight += members.iter().map(|&row| rows.weight(row)).sum::<f64>();
            pieces.extend(members.chunks(PIECE).map(|members| (key, members)));
            lattice.blocks.extend(blocks_of(key, dims).map(|(block, _)| (block, Vec::new())));
        }
        ensure_values(lattice.blocks.len(), SIDE.pow(dims as u32), STAGE)?;
        lattice.blocks.values_mut().for_each(|block| block.resize(SIDE.pow(dims as u32), 0.0));
        for (round, some) in pieces.chunks(64).enumerate() {
            control.step(SPREADING, 64 * round, pieces.len())?;
            let work = 64 * some.iter().map(|(_, members)| members.len()).sum::<usize>();
            let patches = parallel::map(work, some, |&(key, members)| {
                spread(rows, key, members, control.level())
            });
            for (&(key, _), patch) in some.iter().zip(patches) {
                for (block, corner) in blocks_of(key, dims) {
                    let block = lattice.blocks.get_mut(&block).expect("a block of a patch");
                    for (k, run) in block.chunks_exact_mut(SIDE).enumerate() {
                        let (row, column) = run_at(corner, k);
                        run.iter_mut()
                            .zip(&patch.col_as_slice(column)[row..])
                            .for_each(|(sum, part)| *sum += part);
                    }
                }
            }
        }
        Ok(lattice)
    }

    /// Whether its error could matter beside a whole `sum`, of its own rows and the others.
    pub(super) fn doubts(&self, sum: f64) -> bool {
        sum < TRUSTED * self.weight
    }

    /// The sums at `targets`, which are best in the order of their cells.
    pub(super) fn sums(&self, targets: &[f64], level: Level) -> Vec<f64> {
        let dims = self.dims;
        let constant = (STEP / std::f64::consts::FRAC_PI_2.sqrt()).powi(dims as i32);
        let keys = Vec::from_iter(targets.chunks_exact(dims).map(key_of));
        let (mut sums, mut factors) = (Vec::with_capacity(keys.len()), Factors::default());
        for cell in keys.chunk_by(|a, b| a == b) {
            let Some(patch) = self.patch(cell[0]) else {
                sums.resize(sums.len() + cell.len(), 0.0);
                continue;
            };
            for batch in targets[sums.len() * dims..][..cell.len() * dims].chunks(BATCH * dims) {
                factors.set(batch, cell[0], dims, level);
                let lines = dense::product(patch.as_ref(), factors.others(dims));
                let firsts = factors.first.chunks_exact(PATCH).enumerate();
                sums.extend(
                    firsts.map(|(k, first)| constant * stats::dot(first, lines.col_as_slice(k))),
                );
            }
        }
        sums
    }

    /// The nodes around a cell, unless all are 0.
    fn patch(&self, key: Key) -> Option<Mat<f64>> {
        let mut patch = None;
        for (block, corner) in blocks_of(key, self.dims).take_while(|_| key != BEYOND) {
            let Some(block) = self.blocks.get(&block) else { continue };
            let patch = patch.get_or_insert_with(|| empty_patch(self.dims));
            for (k, run) in block.chunks_exact(SIDE).enumerate() {
                let (row, column) = run_at(corner, k);
                patch.col_as_slice_mut(column)[row..][..SIDE].copy_from_slice(run);
            }
        }
        patch
    }
}

/// It has a row for each node along the first axis, and a column for each along all the others.
fn empty_patch(dims: usize) -> Mat<f64> {
    Mat::zeros(PATCH, PATCH.pow(dims as u32 - 1))
}

/// The blocks of a cell's patch, each with the node where it starts there.
fn blocks_of(key: Key, dims: usize) -> impl Iterator<Item = (Key, [usize; MOST_DIMS])> {
    (0..4usize.pow(dims as u32)).map(move |k| {
        let steps = [k % 4, k / 4 % 4, k / 16];
        (
            std::array::from_fn(|j| key[j].wrapping_add(steps[j] as i64)),
            steps.map(|step| step * SIDE),
        )
    })
}

/// The row and column of a patch where run `k` starts, of the block at `corner`.
fn run_at(corner: [usize; MOST_DIMS], k: usize) -> (usize, usize) {
    (corner[0], corner[1] + k % SIDE + PATCH * (corner[2] + k / SIDE))
}

fn spread(rows: Rows, key: Key, members: &[u32], level: Level) -> Mat<f64> {
    let dims = rows.points.dims();
    let (mut patch, mut factors) = (empty_patch(dims), Factors::default());
    for (members, batch) in members.chunks(BATCH).zip(rows.gathered(members).chunks(BATCH * dims)) {
        factors.set(batch, key, dims, level);
        for (first, &row) in factors.first.chunks_exact_mut(PATCH).zip(members) {
            let weight = -rows.weight(row);
            first.iter_mut().for_each(|factor| *factor *= weight);
        }
        let first = MatRef::from_column_major_slice(&factors.first, PATCH, members.len());
        dense::subtract_product(&mut patch, first, factors.others(dims).transpose());
    }
    patch
}

/// For each of some rows, `exp(-(g - x)^2)` at the nodes of a patch: along the first axis, and along all
/// the others together.
#[derive(Default)]
struct Factors {
    first: Vec<f64>,
    others: Vec<f64>,
}

impl Factors {
    fn set(&mut self, rows: &[f64], key: Key, dims: usize, level: Level) {
        let (count, width) = (rows.len() / dims, PATCH.pow(dims as u32 - 1));
        self.first.resize(count * PATCH, 0.0);
        self.others.resize(count * width, 1.0);
        let targets = self.first.chunks_exact_mut(PATCH).zip(self.others.chunks_exact_mut(width));
        dispatch!(level, simd => for (row, (first, others)) in rows.chunks_exact(dims).zip(targets) {
            along(simd, row[0], key[0], first);
            if dims == 2 {
                along(simd, row[1], key[1], others);
            } else if dims == 3 {
                let (mut second, mut third) = ([0.0; PATCH], [0.0; PATCH]);
                along(simd, row[1], key[1], &mut second);
                along(simd, row[2], key[2], &mut third);
                for (line, third) in others.as_chunks_mut::<PATCH>().0.iter_mut().zip(third) {
                    for k in 0..PATCH {
                        line[k] = second[k] * third;
                    }
                }
            }
        })
    }

    fn others(&self, dims: usize) -> MatRef<'_, f64> {
        MatRef::from_column_major_slice(
            &self.others,
            PATCH.pow(dims as u32 - 1),
            self.first.len() / PATCH,
        )
    }
}

/// Writes the factors of the coordinate `x`, which is in the cell `key`.
#[inline(always)]
fn along<S: Simd>(simd: S, x: f64, key: i64, factors: &mut [f64]) {
    let from_first = (x - key as f64 * (SIDE as f64 * STEP)) + 12.0 * STEP;
    let nodes = f64x8::load_array(simd, [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]);
    for (k, factors) in factors[..PATCH].chunks_exact_mut(SIDE).enumerate() {
        let away = (nodes + (k * SIDE) as f64).mul_add(STEP, -from_first);
        exp_of_negative(-away * away).store_slice(factors);
    }
}
