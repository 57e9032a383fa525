//! Distances that depend on the direction of travel.

use cairnstat_linalg_core::{
    Control, Distances, Error, ErrorKind, Place, Points, Result, ensure_memory, ensure_values,
    parallel,
};

use crate::paths::{self, Link};

cairnstat_linalg_core::choice! {
    /// How the two directions of a pair make one distance.
    #[derive(Default)]
    #[non_exhaustive]
    pub enum Mean {
        /// Nearer the shorter, as in Huh and Lee's paper.
        #[default]
        Harmonic,
        /// Midway.
        Arithmetic,
    }
}

/// A square matrix of finite, non-negative distances, from the row's object to the column's.
#[derive(Clone, Debug, PartialEq)]
pub struct Directed<'a> {
    matrix: Points<'a>,
    transposed: bool,
}

impl<'a> Directed<'a> {
    /// Checks a table of distances.
    ///
    /// # Errors
    ///
    /// Unless it is square, with a zero diagonal and no negative value.
    pub fn from_distances(matrix: Points<'a>) -> Result<Self> {
        require_square_and_not_negative(&matrix, "distance")?;
        matrix.require_zero_diagonal()?;
        Ok(Self { matrix, transposed: false })
    }

    /// The distances `1 / (1 + count)` of a table of counts, such as messages from the row's object to
    /// the column's. The diagonal is not used.
    ///
    /// # Errors
    ///
    /// Unless it is square, with no negative value.
    pub fn from_counts(counts: &Points) -> Result<Self> {
        require_square_and_not_negative(counts, "count")?;
        let n = counts.n();
        ensure_values(n * n, 1, "the directed distances")?;
        let distance =
            |(at, count): (usize, &f64)| if at % (n + 1) == 0 { 0.0 } else { 1.0 / (1.0 + count) };
        Self::from_distances(Points::new(
            counts.values().iter().enumerate().map(distance).collect::<Vec<_>>(),
            n,
        )?)
    }

    /// The lengths of the shortest paths among `n` objects, along one-way `edges` `(from, to, length)`.
    /// Dijkstra's algorithm runs from each object, and memory is `O(n^2)`.
    ///
    /// ```
    /// use cairnstat_mds::{Directed};
    ///
    /// let ring = Directed::from_edges(3, &[(0, 1, 1.0), (1, 2, 1.0), (2, 0, 1.0)])?;
    /// assert_eq!([ring.get(0, 1), ring.get(1, 0)], [1.0, 2.0]);
    /// # Ok::<(), cairnstat_mds::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If an edge has no such object, or a length that is negative or not finite. Also, naming a pair,
    /// unless every object can reach every other.
    pub fn from_edges(n: usize, edges: &[(usize, usize, f64)]) -> Result<Self> {
        Self::from_edges_with(n, edges, &Control::default())
    }

    /// [`from_edges`](Self::from_edges) with progress and cancellation.
    pub fn from_edges_with(
        n: usize,
        edges: &[(usize, usize, f64)],
        control: &Control,
    ) -> Result<Self> {
        ensure_memory(
            (n as u128).pow(2).saturating_mul(24),
            &format!("the paths between {n} objects"),
        )?;
        let mut network = vec![Vec::new(); n];
        for (at, &(from, to, length)) in edges.iter().enumerate() {
            if from.max(to) >= n || !(0.0..f64::INFINITY).contains(&length) {
                let problem =
                    format!("the edge from {from} to {to} of length {length} is not valid");
                return Err(Error::new(
                    ErrorKind::OutOfRange,
                    Place::Row(at),
                    problem,
                    "give two of the objects, and a length of 0 or more",
                ));
            }
            network[from].push(Link { to: to as u32, length: length.abs() });
        }
        let mut lengths = vec![0.0; n * n];
        let rows = lengths.chunks_mut(n.max(1)).enumerate();
        parallel::map_stage(control, "shortest paths", 16 * n * edges.len(), rows, |(i, row)| {
            row.copy_from_slice(&paths::from(&network, i));
        })?;
        if let Some(at) = lengths.iter().position(|length| length.is_infinite()) {
            let count = lengths.iter().filter(|length| length.is_infinite()).count();
            let problem = format!(
                "no path leads from the first to the second ({count} of the {} ordered pairs have none)",
                n * (n - 1)
            );
            return Err(Error::new(
                ErrorKind::Degenerate,
                Place::Pair(at / n, at % n),
                problem,
                "add edges, or leave out the objects that are cut off",
            ));
        }
        Self::from_distances(Points::new(lengths, n)?)
    }

    /// The same distances with each direction reversed.
    #[must_use]
    pub fn transposed(self) -> Self {
        Self { transposed: !self.transposed, ..self }
    }

    /// The number of objects.
    pub fn n(&self) -> usize {
        self.matrix.n()
    }

    /// The distance from one object to another.
    #[inline]
    pub fn get(&self, from: usize, to: usize) -> f64 {
        if self.transposed { self.matrix.row(to)[from] } else { self.matrix.row(from)[to] }
    }

    /// The greatest distance.
    pub fn greatest(&self) -> f64 {
        self.matrix.magnitude()
    }

    /// The mean of the two directions.
    pub(super) fn symmetrised(&self, mean: Mean) -> Result<Distances<'static>> {
        Distances::from_fn(self.n(), |i, j| {
            let (short, long) =
                (self.get(i, j).min(self.get(j, i)), self.get(i, j).max(self.get(j, i)));
            match mean {
                Mean::Arithmetic => short.midpoint(long),
                Mean::Harmonic if short == 0.0 => 0.0,
                Mean::Harmonic => short * (2.0 / (1.0 + short / long)),
            }
        })
    }
}

fn require_square_and_not_negative(matrix: &Points, what: &str) -> Result<()> {
    matrix.require_square(what)?;
    let Some(at) = matrix.values().iter().position(|&value| value < 0.0) else { return Ok(()) };
    let place = Place::Cell(at / matrix.n(), at % matrix.n());
    let problem = format!("the {what} is negative ({})", matrix.values()[at]);
    Err(Error::new(ErrorKind::OutOfRange, place, problem, "make it 0 or more"))
}
