//! The interval that a density lives on, and reflection at its ends.

use std::str::FromStr;

use cairnstat_linalg_core::{Error, ErrorKind, Place, Result};
use serde::{Deserialize, Serialize};

use crate::Sample;

/// Where the density must be 0. As text it is `none`, `data`, or `LO,HI`, where an end may be infinite.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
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

    /// The interval for `sample`, all of whose values must lie in it.
    pub(super) fn resolve(self, sample: &Sample) -> Result<Interval> {
        let (least, greatest) = sample.range();
        let (lower, upper) = match self {
            Self::None => (f64::NEG_INFINITY, f64::INFINITY),
            Self::Data => {
                sample.require_variation("they give no bounds").map(|()| (least, greatest))?
            }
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
        let interval = Interval { lower, upper };
        if least < lower || greatest > upper {
            let at =
                sample.values().iter().position(|&value| !interval.contains(value)).unwrap_or(0);
            let problem =
                format!("{} is outside the bounds {lower} to {upper}", sample.values()[at]);
            return Err(Error::new(
                ErrorKind::OutOfRange,
                Place::Row(at),
                problem,
                "correct it, or widen the bounds",
            ));
        }
        Ok(interval)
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
                    format!("`{text}` is not a pair of bounds"),
                    "use the word data, or two numbers such as 0,inf",
                )
            }),
        }
    }
}

/// The closed interval that a density lives on. Its ends may be infinite.
#[derive(Clone, Copy, Debug)]
pub(super) struct Interval {
    pub(super) lower: f64,
    pub(super) upper: f64,
}

impl Interval {
    pub(super) fn contains(&self, x: f64) -> bool {
        (self.lower..=self.upper).contains(&x)
    }

    pub(super) fn length(&self) -> f64 {
        self.upper - self.lower
    }

    /// The mirror images of `x`, and theirs in turn, that lie within `radius` of the interval.
    ///
    /// The kernel is symmetric, so summing over a target's images equals mirroring all the data.
    pub(super) fn images(self, x: f64, radius: f64) -> impl Iterator<Item = f64> {
        let (to_lower, to_upper) = (x - self.lower, self.upper - x);
        // Going outwards from an end, the images lie alternately that far into each copy of the interval.
        let beyond = move |near: f64, far: f64| {
            let distance = move |k: u32| match k {
                0 => near,
                _ => f64::from(k) * self.length() + if k.is_multiple_of(2) { near } else { far },
            };
            (0..).map(distance).take_while(move |&distance| distance <= radius)
        };
        let below = beyond(to_lower, to_upper).map(move |distance| self.lower - distance);
        below.chain(beyond(to_upper, to_lower).map(move |distance| self.upper + distance))
    }
}
