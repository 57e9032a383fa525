//! A figure and its tables as one HTML page that needs no network.

use crate::Figure;
use crate::text::escaped;

/// A longer table would make the page slow, and belongs in a CSV file.
const MOST_ROWS: usize = 2000;

/// A table to show under a figure.
#[derive(Clone, Debug, Default)]
pub struct PageTable {
    /// Its heading.
    pub title: String,
    /// The columns' names.
    pub header: Vec<String>,
    /// The cells of each row.
    pub rows: Vec<Vec<String>>,
}

impl Figure {
    /// A page with the figure, which zooms and says what is under the pointer, then the `notes` as
    /// paragraphs, then the `tables`.
    pub fn to_html(&self, notes: &[String], tables: &[PageTable]) -> String {
        let (canvas, svg) = self.compose();
        let data = serde_json::json!({ "hints": canvas.hints, "grids": canvas.grids });
        // Inside a script element only `<` can end the data early.
        let data = data.to_string().replace('<', "\\u003c");
        let notes: String =
            notes.iter().map(|note| format!("<p>{}</p>\n", escaped(note))).collect();
        let tables: String = tables.iter().map(table).collect();
        format!(
            "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
             <link rel=\"icon\" href=\"data:,\">\n<title>{}</title>\n<style>\n{}</style>\n</head>\n<body>\n\
             <figure>\n{svg}<figcaption>Point at anything to read it. Scroll to zoom, drag to move, and double-click to reset.</figcaption>\n</figure>\n\
             <div id=\"hint\" role=\"tooltip\" hidden></div>\n{notes}{tables}\
             <script type=\"application/json\" id=\"data\">{data}</script>\n<script>\n{}</script>\n</body>\n</html>\n",
            escaped(&self.title),
            include_str!("page.css"),
            include_str!("page.js")
        )
    }
}

fn table(table: &PageTable) -> String {
    let row = |cells: &[String], tag: &str| {
        format!(
            "<tr>{}</tr>\n",
            cells
                .iter()
                .map(|cell| format!("<{tag}>{}</{tag}>", escaped(cell)))
                .collect::<String>()
        )
    };
    let shown = if table.rows.len() > MOST_ROWS {
        format!(" (the first {MOST_ROWS} of {} rows)", table.rows.len())
    } else {
        String::new()
    };
    let body: String = table.rows.iter().take(MOST_ROWS).map(|cells| row(cells, "td")).collect();
    format!(
        "<h2>{}{shown}</h2>\n<div class=\"table\"><table>\n<thead>{}</thead>\n<tbody>\n{body}</tbody>\n</table></div>\n",
        escaped(&table.title),
        row(&table.header, "th")
    )
}
