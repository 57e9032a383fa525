//! The Newick format, which phylogenetics programs read.

use std::fmt::Write;

use cairnstat_linalg_core::{Error, Result};

use super::Tree;

enum Step {
    /// A node, and its parent's height.
    Enter(usize, Option<f64>),
    Comma,
    Close(Option<f64>),
}

impl Tree {
    /// The tree in Newick format, with a label for each leaf. A branch is as long as the difference
    /// in height between its ends, as in SciPy, so an inversion makes a negative one.
    pub fn to_newick(&self, labels: &[impl AsRef<str>]) -> Result<String> {
        if labels.len() != self.n() {
            return Err(Error::setting(
                "labels",
                format!("there are {} for {} leaves", labels.len(), self.n()),
                "give each leaf one",
            ));
        }
        let (mut text, mut steps) = (String::new(), vec![Step::Enter(2 * self.n() - 2, None)]);
        while let Some(step) = steps.pop() {
            let (piece, length) = match step {
                Step::Comma => (",".into(), None),
                Step::Close(length) => (")".into(), length),
                Step::Enter(node, above) => match self.merge_at(node) {
                    None => (quoted(labels[node].as_ref()), above),
                    Some(merge) => {
                        let enter = |child| Step::Enter(child, Some(merge.height));
                        steps.extend([
                            Step::Close(above.map(|above| above - merge.height)),
                            enter(merge.right),
                            Step::Comma,
                            enter(merge.left),
                        ]);
                        ("(".into(), None)
                    }
                },
            };
            text.push_str(&piece);
            length.into_iter().for_each(|length| _ = write!(text, ":{length:?}"));
        }
        Ok(text + ";")
    }
}

/// Outside quotes, punctuation is structure and an underscore is a space.
fn quoted(label: &str) -> String {
    if !label.is_empty() && label.chars().all(|c| c.is_alphanumeric() || c == '.' || c == '-') {
        return label.into();
    }
    format!("'{}'", label.replace('\'', "''").replace(char::is_control, " "))
}
