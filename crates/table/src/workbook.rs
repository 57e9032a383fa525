//! A sheet of a workbook, turned into CSV so that one reader settles titles, headers and kinds.

use std::io::Cursor;

use cairnstat_linalg_core::ensure_memory;
use calamine::{Data, Reader, Sheets};

use crate::error::{quoted, refuse};
use crate::{Error, Result};

/// The sheet with this `name`, or the first that has any cells. Its rows keep their line numbers.
pub(crate) fn to_csv(bytes: &[u8], name: Option<&str>, notes: &mut Vec<String>) -> Result<Vec<u8>> {
    let unreadable = |error: calamine::Error| {
        Error(format!(
            "the input is not a readable workbook ({error}); save it again as xlsx or CSV"
        ))
    };
    let mut workbook =
        calamine::open_workbook_auto_from_rs(Cursor::new(bytes)).map_err(unreadable)?;
    let names = workbook.sheet_names();
    let listed = names.iter().map(|name| quoted(name)).collect::<Vec<_>>().join(", ");
    for sheet in names
        .iter()
        .filter(|sheet| name.is_none_or(|name| name.to_lowercase() == sheet.to_lowercase()))
    {
        let cells = filled_cells(&mut workbook, sheet).map_err(unreadable)?;
        if cells.is_empty() {
            continue;
        }
        if name.is_none() && names.len() > 1 {
            notes.push(format!(
                "sheet {} was read, of {listed}; --sheet chooses another",
                quoted(sheet)
            ));
        }
        return lay_out(&cells);
    }
    refuse!(
        "no sheet{} has any cells; the sheets are {listed}",
        name.map_or(String::new(), |name| format!(" named {}", quoted(name)))
    )
}

/// A cell's row and column, and its text.
type Filled = ((u32, u32), String);

/// The cells that hold anything, in order. One stray cell far away must not cost the whole rectangle.
fn filled_cells(
    workbook: &mut Sheets<Cursor<&[u8]>>,
    sheet: &str,
) -> std::result::Result<Vec<Filled>, calamine::Error> {
    let mut cells = Vec::new();
    let mut add = |position, data: &Data| {
        cells.extend((*data != Data::Empty).then(|| (position, text(data))));
    };
    if let Sheets::Xlsx(book) = workbook {
        let mut reader = match book.worksheet_cells_reader(sheet) {
            Err(calamine::XlsxError::NotAWorksheet(_)) => return Ok(Vec::new()),
            reader => reader?,
        };
        while let Some(cell) = reader.next_cell()? {
            add(cell.get_position(), &cell.get_value().clone().into());
        }
    } else {
        let range = workbook.worksheet_range(sheet)?;
        let (top, left) = range.start().unwrap_or_default();
        for (row, column, data) in range.used_cells() {
            add((top + row as u32, left + column as u32), data);
        }
    }
    cells.sort_by_key(|cell| cell.0);
    Ok(cells)
}

/// Every row is as wide as the widest at the top, or wider if it has a cell beyond that.
fn lay_out(cells: &[Filled]) -> Result<Vec<u8>> {
    const TOP_ROWS: usize = 300;
    let rows = || cells.chunk_by(|a, b| a.0.0 == b.0.0);
    let left = cells.iter().map(|cell| cell.0.1).min().unwrap_or(0);
    let own_width = |row: &[Filled]| (row[row.len() - 1].0.1 - left) as usize + 1;
    let top = rows().take(TOP_ROWS).take_while(|row| row[0].0.0 - cells[0].0.0 < TOP_ROWS as u32);
    let usual = top.map(own_width).max().unwrap_or(0);
    let size: usize = rows().map(|row| own_width(row).max(usual)).sum();
    ensure_memory(2 * size as u128, "the sheet, with the empty cells before its farthest ones")?;
    let mut text = Vec::new();
    let mut line = 0;
    for row in rows() {
        text.resize(text.len() + (row[0].0.0 - line) as usize, b'\n');
        line = row[0].0.0 + 1;
        let mut record = vec![""; own_width(row).max(usual)];
        for ((_, column), cell) in row {
            record[(column - left) as usize] = cell;
        }
        csv::Writer::from_writer(&mut text).write_record(record).expect("writing to memory");
    }
    Ok(text)
}

fn text(cell: &Data) -> String {
    match cell {
        Data::DateTime(date) if date.is_datetime() => match date.to_ymd_hms_milli() {
            (year, month, day, 0, 0, 0, _) => format!("{year:04}-{month:02}-{day:02}"),
            (year, month, day, hour, minute, second, _) => {
                format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
            }
        },
        other => other.to_string().replace(['\r', '\n'], " "),
    }
}
