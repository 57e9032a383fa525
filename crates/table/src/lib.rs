#![doc = include_str!("../README.md")]

mod categories;
mod cell;
mod column;
mod error;
mod files;
mod frame;
mod infer;
mod matrix;
mod options;
mod reading;
mod reshape;
mod sheet;
mod source;
mod table;
mod write;

pub use column::{Column, Kind, Selection};
pub use error::{Error, Result, Setting};
pub use files::{Staging, is_descriptor, require_writable, resolve, write_atomically};
pub use frame::{Frame, Meaning, Series};
pub use infer::{Choice, Holds};
pub use options::{Absent, Answer, Decimal, LetterCase, Ordered, Quote, ReadOptions};
pub use reading::{Format, LeftOut, PassedOver, Reading};
pub use sheet::Sheet;
pub use table::Table;
pub use write::{Cell, Rows, Square};
