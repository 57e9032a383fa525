//! A covariance from returns with gaps: each variance from all of an asset's rows, and each
//! correlation from the rows that the two assets share.

use cairnstat_linalg_core::faer::Mat;
use cairnstat_linalg_core::{
    Correlations, Covariance, Error, ErrorKind, Place, Points, Result, dense, ensure_values,
    standardise, triangle,
};

/// The covariance, and the fewest rows behind any of its entries.
pub(super) fn covariance(returns: &[f64], assets: usize) -> Result<(Covariance, usize)> {
    let rows = returns.len() / assets;
    ensure_values(assets * (rows + 2 * assets), 3, "the pairwise covariance")?;
    // Standardised returns with 0 in the gaps, and 1 where there is a return.
    let (mut values, mut present, mut deviations) =
        (Mat::zeros(rows, assets), Mat::zeros(rows, assets), Vec::new());
    for j in 0..assets {
        let (known, mut column): (Vec<usize>, Vec<f64>) = (0..rows)
            .map(|i| (i, returns[i * assets + j]))
            .filter(|(_, value)| !value.is_nan())
            .unzip();
        deviations.push(standardise(&mut column, j)?.1);
        known
            .into_iter()
            .zip(column)
            .for_each(|(i, value)| (values[(i, j)], present[(i, j)]) = (value, 1.0));
    }
    let (counts, products) = (dense::gram(present.as_ref()), dense::gram(values.as_ref()));
    let sums = dense::product(values.transpose(), present.as_ref());
    let squares = dense::product(
        Mat::from_fn(assets, rows, |j, i| values[(i, j)].powi(2)).as_ref(),
        present.as_ref(),
    );
    let mut rho = vec![1.0; assets * assets];
    for (i, j) in triangle::pairs(assets) {
        let count = counts[(i, j)];
        let variation = |of: usize, with: usize| {
            Some(squares[(of, with)] - sums[(of, with)].powi(2) / count)
                .filter(|&left| left > 1e-10 * squares[(of, with)])
        };
        let Some((first, second)) = variation(i, j).zip(variation(j, i)).filter(|_| count >= 2.0)
        else {
            let problem = if count == 0.0 {
                "they share no rows".into()
            } else {
                format!("the {count} rows that they share give no correlation")
            };
            return Err(Error::new(
                ErrorKind::Degenerate,
                Place::Columns(vec![i, j]),
                problem,
                "leave one of them out",
            ));
        };
        let correlation = ((products[(i, j)] - sums[(i, j)] * sums[(j, i)] / count)
            / (first * second).sqrt())
        .clamp(-1.0, 1.0);
        (rho[i * assets + j], rho[j * assets + i]) = (correlation, correlation);
    }
    let fewest =
        counts.col_iter().flat_map(|column| column.iter().copied()).fold(f64::INFINITY, f64::min);
    Ok((
        Covariance::from_parts(deviations, Correlations::new(&Points::new(rho, assets)?)?)?,
        fewest as usize,
    ))
}
