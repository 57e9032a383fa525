//! Ledoit and Wolf's (2004) shrinkage of a covariance towards a multiple of the identity.

use cairnstat_linalg_core::{Centred, Control, Covariance, Points, stats};

/// The shrunk covariance, and the weight of the target in it. As in their paper and in
/// scikit-learn, the covariance that is shrunk divides by the number of rows.
pub(super) fn ledoit_wolf(
    returns: &Points,
    sample: Covariance,
    control: &Control,
) -> (Covariance, f64) {
    let rows = returns.n() as f64;
    let assets = returns.dims();
    let scale = stats::unit_scale(stats::magnitude(sample.deviations()));
    let variance = |deviation: &f64| (deviation * scale * ((rows - 1.0) / rows).sqrt()).powi(2);
    let variances: Vec<f64> = sample.deviations().iter().map(variance).collect();
    // The paper's `m`.
    let target = variances.iter().sum::<f64>() / assets as f64;

    let column_norm = |j: usize| {
        let others = sample.correlations().column(j).iter().zip(&variances);
        variances[j] * others.map(|(rho, variance)| rho * rho * variance).sum::<f64>()
    };
    let squared_norm: f64 = (0..assets).map(column_norm).sum();
    let centred = Centred::new(returns, true, control);
    let parts = centred.fold(
        1,
        || 0.0,
        |sum, _, block| {
            *sum += block.chunks_exact(assets).map(|row| stats::dot(row, row).powi(2)).sum::<f64>();
        },
    );
    let fourth_powers = parts.iter().sum::<f64>() * (centred.unit(0) * scale).powi(4);
    // The paper's `b^2`, before it is capped, and its `d^2`, each times the number of assets.
    let noise = (fourth_powers / rows - squared_norm) / rows;
    let distance_to_target = squared_norm - assets as f64 * target * target;
    let intensity =
        if assets > 1 && noise > 0.0 { noise / distance_to_target.max(noise) } else { 0.0 };

    let kept = (1.0 - intensity) * (rows - 1.0) / rows;
    (sample.diluted(kept, intensity * target, scale.recip()), intensity)
}
