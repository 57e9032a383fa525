//! Joint densities and compact kernels against direct sums.

use std::sync::atomic::{AtomicBool, Ordering};

use cairnstat_kde::multivariate::{JointOptions, Points, Smoothing};
use cairnstat_kde::*;
use cairnstat_linalg_core::simd::{self, Level};
use cairnstat_testkit::generate::Shape;
use cairnstat_testkit::reference::density as reference;
use cairnstat_testkit::{assert_same_on_any_threads, assert_within, scaled, seeded};
use proptest::prelude::*;

/// Holds the log density under a unit kernel to log-sum-exp. Returns whether it used the lattice.
fn check_joint(rows: &[f64], weights: &[f64], targets: &[f64], dims: usize, level: Level) -> bool {
    let options = JointOptions::default()
        .bandwidth(Smoothing::Deviations(vec![1.0; dims]))
        .weights((weights.to_vec(), WeightKind::Relative));
    let estimate = multivariate::density_with(
        &Points::new(rows, dims).unwrap(),
        &options,
        &Control::default(),
    )
    .unwrap();
    let has_spread = AtomicBool::new(false);
    let observer = |progress: Progress| {
        _ = has_spread.fetch_or(progress.stage == "the lattice", Ordering::Relaxed)
    };
    let control = Control::default().at_level(level).on_progress(&observer);
    let found = estimate.log_pdf_with(&Points::new(targets, dims).unwrap(), &control).unwrap();
    let constant = dims as f64 * reference::phi(0, 0.0).ln() - weights.iter().sum::<f64>().ln();
    for (target, found) in targets.chunks(dims).zip(found) {
        let exponent = |(row, weight): (&[f64], &f64)| {
            weight.ln() - row.iter().zip(target).map(|(x, t)| (x - t) * (x - t) / 2.0).sum::<f64>()
        };
        let exponents = Vec::from_iter(rows.chunks(dims).zip(weights).map(exponent));
        let top = exponents.iter().copied().fold(f64::MIN, f64::max);
        let expected =
            top + exponents.iter().map(|each| (each - top).exp()).sum::<f64>().ln() + constant;
        assert!(
            (found - expected).abs() < 1e-6 + 1e-14 * expected.abs(),
            "{found} is not {expected} at {target:?}"
        );
    }
    has_spread.into_inner()
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn a_joint_density_is_within_a_millionth_of_itself(
        shape in prop::sample::select(Shape::ALL.to_vec()),
        dims in prop::sample::select(vec![1, 2, 2, 3, 3, 4, 6, 7]),
        spread in prop::sample::select(vec![0.01, 1.0, 3.0, 30.0]),
        unevenness in prop::sample::select(vec![0, 1, 12]),
        level in prop::sample::select(simd::levels()),
    ) {
        let rows = scaled(&shape.points(2500, dims, 1), spread);
        let weights = Vec::from_iter(Shape::Skewed.values(2500, 2).iter().map(|weight| weight.powi(unevenness)));
        // Rows of the sample, and points from among them to far out in the tails.
        let around = Shape::HeavyTailed.points(200, dims, 3).into_iter().zip(&rows).map(|(away, x)| x + 3.0 * away);
        let targets = Vec::from_iter(rows[..100 * dims].iter().copied().chain(around));
        check_joint(&rows, &weights, &targets, dims, level);
    }

    #[test]
    fn a_compact_kernel_sums_exactly(
        shape in prop::sample::select(Shape::ALL.to_vec()),
        n in prop::sample::select(vec![3, 64, 65, 700, 30_000]),
        bandwidth in prop::sample::select(vec![1e-4, 0.03, 1.0]),
        kernel in prop::sample::select(vec![Kernel::Epanechnikov, Kernel::Biweight, Kernel::Triangular, Kernel::Uniform]),
        is_weighted: bool,
        level in prop::sample::select(simd::levels()),
    ) {
        let values = shape.values(n, 1);
        let weights = if is_weighted { Shape::Skewed.values(n, 2) } else { vec![1.0; n] };
        let sample = if is_weighted { Sample::weighted(&values, &weights, WeightKind::Relative) } else { Sample::new(&values) };
        let options = DensityOptions::default().bandwidth(bandwidth.to_string().parse().unwrap()).kernel(kernel);
        let control = Control::default().at_level(level);
        let estimate = density_with(sample.unwrap(), &options, &control).unwrap();
        let targets = Vec::from_iter(values.iter().cycle().zip(-20..20).map(|(x, k)| x + f64::from(k) * 0.13 * bandwidth));
        // Scattered targets are searched for, and ascending ones are found from the last.
        let targets = [targets, (0..40).map(|k| values[0] + f64::from(k) * 0.003).collect()].concat();
        let (name, total) = (kernel.to_string(), weights.iter().sum::<f64>());
        let direct = |t: &f64| values.iter().zip(&weights).map(|(x, w)| w * reference::kernel(&name, (t - x) / bandwidth)).sum::<f64>() / total;
        let found = scaled(&estimate.pdf_with(&targets, &control).unwrap(), bandwidth);
        assert_within(&found, &Vec::from_iter(targets.iter().map(direct)), 1e-12);
    }
}

#[test]
fn the_lattice_takes_crowded_cells_in_up_to_three_dimensions_at_every_level() {
    for level in simd::levels() {
        for (dims, n, crowd, targets, has_lattice) in [
            (2, 256, 16, 256, true),
            (2, 256, 15, 256, false),
            (2, 255, 16, 256, false),
            (2, 256, 16, 255, false),
            (3, 256, 192, 256, true),
            (3, 256, 191, 256, false),
            (4, 256, 256, 256, false),
        ] {
            // The rows beyond the crowd lie far apart. The crowd is one point, so no cell's edge can part it.
            let rows = Vec::from_iter(
                (0..n * dims)
                    .map(|k| if k / dims < crowd { 0.0 } else { (k / dims) as f64 * 50.0 }),
            );
            let targets = scaled(&Shape::Gaussian.points(targets, dims, 2), 4.0);
            assert_eq!(
                check_joint(&rows, &vec![1.0; n], &targets, dims, level),
                has_lattice,
                "{crowd} of {n} in {dims}"
            );
        }
    }
}

#[test]
fn threads_do_not_change_a_bit() {
    for dims in [2, 3, 4] {
        let points = Points::new(Shape::HeavyTailed.points(6000, dims, 1), dims).unwrap();
        assert_same_on_any_threads(|| {
            multivariate::density(&points).unwrap().pdf(&points).unwrap()
        });
    }
    let values = Shape::HeavyTailed.values(600_000, 1);
    let options =
        DensityOptions::default().bandwidth("0.1".parse().unwrap()).kernel(Kernel::Biweight);
    assert_same_on_any_threads(|| {
        density_with(Sample::new(&values).unwrap(), &options, &Control::default())
            .unwrap()
            .pdf(&values[..99])
            .unwrap()
    });
}

#[test]
fn a_grid_that_passes_over_most_rows_keeps_those_near_its_lines() {
    let points = Points::new(scaled(&Shape::Uniform.points(4000, 2, 1), 200.0), 2).unwrap();
    for correlation in [0.0, 0.6] {
        let options = JointOptions::default()
            .bandwidth(Smoothing::Matrix(vec![vec![1.0, correlation], vec![correlation, 1.0]]));
        let estimate = multivariate::density_with(&points, &options, &Control::default()).unwrap();
        // Lines 12.5 bandwidths apart leave no row out, and lines 14 apart do.
        for size in [17, 15, 5] {
            let grid = estimate
                .grid_with([size; 2], Some([(0.0, 200.0); 2]), &Control::default())
                .unwrap();
            for (x, column) in grid.x.iter().zip(&grid.density) {
                let nodes =
                    Points::new(Vec::from_iter(grid.y.iter().flat_map(|y| [*x, *y])), 2).unwrap();
                assert_within(column, &estimate.pdf(&nodes).unwrap(), 2e-6 * 0.2 / 4000.0);
            }
        }
    }
}
