//! What the checked types accept, mend and refuse.

use cairnstat_linalg_core::faer::{Mat, MatRef};
use cairnstat_linalg_core::{
    Correlations, Covariance, Distances, ErrorKind, Metric, Place, Points, parallel, stats,
    triangle,
};
use cairnstat_testkit::generate::Shape;
use cairnstat_testkit::reference::{density::spread, distance};
use cairnstat_testkit::{assert_relative, assert_same_on_any_threads, assert_within};

#[test]
fn bad_points_are_named() {
    assert!(Points::new(vec![], 2).unwrap_err().to_string().contains("no rows"));
    assert_eq!(Points::new(vec![1.0; 5], 2).unwrap_err().kind(), ErrorKind::Shape);
    assert_eq!(Points::new(vec![1.0; 5], 0).unwrap_err().kind(), ErrorKind::Shape);
    assert_eq!(
        Points::from_rows(&[vec![1.0, 2.0], vec![3.0]]).unwrap_err().place(),
        &Place::Row(1)
    );
    assert_eq!(
        Points::new(vec![1.0, 2.0, f64::NAN, 4.0], 2).unwrap_err().place(),
        &Place::Cell(1, 0)
    );
    assert!(serde_json::from_str::<Points>("[[1, 2], [3]]").is_err());
}

#[test]
fn the_first_value_that_is_not_finite_is_found_anywhere() {
    for len in (1..20).chain([600_001]) {
        let values = Shape::Gaussian.values(len, 1);
        let (low, high) = (
            values.iter().copied().fold(f64::MAX, f64::min),
            values.iter().copied().fold(f64::MIN, f64::max),
        );
        assert_eq!(stats::finite_range(&values), Ok((low, high)));
        for (at, bad) in [(0, f64::NAN), (len / 2, f64::INFINITY), (len - 1, f64::NEG_INFINITY)] {
            let mut values = values.clone();
            values[at] = bad;
            assert_eq!(stats::finite_range(&values), Err(at));
        }
    }
}

#[test]
fn matrices_are_borrowed_where_their_layout_allows() {
    let values = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0];
    let by_rows = MatRef::from_row_major_slice(&values, 3, 2);
    assert_eq!(Points::from_mat(by_rows).unwrap().values().as_ptr(), values.as_ptr());
    assert_eq!(
        Points::from_mat(by_rows.transpose()).unwrap().values(),
        [1.0, 3.0, 5.0, 2.0, 4.0, 6.0]
    );
    assert_eq!(Points::from_mat(by_rows.get(.., 1..)).unwrap().values(), [2.0, 4.0, 6.0]);
    assert_eq!(Points::from_mat(by_rows.reverse_rows()).unwrap().row(0), [5.0, 6.0]);
    assert!(Points::from_mat(Mat::zeros(0, 2).as_ref()).is_err());

    let array = ndarray::ArrayView2::from_shape((3, 2), &values).unwrap();
    assert_eq!(Points::from_ndarray(array).unwrap().values().as_ptr(), values.as_ptr());
    assert_eq!(Points::from_ndarray(array.t()).unwrap().row(0), [1.0, 3.0, 5.0]);
}

#[test]
fn bad_distances_name_their_pair() {
    assert_eq!(Distances::condensed(&[1.0, 2.0]).unwrap_err().kind(), ErrorKind::Shape);
    for bad in [-1.0, f64::INFINITY, f64::NAN] {
        let error = Distances::condensed(vec![1.0, 2.0, 3.0, 4.0, bad, 6.0]).unwrap_err();
        assert_eq!(error.place(), &Place::Pair(1, 3));
    }
}

#[test]
fn square_distances_forgive_rounding_and_nothing_else() {
    let condensed = distance::condensed("euclidean", &Shape::Blobs.points(150, 2, 1), 2);
    let from = |matrix: &[Vec<f64>]| Distances::from_square(&Points::from_rows(matrix).unwrap());
    let mut matrix = distance::square(&condensed);
    matrix[3][100] = matrix[3][100].next_up();
    assert_relative(from(&matrix).unwrap().values(), &condensed, 1e-15);
    matrix[5][2] += 0.1;
    matrix[140][70] += 0.2;
    assert_eq!(from(&matrix).unwrap_err().place(), &Place::Pair(70, 140));
    matrix[4][4] = 1.0;
    assert!(from(&matrix).unwrap_err().to_string().contains("similarities"));
    assert_eq!(from(&matrix[1..]).unwrap_err().kind(), ErrorKind::Shape);
}

#[test]
fn a_matrix_that_cannot_fit_is_refused_with_its_size() {
    let points = Points::new(vec![0.0; 4_000_000], 1).unwrap();
    let error = Distances::from_points(&points, Metric::Euclidean).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::TooLarge);
    assert!(error.to_string().contains("63999984000000 bytes"), "{error}");
}

#[test]
fn sample_covariance_matches_its_definition() {
    let points = Points::new(Shape::Blobs.points(200, 210, 1), 210).unwrap();
    let covariance = Covariance::of_columns(&points).unwrap();
    let column = |j| points.column(j).collect::<Vec<_>>();
    for (i, j) in [(0, 1), (200, 3), (95, 96), (209, 208), (7, 7)] {
        let rho = 1.0 - distance::between("correlation", &column(i), &column(j));
        assert_within(&[covariance.correlations().as_mat()[(i, j)]], &[rho], 1e-14);
        assert_relative(&[covariance.deviations()[i]], &[spread(&column(i)).0], 1e-14);
    }
    assert_same_on_any_threads(|| Covariance::of_columns(&points).unwrap());
}

#[test]
fn impossible_correlations_are_named() {
    let with = |rho: f64| Correlations::new(&Points::from_rows(&[[1.0, rho], [rho, 1.0]]).unwrap());
    assert_eq!(with(1.0 + 4e-16).unwrap().distances().unwrap().values(), [0.0]);
    assert_eq!(with(1.5).unwrap_err().place(), &Place::Pair(0, 1));
}

#[test]
fn covariances_are_right_in_blocks_and_whole() {
    // Up to 128 columns the rows go in blocks of 16,384 values, and in pieces of several.
    for (n, dims) in [(3, 2), (90_000, 3), (300, 128), (300, 129), (20, 200)] {
        let values = Shape::Skewed.points(n, dims, 1);
        let mean = |j: usize| values.iter().skip(j).step_by(dims).sum::<f64>() / n as f64;
        let means: Vec<f64> = (0..dims).map(mean).collect();
        let entry = |at: usize| {
            let (i, j) = (at / dims, at % dims);
            values.chunks(dims).map(|row| (row[i] - means[i]) * (row[j] - means[j])).sum::<f64>()
                / (n - 1) as f64
        };
        let covariance = || Covariance::of_columns(&Points::new(&values, dims).unwrap()).unwrap();
        assert_within(
            covariance().to_points().unwrap().values(),
            &Vec::from_iter((0..dims * dims).map(entry)),
            1e-11,
        );
        cairnstat_testkit::assert_same_on_any_threads(covariance);
    }
}

#[test]
fn a_triangle_unfolds_and_folds_across_tiles() {
    // The largest is unfolded on threads.
    for n in [1, 2, 5, 63, 64, 65, 131, 370] {
        let condensed = Shape::Uniform.values(n * (n - 1) / 2, 1);
        let expected = distance::square(&condensed).concat();
        let mut in_odd_bands = vec![0.0; n * n];
        for (band, rows) in in_odd_bands.chunks_mut(7 * n).zip(parallel::ranges(n, 7)) {
            triangle::unfold(n, &condensed, rows, band, n, |d| d);
        }
        assert_eq!(in_odd_bands, expected);

        let square = Distances::condensed(&condensed).unwrap().to_square().unwrap();
        assert_eq!(square.values(), expected);
        assert_eq!(Distances::from_square(&square).unwrap().values(), condensed);
    }
}

#[test]
fn a_clone_copies_distances_only_if_they_are_owned() {
    // The larger is mapped, and the smaller on the heap.
    for n in [4, 1100] {
        let owned = Distances::from_fn(n, |i, j| (i * n + j) as f64).unwrap();
        let copy = owned.clone();
        assert!(copy.values() == owned.values() && !copy.is_borrowed());
        assert_ne!(copy.values().as_ptr(), owned.values().as_ptr());
        assert_eq!(Distances::from(&owned).clone().values().as_ptr(), owned.values().as_ptr());
    }
}

#[test]
fn f32_points_are_widened_exactly_in_any_layout_and_checked() {
    let mut values = [0.1, f32::MAX, -3.0, 1e-45, 5.0, 6.0];
    let wide = values.map(f64::from);
    let by_rows = Points::new(&wide, 2).unwrap();
    let transposed = Points::from_mat(by_rows.as_mat().transpose()).unwrap();
    assert_eq!(Points::from_f32(&values, 2).unwrap(), by_rows);
    assert_eq!(Points::from_f32(values.to_vec(), 2).unwrap(), by_rows);

    let matrix = MatRef::from_row_major_slice(&values, 3, 2);
    assert_eq!(Points::from_mat_f32(matrix).unwrap(), by_rows);
    assert_eq!(Points::from_mat_f32(matrix.transpose()).unwrap(), transposed);
    let array = ndarray::ArrayView2::from_shape((3, 2), &values).unwrap();
    assert_eq!(Points::from_ndarray_f32(array).unwrap(), by_rows);
    assert_eq!(Points::from_ndarray_f32(array.t()).unwrap(), transposed);

    assert_eq!(Points::from_f32(&values, 4).unwrap_err().kind(), ErrorKind::Shape);
    values[3] = f32::NAN;
    assert_eq!(Points::from_f32(&values, 2).unwrap_err().place(), &Place::Cell(1, 1));
}
