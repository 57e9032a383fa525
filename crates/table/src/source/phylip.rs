//! Distance matrices as PHYLIP and mothur write them: the number of objects, and then each one's name
//! and distances, in full or as a lower triangle. A long row goes on in indented lines.

use cairnstat_linalg_core::ensure_values;

use super::text::Blocks;
use crate::error::problem;
use crate::{Frame, Result, Series};

/// An object's words, and the line on which they start.
struct Entry {
    line: u64,
    words: Vec<String>,
}

/// The matrix of `n` objects, with NaN where a triangle leaves off.
pub(super) fn read(blocks: Blocks, n: usize) -> Result<Frame<'static>> {
    ensure_values(n, n, "the matrix that the first line claims")?;
    let mut matrix = Matrix { n, values: Vec::new(), labels: Vec::new(), first_length: None };
    let mut open: Option<Entry> = None;
    let mut is_first = true;
    for block in blocks {
        let block = block?;
        for (text, line) in String::from_utf8_lossy(&block.text).lines().zip(block.first_line..) {
            let words: Vec<String> = text.split_whitespace().map(String::from).collect();
            if words.is_empty() || std::mem::take(&mut is_first) {
                continue;
            }
            let goes_on = text.starts_with([' ', '\t']) && number(&words[0]).is_some();
            match &mut open {
                Some(entry) if goes_on && !matrix.is_whole(entry) => entry.words.extend(words),
                _ => open
                    .replace(Entry { line, words })
                    .map_or(Ok(()), |entry| matrix.add(&entry))?,
            }
        }
    }
    open.map_or(Ok(()), |entry| matrix.add(&entry))?;
    if matrix.labels.len() < n {
        let problem =
            problem!("the first line says {n} objects, and there are {}", matrix.labels.len());
        return Err(problem.mend("correct it"));
    }
    let labels = Some(Series::text("name", matrix.labels.clone()));
    Ok(Frame { values: matrix.values.into(), names: matrix.labels, labels, ..Frame::default() })
}

fn number(word: &str) -> Option<f64> {
    fast_float2::parse(word).ok()
}

struct Matrix {
    n: usize,
    values: Vec<f64>,
    labels: Vec<String>,
    /// The distances in the first row: `n` in a square, and in a triangle 1 with its diagonal or else 0.
    first_length: Option<usize>,
}

impl Matrix {
    fn length(&self, first_length: usize) -> usize {
        (first_length + self.labels.len()).min(self.n)
    }

    fn is_whole(&self, entry: &Entry) -> bool {
        entry.words.len() > self.length(self.first_length.unwrap_or(self.n))
    }

    fn add(&mut self, Entry { line, words }: &Entry) -> Result<()> {
        let numbers: Vec<f64> = words[1..].iter().rev().map_while(|word| number(word)).collect();
        let has_diagonal = usize::from(numbers.first() == Some(&0.0));
        let first_length = *self.first_length.get_or_insert(if numbers.len() >= self.n {
            self.n
        } else {
            has_diagonal
        });
        let length = self.length(first_length);
        let fault =
            |what: String| Err(problem!("{what}").at(format!("line {line}")).mend("correct it"));
        if self.labels.len() == self.n {
            return fault(format!(
                "there are more than the {} objects that the first line says",
                self.n
            ));
        }
        // A name may have spaces, and so end in a whole number.
        let name = &words[..words.len().saturating_sub(length)];
        if numbers.len() < length
            || name[1..].iter().any(|word| word.contains('.') && number(word).is_some())
        {
            return fault(format!(
                "the row has {} distances where {length} are due",
                numbers.len()
            ));
        }
        self.values.extend(numbers[..length].iter().rev());
        self.labels.push(name.join(" "));
        self.values.resize(self.labels.len() * self.n, f64::NAN);
        Ok(())
    }
}
