//! NumPy's `.npy` files, of one or two dimensions.

use std::io::Read;

use npyz::{NpyFile, Order};

use crate::error::refuse;
use crate::{Error, Frame, Result};

/// The columns are named by their numbers from 1.
pub(crate) fn read(bytes: impl Read) -> Result<Frame<'static>> {
    let damaged = |error: std::io::Error| {
        Error(format!("the input is not a whole npy file ({error}); save it again with numpy.save"))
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
                        let names = (1..=width).map(|number| number.to_string()).collect();
                        return Ok(Frame { values: transposed.unwrap_or(values).into(), names, ..Frame::default() });
                    }
                    Err(file) => file,
                };)*
            };
        }
    as_floats!(f64 => f64::from, f32 => f64::from, i64 => |x| x as f64, i32 => f64::from, i16 => f64::from, i8 => f64::from);
    as_floats!(u64 => |x| x as f64, u32 => f64::from, u16 => f64::from, u8 => f64::from, bool => f64::from);
    refuse!("the array's type is {}; save it as floats, integers or booleans", file.dtype().descr())
}
