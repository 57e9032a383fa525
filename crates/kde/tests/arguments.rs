//! Arrays as arguments, and the names by which errors call arguments.

use cairnstat_kde::multivariate::{self, Points};
use cairnstat_kde::ndarray::{array, s};
use cairnstat_kde::*;

#[test]
fn a_view_of_any_stride_is_a_sample_and_a_contiguous_one_is_borrowed() {
    let array = array![1.0, 2.0, 4.0, 8.0];
    assert_eq!(Sample::from_ndarray(array.view()).unwrap().values().as_ptr(), array.as_ptr());
    assert_eq!(Sample::from_ndarray(array.slice(s![..;2])).unwrap().values(), [1.0, 4.0]);
    assert_eq!(
        Sample::from_ndarray(array.slice(s![..;-1])).unwrap().values(),
        [8.0, 4.0, 2.0, 1.0]
    );
    assert_eq!(Sample::from_ndarray(array.slice(s![..0])).unwrap_err().kind(), ErrorKind::Shape);
}

#[test]
fn f32_values_are_widened_exactly_and_checked() {
    let array = array![f32::NAN, 0.1, 3.0];
    let sample = Sample::from_ndarray_f32(array.slice(s![1..;-1])).unwrap();
    assert_eq!(sample.values(), [3.0, f64::from(0.1f32)]);
    let error = Sample::from_ndarray_f32(array.slice(s![..;-1])).unwrap_err();
    assert_eq!(error.place(), &Place::Row(2));
}

#[test]
fn a_transposed_array_gives_the_density_of_its_rows() {
    let columns = array![[0.0, 1.0, 2.0], [0.0, 2.0, 1.5]];
    let rows = Points::from_rows(&[[0.0, 0.0], [1.0, 2.0], [2.0, 1.5]]).unwrap();
    let pdf = |points: &Points| multivariate::density(points).unwrap().pdf(&rows).unwrap();
    assert_eq!(pdf(&Points::from_ndarray(columns.t()).unwrap()), pdf(&rows));
}

#[test]
fn an_error_names_the_argument_at_fault() {
    let values = [0.0, 0.0, 1.0, 2.0, 2.0, 1.5];
    let sample = Sample::new(&values).unwrap();
    let estimate = density(&sample).unwrap();
    let joint = multivariate::density(&Points::new(&values, 2).unwrap()).unwrap();
    let mut summary = Summary::default();
    summary.add(&values).unwrap();
    for (outcome, argument) in [
        (estimate.pdf(&[f64::NAN]).map(drop), "points"),
        (estimate.quantiles(&[1.0]).map(drop), "shares"),
        (GaussTransform::new(&sample, 1.0).unwrap().at(&[f64::NAN]).map(drop), "targets"),
        (Fit::new(&sample, Family::Normal).unwrap().quantile(f64::NAN).map(drop), "share"),
        (summary.fit(Family::StudentT).map(drop), "family"),
        (joint.pdf(&Points::new(&values, 3).unwrap()).map(drop), "points"),
        (joint.grid([1, 9]).map(drop), "size"),
        (joint.levels(&[0.0]).map(drop), "shares"),
    ] {
        assert_eq!(outcome.unwrap_err().place(), &Place::Setting(argument));
    }
}
