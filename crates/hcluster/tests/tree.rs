//! Orders, imports and stored trees.

use cairnstat_hcluster::faer::Mat;
use cairnstat_hcluster::*;
use cairnstat_linalg_core::{simd, triangle};
use cairnstat_testkit::generate::Shape;
use cairnstat_testkit::{assert_relative, assert_same_on_any_threads, assert_within, reference};

const PUBLISHED: [[f64; 4]; 10] = [
    [0., 9., 0.2, 2.],
    [5., 8., 0.24, 2.],
    [4., 10., 0.3, 2.],
    [2., 3., 0.31, 2.],
    [1., 11., 0.45, 3.],
    [6., 7., 0.56, 2.],
    [14., 15., 0.72, 5.],
    [13., 17., 0.88, 7.],
    [12., 16., 0.91, 4.],
    [18., 19., 1.12, 11.],
];

#[test]
fn the_published_tree_has_the_published_order() {
    let order = Tree::from_matrix(&PUBLISHED).unwrap().order();
    assert_eq!(order, [4, 10, 2, 3, 1, 0, 9, 5, 8, 6, 7]);

    let matrix = Mat::from_fn(11, 11, |i, j| (100 * i + j) as f64);
    let ordered = reorder(matrix.as_ref(), &order).unwrap();
    assert_eq!([ordered[(0, 0)], ordered[(0, 1)], ordered[(10, 2)]], [404.0, 410.0, 702.0]);
    assert!(reorder(matrix.as_ref(), &order[1..]).is_err());
    assert!(reorder(matrix.as_ref(), &[0; 11]).is_err());
}

#[test]
fn a_damaged_linkage_matrix_names_the_cell() {
    for (row, column, value) in [
        (1, 0, 0.0),
        (1, 1, 12.0),
        (2, 0, 4.5),
        (2, 0, -1.0),
        (3, 2, -0.1),
        (3, 2, f64::NAN),
        (4, 3, 2.0),
    ] {
        let mut rows = PUBLISHED;
        rows[row][column] = value;
        assert_eq!(Tree::from_matrix(&rows).unwrap_err().place(), &Place::Cell(row, column));
    }
}

#[test]
fn a_stored_tree_is_versioned_and_checked() {
    let stored = r#"{"format_version":1,"linkage":[[0,1,0.1,2],[2,3,0.30000000000000004,3]]}"#;
    let tree: Tree = serde_json::from_str(stored).unwrap();
    assert_eq!(serde_json::to_string(&tree).unwrap(), stored);
    assert!(serde_json::from_str::<Tree>(&stored.replace("[2,3", "[1,3")).is_err());
    let newer = serde_json::from_str::<Tree>(&stored.replace(":1,", ":2,")).unwrap_err();
    assert!(newer.to_string().contains("upgrade"));
}

fn clustered(shape: Shape, n: usize, method: Method) -> (Distances<'static>, Tree) {
    let distances = Distances::from_points(
        &Points::new(shape.points(n, 3, n as u64), 3).unwrap(),
        Metric::Euclidean,
    )
    .unwrap();
    let tree = linkage(&distances, method).unwrap();
    (distances, tree)
}

fn path_length(distances: &Distances, order: &[usize]) -> f64 {
    order.windows(2).map(|step| distances.get(step[0], step[1])).sum()
}

#[test]
fn the_optimal_order_equals_exhaustive_search() {
    for (shape, n, method) in Shape::ALL
        .into_iter()
        .flat_map(|shape| (1..=11).map(move |n| (shape, n, Method::ALL[n % 7])))
    {
        let (distances, tree) = clustered(shape, n, method);
        let turned = |turns: usize| {
            let turn = |(i, [a, b, height, size]): (usize, [f64; 4])| {
                if turns >> i & 1 == 1 { [b, a, height, size] } else { [a, b, height, size] }
            };
            Tree::from_matrix(
                &tree.to_matrix().into_iter().enumerate().map(turn).collect::<Vec<_>>(),
            )
            .unwrap()
        };
        let shortest = (0..1 << (n - 1))
            .map(|turns| path_length(&distances, &turned(turns).order()))
            .fold(f64::INFINITY, f64::min);
        let ordered = tree.optimally_ordered(&distances).unwrap();
        assert_relative(&[path_length(&distances, &ordered.order())], &[shortest], 1e-13);
        assert_eq!(ordered.cophenetic().unwrap().values(), tree.cophenetic().unwrap().values());
    }
}

#[test]
fn the_optimal_order_of_larger_trees_equals_the_plain_recurrence() {
    for (shape, n, method) in [
        (Shape::Blobs, 90, Method::Single),
        (Shape::Tied, 77, Method::Complete),
        (Shape::Gaussian, 330, Method::Ward),
    ] {
        let (distances, tree) = clustered(shape, n, method);
        let shortest =
            reference::linkage::shortest_leaf_path(distances.values(), &tree.to_matrix());
        for level in simd::levels() {
            let ordered = tree
                .optimally_ordered_with(&distances, &Control::default().at_level(level))
                .unwrap();
            assert_relative(&[path_length(&distances, &ordered.order())], &[shortest], 1e-12);
        }
        assert_same_on_any_threads(|| tree.optimally_ordered(&distances).unwrap());
    }
}

#[test]
fn cophenetic_distances_are_where_cuts_part_a_pair() {
    for method in [Method::Average, Method::Centroid] {
        let (_, tree) = clustered(Shape::Gaussian, 70, method);
        let (cophenetic, cuts) =
            (tree.cophenetic().unwrap(), (1..70).map(|k| tree.cut(k).unwrap()).collect::<Vec<_>>());
        for (i, j) in triangle::pairs(70) {
            let together = cuts.iter().filter(|clusters| clusters[i] == clusters[j]).count();
            assert_eq!(cophenetic.get(i, j), tree.merges()[69 - together].height);
        }
    }
}

#[test]
fn silhouettes_match_their_definition_and_suggest_the_planted_number() {
    let values: Vec<f64> = Shape::Gaussian
        .points(150, 2, 1)
        .iter()
        .enumerate()
        .map(|(at, x)| x + (at / 2 % 4 * 20) as f64)
        .collect();
    let distances =
        Distances::from_points(&Points::new(values, 2).unwrap(), Metric::Euclidean).unwrap();
    let tree = linkage(&distances, Method::Average).unwrap();
    let suggestion = tree.suggest_k(&distances, 20).unwrap();
    assert_eq!(suggestion.k, 4);
    for k in [2, 4, 20] {
        let clusters = tree.cut(k).unwrap();
        let mean_to = |i: usize, cluster: usize| {
            let others: Vec<f64> = (0..150)
                .filter(|&j| j != i && clusters[j] == cluster)
                .map(|j| distances.get(i, j))
                .collect();
            others.iter().sum::<f64>() / others.len() as f64
        };
        let plain = |i: usize| {
            let (own, next) = (
                mean_to(i, clusters[i]),
                (0..k)
                    .filter(|&c| c != clusters[i])
                    .map(|c| mean_to(i, c))
                    .fold(f64::MAX, f64::min),
            );
            if own.is_nan() { 0.0 } else { (next - own) / next.max(own) }
        };
        let expected: Vec<f64> = (0..150).map(plain).collect();
        assert_within(&silhouettes(&distances, &clusters).unwrap(), &expected, 1e-13);
        assert_within(
            &[suggestion.mean_silhouettes[k - 2]],
            &[expected.iter().sum::<f64>() / 150.0],
            1e-13,
        );
    }
    assert!(
        silhouettes(&distances, &[7; 150]).is_err() && silhouettes(&distances, &[0, 1]).is_err()
    );
}

#[test]
fn newick_keeps_labels_as_text() {
    let tree = Tree::from_matrix(&[[0., 1., 1., 2.], [2., 3., 2.5, 3.]]).unwrap();
    assert_eq!(
        tree.to_newick(&["a", "it's (b);", "c_1"]).unwrap(),
        "('c_1':2.5,(a:1.0,'it''s (b);':1.0):1.5);"
    );
    assert_eq!(Tree::from_matrix(&[]).unwrap().to_newick(&["a"]).unwrap(), "a;");
}

#[test]
fn every_cuts_mean_silhouette_is_that_of_the_cut_alone() {
    for (shape, method) in Shape::ALL.into_iter().zip(Method::ALL.into_iter().cycle()) {
        let points = Points::new(shape.points(90, 3, 1), 3).unwrap();
        let distances = Distances::from_points(&points, Metric::Euclidean).unwrap();
        let tree = linkage(&distances, method).unwrap();
        let alone =
            |k| silhouettes(&distances, &tree.cut(k).unwrap()).unwrap().iter().sum::<f64>() / 90.0;
        let all = tree.suggest_k(&distances, 89).unwrap().mean_silhouettes;
        assert_within(&all, &(2..90).map(alone).collect::<Vec<_>>(), 1e-13);
    }
}

#[test]
fn many_plain_clusters_are_suggested_and_crumbs_are_not() {
    for (count, size, dims, apart) in [
        (30, 20, 2, 400.0),
        (21, 3, 5, 50.0),
        (30, 10, 50, 1.5),
        (150, 4, 3, 300.0),
        (3, 200, 2, 3.0),
    ] {
        let centres = Shape::Gaussian.points(count, dims, 1);
        let noise = Shape::Gaussian.points(count * size, dims, 2);
        let values = noise.iter().zip(centres.iter().cycle()).map(|(x, centre)| x + apart * centre);
        let points = Points::new(values.collect::<Vec<_>>(), dims).unwrap();
        let distances = Distances::from_points(&points, Metric::Euclidean).unwrap();
        let tree = linkage(&distances, Method::Ward).unwrap();
        let k = tree.suggest(&distances).unwrap().k;
        assert!(k == count || (count == 3 && k == 2), "{k} for {count}");
    }
}

#[test]
fn errors_name_the_arguments_of_the_call() {
    let (distances, tree) = clustered(Shape::Gaussian, 5, Method::Average);
    for (error, argument) in [
        (tree.cut(6).unwrap_err(), "k"),
        (tree.cut_at(f64::NAN).unwrap_err(), "height"),
        (tree.suggest_k(&distances, 1).unwrap_err(), "most"),
        (silhouettes(&distances, &[0; 5]).unwrap_err(), "clusters"),
    ] {
        assert_eq!(error.place(), &Place::Setting(argument));
    }
    let (distances, tree) = clustered(Shape::Gaussian, 2, Method::Average);
    assert_eq!(tree.suggest(&distances).unwrap_err().kind(), ErrorKind::Shape);
}
