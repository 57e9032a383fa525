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

    /// [`apply`](Self::apply) for each row of `positions`.
    pub fn apply_rows(&self, positions: &Points) -> Result<Points<'static>> {
        self.apply_rows_with(positions, &Control::default())
    }

    /// [`apply_rows`](Self::apply_rows) with progress and cancellation.
    pub fn apply_rows_with(
        &self,
        positions: &Points,
        control: &Control,
    ) -> Result<Points<'static>> {
        let dims = self.rotation.dims();
        if positions.dims() > dims {
            let problem =
                format!("the positions have {} axes, and the maps {dims}", positions.dims());
            return Err(Error::shape(problem, "give positions on the map that was aligned"));
        }
        placement::positions(positions.n(), dims, dims * dims, control, |rows, band| {
            for (i, moved) in rows.zip(band.chunks_exact_mut(dims)) {
                let position = self.apply(positions.row(i));
                for (slot, x) in moved.iter_mut().zip(position) {
                    *slot = x;
                }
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

/// Lays `map` on `target` by least squares (Schönemann, 1966), and enlarges it too if `resize` is set.
///
/// Their rows are the same objects. The one with fewer axes gets axes of zeros. On `k` axes it takes
/// `O(n k^2 + k^3)` time and `O(n k + k^2)` memory.
///
/// ```
/// use cairnstat_mds::{Points, procrustes};
///
/// let target = Points::from_rows(&[[0.0, 0.0], [4.0, 0.0], [0.0, 2.0]])?;
/// let halved_and_turned = Points::from_rows(&[[0.0, 0.0], [0.0, 2.0], [-1.0, 0.0]])?;
/// let aligned = procrustes(&target, &halved_and_turned, true)?;
/// assert!((aligned.scale - 2.0).abs() < 1e-12 && aligned.disparity < 1e-20);
/// # Ok::<(), cairnstat_mds::Error>(())
/// ```
///
/// # Errors
///
/// If the numbers of rows differ, if either map has all its objects at one point, or if the memory is
/// not free.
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
    let n = target.n();
    let dims = target.dims().max(map.dims());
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
    let fixed = Standardised::new(target, dims);
    let moving = Standardised::new(map, dims);
    if fixed.size == 0.0 || moving.size == 0.0 {
        return Err(Error::shape(
            "one map has all its objects at one point",
            "give maps with some extent",
        ));
    }
    let products = dense::cross_with(moving.shape.as_ref(), fixed.shape.as_ref(), control)?;
    let (lengths, left, right) = dense::singular_triples_with(products, control)?;
    let rotation = dense::cross_with(left.transpose(), right.transpose(), control)?;
    let relative = if resize { lengths.iter().sum() } else { moving.size / fixed.size };
    let moved = dense::cross_with(moving.shape.transpose(), rotation.as_ref(), control)? * relative;
    Ok(Alignment {
        coordinates: Points::new(
            (0..n * dims)
                .map(|at| fixed.means[at % dims] + fixed.size * moved[(at / dims, at % dims)])
                .collect::<Vec<_>>(),
            dims,
        )?,
        rotation: Points::from_mat(rotation.as_ref())?.into_owned(),
        scale: relative * (fixed.size / moving.size),
        disparity: (moved - fixed.shape).squared_norm_l2().min(f64::MAX),
        means: [moving.means, fixed.means],
    })
}

/// A map as `means + size * shape`, where the shape is centred and its squares sum to 1.
struct Standardised {
    shape: Mat<f64>,
    means: Vec<f64>,
    size: f64,
}

impl Standardised {
    /// Pads `points` with zeros to `dims` axes.
    fn new(points: &Points, dims: usize) -> Self {
        let n = points.n();
        let mut values: Vec<f64> = (0..dims * n)
            .map(|at| points.row(at % n).get(at / n).copied().unwrap_or(0.0))
            .collect();
        let means = values.chunks_mut(n).map(stats::centre).collect();
        let size = stats::normalise(&mut values);
        Self { shape: Mat::from_fn(n, dims, |i, k| values[k * n + i]), means, size }
    }
}
