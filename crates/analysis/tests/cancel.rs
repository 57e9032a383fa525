//! Cancelling at any step of an analysis ends it with that error.

mod common;

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use cairnstat::hcluster::{Like, Method};
use cairnstat::mds::{Correction, PseudoMethod, Scaling};
use cairnstat::{ErrorKind, Metric};
use cairnstat_analysis::{AsymmetricInput, Asymmetry, Control, Cut, LeafOrder, Result};
use cairnstat_table::{Frame, ReadOptions, Sheet};
use cairnstat_testkit::generate::Shape;
use common::{Job, Use, job, names};

struct Ignore;

impl Use for Ignore {
    fn report<R>(_: &R) -> Result<()> {
        Ok(())
    }
}

fn run(job: &Job, (n, dims): (usize, usize), control: &Control) -> Result<()> {
    let shape = if matches!(job, Job::Asymmetric(_)) { Shape::Counts } else { Shape::Laplace };
    let names = (0..dims).map(|j| j.to_string()).collect();
    let frame = Frame { values: shape.points(n, dims, 1).into(), names, ..Frame::default() };
    job.run::<Ignore>(Sheet::from_frame(frame, &ReadOptions::default())?, control)
}

#[test]
fn a_job_stops_at_any_step() {
    let single = Some(Method::Single);
    let (manhattan, cailliez) = (Some(Metric::Manhattan), Some(Correction::Cailliez));
    let replacement = Some(PseudoMethod::Replacement);
    let (counts, asymscal) = (AsymmetricInput::Counts, Asymmetry::Asymscal);
    for (job, size) in [
        (job!(Cluster, order = LeafOrder::Optimal, cut = Some(Cut::Auto)), (300, 3)),
        (job!(Cluster), (1300, 3)),
        (job!(Cluster, method = single, distance.metric = Some(Metric::Cosine)), (900, 5)),
        (job!(Cluster, method = single), (2000, 2)),
        (job!(Cluster, method = Some(Method::Ward)), (600, 9)),
        (job!(Cluster, method = Some(Method::Median)), (600, 2)),
        (job!(Hrp, hrp.like = Some(Like::LopezDePrado)), (20, 300)),
        (job!(Kde), (300_000, 1)),
        (job!(Kde, column = names(["0", "1"])), (900, 2)),
        (job!(Mds, distance.metric = manhattan, scaling.settings.correction = cailliez), (150, 3)),
        (job!(Mds, scaling.settings.landmarks = Some(50), pseudo_points = replacement), (600, 3)),
        (job!(Mds, scaling.settings.method = Scaling::Nonmetric), (410, 3)),
        (job!(Asymmetric, input = counts, asymmetry = asymscal), (12, 12)),
    ] {
        let stopping_at = |last: usize| {
            let (steps, stop) = (AtomicUsize::new(0), AtomicBool::new(false));
            let observer = |_| _ = stop.fetch_or(steps.fetch_add(1, Relaxed) == last, Relaxed);
            let outcome =
                run(&job, size, &Control::default().cancel_on(&stop).on_progress(&observer));
            (outcome.map_err(|error| error.kind()), steps.into_inner())
        };
        let (outcome, steps) = stopping_at(usize::MAX);
        assert!(outcome.is_ok() && steps > 0, "{job:?}");
        for last in (0..=6).map(|part| part * (steps - 1) / 6) {
            assert_eq!(stopping_at(last).0, Err(ErrorKind::Cancelled), "{job:?} at {last}");
        }
    }
}
