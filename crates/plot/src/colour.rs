//! Colours.

use colorous::Color;

pub(crate) const INK: &str = "#222222";
pub(crate) const MUTED: &str = "#666666";
pub(crate) const FAINT: &str = "#c8c8c8";

/// Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
const DISTINCT: [&str; 7] =
    ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7f6a00"];

/// The colour of group `k`. They repeat after seven.
pub(crate) fn group(k: usize) -> &'static str {
    DISTINCT[k % DISTINCT.len()]
}

cairnstat_linalg_core::choice! {
    /// The colours of altitudes, from low to high.
    #[derive(Default)]
    #[non_exhaustive]
    pub enum Palette {
        /// Purple through green to yellow, which also reads in grey and with colour blindness.
        #[default]
        Viridis,
        /// Blue, green, yellow, orange and red, as in Huh and Lee's paper.
        Rainbow,
    }
}

impl Palette {
    /// The colour at `share`, from 0 to 1.
    pub(crate) fn at(self, share: f64) -> Color {
        const RAINBOW: [[f64; 3]; 5] = [
            [30., 80., 230.],
            [30., 170., 70.],
            [245., 225., 30.],
            [250., 145., 20.],
            [225., 30., 30.],
        ];
        if self == Self::Viridis {
            return colorous::VIRIDIS.eval_continuous(share);
        }
        let below = ((4.0 * share) as usize).min(3);
        let [r, g, b] = [0, 1, 2].map(|k| {
            (RAINBOW[below][k]
                + (4.0 * share - below as f64) * (RAINBOW[below + 1][k] - RAINBOW[below][k]))
                as u8
        });
        Color { r, g, b }
    }
}

pub(crate) fn hex(colour: Color) -> String {
    format!("#{colour:x}")
}
