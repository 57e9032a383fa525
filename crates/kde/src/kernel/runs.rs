//! Values in short runs that ascend. Within a run they are in any order, which spares most of a sort.

use cairnstat_linalg_core::simd::*;
use cairnstat_linalg_core::{Control, Result, parallel};

use crate::sample::order::sorted_subsample;

/// The mean number of values in a bucket.
const USUAL: usize = 64;
/// The most different values in a run, since a sum reads all of those that its kernel's edge cuts.
const LONGEST: usize = 512;
/// Buckets at a time. With more, the places that they are written to leave the cache.
const MOST_BUCKETS: usize = 4096;
/// After this many rounds of buckets, what is still crowded is sorted.
const ROUNDS: usize = 4;

#[derive(Clone, Copy, Debug)]
pub(super) struct Run {
    /// Where it ends among the values.
    pub(super) end: usize,
    pub(super) low: f64,
    pub(super) high: f64,
}

/// What [`Arranger::arrange`] writes to: values, and their weights if they have any.
pub(super) struct Part<'a> {
    /// Its place among all the values.
    pub(super) start: usize,
    pub(super) values: &'a mut [f64],
    pub(super) weights: Option<&'a mut [f64]>,
}

pub(super) struct Arranger<'a> {
    /// The most that a run spans.
    pub(super) width: f64,
    pub(super) control: &'a Control<'a>,
}

impl Arranger<'_> {
    /// Writes `values` and their `weights` into `part`, bucket by bucket, and gives its runs.
    pub(super) fn arrange(
        &self,
        values: &[f64],
        weights: Option<&[f64]>,
        mut part: Part,
        round: usize,
    ) -> Result<Vec<Run>> {
        self.control.quiet().step("the density", 0, 1)?;
        let count = (values.len() / USUAL).clamp(4, MOST_BUCKETS);
        let sample = sorted_subsample(values, count.min(128));
        // The two buckets at the ends take the tails.
        let (low, high) = (sample[sample.len() / 64], sample[sample.len() - 1 - sample.len() / 64]);
        let per_width = ((count - 2) as f64 / (high - low)).clamp(f64::MIN_POSITIVE, f64::MAX);
        let mut buckets = vec![0u16; values.len()];
        dispatch!(self.control.level(), _simd => for (bucket, value) in buckets.iter_mut().zip(values) {
            // Adding 2^52 leaves the nearest whole number in the low bits.
            let place = ((value - low) * per_width + 1.0).clamp(0.0, (count - 1) as f64);
            *bucket = (place + (1u64 << 52) as f64).to_bits() as u16;
        });
        let mut next = [0; MOST_BUCKETS];
        buckets.iter().for_each(|&bucket| next[usize::from(bucket) % MOST_BUCKETS] += 1);
        let mut passed = 0;
        next[..count].iter_mut().for_each(|next| passed += std::mem::replace(next, passed));
        if let Some((weights, target)) = weights.zip(part.weights.as_deref_mut()) {
            scatter(weights, &buckets, &mut next.clone(), target);
        }
        scatter(values, &buckets, &mut next, part.values);

        let mut passed = 0;
        let pieces = next[..count].chunks(count.div_ceil(8)).map(|ends| {
            let start = std::mem::replace(&mut passed, ends[ends.len() - 1]);
            (part.split_off(passed - start), start, ends)
        });
        let runs = parallel::map(values.len() / 4, pieces, |(mut part, mut start, ends)| {
            let mut runs = Vec::with_capacity(ends.len());
            for &end in ends {
                self.cut(
                    part.split_off(end - std::mem::replace(&mut start, end)),
                    round,
                    &mut runs,
                )?;
            }
            Ok(runs)
        });
        Ok(runs.into_iter().collect::<Result<Vec<_>>>()?.concat())
    }

    /// Adds the runs of one bucket.
    fn cut(&self, mut bucket: Part, round: usize, runs: &mut Vec<Run>) -> Result<()> {
        let Some(&first) = bucket.values.first() else { return Ok(()) };
        let (low, high) = dispatch!(self.control.level(), simd => {
            let (mut low, mut high) = (f64x8::splat(simd, first), f64x8::splat(simd, first));
            let last = bucket.values.last_chunk::<8>().map_or(&*bucket.values, |last| last);
            for values in bucket.values.chunks_exact(8).chain([last]) {
                let values = load_padded(simd, values, first);
                (low, high) = (low.min(values), high.max(values));
            }
            (low.reduce_min(), high.reduce_max())
        });
        let count = bucket.values.len();
        if low == high || count <= LONGEST && high - low <= self.width {
            runs.push(Run { end: bucket.start + count, low, high });
        } else if count > USUAL && round + 1 < ROUNDS {
            let (values, weights) =
                (bucket.values.to_vec(), bucket.weights.as_deref().map(<[f64]>::to_vec));
            runs.extend(self.arrange(&values, weights.as_deref(), bucket, round + 1)?);
        } else {
            bucket.sort();
            let mut rest = &*bucket.values;
            while let Some(&low) = rest.first() {
                let count =
                    rest.iter().take(USUAL).take_while(|&&value| value - low <= self.width).count();
                let high = rest[count - 1];
                rest = &rest[count..];
                runs.push(Run { end: bucket.start + bucket.values.len() - rest.len(), low, high });
            }
        }
        Ok(())
    }
}

/// Writes each of `values` at the `next` place of its bucket.
fn scatter(values: &[f64], buckets: &[u16], next: &mut [usize; MOST_BUCKETS], target: &mut [f64]) {
    for (&value, &bucket) in values.iter().zip(buckets) {
        let next = &mut next[usize::from(bucket) % MOST_BUCKETS];
        target[*next] = value;
        *next += 1;
    }
}

impl<'a> Part<'a> {
    /// Takes the first `count` values.
    fn split_off(&mut self, count: usize) -> Self {
        let first =
            |all: &mut &'a mut [f64]| all.split_off_mut(..count).expect("a bucket of the values");
        self.start += count;
        Self {
            start: self.start - count,
            values: first(&mut self.values),
            weights: self.weights.as_mut().map(first),
        }
    }

    fn sort(&mut self) {
        let Some(weights) = &mut self.weights else {
            return self.values.sort_unstable_by(f64::total_cmp);
        };
        let mut pairs = Vec::from_iter(self.values.iter().copied().zip(weights.iter().copied()));
        pairs.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        for (k, pair) in pairs.into_iter().enumerate() {
            (self.values[k], weights[k]) = pair;
        }
    }
}
