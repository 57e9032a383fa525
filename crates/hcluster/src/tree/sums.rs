//! The sums of each object's distances to each cluster, which silhouettes are made of.

use std::ops::Range;

use cairnstat_linalg_core::simd::dispatch;
use cairnstat_linalg_core::{Control, Distances, Embedded, Error, Metric, Result, parallel, stats};

use super::Pairs;

const STAGE: &str = "silhouettes";

/// The sum of the objects' `amounts` in each of `count` clusters.
pub(super) fn totals(
    clusters: &[usize],
    count: usize,
    amounts: impl Iterator<Item = f64>,
) -> Vec<f64> {
    let mut totals = vec![0.0; count];
    for (&cluster, amount) in clusters.iter().zip(amounts) {
        totals[cluster] += amount;
    }
    totals
}

/// Calls `add(list, object, sums)` with the sums of each object's distances to each of `count` clusters,
/// in some unit. Each band of objects has a list of its own.
pub(super) fn fold(
    pairs: Pairs,
    clusters: &[usize],
    count: usize,
    control: &Control,
    add: impl Fn(&mut Vec<f64>, usize, Vec<f64>) + Sync,
) -> Result<Vec<Vec<f64>>> {
    let n = pairs.n();
    let by_bands = |size: usize, sums: &(dyn Fn(Range<usize>) -> Result<Vec<Vec<f64>>> + Sync)| {
        let lists = parallel::map_stage(control, STAGE, n * n, parallel::ranges(n, size), |band| {
            let mut list = Vec::new();
            band.clone().zip(sums(band)?).for_each(|(object, sums)| add(&mut list, object, sums));
            Ok(list)
        });
        lists?.into_iter().collect()
    };
    match pairs {
        Pairs::Stored(distances) => {
            by_bands(BAND, &|band| Ok(stored(distances, clusters, count, band)))
        }
        Pairs::Measured(points, metric) => {
            let rows = Embedded::new(points, metric, control)?;
            // Long bands repay preparing the columns, and short ones keep the sums small.
            let size = (n / 16).min((1 << 20) / count).clamp(4, 960);
            let mut members = Vec::from_iter(0..n as u32);
            members.sort_by_key(|&object| clusters[object as usize]);
            let sorted = Sorted { rows, members, clusters, count };
            if matches!(metric, Metric::Cosine | Metric::Correlation | Metric::Spearman) {
                let centres = sorted.centres(control)?;
                return by_bands(size, &|band| Ok(sorted.sums_by_centres(&centres, band, control)));
            }
            by_bands(size, &|band| sorted.sums(band, control))
        }
    }
}

/// A band of objects reads the triangle's columns a stretch at a time.
const BAND: usize = 64;

fn stored(
    distances: &Distances,
    clusters: &[usize],
    count: usize,
    band: Range<usize>,
) -> Vec<Vec<f64>> {
    let scale = stats::unit_scale(distances.greatest());
    let mut from_earlier = vec![[0.0; BAND]; count];
    for j in 0..band.end - 1 {
        let first = band.start.max(j + 1);
        let stretch = &distances.row(j)[first - j - 1..band.end - j - 1];
        let sums = &mut from_earlier[clusters[j]][first - band.start..];
        for (sum, distance) in sums.iter_mut().zip(stretch) {
            *sum += distance * scale;
        }
    }
    let of_object = |i: usize| {
        let to_later = distances.row(i).iter().map(|distance| distance * scale);
        let mut sums = totals(&clusters[i + 1..], count, to_later);
        for (sum, earlier) in sums.iter_mut().zip(&from_earlier) {
            *sum += earlier[i - band.start];
        }
        sums
    };
    band.clone().map(of_object).collect()
}

/// Rows, and the objects in the order of their clusters.
struct Sorted<'a> {
    rows: Embedded<'a>,
    members: Vec<u32>,
    clusters: &'a [usize],
    count: usize,
}

/// Each cluster's mean row, its size, and the sum of its rows' distances from that mean.
struct Centres {
    means: Embedded<'static>,
    sizes: Vec<f64>,
    scatters: Vec<f64>,
}

impl Sorted<'_> {
    fn sums(&self, band: Range<usize>, control: &Control) -> Result<Vec<Vec<f64>>> {
        let objects = Vec::from_iter(band.map(|object| object as u32));
        // By cluster, so that the lanes run along the band.
        let mut sums = vec![0.0; self.count * objects.len()];
        for members in self.members.chunks(1024) {
            control.quiet().step(STAGE, 0, 0)?;
            self.rows.visit(members, &objects, control.level(), |i, j, distances| {
                let sums = &mut sums[self.clusters[members[i] as usize] * objects.len() + j..];
                dispatch!(control.level(), _simd => for (sum, distance) in sums.iter_mut().zip(distances) {
                    *sum += distance;
                });
            });
        }
        stats::finite_range(&sums).map_err(|_| Error::overflow("a sum of distances"))?;
        let of_object = |k: usize| sums[k..].iter().step_by(objects.len()).copied().collect();
        Ok((0..objects.len()).map(of_object).collect())
    }

    fn centres(&self, control: &Control) -> Result<Centres> {
        let width = self.rows.width();
        let groups =
            self.members.chunk_by(|&a, &b| self.clusters[a as usize] == self.clusters[b as usize]);
        let found = parallel::map_stage(
            &control.quiet(),
            STAGE,
            self.members.len() * width,
            groups,
            |members| {
                // Welford's updates, which leave the mean of equal rows exact.
                let (mut mean, mut row, mut scatter) = (vec![0.0; width], vec![0.0; width], 0.0);
                for (k, &member) in members.iter().enumerate() {
                    self.rows.gather(&[member], &mut row, control.level());
                    let share = 1.0 / (k + 1) as f64;
                    for (x, mean) in row.iter_mut().zip(&mut mean) {
                        *x -= *mean;
                        *mean += share * *x;
                    }
                    scatter += (1.0 - share) * stats::dot(&row, &row);
                }
                (mean, members.len() as f64, self.rows.form().distance(scatter))
            },
        )?;
        Ok(Centres {
            means: self.rows.holding(found.iter().flat_map(|(mean, ..)| mean).copied().collect()),
            sizes: found.iter().map(|found| found.1).collect(),
            scatters: found.iter().map(|found| found.2).collect(),
        })
    }

    /// Where a distance is a square, a sum follows from the distance to the cluster's mean.
    fn sums_by_centres(
        &self,
        centres: &Centres,
        band: Range<usize>,
        control: &Control,
    ) -> Vec<Vec<f64>> {
        let objects = Vec::from_iter(band.map(|object| object as u32));
        let mut sums = vec![centres.scatters.clone(); objects.len()];
        let all = Vec::from_iter(0..self.count as u32);
        self.rows.visit_other(
            &objects,
            &centres.means,
            &all,
            control.level(),
            |i, j, distances| {
                for ((sum, size), distance) in
                    sums[i][j..].iter_mut().zip(&centres.sizes[j..]).zip(distances)
                {
                    *sum += size * distance;
                }
            },
        );
        sums
    }
}
