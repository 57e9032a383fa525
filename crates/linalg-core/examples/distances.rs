//! Bray-Curtis distances between three sites, from their counts of four species.

use cairnstat_linalg_core::{Distances, Metric, Points, Result};

fn main() -> Result<()> {
    let counts =
        Points::from_rows(&[[11.0, 0.0, 7.0, 8.0], [24.0, 37.0, 5.0, 18.0], [9.0, 1.0, 8.0, 6.0]])?;
    let distances = Distances::from_points(&counts, Metric::BrayCurtis)?;
    for row in distances.to_square()?.rows() {
        println!("{row:.3?}");
    }
    Ok(())
}
