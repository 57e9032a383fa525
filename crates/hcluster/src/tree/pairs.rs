//! The distances that a tree is judged by.

use cairnstat_linalg_core::{Distances, Metric, Points};

/// The distances between all pairs of objects: stored, or measured from points as they are needed.
///
/// It converts from `&Distances`, and from `(&Points, Metric)`, which takes no memory for a matrix.
///
/// ```
/// use cairnstat_hcluster::{Method, Metric, Points, linkage_from_points, silhouettes};
///
/// let points = Points::from_f32(&[1.0, 0.0, 2.0, 0.0, 0.0, 1.0, 0.0, 3.0], 2)?;
/// let tree = linkage_from_points(&points, Metric::Cosine, Method::Average)?;
/// assert_eq!(tree.suggest((&points, Metric::Cosine))?.k, 2);
/// assert_eq!(silhouettes((&points, Metric::Cosine), &tree.cut(2)?)?, [1.0; 4]);
/// # Ok::<(), cairnstat_hcluster::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Pairs<'a> {
    /// They are all stored.
    Stored(&'a Distances<'a>),
    /// They are between these rows. A call then also has the errors of [`Distances::from_points`].
    Measured(&'a Points<'a>, Metric),
}

impl Pairs<'_> {
    /// The number of objects.
    pub fn n(&self) -> usize {
        match self {
            Self::Stored(distances) => distances.n(),
            Self::Measured(points, _) => points.n(),
        }
    }
}

impl<'a> From<&'a Distances<'_>> for Pairs<'a> {
    fn from(distances: &'a Distances<'_>) -> Self {
        Self::Stored(distances)
    }
}

impl<'a> From<(&'a Points<'_>, Metric)> for Pairs<'a> {
    fn from((points, metric): (&'a Points<'_>, Metric)) -> Self {
        Self::Measured(points, metric)
    }
}
