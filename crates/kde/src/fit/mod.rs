//! Textbook distributions fitted to a sample, to compare an estimate with.

mod student;

use std::f64::consts::{PI, SQRT_2};

use cairnstat_linalg_core::{Control, Error, Result};
use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

use crate::Sample;
use crate::estimate::ensure_points;
use crate::gauss::series::PEAK;
use crate::sample::require_variation;

cairnstat_linalg_core::choice! {
    /// A family of distributions.
    #[non_exhaustive]
    pub enum Family {
        /// The normal distribution with the sample's mean and variance.
        Normal,
        /// The Laplace distribution with the sample's mean and variance.
        Laplace,
        /// Student's t, by maximum likelihood, with 0.5 to 1,000 degrees of freedom.
        #[strum(to_string = "student-t", serialize = "student", serialize = "t")]
        StudentT,
    }
}

/// One member of a [`Family`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Fit {
    /// The family.
    pub family: Family,
    /// The centre.
    pub location: f64,
    /// The standard deviation of a normal, the `b` of a Laplace, or the scale of a t.
    pub scale: f64,
    /// The degrees of freedom of a t.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub degrees_of_freedom: Option<f64>,
}

const CONSEQUENCE: &str = "no distribution can be fitted";

impl Fit {
    /// Fits `family` to `sample`.
    ///
    /// A normal or Laplace takes two passes over the values. Student's t takes a copy of them and many
    /// passes, by the expectation-maximisation of Kent, Tyler and Vardi (1994).
    ///
    /// ```
    /// use cairnstat_kde::{Family, Fit, Sample};
    ///
    /// let fit = Fit::new(&Sample::new(&[1.0, 3.0, 5.0])?, Family::Normal)?;
    /// assert_eq!((fit.location, fit.scale), (3.0, 2.0));
    /// assert!((fit.quantile(0.975)? - 6.92).abs() < 1e-3);
    /// # Ok::<(), cairnstat_kde::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the values are constant, or so many are equal that Student's t has no best fit.
    pub fn new(sample: &Sample, family: Family) -> Result<Self> {
        Self::new_with(sample, family, &Control::default())
    }

    /// [`new`](Self::new) with cancellation.
    pub fn new_with(sample: &Sample, family: Family, control: &Control) -> Result<Self> {
        match family {
            Family::Normal | Family::Laplace => {
                Self::from_moments(family, sample.range(), sample.mean_and_deviation())
            }
            Family::StudentT => {
                require_variation(sample.range(), CONSEQUENCE)?;
                student::fit(sample, control)?.checked()
            }
        }
    }

    pub(crate) fn from_moments(
        family: Family,
        range: (f64, f64),
        (location, deviation): (f64, f64),
    ) -> Result<Self> {
        require_variation(range, CONSEQUENCE)?;
        let scale = match family {
            Family::Normal => deviation,
            Family::Laplace => deviation / SQRT_2,
            Family::StudentT => {
                return Err(Error::setting(
                    "family",
                    "Student's t cannot be fitted to a summary",
                    "use normal or laplace",
                ));
            }
        };
        Self { family, location, scale, degrees_of_freedom: None }.checked()
    }

    fn checked(self) -> Result<Self> {
        if self.scale.is_normal() { Ok(self) } else { Err(Error::overflow("the fitted density")) }
    }

    /// The density at `x`.
    pub fn pdf(&self, x: f64) -> f64 {
        let z = (x - self.location) / self.scale;
        let standard = match (self.family, self.degrees_of_freedom) {
            (Family::Laplace, _) => 0.5 * (-z.abs()).exp(),
            (Family::StudentT, Some(v)) => {
                (libm::lgamma((v + 1.0) / 2.0)
                    - libm::lgamma(v / 2.0)
                    - (v + 1.0) / 2.0 * (z * z / v).ln_1p())
                .exp()
                    / (v * PI).sqrt()
            }
            (Family::Normal, _) | (Family::StudentT, None) => PEAK * (-0.5 * z * z).exp(),
        };
        standard / self.scale
    }

    /// [`pdf`](Self::pdf) at each of `points`, with progress and cancellation.
    pub fn pdf_with(&self, points: &[f64], control: &Control) -> Result<Vec<f64>> {
        ensure_points(points.len(), 1, "the fitted density")?;
        let mut density = Vec::with_capacity(points.len());
        for piece in points.chunks(1 << 16) {
            control.step("the fit", density.len(), points.len())?;
            density.extend(piece.iter().map(|&x| self.pdf(x)));
        }
        Ok(density)
    }

    /// The point below which `share` of the mass lies.
    ///
    /// # Errors
    ///
    /// Unless the share is strictly between 0 and 1.
    pub fn quantile(&self, share: f64) -> Result<f64> {
        require_shares("share", &[share])?;
        let student =
            self.degrees_of_freedom.and_then(|freedom| StudentsT::new(0.0, 1.0, freedom).ok());
        let standard = match (self.family, student) {
            (Family::Laplace, _) => (0.5 - share).signum() * (2.0 * share.min(1.0 - share)).ln(),
            (Family::StudentT, Some(student)) => student.inverse_cdf(share),
            (Family::Normal, _) | (Family::StudentT, None) => Normal::standard().inverse_cdf(share),
        };
        Ok(self.location + self.scale * standard)
    }
}

/// Fails, naming the `argument`, unless each of `shares` is strictly between 0 and 1.
pub(crate) fn require_shares(argument: &'static str, shares: &[f64]) -> Result<()> {
    let Some(share) = shares.iter().find(|&&share| !(share > 0.0 && share < 1.0)) else {
        return Ok(());
    };
    Err(Error::setting(
        argument,
        format!("{share} is not between 0 and 1"),
        "give shares such as 0.01",
    ))
}
