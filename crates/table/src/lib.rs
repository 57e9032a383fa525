#![doc = include_str!("../README.md")]

mod array;
mod cell;
mod dates;
mod error;
mod files;
mod frame;
mod matrix;
mod options;
mod sheet;
mod table;
mod text;
mod workbook;
mod write;

pub use error::{Error, Result};
pub use files::{Staging, is_descriptor, require_writable, resolve, write_atomically};
pub use frame::Frame;
pub use options::{Answer, Decimal, ReadOptions};
pub use sheet::{Column, Kind, Selection, Sheet};
pub use table::Table;
pub use write::{Cell, Rows, Square};
