//! The probability that the kinetic step ends outside the box.
//!
//! From (x, v) the final position is Gaussian, whatever the force: its mean is x + b·(v + F·h/2)
//! with b = (1 + c)·h/2, and its variance on each axis is s² = (q·h/2)² + σ_x²·h. The second kick
//! and the cap change the velocity alone.

use itertools::{Itertools, izip};

use crate::config::GasConfig;
use crate::numerics::math::exp;
use crate::numerics::simd::vectorized;
use crate::stages::kinetics::Coefficients;

/// Beyond this many deviations, the tail is below the smallest number.
const FAR: f64 = 40.0;

/// A Chebyshev fit of (z + 5)·e^(z²/2)·P(Z > z) on 0 ≤ z ≤ 40, in powers of (z - 5)/(z + 5).
const TAIL: [[f64; 4]; 6] = [
    [0.769193049750063, -0.6653825028900568, 0.4953056159699761, -0.31353315667128745],
    [0.16502036617040755, -0.06911863870687827, 0.020795066799251923, -0.0029933767618711546],
    [-7.978693892060231e-4, 5.448989928207337e-4, -5.937580789806318e-5, -4.9762456719378356e-5],
    [1.668164148733726e-5, 3.979807458462373e-6, -2.770724172517054e-6, -3.345807048082705e-7],
    [4.3629597769055444e-7, 4.0188502351482565e-8, -7.014151855271518e-8, -8.56412008240974e-9],
    [1.0793477810959656e-8, 2.2231550232580247e-9, -1.158706706841708e-9, -3.8115912168599914e-10],
];

/// P(Z > z) for a standard normal Z and |z| ≤ 40, to twelve digits down to 10⁻³⁰⁰.
#[inline(always)]
fn tail(z: f64) -> f64 {
    let inverse = 1.0 / (z.abs() + 5.0);
    let u = (z.abs() - 5.0) * inverse;
    let square = u * u;
    let mut series = 0.0;
    for [a, b, c, d] in TAIL.into_iter().rev() {
        series = series * (square * square) + ((a + b * u) + (c + d * u) * square);
    }
    // Stopping short of subnormal numbers keeps the loop at full speed.
    let cost = 0.5 * z * z;
    let upper = if cost < 700.0 { exp(-cost) } else { 0.0 } * (series * inverse);
    if z < 0.0 { 1.0 - upper } else { upper }
}

/// A gap in deviations, cut off where its tail vanishes.
#[inline(always)]
pub(super) fn bounded(z: f64) -> f64 {
    // Without noise, a point on a wall gives NaN. It is inside.
    let z = if z < FAR { z } else { FAR };
    if z > -FAR { z } else { -FAR }
}

/// The probability of crossing each gap, given the inverse of its deviation.
pub(super) fn tails(mut gaps: Vec<f64>, precision: f64) -> Vec<f64> {
    let values = &mut gaps[..];
    vectorized!(for value in values {
        *value = tail(bounded(*value * precision));
    });
    gaps
}

pub(super) struct Exit {
    pub d: usize,
    low: Vec<f64>,
    high: Vec<f64>,
    /// b
    pub reach: f64,
    half_step: f64,
    /// s
    pub spread: f64,
    pub jitter: f64,
}

impl Exit {
    pub fn new(config: &GasConfig) -> Self {
        let Coefficients { half_step, damping, thermostat, diffusion } = Coefficients::new(config);
        let ((low, high), reach) = (config.bounds(), half_step * (1.0 + damping));
        let spread = libm::hypot(half_step * thermostat, diffusion);
        Self { d: config.d, low, high, reach, half_step, spread, jitter: config.jitter }
    }

    /// How far a unit of acceleration moves the final position.
    pub fn drift(&self) -> f64 {
        self.reach * self.half_step
    }

    /// The finite walls. Those of axis k are 2k below and 2k + 1 above.
    pub fn walls(&self) -> Vec<usize> {
        let ends = izip!(&self.low, &self.high).flat_map(|(low, high)| [low, high]);
        ends.positions(|end| end.is_finite()).collect()
    }

    /// Keeps a probe of the force within a few jitters of the box, where a step may need it too.
    pub fn near_box(&self, axis: usize, x: f64) -> f64 {
        x.max(self.low[axis] - 8.0 * self.jitter).min(self.high[axis] + 8.0 * self.jitter)
    }

    /// The means of the final positions.
    pub fn centres(&self, x: &[f64], v: &[f64], forces: &[f64]) -> Vec<f64> {
        let (mut centres, reach, half_step) = (x.to_vec(), self.reach, self.half_step);
        let rows = izip!(&mut centres, v, forces);
        vectorized!(for (centre, v, force) in rows {
            *centre += reach * (v + half_step * force);
        });
        centres
    }

    /// For each centre, the probability that the final position is outside the box.
    pub fn probabilities(&self, centres: &[f64]) -> Vec<f64> {
        self.crossing(self.gaps([centres; 2]))
    }

    /// The same, from each row's gaps.
    pub fn crossing(&self, gaps: Vec<f64>) -> Vec<f64> {
        self.unions(&tails(gaps, 1.0 / self.spread))
    }

    /// For each row and axis, the gaps from one centre to the lower wall and from another to the
    /// upper. They are negative outside.
    pub fn gaps(&self, [lower, upper]: [&[f64]; 2]) -> Vec<f64> {
        let (d, low, high) = (self.d, &self.low[..], &self.high[..]);
        let mut gaps = vec![0.0; 2 * lower.len()];
        let out = gaps.as_chunks_mut::<2>().0;
        vectorized!(d, {
            let rows = izip!(out.chunks_exact_mut(d), lower.chunks_exact(d), upper.chunks_exact(d));
            for (out, lower, upper) in rows {
                for k in 0..d {
                    out[k] = [lower[k] - low[k], high[k] - upper[k]];
                }
            }
        });
        gaps
    }

    /// The probability of crossing any wall. Adding positive terms keeps small results accurate.
    pub fn unions(&self, tails: &[f64]) -> Vec<f64> {
        let (d, axes) = (self.d, tails.as_chunks::<2>().0);
        let mut unions = vec![0.0; axes.len() / d];
        let out = &mut unions[..];
        vectorized!(d, {
            for (union, axes) in izip!(out, axes.chunks_exact(d)) {
                for [below, above] in axes {
                    *union += (below + above) * (1.0 - *union);
                }
            }
        });
        unions
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tail_matches_libm_to_its_far_end() {
        for z in (-4000..=3700).map(|k| f64::from(k) / 100.0) {
            let exact = 0.5 * libm::erfc(z / 2f64.sqrt());
            assert!((tail(z) / exact - 1.0).abs() < 1e-12, "{z}");
        }
        assert_eq!([tail(FAR), tail(-FAR)], [0.0, 1.0]);
    }
}
