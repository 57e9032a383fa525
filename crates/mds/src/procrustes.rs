//! Procrustes alignment: moving, turning and mirroring one map to lie on another.

use cairnstat_linalg_core::faer::Mat;
use cairnstat_linalg_core::{Control, Error, Points, Result, dense, ensure_memory, stats};
use serde::{Deserialize, Serialize};

use crate::placement;

/// One map laid on another.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Alignment {
    /// The moved map: `scale * (x - its mean) * rotation + the target's mean`.
    pub coordinates: Points<'static>,
    /// The orthogonal matrix that its rows were multiplied by.
    pub rotation: Points<'static>,
    /// What it was enlarged by.
    pub scale: f64,
    /// The squared misfit left, as a share of the target's sum of squares. With resizing it is SciPy's disparity.
    pub disparity: f64,
    /// The mean of the map, and of the target.
    means: [Vec<f64>; 2],
}

impl Alignment {
    /// Where a position on the map goes, such as a pseudo-point.
    pub fn apply(&self, position: &[f64]) -> Vec<f64> {
        let centred: Vec<f64> =
            position.iter().zip(&self.means[0]).map(|(x, mean)| x - mean).collect();
        self.turn(&centred)
            .iter()
            .zip(&self.means[1])
            .map(|(x, mean)| self.scale * x + mean)
            .collect()
    }

    /// [`apply`](Self::apply) for each row of `positions`, with progress and cancellation.
    pub fn apply_rows(&self, positions: &Points, control: &Control) -> Result<Points<'static>> {
        let dims = self.rotation.dims();
        placement::positions(positions.n(), dims, dims * dims, control, |rows, band| {
            for (i, moved) in rows.zip(band.chunks_exact_mut(dims)) {
                let position = self.apply(positions.row(i));
                moved.iter_mut().zip(position).for_each(|(slot, x)| *slot = x);
            }
            Ok(())
        })
    }

    /// Where a direction on the map then points.
    pub fn turn(&self, direction: &[f64]) -> Vec<f64> {
        (0..self.rotation.dims())
            .map(|k| self.rotation.column(k).zip(direction).map(|(share, x)| share * x).sum())
            .collect()
    }
}

/// Lays `map` on `target` by least squares, and enlarges it too if `resize` is set. Their rows are the
/// same objects. The one with fewer axes gets axes of zeros. Time is cubic in the axes, and memory
/// quadratic.
pub fn procrustes(target: &Points, map: &Points, resize: bool) -> Result<Alignment> {
    procrustes_with(target, map, resize, &Control::default())
}

/// [`procrustes`] with progress and cancellation.
pub fn procrustes_with(
    target: &Points,
    map: &Points,
    resize: bool,
    control: &Control,
) -> Result<Alignment> {
    let (n, dims) = (target.n(), target.dims().max(map.dims()));
    if map.n() != n {
        return Err(Error::shape(
            format!("the maps have {n} and {} objects", map.n()),
            "give both the same ones",
        ));
    }
    let values = dims as u128 * (5 * n as u128 + 12 * dims as u128);
    ensure_memory(8 * values, &format!("aligning {n} objects on {dims} axes")).map_err(
        |error| {
            error.with_remedy(
                "give a row for each object and a column for each axis, or fewer of them",
            )
        },
    )?;
    let standardised = |points: &Points| {
        let mut values: Vec<f64> = (0..dims * n)
            .map(|at| points.row(at % n).get(at / n).copied().unwrap_or(0.0))
            .collect();
        let means: Vec<f64> = values.chunks_mut(n).map(stats::centre).collect();
        let size = stats::normalise(&mut values);
        (Mat::from_fn(n, dims, |i, k| values[k * n + i]), means, size)
    };
    let ((fixed, means, fixed_size), (moving, moving_means, moving_size)) =
        (standardised(target), standardised(map));
    if fixed_size == 0.0 || moving_size == 0.0 {
        return Err(Error::shape(
            "one map has all its objects at one point",
            "give maps with some extent",
        ));
    }
    let products = dense::cross_with(moving.as_ref(), fixed.as_ref(), control)?;
    let (lengths, left, right) = dense::singular_triples_with(products, control)?;
    let rotation = dense::cross_with(left.transpose(), right.transpose(), control)?;
    let relative = if resize { lengths.iter().sum() } else { moving_size / fixed_size };
    let moved = dense::cross_with(moving.transpose(), rotation.as_ref(), control)? * relative;
    Ok(Alignment {
        coordinates: Points::new(
            (0..n * dims)
                .map(|at| means[at % dims] + fixed_size * moved[(at / dims, at % dims)])
                .collect::<Vec<_>>(),
            dims,
        )?,
        rotation: Points::from_mat(rotation.as_ref())?.into_owned(),
        scale: relative * (fixed_size / moving_size),
        disparity: (moved - fixed).squared_norm_l2().min(f64::MAX),
        means: [moving_means, means],
    })
}
