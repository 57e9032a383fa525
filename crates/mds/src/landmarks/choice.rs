//! Which rows are landmarks: a random sample, and a few rows of each distant group that it missed.
//!
//! Taking the farthest rows first would find such groups too. But it mostly finds the tails, and a map of
//! those is a poor one for the rest.

use cairnstat_linalg_core::{Control, Measure, Metric, Points, Result, parallel};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use crate::placement::visit_rows;

const STAGE: &str = "the landmarks";
/// The sampled rows that every row is first measured against.
const SCOUTS: usize = 64;
/// The rows farthest from the sample, among which groups are looked for.
const MOST_DISTANT: usize = 2048;
/// The fewest rows that are a group and no outlier, and the landmarks that one gets.
const GROUP: usize = 3;
/// A group is the rows within the first of these shares of its farthest row's gap to the sample. From there
/// to the second there are few rows, where a tail has ever more.
const NEAR: f64 = 0.6;
const MOAT: f64 = 0.8;
/// The most groups that are checked for that, each against every row.
const MOST_CHECKED: usize = 128;
/// At most one landmark in this many is for a distant group, but the first group gets its own.
const RARE: usize = 10;

/// `count` rows, ascending, and the metric as it is fitted to all of `points`.
pub(super) fn choose(
    points: &Points,
    metric: Metric,
    count: usize,
    seed: u64,
    control: &Control,
) -> Result<(Vec<usize>, Measure)> {
    let (n, mut rng) = (points.n(), Pcg64::seed_from_u64(seed));
    // One at random from each stretch of rows, so that a sorted table is covered evenly.
    let sample =
        Vec::from_iter((0..count).map(|k| rng.random_range(k * n / count..(k + 1) * n / count)));
    let measure = Measure::of_rows(points, metric, &sample, control)?;
    if count == n || count <= 2 * GROUP {
        return Ok((sample, measure));
    }
    let distant = distant(points, &sample, &measure, control)?;
    let mut landmarks = of_groups(points, distant, (count / RARE).max(GROUP), &measure, control)?;
    landmarks.extend(thinned(&sample, count - landmarks.len()));
    landmarks.sort_unstable();
    Ok((landmarks, measure))
}

fn thinned(rows: &[usize], count: usize) -> Vec<usize> {
    (0..count).map(|k| rows[k * rows.len() / count]).collect()
}

fn median(mut values: Vec<f64>) -> f64 {
    let middle = values.len() / 2;
    *values.select_nth_unstable_by(middle, f64::total_cmp).1
}

/// The rows that lie far from all of `sample`, each after that gap, farthest first.
fn distant(
    points: &Points,
    sample: &[usize],
    measure: &Measure,
    control: &Control,
) -> Result<Vec<(f64, usize)>> {
    let scouts = measure.over(&points.picked(&thinned(sample, sample.len().min(SCOUTS))))?;
    let among = scouts.distances(&control.quiet())?;
    let nearest = |i: usize| {
        (0..among.n()).filter(|&j| j != i).map(|j| among.get(i, j)).fold(f64::INFINITY, f64::min)
    };
    // In few dimensions the first is the greater, and in many the second.
    let reach = (0.5 * median(among.values().to_vec()))
        .max(1.5 * median((0..among.n()).map(nearest).collect()));
    let beyond = |measure: &Measure,
                  points: &Points,
                  rows: std::ops::Range<usize>|
     -> Result<Vec<(f64, usize)>> {
        let mut gaps = vec![f64::INFINITY; rows.len()];
        visit_rows(measure, points, rows.clone(), control, |i, _, found| {
            gaps[i] = f64::from_bits(
                found.iter().fold(gaps[i].to_bits(), |least, gap| least.min(gap.to_bits())),
            );
        })?;
        Ok(gaps.into_iter().zip(rows).filter(|&(gap, _)| gap > reach).collect())
    };
    let work = points.n() * SCOUTS;
    let found =
        parallel::map_stage(control, STAGE, work, parallel::ranges(points.n(), 1024), |rows| {
            let rows =
                Vec::from_iter(beyond(&scouts, points, rows)?.into_iter().map(|(_, row)| row));
            if rows.is_empty() {
                return Ok(Vec::new());
            }
            let distant = beyond(measure, &points.picked(&rows), 0..rows.len())?;
            Ok(distant.into_iter().map(|(gap, k)| (gap, rows[k])).collect())
        })?;
    let mut distant = found.into_iter().collect::<Result<Vec<_>>>()?.concat();
    distant.sort_by(|a, b| b.0.total_cmp(&a.0));
    distant.truncate(MOST_DISTANT);
    Ok(distant)
}

/// Up to `most` of the `distant` rows, from the groups among them.
fn of_groups(
    points: &Points,
    distant: Vec<(f64, usize)>,
    most: usize,
    measure: &Measure,
    control: &Control,
) -> Result<Vec<usize>> {
    if distant.len() < GROUP {
        return Ok(Vec::new());
    }
    let among =
        measure.over(&points.picked(&Vec::from_iter(distant.iter().map(|&(_, row)| row))))?;
    // Each is a gap, and some rows, of which the first has that gap.
    let (mut groups, mut is_taken) = (Vec::<(f64, Vec<usize>)>::new(), vec![false; distant.len()]);
    for (farthest, &(gap, _)) in distant.iter().enumerate() {
        if is_taken[farthest] || groups.len() == MOST_CHECKED {
            continue;
        }
        control.quiet().step(STAGE, 0, 0)?;
        let mut members = Vec::new();
        among.visit_within(
            farthest..farthest + 1,
            farthest..distant.len(),
            control,
            |_, j, found| {
                let near = (j..).zip(found).filter(|&(k, &distance)| {
                    distance < NEAR * gap && !std::mem::replace(&mut is_taken[k], true)
                });
                members.extend(near.map(|(k, _)| distant[k].1));
            },
        );
        groups.extend((members.len() >= GROUP).then_some((gap, members)));
    }
    if groups.is_empty() {
        return Ok(Vec::new());
    }
    let centres =
        measure.over(&points.picked(&Vec::from_iter(groups.iter().map(|(_, rows)| rows[0]))))?;
    let gaps = Vec::from_iter(groups.iter().map(|&(gap, _)| gap));
    let counts = parallel::map_stage(
        control,
        STAGE,
        points.n() * gaps.len(),
        parallel::ranges(points.n(), 4096),
        |rows| {
            let mut counts = vec![[0usize; 2]; gaps.len()];
            let visited = visit_rows(&centres, points, rows, control, |_, j, found| {
                for (([near, within], gap), &distance) in
                    counts[j..].iter_mut().zip(&gaps[j..]).zip(found)
                {
                    *near += usize::from(distance < NEAR * gap);
                    *within += usize::from(distance < MOAT * gap);
                }
            });
            visited.map(|()| counts)
        },
    )?;
    let counts = counts.into_iter().collect::<Result<Vec<_>>>()?;
    let has_moat = |&k: &usize| {
        let [near, within] =
            [0, 1].map(|which| counts.iter().map(|counts| counts[k][which]).sum::<usize>());
        3 * (within - near) < near
    };
    Ok((0..groups.len())
        .filter(has_moat)
        .take(most / GROUP)
        .flat_map(|k| thinned(&groups[k].1, GROUP))
        .collect())
}
