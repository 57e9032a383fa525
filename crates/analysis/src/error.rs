//! The numeric crates' errors in the user's terms: lines and labels in place of indices.

use cairnstat_linalg_core::Naming;
use cairnstat_table::{Error, Result, Table};

struct Names<'a>(&'a Table<'a>);

impl Naming for Names<'_> {
    fn row(&self, index: usize) -> String {
        self.0.row_name(index)
    }

    fn column(&self, index: usize) -> String {
        self.0.column_name(index)
    }
}

/// Puts a table's names on a numeric crate's error.
pub(crate) trait Named<T> {
    fn named(self, table: &Table) -> Result<T>;
}

impl<T> Named<T> for cairnstat::Result<T> {
    fn named(self, table: &Table) -> Result<T> {
        self.map_err(|error| Error::named(&error, &Names(table)))
    }
}

/// Fails if `option` was `given` although it has no effect, as `because` says.
pub(crate) fn refuse_unused(
    given: bool,
    option: &'static str,
    because: &'static str,
) -> Result<()> {
    if given { Err(Error::unused(option, because)) } else { Ok(()) }
}

/// A report that was read back lacks what is asked of it.
pub(crate) fn not_kept() -> Error {
    Error::new("the result was stored without its data").mend("compute it again")
}
