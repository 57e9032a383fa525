//! Weights, scaled so that the formulas for repeated rows hold for both kinds.

use cairnstat_linalg_core::{Error, ErrorKind, Place, Result, ensure_values, stats};
use rand::RngExt;
use rand_pcg::Pcg64;

cairnstat_linalg_core::choice! {
    /// What weights mean. It decides the size of the sample, and so an automatic bandwidth.
    #[non_exhaustive]
    pub enum WeightKind {
        /// Each row was observed this many times. The size is their sum.
        Counts,
        /// Only their ratios matter. The size is Kish's (1965) effective one, `(sum w)^2 / sum w^2`.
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
    /// The row that each belongs to, if any row was left out.
    pub(crate) rows: Option<Vec<usize>>,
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
        ensure_values(n, 4, "the weights")?;
        let is_count = |weight: f64| weight.fract() == 0.0 && weight < 1e30;
        let least = stats::finite_range(given).map_or(-1.0, |(least, _)| least);
        if (least < 0.0 || kind == WeightKind::Counts)
            && let Some(at) = given.iter().position(|&weight| {
                !(0.0..f64::INFINITY).contains(&weight)
                    || (kind == WeightKind::Counts && !is_count(weight))
            })
        {
            let remedy = if given[at] > 0.0 && given[at].is_finite() {
                "counts are whole numbers, so set `kind` to relative"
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
        let rows = (least == 0.0).then(|| Vec::from_iter((0..n).filter(|&row| given[row] > 0.0)));
        let mut values: Vec<f64> = rows
            .as_ref()
            .map_or_else(|| given.into(), |rows| rows.iter().map(|&row| given[row]).collect());
        if values.is_empty() {
            return Err(Error::setting(
                "weights",
                "they sum to 0, since every weight is zero",
                "give some row a positive weight",
            ));
        }
        if kind == WeightKind::Relative {
            let scale = stats::unit_scale(stats::magnitude(&values));
            let factor = stats::sum_of(&values, |weight| weight * scale)
                / stats::sum_of(&values, |weight| (weight * scale).powi(2));
            for weight in &mut values {
                *weight = *weight * scale * factor;
            }
        }
        Ok(Self { kind, size: stats::sum_of(&values, |weight| weight), values, rows })
    }
}

/// Picks rows at random, in proportion to any weights.
pub(crate) struct Rows {
    n: usize,
    /// The weight up to and including each row. Empty without weights.
    through: Vec<f64>,
}

impl Rows {
    pub(crate) fn new(n: usize, weights: Option<&[f64]>) -> Self {
        let add = |sum: &mut f64, weight: &f64| {
            *sum += weight;
            Some(*sum)
        };
        Self { n, through: weights.unwrap_or_default().iter().scan(0.0, add).collect() }
    }

    pub(crate) fn pick(&self, rng: &mut Pcg64) -> usize {
        let Some(total) = self.through.last() else { return rng.random_range(0..self.n) };
        let mass = total * rng.random::<f64>();
        self.through.partition_point(|&sum| sum <= mass).min(self.n - 1)
    }
}
