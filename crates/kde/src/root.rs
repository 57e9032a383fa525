//! A safeguarded root finder.

use cairnstat_linalg_core::Result;

/// A root of `f`, within `tolerance`, between two points `(x, f(x))` whose values differ in sign.
///
/// The Illinois method, with a bisection whenever three steps have not halved the bracket.
pub(crate) fn between(
    (mut a, mut fa): (f64, f64),
    (mut b, mut fb): (f64, f64),
    tolerance: f64,
    mut f: impl FnMut(f64) -> Result<f64>,
) -> Result<f64> {
    let mut width = (b - a).abs();
    for step in 1.. {
        let stalled =
            step % 4 == 0 && (b - a).abs() > std::mem::replace(&mut width, (b - a).abs()) / 2.0;
        let (low, high, middle) = (a.min(b), a.max(b), a.midpoint(b));
        if fa == 0.0 || fb == 0.0 || high - low <= tolerance || middle <= low || middle >= high {
            break;
        }
        let secant = b - (b - a) * (fb / (fb - fa));
        let x = if !stalled && secant > low && secant < high { secant } else { middle };
        let fx = f(x)?;
        (a, fa) = if (fx < 0.0) == (fb < 0.0) { (a, fa / 2.0) } else { (b, fb) };
        (b, fb) = (x, fx);
    }
    Ok(if fa == 0.0 { a } else { b })
}
