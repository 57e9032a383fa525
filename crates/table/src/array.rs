//! NumPy's `.npy` files, of one or two dimensions.

use std::io::Read;

use npyz::{NpyFile, Order};

use crate::error::refuse;
use crate::{Column, Error, Kind, Result, Selection, Table};

/// Numbers, row after row.
pub(crate) struct Array {
    values: Vec<f64>,
    width: usize,
}

impl Array {
    pub(crate) fn read(bytes: impl Read) -> Result<Self> {
        let damaged = |error: std::io::Error| {
            Error(format!(
                "the input is not a whole npy file ({error}); save it again with numpy.save"
            ))
        };
        let mut file = NpyFile::new(std::io::BufReader::new(bytes)).map_err(damaged)?;
        let (rows, width) = match *file.shape() {
            [rows] => (rows as usize, 1),
            [rows, width] => (rows as usize, width as usize),
            _ => refuse!("the array has {} dimensions; save one of 1 or 2", file.shape().len()),
        };
        if rows == 0 || width == 0 {
            return Err(crate::text::no_rows());
        }
        let by_columns = file.order() == Order::Fortran;
        macro_rules! as_floats {
            ($($type:ty => $convert:expr),*) => {
                $(file = match file.try_data::<$type>() {
                    Ok(values) => {
                        let values = values.map(|value| value.map($convert)).collect::<std::io::Result<Vec<f64>>>().map_err(damaged)?;
                        let transposed = by_columns.then(|| (0..values.len()).map(|at| values[at % width * rows + at / width]).collect());
                        return Ok(Self { values: transposed.unwrap_or(values), width });
                    }
                    Err(file) => file,
                };)*
            };
        }
        as_floats!(f64 => f64::from, f32 => f64::from, i64 => |x| x as f64, i32 => f64::from, i16 => f64::from, i8 => f64::from);
        as_floats!(u64 => |x| x as f64, u32 => f64::from, u16 => f64::from, u8 => f64::from, bool => f64::from);
        refuse!(
            "the array's type is {}; save it as floats, integers or booleans",
            file.dtype().descr()
        )
    }

    pub(crate) fn columns(&self) -> Vec<Column> {
        (1..=self.width)
            .map(|number| Column { name: number.to_string(), kind: Kind::Numbers, unnamed: false })
            .collect()
    }

    pub(crate) fn select(self, selection: &Selection) -> Table<'static> {
        let rows = || self.values.chunks_exact(self.width);
        let as_text = |j: usize| rows().map(|row| row[j].to_string()).collect::<Vec<_>>();
        let (labels, texts) = (
            selection.labels.map(as_text),
            selection.texts.iter().chain(&selection.categories).copied().map(as_text).collect(),
        );
        let is_whole = selection.numbers.iter().copied().eq(0..self.width);
        let values = if is_whole {
            self.values
        } else {
            rows().flat_map(|row| selection.numbers.iter().map(|&j| row[j])).collect()
        };
        Table { values: values.into(), labels, texts, ..Table::default() }
    }
}
