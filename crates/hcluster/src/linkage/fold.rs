//! How the distances between the members of two clusters make one gap.

use super::engine::Formula;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fold {
    Least,
    Greatest,
    /// Each member counts by its share of its cluster.
    Mean,
}

impl Fold {
    /// Ward's gap follows from the mean of the squares.
    pub(super) fn of(formula: Formula) -> Self {
        match formula {
            Formula::Complete => Self::Greatest,
            Formula::Average | Formula::Weighted | Formula::Ward => Self::Mean,
        }
    }

    /// The total of no distances.
    #[inline(always)]
    pub(super) fn start(self) -> f64 {
        if self == Self::Least { f64::INFINITY } else { 0.0 }
    }

    #[inline(always)]
    pub(super) fn add(self, total: f64, weight: f64, value: f64) -> f64 {
        match self {
            Self::Least if value < total => value,
            Self::Greatest if value > total => value,
            Self::Least | Self::Greatest => total,
            Self::Mean => total + weight * value,
        }
    }
}
