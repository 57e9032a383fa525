//! The change of coordinates that turns each metric into a simple kernel.

use super::Metric;
use super::kernel::Kernel;
use crate::{Error, ErrorKind, Place, Points, Result, stats};

#[derive(Debug)]
pub(super) struct Embedding {
    pub(super) kernel: Kernel,
    /// Columns before the change.
    pub(super) dims: usize,
    change: Change,
}

#[derive(Debug)]
enum Change {
    /// Multiply by a power of two.
    Scale(f64),
    /// Scale each row to length 1, after centring it if asked. Half the squared distance is then
    /// one minus the cosine, without the cancellation of computing it so.
    UnitRows { centred: bool },
}

impl Embedding {
    pub(super) fn fit(points: &Points, metric: Metric) -> Result<Self> {
        let dims = points.dims();
        let scale = stats::square_scale(points.magnitude());
        let unchanged = Change::Scale(1.0);
        let (change, kernel) = match metric {
            Metric::Euclidean => (Change::Scale(scale), Kernel::Euclidean { unit: 1.0 / scale }),
            Metric::SqEuclidean if (1e-300..1e-150).contains(&points.magnitude()) => {
                return Err(Error::overflow("squared distances"));
            }
            Metric::SqEuclidean => (unchanged, Kernel::Squared { factor: 1.0 }),
            Metric::Manhattan => (unchanged, Kernel::Manhattan),
            Metric::Chebyshev => (unchanged, Kernel::Chebyshev),
            Metric::Cosine | Metric::Correlation => (
                Change::UnitRows { centred: metric != Metric::Cosine },
                Kernel::Squared { factor: 0.5 },
            ),
            Metric::BrayCurtis => (Change::Scale(scale), Kernel::BrayCurtis),
            Metric::Hamming => (unchanged, Kernel::Hamming { columns: dims as f64 }),
        };
        Ok(Self { kernel, dims, change })
    }

    /// Columns after the change.
    pub(super) fn width(&self) -> usize {
        self.dims
    }

    pub(super) fn apply(&self, points: &Points) -> Result<Vec<f64>> {
        let mut rows = points.values().to_vec();
        match self.change {
            Change::Scale(scale) => rows.iter_mut().for_each(|value| *value *= scale),
            Change::UnitRows { centred } => {
                for (i, row) in rows.chunks_exact_mut(self.dims).enumerate() {
                    unit_row(row, centred).map_err(|problem| {
                        Error::new(
                            ErrorKind::Degenerate,
                            Place::Row(i),
                            problem,
                            "remove it, or use another metric",
                        )
                    })?;
                }
            }
        }
        Ok(rows)
    }
}

fn unit_row(row: &mut [f64], centred: bool) -> Result<(), &'static str> {
    let scale = stats::unit_scale(stats::magnitude(row));
    row.iter_mut().for_each(|value| *value *= scale);
    if centred {
        let mean = stats::centre(row);
        if stats::is_rounding_noise(stats::magnitude(row), mean.abs()) {
            return Err("it is constant, so it has no correlation with other rows");
        }
    }
    if stats::normalise(row) == 0.0 {
        return Err("it is all zeros, so it makes no angle with other rows");
    }
    Ok(())
}
