//! The stress of a landmark map, from a sample of the pairs. The rows are dealt into sets at random, and
//! the pairs within each set count. So every row takes part, and none was placed to suit those pairs.

use cairnstat_linalg_core::{Control, Measure, Points, Result, parallel, stats, triangle};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_pcg::Pcg64;

use crate::map::reported_scale;
use crate::placement::Disparity;
use crate::{Model, Stress};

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
    let disparity = Disparity::new(fit, unit);
    // Where pairs weigh by their inverse distance, one of 0 weighs as the least other.
    let least = fit.shepard.iter().map(|pair| pair[0] / unit).find(|&distance| distance > 0.0);
    let least = fit.model.is_some_and(Model::has_inverse_weights).then(|| least.unwrap_or(1.0));

    let mut order = Vec::from_iter(0..n);
    order.shuffle(&mut Pcg64::seed_from_u64(seed));
    let count = (n / FEWEST_ROWS.max(2 * FEWEST_PAIRS / n)).max(1);
    let sets = Vec::from_iter((0..count).map(|k| &order[k * n / count..(k + 1) * n / count]));
    let sums = parallel::map_stage(control, "the stress", 64 * n, &sets, |rows| {
        let (places, size) = (places.picked(rows), rows.len());
        let places = Vec::from_iter(places.values().iter().map(|x| x / unit));
        let (mut misfits, mut squares, dims) = (vec![0.0; size], 0.0, places.len() / size);
        measure.over(&points.picked(rows))?.visit_within(
            0..size,
            0..size,
            control,
            |i, first, found| {
                let (own, mut sum) = (&places[i * dims..][..dims], 0.0);
                for (j, distance) in (first..).zip(found).skip((i + 1).saturating_sub(first)) {
                    let square: f64 =
                        own.iter().zip(&places[j * dims..]).map(|(a, b)| (a - b).powi(2)).sum();
                    let (length, distance) = (square.sqrt(), distance * unit.recip());
                    let weight = least
                        .map_or(1.0, |least| if distance > 0.0 { distance } else { least }.recip());
                    let misfit = weight * (length - disparity.nearest(distance, length)).powi(2);
                    sum += misfit;
                    misfits[j] += misfit;
                    squares += weight * square;
                }
                misfits[i] += sum;
            },
        );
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
    fit.landmark_stress = Some(fit.stress);
    fit.stress =
        if twice_raw > 0.0 { (twice_raw / 2.0 / squares).sqrt().min(f64::MAX) } else { 0.0 };
    fit.raw_stress = if least.is_some() { of_all / unit } else { of_all }.min(f64::MAX);
    (fit.scale, fit.stress_per_point, fit.sampled_pairs) = (scale, shares, Some(pairs));
    Ok(())
}
