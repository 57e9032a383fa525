//! Where a result goes.

use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use cairnstat_analysis::{ClusterReport, Control, KdeOptions, Report};
use cairnstat_table::Square;
use clap::Args;

use crate::destination::{self, Planned, bytes};
use crate::print::{self, CommandLine};

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct Output {
    /// Draw the figure into a .html, .svg or .png file; may be given more than once
    #[arg(long, value_name = "FILE")]
    plot: Vec<PathBuf>,
    /// Write the result's table to a CSV or .tsv file, or - for standard output
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Print the whole result as JSON, in place of a summary
    #[arg(long)]
    json: bool,
}

/// What else a tree can be written as.
#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct TreeFiles {
    /// Write the tree in Newick format
    #[arg(long, value_name = "FILE")]
    newick: Option<PathBuf>,
    /// Write the matrix, or the distances between the points, in quasi-diagonal order
    #[arg(long, value_name = "FILE")]
    matrix_output: Option<PathBuf>,
    /// Write the cophenetic distances, in the same order
    #[arg(long, value_name = "FILE")]
    cophenetic_output: Option<PathBuf>,
}

impl TreeFiles {
    pub fn paths(&self) -> Result<Vec<&Path>> {
        for path in self.matrix_output.iter().chain(&self.cophenetic_output) {
            delimiter(path)?;
        }
        let all = [&self.newick, &self.matrix_output, &self.cophenetic_output];
        Ok(all.into_iter().filter_map(Option::as_deref).collect())
    }

    pub fn contents<'a>(
        &'a self,
        report: &'a ClusterReport,
        control: &Control,
    ) -> Result<Vec<Planned<'a>>> {
        let square = |path: &'a Path, matrix: Square<'a>| -> Result<Planned<'a>> {
            let delimiter = delimiter(path)?;
            Ok((path, Box::new(move |out| matrix.write(out, delimiter))))
        };
        let mut files = Vec::new();
        if let Some(path) = &self.newick {
            files.push(bytes(path, report.newick()? + "\n"));
        }
        if let Some(path) = &self.matrix_output {
            files.push(square(path, report.ordered_matrix(control)?)?);
        }
        if let Some(path) = &self.cophenetic_output {
            files.push(square(path, report.cophenetic_matrix()?)?);
        }
        Ok(files)
    }
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// The delimiter of a table that is written to `path`. A name that promises another format is refused.
fn delimiter(path: &Path) -> Result<u8> {
    const OTHER_FORMATS: &str = "xlsx xlsm xlsb xls ods numbers parquet feather arrow npy npz pkl pickle \
        rds rdata json xml html htm svg png jpg pdf docx gz zip bz2 xz zst";
    let extension = extension(path);
    ensure!(
        !OTHER_FORMATS.split(' ').any(|other| other == extension),
        "cannot write {}: a table is written as text, not as {extension}; end the name in .csv or .tsv",
        path.display()
    );
    Ok(if matches!(extension.as_str(), "tsv" | "tab") { b'\t' } else { b',' })
}

enum Format {
    Html,
    Svg,
    Png,
}

fn format(path: &Path) -> Result<Format> {
    Ok(match extension(path).as_str() {
        "html" | "htm" => Format::Html,
        "svg" => Format::Svg,
        "png" => Format::Png,
        _ => bail!(
            "--plot: {} is of no known format; end the name in .html, .svg or .png",
            path.display()
        ),
    })
}

impl Output {
    /// Finds the faults that can be found before the work is done.
    pub fn check(&self, inputs: &[PathBuf], others: &[&Path]) -> Result<()> {
        self.plot.iter().try_for_each(|path| format(path).map(drop))?;
        self.output.as_deref().map(delimiter).transpose()?;
        let own = self.plot.iter().chain(&self.output).map(PathBuf::as_path);
        let paths: Vec<&Path> = own.chain(others.iter().copied()).collect();
        if let Some(path) = paths.iter().find(|path| self.json && destination::is_stdout(path)) {
            let name = path.display();
            bail!("{name} is standard output, which --json also writes to; give it a file");
        }
        destination::check(&paths, inputs)
    }

    /// Tells a density what will be asked of it.
    pub fn prepare(&self, options: &mut KdeOptions) -> Result<()> {
        ensure!(
            !options.log_axis || !self.plot.is_empty(),
            "--log-axis: it does not apply, because there is no --plot; leave it out"
        );
        options.tabulate = self.output.is_some();
        Ok(())
    }

    pub fn deliver(&self, report: &impl Report) -> Result<()> {
        self.deliver_with(report, Vec::new())
    }

    /// Writes the report's files together with the other `files`, and prints it, unless one of those
    /// has standard output.
    pub fn deliver_with<'a>(
        &'a self,
        report: &impl Report,
        mut files: Vec<Planned<'a>>,
    ) -> Result<()> {
        if let Some(path) = &self.output {
            let (rows, delimiter) = (report.rows(), delimiter(path)?);
            files.push((path, Box::new(move |out| rows.write(out, delimiter))));
        }
        for path in &self.plot {
            files.push(match format(path)? {
                Format::Html => bytes(path, report.page(&CommandLine)?),
                Format::Svg => bytes(path, report.figure()?.to_svg()),
                Format::Png => bytes(path, report.figure()?.to_png()?),
            });
        }
        for warning in report.warnings() {
            print::remark("note", &warning.describe(&CommandLine));
        }
        destination::write(&files)?;
        let (printed, written): (Vec<&Path>, Vec<&Path>) =
            files.into_iter().map(|(path, _)| path).partition(|path| destination::is_stdout(path));
        let mut out = BufWriter::new(std::io::stdout().lock());
        if self.json {
            serde_json::to_writer(&mut out, report).map_err(std::io::Error::from)?;
            writeln!(out)?;
        } else if printed.is_empty() {
            print::summary(&mut out, &report.summary())?;
        }
        out.flush()?;
        written.iter().for_each(|path| print::remark("wrote", &path.to_string_lossy()));
        Ok(())
    }
}
