//! Every kernel and boundary as a whole distribution, against direct sums and against itself.

use cairnstat_kde::*;
use cairnstat_testkit::generate::Shape;
use cairnstat_testkit::reference::density as reference;
use cairnstat_testkit::{
    assert_relative, assert_same_on_any_threads, assert_within, fixtures, seeded,
};
use proptest::prelude::*;

const KERNELS: [Kernel; 5] =
    [Kernel::Gaussian, Kernel::Epanechnikov, Kernel::Biweight, Kernel::Triangular, Kernel::Uniform];

fn estimate(x: &[f64], options: DensityOptions) -> Estimate<'static> {
    density_with(Sample::new(x.to_vec()).unwrap(), &options, &Control::default()).unwrap()
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn the_density_is_the_direct_sum_with_mass_one(
        shape in prop::sample::select(&Shape::ALL),
        kernel in prop::sample::select(&KERNELS),
        n in 5..150usize,
        gap in prop::sample::select(&[0.0, 1e7]),
        offset in prop::sample::select(&[0.0, 1.7e9]),
        unit in prop::sample::select(&[1.0, 1e-200, 1e200]),
    ) {
        let x: Vec<f64> = shape.values(n, n as u64).iter().enumerate().map(|(i, x)| (x + offset + if i % 5 == 0 { gap } else { 0.0 }) * unit).collect();
        let weights = Shape::Uniform.values(n, 2);
        let sample = Sample::weighted(&x, &weights, WeightKind::Relative).unwrap();
        let estimate = density_with(sample, &DensityOptions::default().kernel(kernel), &Control::default()).unwrap();
        let (h, total) = (estimate.bandwidth().value, weights.iter().sum::<f64>());
        let targets: Vec<f64> = x.iter().zip(Shape::Laplace.values(n, 3)).map(|(x, away)| x + away * h).collect();
        let direct = |t: &f64| x.iter().zip(&weights).map(|(x, w)| w * reference::kernel(&kernel.to_string(), (t - x) / h)).sum::<f64>() / total / h;
        assert_within(&estimate.pdf(&targets).unwrap(), &targets.iter().map(direct).collect::<Vec<_>>(), 1e-11 / h);
        let curve = estimate.curve().unwrap();
        assert_within(&[reference::area(&curve.x, &curve.density)], &[1.0], 1e-3);
        assert!(curve.density.iter().all(|&density| density >= 0.0));
    }
}

fn every_setting() -> impl Iterator<Item = DensityOptions> {
    let bounds = [
        Bounds::new(0.0, 1.0),
        Bounds::new(0.0, f64::INFINITY),
        Bounds::new(f64::NEG_INFINITY, 1.0),
    ];
    let bounded = [Boundary::Reflect, Boundary::Linear, Boundary::Transform]
        .into_iter()
        .flat_map(move |boundary| bounds.map(|bounds| (bounds, boundary)));
    let all = bounded.chain([
        (Bounds::None, Boundary::Reflect),
        (Bounds::Data, Boundary::Reflect),
        (Bounds::Data, Boundary::Linear),
    ]);
    all.flat_map(|(bounds, boundary)| {
        KERNELS.map(|kernel| {
            DensityOptions::default().kernel(kernel).bounds(bounds).boundary(boundary)
        })
    })
}

#[test]
fn density_distribution_quantiles_and_logarithm_agree() {
    let x: Vec<f64> = Shape::Uniform.values(60, 1).iter().map(|x| x * x).collect();
    for options in every_setting().flat_map(|options| [options.clone(), options.adjust(5.0)]) {
        let estimate = estimate(&x, options.clone());
        assert_within(&[estimate.curve().unwrap().area()], &[1.0], 1e-3);
        let shares = [0.001, 0.2, 0.5, 0.7, 0.999];
        let quantiles = estimate.quantiles(&shares).unwrap();
        assert_within(&estimate.cdf(&quantiles).unwrap(), &shares, 1e-9);
        assert_eq!(estimate.cdf(&[-1e300, 1e300]).unwrap(), [0.0, 1.0], "{options:?}");

        let middle: Vec<f64> = (0..=20_000)
            .map(|k| quantiles[1] + (quantiles[3] - quantiles[1]) * f64::from(k) / 20_000.0)
            .collect();
        assert_within(&[reference::area(&middle, &estimate.pdf(&middle).unwrap())], &[0.5], 1e-4);
        let logs: Vec<f64> =
            estimate.log_pdf(&quantiles).unwrap().into_iter().map(f64::exp).collect();
        assert_relative(&logs, &estimate.pdf(&quantiles).unwrap(), 1e-7);
    }
}

#[test]
fn the_logarithm_is_continuous_where_direct_sums_take_over() {
    for (bounds, boundary) in [
        (Bounds::new(0.0, 1.0), Boundary::Reflect),
        (Bounds::new(0.0, 1.0), Boundary::Linear),
        (Bounds::Data, Boundary::Reflect),
    ] {
        let estimate = estimate(
            &[0.21, 0.3, 0.8],
            DensityOptions::default()
                .bandwidth(Rule::Fixed(0.04))
                .bounds(bounds)
                .boundary(boundary),
        );
        let points: Vec<f64> = (0..=200).map(|k| f64::from(k) / 200.0).collect();
        for (log, density) in
            estimate.log_pdf(&points).unwrap().into_iter().zip(estimate.pdf(&points).unwrap())
        {
            assert_within(&[log.exp()], &[density], 1e-9);
        }
    }
}

#[test]
fn the_linear_kernel_beats_reflection_on_a_slope() {
    // The exact quantiles of the exponential, so that only bias is left.
    let x: Vec<f64> = (0..4000).map(|i| -(1.0 - (f64::from(i) + 0.5) / 4000.0).ln()).collect();
    let options = DensityOptions::default()
        .bandwidth(Rule::Fixed(0.15))
        .bounds(Bounds::new(0.0, f64::INFINITY));
    let error = |boundary| {
        (estimate(&x, options.clone().boundary(boundary)).pdf(&[0.0]).unwrap()[0] - 1.0).abs()
    };
    assert!(
        error(Boundary::Reflect) > 0.1 && error(Boundary::Linear) < 0.015,
        "{}",
        error(Boundary::Linear)
    );
}

#[test]
fn a_transformation_is_the_plain_estimate_of_the_logarithms() {
    let x = fixtures::matrix("k_lognormal.csv").values;
    let logs: Vec<f64> = x.iter().map(|x| x.ln()).collect();
    let options = DensityOptions::default()
        .bounds(Bounds::new(0.0, f64::INFINITY))
        .boundary(Boundary::Transform);
    let found = estimate(&x, options.clone());
    assert_relative(
        &found.pdf(&[2.0, 0.0]).unwrap(),
        &[reference::density(&logs, found.bandwidth().value, 2f64.ln()) / 2.0, 0.0],
        1e-9,
    );
    assert_eq!(
        density_with(Sample::new(&[1.0, 0.0]).unwrap(), &options, &Control::default())
            .unwrap_err()
            .place(),
        &Place::Row(1)
    );
}

#[test]
fn modes_are_found_between_points_and_at_bounds() {
    let modes = |x: &[f64], h: f64, bounds| {
        estimate(x, DensityOptions::default().bandwidth(Rule::Fixed(h)).bounds(bounds))
            .modes()
            .unwrap()
    };
    let found = modes(&[-0.3, 0.4, 50.0, 1e6, 1e6, 1e6], 1.0, Bounds::None);
    assert_within(&found.iter().map(|mode| mode.x).collect::<Vec<_>>(), &[1e6, 0.05, 50.0], 1e-5);
    assert_within(&[modes(&[0.1, 0.2], 0.3, Bounds::new(0.0, 1.0))[0].x], &[0.0], 1e-5);
    assert_eq!(modes(&(0..50).map(f64::from).collect::<Vec<_>>(), 5.0, Bounds::Data), []);
}

#[test]
fn draws_follow_the_density_and_their_seed() {
    let estimate = estimate(&Shape::Blobs.values(100, 1), DensityOptions::default());
    let mut shares = estimate.cdf(&estimate.draw(20_000, 7).unwrap()).unwrap();
    shares.sort_by(f64::total_cmp);
    // Kolmogorov's bound at the 0.1% level.
    assert_within(
        &shares,
        &(0..20_000).map(|k| f64::from(k) / 20_000.0).collect::<Vec<_>>(),
        0.0138,
    );
    assert!(
        estimate.draw(3, 7) == estimate.draw(3, 7) && estimate.draw(3, 7) != estimate.draw(3, 8)
    );
}

#[test]
fn fits_match_scipy() {
    let sample = Sample::new(fixtures::matrix("h_base.csv").values).unwrap();
    let summary = |family| {
        Fit::new(&sample, family)
            .map(|fit| {
                [
                    fit.scale,
                    fit.pdf(0.01),
                    fit.quantile(0.001).unwrap(),
                    fit.quantile(0.95).unwrap(),
                ]
            })
            .unwrap()
    };
    assert_relative(
        &[Family::Normal, Family::Laplace, Family::StudentT].map(summary).concat(),
        &[
            0.0129298538,
            18.7515655,
            -0.042860228,
            0.0183637406,
            0.00914278727,
            13.3332328,
            -0.059722816,
            0.0181480695,
            0.0101792615,
            17.0222443,
            -0.0605781599,
            0.0178476316,
        ],
        1e-6,
    );
    let tied = Sample::new(fixtures::matrix("k_iqr0.csv").values).unwrap();
    assert_eq!(Fit::new(&tied, Family::StudentT).unwrap_err().kind(), ErrorKind::Degenerate);
}

#[test]
fn threads_do_not_change_a_bit() {
    let x = Shape::HeavyTailed.values(200_000, 1);
    let sample =
        Sample::weighted(&x, &Shape::Uniform.values(x.len(), 2), WeightKind::Relative).unwrap();
    for (kernel, rule) in
        [(Kernel::Gaussian, Rule::ImprovedSheatherJones), (Kernel::Biweight, Rule::Silverman)]
    {
        assert_same_on_any_threads(|| {
            let estimate = density_with(
                &sample,
                &DensityOptions::default().kernel(kernel).bandwidth(rule),
                &Control::default(),
            )
            .unwrap();
            (
                estimate.curve().unwrap(),
                estimate.draw(9000, 1).unwrap(),
                estimate.log_pdf(&x[..5000]).unwrap(),
            )
        });
    }
}
