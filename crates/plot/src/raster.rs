//! Figures as PNG images.

use cairnstat_linalg_core::parallel;
use resvg::{tiny_skia, usvg};

/// Pixels of a PNG for each of the drawing's, which prints a figure of usual size at about 300 dpi.
const PNG_SCALE: f32 = 2.5;

/// A figure that was saved as SVG, as a PNG image in the system's fonts. Fails if the system has none.
pub fn svg_to_png(svg: &str) -> std::io::Result<Vec<u8>> {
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
    let tree = usvg::Tree::from_str(svg, &usvg::Options::default(), &resolvers)
        .map_err(std::io::Error::other)?;
    let [width, height] =
        [tree.size().width(), tree.size().height()].map(|side| (side * PNG_SCALE) as u32);
    let mut pixels =
        tiny_skia::Pixmap::new(width, height).ok_or(std::io::ErrorKind::OutOfMemory)?;
    let band_height = height.div_ceil(2);
    let bands = pixels.data_mut().chunks_mut(4 * width as usize * band_height as usize);
    parallel::map(width as usize * height as usize, bands.zip(0..), |(bytes, band)| {
        let rows = (bytes.len() / 4 / width as usize) as u32;
        let mut pixels = tiny_skia::PixmapMut::from_bytes(bytes, width, rows).expect("whole rows");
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
