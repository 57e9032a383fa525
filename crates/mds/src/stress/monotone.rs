//! Monotone regression of a map's distances on the order of the given ones (Kruskal, 1964).

use std::ops::Range;
use std::sync::Arc;

use cairnstat_linalg_core::simd::{prefetch, prefetch_past};
use cairnstat_linalg_core::{
    Buffer, Control, Distances, Error, ErrorKind, Place, Result, ensure_memory, parallel, stats,
    triangle,
};
use rayon::slice::ParallelSliceMut;

use super::bins::{Binned, Bins, MOST_BINS, STAGE};
use super::pass::Layout;
use super::pooling::{self, PIECE};
use crate::Ties;

/// The two objects of a pair.
type Ends = [u16; 2];

/// The bytes that one regression holds for each pair.
const PAIR_BYTES: usize = size_of::<Ends>() + 2 * size_of::<f64>();
/// Regressions run at once while they take no more than this together.
const SHARED_BYTES: usize = 32 << 20;

#[derive(Clone)]
pub(super) struct Monotone {
    n: usize,
    ties: Ties,
    /// The [`Ends`] of the pairs of positive weight, by given distance, and their number.
    order: Buffer,
    count: usize,
    /// In that order: the given distances while sorting, then the map's, and then the disparities.
    values: Buffer,
    /// The runs of two or more equal distances.
    tied: Arc<Vec<Range<u32>>>,
    /// In condensed order.
    pub(super) disparities: Buffer,
}

/// Fails unless a nonmetric map of `n` objects fits in memory, with that many `more` bytes for each pair.
pub(crate) fn require_room(n: usize, more: usize) -> Result<()> {
    if n > 1 << u16::BITS {
        let problem =
            format!("a nonmetric map of all pairs takes at most 65536 objects, and there are {n}");
        return Err(Error::new(ErrorKind::TooLarge, Place::Input, problem, "map fewer"));
    }
    // The runs of ties take up to 4 bytes a pair.
    let bytes = (PAIR_BYTES + 4 + more) as u128 * triangle::pair_count(n) as u128;
    ensure_memory(bytes, &format!("a nonmetric map of {n} objects"))
}

#[inline(always)]
fn position(n: usize, [i, j]: Ends) -> usize {
    triangle::row_start(n, i.into()) + usize::from(j - i - 1)
}

/// Sorts pairs by their `values`.
fn sort(values: &mut [f64], ends: &mut [Ends], pairs: &mut Vec<(u64, Ends)>) {
    if values.is_sorted() {
        return;
    }
    pairs.clear();
    pairs.extend(values.iter().map(|value| value.to_bits()).zip(ends.iter().copied()));
    if pairs.len() < PIECE {
        pairs.sort_unstable_by_key(|pair| pair.0)
    } else {
        pairs.par_sort_unstable_by_key(|pair| pair.0)
    }
    for ((value, ends), pair) in values.iter_mut().zip(ends).zip(pairs) {
        (*value, *ends) = (f64::from_bits(pair.0), pair.1);
    }
}

impl Monotone {
    pub(super) fn new(
        distances: &Distances,
        bins: &Bins,
        weights: Option<&[f64]>,
        ties: Ties,
        control: &Control,
    ) -> Result<Self> {
        let (n, pairs) = (distances.n(), distances.values().len());
        let (mut order, mut values) =
            (Buffer::zeros(pairs.div_ceil(2), STAGE)?, Buffer::zeros(pairs, STAGE)?);
        let ends = &mut bytemuck::cast_slice_mut::<_, Ends>(&mut order)[..pairs];
        deal(distances, bins, &mut values, ends, control)?;
        let mut rest = (&mut *values, &mut *ends);
        let pieces =
            bins.counts.chunks(64).map(|counts| (counts, take(&mut rest, counts.iter().sum())));
        parallel::map_stage(control, STAGE, 8 * pairs, pieces, |(counts, mut rest)| {
            let mut scratch = Vec::new();
            for &count in counts {
                let (values, ends) = take(&mut rest, count);
                sort(values, ends, &mut scratch);
            }
        })?;

        let (mut tied, mut count, mut start) = (Vec::new(), 0, 0);
        for k in 0..pairs {
            if k % (1 << 22) == 0 {
                control.quiet().step(STAGE, k, pairs)?;
            }
            if weights.is_none_or(|weights| weights[position(n, ends[k])] > 0.0) {
                ends[count] = ends[k];
                count += 1;
            }
            // Distances that are equal on paper often differ in their last bits.
            if values
                .get(k + 1)
                .is_none_or(|next| !stats::is_rounding_noise(next - values[k], *next))
            {
                if count > start + 1 {
                    tied.push(start as u32..count as u32);
                }
                start = count;
            }
        }
        Ok(Self {
            n,
            ties,
            order,
            count,
            values,
            tied: Arc::new(tied),
            disparities: Buffer::zeros(pairs, STAGE)?,
        })
    }

    /// How many copies may exist at once. It depends on the size alone, never on the threads.
    pub(super) fn most_copies(&self) -> usize {
        (SHARED_BYTES / (PAIR_BYTES * self.disparities.len())).max(1)
    }

    /// Sets the disparities to the monotone values closest to the distances of the map `x`.
    pub(super) fn fit(&mut self, layout: Layout, x: &[f64], weights: Option<&[f64]>) {
        self.regress(layout, x, weights);
        let (ends, values) =
            (&bytemuck::cast_slice::<_, Ends>(&self.order)[..self.count], &*self.values);
        if ends.len() < PIECE {
            let disparities = &mut *self.disparities;
            return ends
                .iter()
                .zip(values)
                .for_each(|(&ends, &value)| disparities[position(self.n, ends)] = value);
        }
        scatter(self.n, ends, &mut self.disparities, |first, own| {
            own.copy_from_slice(&values[first..][..own.len()])
        });
    }

    /// Bins that follow the steps of the regression on the map `x`.
    pub(super) fn steps(
        &mut self,
        layout: Layout,
        x: &[f64],
        weights: Option<&[f64]>,
    ) -> Result<Binned> {
        self.regress(layout, x, weights);
        let values = &self.values[..self.count];
        // With too many steps, a bin ends once it holds enough pairs, or has risen enough.
        let ends_of = |pairs: usize, rise: f64| {
            let end_after = |&start: &usize| {
                let reach =
                    (values.get(start)? + rise).min(values[(start + pairs).min(values.len() - 1)]);
                Some(values.partition_point(|&value| value <= reach).max(start + 1))
            };
            Vec::from_iter(std::iter::successors(Some(0), end_after).skip(1).take(MOST_BINS))
        };
        let (mut ends, half) = (ends_of(0, 0.0), MOST_BINS / 2 - 1);
        if ends.last() != Some(&values.len()) {
            ends = ends_of(values.len() / half, values[values.len() - 1] / half as f64);
            *ends.last_mut().expect("a bin") = values.len();
        }
        let mut numbers = Buffer::zeros(self.disparities.len().div_ceil(4), STAGE)?;
        scatter(
            self.n,
            &bytemuck::cast_slice(&self.order)[..self.count],
            bytemuck::cast_slice_mut(&mut numbers),
            |first, own: &mut [u16]| {
                let mut bin = ends.partition_point(|&end| end <= first);
                for (k, own) in (first..).zip(own) {
                    bin += usize::from(ends[bin] <= k);
                    *own = bin as u16;
                }
            },
        );
        let counts = ends
            .iter()
            .zip([&0].into_iter().chain(&ends))
            .map(|(end, start)| end - start)
            .collect();
        Ok(Binned::new(Arc::new(numbers), counts, weights))
    }

    fn regress(&mut self, layout: Layout, x: &[f64], weights: Option<&[f64]>) {
        let (n, values) = (self.n, &mut self.values[..self.count]);
        let ends = &mut bytemuck::cast_slice_mut::<_, Ends>(&mut self.order)[..self.count];
        let weight = |ends: Ends| weights.map_or(1.0, |weights| weights[position(n, ends)]);
        parallel::map(
            8 * ends.len(),
            ends.chunks(PIECE).zip(values.chunks_mut(PIECE)),
            |(ends, lengths)| measure(layout, x, ends, lengths),
        );
        let mut scratch = Vec::new();
        for run in self.tied.iter().map(|run| run.start as usize..run.end as usize) {
            let (values, ends) = (&mut values[run.clone()], &mut ends[run]);
            match self.ties {
                Ties::Weak => sort(values, ends, &mut scratch),
                Ties::Strong => {
                    // Equal values get equal disparities.
                    let sum: f64 =
                        values.iter().zip(&*ends).map(|(value, &ends)| weight(ends) * value).sum();
                    values.fill(sum / ends.iter().map(|&ends| weight(ends)).sum::<f64>());
                }
            }
        }
        match weights {
            Some(_) => pooling::regress(values, |k| weight(ends[k])),
            None => pooling::regress(values, |_| 1.0),
        }
    }
}

/// Writes a value for each of `ends` at its place in `condensed`. `fill` gives those from some position on.
fn scatter<T: Copy + Default + Send>(
    n: usize,
    ends: &[Ends],
    condensed: &mut [T],
    fill: impl Fn(usize, &mut [T]) + Sync,
) {
    const BATCH: usize = 256;
    // Each thread reads every pair, and writes those of its own rows.
    let bands = triangle::bands(n, parallel::threads_for(ends.len()).min(4));
    parallel::map(ends.len(), triangle::split_mut(n, condensed, bands), |(rows, band)| {
        let first = triangle::row_start(n, rows.start);
        let (mut values, mut own) = ([T::default(); BATCH], [(0, T::default()); BATCH]);
        for (k, ends) in ends.chunks(BATCH).enumerate() {
            let mut count = 0;
            fill(k * BATCH, &mut values[..ends.len()]);
            for (&ends, &value) in ends.iter().zip(&values) {
                let at = position(n, ends).wrapping_sub(first);
                own[count % BATCH] = (at, value);
                count += usize::from(at < band.len());
            }
            own[..count].iter().for_each(|&(at, _)| prefetch(&band[at]));
            own[..count].iter().for_each(|&(at, value)| band[at] = value);
        }
    });
}

type Pairs<'a> = (&'a mut [f64], &'a mut [Ends]);

fn take<'a>((values, ends): &mut Pairs<'a>, count: usize) -> Pairs<'a> {
    values.split_off_mut(..count).zip(ends.split_off_mut(..count)).expect("bins of the pairs")
}

/// Writes every pair and its distance, bin after bin.
fn deal(
    distances: &Distances,
    bins: &Bins,
    values: &mut [f64],
    ends: &mut [Ends],
    control: &Control,
) -> Result<()> {
    let (n, mut rest) = (distances.n(), (values, ends));
    let mut places = Vec::from_iter(bins.bands.iter().map(|(rows, _)| (rows.clone(), Vec::new())));
    for bin in 0..bins.counts.len() {
        for ((_, places), (_, counts)) in places.iter_mut().zip(&bins.bands) {
            let (values, ends) = take(&mut rest, counts[bin]);
            places.push(values.iter_mut().zip(ends));
        }
    }
    parallel::map_stage(control, STAGE, distances.values().len(), places, |(rows, mut places)| {
        for i in rows {
            let pairs = distances.row(i).iter().zip(&bins.numbers()[triangle::row(n, i)]);
            for (j, (distance, &bin)) in (i + 1..).zip(pairs) {
                let (value, ends) = places[usize::from(bin)].next().expect("a place for each pair");
                prefetch_past(value, 64);
                prefetch_past(ends, 64);
                (*value, *ends) = (distance.abs(), [i as u16, j as u16]);
            }
        }
    })
    .map(drop)
}

fn measure(layout: Layout, x: &[f64], ends: &[Ends], lengths: &mut [f64]) {
    fn squares<const D: usize>(layout: Layout, x: &[f64], ends: &[Ends], squares: &mut [f64]) {
        let axes: [&[f64]; D] = std::array::from_fn(|k| &x[k * layout.stride()..][..layout.n]);
        for (square, ends) in squares.iter_mut().zip(ends) {
            let [i, j] = ends.map(usize::from);
            *square += axes.iter().map(|axis| (axis[i] - axis[j]).powi(2)).sum::<f64>();
        }
    }
    lengths.fill(0.0);
    for axes in x.chunks(2 * layout.stride()) {
        if axes.len() > layout.stride() {
            squares::<2>(layout, axes, ends, lengths)
        } else {
            squares::<1>(layout, axes, ends, lengths)
        }
    }
    lengths.iter_mut().for_each(|length| *length = length.sqrt());
}
