//! Reading a tree that was made earlier, here or by SciPy.

use cairnstat::hcluster::Tree;
use cairnstat_table::{Holds, Table};
use serde::Deserialize;

use crate::error::Named;
use crate::{Error, Result, SideTable, side};

#[derive(Deserialize)]
struct Stored {
    #[serde(flatten)]
    tree: Tree,
    labels: Option<Vec<String>>,
}

/// The tree in `source`, whose leaves must be the rows of `table`.
pub(super) fn read_tree(source: &SideTable, table: &Table) -> Result<Tree> {
    let is_json = |extension: &std::ffi::OsStr| extension.eq_ignore_ascii_case("json");
    let Stored { tree, labels } = match source {
        SideTable::File(path) if path.extension().is_some_and(is_json) => side::stored(path),
        _ => linkage_matrix(source),
    }
    .map_err(|error| error.of_side("--tree"))?;
    if tree.n() != table.n() || labels.is_some_and(|labels| labels != table.labels_or_numbers()) {
        let (leaves, rows) = (tree.n(), table.n());
        return Err(Error::new(format!(
            "--tree: its {leaves} leaves are not the table's {rows} rows, in their order; give the table that it was made from"
        )));
    }
    Ok(tree)
}

fn linkage_matrix(source: &SideTable) -> Result<Stored> {
    let table = source.plan(Holds::Values)?.read()?;
    if table.columns.len() != 4 {
        return Err(Error::new(format!(
            "it has {} columns; give a linkage matrix of 4: a, b, height and size",
            table.columns.len()
        )));
    }
    Ok(Stored { tree: Tree::from_matrix(table.values.as_chunks().0).named(&table)?, labels: None })
}
