//! Inputs on which other tools go wrong. The cases that depend on files are the command line's tests.

use cairnstat_hcluster::*;
use cairnstat_testkit::fixtures::{self, expected};
use cairnstat_testkit::generate::Shape;
use cairnstat_testkit::reference::linkage::assert_replays;
use cairnstat_testkit::{assert_relative, assert_same_on_any_threads, scaled};

fn table(name: &str) -> Points<'static> {
    let matrix = fixtures::matrix(name);
    Points::new(matrix.values, matrix.columns).unwrap()
}

fn euclidean(points: &Points) -> Distances<'static> {
    Distances::from_points(points, Metric::Euclidean).unwrap()
}

fn count(clusters: Result<Vec<usize>>) -> usize {
    clusters.unwrap().into_iter().max().unwrap() + 1
}

#[test]
fn heights_are_in_the_units_of_the_data_at_any_offset() {
    let base = table("c_base.csv");
    let far = Points::new(base.values().iter().map(|x| x + 1.7e15).collect::<Vec<_>>(), 2).unwrap();
    let cases = [
        (table("c_offset.csv"), 1.0),
        (far, 1.0),
        (table("c_tiny.csv"), 1e-200),
        (table("c_huge.csv"), 1e200),
        (base.clone(), 1.0),
    ];
    for method in
        [Method::Single, Method::Complete, Method::Average, Method::Ward, Method::Centroid]
    {
        for (points, factor) in &cases {
            let mut exact = expected(&format!("/C01/linkage/{method}"));
            exact.iter_mut().skip(2).step_by(4).for_each(|height| *height *= factor);
            let distances =
                Distances::condensed(scaled(euclidean(&base).values(), *factor)).unwrap();
            for tree in [
                linkage_from_points(points, Metric::Euclidean, method),
                linkage(&distances, method),
            ] {
                assert_relative(tree.unwrap().to_matrix().as_flattened(), &exact, 1e-13);
            }
        }
    }
}

#[test]
fn cuts_through_inversions_give_the_count_and_whole_subtrees() {
    let tree = linkage(euclidean(&table("c_inversion.csv")), Method::Centroid).unwrap();
    assert_relative(tree.to_matrix().as_flattened(), &expected("/C06/centroid"), 1e-13);
    assert_eq!(tree.inversions(), [1, 3]);
    let cuts = [
        [0, 0, 0, 0, 0, 0],
        [0, 0, 0, 1, 1, 1],
        [0, 0, 0, 1, 1, 2],
        [0, 0, 0, 1, 2, 3],
        [0, 0, 1, 2, 3, 4],
        [0, 1, 2, 3, 4, 5],
    ];
    (1..=6).for_each(|k| assert_eq!(tree.cut(k).unwrap(), cuts[k - 1]));
    assert_eq!([9.5, 10.0, 11.5].map(|height| count(tree.cut_at(height))), [6, 4, 4]);
}

#[test]
fn cuts_through_ties_give_exactly_the_count() {
    let tree = linkage(euclidean(&table("c_ties.csv")), Method::Single).unwrap();
    (1..=8).for_each(|k| assert_eq!(count(tree.cut(k)), k));
    assert!(tree.cut(0).is_err() && tree.cut(9).is_err() && tree.cut_at(f64::NAN).is_err());
    assert_eq!(count(tree.cut_at(1.0)), 1);
}

#[test]
fn equal_distances_do_not_drift() {
    for method in
        [Method::Single, Method::Complete, Method::Average, Method::Weighted, Method::Ward]
    {
        let tree = linkage(Distances::condensed(vec![0.1; 990]).unwrap(), method).unwrap();
        assert!(tree.merges().iter().all(|merge| merge.height == 0.1), "{method}");
        assert_eq!(count(tree.cut_at(0.1)), 1);
    }
}

#[test]
fn a_shuffled_grid_replays() {
    for step in [1, 3, 5, 7] {
        let rows: Vec<[f64; 2]> =
            (0..16).map(|k| k * step % 16).map(|k| [f64::from(k / 4), f64::from(k % 4)]).collect();
        let distances = euclidean(&Points::from_rows(&rows).unwrap());
        assert_replays(
            "complete",
            distances.values(),
            &linkage(&distances, Method::Complete).unwrap().to_matrix(),
        );
        assert_same_on_any_threads(|| linkage(&distances, Method::Complete).unwrap());
    }
}

#[test]
fn angles_are_never_negative_and_a_constant_row_is_named() {
    let multiples: Vec<[f64; 3]> =
        Shape::Uniform.values(30, 1).iter().map(|k| [0.3 * k, 0.7 * k, 1.1 * k]).collect();
    let tree = linkage_from_points(
        &Points::from_rows(&multiples).unwrap(),
        Metric::Cosine,
        Method::Single,
    )
    .unwrap();
    assert!(tree.merges().iter().all(|merge| (0.0..1e-30).contains(&merge.height)));
    let with_constant = Points::from_rows(&[[1.0, 2.0, 4.0], [0.1, 0.1, 0.1]]).unwrap();
    assert_eq!(
        linkage_from_points(&with_constant, Metric::Correlation, Method::Average)
            .unwrap_err()
            .place(),
        &Place::Row(1)
    );
}

#[test]
fn the_cophenetic_correlation_is_the_same_at_any_scale() {
    let correlation = |values: Vec<f64>| {
        let distances = Distances::condensed(values).unwrap();
        linkage(&distances, Method::Average).unwrap().cophenetic_correlation(&distances).unwrap()
    };
    for factor in [1.0, 1e-100, 1e100, 1e200] {
        let found = correlation(scaled(euclidean(&table("c_base.csv")).values(), factor));
        assert_relative(&[found.unwrap()], &expected("/C19/average_cophenetic_correlation"), 1e-12);
    }
    assert_eq!(
        [correlation(vec![0.1; 45]), correlation(vec![3.0]), correlation(vec![])],
        [None; 3]
    );
}
