//! Recursive bisection: sharing weight between the halves of the ordered assets.

use cairnstat_linalg_core::Covariance;

pub(super) fn weights(covariance: &Covariance, order: &[usize]) -> Vec<f64> {
    let mut weights = vec![0.0; order.len()];
    let mut pending = vec![(order, 1.0)];
    while let Some((assets, weight)) = pending.pop() {
        if let [asset] = assets {
            weights[*asset] = weight;
            continue;
        }
        let (left, right) = assets.split_at(assets.len() / 2);
        let (left_risk, right_risk) = (deviation(covariance, left), deviation(covariance, right));
        // Perfect hedges on both sides leave nothing to choose by.
        let ratio = if left_risk == right_risk { 1.0 } else { (left_risk / right_risk).powi(2) };
        pending.push((left, weight / (1.0 + ratio)));
        pending.push((right, weight / (1.0 + ratio.recip())));
    }
    weights
}

/// The standard deviation of the inverse-variance portfolio of `assets`.
fn deviation(covariance: &Covariance, assets: &[usize]) -> f64 {
    let (deviations, rho) = (covariance.deviations(), covariance.correlations().as_mat());
    // Relative to the calmest asset, so that no square leaves the range of f64.
    let calmest = assets.iter().map(|&asset| deviations[asset]).fold(f64::INFINITY, f64::min);
    let exposures: Vec<f64> = assets.iter().map(|&asset| calmest / deviations[asset]).collect();
    let with_all = |j: usize| {
        assets.iter().zip(&exposures).map(|(&i, exposure)| exposure * rho[(i, j)]).sum::<f64>()
    };
    let variance: f64 =
        assets.iter().zip(&exposures).map(|(&j, exposure)| exposure * with_all(j)).sum();
    calmest * variance.max(0.0).sqrt()
        / exposures.iter().map(|exposure| exposure * exposure).sum::<f64>()
}
