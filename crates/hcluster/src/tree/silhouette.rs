//! Rousseeuw's (1987) silhouettes: how much closer each object is to its own cluster than to the next.

use cairnstat_linalg_core::{Control, Distances, Error, Result, parallel, stats};
use serde::{Deserialize, Serialize};

use super::Tree;
use crate::union_find::number_by_first_appearance;

/// The number of clusters with the highest mean silhouette.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Suggestion {
    /// That number.
    pub k: usize,
    /// The mean silhouette of each number tried, from 2.
    pub mean_silhouettes: Vec<f64>,
}

/// Each object's silhouette, from -1 to 1, for any numbering of 2 or more `clusters`. An object that
/// is alone in its cluster has 0.
pub fn silhouettes(distances: &Distances, clusters: &[usize]) -> Result<Vec<f64>> {
    silhouettes_with(distances, clusters, &Control::default())
}

/// [`silhouettes`] with progress and cancellation.
pub fn silhouettes_with(
    distances: &Distances,
    clusters: &[usize],
    control: &Control,
) -> Result<Vec<f64>> {
    let mut names = clusters.to_vec();
    names.sort_unstable();
    names.dedup();
    if clusters.len() != distances.n() || names.len() < 2 {
        let problem = format!(
            "there are {} clusters, of {} objects out of {}",
            names.len(),
            clusters.len(),
            distances.n()
        );
        return Err(Error::setting(
            "silhouettes",
            problem,
            "put every object in one of 2 or more clusters",
        ));
    }
    let clusters = number_by_first_appearance(
        clusters.iter().map(|name| names.partition_point(|other| other < name)),
        names.len(),
    );
    let sizes = totals(&clusters, names.len(), std::iter::repeat(1.0));
    map_sums(distances, &clusters, sizes.len(), control, |i, sums| {
        silhouette(clusters[i], sums, &sizes)
    })
}

impl Tree {
    /// The cut into 2 to `most` clusters with the highest mean silhouette, the fewest among equals.
    /// All are judged in one pass over the distances.
    pub fn suggest_k(
        &self,
        distances: &Distances,
        most: usize,
        control: &Control,
    ) -> Result<Suggestion> {
        self.require_same_objects(distances)?;
        let most = most.min(self.n() - 1);
        if !(2..=1000).contains(&most) {
            return Err(Error::setting(
                "cut",
                "it can be chosen only from 2 to 1000 clusters, and fewer than the objects",
                "give the number",
            ));
        }
        let finest = self.cut(most)?;
        // For each cut, the cluster that each of the finest belongs to, and the clusters' sizes.
        let coarser = |k: usize| {
            let (clusters, mut parents) = (self.cut(k)?, vec![0; most]);
            finest.iter().zip(&clusters).for_each(|(&fine, &coarse)| parents[fine] = coarse);
            Ok((parents, totals(&clusters, k, std::iter::repeat(1.0))))
        };
        let cuts = (2..=most).map(coarser).collect::<Result<Vec<_>>>()?;
        let by_object = map_sums(distances, &finest, most, control, |i, sums| {
            let under = |(parents, sizes): &(Vec<usize>, Vec<f64>)| {
                silhouette(
                    parents[finest[i]],
                    &totals(parents, sizes.len(), sums.iter().copied()),
                    sizes,
                )
            };
            cuts.iter().map(under).collect::<Vec<_>>()
        })?;
        let mean_silhouettes: Vec<f64> = (0..cuts.len())
            .map(|cut| by_object.iter().map(|all| all[cut]).sum::<f64>() / self.n() as f64)
            .collect();
        let best = (0..cuts.len())
            .rev()
            .max_by(|&a, &b| mean_silhouettes[a].total_cmp(&mean_silhouettes[b]));
        Ok(Suggestion { k: 2 + best.unwrap_or(0), mean_silhouettes })
    }
}

fn totals(clusters: &[usize], count: usize, amounts: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut totals = vec![0.0; count];
    clusters.iter().zip(amounts).for_each(|(&cluster, amount)| totals[cluster] += amount);
    totals
}

fn silhouette(own: usize, sums: &[f64], sizes: &[f64]) -> f64 {
    let within = sums[own] / (sizes[own] - 1.0);
    let next = (0..sums.len())
        .filter(|&other| other != own)
        .map(|other| sums[other] / sizes[other])
        .fold(f64::INFINITY, f64::min);
    if sizes[own] == 1.0 || within == next { 0.0 } else { (next - within) / next.max(within) }
}

/// Applies `summarise` to each object and the sums of its distances to each cluster.
fn map_sums<T: Send>(
    distances: &Distances,
    clusters: &[usize],
    count: usize,
    control: &Control,
    summarise: impl Fn(usize, &[f64]) -> T + Sync,
) -> Result<Vec<T>> {
    // A band of objects reads the triangle's columns a stretch at a time.
    const BAND: usize = 64;
    let (n, scale) = (distances.n(), stats::unit_scale(distances.greatest()));
    let bands =
        parallel::map_stage(control, "silhouettes", n * n, parallel::ranges(n, BAND), |band| {
            let mut from_earlier = vec![[0.0; BAND]; count];
            for j in 0..band.end - 1 {
                let first = band.start.max(j + 1);
                let stretch = &distances.row(j)[first - j - 1..band.end - j - 1];
                from_earlier[clusters[j]][first - band.start..]
                    .iter_mut()
                    .zip(stretch)
                    .for_each(|(sum, distance)| *sum += distance * scale);
            }
            let complete = |i: usize| {
                let mut sums = totals(
                    &clusters[i + 1..],
                    count,
                    distances.row(i).iter().map(|distance| distance * scale),
                );
                sums.iter_mut()
                    .zip(&from_earlier)
                    .for_each(|(sum, earlier)| *sum += earlier[i - band.start]);
                summarise(i, &sums)
            };
            band.clone().map(complete).collect::<Vec<_>>()
        })?;
    Ok(bands.into_iter().flatten().collect())
}
