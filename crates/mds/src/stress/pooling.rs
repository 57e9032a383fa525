//! Pool-adjacent-violators (Ayer and others, 1955), in place: a monotone regression that needs no
//! memory for each pair.

use std::ops::Range;

use cairnstat_linalg_core::parallel;

use super::monotone::Pair;

/// Pairs that one thread pools by itself, which take 512 kB and so stay in cache. Pooling across the
/// seams then gives the regression of all.
pub(super) const PIECE: usize = 1 << 15;

/// A run of pairs that share one disparity: their weighted sum, their weight, and their number.
#[derive(Clone, Copy, Default)]
struct Pool {
    sum: f64,
    weight: f64,
    count: usize,
}

impl Pool {
    fn plus(self, other: Self) -> Self {
        Self {
            sum: self.sum + other.sum,
            weight: self.weight + other.weight,
            count: self.count + other.count,
        }
    }

    fn mean(self) -> f64 {
        self.sum / self.weight
    }

    fn exceeds(self, other: Self) -> bool {
        self.sum * other.weight > other.sum * self.weight
    }
}

/// Replaces the distances of `pairs` by the rising values closest to them.
pub(super) fn regress(pairs: &mut [Pair], weight: impl Fn(&Pair) -> f64 + Sync) {
    let alone =
        |pair: &Pair| Pool { sum: weight(pair) * pair.distance, weight: weight(pair), count: 1 };
    parallel::map(8 * pairs.len(), pairs.chunks_mut(PIECE), |mut piece| {
        for pool in pool_violators(pruned(piece, alone).into_iter()) {
            fill(piece.split_off_mut(..pool.count).expect("pools of the pairs"), pool);
        }
    });
    for (members, pool) in across_seams(pairs, alone) {
        fill(&mut pairs[members], pool);
    }
}

fn fill(members: &mut [Pair], pool: Pool) {
    let mean = pool.mean();
    for pair in members {
        pair.distance = mean;
    }
}

/// The pools that span seams between pieces, each of which rises already.
fn across_seams(pairs: &[Pair], alone: impl Fn(&Pair) -> Pool) -> Vec<(Range<usize>, Pool)> {
    let mut pools: Vec<(Range<usize>, Pool)> = Vec::new();
    for seam in (PIECE..pairs.len()).step_by(PIECE) {
        if pools.last().is_some_and(|(members, _)| members.end > seam) {
            continue;
        }
        let mut members = seam..seam + 1;
        let mut pool = alone(&pairs[seam]);
        loop {
            let earlier = pools.last().filter(|(earlier, _)| earlier.end == members.start);
            let before = earlier.map(|(_, pool)| *pool);
            let before = before.or_else(|| pairs[..members.start].last().map(&alone));
            if let Some(before) = before.filter(|before| before.exceeds(pool)) {
                pools.pop_if(|(earlier, _)| earlier.end == members.start);
                members.start -= before.count;
                pool = before.plus(pool);
            } else if let Some(after) =
                pairs.get(members.end).map(&alone).filter(|&after| pool.exceeds(after))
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
fn pool_violators(parts: impl Iterator<Item = Pool>) -> Vec<Pool> {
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
fn pruned(pairs: &[Pair], alone: impl Fn(&Pair) -> Pool + Copy) -> Vec<Pool> {
    let mut rest = pairs;
    let mut parts = Vec::new();
    let blocks =
        pairs.chunks(16).map(|block| block.iter().map(alone).fold(Pool::default(), Pool::plus));
    for coarse in pool_violators(blocks) {
        let mean = coarse.sum / coarse.weight;
        let mut part = Pool::default();
        let mut excess = 0.0;
        for pair in rest.split_off(..coarse.count).expect("pools of the pairs").iter().map(alone) {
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
