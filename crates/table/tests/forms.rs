//! Random tables in random combinations of forms give the clean table or a refusal, and never another.

use std::io::Write;

use cairnstat_table::{Choice, Holds, ReadOptions, Result, Sheet};
use jiff::ToSpan;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

const DATES: [&str; 9] = [
    "%Y-%m-%d",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d.%m.%y",
    "%Y%m%d",
    "%d-%b-%Y",
    "%B %d, %Y",
    "%Y-%m-%dT%H:%M:%S+01:00",
    "%m/%d/%Y %I:%M %p",
];

struct Clean {
    is_dated: bool,
    labels: Vec<String>,
    names: Vec<String>,
    values: Vec<f64>,
}

fn clean(random: &mut Pcg64) -> Clean {
    let (n, width, is_dated) =
        (random.random_range(5..40), random.random_range(2..7), random.random_bool(0.5));
    let label: fn(usize) -> String = *[
        (|i| format!("site {i}")) as fn(usize) -> String,
        |i| format!("{:04}", 7 * i + 1),
        |i| format!("Zürich, {i}"),
        |i| (1000 - 13 * i).to_string(),
    ]
    .choose(random)
    .unwrap();
    let first = jiff::civil::date(random.random_range(1965..2030), random.random_range(1..13), 1)
        .at(9, 0, 0, 0);
    let (hours, spelling) =
        (*[24, 7 * 24, 31 * 24].choose(random).unwrap(), DATES.choose(random).unwrap());
    let date = |i: usize| (first + (hours * i as i64).hours()).strftime(spelling).to_string();
    let name: fn(usize) -> String = *[
        (|j| format!("v{j}")) as fn(usize) -> String,
        |j| format!("Poa {j}"),
        |j| format!("{:06}", 5930 + 77 * j),
    ]
    .choose(random)
    .unwrap();
    let (scale, unit) =
        *[(50.0, 1.0), (90.0, 100.0), (5000.0, 100.0), (3.0, 1000.0)].choose(random).unwrap();
    let (lowest, gaps) =
        (if random.random_bool(0.5) { -0.5 } else { 0.0 }, random.random_bool(0.3));
    let value = |_| match gaps && random.random_bool(0.05) {
        true => f64::NAN,
        false => (random.random_range(lowest..1.0_f64) * scale * unit).round() / unit + 0.0,
    };
    Clean {
        is_dated,
        labels: (0..n).map(|i| if is_dated { date(i) } else { label(i) }).collect(),
        names: (0..width).map(name).collect(),
        values: (0..n * width).map(value).collect(),
    }
}

/// The table's cells in one of its layouts, with the options that such a layout always needs.
fn cells(
    table: &Clean,
    spell: &dyn Fn(f64) -> String,
    random: &mut Pcg64,
) -> (Vec<Vec<String>>, ReadOptions) {
    let (width, mut options) = (table.names.len(), ReadOptions::default());
    let corner = if table.is_dated { ["Date", "", "trade_date"] } else { ["id", "", "SampleID"] };
    let corner = corner.choose(random).unwrap().to_string();
    let row = |(label, values): (&String, &[f64])| {
        Vec::from_iter([label.clone()].into_iter().chain(values.iter().map(|&value| spell(value))))
    };
    let mut rows: Vec<Vec<String>> =
        table.labels.iter().zip(table.values.chunks(width)).map(row).collect();
    if table.is_dated && random.random_bool(0.5) {
        rows.reverse();
    }
    let header = [vec![corner], table.names.clone()].concat();
    let cells = match random.random_range(0..5) {
        0 => {
            options.long = ["key", "variable", "value"].map(String::from).into();
            let cell = |row: &Vec<String>, j: usize| {
                vec![row[0].clone(), header[j].clone(), row[j].clone()]
            };
            let list = rows.iter().flat_map(|row| (1..=width).map(move |j| cell(row, j)));
            [options.long.clone()].into_iter().chain(list).collect()
        }
        1 if !table.is_dated => {
            options.transpose = true;
            rows.insert(0, header);
            (0..=width).map(|j| rows.iter().map(|row| row[j].clone()).collect()).collect()
        }
        2 if table.is_dated => {
            let volumes = |row: Vec<String>| [row, vec!["1200".into(); width]].concat();
            let fields =
                [vec!["Price".into()], vec!["Close".into(); width], vec!["Volume".into(); width]];
            let tickers = [vec!["Ticker".into()], table.names.clone(), table.names.clone()];
            let index = [vec!["Date".into()], vec![String::new(); 2 * width]];
            [fields.concat(), tickers.concat(), index.concat()]
                .into_iter()
                .chain(rows.into_iter().map(volumes))
                .collect()
        }
        _ => [header].into_iter().chain(rows).collect(),
    };
    (cells, options)
}

fn file(table: &Clean, random: &mut Pcg64) -> (Vec<u8>, ReadOptions) {
    let delimiter = *[",", ";", "\t", "|"].choose(random).unwrap();
    let mark = if delimiter != "," && random.random_bool(0.4) { "," } else { "." };
    let missing = *["", "NA", "#N/A", "NaN", "-777"].choose(random).unwrap();
    let spell = |value: f64| {
        if value.is_nan() { missing.into() } else { value.to_string().replace('.', mark) }
    };
    let (cells, mut options) = cells(table, &spell, random);
    options.na.extend((missing == "-777").then(|| missing.into()));
    let quotes_all = random.random_bool(0.2);
    let quoted = |cell: &String| match quotes_all || cell.contains(delimiter) {
        true => format!("\"{cell}\""),
        false => cell.clone(),
    };
    let mut lines: Vec<String> =
        cells.iter().map(|row| Vec::from_iter(row.iter().map(quoted)).join(delimiter)).collect();
    for (chance, line) in [(0.15, ""), (0.15, "# checked, twice")] {
        if random.random_bool(chance) {
            lines.insert(random.random_range(3.min(lines.len())..=lines.len()), line.into());
        }
    }
    let top = *[
        "",
        "",
        "Survey of the north\n",
        "Results\nExported on 3 May\n\n",
        "# made by a script\n",
    ]
    .choose(random)
    .unwrap();
    let foot = *["", "", "\n\nSource: the field office", "\nCopyright 2026 The Office"]
        .choose(random)
        .unwrap();
    let text = format!("{top}{}{foot}\n", lines.join("\n"))
        .replace('\n', ["\n", "\r\n"].choose(random).unwrap());
    let bytes = match random.random_range(0..6) {
        0 => format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        1 => format!("\u{feff}{text}").into(),
        2 => encoding_rs::WINDOWS_1252.encode(&text).0.into(),
        3 => {
            let mut encoder =
                flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
            encoder.write_all(text.as_bytes()).unwrap();
            encoder.finish().unwrap()
        }
        _ => text.into(),
    };
    (bytes, options)
}

fn is_read_right(table: &Clean, bytes: &[u8], options: &ReadOptions) -> Result<bool> {
    let holds = if table.is_dated { Holds::Assets } else { Holds::Points };
    let choice = Choice { holds, ..Choice::default() };
    let sheet = Sheet::from_reader(bytes, options)?.reshaped(&choice)?;
    let selection = sheet.select(&choice)?;
    let found = sheet.read(&selection)?;
    let bits =
        |values: &[f64]| Vec::from_iter(values.iter().map(|x| (!x.is_nan()).then(|| x.to_bits())));
    Ok(bits(&found.values) == bits(&table.values)
        && found.columns == table.names
        && found.labels.as_ref() == Some(&table.labels))
}

#[test]
fn a_form_never_changes_the_table() {
    const TABLES: u64 = 4000;
    let (mut refusals, mut wrong) = (Vec::new(), Vec::new());
    for seed in 0..TABLES {
        let mut random = Pcg64::seed_from_u64(seed);
        let table = clean(&mut random);
        let (bytes, options) = file(&table, &mut random);
        let start = || String::from_utf8_lossy(&bytes[..bytes.len().min(300)]).replace('\0', "");
        match is_read_right(&table, &bytes, &options) {
            Ok(true) => {}
            Ok(false) => wrong.push(format!("seed {seed}, {options:?}:\n{}", start())),
            Err(error) => refusals.push(format!("seed {seed}: {error}")),
        }
    }
    assert!(
        wrong.is_empty(),
        "{} were misread:\n{}",
        wrong.len(),
        wrong[..wrong.len().min(9)].join("\n\n")
    );
    // Refusing everything would pass the test above.
    assert!(
        25 * refusals.len() < TABLES as usize,
        "{}:\n{}",
        refusals.len(),
        refusals[..40].join("\n")
    );
}
