//! Reading the objects of a symmetric map.

use std::collections::HashSet;

use cairnstat::Metric;
use cairnstat_table::{Choice, Sheet, Table, Words};

use super::made_with::MadeWith;
use super::options::{MapInput, MdsOptions};
use super::outside::Wanted;
use crate::error::refuse_unused;
use crate::input::Plan;
use crate::{Error, Result};

/// The objects of a map.
pub(super) struct Objects<'a> {
    pub(super) table: Table<'a>,
    /// The distance between them, if they are points.
    pub(super) metric: Option<Metric>,
    /// The name of the column of groups.
    pub(super) group: Option<String>,
    /// The columns that the table lacks, and its metadata are to have.
    pub(super) wanted: Wanted,
    /// The names of all the sheet's columns, used or not.
    pub(super) all_columns: Vec<String>,
}

/// Reads the objects, by the columns that a saved map was `made_with` if there is one.
pub(super) fn read<'a>(
    sheet: Sheet<'a>,
    options: &MdsOptions,
    made_with: Option<&MadeWith>,
) -> Result<Objects<'a>> {
    let (metric, holds) = options.distance.resolve(options.input != Some(MapInput::Distances))?;
    let (sheet, columns) = options.columns.reshape(sheet, holds)?;
    let is_own = |name: &String| options.metadata.is_none() || sheet.find(name).is_ok();
    let (own, overlay): (Vec<String>, _) = options.overlay.iter().cloned().partition(is_own);
    let wanted = Wanted { group: options.group.clone().filter(|name| !is_own(name)), overlay };
    refuse_unused(
        options.metadata.is_some() && wanted.group.is_none() && wanted.overlay.is_empty(),
        "metadata",
        "neither `group` nor `overlay` names a column that only it has",
    )?;
    let group = options.group.as_ref().filter(|name| is_own(name));
    let (group, outside) = (sheet.find_all(group.as_slice())?, sheet.find_all(&own)?);
    let group_name = group.first().map(|&column| sheet.columns()[column].name.clone());
    let (categories, reserved) = (&options.distance.categories, &[&group[..], &outside].concat());
    let mut plan =
        Plan::of_reshaped(sheet, &Choice { categories, reserved, ..columns.choice(holds) })?;
    (plan.selection.texts, plan.selection.aside) = (group, Plan::by_kind(&plan.sheet, &outside));
    refuse_unused(
        options.pseudo_points.is_some() && metric.is_none(),
        "pseudo_points",
        "a distance matrix has no variables",
    )?;
    if let Some(made_with) = made_with {
        select(made_with, &mut plan, options)?;
    }
    let all_columns = plan.sheet.columns().iter().map(|column| column.name.clone()).collect();
    let table = match metric {
        Some(_) => plan.read_points(options.input.is_some(), &["distances"])?,
        None => plan.read_matrix(0.0)?,
    };
    Ok(Objects { table, metric, group: group_name, wanted, all_columns })
}

/// Makes `plan` read the columns that a map was `made_with`. Fails if `options` ask for others.
fn select(made_with: &MadeWith, plan: &mut Plan, options: &MdsOptions) -> Result<()> {
    let find = |names: &[String]| plan.sheet.find_all(names);
    let (numbers, categories) = (find(&made_with.names(false))?, find(&made_with.names(true))?);
    let used: HashSet<usize> = numbers.iter().chain(&categories).copied().collect();
    let refuse = |option: &str, column: usize, because: &str| {
        let name = plan.sheet.list([column]);
        Err(Error::new(format!("it was made {because} {name}"))
            .mend(Words::from("leave out ") + Words::option(option)))
    };
    for (option, names) in [
        ("exclude", &options.columns.exclude[..]),
        ("overlay", &options.overlay),
        ("group", options.group.as_slice()),
    ] {
        // The others are of the metadata, or of the table before it was transposed.
        let mut found = names.iter().filter_map(|name| plan.sheet.find(name).ok());
        if let Some(column) = found.find(|column| used.contains(column)) {
            return refuse(option, column, "from the column");
        }
    }
    if !options.columns.columns.is_empty() {
        let selection = &plan.selection;
        let chosen = selection.numbers.iter().chain(&selection.categories).copied().collect();
        if let Some(&column) = used.symmetric_difference(&chosen).min() {
            let because = if used.contains(&column) { "from the column" } else { "without" };
            return refuse("columns", column, because);
        }
    }
    let codes = find(&options.distance.categories)?;
    if let Some(&column) = codes.iter().find(|column| !categories.contains(column)) {
        return refuse("categories", column, "without categories in");
    }
    plan.select_only(numbers, categories);
    Ok(())
}
