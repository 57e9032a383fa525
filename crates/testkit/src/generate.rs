//! Seeded data in the shapes that trouble algorithms.

use rand::{RngExt, SeedableRng};
use rand_distr::{Cauchy, Exp1, StandardNormal};
use rand_pcg::Pcg64;

/// A kind of data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// Twenty Gaussian clusters: centres of standard deviation 3, points of 1.
    Blobs,
    /// Uniform on the unit cube.
    Uniform,
    /// One standard Gaussian.
    Gaussian,
    /// Laplace coordinates.
    Laplace,
    /// Cauchy coordinates.
    HeavyTailed,
    /// Whole numbers from 0 to 4, so that most distances tie.
    Tied,
    /// Gaussian rows, each about four times.
    Duplicated,
    /// Rows along a line with shrinking gaps: each row's nearest neighbour is the next.
    Sorted,
    /// A noisy curve that winds through every dimension.
    Spiral,
    /// Abundances: whole numbers, over half of them 0, with a long tail.
    Counts,
    /// Log-normal coordinates.
    Skewed,
    /// A wide Gaussian with five narrow peaks on it.
    Claw,
}

impl Shape {
    /// Every shape.
    pub const ALL: [Self; 12] = [
        Self::Blobs,
        Self::Uniform,
        Self::Gaussian,
        Self::Laplace,
        Self::HeavyTailed,
        Self::Tied,
        Self::Duplicated,
        Self::Sorted,
        Self::Spiral,
        Self::Counts,
        Self::Skewed,
        Self::Claw,
    ];

    /// `n` rows of `dims` values, one row after another.
    pub fn points(self, n: usize, dims: usize, seed: u64) -> Vec<f64> {
        let mut rng = Pcg64::seed_from_u64(seed);
        let centre_count = if self == Self::Duplicated { n.div_ceil(4).max(1) } else { 20 };
        let centres: Vec<f64> =
            (0..centre_count * dims).map(|_| rng.sample(StandardNormal)).collect();
        let mut values = Vec::with_capacity(n * dims);
        for i in 0..n {
            let along: f64 = if self == Self::Spiral { rng.random_range(0.0..9.0) } else { 0.0 };
            for (k, &centre) in
                centres[rng.random_range(0..centre_count) * dims..][..dims].iter().enumerate()
            {
                values.push(match self {
                    Self::Blobs => 3.0 * centre + rng.sample::<f64, _>(StandardNormal),
                    Self::Uniform => rng.random(),
                    Self::Gaussian => rng.sample(StandardNormal),
                    Self::Laplace => rng.sample::<f64, _>(Exp1) - rng.sample::<f64, _>(Exp1),
                    Self::HeavyTailed => rng.sample(Cauchy::new(0.0, 1.0).unwrap()),
                    Self::Tied => rng.random_range(0..5).into(),
                    Self::Duplicated => centre,
                    Self::Sorted => (i as f64 + 1.0).sqrt(),
                    Self::Spiral => {
                        (1.0 + along) * (along * centres[k] + k as f64).sin()
                            + 0.2 * rng.sample::<f64, _>(StandardNormal)
                    }
                    Self::Counts => {
                        (centre + rng.sample::<f64, _>(StandardNormal) - 0.3).exp().floor()
                    }
                    Self::Skewed => rng.sample::<f64, _>(StandardNormal).exp(),
                    Self::Claw => match rng.random_range(0..10) {
                        peak @ 0..5 => {
                            f64::from(peak) / 2.0 - 1.0 + 0.1 * rng.sample::<f64, _>(StandardNormal)
                        }
                        _ => rng.sample(StandardNormal),
                    },
                });
            }
        }
        values
    }

    /// `n` single values.
    pub fn values(self, n: usize, seed: u64) -> Vec<f64> {
        self.points(n, 1, seed)
    }
}

/// Rows like a language model's embeddings of short texts: `f32` values, of length 1. They share a
/// direction, vary most along a few others, and gather in topics and subtopics of very unequal sizes.
pub fn embeddings(n: usize, dims: usize, seed: u64) -> Vec<f32> {
    // The number of centres at each level, and its share of a row's variance.
    let levels = [(1, 0.1), (30, 0.12), (n / 50 + 1, 0.2), (n / 4 + 1, 0.22)];
    let mut rng = Pcg64::seed_from_u64(seed);
    let spectrum: Vec<f64> = (0..dims).map(|k| (k as f64 + 10.0).powf(-0.4)).collect();
    let mut draw = |count: usize| -> Vec<f32> {
        let axes = spectrum.iter().cycle().take(count * dims);
        axes.map(|spread| (spread * rng.sample::<f64, _>(StandardNormal)) as f32).collect()
    };
    let centres = levels.map(|(count, _)| draw(count));
    let mut rows = draw(n);
    for row in rows.chunks_exact_mut(dims) {
        // Some texts nearly repeat others, and some have little to do with their topic.
        let noise = rng.random_range(0.1..1.1);
        row.iter_mut().for_each(|x| *x *= noise);
        let place = rng.random::<f64>().powi(2);
        for ((count, share), centres) in levels.iter().zip(&centres) {
            let centre = &centres[(place * *count as f64) as usize * dims..];
            let weight = f32::sqrt(*share) * rng.random_range(0.6..1.4);
            row.iter_mut().zip(centre).for_each(|(x, centre)| *x += weight * centre);
        }
        let length = row.iter().map(|x| x * x).sum::<f32>().sqrt();
        row.iter_mut().for_each(|x| *x /= length);
    }
    rows
}

/// Daily returns, a row a day, driven by a market, one of `sectors` sectors, and noise.
/// Asset `j` is in sector `j % sectors`.
pub fn returns(days: usize, assets: usize, sectors: usize, seed: u64) -> Vec<f64> {
    let factors = Shape::Laplace.points(days, sectors + 1, seed);
    let volatilities = Shape::Uniform.values(assets, seed + 1);
    let mut returns = Shape::Laplace.points(days, assets, seed + 2);
    for (day, factors) in returns.chunks_exact_mut(assets).zip(factors.chunks_exact(sectors + 1)) {
        for (j, value) in day.iter_mut().enumerate() {
            *value = (0.003 + 0.005 * volatilities[j])
                * (*value + 0.7 * factors[sectors] + 1.2 * factors[j % sectors]);
        }
    }
    returns
}
