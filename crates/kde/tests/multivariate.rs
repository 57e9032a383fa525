//! Densities in several dimensions against direct sums.

use std::f64::consts::TAU;

use cairnstat_kde::multivariate::*;
use cairnstat_kde::{Control, ErrorKind, Place, WeightKind};
use cairnstat_linalg_core::simd;
use cairnstat_testkit::generate::Shape;
use cairnstat_testkit::reference::density as reference;
use cairnstat_testkit::{assert_relative, assert_same_on_any_threads, assert_within};

#[test]
fn a_diagonal_kernel_is_a_product_in_any_dimension() {
    for dims in [1, 3, 10] {
        let points = Points::new(Shape::Blobs.points(531, dims, 1), dims).unwrap();
        let (estimate, targets) = (
            density(&points).unwrap(),
            Points::new(Shape::Blobs.points(70, dims, 1), dims).unwrap(),
        );
        let h = estimate.bandwidths();
        let direct = |t: &[f64]| {
            points
                .rows()
                .map(|x| {
                    (0..dims)
                        .map(|j| reference::phi(0, (t[j] - x[j]) / h[j]) / h[j])
                        .product::<f64>()
                })
                .sum::<f64>()
                / 531.0
        };
        for level in simd::levels() {
            assert_relative(
                &estimate.pdf_with(&targets, &Control::default().at_level(level)).unwrap(),
                &targets.rows().map(direct).collect::<Vec<_>>(),
                1e-12,
            );
        }
    }
}

#[test]
fn a_full_kernel_follows_the_covariance() {
    // Variances 5/3 and 14/3, and covariance 7/3.
    let points = Points::from_rows(&[[0.0, 0.0], [1.0, 2.0], [2.0, 1.0], [3.0, 5.0]]).unwrap();
    let [a, b, c] = [5.0, 7.0, 14.0].map(|entry| entry / 3.0 * 4f64.powf(-1.0 / 3.0));
    let term = |x: &[f64]| {
        (-0.5 * (c * x[0] * x[0] - 2.0 * b * x[0] * x[1] + a * x[1] * x[1]) / (a * c - b * b)).exp()
            / (TAU * (a * c - b * b).sqrt())
    };
    for smoothing in [Smoothing::Full, Smoothing::Matrix(vec![vec![a, b], vec![b, c]])] {
        let estimate = density_with(
            &points,
            &JointOptions::default().bandwidth(smoothing),
            &Control::default(),
        )
        .unwrap();
        assert_relative(
            &estimate.pdf(&Points::new(&[0.0, 0.0], 2).unwrap()).unwrap(),
            &[points.rows().map(term).sum::<f64>() / 4.0],
            1e-13,
        );
    }
}

#[test]
fn a_grid_is_within_its_bound_of_the_direct_sums() {
    for (shape, n, smoothing) in [
        (Shape::Blobs, 900, Smoothing::Full),
        (Shape::HeavyTailed, 900, Smoothing::Diagonal),
        (Shape::Gaussian, 1, Smoothing::Deviations(vec![1.0, 2.0])),
    ] {
        let values: Vec<f64> = shape
            .points(n, 2, 1)
            .chunks(2)
            .flat_map(|row| [row[0] + 1.7e9, row[0] + row[1]])
            .collect();
        let options = JointOptions::default()
            .bandwidth(smoothing)
            .weights((Shape::Uniform.values(n, 2), WeightKind::Relative));
        let estimate =
            density_with(&Points::new(values, 2).unwrap(), &options, &Control::default()).unwrap();
        let peak = 1.0
            / (TAU
                * estimate.bandwidths().iter().product::<f64>()
                * (1.0 - estimate.correlations()[1].powi(2)).sqrt());
        for level in simd::levels() {
            let grid = estimate
                .grid_with(
                    [61, 47],
                    Some([(1.7e9 - 7.0, 1.7e9 + 7.0), (-9.0, 9.0)]),
                    &Control::default().at_level(level),
                )
                .unwrap();
            let targets: Vec<f64> =
                grid.x.iter().flat_map(|&x| grid.y.iter().flat_map(move |&y| [x, y])).collect();
            assert_within(
                &grid.density.concat(),
                &estimate.pdf(&Points::new(targets, 2).unwrap()).unwrap(),
                2e-6 * peak,
            );
        }
    }
    let many = Points::new(Shape::Blobs.points(300_000, 2, 1), 2).unwrap();
    assert_same_on_any_threads(|| density(&many).unwrap().grid([50, 50]).unwrap());
}

#[test]
fn levels_enclose_their_shares() {
    let options = JointOptions::default().bandwidth(Smoothing::Deviations(vec![1.0, 1.0]));
    let grid = density_with(&Points::new(&[3.0, 4.0], 2).unwrap(), &options, &Control::default())
        .unwrap()
        .grid([400, 400])
        .unwrap();
    assert_relative(&grid.levels(&[0.5, 0.9]).unwrap(), &[0.5 / TAU, 0.1 / TAU], 5e-3);
    assert!(grid.levels(&[1.0]).is_err());
}

#[test]
fn degenerate_columns_are_errors() {
    assert_eq!(
        density(&Points::from_rows(&[[1.0, 5.0], [2.0, 5.0]]).unwrap()).unwrap_err().place(),
        &Place::Column(1)
    );
    let collinear = Points::from_rows(&[[1.0, 2.0], [2.0, 4.0], [4.0, 8.0]]).unwrap();
    assert_eq!(
        density_with(
            &collinear,
            &JointOptions::default().bandwidth(Smoothing::Full),
            &Control::default()
        )
        .unwrap_err()
        .kind(),
        ErrorKind::Degenerate
    );
}

#[test]
fn the_log_density_is_right_in_the_far_tails_at_every_level() {
    let values = Shape::Gaussian.points(1500, 2, 1);
    let options = JointOptions::default().bandwidth(Smoothing::Deviations(vec![1.0; 2]));
    let estimate =
        density_with(&Points::new(&values, 2).unwrap(), &options, &Control::default()).unwrap();
    for at in [[0.3, 0.1], [90.0, -70.0]] {
        let logs: Vec<f64> = values
            .chunks(2)
            .map(|row| -0.5 * ((row[0] - at[0]).powi(2) + (row[1] - at[1]).powi(2)))
            .collect();
        let most = logs.iter().copied().fold(f64::MIN, f64::max);
        let expected = most
            + (logs.iter().map(|log| (log - most).exp()).sum::<f64>()
                / 1500.0
                / std::f64::consts::TAU)
                .ln();
        for level in cairnstat_linalg_core::simd::levels() {
            let found = estimate
                .log_pdf_with(&Points::new(&at, 2).unwrap(), &Control::default().at_level(level))
                .unwrap();
            cairnstat_testkit::assert_relative(&found, &[expected], 1e-12);
        }
    }
}

#[test]
fn levels_hold_their_mass_however_thin_the_kernel_or_far_the_rows() {
    let correlated = |rho: f64| {
        let row = |z: &[f64]| [z[0], rho * z[0] + (1.0 - rho * rho).sqrt() * z[1]];
        Shape::Gaussian.points(200, 2, 1).chunks(2).flat_map(row).collect::<Vec<_>>()
    };
    let mut resolved = 0;
    for (values, smoothing) in [
        (correlated(0.999), Smoothing::Full),
        (correlated(-0.999_999), Smoothing::Full),
        (Shape::HeavyTailed.points(200, 2, 1), Smoothing::Diagonal),
    ] {
        let options = JointOptions::default().bandwidth(smoothing);
        let estimate =
            density_with(&Points::new(values, 2).unwrap(), &options, &Control::default()).unwrap();
        let heights = estimate.pdf(&estimate.draw(10_000, 1).unwrap()).unwrap();
        let enclosed =
            |level: f64| heights.iter().filter(|&&height| height >= level).count() as f64 / 1e4;
        let shares = [0.25, 0.5, 0.95];
        let levels = estimate.levels(&shares).unwrap();
        // Three standard errors of the draws.
        assert_within(&levels.into_iter().map(enclosed).collect::<Vec<_>>(), &shares, 0.015);
        // A grid's own levels are near those, or refused.
        for side in [40, 128, 600] {
            if let Ok(levels) = estimate.grid([side; 2]).unwrap().levels(&shares) {
                assert_within(&levels.into_iter().map(enclosed).collect::<Vec<_>>(), &shares, 0.03);
                resolved += 1;
            }
        }
    }
    assert!(resolved > 0, "every grid was refused");
}

#[test]
fn a_pile_does_not_set_a_column_s_bandwidth() {
    let mut values = Shape::Gaussian.points(2000, 2, 1);
    let plain = density(&Points::new(&values, 2).unwrap()).unwrap();
    values.iter_mut().skip(1).step_by(2).take(900).for_each(|value| *value = 0.0);
    let piled = density(&Points::new(&values, 2).unwrap()).unwrap();
    // The spread of the 1,100 values that are left differs from that of all by chance.
    assert_relative(piled.bandwidths(), plain.bandwidths(), 0.06);
    assert!(plain.warnings().is_empty());
    assert!(matches!(
        piled.warnings(),
        [cairnstat_kde::DensityWarning::PiledUp { column: Some(1), .. }]
    ));
}

#[test]
fn every_step_can_be_cancelled() {
    let points = Points::new(Shape::Gaussian.points(50, 2, 1), 2).unwrap();
    let estimate = density(&points).unwrap();
    let stop = true.into();
    let control = &Control::default().cancel_on(&stop);
    for outcome in [
        density_with(&points, &JointOptions::default(), control).map(drop),
        estimate.levels_with(&[0.5], control).map(drop),
        estimate.draw_with(9, 0, control).map(drop),
        estimate.pdf_with(&points, control).map(drop),
        estimate.log_pdf_with(&points, control).map(drop),
        estimate.grid_with([9, 9], None, control).map(drop),
    ] {
        assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Cancelled);
    }
}
