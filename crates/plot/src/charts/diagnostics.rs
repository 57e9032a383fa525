//! Panels that say how well a map fits.

use crate::Figure;
use crate::axes::{Axes, LEFT_MARGIN, Scale};
use crate::canvas::{Canvas, HEADING, Path, Rect, Shape};
use crate::colour::{self, FAINT, MUTED};
use crate::legend::Legend;
use crate::text::significant;

const AREA: Rect = Rect { x: LEFT_MARGIN, y: 0.0, width: 440.0, height: 240.0 };
/// The most eigenvalues shown from each end of the spectrum.
const MOST_BARS: usize = 20;

/// A scree plot of the `eigenvalues`, greatest first, of which the first `used` are the map's axes.
pub fn scree(eigenvalues: &[f64], used: usize) -> Figure {
    let positive = eigenvalues.iter().take_while(|&&value| value > 0.0).count();
    let (leading, lowest) = (
        &eigenvalues[..positive.min(MOST_BARS)],
        &eigenvalues[positive.max(eigenvalues.len().saturating_sub(MOST_BARS / 4))..],
    );
    let shown: Vec<f64> = [leading, lowest].concat();
    let y = Scale::covering(shown.iter().copied().chain([0.0]));
    let axes = Axes {
        area: AREA,
        x: Scale::new(0.3, shown.len() as f64 + 0.7),
        y: y.resized(1.08 * y.length()),
    };
    let (mut canvas, mut legend) = (Canvas::default(), Legend::beside(AREA));
    let kinds =
        [(colour::group(0), "on the map"), (FAINT, "left out"), (colour::group(1), "negative")];
    let kind = |k: usize| if k >= leading.len() { 2 } else { usize::from(k >= used) };
    for (k, &value) in shown.iter().enumerate() {
        let middle = k as f64 + 1.0;
        let corners = [
            [middle - 0.4, 0.0],
            [middle - 0.4, value],
            [middle + 0.4, value],
            [middle + 0.4, 0.0],
        ];
        canvas.fill(&Path::through(corners.map(|corner| axes.at(corner))), kinds[kind(k)].0, "");
        canvas.hint(axes.at([middle, value]), significant(value, 6));
        if k == 0 || kind(k) != kind(k - 1) {
            legend.marker(&mut canvas, Shape::Square, kinds[kind(k)].0, "none", kinds[kind(k)].1);
        }
    }
    canvas.line(axes.at([axes.x.low, 0.0]), axes.at([axes.x.high, 0.0]), MUTED, 0.8);
    canvas.frame(AREA);
    axes.draw_y(&mut canvas, "Eigenvalue");
    canvas.text(
        [AREA.x + AREA.width / 2.0, AREA.bottom() + 16.0],
        "Axes, greatest first",
        HEADING.centred(),
    );
    let caption = (shown.len() < eigenvalues.len()).then(|| {
        format!(
            "The scree plot shows {} of {} eigenvalues, from both ends.",
            shown.len(),
            eigenvalues.len()
        )
    });
    Figure::new(canvas, Vec::from_iter(caption))
}

/// A Shepard diagram of `pairs`: each one's given distance, its distance on the map, and its
/// disparity, ascending.
pub fn shepard(pairs: &[[f64; 3]]) -> Figure {
    let padded = |scale: Scale| scale.resized(1.08 * scale.length());
    let (x, y) = (
        Scale::covering(pairs.iter().map(|pair| pair[0])),
        Scale::covering(pairs.iter().flat_map(|pair| [pair[1], pair[2]])),
    );
    let axes = Axes { area: AREA, x: padded(x), y: padded(y) };
    let (mut canvas, mut legend, mut dots) =
        (Canvas::default(), Legend::beside(AREA), Path::default());
    for &[given, mapped, _] in pairs {
        dots.add_dot(axes.at([given, mapped]));
        canvas.hint(
            axes.at([given, mapped]),
            format!("given {}, mapped {}", significant(given, 4), significant(mapped, 4)),
        );
    }
    canvas.stroke(
        &dots,
        colour::group(0),
        if pairs.len() > 300 { 2.5 } else { 4.5 },
        r#"stroke-linecap="round" stroke-opacity="0.5""#,
    );
    canvas.stroke(
        &Path::through(pairs.iter().map(|pair| axes.at([pair[0], pair[2]]))),
        colour::group(1),
        1.5,
        "",
    );
    legend.marker(&mut canvas, Shape::Circle, colour::group(0), "white", "a pair of objects");
    legend.line(&mut canvas, colour::group(1), 1.5, "", "fitted disparities");
    axes.draw(&mut canvas, "Given distance", "Distance on the map");
    Figure::new(canvas, Vec::new())
}
