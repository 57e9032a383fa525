//! The `cairnstat` command.

mod arguments;
mod destination;
mod output;
mod print;
mod progress;
mod reading;

use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use anyhow::Result;
use cairnstat_analysis::{self as analysis, Control, KdeReport};
use clap::{ArgMatches, CommandFactory, FromArgMatches};

use self::arguments::{Cli, Command};

fn main() -> ExitCode {
    match run(&Cli::command().get_matches()) {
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

fn run(matches: &ArgMatches) -> Result<()> {
    let cli = Cli::from_arg_matches(matches)?;
    let inputs = arguments::inputs(matches);
    if let Some(threads) = cli.threads {
        rayon::ThreadPoolBuilder::new().num_threads(threads.into()).build_global()?;
    }
    // Until files are written, Ctrl-C needs no handler: it ends the process at once.
    let bar = progress::Bar::new();
    let observer = |progress| bar.update(progress);
    let control = Control::default().on_progress(&observer);
    match cli.command {
        Command::Cluster { mut job, files, sides } => {
            sides.apply(&mut [("tree", &mut job.options.tree)])?;
            let report = bar.after(analysis::cluster(
                job.open(&inputs, &files.paths()?)?,
                &job.options,
                &control,
            ))?;
            job.output.deliver_with(&report, files.contents(&report, &control.quiet())?)
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "cairnstat", &mut script);
            Ok(std::io::stdout().write_all(&script)?)
        }
        Command::Hrp(job) => job.output.deliver(&bar.after(analysis::hrp(
            job.open(&inputs, &[])?,
            &job.options,
            &control,
        ))?),
        Command::Kde { mut job, summary_output } => {
            job.options.keep_summary = summary_output.is_some();
            job.output.prepare(&mut job.options)?;
            match bar.after(analysis::kde(
                job.open(&inputs, summary_output.as_deref().as_slice())?,
                &job.options,
                &control,
            ))? {
                KdeReport::Joint(report) => job.output.deliver(&*report),
                KdeReport::Single(report) => {
                    let summary = summary_output.as_deref().zip(report.kept_summary());
                    let files = summary
                        .map(|(path, summary)| {
                            serde_json::to_vec(summary).map(|json| destination::bytes(path, json))
                        })
                        .transpose()?;
                    job.output.deliver_with(&*report, Vec::from_iter(files))
                }
            }
        }
        Command::Mds { mut job, sides } => {
            let options = &mut job.options;
            sides.apply(&mut [
                ("metadata", &mut options.metadata),
                ("overlay-table", &mut options.overlay_table),
                ("place", &mut options.place),
                ("weights", &mut options.weights),
            ])?;
            let report = analysis::mds(job.open(&inputs, &[])?, &job.options, &control);
            job.output.deliver(&bar.after(report)?)
        }
        Command::Asymmetric(job) => job.output.deliver(&bar.after(analysis::asymmetric(
            job.open(&inputs, &[])?,
            &job.options,
            &control,
        ))?),
    }
}
