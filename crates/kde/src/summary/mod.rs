//! A sample of any size, reduced to a bounded number of cells.

mod reduced;
mod stored;

use std::borrow::Cow;

use cairnstat_linalg_core::{Control, Error, Result};

use self::reduced::Reduced;
use crate::bandwidth::{self, Source};
use crate::gauss::cells;
use crate::sample::order;
use crate::{Bandwidth, Boundary, DensityOptions, Estimate, Family, Fit, Rule, Sample};

/// Values reduced at a time, which bounds the cells that they can add.
const SLICE: usize = 1 << 18;
/// Values are kept as they are until there are this many, enough to judge their scale.
const FEWEST: usize = 4096;
/// Cells to the width of a typical group of values. That resolves the bandwidth of 1e12 normal values.
const CELLS_PER_WIDTH: f64 = 512.0;

/// Takes values in chunks, merges with other summaries, and gives their bandwidth and density
/// without them. It holds at most 28 MB, however many values it has seen.
///
/// At a given bandwidth its density is within `1e-8 / bandwidth` of the in-memory one. Its quartiles
/// are interpolated within a cell, from the cell's mean and variance, so they and the bandwidth rules
/// are off by at most a cell's width: about 1/500 of the data's spread, and usually far less. A
/// bandwidth narrower than a cell is an error.
///
/// Serde stores its cells and its commonest repeated values, and never the list of values. It does not
/// anonymise: a value that is alone in its cell can be read back, as every value of a short summary can.
///
/// ```
/// use cairnstat_kde::{DensityOptions, Summary};
///
/// let mut first = Summary::default();
/// let mut second = Summary::default();
/// first.add(&[1.0, 2.5, 3.0])?;
/// second.add(&[4.0, 7.0])?;
/// first.merge(&second)?;
/// assert!((first.density(&DensityOptions::default())?.curve()?.area() - 1.0).abs() < 1e-3);
/// # Ok::<(), cairnstat_kde::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Summary {
    /// Values that are not in the cells yet.
    pending: Vec<f64>,
    reduced: Option<Reduced>,
}

impl Summary {
    /// The number of values seen.
    pub fn count(&self) -> u64 {
        self.pending.len() as u64 + self.reduced.as_ref().map_or(0, |reduced| reduced.count)
    }

    /// Takes in more values, in time linear in their number.
    ///
    /// # Errors
    ///
    /// If one is not finite, and then none is taken; or if the range of all the values overflows.
    pub fn add(&mut self, values: &[f64]) -> Result<()> {
        self.add_with(values, &Control::default())
    }

    /// [`add`](Self::add) with cancellation, after which none is taken either.
    pub fn add_with(&mut self, values: &[f64], control: &Control) -> Result<()> {
        if !values.is_empty() {
            Sample::new(values)?;
        }
        let before = (values.len() > SLICE).then(|| self.clone());
        for (k, slice) in values.chunks(SLICE).enumerate() {
            let step = control.step("the summary", k * SLICE, values.len());
            if let Err(error) = step.and_then(|()| self.add_slice(slice, control)) {
                *self = before.unwrap_or_else(|| std::mem::take(self));
                return Err(error);
            }
        }
        Ok(())
    }

    fn add_slice(&mut self, slice: &[f64], control: &Control) -> Result<()> {
        // A slice is quick, and is taken whole or not at all.
        let control = &Control::default().at_level(control.level());
        if slice.len() >= SLICE / 4 {
            return self.reduce(slice, control);
        }
        self.pending.extend_from_slice(slice);
        // Reducing costs a pass over the cells, so wait for about as many values.
        let cells = self.reduced.as_ref().map_or(0, |reduced| reduced.cells.keys.len());
        if self.pending.len() >= cells.max(FEWEST) {
            let pending = std::mem::take(&mut self.pending);
            self.reduce(&pending, control)?;
        }
        Ok(())
    }

    /// Takes in all that `other` has seen. The time goes by the cells, and not the values.
    ///
    /// # Errors
    ///
    /// If the range of all the values overflows.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        if let Some(reduced) = &other.reduced {
            self.absorb(reduced.clone(), &Control::default())?;
        }
        self.add(&other.pending)
    }

    /// Reduces the latest values, which wait as they are until they are many. Do it only last, since a
    /// few values can choose a lattice that is too coarse for later ones.
    pub fn flush(&mut self) -> Result<()> {
        if !self.pending.is_empty() {
            self.reduce(&self.pending.clone(), &Control::default())?;
            self.pending.clear();
        }
        Ok(())
    }

    /// The bandwidth that `rule` gives.
    ///
    /// # Errors
    ///
    /// As [`bandwidth`](crate::bandwidth()), and if there are no values or the cells are too coarse for the rule.
    pub fn bandwidth(&self, rule: Rule) -> Result<Bandwidth> {
        self.bandwidth_with(rule, &Control::default())
    }

    /// [`bandwidth`](Self::bandwidth) with progress and cancellation.
    pub fn bandwidth_with(&self, rule: Rule, control: &Control) -> Result<Bandwidth> {
        self.with_source(control, |source| Ok(bandwidth::choose(source, rule, control)?.0))
    }

    /// The density of all the values.
    ///
    /// # Errors
    ///
    /// As [`density`](crate::density), and if there are no values, the kernel is not Gaussian, the
    /// boundary is a transformation, or the cells are too coarse for the bandwidth.
    pub fn density(&self, options: &DensityOptions) -> Result<Estimate<'static>> {
        self.density_with(options, &Control::default())
    }

    /// [`density`](Self::density) with progress and cancellation.
    pub fn density_with(
        &self,
        options: &DensityOptions,
        control: &Control,
    ) -> Result<Estimate<'static>> {
        if options.boundary == Boundary::Transform {
            return Err(Error::setting(
                "boundary",
                "a summary cannot be transformed",
                "summarise the logarithms, or use another boundary",
            ));
        }
        self.with_source(control, |source| {
            let bounds = options.bounds.resolve(source.range(), options.boundary)?;
            let (least, greatest) = source.range();
            if let Some(outside) = [least, greatest].into_iter().find(|&end| !bounds.contains(end))
            {
                return Err(Error::setting(
                    "bounds",
                    format!("{outside} {}", bounds.excludes()),
                    "widen them",
                ));
            }
            Estimate::fit(source, None, bounds, options, control)
        })
    }

    /// A normal or Laplace distribution with the values' mean and variance.
    ///
    /// # Errors
    ///
    /// For Student's t, or if there are no values or they are constant.
    pub fn fit(&self, family: Family) -> Result<Fit> {
        if let Some(reduced) = self.cells(&Control::default())? {
            return Fit::from_moments(family, reduced.range(), reduced.mean_and_deviation());
        }
        let sample = Sample::new(&self.pending)?;
        Fit::from_moments(family, sample.range(), sample.mean_and_deviation())
    }

    /// Whether all the values still wait as they are.
    fn is_short(&self) -> bool {
        self.reduced.is_none()
    }

    /// The cells with the waiting values in them too, unless there are no values.
    fn all_reduced(&self, control: &Control) -> Result<Option<Cow<'_, Reduced>>> {
        if self.pending.is_empty() {
            return Ok(self.reduced.as_ref().map(Cow::Borrowed));
        }
        let mut whole = Self { pending: Vec::new(), reduced: self.reduced.clone() };
        whole.reduce(&self.pending, control)?;
        Ok(whole.reduced.map(Cow::Owned))
    }

    /// The cells of all the values, unless the summary is short.
    fn cells(&self, control: &Control) -> Result<Option<Cow<'_, Reduced>>> {
        if self.is_short() { Ok(None) } else { self.all_reduced(control) }
    }

    /// Calls `job` with all the values as a source.
    fn with_source<T>(
        &self,
        control: &Control,
        job: impl FnOnce(&dyn Source) -> Result<T>,
    ) -> Result<T> {
        match self.cells(control)? {
            Some(reduced) => job(&*reduced),
            None => job(&Sample::new(&self.pending)?),
        }
    }

    fn reduce(&mut self, values: &[f64], control: &Control) -> Result<()> {
        let (least, greatest) = Sample::new(values)?.range();
        let suggested = suggested_exponent(values, greatest.max(-least));
        let exponent = match &self.reduced {
            None => suggested,
            Some(reduced) if values.len() < FEWEST => reduced.cells.exponent,
            // Values far more spread out than the earlier ones would each take a cell.
            Some(reduced) => reduced.cells.exponent.max(suggested - 20),
        };
        // No key may overflow.
        let exponent = exponent.max(libm::ilogb(greatest.max(-least)).saturating_sub(900));
        self.absorb(Reduced::new(values, (least, greatest), exponent, control)?, control)
    }

    fn absorb(&mut self, new: Reduced, control: &Control) -> Result<()> {
        if self.reduced.as_ref().is_some_and(|old| {
            !(old.greatest.max(new.greatest) - old.least.min(new.least)).is_finite()
        }) {
            return Err(Error::overflow("the range of the values"));
        }
        let whole = match self.reduced.take() {
            Some(old) => old.plus(new, control),
            None => new,
        };
        self.reduced = Some(whole.bounded(control));
        Ok(())
    }
}

/// A lattice that resolves `values`, by how closely they typically lie. Unlike their quartiles, that
/// is not misled by groups that are far apart.
fn suggested_exponent(values: &[f64], magnitude: f64) -> i32 {
    let mut sorted = order::sorted_subsample(values, 256);
    let count = sorted.len();
    sorted.dedup();
    // Tied values need few cells however fine those are, and draw the rules towards narrow pilots.
    let fineness =
        if 4 * sorted.len() < count { 1024.0 * CELLS_PER_WIDTH } else { CELLS_PER_WIDTH };
    // Eight typical spans of a sixteenth of the values stand in for the interquartile range.
    let run = (sorted.len() / 16).max(1);
    let mut spans: Vec<f64> =
        sorted.windows(run + 1).map(|window| window[run] - window[0]).collect();
    spans.sort_unstable_by(f64::total_cmp);
    let width =
        spans.get(spans.len() / 2).map_or(magnitude * f64::EPSILON, |span| 8.0 * span / fineness);
    cells::exponent_for(width).clamp(-1000, 1000)
}
