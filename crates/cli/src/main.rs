//! The `cairnstat` command.

mod arguments;
mod output;
mod print;

use std::io::ErrorKind;
use std::process::ExitCode;

use anyhow::Result;
use cairnstat_analysis::{self as analysis, Control, KdeReport};
use clap::Parser;

use self::arguments::{Cli, Command};

fn main() -> ExitCode {
    match run(Cli::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        // The reader, such as `head`, has all it wants.
        Err(error)
            if error
                .downcast_ref::<std::io::Error>()
                .is_some_and(|error| error.kind() == ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            print::remark("error", &error.to_string());
            ExitCode::FAILURE
        }
    }
}

fn run(cli: Cli) -> Result<()> {
    let control = Control::default();
    match cli.command {
        Command::Cluster { job, files } => {
            let report = analysis::cluster(job.open(&files.paths())?, &job.options, &control)?;
            job.output.deliver_with(&report, files.contents(&report, &control)?)
        }
        Command::Hrp(job) => {
            job.output.deliver(&analysis::hrp(job.open(&[])?, &job.options, &control)?)
        }
        Command::Kde { mut job, summary_output } => {
            job.options.summarize |= summary_output.is_some();
            match analysis::kde(
                job.open(&Vec::from_iter(&summary_output))?,
                &job.options,
                &control,
            )? {
                KdeReport::Joint(report) => job.output.deliver(&*report),
                KdeReport::Single(report) => {
                    let summary = summary_output.as_deref().zip(report.kept_summary());
                    let files = summary
                        .map(|(path, summary)| serde_json::to_vec(summary).map(|json| (path, json)))
                        .transpose()?;
                    job.output.deliver_with(&*report, Vec::from_iter(files))
                }
            }
        }
        Command::Mds(job) => {
            job.output.deliver(&analysis::mds(job.open(&[])?, &job.options, &control)?)
        }
        Command::Asymmetric(job) => {
            job.output.deliver(&analysis::asymmetric(job.open(&[])?, &job.options, &control)?)
        }
    }
}
