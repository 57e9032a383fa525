//! Ledoit and Wolf's (2004) shrinkage of a covariance towards a multiple of the identity.

use cairnstat_linalg_core::{Correlations, Covariance, Points, Result, stats};

/// The shrunk covariance, and the weight of the target in it. As in their paper and in
/// scikit-learn, the covariance that is shrunk divides by the number of rows.
pub(super) fn ledoit_wolf(returns: &Points, sample: &Covariance) -> Result<(Covariance, f64)> {
    let (rows, assets) = (returns.n() as f64, returns.dims());
    let (scale, rho) =
        (stats::unit_scale(stats::magnitude(sample.deviations())), sample.correlations());
    let deviations: Vec<f64> = sample
        .deviations()
        .iter()
        .map(|deviation| deviation * scale * ((rows - 1.0) / rows).sqrt())
        .collect();
    let variances: Vec<f64> = deviations.iter().map(|deviation| deviation * deviation).collect();
    let target = variances.iter().sum::<f64>() / assets as f64;

    let column_norm = |j: usize| {
        variances[j]
            * rho
                .column(j)
                .iter()
                .zip(&variances)
                .map(|(rho, variance)| rho * rho * variance)
                .sum::<f64>()
    };
    let squared_norm: f64 = (0..assets).map(column_norm).sum();
    let means: Vec<f64> =
        (0..assets).map(|j| stats::centre(&mut returns.column(j).collect::<Vec<_>>())).collect();
    let squared_length = |row: &[f64]| {
        row.iter().zip(&means).map(|(value, mean)| ((value - mean) * scale).powi(2)).sum::<f64>()
    };
    let noise = (returns.rows().map(|row| squared_length(row).powi(2)).sum::<f64>() / rows
        - squared_norm)
        / rows;
    let distance_to_target = squared_norm - assets as f64 * target * target;
    let intensity =
        if assets > 1 && noise > 0.0 { noise / distance_to_target.max(noise) } else { 0.0 };

    let shrunk: Vec<f64> = variances
        .iter()
        .map(|variance| ((1.0 - intensity) * variance + intensity * target).sqrt())
        .collect();
    let entry = |i: usize, j: usize| {
        if i == j {
            1.0
        } else {
            (1.0 - intensity)
                * rho.column(i)[j]
                * (deviations[i] / shrunk[i])
                * (deviations[j] / shrunk[j])
        }
    };
    let matrix = Points::new(
        (0..assets * assets).map(|at| entry(at / assets, at % assets)).collect::<Vec<_>>(),
        assets,
    )?;
    Ok((
        Covariance::from_parts(
            shrunk.iter().map(|deviation| deviation / scale).collect(),
            Correlations::new(&matrix)?,
        )?,
        intensity,
    ))
}
