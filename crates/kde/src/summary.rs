//! A sample of any size, reduced to a bounded number of cells.

use std::borrow::Cow;

use cairnstat_linalg_core::stored::{FormatVersion, require};
use cairnstat_linalg_core::{Control, Error, Result, checked_serde, stats};
use serde::{Deserialize, Serialize};

use crate::bandwidth::{self, Source, Spread};
use crate::gauss::cells::{self, Cells};
use crate::sample::{order, rounding};
use crate::{Bandwidth, Boundary, DensityOptions, Estimate, Family, Fit, Rule, Sample};

/// The most cells, of 104 bytes each. Beyond it the lattice is made coarser.
const MOST_CELLS: usize = 1 << 18;
/// Values reduced at a time, which bounds the cells that they can add.
const SLICE: usize = 1 << 18;
/// Values are kept as they are until there are this many, enough to judge their scale.
const FEWEST: usize = 4096;
/// Cells to the width of a typical group of values. That resolves the bandwidth of 1e12 normal values.
const CELLS_PER_WIDTH: f64 = 512.0;

checked_serde! {
    /// Takes values in chunks, merges with other summaries, and gives their bandwidth and density
    /// without them. It holds at most 27 MB, however many values it has seen.
    ///
    /// At a given bandwidth its density is within `1e-8 / bandwidth` of the in-memory one. Its quartiles
    /// are interpolated within a cell, from the cell's mean and variance, so they and the bandwidth rules
    /// are off by at most a cell's width: about 1/500 of the data's spread, and usually far less. A
    /// bandwidth narrower than a cell is an error.
    ///
    /// ```
    /// use cairnstat_kde::{DensityOptions, Summary};
    ///
    /// let (mut first, mut second) = (Summary::default(), Summary::default());
    /// first.add(&[1.0, 2.5, 3.0])?;
    /// second.add(&[4.0, 7.0])?;
    /// first.merge(&second)?;
    /// assert!((first.density(&DensityOptions::default())?.curve()?.area() - 1.0).abs() < 1e-3);
    /// # Ok::<(), cairnstat_kde::Error>(())
    /// ```
    #[derive(Clone, Debug, Default, PartialEq)]
    pub struct Summary {
        format_version: FormatVersion<1>,
        /// Values that are not in the cells yet.
        pending: Vec<f64>,
        reduced: Option<Reduced>,
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Reduced {
    count: u64,
    least: f64,
    greatest: f64,
    cells: Cells,
}

impl Summary {
    fn check(&self) -> Result<()> {
        require(stats::finite_range(&self.pending).is_ok(), "its values must be finite")?;
        let Some(Reduced { count, least, greatest, cells }) = &self.reduced else { return Ok(()) };
        cells.check()?;
        require(
            cells.moments.iter().map(|moments| moments[0]).sum::<f64>() == *count as f64,
            "its cells must hold its count",
        )?;
        let ends = [least, greatest].map(|end| cells::locate(end / cells.width()).0);
        require(
            [cells.keys.first(), cells.keys.last()] == ends.each_ref().map(Some)
                && least <= greatest,
            "its cells must span its range",
        )
    }

    /// The number of values seen.
    pub fn count(&self) -> u64 {
        self.pending.len() as u64 + self.reduced.as_ref().map_or(0, |reduced| reduced.count)
    }

    /// Takes in more values. If one is not finite, none is taken.
    pub fn add(&mut self, values: &[f64]) -> Result<()> {
        if !values.is_empty() {
            Sample::new(values)?;
        }
        for slice in values.chunks(SLICE) {
            if slice.len() >= SLICE / 4 {
                self.reduce(slice)?;
                continue;
            }
            self.pending.extend_from_slice(slice);
            // Reducing costs a pass over the cells, so wait for about as many values.
            if self.pending.len()
                >= self.reduced.as_ref().map_or(0, |reduced| reduced.cells.keys.len()).max(FEWEST)
            {
                let pending = std::mem::take(&mut self.pending);
                self.reduce(&pending)?;
            }
        }
        Ok(())
    }

    /// Takes in all that `other` has seen.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        other.reduced.clone().map_or(Ok(()), |reduced| self.absorb(reduced))?;
        self.add(&other.pending)
    }

    /// Reduces the latest values, which wait as they are until they are many. Do it only last, since a
    /// few values can choose a lattice that is too coarse for later ones.
    pub fn flush(&mut self) -> Result<()> {
        if !self.pending.is_empty() {
            self.reduce(&self.pending.clone())?;
            self.pending.clear();
        }
        Ok(())
    }

    /// The bandwidth that `rule` gives.
    pub fn bandwidth(&self, rule: Rule) -> Result<Bandwidth> {
        self.with_source(|source, _| Ok(bandwidth::choose(source, rule, &Control::default())?.0))
    }

    /// The density. The kernel must be Gaussian, and the boundary not a transformation.
    pub fn density(&self, options: &DensityOptions) -> Result<Estimate<'static>> {
        if options.boundary == Boundary::Transform {
            return Err(Error::setting(
                "boundary",
                "a summary cannot be transformed",
                "summarise the logarithms, or use another boundary",
            ));
        }
        self.with_source(|source, _| {
            let (bounds, (least, greatest)) =
                (options.bounds.resolve(source.range(), options.boundary)?, source.range());
            if let Some(outside) = [least, greatest].into_iter().find(|&end| !bounds.contains(end))
            {
                return Err(Error::setting(
                    "bounds",
                    format!("{outside} {}", bounds.excludes()),
                    "widen them",
                ));
            }
            Estimate::fit(source, None, bounds, options, &Control::default())
        })
    }

    /// A normal or Laplace distribution with the values' mean and variance.
    pub fn fit(&self, family: Family) -> Result<Fit> {
        self.with_source(|source, mean| {
            Fit::from_moments(family, source.range(), mean, source.spread().deviation)
        })
    }

    /// Calls `job` with all the values as a source, and their mean.
    fn with_source<T>(&self, job: impl FnOnce(&dyn Source, f64) -> Result<T>) -> Result<T> {
        let mut whole = Cow::Borrowed(self);
        if self.reduced.is_some() && !self.pending.is_empty() {
            whole.to_mut().flush()?;
        }
        match &whole.reduced {
            Some(reduced) => job(reduced, reduced.mean_and_deviation().0),
            None => Sample::new(&self.pending)
                .and_then(|sample| job(&sample, sample.mean_and_deviation().0)),
        }
    }

    fn reduce(&mut self, values: &[f64]) -> Result<()> {
        let (least, greatest) = Sample::new(values)?.range();
        let suggested = suggested_exponent(values, greatest.max(-least));
        // Values far more spread out than the earlier ones would each take a cell.
        let exponent = self
            .reduced
            .as_ref()
            .map_or(suggested, |reduced| reduced.cells.exponent.max(suggested - 20));
        let exponent = exponent.max(libm::ilogb(greatest.max(-least)).saturating_sub(900));
        self.absorb(Reduced {
            count: values.len() as u64,
            least,
            greatest,
            cells: Cells::new(values, None, exponent, &Control::default())?,
        })
    }

    fn absorb(&mut self, mut new: Reduced) -> Result<()> {
        if self.reduced.as_ref().is_some_and(|old| {
            !(old.greatest.max(new.greatest) - old.least.min(new.least)).is_finite()
        }) {
            return Err(Error::overflow("the range of the values"));
        }
        if let Some(old) = self.reduced.take() {
            let exponent = old.cells.exponent.max(new.cells.exponent);
            let cells = old.cells.coarsened_to(exponent).plus(&new.cells.coarsened_to(exponent));
            new = Reduced {
                count: old.count + new.count,
                least: old.least.min(new.least),
                greatest: old.greatest.max(new.greatest),
                cells,
            };
        }
        while new.cells.keys.len() > MOST_CELLS {
            new.cells = new.cells.coarsened();
        }
        self.reduced = Some(new);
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
    let run = (sorted.len() / 16).max(1);
    let mut spans: Vec<f64> =
        sorted.windows(run + 1).map(|window| window[run] - window[0]).collect();
    spans.sort_unstable_by(f64::total_cmp);
    let width =
        spans.get(spans.len() / 2).map_or(magnitude * f64::EPSILON, |span| 8.0 * span / fineness);
    cells::exponent_for(width).clamp(-1000, 1000)
}

impl Reduced {
    /// Each cell's count, and its values' mean and variance in widths, the mean from the cell's left edge.
    fn contents(&self) -> impl Iterator<Item = (f64, f64, f64, f64)> + Clone {
        let cell = |(&key, m): (&f64, &cells::Moments)| {
            (key, m[0], 0.5 + m[1] / m[0], (m[2] / m[0] - (m[1] / m[0]).powi(2)).max(0.0))
        };
        self.cells.keys.iter().zip(&self.cells.moments).map(cell)
    }

    fn mean_and_deviation(&self) -> (f64, f64) {
        let (n, width) = (self.count as f64, self.cells.width());
        let origin = (self.at_rank(n / 2.0).0 / width).floor();
        let scale = stats::unit_scale(((self.greatest - self.least) / width).max(1.0));
        let shift = self
            .contents()
            .map(|(key, count, mean, _)| count / n * ((key - origin) + mean))
            .sum::<f64>();
        let squares = self.contents().map(|(key, count, mean, variance)| {
            count * ((((key - origin) + mean - shift) * scale).powi(2) + variance * scale * scale)
        });
        (
            (origin + shift) * width,
            (squares.sum::<f64>() / (n - 1.0).max(1.0)).sqrt() / scale * width,
        )
    }

    fn at_rank(&self, rank: f64) -> (f64, f64) {
        self.at_ranks([rank.floor()].into_iter())[0]
    }

    /// The value at each ascending whole rank, as a cell's edge and a part to add. A cell's values are
    /// taken as evenly spread, with their true mean and variance, which is exact where they are equal.
    fn at_ranks(&self, ranks: impl Iterator<Item = f64>) -> Vec<(f64, f64)> {
        let (mut ranks, mut found, mut before, width) =
            (ranks.peekable(), Vec::new(), 0.0, self.cells.width());
        for (key, count, mean, variance) in self.contents() {
            while let Some(rank) = ranks.next_if(|&rank| rank < before + count) {
                let position =
                    mean + (12.0 * variance).sqrt() * ((rank - before + 0.5) / count - 0.5);
                found.push((key * width, position.clamp(0.0, 1.0) * width));
            }
            before += count;
        }
        found
    }
}

impl Source for Reduced {
    fn size(&self) -> f64 {
        self.count as f64
    }

    fn range(&self) -> (f64, f64) {
        (self.least, self.greatest)
    }

    fn spread(&self) -> Spread {
        let quartile = |share: f64| {
            let rank = share * (self.size() - 1.0);
            let ((edge, part), (next_edge, next_part)) =
                (self.at_rank(rank), self.at_rank(rank.ceil()));
            (edge, part + rank.fract() * ((next_edge - edge) + (next_part - part)))
        };
        Spread::new(self.size(), self.mean_and_deviation().1, [0.25, 0.75].map(quartile))
    }

    fn sorted_subsample(&self) -> Vec<f64> {
        self.at_ranks(rounding::ranks(self.size()))
            .into_iter()
            .map(|(edge, part)| edge + part)
            .collect()
    }

    fn cells(&self, exponent: i32, _: &Control) -> Result<Cells> {
        Ok(self.cells.clone().coarsened_to(exponent))
    }
}
