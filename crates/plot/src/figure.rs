//! A finished figure, and its formats.

use crate::canvas::{Canvas, LABEL, NOTE};
use crate::text::{self, escaped};

const MARGIN: f64 = 14.0;
const FONTS: &str = "Helvetica, Arial, 'Liberation Sans', sans-serif";

/// One or more panels under a title.
#[derive(Clone, Debug)]
pub struct Figure {
    pub(crate) title: String,
    captions: Vec<String>,
    panels: Canvas,
}

impl Figure {
    pub(crate) fn new(panels: Canvas, captions: Vec<String>) -> Self {
        Self { title: String::new(), captions, panels }
    }

    /// The figure with a title, and a line under it that says how it was made.
    #[must_use]
    pub fn titled(mut self, title: &str, method: &str) -> Self {
        self.title = title.into();
        self.captions.insert(0, method.into());
        self
    }

    /// The figure with the panels of another at its right.
    #[must_use]
    pub fn beside(self, other: Self) -> Self {
        let at = [self.panels.extent[0] + 16.0, 0.0];
        self.with(other, at)
    }

    /// The figure with the panels of another below it.
    #[must_use]
    pub fn above(self, other: Self) -> Self {
        let at = [0.0, self.panels.extent[1] + 20.0];
        self.with(other, at)
    }

    fn with(mut self, other: Self, at: [f64; 2]) -> Self {
        self.panels.place(other.panels, at);
        self.captions.extend(other.captions);
        self
    }

    /// The title, captions and panels together, and their SVG element.
    pub(crate) fn compose(&self) -> (Canvas, String) {
        let (mut page, mut y, width) =
            (Canvas::default(), MARGIN, self.panels.extent[0].max(420.0));
        if !self.title.is_empty() {
            page.text(
                [MARGIN, y + 8.0],
                &text::shortened(&self.title, 16.5, width),
                LABEL.sized(15.0).with(r#"font-weight="bold""#),
            );
            y += 22.0;
        }
        for line in self.captions.iter().flat_map(|caption| wrapped(caption, width)) {
            page.text([MARGIN, y + 7.0], &line, NOTE);
            y += 15.0;
        }
        page.place(self.panels.clone(), [MARGIN, y + 12.0]);
        let [width, height] = page.extent.map(|edge| (edge + MARGIN).ceil());
        let svg = format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {width} {height}\" \
             font-family=\"{FONTS}\" role=\"img\">\n<desc>{}</desc>\n<rect width=\"{width}\" height=\"{height}\" fill=\"white\"/>\n{}</svg>\n",
            escaped(&self.title),
            page.body
        );
        (page, svg)
    }

    /// The figure as an SVG document.
    pub fn to_svg(&self) -> String {
        self.compose().1
    }

    /// The figure as a PNG image, set in the system's fonts. Fails if the system has none.
    pub fn to_png(&self) -> std::io::Result<Vec<u8>> {
        crate::svg_to_png(&self.to_svg())
    }
}

fn wrapped(caption: &str, width: f64) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in caption.split_whitespace() {
        match lines.last_mut() {
            Some(line) if text::width(&format!("{line} {word}"), NOTE.size) <= width => {
                *line += &format!(" {word}")
            }
            _ => lines.push(text::shortened(word, NOTE.size, width)),
        }
    }
    lines
}
