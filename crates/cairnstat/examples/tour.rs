//! One set of distances through all three methods.

use cairnstat::{Distances, Metric, Points, Result, hcluster, kde, mds};

fn main() -> Result<()> {
    let points = Points::from_rows(&[
        [1., 2., 1.],
        [8., 9., 7.],
        [2., 2., 0.],
        [9., 7., 8.],
        [1., 3., 2.],
        [8., 8., 9.],
    ])?;
    let distances = Distances::from_points(&points, Metric::Euclidean)?;

    let clusters = hcluster::linkage(&distances, hcluster::Method::Average)?.cut(2)?;
    let map = mds::classical(&distances, 2)?;
    for (cluster, position) in clusters.iter().zip(map.coordinates.rows()) {
        println!("cluster {cluster} at {position:5.2?}");
    }
    let sample = kde::Sample::new(distances.values())?;
    println!(
        "density of distances 2, 7 and 11: {:.3?}",
        kde::density(&sample)?.pdf(&[2.0, 7.0, 11.0])?
    );
    Ok(())
}
