//! The density of standardised log returns, beside a Laplace density of equal variance.

use cairnstat_kde::{Bounds, Control, DensityOptions, Family, Fit, Result, Sample, density_with};

fn main() -> Result<()> {
    let prices = [100.0, 100.4, 99.8, 100.1, 102.9, 102.5, 102.7, 99.6, 99.9, 100.0, 100.9, 100.6];
    let returns = Sample::new(&prices)?.log_returns()?.standardized()?;
    let estimate = density_with(
        &returns,
        &DensityOptions::default().bounds(Bounds::Data),
        &Control::default(),
    )?;
    let laplace = Fit::new(&returns, Family::Laplace)?;

    println!("bandwidth {:.3} by {}", estimate.bandwidth().value, estimate.bandwidth().rule);
    let curve = estimate.even_curve(9)?;
    for (x, density) in curve.x.iter().zip(&curve.density) {
        println!("{x:6.2}  estimate {density:.3}  Laplace {:.3}", laplace.pdf(*x));
    }
    Ok(())
}
