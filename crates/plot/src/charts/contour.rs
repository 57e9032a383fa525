//! A density of two variables, as nested regions.

use colorous::{BLUES, Color};

use crate::Figure;
use crate::axes::{Axes, LEFT_MARGIN, Scale};
use crate::canvas::{Canvas, Path, Point, Rect, Shape};
use crate::colour::{self, INK};
use crate::legend::Legend;
use crate::text::significant;

/// Pixels of the shading along a side.
const PIXELS: usize = 600;

/// Contours of a density on an even grid, over some of its data.
#[derive(Clone, Debug, Default)]
pub struct ContourChart {
    /// The horizontal variable, and the vertical one.
    pub variables: [String; 2],
    /// The first and last grid point of each.
    pub ends: [[f64; 2]; 2],
    /// For each horizontal grid point, the density at each vertical one.
    pub density: Vec<Vec<f64>>,
    /// The share of the mass that each contour encloses, and its level.
    pub contours: Vec<(f64, f64)>,
    /// Rows to draw as dots.
    pub dots: Vec<[f64; 2]>,
}

impl ContourChart {
    /// Draws the chart.
    ///
    /// # Panics
    /// If the grid is ragged, or has under two points along a side.
    pub fn draw(&self) -> Figure {
        let [x, y] = self.ends.map(|[low, high]| Scale::new(low, high));
        let axes = Axes { area: Rect::new(LEFT_MARGIN, 0.0, 480.0, 480.0), x, y };
        let (mut canvas, mut legend, mut contours) =
            (Canvas::default(), Legend::beside(axes.area), self.contours.clone());
        contours.sort_by(|a, b| b.0.total_cmp(&a.0));
        let shade = |depth: usize| match depth {
            0 => Color { r: 255, g: 255, b: 255 },
            _ => BLUES.eval_continuous(0.7 * depth as f64 / contours.len() as f64),
        };
        let share = |pixel: usize| (pixel as f64 + 0.5) / PIXELS as f64;
        let colour_at = |at: usize| {
            let density = self.interpolated(share(at % PIXELS), 1.0 - share(at / PIXELS));
            shade(contours.iter().filter(|(_, level)| density >= *level).count())
        };
        canvas.pixels(axes.area, PIXELS, &(0..PIXELS * PIXELS).map(colour_at).collect::<Vec<_>>());
        let mut dots = Path::default();
        for &[a, b] in self
            .dots
            .iter()
            .filter(|[a, b]| (x.low..=x.high).contains(a) && (y.low..=y.high).contains(b))
        {
            dots.add_dot(axes.at([a, b]));
            canvas.hint(axes.at([a, b]), format!("{}, {}", significant(a, 6), significant(b, 6)));
        }
        canvas.stroke(&dots, INK, 2.0, r#"stroke-linecap="round" stroke-opacity="0.45""#);
        legend.heading(&mut canvas, "Mass enclosed");
        for (depth, &(share, level)) in contours.iter().enumerate().rev() {
            canvas.stroke(
                &self.outline(level, axes.area),
                colour::group(0),
                1.0,
                r#"stroke-linecap="round""#,
            );
            legend.marker(
                &mut canvas,
                Shape::Square,
                &colour::hex(shade(depth + 1)),
                colour::group(0),
                &format!("{}%", significant(100.0 * share, 6)),
            );
        }
        axes.draw(&mut canvas, &self.variables[0], &self.variables[1]);
        Figure::new(canvas, Vec::new())
    }

    /// The grid's cells along each side.
    fn cells(&self) -> [usize; 2] {
        [self.density.len() - 1, self.density[0].len() - 1]
    }

    /// The density at a share of the way along each side.
    fn interpolated(&self, across: f64, up: f64) -> f64 {
        let (u, v) = (across * self.cells()[0] as f64, up * self.cells()[1] as f64);
        let along = |column: &[f64]| {
            column[v as usize] * (1.0 - v.fract()) + column[v as usize + 1] * v.fract()
        };
        along(&self.density[u as usize]) * (1.0 - u.fract())
            + along(&self.density[u as usize + 1]) * u.fract()
    }

    /// Marching squares: in each cell, a line between the sides on which the density passes `level`.
    fn outline(&self, level: f64, area: Rect) -> Path {
        let ([columns, rows], mut path) = (self.cells(), Path::default());
        let crossing = |(a, b): ([usize; 2], [usize; 2])| -> Option<Point> {
            let (from, to) = (self.density[a[0]][a[1]], self.density[b[0]][b[1]]);
            let at =
                |k: usize| a[k] as f64 + (level - from) / (to - from) * (b[k] as f64 - a[k] as f64);
            ((from >= level) != (to >= level)).then(|| {
                [
                    area.x + at(0) / columns as f64 * area.width,
                    area.bottom() - at(1) / rows as f64 * area.height,
                ]
            })
        };
        for (i, j) in (0..columns).flat_map(|i| (0..rows).map(move |j| (i, j))) {
            let corners = [[i, j], [i + 1, j], [i + 1, j + 1], [i, j + 1]];
            let crossings: Vec<Point> =
                (0..4).map(|k| (corners[k], corners[(k + 1) % 4])).filter_map(crossing).collect();
            crossings.chunks(2).for_each(|line| path.add(line.iter().copied()));
        }
        path
    }
}
