//! Distances of which some count for more than others, or are not known.

use cairnstat_linalg_core::{
    Control, Distances, Error, ErrorKind, Place, Points, Result, ensure_values, parallel, triangle,
};

use crate::paths::{self, Link, Network};

/// A path between two objects uses this many of each object's nearest known neighbours, and as many
/// others, unless that leaves some object out of reach. More give truer paths, and a slower search.
const NEIGHBOURS: usize = 32;

/// Distances with a weight for each pair, for a metric or nonmetric map. A missing pair has weight 0.
#[derive(Clone, Debug)]
pub struct Weighted {
    /// Pairs of weight 0 hold the length of a shortest path, which only the starting maps use.
    pub(crate) distances: Distances<'static>,
    pub(crate) weights: Vec<f64>,
}

impl Weighted {
    /// Checks condensed `distances`, in which NaN is a missing pair, and their `weights`, by default 1.
    ///
    /// It keeps 16 bytes a pair. If pairs are missing, it finds the shortest paths from each object, for
    /// the starting maps. See [`map_weighted`](crate::map_weighted) for an example.
    ///
    /// # Errors
    ///
    /// If a distance is negative or infinite, if the weights are for another number of objects, or,
    /// listing the groups, if the known pairs do not connect all objects.
    pub fn new(distances: &[f64], weights: Option<&Distances>) -> Result<Self> {
        Self::new_with(distances, weights, &Control::default())
    }

    /// [`new`](Self::new) with progress and cancellation.
    pub fn new_with(
        distances: &[f64],
        weights: Option<&Distances>,
        control: &Control,
    ) -> Result<Self> {
        ensure_values(distances.len(), 4, "the weighted distances")?;
        let known = Distances::condensed(
            distances
                .iter()
                .map(|&distance| if distance.is_nan() { 0.0 } else { distance })
                .collect::<Vec<_>>(),
        )?;
        if let Some(weights) = weights.filter(|weights| weights.n() != known.n()) {
            return Err(Error::setting(
                "weights",
                format!("they are for {} objects, not {}", weights.n(), known.n()),
                "give one for each pair",
            ));
        }
        let weight = |(at, distance): (usize, &f64)| {
            if distance.is_nan() {
                0.0
            } else {
                weights.map_or(1.0, |weights| weights.values()[at])
            }
        };
        let weights: Vec<f64> = distances.iter().enumerate().map(weight).collect();
        Ok(Self { distances: filled(known, &weights, control)?, weights })
    }

    /// As [`new`](Self::new), from the `n` rows of a square matrix. A pair that is missing on one side
    /// of the diagonal only is taken from the other.
    pub fn from_square(matrix: &[f64], n: usize, weights: Option<&Distances>) -> Result<Self> {
        Self::from_square_with(matrix, n, weights, &Control::default())
    }

    /// [`from_square`](Self::from_square) with progress and cancellation.
    pub fn from_square_with(
        matrix: &[f64],
        n: usize,
        weights: Option<&Distances>,
        control: &Control,
    ) -> Result<Self> {
        if n.checked_mul(n) != Some(matrix.len()) {
            return Err(Error::shape(
                format!("{} values are not {n} rows of {n}", matrix.len()),
                "give a square matrix",
            ));
        }
        ensure_values(matrix.len(), 2, "the weighted distances")?;
        let either = |i: usize, j: usize| {
            [matrix[i * n + j], matrix[j * n + i]].into_iter().find(|value| !value.is_nan())
        };
        let mut whole = Vec::with_capacity(matrix.len());
        for i in 0..n {
            control.step("the missing pairs", i, 2 * n)?;
            whole.extend((0..n).map(|j| either(i, j).unwrap_or(0.0)));
        }
        let known = Distances::from_square(&Points::new(whole, n)?)?;
        let mut condensed = Vec::with_capacity(known.values().len());
        for i in 0..n {
            control.step("the missing pairs", n + i, 2 * n)?;
            let row = known.row(i).iter().zip(i + 1..);
            condensed.extend(row.map(|(&distance, j)| either(i, j).map_or(f64::NAN, |_| distance)));
        }
        drop(known);
        Self::new_with(&condensed, weights, control)
    }
}

fn filled(
    known: Distances<'static>,
    weights: &[f64],
    control: &Control,
) -> Result<Distances<'static>> {
    let n = known.n();
    if !weights.contains(&0.0) {
        return Ok(known);
    }
    let mut network = network_of(&known, weights, NEIGHBOURS, control)?;
    if paths::from(&network, 0).contains(&f64::INFINITY) {
        let links = weights.iter().filter(|&&weight| weight > 0.0).count();
        ensure_values(links, 16, "the paths between the objects")?;
        network = network_of(&known, weights, n, control)?;
    }
    if let groups @ [_, _, ..] = &paths::components(&network)[..] {
        let problem = format!(
            "no distance is known between these {} groups, so they cannot be placed together",
            groups.len()
        );
        return Err(Error::new(
            ErrorKind::Degenerate,
            Place::Groups(groups.to_vec()),
            problem,
            "supply one, or map each group alone",
        ));
    }
    let rows = parallel::map_stage(control, "shortest paths", n * n * NEIGHBOURS, 0..n, |i| {
        let mut row = known.row(i).to_vec();
        let weights = &weights[triangle::row(n, i)];
        if weights.contains(&0.0) {
            let lengths = paths::from(&network, i);
            for k in (0..row.len()).filter(|&k| weights[k] == 0.0) {
                row[k] = lengths[i + 1 + k];
            }
        }
        row
    })?;
    Distances::condensed(rows.concat())
}

/// Links both ways from each object to its `neighbours` nearest, and to as many others.
fn network_of(
    known: &Distances,
    weights: &[f64],
    neighbours: usize,
    control: &Control,
) -> Result<Network> {
    let n = known.n();
    let mut network = vec![Vec::new(); known.n()];
    for i in 0..n {
        control.step("the known pairs", i, n)?;
        let mut links: Vec<(usize, f64)> = (0..n)
            .filter(|&j| j != i && weights[triangle::position(n, i, j)] > 0.0)
            .map(|j| (j, known.get(i, j)))
            .collect();
        let near = neighbours.min(links.len());
        if near < links.len() {
            links.select_nth_unstable_by(near, |a, b| a.1.total_cmp(&b.1));
        }
        let (nearest, others) = links.split_at(near);
        let stride = (others.len() / neighbours).max(1);
        for &(j, length) in nearest.iter().chain(others.iter().step_by(stride)) {
            network[i].push(Link { to: j as u32, length });
            network[j].push(Link { to: i as u32, length });
        }
    }
    Ok(network)
}
