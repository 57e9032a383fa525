//! Checked values, and what a bandwidth rule needs to know about them.

pub(crate) mod order;
pub(crate) mod rounding;
mod sorted;
pub(crate) mod ties;
mod weights;

use std::borrow::Cow;
use std::sync::Arc;

use cairnstat_linalg_core::{
    Control, Error, ErrorKind, Place, Result, ensure_values, parallel, stats,
};

use self::order::Quantile;
pub(crate) use self::sorted::Sorted;
use self::ties::Tie;
pub use self::weights::WeightKind;
pub(crate) use self::weights::{Rows, Weights};
use crate::bandwidth::piles::Excess;
use crate::bandwidth::{Source, Spread};
use crate::gauss::cells::Cells;

/// At least one finite value, with or without weights.
///
/// ```
/// use cairnstat_kde::{Sample, WeightKind};
///
/// let repeated = Sample::new(&[1.0, 1.0, 4.0])?;
/// let counted = Sample::weighted(&[1.0, 4.0], &[2.0, 1.0], WeightKind::Counts)?;
/// assert_eq!(counted.mean_and_deviation(), repeated.mean_and_deviation());
/// # Ok::<(), cairnstat_kde::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Sample<'a> {
    values: Cow<'a, [f64]>,
    weights: Option<Arc<Weights>>,
    least: f64,
    greatest: f64,
}

impl<'a> Sample<'a> {
    /// Checks `values`, borrowed or owned, in one pass and without a copy.
    ///
    /// # Errors
    ///
    /// If there are none, one is not finite, or their range overflows.
    pub fn new(values: impl Into<Cow<'a, [f64]>>) -> Result<Self> {
        let values = values.into();
        if values.is_empty() {
            return Err(Error::shape("there are no values", "supply at least one"));
        }
        let (least, greatest) = stats::finite_range(&values)
            .map_err(|at| Error::not_finite(Place::Row(at), values[at]))?;
        if !(greatest - least).is_finite() {
            return Err(Error::overflow("the range of the values"));
        }
        // Which of 0 and -0 is the lesser depends on the processor. Adding 0 leaves only one.
        Ok(Self { values, weights: None, least: least + 0.0, greatest: greatest + 0.0 })
    }

    /// Checks an ndarray view, and copies it unless its values lie in order, one after another.
    ///
    /// ```
    /// use cairnstat_kde::{Sample, ndarray::array};
    ///
    /// let table = array![[1.0, 10.0], [2.0, 20.0]];
    /// assert_eq!(Sample::from_ndarray(table.column(1))?.values(), [10.0, 20.0]);
    /// # Ok::<(), cairnstat_kde::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`new`](Self::new), and if the copy would not fit in memory.
    #[cfg(feature = "ndarray")]
    pub fn from_ndarray(array: ndarray::ArrayView1<'a, f64>) -> Result<Self> {
        if let Some(values) = array.to_slice() {
            return Self::new(values);
        }
        ensure_values(array.len(), 1, "a copy of the values")?;
        Self::new(array.to_vec())
    }

    /// [`from_ndarray`](Self::from_ndarray) for `f32` values, which are copied exactly.
    #[cfg(feature = "ndarray")]
    pub fn from_ndarray_f32(array: ndarray::ArrayView1<f32>) -> Result<Self> {
        ensure_values(array.len(), 1, "the values as 64-bit numbers")?;
        Self::new(array.iter().copied().map(f64::from).collect::<Vec<_>>())
    }

    /// Checks `values` and their `weights`. A row of weight 0 is as if it were not there.
    ///
    /// # Errors
    ///
    /// As [`new`](Self::new), and unless each value has one finite weight of 0 or more, some weight is
    /// positive, and counts are whole.
    pub fn weighted(
        values: impl Into<Cow<'a, [f64]>>,
        weights: &[f64],
        kind: WeightKind,
    ) -> Result<Self> {
        let all = Self::new(values)?;
        let weights = Weights::new(weights, all.values.len(), kind)?;
        let kept = match &weights.rows {
            Some(rows) => Self::new(rows.iter().map(|&row| all.values[row]).collect::<Vec<_>>())?,
            None => all,
        };
        Ok(Self { weights: Some(Arc::new(weights)), ..kept })
    }

    /// The values, without any of weight 0.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// The values' weights, scaled to sum to the [`size`](Self::size).
    pub fn weights(&self) -> Option<&[f64]> {
        self.weights.as_ref().map(|weights| &weights.values[..])
    }

    /// The number of values; with weights, as their [`WeightKind`] defines it.
    pub fn size(&self) -> f64 {
        self.weights.as_ref().map_or(self.values.len() as f64, |weights| weights.size)
    }

    /// The least and the greatest value.
    pub fn range(&self) -> (f64, f64) {
        (self.least, self.greatest)
    }

    /// The same sample, no longer borrowed.
    pub fn into_owned(self) -> Sample<'static> {
        Sample { values: self.values.into_owned().into(), ..self }
    }

    /// The logarithms of the ratios of consecutive values, which are prices, oldest first.
    ///
    /// # Errors
    ///
    /// Unless there are two or more prices, all positive and without weights.
    pub fn log_returns(&self) -> Result<Sample<'static>> {
        if self.weights.is_some() {
            return Err(Error::setting("weights", "prices cannot have them", "weight the returns"));
        }
        let remedy = "correct it, or do not take log returns if these are returns already";
        self.require_each(|price| price > 0.0, "is not a positive price", remedy)?;
        if self.values.len() < 2 {
            return Err(Error::shape("one price makes no return", "supply at least 2"));
        }
        ensure_values(self.values.len(), 2, "the returns")?;
        Sample::new(self.values.windows(2).map(|pair| (pair[1] / pair[0]).ln()).collect::<Vec<_>>())
    }

    /// The values less their mean, over their standard deviation.
    ///
    /// # Errors
    ///
    /// If the values are constant.
    pub fn standardized(&self) -> Result<Sample<'static>> {
        require_variation(self.range(), "they cannot be standardised")?;
        let (mean, deviation) = self.mean_and_deviation();
        self.mapped(|value| (value - mean) / deviation)
    }

    /// The mean, and the standard deviation with `n - 1`, which is 0 for a single value.
    pub fn mean_and_deviation(&self) -> (f64, f64) {
        let n = self.size();
        let scale = stats::unit_scale(self.greatest - self.least);
        let first = self.values[0];
        let mean = first + self.sum(|value| (value - first) * scale) / n / scale;
        // The mean is rounded, which shows when the offset is huge. The second sum corrects for it.
        let rounded_coarsely = mean.abs() > 1e4 * (self.greatest - self.least) / n.sqrt();
        let excess = if rounded_coarsely {
            self.sum(|value| (value - mean) * scale).powi(2) / n
        } else {
            0.0
        };
        let squares = self.sum(|value| ((value - mean) * scale).powi(2)) - excess;
        (mean, if n > 1.0 { (squares.max(0.0) / (n - 1.0)).sqrt() / scale } else { 0.0 })
    }

    /// The same weights on a function of the values.
    pub(crate) fn mapped(&self, function: impl Fn(f64) -> f64) -> Result<Sample<'static>> {
        ensure_values(self.values.len(), 2, "the transformed values")?;
        Ok(Sample {
            weights: self.weights.clone(),
            ..Sample::new(self.values.iter().map(|&value| function(value)).collect::<Vec<_>>())?
        })
    }

    /// The weighted sum of `term` over the values.
    pub(crate) fn sum(&self, term: impl Fn(f64) -> f64 + Sync) -> f64 {
        let sums = parallel::map(
            self.values.len() / 4,
            parallel::ranges(self.values.len(), 1 << 16),
            |piece| match self.weights() {
                Some(weights) => piece.map(|i| weights[i] * term(self.values[i])).sum(),
                None => stats::sum_of(&self.values[piece], &term),
            },
        );
        sums.into_iter().sum()
    }

    /// Fails, naming the row, at the first value that is not `allowed`.
    pub(crate) fn require_each(
        &self,
        allowed: impl Fn(f64) -> bool,
        problem: &str,
        remedy: &str,
    ) -> Result<()> {
        let Some(at) = self.values.iter().position(|&value| !allowed(value)) else { return Ok(()) };
        let row = self
            .weights
            .as_ref()
            .and_then(|weights| weights.rows.as_ref())
            .map_or(at, |rows| rows[at]);
        Err(Error::new(
            ErrorKind::OutOfRange,
            Place::Row(row),
            format!("{} {problem}", self.values[at]),
            remedy,
        ))
    }

    /// The weight of one observation of `value`.
    pub(crate) fn unit_weight_at(&self, value: f64) -> f64 {
        let relative = self.weights.as_ref().filter(|weights| weights.kind == WeightKind::Relative);
        relative.map_or(1.0, |weights| {
            let equal =
                self.values.iter().zip(&weights.values).filter(|&(&other, _)| other == value);
            equal.map(|(_, &weight)| weight).fold(f64::INFINITY, f64::min)
        })
    }

    /// The weights, with these `halves` taken from a row at the least value and from one at the greatest.
    pub(crate) fn weights_less(&self, halves: [f64; 2]) -> Vec<f64> {
        let mut weights =
            self.weights().map_or_else(|| vec![1.0; self.values.len()], <[f64]>::to_vec);
        for (end, half) in <[f64; 2]>::from(self.range()).into_iter().zip(halves) {
            let row = self.values.iter().position(|&value| value == end);
            weights[row.expect("a value at each end")] -= half;
        }
        weights
    }

    /// The lower and upper quartile, interpolated as R's default are.
    fn quartiles(&self, control: &Control) -> Result<[Quantile; 2]> {
        if self.weights.is_none() {
            return Ok(order::quartiles(&self.values));
        }
        let found = Sorted::new(self, control)?
            .at_ranks([0.25, 0.75].into_iter().map(|share| share * (self.size() - 1.0)));
        Ok([found[0], found[1]])
    }

    /// About `size` of the values, picked in proportion to any weights.
    pub(crate) fn picks(&self, size: usize) -> Cow<'_, [f64]> {
        match self.weights() {
            Some(weights) => {
                let size = size.min(self.size().ceil() as usize);
                order::weighted_subsample(&self.values, weights, self.size(), size).into()
            }
            None => order::subsample(&self.values, size),
        }
    }
}

/// Fails if the values in `range` are all equal, up to rounding. `consequence` says why that matters.
pub(crate) fn require_variation((least, greatest): (f64, f64), consequence: &str) -> Result<()> {
    if !stats::is_rounding_noise(greatest - least, greatest.abs()) {
        return Ok(());
    }
    let problem = format!("the data are constant (every value is {greatest}), so {consequence}");
    Err(Error::new(ErrorKind::Degenerate, Place::Input, problem, "supply values that differ"))
}

impl Source for Sample<'_> {
    fn size(&self) -> f64 {
        Self::size(self)
    }

    fn range(&self) -> (f64, f64) {
        (self.least, self.greatest)
    }

    fn spread(&self, control: &Control) -> Result<Spread> {
        Ok(Spread::new(self.size(), self.mean_and_deviation().1, self.quartiles(control)?))
    }

    fn sorted_subsample(&self, control: &Control) -> Result<Vec<f64>> {
        if self.weights.as_ref().is_none_or(|weights| weights.kind == WeightKind::Relative) {
            return Ok(order::sorted_subsample(&self.values, rounding::SUBSAMPLE));
        }
        let values = Sorted::new(self, control)?.at_ranks(rounding::ranks(self.size()));
        Ok(values.into_iter().map(|quantile| quantile.base).collect())
    }

    fn ties(
        &self,
        share: f64,
        is_suspect: &dyn Fn(&[f64]) -> bool,
        control: &Control,
    ) -> Result<Vec<Tie>> {
        // The lightest pile is picked 10 times for the first look, and 40 for the second.
        let size = (10.0 / share) as usize;
        if !ties::are_likely(&self.picks(size), size) {
            return Ok(Vec::new());
        }
        let mut picks = self.picks(4 * size).into_owned();
        picks.sort_unstable_by(f64::total_cmp);
        if !is_suspect(&picks) {
            return Ok(Vec::new());
        }
        let sorted = Sorted::new(self, control)?;
        let mut found =
            ties::among(&sorted.values, |i| sorted.weight(i), ties::LEAST_SHARE * self.size());
        if self.weights.as_ref().is_some_and(|weights| weights.kind == WeightKind::Relative) {
            // One row is one observation, however heavy.
            let second = |tie: &Tie| sorted.values.partition_point(|&x| x < tie.value) + 1;
            found.retain(|tie| sorted.values.get(second(tie)) == Some(&tie.value));
        }
        Ok(found)
    }

    fn without(&self, excess: &[Excess]) -> Result<Box<dyn Source>> {
        ensure_values(self.values.len(), 2, "the values besides the piles")?;
        let mut kept: Vec<f64> = excess.iter().map(|pile| pile.kept).collect();
        let mut values = Vec::with_capacity(self.values.len());
        let mut weights = Vec::new();
        for (i, &value) in self.values.iter().enumerate() {
            let mut weight = self.weights().map_or(1.0, |weights| weights[i]);
            let pile = excess.partition_point(|pile| pile.greatest < value);
            if excess.get(pile).is_some_and(|pile| pile.least <= value) {
                weight = weight.min(kept[pile]);
                kept[pile] -= weight;
            }
            if weight > 0.0 {
                values.push(value);
                weights.extend(self.weights.is_some().then_some(weight));
            }
        }
        Ok(Box::new(match &self.weights {
            Some(own) => Sample::weighted(values, &weights, own.kind)?,
            None => Sample::new(values)?,
        }))
    }

    fn cells(&self, exponent: i32, control: &Control) -> Result<Cells> {
        Cells::new(&self.values, self.weights(), exponent, control)
    }
}

/// Lends a sample to a function that can also keep it.
impl<'a> From<&'a Sample<'_>> for Sample<'a> {
    fn from(sample: &'a Sample<'_>) -> Self {
        Self { values: Cow::Borrowed(&sample.values), weights: sample.weights.clone(), ..*sample }
    }
}
