//! The change of coordinates that turns each metric into a simple kernel.

use faer::{Mat, MatRef};

use super::Metric;
use super::kernel::Kernel;
use crate::{
    Control, Covariance, Error, ErrorKind, Place, Points, Result, dense, ensure_values, stats,
};

#[derive(Debug)]
pub(super) struct Embedding {
    pub(super) kernel: Kernel,
    /// Columns before the change, and after it.
    dims: usize,
    pub(super) width: usize,
    change: Change,
}

#[derive(Debug)]
enum Change {
    /// Multiply by a power of two.
    Scale(f64),
    /// Multiply by a power of two, and add a column of totals.
    Totals(f64),
    /// Subtract an origin from each column and divide it by a unit; then mix the columns, if asked.
    Columns(Vec<(f64, f64)>, Option<Mat<f64>>),
    /// Scale each row to length 1, after ranking and centring it if asked. Half the squared distance
    /// is then one minus the cosine, without the cancellation of computing it so.
    UnitRows { ranked: bool, centred: bool },
    /// Pack whether each value is not 0 into the bits of a float.
    Bits,
}

impl Embedding {
    pub(super) fn fit(points: &Points, metric: Metric, control: &Control) -> Result<Self> {
        if let (Some(&column), false) =
            (points.categories().first(), matches!(metric, Metric::Gower | Metric::Hamming))
        {
            let problem =
                format!("it holds categories, which the {metric} distance cannot measure");
            return Err(Error::new(
                ErrorKind::Setting,
                Place::Column(column),
                problem,
                "use gower or hamming",
            ));
        }
        let (dims, scale) = (points.dims(), stats::square_scale(points.magnitude()));
        let (unchanged, columns) = (Change::Scale(1.0), dims as f64);
        let (change, kernel) = match metric {
            Metric::Euclidean | Metric::Minkowski(2.0) => {
                (Change::Scale(scale), Kernel::Euclidean { unit: 1.0 / scale })
            }
            Metric::SqEuclidean if (1e-300..1e-150).contains(&points.magnitude()) => {
                return Err(Error::overflow("squared distances"));
            }
            Metric::SqEuclidean => (unchanged, Kernel::Squared { factor: 1.0 }),
            Metric::SEuclidean => {
                (Change::Columns(standardising(points)?, None), Kernel::Euclidean { unit: 1.0 })
            }
            Metric::Mahalanobis => (
                Change::Columns(standardising(points)?, Some(whitening(points, control)?)),
                Kernel::Euclidean { unit: 1.0 },
            ),
            Metric::Manhattan | Metric::Minkowski(1.0) => (unchanged, Kernel::Manhattan),
            Metric::Chebyshev | Metric::Minkowski(f64::INFINITY) => (unchanged, Kernel::Chebyshev),
            Metric::Minkowski(power) if power > 0.0 => (unchanged, Kernel::Minkowski { power }),
            Metric::Minkowski(power) => {
                return Err(Error::setting(
                    "power",
                    format!("{power} is not positive"),
                    "use 1 or more for a true distance",
                ));
            }
            Metric::Cosine | Metric::Correlation | Metric::Spearman => (
                Change::UnitRows {
                    ranked: metric == Metric::Spearman,
                    centred: metric != Metric::Cosine,
                },
                Kernel::Squared { factor: 0.5 },
            ),
            Metric::BrayCurtis if points.values().iter().all(|&value| value >= 0.0) => {
                (Change::Totals(scale), Kernel::Abundances)
            }
            Metric::BrayCurtis => (Change::Scale(scale), Kernel::BrayCurtis),
            Metric::Canberra => (Change::Scale(scale), Kernel::Canberra),
            Metric::Hamming => (unchanged, Kernel::Hamming { columns }),
            Metric::Jaccard => (Change::Bits, Kernel::Bits { shared_weight: 1.0 }),
            Metric::Dice => (Change::Bits, Kernel::Bits { shared_weight: 2.0 }),
            Metric::Gower => (Change::Columns(ranging(points)?, None), Kernel::Capped { columns }),
        };
        let width = match change {
            Change::Totals(_) => dims + 1,
            Change::Bits => dims.div_ceil(64),
            _ => dims,
        };
        Ok(Self { kernel, dims, width, change })
    }

    pub(super) fn apply(&self, points: &Points) -> Result<Vec<f64>> {
        if points.dims() != self.dims {
            return Err(Error::shape(
                format!("the new rows have {} columns, not {}", points.dims(), self.dims),
                "give them the table's columns",
            ));
        }
        let mut rows = Vec::with_capacity(points.n() * self.width);
        for (i, row) in points.rows().enumerate() {
            self.push(row, &mut rows).map_err(|problem| {
                Error::new(
                    ErrorKind::Degenerate,
                    Place::Row(i),
                    problem,
                    "remove it, or use another metric",
                )
            })?;
        }
        if let Change::Columns(_, Some(mixing)) = &self.change {
            let mixed = dense::product(
                mixing.transpose(),
                MatRef::from_column_major_slice(&rows, self.dims, points.n()),
            );
            rows = mixed.col_iter().flat_map(|row| row.iter().copied()).collect();
        }
        Ok(rows)
    }

    fn push(&self, row: &[f64], rows: &mut Vec<f64>) -> Result<(), &'static str> {
        let start = rows.len();
        match self.change {
            Change::Scale(scale) => rows.extend(row.iter().map(|value| value * scale)),
            Change::Totals(_) if row.iter().any(|&value| value < 0.0) => {
                return Err("it has a negative value, and the table has none");
            }
            Change::Totals(scale) => rows.extend(
                row.iter()
                    .map(|value| value * scale)
                    .chain([stats::sum_of(row, |value| value * scale)]),
            ),
            Change::Columns(ref columns, _) => rows.extend(
                row.iter().zip(columns).map(|(value, (origin, unit))| (value - origin) / unit),
            ),
            Change::UnitRows { ranked, centred } => {
                if ranked {
                    rows.extend(stats::ranks(row))
                } else {
                    rows.extend(row)
                }
                unit_row(&mut rows[start..], centred)?;
            }
            Change::Bits => {
                let pack = |values: &[f64]| {
                    values.iter().fold(0, |bits, &value| bits << 1 | u64::from(value != 0.0))
                };
                rows.extend(row.chunks(64).map(|values| f64::from_bits(pack(values))));
            }
        }
        Ok(())
    }
}

/// Each column's mean and standard deviation.
fn standardising(points: &Points) -> Result<Vec<(f64, f64)>> {
    (0..points.dims())
        .map(|j| crate::square::standardise(&mut points.column(j).collect::<Vec<_>>(), j))
        .collect()
}

/// The matrix that makes standardised columns uncorrelated.
fn whitening(points: &Points, control: &Control) -> Result<Mat<f64>> {
    let covariance = Covariance::of_columns_with(points, control)?;
    ensure_values(points.dims().pow(2), 6, "the inverse of the covariance")?;
    let (values, vectors) =
        dense::eigenpairs_with(covariance.correlations().as_mat().to_owned(), control)?;
    let last = points.dims() - 1;
    if values[last] <= 1e-12 * values[0] {
        let column = (0..=last)
            .max_by(|&a, &b| vectors[(a, last)].abs().total_cmp(&vectors[(b, last)].abs()))
            .unwrap_or(0);
        let problem = "it is a combination of other columns, so the covariance has no inverse";
        return Err(Error::new(
            ErrorKind::Degenerate,
            Place::Column(column),
            problem,
            "leave it out, or supply more rows than columns",
        ));
    }
    Ok(Mat::from_fn(last + 1, last + 1, |i, k| vectors[(i, k)] / values[k].sqrt()))
}

/// Each column's least value and range. Categories are whole numbers, so they differ by 1 or more as they are.
fn ranging(points: &Points) -> Result<Vec<(f64, f64)>> {
    let column = |j: usize| {
        let (low, high) = points
            .column(j)
            .fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), x| (low.min(x), high.max(x)));
        match high - low {
            f64::INFINITY => Err(Error::overflow("its range").at(Place::Column(j))),
            range if stats::is_rounding_noise(range, high.abs()) => Ok((low, f64::INFINITY)),
            range => Ok((low, if points.categories().contains(&j) { 1.0 } else { range })),
        }
    };
    (0..points.dims()).map(column).collect()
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
