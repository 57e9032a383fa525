//! Says how a file is read: the one named, or else a small built-in one.

use cairnstat_table::{Choice, ReadOptions, Result, Sheet};

fn main() -> Result<()> {
    let options = ReadOptions::default();
    let sheet = match std::env::args_os().nth(1) {
        Some(path) => Sheet::open(path.as_ref(), &options)?,
        None => Sheet::from_reader(
            "Rainfall\nstation;mm;share\nnorth;812,5;41%\nsouth;1.169,2;59%\n".as_bytes(),
            &options,
        )?,
    };
    let selection = sheet.select(&Choice::default())?;
    sheet.read(&selection)?.read.sentences().iter().for_each(|sentence| println!("{sentence}"));
    Ok(())
}
