//! Linkage from distances, replayed merge by merge.

use std::sync::atomic::{AtomicBool, Ordering};

use cairnstat_hcluster::{
    Control, Distances, ErrorKind, Method, Progress, Tree, linkage, linkage_in_place,
    linkage_in_place_with, linkage_with,
};
use cairnstat_linalg_core::simd;
use cairnstat_testkit::generate::Shape;
use cairnstat_testkit::reference::{distance, linkage::assert_replays};
use cairnstat_testkit::{assert_relative, assert_same_on_any_threads, seeded};
use proptest::prelude::*;

fn check(condensed: &[f64], method: Method, control: &Control) {
    let borrowed = linkage_with(Distances::condensed(condensed).unwrap(), method, control).unwrap();
    assert_replays(&method.to_string(), condensed, &borrowed.to_matrix());
    let owned =
        linkage_in_place_with(Distances::condensed(condensed.to_vec()).unwrap(), method, control)
            .unwrap();
    assert_eq!(owned, borrowed, "{method}: working in place changed the tree");
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn arbitrary_tied_distances_replay(n in 1..40usize, values in prop::collection::vec(0..4u8, 1080)) {
        let condensed: Vec<f64> = values[..n * (n - 1) / 2].iter().map(|&value| value.into()).collect();
        Method::ALL.into_iter().for_each(|method| check(&condensed, method, &Control::default()));
    }
}

#[test]
fn every_shape_replays_at_every_level() {
    // Up to 180 objects go in a square matrix. Single linkage starts its rounds above 200.
    for (shape, n) in
        Shape::ALL.into_iter().flat_map(|shape| [65, 180, 181, 203].map(|n| (shape, n)))
    {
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

const REDUCIBLE: [Method; 4] = [Method::Complete, Method::Average, Method::Weighted, Method::Ward];

/// The tree that `link` makes, and whether the matrix was contracted on the way.
fn observed(
    control: Control,
    link: impl FnOnce(&Control) -> cairnstat_hcluster::Result<Tree>,
) -> (Tree, bool) {
    let contracted = AtomicBool::new(false);
    let observer = |progress: Progress| {
        contracted.fetch_or(progress.stage == "the distances between clusters", Ordering::Relaxed);
    };
    let tree = link(&control.on_progress(&observer)).unwrap();
    (tree, contracted.into_inner())
}

#[test]
fn contraction_gives_the_chains_tree_at_every_level() {
    // The shape, objects and dimensions, and whether they are contracted. That starts at 1,200
    // objects, unless neighbours are seldom mutual or their lists prove too few merges.
    let cases = [
        (Shape::Blobs, 1199, 7, false),
        (Shape::Blobs, 1200, 7, true),
        (Shape::Uniform, 1200, 2, true),
        (Shape::Gaussian, 1200, 90, true),
        (Shape::HeavyTailed, 1200, 90, false),
        (Shape::Laplace, 1203, 5, true),
        (Shape::HeavyTailed, 1201, 4, true),
        (Shape::Tied, 1203, 7, true),
        (Shape::Duplicated, 1200, 2, true),
        (Shape::Sorted, 1200, 5, true),
        (Shape::Spiral, 1200, 90, true),
        (Shape::Counts, 1201, 4, true),
        (Shape::Skewed, 1203, 7, true),
        (Shape::Claw, 1200, 2, true),
    ];
    let levels = simd::levels();
    for (k, (shape, n, dims, contracts)) in cases.into_iter().enumerate() {
        let condensed = distance::condensed("euclidean", &shape.points(n, dims, 1), dims);
        let owned = Distances::condensed(condensed).unwrap();
        for (m, method) in REDUCIBLE.into_iter().enumerate() {
            let control = Control::default().at_level(levels[(k + m) % levels.len()]);
            let (tree, contracted) =
                observed(control, |control| linkage_with(&owned, method, control));
            assert_eq!(contracted, contracts, "{shape:?}, {n} objects, {method}");
            if matches!(shape, Shape::Tied | Shape::Counts) {
                assert_replays(&method.to_string(), owned.values(), &tree.to_matrix());
                continue;
            }
            let (chained, contracted) =
                observed(control, |control| linkage_in_place_with(owned.clone(), method, control));
            assert!(!contracted, "working in place must not contract");
            assert_relative(
                tree.cophenetic().unwrap().values(),
                chained.cophenetic().unwrap().values(),
                1e-11,
            );
        }
    }
}

#[test]
fn contraction_keeps_equal_distances_equal_in_any_units() {
    for unit in [1.0, 1e-200, 1e200] {
        let (near, far) = (0.1 * unit, 0.7 * unit);
        let distances =
            Distances::from_fn(1260, |i, j| if i % 180 == j % 180 { near } else { far }).unwrap();
        for method in REDUCIBLE {
            let (tree, contracted) =
                observed(Control::default(), |control| linkage_with(&distances, method, control));
            assert!(contracted, "{method}");
            assert!(tree.merges()[..1080].iter().all(|merge| merge.height == near), "{method}");
            assert!(
                method == Method::Ward
                    || tree.merges()[1080..].iter().all(|merge| merge.height == far),
                "{method}"
            );
        }
    }
}

#[test]
fn handing_over_tied_distances_gives_the_tree_that_lending_does() {
    let condensed = distance::condensed("manhattan", &Shape::Tied.points(1500, 6, 1), 6);
    let lent = Distances::condensed(&condensed).unwrap();
    for method in REDUCIBLE {
        let owned = Distances::condensed(condensed.clone()).unwrap();
        assert!(linkage(owned, method).unwrap() == linkage(&lent, method).unwrap(), "{method}");
    }
    assert!(linkage_in_place(lent, Method::Average).is_err());
}
