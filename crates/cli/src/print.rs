//! Text for a person at a terminal.

use std::io::{Result, Write};

use cairnstat_analysis::{Digest, cell_text};
use cairnstat_table::{Cell, Flags, Rows, Setting, Vocabulary};
use comfy_table::{CellAlignment, Table, presets};

/// Rows of a table that a summary shows.
const MOST_ROWS: usize = 40;

/// Our flags, two of which stand for options of another name.
pub struct CommandLine;

impl Vocabulary for CommandLine {
    fn option(&self, name: &str) -> String {
        Flags.option(match name {
            "keep_summary" => "summary_output",
            "tabulate" => "output",
            other => other,
        })
    }

    fn way(&self, settings: &[Setting], side: Option<&str>) -> String {
        Flags.way(settings, side)
    }
}

/// A line on standard error. If that is closed, there is no one to tell.
pub fn remark(kind: &str, text: &str) {
    let _ = writeln!(std::io::stderr(), "{kind}: {}", harmless(text));
}

pub fn summary(out: &mut impl Write, summary: &Digest) -> Result<()> {
    summary.lines.iter().try_for_each(|line| writeln!(out, "{}", harmless(line)))?;
    for (title, rows) in &summary.tables {
        writeln!(out, "\n{title}\n{}", table(rows).trim_fmt())?;
        if rows.rows.len() > MOST_ROWS {
            writeln!(out, " and {} more rows; --json gives them all", rows.rows.len() - MOST_ROWS)?;
        }
    }
    Ok(())
}

fn table(Rows { header, rows }: &Rows) -> Table {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(header.iter().map(|name| harmless(name)));
    table.add_rows(
        rows.iter().take(MOST_ROWS).map(|row| row.iter().map(|cell| harmless(&cell_text(cell)))),
    );
    for (column, cell) in table.column_iter_mut().zip(rows.first().into_iter().flatten()) {
        if !matches!(cell, Cell::Text(_)) {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    table
}

/// Labels come from files, and a control character in one could drive the terminal.
fn harmless(text: &str) -> String {
    text.replace(char::is_control, " ")
}
