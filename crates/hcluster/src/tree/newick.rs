//! The Newick format, which phylogenetics programs read.

use std::fmt::Write;

use cairnstat_linalg_core::{Error, Result};

use super::Tree;

enum Step {
    /// Writes a leaf, or opens a merge. The root has no parent, and so no branch.
    Enter {
        node: usize,
        parent_height: Option<f64>,
    },
    Comma,
    Close {
        branch: Option<f64>,
    },
}

impl Tree {
    /// The tree in Newick format, with a label for each leaf. A branch is as long as the difference
    /// in height between its ends, as in SciPy, so an inversion makes a negative one.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Setting`](crate::ErrorKind::Setting) unless there are as many `labels` as leaves.
    pub fn to_newick(&self, labels: &[impl AsRef<str>]) -> Result<String> {
        if labels.len() != self.n() {
            let problem = format!("there are {} for {} leaves", labels.len(), self.n());
            return Err(Error::setting("labels", problem, "give each leaf one"));
        }
        let mut text = String::new();
        let mut steps = vec![Step::Enter { node: 2 * self.n() - 2, parent_height: None }];
        while let Some(step) = steps.pop() {
            match step {
                Step::Enter { node, parent_height } => {
                    let Some(merge) = self.merge_at(node) else {
                        text.push_str(&quoted(labels[node].as_ref()));
                        write_branch(&mut text, parent_height);
                        continue;
                    };
                    text.push('(');
                    let branch = parent_height.map(|above| above - merge.height);
                    let enter = |node| Step::Enter { node, parent_height: Some(merge.height) };
                    steps.push(Step::Close { branch });
                    steps.extend([enter(merge.right), Step::Comma, enter(merge.left)]);
                }
                Step::Comma => text.push(','),
                Step::Close { branch } => {
                    text.push(')');
                    write_branch(&mut text, branch);
                }
            }
        }
        Ok(text + ";")
    }
}

fn write_branch(text: &mut String, length: Option<f64>) {
    if let Some(length) = length {
        _ = write!(text, ":{length:?}");
    }
}

/// Outside quotes, punctuation is structure and an underscore is a space.
fn quoted(label: &str) -> String {
    if !label.is_empty() && label.chars().all(|c| c.is_alphanumeric() || c == '.' || c == '-') {
        return label.into();
    }
    format!("'{}'", label.replace('\'', "''").replace(char::is_control, " "))
}
