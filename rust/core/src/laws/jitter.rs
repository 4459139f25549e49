//! The probability that a clone, which starts at its donor's x plus σ·ζ, ends outside the box.
//!
//! In a far tail all exits come from jitters that are never drawn, so ζ cannot simply be sampled.
//! In a model where each gap to a wall is linear in ζ, the final position is still Gaussian and the
//! probability has a closed form. Only the model's error is sampled, with ζ shifted toward the
//! walls and weighted back. The estimate is unbiased however poor the model is.

use itertools::izip;

use super::exit::{Exit, FAR, bounded, tails};
use crate::error::Result;
use crate::numerics::math::exp;
use crate::numerics::rows::{add_scaled, gather, row};
use crate::numerics::simd::vectorized;

/// The share of jitters that are not shifted. No weight exceeds its inverse.
const UNSHIFTED: f64 = 0.25;
/// How often a wall's slope is fitted anew, at the jitter that the last fit finds critical.
const FITS: usize = 3;

/// The chosen rows of an array.
pub(super) fn gathered(values: &[f64], width: usize, rows: &[u32]) -> Vec<f64> {
    let mut out = vec![0.0; rows.len() * width];
    gather(values, width, rows, &mut out);
    out
}

/// Some walkers, with the linear model of their clones. The model has a number for each wall.
pub(super) struct Starts {
    pub x: Vec<f64>,
    pub v: Vec<f64>,
    pub forces: Vec<f64>,
    /// How much a unit of ζ on a wall's axis narrows the gap to it.
    slopes: Vec<f64>,
    /// The inverse of the gap's deviation, from the jitter and the motion together.
    precisions: Vec<f64>,
}

impl Starts {
    /// With the model in which the force does not change over a jitter.
    pub fn new(exit: &Exit, x: Vec<f64>, v: Vec<f64>, forces: Vec<f64>) -> Self {
        let slopes = [-exit.jitter, exit.jitter].repeat(x.len());
        let precisions = vec![1.0 / libm::hypot(exit.spread, exit.jitter); slopes.len()];
        Self { x, v, forces, slopes, precisions }
    }

    /// The evaluations of the force that `fit` takes for each row.
    pub fn cost_of_fit(d: usize) -> usize {
        2 * d * FITS
    }

    /// Fits the slopes of some rows, by secants out to the likeliest jitter that crosses each wall.
    pub fn fit(
        &mut self,
        exit: &Exit,
        rows: &[u32],
        accelerations: impl Fn(&[f64]) -> Result<Vec<f64>>,
    ) -> Result<()> {
        let (d, Self { x, v, forces, .. }) = (exit.d, self.of(exit.d, rows));
        let centres = exit.centres(&x, &v, &forces);
        let gaps = exit.gaps([&centres; 2]);
        for wall in (0..2 * d).flat_map(|wall| [wall; FITS]) {
            let (axis, outward) = (wall / 2, [-1.0, 1.0][wall % 2]);
            if exit.jitter == 0.0 || gaps[wall].is_infinite() {
                continue;
            }
            let places = rows.iter().map(|&j| j as usize * 2 * d + wall);
            let (mut probes, mut steps) = (x.clone(), Vec::with_capacity(rows.len()));
            for (k, place) in places.clone().enumerate() {
                let (slope, precision) = (self.slopes[place], self.precisions[place]);
                let critical = slope * precision * bounded(gaps[k * 2 * d + wall] * precision);
                steps.push(if critical.abs() > 1.0 { critical } else { outward });
                probes[k * d + axis] += exit.jitter * steps[k];
            }
            let moved = exit.centres(&probes, &v, &accelerations(&probes)?);
            for (k, place) in places.enumerate() {
                let slope = outward * (moved[k * d + axis] - centres[k * d + axis]) / steps[k];
                let precision = 1.0 / libm::hypot(exit.spread, slope);
                if precision.is_normal() {
                    (self.slopes[place], self.precisions[place]) = (slope, precision);
                }
            }
        }
        Ok(())
    }

    /// Some of the rows.
    pub fn of(&self, d: usize, rows: &[u32]) -> Self {
        let [x, v, forces] = [&self.x, &self.v, &self.forces].map(|all| gathered(all, d, rows));
        let [slopes, precisions] =
            [&self.slopes, &self.precisions].map(|all| gathered(all, 2 * d, rows));
        Self { x, v, forces, slopes, precisions }
    }

    /// The gaps of the rows' clones, in deviations.
    fn deviations(&self, mut gaps: Vec<f64>) -> Vec<f64> {
        let rows = izip!(&mut gaps, &self.precisions);
        vectorized!(for (gap, precision) in rows {
            *gap = bounded(*gap * precision);
        });
        gaps
    }

    /// The model's probability that each row's clone leaves, given its gaps before the jitter.
    pub fn modelled(&self, exit: &Exit, gaps: Vec<f64>) -> Vec<f64> {
        exit.unions(&tails(self.deviations(gaps), 1.0))
    }

    /// An unbiased estimate of that probability in truth, from `d` normals and a uniform for each
    /// row. It may stray outside [0, 1].
    pub fn sampled(
        mut self,
        exit: &Exit,
        (mut noise, uniforms): (Vec<f64>, &[f64]),
        accelerations: impl FnOnce(&[f64]) -> Result<Vec<f64>>,
    ) -> Result<Vec<f64>> {
        let mut gaps = exit.gaps([&exit.centres(&self.x, &self.v, &self.forces); 2]);
        let deviations = self.deviations(gaps.clone());
        let crossings = tails(deviations.clone(), 1.0);
        let mut chances = exit.unions(&crossings);
        if exit.jitter == 0.0 {
            return Ok(chances);
        }
        let weights = self.shift(exit.d, deviations, &crossings, uniforms, &mut noise);
        let axes = izip!(gaps.as_chunks_mut::<2>().0, self.slopes.as_chunks::<2>().0, &noise);
        vectorized!(for (gaps, slopes, noise) in axes {
            *gaps = [gaps[0] - slopes[0] * noise, gaps[1] - slopes[1] * noise];
        });
        let modelled = exit.unions(&tails(gaps, 1.0 / exit.spread));
        add_scaled(&mut self.x, exit.jitter, &noise);
        let real = exit.probabilities(&exit.centres(&self.x, &self.v, &accelerations(&self.x)?));
        for (chance, weight, real, modelled) in izip!(&mut chances, weights, real, modelled) {
            *chance += weight * (real - modelled);
        }
        Ok(chances)
    }

    /// Shifts most rows of `noise` to the likeliest jitter that crosses one wall, which is chosen
    /// in proportion to its crossing probability. Returns the rows' likelihood ratios.
    fn shift(
        &self,
        d: usize,
        mut terms: Vec<f64>,
        crossings: &[f64],
        uniforms: &[f64],
        noise: &mut [f64],
    ) -> Vec<f64> {
        // Each wall's term goes from its deviations, to its shift, to its part in the ratio.
        let walls = izip!(&mut terms, &self.slopes, &self.precisions);
        vectorized!(for (term, slope, precision) in walls {
            *term = if (0.0..FAR).contains(term) { *term * slope * precision } else { 0.0 };
        });
        let mut weights = vec![0.0; uniforms.len()];
        let (totals, shifts) = (&mut weights[..], &mut terms[..]);
        vectorized!(d, {
            let rows = izip!(shifts.chunks_exact_mut(2 * d), noise.chunks_exact_mut(d));
            for (i, (shifts, noise)) in rows.enumerate() {
                let (crossings, mut before) = (row(crossings, 2 * d, i), 0.0);
                totals[i] = crossings.iter().sum();
                let threshold = totals[i] * (uniforms[i] - UNSHIFTED) / (1.0 - UNSHIFTED);
                for wall in 0..2 * d {
                    let after = before + crossings[wall];
                    let chosen = (before <= threshold) & (threshold < after);
                    noise[wall / 2] += if chosen { shifts[wall] } else { 0.0 };
                    before = after;
                }
                for wall in 0..2 * d {
                    shifts[wall] *= noise[wall / 2] - 0.5 * shifts[wall];
                }
            }
        });
        let walls = izip!(&mut terms, crossings);
        vectorized!(for (term, &crossing) in walls {
            *term = if crossing > 0.0 { crossing * exp(*term) } else { 0.0 };
        });
        for (weight, terms) in izip!(&mut weights, terms.chunks_exact(2 * d)) {
            let ratio = if *weight > 0.0 { terms.iter().sum::<f64>() / *weight } else { 1.0 };
            *weight = 1.0 / (UNSHIFTED + (1.0 - UNSHIFTED) * ratio);
        }
        weights
    }
}

/// A factor on a clone's probability of leaving, to cover what its sampled jitters may miss. The
/// model's error matters only within about s of a wall, where few of them fall if s is far below σ.
pub(super) fn margin(exit: &Exit, samples: usize) -> f64 {
    let near_a_wall = 0.1 * samples as f64 * exit.spread;
    if exit.jitter > 0.0 { 1.0 + exit.jitter / (exit.jitter + near_a_wall) } else { 1.0 }
}
