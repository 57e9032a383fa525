//! Pool-adjacent-violators (Ayer and others, 1955), in place: a monotone regression that needs no
//! memory for each pair.

use std::ops::Range;

use cairnstat_linalg_core::parallel;

/// Pairs that one thread pools by itself, which take 256 kB and so stay in cache. Pooling across the
/// seams then gives the regression of all.
pub(super) const PIECE: usize = 1 << 15;

/// A run of pairs that share one disparity: their weighted sum, their weight, and their number.
#[derive(Clone, Copy, Default)]
pub(super) struct Pool {
    pub(super) sum: f64,
    pub(super) weight: f64,
    pub(super) count: usize,
}

impl Pool {
    fn plus(self, other: Self) -> Self {
        Self {
            sum: self.sum + other.sum,
            weight: self.weight + other.weight,
            count: self.count + other.count,
        }
    }

    pub(super) fn mean(self) -> f64 {
        self.sum / self.weight
    }

    fn exceeds(self, other: Self) -> bool {
        self.sum * other.weight > other.sum * self.weight
    }
}

/// Replaces `values` by the rising ones closest to them. `weight(k)` is that of value `k`.
pub(crate) fn regress(values: &mut [f64], weight: impl Fn(usize) -> f64 + Sync) {
    let alone = |k: usize, value: f64| Pool { sum: weight(k) * value, weight: weight(k), count: 1 };
    let (work, pieces) = (8 * values.len(), values.chunks_mut(PIECE).zip((0..).step_by(PIECE)));
    parallel::map(work, pieces, |(mut piece, first)| {
        for pool in pool_violators(pruned(piece.len(), |k| alone(first + k, piece[k])).into_iter())
        {
            piece.split_off_mut(..pool.count).expect("pools of the values").fill(pool.mean());
        }
    });
    for (members, pool) in across_seams(values.len(), |k| alone(k, values[k])) {
        values[members].fill(pool.mean());
    }
}

/// The pools that span seams between pieces, each of which rises already.
fn across_seams(count: usize, alone: impl Fn(usize) -> Pool) -> Vec<(Range<usize>, Pool)> {
    let mut pools: Vec<(Range<usize>, Pool)> = Vec::new();
    for seam in (PIECE..count).step_by(PIECE) {
        if pools.last().is_some_and(|(members, _)| members.end > seam) {
            continue;
        }
        let mut members = seam..seam + 1;
        let mut pool = alone(seam);
        loop {
            let earlier = pools.last().filter(|(earlier, _)| earlier.end == members.start);
            let before = earlier.map(|(_, pool)| *pool);
            let before = before.or_else(|| members.start.checked_sub(1).map(&alone));
            if let Some(before) = before.filter(|before| before.exceeds(pool)) {
                pools.pop_if(|(earlier, _)| earlier.end == members.start);
                members.start -= before.count;
                pool = before.plus(pool);
            } else if let Some(after) = (members.end < count)
                .then(|| alone(members.end))
                .filter(|&after| pool.exceeds(after))
            {
                members.end += 1;
                pool = pool.plus(after);
            } else {
                break;
            }
        }
        pools.push((members, pool));
    }
    pools
}

/// Joins neighbouring pools until their means rise.
pub(super) fn pool_violators(parts: impl Iterator<Item = Pool>) -> Vec<Pool> {
    let mut pools: Vec<Pool> = Vec::new();
    for mut pool in parts {
        while let Some(last) = pools.pop_if(|last| last.sum * pool.weight >= pool.sum * last.weight)
        {
            pool = last.plus(pool);
        }
        pools.push(pool);
    }
    pools
}

/// The pairs, already pooled wherever they are sure to be.
///
/// Pools end at the corners of the greatest convex minorant of the running sums. That of every
/// sixteenth sum lies above it, so only the few sums below that one can be corners.
fn pruned(count: usize, alone: impl Fn(usize) -> Pool + Copy) -> Vec<Pool> {
    let mut rest = 0..count;
    let mut parts = Vec::new();
    let blocks =
        parallel::ranges(count, 16).map(|block| block.map(alone).fold(Pool::default(), Pool::plus));
    for coarse in pool_violators(blocks) {
        let mean = coarse.sum / coarse.weight;
        let mut part = Pool::default();
        let mut excess = 0.0;
        for pair in rest.by_ref().take(coarse.count).map(alone) {
            part = part.plus(pair);
            excess += pair.sum - mean * pair.weight;
            if excess < 0.0 {
                parts.push(std::mem::take(&mut part));
            }
        }
        parts.extend((part.count > 0).then_some(part));
    }
    parts
}
