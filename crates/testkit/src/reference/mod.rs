//! Slow, plain versions of what the crates do fast.

pub mod density;
pub mod distance;
pub mod linkage;
pub mod scaling;
