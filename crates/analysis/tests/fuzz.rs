//! Damaged files and stored results end in a report or an error, never in a panic.
//!
//! `FUZZ_CASES` sets the number of cases, for a longer run than the default.

use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};

use cairnstat::{hcluster, kde, mds};
use cairnstat_analysis::{self as analysis, Control, KdeReport, Report, Result, SavedMap};
use cairnstat_table::{ReadOptions, Sheet};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use serde_json::{Value, from_str, from_value, json, to_value};

const POINTS: &str = "id,x,y,kind\na,1,2.5,u\nb,-3,4,v\n\"c, d\",5e1,6,u\ne,7,0,v\nf,2,2,u\n";
const TABLES: [&str; 6] = [
    POINTS,
    "Title\n\ndate;p;q\n03.01.2020;1.000,5;2\n02.01.2020;1.001,5;3\n01.01.2020;990;2,5\n4 Jan 2020;991;4\n",
    ",a,b,c\na,0,1,2\nb,1,0,3\nc,2,3,0\n",
    "\ta\tb\nb\t1\nc\t2\t3\n",
    "from to length\nx y 1\ny z 2\nz x (3)\n",
    "v\n5%\n$6\n7\nNA\nTotal\n",
];
const PIECES: [&str; 22] = [
    ",",
    ";",
    "\t",
    " ",
    "\n",
    "\r",
    "\"",
    "\n\n",
    "-",
    ".",
    "0",
    "1e308",
    "-1e308",
    "5e-324",
    "nan",
    "inf",
    "é",
    "\u{feff}",
    "\0",
    "a",
    "2020-01-01",
    "99999999999999999999",
];

fn cases(default: u64) -> impl Iterator<Item = (u64, Pcg64)> {
    let count = std::env::var("FUZZ_CASES").map_or(default, |count| count.parse().unwrap());
    (0..count).map(|case| (case, Pcg64::seed_from_u64(case)))
}

fn sheet(bytes: &[u8]) -> Result<Sheet<'_>> {
    Ok(Sheet::from_reader(bytes, &ReadOptions::default())?)
}

fn show(report: &impl Report) -> Result<()> {
    serde_json::to_string(report).unwrap();
    report.rows().to_csv();
    let svg = report.figure()?.to_svg();
    assert!(!svg.contains("\"NaN") && !svg.contains("\"inf"), "a shape is nowhere");
    report.page().map(drop)
}

fn analyse(bytes: &[u8], rng: &mut Pcg64) -> Result<()> {
    let (sheet, control) = (sheet(bytes)?, Control::default());
    let mut pick = |options: Value| options.as_array().unwrap().choose(rng).unwrap().clone();
    match pick(json!(["cluster", "hrp", "kde", "mds", "asymmetric"])).as_str().unwrap() {
        "cluster" => {
            let options = pick(
                json!([{}, {"metric": "gower", "cut": "auto"}, {"input": "distances", "order": "optimal"}, {"input": "correlations"}]),
            );
            show(&analysis::cluster(sheet, &from_value(options).unwrap(), &control)?)
        }
        "hrp" => {
            let options = pick(
                json!([{"input": "prices"}, {"missing": "pairwise"}, {"input": "covariance"}, {"shrinkage": "ledoit-wolf"}]),
            );
            show(&analysis::hrp(sheet, &from_value(options).unwrap(), &control)?)
        }
        "kde" => {
            let options = pick(
                json!([{"drop_missing": true}, {"column": ["2"], "log_returns": true}, {"column": ["2"], "bounds": "data", "compare": ["t"]}, {"column": ["2", "3"], "points": 8}]),
            );
            match analysis::kde(sheet, &from_value(options).unwrap(), &control)? {
                KdeReport::Single(report) => show(&*report),
                KdeReport::Joint(report) => show(&*report),
            }
        }
        "mds" => {
            let options = pick(
                json!([{"pseudo_points": "replacement", "diagnostics": true}, {"overlay": ["4"]}, {"input": "distances", "method": "nonmetric", "starts": 2}]),
            );
            show(&analysis::mds(sheet, &from_value(options).unwrap(), &control)?)
        }
        _ => {
            let options = pick(
                json!([{"input": "edges"}, {"input": "counts"}, {"asymmetry": "constantine-gower"}]),
            );
            show(&analysis::asymmetric(sheet, &from_value(options).unwrap(), &control)?)
        }
    }
}

fn binary_files() -> Vec<Vec<u8>> {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    gzip.write_all(POINTS.as_bytes()).unwrap();
    let header = "{'descr': '<f8', 'fortran_order': True, 'shape': (3, 2), }\n";
    let numbers = [1.0, 2.0, 4.0, 3.0, 9.0, 7.0].map(f64::to_le_bytes);
    let npy = [
        b"\x93NUMPY\x01\x00",
        &[header.len() as u8, 0][..],
        header.as_bytes(),
        numbers.as_flattened(),
    ]
    .concat();
    let mut workbook = rust_xlsxwriter::Workbook::new();
    workbook.add_worksheet().write_row_matrix(0, 0, [[1, 2], [4, 3], [9, 7]]).unwrap();
    vec![gzip.finish().unwrap(), npy, workbook.save_to_buffer().unwrap()]
}

#[test]
fn damaged_files() {
    let files: Vec<Vec<u8>> = TABLES.map(Vec::from).into_iter().chain(binary_files()).collect();
    let mut reports = 0;
    for (case, mut rng) in cases(3000) {
        let mut bytes = files.choose(&mut rng).unwrap().clone();
        for _ in 0..rng.random_range(0..4) {
            let start = rng.random_range(0..=bytes.len());
            let end = (start + [0, 0, 1, 1, 3, 999].choose(&mut rng).unwrap()).min(bytes.len());
            let piece = match rng.random_range(0..6) {
                0 => vec![rng.random()],
                1 => Vec::new(),
                2 => bytes[start / 2..start].to_vec(),
                _ => PIECES.choose(&mut rng).unwrap().as_bytes().into(),
            };
            bytes.splice(start..end, piece);
        }
        let outcome = catch_unwind(AssertUnwindSafe(|| analyse(&bytes, &mut rng)));
        reports += usize::from(
            outcome.unwrap_or_else(|_| panic!("case {case}: {}", bytes.escape_ascii())).is_ok(),
        );
    }
    assert!(reports > 100, "only {reports} cases got as far as a report");
}

/// Changes one place in a stored result.
fn damage(value: &mut Value, rng: &mut Pcg64) {
    match value {
        Value::Object(fields) if !fields.is_empty() && rng.random_bool(0.95) => {
            let at = rng.random_range(0..fields.len());
            damage(fields.values_mut().nth(at).unwrap(), rng)
        }
        Value::Array(items) if !items.is_empty() => {
            match (rng.random_range(0..items.len()), rng.random_range(0..8)) {
                (at, 0) => items.truncate(at),
                (at, 1) => items.push(items[at].clone()),
                (at, _) => damage(&mut items[at], rng),
            }
        }
        _ => {
            *value = json!([
                0,
                1,
                -1,
                7,
                0.5,
                1e308,
                -1e308,
                5e-324,
                u64::MAX,
                1022,
                -1022,
                null,
                [],
                "metric"
            ])
            .as_array()
            .unwrap()
            .choose(rng)
            .unwrap()
            .clone()
        }
    }
}

#[test]
fn damaged_stored_results() {
    let control = Control::default();
    let points = mds::Points::new(vec![0.0, 1.0, 4.0, 2.0, 7.0, 7.0, 1.0, 9.0], 2).unwrap();
    let distances = mds::Distances::from_points(&points, mds::Metric::Manhattan).unwrap();
    let mut summary = kde::Summary::default();
    summary.add(&Vec::from_iter((0..4100).map(|k| f64::from(k % 7)))).unwrap();
    summary.add(&[1.5, 2.5]).unwrap();
    let options = from_str(r#"{"method": "nonmetric"}"#).unwrap();
    let stored = [
        to_value(hcluster::linkage(&distances, Default::default()).unwrap()),
        to_value(summary),
        to_value(mds::classical(&distances, 2).unwrap()),
        to_value(mds::metric(&distances, 2).unwrap()),
        to_value(mds::procrustes(&points, &points, true).unwrap()),
        to_value(analysis::mds(sheet(POINTS.as_bytes()).unwrap(), &options, &control).unwrap()),
    ]
    .map(|value| value.unwrap());
    let use_stored = |kind: usize, value: Value| -> Option<()> {
        match kind {
            0 => {
                let tree: hcluster::Tree = from_value(value).ok()?;
                tree.optimally_ordered(&distances).ok()?.cophenetic_correlation(&distances).ok()?;
                tree.cut(2).ok().map(drop)
            }
            1 => {
                let mut summary: kde::Summary = from_value(value).ok()?;
                summary.merge(&summary.clone()).ok()?;
                summary.density(&Default::default()).ok()?.curve().ok().map(drop)
            }
            2 | 3 => {
                let map: mds::Map = from_value(value).ok()?;
                mds::pseudo_points(
                    &map,
                    &points,
                    mds::Metric::Manhattan,
                    mds::PseudoMethod::Replacement,
                    &control,
                )
                .ok()?;
                mds::overlay(&map, &points).and(map.place(&[1.0; 4])).ok().map(drop)
            }
            4 => from_value::<mds::Alignment>(value)
                .ok()
                .map(|alignment| drop(alignment.apply(&[1.0, 2.0]))),
            _ => {
                let table = || sheet(POINTS.as_bytes()).unwrap();
                SavedMap::read(&value.to_string(), Some((table(), &options)))
                    .ok()?
                    .place(table(), &control)
                    .ok()
                    .map(drop)
            }
        }
    };
    assert!((0..stored.len()).all(|kind| use_stored(kind, stored[kind].clone()).is_some()));
    for (case, mut rng) in cases(3000) {
        let kind = case as usize % stored.len();
        let mut value = stored[kind].clone();
        (0..rng.random_range(1..3)).for_each(|_| damage(&mut value, &mut rng));
        assert!(
            catch_unwind(AssertUnwindSafe(|| use_stored(kind, value.clone()))).is_ok(),
            "case {case}: {value}"
        );
    }
}
