//! A list of one-way links, as the lengths of the shortest paths along them.

use std::collections::{HashMap, HashSet};

use cairnstat::Control;
use cairnstat::mds::Directed;
use cairnstat_table::{Kind, Selection, Sheet, Table, Words};

use super::options::AsymmetricOptions;
use crate::error::{Named, refuse_unused};
use crate::{ColumnOptions, Error, Result};

/// A network: a table that names its objects, their distances, and the links.
pub(super) struct Network {
    pub(super) objects: Table<'static>,
    pub(super) distances: Directed<'static>,
    pub(super) links: Vec<(usize, usize)>,
}

/// The columns from, to and perhaps length: those that `options` leave, less any further text.
fn select(sheet: &Sheet, options: &ColumnOptions) -> Result<Selection> {
    let (columns, excluded) = (sheet.columns(), sheet.find_all(&options.exclude)?);
    let mut chosen = sheet.find_all(&options.columns)?;
    if chosen.is_empty() {
        // A column with no name numbers the rows, as pandas and R write.
        let is_index = columns.len() > 2 && sheet.has_index_column();
        chosen.extend(usize::from(is_index)..columns.len());
    }
    chosen.retain(|j| !excluded.contains(j));
    let Some((ends, rest)) = chosen.split_first_chunk::<2>() else {
        let cause = if columns.len() < 2 { "there are" } else { "`columns` and `exclude` leave" };
        return Err(Error::new(Words::from(cause) + " under 2 columns")
            .mend("an edge list has from, to, and perhaps a length"));
    };
    let is_length = |j: &usize| columns[*j].kind == Kind::Numbers || !options.columns.is_empty();
    let (numbers, words): (Vec<usize>, Vec<usize>) = rest.iter().copied().partition(is_length);
    if numbers.len() > 1 {
        let problem = format!("any of {} could be the links' lengths", sheet.list(numbers.clone()));
        let names =
            |more: &[usize]| Vec::from_iter(ends.iter().chain(more).map(|&j| &columns[j].name));
        let error = Error::new(problem);
        let error =
            numbers.iter().take(3).fold(error, |error, &j| error.way("columns", names(&[j])));
        return Err(error.way("columns", names(&[])));
    }
    let excluded = excluded.into_iter().map(|j| (j, "excluded"));
    let left_out = words.into_iter().map(|j| (j, "not a length")).chain(excluded).collect();
    Ok(Selection { texts: ends.into(), numbers, left_out, is_named: true, ..Selection::default() })
}

pub(super) fn read(
    sheet: Sheet,
    options: &AsymmetricOptions,
    control: &Control,
) -> Result<Network> {
    refuse_unused(!sheet.options().long.is_empty(), "long", "`columns` chooses those of edges")?;
    let selection = select(&sheet, &options.columns)?;
    let ends = selection.texts.iter().map(|&j| sheet.columns()[j].name.clone()).collect();
    let list = sheet.read(&selection)?;
    let rows: Vec<[&String; 2]> =
        list.texts[0].iter().zip(&list.texts[1]).map(Into::into).collect();
    let lengths =
        if list.columns.is_empty() { vec![1.0; rows.len()] } else { list.values.to_vec() };
    if let Some(at) = (0..rows.len()).find(|&at| {
        rows[at].iter().any(|name| name.is_empty()) || !(0.0..f64::INFINITY).contains(&lengths[at])
    }) {
        return Err(Error::new("the edge lacks an end, or a finite length of 0 or more")
            .at(list.row_name(at))
            .mend("correct it"));
    }
    let mut seen = HashSet::new();
    let mut labels: Vec<String> = rows
        .iter()
        .flatten()
        .filter(|&&name| seen.insert(name))
        .map(|&name| name.clone())
        .collect();
    // Numbered objects keep their own order.
    if labels.iter().all(|label| label.parse::<u64>().is_ok()) {
        labels.sort_by_cached_key(|label| label.parse::<u64>().ok());
    }
    let numbers: HashMap<String, usize> = labels.iter().cloned().zip(0..).collect();
    let number = |name: &String| numbers[name];
    let mut edges: Vec<(usize, usize, f64)> = rows
        .into_iter()
        .zip(lengths)
        .map(|([from, to], length)| (number(from), number(to), length))
        .collect();
    if options.undirected {
        edges.extend(Vec::from_iter(edges.iter().map(|&(from, to, length)| (to, from, length))));
    }
    let mut objects = Table::default();
    objects.read = list.read.clone();
    objects.read.columns = [ends, list.columns.clone()].concat();
    (objects.labels, objects.notes) = (Some(labels), list.notes.clone());
    let distances = Directed::from_edges_with(numbers.len(), &edges, control).named(&objects)?;
    Ok(Network {
        objects,
        distances,
        links: edges
            .into_iter()
            .map(|(from, to, _)| (from, to))
            .filter(|(from, to)| from != to)
            .collect(),
    })
}
