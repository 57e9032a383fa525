//! The distances between clusters, from one pass over those between their objects.
//!
//! A cluster's rows of the triangle hold part of its pairs with another, whose rows hold the rest.
//! A wave of clusters sums its parts. Those with later clusters are stored, and those with earlier
//! ones complete what was stored then.

use std::ops::Range;

use cairnstat_linalg_core::simd::dispatch;
use cairnstat_linalg_core::{Buffer, Control, Distances, Result, Storage, parallel, triangle};

use super::clusters::{Clusters, Formula, Rule, Shape};

const STAGE: &str = "the distances between clusters";
const WAVE: usize = 128;

struct Pass<'a> {
    clusters: &'a Clusters<'a>,
    leaders: &'a [usize],
    shapes: Vec<Shape>,
    /// The position among the leaders of each object's cluster.
    places: Vec<u32>,
    /// Whether to look for means of equal distances, which costs more reads.
    has_ties: bool,
}

/// Runs `$body` with a `$rule` whose formula is a constant, so that its loops hold no test of that.
macro_rules! specialised {
    ($pass:ident, $control:ident, |$rule:ident| $body:expr) => {{
        let with = |formula| Rule { formula, ..$pass.clusters.rule };
        dispatch!($control.level(), _simd => match $pass.clusters.rule.formula {
            Formula::Complete => { let $rule = with(Formula::Complete); $body }
            Formula::Ward => { let $rule = with(Formula::Ward); $body }
            // These two differ only in the objects' weights.
            Formula::Average | Formula::Weighted => { let $rule = with(Formula::Average); $body }
        })
    }};
}

/// The distances between the clusters that go by `leaders`.
pub(super) fn contract(
    clusters: &Clusters,
    leaders: &[usize],
    control: &Control,
) -> Result<Distances<'static>> {
    let (n, count) = (clusters.distances.n(), leaders.len());
    let mut places = vec![0; n];
    for (place, &leader) in leaders.iter().enumerate() {
        clusters.members[leader].iter().for_each(|&member| places[member as usize] = place as u32);
    }
    let shapes = leaders.iter().map(|&leader| clusters.shape(leader)).collect();
    let pass = Pass { clusters, leaders, shapes, places, has_ties: has_ties(clusters.distances) };
    let mut between =
        Buffer::zeros(triangle::pair_count(count), "the distances between the clusters")?;
    let mut parts = vec![0.0; WAVE * count];
    for wave in parallel::ranges(count, WAVE) {
        control.step(STAGE, wave.start, count)?;
        let pieces = parts.chunks_mut(8 * count).zip(leaders[wave.clone()].chunks(8));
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

/// Whether a few rows have any distance twice.
fn has_ties(distances: &Distances) -> bool {
    (0..4).any(|k| {
        let mut row: Vec<u64> = distances
            .row(k * distances.n() / 5)
            .iter()
            .map(|distance| distance.to_bits())
            .collect();
        row.sort_unstable();
        !row.is_sorted_by(|a, b| a < b)
    })
}

impl Pass<'_> {
    /// Sets `parts` to the totals, for each cluster, over the rows of the one that goes by `leader`.
    #[inline(always)]
    fn sum_rows(&self, rule: Rule, leader: usize, totals: &mut Vec<f64>, parts: &mut [f64]) {
        let Clusters { distances, members, weights, .. } = self.clusters;
        totals.clear();
        totals.resize(distances.row(leader).len(), 0.0);
        for member in members[leader].iter().map(|&member| member as usize) {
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
            if self.has_ties {
                let (leader, firsts) =
                    (self.leaders[a], self.clusters.distances.row(self.leaders[a]));
                for (entry, other) in entries.iter_mut().zip(&self.leaders[later]) {
                    *entry = rule.snapped(*entry, firsts[other - leader - 1]);
                }
            }
            for entry in entries {
                *entry = rule.height(*entry);
            }
        }
    }
}
