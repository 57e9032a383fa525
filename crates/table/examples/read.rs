//! Says how a file is read: the one named, or else a small built-in one.

use cairnstat_table::{Kind, ReadOptions, Result, Selection, Sheet};

fn main() -> Result<()> {
    let options = ReadOptions::default();
    let sheet = match std::env::args_os().nth(1) {
        Some(path) => Sheet::open(path.as_ref(), &options)?,
        None => Sheet::from_reader(
            "Rainfall\nstation;mm;share\nnorth;812,5;41%\nsouth;1.169,2;59%\n".as_bytes(),
            &options,
        )?,
    };
    let columns = sheet.columns();
    columns.iter().for_each(|column| println!("{}: {:?}", column.name, column.kind));
    let numbers = (0..columns.len()).filter(|&j| columns[j].kind == Kind::Numbers).collect();
    let table = sheet.read(&Selection { numbers, ..Selection::default() })?;
    println!(
        "{} rows, the first {:?}; {:?}",
        table.n(),
        &table.values[..table.columns.len()],
        table.notes
    );
    Ok(())
}
