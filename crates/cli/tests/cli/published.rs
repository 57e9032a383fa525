//! The papers' examples, as reports.

use cairnstat_testkit::reference::density::area;
use cairnstat_testkit::{assert_relative, assert_within, fixtures};
use insta::assert_snapshot;

use crate::{json, numbers, printed};

#[test]
fn banks() {
    for method in ["partition", "replacement"] {
        assert_snapshot!(
            format!("banks_{method}"),
            printed(&format!("mds banks.csv --group status --pseudo-points {method}"), "")
        );
    }
}

#[test]
fn hiking() {
    assert_snapshot!(printed("asymmetric hiking.csv --input distances --dims 1", ""));
}

#[test]
fn journals() {
    assert_snapshot!(printed("asymmetric journals.csv --input counts --transpose", ""));
}

#[test]
fn knoke() {
    // The minimum is flat, so the coordinates' last printed digit depends on the processor.
    let report = printed("asymmetric knoke.csv --input distances --method nonmetric", "");
    let without_coordinates = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [label, _, _, altitude] => format!("{label} {altitude}"),
        _ => line.into(),
    };
    assert_snapshot!(report.lines().map(without_coordinates).collect::<Vec<_>>().join("\n"));
}

#[test]
fn the_quasi_diagonal_example() {
    // The distances that the published tree implies: each pair at the height where it merges.
    let merges = [
        (0, 9, 0.2),
        (5, 8, 0.24),
        (4, 10, 0.3),
        (2, 3, 0.31),
        (1, 11, 0.45),
        (6, 7, 0.56),
        (14, 15, 0.72),
        (13, 17, 0.88),
        (12, 16, 0.91),
        (18, 19, 1.12),
    ];
    let (mut members, mut matrix): (Vec<Vec<usize>>, _) =
        ((0..11).map(|leaf| vec![leaf]).collect(), [[0.0; 11]; 11]);
    for (a, b, height) in merges {
        for (&i, &j) in members[a].iter().flat_map(|i| members[b].iter().map(move |j| (i, j))) {
            (matrix[i][j], matrix[j][i]) = (height, height);
        }
        members.push([&members[a][..], &members[b]].concat());
    }
    let rows = matrix
        .iter()
        .enumerate()
        .map(|(i, row)| format!("{i},{}", row.map(|d| d.to_string()).join(",")));
    let table = format!("id,0,1,2,3,4,5,6,7,8,9,10 / {}", rows.collect::<Vec<_>>().join(" / "));
    assert_eq!(
        numbers("cluster - --input distances", &table, "order"),
        [4., 10., 2., 3., 1., 0., 9., 5., 8., 6., 7.]
    );
    assert_snapshot!(printed("cluster - --input distances --method single --cut 3", &table));
}

#[test]
fn the_three_variants_of_hrp() {
    assert_snapshot!(printed("hrp synthetic-prices.csv --input prices", ""));
    // From PyPortfolioOpt 1.6.0, and from the same steps on SciPy's distances between columns.
    let returns = "a,b,c,d,e / -1,0,5,9,-9 / -7,6,9,-5,-4 / 7,-1,-4,6,-5 / -2,3,1,-8,-9 / 7,5,6,1,6 / -3,-1,5,-7,-4 / -7,-1,9,-7,-2";
    let pypfopt = [
        0.08368486225534288,
        0.47199181374355254,
        0.2059024690827578,
        0.05958495157604851,
        0.17883590334229824,
    ];
    let lopez_de_prado = [
        0.12105645172199202,
        0.41066908123396173,
        0.2343304037784238,
        0.08619411706521181,
        0.1477499462004106,
    ];
    assert_relative(
        &numbers("hrp - --input returns --like pypfopt", returns, "weights"),
        &pypfopt,
        1e-12,
    );
    assert_relative(
        &numbers("hrp - --input returns --like lopez-de-prado", returns, "weights"),
        &lopez_de_prado,
        1e-12,
    );
    assert_within(
        &numbers("hrp - --input covariance", ",a,b / a,1,0.1 / b,0.1,4", "weights"),
        &[0.8, 0.2],
        1e-15,
    );
}

#[test]
fn the_density_pipeline() {
    let pipeline = "kde synthetic-prices.csv --column synthetic_tech_1 --log-returns --standardize --bounds data --points 200 --compare laplace";
    assert_snapshot!(printed(pipeline, ""));
    let report = json(pipeline, "");
    let [x, density] = ["x", "density"].map(|key| fixtures::numbers(&report[key]));
    assert_eq!(x.len(), 200);
    assert_within(&[area(&x, &density)], &[1.0], 1e-9);
}
