//! A list of one-way links, as the lengths of the shortest paths along them.

use std::collections::{HashMap, HashSet};

use cairnstat::Control;
use cairnstat::mds::Directed;
use cairnstat_table::{Selection, Sheet, Table};

use crate::error::Named;
use crate::{Error, Result};

/// A network: a table that names its objects, their distances, and the links.
pub(super) struct Network {
    pub(super) objects: Table<'static>,
    pub(super) distances: Directed<'static>,
    pub(super) links: Vec<(usize, usize)>,
}

/// Reads the columns from, to and, if there is one, length.
pub(super) fn read(sheet: Sheet, control: &Control) -> Result<Network> {
    let header: Vec<String> = sheet.columns().iter().map(|column| column.name.clone()).collect();
    if !(2..=3).contains(&header.len()) {
        return Err(Error::new(format!(
            "the table has {} columns; an edge list has from, to, and perhaps a length",
            header.len()
        )));
    }
    let had_header = sheet.has_header();
    let list = sheet.read(&Selection {
        texts: vec![0, 1],
        numbers: (2..header.len()).collect(),
        ..Selection::default()
    })?;
    let mut rows: Vec<[&String; 2]> =
        list.texts[0].iter().zip(&list.texts[1]).map(Into::into).collect();
    let mut lengths = if header.len() == 3 { list.values.to_vec() } else { vec![1.0; rows.len()] };
    if let Some(at) = (0..rows.len()).find(|&at| {
        rows[at].iter().any(|name| name.is_empty()) || !(0.0..f64::INFINITY).contains(&lengths[at])
    }) {
        return Err(Error::new(format!(
            "{}: the edge lacks an end, or a finite length of 0 or more; correct it",
            list.row_name(at)
        )));
    }
    // Among words alone a header cannot be told from an edge, except that it names no object.
    if had_header && header.len() == 2 && rows.iter().flatten().any(|name| header.contains(name)) {
        rows.insert(0, [&header[0], &header[1]]);
        lengths.push(1.0);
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
    let edges: Vec<(usize, usize, f64)> = rows
        .into_iter()
        .zip(lengths)
        .map(|([from, to], length)| (number(from), number(to), length))
        .collect();
    let mut objects = Table::default();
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
