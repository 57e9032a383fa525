//! The comparisons, and the Rust side of each.

mod clustering;
mod density;
mod large;
mod reading;
mod scaling;
mod survey;

use anyhow::{Context, Result};

use crate::job::Job;

pub fn all() -> Vec<Job> {
    [
        clustering::jobs(),
        large::jobs(),
        density::jobs(),
        scaling::jobs(),
        reading::jobs(),
        survey::jobs(),
    ]
    .into_iter()
    .flatten()
    .collect()
}

/// A Rust side: from the input, its columns and the job's argument to the answer. Input checks and
/// copies are inside it, and so are timed.
type Call = fn(&[f64], usize, &str) -> Result<Vec<f64>>;

pub fn call(function: &str, input: &[f64], columns: usize, argument: &str) -> Result<Vec<f64>> {
    let mut calls = [
        clustering::CALLS,
        large::CALLS,
        density::CALLS,
        scaling::CALLS,
        reading::CALLS,
        survey::CALLS,
    ]
    .into_iter()
    .flatten();
    let (_, call) = calls
        .find(|(name, _)| *name == function)
        .with_context(|| format!("no function {function}"))?;
    call(input, columns, argument)
}
