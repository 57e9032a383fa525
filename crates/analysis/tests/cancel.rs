//! Cancelling at any step of an analysis ends it with that error.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use cairnstat::ErrorKind;
use cairnstat_analysis::{self as analysis, Control, Result};
use cairnstat_table::{Frame, Sheet};
use cairnstat_testkit::generate::Shape;
use serde_json::from_str;

fn run(command: &str, options: &str, (n, dims): (usize, usize), control: &Control) -> Result<()> {
    let values = if command == "asymmetric" { Shape::Counts } else { Shape::Laplace }
        .points(n, dims, 1)
        .into();
    let names = (0..dims).map(|j| j.to_string()).collect();
    let sheet = Sheet::from_frame(Frame { values, names, ..Frame::default() })?;
    match command {
        "cluster" => analysis::cluster(sheet, &from_str(options).unwrap(), control).map(drop),
        "hrp" => analysis::hrp(sheet, &from_str(options).unwrap(), control).map(drop),
        "kde" => analysis::kde(sheet, &from_str(options).unwrap(), control).map(drop),
        "mds" => analysis::mds(sheet, &from_str(options).unwrap(), control).map(drop),
        _ => analysis::asymmetric(sheet, &from_str(options).unwrap(), control).map(drop),
    }
}

#[test]
fn a_job_stops_at_any_step() {
    for (command, options, size) in [
        ("cluster", r#"{"order": "optimal", "cut": "auto"}"#, (300, 3)),
        ("cluster", "{}", (1300, 3)),
        ("cluster", r#"{"method": "single", "metric": "cosine"}"#, (900, 5)),
        ("cluster", r#"{"method": "single"}"#, (2000, 2)),
        ("cluster", r#"{"method": "ward"}"#, (600, 9)),
        ("cluster", r#"{"method": "median"}"#, (600, 2)),
        ("hrp", r#"{"like": "lopez-de-prado"}"#, (20, 300)),
        ("kde", "{}", (300_000, 1)),
        ("kde", r#"{"column": ["0", "1"]}"#, (900, 2)),
        ("mds", r#"{"metric": "manhattan", "correction": "cailliez"}"#, (150, 3)),
        ("mds", r#"{"landmarks": 50, "pseudo_points": "replacement"}"#, (600, 3)),
        ("mds", r#"{"method": "nonmetric"}"#, (410, 3)),
        ("asymmetric", r#"{"input": "counts", "asymmetry": "asymscal"}"#, (12, 12)),
    ] {
        let stopping_at = |last: usize| {
            let (steps, stop) = (AtomicUsize::new(0), AtomicBool::new(false));
            let observer = |_| _ = stop.fetch_or(steps.fetch_add(1, Relaxed) == last, Relaxed);
            let outcome = run(
                command,
                options,
                size,
                &Control::default().cancel_on(&stop).on_progress(&observer),
            );
            (outcome.map_err(|error| error.kind()), steps.into_inner())
        };
        let (outcome, steps) = stopping_at(usize::MAX);
        assert!(outcome.is_ok() && steps > 0, "{command} {options}");
        for last in (0..=6).map(|part| part * (steps - 1) / 6) {
            assert_eq!(
                stopping_at(last).0,
                Err(ErrorKind::Cancelled),
                "{command} {options} at {last}"
            );
        }
    }
}
