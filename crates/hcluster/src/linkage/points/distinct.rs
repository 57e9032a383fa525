//! Equal rows, which would otherwise all wait on one neighbour, and merge one at a time.

use std::hash::{BuildHasher, Hasher};

use cairnstat_linalg_core::{Control, Embedded, Result, parallel};
use foldhash::fast::FixedState;
use foldhash::{HashMap, HashMapExt};

use super::pruning::FEW_DIMS;
use super::shortlist::shuffled;
use super::{Limits, STAGE};
use crate::linkage::Link;

pub(super) struct Distinct {
    /// The first of each set of equal rows.
    pub(super) objects: Vec<u32>,
    /// How many rows each object stands for: 0 for those that are not first.
    pub(super) counts: Vec<u32>,
    /// The links that join equal rows.
    pub(super) links: Vec<Link>,
}

impl Distinct {
    /// Whether single linkage gains by finding them. In the plane that takes a tenth of its time, so a
    /// sample must show some: it has about eight pairs for each repeat that a typical row has.
    pub(super) fn pays(rows: &Embedded, limits: Limits, control: &Control) -> Result<bool> {
        let n = rows.n();
        if n <= limits.few || rows.width() > FEW_DIMS {
            return Ok(n > limits.few);
        }
        let mut sample = Vec::from_iter((0..4 * n.isqrt() as u32).map(|k| shuffled(k) % n as u32));
        sample.sort_unstable();
        sample.dedup();
        Ok(!Self::of(&rows.copied(&sample, control.level()), control)?.links.is_empty())
    }

    pub(super) fn of(rows: &Embedded, control: &Control) -> Result<Self> {
        let (n, width, level) = (rows.n(), rows.width(), control.level());
        let all = Vec::from_iter(0..n as u32);
        let pieces = all.chunks(8192 / width + 1);
        let hashes = parallel::map_stage(&control.quiet(), STAGE, n * width, pieces, |piece| {
            let mut values = vec![0.0; piece.len() * width];
            rows.gather(piece, &mut values, level);
            Vec::from_iter(values.chunks_exact(width).map(hash))
        })?;
        let mut distinct = Self { objects: Vec::new(), counts: vec![0; n], links: Vec::new() };
        let (mut seen, mut pair) = (HashMap::with_capacity(n), vec![0.0; 2 * width]);
        for (object, hash) in (0..).zip(hashes.into_iter().flatten()) {
            let first = *seen.entry(hash).or_insert(object);
            let is_repeat = first != object && {
                rows.gather(&[first, object], &mut pair, level);
                pair[..width].iter().zip(&pair[width..]).all(|(a, b)| a.to_bits() == b.to_bits())
            };
            if is_repeat {
                distinct.links.push(Link { a: object as usize, b: first as usize, height: 0.0 });
            } else {
                distinct.objects.push(object);
            }
            distinct.counts[if is_repeat { first } else { object } as usize] += 1;
        }
        Ok(distinct)
    }
}

fn hash(row: &[f64]) -> u64 {
    let mut hasher = FixedState::default().build_hasher();
    hasher.write(bytemuck::cast_slice(row));
    hasher.finish()
}
