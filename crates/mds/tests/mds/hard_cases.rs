//! Inputs on which other tools go wrong. The cases that depend on files are the command line's tests.

use cairnstat_mds::*;
use cairnstat_testkit::fixtures::{self, expected};
use cairnstat_testkit::{assert_relative, assert_within, scaled};

use crate::{euclidean, fit, map_distances, table};

const METHODS: [Scaling; 3] = [Scaling::Classical, Scaling::Metric, Scaling::Nonmetric];

fn square(name: &str) -> Distances<'static> {
    Distances::from_square(&table(name)).unwrap()
}

fn of_points(points: &Points, options: MapOptions) -> Map {
    map_points_with(points, Metric::Euclidean, &options, &Control::default()).unwrap()
}

#[test]
fn a_map_is_the_same_at_any_origin_and_in_any_units() {
    let base = table("c_base.csv");
    let exact = euclidean(&base);
    let shifted =
        Points::new(base.values().iter().map(|x| x + 1.7e9).collect::<Vec<_>>(), 2).unwrap();
    for points in [shifted, table("c_offset.csv")] {
        assert_relative(
            &of_points(&points, MapOptions::default()).spectrum().unwrap().eigenvalues,
            &expected("/M01/eigenvalues")[..2],
            1e-12,
        );
        for method in [Scaling::Classical, Scaling::Metric] {
            assert_relative(
                &map_distances(&of_points(&points, MapOptions::default().method(method))),
                exact.values(),
                1e-9,
            );
        }
    }
    for (factor, method) in [1e-5, 1e-6, 1e-200, 1e200]
        .into_iter()
        .flat_map(|factor| METHODS.map(|method| (factor, method)))
    {
        let options = MapOptions::default().method(method);
        let map = fit(&Distances::condensed(scaled(exact.values(), factor)).unwrap(), &options);
        assert_within(
            &scaled(map.coordinates.values(), 1.0 / factor),
            fit(&exact, &options).coordinates.values(),
            1e-6,
        );
        assert_within(
            &map.place(&scaled(&(0..8).map(|j| exact.get(7, j)).collect::<Vec<_>>(), factor))
                .unwrap(),
            map.coordinates.row(7),
            1e-5 * factor,
        );
    }
}

#[test]
fn axes_beyond_the_rank_are_zero() {
    for dims in 2..=6 {
        for map in [
            of_points(&table("m_line.csv"), MapOptions::default().dims(dims)),
            classical(&euclidean(&table("m_line.csv")), dims).unwrap(),
        ] {
            assert_eq!((map.spectrum().unwrap().rank, map.coordinates.dims()), (Some(1), dims));
            assert_relative(
                &map.coordinates.column(0).collect::<Vec<_>>(),
                &expected("/M03/axis_1_up_to_sign"),
                1e-12,
            );
            assert!(map.coordinates.rows().all(|row| row[1..].iter().all(|&x| x == 0.0)));
        }
    }
}

#[test]
fn negative_and_repeated_eigenvalues_are_reported() {
    for dims in [1, 2, 11] {
        let map = classical(&square("m_cycle.csv"), dims).unwrap();
        let spectrum = map.spectrum().unwrap();
        assert_relative(
            spectrum.negative_eigenvalues.as_ref().unwrap(),
            &expected("/M04/eigenvalues")[7..],
            1e-12,
        );
        assert_relative(
            &spectrum.explained.as_ref().unwrap()[..1],
            &expected("/M04/share_axis_1/of_positive_sum"),
            1e-12,
        );
        assert_relative(
            &spectrum.explained_of_trace[..1],
            &expected("/M04/share_axis_1/of_trace"),
            1e-12,
        );
        assert!(matches!(map.warnings[0], MapWarning::NegativeEigenvalues { .. }));
        assert_eq!(map.warnings.contains(&MapWarning::ArbitraryLastAxis), dims == 1);
    }
    let radii: Vec<f64> = classical(&square("m_cycle.csv"), 2)
        .unwrap()
        .coordinates
        .rows()
        .map(|row| row[0].hypot(row[1]))
        .collect();
    assert_relative(&radii, &expected("/M06/radius_of_every_point_in_2d").repeat(12), 1e-12);
    assert_relative(
        &classical(&square("m_bipartite.csv"), 2).unwrap().spectrum().unwrap().eigenvalues,
        &[2.0, 2.0],
        1e-12,
    );
}

#[test]
fn shuffled_rows_keep_their_coordinates() {
    let cloud = table("m_cloud.csv");
    let reversed = Points::from_rows(&cloud.rows().rev().collect::<Vec<_>>()).unwrap();
    for (method, tolerance) in METHODS.into_iter().zip([1e-10, 2e-2, 2e-2]) {
        let [map, of_reversed] = [&cloud, &reversed]
            .map(|points| of_points(points, MapOptions::default().method(method)));
        assert_within(
            &of_reversed.coordinates.rows().rev().collect::<Vec<_>>().concat(),
            map.coordinates.values(),
            tolerance,
        );
    }
}

#[test]
fn duplicates_coincide() {
    let metric = MapOptions::default().method(Scaling::Metric);
    for options in [
        MapOptions::default(),
        metric.clone().model(Model::Sammon),
        metric,
        MapOptions::default().method(Scaling::Nonmetric),
    ] {
        let map = of_points(&table("m_dups.csv"), options);
        for i in 0..3 {
            assert_within(map.coordinates.row(i), map.coordinates.row(i + 8), 1e-6);
        }
        assert!(map.stress().is_none_or(|fit| fit.stress < 1e-6));
    }
}

#[test]
fn collapsed_groups_are_flagged() {
    assert!(
        nonmetric(&euclidean(&table("m_two_groups.csv")), 2)
            .unwrap()
            .warnings
            .contains(&MapWarning::Degenerate)
    );
    assert_eq!(nonmetric(&euclidean(&table("c_base.csv")), 2).unwrap().warnings, []);
}

#[test]
fn the_best_known_stress_is_reached_from_order_alone() {
    let cloud = euclidean(&table("m_cloud.csv"));
    assert_relative(
        &[metric(&cloud, 2).unwrap().stress().unwrap().raw_stress],
        &expected("/M10/metric_raw_stress_best_known"),
        1e-5,
    );
    for change in [|d| d, |d: f64| d.powi(3), |d| d * 1e-20] {
        let changed =
            Distances::condensed(cloud.values().iter().copied().map(change).collect::<Vec<_>>())
                .unwrap();
        assert_relative(
            &[nonmetric(&changed, 2).unwrap().stress().unwrap().stress],
            &expected("/M10/nonmetric_stress1_best_known"),
            1e-4,
        );
    }
}

#[test]
fn missing_pairs_are_recovered_unless_they_split_the_objects() {
    let read = |name| Weighted::from_square(&fixtures::matrix(name).values, 8, None);
    let with = |method| {
        map_weighted_with(
            &read("m_missing.csv").unwrap(),
            &MapOptions::default().method(method),
            &Control::default(),
        )
    };
    assert_relative(
        &map_distances(&with(Scaling::Metric).unwrap()),
        euclidean(&table("c_base.csv")).values(),
        1e-7,
    );
    assert!(
        with(Scaling::Nonmetric).unwrap().stress().unwrap().stress < 1e-6
            && with(Scaling::Classical).is_err()
    );
    assert_eq!(
        read("m_disconnected.csv").unwrap_err().place(),
        &Place::Groups(vec![vec![0, 1, 2, 3], vec![4, 5, 6, 7]])
    );
}

#[test]
fn one_two_and_identical_objects_have_maps() {
    for method in METHODS {
        let of = |values: &[f64]| {
            of_points(&Points::new(values, 1).unwrap(), MapOptions::default().method(method))
        };
        assert_eq!(of(&[7.0]).coordinates.values(), [0.0, 0.0]);
        assert_within(of(&[1.0, 4.0]).coordinates.values(), &[1.5, 0.0, -1.5, 0.0], 1e-12);
        let identical = of(&[0.1; 4]);
        assert!(
            identical.coordinates.values() == [0.0; 8]
                && identical.spectrum().is_none_or(|spectrum| spectrum.rank == Some(0))
        );
        assert_eq!(
            serde_json::from_str::<Map>(&serde_json::to_string(&identical).unwrap()).unwrap(),
            identical
        );
    }
}
