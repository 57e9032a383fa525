//! The command line's grammar. Each analysis brings its own arguments.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use cairnstat_table::Sheet;
use clap::{ArgMatches, Args, CommandFactory, Parser, Subcommand};

use crate::options::{
    AsymmetricArguments, ClusterArguments, HrpArguments, KdeArguments, MdsArguments, Reading, Sides,
};
use crate::output::{Output, TreeFiles};

/// Finds the shape of data: clusters, portfolios, densities and maps
#[derive(Parser)]
#[command(name = "cairnstat", version)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// Threads to use; by default one for each core. Results do not depend on it
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    pub threads: Option<u16>,
}

/// Every file that the command reads: its table, and those of the options that are not outputs.
pub fn inputs(matches: &ArgMatches) -> Vec<PathBuf> {
    let grammar = Cli::command();
    let Some((name, given)) = matches.subcommand() else { return Vec::new() };
    let arguments =
        grammar.find_subcommand(name).into_iter().flat_map(clap::Command::get_arguments);
    let read = arguments.filter(|argument| {
        argument.get_value_names().is_some_and(|names| names == ["FILE"])
            && argument.get_help_heading() != Some("Output")
    });
    read.filter_map(|argument| given.get_raw(argument.get_id().as_str()))
        .flatten()
        .map(PathBuf::from)
        .collect()
}

#[derive(Subcommand)]
pub enum Command {
    /// Cluster objects into a tree, and put their matrix in its order
    #[command(after_help = "Examples:
  cairnstat cluster sites.csv --metric braycurtis --cut 4 --plot sites.html
  cairnstat cluster correlations.csv --input correlations --json")]
    Cluster {
        #[command(flatten)]
        job: Job<ClusterArguments>,
        #[command(flatten)]
        files: TreeFiles,
        #[command(flatten)]
        sides: Sides,
    },
    /// Weight a portfolio by Hierarchical Risk Parity
    #[command(after_help = "Examples:
  cairnstat hrp prices.csv --input prices --plot portfolio.html
  cairnstat hrp returns.csv --input returns --like pypfopt --output weights.csv")]
    Hrp(Job<HrpArguments>),
    /// Estimate the density of a column
    #[command(after_help = "Examples:
  cairnstat kde incomes.csv --bounds 0,inf --plot incomes.svg
  cairnstat kde prices.csv --column close --log-returns --standardize --compare laplace --plot returns.html")]
    #[command(mut_arg("file", |file| file.required(false).required_unless_present("merge")))]
    Kde {
        #[command(flatten)]
        job: Box<Job<KdeArguments>>,
        /// Write a summary of the values, which --merge can add to others
        #[arg(long, value_name = "FILE", help_heading = "Output")]
        summary_output: Option<PathBuf>,
    },
    /// Map objects so that their distances are kept
    #[command(after_help = "Examples:
  cairnstat mds banks.csv --group status --pseudo-points partition --plot banks.html
  cairnstat mds distances.csv --input distances --method nonmetric --output map.csv")]
    Mds {
        #[command(flatten)]
        job: Box<Job<MdsArguments>>,
        #[command(flatten)]
        sides: Sides,
    },
    /// Map distances that differ by direction, with altitudes for the difference
    #[command(after_help = "Examples:
  cairnstat asymmetric hiking.csv --input distances --plot hiking.svg
  cairnstat asymmetric citations.csv --input counts --transpose")]
    Asymmetric(Job<AsymmetricArguments>),
    /// Print a script that makes a shell complete cairnstat's options
    #[command(after_help = "Example:
  cairnstat completions bash > ~/.local/share/bash-completion/completions/cairnstat")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

/// A file, an analysis of it, and where the result goes.
#[derive(Args)]
pub struct Job<Arguments: Args> {
    /// The table to read: CSV, TSV, xlsx, Parquet, npy or PHYLIP, also with gzip; or - for standard input
    #[arg(required = true)]
    pub file: Option<PathBuf>,
    #[command(flatten)]
    pub arguments: Arguments,
    #[command(flatten)]
    pub output: Output,
    #[command(flatten)]
    reading: Reading,
}

impl<Arguments: Args> Job<Arguments> {
    /// Opens the input, once the output files, with any `others`, are known to be sound.
    pub fn open(&self, inputs: &[PathBuf], others: &[&Path]) -> Result<Sheet<'static>> {
        self.output.check(inputs, others)?;
        let file = self.file.as_deref().context("there is no table; name its file")?;
        Ok(Sheet::open(file, &self.reading.options())?)
    }
}
