//! Totals: rows and columns that only sum up the others.

use crate::error::quoted;
use crate::reading::PassedOver;
use crate::{Result, Table, Warning, WarningKind};

#[derive(Clone, Copy, PartialEq)]
enum Summary {
    Sum,
    Mean,
}

impl Table<'_> {
    /// Leaves out rows of totals, and fails at a number that seems to stand for a missing one.
    pub fn review(&mut self) -> Result<()> {
        if !self.has_stated_rows {
            drop_rows(self);
        }
        self.require_no_sentinel()
    }

    /// In a table of one column, leaves out a last row that is the total or mean of the `count` before
    /// it. Those may be gone: their positive and negative values had these `sums`.
    pub fn drop_total_of(&mut self, sums: [f64; 2], count: u64) {
        if !self.has_stated_rows {
            drop_last_row(self, sums, count);
        }
    }
}

fn summary(name: &str) -> Option<Summary> {
    const SUMS: &str =
        "total,totals,grand total,row total,column total,sum,all,합계,계,총계,전체,전국";
    const MEANS: &str = "mean,average,avg,평균";
    if name.len() > 14 || !name.contains(char::is_alphabetic) {
        return None;
    }
    let name = name.trim_end_matches(':').to_lowercase();
    let is_among = |names: &str| names.split(',').any(|each| each == name);
    is_among(SUMS).then_some(Summary::Sum).or(is_among(MEANS).then_some(Summary::Mean))
}

/// Whether most of the `given` values are that summary of their `parts`, up to rounding for print.
fn sums_up<P: Iterator<Item = f64>>(kind: Summary, given: impl Iterator<Item = (f64, P)>) -> bool {
    let (mut right, mut all) = (0, 0);
    for (value, parts) in given.filter(|(value, _)| !value.is_nan()) {
        let parts: Vec<f64> = parts.filter(|part| !part.is_nan()).collect();
        let divisor = if kind == Summary::Mean { parts.len() as f64 } else { 1.0 };
        let size = parts.iter().map(|part| part.abs()).sum::<f64>() / divisor;
        let error = (parts.iter().sum::<f64>() / divisor - value).abs();
        // A column of zeros is no evidence.
        all += usize::from(size > 0.0 || value != 0.0);
        right += usize::from(size > 0.0 && error <= 0.01 * value.abs() + 1e-12 * size);
    }
    2 * right > all || all == 0
}

/// Leaves out the rows at either end that are labelled as a total or a mean, and are that of the rest.
fn drop_rows(table: &mut Table) {
    let (n, width) = (table.n(), table.columns.len());
    let Some(labels) = table.labels.as_ref().filter(|_| table.triangle.is_none() && width > 0)
    else {
        return;
    };
    let kind = |row: usize| summary(&labels[row]);
    let end = n - (0..n).rev().take_while(|&row| kind(row).is_some()).count();
    let start = (0..end).take_while(|&row| kind(row).is_some()).count();
    if end - start < 2 {
        return;
    }
    let mut dropped = Vec::new();
    for (row, kind) in Vec::from_iter((0..start).chain(end..n).map(|row| (row, kind(row)))) {
        let at = |i: usize, j: usize| table.values.at(i * width + j);
        let given = (0..width).map(|j| (at(row, j), (start..end).map(move |i| at(i, j))));
        let is_total = kind.is_some_and(|kind| sums_up(kind, given));
        record(table, row, is_total);
        dropped.extend(is_total.then_some(row));
    }
    if !dropped.is_empty() {
        table.take_rows(&Vec::from_iter((0..n).filter(|row| !dropped.contains(row))));
    }
}

fn record(table: &mut Table, row: usize, is_total: bool) {
    let place = table.row_name(row);
    if !is_total {
        let note = "it was kept as data, since it does not sum up the other rows";
        return table.notes.push(Warning::new(WarningKind::Suspect, note).at(place));
    }
    let note = "it was left out, since it sums up the other rows";
    table.notes.push(Warning::new(WarningKind::LeftOut, note).at(place.clone()));
    table.read.passed_over.push(PassedOver { place, reason: "total".into() });
    table.read.rows = table.read.rows.saturating_sub(1);
}

/// [`drop_rows`] for the last row of one column, where only the `sums` of the `count` others are known.
fn drop_last_row(table: &mut Table, sums: [f64; 2], count: u64) {
    let Some((label, &value)) = table.labels.iter().flatten().last().zip(table.values.last())
    else {
        return;
    };
    let total = match summary(label) {
        Some(Summary::Sum) => value,
        Some(Summary::Mean) => value * count as f64,
        None => return,
    };
    let last = table.n() - 1;
    let is_total = sums_up(Summary::Sum, std::iter::once((total, sums.into_iter())));
    record(table, last, is_total);
    if is_total {
        table.take_rows(&Vec::from_iter(0..last));
    }
}

/// Leaves out the columns that are named as a total or a mean, and are that of the rest.
pub(crate) fn drop_columns(table: &mut Table) {
    let kinds: Vec<Option<Summary>> = table.columns.iter().map(|name| summary(name)).collect();
    let (named, parts): (Vec<usize>, Vec<usize>) =
        (0..kinds.len()).partition(|&j| kinds[j].is_some());
    let is_summary = |&j: &usize| {
        let rows = table.values.chunks_exact(kinds.len());
        let given = rows.map(|row| (row[j], parts.iter().map(move |&part| row[part])));
        parts.len() > 1 && kinds[j].is_some_and(|kind| sums_up(kind, given))
    };
    let dropped: Vec<usize> = named.into_iter().filter(is_summary).collect();
    for name in dropped.iter().map(|&j| &table.columns[j]) {
        let note =
            Warning::new(WarningKind::LeftOut, "it was left out, since it sums up the others");
        table.notes.push(note.at(format!("column {}", quoted(name))));
        table.read.leave_out(name, "total");
    }
    if !dropped.is_empty() {
        table.take_columns(&Vec::from_iter((0..kinds.len()).filter(|j| !dropped.contains(j))));
    }
}
