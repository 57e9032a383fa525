//! The standard position of a map: centred, on its principal axes, with fixed signs.

use cairnstat_linalg_core::faer::Mat;
use cairnstat_linalg_core::{Error, Points, Result, dense, ensure_values, stats};

/// Centres a configuration and turns it so that each axis has the most spread left.
pub(crate) fn principal(mut configuration: Mat<f64>) -> Result<Mat<f64>> {
    for k in 0..configuration.ncols() {
        stats::centre(configuration.col_as_slice_mut(k));
    }
    let (_, rotation) = dense::eigenpairs(dense::gram(configuration.as_ref()).as_ref())?;
    Ok(dense::product(configuration.as_ref(), rotation.as_ref()))
}

/// The coordinates of a configuration that is in multiples of `unit`, padded to `dims` axes.
pub(crate) fn coordinates(
    configuration: &Mat<f64>,
    unit: f64,
    dims: usize,
) -> Result<Points<'static>> {
    ensure_values(configuration.nrows(), dims, "the map")?;
    let mut values = vec![0.0; configuration.nrows() * dims];
    for k in 0..configuration.ncols().min(dims) {
        let axis = configuration.col_as_slice(k);
        // In a symmetric map rounding would choose among equals, so the first of them decides.
        let greatest = stats::magnitude(axis) * (1.0 - 1e-9);
        let sign = axis.iter().find(|x| x.abs() >= greatest).map_or(1.0, |x| x.signum());
        for (row, x) in values.chunks_exact_mut(dims).zip(axis) {
            row[k] = x * sign * unit + 0.0;
        }
    }
    Points::new(values, dims).map_err(|_| Error::overflow("a coordinate"))
}
