//! Draws a bell curve into the SVG file named, or says how large that would be.

use cairnstat_plot::{DensityChart, Line};

fn main() -> std::io::Result<()> {
    let points = (-80..=80)
        .map(|k| f64::from(k) / 20.0)
        .map(|x| [x, 0.3989 * (-x * x / 2.0).exp()])
        .collect();
    let chart = DensityChart {
        variable: "z".into(),
        estimate: Line { name: "normal".into(), points },
        ..DensityChart::default()
    };
    let svg = chart.draw().titled("The standard normal density", "From its formula.").to_svg();
    println!("{} bytes of SVG", svg.len());
    std::env::args_os().nth(1).map_or(Ok(()), |path| std::fs::write(path, svg))
}
