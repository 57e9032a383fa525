//! One object's weighted raw stress against the mapped ones, and the descent to a minimum of it.

use cairnstat_linalg_core::simd::*;
use cairnstat_linalg_core::{Control, Result, stats};

use crate::MapOptions;
use crate::descent::{Function, PERFECT_SHARE, descend};
use crate::stress::Lanes;

pub(super) const LANES: usize = 8;
/// Newton's method takes three to five steps, unless the object sits against the cusp of a mapped one.
const MOST_STEPS: usize = 60;
/// Its last step is one that would gain less than this share of the stress. The one after would gain about the square.
const LAST_GAIN: f64 = 1e-8;

pub(super) struct Misfit<'a> {
    /// The mapped objects, eight at a time, axis by axis, and what they count as multiplied by.
    pub(super) blocks: &'a [[f64; LANES]],
    pub(super) shrink: f64,
    pub(super) targets: &'a [f64],
    pub(super) weights: &'a [f64],
    /// The sum of the weights, and the weighted one of the squared targets.
    pub(super) total: f64,
    pub(super) squares: f64,
    pub(super) bands: Option<Bands<'a>>,
    pub(super) level: Level,
}

/// Under weak ties, a target is the map's distance times `enlarged`, as far as its band allows.
#[derive(Clone, Copy)]
pub(super) struct Bands<'a> {
    /// For eight objects at a time, the lower ends and the upper.
    pub(super) ends: &'a [[[f64; LANES]; 2]],
    pub(super) enlarged: f64,
}

/// The stress at a point in up to three dimensions, and half of its derivatives.
#[derive(Clone, Copy)]
struct Local {
    value: f64,
    slopes: [f64; 3],
    /// The lower triangle, row after row.
    curvature: [f64; 6],
}

#[derive(Clone, Copy)]
struct Axis<S: Simd> {
    apart: f64x8<S>,
    slope: f64x8<S>,
}

impl Misfit<'_> {
    /// Moves `position` to a minimum, and returns the stress there. It may stop short of one that is sure
    /// not to beat a `rival` stress.
    pub(super) fn settle(
        &mut self,
        position: &mut [f64],
        rival: f64,
        control: &Control,
    ) -> Result<f64> {
        if position.len() > 3 {
            let options = MapOptions::default().tolerance(1e-12);
            let run = descend(self, position.to_vec(), &options, control)?;
            position.copy_from_slice(&run.x);
            return Ok(run.value);
        }
        let mut here = self.local(position);
        // At 0 the step is Newton's, and at 1 that of majorisation (de Leeuw, 1977).
        let mut caution = 0.0f64;
        let more = |caution: f64| (3.0 * caution).max(0.02);
        for _ in 0..MOST_STEPS {
            let Some(step) = here.step(position.len(), caution, self.total) else {
                caution = more(caution);
                continue;
            };
            let mut next = [0.0; 3];
            next.iter_mut()
                .zip(position.iter().zip(step))
                .for_each(|(next, (x, step))| *next = x - step);
            let (next, gain) = (&next[..position.len()], stats::dot(&step, &here.slopes));
            if gain <= LAST_GAIN * here.value + self.perfect()
                || caution == 0.0 && here.value - 10.0 * gain > rival
            {
                position.copy_from_slice(next);
                return Ok(here.value - gain);
            }
            let there = self.local(next);
            if there.value < here.value {
                position.copy_from_slice(next);
                (here, caution) = (there, if caution > 0.02 { caution / 4.0 } else { 0.0 });
            } else {
                caution = more(caution);
            }
        }
        Ok(here.value)
    }

    fn local(&self, x: &[f64]) -> Local {
        let mut local = Local { value: 0.0, slopes: [0.0; 3], curvature: [0.0; 6] };
        let Local { value, slopes, curvature } = &mut local;
        *value = dispatch!(self.level, simd => {
            let axis = Axis { apart: f64x8::splat(simd, 0.0), slope: f64x8::splat(simd, 0.0) };
            match x.len() {
                1 => self.sums::<_, 1>(simd, x, &mut [axis; 1], slopes, curvature),
                2 => self.sums::<_, 2>(simd, x, &mut [axis; 2], slopes, curvature),
                _ => self.sums::<_, 3>(simd, x, &mut [axis; 3], slopes, curvature),
            }
        });
        local
    }

    /// The stress at `x`. Writes half its `slopes`, and half its `curvature` on the first `CURVED` axes.
    #[inline(always)]
    fn sums<S: Simd, const CURVED: usize>(
        &self,
        simd: S,
        x: &[f64],
        axes: &mut [Axis<S>],
        slopes: &mut [f64],
        curvature: &mut [f64; 6],
    ) -> f64 {
        let (dims, zero) = (axes.len(), f64x8::splat(simd, 0.0));
        let (x, (mut value, mut pulls, mut bends)) = (&x[..dims], (zero, zero, [zero; 6]));
        let pairs = self.targets.as_chunks().0.iter().zip(self.weights.as_chunks().0);
        for (b, (block, (targets, weights))) in
            self.blocks.chunks_exact(dims).zip(pairs).enumerate()
        {
            let (mut targets, weights) =
                (f64x8::load_array_ref(simd, targets), f64x8::load_array_ref(simd, weights));
            let mut square = f64x8::splat(simd, 1e-36);
            for k in 0..dims {
                axes[k].apart = f64x8::load_array_ref(simd, &block[k]).mul_add(-self.shrink, x[k]);
                square = axes[k].apart.mul_add(axes[k].apart, square);
            }
            let inverse = square.inverse_root();
            let mut stiffness = weights;
            if let Some(Bands { ends, enlarged }) = self.bands {
                let [low, high] = [
                    f64x8::load_array_ref(simd, &ends[b][0]),
                    f64x8::load_array_ref(simd, &ends[b][1]),
                ];
                let free = square * inverse * enlarged;
                targets = free.max(low).min(high);
                // Stress-1 falls as the map grows, so within its band a distance is pushed outwards.
                value = (high * high - targets * targets)
                    .mul_add(weights * (1.0 - enlarged.recip()), value);
                stiffness = (free.simd_gt(low) & free.simd_lt(high))
                    .select(weights * (1.0 - enlarged), weights);
            }
            let residual = square.mul_add(inverse, -targets);
            let weighted = residual * weights;
            let pull = weighted * inverse;
            value = residual.mul_add(weighted, value);
            pulls += pull;
            let bend = (stiffness - pull) * (inverse * inverse);
            for k in 0..dims {
                axes[k].slope = pull.mul_add(axes[k].apart, axes[k].slope);
            }
            for k in 0..CURVED {
                for l in 0..=k {
                    let sum = &mut bends[k * (k + 1) / 2 + l];
                    *sum = (bend * axes[k].apart).mul_add(axes[l].apart, *sum);
                }
            }
        }
        for k in 0..dims {
            slopes[k] = axes[k].slope.reduce_sum();
        }
        for k in 0..CURVED {
            bends[k * (k + 3) / 2] += pulls;
        }
        for k in 0..CURVED * (CURVED + 1) / 2 {
            curvature[k] = bends[k].reduce_sum();
        }
        value.reduce_sum()
    }
}

impl Local {
    /// The slopes over the curvature, which is raised by `caution` times the `total` weight. There is no
    /// step unless that is positive definite.
    fn step(&self, dims: usize, caution: f64, total: f64) -> Option<[f64; 3]> {
        let [mut a, b, mut c, d, e, mut f] = self.curvature;
        for (k, entry) in [&mut a, &mut c, &mut f].into_iter().enumerate() {
            *entry = if k < dims { *entry + caution * total } else { 1.0 };
        }
        // Elimination, and then substitution.
        let [p, q, r] = self.slopes;
        let (c, e, f) = (c - b * b / a, e - b * d / a, f - d * d / a);
        let (q, r) = (q - b * p / a, r - d * p / a);
        let (f, r) = (f - e * e / c, r - e * q / c);
        let z = r / f;
        let y = (q - e * z) / c;
        (a > 0.0 && c > 0.0 && f > 0.0).then(|| [(p - b * y - d * z) / a, y, z])
    }
}

impl Function for Misfit<'_> {
    fn evaluate(&mut self, x: &[f64], gradient: &mut [f64]) -> f64 {
        let value = dispatch!(self.level, simd => {
            let axis = Axis { apart: f64x8::splat(simd, 0.0), slope: f64x8::splat(simd, 0.0) };
            self.sums::<_, 0>(simd, x, &mut vec![axis; x.len()], gradient, &mut [0.0; 6])
        });
        gradient.iter_mut().for_each(|half| *half *= 2.0);
        value
    }

    fn perfect(&self) -> f64 {
        PERFECT_SHARE * self.squares
    }

    fn safe_steps(&self, x: &[f64]) -> Vec<f64> {
        vec![0.5 / self.total; x.len()]
    }
}
