//! Maps.

use anyhow::{Context, Result};
use cairnstat::mds::MapOptions;
use cairnstat::{Control, Distances, Metric, Points, mds};
use cairnstat_testkit::generate::Shape;
use cairnstat_testkit::reference::{distance, scaling};

use super::Call;
use crate::job::Check::{Approximate, NoHigher, Within, Yardstick};
use crate::job::Function::{Python, R};
use crate::job::{Input, Job};
use crate::side;

pub const CALLS: &[(&str, Call)] = &[
    ("classical", classical),
    ("metric", metric),
    ("nonmetric", nonmetric),
    ("full-fit", full_fit),
    ("landmarks", landmarks),
];

pub fn jobs() -> Vec<Job> {
    let mut jobs = Vec::new();
    let others = [Shape::Uniform, Shape::Spiral, Shape::Skewed].map(|shape| (shape, 2));
    for (shape, dims) in [(Shape::Blobs, 2), (Shape::Blobs, 3)].into_iter().chain(others) {
        // The targets for blobs, and for every shape.
        let [eigsh, metric, nonmetric] =
            if shape == Shape::Blobs { [8.0, 100.0, 20.0] } else { [6.0, 30.0, 15.0] };
        let abundances =
            move || Input::points(shape, 10_000, 128).absolute().distances(Metric::BrayCurtis);
        jobs.push(
            Job::new("classical", dims, shape, "10000x128".into(), abundances)
                .peer("SciPy eigsh", Python("eigsh"), Within(1e-8), eigsh)
                .peer("scikit-bio fsvd", Python("fsvd"), Approximate, 3.0),
        );
        jobs.push(
            Job::new("metric", dims, shape, "2000x16".into(), move || {
                Input::points(shape, 2000, 16).distances(Metric::Euclidean)
            })
            .digest(metric_stress)
            .peer("scikit-learn", Python("smacof"), NoHigher, metric)
            .peer("s_gd2", Python("sgd"), NoHigher, metric),
        );
        let input = move || Input::points(shape, 1000, 16).distances(Metric::Euclidean);
        jobs.push(
            Job::new("nonmetric", dims, shape, "1000x16".into(), input)
                .digest(nonmetric_stress)
                .peer("vegan monoMDS", R("monomds"), NoHigher, nonmetric),
        );
    }
    for shape in [Shape::Blobs, Shape::Uniform, Shape::Spiral, Shape::Skewed] {
        // The memory is what `16 n^2` bytes leave beside the distances.
        for (method, n, reads, bytes) in
            [("metric", 10_000, 50.0, 1e8), ("nonmetric", 5000, 200.0, 3e8)]
        {
            let input = move || Input::points(shape, n, 16).distances(Metric::Euclidean);
            let job = Job::new("full-fit", method, shape, format!("{n}x16"), input).memory(bytes);
            jobs.push(job.peer("a read of the distances", Python("read"), Yardstick, reads));
        }
        for (method, times) in [("metric", 3.0), ("nonmetric", 6.0)] {
            let input = move || Input::points(shape, 1_000_000, 16);
            let job = Job::new("landmarks", method, shape, "1000000x16".into(), input).memory(3e8);
            jobs.push(job.peer(
                "scikit-learn on 2,000 rows",
                Python("smacof-of-some"),
                Yardstick,
                times,
            ));
        }
    }
    // The table belongs to vegan, so it is read from there and not kept here.
    let distances = || {
        let values = side::write_input(&Input { values: vec![0.0], columns: 1 })
            .and_then(|()| side::run(&R("dune"), 1, "braycurtis"));
        Input { values: values.expect("vegan's dune data").answer, columns: 1 }
    };
    let dune = Job::new("nonmetric", 2, Shape::Tied, "dune".into(), distances);
    jobs.push(dune.digest(nonmetric_stress).peer("vegan metaMDS", R("metamds"), NoHigher, 2.0));
    jobs
}

pub fn nonmetric_stress(input: &Input, map: &[f64]) -> Vec<f64> {
    let on_map = map_distances(input, map);
    vec![scaling::stress(&on_map, &scaling::monotone_disparities(&input.values, &on_map, false)).1]
}

fn nonmetric(input: &[f64], _: usize, dims: &str) -> Result<Vec<f64>> {
    Ok(mds::nonmetric(&Distances::condensed(input)?, dims.parse()?)?.coordinates.values().to_vec())
}

pub fn map_distances(input: &Input, map: &[f64]) -> Vec<f64> {
    distance::condensed("euclidean", map, map.len() / ((2 * input.values.len()).isqrt() + 1))
}

fn classical(input: &[f64], _: usize, dims: &str) -> Result<Vec<f64>> {
    let map = mds::classical(&Distances::condensed(input)?, dims.parse()?)?;
    Ok(map.spectrum().context("a classical map")?.eigenvalues.clone())
}

fn metric(input: &[f64], _: usize, dims: &str) -> Result<Vec<f64>> {
    Ok(mds::metric(&Distances::condensed(input)?, dims.parse()?)?.coordinates.values().to_vec())
}

fn full_fit(input: &[f64], _: usize, method: &str) -> Result<Vec<f64>> {
    let map = mds::map(&Distances::condensed(input)?, method.parse()?, 2)?;
    Ok(vec![map.stress().context("a stress")?.stress])
}

fn landmarks(input: &[f64], columns: usize, method: &str) -> Result<Vec<f64>> {
    let options = MapOptions::default().method(method.parse()?).landmarks(1000);
    let map = mds::map_points_with(
        &Points::new(input, columns)?,
        Metric::Euclidean,
        &options,
        &Control::default(),
    )?;
    Ok(vec![map.stress().context("a stress")?.stress])
}

pub fn metric_stress(input: &Input, map: &[f64]) -> Vec<f64> {
    vec![scaling::stress(&map_distances(input, map), &input.values).1]
}
