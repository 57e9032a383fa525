//! The joint density of several columns, as it is handed out, stored and shown.

use cairnstat::Points;
use cairnstat::kde::multivariate::JointEstimate;
use cairnstat_linalg_core::checked_serde;
use cairnstat_linalg_core::stored::{FormatVersion, require};
use cairnstat_plot::{ContourChart, Figure, significant};
use cairnstat_table::{Reading, Rows, Warning};
use serde::{Deserialize, Serialize};

use crate::error::not_kept;
use crate::report::{Columns, counted, listed, number};
use crate::{Digest, Error, Report, Result};

/// The most points along a side of a default grid, or of one that is drawn.
pub(super) const LONGEST_SIDE: usize = 1024;

/// Where a joint density was evaluated.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Evaluated {
    /// On a grid over two columns.
    Grid {
        /// Its points along the first column.
        x: Vec<f64>,
        /// Those along the second.
        y: Vec<f64>,
        /// For each `x`, the density at each `y`.
        density: Vec<Vec<f64>>,
        /// The shares of the mass that the contours enclose.
        shares: Vec<f64>,
        /// The density along each contour.
        levels: Vec<f64>,
    },
    /// At some points.
    Points {
        /// The points.
        x: Points<'static>,
        /// The density at each.
        density: Vec<f64>,
    },
    /// Nowhere: it was only fitted.
    Nowhere {},
}

checked_serde! {
    /// The estimated joint density of several columns.
    #[derive(Clone, Debug)]
    #[non_exhaustive]
    pub struct JointReport {
        pub(super) format_version: FormatVersion<1>,
        /// What the columns are.
        pub variables: Vec<String>,
        /// The number of rows.
        pub n: usize,
        /// The kernel's standard deviation along each column.
        pub bandwidth: Vec<f64>,
        /// The kernel's correlations.
        pub kernel_correlations: Vec<Vec<f64>>,
        /// The density, where it was asked for.
        #[serde(flatten)]
        pub evaluated: Evaluated,
        /// How the table was read.
        #[serde(default)]
        pub read: Reading,
        #[serde(default)]
        pub(super) warnings: Vec<Warning>,
        /// The rows that are drawn under the contours.
        #[serde(default, skip_serializing)]
        pub(super) drawing: Vec<[f64; 2]>,
        #[serde(skip)]
        pub(super) estimate: Option<JointEstimate>,
    }
}

impl JointReport {
    fn check(&self) -> cairnstat::Result<()> {
        let dims = self.variables.len();
        let fits = match &self.evaluated {
            Evaluated::Grid { x, y, density, .. } => {
                let is_whole =
                    density.len() == x.len() && density.iter().all(|at| at.len() == y.len());
                dims == 2 && x.len() > 1 && x.len() == y.len() && is_whole
            }
            Evaluated::Points { x, density } => x.dims() == dims && x.n() == density.len(),
            Evaluated::Nowhere {} => true,
        };
        require(fits && self.bandwidth.len() == dims, "its parts must be of the same variables")
    }

    /// The estimate, for the density at other points. A report that was read back has none until it
    /// is [`refitted`](Self::refitted).
    pub fn estimate(&self) -> Result<&JointEstimate> {
        self.estimate.as_ref().ok_or_else(not_kept)
    }

    pub(super) fn is_diagonal(&self) -> bool {
        let entries = self.kernel_correlations.iter().flatten();
        entries.filter(|&&rho| rho != 0.0).count() == self.bandwidth.len()
    }

    fn method_line(&self) -> String {
        let (kind, widths) = (
            if self.is_diagonal() { "an uncorrelated" } else { "a correlated" },
            listed(self.bandwidth.iter().map(|&h| number(h))),
        );
        format!("{}; {kind} Gaussian kernel of bandwidths {widths}.", counted(self.n, "row"))
    }
}

impl Report for JointReport {
    fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    fn summary(&self) -> Digest {
        let table = match &self.evaluated {
            Evaluated::Points { .. } | Evaluated::Nowhere {} => ("Density".into(), self.rows()),
            Evaluated::Grid { shares, levels, .. } => {
                let shares = Columns::default()
                    .texts("share enclosed", shares.iter().map(|&share| significant(share, 12)));
                ("Contours".into(), shares.numbers("density", levels.iter().copied()).done())
            }
        };
        let mut lines =
            vec![format!("Joint density of {}.", listed(&self.variables)), self.method_line()];
        lines.extend(self.read.sentences_of_file());
        Digest { lines, tables: vec![table] }
    }

    fn rows(&self) -> Rows {
        match &self.evaluated {
            Evaluated::Nowhere {} => Rows::default(),
            Evaluated::Points { x, density } => {
                let coordinates = self
                    .variables
                    .iter()
                    .enumerate()
                    .fold(Columns::default(), |columns, (j, name)| {
                        columns.numbers(name, x.column(j))
                    });
                coordinates.numbers("density", density.iter().copied()).done()
            }
            Evaluated::Grid { x, y, density, .. } => Columns::default()
                .numbers(
                    &self.variables[0],
                    x.iter().flat_map(|&x| std::iter::repeat_n(x, y.len())),
                )
                .numbers(&self.variables[1], y.iter().copied().cycle())
                .numbers("density", density.iter().flatten().copied())
                .done(),
        }
    }

    fn figure(&self) -> Result<Figure> {
        let Evaluated::Grid { x, y, density, shares, levels } = &self.evaluated else {
            return Err(Error::new("only a grid of two columns can be drawn")
                .mend("choose two, and give no other points"));
        };
        let stride = x.len().div_ceil(LONGEST_SIDE);
        let last = (x.len() - 1) / stride * stride;
        let thinned = |column: &Vec<f64>| column.iter().step_by(stride).copied().collect();
        let chart = ContourChart {
            variables: [self.variables[0].clone(), self.variables[1].clone()],
            ends: [[x[0], x[last]], [y[0], y[last]]],
            density: density.iter().step_by(stride).map(thinned).collect(),
            contours: shares.iter().copied().zip(levels.iter().copied()).collect(),
            dots: self.drawing.clone(),
        };
        let dots = if self.drawing.len() < self.n {
            format!(" The dots are {} of the rows.", self.drawing.len())
        } else {
            String::new()
        };
        Ok(chart.draw().titled(
            &format!("Joint density of {}", self.variables.join(" and ")),
            &(self.method_line() + &dots),
        ))
    }

    fn drawing(&self) -> Result<impl Serialize + Send> {
        Ok(&self.drawing)
    }
}
