//! The interval that a density lives on, and reflection at its ends.

use std::str::FromStr;

use cairnstat_linalg_core::{Error, Result};
use serde::{Deserialize, Serialize};

use crate::sample::require_variation;

cairnstat_linalg_core::choice! {
    /// How a density is kept within its bounds.
    #[derive(Default)]
    #[non_exhaustive]
    pub enum Boundary {
        /// Mirror the mass back (Schuster, 1985). The density is then flat at the bound, which biases one
        /// that slopes there.
        #[default]
        Reflect,
        /// A linear boundary kernel (Jones, 1993), which follows a slope. It is never negative (Jones and
        /// Foster, 1996), and is renormalised.
        Linear,
        /// Estimate on the logarithm of the distance from one bound, or on the logit between two.
        #[strum(to_string = "transform", serialize = "log", serialize = "logit")]
        Transform,
    }
}

/// Where the density must be 0. As text it is `none`, `data`, or `LO,HI`, where an end may be infinite.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Bounds {
    /// Nowhere.
    #[default]
    None,
    /// Outside the least and the greatest value. Each is its own mirror image, so has half weight.
    Data,
    /// Below the first and above the second, where given.
    Given(Option<f64>, Option<f64>),
}

impl Bounds {
    /// Bounds at `lower` and `upper`, either of which may be infinite.
    pub fn new(lower: f64, upper: f64) -> Self {
        Self::Given(
            (lower != f64::NEG_INFINITY).then_some(lower),
            (upper != f64::INFINITY).then_some(upper),
        )
    }

    /// The interval for values that span `range`.
    pub(crate) fn resolve(self, range: (f64, f64), boundary: Boundary) -> Result<Interval> {
        let (lower, upper) = match self {
            Self::None => (f64::NEG_INFINITY, f64::INFINITY),
            Self::Data => require_variation(range, "they give no bounds").map(|()| range)?,
            Self::Given(lower, upper) => {
                (lower.unwrap_or(f64::NEG_INFINITY), upper.unwrap_or(f64::INFINITY))
            }
        };
        if lower.is_nan() || upper.is_nan() || lower >= upper {
            return Err(Error::setting(
                "bounds",
                format!("{lower} is not below {upper}"),
                "give the lower bound first",
            ));
        }
        if upper - lower < 1e-300 {
            return Err(Error::overflow("a density within these bounds"));
        }
        if boundary != Boundary::Reflect && lower.is_infinite() && upper.is_infinite() {
            return Err(Error::setting("boundary", "there are no bounds", "give `bounds` too"));
        }
        Ok(Interval { lower, upper })
    }
}

impl FromStr for Bounds {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let ends = |(lower, upper): (&str, &str)| {
            Some(Self::new(lower.trim().parse().ok()?, upper.trim().parse().ok()?))
        };
        match text.to_ascii_lowercase().as_str() {
            "none" => Ok(Self::None),
            "data" => Ok(Self::Data),
            _ => text.split_once(',').and_then(ends).ok_or_else(|| {
                Error::setting(
                    "bounds",
                    format!("\"{text}\" is not a pair of bounds"),
                    "use the word data, or two numbers such as 0,inf",
                )
            }),
        }
    }
}

/// The closed interval that a density lives on. Its ends may be infinite.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Interval {
    pub(super) lower: f64,
    pub(super) upper: f64,
}

impl Interval {
    pub(super) const ALL: Self = Self { lower: f64::NEG_INFINITY, upper: f64::INFINITY };

    pub(crate) fn contains(&self, x: f64) -> bool {
        (self.lower..=self.upper).contains(&x)
    }

    /// What is wrong with a value that it does not contain.
    pub(crate) fn excludes(&self) -> String {
        format!("is outside the bounds {} to {}", self.lower, self.upper)
    }

    pub(super) fn length(&self) -> f64 {
        self.upper - self.lower
    }

    /// The mirrored copies of the interval, and theirs in turn, that come within `radius` of it.
    pub(super) fn mirrors(self, radius: f64) -> impl Iterator<Item = Mirror> {
        let copies = (radius / self.length()) as u32 + 1;
        let ends = [(self.lower, self.upper), (self.upper, self.lower)]
            .into_iter()
            .filter(|(end, _)| end.is_finite());
        ends.flat_map(move |(end, other_end)| {
            (0..copies).map(move |copy| Mirror { end, other_end, copy })
        })
    }
}

/// One of the copies of an interval that lie beyond its `end`, counted outwards from 0.
#[derive(Clone, Copy)]
pub(super) struct Mirror {
    end: f64,
    other_end: f64,
    copy: u32,
}

impl Mirror {
    pub(super) fn reverses(self) -> bool {
        self.copy.is_multiple_of(2)
    }

    pub(super) fn image(self, x: f64) -> f64 {
        let passed =
            if self.copy == 0 { 0.0 } else { f64::from(self.copy) * (self.end - self.other_end) };
        (self.end + (passed + if self.reverses() { self.end - x } else { x - self.other_end }))
            .clamp(f64::MIN, f64::MAX)
    }
}
