//! Reading a large numeric CSV file.

use std::fs::File;
use std::io::{BufWriter, Write};

use anyhow::Result;
use cairnstat_table::{ReadOptions, Selection, Sheet};
use cairnstat_testkit::generate::Shape;

use super::Call;
use crate::job::Check::Within;
use crate::job::Function::{Python, Rust};
use crate::job::{Input, Job};

pub const CALLS: &[(&str, Call)] = &[("read", read)];

const PATH: &str = "target/peers/table.csv";
const COLUMNS: usize = 20;

pub fn jobs() -> Vec<Job> {
    let job = |rows: usize, decimals: usize| {
        let input = move || {
            write_table(rows, decimals).expect("writing the table");
            Input { values: vec![0.0], columns: 1 }
        };
        Job {
            name: format!("read/csv/{decimals}-decimals/200mb"),
            ours: vec![("rust", Rust("read"))],
            ..Job::new("read", PATH, Shape::Gaussian, String::new(), input)
        }
    };
    [job(1_053_000, 6), job(540_000, 15)]
        .map(|job| job.peer("polars", Python("read_polars"), Within(1e-14), 1.0))
        .map(|job| job.peer("pandas", Python("read_csv"), Within(1e-14), 1.0))
        .into()
}

fn write_table(rows: usize, decimals: usize) -> Result<()> {
    std::fs::create_dir_all("target/peers")?;
    let mut file = BufWriter::new(File::create(PATH)?);
    writeln!(file, "{}", (0..COLUMNS).map(|j| format!("x{j}")).collect::<Vec<_>>().join(","))?;
    for (at, value) in Shape::Gaussian.points(rows, COLUMNS, 2027).into_iter().enumerate() {
        write!(file, "{value:.decimals$}{}", if (at + 1) % COLUMNS == 0 { '\n' } else { ',' })?;
    }
    Ok(file.into_inner()?.sync_all()?)
}

fn read(_: &[f64], _: usize, path: &str) -> Result<Vec<f64>> {
    let table = Sheet::open(path.as_ref(), &ReadOptions::default())?
        .read(&Selection { numbers: (0..COLUMNS).collect(), ..Selection::default() })?;
    Ok(table.values[table.values.len() - COLUMNS..].to_vec())
}
