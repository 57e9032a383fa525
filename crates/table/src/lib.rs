#![doc = include_str!("../README.md")]

mod categories;
mod cell;
mod choice;
mod column;
mod error;
mod files;
mod format;
mod frame;
mod infer;
mod matrix;
mod message;
mod options;
mod reading;
mod reshape;
mod sheet;
mod source;
mod table;
mod warning;
mod write;

pub use cairnstat_linalg_core::Values;
pub use choice::{Choice, Holds};
pub use column::{Column, Kind, Selection};
pub use error::{Error, Result};
pub use files::{Staging, is_descriptor, require_writable, resolve, write_atomically};
pub use format::Format;
pub use frame::{Frame, Meaning, Series};
pub use message::{Flags, Location, Message, Setting, Vocabulary, Words};
pub use options::{Absent, Answer, Decimal, LetterCase, Ordered, Quote, ReadOptions};
pub use reading::{PassedOver, Reading, UnusedColumn};
pub use sheet::Sheet;
pub use table::Table;
pub use warning::{Warning, WarningKind};
pub use write::{Cell, Rows, Square};
