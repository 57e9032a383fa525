//! Hierarchical Risk Parity weights for two shares and two bonds.

use cairnstat_hcluster::{Covariance, Points, Result, hrp, reorder};

fn main() -> Result<()> {
    let names = ["share A", "bond A", "share B", "bond B"];
    let covariance = Covariance::new(&Points::from_rows(&[
        [0.0400, 0.0010, 0.0350, 0.0014],
        [0.0010, 0.0025, 0.0005, 0.0028],
        [0.0350, 0.0005, 0.0625, 0.0010],
        [0.0014, 0.0028, 0.0010, 0.0049],
    ])?)?;
    let portfolio = hrp(&covariance)?;
    let ordered = reorder(covariance.correlations().as_mat(), &portfolio.order)?;
    for (&asset, correlations) in portfolio.order.iter().zip(ordered.row_iter()) {
        let correlations: Vec<&f64> = correlations.iter().collect();
        println!(
            "{:8} {:5.1}%  {correlations:.2?}",
            names[asset],
            100.0 * portfolio.weights[asset]
        );
    }
    Ok(())
}
