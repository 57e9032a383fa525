//! Distances that depend on the direction of travel.

use cairnstat_linalg_core::{Distances, Error, ErrorKind, Place, Points, Result};

/// A square matrix of finite, non-negative distances, from the row's object to the column's.
#[derive(Clone, Debug, PartialEq)]
pub struct Directed<'a> {
    matrix: Points<'a>,
    transposed: bool,
}

impl<'a> Directed<'a> {
    /// Checks a square table of distances with a zero diagonal.
    pub fn from_distances(matrix: Points<'a>) -> Result<Self> {
        require_square_and_not_negative(&matrix, "distance")?;
        matrix.require_zero_diagonal()?;
        Ok(Self { matrix, transposed: false })
    }

    /// The distances `1 / (1 + count)` of a square table of counts, such as messages from the row's
    /// object to the column's. The diagonal is not used.
    pub fn from_counts(counts: &Points) -> Result<Self> {
        require_square_and_not_negative(counts, "count")?;
        let n = counts.n();
        let distance =
            |(at, count): (usize, &f64)| if at % (n + 1) == 0 { 0.0 } else { 1.0 / (1.0 + count) };
        Self::from_distances(Points::new(
            counts.values().iter().enumerate().map(distance).collect::<Vec<_>>(),
            n,
        )?)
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

    /// The harmonic mean of the two directions.
    pub(super) fn symmetrised(&self) -> Result<Distances<'static>> {
        Distances::from_fn(self.n(), |i, j| {
            let (short, long) =
                (self.get(i, j).min(self.get(j, i)), self.get(i, j).max(self.get(j, i)));
            if short == 0.0 { 0.0 } else { short * (2.0 / (1.0 + short / long)) }
        })
    }
}

fn require_square_and_not_negative(matrix: &Points, what: &str) -> Result<()> {
    matrix.require_square(what)?;
    let Some(at) = matrix.values().iter().position(|&value| value < 0.0) else { return Ok(()) };
    let (place, problem) = (
        Place::Cell(at / matrix.n(), at % matrix.n()),
        format!("the {what} is negative ({})", matrix.values()[at]),
    );
    Err(Error::new(ErrorKind::OutOfRange, place, problem, "make it 0 or more"))
}
