//! A sample reduced to polynomial moments in the occupied cells of a lattice.
//!
//! Cell `k` is `[k w, (k + 1) w)` for a width `w` that is a power of two. Positions within a cell
//! are then exact at any offset, and two cells make one of the next lattice. Empty cells are not
//! stored, so an outlier costs one cell however far away it is.

use cairnstat_linalg_core::simd::*;
use cairnstat_linalg_core::stored::require;
use cairnstat_linalg_core::{Control, Error, ErrorKind, Place, Result, parallel};
use foldhash::HashMap;
use serde::{Deserialize, Serialize};

/// Moments kept for each cell: three vectors of four. Fewer would need narrower cells for the same error.
pub(crate) const TERMS: usize = 12;

/// Adding this, 1.5 * 2^52, leaves a whole number's low bits at the end of the mantissa.
const WHOLE: f64 = 6_755_399_441_055_744.0;

/// `sum weight * u^p` for each `p`, where `u` is the position from the cell's centre, in widths.
pub(crate) type Moments = [f64; TERMS];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Cells {
    /// The width is two to this power.
    pub(crate) exponent: i32,
    /// The occupied cells, ascending. Whole numbers, as floats since they can exceed any integer type.
    pub(crate) keys: Vec<f64>,
    pub(crate) moments: Vec<Moments>,
}

/// The exponent of the widest lattice whose cells are no wider than `width`.
pub(crate) fn exponent_for(width: f64) -> i32 {
    libm::ilogb(width)
}

pub(crate) fn width_of(exponent: i32) -> f64 {
    libm::scalbn(1.0, exponent)
}

/// The cell of a position that is given in widths, and the position from that cell's centre.
#[inline(always)]
pub(crate) fn locate(position: f64) -> (f64, f64) {
    // Adding 0 turns -0 into 0, so that a cell has one key.
    let key = position.floor() + 0.0;
    (key, position - key - 0.5)
}

impl Cells {
    /// Sums the moments of `values`, each with weight 1 unless `weights` are given.
    pub(crate) fn new(
        values: &[f64],
        weights: Option<&[f64]>,
        exponent: i32,
        control: &Control,
    ) -> Result<Self> {
        let per_width = width_of(exponent.saturating_neg());
        let n = values.len();
        // Each piece has cells of its own to sort and add up, so pieces are few, but short enough to
        // cancel between.
        let size = n.div_ceil(parallel::piece_count(n, (n / 8).max(1 << 17))).min(1 << 22);
        let pieces =
            parallel::map_stage(control, "the density", n, parallel::ranges(n, size), |range| {
                let values = &values[range.clone()];
                let weights = weights.map(|weights| &weights[range]);
                dispatch!(control.level(), simd => accumulate(simd, values, weights, per_width))
            })?;
        let cells = Self::gathered(
            exponent,
            pieces.iter().flat_map(|(keys, moments)| keys.iter().copied().zip(moments)),
        );
        if !per_width.is_normal() || cells.keys.iter().any(|key| !key.is_finite()) {
            let problem = "the bandwidth is under 1e-300, or under 1e-300 of the largest value";
            return Err(Error::new(
                ErrorKind::OutOfRange,
                Place::Input,
                problem,
                "remove the extreme values, or use a wider bandwidth",
            ));
        }
        Ok(cells)
    }

    /// Sorts cells by key, and adds up those that share one.
    fn gathered<'m>(exponent: i32, parts: impl Iterator<Item = (f64, &'m Moments)>) -> Self {
        let mut parts: Vec<_> = parts.collect();
        parts.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut cells = Self {
            exponent,
            keys: Vec::with_capacity(parts.len()),
            moments: Vec::with_capacity(parts.len()),
        };
        for (key, moments) in parts {
            cells.append(key, moments);
        }
        cells
    }

    #[inline(always)]
    fn append(&mut self, key: f64, moments: &Moments) {
        match self.moments.last_mut() {
            Some(last) if self.keys.last() == Some(&key) => {
                for (sum, part) in last.iter_mut().zip(moments) {
                    *sum += part;
                }
            }
            _ => {
                self.keys.push(key);
                self.moments.push(*moments);
            }
        }
    }

    /// These cells and those of another sample on the same lattice, together.
    pub(crate) fn plus(&self, other: &Self) -> Self {
        Self::gathered(
            self.exponent,
            [self, other].into_iter().flat_map(|part| part.keys.iter().copied().zip(&part.moments)),
        )
    }

    /// The same cells of unweighted values, less those from which all were taken.
    pub(crate) fn occupied(self) -> Self {
        let cells = self.keys.into_iter().zip(self.moments);
        let (keys, moments) = cells.filter(|(_, moments)| moments[0] >= 1.0).unzip();
        Self { keys, moments, ..self }
    }

    /// Checks the cells of unweighted values that were read back.
    pub(crate) fn check(&self) -> Result<()> {
        let in_order =
            self.keys.is_sorted_by(|a, b| a < b) && self.keys.iter().all(|key| key.fract() == 0.0);
        require(
            in_order && self.keys.len() == self.moments.len() && self.exponent.abs() <= 1022,
            "its cells must ascend",
        )?;
        let is_possible = |moments: &Moments| {
            moments[0] >= 1.0
                && moments
                    .iter()
                    .zip(0..)
                    .all(|(moment, p)| moment.abs() <= 1.001 * moments[0] * 0.5f64.powi(p))
        };
        require(
            self.moments.iter().all(is_possible),
            "its moments must be those of values in a cell",
        )
    }

    /// Fails if the cells are wider than `needed`, as only those of a summary can be.
    pub(crate) fn require_resolution(&self, needed: f64) -> Result<()> {
        if self.width() <= needed {
            return Ok(());
        }
        let problem = format!(
            "the summary's cells are {:e} wide, too coarse for this bandwidth",
            self.width()
        );
        Err(Error::new(
            ErrorKind::TooCoarse,
            Place::Input,
            problem,
            "give `bandwidth` as a number no smaller than that",
        ))
    }

    /// The same sample on the lattice with this exponent, unless it is on a coarser one already.
    pub(crate) fn coarsened_to(mut self, exponent: i32, level: Level) -> Self {
        while self.exponent < exponent {
            self = self.coarsened(level);
        }
        self
    }

    pub(crate) fn width(&self) -> f64 {
        width_of(self.exponent)
    }

    /// The same sample on the lattice of twice the width. Nothing but rounding is lost.
    pub(crate) fn coarsened(&self, level: Level) -> Self {
        let mut coarse = Self {
            exponent: self.exponent + 1,
            keys: Vec::with_capacity(self.keys.len()),
            moments: Vec::with_capacity(self.keys.len()),
        };
        dispatch!(level, _simd => for (&key, moments) in self.keys.iter().zip(&self.moments) {
            let parent = (key / 2.0).floor();
            let shifts = &TO_PARENT[usize::from(key != 2.0 * parent)];
            let mut shifted = [0.0; TERMS];
            for q in 0..TERMS {
                // The table is triangular.
                for p in q / 4 * 4..TERMS {
                    shifted[p] += moments[q] * shifts[q][p];
                }
            }
            coarse.append(parent, &shifted);
        });
        coarse
    }
}

/// For the lower and upper half of a cell, `[q][p]` is the coefficient of `u^q` in `(u / 2 -+ 1 / 4)^p`.
static TO_PARENT: [[Moments; TERMS]; 2] = [binomials(-0.25), binomials(0.25)];

const fn binomials(shift: f64) -> [Moments; TERMS] {
    let mut table = [[0.0; TERMS]; TERMS];
    table[0][0] = 1.0;
    let mut at = TERMS;
    while at < TERMS * TERMS {
        let p = at / TERMS;
        let q = at % TERMS;
        table[q][p] = shift * table[q][p - 1] + if q > 0 { 0.5 * table[q - 1][p - 1] } else { 0.0 };
        at += 1;
    }
    table
}

/// Numbers cells in the order in which they are first met.
pub(crate) struct CellIndex {
    pub(crate) keys: Vec<f64>,
    /// A direct-mapped cache in front of the map. Neighbouring cells never collide in it.
    recent: Vec<(f64, usize)>,
    all: HashMap<u64, usize>,
}

impl CellIndex {
    pub(crate) fn new(expected: usize) -> Self {
        let slots = expected.next_power_of_two().min(4096);
        Self { keys: Vec::new(), recent: vec![(f64::NAN, 0); slots], all: HashMap::default() }
    }

    #[inline(always)]
    pub(crate) fn number(&mut self, key: f64) -> usize {
        let slot = (key + WHOLE).to_bits() as usize & (self.recent.len() - 1);
        let (cached, number) = self.recent[slot];
        if cached.to_bits() == key.to_bits() { number } else { self.look_up(key, slot) }
    }

    #[cold]
    fn look_up(&mut self, key: f64, slot: usize) -> usize {
        // A slot's first key enters the map only when it is displaced, so most never do.
        let (displaced, displaced_number) = self.recent[slot];
        let known = (!displaced.is_nan()).then(|| {
            self.all.insert(displaced.to_bits(), displaced_number);
            self.all.get(&key.to_bits()).copied()
        });
        let number = known.flatten().unwrap_or_else(|| {
            self.keys.push(key);
            self.keys.len() - 1
        });
        self.recent[slot] = (key, number);
        number
    }
}

#[inline(always)]
fn accumulate<S: Simd>(
    simd: S,
    values: &[f64],
    weights: Option<&[f64]>,
    per_width: f64,
) -> (Vec<f64>, Vec<Moments>) {
    const BLOCK: usize = 128;
    /// So that no vector of a cell straddles two cache lines.
    #[derive(Clone)]
    #[repr(align(32))]
    struct Aligned(Moments);

    // Cells around the bulk of many values are numbered by subtraction, and the rest looked up.
    // The window must be zeroed and scanned, so it stays small beside the values.
    let window = if values.len() < 4096 { 0 } else { (values.len() / 16).min(4096) };
    let middle =
        if window > 0 { crate::sample::order::sorted_subsample(values, 31)[15] } else { 0.0 };
    let first = (locate(middle * per_width).0 - (window / 2) as f64).clamp(-1e15, 1e15);
    let mut index = CellIndex::new(values.len());
    let mut moments = vec![Aligned([0.0; TERMS]); window];
    let mut keys = [0.0; BLOCK];
    let mut offsets = [0.0; BLOCK];
    let mut cells = [0; BLOCK];
    // Masks of the lanes.
    let odd = f64x4::load_array(simd, [0., 1., 0., 1.]);
    let even = f64x4::load_array(simd, [1., 0., 1., 0.]);
    let high = f64x4::load_array(simd, [0., 0., 1., 1.]);
    let low = f64x4::load_array(simd, [1., 1., 0., 0.]);
    // Short loops over a block each run far faster than one long one.
    for (b, block) in values.chunks(BLOCK).enumerate() {
        let mut farthest = 0;
        for ((value, cell), (key, offset)) in
            block.iter().zip(&mut cells).zip(keys.iter_mut().zip(&mut offsets))
        {
            (*key, *offset) = locate(value * per_width);
            *cell = ((*key - first) + WHOLE).to_bits().wrapping_sub(WHOLE.to_bits()) as usize;
            farthest |= usize::from(*cell >= window);
        }
        if farthest > 0 {
            for (cell, &key) in cells.iter_mut().zip(&keys).take(block.len()) {
                if *cell >= window {
                    *cell = window + index.number(key);
                }
            }
            moments.resize(window + index.keys.len(), Aligned([0.0; TERMS]));
        }
        macro_rules! add {
            ($cell:expr, $offset:expr, $k:expr) => {{
                let u = f64x4::splat(simd, $offset);
                let square = u * u;
                // The powers from 0 to 3, without moving anything between lanes.
                let mut powers = u.mul_add(odd, even) * square.mul_add(high, low);
                if let Some(weights) = weights {
                    powers *= weights[b * BLOCK + $k];
                }
                for sums in $cell.0.as_chunks_mut::<4>().0 {
                    (f64x4::load_array_ref(simd, sums) + powers).store_array(sums);
                    powers *= square * square;
                }
            }};
        }
        // Four cells are read before any is written, so that no read waits on a store's address.
        let (fours, rest) = cells[..block.len()].as_chunks::<4>();
        for (f, (&[p, q, r, s], &[t, u, v, w])) in
            fours.iter().zip(offsets.as_chunks::<4>().0).enumerate()
        {
            assert!(p.max(q).max(r.max(s)) < moments.len());
            add!(moments[p], t, 4 * f);
            add!(moments[q], u, 4 * f + 1);
            add!(moments[r], v, 4 * f + 2);
            add!(moments[s], w, 4 * f + 3);
        }
        for (k, &cell) in (4 * fours.len()..).zip(rest) {
            add!(moments[cell], offsets[k], k);
        }
    }
    let keys = (0..window).map(|cell| first + cell as f64).chain(index.keys);
    let all = keys.zip(moments).enumerate();
    all.filter(|(cell, (_, sums))| *cell >= window || sums.0 != [0.0; TERMS])
        .map(|(_, (key, sums))| (key, sums.0))
        .unzip()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_window_is_used_from_its_threshold() {
        // Cells of the window come out first and ascending; those looked up, as they were met.
        let keys = |n: usize| {
            let mut values = vec![0.5; n];
            values[..3].copy_from_slice(&[1e6, 2.5, 1.5]);
            dispatch!(Control::default().level(), simd => accumulate(simd, &values, None, 1.0)).0
        };
        assert_eq!(keys(4095), [1e6, 2.0, 1.0, 0.0]);
        assert_eq!(keys(4096), [0.0, 1.0, 2.0, 1e6]);
    }

    #[test]
    fn keys_that_collide_in_the_cache_keep_their_numbers() {
        let mut index = CellIndex::new(4);
        let numbers = [1.0, 5.0, 1.0, 9.0, 5.0].map(|key| index.number(key));
        assert_eq!(numbers, [0, 1, 0, 2, 1]);
        assert_eq!(index.all.len(), 3, "each key was displaced");
    }
}
