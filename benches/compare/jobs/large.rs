//! Linkage of more points than a matrix holds. No peer can do most of it, so it is set against yardsticks.

use std::sync::OnceLock;

use anyhow::{Context, Result};
use cairnstat::hcluster::{self, Method};
use cairnstat::{Distances, Metric, Points};
use cairnstat_linalg_core::triangle;
use cairnstat_testkit::generate::{self, Shape};

use super::Call;
use crate::job::Check::{Within, Yardstick};
use crate::job::Function::{Python, Rust};
use crate::job::{Input, Job};

pub const CALLS: &[(&str, Call)] =
    &[("embeddings", embeddings), ("large", large), ("all-pairs", all_pairs)];

/// The rows whose distances `all_pairs` makes, as often as gives as many pairs as all rows have.
const SAMPLE: usize = 10_000;

pub fn jobs() -> Vec<Job> {
    use Method::{Average, Complete, Single, Ward, Weighted};
    use Metric::{BrayCurtis, Correlation, Cosine, Euclidean, Manhattan};
    let mut jobs = Vec::new();
    for (method, metric, floors) in [
        (Average, Cosine, 2.5),
        (Weighted, Correlation, 2.5),
        (Single, Cosine, 2.5),
        (Ward, Euclidean, 3.0),
        (Complete, Cosine, 6.0),
        (Average, Euclidean, 6.0),
    ] {
        for n in [20_000, 200_000] {
            let input = move || Input {
                values: rows(n).into_iter().map(f64::from).collect(),
                columns: 384,
            };
            let job = Job::new(
                "embeddings",
                format!("{method}-{metric}"),
                format_args!("texts"),
                format!("{n}x384"),
                input,
            )
            .peer("the floor", Python("floor"), Yardstick, floors)
            .memory(2.5e9);
            jobs.push(match n {
                20_000 => {
                    job.peer("NumPy and fastcluster", Python("product-linkage"), Within(1e-7), None)
                }
                _ => job,
            });
        }
    }
    let job = |method, metric, shape, n, dims| {
        let input = move || match metric {
            BrayCurtis => Input::points(shape, n, dims).absolute(),
            _ => Input::points(shape, n, dims),
        };
        Job::new("large", format!("{method}-{metric}"), shape, format!("{n}x{dims}"), input)
    };
    for shape in [Shape::Blobs, Shape::Uniform, Shape::Skewed] {
        for (method, metric) in [(Average, Manhattan), (Complete, BrayCurtis)] {
            let job = job(method, metric, shape, 100_000, 30).memory(2e9);
            jobs.push(job.peer("our distances", Rust("all-pairs"), Yardstick, 4.0));
        }
        for (method, n, times, bytes) in
            [(Complete, 1_000_000, 14.0, 1e9), (Average, 100_000, 35.0, 5e8)]
        {
            let job = job(method, Euclidean, shape, n, 2).memory(bytes);
            jobs.push(job.peer("quitefastmst", Python("mst"), Yardstick, times));
        }
    }
    jobs
}

/// Generated rows, or the first of the raw `f32` ones in the file that `COMPARE_EMBEDDINGS` names.
fn rows(n: usize) -> Vec<f32> {
    let Some(path) = std::env::var_os("COMPARE_EMBEDDINGS") else {
        return generate::embeddings(n, 384, 2027);
    };
    let bytes = std::fs::read(path).expect("a file of embeddings");
    bytes[..4 * 384 * n].as_chunks().0.iter().copied().map(f32::from_le_bytes).collect()
}

fn settings(argument: &str) -> Result<(Metric, Method)> {
    let (method, metric) = argument.split_once('-').context("give a method and a metric")?;
    Ok((metric.parse()?, method.parse()?))
}

fn heights(points: &Points, argument: &str) -> Result<Vec<f64>> {
    let (metric, method) = settings(argument)?;
    let tree = hcluster::linkage_from_points(points, metric, method)?;
    Ok(tree.merges().iter().map(|merge| merge.height).collect())
}

/// The first repetition narrows the input, so the memory counts that.
fn embeddings(input: &[f64], columns: usize, argument: &str) -> Result<Vec<f64>> {
    static NARROW: OnceLock<Vec<f32>> = OnceLock::new();
    let rows = NARROW.get_or_init(|| input.iter().map(|&value| value as f32).collect());
    heights(&Points::from_f32(rows, columns)?, argument)
}

fn large(input: &[f64], columns: usize, argument: &str) -> Result<Vec<f64>> {
    heights(&Points::new(input, columns)?, argument)
}

fn all_pairs(input: &[f64], columns: usize, argument: &str) -> Result<Vec<f64>> {
    let sample = Points::new(&input[..SAMPLE * columns], columns)?;
    let times = triangle::pair_count(input.len() / columns) / triangle::pair_count(SAMPLE);
    let metric = settings(argument)?.0;
    (0..times).map(|_| Ok(Distances::from_points(&sample, metric)?.greatest())).collect()
}
