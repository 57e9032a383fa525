//! Constantine and Gower's (1978) analysis: a map of the symmetric half, and planes for the skew half.

use cairnstat_linalg_core::faer::Mat;
use cairnstat_linalg_core::{Control, Points, Result, dense, ensure_memory, stats};
use serde::{Deserialize, Serialize};

use super::{Directed, Mean};
use crate::map::reported_scale;
use crate::{Map, MapOptions, map_with};

/// Two dimensions of the skew half, `(d_ij - d_ji) / 2`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SkewPlane {
    /// Its share of the skew half's sum of squares.
    pub share: f64,
    /// A point `(x, y)` for each object. This plane's part of the entry `ij` is `x_i y_j - y_i x_j`: twice
    /// the area of their triangle with the origin, and positive if `j` is anticlockwise from `i`.
    pub coordinates: Points<'static>,
}

/// The two halves of a directed matrix.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SkewAnalysis {
    /// The map of the symmetric half, `(d_ij + d_ji) / 2`.
    pub map: Map,
    /// The planes of the skew half, largest first. Symmetric distances have none.
    pub planes: Vec<SkewPlane>,
    /// The sum of squares of the symmetric half over the whole matrix, in units of `scale` squared.
    pub symmetric_sum_of_squares: f64,
    /// That of the skew half.
    pub skew_sum_of_squares: f64,
    /// 1, unless the sums would leave `f64`'s range.
    pub scale: f64,
}

/// A classical map of the symmetric half in two dimensions, and up to `planes` planes of the skew half
/// (Constantine and Gower, 1978). It takes `O(n^3)` time and `56 n^2` bytes.
///
/// ```
/// use cairnstat_mds::{Directed, Points, constantine_gower};
///
/// // Minutes from the valley, the hut and the summit.
/// let minutes = Points::from_rows(&[[0.0, 60.0, 150.0], [40.0, 0.0, 90.0], [95.0, 55.0, 0.0]])?;
/// let found = constantine_gower(&Directed::from_distances(minutes)?, 1)?;
/// assert!((found.planes[0].share - 1.0).abs() < 1e-12);
/// # Ok::<(), cairnstat_mds::Error>(())
/// ```
///
/// # Errors
///
/// If the memory is not free.
pub fn constantine_gower(distances: &Directed, planes: usize) -> Result<SkewAnalysis> {
    constantine_gower_with(distances, planes, &MapOptions::default(), &Control::default())
}

/// [`constantine_gower`] with any kind of map, progress and cancellation.
pub fn constantine_gower_with(
    distances: &Directed,
    planes: usize,
    options: &MapOptions,
    control: &Control,
) -> Result<SkewAnalysis> {
    options.check()?;
    let n = distances.n();
    let scale = stats::unit_scale(distances.greatest());
    ensure_memory(56 * (n as u128).pow(2), &format!("the skew half of {n} objects"))?;
    let symmetric = distances.symmetrised(Mean::Arithmetic)?;
    let skew = Mat::from_fn(n, n, |i, j| (distances.get(i, j) - distances.get(j, i)) / 2.0 * scale);
    let total = skew.squared_norm_l2();
    let products = dense::gram_with(skew.as_ref(), control)?;
    let (squares, vectors) = dense::eigenpairs_with(products, control)?;
    let mut used: Vec<Vec<f64>> = Vec::new();
    let mut found = Vec::new();
    // These are squared singular values, so one under a millionth of the first has few digits left.
    let is_real = |&k: &usize| {
        squares[k] > 1e-12 * squares[0] && !stats::is_rounding_noise(squares[k].sqrt(), n as f64)
    };
    for k in (0..n).take_while(is_real) {
        control.quiet().step("the planes", k, n)?;
        // Singular values come in pairs, and any vector of a plane gives its partner.
        let mut first = vectors.col_as_slice(k).to_vec();
        for earlier in &used {
            let overlap = stats::dot(earlier, &first);
            for (x, e) in first.iter_mut().zip(earlier) {
                *x -= overlap * e;
            }
        }
        if found.len() == planes {
            break;
        }
        // Little is left of a vector that lies in the planes already found.
        if stats::normalise(&mut first) < 0.1 {
            continue;
        }
        let mut second: Vec<f64> =
            (0..n).map(|j| stats::dot(skew.col_as_slice(j), &first)).collect();
        let length = stats::normalise(&mut second);
        found.push(SkewPlane {
            share: 2.0 * length * length / total,
            coordinates: turned(&first, &second, (length / scale).sqrt())?,
        });
        used.extend([first, second]);
    }
    let (reported, square) = reported_scale(scale.recip());
    Ok(SkewAnalysis {
        map: map_with(&symmetric, options, control)?,
        planes: found,
        symmetric_sum_of_squares: 2.0
            * stats::sum_of(symmetric.values(), |distance| (distance * scale).powi(2))
            * square,
        skew_sum_of_squares: total * square,
        scale: reported,
    })
}

/// The plane times `size`, turned so that its farthest object lies on the first axis. Turning keeps areas.
fn turned(x: &[f64], y: &[f64], size: f64) -> Result<Points<'static>> {
    let radii: Vec<f64> = x.iter().zip(y).map(|(x, y)| x.hypot(*y)).collect();
    let greatest = stats::magnitude(&radii);
    let farthest = radii.iter().position(|&radius| radius >= greatest * (1.0 - 1e-9)).unwrap_or(0);
    let (cos, sin) = (size * x[farthest] / radii[farthest], size * y[farthest] / radii[farthest]);
    Points::new(
        x.iter()
            .zip(y)
            .flat_map(|(x, y)| [x * cos + y * sin, y * cos - x * sin])
            .collect::<Vec<_>>(),
        2,
    )
}
