//! Gaussian sums and the Sheather-Jones equation, over all pairs.

use std::f64::consts::PI;

/// Derivative `order` of the standard normal density at `u`.
pub fn phi(order: usize, u: f64) -> f64 {
    let (mut before, mut value) = (0.0, (-u * u / 2.0).exp() / (2.0 * PI).sqrt());
    for k in 0..order {
        (before, value) = (value, -u * value - k as f64 * before);
    }
    value
}

/// `sum_i weights_i phi^(order)((t - x_i) / h)`.
pub fn gauss_sum(x: &[f64], weights: &[f64], h: f64, order: usize, t: f64) -> f64 {
    x.iter().zip(weights).map(|(x, weight)| weight * phi(order, (t - x) / h)).sum()
}

/// The kernel density estimate at `t`.
pub fn density(x: &[f64], h: f64, t: f64) -> f64 {
    x.iter().map(|x| phi(0, (t - x) / h)).sum::<f64>() / (x.len() as f64 * h)
}

/// The standard deviation and the interquartile range, by R's conventions.
pub fn spread(x: &[f64]) -> (f64, f64) {
    let n = x.len() as f64;
    let mean = x.iter().sum::<f64>() / n;
    let mut sorted = x.to_vec();
    sorted.sort_by(f64::total_cmp);
    let quantile = |p: f64| {
        let at = p * (n - 1.0);
        sorted[at as usize] + at.fract() * (sorted[at.ceil() as usize] - sorted[at as usize])
    };
    (
        (x.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / (n - 1.0)).sqrt(),
        quantile(0.75) - quantile(0.25),
    )
}

/// The Sheather-Jones equation as a function of `h`: positive above a stable root, negative below.
/// Equal values are counted together, so large rounded samples are quick.
pub fn sheather_jones_equation(x: &[f64]) -> impl Fn(f64) -> f64 {
    let n = x.len() as f64;
    let (sd, iqr) = spread(x);
    let s = sd.min(iqr / 1.349);
    let mut sorted = x.to_vec();
    sorted.sort_by(f64::total_cmp);
    let (values, counts): (Vec<f64>, Vec<f64>) =
        sorted.chunk_by(|a, b| a == b).map(|run| (run[0], run.len() as f64)).unzip();
    let psi = move |r: usize, g: f64| {
        let sums = values
            .iter()
            .zip(&counts)
            .map(|(&t, count)| count * gauss_sum(&values, &counts, g, r, t));
        sums.sum::<f64>() / (n * (n - 1.0) * g.powi(r as i32 + 1))
    };
    let ratio = psi(4, 1.24 * s * n.powf(-1.0 / 7.0)) / -psi(6, 1.23 * s * n.powf(-1.0 / 9.0));
    move |h: f64| {
        let g = 1.357 * ratio.powf(1.0 / 7.0) * h.powf(5.0 / 7.0);
        h - (2.0 * PI.sqrt() * n * psi(4, g)).powf(-0.2)
    }
}

/// The area under a curve, by trapezoids.
pub fn area(x: &[f64], y: &[f64]) -> f64 {
    x.windows(2).zip(y.windows(2)).map(|(x, y)| (x[1] - x[0]) * (y[0] + y[1]) / 2.0).sum()
}

/// The kernel of that name, scaled to standard deviation 1, at `u`.
pub fn kernel(name: &str, u: f64) -> f64 {
    let compact = |square: f64, shape: fn(f64) -> f64| {
        if u.abs() <= square.sqrt() { shape(u.abs() / square.sqrt()) / square.sqrt() } else { 0.0 }
    };
    match name {
        "gaussian" => phi(0, u),
        "epanechnikov" => compact(5.0, |v| 0.75 * (1.0 - v * v)),
        "biweight" => compact(7.0, |v| 15.0 / 16.0 * (1.0 - v * v).powi(2)),
        "triangular" => compact(6.0, |v| 1.0 - v),
        "uniform" => compact(3.0, |_| 0.5),
        _ => panic!("no reference for {name}"),
    }
}

/// The least-squares cross-validation score of bandwidth `h`.
pub fn cross_validation(x: &[f64], h: f64) -> f64 {
    let n = x.len() as f64;
    let mean_density = |h: f64| x.iter().map(|&t| density(x, h, t)).sum::<f64>() / n;
    mean_density(2f64.sqrt() * h) - 2.0 * (n * mean_density(h) - phi(0, 0.0) / h) / (n - 1.0)
}
