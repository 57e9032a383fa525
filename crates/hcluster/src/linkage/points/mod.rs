//! Single, Ward, centroid and median linkage straight from points, in linear memory.

mod boruvka;
mod centroids;
mod filter;
mod frame;
mod kd_tree;
mod neighbours;
mod prim;
mod ward;

use cairnstat_linalg_core::{Control, Measure, Metric, Points, Result, ensure_values, stats};

use self::centroids::{Centroids, Geometry};
use self::kd_tree::KdTree;
use self::neighbours::Neighbours;
use super::single::{self, Source};
use super::{Link, Method, STAGE, closest_pair};

pub(super) fn links(
    points: &Points,
    metric: Metric,
    method: Method,
    control: &Control,
) -> Result<Vec<Link>> {
    let (n, dims) = (points.n(), points.dims());
    if metric != Metric::Euclidean {
        return single::links(
            n,
            Source::Rows(&Measure::new_with(points, metric, control)?),
            control,
        );
    }
    ensure_values(n, 4 * dims + 20, "the tree")?;
    // Everything below works on squared distances between these.
    let scale = stats::square_scale(points.magnitude());
    let scaled: Vec<f64> = points.values().iter().map(|value| value * scale).collect();
    let build_tree = || KdTree::new(&scaled, dims, 0..n as u32);
    let is_small = method == Method::Single && prim::suits(n, dims);
    let tried = (dims > kd_tree::FEW_DIMS && !is_small).then(build_tree);
    let use_tree = tried.as_ref().is_none_or(|tree| kd_tree::prunes_well(tree, &scaled));
    let mut links = match method {
        Method::Single if is_small => {
            control.step(STAGE, 0, n).map(|()| prim::links(&scaled, dims, control.level()))?
        }
        Method::Single => {
            let tree = use_tree.then(|| tried.unwrap_or_else(build_tree));
            let found = tree.map(|tree| boruvka::links(tree, &scaled, dims, control));
            match found.transpose()?.flatten() {
                Some(links) => links,
                None => {
                    let rows = Measure::new(&Points::new(scaled, dims)?, Metric::SqEuclidean)?;
                    single::links(n, Source::Rows(&rows), control)?
                }
            }
        }
        Method::Ward => of_centroids(scaled, dims, Geometry::Ward, use_tree, control)?,
        Method::Centroid => of_centroids(scaled, dims, Geometry::Centroid, use_tree, control)?,
        Method::Median => of_centroids(scaled, dims, Geometry::Median, use_tree, control)?,
        Method::Complete | Method::Average | Method::Weighted => {
            unreachable!("{method} linkage needs the distances")
        }
    };
    for link in &mut links {
        link.height = link.height.sqrt() / scale;
    }
    Ok(links)
}

/// The links, at squared heights, of a method under which a cluster is a point.
fn of_centroids(
    rows: Vec<f64>,
    dims: usize,
    geometry: Geometry,
    use_tree: bool,
    control: &Control,
) -> Result<Vec<Link>> {
    let (centroids, mut links) = Centroids::new(rows, dims, geometry);
    let clusters = Neighbours::new(centroids, use_tree, control.level());
    let objects = clusters.centroids.objects.clone();
    let merges = match geometry {
        Geometry::Ward => ward::links(clusters, control)?,
        Geometry::Centroid | Geometry::Median => closest_pair::links(clusters, control)?,
    };
    links.extend(merges.into_iter().map(|link| Link {
        a: objects[link.a] as usize,
        b: objects[link.b] as usize,
        ..link
    }));
    Ok(links)
}

#[cfg(test)]
mod tests {
    use cairnstat_testkit::generate::Shape;

    use super::*;

    /// `n` rows around that many `centres`.
    fn around(centres: usize, apart: f64, n: usize, dims: usize) -> Vec<f64> {
        let centres = Shape::Gaussian.points(centres, dims, 1);
        let noise = Shape::Gaussian.points(n, dims, 2);
        noise.iter().zip(centres.iter().cycle()).map(|(x, centre)| x + apart * centre).collect()
    }

    #[test]
    fn only_far_groups_get_origins_of_their_own() {
        for (apart, regions) in [(1e2, 1..=1), (1e6, 4..=5)] {
            let (centroids, _) = Centroids::new(around(4, apart, 900, 10), 10, Geometry::Ward);
            let frame = frame::Frame::new(&centroids, &Vec::from_iter(0..900));
            assert!(regions.contains(&frame.regions()), "{}", frame.regions());
        }
    }

    #[test]
    fn the_tree_is_given_up_only_when_it_stops_pruning() {
        let control = Control::default();
        for (rows, dims, is_kept) in
            [(around(1100, 1e6, 2200, 24), 24, false), (Shape::Blobs.points(5000, 4, 1), 4, true)]
        {
            let tree = || KdTree::new(&rows, dims, 0..(rows.len() / dims) as u32);
            assert!(kd_tree::prunes_well(&tree(), &rows));
            assert_eq!(boruvka::links(tree(), &rows, dims, &control).unwrap().is_some(), is_kept);

            let (centroids, _) = Centroids::new(rows.clone(), dims, Geometry::Ward);
            let mut clusters = Neighbours::new(centroids, true, control.level());
            for cluster in 0..1100 * 2 {
                if clusters.centroids.is_live(cluster) {
                    let nearest =
                        closest_pair::ActiveClusters::nearest_neighbour(&mut clusters, cluster).0;
                    closest_pair::ActiveClusters::merge(&mut clusters, cluster, nearest);
                }
            }
            assert!(is_kept || clusters.batch_size(10_000) < 10_000, "it still uses the tree");
        }
    }
}
