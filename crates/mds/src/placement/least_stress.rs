//! Placing an object on a metric or nonmetric map, by the criterion that the map was fitted to.
//!
//! A search of the map's [`Outline`] finds the few places worth trying, and a descent settles each.

use cairnstat_linalg_core::simd::*;
use cairnstat_linalg_core::{Control, Result, stats};

use super::disparity::Disparity;
use super::misfit::{Bands, LANES, Misfit};
use super::outline::{Ends, Outline, STARTS};
use crate::{Model, Stress};

/// The most places that are settled.
const TRIED: usize = 4;
/// A place is passed over if the outline puts its stress this share above the least so far.
const MARGIN: f64 = 0.02;
/// Or if it is nearer to one that was tried than this share of the typical target.
const SAME: f64 = 0.15;

pub(super) struct LeastStress {
    outline: Outline,
    /// The mapped objects, eight at a time, axis by axis.
    blocks: Vec<[f64; LANES]>,
    /// Unless the targets are the distances, their disparities and what those are multiplied by.
    disparity: Option<(Disparity, f64)>,
    has_inverse_weights: bool,
    /// The copies of a landmark go where it is, as the copies of any other row go to one place.
    has_landmarks: bool,
}

/// Room to work in, which is kept from one object to the next.
#[derive(Default)]
pub(super) struct Scratch {
    targets: Vec<f64>,
    weights: Vec<f64>,
    bands: Vec<[[f64; LANES]; 2]>,
    ends: Ends,
    position: Vec<f64>,
    tried: Vec<f64>,
}

impl LeastStress {
    /// `axes` are in multiples of `unit`. It gives the order in which it takes their objects' distances.
    pub(super) fn new(fit: &Stress, axes: &[Vec<f64>], unit: f64) -> (Self, Vec<usize>) {
        let (outline, order) = Outline::new(axes);
        let block = |objects: &[usize], axis: &[f64]| {
            std::array::from_fn(|lane| objects.get(lane).map_or(0.0, |&i| axis[i]))
        };
        let blocks = order
            .chunks(LANES)
            .flat_map(|objects| axes.iter().map(|axis| block(objects, axis)))
            .collect();
        // Stress-1 is least where the raw stress against disparities so enlarged is.
        let enlarged = (1.0 - fit.landmark_stress.unwrap_or(fit.stress).powi(2)).recip();
        let factor = match (fit.model, fit.ties) {
            (Some(Model::Absolute | Model::Ratio | Model::Sammon), _) => None,
            (Some(Model::Interval), _) | (None, Some(_)) => Some(enlarged),
            (None, None) => Some(1.0),
        };
        let disparity = factor.map(|factor| (Disparity::new(fit, unit), factor));
        let has_inverse_weights = fit.model.is_some_and(Model::has_inverse_weights);
        (
            Self {
                outline,
                blocks,
                disparity,
                has_inverse_weights,
                has_landmarks: fit.landmark_stress.is_some(),
            },
            order,
        )
    }

    /// Writes the point of least stress for an object at these `distances`, which count as multiplied by `scale`.
    pub(super) fn place(
        &self,
        distances: &[f64],
        scale: f64,
        best: &mut [f64],
        scratch: &mut Scratch,
        control: &Control,
    ) -> Result<()> {
        let (n, dims) = (distances.len(), best.len());
        if self.has_landmarks
            && distances.contains(&0.0)
            && let Some(j) = distances.iter().position(|&distance| distance == 0.0)
        {
            best.iter_mut()
                .zip(&self.blocks[j / LANES * dims..])
                .for_each(|(x, axis)| *x = axis[j % LANES]);
            return Ok(());
        }
        let Scratch { targets, weights, bands, ends, position, tried } = scratch;
        let enlarged =
            self.disparity.as_ref().filter(|(each, _)| each.has_bands).map(|&(_, factor)| factor);
        if weights.is_empty() {
            weights.resize(n, 1.0);
            weights.resize(n.next_multiple_of(LANES), 0.0);
            targets.resize(weights.len(), 0.0);
            bands.resize(enlarged.map_or(0, |_| n.div_ceil(LANES)), [[0.0; LANES]; 2]);
        }
        let (shrink, total, squares) = dispatch!(control.level(), simd => {
            self.aim(distances, scale, &mut targets[..n], &mut weights[..n], bands);
            // Roots are taken in `f32`, whose range a far object would leave.
            let greatest = stats::magnitude(targets);
            let shrink = if greatest > 1e6 { stats::unit_scale(greatest) } else { 1.0 };
            if shrink < 1.0 {
                targets.iter_mut().chain(bands.as_flattened_mut().as_flattened_mut()).for_each(|target| *target *= shrink);
            }
            self.outline.search(simd, targets, weights, shrink as f32, ends);
            let mut squares = f64x8::splat(simd, 0.0);
            for (targets, weights) in targets.as_chunks().0.iter().zip(weights.as_chunks().0) {
                let targets = f64x8::load_array_ref(simd, targets);
                squares = (targets * targets).mul_add(f64x8::load_array_ref(simd, weights), squares);
            }
            (shrink, stats::sum_of(weights, |weight| weight), squares.reduce_sum())
        });
        best.fill(f64::NAN);
        if !squares.is_finite() {
            return Ok(());
        }
        let mut misfit = Misfit {
            blocks: &self.blocks,
            shrink,
            targets,
            weights,
            total,
            squares,
            bands: enlarged.map(|enlarged| Bands { ends: bands, enlarged }),
            level: control.level(),
        };
        let mut lanes: [usize; STARTS] = std::array::from_fn(|lane| lane);
        lanes.sort_unstable_by(|&a, &b| ends.values[a].total_cmp(&ends.values[b]));
        let mut least = f64::INFINITY;
        tried.clear();
        for lane in lanes {
            let excess = f64::from(ends.values[lane] - ends.values[lanes[0]]) * total;
            // The outline knows nothing of bands, and so cannot rule a place out.
            if enlarged.is_none() && excess > MARGIN * least || tried.len() == 2 * TRIED * dims {
                break;
            }
            position.clear();
            position.extend(ends.places.iter().map(|places| f64::from(places[lane])));
            let apart = |other: &[f64]| {
                other.iter().zip(&*position).map(|(a, b)| (a - b).powi(2)).sum::<f64>()
            };
            if tried.chunks(dims).any(|other| apart(other) * total <= SAME.powi(2) * squares) {
                continue;
            }
            tried.extend(&*position);
            let stress = misfit.settle(position, least, control)?;
            tried.extend(&*position);
            if stress < least {
                least = stress;
                best.iter_mut().zip(&*position).for_each(|(best, x)| *best = x / shrink);
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn aim(
        &self,
        distances: &[f64],
        scale: f64,
        targets: &mut [f64],
        weights: &mut [f64],
        bands: &mut [[[f64; LANES]; 2]],
    ) {
        match &self.disparity {
            None => targets.iter_mut().zip(distances).for_each(|(target, d)| *target = d * scale),
            Some((disparity, factor)) => {
                for (j, (target, d)) in targets.iter_mut().zip(distances).enumerate() {
                    let [low, middle, high] = disparity.at(d * scale);
                    *target = factor * middle;
                    if let Some([lows, highs]) = bands.get_mut(j / LANES) {
                        (lows[j % LANES], highs[j % LANES]) = (factor * low, factor * high);
                    }
                }
            }
        }
        if self.has_inverse_weights {
            let least =
                distances.iter().map(|d| d.abs().to_bits().wrapping_sub(1)).min().unwrap_or(0);
            let least = if least == u64::MAX { 1.0 } else { f64::from_bits(least + 1) };
            for (weight, &distance) in weights.iter_mut().zip(distances) {
                *weight = least / if distance > least { distance } else { least };
            }
        }
    }
}
