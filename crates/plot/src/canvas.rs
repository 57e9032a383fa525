//! Drawing in SVG. Every piece of a user's text enters through [`Canvas::text`], which escapes it.

use std::fmt::Write;

use base64::Engine;
use colorous::Color;
use serde::Serialize;

use crate::colour::{INK, MUTED};
use crate::text;

/// A position in pixels, from the top left.
pub(crate) type Point = [f64; 2];

#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Rect {
    pub(crate) x: f64,
    pub(crate) y: f64,
    pub(crate) width: f64,
    pub(crate) height: f64,
}

impl Rect {
    pub(crate) fn new(x: f64, y: f64, width: f64, height: f64) -> Self {
        Self { x, y, width, height }
    }

    pub(crate) fn around([x, y]: Point, radius: f64) -> Self {
        Self::new(x - radius, y - radius, 2.0 * radius, 2.0 * radius)
    }

    pub(crate) fn right(&self) -> f64 {
        self.x + self.width
    }

    pub(crate) fn bottom(&self) -> f64 {
        self.y + self.height
    }
}

/// How a piece of text is set.
#[derive(Clone, Copy)]
pub(crate) struct Type<'a> {
    pub(crate) size: f64,
    pub(crate) colour: &'a str,
    pub(crate) attributes: &'static str,
    anchor: &'static str,
    upright: bool,
}

pub(crate) const LABEL: Type =
    Type { size: 11.0, colour: INK, attributes: "", anchor: "start", upright: false };
pub(crate) const NOTE: Type = Type { colour: MUTED, ..LABEL };
pub(crate) const HEADING: Type = Type { size: 12.5, ..LABEL };

impl Type<'_> {
    pub(crate) fn centred(self) -> Self {
        Self { anchor: "middle", ..self }
    }

    pub(crate) fn ending(self) -> Self {
        Self { anchor: "end", ..self }
    }

    /// Reading from the bottom up.
    pub(crate) fn upright(self) -> Self {
        Self { upright: true, ..self }
    }

    pub(crate) const fn with(self, attributes: &'static str) -> Self {
        Self { attributes, ..self }
    }

    pub(crate) fn sized(self, size: f64) -> Self {
        Self { size, ..self }
    }

    pub(crate) fn coloured(self, colour: &str) -> Type<'_> {
        Type {
            colour,
            size: self.size,
            attributes: self.attributes,
            anchor: self.anchor,
            upright: self.upright,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    Circle,
    Square,
    Diamond,
    Up,
    Down,
}

/// The data of an SVG path, to a hundredth of a pixel.
#[derive(Default)]
pub(crate) struct Path(String);

impl Path {
    pub(crate) fn through(points: impl IntoIterator<Item = Point>) -> Self {
        let mut path = Self::default();
        path.add(points);
        path
    }

    /// Adds an unconnected line through `points`.
    pub(crate) fn add(&mut self, points: impl IntoIterator<Item = Point>) {
        for (k, [x, y]) in points.into_iter().enumerate() {
            let _ = write!(self.0, "{}{} {}", if k == 0 { 'M' } else { 'L' }, short(x), short(y));
        }
    }

    /// Adds a point that shows as a dot when stroked.
    pub(crate) fn add_dot(&mut self, at: Point) {
        self.add([at]);
        self.0.push_str("h.01");
    }
}

fn short(value: f64) -> f64 {
    (value * 100.0).round() / 100.0 + 0.0
}

/// A heatmap, as the page's script needs it to say what is under the pointer.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Grid {
    pub(crate) area: Rect,
    pub(crate) names: Vec<String>,
    pub(crate) values: Vec<f32>,
}

/// A drawing that grows to hold what is put on it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Canvas {
    pub(crate) body: String,
    /// The right and bottom edges of everything drawn.
    pub(crate) extent: Point,
    /// What to say when the pointer is near each position.
    pub(crate) hints: Vec<(f64, f64, String)>,
    pub(crate) grids: Vec<Grid>,
}

impl Canvas {
    fn reach(&mut self, x: f64, y: f64) {
        self.extent = [self.extent[0].max(x), self.extent[1].max(y)];
    }

    pub(crate) fn hint(&mut self, [x, y]: Point, text: String) {
        self.hints.push((short(x), short(y), text));
    }

    /// Sets a line of text, centred on `at` across its direction.
    pub(crate) fn text(&mut self, [x, y]: Point, content: &str, style: Type) {
        let Type { size, colour, attributes, anchor, upright } = style;
        let length = text::width(content, size);
        let ahead = length
            * match anchor {
                "start" => 1.0,
                "middle" => 0.5,
                _ => 0.0,
            };
        let position = if upright {
            self.reach(x + size / 2.0, y + length - ahead);
            format!(r#"transform="translate({} {})rotate(-90)""#, short(x + 0.35 * size), short(y))
        } else {
            self.reach(x + ahead, y + size / 2.0);
            format!(r#"x="{}" y="{}""#, short(x), short(y + 0.35 * size))
        };
        let (content, size) = (text::escaped(content), short(size));
        let _ = writeln!(
            self.body,
            r#"<text {position} font-size="{size}" fill="{colour}" text-anchor="{anchor}" {attributes}>{content}</text>"#
        );
    }

    pub(crate) fn stroke(&mut self, path: &Path, colour: &str, width: f64, attributes: &str) {
        if !path.0.is_empty() {
            let _ = writeln!(
                self.body,
                r#"<path d="{}" fill="none" stroke="{colour}" stroke-width="{width}" {attributes}/>"#,
                path.0
            );
        }
    }

    pub(crate) fn line(&mut self, from: Point, to: Point, colour: &str, width: f64) {
        self.stroke(&Path::through([from, to]), colour, width, "");
    }

    pub(crate) fn fill(&mut self, path: &Path, colour: &str, attributes: &str) {
        let _ = writeln!(self.body, r#"<path d="{}Z" fill="{colour}" {attributes}/>"#, path.0);
    }

    pub(crate) fn rect(&mut self, area: Rect, fill: &str, attributes: &str) {
        self.reach(area.right(), area.bottom());
        let corners = [
            [area.x, area.y],
            [area.right(), area.y],
            [area.right(), area.bottom()],
            [area.x, area.bottom()],
        ];
        self.fill(&Path::through(corners), fill, attributes);
    }

    pub(crate) fn frame(&mut self, area: Rect) {
        self.rect(area, "none", &format!(r#"stroke="{MUTED}" stroke-width="0.8""#));
    }

    pub(crate) fn marker(
        &mut self,
        [x, y]: Point,
        shape: Shape,
        radius: f64,
        fill: &str,
        edge: &str,
    ) {
        let corners: &[Point] = match shape {
            Shape::Circle => {
                let (x, y) = (short(x), short(y));
                let _ = writeln!(
                    self.body,
                    r#"<circle cx="{x}" cy="{y}" r="{radius}" fill="{fill}" stroke="{edge}"/>"#
                );
                return;
            }
            Shape::Square => &[[-0.88, -0.88], [0.88, -0.88], [0.88, 0.88], [-0.88, 0.88]],
            Shape::Diamond => &[[0.0, -1.25], [1.25, 0.0], [0.0, 1.25], [-1.25, 0.0]],
            Shape::Up => &[[0.0, -1.25], [1.1, 0.7], [-1.1, 0.7]],
            Shape::Down => &[[0.0, 1.25], [1.1, -0.7], [-1.1, -0.7]],
        };
        self.fill(
            &Path::through(corners.iter().map(|[dx, dy]| [x + radius * dx, y + radius * dy])),
            fill,
            &format!(r#"stroke="{edge}""#),
        );
    }

    /// Fills `area` with a grid of colours, `columns` wide, row after row.
    pub(crate) fn pixels(&mut self, area: Rect, columns: usize, colours: &[Color]) {
        let rows = colours.len() / columns;
        // Some viewers smooth an image whatever it asks for, so small grids are enlarged first.
        let zoom = (360 / rows.max(columns)).max(1);
        let enlarged_row = |row: &[Color]| {
            let cells: Vec<_> = row.iter().map(|colour| colour.as_array().repeat(zoom)).collect();
            cells.concat().repeat(zoom)
        };
        let mut image = Vec::new();
        let mut encoder =
            png::Encoder::new(&mut image, (columns * zoom) as u32, (rows * zoom) as u32);
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_filter(png::Filter::Up);
        let data = colours.chunks(columns).map(enlarged_row).collect::<Vec<_>>().concat();
        encoder
            .write_header()
            .and_then(|mut writer| writer.write_image_data(&data))
            .expect("writing to memory");
        let (image, [x, y, width, height]) = (
            base64::engine::general_purpose::STANDARD.encode(image),
            [area.x, area.y, area.width, area.height].map(short),
        );
        let _ = writeln!(
            self.body,
            r#"<image x="{x}" y="{y}" width="{width}" height="{height}" preserveAspectRatio="none" image-rendering="optimizeSpeed" style="image-rendering:pixelated" href="data:image/png;base64,{image}"/>"#
        );
        self.frame(area);
    }

    /// Draws `other` with its top left at `[dx, dy]`.
    pub(crate) fn place(&mut self, other: Canvas, [dx, dy]: Point) {
        let _ = write!(
            self.body,
            "<g transform=\"translate({} {})\">\n{}</g>\n",
            short(dx),
            short(dy),
            other.body
        );
        self.reach(dx + other.extent[0], dy + other.extent[1]);
        other.hints.into_iter().for_each(|(x, y, text)| self.hint([x + dx, y + dy], text));
        self.grids.extend(other.grids.into_iter().map(|grid| Grid {
            area: Rect { x: grid.area.x + dx, y: grid.area.y + dy, ..grid.area },
            ..grid
        }));
    }
}
