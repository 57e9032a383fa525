//! Asset returns, checked, and their covariance.

use cairnstat_linalg_core::{Covariance, Error, ErrorKind, Place, Points, Result, stats};

/// Simple returns, with a row for each period and a column for each asset.
#[derive(Clone, Debug, PartialEq)]
pub struct Returns<'a>(Points<'a>);

impl<'a> Returns<'a> {
    /// Takes returns as fractions or percentages. A table that looks like prices is refused.
    pub fn new(returns: Points<'a>) -> Result<Self> {
        if looks_like_prices(&returns) {
            let problem = "these look like prices, not returns: all are positive, and each follows the one before";
            return Err(Error::setting("input", problem, "pass them as prices"));
        }
        Ok(Self(returns))
    }

    /// The returns between consecutive rows of positive prices, oldest first.
    pub fn from_prices(prices: &Points) -> Result<Self> {
        let (values, assets) = (prices.values(), prices.dims());
        if let Some(at) = values.iter().position(|&price| price <= 0.0) {
            let problem = format!("the price is {}, and must be positive", values[at]);
            let remedy = "correct it, or pass the table as returns if it holds those";
            return Err(Error::new(
                ErrorKind::OutOfRange,
                Place::Cell(at / assets, at % assets),
                problem,
                remedy,
            ));
        }
        if prices.n() < 3 {
            return Err(Error::shape("two returns take three prices", "supply at least 3 rows"));
        }
        let returns =
            values.iter().zip(&values[assets..]).map(|(before, after)| (after - before) / before);
        Ok(Self(
            Points::new(returns.collect::<Vec<_>>(), assets)
                .map_err(|_| Error::overflow("a return"))?,
        ))
    }

    /// The returns.
    pub fn values(&self) -> &Points<'a> {
        &self.0
    }

    /// The sample covariance. An asset whose return never varies is an error.
    pub fn covariance(&self) -> Result<Covariance> {
        let covariance = Covariance::of_columns(&self.0)?;
        // A return is a ratio of prices less 1, so a fixed rate carries the rounding of numbers near
        // 1, however small it is. Tables in far smaller units have no such floor.
        let floor = self.0.magnitude().min(1e-3) * 1e3;
        match covariance
            .deviations()
            .iter()
            .position(|&deviation| stats::is_rounding_noise(deviation, floor))
        {
            Some(asset) => {
                let problem = "its return is constant up to rounding, so it has zero variance";
                Err(Error::new(
                    ErrorKind::Degenerate,
                    Place::Column(asset),
                    problem,
                    "leave this column out",
                ))
            }
            None => Ok(covariance),
        }
    }
}

/// Returns change sign. Prices never do, and move by a small share of themselves.
fn looks_like_prices(table: &Points) -> bool {
    // With fewer values, all could be positive and close by chance.
    const ENOUGH_VALUES: usize = 12;
    let (values, assets) = (table.values(), table.dims());
    if values.len() < assets + ENOUGH_VALUES || values.iter().any(|&value| value <= 0.0) {
        return false;
    }
    let small_moves =
        values.iter().zip(&values[assets..]).filter(|&(a, b)| (b - a).abs() < 0.2 * a).count();
    // Interest rates are positive and steady too, but small.
    table.magnitude() > 0.2 && 4 * small_moves > 3 * (values.len() - assets)
}
