//! Planted asymmetry, networks, and the two older methods.

use cairnstat_mds::*;
use cairnstat_testkit::fixtures::expected;
use cairnstat_testkit::generate::Shape;
use cairnstat_testkit::{assert_relative, assert_same_on_any_threads, assert_within};

use crate::{generated, map_distances, table};

fn directed(n: usize, distance: impl Fn(usize, usize) -> f64) -> Directed<'static> {
    Directed::from_distances(
        Points::new((0..n * n).map(|at| distance(at / n, at % n)).collect::<Vec<_>>(), n).unwrap(),
    )
    .unwrap()
}

#[test]
fn planted_altitudes_and_ground_are_recovered() {
    let ground = generated(Shape::Uniform, 25, 2, Metric::Euclidean);
    let mut heights: Vec<f64> = (0..25).map(|i| 0.3 * ground.get(0, i)).collect();
    let climbs = directed(25, |i, j| ground.get(i, j) + heights[j] - heights[i]);
    let found = asymmetric_with(
        &climbs,
        Mean::Arithmetic,
        &MapOptions::default().method(Scaling::Metric),
        &Control::default(),
    )
    .unwrap();
    cairnstat_linalg_core::stats::centre(&mut heights);
    cairnstat_linalg_core::stats::normalise(&mut heights);
    assert_within(
        &[found.altitudes, vec![found.altitude_fit]].concat(),
        &[heights, vec![1.0]].concat(),
        1e-12,
    );
    assert_within(&map_distances(&found.map), ground.values(), 1e-10);
}

#[test]
fn edges_give_shortest_paths_or_name_what_is_cut_off() {
    let knoke = Directed::from_distances(table("knoke.csv")).unwrap();
    let edges: Vec<_> = (0..100)
        .map(|at| (at / 10, at % 10, 1.0))
        .filter(|&(i, j, _)| knoke.get(i, j) == 1.0)
        .collect();
    assert_eq!(Directed::from_edges(10, &edges).unwrap(), knoke);
    assert_eq!(
        Directed::from_edges(3, &[(0, 1, 1.0), (1, 0, 2.0), (1, 2, 1.0)]).unwrap_err().place(),
        &Place::Pair(2, 0)
    );
    assert_eq!(
        Directed::from_edges(2, &[(0, 1, 1.0), (1, 0, -1.0)]).unwrap_err().place(),
        &Place::Row(1)
    );
}

#[test]
fn the_planes_rebuild_the_skew_half() {
    let analyse = |distances: &Directed| {
        constantine_gower_with(distances, 9, &MapOptions::default(), &Control::default()).unwrap()
    };
    let given = Directed::from_distances(table("m_asym.csv")).unwrap();
    let found = analyse(&given);
    assert_relative(
        &[found.symmetric_sum_of_squares],
        &expected("/M15/sum_sq_symmetric_part"),
        1e-12,
    );
    assert_relative(&[found.skew_sum_of_squares], &expected("/M15/sum_sq_skew_part"), 1e-12);
    // Two equal cycles have four equal singular values.
    let cycles = directed(6, |i, j| {
        f64::from(i != j) * (2.0 + f64::from(i / 3 == j / 3 && (i + 1) % 3 == j % 3))
    });
    for distances in [given.clone(), given.transposed(), cycles] {
        let planes = analyse(&distances).planes;
        let n = distances.n();
        let area = |plane: &SkewPlane, i, j| {
            plane.coordinates.row(i)[0] * plane.coordinates.row(j)[1]
                - plane.coordinates.row(i)[1] * plane.coordinates.row(j)[0]
        };
        for (i, j) in (0..n * n).map(|at| (at / n, at % n)) {
            assert_within(
                &[planes.iter().map(|plane| area(plane, i, j)).sum()],
                &[(distances.get(i, j) - distances.get(j, i)) / 2.0],
                1e-10,
            );
        }
    }
    let symmetric = Directed::from_distances(table("c_square.csv")).unwrap();
    assert_eq!(
        (analyse(&symmetric).skew_sum_of_squares, analyse(&symmetric).planes.len()),
        (0.0, 0)
    );
    assert_eq!(
        (asymmetric(&symmetric).unwrap().altitudes, asymmetric(&symmetric).unwrap().altitude_fit),
        (vec![0.0; 8], 0.0)
    );
}

#[test]
fn planted_asymscal_distances_are_recovered() {
    for (n, dims) in [(12, 2), (20, 3)] {
        let model = |x: &[f64], w: &[f64], i: usize, j: usize| {
            (0..dims)
                .map(|k| w[i * dims + k] * (x[i * dims + k] - x[j * dims + k]).powi(2))
                .sum::<f64>()
                .sqrt()
        };
        let (x, w): (_, Vec<f64>) = (
            Shape::Gaussian.points(n, dims, 1),
            Shape::Uniform.points(n, dims, 2).iter().map(|w| 0.2 + 2.0 * w).collect(),
        );
        let planted = directed(n, |i, j| model(&x, &w, i, j));
        let fit = || {
            asymscal_with(&planted, &MapOptions::default().dims(dims), &Control::default()).unwrap()
        };
        let found = fit();
        for (i, j) in (0..n * n).map(|at| (at / n, at % n)) {
            assert_within(
                &[model(found.coordinates.values(), found.weights.values(), i, j)],
                &[planted.get(i, j)],
                1e-8,
            );
        }
        assert_same_on_any_threads(fit);
    }
}
