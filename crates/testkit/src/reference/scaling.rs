//! The quantities of multidimensional scaling, from full matrices.

use super::distance;

/// Torgerson's matrix `H (-d^2 / 2) H`.
pub fn double_centred(condensed: &[f64]) -> Vec<Vec<f64>> {
    let a: Vec<Vec<f64>> = distance::square(condensed)
        .iter()
        .map(|row| row.iter().map(|d| -d * d / 2.0).collect())
        .collect();
    let n = a.len();
    let means: Vec<f64> = a.iter().map(|row| row.iter().sum::<f64>() / n as f64).collect();
    let grand = means.iter().sum::<f64>() / n as f64;
    (0..n).map(|i| (0..n).map(|j| a[i][j] - means[i] - means[j] + grand).collect()).collect()
}

/// The raw stress and stress-1 of map distances against disparities.
pub fn stress(map: &[f64], disparities: &[f64]) -> (f64, f64) {
    let raw: f64 = map.iter().zip(disparities).map(|(m, t)| (m - t).powi(2)).sum();
    (raw, (raw / map.iter().map(|m| m * m).sum::<f64>()).sqrt())
}

/// The monotone regression of `map` on `dissimilarities`. Under strong ties, equal dissimilarities
/// get equal disparities.
pub fn monotone_disparities(dissimilarities: &[f64], map: &[f64], strong_ties: bool) -> Vec<f64> {
    let mut order: Vec<usize> = (0..map.len()).collect();
    order.sort_by(|&a, &b| {
        dissimilarities[a].total_cmp(&dissimilarities[b]).then(map[a].total_cmp(&map[b]))
    });
    let tied = |&a: &usize, &b: &usize| strong_ties && dissimilarities[a] == dissimilarities[b];
    // Each block is its pairs, and the sum of their distances.
    let mean = |(pairs, sum): &(Vec<usize>, f64)| sum / pairs.len() as f64;
    let mut blocks: Vec<(Vec<usize>, f64)> = Vec::new();
    for pairs in order.chunk_by(tied) {
        let mut block = (pairs.to_vec(), pairs.iter().map(|&pair| map[pair]).sum());
        while let Some((mut pairs, sum)) = blocks.pop_if(|last| mean(last) > mean(&block)) {
            pairs.append(&mut block.0);
            block = (pairs, sum + block.1);
        }
        blocks.push(block);
    }
    let mut disparities = vec![0.0; map.len()];
    for block in blocks {
        block.0.iter().for_each(|&pair| disparities[pair] = mean(&block));
    }
    disparities
}
