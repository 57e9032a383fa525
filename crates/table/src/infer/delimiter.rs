//! Delimiter: the one that cuts values out of most rows.

use crate::cell::{self, Row};
use crate::{Decimal, ReadOptions};

/// Rarer ones come first, since commas and spaces also occur inside numbers and labels.
const CANDIDATES: &[u8] = b"\t;|, ";

/// `sample` splits the first rows of `text` at a delimiter. `None` is for a table of one column.
pub(crate) fn find(
    text: &[u8],
    sample: impl Fn(Option<u8>) -> Vec<Row>,
    options: &ReadOptions,
) -> Option<u8> {
    let most = |rows: &[Row], holds: &dyn Fn(&Row) -> bool| {
        // The later half is past any title. In a short file, the middle is also before any footer.
        let is_text = |row: &&Row| !row.cell(0).starts_with("# ");
        let rows: Vec<&Row> = rows.iter().filter(is_text).collect();
        [&rows[rows.len() / 2..], &rows[rows.len() / 4..rows.len() * 3 / 4]].iter().any(|part| {
            2 * part.iter().filter(|row| holds(row)).count()
                > part.len() - usize::from(part.len() > 1)
        })
    };
    let present = CANDIDATES.iter().filter(|&&each| memchr::memchr(each, text).is_some());
    let mut splitting = present
        .map(|&delimiter| (delimiter, sample(Some(delimiter))))
        .filter(|(_, rows)| most(rows, &|row| row.cells.len() > 1));
    let (delimiter, _) = splitting
        .clone()
        .find(|(delimiter, rows)| {
            most(rows, &|row| row.filled().any(cell::is_value)) && !cuts_a_cell(*delimiter, rows)
        })
        .or_else(|| splitting.next())?;

    // Under a header of one cell, 1,5 is one number.
    let lines = sample(None);
    let header = lines.iter().take_while(|line| !cell::is_number(line.cell(0))).last();
    let is_one_column = header.map_or(options.decimal == Some(Decimal::Comma), |header| {
        !header.cell(0).contains(char::from(delimiter))
    });
    let is_one_number = |line: &Row| cell::is_number(line.cell(0));
    (!(is_one_column && most(&lines, &is_one_number))).then_some(delimiter)
}

/// Whether most rows still hold a likelier delimiter, as `Site 1,bog,wet` does when split at spaces.
fn cuts_a_cell(delimiter: u8, rows: &[Row]) -> bool {
    let holds_other = |cell: &str| {
        cell.contains(['\t', ';'])
            || (delimiter == b' ' && cell.contains(',') && !cell::is_number(cell))
    };
    b", ".contains(&delimiter) && rows.iter().all(|row| row.filled().any(holds_other))
}
