//! A covariance from returns with gaps: each variance from all of an asset's rows, and each
//! correlation from the rows that the two assets share.
//!
//! Matrix products give the sums over returns from one row to the next. With prices, each pair then
//! adds its returns across the rows in which either has none.

use cairnstat_linalg_core::faer::Mat;
use cairnstat_linalg_core::{
    Control, Correlations, Covariance, Error, ErrorKind, Place, Points, Result, dense,
    ensure_values, parallel, standardise,
};

/// The most missing rows that a return spans: enough for holidays, and for monthly prices among daily
/// ones. A move over a longer time would outweigh all the others.
pub(super) const LONGEST_GAP: usize = 30;

/// The covariance, and the fewest rows behind any of its entries.
pub(super) fn covariance(
    returns: &[f64],
    prices: Option<&[f64]>,
    assets: usize,
    control: &Control,
) -> Result<(Covariance, usize)> {
    let rows = returns.len() / assets;
    ensure_values(assets * (rows + 2 * assets), 4, "the pairwise covariance")?;
    // Standardised returns with 0 in the gaps, and 1 where there is a return.
    let mut values = Mat::zeros(rows, assets);
    let mut present = Mat::zeros(rows, assets);
    let mut deviations = Vec::new();
    let mut histories = Vec::new();
    for j in 0..assets {
        let all = (0..rows).map(|i| (i, returns[i * assets + j]));
        let (known, mut column): (Vec<usize>, Vec<f64>) =
            all.filter(|(_, value)| !value.is_nan()).unzip();
        let (mean, deviation) = standardise(&mut column, j)?;
        deviations.push(deviation);
        let length = deviation * (known.len() as f64 - 1.0).sqrt();
        histories.extend(prices.map(|prices| History::new(prices, assets, j, mean, length)));
        for (i, value) in known.into_iter().zip(column) {
            if prices.is_none_or(|prices| !prices[i * assets + j].is_nan()) {
                values[(i, j)] = value;
                present[(i, j)] = 1.0;
            }
        }
    }
    let squared = Mat::from_fn(rows, assets, |i, j| values[(i, j)].powi(2));
    let counts = dense::gram_with(present.as_ref(), control)?;
    let products = dense::gram_with(values.as_ref(), control)?;
    let sums = dense::cross_with(values.as_ref(), present.as_ref(), control)?;
    let squares = dense::cross_with(squared.as_ref(), present.as_ref(), control)?;

    let mut rho = vec![1.0; assets * assets];
    let work = assets * assets * (1 + histories.first().map_or(0, |first| first.known.len()));
    let pieces = rho.chunks_exact_mut(assets).enumerate();
    let fewest = parallel::map_stage(control, "correlations", work, pieces, |(i, row)| {
        let mut fewest = rows;
        for j in i + 1..assets {
            let mut shared = Shared {
                count: counts[(j, i)],
                sums: [sums[(i, j)], sums[(j, i)]],
                squares: [squares[(i, j)], squares[(j, i)]],
                products: products[(j, i)],
            };
            if !histories.is_empty() {
                shared.add_bridges([&histories[i], &histories[j]]);
            }
            row[j] = shared.correlation().map_err(|error| error.at(Place::Columns(vec![i, j])))?;
            fewest = fewest.min(shared.count as usize);
        }
        Ok(fewest)
    })?;
    let fewest = fewest.into_iter().collect::<Result<Vec<_>>>()?.into_iter().min().unwrap_or(rows);
    for i in 0..assets {
        for j in 0..i {
            rho[i * assets + j] = rho[j * assets + i];
        }
    }
    let correlations = Correlations::new(&Points::new(rho, assets)?)?;
    Ok((Covariance::from_parts(deviations, correlations)?, fewest))
}

/// One asset's prices, and what standardises its returns.
struct History {
    prices: Vec<f64>,
    /// A bit for each row that has a price.
    known: Vec<u64>,
    mean: f64,
    length: f64,
}

impl History {
    fn new(table: &[f64], assets: usize, asset: usize, mean: f64, length: f64) -> Self {
        let prices: Vec<f64> = table[asset..].iter().step_by(assets).copied().collect();
        let bits = |prices: &[f64]| {
            prices.iter().rev().fold(0, |bits, price| bits << 1 | u64::from(!price.is_nan()))
        };
        Self { known: prices.chunks(64).map(bits).collect(), prices, mean, length }
    }

    fn standardised_return(&self, from: usize, to: usize) -> f64 {
        ((self.prices[to] - self.prices[from]) / self.prices[from] - self.mean) / self.length
    }
}

/// Sums over the returns that two assets share.
struct Shared {
    count: f64,
    sums: [f64; 2],
    squares: [f64; 2],
    products: f64,
}

impl Shared {
    /// Adds the returns across each stretch of rows in which either asset has no price.
    fn add_bridges(&mut self, pair: [&History; 2]) {
        let mut last_shared = None;
        let mut carried = 0;
        for (word, (a, b)) in pair[0].known.iter().zip(&pair[1].known).enumerate() {
            let shared = a & b;
            let mut changes = shared ^ (shared << 1 | carried);
            carried = shared >> 63;
            while changes != 0 {
                let bit = changes.trailing_zeros() as usize;
                let row = 64 * word + bit;
                if shared >> bit & 1 == 0 {
                    last_shared = Some(row - 1);
                } else if let Some(from) = last_shared.filter(|from| row - from <= LONGEST_GAP + 1)
                {
                    self.add(pair.map(|history| history.standardised_return(from, row)));
                }
                changes &= changes - 1;
            }
        }
    }

    fn add(&mut self, returns: [f64; 2]) {
        self.count += 1.0;
        self.products += returns[0] * returns[1];
        for side in 0..2 {
            self.sums[side] += returns[side];
            self.squares[side] += returns[side] * returns[side];
        }
    }

    fn correlation(&self) -> Result<f64> {
        let Self { count, sums, squares, products } = *self;
        let variations = [0, 1].map(|side| squares[side] - sums[side].powi(2) / count);
        // A variation is a difference of sums, so a far smaller one is what rounding left of 0.
        if count >= 2.0 && (0..2).all(|side| variations[side] > 1e-10 * squares[side]) {
            let covariation = products - sums[0] * sums[1] / count;
            return Ok((covariation / (variations[0] * variations[1]).sqrt()).clamp(-1.0, 1.0));
        }
        let problem = if count == 0.0 {
            "they share no rows".into()
        } else {
            format!("the {count} rows that they share give no correlation")
        };
        Err(Error::new(ErrorKind::Degenerate, Place::Input, problem, "leave one of them out"))
    }
}
