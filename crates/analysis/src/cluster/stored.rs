//! Reading a tree that was made earlier, here or by SciPy.

use std::path::Path;

use cairnstat::hcluster::Tree;
use cairnstat_table::{ReadOptions, Sheet, Table};
use serde::Deserialize;

use crate::error::Named;
use crate::input::{self, Plan};
use crate::{ColumnOptions, Error, Result};

#[derive(Deserialize)]
struct Stored {
    #[serde(flatten)]
    tree: Tree,
    labels: Option<Vec<String>>,
}

/// The tree in the file at `path`, whose leaves must be the rows of `table`.
pub(super) fn read_tree(path: &Path, table: &Table) -> Result<Tree> {
    let is_json = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"));
    let Stored { tree, labels } = if is_json { input::stored(path) } else { linkage_matrix(path) }
        .map_err(|error| error.within("--tree"))?;
    if tree.n() != table.n() || labels.is_some_and(|labels| labels != table.labels_or_numbers()) {
        let (leaves, rows) = (tree.n(), table.n());
        return Err(Error::new(format!(
            "--tree: its {leaves} leaves are not the table's {rows} rows, in their order; give the table that it was made from"
        )));
    }
    Ok(tree)
}

fn linkage_matrix(path: &Path) -> Result<Stored> {
    let table = Plan::new(
        Sheet::open(path, &ReadOptions::default())?,
        &ColumnOptions::default(),
        Vec::new(),
    )?
    .read()?;
    if table.columns.len() != 4 {
        return Err(Error::new(format!(
            "it has {} columns; give a linkage matrix of 4: a, b, height and size",
            table.columns.len()
        )));
    }
    Ok(Stored { tree: Tree::from_matrix(table.values.as_chunks().0).named(&table)?, labels: None })
}
