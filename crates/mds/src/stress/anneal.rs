//! Rough maps by annealing, which passes over the poor minima that a descent would stop in.
//!
//! One pivot after another, every object moves part of the way to its right distance from the pivot,
//! and that part shrinks. It is stochastic proximity embedding (Agrafiotis, 2003), in `f32`.

use cairnstat_linalg_core::simd::*;
use cairnstat_linalg_core::{Control, Result, parallel, triangle};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_pcg::Pcg64;

use super::pass::{Layout, Line, Targets};

const LANES: usize = 16;
type Lanes = [f32; LANES];

/// A first learning rate, the part of the way that objects move, that is enough to forget the start.
pub(super) const HOT: f32 = 0.7;
/// One that keeps the start's outline.
pub(super) const WARM: f32 = 0.35;
/// The pivots that one annealing aims to visit, in 6 to 20 rounds. Slower cooling takes longer, and
/// passes over more minima.
const VISITS: usize = 20_000;

/// The rate at which annealing ends among `n` objects. Below it, a descent is the quicker way down.
pub(super) fn last_rate(n: usize) -> f32 {
    (5.0 / n as f32).min(0.01)
}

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
    pub(super) fn new(level: Level, layout: Layout, objects: Vec<usize>, targets: Targets) -> Self {
        let n = layout.n;
        let rows = |targets: Targets| {
            // The pivots of a band are neighbours in each earlier row of the triangle.
            let bands = parallel::map(4 * n * objects.len(), objects.chunks(32), |pivots| {
                let (mut rows, mut scratch) =
                    (vec![vec![[0.0; LANES]; n.div_ceil(LANES)]; pivots.len()], Vec::new());
                let value =
                    |at: usize| targets.values[targets.bins.map_or(at, |bins| bins[at].into())];
                for i in 0..n {
                    let later = pivots.partition_point(|&pivot| pivot <= i);
                    for (row, &pivot) in rows.iter_mut().zip(pivots).skip(later) {
                        let ahead = triangle::position(n, (i + 12).min(pivot - 1), pivot);
                        targets.bins.map_or_else(
                            || prefetch(&targets.values[ahead]),
                            |bins| prefetch(&bins[ahead]),
                        );
                        row.as_flattened_mut()[i] =
                            targets.line.at(value(triangle::position(n, i, pivot))) as f32;
                    }
                }
                for (row, &pivot) in rows.iter_mut().zip(pivots) {
                    let values = targets.values_at(triangle::row(n, pivot), &mut scratch);
                    for (slot, &value) in row.as_flattened_mut()[pivot + 1..].iter_mut().zip(values)
                    {
                        *slot = targets.line.at(value) as f32;
                    }
                }
                rows
            });
            bands.into_iter().flatten().collect()
        };
        Self {
            layout,
            level,
            disparities: rows(targets),
            weights: targets.weights.map_or(Vec::new(), |weights| {
                let line = Line::proportional(weights.len() as f64 / weights.iter().sum::<f64>());
                rows(Targets { values: weights, bins: None, line, ..targets })
            }),
            objects,
        }
    }

    /// Anneals the configuration `x`, from a `first` learning rate down.
    pub(super) fn anneal(
        &self,
        x: &mut [f64],
        first: f32,
        seed: u64,
        control: &Control,
    ) -> Result<()> {
        let count = self.objects.len();
        let rounds = (VISITS / count).clamp(6, 20);
        self.cool(x, [first, last_rate(count)], rounds, seed, control)
    }

    /// Visits every pivot in each of `rounds`, while the learning rate falls from the first to the last.
    pub(super) fn cool(
        &self,
        x: &mut [f64],
        [first, last]: [f32; 2],
        rounds: usize,
        seed: u64,
        control: &Control,
    ) -> Result<()> {
        let Layout { n, dims } = self.layout;
        // Sixteen objects at a time, axis by axis.
        let mut blocks = vec![[0.0; LANES]; n.div_ceil(LANES) * dims];
        let place = |i: usize, k: usize| (i / LANES * dims + k) * LANES + i % LANES;
        for (k, axis) in self.layout.axes(x).enumerate() {
            for i in 0..n {
                blocks.as_flattened_mut()[place(i, k)] = axis[i] as f32;
            }
        }
        let mut order = Vec::from_iter(0..self.objects.len());
        let mut rng = Pcg64::seed_from_u64(seed);
        let cooling = (last / first).powf(1.0 / (rounds * order.len()) as f32);
        for round in 0..rounds {
            control.step("the starts", round, rounds)?;
            let rate = first * cooling.powi((round * order.len()) as i32);
            order.shuffle(&mut rng);
            dispatch!(self.level, simd => match dims {
                2 => self.round(simd, &order, rate, cooling, &mut blocks, &mut [0.0; 2]),
                3 => self.round(simd, &order, rate, cooling, &mut blocks, &mut [0.0; 3]),
                _ => self.round(simd, &order, rate, cooling, &mut blocks, &mut vec![0.0; dims]),
            });
        }
        for (k, axis) in self.layout.axes_mut(x).enumerate() {
            for i in 0..n {
                axis[i] = blocks.as_flattened()[place(i, k)].into();
            }
        }
        Ok(())
    }

    /// Visits each pivot once. `centre` is scratch for the pivot's position.
    #[inline(always)]
    fn round<S: Simd>(
        &self,
        simd: S,
        order: &[usize],
        mut rate: f32,
        cooling: f32,
        blocks: &mut [Lanes],
        centre: &mut [f32],
    ) {
        let dims = centre.len();
        for (turn, &pivot) in order.iter().enumerate() {
            let next = &self.disparities[order[(turn + 1) % order.len()]];
            rate *= cooling;
            let object = self.objects[pivot];
            let weights = self.weights.get(pivot);
            for k in 0..dims {
                centre[k] = blocks[object / LANES * dims + k][object % LANES];
            }
            for (b, (block, disparities)) in
                blocks.chunks_exact_mut(dims).zip(&self.disparities[pivot]).enumerate()
            {
                prefetch(&next[b]);
                // The pivot itself is 0 away, and must not divide by that.
                let mut square = f32x16::splat(simd, 1e-24);
                for k in 0..dims {
                    let away = f32x16::load_array_ref(simd, &block[k]) - centre[k];
                    square = away.mul_add(away, square);
                }
                let rate = match weights {
                    Some(weights) => (f32x16::load_array_ref(simd, &weights[b]) * rate).min(1.0),
                    None => f32x16::splat(simd, rate),
                };
                let stretch =
                    (f32x16::load_array_ref(simd, disparities) / square.sqrt() - 1.0) * rate;
                for k in 0..dims {
                    let own = f32x16::load_array_ref(simd, &block[k]);
                    (own - centre[k]).mul_add(stretch, own).store_array(&mut block[k]);
                }
            }
        }
    }
}
