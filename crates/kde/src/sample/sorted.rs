//! A sample in ascending order, with its weights.

use std::cmp::Ordering;

use cairnstat_linalg_core::{Control, Result, ensure_values, parallel};

use super::Sample;
use super::order::Quantile;

#[derive(Clone, Debug)]
pub(crate) struct Sorted {
    pub(crate) values: Vec<f64>,
    weights: Option<Vec<f64>>,
}

impl Sorted {
    pub(crate) fn new(sample: &Sample, control: &Control) -> Result<Self> {
        let copies = if sample.weights().is_some() { 4 } else { 1 };
        ensure_values(sample.values().len(), copies, "the sorted values")?;
        let Some(weights) = sample.weights() else {
            let mut values = sample.values().to_vec();
            sort(&mut values, f64::total_cmp, control)?;
            return Ok(Self { values, weights: None });
        };
        let mut pairs: Vec<(f64, f64)> =
            sample.values().iter().copied().zip(weights.iter().copied()).collect();
        sort(&mut pairs, |a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)), control)?;
        let (values, weights) = pairs.into_iter().unzip();
        Ok(Self { values, weights: Some(weights) })
    }

    #[inline]
    pub(crate) fn weight(&self, i: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[i])
    }

    /// For each of the ascending `ranks`, the mean value over the unit of weight that starts there.
    /// With counts that is the interpolated order statistic of the repeated rows.
    pub(super) fn at_ranks(&self, ranks: impl Iterator<Item = f64>) -> Vec<Quantile> {
        let mut i = 0;
        let mut through = self.weight(0);
        let at = |rank: f64| {
            while through <= rank && i + 1 < self.values.len() {
                i += 1;
                through += self.weight(i);
            }
            let mut part = 0.0;
            let mut covered = through - rank;
            for next in i + 1..self.values.len() {
                if covered >= 1.0 {
                    break;
                }
                part += self.weight(next).min(1.0 - covered) * (self.values[next] - self.values[i]);
                covered += self.weight(next);
            }
            Quantile { base: self.values[i], part }
        };
        ranks.map(at).collect()
    }
}

/// Sorts by halves, between which the job can be cancelled.
fn sort<T: Send>(
    items: &mut [T],
    order: impl Fn(&T, &T) -> Ordering + Sync + Copy,
    control: &Control,
) -> Result<()> {
    /// About what sorting costs an item.
    const WORK: usize = 8;
    // A split costs more than the level of sorting that it saves, so pieces stay as large as the
    // threads allow, up to some hundredths of a second. Equal items are alike, so the split never shows.
    fn halves<T: Send>(
        items: &mut [T],
        piece: usize,
        order: impl Fn(&T, &T) -> Ordering + Sync + Copy,
        control: &Control,
    ) -> Result<()> {
        control.step("the order of the values", 0, 1)?;
        let n = items.len();
        if n <= piece {
            items.sort_unstable_by(order);
            return Ok(());
        }
        let (low, _, high) = items.select_nth_unstable_by(n / 2, order);
        let half = |items| halves(items, piece, order, control);
        let (low, high) = parallel::join(WORK * n, || half(low), || half(high));
        low.and(high)
    }
    let n = items.len();
    let is_threaded = WORK * n >= parallel::THREADED_WORK;
    let piece =
        if is_threaded { (n / rayon::current_num_threads()).clamp(1 << 13, 1 << 21) } else { n };
    halves(items, piece, order, control)
}
