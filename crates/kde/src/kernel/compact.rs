//! Exact sums of a piecewise polynomial kernel, from running moments of the sorted sample.
//!
//! The moments start again in each group of values that is at most one radius wide, and are taken
//! about the group's first value. No power is then above 1, so differences of them lose little.

use std::ops::Range;

use cairnstat_linalg_core::{Control, Result, parallel};

use super::{Compact, Term};
use crate::gauss::{TARGET_WORK, require_finite};
use crate::sample::Sorted;

/// Coefficients or moments, from power 0.
type Powers = [f64; 6];

#[derive(Clone, Debug)]
pub(crate) struct CompactSums {
    pub(super) sorted: Sorted,
    pub(super) radius: f64,
    bandwidth: f64,
    density: [f64; 5],
    /// For each value, the moments of its group up to and including it.
    running: Vec<Powers>,
    /// Ends with an empty group, which starts after the last value.
    groups: Vec<Group>,
}

#[derive(Clone, Copy, Debug)]
struct Group {
    /// The index of its first value.
    start: usize,
    /// The weight of all earlier values.
    before: f64,
}

impl CompactSums {
    /// `weight(i)` is that of the sorted value `i`.
    pub(crate) fn new(
        sorted: Sorted,
        weight: impl Fn(&Sorted, usize) -> f64,
        bandwidth: f64,
        kernel: Compact,
        control: &Control,
    ) -> Result<Self> {
        let values = &sorted.values;
        let radius = kernel.radius * bandwidth;
        let mut running = Vec::with_capacity(values.len());
        let mut groups = vec![Group { start: 0, before: 0.0 }];
        let mut moments = [0.0; 6];
        for (i, value) in values.iter().enumerate() {
            if i % (1 << 18) == 0 {
                control.step("the density", i, values.len())?;
            }
            let Group { start, before } = groups[groups.len() - 1];
            let mut offset = (value - values[start]) / radius;
            if offset > 1.0 {
                groups.push(Group { start: i, before: before + moments[0] });
                moments = [0.0; 6];
                offset = 0.0;
            }
            let mut power = weight(&sorted, i);
            for moment in &mut moments {
                *moment += power;
                power *= offset;
            }
            running.push(moments);
        }
        groups.push(Group {
            start: values.len(),
            before: groups[groups.len() - 1].before + moments[0],
        });
        Ok(Self { sorted, radius, bandwidth, density: kernel.polynomial, running, groups })
    }

    pub(super) fn at(&self, term: Term, targets: &[f64], control: &Control) -> Result<Vec<f64>> {
        require_finite("points", targets)?;
        let values = &self.sorted.values;
        let below = self.piece(term, 1.0);
        let above = self.piece(term, -1.0);
        let sum_at = |&target: &f64| {
            let first = values.partition_point(|x| target - x > self.radius);
            let middle = first + values[first..].partition_point(|&x| x < target);
            let end = middle + values[middle..].partition_point(|x| x - target <= self.radius);
            let passed = if term == Term::Cumulative { self.weight_before(first) } else { 0.0 };
            passed
                + self.polynomial_sum(&below, target, first..middle)
                + self.polynomial_sum(&above, target, middle..end)
        };
        let sums = parallel::map_stage(
            control,
            "the density",
            TARGET_WORK * targets.len(),
            targets.chunks(4096),
            |targets| targets.iter().map(sum_at).collect::<Vec<_>>(),
        )?;
        Ok(sums.concat())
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

    fn group_of(&self, i: usize) -> usize {
        self.groups.partition_point(|group| group.start <= i) - 1
    }

    fn weight_before(&self, i: usize) -> f64 {
        let Group { start, before } = self.groups[self.group_of(i)];
        before + if i > start { self.running[i - 1][0] } else { 0.0 }
    }

    fn polynomial_sum(&self, polynomial: &Powers, target: f64, mut members: Range<usize>) -> f64 {
        let mut sum = 0.0;
        let mut group = self.group_of(members.start);
        while !members.is_empty() {
            let start = self.groups[group].start;
            let end = self.groups[group + 1].start.min(members.end);
            // Repeated Horner steps move the polynomial's origin to the group's first value.
            let origin = (target - self.sorted.values[start]) / self.radius;
            let mut shifted = *polynomial;
            for p in 0..6 {
                for k in (p..5).rev() {
                    shifted[k] += origin * shifted[k + 1];
                }
                let moment = self.running[end - 1][p]
                    - if members.start > start { self.running[members.start - 1][p] } else { 0.0 };
                sum += if p % 2 == 0 { shifted[p] * moment } else { -shifted[p] * moment };
            }
            members.start = end;
            group += 1;
        }
        sum
    }
}
