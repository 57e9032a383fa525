//! Rough maps by annealing, which passes over the poor minima that a descent would stop in.
//!
//! One pivot after another, every object moves part of the way to its right distance from the pivot,
//! and that part shrinks. It is Agrafiotis's stochastic proximity embedding, in `f32`.

use cairnstat_linalg_core::simd::*;
use cairnstat_linalg_core::{Control, Result, parallel, triangle};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_pcg::Pcg64;

use super::pass::{Layout, Targets};

const LANES: usize = 8;
type Lanes = [f32; LANES];

/// The part of the way that objects move at first: enough to forget the start, and to keep its outline.
pub(super) const HOT: f32 = 0.7;
pub(super) const WARM: f32 = 0.15;

pub(super) struct Pivots {
    layout: Layout,
    level: Level,
    objects: Vec<usize>,
    /// For each pivot, its disparity with each object.
    disparities: Vec<Vec<Lanes>>,
    /// Likewise its weights, which are 1 on average. Empty without weights.
    weights: Vec<Vec<Lanes>>,
}

impl Pivots {
    pub(super) fn new(
        level: Level,
        layout: Layout,
        objects: Vec<usize>,
        targets: Targets,
        weights: Option<&[f64]>,
    ) -> Self {
        let n = layout.n;
        let rows = |values: &[f64], intercept: f64, slope: f64| {
            parallel::map(4 * n * objects.len(), &objects, |&pivot| {
                let mut row = vec![[0.0; LANES]; n.div_ceil(LANES)];
                let earlier = (0..pivot).map(|i| &values[triangle::position(n, i, pivot)]);
                let all = earlier.chain([&0.0]).chain(&values[triangle::row(n, pivot)]);
                all.zip(row.as_flattened_mut())
                    .for_each(|(value, slot)| *slot = (intercept + slope * value) as f32);
                row
            })
        };
        Self {
            layout,
            level,
            disparities: rows(targets.values, targets.intercept, targets.slope),
            weights: weights.map_or(Vec::new(), |weights| {
                rows(weights, 0.0, weights.len() as f64 / weights.iter().sum::<f64>())
            }),
            objects,
        }
    }

    /// Anneals the configuration `x`, from a `first` step down.
    pub(super) fn anneal(
        &self,
        x: &mut [f64],
        first: f32,
        seed: u64,
        control: &Control,
    ) -> Result<()> {
        let Layout { n, dims } = self.layout;
        // Eight objects at a time, axis by axis.
        let mut blocks = vec![[0.0; LANES]; n.div_ceil(LANES) * dims];
        let place = |i: usize, k: usize| (i / LANES * dims + k) * LANES + i % LANES;
        for (k, axis) in self.layout.axes(x).enumerate() {
            (0..n).for_each(|i| blocks.as_flattened_mut()[place(i, k)] = axis[i] as f32);
        }
        let (mut order, mut rng) =
            (Vec::from_iter(0..self.objects.len()), Pcg64::seed_from_u64(seed));
        let (rounds, last) =
            ((16_000 / order.len()).clamp(6, 20), (1.0 / order.len() as f32).min(0.01));
        let cooling = (last / first).powf(1.0 / (rounds * order.len()) as f32);
        for round in 0..rounds {
            control.step("the starts", round, rounds)?;
            let step = (first * cooling.powi((round * order.len()) as i32), cooling);
            order.shuffle(&mut rng);
            dispatch!(self.level, simd => match dims {
                2 => self.round(simd, &order, step, &mut blocks, &mut [0.0; 2]),
                3 => self.round(simd, &order, step, &mut blocks, &mut [0.0; 3]),
                _ => self.round(simd, &order, step, &mut blocks, &mut vec![0.0; dims]),
            });
        }
        for (k, axis) in self.layout.axes_mut(x).enumerate() {
            (0..n).for_each(|i| axis[i] = blocks.as_flattened()[place(i, k)].into());
        }
        Ok(())
    }

    /// `centre` is scratch for the pivot's position.
    #[inline(always)]
    fn round<S: Simd>(
        &self,
        simd: S,
        order: &[usize],
        (mut step, cooling): (f32, f32),
        blocks: &mut [Lanes],
        centre: &mut [f32],
    ) {
        let dims = centre.len();
        for &pivot in order {
            step *= cooling;
            let (object, weights) = (self.objects[pivot], self.weights.get(pivot));
            for k in 0..dims {
                centre[k] = blocks[object / LANES * dims + k][object % LANES];
            }
            for (b, (block, disparities)) in
                blocks.chunks_exact_mut(dims).zip(&self.disparities[pivot]).enumerate()
            {
                let mut square = f32x8::splat(simd, 1e-24);
                for k in 0..dims {
                    let away = f32x8::load_array_ref(simd, &block[k]) - centre[k];
                    square = away.mul_add(away, square);
                }
                let step = match weights {
                    Some(weights) => (f32x8::load_array_ref(simd, &weights[b]) * step).min(1.0),
                    None => f32x8::splat(simd, step),
                };
                let stretch =
                    (f32x8::load_array_ref(simd, disparities) / square.sqrt() - 1.0) * step;
                for k in 0..dims {
                    let own = f32x8::load_array_ref(simd, &block[k]);
                    (own - centre[k]).mul_add(stretch, own).store_array(&mut block[k]);
                }
            }
        }
    }
}
