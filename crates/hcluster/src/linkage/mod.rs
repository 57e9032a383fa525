//! Agglomerative clustering: the front door, which picks an algorithm for the method.

mod chain;
mod closest_pair;
mod column;
mod contraction;
mod engine;
mod fold;
mod matrix;
mod points;
mod scan;
mod single;
mod square;
mod update;

use cairnstat_linalg_core::{
    Control, Distances, Embedded, Error, Metric, Points, Result, parallel,
};
use rayon::slice::ParallelSliceMut;

use self::fold::Fold;
use self::matrix::ClusterMatrix;
use self::points::Limits;
use crate::Tree;

cairnstat_linalg_core::choice! {
    /// How the distance between two clusters follows from the distances between their objects.
    ///
    /// Heights are in the units of the distances for every method. Ward, centroid and median take the
    /// distances to be Euclidean.
    #[derive(Default)]
    #[non_exhaustive]
    pub enum Method {
        /// The closest pair of objects.
        Single,
        /// The farthest pair of objects.
        Complete,
        /// The mean over all pairs of objects (UPGMA).
        #[default]
        Average,
        /// The mean of the distances of a cluster's two parts, whatever their sizes (WPGMA).
        Weighted,
        /// The root of twice the growth in the sum of squares. R calls it `ward.D2`.
        Ward,
        /// The distance between centroids (UPGMC). A merge can be lower than the one before it.
        Centroid,
        /// As centroid, with a cluster placed midway between its two parts (WPGMC).
        Median,
    }
}

impl Method {
    /// Every method. The array grows when one is added.
    pub const ALL: [Self; 7] = [
        Self::Single,
        Self::Complete,
        Self::Average,
        Self::Weighted,
        Self::Ward,
        Self::Centroid,
        Self::Median,
    ];

    /// Whether the method is defined by Euclidean geometry, and works on squared distances.
    fn is_geometric(self) -> bool {
        match self {
            Self::Single | Self::Complete | Self::Average | Self::Weighted => false,
            Self::Ward | Self::Centroid | Self::Median => true,
        }
    }

    /// Whether a merged cluster is never closer to a third than both its parts were.
    fn is_reducible(self) -> bool {
        match self {
            Self::Single | Self::Complete | Self::Average | Self::Weighted | Self::Ward => true,
            Self::Centroid | Self::Median => false,
        }
    }
}

/// A merge of the clusters that hold objects `a` and `b`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Link {
    pub(crate) a: usize,
    pub(crate) b: usize,
    pub(crate) height: f64,
}

impl Link {
    /// The same link between the `objects` at its two positions.
    fn renamed(self, objects: &[u32]) -> Self {
        Self { a: objects[self.a] as usize, b: objects[self.b] as usize, ..self }
    }
}

const STAGE: &str = "the tree";
const CONTRACTING: &str = "the distances between clusters";

/// Clusters objects by their distances, in `O(n^2)` time. Centroid and median linkage usually take
/// that too, but `O(n^3)` at worst.
///
/// The extra memory is at most one copy of the distances, and usually far less. They may be lent or
/// handed over, and the tree is the same. [`linkage_in_place`] needs less memory.
///
/// Every merge joins a closest pair. Among tied pairs the choice depends on the objects' order, and is
/// the same on every run and thread count.
///
/// The methods and the output are as defined in Müllner (2011), *Modern hierarchical, agglomerative
/// clustering algorithms*, [arXiv:1109.2378](https://arxiv.org/abs/1109.2378), and as in SciPy.
///
/// ```
/// use cairnstat_hcluster::{Distances, Method, linkage};
///
/// let distances = Distances::condensed(&[1.0, 5.0, 4.0])?;
/// let tree = linkage(&distances, Method::Average)?;
/// assert_eq!(tree.to_matrix(), [[0.0, 1.0, 1.0, 2.0], [2.0, 3.0, 4.5, 3.0]]);
/// # Ok::<(), cairnstat_hcluster::Error>(())
/// ```
///
/// # Errors
///
/// [`ErrorKind::TooLarge`](crate::ErrorKind::TooLarge) if the machine cannot spare the memory, and [`ErrorKind::OutOfRange`](crate::ErrorKind::OutOfRange) if a
/// height is beyond the range of `f64`.
pub fn linkage<'a>(distances: impl Into<Distances<'a>>, method: Method) -> Result<Tree> {
    linkage_with(distances, method, &Control::default())
}

/// [`linkage`] with progress and cancellation.
pub fn linkage_with<'a>(
    distances: impl Into<Distances<'a>>,
    method: Method,
    control: &Control,
) -> Result<Tree> {
    link_distances(distances.into(), true, method, control)
}

/// [`linkage`] in `O(n)` extra memory, by overwriting distances that own their values. It takes
/// up to thrice the time, and may choose otherwise among tied pairs.
///
/// ```
/// use cairnstat_hcluster::{Distances, Method, linkage_in_place};
///
/// let distances = Distances::condensed(vec![1.0, 5.0, 4.0])?;
/// assert_eq!(linkage_in_place(distances, Method::Complete)?.merges()[1].height, 5.0);
/// # Ok::<(), cairnstat_hcluster::Error>(())
/// ```
///
/// # Errors
///
/// [`ErrorKind::Shape`](crate::ErrorKind::Shape) if the distances only borrow their values, and those of [`linkage`].
pub fn linkage_in_place(distances: Distances, method: Method) -> Result<Tree> {
    linkage_in_place_with(distances, method, &Control::default())
}

/// [`linkage_in_place`] with progress and cancellation.
pub fn linkage_in_place_with(
    distances: Distances,
    method: Method,
    control: &Control,
) -> Result<Tree> {
    if distances.is_borrowed() {
        let problem = "the distances only borrow their values, which cannot be overwritten";
        return Err(Error::shape(problem, "make them from a Vec, or call linkage"));
    }
    link_distances(distances, false, method, control)
}

/// Only if it `may_copy` does it take more than linear memory for owned distances.
fn link_distances(
    distances: Distances,
    may_copy: bool,
    method: Method,
    control: &Control,
) -> Result<Tree> {
    let n = distances.n();
    let links = parallel::inside_pool(n >= contraction::FEWEST, || match method {
        _ if n <= square::MOST => square::links(&distances, method, control),
        Method::Single => single::links(&distances, control),
        Method::Complete | Method::Average | Method::Weighted | Method::Ward => {
            if may_copy
                && n >= contraction::FEWEST
                && let Some(links) = contraction::links(&distances, method, control)?
            {
                return Ok(links);
            }
            chain::links(ClusterMatrix::new(distances, method, control)?, control)
        }
        Method::Centroid | Method::Median => {
            closest_pair::links(ClusterMatrix::new(distances, method, control)?, control)
        }
    })?;
    assemble(links, method)
}

/// Clusters the rows of `points`. Ward, centroid and median need [`Metric::Euclidean`].
///
/// The tree is the one that [`linkage`] makes of their distances, ties aside, but those are never all
/// stored. The memory is in proportion to the points, plus up to 1 GiB for the distances between the
/// last clusters. The time is about `O(n^2 dims)`, and far less in few dimensions, where a k-d tree
/// finds the neighbours. `f32` points are read where they lie, and the heights are exact in `f64`.
///
/// ```
/// use cairnstat_hcluster::{Method, Metric, Points, linkage_from_points};
///
/// let points = Points::from_rows(&[[0.0, 0.0], [9.0, 9.0], [0.0, 1.0], [9.0, 7.0]])?;
/// let tree = linkage_from_points(&points, Metric::Euclidean, Method::Ward)?;
/// assert_eq!(tree.cut(2)?, [0, 1, 0, 1]);
/// # Ok::<(), cairnstat_hcluster::Error>(())
/// ```
///
/// # Errors
///
/// [`ErrorKind::Setting`](crate::ErrorKind::Setting) if the method does not go with the metric, and those of
/// [`Distances::from_points`] and [`linkage`].
pub fn linkage_from_points(points: &Points, metric: Metric, method: Method) -> Result<Tree> {
    linkage_from_points_with(points, metric, method, &Control::default())
}

/// [`linkage_from_points`] with progress and cancellation.
pub fn linkage_from_points_with(
    points: &Points,
    metric: Metric,
    method: Method,
    control: &Control,
) -> Result<Tree> {
    if method.is_geometric() && metric != Metric::Euclidean {
        let problem =
            format!("{method} linkage is defined for Euclidean distance only, not {metric}");
        let remedy = match metric {
            Metric::Cosine => "use euclidean on rows of length 1, or average linkage",
            _ => "use euclidean, or average linkage",
        };
        return Err(Error::setting("metric", problem, remedy));
    }
    if u32::try_from(2 * points.n()).is_err() {
        return Err(Error::shape("there are over 2 billion rows", "cluster a sample of them"));
    }
    let is_few = match method {
        Method::Single => points.n() <= square::MOST && metric != Metric::Euclidean,
        Method::Complete | Method::Average | Method::Weighted => points.n() <= Limits::USUAL.few,
        Method::Ward | Method::Centroid | Method::Median => points.n() <= square::MOST,
    };
    if !is_few {
        let rows = Embedded::new(points, metric, control)?;
        let is_long = points.n() > Limits::USUAL.few;
        let link = || points::links(rows, method, Limits::USUAL, control);
        if let Some(links) = parallel::inside_pool(is_long, link)? {
            return assemble(links, method);
        }
    }
    link_distances(Distances::from_points_with(points, metric, control)?, true, method, control)
}

fn assemble(mut links: Vec<Link>, method: Method) -> Result<Tree> {
    if links.iter().any(|link| !link.height.is_finite()) {
        return Err(Error::overflow("a merge height"));
    }
    if method.is_reducible() {
        // Stable, so that a cluster is still made before it is used at the same height.
        let by_height = |link: &Link| link.height.abs().to_bits();
        // A short sort does not repay waking threads.
        if links.len() < 1 << 14 {
            links.sort_by_key(by_height)
        } else if method == Method::Single {
            // Its links at one height may come in any order.
            links.par_sort_unstable_by_key(by_height)
        } else {
            links.par_sort_by_key(by_height)
        }
    }
    Ok(Tree::from_links(&links))
}
