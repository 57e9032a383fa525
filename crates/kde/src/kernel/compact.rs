//! Exact sums of a piecewise polynomial kernel, from running moments of the sample's [`Run`]s.
//!
//! The moments start again in each group of runs that is at most one radius wide, and are taken
//! about the group's least value. No power is then above 1, so differences of them lose little.
//! The few runs that a kernel's edge or peak cuts are summed value by value.

use std::ops::Range;

use cairnstat_linalg_core::simd::*;
use cairnstat_linalg_core::{Control, Result, ensure_values, parallel};

use super::runs::{Arranger, Part, Run};
use super::{Compact, Term};
use crate::gauss::{TARGET_WORK, require_finite};

/// Coefficients or moments, from power 0.
type Powers = [f64; 6];
/// Zeros after the values and the weights, so that a vector can overrun the last run.
const PADDING: usize = 8;

#[derive(Clone, Debug)]
pub(crate) struct CompactSums {
    values: Vec<f64>,
    weights: Option<Vec<f64>>,
    pub(super) runs: Vec<Run>,
    pub(super) radius: f64,
    bandwidth: f64,
    density: [f64; 5],
    /// For each run, its group, and the moments of that up to and including it.
    running: Vec<(usize, Powers)>,
    /// Ends with an empty group, which starts after the last run.
    groups: Vec<Group>,
}

#[derive(Clone, Copy, Debug)]
struct Group {
    /// The index of its first run.
    start: usize,
    /// The weight of all earlier values.
    before: f64,
}

/// A term, as polynomials for the values below a target and above it, and for those that it has passed.
struct Pieces {
    below: Powers,
    above: Powers,
    passed: f64,
}

impl CompactSums {
    pub(crate) fn new(
        values: &[f64],
        weights: Option<&[f64]>,
        bandwidth: f64,
        kernel: Compact,
        control: &Control,
    ) -> Result<Self> {
        let (n, radius) = (values.len(), kernel.radius * bandwidth);
        ensure_values(n, if weights.is_some() { 5 } else { 3 }, "a compact kernel's sums")?;
        let (mut arranged, mut own_weights) =
            (vec![0.0; n + PADDING], weights.map(|_| vec![0.0; n + PADDING]));
        let part = Part {
            start: 0,
            values: &mut arranged[..n],
            weights: own_weights.as_mut().map(|weights| &mut weights[..n]),
        };
        let runs = Arranger { width: radius, control }.arrange(values, weights, part, 0)?;
        ensure_values(runs.len(), 9, "a compact kernel's sums")?;
        let mut sums = Self {
            values: arranged,
            weights: own_weights,
            running: Vec::with_capacity(runs.len()),
            runs,
            radius,
            bandwidth,
            density: kernel.polynomial,
            groups: vec![Group { start: 0, before: 0.0 }],
        };
        let mut moments = [0.0; 6];
        for runs in parallel::ranges(sums.runs.len(), 1 << 12) {
            control.step("the density", runs.start, sums.runs.len())?;
            dispatch!(control.level(), simd => for run in runs {
                sums.add_run(simd, run, &mut moments);
            });
        }
        let before = sums.groups[sums.groups.len() - 1].before + moments[0];
        sums.groups.push(Group { start: sums.runs.len(), before });
        Ok(sums)
    }

    /// Adds the next `run` to the `moments` of the last group, or starts another.
    #[inline(always)]
    fn add_run<S: Simd>(&mut self, simd: S, run: usize, moments: &mut Powers) {
        let Group { start, before } = self.groups[self.groups.len() - 1];
        let mut origin = self.runs[start].low;
        if self.runs[run].high - origin > self.radius {
            self.groups.push(Group { start: run, before: before + moments[0] });
            (*moments, origin) = ([0.0; 6], self.runs[run].low);
        }
        let (mut sums, members) = ([f64x8::splat(simd, 0.0); 6], self.members(run));
        for first in members.clone().step_by(8) {
            let (values, mut power) = self.lanes(simd, first..members.end, origin);
            let offsets = (values - origin) * self.radius.recip();
            for sum in &mut sums {
                *sum += power;
                power *= offsets;
            }
        }
        for p in 0..6 {
            moments[p] += sums[p].reduce_sum();
        }
        self.running.push((self.groups.len() - 1, *moments));
    }

    #[inline(always)]
    fn members(&self, run: usize) -> Range<usize> {
        run.checked_sub(1).map_or(0, |earlier| self.runs[earlier].end)..self.runs[run].end
    }

    /// The first eight `members` and their weights. Past the end they are `fill`, and weigh nothing.
    #[inline(always)]
    fn lanes<S: Simd>(&self, simd: S, members: Range<usize>, fill: f64) -> (f64x8<S>, f64x8<S>) {
        let is_member =
            u64x8::load_array(simd, [0, 1, 2, 3, 4, 5, 6, 7]).simd_lt(members.len() as u64);
        let values = f64x8::from_slice(simd, &self.values[members.start..][..8]);
        let weights = match &self.weights {
            Some(weights) => f64x8::from_slice(simd, &weights[members.start..][..8]),
            None => f64x8::splat(simd, 1.0),
        };
        (
            is_member.select(values, f64x8::splat(simd, fill)),
            is_member.select(weights, f64x8::splat(simd, 0.0)),
        )
    }

    pub(super) fn at(&self, term: Term, targets: &[f64], control: &Control) -> Result<Vec<f64>> {
        require_finite("points", targets)?;
        let pieces = Pieces {
            below: self.piece(term, 1.0),
            above: self.piece(term, -1.0),
            passed: f64::from(term == Term::Cumulative),
        };
        let sums = parallel::map_stage(
            control,
            "the density",
            TARGET_WORK * targets.len(),
            targets.chunks(1024),
            |targets| {
                let (mut sums, mut cursors) = (Vec::with_capacity(targets.len()), [0; 3]);
                dispatch!(control.level(), simd => for &target in targets {
                    sums.push(self.sum_at(simd, &pieces, target, &mut cursors));
                });
                sums
            },
        )?;
        Ok(sums.concat())
    }

    /// The `cursors` are where the last target's kernel began, peaked and ended.
    #[inline(always)]
    fn sum_at<S: Simd>(
        &self,
        simd: S,
        pieces: &Pieces,
        target: f64,
        cursors: &mut [usize; 3],
    ) -> f64 {
        let (runs, radius) = (&self.runs[..], self.radius);
        let mut run = seek(runs, &mut cursors[0], |run| target - run.high > radius);
        let mut sum = pieces.passed * self.weight_before(run);
        while runs.get(run).is_some_and(|run| run.low - target <= radius) {
            let Run { low, high, .. } = runs[run];
            let is_below = high < target && pieces.below != pieces.above;
            let whole = if is_below && target - low <= radius {
                seek(runs, &mut cursors[1], |run| run.high < target) - run
            } else if target - low > radius || low < target && pieces.below != pieces.above {
                0
            } else {
                seek(runs, &mut cursors[2], |run| run.high - target <= radius) - run
            };
            sum += match whole {
                0 => self.direct_sum(simd, pieces, target, run),
                _ => self.polynomial_sum(
                    if is_below { &pieces.below } else { &pieces.above },
                    target,
                    run..run + whole,
                ),
            };
            run += whole.max(1);
        }
        sum
    }

    #[inline(always)]
    fn direct_sum<S: Simd>(&self, simd: S, pieces: &Pieces, target: f64, run: usize) -> f64 {
        let (zero, members) = (f64x8::splat(simd, 0.0), self.members(run));
        let mut sum = zero;
        for first in members.clone().step_by(8) {
            let (values, weights) = self.lanes(simd, first..members.end, target);
            let away = -values + target;
            let (v, mut terms) = (away * self.radius.recip(), zero);
            for p in (0..6).rev() {
                let [below, above] =
                    [f64x8::splat(simd, pieces.below[p]), f64x8::splat(simd, pieces.above[p])];
                terms = terms.mul_add(v, away.simd_gt(0.0).select(below, above));
            }
            terms = away.simd_gt(self.radius).select(f64x8::splat(simd, pieces.passed), terms);
            sum = away.simd_lt(-self.radius).select(zero, terms).mul_add(weights, sum);
        }
        sum.reduce_sum()
    }

    /// The term as a polynomial in `v = (t - x) / radius`, where that has this `sign`.
    fn piece(&self, term: Term, sign: f64) -> Powers {
        let mut piece = [if term == Term::Cumulative { 0.5 } else { 0.0 }, 0.0, 0.0, 0.0, 0.0, 0.0];
        for (p, coefficient) in self.density.iter().enumerate() {
            let coefficient = coefficient * sign.powi(p as i32);
            match term {
                Term::Cumulative => piece[p + 1] = coefficient / (p + 1) as f64,
                Term::Density => piece[p] = coefficient * self.bandwidth / self.radius,
                Term::Tilt => piece[p + 1] = -coefficient,
            }
        }
        piece
    }

    fn weight_before(&self, run: usize) -> f64 {
        let last = run.checked_sub(1).map(|last| self.running[last]);
        last.map_or(0.0, |(group, moments)| self.groups[group].before + moments[0])
    }

    /// The sum over all the values of some runs.
    fn polynomial_sum(&self, polynomial: &Powers, target: f64, mut runs: Range<usize>) -> f64 {
        let mut sum = 0.0;
        let mut group = self.running[runs.start].0;
        while !runs.is_empty() {
            let start = self.groups[group].start;
            let end = self.groups[group + 1].start.min(runs.end);
            // Repeated Horner steps move the polynomial's origin to the group's least value.
            let origin = (target - self.runs[start].low) / self.radius;
            let mut shifted = *polynomial;
            for p in 0..6 {
                for k in (p..5).rev() {
                    shifted[k] += origin * shifted[k + 1];
                }
                let moment = self.running[end - 1].1[p]
                    - if runs.start > start { self.running[runs.start - 1].1[p] } else { 0.0 };
                sum += if p % 2 == 0 { shifted[p] * moment } else { -shifted[p] * moment };
            }
            runs.start = end;
            group += 1;
        }
        sum
    }
}

/// Moves `cursor` past the `runs` that are `before` some place. Along a curve that is just a few further on.
#[inline(always)]
fn seek(runs: &[Run], cursor: &mut usize, before: impl Fn(&Run) -> bool) -> usize {
    let near = runs[cursor.saturating_sub(1)..].first_chunk::<8>();
    *cursor = match near.filter(|near| before(&near[0]) && !before(&near[7])) {
        Some(near) => cursor.saturating_sub(1) + near.iter().filter(|run| before(run)).count(),
        None => runs.partition_point(before),
    };
    *cursor
}
