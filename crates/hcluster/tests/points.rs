//! Linkage straight from points, against linkage from their distances.

use cairnstat_hcluster::*;
use cairnstat_linalg_core::simd;
use cairnstat_testkit::generate::{self, Shape};
use cairnstat_testkit::reference::{distance, linkage::assert_replays};
use cairnstat_testkit::{assert_relative, assert_same_on_any_threads, assert_within, scaled};

const GEOMETRIC_OR_SINGLE: [Method; 4] =
    [Method::Single, Method::Ward, Method::Centroid, Method::Median];

fn tree(values: &[f64], dims: usize, method: Method) -> Tree {
    linkage_from_points(&Points::new(values, dims).unwrap(), Metric::Euclidean, method).unwrap()
}

fn heights(tree: &Tree) -> Vec<f64> {
    tree.merges().iter().map(|merge| merge.height).collect()
}

#[test]
fn every_shape_replays_with_either_index_at_every_level() {
    // Up to 180 points go through their matrix. Above that, they use a k-d tree where it prunes.
    for shape in Shape::ALL {
        for (n, dims) in [(180, 2), (181, 1), (230, 2), (260, 3), (257, 4), (230, 21)] {
            let values = shape.points(n, dims, 1);
            let (points, condensed) = (
                Points::new(&values, dims).unwrap(),
                distance::condensed("euclidean", &values, dims),
            );
            for (method, level) in GEOMETRIC_OR_SINGLE
                .into_iter()
                .flat_map(|method| simd::levels().into_iter().map(move |level| (method, level)))
            {
                let tree = linkage_from_points_with(
                    &points,
                    Metric::Euclidean,
                    method,
                    &Control::default().at_level(level),
                )
                .unwrap();
                assert_replays(&method.to_string(), &condensed, &tree.to_matrix());
            }
        }
    }
}

#[test]
fn large_inputs_match_their_matrix_on_any_threads() {
    // Complete, average and weighted linkage take the whole matrix of up to 1,000 rows.
    for (shape, n, dims) in [
        (Shape::Blobs, 3000, 2),
        (Shape::Laplace, 1000, 3),
        (Shape::Laplace, 1001, 3),
        (Shape::HeavyTailed, 1000, 4),
        (Shape::Blobs, 2500, 4),
        (Shape::Gaussian, 1200, 40),
    ] {
        let values = shape.points(n, dims, 1);
        let distances =
            Distances::from_points(&Points::new(&values, dims).unwrap(), Metric::Euclidean)
                .unwrap();
        for method in Method::ALL {
            let (direct, from_matrix) =
                (tree(&values, dims, method), linkage(&distances, method).unwrap());
            assert_relative(&heights(&direct), &heights(&from_matrix), 1e-9);
            assert_eq!(direct.order(), from_matrix.order());
        }
    }
    for (n, dims) in [(9000, 2), (1500, 12)] {
        let tied: Vec<f64> = Shape::Gaussian
            .points(n, dims, 1)
            .iter()
            .map(|x| (x * 40.0 / dims as f64).round())
            .collect();
        assert_same_on_any_threads(|| Method::ALL.map(|method| tree(&tied, dims, method)));
    }
}

#[test]
fn groups_far_apart_and_any_units_keep_their_digits() {
    for dims in [2, 9] {
        let near: Vec<f64> =
            Shape::Gaussian.points(600, dims, 1).iter().map(|x| (x * 1e6).round()).collect();
        let both: Vec<f64> = near.iter().copied().chain(near.iter().map(|x| x + 1.7e15)).collect();
        for method in Method::ALL {
            let sorted = |tree: Tree| {
                let mut heights = heights(&tree);
                heights.sort_by(f64::total_cmp);
                heights
            };
            let alone = sorted(tree(&near, dims, method));
            let doubled: Vec<f64> = alone.iter().flat_map(|&height| [height; 2]).collect();
            assert_relative(&sorted(tree(&both, dims, method))[..1198], &doubled, 1e-12);
            for factor in [1e-200, 1e200] {
                assert_relative(
                    &sorted(tree(&scaled(&near, factor), dims, method)),
                    &scaled(&alone, factor),
                    1e-11,
                );
            }
        }
    }
}

#[test]
fn equal_points_merge_at_zero() {
    for (method, dims) in Method::ALL.into_iter().flat_map(|method| [(method, 2), (method, 8)]) {
        assert_eq!(heights(&tree(&vec![0.1; 1100 * dims], dims, method)), [0.0; 1099]);
    }
}

#[test]
fn single_linkage_under_other_metrics_needs_no_matrix() {
    let values = Shape::Tied.points(700, 9, 1);
    for metric in [Metric::Manhattan, Metric::Cosine, Metric::Jaccard] {
        let tree =
            linkage_from_points(&Points::new(&values, 9).unwrap(), metric, Method::Single).unwrap();
        let distances = Distances::from_points(&Points::new(&values, 9).unwrap(), metric).unwrap();
        assert_replays("single", distances.values(), &tree.to_matrix());
    }
}

#[test]
fn a_chain_of_a_hundred_thousand_needs_no_recursion() {
    let values: Vec<f64> = (0..100_000).map(|i| f64::from(i) * f64::from(i + 1) / 2.0).collect();
    let chain = tree(&values, 1, Method::Single);
    assert!(heights(&chain).into_iter().eq((1..100_000).map(f64::from)));
    assert_eq!(
        (chain.cut(2).unwrap()[99_999], chain.cut_at(5.0).unwrap()[6], chain.order()[0]),
        (1, 1, 99_999)
    );
    assert_eq!(chain.to_newick(&vec!["a"; 100_000]).unwrap().matches('(').count(), 99_999);
    assert_eq!(
        serde_json::from_str::<Tree>(&serde_json::to_string(&chain).unwrap()).unwrap(),
        chain.clone()
    );
}

#[test]
fn thirty_thousand_points_in_the_plane_need_no_matrix() {
    let values = Shape::Uniform.points(30_000, 2, 1);
    for method in [Method::Single, Method::Complete, Method::Ward, Method::Median] {
        assert_eq!(tree(&values, 2, method).n(), 30_000);
    }
}

#[test]
fn f32_rows_are_not_widened_and_give_the_tree_of_their_values() {
    let narrow = generate::embeddings(1100, 24, 1);
    let wide = Points::new(Vec::from_iter(narrow.iter().map(|&x| f64::from(x))), 24).unwrap();
    let points = Points::from_f32(&narrow, 24).unwrap();
    for (metric, method) in [
        (Metric::Cosine, Method::Average),
        (Metric::Correlation, Method::Weighted),
        (Metric::Spearman, Method::Average),
        (Metric::Cosine, Method::Single),
        (Metric::Euclidean, Method::Ward),
        (Metric::SEuclidean, Method::Complete),
    ] {
        let tree = linkage_from_points(&points, metric, method).unwrap();
        let expected = linkage(Distances::from_points(&wide, metric).unwrap(), method).unwrap();
        assert_relative(&heights(&tree), &heights(&expected), 1e-13);
        // Ranks give ties.
        assert!(tree.order() == expected.order() || metric == Metric::Spearman);
        tree.suggest((&points, metric)).unwrap();
        tree.cophenetic_correlation((&points, metric)).unwrap();
    }
    assert!(!points.stored().was_widened());
    assert_eq!(points.row(7), wide.row(7));
    assert!(points.stored().was_widened());
}

#[test]
fn a_tree_is_judged_from_points_as_from_their_matrix_at_every_level() {
    // Sorted rows give a deep tree, and centroid linkage one with inversions.
    for (shape, n, metric, method) in [
        (Shape::Blobs, 1100, Metric::Euclidean, Method::Centroid),
        (Shape::Sorted, 300, Metric::Manhattan, Method::Single),
        (Shape::Duplicated, 300, Metric::Cosine, Method::Average),
        (Shape::Skewed, 300, Metric::Correlation, Method::Complete),
        (Shape::Counts, 3, Metric::Jaccard, Method::Average),
    ] {
        let points = Points::new(shape.points(n, 9, 1), 9).unwrap();
        let distances = Distances::from_points(&points, metric).unwrap();
        let tree = linkage(&distances, method).unwrap();
        let clusters = tree.cut(n / 2 + 1).unwrap();
        let judge = |pairs: Pairs, control: &Control| {
            let mut scores = tree.suggest_with(pairs, control).unwrap().mean_silhouettes;
            scores.extend(silhouettes_with(pairs, &clusters, control).unwrap());
            scores.push(tree.cophenetic_correlation_with(pairs, control).unwrap().unwrap());
            scores
        };
        let expected = judge((&distances).into(), &Control::default());
        for control in simd::levels().into_iter().map(|level| Control::default().at_level(level)) {
            assert_within(&judge((&points, metric).into(), &control), &expected, 1e-11);
        }
        assert_same_on_any_threads(|| judge((&points, metric).into(), &Control::default()));
    }
}

#[test]
fn single_linkage_is_right_on_both_sides_of_prims_limit_at_every_level() {
    for (shape, (n, dims)) in Shape::ALL
        .into_iter()
        .flat_map(|shape| [(790, 2), (791, 2), (668, 63), (670, 63)].map(|size| (shape, size)))
    {
        let points = Points::new(shape.points(n, dims, 1), dims).unwrap();
        let expected =
            linkage(Distances::from_points(&points, Metric::Euclidean).unwrap(), Method::Single)
                .unwrap();
        for control in simd::levels().into_iter().map(|level| Control::default().at_level(level)) {
            let found =
                linkage_from_points_with(&points, Metric::Euclidean, Method::Single, &control)
                    .unwrap();
            assert_relative(
                found.cophenetic().unwrap().values(),
                expected.cophenetic().unwrap().values(),
                1e-12,
            );
        }
    }
}

#[test]
fn far_groups_and_near_twins_match_their_matrix_at_every_level() {
    let moved = |centres: Vec<f64>, n: usize, dims: usize, spread: f64| -> Vec<f64> {
        let noise = Shape::Gaussian.points(n, dims, 2);
        noise.iter().zip(centres.iter().cycle()).map(|(x, centre)| centre + spread * x).collect()
    };
    for (values, dims) in [
        (moved(scaled(&Shape::Gaussian.points(4, 10, 1), 1e6), 900, 10, 1.0), 10),
        (moved(Shape::Gaussian.points(1100, 24, 1), 2200, 24, 1e-6), 24),
    ] {
        let points = Points::new(values, dims).unwrap();
        let distances = Distances::from_points(&points, Metric::Euclidean).unwrap();
        for method in Method::ALL {
            let expected = linkage(&distances, method).unwrap();
            for control in
                simd::levels().into_iter().map(|level| Control::default().at_level(level))
            {
                let found =
                    linkage_from_points_with(&points, Metric::Euclidean, method, &control).unwrap();
                assert_relative(&heights(&found), &heights(&expected), 1e-9);
                assert_eq!(found.order(), expected.order());
            }
        }
    }
}
