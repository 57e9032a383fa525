//! A finished figure, and its formats.

use cairnstat_linalg_core::parallel;
use resvg::{tiny_skia, usvg};

use crate::canvas::{Canvas, LABEL, NOTE};
use crate::text::{self, escaped};

const MARGIN: f64 = 14.0;
const FONTS: &str = "Helvetica, Arial, 'Liberation Sans', sans-serif";
/// Pixels of a PNG for each of the drawing's, which prints a figure of usual size at about 300 dpi.
const PNG_SCALE: f32 = 2.5;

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
        let mut fonts = usvg::fontdb::Database::new();
        fonts.load_system_fonts();
        let families =
            || fonts.faces().filter_map(|face| face.families.first()).map(|(name, _)| name.clone());
        let Some(family) =
            families().find(|name| name.ends_with(" Sans")).or_else(|| families().next())
        else {
            return Err(std::io::Error::other(
                "the system has no fonts to set a PNG's text in; install one, or write SVG",
            ));
        };
        fonts.set_sans_serif_family(family);
        let fonts = usvg::FontdbResolver::new(|| fonts);
        let resolvers = usvg::Resolvers { font: &fonts, ..usvg::Resolvers::default() };
        let tree = usvg::Tree::from_str(&self.to_svg(), &usvg::Options::default(), &resolvers)
            .map_err(std::io::Error::other)?;
        let [width, height] =
            [tree.size().width(), tree.size().height()].map(|side| (side * PNG_SCALE) as u32);
        let mut pixels =
            tiny_skia::Pixmap::new(width, height).ok_or(std::io::ErrorKind::OutOfMemory)?;
        let band_height = height.div_ceil(2);
        let bands = pixels.data_mut().chunks_mut(4 * width as usize * band_height as usize);
        parallel::map(width as usize * height as usize, bands.zip(0..), |(bytes, band)| {
            let rows = (bytes.len() / 4 / width as usize) as u32;
            let mut pixels =
                tiny_skia::PixmapMut::from_bytes(bytes, width, rows).expect("whole rows");
            let place = tiny_skia::Transform::from_scale(PNG_SCALE, PNG_SCALE)
                .post_translate(0.0, -((band * band_height) as f32));
            resvg::render(&tree, place, &mut pixels);
        });
        // The background is opaque, so the pixels' premultiplied colours are their own.
        let mut image = Vec::new();
        let mut encoder = png::Encoder::new(&mut image, pixels.width(), pixels.height());
        encoder.set_color(png::ColorType::Rgba);
        encoder.set_compression(png::Compression::Fast);
        encoder.set_filter(png::Filter::Up);
        encoder.write_header()?.write_image_data(pixels.data())?;
        Ok(image)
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
