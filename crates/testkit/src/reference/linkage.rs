//! Checks a tree by replaying it. With ties many trees are right, so none is compared to another.

/// Asserts that each row `[a, b, height, size]` merges a closest pair of the clusters left, at
/// their distance under the Lance-Williams formula of `method`.
pub fn assert_replays(method: &str, condensed: &[f64], linkage: &[[f64; 4]]) {
    // Rounding only: each distance goes through at most n updates.
    const TOLERANCE: f64 = 1e-10;
    let mut d = super::distance::square(condensed);
    let n = d.len();
    assert_eq!(linkage.len(), n - 1);
    // Centroid and median subtract squares, so their rounding is relative to the terms.
    let subtracts = matches!(method, "centroid" | "median");
    let floor = if subtracts {
        1e-13 * condensed.iter().fold(0.0, |most, d| f64::max(most, d * d))
    } else {
        0.0
    };
    let at_most = |x: f64, y: f64| x * x <= y * y * (1.0 + TOLERANCE) + floor;
    let mut ids: Vec<Option<usize>> = (0..n).map(Some).collect();
    let mut sizes = vec![1.0; n];
    for (step, &[a, b, height, size]) in linkage.iter().enumerate() {
        let slot = |id: f64| {
            ids.iter().position(|&live| live == Some(id as usize)).expect("a live cluster")
        };
        let (i, j) = (slot(a), slot(b));
        let live: Vec<usize> = (0..n).filter(|&k| ids[k].is_some()).collect();
        let nearest_later =
            |p: usize| live[p + 1..].iter().map(|&l| d[live[p]][l]).fold(f64::INFINITY, f64::min);
        let least = (0..live.len()).map(nearest_later).fold(f64::INFINITY, f64::min);
        let dij = d[i][j];
        assert!(a < b, "{method} step {step}: the lower id comes first");
        assert!(
            at_most(dij, least),
            "{method} step {step}: merged at {dij}, but {least} is closer"
        );
        assert!(
            at_most(dij, height) && at_most(height, dij),
            "{method} step {step}: height {height}, not {dij}"
        );
        assert_eq!(size, sizes[i] + sizes[j], "{method} step {step}");
        for k in live.into_iter().filter(|&k| k != i && k != j) {
            let merged = update(method, [d[i][k], d[j][k], dij], [sizes[i], sizes[j], sizes[k]]);
            (d[i][k], d[k][i]) = (merged, merged);
        }
        (ids[i], ids[j], sizes[i]) = (Some(n + step), None, size);
    }
}

fn update(method: &str, [ik, jk, ij]: [f64; 3], [i, j, k]: [f64; 3]) -> f64 {
    let root = |square: f64| square.max(0.0).sqrt();
    match method {
        "single" => ik.min(jk),
        "complete" => ik.max(jk),
        "average" => (i * ik + j * jk) / (i + j),
        "weighted" => (ik + jk) / 2.0,
        "ward" => root(((i + k) * ik * ik + (j + k) * jk * jk - k * ij * ij) / (i + j + k)),
        "centroid" => {
            root((i * ik * ik + j * jk * jk) / (i + j) - i * j * ij * ij / (i + j).powi(2))
        }
        "median" => root(ik * ik / 2.0 + jk * jk / 2.0 - ij * ij / 4.0),
        _ => panic!("no reference for {method}"),
    }
}

/// The length of the shortest path through the leaves of a tree whose branches may be turned.
pub fn shortest_leaf_path(condensed: &[f64], linkage: &[[f64; 4]]) -> f64 {
    let d = super::distance::square(condensed);
    let n = d.len();
    // For each node, every (first leaf, last leaf, least length) that a path through it can have.
    let mut paths: Vec<Vec<(usize, usize, f64)>> =
        (0..n).map(|leaf| vec![(leaf, leaf, 0.0)]).collect();
    for &[a, b, ..] in linkage {
        let (left, right) = (&paths[a as usize], &paths[b as usize]);
        let ends = |side: &[(usize, usize, f64)]| {
            side.iter().map(|path| path.0).collect::<std::collections::BTreeSet<_>>()
        };
        let (mut joined, right_ends) = (Vec::new(), ends(right));
        for first in ends(left) {
            let (mut entered, mut finished) = (vec![f64::INFINITY; n], vec![f64::INFINITY; n]);
            for &(_, exit, length) in left.iter().filter(|path| path.0 == first) {
                right_ends.iter().for_each(|&entry| {
                    entered[entry] = entered[entry].min(length + d[exit][entry])
                });
            }
            right.iter().for_each(|&(entry, last, length)| {
                finished[last] = finished[last].min(entered[entry] + length)
            });
            joined.extend(
                right_ends.iter().flat_map(|&last| {
                    [(first, last, finished[last]), (last, first, finished[last])]
                }),
            );
        }
        paths.push(joined);
    }
    paths[2 * n - 2].iter().map(|path| path.2).fold(f64::INFINITY, f64::min)
}
