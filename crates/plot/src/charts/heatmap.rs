//! A square matrix as colours.

use cairnstat_linalg_core::parallel;
use colorous::Color;
use serde::{Deserialize, Serialize};

use crate::axes::Scale;
use crate::canvas::{Canvas, Grid, Rect};

const MOST_BLOCKS: usize = 400;

/// A square matrix, averaged into blocks if it has more rows than a figure can show.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Blocks {
    /// Blocks along a side.
    pub(super) size: usize,
    pub(super) values: Vec<f64>,
}

impl Blocks {
    /// Reads the `n` by `n` matrix whose entries are `value(row, column)`. It must be symmetric.
    pub fn new(n: usize, value: impl Fn(usize, usize) -> f64 + Sync) -> Self {
        let size = n.min(MOST_BLOCKS);
        let span = |block: usize| block * n / size..(block + 1) * n / size;
        let mean = |row: usize, column: usize| {
            let count = (span(row).len() * span(column).len()) as f64;
            span(row).map(|i| span(column).map(|j| value(i, j) / count).sum::<f64>()).sum()
        };
        let lower: Vec<Vec<f64>> = parallel::map(n * n, 0..size, |row| {
            (0..=row).map(|column| mean(row, column)).collect()
        });
        Self {
            size,
            values: (0..size * size)
                .map(|at| (at / size, at % size))
                .map(|(i, j)| lower[i.max(j)][i.min(j)])
                .collect(),
        }
    }

    /// Whether these could be the blocks of an `n` by `n` matrix.
    pub fn are_of(&self, n: usize) -> bool {
        (1..=n).contains(&self.size) && self.values.len() == self.size * self.size
    }

    /// Draws the blocks. `labels` name the objects in the order of the rows.
    pub(super) fn draw(&self, canvas: &mut Canvas, area: Rect, labels: &[&str], heat: Heat) {
        canvas.pixels(
            area,
            self.size,
            &self
                .values
                .iter()
                .map(|&value| heat.colour(heat.scale.share(value)))
                .collect::<Vec<_>>(),
        );
        let name = |block: usize| match &labels
            [block * labels.len() / self.size..(block + 1) * labels.len() / self.size]
        {
            [first, .., last] => format!("{first} to {last}"),
            one => one.concat(),
        };
        let values = self.values.iter().map(|value| value.min(f32::MAX.into()) as f32).collect();
        canvas.grids.push(Grid { area, names: (0..self.size).map(name).collect(), values });
    }
}

/// The colours of a matrix: strong for objects that are alike.
#[derive(Clone, Copy)]
pub(super) struct Heat {
    pub(super) scale: Scale,
    pub(super) correlations: bool,
}

impl Heat {
    pub(super) fn colour(self, share: f64) -> Color {
        if self.correlations { colorous::RED_BLUE } else { colorous::YELLOW_GREEN_BLUE }
            .eval_continuous(1.0 - share)
    }
}
