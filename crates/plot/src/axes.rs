//! Scales from data to pixels, and their ticks.

use cairnstat_linalg_core::stats::round_ticks;

use crate::canvas::{Canvas, HEADING, LABEL, Point, Rect};
use crate::colour::MUTED;
use crate::text::{self, significant};

/// Room at the left of a plotting area for its ticks and title.
pub(crate) const LEFT_MARGIN: f64 = 74.0;

/// A range of data values.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Scale {
    pub(crate) low: f64,
    pub(crate) high: f64,
    pub(crate) logarithmic: bool,
}

impl Scale {
    /// From `low` to `high`, widened if they are equal.
    pub(crate) fn new(low: f64, high: f64) -> Self {
        let room = if high > low {
            0.0
        } else if low == 0.0 {
            1.0
        } else {
            low.abs() / 10.0
        };
        Self { low: low - room, high: high + room, logarithmic: false }
    }

    pub(crate) fn covering(values: impl IntoIterator<Item = f64>) -> Self {
        let (low, high) = values
            .into_iter()
            .fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), x| (low.min(x), high.max(x)));
        if low <= high { Self::new(low, high) } else { Self::new(0.0, 1.0) }
    }

    pub(crate) fn length(self) -> f64 {
        self.high - self.low
    }

    /// The same centre, with another length.
    pub(crate) fn resized(self, length: f64) -> Self {
        let middle = self.low.midpoint(self.high);
        Self::new(middle - length / 2.0, middle + length / 2.0)
    }

    /// How far along the range `value` is, from 0 to 1.
    pub(crate) fn share(self, value: f64) -> f64 {
        let share = if self.logarithmic {
            (value / self.low).ln() / (self.high / self.low).ln()
        } else {
            (value - self.low) / self.length()
        };
        if share.is_nan() { 0.0 } else { share.clamp(0.0, 1.0) }
    }

    /// About `count` round values, with their labels.
    pub(crate) fn ticks(self, count: usize) -> Vec<(f64, String)> {
        if self.logarithmic {
            let (first, last) = (self.low.log10().ceil() as i32, self.high.log10().floor() as i32);
            let powers =
                (first..=last).rev().step_by(((last - first) as usize).div_ceil(count).max(1));
            return powers
                .map(|power| (10f64.powi(power), significant(10f64.powi(power), 1)))
                .collect();
        }
        let ticks = round_ticks(self.low, self.high, count);
        let mut labels: Vec<String> = ticks.iter().map(|&tick| significant(tick, 15)).collect();
        // The same decimals on every tick, as a printed table would have.
        if !labels.iter().any(|label| label.contains('e')) {
            let decimals = labels
                .iter()
                .filter_map(|label| label.split_once('.'))
                .map(|(_, fraction)| fraction.len())
                .max();
            labels = ticks.iter().map(|tick| format!("{tick:.*}", decimals.unwrap_or(0))).collect();
        }
        ticks.into_iter().zip(labels.iter().map(|label| label.replace('-', "\u{2212}"))).collect()
    }
}

/// A plotting area with its two scales.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Axes {
    pub(crate) area: Rect,
    pub(crate) x: Scale,
    pub(crate) y: Scale,
}

impl Axes {
    pub(crate) fn at(&self, [x, y]: [f64; 2]) -> Point {
        [
            self.area.x + self.x.share(x) * self.area.width,
            self.area.bottom() - self.y.share(y) * self.area.height,
        ]
    }

    /// Draws the frame and both axes.
    pub(crate) fn draw(&self, canvas: &mut Canvas, x_title: &str, y_title: &str) {
        canvas.frame(self.area);
        self.draw_x(canvas, x_title);
        self.draw_y(canvas, y_title);
    }

    pub(crate) fn draw_x(&self, canvas: &mut Canvas, title: &str) {
        let (area, bottom) = (self.area, self.area.bottom());
        let ticks = self.x.ticks((area.width / 85.0).max(2.0) as usize);
        let mut free_from = f64::NEG_INFINITY;
        for (tick, label) in ticks {
            let ([x, _], half) =
                (self.at([tick, self.y.low]), text::width(&label, LABEL.size) / 2.0);
            canvas.line([x, bottom], [x, bottom + 4.0], MUTED, 0.8);
            if x - half > free_from {
                canvas.text([x, bottom + 13.0], &label, LABEL.centred());
                free_from = x + half + 6.0;
            }
        }
        canvas.text(
            [area.x + area.width / 2.0, bottom + 33.0],
            &text::shortened(title, HEADING.size, area.width + 30.0),
            HEADING.centred(),
        );
    }

    pub(crate) fn draw_y(&self, canvas: &mut Canvas, title: &str) {
        let (area, ticks) = (self.area, self.y.ticks((self.area.height / 70.0).max(3.0) as usize));
        let widest =
            ticks.iter().map(|(_, label)| text::width(label, LABEL.size)).fold(0.0, f64::max);
        // Labels too long for the margin are set smaller, not cut.
        let style = LABEL.sized(LABEL.size * ((LEFT_MARGIN - 26.0) / widest).min(1.0)).ending();
        for (tick, label) in ticks {
            let [_, y] = self.at([self.x.low, tick]);
            canvas.line([area.x - 4.0, y], [area.x, y], MUTED, 0.8);
            canvas.text([area.x - 7.0, y], &label, style);
        }
        let x = area.x - (widest + 20.0).min(LEFT_MARGIN - 7.0);
        canvas.text(
            [x, area.y + area.height / 2.0],
            &text::shortened(title, HEADING.size, area.height + 30.0),
            HEADING.centred().upright(),
        );
    }
}
