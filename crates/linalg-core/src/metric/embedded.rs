//! A table's rows in a metric's coordinates, worked out when they are needed.

use std::ops::Range;
use std::sync::Arc;

use super::Metric;
use super::embedding::{Change, Embedding, UnitRow, unmeasurable};
use super::kernel::{Kernel, Panels};
use crate::simd::{Level, dispatch, prefetch};
use crate::{Control, Points, Result, Values, ensure_values, parallel, stats};

/// Rows asked for ahead of their use.
const AHEAD: usize = 12;

/// How a distance follows from the sum of squared differences between two embedded rows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    /// It is the root of that, times this.
    Root(f64),
    /// It is that, times this.
    Square(f64),
    /// It does not.
    Other,
}

impl Form {
    /// The distance, from that sum.
    #[inline(always)]
    pub fn distance(self, square: f64) -> f64 {
        match self {
            Self::Root(unit) => square.sqrt() * unit,
            Self::Square(factor) => square * factor,
            Self::Other => f64::NAN,
        }
    }
}

/// Unlike a [`Measure`](super::Measure), it holds no copy of the table under the commonest metrics.
#[derive(Debug)]
pub struct Embedded<'a> {
    embedding: Arc<Embedding>,
    form: Form,
    values: Values<'a>,
    /// The row of `values` that each of ours is, unless it is the same.
    chosen: Option<Vec<u32>>,
    /// What is still to be done to `values`: a factor for all, or else a change for each row.
    scale: f64,
    units: Vec<UnitRow>,
}

impl<'a> Embedded<'a> {
    /// Fits `metric` to `points`. Fails, naming the place, where the metric is undefined.
    pub fn new(points: &'a Points, metric: Metric, control: &Control) -> Result<Self> {
        let embedding = Embedding::fit(points, metric, control)?;
        let lent = points.stored().lend();
        let (values, scale, units) = match embedding.change {
            Change::Scale(scale) => (lent, scale, Vec::new()),
            Change::UnitRows { ranked: false, centred } => {
                (lent, 1.0, unit_rows(points, centred, control)?)
            }
            _ => {
                ensure_values(points.n(), embedding.width, "preparing the rows")?;
                (embedding.apply(points, control)?.into(), 1.0, Vec::new())
            }
        };
        let form = match embedding.kernel {
            Kernel::Euclidean { unit } => Form::Root(unit),
            // Those rows are not scaled, and sums of their squares must stay finite.
            _ if metric == Metric::SqEuclidean && points.magnitude() > 1e130 => Form::Other,
            Kernel::Squared { factor } => Form::Square(factor),
            _ => Form::Other,
        };
        Ok(Self { embedding: Arc::new(embedding), form, values, chosen: None, scale, units })
    }

    /// The number of rows.
    pub fn n(&self) -> usize {
        self.chosen.as_ref().map_or(self.values.len() / self.width(), Vec::len)
    }

    /// The number of coordinates in a row.
    #[inline(always)]
    pub fn width(&self) -> usize {
        self.embedding.width
    }

    /// What the distance has to do with Euclidean geometry.
    pub fn form(&self) -> Form {
        self.form
    }

    #[inline(always)]
    fn source(&self, row: usize) -> usize {
        self.chosen.as_ref().map_or(row, |chosen| chosen[row] as usize)
    }

    /// Just these rows, in this order.
    #[must_use]
    pub fn choosing(self, rows: &[u32]) -> Self {
        let chosen = rows.iter().map(|&row| self.source(row as usize) as u32).collect();
        Self { chosen: Some(chosen), ..self }
    }

    /// A copy of these rows, in this order, which is [`plain`](Self::plain).
    pub fn copied(&self, rows: &[u32], level: Level) -> Embedded<'static> {
        let mut values = vec![0.0; rows.len() * self.width()];
        let pieces = rows.chunks(1024).zip(values.chunks_mut(1024 * self.width()));
        parallel::map(rows.len() * self.width(), pieces, |(rows, values)| {
            self.gather(rows, values, level)
        });
        self.holding(values)
    }

    /// The same metric over other `values`, which are in its coordinates already.
    pub fn holding(&self, values: Vec<f64>) -> Embedded<'static> {
        Embedded {
            embedding: Arc::clone(&self.embedding),
            form: self.form,
            values: values.into(),
            chosen: None,
            scale: 1.0,
            units: Vec::new(),
        }
    }

    /// Every coordinate, row after row, if they are stored so.
    pub fn plain(&self) -> Option<&[f64]> {
        let is_unchanged = self.scale == 1.0 && self.units.is_empty();
        (is_unchanged && self.chosen.is_none() && self.values.as_f32().is_none())
            .then(|| &*self.values)
    }

    /// Writes some `columns` of a row at the start of `target`.
    #[inline(always)]
    pub fn write(&self, row: usize, columns: Range<usize>, target: &mut [f64]) {
        let row = self.source(row);
        let positions = row * self.width() + columns.start..row * self.width() + columns.end;
        match self.values.as_f32() {
            Some(values) => self.change(row, &values[positions], target),
            None => self.change(row, &self.values[positions], target),
        }
    }

    #[inline(always)]
    fn change<T: Copy + Into<f64>>(&self, row: usize, values: &[T], target: &mut [f64]) {
        let pairs = target.iter_mut().zip(values);
        match self.units.get(row) {
            Some(&unit) => {
                for (slot, &value) in pairs {
                    *slot = unit.apply(value.into());
                }
            }
            // Packed bits must not go through arithmetic.
            None if self.scale == 1.0 => {
                for (slot, &value) in pairs {
                    *slot = value.into();
                }
            }
            None => {
                for (slot, &value) in pairs {
                    *slot = value.into() * self.scale;
                }
            }
        }
    }

    /// Writes `rows` into `target`, one after another.
    pub fn gather(&self, rows: &[u32], target: &mut [f64], level: Level) {
        let width = self.width();
        rows.iter().take(AHEAD).for_each(|&row| self.prefetch(row));
        dispatch!(level, _simd => for (k, (&row, target)) in rows.iter().zip(target.chunks_exact_mut(width)).enumerate() {
            if let Some(&ahead) = rows.get(k + AHEAD) {
                self.prefetch(ahead);
            }
            self.write(row as usize, 0..width, target);
        });
    }

    /// Asks for the start of a row. The processor fetches the rest of a long one unasked.
    #[inline(always)]
    pub fn prefetch(&self, row: u32) {
        let start = self.source(row as usize) * self.width();
        let positions = start..start + self.width();
        match self.values.as_f32() {
            Some(values) => values[positions].iter().step_by(16).take(8).for_each(prefetch),
            None => self.values[positions].iter().step_by(8).take(8).for_each(prefetch),
        }
    }

    /// The distance between two rows, to rounding as [`visit`](Self::visit) gives it.
    pub fn distance(&self, one: u32, other: u32, level: Level) -> f64 {
        if self.form == Form::Other {
            let mut distance = 0.0;
            self.visit(&[one], &[other], level, |_, _, found| distance = found[0]);
            return distance;
        }
        let mut rows = vec![0.0; 2 * self.width()];
        self.gather(&[one, other], &mut rows, level);
        let (first, second) = rows.split_at_mut(self.width());
        first.iter_mut().zip(second).for_each(|(x, y)| *x -= *y);
        self.form.distance(stats::dot(first, first))
    }

    /// Calls `visit(i, j, distances)` with the distances from row `from[i]` to the rows `to[j..]`, until
    /// every pair has been visited once. `to` comes in blocks, and each block has all of `from` in
    /// turn. Runs on the calling thread.
    pub fn visit(
        &self,
        from: &[u32],
        to: &[u32],
        level: Level,
        visit: impl FnMut(usize, usize, &[f64]),
    ) {
        self.visit_other(from, self, to, level, visit)
    }

    /// [`visit`](Self::visit), where `to` are rows of an `other` under the same metric.
    pub fn visit_other(
        &self,
        from: &[u32],
        other: &Embedded,
        to: &[u32],
        level: Level,
        mut visit: impl FnMut(usize, usize, &[f64]),
    ) {
        let width = self.width();
        let block = Panels::block(width);
        let mut values = vec![0.0; (from.len() + block.min(to.len())) * width];
        let (rows, columns) = values.split_at_mut(from.len() * width);
        self.gather(from, rows, level);
        for (k, to) in to.chunks(block).enumerate() {
            other.gather(to, columns, level);
            let panels = Panels::new(&columns[..to.len() * width], width);
            panels.visit(level, self.embedding.kernel, rows, 0..to.len(), |i, j, distances| {
                visit(i, k * block + j, distances)
            });
        }
    }
}

fn unit_rows(points: &Points, centred: bool, control: &Control) -> Result<Vec<UnitRow>> {
    let (values, dims) = (points.stored(), points.dims());
    let fit_all = |rows: Range<usize>| {
        let mut part = values.part(rows.start * dims..rows.end * dims).into_owned();
        let mut units = Vec::with_capacity(rows.len());
        dispatch!(control.level(), _simd => for (i, row) in rows.zip(part.chunks_exact_mut(dims)) {
            units.push(UnitRow::fit(row, centred).map_err(|problem| unmeasurable(i, problem)));
        });
        units
    };
    let pieces = parallel::ranges(points.n(), 8192 / dims + 1);
    let units = parallel::map_stage(&control.quiet(), "distances", values.len(), pieces, fit_all)?;
    units.into_iter().flatten().collect()
}
