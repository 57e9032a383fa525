//! Every long step obeys its `Control`.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use cairnstat_kde::*;
use cairnstat_linalg_core::simd;
use cairnstat_testkit::assert_within;
use cairnstat_testkit::generate::Shape;
use cairnstat_testkit::reference::density as reference;

#[test]
fn every_step_can_be_cancelled() {
    let x = Shape::Gaussian.values(5000, 1);
    let sample = Sample::new(&x).unwrap();
    let weighted = Sample::weighted(&x, &[2.0; 5000], WeightKind::Counts).unwrap();
    let estimate = density(&sample).unwrap();
    let mut summary = Summary::default();
    summary.add(&x).unwrap();
    let compact = DensityOptions::default().bandwidth(Rule::Fixed(1.0)).kernel(Kernel::Uniform);
    let stop = AtomicBool::new(true);
    let control = &Control::default().cancel_on(&stop);
    let outcomes = [
        bandwidth_with(&weighted, Rule::Silverman, control).map(drop),
        density_with(&sample, &compact, control).map(drop),
        estimate.curve_with(control).map(drop),
        estimate.even_curve_with(9, control).map(drop),
        estimate.cdf_with(&x, control).map(drop),
        estimate.log_pdf_with(&x, control).map(drop),
        estimate.quantiles_with(&[0.5], control).map(drop),
        estimate.modes_with(control).map(drop),
        estimate.draw_with(9, 0, control).map(drop),
        Fit::new_with(&sample, Family::StudentT, control).map(drop),
        Fit::new(&sample, Family::Normal).unwrap().pdf_with(&x, control).map(drop),
        summary.bandwidth_with(Rule::Auto, control).map(drop),
        summary.density_with(&DensityOptions::default(), control).map(drop),
        summary.add_with(&x, control),
    ];
    for (k, outcome) in outcomes.into_iter().enumerate() {
        assert_eq!(outcome.map_err(|error| error.kind()), Err(ErrorKind::Cancelled), "step {k}");
    }
}

#[test]
fn a_summary_that_is_cancelled_midway_takes_nothing() {
    let mut summary = Summary::default();
    summary.add(&[1.0, 2.0]).unwrap();
    let before = summary.clone();
    let (stop, steps) = (AtomicBool::new(false), AtomicUsize::new(0));
    let observer = |_| stop.store(steps.fetch_add(1, Ordering::Relaxed) > 0, Ordering::Relaxed);
    let control = Control::default().cancel_on(&stop).on_progress(&observer);
    assert!(summary.add_with(&Shape::Uniform.values(270_000, 1), &control).is_err());
    assert_eq!(summary, before);
}

#[test]
fn coarsened_cells_are_right_at_every_level() {
    let x = Shape::Laplace.values(5000, 1);
    let exact: Vec<f64> = x[..20].iter().map(|&t| reference::density(&x, 0.7, t)).collect();
    for level in simd::levels() {
        let control = Control::default().at_level(level);
        let mut summary = Summary::default();
        summary.add_with(&x, &control).unwrap();
        let options = DensityOptions::default().bandwidth(Rule::Fixed(0.7));
        let estimate = summary.density_with(&options, &control).unwrap();
        assert_within(&estimate.pdf_with(&x[..20], &control).unwrap(), &exact, 1e-11 / 0.7);
    }
}
