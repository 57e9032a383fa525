//! The numbers of Shin, Kim and Choi (2015) and of Huh and Lee (2012).

use cairnstat_mds::*;
use cairnstat_testkit::assert_within;

use crate::{euclidean, table};

/// Half of the last printed digit, of four decimals.
const PRINTED: f64 = 5.01e-5;

fn banks_maps() -> [Map; 2] {
    let banks = table("banks.csv");
    let options = MapOptions::default();
    [
        classical(&euclidean(&banks), 2).unwrap(),
        map_points_with(&banks, Metric::Euclidean, &options, &Control::default()).unwrap(),
    ]
}

/// Our sign rule negates the paper's second axis.
fn as_printed(position: &[f64]) -> [f64; 2] {
    [position[0], -position[1]]
}

#[test]
fn banks_map() {
    for map in banks_maps() {
        let spectrum = map.spectrum().unwrap();
        assert_within(&spectrum.eigenvalues, &[13.6243, 6.7556], PRINTED);
        assert_within(&[spectrum.explained.as_ref().unwrap().iter().sum()], &[0.682], 5e-4);
        assert_within(&as_printed(map.coordinates.row(7)), &[1.2927, 0.3866], PRINTED);
    }
}

#[test]
fn banks_pseudo_points() {
    use PseudoMethod::{Partition, Replacement};
    let printed = [
        (Replacement, 0, [0.2771, 0.2755, -0.1155, -0.1148]),
        (Replacement, 2, [0.2326, -0.2112, -0.1628, 0.1478]),
        (Replacement, 4, [0.0610, 0.3949, -0.0427, -0.2764]),
        (Partition, 0, [1.0698, 0.5273, -0.4458, -0.2197]),
        (Partition, 2, [0.7696, -0.3465, -0.5387, 0.2426]),
        (Partition, 4, [0.2017, 0.6478, -0.1412, -0.4535]),
    ];
    for map in banks_maps() {
        for (method, variable, expected) in printed {
            let points =
                pseudo_points(&map, &table("banks.csv"), Metric::Euclidean, method).unwrap();
            let at = |value| {
                as_printed(
                    &points
                        .iter()
                        .find(|p| p.variable == variable && p.value == value)
                        .unwrap()
                        .coordinates,
                )
            };
            assert_within(&[at(1.0), at(0.0)].concat(), &expected, PRINTED);
        }
    }
}

#[test]
fn hiking_altitudes() {
    let found = asymmetric(&Directed::from_distances(table("hiking.csv")).unwrap()).unwrap();
    assert_within(&found.altitudes, &[-0.6248, -0.2777, -0.1041, 0.4165, 0.5901], PRINTED);
    assert_within(&[found.altitude_fit], &[1.0], 1e-12);
}

#[test]
fn journals_altitudes_and_map() {
    let found =
        asymmetric(&Directed::from_counts(&table("journals.csv")).unwrap().transposed()).unwrap();
    assert_within(
        &found.altitudes,
        &[-0.3205, 0.0468, 0.1271, -0.0011, 0.6827, 0.2255, -0.5712, -0.1891],
        PRINTED,
    );
    assert_within(&[found.altitude_fit], &[0.6458], PRINTED);
    assert_within(&found.map.spectrum().unwrap().eigenvalues, &[0.412975, 0.028199], 5.01e-7);
}

#[test]
fn knoke_altitudes_and_stress() {
    let knoke = Directed::from_distances(table("knoke.csv")).unwrap();
    for (ties, best_known) in [(Ties::Weak, 0.04678), (Ties::Strong, 0.17522)] {
        let options = MapOptions::default().method(Scaling::Nonmetric).ties(ties);
        let found = asymmetric_with(&knoke, Mean::Harmonic, &options, &Control::default()).unwrap();
        let altitudes =
            [-0.0921, -0.0921, 0.1841, -0.1841, 0.0, 0.4603, -0.6444, 0.3682, -0.2762, 0.2762];
        assert_within(&found.altitudes, &altitudes, PRINTED);
        assert_within(&[found.altitude_fit], &[0.7324], PRINTED);
        assert_within(&[found.map.stress().unwrap().stress], &[best_known], 1e-5);
    }
}
