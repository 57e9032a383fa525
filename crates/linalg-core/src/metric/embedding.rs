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
    pub(super) change: Change,
}

#[derive(Debug)]
pub(super) enum Change {
    /// Multiply by a power of two.
    Scale(f64),
    /// Multiply by a power of two, and add a column of totals.
    Totals(f64),
    /// Subtract an origin from each column and divide it by a unit; then mix the columns, if asked.
    Columns { axes: Vec<Axis>, mixing: Option<Mat<f64>> },
    /// Scale each row to length 1, after ranking and centring it if asked. Half the squared distance
    /// is then one minus the cosine, without the cancellation of computing it so.
    UnitRows { ranked: bool, centred: bool },
    /// Pack whether each value is not 0 into the bits of a float.
    Bits,
}

/// What 0 and 1 stand for in a column.
#[derive(Debug)]
pub(super) struct Axis {
    origin: f64,
    unit: f64,
}

impl Embedding {
    pub(super) fn fit(points: &Points, metric: Metric, control: &Control) -> Result<Self> {
        if let Some(&column) = points.categories().first()
            && !matches!(metric, Metric::Gower | Metric::Hamming)
        {
            let problem =
                format!("it holds categories, which the {metric} distance cannot measure");
            let remedy = "use gower or hamming";
            return Err(Error::new(ErrorKind::Setting, Place::Column(column), problem, remedy));
        }
        let dims = points.dims();
        let columns = dims as f64;
        let scale = stats::square_scale(points.magnitude());
        let unchanged = Change::Scale(1.0);
        let unmixed = |axes| Change::Columns { axes, mixing: None };
        let (change, kernel) = match metric {
            Metric::Euclidean | Metric::Minkowski(2.0) => {
                (Change::Scale(scale), Kernel::Euclidean { unit: 1.0 / scale })
            }
            Metric::SqEuclidean if (1e-300..1e-150).contains(&points.magnitude()) => {
                return Err(Error::overflow("squared distances"));
            }
            Metric::SqEuclidean => (unchanged, Kernel::Squared { factor: 1.0 }),
            Metric::SEuclidean => {
                (unmixed(standardising(points)?), Kernel::Euclidean { unit: 1.0 })
            }
            Metric::Mahalanobis => {
                let axes = standardising(points)?;
                let mixing = Some(whitening(points, control)?);
                (Change::Columns { axes, mixing }, Kernel::Euclidean { unit: 1.0 })
            }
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
            Metric::BrayCurtis if points.stored().each().all(|value| value >= 0.0) => {
                (Change::Totals(scale), Kernel::Abundances)
            }
            Metric::BrayCurtis => (Change::Scale(scale), Kernel::BrayCurtis),
            Metric::Canberra => (Change::Scale(scale), Kernel::Canberra),
            Metric::Hamming => (unchanged, Kernel::Hamming { columns }),
            Metric::Jaccard => (Change::Bits, Kernel::Bits { shared_weight: 1.0 }),
            Metric::Dice => (Change::Bits, Kernel::Bits { shared_weight: 2.0 }),
            Metric::Gower => (unmixed(ranging(points)?), Kernel::Capped { columns }),
        };
        let width = match change {
            Change::Totals(_) => dims + 1,
            Change::Bits => dims.div_ceil(64),
            Change::Scale(_) | Change::Columns { .. } | Change::UnitRows { .. } => dims,
        };
        Ok(Self { kernel, dims, width, change })
    }

    pub(super) fn apply(&self, points: &Points, control: &Control) -> Result<Vec<f64>> {
        if points.dims() != self.dims {
            return Err(Error::shape(
                format!("the new rows have {} columns, not {}", points.dims(), self.dims),
                "give them the table's columns",
            ));
        }
        let mut rows = Vec::with_capacity(points.n() * self.width);
        for i in 0..points.n() {
            control.quiet().step("distances", i, points.n())?;
            let row = points.stored().part(i * self.dims..(i + 1) * self.dims);
            self.push(&row, &mut rows).map_err(|problem| unmeasurable(i, problem))?;
        }
        if let Change::Columns { mixing: Some(mixing), .. } = &self.change {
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
            Change::Totals(scale) => {
                rows.extend(row.iter().map(|value| value * scale));
                rows.push(stats::sum_of(row, |value| value * scale));
            }
            Change::Columns { ref axes, .. } => {
                let columns = row.iter().zip(axes);
                rows.extend(columns.map(|(value, axis)| (value - axis.origin) / axis.unit));
            }
            Change::UnitRows { ranked, centred } => {
                if ranked {
                    rows.extend(stats::ranks(row))
                } else {
                    rows.extend(row)
                }
                UnitRow::fit(&mut rows[start..], centred)?;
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
fn standardising(points: &Points) -> Result<Vec<Axis>> {
    let axis = |j: usize| {
        let mut column: Vec<f64> = points.column(j).collect();
        let (mean, deviation) = crate::square::standardise(&mut column, j)?;
        Ok(Axis { origin: mean, unit: deviation })
    };
    (0..points.dims()).map(axis).collect()
}

/// The matrix that makes standardised columns uncorrelated.
fn whitening(points: &Points, control: &Control) -> Result<Mat<f64>> {
    let covariance = Covariance::of_columns_with(points, control)?;
    ensure_values(points.dims().pow(2), 6, "the inverse of the covariance")?;
    let (values, vectors) =
        dense::eigenpairs_with(covariance.correlations().as_mat().to_owned(), control)?;
    let last = points.dims() - 1;
    // Rounding moves an eigenvalue by about 1e-16 of the greatest, so this one has at most 4 digits.
    if values[last] <= 1e-12 * values[0] {
        let column = (0..=last)
            .max_by(|&a, &b| vectors[(a, last)].abs().total_cmp(&vectors[(b, last)].abs()))
            .unwrap_or(0);
        let problem = "it is a combination of other columns, so the covariance has no inverse";
        let remedy = "leave it out, or supply more rows than columns";
        return Err(Error::new(ErrorKind::Degenerate, Place::Column(column), problem, remedy));
    }
    Ok(Mat::from_fn(last + 1, last + 1, |i, k| vectors[(i, k)] / values[k].sqrt()))
}

/// Each column's least value and range. Categories are whole numbers, so they differ by 1 or more as they are.
fn ranging(points: &Points) -> Result<Vec<Axis>> {
    let column = |j: usize| {
        let (low, high) = points
            .column(j)
            .fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), x| (low.min(x), high.max(x)));
        let unit = match high - low {
            f64::INFINITY => return Err(Error::overflow("its range").at(Place::Column(j))),
            // A constant column becomes 0 in every row.
            range if stats::is_rounding_noise(range, high.abs()) => f64::INFINITY,
            _ if points.categories().contains(&j) => 1.0,
            range => range,
        };
        Ok(Axis { origin: low, unit })
    };
    (0..points.dims()).map(column).collect()
}

pub(super) fn unmeasurable(row: usize, problem: &str) -> Error {
    let remedy = "remove it, or use another metric";
    Error::new(ErrorKind::Degenerate, Place::Row(row), problem.to_owned(), remedy)
}

/// What gives one row the length 1.
#[derive(Clone, Copy, Debug)]
pub(super) struct UnitRow {
    /// A power of two that brings the values near 1.
    scale: f64,
    /// The mean is taken off in two steps, so that a large offset costs no digits.
    first: f64,
    shift: f64,
    length: f64,
}

impl UnitRow {
    /// Finds the change, and makes it.
    #[inline(always)]
    pub(super) fn fit(row: &mut [f64], centred: bool) -> Result<Self, &'static str> {
        let scale = stats::unit_scale(stats::magnitude(row));
        for value in row.iter_mut() {
            *value *= scale;
        }
        let (mut first, mut shift) = (0.0, 0.0);
        if centred {
            first = row[0];
            let mean = stats::centre(row);
            shift = -row[0];
            if stats::is_rounding_noise(stats::magnitude(row), mean.abs()) {
                return Err("it is constant, so it has no correlation with other rows");
            }
        }
        match stats::normalise(row) {
            0.0 => Err("it is all zeros, so it makes no angle with other rows"),
            length => Ok(Self { scale, first, shift, length }),
        }
    }

    /// What [`fit`](Self::fit) made of `value`, to the bit.
    #[inline(always)]
    pub(super) fn apply(self, value: f64) -> f64 {
        ((value * self.scale - self.first) - self.shift) / self.length
    }
}
