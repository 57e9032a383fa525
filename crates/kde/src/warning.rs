//! What a user should know about a bandwidth or a curve.

use std::fmt;

use cairnstat_linalg_core::list;
use serde::{Deserialize, Serialize};

use crate::{Pile, Rule};

/// A result is valid, but may not be what the user had in mind.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum DensityWarning {
    /// The data are too tied or too coarsely rounded for the rule, so Silverman's was used.
    FellBackToSilverman {
        /// The rule that was asked for.
        asked: Rule,
    },
    /// Some values occur far more often than their neighbours, as zeros and caps do.
    PiledUp {
        /// Those values, heaviest first.
        piles: Vec<Pile>,
        /// Whether the bandwidth was chosen from the other values. Where those are too few, it is
        /// from the spread of all.
        set_aside: bool,
        /// The column, in a density of several.
        column: Option<usize>,
    },
    /// The curve's points are too far apart to show the density's shape. Each value is still right.
    CoarseCurve {
        /// The area under the straight lines between the points.
        area: f64,
    },
}

impl fmt::Display for DensityWarning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::FellBackToSilverman { asked } => write!(
                f,
                "the {asked} bandwidth has no usable solution, because the values are too few, tied or coarsely rounded; Silverman's rule was used"
            ),
            Self::PiledUp { piles, set_aside, .. } => {
                let pile = |Pile { value, share }: &Pile| {
                    let is_plain = *value == 0.0 || (1e-5..1e16).contains(&value.abs());
                    let value = if is_plain { value.to_string() } else { format!("{value:e}") };
                    format!("{:.1}% at {value}", 100.0 * share)
                };
                let source =
                    if *set_aside { "the other values" } else { "the spread of all the values" };
                write!(
                    f,
                    "equal values pile up: {}; the density shows each pile as a peak, and the bandwidth comes from {source}",
                    list(piles.iter().map(pile), ", ")
                )
            }
            Self::CoarseCurve { area } => write!(
                f,
                "the points are too far apart for the bandwidth: the area under them is {area:.4}, not 1"
            ),
        }
    }
}
