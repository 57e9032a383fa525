//! The vectors that a pass works in: eight exact lanes, or sixteen rough ones at three times the speed.

use std::ops::{Add, Mul, Sub};

use cairnstat_linalg_core::simd::*;

pub(crate) trait Lanes<S: Simd>:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self>
{
    const COUNT: usize;

    fn all(simd: S, value: f64) -> Self;
    /// The first `COUNT` of `values`, each times `factor`, which brings it near 1.
    fn scaled(simd: S, values: &[f64], factor: f64) -> Self;
    fn lane(self, lane: usize) -> f64;
    fn sum(self) -> f64;
    /// `self * factor + term`.
    fn fused(self, factor: Self, term: Self) -> Self;
    fn inverse_root(self) -> Self;
}

impl<S: Simd> Lanes<S> for f64x8<S> {
    const COUNT: usize = 8;

    #[inline(always)]
    fn all(simd: S, value: f64) -> Self {
        Self::splat(simd, value)
    }

    #[inline(always)]
    fn scaled(simd: S, values: &[f64], factor: f64) -> Self {
        Self::from_slice(simd, &values[..8]) * factor
    }

    #[inline(always)]
    fn lane(self, lane: usize) -> f64 {
        self[lane]
    }

    #[inline(always)]
    fn sum(self) -> f64 {
        self.reduce_sum()
    }

    #[inline(always)]
    fn fused(self, factor: Self, term: Self) -> Self {
        self.mul_add(factor, term)
    }

    /// Within 3e-14: in `f32`, whose root and division are three times as quick, and then by one Newton step.
    #[inline(always)]
    fn inverse_root(self) -> Self {
        let (low, high) = self.split();
        let (low, high) = low.narrow(high).sqrt().recip().widen();
        let rough = low.combine(high);
        rough * (self * rough).mul_add(rough * -0.5, 1.5)
    }
}

impl<S: Simd> Lanes<S> for f32x16<S> {
    const COUNT: usize = 16;

    #[inline(always)]
    fn all(simd: S, value: f64) -> Self {
        Self::splat(simd, value as f32)
    }

    #[inline(always)]
    fn scaled(simd: S, values: &[f64], factor: f64) -> Self {
        f64x8::scaled(simd, values, factor).narrow(f64x8::scaled(simd, &values[8..], factor))
    }

    #[inline(always)]
    fn lane(self, lane: usize) -> f64 {
        self[lane].into()
    }

    #[inline(always)]
    fn sum(self) -> f64 {
        let (low, high) = self.widen();
        (low + high).reduce_sum()
    }

    #[inline(always)]
    fn fused(self, factor: Self, term: Self) -> Self {
        self.mul_add(factor, term)
    }

    #[inline(always)]
    fn inverse_root(self) -> Self {
        self.sqrt().recip()
    }
}
