//! Workbooks, NumPy arrays and compressed files.

use std::io::Write;

use cairnstat_table::{Kind, ReadOptions, Result, Selection, Sheet, Table};
use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};

fn read<'a>(bytes: &'a [u8], options: &ReadOptions) -> Result<Table<'a>> {
    let sheet = Sheet::from_reader(bytes, options)?;
    let numbers = (0..sheet.columns().len())
        .filter(|&j| matches!(sheet.columns()[j].kind, Kind::Numbers | Kind::Booleans))
        .collect();
    let labels = sheet.label_column(None)?;
    sheet.read(&Selection { numbers, labels, ..Selection::default() })
}

fn npy(description: &str, fortran: bool, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!(
        "{{'descr': '{description}', 'fortran_order': {}, 'shape': {shape}, }}\n",
        if fortran { "True" } else { "False" }
    );
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data]
        .concat()
}

#[test]
fn a_workbook_keeps_its_dates_digits_and_lines() {
    let mut workbook = Workbook::new();
    workbook.add_worksheet().set_name("Empty").unwrap();
    let sheet = workbook.add_worksheet().set_name("Prices").unwrap();
    sheet
        .write(1, 1, "A title; with, marks")
        .unwrap()
        .write_row(3, 1, ["day", "price", "open"])
        .unwrap();
    for (row, price) in [(4, 0.1 + 0.2), (5, 1234.567)] {
        let day = ExcelDateTime::from_ymd(2024, 2, row as u8).unwrap();
        sheet
            .write_with_format(row, 1, &day, &Format::new().set_num_format("dd/mm/yy"))
            .unwrap()
            .write(row, 2, price)
            .unwrap()
            .write(row, 3, row == 4)
            .unwrap();
    }
    let bytes = workbook.save_to_buffer().unwrap();
    let table = read(&bytes, &ReadOptions::default()).unwrap();
    assert_eq!(
        (&*table.values, &table.lines[..]),
        (&[0.1 + 0.2, 1.0, 1234.567, 0.0][..], &[5, 6][..])
    );
    assert_eq!(table.labels.unwrap(), ["2024-02-04", "2024-02-05"]);
    assert!(table.notes[0].to_string().contains("\"Prices\""));

    let mut options = ReadOptions::default();
    options.sheet = Some("other".into());
    assert!(read(&bytes, &options).unwrap_err().to_string().contains("\"Prices\""));
    assert!(read(&bytes[..bytes.len() / 2], &ReadOptions::default()).is_err());
}

#[test]
fn arrays_of_either_order_and_any_numeric_type() {
    let values =
        |bytes: Vec<u8>| read(&bytes, &ReadOptions::default()).map(|table| table.values.to_vec());
    let floats = [1.0f64, 2.0, 3.0, 4.0, 5.0, 6.0].map(f64::to_le_bytes).concat();
    assert_eq!(
        values(npy("<f8", false, "(2, 3)", &floats)),
        Ok(vec![1.0, 2.0, 3.0, 4.0, 5.0, 6.0])
    );
    assert_eq!(values(npy("<f8", true, "(2, 3)", &floats)), Ok(vec![1.0, 3.0, 5.0, 2.0, 4.0, 6.0]));
    assert_eq!(values(npy(">i2", false, "(2,)", &[1, 0, 255, 255])), Ok(vec![256.0, -1.0]));
    assert_eq!(values(npy("|b1", false, "(1, 2)", &[1, 0])), Ok(vec![1.0, 0.0]));
    for (description, shape) in
        [("<f8", "(900000000000, 3)"), ("<f8", "(1, 2, 3)"), ("<f8", "(0, 3)"), ("<U2", "(6,)")]
    {
        assert!(values(npy(description, false, shape, &floats)).is_err(), "{description} {shape}");
    }
}

#[test]
fn gzip_is_unpacked_and_a_cut_file_is_an_error() {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(b"x;y\n1,5;2\n3;4\n").unwrap();
    let bytes = encoder.finish().unwrap();
    assert_eq!(*read(&bytes, &ReadOptions::default()).unwrap().values, [1.5, 2.0, 3.0, 4.0]);
    assert!(read(&bytes[..bytes.len() - 9], &ReadOptions::default()).is_err());
}
