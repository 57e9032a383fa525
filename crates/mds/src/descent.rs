//! L-BFGS (Liu and Nocedal, 1989) that falls back on a safe gradient step, and never lets the value rise.

use std::collections::VecDeque;

use cairnstat_linalg_core::stats::dot;
use cairnstat_linalg_core::{Control, Result};

use crate::MapOptions;

/// Past steps that shape the next. Each takes two vectors, and 3 to 20 is usual.
const MEMORY: usize = 8;
/// The steps between two looks at the curvature, each of which costs about three. The first two steps go
/// without, since a good start needs few more.
const CURVATURE_STEPS: usize = 10;
/// Armijo's condition, at its usual value: a step must gain this share of what the slope promises.
const SUFFICIENT_DECREASE: f64 = 1e-4;
/// A raw stress of this share of the squared distances is rounding: they are then right to 13 digits.
pub(crate) const PERFECT_SHARE: f64 = 1e-26;

/// A misfit to be minimised.
pub(crate) trait Function {
    /// The value at `x`. Writes its gradient.
    fn evaluate(&mut self, x: &[f64], gradient: &mut [f64]) -> f64;

    /// The value below which the fit is perfect but for rounding.
    fn perfect(&self) -> f64;

    /// For each coordinate, the multiple of the gradient that is a safe step from `x`. For stress
    /// that is the Guttman transform of SMACOF (de Leeuw, 1977).
    fn safe_steps(&self, x: &[f64]) -> Vec<f64>;

    /// Bolder steps from the last `x` that was evaluated, which follow each object's own curvature.
    fn bold_steps(&self, _x: &[f64]) -> Option<Steps> {
        None
    }
}

/// What turns a gradient into a step: for each object, a matrix over its axes.
pub(crate) struct Steps {
    pub(crate) dims: usize,
    /// For each entry of that matrix, row after row, its value for each object.
    pub(crate) entries: Vec<f64>,
}

impl Steps {
    fn times(&self, vector: &[f64]) -> Vec<f64> {
        if self.dims == 1 {
            return self.entries.iter().zip(vector).map(|(entry, x)| entry * x).collect();
        }
        let (stride, mut product) = (vector.len() / self.dims, vec![0.0; vector.len()]);
        for (sums, row) in
            product.chunks_exact_mut(stride).zip(self.entries.chunks_exact(vector.len()))
        {
            for (entries, axis) in row.chunks_exact(stride).zip(vector.chunks_exact(stride)) {
                sums.iter_mut()
                    .zip(entries.iter().zip(axis))
                    .for_each(|(sum, (entry, x))| *sum += entry * x);
            }
        }
        product
    }
}

/// Where a descent ended.
pub(crate) struct Run {
    pub(crate) x: Vec<f64>,
    /// The value at its start, and at its end.
    pub(crate) first: f64,
    pub(crate) value: f64,
    pub(crate) iterations: usize,
    pub(crate) converged: bool,
}

/// A past step, the change in the gradient over it, and their product.
struct Step {
    moved: Vec<f64>,
    change: Vec<f64>,
    curvature: f64,
}

pub(crate) fn descend(
    function: &mut impl Function,
    mut x: Vec<f64>,
    options: &MapOptions,
    control: &Control,
) -> Result<Run> {
    let mut gradient = x.clone();
    let mut next_gradient = x.clone();
    let mut next = x.clone();
    let mut value = function.evaluate(&x, &mut gradient);
    let first = value;
    let safe_steps = Steps { dims: 1, entries: function.safe_steps(&x) };
    let mut bold_steps = None;
    let mut history: VecDeque<Step> = VecDeque::new();
    let mut iterations = 0;
    let mut slow_steps = 0;
    while slow_steps < 2 && value > function.perfect() && iterations < options.max_iterations {
        control.step("the map", iterations, options.max_iterations)?;
        if iterations % CURVATURE_STEPS == 2 && !history.is_empty() {
            bold_steps = function.bold_steps(&x);
        }
        let steps = bold_steps.as_ref().filter(|_| !history.is_empty()).unwrap_or(&safe_steps);
        let direction = direction(&gradient, &history, steps);
        let slope = dot(&gradient, &direction);
        // A bad L-BFGS direction is soon given up. The safe direction is worth searching along.
        let tries = if history.is_empty() { 12 } else { 3 };
        let mut accepted = None;
        for length in (0..tries).map(|shortened| 0.3f64.powi(shortened)) {
            control.quiet().step("the map", iterations, options.max_iterations)?;
            for (next, (x, along)) in next.iter_mut().zip(x.iter().zip(&direction)) {
                *next = x + length * along;
            }
            let next_value = function.evaluate(&next, &mut next_gradient);
            if next_value < value + SUFFICIENT_DECREASE * length * slope.min(0.0) {
                accepted = Some(next_value);
                break;
            }
        }
        let Some(next_value) = accepted else {
            if history.is_empty() {
                // Not even the safe step gains, so this is a minimum.
                slow_steps = 2;
            }
            history.clear();
            continue;
        };
        remember(&mut history, difference(&next, &x), difference(&next_gradient, &gradient));
        slow_steps =
            if value - next_value < options.tolerance * value { slow_steps + 1 } else { 0 };
        std::mem::swap(&mut x, &mut next);
        std::mem::swap(&mut gradient, &mut next_gradient);
        value = next_value;
        iterations += 1;
    }
    Ok(Run {
        x,
        first,
        value,
        iterations,
        converged: slow_steps >= 2 || value <= function.perfect(),
    })
}

fn difference(a: &[f64], b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a - b).collect()
}

fn remember(history: &mut VecDeque<Step>, moved: Vec<f64>, change: Vec<f64>) {
    let curvature = dot(&moved, &change);
    // Stress is not convex, and a step without positive curvature would turn the direction uphill.
    if curvature > 1e-10 * (dot(&moved, &moved) * dot(&change, &change)).sqrt() {
        history.truncate(MEMORY - 1);
        history.push_front(Step { moved, change, curvature });
    }
}

/// The two-loop recursion. Without history it is the safe step.
fn direction(gradient: &[f64], history: &VecDeque<Step>, steps: &Steps) -> Vec<f64> {
    let add = |to: &mut [f64], factor: f64, vector: &[f64]| {
        for (sum, x) in to.iter_mut().zip(vector) {
            *sum += factor * x;
        }
    };
    let mut direction: Vec<f64> = gradient.iter().map(|slope| -slope).collect();
    let mut alphas = [0.0; MEMORY];
    for (step, alpha) in history.iter().zip(&mut alphas) {
        *alpha = dot(&step.moved, &direction) / step.curvature;
        add(&mut direction, -*alpha, &step.change);
    }
    // The first guess at the inverse Hessian is the steps, scaled to the latest curvature.
    let length = history
        .front()
        .map_or(1.0, |step| step.curvature / dot(&step.change, &steps.times(&step.change)));
    direction = steps.times(&direction);
    direction.iter_mut().for_each(|along| *along *= length);
    for (step, alpha) in history.iter().zip(alphas).rev() {
        let beta = dot(&step.change, &direction) / step.curvature;
        add(&mut direction, alpha - beta, &step.moved);
    }
    direction
}
