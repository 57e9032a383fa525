//! Bandwidths and densities.

use anyhow::Result;
use cairnstat::kde::{self, Sample};
use cairnstat_testkit::generate::Shape;

use super::Call;
use crate::job::Check::{Approximate, Within};
use crate::job::Function::{Python, R};
use crate::job::{Input, Job};

pub const CALLS: &[(&str, Call)] = &[("bandwidth", bandwidth)];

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
    }
    jobs
}

fn bandwidth(input: &[f64], _: usize, rule: &str) -> Result<Vec<f64>> {
    Ok(vec![kde::bandwidth(&Sample::new(input)?, rule.parse()?)?.value])
}
