//! A safeguarded root finder.

use cairnstat_linalg_core::Result;

/// A function's value `y` at `x`.
#[derive(Clone, Copy)]
pub(crate) struct Probe {
    pub(crate) x: f64,
    pub(crate) y: f64,
}

impl Probe {
    pub(crate) fn at(x: f64, f: impl FnOnce(f64) -> Result<f64>) -> Result<Self> {
        Ok(Self { x, y: f(x)? })
    }
}

/// A root of `f`, within `tolerance`, between two probes whose values differ in sign.
///
/// The Illinois method (Dowell and Jarratt, 1971), with a bisection whenever three steps have not
/// halved the bracket.
pub(crate) fn between(
    mut a: Probe,
    mut b: Probe,
    tolerance: f64,
    mut f: impl FnMut(f64) -> Result<f64>,
) -> Result<f64> {
    let mut earlier_width = (b.x - a.x).abs();
    for step in 1.. {
        let low = a.x.min(b.x);
        let high = a.x.max(b.x);
        let middle = a.x.midpoint(b.x);
        let width = high - low;
        if a.y == 0.0 || b.y == 0.0 || width <= tolerance || middle <= low || middle >= high {
            break;
        }
        let mut stalled = false;
        if step % 4 == 0 {
            stalled = width > earlier_width / 2.0;
            earlier_width = width;
        }
        let secant = b.x - (b.x - a.x) * (b.y / (b.y - a.y));
        let x = if !stalled && secant > low && secant < high { secant } else { middle };
        let next = Probe::at(x, &mut f)?;
        if (next.y < 0.0) == (b.y < 0.0) {
            a.y /= 2.0;
        } else {
            a = b;
        }
        b = next;
    }
    Ok(if a.y == 0.0 { a.x } else { b.x })
}
