//! The `cairnstat` command.

mod arguments;
mod destination;
mod options;
mod output;
mod print;
mod progress;

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use cairnstat::kde::Summary;
use cairnstat_analysis::{self as analysis, Control, KdeReport};
use clap::{ArgMatches, CommandFactory, FromArgMatches};

use self::arguments::{Cli, Command, Job};
use self::options::KdeArguments;
use self::print::CommandLine;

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
            let spelled =
                error.downcast_ref().map(|error: &analysis::Error| error.describe(&CommandLine));
            print::remark("error", &spelled.unwrap_or_else(|| error.to_string()));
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
        Command::Cluster { job, files, sides } => {
            let options = job.arguments.options(&sides)?;
            let sheet = job.open(&inputs, &files.paths()?)?;
            let report = bar.after(analysis::cluster(sheet, &options, &control))?;
            job.output.deliver_with(&report, files.contents(&report, &control.quiet())?)
        }
        Command::Hrp(job) => {
            let report = analysis::hrp(job.open(&inputs, &[])?, &job.arguments.options(), &control);
            job.output.deliver(&bar.after(report)?)
        }
        Command::Kde { job, summary_output } => {
            let summary_output = summary_output.as_deref();
            match bar.after(estimate(&job, &inputs, summary_output, &control))? {
                KdeReport::Joint(report) => job.output.deliver(&*report),
                KdeReport::Single(report) => {
                    let mut files = Vec::new();
                    if let Some((path, summary)) = summary_output.zip(report.kept_summary()) {
                        files.push(destination::bytes(path, serde_json::to_vec(summary)?));
                    }
                    job.output.deliver_with(&*report, files)
                }
            }
        }
        Command::Mds { job, sides } => {
            let options = job.arguments.options(&sides)?;
            let report = analysis::mds(job.open(&inputs, &[])?, &options, &control);
            job.output.deliver(&bar.after(report)?)
        }
        Command::Asymmetric(job) => {
            let options = job.arguments.options();
            let report = analysis::asymmetric(job.open(&inputs, &[])?, &options, &control);
            job.output.deliver(&bar.after(report)?)
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "cairnstat", &mut script);
            Ok(std::io::stdout().write_all(&script)?)
        }
    }
}

/// The density of the job's table or, without one, of its summaries.
fn estimate(
    job: &Job<KdeArguments>,
    inputs: &[PathBuf],
    summary_output: Option<&Path>,
    control: &Control,
) -> Result<KdeReport<'static>> {
    let mut options = job.arguments.options()?;
    options.keep_summary = summary_output.is_some();
    job.output.prepare(&mut options)?;
    if job.file.is_none() {
        job.output.check(inputs, summary_output.as_slice())?;
        let variable = options.column.first().map_or("x", String::as_str);
        let report = analysis::kde_of_summary(Summary::default(), variable, &options, control)?;
        return Ok(KdeReport::Single(report.into()));
    }
    let sheet = job.open(inputs, summary_output.as_slice())?;
    // A name may have a comma in it.
    let whole = options.column.join(",");
    if options.column.len() > 1 && sheet.find(&whole).is_ok() {
        options.column = vec![whole];
    }
    Ok(analysis::kde(sheet, &options, control)?)
}
