//! Linkage from distances, replayed merge by merge.

use std::sync::atomic::AtomicBool;

use cairnstat_hcluster::{Control, Distances, ErrorKind, Method, linkage, linkage_with};
use cairnstat_linalg_core::simd;
use cairnstat_testkit::generate::Shape;
use cairnstat_testkit::reference::{distance, linkage::assert_replays};
use cairnstat_testkit::{assert_same_on_any_threads, seeded};
use proptest::prelude::*;

fn check(condensed: &[f64], method: Method, control: &Control) {
    let borrowed = linkage_with(Distances::condensed(condensed).unwrap(), method, control).unwrap();
    assert_replays(&method.to_string(), condensed, &borrowed.to_matrix());
    let owned =
        linkage_with(Distances::condensed(condensed.to_vec()).unwrap(), method, control).unwrap();
    assert_eq!(owned, borrowed, "{method}: owning the distances changed the tree");
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn arbitrary_tied_distances_replay(n in 1..40usize, values in prop::collection::vec(0..4u8, 780)) {
        let condensed: Vec<f64> = values[..n * (n - 1) / 2].iter().map(|&value| value.into()).collect();
        Method::ALL.into_iter().for_each(|method| check(&condensed, method, &Control::default()));
    }
}

#[test]
fn every_shape_replays_at_every_level() {
    // Single linkage starts its rounds above 200 objects.
    for (shape, n) in Shape::ALL.into_iter().flat_map(|shape| [(shape, 65), (shape, 203)]) {
        let condensed = distance::condensed("euclidean", &shape.points(n, 3, 1), 3);
        for level in simd::levels() {
            Method::ALL
                .into_iter()
                .for_each(|method| check(&condensed, method, &Control::default().at_level(level)));
        }
    }
}

#[test]
fn more_clusters_than_pooled_rows_replay() {
    // Twins merge first, which leaves more merged clusters alive than owned distances keep rows for.
    let centres = Shape::Gaussian.points(350, 30, 1);
    let noise = Shape::Gaussian.points(700, 30, 2);
    let twins: Vec<f64> =
        centres.iter().cycle().zip(noise).map(|(centre, noise)| centre + 0.01 * noise).collect();
    for (points, dims) in
        [(twins, 30), (Shape::Sorted.values(700, 1), 1), (Shape::Tied.points(700, 5, 1), 5)]
    {
        let condensed = distance::condensed("euclidean", &points, dims);
        Method::ALL.into_iter().for_each(|method| check(&condensed, method, &Control::default()));
    }
}

#[test]
fn several_rounds_of_single_linkage_replay() {
    // Nested pairs: each round only halves the groups.
    let nested: Vec<f64> = (0..1024)
        .map(|i: i32| (0..10).map(|bit| f64::from((i * 77) >> bit & 1) * 3f64.powi(bit)).sum())
        .collect();
    check(&distance::condensed("manhattan", &nested, 1), Method::Single, &Control::default());
}

#[test]
fn threads_do_not_change_a_bit() {
    // Enough objects for two threads to share the reading of a column.
    let condensed = distance::condensed("manhattan", &Shape::Tied.points(2600, 6, 1), 6);
    let distances = Distances::condensed(&condensed).unwrap();
    assert_same_on_any_threads(|| Method::ALL.map(|method| linkage(&distances, method).unwrap()));
}

#[test]
fn a_cancelled_call_stops() {
    let stop = AtomicBool::new(true);
    let distances = Distances::condensed(vec![1.0; 45]).unwrap();
    for method in Method::ALL {
        let error =
            linkage_with(&distances, method, &Control::default().cancel_on(&stop)).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Cancelled);
    }
}
