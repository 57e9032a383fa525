//! The stress of a landmark map, from a sample of the pairs. The rows are dealt into sets at random, and
//! the pairs within each set count. So every row takes part, and none was placed to suit those pairs.

use cairnstat_linalg_core::{Control, Measure, Points, Result, parallel, stats, triangle};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_pcg::Pcg64;
use rayon::slice::ParallelSliceMut;

use crate::map::reported_scale;
use crate::placement::{Disparity, rounded};
use crate::stress::regress;
use crate::{Model, Stress, Ties};

const STAGE: &str = "the stress";
/// The fewest rows in a set, and the fewest pairs in all of them, if there are so many.
const FEWEST_ROWS: usize = 48;
const FEWEST_PAIRS: usize = 1 << 20;

/// Makes `fit`, which is that of the landmarks, that of all `points` at their `places`.
pub(super) fn measure_stress(
    fit: &mut Stress,
    places: &Points,
    points: &Points,
    measure: &Measure,
    seed: u64,
    control: &Control,
) -> Result<()> {
    let n = points.n();
    let unit = stats::unit_scale(places.magnitude()).recip();
    // Where pairs weigh by their inverse distance, one of 0 weighs as the least other.
    let least = fit.shepard.iter().map(|pair| pair[0] / unit).find(|&distance| distance > 0.0);
    let least = fit.model.is_some_and(Model::has_inverse_weights).then(|| least.unwrap_or(1.0));

    let mut order = Vec::from_iter(0..n);
    order.shuffle(&mut Pcg64::seed_from_u64(seed));
    let count = (n / FEWEST_ROWS.max(2 * FEWEST_PAIRS / n)).max(1);
    let sets = Vec::from_iter((0..count).map(|k| &order[k * n / count..(k + 1) * n / count]));
    let sample = Sample { places, points, measure, unit, control };
    let disparity = match fit.ties {
        Some(ties) => sample.regression(
            &sets[..FEWEST_PAIRS.div_ceil(triangle::pair_count(n / count)).min(count)],
            ties,
        )?,
        None => Disparity::new(fit, unit),
    };
    let sums = parallel::map_stage(control, STAGE, 64 * n, &sets, |rows| {
        let (mut misfits, mut squares) = (vec![0.0; rows.len()], 0.0);
        sample.visit(rows, |[i, j], distance, length| {
            let weight =
                least.map_or(1.0, |least| if distance > 0.0 { distance } else { least }.recip());
            let misfit = weight * (length - disparity.nearest(distance, length)).powi(2);
            misfits[i] += misfit;
            misfits[j] += misfit;
            squares += weight * length * length;
        })?;
        Ok((misfits, squares))
    })?;
    let (mut shares, mut twice_raw, mut squares) = (vec![0.0; n], 0.0, 0.0);
    for (rows, sums) in sets.iter().zip(sums) {
        let (misfits, set_squares): (Vec<f64>, f64) = sums?;
        rows.iter().zip(&misfits).for_each(|(&row, misfit)| shares[row] = *misfit);
        twice_raw += misfits.iter().sum::<f64>();
        squares += set_squares;
    }
    shares.iter_mut().for_each(|share| *share /= twice_raw.max(f64::MIN_POSITIVE));
    let pairs: usize = sets.iter().map(|rows| triangle::pair_count(rows.len())).sum();
    let (scale, square) = reported_scale(unit);
    let of_all = twice_raw / 2.0 * (triangle::pair_count(n) as f64 / pairs as f64) * square;
    fit.stress =
        if twice_raw > 0.0 { (twice_raw / 2.0 / squares).sqrt().min(f64::MAX) } else { 0.0 };
    fit.raw_stress = if least.is_some() { of_all / unit } else { of_all }.min(f64::MAX);
    (fit.scale, fit.stress_per_point, fit.sampled_pairs) = (scale, shares, Some(pairs));
    Ok(())
}

struct Sample<'a> {
    places: &'a Points<'a>,
    points: &'a Points<'a>,
    measure: &'a Measure,
    unit: f64,
    control: &'a Control<'a>,
}

impl Sample<'_> {
    /// Calls `visit` with each pair of `rows`, its given distance and its length on the map, in units.
    fn visit(&self, rows: &[usize], mut visit: impl FnMut([usize; 2], f64, f64)) -> Result<()> {
        let (size, dims, scale) = (rows.len(), self.places.dims(), self.unit.recip());
        let places =
            Vec::from_iter(rows.iter().flat_map(|&row| self.places.row(row)).map(|x| x * scale));
        self.measure.over(&self.points.picked(rows))?.visit_within(
            0..size,
            0..size,
            self.control,
            |i, first, found| {
                let own = &places[i * dims..][..dims];
                for (j, distance) in (first..).zip(found).skip((i + 1).saturating_sub(first)) {
                    let square: f64 =
                        own.iter().zip(&places[j * dims..]).map(|(a, b)| (a - b).powi(2)).sum();
                    visit([i, j], distance * scale, square.sqrt());
                }
            },
        );
        Ok(())
    }

    /// The monotone regression on the pairs within `sets`.
    fn regression(&self, sets: &[&[usize]], ties: Ties) -> Result<Disparity> {
        let pairs = parallel::map_stage(self.control, STAGE, FEWEST_PAIRS, sets, |rows| {
            let mut pairs = Vec::new();
            self.visit(rows, |_, distance, length| pairs.push([rounded(distance), length]))
                .map(|()| pairs)
        })?;
        let mut pairs = pairs.into_iter().collect::<Result<Vec<_>>>()?.concat();
        pairs.par_sort_unstable_by_key(|pair| pair.map(f64::to_bits));
        let mut disparities = Vec::with_capacity(pairs.len());
        for tied in pairs.chunk_by(|a, b| a[0] == b[0]) {
            let mean = tied.iter().map(|pair| pair[1]).sum::<f64>() / tied.len() as f64;
            disparities
                .extend(tied.iter().map(|pair| if ties == Ties::Strong { mean } else { pair[1] }));
        }
        regress(&mut disparities, |_| 1.0);
        // The function is level along a pool, and upright along a tie, so only the corners are kept.
        let is_corner = |&k: &usize| {
            let (before, after) = (k.saturating_sub(1), (k + 1).min(pairs.len() - 1));
            let is_tied = [before, after].map(|other| other != k && pairs[other][0] == pairs[k][0]);
            match is_tied {
                [false, false] => {
                    k == before || k == after || disparities[before] < disparities[after]
                }
                [first, second] => first != second,
            }
        };
        let corners = Vec::from_iter(
            (0..pairs.len()).filter(is_corner).map(|k| [pairs[k][0], disparities[k]]),
        );
        Ok(Disparity::through(&corners, None, Some(ties)))
    }
}
