//! A tree that was made earlier, here or by SciPy.

use cairnstat::hcluster::Tree;
use cairnstat_table::{Holds, Table};
use serde::Deserialize;

use crate::error::Named;
use crate::{Error, Result, SideTable};

/// A tree with its leaves' labels. Serde reads it from a stored `Tree` or clustering.
#[derive(Clone, Debug, Deserialize)]
pub struct LabelledTree {
    /// The tree.
    #[serde(flatten)]
    pub tree: Tree,
    /// The labels, which must then be the table's.
    pub labels: Option<Vec<String>>,
}

/// A tree to use in place of clustering.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum GivenTree {
    /// At hand.
    Tree(LabelledTree),
    /// In a table that is SciPy's linkage matrix.
    Matrix(SideTable),
}

impl GivenTree {
    /// The tree, whose leaves must be the rows of `table`.
    pub(super) fn of(&self, table: &Table) -> Result<Tree> {
        let LabelledTree { tree, labels } = match self {
            Self::Tree(tree) => tree.clone(),
            Self::Matrix(source) => linkage_matrix(source).map_err(|error| error.within("tree"))?,
        };
        if tree.n() != table.n() || labels.is_some_and(|labels| labels != table.labels_or_numbers())
        {
            let (leaves, rows) = (tree.n(), table.n());
            let problem =
                format!("its {leaves} leaves are not the table's {rows} rows, in their order");
            return Err(Error::option("tree", problem).mend("give the table that it was made from"));
        }
        Ok(tree)
    }
}

fn linkage_matrix(source: &SideTable) -> Result<LabelledTree> {
    let table = source.plan(Holds::Values)?.read()?;
    if table.columns.len() != 4 {
        let error = Error::new(format!("it has {} columns", table.columns.len()));
        return Err(error.mend("give a linkage matrix of 4: a, b, height and size"));
    }
    let tree = Tree::from_matrix(table.values.as_chunks().0).named(&table)?;
    Ok(LabelledTree { tree, labels: None })
}
