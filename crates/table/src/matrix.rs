//! Tables whose rows and columns are the same objects.

use std::collections::HashMap;

use crate::error::{problem, quoted};
use crate::{Format, Result, Table};

impl Table<'_> {
    /// Makes the table a square matrix whose columns are in the order of its rows, matched by label.
    /// Rows without labels take the columns' names.
    pub fn square(&mut self) -> Result<()> {
        self.add_missing_corner();
        let n = self.n();
        if n != self.columns.len() {
            return Err(problem!(
                "the matrix has {n} rows and {} columns of numbers",
                self.columns.len()
            )
            .mend("give it one of each for every object, or if its rows are points, say so with `input`"));
        }
        let Some(labels) = &self.labels else {
            self.labels = Some(self.columns.clone());
            self.read.has_header_labels = self.read.header && self.read.format != Format::Frame;
            return Ok(());
        };
        let mut rows = HashMap::new();
        for (i, label) in labels.iter().enumerate() {
            if let Some(earlier) = rows.insert(label, i) {
                return Err(problem!(
                    "{} has the same label as {}",
                    self.row_name(i),
                    self.row_name(earlier)
                )
                .mend("give each object its own"));
            }
        }
        let exact: HashMap<&str, usize> =
            self.columns.iter().map(String::as_str).zip(0..).collect();
        let loose: HashMap<String, usize> =
            self.columns.iter().map(|name| loosely(name)).zip(0..).collect();
        let find = |label: &String| {
            exact
                .get(label.as_str())
                .or_else(|| loose.get(&loosely(label)).filter(|_| loose.len() == n))
                .copied()
        };
        let sources: Vec<Option<usize>> = labels.iter().map(find).collect();
        // Names that have nothing in common, such as V1, V2, leave the order as the only guide.
        if sources.iter().any(Option::is_some) {
            let mut taken = vec![false; n];
            if let Some(i) = sources
                .iter()
                .position(|source| source.is_none_or(|j| std::mem::replace(&mut taken[j], true)))
            {
                return Err(problem!("no column is named {}", quoted(&labels[i]))
                    .at(self.row_name(i))
                    .mend("give rows and columns the same labels"));
            }
            if !sources.is_sorted() {
                self.values = self
                    .values
                    .chunks_exact(n)
                    .flat_map(|row| sources.iter().flatten().map(|&j| row[j]))
                    .collect();
            }
        }
        self.columns = labels.clone();
        Ok(())
    }

    /// A lower triangle without its diagonal, as R prints it, has no row for the first object and no
    /// column for the last.
    fn add_missing_corner(&mut self) {
        let (n, Some(labels)) = (self.n(), &mut self.labels) else { return };
        let shifted = n == self.columns.len()
            && n > 1
            && labels[..n - 1] == self.columns[1..]
            && labels[n - 1] != self.columns[0];
        if shifted && self.values[1].is_nan() {
            labels.insert(0, self.columns[0].clone());
            self.columns.push(labels[n].clone());
            self.lines.splice(..0, self.lines.first().map(|line| line - 1));
            self.texts.iter_mut().for_each(|texts| texts.insert(0, String::new()));
            let rows =
                self.values.chunks_exact(n).flat_map(|row| row.iter().copied().chain([f64::NAN]));
            self.values = std::iter::repeat_n(f64::NAN, n + 1).chain(rows).collect();
        }
    }

    /// In a square table, fills the empty cells of the diagonal with `value`.
    pub fn fill_diagonal(&mut self, value: f64) {
        let n = self.n();
        for at in (0..n * n).step_by(n + 1) {
            if self.values[at].is_nan() {
                self.values.to_mut()[at] = value;
            }
        }
    }

    /// In a square table with one triangle wholly empty, fills that from the other.
    pub fn mirror_triangle(&mut self) {
        let n = self.n();
        let upper = || (0..n).flat_map(|i| (i + 1..n).map(move |j| (i * n + j, j * n + i)));
        let upper_empty = upper().all(|(above, _)| self.values[above].is_nan());
        if n > 1 && (upper_empty || upper().all(|(_, below)| self.values[below].is_nan())) {
            let values = self.values.to_mut();
            for (above, below) in upper() {
                let (to, from) = if upper_empty { (above, below) } else { (below, above) };
                values[to] = values[from];
            }
        }
    }
}

/// A label without letter case or punctuation, which programs change in headers (`New.York`).
fn loosely(label: &str) -> String {
    label.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
