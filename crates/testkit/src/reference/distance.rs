//! Distances between rows, straight from their definitions.

/// The distance between `u` and `v` under the metric of that name.
pub fn between(metric: &str, u: &[f64], v: &[f64]) -> f64 {
    let sum = |term: fn(f64, f64) -> f64| u.iter().zip(v).map(|(&a, &b)| term(a, b)).sum::<f64>();
    let share = |part: f64, whole: f64| if part == 0.0 { 0.0 } else { part / whole };
    let centred = |row: &[f64]| {
        let mean = row.iter().sum::<f64>() / row.len() as f64;
        row.iter().map(|value| value - mean).collect::<Vec<_>>()
    };
    match metric {
        "euclidean" => between("sqeuclidean", u, v).sqrt(),
        "sqeuclidean" => sum(|a, b| (a - b).powi(2)),
        "manhattan" => sum(|a, b| (a - b).abs()),
        "chebyshev" => u.iter().zip(v).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max),
        "cosine" => 1.0 - sum(|a, b| a * b) / (sum(|a, _| a * a) * sum(|_, b| b * b)).sqrt(),
        "correlation" => between("cosine", &centred(u), &centred(v)),
        "braycurtis" => share(sum(|a, b| (a - b).abs()), sum(|a, b| (a + b).abs())),
        "hamming" => sum(|a, b| f64::from(a != b)) / u.len() as f64,
        "minkowski" => between("euclidean", u, v),
        "spearman" => between("correlation", &ranks(u), &ranks(v)),
        "canberra" => u.iter().zip(v).map(|(a, b)| share((a - b).abs(), a.abs() + b.abs())).sum(),
        "jaccard" => share(
            sum(|a, b| f64::from((a != 0.0) != (b != 0.0))),
            sum(|a, b| f64::from(a != 0.0 || b != 0.0)),
        ),
        "dice" => share(
            sum(|a, b| f64::from((a != 0.0) != (b != 0.0))),
            sum(|a, b| f64::from(a != 0.0) + f64::from(b != 0.0)),
        ),
        _ => panic!("no reference for {metric}"),
    }
}

fn ranks(row: &[f64]) -> Vec<f64> {
    row.iter()
        .map(|x| row.iter().map(|y| f64::from(y < x) + f64::from(y == x) / 2.0).sum())
        .collect()
}

/// The condensed distances between the rows of `points`.
pub fn condensed(metric: &str, points: &[f64], dims: usize) -> Vec<f64> {
    let rows: Vec<&[f64]> = points.chunks(dims).collect();
    let from = |i: usize| {
        rows[i + 1..].iter().map(|later| between(metric, rows[i], later)).collect::<Vec<_>>()
    };
    (0..rows.len()).flat_map(from).collect()
}

/// The full matrix of condensed distances.
pub fn square(condensed: &[f64]) -> Vec<Vec<f64>> {
    let n = (2 * condensed.len()).isqrt() + 1;
    let mut matrix = vec![vec![0.0; n]; n];
    let pairs = (0..n).flat_map(|i| (i + 1..n).map(move |j| (i, j)));
    for ((i, j), &value) in pairs.zip(condensed) {
        (matrix[i][j], matrix[j][i]) = (value, value);
    }
    matrix
}
