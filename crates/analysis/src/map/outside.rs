//! Variables that take no part in a map: those of a second table, joined to its objects by label.

use std::collections::HashMap;

use cairnstat::mds::{self, Map, Overlay};
use cairnstat::{Control, Points};
use cairnstat_table::{Choice, Holds, Selection, Sheet, Table};

use crate::error::Named;
use crate::input::{self, ColumnOptions, Plan};
use crate::{Error, Result, SideTable};

/// What is wanted of the metadata, by the names of their columns.
#[derive(Default)]
pub(super) struct Wanted {
    pub(super) group: Option<String>,
    pub(super) overlay: Vec<String>,
}

/// The `wanted` columns of `source`, with a row for each of `table`. Any group is the last.
pub(super) fn metadata<'s>(
    source: &'s SideTable,
    wanted: &Wanted,
    table: &Table,
) -> Result<Table<'s>> {
    let Some(labels) = &table.labels else {
        return Err(Error::new("it is joined by label, and the first table has none")
            .mend("name their column with `labels`"));
    };
    let (sheet, options) = source.open(Holds::Mixed)?;
    let [numbers, mut categories] = Plan::by_kind(&sheet, &sheet.find_all(&wanted.overlay)?);
    categories.extend(sheet.find_all(wanted.group.as_slice())?);
    let key = match key(&sheet, &options, labels)? {
        None => sheet.label_column(None)?,
        found => found,
    };
    if key.is_none() {
        return Err(Error::new(format!(
            "none of its columns has the objects' labels, such as {}",
            table.row_name(0)
        ))
        .mend("add one"));
    }
    let selection =
        Selection { labels: key, numbers, categories, is_named: true, ..Selection::default() };
    joined(sheet.read(&selection)?, table)
}

/// Every column of `source`, with its text as categories. Without labels, its rows go by their order.
pub(super) fn all<'s>(source: &'s SideTable, table: &Table) -> Result<Table<'s>> {
    let (sheet, options) = source.open(Holds::Mixed)?;
    let key = table.labels.as_ref().map(|labels| key(&sheet, &options, labels)).transpose()?;
    let name = key.flatten().map(|j| sheet.columns()[j].name.clone());
    let labels = name.as_deref().or(options.labels.as_deref());
    let outside =
        Plan::of_reshaped(sheet, &Choice { labels, ..options.choice(Holds::Mixed) })?.read()?;
    let goes_by_order = table.labels.is_none() && outside.n() == table.n();
    if outside.labels.is_none() || goes_by_order { Ok(outside) } else { joined(outside, table) }
}

fn key(sheet: &Sheet, options: &ColumnOptions, labels: &[String]) -> Result<Option<usize>> {
    Ok(match &options.labels {
        Some(name) => sheet.label_column(Some(name))?,
        None => sheet.key_column(labels)?,
    })
}

/// The row of `outside` for each of `table`. A label may come twice, if its rows agree.
fn joined<'s>(mut outside: Table<'s>, table: &Table) -> Result<Table<'s>> {
    let (keys, labels) = (outside.labels_or_numbers(), table.labels_or_numbers());
    if keys == labels {
        return Ok(outside);
    }
    let width = outside.columns.len();
    let bits = |i: usize| outside.values[i * width..][..width].iter().map(|value| value.to_bits());
    let mut rows: HashMap<&String, Option<usize>> = labels.iter().map(|key| (key, None)).collect();
    for (i, key) in keys.iter().enumerate() {
        let first = rows.get_mut(key).map_or(i, |row| *row.get_or_insert(i));
        if !bits(first).eq(bits(i)) {
            let (first, second) = (outside.row_name(first), outside.row_name(i));
            return Err(Error::new(format!("{first} and {second} have one label, and differ"))
                .mend("keep one"));
        }
    }
    let find = |(i, label)| {
        let name = || table.row_name(i);
        rows[label].ok_or_else(|| {
            Error::new(format!("it has no object for {}", name())).mend("give both the same labels")
        })
    };
    outside.take_rows(&labels.iter().enumerate().map(find).collect::<Result<Vec<_>>>()?);
    Ok(outside)
}

/// Each object's category in the last column, which is empty where it is missing.
pub(super) fn groups(outside: &Table) -> Vec<String> {
    let last = outside.columns.len() - 1;
    let name =
        |&code: &f64| outside.categories[&last].get(code as usize).filter(|_| !code.is_nan());
    outside.column(last).iter().map(|code| name(code).cloned().unwrap_or_default()).collect()
}

/// The first `count` columns of `outside` on `map`, each with the number of objects that lack it.
pub(super) fn overlays(
    map: &Map,
    outside: &Table,
    count: usize,
    control: &Control,
) -> Result<Vec<(Overlay, usize)>> {
    let is_whole = count == outside.columns.len() && !outside.values.iter().any(|x| x.is_nan());
    if is_whole || outside.n() != map.coordinates.n() {
        let all = mds::overlay_with(map, &input::points(outside)?, control).named(outside)?;
        return Ok(all.into_iter().map(|overlay| (overlay, 0)).collect());
    }
    let one = |variable: usize| {
        let known = outside.column(variable).into_owned().into_iter().enumerate();
        let (objects, values): (Vec<usize>, Vec<f64>) = known.filter(|(_, x)| !x.is_nan()).unzip();
        // With fewer, any quantity would fit perfectly.
        if objects.len() < outside.n().min(map.coordinates.dims() + 2) {
            let (name, count) = (outside.column_name(variable), objects.len());
            return Err(Error::new(format!("only {count} of the objects have a value"))
                .at(name)
                .mend("supply more, or leave it out"));
        }
        let categories = Vec::from_iter(outside.categories.contains_key(&variable).then_some(0));
        let found = Points::new(values, 1)
            .and_then(|points| points.with_categories(categories))
            .and_then(|points| mds::overlay_of_some_with(map, &objects, &points, control));
        let mut overlay =
            found.map_err(|error| error.among_columns(&[variable])).named(outside)?.swap_remove(0);
        overlay.variable = variable;
        Ok((overlay, outside.n() - objects.len()))
    };
    (0..count).map(one).collect()
}
