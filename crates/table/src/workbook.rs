//! A sheet of a workbook, turned into CSV so that one reader settles titles, headers and kinds.

use std::io::Cursor;

use calamine::{Data, Reader};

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
        let cells = workbook.worksheet_range(sheet).map_err(unreadable)?;
        let Some((first_row, _)) = cells.start() else { continue };
        if name.is_none() && names.len() > 1 {
            notes.push(format!(
                "sheet {} was read, of {listed}; --sheet chooses another",
                quoted(sheet)
            ));
        }
        let mut writer = csv::Writer::from_writer(vec![b'\n'; first_row as usize]);
        cells
            .rows()
            .for_each(|row| writer.write_record(row.iter().map(text)).expect("writing to memory"));
        return Ok(writer.into_inner().expect("writing to memory"));
    }
    refuse!(
        "no sheet{} has any cells; the sheets are {listed}",
        name.map_or(String::new(), |name| format!(" named {}", quoted(name)))
    )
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
