//! The command line's grammar. Each analysis brings its own options.

use std::path::{Path, PathBuf};

use anyhow::Result;
use cairnstat_analysis::{
    AsymmetricOptions, ClusterOptions, HrpOptions, KdeOptions, MdsOptions, one_of,
};
use cairnstat_table::{Answer, Decimal, ReadOptions, Sheet};
use clap::{ArgMatches, Args, CommandFactory, Parser, Subcommand};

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
        job: Job<ClusterOptions>,
        #[command(flatten)]
        files: TreeFiles,
    },
    /// Weight a portfolio by Hierarchical Risk Parity
    #[command(after_help = "Examples:
  cairnstat hrp prices.csv --input prices --plot portfolio.html
  cairnstat hrp returns.csv --input returns --like pypfopt --output weights.csv")]
    Hrp(Job<HrpOptions>),
    /// Estimate the density of a column
    #[command(after_help = "Examples:
  cairnstat kde incomes.csv --bounds 0,inf --plot incomes.svg
  cairnstat kde prices.csv --column close --log-returns --standardize --compare laplace --plot returns.html")]
    Kde {
        #[command(flatten)]
        job: Job<KdeOptions>,
        /// Write a summary of the values, which --merge can add to others
        #[arg(long, value_name = "FILE", help_heading = "Output")]
        summary_output: Option<PathBuf>,
    },
    /// Map objects so that their distances are kept
    #[command(after_help = "Examples:
  cairnstat mds banks.csv --group status --pseudo-points partition --plot banks.html
  cairnstat mds distances.csv --input distances --method nonmetric --output map.csv")]
    Mds(Box<Job<MdsOptions>>),
    /// Map distances that differ by direction, with altitudes for the difference
    #[command(after_help = "Examples:
  cairnstat asymmetric hiking.csv --input distances --plot hiking.svg
  cairnstat asymmetric citations.csv --input counts --transpose")]
    Asymmetric(Job<AsymmetricOptions>),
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
pub struct Job<Options: Args> {
    /// The table to read: CSV, TSV, xlsx or npy, also with gzip; or - for standard input
    file: PathBuf,
    #[command(flatten)]
    pub options: Options,
    #[command(flatten)]
    pub output: Output,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Args)]
#[command(next_help_heading = "Reading (needed only where a file is ambiguous)")]
struct Reading {
    /// The character between cells, or `tab`
    #[arg(long, value_name = "CHARACTER", value_parser = delimiter)]
    delimiter: Option<u8>,
    /// The decimal mark
    #[arg(long, value_name = "MARK", value_parser = one_of::<Decimal>())]
    decimal: Option<Decimal>,
    /// Whether the first row names the columns
    #[arg(long, value_name = "ANSWER", value_parser = one_of::<Answer>())]
    header: Option<Answer>,
    /// Lines to pass over at the top
    #[arg(long, value_name = "N")]
    skip: Option<usize>,
    /// The encoding, such as windows-1252 or euc-kr
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// The sheet of a workbook; by default the first that has cells
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// The spelling of dates, such as %d/%m/%Y
    #[arg(long, value_name = "FORMAT")]
    date_format: Option<String>,
}

fn delimiter(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        &[byte] => Ok(byte),
        _ => Err("give one ASCII character, or `tab`"),
    }
}

impl<Options: Args> Job<Options> {
    /// Opens the input, once the output files, with any `others`, are known to be sound.
    pub fn open(&self, inputs: &[PathBuf], others: &[&Path]) -> Result<Sheet<'static>> {
        self.output.check(inputs, others)?;
        let (
            mut options,
            Reading { delimiter, decimal, header, skip, encoding, sheet, date_format },
        ) = (ReadOptions::default(), &self.reading);
        (options.delimiter, options.decimal, options.header, options.skip) =
            (*delimiter, *decimal, *header, *skip);
        (options.encoding, options.sheet, options.date_format) =
            (encoding.clone(), sheet.clone(), date_format.clone());
        Ok(Sheet::open(&self.file, &options)?)
    }
}
