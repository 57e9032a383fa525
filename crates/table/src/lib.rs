#![doc = include_str!("../README.md")]

mod array;
mod cell;
mod dates;
mod error;
mod frame;
mod matrix;
mod options;
mod sheet;
mod table;
mod text;
mod workbook;
mod write;

pub use error::{Error, Result};
pub use frame::Frame;
pub use options::{Answer, Decimal, ReadOptions};
pub use sheet::{Column, Kind, Selection, Sheet};
pub use table::Table;
pub use write::{Cell, Rows, matrix_to_csv, write_atomically};
