//! Reading the values for a density: whole, or into a summary once they outgrow memory.

use cairnstat::kde::{Sample, Summary, WeightKind};
use cairnstat::{Control, Points};
use cairnstat_linalg_core::{ensure_memory, ensure_values};
use cairnstat_table::{Choice, Holds, Sheet, Table, Warning, WarningKind};

use super::KdeOptions;
use super::tally::Tally;
use crate::error::{Named, refuse_unused};
use crate::input::{self, ColumnOptions, Plan};
use crate::report::counted;
use crate::{Error, Result};

/// Beyond this many values, a summary is kept even if memory would last longer.
const MOST_KEPT: usize = 50_000_000;

/// The chosen columns, with the weights last; or their names, and a summary of the values.
pub(super) fn read<'a>(
    sheet: Sheet<'a>,
    options: &KdeOptions,
    control: &Control,
) -> Result<(Table<'a>, Option<Summary>)> {
    let (plan, must_summarize) =
        (plan(sheet, options)?, options.summarize || !options.merge.is_empty());
    let mut table = Table::default();
    let mut tally = must_summarize.then(Tally::default);
    let mut dropped = 0;
    if must_summarize {
        options.refuse_needing_values()?;
    }
    if let Some(option) = options.changing_values().filter(|_| options.keep_summary) {
        refuse_unused(true, option, "`keep_summary` saves one column's values as they are")?;
    }
    if options.needing_values().is_some() {
        table = plan.read()?;
        dropped = drop_missing(&mut table, options);
    } else {
        let reading = plan.read_in_parts(|mut part| {
            dropped += drop_missing(&mut part, options);
            let is_full = table.n() > MOST_KEPT
                || ensure_memory(40 * table.n() as u128, "the values").is_err();
            if tally.is_none() && !is_full && table.append(&mut part).is_ok() {
                return Ok(());
            }
            let tally = tally.get_or_insert_default();
            // The latest rows wait in `table`, since the last of all may be a total.
            if part.n() > 0 || table.n() == 0 {
                tally.add(&table, &control.quiet())?;
                table.take_rows(&[]);
                table.append(&mut part)?;
            }
            Ok(())
        })?;
        table.conclude(reading);
        if tally.as_ref().is_none_or(Tally::is_empty) {
            table.review()?;
        }
    }
    let mut summary = tally.map(|tally| tally.finish(&mut table, control)).transpose()?;
    if dropped > 0 {
        let problem = format!("left out for a missing value: {}", counted(dropped, "row"));
        table.notes.push(Warning::new(WarningKind::LeftOut, problem));
    }
    if let Some(summary) = &mut summary {
        options.merge.iter().try_for_each(|more| summary.merge(more))?;
    }
    Ok((table, summary))
}

fn plan<'a>(sheet: Sheet<'a>, options: &KdeOptions) -> Result<Plan<'a>> {
    refuse_unused(
        options.weight_kind.is_some() && options.weights.is_none(),
        "weight_kind",
        "there are no `weights`",
    )?;
    let holds = if options.log_returns { Holds::Series } else { Holds::Values };
    let labels = ColumnOptions { labels: options.labels.clone(), ..ColumnOptions::default() };
    let (sheet, mut chosen) = labels.reshape(sheet, holds)?;
    let weights = options.weights.as_ref().map(|name| sheet.find(name)).transpose()?;
    chosen.columns.clone_from(&options.column);
    let choice = Choice { reserved: weights.as_slice(), ..chosen.choice(holds) };
    let mut plan = Plan::of_reshaped(sheet, &choice)?;
    let selection = &mut plan.selection;
    if options.column.is_empty() && selection.numbers.len() > 1 {
        let names = plan.sheet.list(selection.numbers.iter().copied());
        return Err(Error::new(format!("there are several columns of numbers: {names}"))
            .mend("choose one with `column`"));
    }
    if !selection.numbers.is_empty() {
        selection.numbers.extend(weights);
    }
    // Only a few columns are wanted, so nothing is said of the others.
    selection.left_out.clear();
    selection.is_named = true;
    Ok(plan)
}

/// Leaves out the rows with a missing value, if that was asked for, and counts them.
fn drop_missing(table: &mut Table, options: &KdeOptions) -> usize {
    if !options.drop_missing {
        return 0;
    }
    let (n, rows) = (table.n(), table.values.chunks_exact(table.columns.len()).enumerate());
    let complete: Vec<usize> =
        rows.filter(|(_, row)| !row.iter().any(|value| value.is_nan())).map(|(i, _)| i).collect();
    if complete.len() < n {
        table.take_rows(&complete);
    }
    n - complete.len()
}

/// Fails, naming the cell, if one is missing or infinite.
pub(super) fn require_finite<'t>(table: &'t Table) -> Result<Points<'t>> {
    input::points(table).map_err(|error| match table.values.iter().any(|value| value.is_nan()) {
        true => error.mend("put a finite number there, or leave such rows out with `drop_missing`"),
        false => error,
    })
}

/// One column, transformed as asked.
pub(super) struct Variable<'a> {
    pub(super) name: String,
    pub(super) sample: Sample<'a>,
}

/// Takes the variables out of `table`, whose lines then name their rows.
pub(super) fn variables<'a>(
    table: &mut Table<'a>,
    options: &KdeOptions,
    kind: Option<WeightKind>,
) -> Result<Vec<Variable<'a>>> {
    let count = table.columns.len() - usize::from(kind.is_some());
    ensure_values(
        table.values.len(),
        if kind.is_none() && count == 1 { 0 } else { 2 },
        "the columns",
    )
    .named(table)?;
    let samples: cairnstat::Result<Vec<Sample>> = match (kind, table.values.as_lent()) {
        (Some(kind), _) => (0..count)
            .map(|j| Sample::weighted(table.column(j).into_owned(), &table.column(count), kind))
            .collect(),
        (None, Some(values)) if count == 1 => Sample::new(values).map(|sample| vec![sample]),
        (None, _) => (0..count).map(|j| Sample::new(table.column(j).into_owned())).collect(),
    };
    if samples.is_err() {
        require_finite(table)?;
    }
    let transform = |(mut sample, mut name): (Sample<'a>, String)| {
        if options.log_returns {
            (sample, name) = (sample.log_returns()?, format!("log return of {name}"));
        }
        if options.standardize {
            (sample, name) = (sample.standardized()?, format!("standardised {name}"));
        }
        Ok(Variable { name, sample })
    };
    table.values = Default::default();
    let variables = samples
        .and_then(|samples| samples.into_iter().zip(table.columns.clone()).map(transform).collect())
        .named(table)?;
    if options.log_returns {
        // A return goes by the line of its later price.
        table.lines.drain(..table.lines.len().min(1));
        table.labels.iter_mut().for_each(|labels| drop(labels.remove(0)));
    }
    Ok(variables)
}
