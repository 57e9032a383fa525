//! NumPy's `.npy` files, of one or two dimensions.

use std::io::{self, Read};

use cairnstat_linalg_core::{Values, ensure_memory};
use npyz::{NpyFile, Order};

use crate::error::{no_rows, problem};
use crate::{Error, Frame, Result};

/// A column's name and description take about this many bytes.
const COLUMN_BYTES: u128 = 200;

fn damaged(error: io::Error) -> Error {
    problem!("the input is not a whole npy file ({error})").mend("save it again with numpy.save")
}

/// The columns are named by their numbers from 1.
pub(super) fn read(mut bytes: impl Read) -> Result<Frame<'static>> {
    let mut start = [0; 12];
    bytes.read_exact(&mut start).map_err(damaged)?;
    // From version 2 the header's length has four bytes, and the library would allocate that much.
    if start[6] > 1 && start[11] > 0 {
        return Err(damaged(io::Error::other("its header claims over 16 MB")));
    }
    let mut file = NpyFile::new(io::BufReader::new(start.chain(bytes))).map_err(damaged)?;
    let (rows, width) = match *file.shape() {
        [rows] => (rows, 1),
        [rows, width] => (rows, width),
        _ => {
            return Err(problem!("the array has {} dimensions", file.shape().len())
                .mend("save one of 1 or 2"));
        }
    };
    if rows == 0 || width == 0 {
        return Err(no_rows());
    }
    let is_narrow = ["f4'", "f2'"].iter().any(|kind| file.dtype().descr().ends_with(kind));
    let column_bytes = if is_narrow { 4 } else { 8 } * u128::from(rows) + COLUMN_BYTES;
    let purpose = format!("the array of {rows} by {width} that the file claims");
    ensure_memory(column_bytes.saturating_mul(width.into()), &purpose)?;
    let shape = (rows as usize, width as usize, file.order());
    macro_rules! as_floats {
        ($kept:expr; $($type:ty => $convert:expr),*) => {
            $(file = match file.try_data::<$type>() {
                Ok(values) => return frame(shape, values.map(|value| value.map($convert)), $kept),
                Err(file) => file,
            };)*
        };
    }
    as_floats!(Values::from_f32; f32 => f32::from, half::f16 => f32::from);
    as_floats!(Values::from; f64 => f64::from, i64 => |x| x as f64, i32 => f64::from, i16 => f64::from, i8 => f64::from);
    as_floats!(Values::from; u64 => |x| x as f64, u32 => f64::from, u16 => f64::from, u8 => f64::from, bool => f64::from);
    Err(problem!("the array's type is {}", file.dtype().descr())
        .mend("save it as floats, integers or booleans"))
}

fn frame<T: Clone + Default>(
    (rows, width, order): (usize, usize, Order),
    stored: impl Iterator<Item = io::Result<T>>,
    kept: fn(Vec<T>) -> Values<'static>,
) -> Result<Frame<'static>> {
    let mut values = vec![T::default(); rows * width];
    for (at, value) in stored.enumerate() {
        let at = if order == Order::Fortran { at % rows * width + at / rows } else { at };
        values[at] = value.map_err(damaged)?;
    }
    let names = (1..=width).map(|number| number.to_string()).collect();
    Ok(Frame { values: kept(values), names, ..Frame::default() })
}
