//! Damaged files and stored results end in a report or an error, never in a panic.
//!
//! `FUZZ_CASES` sets the number of cases, for a longer run than the default.

mod common;

use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};

use cairnstat::{Metric, hcluster, kde, mds};
use cairnstat_analysis::{
    self as analysis, AsymmetricInput, Asymmetry, ClusterInput, Control, Cut, HrpInput, LeafOrder,
    MapInput, MdsOptions, Report, Result, SavedMap,
};
use cairnstat_table::{Flags, ReadOptions, Sheet};
use common::{Job, Use, job, names};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use serde::de::DeserializeOwned;
use serde_json::{Value, from_value, json, to_value};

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
    Sheet::from_reader(bytes, &ReadOptions::default())
}

fn show(report: &impl Report) -> Result<()> {
    report.rows().to_csv();
    report.summary();
    report.page(&Flags).map(drop)
}

/// The report with its drawing, as a pickle holds it.
fn whole(report: &impl Report) -> Result<Value> {
    let mut whole = to_value(report).unwrap();
    whole["drawing"] = to_value(report.drawing()?).unwrap();
    Ok(whole)
}

/// Shows a report, and checks that it is read back whole.
struct Show;

impl Use for Show {
    fn report<R: Report + DeserializeOwned>(report: &R) -> Result<()> {
        let svg = report.figure()?.to_svg();
        assert!(!svg.contains("\"NaN") && !svg.contains("\"inf"), "a shape is nowhere");
        let copy: R = from_value(whole(report)?).unwrap();
        assert_eq!(to_value(&copy).unwrap(), to_value(report).unwrap());
        // A density must be fitted again before it is drawn.
        assert!(copy.figure().map_or(true, |figure| figure.to_svg() == svg));
        show(report)
    }
}

/// Reads a report back with damage, and shows it if that passes.
struct Damage;

impl Use for Damage {
    fn report<R: Report + DeserializeOwned>(report: &R) -> Result<()> {
        let stored = whole(report)?;
        for (case, mut rng) in cases(150) {
            let mut value = stored.clone();
            damage(&mut value, &mut rng);
            let shown = || from_value::<R>(value.clone()).map(|copy| show(&copy)).is_ok();
            assert!(catch_unwind(AssertUnwindSafe(shown)).is_ok(), "case {case}: {value}");
        }
        Ok(())
    }
}

fn jobs() -> Vec<Job> {
    let (distances, nonmetric) = (Some(MapInput::Distances), mds::Scaling::Nonmetric);
    let (replacement, t) = (Some(mds::PseudoMethod::Replacement), vec![kde::Family::StudentT]);
    vec![
        job!(Cluster),
        job!(Cluster, distance.metric = Some(Metric::Gower), cut = Some(Cut::Auto)),
        job!(Cluster, input = Some(ClusterInput::Distances), order = LeafOrder::Optimal),
        job!(Cluster, input = Some(ClusterInput::Correlations)),
        job!(Hrp, input = HrpInput::Prices),
        job!(Hrp, covariance.missing = Some(hcluster::Missing::Pairwise)),
        job!(Hrp, input = HrpInput::Covariance),
        job!(Hrp, covariance.shrinkage = Some(hcluster::Shrinkage::LedoitWolf)),
        job!(Kde, drop_missing = true),
        job!(Kde, column = names(["2"]), log_returns = true),
        job!(Kde, column = names(["2"]), density.bounds = kde::Bounds::Data, compare = t),
        job!(Kde, column = names(["2", "3"]), points = Some(8)),
        job!(Mds, pseudo_points = replacement, scaling.diagnostics = true),
        job!(Mds, overlay = names(["4"])),
        job!(Mds, input = distances, scaling.settings.method = nonmetric),
        job!(Asymmetric, input = AsymmetricInput::Edges),
        job!(Asymmetric, input = AsymmetricInput::Counts),
        job!(Asymmetric, asymmetry = Asymmetry::ConstantineGower),
    ]
}

#[test]
fn damaged_reports() {
    let mut reports = 0;
    for job in jobs() {
        let run = |table: &&str| job.run::<Damage>(sheet(table.as_bytes())?, &Control::default());
        reports += usize::from(TABLES.iter().any(|table| run(table).is_ok()));
    }
    assert!(reports > 12, "only {reports} jobs got as far as a report");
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
    let (jobs, control) = (jobs(), Control::default());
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
        let job = jobs.choose(&mut rng).unwrap();
        let outcome = catch_unwind(AssertUnwindSafe(|| job.run::<Show>(sheet(&bytes)?, &control)));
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
    let mut options = MdsOptions::default();
    options.scaling.settings.method = mds::Scaling::Nonmetric;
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
                mds::pseudo_points_with(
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
                SavedMap::new(&from_value(value).ok()?, Some((table(), &options)), &control)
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
