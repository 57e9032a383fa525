//! Each analysis's arguments, and the typed options that they spell.

mod choice;
mod cluster;
mod columns;
mod density;
mod map;
mod portfolio;
mod reading;
mod stored;

pub use self::cluster::ClusterArguments;
pub use self::density::KdeArguments;
pub use self::map::{AsymmetricArguments, MdsArguments};
pub use self::portfolio::HrpArguments;
pub use self::reading::{Reading, Sides};
