//! Exact sums of a piecewise polynomial kernel, from running moments of the sorted sample.
//!
//! The moments start again in each group of values that is at most one radius wide, and are taken
//! about the group's first value. No power is then above 1, so differences of them lose little.

use std::ops::Range;

use cairnstat_linalg_core::{Control, Result, parallel};

use super::Term;
use crate::gauss::require_targets;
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
    /// Where each group starts, with the weight before it; then the end.
    groups: Vec<(usize, f64)>,
}

impl CompactSums {
    /// `weight(i)` is that of the sorted value `i`.
    pub(crate) fn new(
        sorted: Sorted,
        weight: impl Fn(&Sorted, usize) -> f64,
        bandwidth: f64,
        (radius, density): (f64, [f64; 5]),
        control: &Control,
    ) -> Result<Self> {
        let (values, radius) = (&sorted.values, radius * bandwidth);

        let (mut running, mut groups) = (Vec::with_capacity(values.len()), vec![(0, 0.0)]);
        let mut moments = [0.0; 6];
        for (i, value) in values.iter().enumerate() {
            if i % (1 << 18) == 0 {
                control.step("the density", i, values.len())?;
            }
            let (start, before) = groups[groups.len() - 1];
            let mut offset = (value - values[start]) / radius;
            if offset > 1.0 {
                groups.push((i, before + moments[0]));
                (moments, offset) = ([0.0; 6], 0.0);
            }
            let mut power = weight(&sorted, i);
            for moment in &mut moments {
                *moment += power;
                power *= offset;
            }
            running.push(moments);
        }
        groups.push((values.len(), groups[groups.len() - 1].1 + moments[0]));
        Ok(Self { sorted, radius, bandwidth, density, running, groups })
    }

    pub(super) fn at(&self, term: Term, targets: &[f64], control: &Control) -> Result<Vec<f64>> {
        require_targets(targets)?;
        let (below, above, values) =
            (self.piece(term, 1.0), self.piece(term, -1.0), &self.sorted.values);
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
            14 * targets.len(),
            targets.chunks(4096),
            |targets| targets.iter().map(sum_at).collect::<Vec<_>>(),
        )?;
        Ok(sums.concat())
    }

    /// The term as a polynomial in `v = (t - x) / radius`, where that has this `sign`.
    fn piece(&self, term: Term, sign: f64) -> Powers {
        let mut piece = [if term == Term::Cumulative { 0.5 } else { 0.0 }, 0.0, 0.0, 0.0, 0.0, 0.0];
        for (p, coefficient) in
            self.density.iter().enumerate().map(|(p, c)| (p, c * sign.powi(p as i32)))
        {
            match term {
                Term::Cumulative => piece[p + 1] = coefficient / (p + 1) as f64,
                Term::Density => piece[p] = coefficient * self.bandwidth / self.radius,
                Term::Tilt => piece[p + 1] = -coefficient,
            }
        }
        piece
    }

    fn group_of(&self, i: usize) -> usize {
        self.groups.partition_point(|&(start, _)| start <= i) - 1
    }

    fn weight_before(&self, i: usize) -> f64 {
        let (start, before) = self.groups[self.group_of(i)];
        before + if i > start { self.running[i - 1][0] } else { 0.0 }
    }

    fn polynomial_sum(&self, polynomial: &Powers, target: f64, mut members: Range<usize>) -> f64 {
        let (mut sum, mut group) = (0.0, self.group_of(members.start));
        while !members.is_empty() {
            let (start, end) = (self.groups[group].0, self.groups[group + 1].0.min(members.end));
            // Repeated Horner steps move the polynomial's origin to the group's first value.
            let (mut shifted, origin) =
                (*polynomial, (target - self.sorted.values[start]) / self.radius);
            for p in 0..6 {
                (p..5).rev().for_each(|k| shifted[k] += origin * shifted[k + 1]);
                let moment = self.running[end - 1][p]
                    - if members.start > start { self.running[members.start - 1][p] } else { 0.0 };
                sum += if p % 2 == 0 { shifted[p] * moment } else { -shifted[p] * moment };
            }
            (members.start, group) = (end, group + 1);
        }
        sum
    }
}
