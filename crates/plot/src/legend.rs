//! Keys to colours, shapes and lines, stacked in a column.

use colorous::Color;

use crate::canvas::{Canvas, HEADING, LABEL, NOTE, Path, Point, Rect, Shape};
use crate::colour::MUTED;
use crate::text::shortened;

const WIDEST: f64 = 190.0;
const ROW: f64 = 18.0;

pub(crate) struct Legend {
    /// The left end of the next row.
    at: Point,
}

impl Legend {
    /// A legend at the right of `area`.
    pub(crate) fn beside(area: Rect) -> Self {
        Self { at: [area.right() + 18.0, area.y + 8.0] }
    }

    pub(crate) fn heading(&mut self, canvas: &mut Canvas, text: &str) {
        canvas.text(self.at, &shortened(text, HEADING.size, WIDEST), HEADING);
        self.at[1] += ROW;
    }

    pub(crate) fn note(&mut self, canvas: &mut Canvas, text: &str) {
        canvas.text(self.at, text, NOTE);
        self.at[1] += ROW;
    }

    pub(crate) fn gap(&mut self) {
        self.at[1] += ROW / 2.0;
    }

    pub(crate) fn marker(
        &mut self,
        canvas: &mut Canvas,
        shape: Shape,
        fill: &str,
        edge: &str,
        text: &str,
    ) {
        canvas.marker([self.at[0] + 10.0, self.at[1]], shape, 4.5, fill, edge);
        self.entry(canvas, text);
    }

    pub(crate) fn line(
        &mut self,
        canvas: &mut Canvas,
        colour: &str,
        width: f64,
        attributes: &str,
        text: &str,
    ) {
        canvas.stroke(
            &Path::through([self.at, [self.at[0] + 20.0, self.at[1]]]),
            colour,
            width,
            attributes,
        );
        self.entry(canvas, text);
    }

    fn entry(&mut self, canvas: &mut Canvas, text: &str) {
        canvas.text([self.at[0] + 26.0, self.at[1]], &shortened(text, LABEL.size, WIDEST), LABEL);
        self.at[1] += ROW;
    }

    /// A bar of the colours from share 0 at the bottom to 1, with a label at some shares.
    pub(crate) fn bar(
        &mut self,
        canvas: &mut Canvas,
        height: f64,
        colour: impl Fn(f64) -> Color,
        ticks: &[(f64, String)],
    ) {
        const STEPS: usize = 301;
        let area = Rect::new(self.at[0], self.at[1] - 2.0, 12.0, height);
        canvas.pixels(
            area,
            1,
            &(0..STEPS).rev().map(|k| colour(k as f64 / (STEPS - 1) as f64)).collect::<Vec<_>>(),
        );
        for (share, label) in ticks {
            let y = area.bottom() - share * height;
            canvas.line([area.right(), y], [area.right() + 3.0, y], MUTED, 0.8);
            canvas.text([area.right() + 6.0, y], label, LABEL);
        }
        self.at[1] += height + ROW;
    }
}
