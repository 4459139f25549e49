//! The probability that the kinetic step ends outside the box.
//!
//! From (x, v) the final position is Gaussian, whatever the force: its mean is x + b·(v + F·h/2)
//! with b = (1 + c)·h/2, and its variance on each axis is s² = (q·h/2)² + σ_x²·h. The second kick
//! and the cap change the velocity alone.

use itertools::izip;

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
fn bounded(z: f64) -> f64 {
    // Without noise, a point on a wall gives NaN. It is inside.
    let z = if z < FAR { z } else { FAR };
    if z > -FAR { z } else { -FAR }
}

/// The least and the most that each of some numbers can be.
#[derive(Clone, Debug)]
pub struct Range {
    /// The least.
    pub low: Vec<f64>,
    /// The most.
    pub high: Vec<f64>,
}

/// The Gaussian of the final position, and the walls that kill.
#[derive(Clone)]
pub(super) struct Exit {
    d: usize,
    low: Vec<f64>,
    high: Vec<f64>,
    /// b: how far the mean final position moves for each unit of velocity.
    reach: f64,
    half_step: f64,
    /// s: the final position's deviation on each axis, without jitter.
    pub spread: f64,
    /// The inverse of the final position's deviation on each axis.
    precisions: Vec<f64>,
}

impl Exit {
    pub fn new(config: &GasConfig) -> Self {
        let Coefficients { half_step, damping, thermostat, diffusion } = Coefficients::new(config);
        let (low, high) = config.walls();
        let (d, reach) = (config.d, half_step * (1.0 + damping));
        let spread = libm::hypot(half_step * thermostat, diffusion);
        Self { d, low, high, reach, half_step, spread, precisions: vec![1.0 / spread; d] }
    }

    /// The same for a clone, from its donor's position, if U has these constant curvatures.
    ///
    /// The jitter σ·ζ changes F by -curvature·σ·ζ/m, so it moves the final position by
    /// (1 - b·h·curvature/2m)·σ·ζ, which is one more Gaussian.
    pub fn with_jitter(&self, config: &GasConfig, curvatures: &[f64]) -> Self {
        let precision = |curvature: &f64| {
            let gain = 1.0 - self.reach * self.half_step * curvature / config.mass;
            1.0 / libm::hypot(self.spread, config.jitter * gain)
        };
        Self { precisions: curvatures.iter().map(precision).collect(), ..self.clone() }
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
        self.crossing(centres, centres)
    }

    /// Bounds on that probability, for rows whose velocities are only known to lie in a range.
    pub fn range(&self, x: &[f64], v: &Range, forces: &[f64]) -> Range {
        let (lowest, highest) = (self.centres(x, &v.low, forces), self.centres(x, &v.high, forces));
        Range { low: self.crossing(&highest, &lowest), high: self.crossing(&lowest, &highest) }
    }

    /// The probability of crossing a lower wall from one centre, or an upper wall from another.
    fn crossing(&self, from_below: &[f64], from_above: &[f64]) -> Vec<f64> {
        let (d, low, high, precisions) =
            (self.d, &self.low[..], &self.high[..], &self.precisions[..]);
        let mut tails = vec![[0.0; 2]; from_below.len()];
        let gaps = &mut tails[..];
        vectorized!(d, {
            let centres = izip!(from_below.chunks_exact(d), from_above.chunks_exact(d));
            for (gaps, (below, above)) in izip!(gaps.chunks_exact_mut(d), centres) {
                for k in 0..d {
                    let precision = precisions[k];
                    gaps[k] = [(below[k] - low[k]) * precision, (high[k] - above[k]) * precision];
                }
            }
        });
        let gaps = tails.as_flattened_mut();
        vectorized!(for gap in gaps {
            *gap = tail(bounded(*gap));
        });
        // Adding positive terms keeps small results accurate.
        let mut unions = vec![0.0; tails.len() / d];
        let (out, tails) = (&mut unions[..], &tails[..]);
        vectorized!(d, {
            for (union, axes) in izip!(out, tails.chunks_exact(d)) {
                for [below, above] in axes {
                    let either = if below + above < 1.0 { below + above } else { 1.0 };
                    *union += either * (1.0 - *union);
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
