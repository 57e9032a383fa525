//! Columns of text as numbered categories.

use std::collections::HashMap;

use crate::error::{problem, quoted};
use crate::infer::categories::Comparison;
use crate::{LetterCase, Result, Table};

/// The categories of one column, numbered by first appearance.
struct Coder<'c> {
    comparison: &'c Comparison,
    levels: Vec<String>,
    exact: HashMap<String, usize>,
    /// The first category with each spelling in lower case.
    folded: HashMap<String, usize>,
}

impl<'c> Coder<'c> {
    fn new(comparison: &'c Comparison, known: &[String]) -> Self {
        let numbered = || known.iter().enumerate().rev();
        Self {
            comparison,
            levels: known.to_vec(),
            exact: numbered().map(|(code, text)| (text.clone(), code)).collect(),
            folded: numbered().map(|(code, text)| (text.to_lowercase(), code)).collect(),
        }
    }

    /// The number of `text`, which is at `place`.
    fn code(&mut self, text: &str, place: impl Fn() -> String) -> Result<usize> {
        if let Some(&code) = self.exact.get(text) {
            return Ok(code);
        }
        let alike = *self.folded.entry(text.to_lowercase()).or_insert(self.levels.len());
        let code = match self.comparison.letter_case(text) {
            _ if alike == self.levels.len() => alike,
            Some(LetterCase::Ignore) => alike,
            Some(LetterCase::Keep) => self.levels.len(),
            None => {
                let problem = problem!(
                    "{} and {} differ only by letter case",
                    quoted(text),
                    quoted(&self.levels[alike])
                )
                .at(place());
                return Err(problem
                    .way("letter_case", [LetterCase::Keep])
                    .way("letter_case", [LetterCase::Ignore]));
            }
        };
        self.levels.extend((code == self.levels.len()).then(|| text.into()));
        self.exact.insert(text.into(), code);
        Ok(code)
    }
}

impl Table<'_> {
    /// The number of each of `texts`, which are the column `name`, with NaN for a missing one; and the
    /// categories that the numbers stand for.
    fn coded(&self, texts: &[String], name: &str) -> Result<(Vec<f64>, Vec<String>)> {
        let mut coder = Coder::new(&self.comparison, &[]);
        let code = |(i, text): (usize, &String)| match self.comparison.is_missing(text) {
            true => Ok(f64::NAN),
            false => coder
                .code(text, || format!("{}, column {}", self.row_name(i), quoted(name)))
                .map(|code| code as f64),
        };
        Ok((texts.iter().enumerate().map(code).collect::<Result<_>>()?, coder.levels))
    }

    /// Takes the last column of text, called `name`, with one spelling for each of its categories. A
    /// missing one is empty.
    pub fn take_groups(&mut self, name: &str) -> Result<Vec<String>> {
        let texts = self.texts.pop().unwrap_or_default();
        let (codes, levels) = self.coded(&texts, name)?;
        let spelled =
            |code: f64| if code.is_nan() { String::new() } else { levels[code as usize].clone() };
        Ok(codes.into_iter().map(spelled).collect())
    }

    /// Turns the last columns of text into columns of numbers with these `names`.
    pub(crate) fn code_categories(&mut self, names: Vec<String>) -> Result<()> {
        if names.is_empty() {
            return Ok(());
        }
        let (n, width) = (self.n(), self.columns.len());
        let first = self.texts.len() - names.len();
        let mut columns = Vec::new();
        for (k, name) in names.iter().enumerate() {
            let (codes, levels) = self.coded(&self.texts[first + k], name)?;
            columns.push(codes);
            self.categories.insert(width + k, levels);
        }
        let row = |i: usize| {
            self.values[i * width..][..width]
                .iter()
                .copied()
                .chain(columns.iter().map(move |codes| codes[i]))
        };
        self.values = (0..n).flat_map(row).collect();
        self.texts.truncate(first);
        self.columns.extend(names);
        Ok(())
    }

    /// Numbers the categories as `other` does, which has the same columns. New ones come after its.
    pub fn recode_as(&mut self, other: &Table) -> Result<()> {
        let (width, comparison) = (self.columns.len(), self.comparison.or(&other.comparison));
        for ((&column, texts), known) in self.categories.iter_mut().zip(other.categories.values()) {
            let mut coder = Coder::new(&comparison, known);
            let place = || format!("column {}", quoted(&self.columns[column]));
            let codes =
                texts.iter().map(|text| coder.code(text, place)).collect::<Result<Vec<_>>>()?;
            for value in self
                .values
                .to_mut()
                .iter_mut()
                .skip(column)
                .step_by(width)
                .filter(|value| !value.is_nan())
            {
                *value = codes[*value as usize] as f64;
            }
            *texts = coder.levels;
        }
        Ok(())
    }
}
