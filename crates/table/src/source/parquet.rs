//! Parquet files, whose columns keep their types.

use std::panic::{AssertUnwindSafe, catch_unwind};

use cairnstat_linalg_core::{Values, ensure_memory};
use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type};
use parquet::column::page::Page;
use parquet::column::reader::get_typed_column_reader;
use parquet::data_type::{
    BoolType, ByteArrayType, DataType, DoubleType, FixedLenByteArrayType, FloatType, Int32Type,
    Int64Type, Int96Type,
};
use parquet::errors::Result as Parsed;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::schema::types::ColumnDescriptor;
use serde_json::Value;

use crate::error::{no_rows, problem, quoted};
use crate::infer::dates;
use crate::reading::Reading;
use crate::{Error, Frame, Meaning, Result, Series, Warning, WarningKind};

type File = SerializedFileReader<bytes::Bytes>;

fn damaged(cause: impl std::fmt::Display) -> Error {
    problem!("the input is not a readable Parquet file ({cause})").mend("write it again")
}

pub(super) fn read(bytes: Vec<u8>, reading: &mut Reading) -> Result<Frame<'static>> {
    // The library panics at some kinds of damage.
    catch_unwind(AssertUnwindSafe(|| frame(&File::new(bytes.into()).map_err(damaged)?, reading)))
        .unwrap_or_else(|_| Err(damaged("it contradicts itself")))
}

enum Cells {
    Numbers(Values<'static>),
    Other(Vec<String>, Meaning),
}

fn frame(file: &File, reading: &mut Reading) -> Result<Frame<'static>> {
    let about = file.metadata().file_metadata();
    let schema = about.schema_descr();
    let rows = file
        .metadata()
        .row_groups()
        .iter()
        .map(|group| group.num_rows().unsigned_abs() as u128)
        .sum::<u128>();
    let cell_bytes = |column: &ColumnDescriptor| match column.physical_type() {
        Type::BYTE_ARRAY => 96,
        Type::FLOAT => 12,
        _ => 24,
    };
    ensure_memory(
        rows * schema.columns().iter().map(|column| cell_bytes(column)).sum::<u128>(),
        "the table that the file claims",
    )?;
    if rows == 0 {
        return Err(no_rows());
    }
    // pandas notes there which columns were its index, and which categories have an order.
    let noted =
        about.key_value_metadata().into_iter().flatten().find(|entry| entry.key == "pandas");
    let pandas: Value = noted
        .and_then(|entry| serde_json::from_str(entry.value.as_deref()?).ok())
        .unwrap_or_default();
    let described = |name: &str| {
        let mut columns = pandas["columns"].as_array().into_iter().flatten();
        columns.find(|column| column["field_name"] == name).unwrap_or(&Value::Null)
    };
    let is_ordered = |name: &str| described(name)["metadata"]["ordered"] == true;
    let is_periods = |name: &str| {
        described(name)["numpy_type"].as_str().is_some_and(|kind| kind.starts_with("period["))
    };
    let is_stacked = pandas["column_indexes"][1].is_object();

    let mut frame = Frame::default();
    let mut numbers = Vec::new();
    for (j, column) in schema.columns().iter().enumerate() {
        if column.max_rep_level() > 0 {
            let name = &column.path().parts()[0];
            if let Some(values) = vectors(file, j, column)?.filter(|_| !is_stacked) {
                frame
                    .names
                    .extend((0..values.len() / rows as usize).map(|k| format!("{name}[{k}]")));
                frame.lists.push(name.clone());
                numbers.push(values);
                continue;
            }
            reading.leave_out(name, "lists");
            let note = Warning::new(
                WarningKind::LeftOut,
                "it was left out, since its lists are not floats of one length",
            );
            reading.notes.push(note.at(format!("column {}", quoted(name))));
            continue;
        }
        let name = column.path().string();
        let is_index = pandas["index_columns"] == Value::from([name.as_str()]);
        let (texts, meaning) = match cells(file, j, column).map_err(damaged)? {
            // Periods are stored as their numbers from 1970.
            Cells::Numbers(values) if is_periods(&name) => {
                let spelled = |x: f64| if x.is_nan() { String::new() } else { x.to_string() };
                let times = values.each().map(|period| period as i128).collect();
                (values.each().map(spelled).collect(), Meaning::Dates(times))
            }
            Cells::Numbers(values) if !is_index => {
                let (upper, lower) = levels(&name).filter(|_| is_stacked).unwrap_or(("", &name));
                frame.upper_names.extend(is_stacked.then(|| upper.into()));
                frame.names.push(lower.into());
                numbers.push(values);
                continue;
            }
            Cells::Numbers(values) => {
                (values.each().map(|x| x.to_string()).collect(), Meaning::Text)
            }
            Cells::Other(texts, _) if is_ordered(&name) => {
                (texts, dictionary(file, j).map_or(Meaning::Text, Meaning::Ordered))
            }
            Cells::Other(texts, meaning) => (texts, meaning),
        };
        let name = if name.starts_with("__index_level_") { "index".into() } else { name };
        let series = Series { name, texts, meaning };
        match is_index {
            true => frame.labels = Some(series),
            false => frame.others.push((frame.names.len() + frame.others.len(), series)),
        }
    }
    if numbers.iter().map(Values::len).sum::<usize>() as u128 != rows * frame.names.len() as u128
        || numbers.iter().any(|part| part.is_empty() || !part.len().is_multiple_of(rows as usize))
    {
        return Err(damaged("its columns differ in length"));
    }
    frame.values = side_by_side(numbers, rows as usize);
    Ok(frame)
}

/// One table of `parts` that each have so many `rows`. It stays `f32` if they all are.
fn side_by_side(mut parts: Vec<Values<'static>>, rows: usize) -> Values<'static> {
    if parts.len() == 1 {
        return parts.remove(0);
    }
    let parts = Vec::from_iter(parts.iter().map(|part| (part, part.len() / rows)));
    let row = |i: usize| {
        parts
            .iter()
            .flat_map(move |&(part, width)| (i * width..(i + 1) * width).map(|at| part.at(at)))
    };
    let values = (0..rows).flat_map(row);
    match parts.iter().all(|(part, _)| part.as_f32().is_some()) {
        true => Values::from_f32(Vec::from_iter(values.map(|value| value as f32))),
        false => values.collect(),
    }
}

/// Column `j` row after row, if it holds lists of floats that are all whole and of one length.
fn vectors(file: &File, j: usize, column: &ColumnDescriptor) -> Result<Option<Values<'static>>> {
    let groups = file.metadata().row_groups().iter();
    let claimed =
        groups.map(|group| u128::from(group.column(j).num_values().unsigned_abs())).sum::<u128>();
    ensure_memory(16 * claimed, "the lists that the file claims")?;
    let is_plain = column.max_rep_level() == 1 && column.path().parts().len() <= 3;
    match column.physical_type() {
        Type::FLOAT if is_plain => {
            even_lists::<FloatType>(file, j).map(|all| all.map(Values::from_f32))
        }
        Type::DOUBLE if is_plain => {
            even_lists::<DoubleType>(file, j).map(|all| all.map(Values::from))
        }
        _ => Ok(None),
    }
    .map_err(damaged)
}

fn even_lists<T: DataType>(file: &File, j: usize) -> Parsed<Option<Vec<T::T>>> {
    let (mut all, mut width) = (Vec::new(), None);
    for k in 0..file.num_row_groups() {
        let mut reader = get_typed_column_reader::<T>(file.get_row_group(k)?.get_column_reader(j)?);
        loop {
            let (mut depths, mut repeats) = (Vec::new(), Vec::new());
            let (rows, values, cells) =
                reader.read_records(1024, Some(&mut depths), Some(&mut repeats), &mut all)?;
            if rows == 0 {
                break;
            }
            // A list starts where the repetition level is 0.
            let width = *width.get_or_insert(values / rows);
            if values != cells
                || values != rows * width
                || repeats.iter().step_by(width).any(|&level| level > 0)
            {
                return Ok(None);
            }
        }
    }
    Ok(Some(all))
}

/// The two names in `('Close', 'AAA')`, as pandas writes a stacked header.
fn levels(name: &str) -> Option<(&str, &str)> {
    name.strip_prefix("('")?.strip_suffix("')")?.split_once("', '")
}

fn cells(file: &File, j: usize, column: &ColumnDescriptor) -> Parsed<Cells> {
    let logical = column.logical_type_ref();
    let converted = column.converted_type();
    let is_unsigned = matches!(converted, ConvertedType::UINT_32 | ConvertedType::UINT_64);
    // Parsing rounds once, where dividing by a power of ten would round twice.
    let decimal =
        |digits: i128| format!("{digits}e{}", -column.type_scale()).parse().unwrap_or(f64::NAN);
    let from_bytes = |bytes: &[u8]| match (logical, bytes) {
        (Some(LogicalType::Float16), &[low, high]) => half::f16::from_le_bytes([low, high]).into(),
        _ => {
            let sign = if bytes.first().is_some_and(|first| *first > 127) { -1 } else { 0 };
            decimal(bytes.iter().fold(sign, |digits: i128, &byte| digits << 8 | i128::from(byte)))
        }
    };
    let holds_numbers =
        converted == ConvertedType::DECIMAL || logical == Some(&LogicalType::Float16);
    let tick: Option<i128> = match (logical, converted) {
        (Some(LogicalType::Timestamp(stamp)), _) if stamp.unit == TimeUnit::NANOS => Some(1),
        (Some(LogicalType::Timestamp(stamp)), _) if stamp.unit == TimeUnit::MICROS => Some(1_000),
        (_, ConvertedType::TIMESTAMP_MICROS) => Some(1_000),
        (Some(LogicalType::Timestamp(_)), _) | (_, ConvertedType::TIMESTAMP_MILLIS) => {
            Some(1_000_000)
        }
        (_, ConvertedType::DATE) => Some(86_400_000_000_000),
        _ => None,
    };
    let numbers = |values: Vec<Option<f64>>| {
        Cells::Numbers(values.into_iter().map(|value| value.unwrap_or(f64::NAN)).collect())
    };
    let texts = |texts: Vec<Option<String>>| {
        Cells::Other(texts.into_iter().map(Option::unwrap_or_default).collect(), Meaning::Text)
    };
    let times = |times: Vec<Option<i128>>| {
        let texts = times.iter().map(|time| time.map(dates::spelled).unwrap_or_default()).collect();
        Cells::Other(
            texts,
            Meaning::Dates(times.into_iter().map(Option::unwrap_or_default).collect()),
        )
    };
    let wholes = |values: Vec<Option<i128>>| {
        let each = values.into_iter();
        match tick {
            Some(tick) => times(each.map(|ticks| Some(ticks? * tick)).collect()),
            None if holds_numbers => numbers(each.map(|digits| digits.map(decimal)).collect()),
            None => numbers(each.map(|whole| Some(whole? as f64)).collect()),
        }
    };
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Ok(match column.physical_type() {
        Type::BOOLEAN => numbers(values::<BoolType, _>(file, j, |&x| x.into())?),
        Type::FLOAT => {
            let values = values::<FloatType, _>(file, j, |&x| x)?.into_iter();
            Cells::Numbers(Values::from_f32(Vec::from_iter(values.map(|x| x.unwrap_or(f32::NAN)))))
        }
        Type::DOUBLE => numbers(values::<DoubleType, _>(file, j, |&x| x)?),
        Type::INT32 => wholes(values::<Int32Type, _>(file, j, |&x| {
            if is_unsigned { (x as u32).into() } else { x.into() }
        })?),
        Type::INT64 => wholes(values::<Int64Type, _>(file, j, |&x| {
            if is_unsigned { (x as u64).into() } else { x.into() }
        })?),
        Type::INT96 => {
            times(values::<Int96Type, _>(file, j, |x| i128::from(x.to_micros()) * 1_000)?)
        }
        Type::BYTE_ARRAY if holds_numbers => {
            numbers(values::<ByteArrayType, _>(file, j, |x| from_bytes(x.data()))?)
        }
        Type::BYTE_ARRAY => texts(values::<ByteArrayType, _>(file, j, |x| text(x.data()))?),
        Type::FIXED_LEN_BYTE_ARRAY if holds_numbers => {
            numbers(values::<FixedLenByteArrayType, _>(file, j, |x| from_bytes(x.data()))?)
        }
        Type::FIXED_LEN_BYTE_ARRAY => {
            texts(values::<FixedLenByteArrayType, _>(file, j, |x| text(x.data()))?)
        }
    })
}

/// Column `j` through `convert`, with `None` for each null.
fn values<T: DataType, R>(
    file: &File,
    j: usize,
    convert: impl Fn(&T::T) -> R,
) -> Parsed<Vec<Option<R>>> {
    let present = file.metadata().file_metadata().schema_descr().column(j).max_def_level();
    let mut all = Vec::new();
    for k in 0..file.num_row_groups() {
        let group = file.get_row_group(k)?;
        let mut reader = get_typed_column_reader::<T>(group.get_column_reader(j)?);
        let (mut depths, mut stored) = (Vec::new(), Vec::new());
        let (rows, _, _) = reader.read_records(
            group.metadata().num_rows() as usize,
            Some(&mut depths),
            None,
            &mut stored,
        )?;
        let mut stored = stored.iter().map(&convert);
        let is_present = |row: usize| present == 0 || depths.get(row) == Some(&present);
        all.extend((0..rows).map(|row| is_present(row).then(|| stored.next()).flatten()));
    }
    Ok(all)
}

/// The texts of column `j` in the order of its dictionary, where each follows its length.
fn dictionary(file: &File, j: usize) -> Option<Vec<String>> {
    let page =
        file.get_row_group(0).ok()?.get_column_page_reader(j).ok()?.get_next_page().ok()??;
    let Page::DictionaryPage { buf, .. } = page else { return None };
    let (mut rest, mut texts) = (&buf[..], Vec::new());
    while let Some((length, after)) = rest.split_first_chunk() {
        let text;
        (text, rest) = after.split_at_checked(u32::from_le_bytes(*length) as usize)?;
        texts.push(String::from_utf8_lossy(text).into_owned());
    }
    Some(texts)
}
