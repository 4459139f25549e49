//! Periodic axes. A position on one is kept in [low, high). Wherever positions are compared, it
//! stands for the point (L/2π)·(cos θ, sin θ), with L = high - low and θ = 2π·(x - low)/L.

use std::borrow::Cow;
use std::f64::consts::TAU;

use itertools::izip;

use crate::config::GasConfig;
use crate::numerics::lanes::assign;
use crate::numerics::math::sin_cos_turns;
use crate::numerics::simd::vectorized;

/// The periodic axes of a box. There may be none.
#[derive(Clone)]
pub struct Circles {
    d: usize,
    axes: Vec<usize>,
    /// The ends and the period of each axis, all infinite unless it is periodic. They are repeated
    /// for as many rows as fill a few vectors.
    low: Vec<f64>,
    high: Vec<f64>,
    periods: Vec<f64>,
}

impl Circles {
    pub(super) fn new(config: &GasConfig) -> Self {
        let (d, periodic) = (config.d, config.periodic.expand(config.d));
        let axes: Vec<_> = (0..d).filter(|&axis| periodic[axis]).collect();
        let (mut low, mut high) = config.bounds();
        for axis in (0..d).filter(|&axis| !periodic[axis]) {
            (low[axis], high[axis]) = (f64::NEG_INFINITY, f64::INFINITY);
        }
        let rows = if axes.is_empty() { 1 } else { 128usize.div_ceil(d) };
        let (low, high) = (low.repeat(rows), high.repeat(rows));
        let periods = izip!(&low, &high).map(|(low, high)| high - low).collect();
        Self { d, axes, low, high, periods }
    }

    /// Whether no axis is periodic.
    pub fn is_empty(&self) -> bool {
        self.axes.is_empty()
    }

    /// The period of each axis, which is infinite unless it is periodic.
    pub fn periods(&self) -> &[f64] {
        &self.periods[..self.d]
    }

    /// The numbers in an unrolled position.
    pub fn width(&self) -> usize {
        self.d + self.axes.len()
    }

    /// Moves rows by whole periods into the box. Those that are in it keep their bits.
    #[inline]
    pub fn wrap(&self, x: &mut [f64]) {
        if !self.is_empty() {
            self.wrap_axes(x);
        }
    }

    fn wrap_axes(&self, x: &mut [f64]) {
        let (low, high, periods) = (&self.low[..], &self.high[..], &self.periods[..]);
        vectorized!(for rows in x.chunks_mut(low.len()) {
            // One period is nearly always enough, and takes no division.
            let mut strays = 0u64;
            for (x, &low, &high, &period) in izip!(&mut *rows, low, high, periods) {
                let lowered = if *x >= high { *x - period } else { *x };
                *x = if *x < low { *x + period } else { lowered };
                strays |= u64::from((*x < low) | (*x >= high));
            }
            if strays != 0 {
                wrap_from_afar(rows, low, high);
            }
        });
    }

    /// Positions as they are compared: the cosine takes its axis's place, and the sines follow the
    /// last axis.
    #[inline]
    pub fn unroll<'a>(&self, x: &'a [f64]) -> Cow<'a, [f64]> {
        if self.is_empty() { Cow::Borrowed(x) } else { Cow::Owned(self.unroll_axes(x)) }
    }

    fn unroll_axes(&self, x: &[f64]) -> Vec<f64> {
        let (d, width) = (self.d, self.width());
        let mut unrolled = vec![0.0; x.len() / d * width];
        let mut pairs = vec![0.0; x.len() / d * 2];
        let (out, (cosines, sines)) = (&mut unrolled[..], pairs.split_at_mut(x.len() / d));
        vectorized!(d, {
            if width < 2 * d {
                for (out, row) in izip!(out.chunks_exact_mut(width), x.chunks_exact(d)) {
                    assign(&mut out[..d], row);
                }
            }
            for (extra, &axis) in izip!(d.., &self.axes) {
                let (low, period) = (self.low[axis], self.periods[axis]);
                let (frequency, radius) = (1.0 / period, period / TAU);
                for (turns, row) in izip!(&mut *cosines, x.chunks_exact(d)) {
                    *turns = row[axis];
                }
                for (cosine, sine) in izip!(&mut *cosines, &mut *sines) {
                    let (sin, cos) = sin_cos_turns((*cosine - low) * frequency);
                    (*cosine, *sine) = (radius * cos, radius * sin);
                }
                for (out, cosine, sine) in izip!(out.chunks_exact_mut(width), &*cosines, &*sines) {
                    (out[axis], out[extra]) = (*cosine, *sine);
                }
            }
        });
        unrolled
    }

    /// The position whose angles are those of an unrolled point, such as a mean.
    #[inline]
    pub fn roll<'a>(&self, point: &'a [f64]) -> Cow<'a, [f64]> {
        if self.is_empty() { Cow::Borrowed(point) } else { Cow::Owned(self.roll_axes(point)) }
    }

    fn roll_axes(&self, point: &[f64]) -> Vec<f64> {
        let mut point = point.to_vec();
        for (extra, &axis) in izip!(self.d.., &self.axes) {
            let turns = libm::atan2(point[extra], point[axis]) / TAU;
            point[axis] = self.low[axis] + turns * self.periods[axis];
        }
        point.truncate(self.d);
        self.wrap(&mut point);
        point
    }
}

#[cold]
fn wrap_from_afar(x: &mut [f64], low: &[f64], high: &[f64]) {
    for (x, &low, &high) in izip!(x, low, high) {
        if *x < low || *x >= high {
            let wrapped = low + (*x - low).rem_euclid(high - low);
            // Rounding can land on the upper end, which is the lower one.
            *x = if wrapped >= high { low } else { wrapped };
        }
    }
}
