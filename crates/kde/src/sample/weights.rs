//! Weights, scaled so that the formulas for repeated rows hold for both kinds.

use cairnstat_linalg_core::{Error, ErrorKind, Place, Result, stats};

cairnstat_linalg_core::choice! {
    /// What weights mean. It decides the size of the sample, and so an automatic bandwidth.
    pub enum WeightKind {
        /// Each row was observed this many times. The size is their sum.
        Counts,
        /// Only their ratios matter. The size is Kish's, `(sum w)^2 / sum w^2`.
        Relative,
    }
}

/// The positive weights of some rows.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Weights {
    pub(crate) kind: WeightKind,
    /// They sum to `size`.
    pub(crate) values: Vec<f64>,
    pub(crate) size: f64,
    /// The row that each belongs to.
    pub(crate) rows: Vec<usize>,
}

impl Weights {
    pub(crate) fn new(given: &[f64], n: usize, kind: WeightKind) -> Result<Self> {
        if given.len() != n {
            return Err(Error::setting(
                "weights",
                format!("there are {} for {n} rows", given.len()),
                "give each row one",
            ));
        }
        let is_count = |weight: f64| weight.fract() == 0.0 && weight < 1e30;
        if let Some(at) = given.iter().position(|&weight| {
            !(0.0..f64::INFINITY).contains(&weight)
                || (kind == WeightKind::Counts && !is_count(weight))
        }) {
            let remedy = if given[at] > 0.0 && given[at].is_finite() {
                "counts are whole numbers, so set `weight_kind` to relative"
            } else {
                "give a finite weight of 0 or more"
            };
            return Err(Error::new(
                ErrorKind::OutOfRange,
                Place::Row(at),
                format!("the weight is {}", given[at]),
                remedy,
            ));
        }
        let (rows, mut values): (Vec<usize>, Vec<f64>) =
            given.iter().copied().enumerate().filter(|&(_, weight)| weight > 0.0).unzip();
        if rows.is_empty() {
            return Err(Error::setting(
                "weights",
                "they sum to 0, since every weight is zero",
                "give some row a positive weight",
            ));
        }
        if kind == WeightKind::Relative {
            stats::normalise(&mut values);
            let sum = stats::sum_of(&values, |weight| weight);
            values.iter_mut().for_each(|weight| *weight *= sum);
        }
        Ok(Self { kind, size: stats::sum_of(&values, |weight| weight), values, rows })
    }
}
