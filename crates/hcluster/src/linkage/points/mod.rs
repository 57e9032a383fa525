//! Single, Ward, centroid and median linkage straight from points, in linear memory.

mod boruvka;
mod centroids;
mod filter;
mod kd_tree;
mod neighbours;
mod prim;
mod ward;

use cairnstat_linalg_core::{Control, Measure, Metric, Points, Result, ensure_values, stats};

use self::centroids::Centroids;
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
        return single::links(n, Source::Rows(&Measure::new(points, metric)?), control);
    }
    ensure_values(n, 4 * dims + 20, "the tree")?;
    // Everything below works on squared distances between these.
    let scale = stats::square_scale(points.magnitude());
    let scaled: Vec<f64> = points.values().iter().map(|value| value * scale).collect();
    let build_tree = || KdTree::new(&scaled, dims, 0..n as u32);
    let is_small = method == Method::Single && prim::suits(n, dims);
    let tried = (dims > 3 && !is_small).then(build_tree);
    let use_tree = tried.as_ref().is_none_or(|tree| kd_tree::prunes_well(tree, &scaled));
    let mut links = match method {
        Method::Single if is_small => {
            control.step(STAGE, 0, n).map(|()| prim::links(&scaled, dims, control.level()))?
        }
        Method::Single if use_tree => {
            boruvka::links(tried.unwrap_or_else(build_tree), scaled, dims, control)?
        }
        Method::Single => single::links(
            n,
            Source::Rows(&Measure::new(&Points::new(scaled, dims)?, Metric::SqEuclidean)?),
            control,
        )?,
        _ => {
            let (centroids, mut links) = Centroids::new(scaled, dims, method);
            let clusters = Neighbours::new(centroids, use_tree, control.level());
            let objects = clusters.centroids.objects.clone();
            let merges = if method == Method::Ward {
                ward::links(clusters, control)?
            } else {
                closest_pair::links(clusters, control)?
            };
            links.extend(merges.into_iter().map(|link| Link {
                a: objects[link.a] as usize,
                b: objects[link.b] as usize,
                ..link
            }));
            links
        }
    };
    links.iter_mut().for_each(|link| link.height = link.height.sqrt() / scale);
    Ok(links)
}
