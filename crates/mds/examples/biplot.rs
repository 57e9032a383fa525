//! A map of five animals, with a pseudo-point for having each trait.

use cairnstat_mds::{Distances, Metric, Points, PseudoMethod, Result, classical, pseudo_points};

fn main() -> Result<()> {
    let animals = ["bat", "crow", "duck", "otter", "trout"];
    let traits = ["flies", "swims", "lays eggs", "has fur"];
    let table = Points::from_rows(&[
        [1., 0., 0., 1.],
        [1., 0., 1., 0.],
        [1., 1., 1., 0.],
        [0., 1., 0., 1.],
        [0., 1., 1., 0.],
    ])?;

    let map = classical(&Distances::from_points(&table, Metric::Euclidean)?, 2)?;
    for (animal, position) in animals.iter().zip(map.coordinates.rows()) {
        println!("{animal:12} {position:6.2?}");
    }
    let points = pseudo_points(&map, &table, Metric::Euclidean, PseudoMethod::Partition)?;
    for point in points.iter().filter(|point| point.value == 1.0) {
        println!("* {:10} {:6.2?}", traits[point.variable], point.coordinates);
    }
    Ok(())
}
