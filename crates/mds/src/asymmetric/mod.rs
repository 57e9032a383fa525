//! Asymmetric scaling with altitudes (Huh and Lee, 2012): going downhill is shorter.

mod asymscal;
mod directed;
mod skew;

use cairnstat_linalg_core::stored::require;
use cairnstat_linalg_core::{Control, Result, checked_serde, stats};

pub use self::asymscal::{Asymscal, asymscal, asymscal_with};
pub use self::directed::{Directed, Mean};
pub use self::skew::{SkewAnalysis, SkewPlane, constantine_gower, constantine_gower_with};
use crate::{Map, MapOptions, MapWarning, map_with};

checked_serde! {
    /// A map of the symmetric part of some distances, and altitudes for the rest.
    #[derive(Clone, Debug, PartialEq)]
    #[non_exhaustive]
    pub struct AltitudeMap {
        /// The map of the mean of the two directions.
        pub map: Map,
        /// The row sums of `e_ij = d_ji - d_ij`, scaled to length 1. Trips from a high object are
        /// shorter than trips to it.
        pub altitudes: Vec<f64>,
        /// The correlation between `e_ij` and the difference in altitude, from 0 to 1.
        pub altitude_fit: f64,
    }
}

impl AltitudeMap {
    fn check(&self) -> Result<()> {
        require(
            self.altitudes.len() == self.map.coordinates.n(),
            "each object must have an altitude",
        )
    }
}

/// Altitudes, with a classical map of the harmonic means in two dimensions (Huh and Lee, 2012).
///
/// Beyond that [map](crate::classical()), it takes `O(n^2)` time and 8 bytes a pair.
///
/// ```
/// use cairnstat_mds::{Directed, Points, asymmetric};
///
/// // Minutes from the valley, the hut and the summit.
/// let minutes = Points::from_rows(&[[0.0, 60.0, 150.0], [40.0, 0.0, 90.0], [95.0, 55.0, 0.0]])?;
/// let found = asymmetric(&Directed::from_distances(minutes)?)?;
/// assert!(found.altitudes.is_sorted());
/// # Ok::<(), cairnstat_mds::Error>(())
/// ```
///
/// # Errors
///
/// If the memory is not free. Distances with no net direction give [`MapWarning::NoAltitudes`].
pub fn asymmetric(distances: &Directed) -> Result<AltitudeMap> {
    asymmetric_with(distances, Mean::default(), &MapOptions::default(), &Control::default())
}

/// [`asymmetric`] with either mean, any kind of map, progress and cancellation. It fails as
/// [`map_with`] does.
pub fn asymmetric_with(
    distances: &Directed,
    mean: Mean,
    options: &MapOptions,
    control: &Control,
) -> Result<AltitudeMap> {
    options.check()?;
    let mut map = map_with(&distances.symmetrised(mean)?, options, control)?;
    let n = distances.n();
    let scale = stats::unit_scale(distances.greatest());
    let mut altitudes = vec![0.0; n];
    let mut squares = 0.0;
    for i in 0..n {
        control.step("the altitudes", i, n)?;
        for j in i + 1..n {
            let climb = (distances.get(j, i) - distances.get(i, j)) * scale;
            altitudes[i] += climb;
            altitudes[j] -= climb;
            squares += climb * climb;
        }
    }
    if stats::is_rounding_noise(stats::magnitude(&altitudes), n as f64) {
        map.warnings.push(MapWarning::NoAltitudes);
        return Ok(AltitudeMap { map, altitudes: vec![0.0; n], altitude_fit: 0.0 });
    }
    // Both series have mean 0, which reduces their correlation to this.
    let altitude_fit = (stats::normalise(&mut altitudes) / (n as f64 * squares).sqrt()).min(1.0);
    Ok(AltitudeMap { map, altitudes, altitude_fit })
}
