//! Filling charts from results.

pub(crate) mod map;
pub(crate) mod tree;
