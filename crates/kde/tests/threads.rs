//! Small densities stay on the calling thread. The global pool is the process's, so this is the only test here.

use cairnstat_kde::*;
use cairnstat_testkit::generate::Shape;

#[test]
fn a_small_density_does_not_start_the_global_pool() {
    for shape in [Shape::Gaussian, Shape::HeavyTailed, Shape::Counts] {
        let sample = Sample::new(shape.values(2000, 1)).unwrap();
        let plain = DensityOptions::default();
        for options in [
            plain.clone(),
            plain.clone().bandwidth(Rule::ImprovedSheatherJones),
            plain.clone().bandwidth(Rule::CrossValidation),
            plain.clone().kernel(Kernel::Epanechnikov),
            plain.bounds(Bounds::Data).boundary(Boundary::Linear),
        ] {
            let estimate = density_with(&sample, &options, &Control::default()).unwrap();
            let curve = estimate.curve().unwrap();
            estimate.log_pdf(&curve.x).unwrap();
            estimate.quantiles(&[0.5]).unwrap();
            estimate.modes().unwrap();
        }
    }
    assert!(rayon::ThreadPoolBuilder::new().build_global().is_ok(), "the pool had been started");
}
