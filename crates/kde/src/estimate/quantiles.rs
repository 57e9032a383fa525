//! Inverting the CDF, for quantiles and for random draws.

use cairnstat_linalg_core::{Control, Result, ensure_values, parallel};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_pcg::Pcg64;

use super::Estimate;
use crate::Kernel;
use crate::fit::require_shares;
use crate::sample::Rows;

/// Quantiles sought, or values drawn, between looks at the control.
const BATCH: usize = 1 << 17;

/// One quantile being closed in on.
struct Search {
    at: usize,
    low: f64,
    high: f64,
    guess: f64,
}

impl Estimate<'_> {
    /// The point below which each of `shares` of the mass lies. The CDF there is within about 1e-11 of
    /// the share. It costs a curve, and then a few sums for each share.
    ///
    /// # Errors
    ///
    /// Unless each share is strictly between 0 and 1.
    pub fn quantiles(&self, shares: &[f64]) -> Result<Vec<f64>> {
        self.quantiles_with(shares, &Control::default())
    }

    /// [`quantiles`](Self::quantiles) with cancellation.
    pub fn quantiles_with(&self, shares: &[f64], control: &Control) -> Result<Vec<f64>> {
        require_shares("shares", shares)?;
        let (start, end) = self.extent();
        let grid: Vec<f64> = [start]
            .into_iter()
            .chain(self.resolving_points()?.into_iter().filter(|&y| y > start && y < end))
            .chain([end])
            .collect();
        let below = self.inner_cdf(&grid, control)?;
        ensure_values(shares.len(), 1, "the quantiles")?;
        let mut found = Vec::with_capacity(shares.len());
        for shares in shares.chunks(BATCH) {
            control.step("the quantiles", found.len(), found.capacity())?;
            found.extend(self.search(shares, &grid, &below, &control.quiet())?);
        }
        Ok(found)
    }

    /// The quantiles of `shares`, from the mass `below` each point of a `grid` that resolves the density.
    fn search(
        &self,
        shares: &[f64],
        grid: &[f64],
        below: &[f64],
        control: &Control,
    ) -> Result<Vec<f64>> {
        let bracket = |(at, &share): (usize, &f64)| {
            let k = below.partition_point(|&mass| mass < share).clamp(1, grid.len() - 1);
            let part = ((share - below[k - 1]) / (below[k] - below[k - 1])).clamp(0.0, 1.0);
            Search {
                at,
                low: grid[k - 1],
                high: grid[k],
                guess: if part.is_nan() {
                    grid[k]
                } else {
                    grid[k - 1] + part * (grid[k] - grid[k - 1])
                },
            }
        };
        let mut searches: Vec<Search> = shares.iter().enumerate().map(bracket).collect();
        let mut found = vec![0.0; shares.len()];
        // Newton's method within a bracket, for all shares at once. Where it has not converged in 12
        // steps, as at a kink, bisection takes over, with more steps than a number has bits.
        for step in 0..80 {
            let guesses: Vec<f64> = searches.iter().map(|search| search.guess).collect();
            let mut values = self
                .inner_cdf(&guesses, control)?
                .into_iter()
                .zip(self.inner_pdf(&guesses, control)?);
            searches.retain_mut(|Search { at, low, high, guess }| {
                let (mass, density) = values.next().unwrap_or_default();
                let excess = mass - shares[*at];
                if excess < 0.0 {
                    *low = *guess;
                } else {
                    *high = *guess;
                }
                let newton = *guess - excess / density;
                found[*at] = *guess;
                *guess = if step < 12 && newton > *low && newton < *high {
                    newton
                } else {
                    low.midpoint(*high)
                };
                excess.abs() > 1e-13 && *guess > *low && *guess < *high
            });
            if searches.is_empty() {
                break;
            }
        }
        Ok(found.into_iter().map(|y| self.transformation.back(y)).collect())
    }

    /// `count` random draws from the density. The same seed gives the same draws.
    ///
    /// # Errors
    ///
    /// If they would not fit in memory.
    pub fn draw(&self, count: usize, seed: u64) -> Result<Vec<f64>> {
        self.draw_with(count, seed, &Control::default())
    }

    /// [`draw`](Self::draw) with cancellation.
    pub fn draw_with(&self, count: usize, seed: u64, control: &Control) -> Result<Vec<f64>> {
        ensure_values(count, 2, "the draws")
            .map_err(|error| error.with_remedy("draw fewer values"))?;
        let mut rng = Pcg64::seed_from_u64(seed);
        // Without bounds, a draw is one of the values plus the kernel's noise.
        let is_plain =
            self.kernel == Kernel::Gaussian && self.bounds() == (f64::NEG_INFINITY, f64::INFINITY);
        if let Some(sample) = self.sample.as_ref().filter(|_| is_plain) {
            let rows = Rows::new(sample.values().len(), sample.weights());
            let mut draw = |_| {
                sample.values()[rows.pick(&mut rng)]
                    + self.bandwidth.value * rng.sample::<f64, _>(StandardNormal)
            };
            let mut draws = Vec::with_capacity(count);
            for batch in parallel::ranges(count, BATCH) {
                control.step("the draws", batch.start, count)?;
                draws.extend(batch.map(&mut draw));
            }
            return Ok(draws);
        }
        let shares: Vec<f64> = (0..count).map(|_| rng.sample(rand::distr::Open01)).collect();
        self.quantiles_with(&shares, control)
    }
}
