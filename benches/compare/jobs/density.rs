//! Bandwidths and densities.

use anyhow::Result;
use cairnstat::kde::{self, DensityOptions, Estimate, Sample, Summary, multivariate};
use cairnstat::{Control, Points};
use cairnstat_testkit::generate::Shape;

use super::Call;
use crate::job::Check::{Approximate, Within};
use crate::job::Function::{Python, R, Rust};
use crate::job::{Input, Job};

pub const CALLS: &[(&str, Call)] = &[
    ("bandwidth", bandwidth),
    ("curve", curve),
    ("sample-points", at_sample),
    ("grid", grid),
    ("joint-points", joint_at_sample),
    ("compact", compact),
    ("summary", summary),
];

pub fn jobs() -> Vec<Job> {
    let mut jobs = Vec::new();
    for shape in [Shape::Gaussian, Shape::Laplace, Shape::HeavyTailed] {
        for (n, target) in [(1000, 2.0), (1_000_000, 10.0)] {
            let job = Job::new("bandwidth", "sj", shape, n.to_string(), move || {
                Input::points(shape, n, 1)
            });
            jobs.push(job.peer("R bw.SJ", R("sj"), Approximate, target).peer(
                "NumPy, fine bins",
                Python("sj"),
                Within(1e-6),
                None,
            ));
        }
        let job = |function, argument: &str, n: usize, dims| {
            Job::new(function, argument, shape, format!("{n}x{dims}"), move || {
                Input::points(shape, n, dims)
            })
        };
        // The binned peers are only close, so direct sums check our answer.
        let checked =
            |job: Job| job.peer("NumPy, direct sums", Python("direct"), Within(1e-8), None);
        jobs.push(job("curve", "isj", 1_000_000, 1).peer(
            "KDEpy",
            Python("fftkde"),
            Approximate,
            5.0,
        ));
        jobs.push(checked(job("curve", "0.2", 1000, 1).peer(
            "R density",
            R("density"),
            Approximate,
            4.0,
        )));
        jobs.push(checked(job("curve", "0.05", 10_000_000, 1).peer(
            "KDEpy",
            Python("fftkde"),
            Approximate,
            4.0,
        )));
        jobs.push(job("sample-points", "0.1", 20_000, 1).peer(
            "SciPy",
            Python("gaussian_kde"),
            Within(1e-9),
            2000.0,
        ));
        jobs.push(job("compact", "epanechnikov", 100_000, 1).peer(
            "KDEpy",
            Python("varied-curve"),
            Approximate,
            2.0,
        ));
        // About Scott's bandwidths.
        for (dims, bandwidth, target) in [(2, "0.15", 300.0), (3, "0.2", 50.0)] {
            let job = job("joint-points", bandwidth, 100_000, dims);
            jobs.push(job.peer("scikit-learn", Python("kernel-density"), Within(2e-6), target));
        }
        jobs.push(job("grid", "0.1", 1_000_000, 2).peer(
            "KDEpy",
            Python("fftkde_grid"),
            Approximate,
            5.0,
        ));
    }
    let billion = Job::new("summary", 1000, Shape::Laplace, "1000000".into(), || {
        Input::points(Shape::Laplace, 1_000_000, 1)
    });
    jobs.push(Job { ours: vec![("rust", Rust("summary"))], ..billion });
    jobs
}

fn estimate<'a>(input: &'a [f64], rule: &str) -> Result<Estimate<'a>> {
    Ok(kde::density_with(
        Sample::new(input)?,
        &DensityOptions::default().bandwidth(rule.parse()?),
        &Control::default(),
    )?)
}

fn curve(input: &[f64], _: usize, rule: &str) -> Result<Vec<f64>> {
    Ok(estimate(input, rule)?.even_curve(1024)?.density)
}

fn at_sample(input: &[f64], _: usize, rule: &str) -> Result<Vec<f64>> {
    Ok(estimate(input, rule)?.pdf(input)?)
}

fn compact(input: &[f64], _: usize, kernel: &str) -> Result<Vec<f64>> {
    let options = DensityOptions::default().bandwidth("0.05".parse()?).kernel(kernel.parse()?);
    Ok(kde::density_with(Sample::new(input)?, &options, &Control::default())?
        .even_curve(1024)?
        .density)
}

fn joint(points: &Points, bandwidth: &str) -> Result<multivariate::JointEstimate> {
    let deviations = multivariate::Smoothing::Deviations(vec![bandwidth.parse()?; points.dims()]);
    let options = multivariate::JointOptions::default().bandwidth(deviations);
    Ok(multivariate::density_with(points, &options, &Control::default())?)
}

fn grid(input: &[f64], columns: usize, bandwidth: &str) -> Result<Vec<f64>> {
    Ok(joint(&Points::new(input, columns)?, bandwidth)?.grid([256, 256])?.density.concat())
}

fn joint_at_sample(input: &[f64], columns: usize, bandwidth: &str) -> Result<Vec<f64>> {
    let points = Points::new(input, columns)?;
    Ok(joint(&points, bandwidth)?.pdf(&points)?)
}

/// Streams this many `chunks` of new Laplace values, each as long as the input, through a summary.
/// The time includes generating them.
fn summary(input: &[f64], _: usize, chunks: &str) -> Result<Vec<f64>> {
    let mut summary = Summary::default();
    for seed in 0..chunks.parse()? {
        summary.add(&Shape::Laplace.values(input.len(), seed))?;
    }
    let estimate = summary.density(&DensityOptions::default())?;
    // The mass of a standard Laplace distribution below 1.
    anyhow::ensure!(
        (estimate.cdf(&[1.0])?[0] - (1.0 - 0.5 * (-1f64).exp())).abs() < 1e-4,
        "the summary's density is wrong"
    );
    Ok(estimate.curve()?.density)
}

fn bandwidth(input: &[f64], _: usize, rule: &str) -> Result<Vec<f64>> {
    Ok(vec![kde::bandwidth(&Sample::new(input)?, rule.parse()?)?.value])
}
