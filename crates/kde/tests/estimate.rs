//! Densities, curves and reflection.

use cairnstat_kde::{
    Bounds, Control, Curve, DensityOptions, DensityWarning, Estimate, Rule, Sample, density,
    density_with,
};
use cairnstat_testkit::assert_within;
use cairnstat_testkit::generate::Shape;
use cairnstat_testkit::reference::density as reference;

fn estimate(x: &[f64], h: f64, bounds: Bounds) -> Estimate<'static> {
    let options = DensityOptions::default().bandwidth(Rule::Fixed(h)).bounds(bounds);
    density_with(Sample::new(x.to_vec()).unwrap(), &options, &Control::default()).unwrap()
}

#[test]
fn the_default_curve_is_the_direct_sum_and_has_area_one() {
    for shape in Shape::ALL {
        for outlier in [0.0, 1e6] {
            let x: Vec<f64> = shape.values(300, 1).into_iter().chain([outlier]).collect();
            let estimate = density(Sample::new(&x).unwrap()).unwrap();
            let (curve, h) = (estimate.curve().unwrap(), estimate.bandwidth().value);
            let exact: Vec<f64> = curve.x.iter().map(|&t| reference::density(&x, h, t)).collect();
            assert_within(&curve.density, &exact, 1e-11 / h);
            assert_within(&[reference::area(&curve.x, &curve.density)], &[1.0], 1e-3);
            assert!(curve.warnings.is_empty() && curve.x.is_sorted() && curve.x.len() < 10_000);
        }
    }
}

#[test]
fn bounds_from_evenly_spaced_data_give_a_flat_density() {
    let x: Vec<f64> = (1..=100).map(f64::from).collect();
    for h in [1.0, 7.0, 150.0, 296.0, 298.0, 1e9] {
        let curve = estimate(&x, h, Bounds::Data).even_curve(200).unwrap();
        assert_eq!((curve.x[0], curve.x[199]), (1.0, 100.0));
        assert_within(&curve.density, &[1.0 / 99.0; 200], 1e-8);
    }
}

#[test]
fn reflection_equals_mirroring_the_data() {
    let x = Shape::Uniform.values(40, 1);
    let targets = [0.0, 0.01, 0.5, 0.97, 1.0];
    for h in [0.03, 0.4, 2.9] {
        let mirrored: Vec<f64> = (-20..=20)
            .flat_map(|k| x.iter().flat_map(move |x| [f64::from(2 * k) + x, f64::from(2 * k) - x]))
            .collect();
        let exact = targets.map(|t| 82.0 * reference::density(&mirrored, h, t));
        assert_within(&estimate(&x, h, Bounds::new(0.0, 1.0)).pdf(&targets).unwrap(), &exact, 1e-9);

        let exact =
            targets.map(|t| reference::density(&x, h, t) + reference::density(&x, h, 2.0 - t));
        let one_sided = estimate(&x, h, Bounds::new(f64::NEG_INFINITY, 1.0));
        assert_within(&one_sided.pdf(&targets).unwrap(), &exact, 1e-9);
        assert_eq!(one_sided.pdf(&[1.001]).unwrap(), [0.0]);
    }
}

#[test]
fn a_distant_bound_keeps_the_area() {
    let curve =
        estimate(&Shape::Gaussian.values(50, 1), 0.3, Bounds::new(-1e7, 1e9)).curve().unwrap();
    assert_within(&[curve.area()], &[1.0], 1e-3);
}

#[test]
fn too_few_points_are_reported() {
    let curve = estimate(&[0.0, 1.0, 1000.0], 0.1, Bounds::None).even_curve(100).unwrap();
    assert!(matches!(curve.warnings[..], [DensityWarning::CoarseCurve { .. }]));
    let mut stored = serde_json::to_value(&curve).unwrap();
    assert_eq!(serde_json::from_value::<Curve>(stored.clone()).unwrap(), curve);
    stored["density"][3] = (-1.0).into();
    assert!(serde_json::from_value::<Curve>(stored).is_err());
}

#[test]
fn prices_become_standardised_log_returns() {
    let prices = [1.0, 2.0, 8.0, 8.0];
    let returns = Sample::new(&prices).unwrap().log_returns().unwrap();
    assert_within(returns.standardized().unwrap().values(), &[0.0, 1.0, -1.0], 1e-15);
    assert!(
        Sample::new(&[1.0, 0.0])
            .unwrap()
            .log_returns()
            .unwrap_err()
            .to_string()
            .starts_with("row 1")
    );
}
