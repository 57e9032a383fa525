//! A sample in ascending order, with its weights.

use rayon::slice::ParallelSliceMut;

use super::Sample;

#[derive(Clone, Debug)]
pub(crate) struct Sorted {
    pub(crate) values: Vec<f64>,
    weights: Option<Vec<f64>>,
}

impl Sorted {
    pub(crate) fn new(sample: &Sample) -> Self {
        fn sort<T: Send>(items: &mut [T], order: impl Fn(&T, &T) -> std::cmp::Ordering + Sync) {
            if items.len() < 1 << 14 {
                items.sort_unstable_by(order)
            } else {
                items.par_sort_unstable_by(order)
            }
        }
        let Some(weights) = sample.weights() else {
            let mut values = sample.values().to_vec();
            sort(&mut values, f64::total_cmp);
            return Self { values, weights: None };
        };
        let mut pairs: Vec<(f64, f64)> =
            sample.values().iter().copied().zip(weights.iter().copied()).collect();
        sort(&mut pairs, |a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
        let (values, weights) = pairs.into_iter().unzip();
        Self { values, weights: Some(weights) }
    }

    #[inline]
    pub(crate) fn weight(&self, i: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[i])
    }

    /// For each of the ascending `ranks`, the mean value over the unit of weight that starts there:
    /// a value of the sample, and a part to add to it. With counts that is the interpolated order
    /// statistic of the repeated rows.
    pub(super) fn at_ranks(&self, ranks: impl Iterator<Item = f64>) -> Vec<(f64, f64)> {
        let (mut i, mut through) = (0, self.weight(0));
        let at = |rank: f64| {
            while through <= rank && i + 1 < self.values.len() {
                i += 1;
                through += self.weight(i);
            }
            let (mut part, mut covered) = (0.0, through - rank);
            for next in i + 1..self.values.len() {
                if covered >= 1.0 {
                    break;
                }
                part += self.weight(next).min(1.0 - covered) * (self.values[next] - self.values[i]);
                covered += self.weight(next);
            }
            (self.values[i], part)
        };
        ranks.map(at).collect()
    }
}
