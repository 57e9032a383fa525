//! The distances between clusters, from one pass over those between their objects.
//!
//! A cluster's rows of the triangle hold part of its pairs with another, whose rows hold the rest.
//! A wave of clusters sums its parts. Those with later clusters are stored, and those with earlier
//! ones complete what was stored then.

use std::ops::Range;

use cairnstat_linalg_core::simd::dispatch;
use cairnstat_linalg_core::{Buffer, Control, Distances, Result, Storage, parallel, triangle};

use super::source::{InMatrix, Rule, Shape};
use crate::linkage::CONTRACTING;
use crate::linkage::engine::{Formula, Groups, Partition};

const WAVE: usize = 128;

struct Pass<'a> {
    source: &'a InMatrix<'a>,
    groups: &'a Groups,
    /// The first object of each group.
    leaders: Vec<usize>,
    shapes: Vec<Shape>,
    /// Each object's group, and its share of that.
    places: Vec<u32>,
    weights: Vec<f64>,
}

/// Runs `$body` with a `$rule` whose formula is a constant, so that its loops hold no test of that.
macro_rules! specialised {
    ($pass:ident, $control:ident, |$rule:ident| $body:expr) => {{
        let with = |formula| Rule { formula, ..$pass.source.rule };
        dispatch!($control.level(), _simd => match $pass.source.rule.formula {
            Formula::Complete => { let $rule = with(Formula::Complete); $body }
            Formula::Ward => { let $rule = with(Formula::Ward); $body }
            // These two differ only in the objects' weights.
            Formula::Average | Formula::Weighted => { let $rule = with(Formula::Average); $body }
        })
    }};
}

/// The distances between `groups`, which are in the order of their first objects.
pub(super) fn contract(
    source: &InMatrix,
    partition: &Partition,
    groups: &Groups,
    control: &Control,
) -> Result<Distances<'static>> {
    let (n, count) = (partition.n(), groups.count());
    let mut places = vec![0; n];
    for (&member, &place) in groups.members.iter().zip(&groups.places) {
        places[member as usize] = place;
    }
    let first = |group: usize| groups.members[groups.positions(group..group).start] as usize;
    let pass = Pass {
        source,
        groups,
        leaders: (0..count).map(first).collect(),
        shapes: groups.clusters.iter().map(|&cluster| source.shape(partition, cluster)).collect(),
        places,
        weights: (0..n as u32).map(|object| partition.weight(object)).collect(),
    };
    let mut between = Buffer::zeros(triangle::pair_count(count), CONTRACTING)?;
    let mut parts = vec![0.0; WAVE * count];
    for wave in parallel::ranges(count, WAVE) {
        control.step(CONTRACTING, wave.start, count)?;
        let pieces = parts.chunks_mut(8 * count).zip(pass.leaders[wave.clone()].chunks(8));
        parallel::map(WAVE * n, pieces, |(rows, leaders)| {
            let mut totals = Vec::new();
            specialised!(pass, control, |rule| for (row, &leader) in
                rows.chunks_exact_mut(count).zip(leaders)
            {
                pass.sum_rows(rule, leader, &mut totals, row);
            })
        });
        let bands = triangle::split_mut(count, &mut between, parallel::ranges(wave.end, 32));
        parallel::map(WAVE * n, bands, |(rows, band)| {
            specialised!(pass, control, |rule| pass.store(rule, &wave, &parts, rows, band))
        });
    }
    Distances::condensed_with(Storage::Owned(between), control)
}

impl Pass<'_> {
    /// Sets `parts` to the totals, for each cluster, over the rows of the one that goes by `leader`.
    #[inline(always)]
    fn sum_rows(&self, rule: Rule, leader: usize, totals: &mut Vec<f64>, parts: &mut [f64]) {
        let (distances, weights) = (self.source.distances, &self.weights);
        let group = self.places[leader] as usize;
        let members = &self.groups.members[self.groups.positions(group..group + 1)];
        totals.clear();
        totals.resize(distances.row(leader).len(), 0.0);
        for member in members.iter().map(|&member| member as usize) {
            let weight = weights[member];
            for (total, &distance) in
                totals[member - leader..].iter_mut().zip(distances.row(member))
            {
                *total = rule.add(*total, weight, rule.working(distance));
            }
        }
        parts.fill(0.0);
        for ((&place, &weight), &total) in
            self.places[leader + 1..].iter().zip(&weights[leader + 1..]).zip(&*totals)
        {
            parts[place as usize] = rule.add(parts[place as usize], weight, total);
        }
    }

    /// Brings the `parts` of a `wave` into the `band` of the result that holds `rows`.
    #[inline(always)]
    fn store(
        &self,
        rule: Rule,
        wave: &Range<usize>,
        parts: &[f64],
        rows: Range<usize>,
        mut band: &mut [f64],
    ) {
        let (count, mut column) = (self.leaders.len(), [0.0; WAVE]);
        for a in rows {
            let row = band.split_off_mut(..count - a - 1).expect("a row of the band");
            if wave.contains(&a) {
                row.copy_from_slice(&parts[(a - wave.start) * count..][a + 1..count]);
            }
            let later = wave.start.max(a + 1)..wave.end;
            for (slot, parts) in column
                .iter_mut()
                .zip(parts[(later.start - wave.start) * count..].chunks_exact(count))
            {
                *slot = parts[a];
            }
            let (entries, own) = (&mut row[later.start - a - 1..later.end - a - 1], self.shapes[a]);
            for ((entry, &part), &shape) in
                entries.iter_mut().zip(&column).zip(&self.shapes[later.clone()])
            {
                *entry = rule.gap(rule.add(*entry, 1.0, part), [own, shape]);
            }
            for entry in entries {
                *entry = rule.height(*entry);
            }
        }
    }
}
