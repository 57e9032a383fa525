//! Labels, keys and the column of dates: the role of each column.

use std::collections::HashSet;

use super::names::{self, Key};
use super::{dates, layouts};
use crate::error::{problem, quoted};
use crate::{Choice, Column, Format, Holds, Kind, Result, Selection, Sheet, cell};

/// Fewer values than this fall into a pattern by chance.
const FEWEST: usize = 6;

impl Column {
    fn distinct(&self) -> usize {
        HashSet::<&String>::from_iter(&self.sample).len()
    }

    fn is_whole(&self) -> bool {
        !self.sample.is_empty()
            && self.sample.iter().all(|cell| cell::is_whole(cell.trim_end_matches(".0")))
    }

    /// Whether its name and its cells say that it numbers the rows, and measures nothing.
    fn is_key(&self, is_first: bool) -> bool {
        match names::key(&self.name) {
            Some(Key::Always) => is_first || self.is_whole(),
            Some(Key::IfWhole) => {
                self.is_whole() && !self.sample.iter().all(|cell| cell == "0" || cell == "1")
            }
            Some(Key::IfDistinct) => {
                is_first && self.is_whole() && self.distinct() == self.sample.len()
            }
            None => false,
        }
    }

    fn is_years(&self) -> bool {
        names::calendar_part(&self.name) == Some(0) && self.is_whole()
    }

    /// Whether it is named as a time, and its numbers run one way, as years with fractions do.
    fn is_clock(&self) -> bool {
        let numbers: Vec<f64> = self.sample.iter().map_while(|x| cell::any_number(x)).collect();
        names::calendar_part(&self.name).is_some()
            && numbers.len() >= FEWEST
            && (numbers.is_sorted_by(|a, b| a < b) || numbers.is_sorted_by(|a, b| a > b))
    }

    /// Whether it is text that never repeats, which names the rows and tells nothing of their likeness.
    fn is_names(&self) -> bool {
        self.sample.len() >= 2 * FEWEST && self.distinct() == self.sample.len()
    }

    fn counts_up(&self) -> bool {
        let numbers: Vec<i64> = self.sample.iter().map_while(|cell| cell.parse().ok()).collect();
        numbers.len() == self.sample.len().max(FEWEST)
            && numbers.is_sorted_by(|a, b| b.checked_sub(*a) == Some(1))
    }
}

impl Sheet<'_> {
    /// The role of each column: what the user said, and otherwise what the table shows.
    pub fn select(&self, choice: &Choice) -> Result<Selection> {
        let (columns, holds) = (self.columns(), choice.holds);
        let chosen = self.find_with_lists(choice.columns)?;
        let coded = self.find_all(choice.categories)?;
        let excluded = self.find_with_lists(choice.exclude)?;
        let named: HashSet<usize> = chosen.iter().chain(&coded).copied().collect();
        let taken: HashSet<usize> = excluded.iter().chain(choice.reserved).copied().collect();
        let is_unsaid = choice.labels.is_none() && named.is_empty() && taken.is_empty();
        if is_unsaid
            && !matches!(holds, Holds::Mixed | Holds::Assets | Holds::Series | Holds::Values)
        {
            layouts::require_wide(columns, holds)?;
        }
        let stated = choice.labels.map(|name| self.label_column(Some(name))).transpose()?;
        let is_in_time = matches!(holds, Holds::Assets | Holds::Series);
        let dates =
            if is_in_time { self.date_columns(stated.flatten(), &named) } else { Vec::new() };
        let labels = match stated {
            Some(stated) => stated,
            None if !dates.is_empty() => Some(dates[0]),
            None if named.contains(&0) => None,
            None => self.default_labels(holds, chosen.is_empty() && !taken.contains(&0), &taken)?,
        };

        let mut selection =
            Selection { labels, is_named: !chosen.is_empty(), ..Selection::default() };
        selection.left_out.extend(excluded.iter().map(|&j| (j, "excluded")));
        let candidates = if chosen.is_empty() { (0..columns.len()).collect() } else { chosen };
        let is_free = |j: &usize| Some(*j) != labels && !taken.contains(j) && !dates.contains(j);
        let is_alone = candidates.iter().filter(|j| is_free(j)).count() == 1;
        for j in candidates.into_iter().filter(is_free) {
            let column = &columns[j];
            let is_doubted = !named.contains(&j)
                && column.list.is_none()
                && !holds.is_matrix()
                && !is_alone
                && column.levels.is_none();
            match column.kind {
                _ if coded.contains(&j) => selection.categories.push(j),
                _ if j == 0 && column.unnamed && labels.is_some() && !named.contains(&j) => {
                    selection.left_out.push((j, "index"));
                }
                Kind::Text if holds == Holds::Mixed && is_doubted && column.is_names() => {
                    selection.left_out.push((j, "key"));
                }
                Kind::Text if holds == Holds::Mixed && column.levels.is_some() => {
                    selection.numbers.push(j)
                }
                Kind::Text if holds == Holds::Mixed => selection.categories.push(j),
                _ if named.contains(&j) => selection.numbers.push(j),
                Kind::Text => selection.left_out.push((j, "text")),
                Kind::Dates => selection.left_out.push((j, "dates")),
                _ if is_doubted && column.is_key(j == 0) => selection.left_out.push((j, "key")),
                _ if is_doubted
                    && is_in_time
                    && names::calendar_part(&column.name).is_some()
                    && column.is_whole() =>
                {
                    selection.left_out.push((j, "dates"));
                }
                _ => selection.numbers.push(j),
            }
        }
        if !selection.is_named {
            self.require_list_alone(&selection.numbers)?;
        }
        if holds == Holds::Assets && !selection.is_named {
            let assets = Vec::from_iter(selection.numbers.iter().map(|&j| &columns[j]));
            layouts::require_no_fields(&assets)?;
            layouts::require_no_dates(&assets, self.reading.transposed)?;
        }
        if holds.is_matrix() && stated.is_none() && labels.is_none() {
            self.find_labels_of_matrix(&mut selection)?;
        }
        Ok(Selection { dates, short_rows: holds == Holds::Symmetric, ..selection })
    }

    /// As [`find_all`](Self::find_all), where the name of a column of lists stands for all its parts.
    fn find_with_lists(&self, names: &[String]) -> Result<Vec<usize>> {
        let is_part =
            |j: &usize| self.columns()[*j].list.as_ref().is_some_and(|list| names.contains(list));
        let parts = Vec::from_iter((0..self.columns().len()).filter(is_part));
        let lists = HashSet::<&String>::from_iter(
            parts.iter().filter_map(|&j| self.columns()[j].list.as_ref()),
        );
        let others = Vec::from_iter(names.iter().filter(|name| !lists.contains(name)));
        Ok([self.find_all(&others)?, parts].concat())
    }

    /// An embedding is seldom meant to be measured together with the numbers beside it.
    fn require_list_alone(&self, numbers: &[usize]) -> Result<()> {
        let mut columns = numbers.iter().map(|&j| &self.columns()[j]);
        let Some(list) = columns.clone().find_map(|column| column.list.as_ref()) else {
            return Ok(());
        };
        let Some(other) = columns.find(|column| column.list.as_ref() != Some(list)) else {
            return Ok(());
        };
        let other = other.list.as_ref().unwrap_or(&other.name);
        Err(problem!(
            "column {} holds lists of numbers, and {} has numbers too",
            quoted(list),
            quoted(other)
        )
        .way("columns", [list])
        .way("columns", [list, other]))
    }

    /// The column of labels: the one named by `choice`, none for `none`, or by default the first if
    /// it holds text, dates or a key.
    pub fn label_column(&self, choice: Option<&str>) -> Result<Option<usize>> {
        match choice {
            Some(choice) if choice.eq_ignore_ascii_case("none") => Ok(None),
            Some(name) => self.find(name).map(Some),
            None => self.default_labels(Holds::Values, false, &HashSet::new()),
        }
    }

    /// With `may_ask`, a first column that could as well be a variable is an error.
    fn default_labels(
        &self,
        holds: Holds,
        may_ask: bool,
        taken: &HashSet<usize>,
    ) -> Result<Option<usize>> {
        let Some((first, others)) = self.columns().split_first() else { return Ok(None) };
        if first.unnamed || self.reading.has_index || others.is_empty() {
            return Ok(first.unnamed.then_some(0));
        }
        let (name, count, distinct) = (quoted(&first.name), first.sample.len(), first.distinct());
        let either = |problem: crate::Error| {
            Err(problem.way("labels", [&first.name]).way("labels", ["none"]))
        };
        let is_key = names::key(&first.name) == Some(Key::Always);
        if first.kind.is_numeric() && is_key && may_ask && distinct < count {
            self.require_no_better_key(taken)?;
        }
        let names_objects = || {
            let names: HashSet<&String> = others.iter().map(|column| &column.name).collect();
            holds.is_matrix()
                && !first.sample.contains(&first.name)
                && first.sample.iter().all(|label| names.contains(label))
        };
        let is_labels = match first.kind {
            _ if first.levels.is_some() => false,
            Kind::Text if holds == Holds::Mixed && !is_key && 10 * distinct < 9 * count => {
                if may_ask && 2 * distinct > count + 1 {
                    return either(problem!(
                        "column {name} has some texts twice, so it may hold labels or a variable"
                    ));
                }
                false
            }
            Kind::Text | Kind::Dates => true,
            _ if first.is_key(true) || (first.is_years() && distinct == count) => true,
            _ if self.has_header() && count > 0 && names_objects() => true,
            Kind::Numbers
                if may_ask && first.counts_up() && !holds.is_matrix() && holds != Holds::Values =>
            {
                let is_measure = names::words(&first.name)
                    .iter()
                    .any(|word| names::is_among(word, "age ages x 나이"));
                if !is_measure && self.format() != Format::Npy {
                    return either(problem!(
                        "column {name} counts up by one, so it may number the rows or measure something"
                    ));
                }
                false
            }
            _ => false,
        };
        Ok(is_labels.then_some(0))
    }

    /// Fails if a column of text tells the rows apart, which the first one does not. mothur writes so.
    fn require_no_better_key(&self, taken: &HashSet<usize>) -> Result<()> {
        let columns = self.columns();
        let is_distinct = |column: &&Column| {
            column.kind == Kind::Text && column.distinct() == column.sample.len()
        };
        let Some(key) = columns.iter().find(is_distinct) else { return Ok(()) };
        let is_idle = |&j: &usize| {
            j == 0
                || taken.contains(&j)
                || (columns[j].kind.is_numeric() && columns[j].distinct() == 1)
        };
        let idle = (0..columns.len()).filter(is_idle).map(|j| &columns[j].name);
        let problem = problem!(
            "column {} repeats, and column {} may hold the labels",
            quoted(&columns[0].name),
            quoted(&key.name)
        );
        Err(problem.way("labels", [&key.name]).and("exclude", idle))
    }

    /// Rows are matched to columns by their labels, so those count wherever they stand.
    fn find_labels_of_matrix(&self, selection: &mut Selection) -> Result<()> {
        let texts = selection.left_out.extract_if(.., |(_, reason)| *reason != "excluded");
        let texts: Vec<usize> = texts.map(|(j, _)| j).collect();
        let name = |j: usize| &self.columns()[j].name;
        if let [_, _, ..] = texts[..] {
            let problem =
                problem!("any of {} could hold the rows' labels", self.list(texts.iter().copied()));
            let others = |own: usize| texts.iter().filter(move |&&j| j != own).map(|&j| name(j));
            return Err(texts.iter().fold(problem, |problem, &j| {
                problem.way("labels", [name(j)]).and("exclude", others(j))
            }));
        }
        selection.labels = texts.first().copied();
        Ok(())
    }

    /// The columns that give the rows' order in time: dates and perhaps times, or the parts of a date.
    fn date_columns(&self, labels: Option<usize>, named: &HashSet<usize>) -> Vec<usize> {
        let columns = self.columns();
        let free = || labels.into_iter().chain(0..columns.len()).filter(|j| !named.contains(j));
        let part = |k: usize| free().find(|&j| names::calendar_part(&columns[j].name) == Some(k));
        if self.options().has_no_dates() || columns.len() < 2 {
            return Vec::new();
        }
        if let Some(day) = free().find(|&j| columns[j].kind == Kind::Dates) {
            let has_clock =
                |j: usize| columns[j].sample.first().is_some_and(|cell| cell.contains(':'));
            let time = part(5).filter(|&j| has_clock(j) && !has_clock(day));
            return [day].into_iter().chain(time).collect();
        }
        if let Some(year) = part(0).filter(|&j| columns[j].is_years()) {
            let lesser = part(2).map(|month| [month].into_iter().chain(part(4)));
            return [year].into_iter().chain(lesser.into_iter().flatten()).collect();
        }
        if let Some(clock) = free().find(|&j| columns[j].is_clock()) {
            return vec![clock];
        }
        let first = labels.unwrap_or(0);
        let column = &columns[first];
        let is_timely = names::calendar_part(&column.name).is_some();
        let is_labels = labels.is_some() || column.unnamed;
        let holds_dates = (is_timely || is_labels)
            && !named.contains(&first)
            && dates::are_readable(&column.sample, is_timely);
        Vec::from_iter(holds_dates.then_some(first))
    }

    /// The column of a second table that holds the `labels` of the first: the first column, or one of
    /// text or with the name of a key, that has most of them.
    pub fn key_column(&self, labels: &[String]) -> Result<Option<usize>> {
        let (columns, wanted) = (self.columns(), HashSet::<&String>::from_iter(labels));
        let hits = |j: usize| {
            let found = columns[j].sample.iter().filter(|cell| wanted.contains(cell));
            HashSet::<&String>::from_iter(found).len()
        };
        let has_most = |&j: &usize| 2 * hits(j) > wanted.len().min(columns[j].sample.len());
        let mut keys: Vec<usize> = (0..columns.len()).filter(has_most).collect();
        let most = keys.iter().map(|&j| hits(j)).max();
        keys.retain(|&j| Some(hits(j)) == most);
        let Some((&first, others)) = keys.split_first() else { return Ok(None) };
        if others.iter().all(|&j| columns[j].sample == columns[first].sample) {
            return Ok(Some(first));
        }
        let problem = problem!("any of {} could hold the objects' labels", self.list(keys.clone()));
        Err(keys
            .iter()
            .rev()
            .fold(problem, |problem, &j| problem.way("labels", [&columns[j].name])))
    }
}
