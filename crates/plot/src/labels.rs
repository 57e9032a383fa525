//! Placing labels so that none covers a mark or another label, or leaves the plotting area.

use std::f64::consts::TAU;

use crate::canvas::{Canvas, Point, Rect, Type};
use crate::colour::MUTED;
use crate::text;

const LINE_HEIGHT: f64 = 1.15;
const WIDEST: f64 = 150.0;
/// Coincident points share one label of at most this many lines.
const MOST_LINES: usize = 5;
/// Distances from its mark at which a label is tried. Beyond the first it gets a leader line.
const DISTANCES: [f64; 8] = [3.0, 11.0, 19.0, 29.0, 42.0, 58.0, 78.0, 102.0];
const DIRECTIONS: usize = 24;

struct Label<'a> {
    at: Point,
    radius: f64,
    lines: Vec<(String, Type<'a>)>,
}

/// The labels of one plotting area, and what they must keep clear of.
pub(crate) struct Labels<'a> {
    area: Rect,
    labels: Vec<Label<'a>>,
    marks: Vec<Rect>,
    /// Lines that a label should avoid, but may cover.
    lines: Vec<[Point; 2]>,
}

#[derive(Clone, Copy)]
struct Spot {
    bounds: Rect,
    leader: Option<[Point; 2]>,
}

impl<'a> Labels<'a> {
    pub(crate) fn new(area: Rect) -> Self {
        Self { area, labels: Vec::new(), marks: Vec::new(), lines: Vec::new() }
    }

    pub(crate) fn avoid_line(&mut self, from: Point, to: Point) {
        self.lines.push([from, to]);
    }

    /// Labels the mark of `radius` at `at`. If another is at the same place, it becomes a line of that one.
    pub(crate) fn add(&mut self, at: Point, radius: f64, content: &str, style: Type<'a>) {
        self.marks.push(Rect::around(at, radius));
        let line = (text::shortened(content, style.size, WIDEST), style);
        match self.labels.iter_mut().find(|label| distance(label.at, at) < 2.0) {
            Some(label) => label.lines.push(line),
            None => self.labels.push(Label { at, radius, lines: vec![line] }),
        }
    }

    /// Draws the labels that fit, and returns how many names were left out.
    pub(crate) fn draw(mut self, canvas: &mut Canvas) -> usize {
        let mut left_out = 0;
        for label in self.labels.iter_mut().filter(|label| label.lines.len() > MOST_LINES) {
            let more = label.lines.len() + 1 - MOST_LINES;
            label.lines.truncate(MOST_LINES);
            label.lines[MOST_LINES - 1].0 = format!("and {more} more");
        }
        // The most crowded choose first. A second round lets each move to room that was left over.
        let crowding = |label: &Label| {
            self.marks.iter().filter(|mark| distance([mark.x, mark.y], label.at) < 45.0).count()
                + label.lines.len()
        };
        let mut order: Vec<usize> = (0..self.labels.len()).collect();
        order.sort_by_cached_key(|&k| std::cmp::Reverse(crowding(&self.labels[k])));
        let mut spots = vec![None; self.labels.len()];
        for &k in order.iter().chain(&order) {
            spots[k] = None;
            spots[k] = self.best_spot(&self.labels[k], &spots);
        }
        // A white edge keeps a label readable over a line.
        canvas.body.push_str(
            r#"<g stroke="white" stroke-width="2.5" stroke-linejoin="round" paint-order="stroke">"#,
        );
        for [from, to] in spots.iter().flatten().filter_map(|spot| spot.leader) {
            canvas.line(from, to, MUTED, 0.6);
        }
        for (label, spot) in self.labels.iter().zip(spots) {
            let Some(Spot { bounds, .. }) = spot else {
                left_out += label.lines.len();
                continue;
            };
            // Text is anchored on the side of its point, since its true width is not known.
            let offset = (bounds.x + bounds.width / 2.0 - label.at[0]) / bounds.width;
            let mut y = bounds.y;
            for (content, style) in &label.lines {
                let (x, style) = match offset {
                    ..-0.3 => (bounds.right(), style.ending()),
                    0.3.. => (bounds.x, *style),
                    _ => (bounds.x + bounds.width / 2.0, style.centred()),
                };
                canvas.text([x, y + style.size * LINE_HEIGHT / 2.0], content, style);
                y += style.size * LINE_HEIGHT;
            }
        }
        canvas.body.push_str("</g>\n");
        left_out
    }

    fn best_spot(&self, label: &Label, taken: &[Option<Spot>]) -> Option<Spot> {
        let width = label
            .lines
            .iter()
            .map(|(content, style)| text::width(content, style.size))
            .fold(0.0, f64::max);
        let height: f64 = label.lines.iter().map(|(_, style)| style.size * LINE_HEIGHT).sum();
        let vicinity = Rect::around(
            label.at,
            DISTANCES[DISTANCES.len() - 1] + label.radius + width.max(height),
        );
        let marks: Vec<&Rect> =
            self.marks.iter().filter(|mark| overlap(mark, &vicinity, 0.0)).collect();
        let taken: Vec<&Spot> =
            taken.iter().flatten().filter(|spot| overlap(&spot.bounds, &vicinity, 110.0)).collect();
        let mut best: Option<(f64, Spot)> = None;
        for (away, turn) in
            DISTANCES.into_iter().flat_map(|away| (0..DIRECTIONS).map(move |turn| (away, turn)))
        {
            if best.is_some_and(|(cost, _)| cost < away) {
                break;
            }
            let (sin, cos) = (TAU * turn as f64 / DIRECTIONS as f64).sin_cos();
            let toward = |length: f64| {
                [
                    label.at[0] + (label.radius + length) * cos,
                    label.at[1] - (label.radius + length) * sin,
                ]
            };
            let ([x, y], side) =
                (toward(away), |along: f64| ((2.5 * along).clamp(-1.0, 1.0) - 1.0) / 2.0);
            let bounds =
                Rect::new(x + width * side(cos), y + height * side(-sin * 0.55), width, height);
            let leader = (away > DISTANCES[0]).then(|| [toward(1.0), toward(away - 1.0)]);
            let inside = bounds.x > self.area.x + 2.0
                && bounds.right() < self.area.right() - 2.0
                && bounds.y > self.area.y
                && bounds.bottom() < self.area.bottom();
            let clashes = |other: &&Spot| {
                overlap(&other.bounds, &bounds, 1.5)
                    || leader.is_some_and(|line| crosses(line, &other.bounds))
                    || other.leader.is_some_and(|line| crosses(line, &bounds))
            };
            if !inside
                || marks.iter().any(|mark| overlap(mark, &bounds, 0.0))
                || taken.iter().any(clashes)
            {
                continue;
            }
            let others = marks.iter().filter(|mark| {
                distance([mark.x + mark.width / 2.0, mark.y + mark.height / 2.0], label.at) > 6.0
            });
            // Without a leader, a label next to another mark could be taken for that one's.
            let confusions = others
                .filter(|mark| {
                    leader.map_or(overlap(mark, &bounds, 5.0), |line| crosses(line, mark))
                })
                .count();
            let covered = self.lines.iter().filter(|&&line| crosses(line, &bounds)).count().min(6);
            let cost = away
                + 14.0 * confusions as f64
                + 7.0 * covered as f64
                + if turn % (DIRECTIONS / 4) == 0 { sin.abs() } else { 2.0 };
            if best.is_none_or(|(least, _)| cost < least) {
                best = Some((cost, Spot { bounds, leader }));
            }
        }
        best.map(|(_, spot)| spot)
    }
}

fn distance(a: Point, b: Point) -> f64 {
    (a[0] - b[0]).hypot(a[1] - b[1])
}

fn overlap(a: &Rect, b: &Rect, margin: f64) -> bool {
    a.x < b.right() + margin
        && b.x < a.right() + margin
        && a.y < b.bottom() + margin
        && b.y < a.bottom() + margin
}

/// Whether a line passes through a rectangle: whether its stretches between each pair of sides meet.
fn crosses([from, to]: [Point; 2], rect: &Rect) -> bool {
    let (mut enters, mut leaves) = (0.0f64, 1.0f64);
    for (k, sides) in [[rect.x, rect.right()], [rect.y, rect.bottom()]].into_iter().enumerate() {
        let [a, b] = sides.map(|side| (side - from[k]) / (to[k] - from[k]));
        (enters, leaves) = (enters.max(a.min(b)), leaves.min(a.max(b)));
    }
    enters < leaves
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::canvas::LABEL;

    #[test]
    fn crowded_labels_stay_apart_and_inside() {
        let area = Rect::new(0.0, 0.0, 300.0, 200.0);
        let mut labels = Labels::new(area);
        for k in 0..60 {
            let at = [f64::from(k * 37 % 101) * 2.9 + 3.0, f64::from(k * k % 53) * 1.5 + 3.0];
            labels.add(at, 4.0, &format!("label {k}"), LABEL);
        }
        let mut spots = Vec::new();
        labels.labels.iter().for_each(|label| spots.push(labels.best_spot(label, &spots)));
        let placed: Vec<Rect> = spots.iter().flatten().map(|spot| spot.bounds).collect();
        assert!(placed.len() > 20);
        for (k, bounds) in placed.iter().enumerate() {
            assert!(
                bounds.x >= 0.0
                    && bounds.y >= 0.0
                    && bounds.right() <= 300.0
                    && bounds.bottom() <= 200.0
            );
            assert!(
                !placed[..k].iter().chain(&labels.marks).any(|other| overlap(other, bounds, 0.0))
            );
        }
    }
}
