//! Distances, linkage and HRP.

use anyhow::{Result, anyhow};
use cairnstat::hcluster::{self, HrpOptions, Like, Method, Returns, Tree};
use cairnstat::{Control, Distances, Metric, Points};
use cairnstat_linalg_core::Buffer;
use cairnstat_testkit::generate::{self, Shape};

use super::Call;
use crate::job::Check::{self, NoHigher, OneOfMany, Within};
use crate::job::Function::{Python, R, Rust};
use crate::job::{Input, Job};

pub const CALLS: &[(&str, Call)] = &[
    ("distances", distances),
    ("linkage", linkage),
    ("kodama", kodama),
    ("hrp", hrp),
    ("points", from_points),
    ("order", order),
];

/// Distances are compared at this stride, which keeps the answers small.
pub const STRIDE: usize = 997;

pub fn jobs() -> Vec<Job> {
    let mut jobs = Vec::new();
    for (metric, dims, target) in [
        (Metric::Euclidean, 16, 4.0),
        (Metric::Euclidean, 128, 10.0),
        (Metric::BrayCurtis, 128, 10.0),
    ] {
        let input = move || Input::points(Shape::Blobs, 10_000, dims).absolute();
        jobs.push(
            Job::new("distances", metric, Shape::Blobs, format!("10000x{dims}"), input).peer(
                "SciPy",
                Python("pdist"),
                Within(1e-12),
                target,
            ),
        );
    }
    for method in Method::ALL {
        let target = if matches!(method, Method::Centroid | Method::Median) { 2.5 } else { 4.0 };
        jobs.push(linkage_job(method, Shape::Blobs, 10_000, 16, target));
        jobs.push(linkage_job(method, Shape::Blobs, 2000, 16, 2.0));
        jobs.push(linkage_job(method, Shape::Gaussian, 5000, 200, 2.0));
    }
    for shape in [Shape::Uniform, Shape::Tied, Shape::Sorted, Shape::Duplicated, Shape::HeavyTailed]
    {
        jobs.extend(
            [Method::Single, Method::Average, Method::Ward]
                .map(|method| linkage_job(method, shape, 10_000, 16, 4.0)),
        );
    }
    for shape in
        [Shape::Blobs, Shape::Uniform, Shape::HeavyTailed, Shape::Duplicated, Shape::Sorted]
    {
        let job = |method, n, dims| {
            Job::new("points", method, shape, format!("{n}x{dims}"), move || {
                Input::points(shape, n, dims)
            })
        };
        for (n, dims, target) in [(50_000, 2, 50.0), (20_000, 16, 10.0), (10_000, 128, 15.0)] {
            jobs.push(job(Method::Ward, n, dims).peer(
                "fastcluster",
                Python("linkage_vector"),
                agreement(Method::Ward, shape),
                target,
            ));
        }
        for (n, dims, target) in [(1_000_000, 2, 2.0), (20_000, 16, 4.0), (10_000, 128, 5.0)] {
            jobs.push(job(Method::Single, n, dims).peer(
                "quitefastmst",
                Python("mst"),
                Within(1e-10),
                target,
            ));
        }
        if shape == Shape::Blobs {
            for (n, dims) in [(50_000, 2), (20_000, 16)] {
                jobs.push(job(Method::Centroid, n, dims).peer(
                    "fastcluster",
                    Python("linkage_vector"),
                    Within(1e-10),
                    2.0,
                ));
            }
        }
        let distances = move || Input::points(shape, 2000, 16).distances(Metric::Euclidean);
        jobs.push(
            Job::new("order", Method::Average, shape, "2000x16".into(), distances)
                .digest(path_length)
                .peer("R seriation", R("order"), NoHigher, 30.0),
        );
    }
    for (days, assets) in [(1260, 1000), (252, 1000), (1260, 100), (5040, 500)] {
        let returns =
            move || Input { values: generate::returns(days, assets, 10, 2027), columns: assets };
        jobs.push(
            Job::new("hrp", Like::Pypfopt, Shape::Laplace, format!("{days}x{assets}"), returns)
                .peer("NumPy and SciPy", Python("hrp-script"), Within(1e-12), 2.0)
                .peer("PyPortfolioOpt", Python("hrp"), Within(1e-12), None),
        );
    }
    jobs
}

fn linkage_job(method: Method, shape: Shape, n: usize, dims: usize, target: f64) -> Job {
    let input = move || Input::points(shape, n, dims).distances(Metric::Euclidean);
    Job::new("linkage", method, shape, format!("{n}x{dims}"), input)
        .peer("fastcluster", Python("linkage"), agreement(method, shape), target)
        .peer("kodama", Rust("kodama"), agreement(method, shape), target)
}

fn agreement(method: Method, shape: Shape) -> Check {
    if shape == Shape::Tied && method != Method::Single { OneOfMany } else { Within(1e-10) }
}

pub fn path_length(input: &Input, order: &[f64]) -> Vec<f64> {
    let distances = Distances::condensed(&input.values).unwrap();
    vec![order.windows(2).map(|step| distances.get(step[0] as usize, step[1] as usize)).sum()]
}

fn from_points(input: &[f64], columns: usize, method: &str) -> Result<Vec<f64>> {
    Ok(heights(&hcluster::linkage_from_points(
        &Points::new(input, columns)?,
        Metric::Euclidean,
        method.parse()?,
    )?))
}

fn order(input: &[f64], _: usize, method: &str) -> Result<Vec<f64>> {
    let distances = Distances::condensed(input)?;
    let tree = given_tree(&distances, method.parse()?).optimally_ordered(&distances)?;
    Ok(tree.order().into_iter().map(|leaf| leaf as f64).collect())
}

/// As for the peer, the tree is given: only the first repetition makes it.
pub fn given_tree(distances: &Distances, method: Method) -> &'static Tree {
    static TREE: std::sync::OnceLock<Tree> = std::sync::OnceLock::new();
    TREE.get_or_init(|| hcluster::linkage(distances, method).unwrap())
}

fn heights(tree: &Tree) -> Vec<f64> {
    tree.merges().iter().map(|merge| merge.height).collect()
}

fn distances(input: &[f64], columns: usize, metric: &str) -> Result<Vec<f64>> {
    // A number is Minkowski's power.
    let metric = metric.parse().map(Metric::Minkowski).or_else(|_| metric.parse())?;
    let distances = Distances::from_points(&Points::new(input, columns)?, metric)?;
    Ok(distances.values().iter().step_by(STRIDE).copied().collect())
}

fn linkage(input: &[f64], _: usize, method: &str) -> Result<Vec<f64>> {
    Ok(heights(&hcluster::linkage(Distances::condensed(input)?, method.parse()?)?))
}

fn kodama(input: &[f64], _: usize, method: &str) -> Result<Vec<f64>> {
    let (n, method) =
        ((2 * input.len()).isqrt() + 1, method.parse().map_err(|error| anyhow!("{error}"))?);
    // kodama overwrites its input. It gets the quickest copy that we can make.
    let mut copy = Buffer::zeros(input.len(), "a copy")?;
    copy.copy_from_slice(input);
    Ok(kodama::linkage(&mut copy, n, method)
        .steps()
        .iter()
        .map(|step| step.dissimilarity)
        .collect())
}

fn hrp(input: &[f64], columns: usize, like: &str) -> Result<Vec<f64>> {
    let covariance = Returns::new(input, columns)?.covariance()?;
    Ok(hcluster::hrp_with(
        &covariance,
        &HrpOptions::default().like(like.parse()?),
        &Control::default(),
    )?
    .weights)
}
