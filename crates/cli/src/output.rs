//! Where a result goes.

use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use cairnstat_analysis::Report;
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
    pub fn check(&self, input: &Path) -> Result<()> {
        self.plot.iter().try_for_each(|path| format(path).map(drop))?;
        for path in self.plot.iter().chain(&self.output) {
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
        ensure!(
            !self.plot.iter().any(|path| Some(path) == self.output.as_ref()),
            "--plot and --output name one file; give each its own"
        );
        Ok(())
    }

    pub fn deliver(&self, report: &impl Report) -> Result<()> {
        let mut files: Vec<(&Path, Vec<u8>)> =
            self.output.iter().map(|path| (path.as_path(), report.rows().to_csv())).collect();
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
