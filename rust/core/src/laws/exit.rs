//! The probability that the kinetic step ends outside the box.
//!
//! From (x, v) the final position is Gaussian, whatever the force: its mean is x + b·(v + F·h/2)
//! with b = (1 + c)·h/2, and its variance on each axis is s² = (q·h/2)² + σ_x²·h. The second kick
//! and the cap change the velocity alone.
//!
//! A clone starts from x + σ·ζ. With the force frozen at x its final position is still Gaussian,
//! of variance s² + σ². What the change of force adds to that is sampled, with ζ shifted toward the
//! walls and weighted back, because in a far tail all exits come from jitters that are never drawn.

use itertools::izip;

use crate::config::GasConfig;
use crate::error::Result;
use crate::numerics::math::exp;
use crate::numerics::rows::{add_scaled, row};
use crate::numerics::simd::vectorized;
use crate::stages::kinetics::Coefficients;

/// The share of jitters that are not shifted. No weight exceeds its inverse.
const UNSHIFTED: f64 = 0.25;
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

fn tails(mut gaps: Vec<f64>) -> Vec<f64> {
    let values = &mut gaps[..];
    vectorized!(for value in values {
        *value = tail(*value);
    });
    gaps
}

/// Some clones before their jitter: row by row, all but `uniforms` hold `d` numbers.
pub(super) struct Clones {
    /// The donors' positions.
    pub x: Vec<f64>,
    pub v: Vec<f64>,
    /// The acceleration at the donors' positions.
    pub forces: Vec<f64>,
    pub noise: Vec<f64>,
    pub uniforms: Vec<f64>,
}

pub(super) struct Exit {
    d: usize,
    low: Vec<f64>,
    high: Vec<f64>,
    /// b
    reach: f64,
    half_step: f64,
    /// s
    pub spread: f64,
    jitter: f64,
}

impl Exit {
    pub fn new(config: &GasConfig) -> Self {
        let Coefficients { half_step, damping, thermostat, diffusion } = Coefficients::new(config);
        let ((low, high), reach) = (config.bounds(), half_step * (1.0 + damping));
        let spread = libm::hypot(half_step * thermostat, diffusion);
        Self { d: config.d, low, high, reach, half_step, spread, jitter: config.jitter }
    }

    /// The deviation of a clone's final position, with the force frozen.
    pub fn clone_spread(&self) -> f64 {
        libm::hypot(self.spread, self.jitter)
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

    /// For each centre, the probability that a Gaussian about it falls outside the box.
    pub fn probabilities(&self, centres: &[f64], spread: f64) -> Vec<f64> {
        self.worst_probabilities([centres, centres], spread)
    }

    /// The same, with one centre against the lower walls and another against the upper.
    pub fn worst_probabilities(&self, centres: [&[f64]; 2], spread: f64) -> Vec<f64> {
        self.unions(&tails(self.gaps(centres, spread)))
    }

    /// The deviations from each centre to the lower and the upper wall of each axis.
    fn gaps(&self, [lower, upper]: [&[f64]; 2], spread: f64) -> Vec<f64> {
        let (d, low, high, inverse) = (self.d, &self.low[..], &self.high[..], 1.0 / spread);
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
        let out = &mut gaps[..];
        vectorized!(for gap in out {
            // Without noise, a point on a wall gives NaN here. It is inside.
            let z = *gap * inverse;
            let z = if z < FAR { z } else { FAR };
            *gap = if z > -FAR { z } else { -FAR };
        });
        gaps
    }

    /// The probability of crossing any wall. Adding positive terms keeps small results accurate.
    fn unions(&self, tails: &[f64]) -> Vec<f64> {
        let (d, axes) = (self.d, tails.as_chunks::<2>().0);
        let mut unions = vec![0.0; axes.len() / d];
        let out = &mut unions[..];
        vectorized!(d, {
            for (union, axes) in izip!(out, axes.chunks_exact(d)) {
                for [below, above] in axes {
                    let either = below + above;
                    *union += if either < 1.0 { either } else { 1.0 } * (1.0 - *union);
                }
            }
        });
        unions
    }

    /// An unbiased estimate of each clone's probability of leaving. It may stray outside [0, 1].
    pub fn after_jitter(
        &self,
        Clones { mut x, v, forces, mut noise, uniforms }: Clones,
        accelerations: impl FnOnce(&[f64]) -> Result<Vec<f64>>,
    ) -> Result<Vec<f64>> {
        let mut frozen = self.centres(&x, &v, &forces);
        let gaps = self.gaps([&frozen, &frozen], self.clone_spread());
        let crossings = tails(gaps.clone());
        let mut chances = self.unions(&crossings);
        if self.jitter == 0.0 {
            return Ok(chances);
        }
        let weights = self.shift(gaps, &crossings, &uniforms, &mut noise);
        add_scaled(&mut x, self.jitter, &noise);
        add_scaled(&mut frozen, self.jitter, &noise);
        let centres = self.centres(&x, &v, &accelerations(&x)?);
        let [real, frozen] = [centres, frozen].map(|c| self.probabilities(&c, self.spread));
        for (chance, weight, real, frozen) in izip!(&mut chances, weights, real, frozen) {
            *chance += weight * (real - frozen);
        }
        Ok(chances)
    }

    /// Shifts most rows of `noise` to the likeliest jitter that crosses one wall, which is chosen
    /// in proportion to its crossing probability. Returns the rows' likelihood ratios.
    fn shift(
        &self,
        mut shifts: Vec<f64>,
        crossings: &[f64],
        uniforms: &[f64],
        noise: &mut [f64],
    ) -> Vec<f64> {
        let (d, share) = (self.d, self.jitter / self.clone_spread());
        let mut weights = vec![0.0; uniforms.len()];
        let (totals, exponents) = (&mut weights[..], &mut shifts[..]);
        vectorized!(d, {
            let rows = izip!(exponents.chunks_exact_mut(2 * d), noise.chunks_exact_mut(d));
            for (i, (shifts, noise)) in rows.enumerate() {
                let crossings = row(crossings, 2 * d, i);
                totals[i] = crossings.iter().sum();
                let threshold = totals[i] * (uniforms[i] - UNSHIFTED) / (1.0 - UNSHIFTED);
                let mut before = 0.0;
                for k in 0..d {
                    let shift =
                        [-share * shifts[2 * k].max(0.0), share * shifts[2 * k + 1].max(0.0)];
                    for side in 0..2 {
                        let after = before + crossings[2 * k + side];
                        let chosen = (before <= threshold) & (threshold < after);
                        noise[k] += if chosen { shift[side] } else { 0.0 };
                        before = after;
                    }
                    for side in 0..2 {
                        shifts[2 * k + side] = shift[side] * (noise[k] - 0.5 * shift[side]);
                    }
                }
            }
        });
        let terms = izip!(&mut shifts, crossings);
        vectorized!(for (term, &crossing) in terms {
            *term = if crossing > 0.0 { crossing * exp(*term) } else { 0.0 };
        });
        for (weight, terms) in izip!(&mut weights, shifts.chunks_exact(2 * d)) {
            let ratio = if *weight > 0.0 { terms.iter().sum::<f64>() / *weight } else { 1.0 };
            *weight = 1.0 / (UNSHIFTED + (1.0 - UNSHIFTED) * ratio);
        }
        weights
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
