//! Workbooks: which sheet holds the table, and whether its formulas have results.

use crate::Result;
use crate::cell::{Row, Typed};
use crate::error::{problem, quoted};

/// Which of the visible `sheets` that have cells to read: the first that is more than lines of prose.
pub(crate) fn choose(sheets: &[(String, Vec<Row>)]) -> Result<usize> {
    let is_table = |rows: &[Row]| {
        let has_data =
            |row: &&Row| row.filled().count() > 1 || row.filled().any(crate::cell::is_number);
        rows.len() > 1 && 2 * rows.iter().filter(has_data).count() >= rows.len()
    };
    let tables: Vec<usize> = (0..sheets.len()).filter(|&k| is_table(&sheets[k].1)).collect();
    let Some(&first) = tables.first() else { return Ok(0) };
    let size = |k: usize| sheets[k].1.iter().map(|row| row.filled().count()).sum::<usize>();
    // A cover sheet can have the look of a small table.
    match tables.iter().find(|&&later| size(later) > 5 * size(first)) {
        None => Ok(first),
        Some(&later) => {
            let (first, later) = (&sheets[first].0, &sheets[later].0);
            let problem = problem!(
                "sheet {} is first, but sheet {} is far larger",
                quoted(first),
                quoted(later)
            );
            Err(problem.way("sheet", [later]).way("sheet", [first]))
        }
    }
}

/// Whether formulas with these `results` were never calculated. Programs that write workbooks leave
/// nothing for each, or 0. `None` is nothing.
pub(crate) fn are_uncalculated(results: &[Option<Typed>]) -> bool {
    results.iter().all(Option::is_none)
        || (results.len() > 2 && results.iter().all(|result| *result == Some(Typed::Number(0.0))))
}
