//! Where a result goes.

use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use cairnstat_analysis::{ClusterReport, Control, Report};
use clap::Args;

use crate::print;

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct Output {
    /// Draw the figure into a .html, .svg or .png file; may be given more than once
    #[arg(long, value_name = "FILE")]
    plot: Vec<PathBuf>,
    /// Write the result's table to a CSV file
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

type Files<'a> = Vec<(&'a Path, Vec<u8>)>;

impl TreeFiles {
    pub fn paths(&self) -> Vec<&PathBuf> {
        [&self.newick, &self.matrix_output, &self.cophenetic_output].into_iter().flatten().collect()
    }

    pub fn contents(&self, report: &ClusterReport, control: &Control) -> Result<Files<'_>> {
        let newick =
            self.newick.as_deref().map(|path| Ok((path, (report.newick()? + "\n").into())));
        let matrix =
            self.matrix_output.as_deref().map(|path| Ok((path, report.ordered_matrix(control)?)));
        let cophenetic =
            self.cophenetic_output.as_deref().map(|path| Ok((path, report.cophenetic_matrix()?)));
        [newick, matrix, cophenetic].into_iter().flatten().collect()
    }
}

enum Format {
    Html,
    Svg,
    Png,
}

fn format(path: &Path) -> Result<Format> {
    Ok(match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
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
    pub fn check(&self, input: &Path, others: &[&PathBuf]) -> Result<()> {
        self.plot.iter().try_for_each(|path| format(path).map(drop))?;
        let paths: Vec<&PathBuf> =
            self.plot.iter().chain(&self.output).chain(others.iter().copied()).collect();
        for (k, path) in paths.iter().enumerate() {
            ensure!(
                !paths[..k].contains(path),
                "{} is named for two outputs; give each its own file",
                path.display()
            );
            let is_input = path
                .canonicalize()
                .is_ok_and(|path| input.canonicalize().is_ok_and(|input| input == path));
            ensure!(
                !is_input,
                "{} is the input, and would be overwritten; choose another name",
                path.display()
            );
            let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
            ensure!(
                folder.is_none_or(Path::is_dir),
                "cannot write {}: its folder does not exist; create it first",
                path.display()
            );
        }
        Ok(())
    }

    pub fn deliver(&self, report: &impl Report) -> Result<()> {
        self.deliver_with(report, Vec::new())
    }

    /// Writes the report's files together with the other `files`, and prints it.
    pub fn deliver_with<'a>(&'a self, report: &impl Report, mut files: Files<'a>) -> Result<()> {
        files.extend(self.output.as_deref().map(|path| (path, report.rows().to_csv())));
        for path in &self.plot {
            let contents = match format(path)? {
                Format::Html => report.page()?.into(),
                Format::Svg => report.figure()?.to_svg().into(),
                Format::Png => report.figure()?.to_png()?,
            };
            files.push((path, contents));
        }
        cairnstat_table::write_atomically(&files)?;
        report.warnings().iter().for_each(|warning| print::remark("note", warning));
        let mut out = BufWriter::new(std::io::stdout().lock());
        if self.json {
            serde_json::to_writer(&mut out, report).map_err(std::io::Error::from)?;
            writeln!(out)?;
        } else {
            print::summary(&mut out, &report.summary())?;
        }
        out.flush()?;
        files.iter().for_each(|(path, _)| print::remark("wrote", &path.to_string_lossy()));
        Ok(())
    }
}
