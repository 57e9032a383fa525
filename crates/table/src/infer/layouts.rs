//! Layouts: stacked headers, quotes of one asset, long tables and PHYLIP matrices.

use std::collections::HashSet;

use super::{dates, names};
use crate::error::{listed, problem, quoted};
use crate::reading::Reading;
use crate::{Absent, Column, Error, Holds, Kind, ReadOptions, Result, cell};

/// Under a header of two rows, of which `upper` is the first, names the `columns` by ticker and keeps
/// those of one field, with their `sources`. With one ticker, its fields are the columns.
pub(crate) fn unstack<T>(
    columns: &mut Vec<Column>,
    sources: &mut Vec<T>,
    upper: &[String],
    options: &ReadOptions,
    reading: &mut Reading,
) -> Result<()> {
    let stacked: Vec<usize> =
        (0..upper.len()).filter(|&j| !upper[j].is_empty() && !columns[j].name.is_empty()).collect();
    if stacked.is_empty() {
        if options.field.is_some() {
            return Err(Error::option(
                "field",
                "it does not apply, because the header is not stacked",
            )
            .mend("leave it out"));
        }
        return Ok(());
    }
    let lower: Vec<String> = columns.iter().map(|column| column.name.clone()).collect();
    let distinct = |level: &[String]| {
        let mut seen = HashSet::new();
        Vec::from_iter(
            stacked.iter().map(|&j| level[j].clone()).filter(|name| seen.insert(name.clone())),
        )
    };
    let levels = [upper, &lower].map(|level| (level, distinct(level)));
    let find = |is_it: &dyn Fn(&str) -> bool| {
        (0..2).find_map(|k| Some((k, levels[k].1.iter().find(|name| is_it(name))?.clone())))
    };
    let of_quotes = |field| find(&|name| names::quote_field(name) == Some(field));
    let chosen = match &options.field {
        Some(field) => {
            Some(find(&|name| name.to_lowercase() == field.to_lowercase()).ok_or_else(|| {
                Error::option("field", format!("there is no field {}", quoted(field))).mend(
                    format!("the headers have {}", listed(levels[0].1.iter().chain(&levels[1].1))),
                )
            })?)
        }
        None => of_quotes("adjusted")
            .or_else(|| of_quotes("close"))
            .filter(|(k, _)| levels[1 - k].1.len() > 1),
    };
    let Some((k, field)) = chosen else {
        if let Some((level, _)) = levels.iter().find(|(_, names)| names.len() == stacked.len()) {
            stacked.iter().for_each(|&j| columns[j].name = level[j].clone());
            return Ok(());
        }
        let problem = Error::new("the header has two rows, and several fields for each name");
        let (_, fields) = levels.iter().min_by_key(|(_, names)| names.len()).expect("two levels");
        return Err(fields
            .iter()
            .take(4)
            .fold(problem, |problem, field| problem.way("field", [field])));
    };
    let mut is_kept = vec![true; columns.len()];
    for &j in &stacked {
        is_kept[j] = levels[k].0[j] == field;
        columns[j].name = levels[1 - k].0[j].clone();
    }
    let mut keeping = is_kept.iter().chain(&is_kept).copied();
    columns.retain(|_| keeping.next() == Some(true));
    sources.retain(|_| keeping.next() == Some(true));
    reading.field = Some(field);
    Ok(())
}

/// Fails if the `assets` of a portfolio are the fields of quotes, such as Open, Close and Volume.
pub(super) fn require_no_fields(assets: &[&Column]) -> Result<()> {
    let fields: Vec<Option<&str>> =
        assets.iter().map(|column| names::quote_field(&column.name)).collect();
    let having = |field| {
        Vec::from_iter(
            (0..assets.len()).filter(|&j| fields[j] == Some(field)).map(|j| &assets[j].name),
        )
    };
    let prices = Some(having("adjusted"))
        .filter(|names| !names.is_empty())
        .unwrap_or_else(|| having("close"));
    let kinds: HashSet<&str> = fields.iter().flatten().copied().collect();
    // OPEN and LOW are also tickers.
    if prices.is_empty()
        || (kinds.len() < 3
            && !kinds.contains("volume")
            && !(kinds.contains("adjusted") && kinds.contains("close")))
    {
        return Ok(());
    }
    let names = listed((0..assets.len()).filter(|&j| fields[j].is_some()).map(|j| &assets[j].name));
    Err(problem!("{names} are fields of a quote, not assets").way("columns", prices))
}

/// Fails if the `assets` of a portfolio are named by dates.
pub(super) fn require_no_dates(assets: &[&Column], is_transposed: bool) -> Result<()> {
    if assets.len() < 2 || !assets.iter().all(|column| dates::is_date(&column.name)) {
        return Ok(());
    }
    let problem = Error::new("the columns are named by dates, where assets are expected");
    Err(if is_transposed { problem.mend("do not transpose it") } else { problem.flag("transpose") })
}

/// The columns of the row, the column and the value, if the table may have a row for each cell.
pub(crate) fn as_long(columns: &[Column], rows: usize) -> Option<[&str; 3]> {
    let others = || (0..columns.len()).filter(move |&j| j != rows && !columns[j].unnamed);
    let is_key =
        |&j: &usize| columns[j].kind == Kind::Text || names::key(&columns[j].name).is_some();
    let key = others().find(is_key).or(others().next().filter(|_| others().count() == 2))?;
    let values = || others().filter(move |&j| j != key && columns[j].kind.is_numeric());
    let quote = |field| values().find(|&j| names::quote_field(&columns[j].name) == Some(field));
    let value = quote("adjusted").or(quote("close")).or(values().next())?;
    Some([rows, key, value].map(|j| columns[j].name.as_str()))
}

/// Fails if a table of points or a matrix is three columns, of which the first two name a pair.
pub(super) fn require_wide(columns: &[Column], holds: Holds) -> Result<()> {
    let columns = &columns[usize::from(columns.len() == 4 && columns[0].unnamed)..];
    let [first, second, third] = columns else { return Ok(()) };
    let pairs: HashSet<(&String, &String)> = first.sample.iter().zip(&second.sample).collect();
    let distinct = |column: &Column| HashSet::<&String>::from_iter(&column.sample).len();
    let is_long = third.kind.is_numeric()
        && match holds.is_matrix() {
            true => {
                first.sample.len() > 3 && distinct(first) < first.sample.len()
                    || (!first.kind.is_numeric() && !second.kind.is_numeric())
            }
            false => {
                second.kind == Kind::Text
                    && pairs.len() == first.sample.len()
                    && pairs.len() > 3
                    && 3 * distinct(first) <= 2 * pairs.len()
                    && 3 * distinct(second) <= 2 * pairs.len()
            }
        };
    if !is_long {
        return Ok(());
    }
    let problem =
        Error::new("the table seems to have a row for each cell, named by its first two columns");
    let problem = problem.way("long", columns.iter().map(|column| &column.name));
    Err(if holds.is_matrix() { problem } else { problem.way("columns", [&third.name]) })
}

/// What the cells are that a long table with these `values` does not list.
pub(crate) fn absent(holds: Holds, values: &[f64]) -> Absent {
    let are_counts =
        || values.iter().all(|value| value.is_nan() || (*value >= 0.0 && value.fract() == 0.0));
    match holds {
        Holds::Counts | Holds::Abundances => Absent::Zero,
        Holds::Points if are_counts() => Absent::Zero,
        _ => Absent::Missing,
    }
}

/// The number of objects, if `text` starts as a PHYLIP matrix does: with that number alone, above a
/// name and then all its distances or none.
pub(crate) fn phylip_objects(text: &[u8]) -> Option<usize> {
    let mut lines = text
        .split(|&byte| byte == b'\n')
        .map(String::from_utf8_lossy)
        .filter(|line| !line.trim().is_empty());
    let n: usize = lines.next()?.trim().parse().ok().filter(|&n| n > 1)?;
    let [first, second] = [lines.next()?, lines.next()?];
    let numbers = |line: &str| {
        let words: Vec<&str> = line.split_whitespace().skip(1).collect();
        words
            .iter()
            .rev()
            .take_while(|word| cell::plain_number(word.as_bytes(), crate::Decimal::Point).is_some())
            .count()
    };
    // A long row goes on in an indented line.
    let is_square =
        numbers(&first) >= n || (numbers(&first) > 1 && second.starts_with([' ', '\t']));
    let is_triangle = numbers(&second) == numbers(&first) + 1 && numbers(&first) < 3;
    (!first.contains([',', ';']) && (is_square || is_triangle)).then_some(n)
}
