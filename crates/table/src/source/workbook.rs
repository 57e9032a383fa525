//! A sheet of a workbook, as rows of cells that keep their types.

use std::io::Cursor;

use cairnstat_linalg_core::ensure_memory;
use calamine::{Data, Reader, SheetVisible, Sheets};

use crate::cell::{Raw, Row, Typed};
use crate::error::{listed, problem, quoted};
use crate::infer::{dates, sheets};
use crate::reading::Reading;
use crate::{Error, ReadOptions, Result, Warning, WarningKind};

/// A cell's row and column, and what it holds.
type Placed = ((u32, u32), Raw);

fn unreadable(error: impl Into<calamine::Error>) -> Error {
    let error = error.into();
    problem!("the input is not a readable workbook ({error})").mend("save it again as xlsx or CSV")
}

/// The rows of the sheet that `options` name, or else of the one that holds the table.
pub(super) fn read(bytes: &[u8], options: &ReadOptions, reading: &mut Reading) -> Result<Vec<Row>> {
    let mut workbook =
        calamine::open_workbook_auto_from_rs(Cursor::new(bytes)).map_err(unreadable)?;
    let all = workbook.sheets_metadata().to_vec();
    let names = listed(all.iter().map(|sheet| &sheet.name));
    let is_candidate = |sheet: &&calamine::Sheet| match &options.sheet {
        Some(name) => name.to_lowercase() == sheet.name.to_lowercase(),
        None => sheet.visible == SheetVisible::Visible,
    };
    let mut found = Vec::new();
    for sheet in all.iter().filter(is_candidate) {
        let mut rows = rows_of(filled_cells(&mut workbook, &sheet.name)?)?;
        rows.retain(|row| row.line > options.skip.unwrap_or(0) as u64);
        found.extend((!rows.is_empty()).then(|| (sheet.name.clone(), rows)));
    }
    if found.is_empty() {
        let which = options
            .sheet
            .as_ref()
            .map_or("visible sheet".into(), |name| format!("sheet named {}", quoted(name)));
        return Err(problem!("no {which} has any cells").mend(format!("the sheets are {names}")));
    }
    let (name, rows) = found.swap_remove(sheets::choose(&found)?);
    if options.sheet.is_none() && all.len() > 1 {
        let note = format!("sheet {} was read, of {names}", quoted(&name));
        reading
            .notes
            .push(Warning::new(WarningKind::Reading, note).mend("`sheet` chooses another"));
    }
    reading.sheet = Some(name);
    Ok(rows)
}

/// The cells that hold anything. One stray cell far away must not cost the whole rectangle.
fn filled_cells(workbook: &mut Sheets<Cursor<&[u8]>>, sheet: &str) -> Result<Vec<Placed>> {
    let Sheets::Xlsx(book) = workbook else {
        let range = workbook.worksheet_range(sheet).map_err(unreadable)?;
        let (top, left) = range.start().unwrap_or_default();
        let place = |(row, column, data)| ((top + row as u32, left + column as u32), raw(data));
        return Ok(range.used_cells().map(place).collect());
    };
    let mut reader = match book.worksheet_cells_reader(sheet) {
        Err(calamine::XlsxError::NotAWorksheet(_)) => return Ok(Vec::new()),
        reader => reader.map_err(unreadable)?,
    };
    let mut cells: Vec<Placed> = Vec::new();
    let mut formulas = Vec::new();
    while let Some(cell) = reader.next_cell_with_formula().map_err(unreadable)? {
        if cells.len() == cells.capacity() {
            ensure_memory(4 * size_of_val(&cells[..]) as u128, "the cells of the sheet")?;
        }
        let content = raw(&cell.value.into());
        formulas.extend(cell.formula.map(|_| cells.len()));
        if formulas.last() == Some(&cells.len()) || !content.text.is_empty() {
            cells.push((cell.pos, content));
        }
    }
    let result =
        |&at: &usize| Some(&cells[at].1).filter(|raw| !raw.text.is_empty()).map(|raw| raw.value);
    if sheets::are_uncalculated(&Vec::from_iter(formulas.iter().map(result))) {
        for at in formulas {
            cells[at].1 = Raw { text: "0".into(), value: Typed::Uncalculated };
        }
    }
    Ok(cells)
}

/// The rows that have any of `cells`, each from the sheet's first column that has one.
fn rows_of(mut cells: Vec<Placed>) -> Result<Vec<Row>> {
    cells.retain(|(_, raw)| !raw.text.is_empty());
    cells.sort_by_key(|(position, _)| *position);
    let left = cells.iter().map(|((_, column), _)| *column).min().unwrap_or(0);
    let by_row = || cells.chunk_by(|a, b| a.0.0 == b.0.0);
    let width = |row: &[Placed]| (row[row.len() - 1].0.1 - left) as usize + 1;
    // As in text, the rows at the top are equally long, whether or not their last cells are empty.
    let top =
        by_row().take_while(|row| row[0].0.0 - cells[0].0.0 < crate::cell::SAMPLE_ROWS as u32);
    let top: Vec<usize> = top.map(width).collect();
    let usual = top.iter().copied().max().unwrap_or(0);
    let size = by_row().map(width).sum::<usize>() + top.len() * usual;
    ensure_memory(
        (size * size_of::<Raw>()) as u128,
        "the sheet, with the empty cells before its farthest ones",
    )?;
    let mut rows: Vec<Row> = Vec::new();
    for ((line, column), raw) in cells {
        let (line, field) = (u64::from(line) + 1, (column - left) as usize);
        if rows.last().is_none_or(|row| row.line != line) {
            let least = if rows.len() < top.len() { usual } else { 0 };
            rows.push(Row { line, cells: vec![Raw::default(); least] });
        }
        let row = &mut rows.last_mut().expect("a row").cells;
        row.resize(row.len().max(field + 1), Raw::default());
        row[field] = raw;
    }
    Ok(rows)
}

fn raw(data: &Data) -> Raw {
    let moment = match data {
        Data::DateTime(date) if date.is_datetime() => {
            let (year, month, day, hour, minute, second, milli) = date.to_ymd_hms_milli();
            let nanoseconds = i32::from(milli) * 1_000_000;
            jiff::civil::DateTime::new(
                year as i16,
                month as i8,
                day as i8,
                hour as i8,
                minute as i8,
                second as i8,
                nanoseconds,
            )
            .ok()
        }
        _ => None,
    };
    match (data, moment) {
        // A time of day alone is a fraction of the first day.
        (Data::DateTime(date), Some(moment)) if date.as_f64() < 1.0 => {
            Raw { text: moment.time().to_string(), value: Typed::Text }
        }
        (_, Some(moment)) => {
            let time = dates::nanoseconds(moment);
            Raw { text: dates::spelled(time), value: Typed::Date(time) }
        }
        (&Data::Float(number), _) => Raw { text: number.to_string(), value: Typed::Number(number) },
        (&Data::Int(number), _) => {
            Raw { text: number.to_string(), value: Typed::Number(number as f64) }
        }
        (other, _) => Raw {
            text: other.to_string().replace(['\r', '\n'], " ").trim().into(),
            value: Typed::Text,
        },
    }
}
