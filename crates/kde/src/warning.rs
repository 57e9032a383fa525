//! What a user should know about a bandwidth or a curve.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Rule;

/// A result is valid, but may not be what the user had in mind.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Warning {
    /// The data are too tied or too coarsely rounded for the rule, so Silverman's was used.
    FellBackToSilverman {
        /// The rule that was asked for.
        asked: Rule,
    },
    /// The curve's points are too far apart to show the density's shape. Each value is still right.
    CoarseCurve {
        /// The area under the straight lines between the points.
        area: f64,
    },
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::FellBackToSilverman { asked } => write!(
                f,
                "the {asked} bandwidth has no usable solution, because the values are too few, tied or coarsely rounded; Silverman's rule was used"
            ),
            Self::CoarseCurve { area } => write!(
                f,
                "the points are too far apart for the bandwidth: the area under them is {area:.4}, not 1"
            ),
        }
    }
}
