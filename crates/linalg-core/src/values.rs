//! Numbers in either width.

use std::borrow::Cow;
use std::ops::{Deref, Range};
use std::sync::OnceLock;

/// Numbers that are lent or owned, as `f64` or `f32`.
///
/// They dereference to a slice of `f64`. For `f32` values that makes a widened copy, which is kept.
/// The methods here make none, unless they give out `f64` to keep or change.
#[derive(Clone, Debug)]
pub struct Values<'a>(Width<'a>);

#[derive(Clone, Debug)]
enum Width<'a> {
    Wide(Cow<'a, [f64]>),
    Narrow(Cow<'a, [f32]>, OnceLock<Vec<f64>>),
}

impl<'a> Values<'a> {
    /// Keeps `f32` values as they are.
    pub fn from_f32(values: impl Into<Cow<'a, [f32]>>) -> Self {
        Self(Width::Narrow(values.into(), OnceLock::new()))
    }

    /// The values, if they are `f32`.
    #[inline]
    pub fn as_f32(&self) -> Option<&[f32]> {
        match &self.0 {
            Width::Wide(_) => None,
            Width::Narrow(values, _) => Some(values),
        }
    }

    /// The values, if they are `f64` and only lent.
    pub fn as_lent(&self) -> Option<&'a [f64]> {
        if let Width::Wide(Cow::Borrowed(values)) = self.0 { Some(values) } else { None }
    }

    /// Whether `f32` values have been copied as `f64`.
    #[doc(hidden)]
    pub fn was_widened(&self) -> bool {
        matches!(&self.0, Width::Narrow(_, wide) if wide.get().is_some())
    }

    /// How many there are.
    #[inline]
    pub fn len(&self) -> usize {
        self.as_f32().map_or_else(|| (**self).len(), <[f32]>::len)
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The value at a position.
    #[inline]
    pub fn at(&self, position: usize) -> f64 {
        self.as_f32().map_or_else(|| self[position], |values| values[position].into())
    }

    /// Each value in turn.
    pub fn each(&self) -> impl ExactSizeIterator<Item = f64> + Clone {
        (0..self.len()).map(|position| self.at(position))
    }

    /// The values at some positions.
    pub fn part(&self, positions: Range<usize>) -> Cow<'_, [f64]> {
        match &self.0 {
            Width::Wide(values) => Cow::Borrowed(&values[positions]),
            Width::Narrow(values, _) => widened(&values[positions]).into(),
        }
    }

    /// The values at these positions, in the same width.
    pub fn picked(&self, positions: impl Iterator<Item = usize>) -> Values<'static> {
        match &self.0 {
            Width::Wide(values) => positions.map(|at| values[at]).collect(),
            Width::Narrow(values, _) => {
                Values::from_f32(Vec::from_iter(positions.map(|at| values[at])))
            }
        }
    }

    /// The same values, borrowed.
    pub fn lend(&self) -> Values<'_> {
        self.as_f32().map_or_else(|| (**self).into(), Values::from_f32)
    }

    /// The values as owned `f64`, to change.
    pub fn to_mut(&mut self) -> &mut Vec<f64> {
        if self.as_f32().is_some() {
            *self = std::mem::take(self).into_wide().into();
        }
        match &mut self.0 {
            Width::Wide(values) => values.to_mut(),
            Width::Narrow(..) => unreachable!("they were widened above"),
        }
    }

    /// Gives up the values, as `f64`.
    pub fn into_wide(self) -> Cow<'a, [f64]> {
        match self.0 {
            Width::Wide(values) => values,
            Width::Narrow(values, wide) => {
                wide.into_inner().unwrap_or_else(|| widened(&values)).into()
            }
        }
    }

    /// The same values, no longer borrowed.
    pub fn into_owned(self) -> Values<'static> {
        match self.0 {
            Width::Wide(values) => values.into_owned().into(),
            Width::Narrow(values, _) => Values::from_f32(values.into_owned()),
        }
    }
}

fn widened(values: &[f32]) -> Vec<f64> {
    values.iter().map(|&value| value.into()).collect()
}

impl Deref for Values<'_> {
    type Target = [f64];

    #[inline]
    fn deref(&self) -> &[f64] {
        match &self.0 {
            Width::Wide(values) => values,
            Width::Narrow(values, wide) => wide.get_or_init(|| widened(values)),
        }
    }
}

impl Default for Values<'_> {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl PartialEq for Values<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.each().eq(other.each())
    }
}

impl<'a> From<Cow<'a, [f64]>> for Values<'a> {
    fn from(values: Cow<'a, [f64]>) -> Self {
        Self(Width::Wide(values))
    }
}

impl<'a> From<&'a [f64]> for Values<'a> {
    fn from(values: &'a [f64]) -> Self {
        Cow::Borrowed(values).into()
    }
}

impl From<Vec<f64>> for Values<'_> {
    fn from(values: Vec<f64>) -> Self {
        Cow::<[f64]>::Owned(values).into()
    }
}

impl FromIterator<f64> for Values<'_> {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        Vec::from_iter(values).into()
    }
}
