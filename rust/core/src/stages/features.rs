//! Comparison features: φ = (ψ(x), √λ_v·ψ(v)) with ψ(z) = R·z/(R + |z|).
//! The algorithmic distance between two rows is the Euclidean distance between their features.

use itertools::izip;

use super::Context;
use crate::config::GasConfig;
use crate::error::Result;
use crate::numerics::lanes::{careful_norm, update};
use crate::numerics::rows::{first_non_finite, row, squared_norms};
use crate::numerics::simd::vectorized;
use crate::raw::claim;
use crate::threads::block_rows;

/// For each row z, the factor R/(R + |z|) that squashes it.
pub fn squash_factors(values: &[f64], d: usize, radius: f64) -> Vec<f64> {
    if radius.is_infinite() {
        return vec![1.0; values.len() / d];
    }
    let mut factors = squared_norms(values, d);
    // A square may have overflowed, or underflowed to an extent that matters beside the radius.
    if first_non_finite(&factors, 1).is_some() || radius < 1e-130 {
        for (i, factor) in factors.iter_mut().enumerate() {
            *factor = radius / (radius + careful_norm(row(values, d, i).iter().copied()));
        }
        return factors;
    }
    vectorized!({
        for factor in &mut factors {
            *factor = radius / (radius + factor.sqrt());
        }
        factors
    })
}

/// Writes the 2d features of each row.
pub fn write_features(config: &GasConfig, x: &[f64], v: &[f64], out: &mut [f64]) {
    let (d, weight) = (config.d, config.velocity_weight.sqrt());
    let x_factors = squash_factors(x, d, config.position_radius);
    let v_factors = squash_factors(v, d, config.velocity_radius);
    let (x_factors, v_factors) = (&x_factors[..], &v_factors[..]);
    vectorized!(d, {
        let rows = izip!(out.chunks_exact_mut(2 * d), x.chunks_exact(d), v.chunks_exact(d));
        for ((out, x, v), x_factor, v_factor) in izip!(rows, x_factors, v_factors) {
            let (out_x, out_v) = out.split_at_mut(d);
            update(out_x, [x], |_, [x]| x_factor * x);
            update(out_v, [v], |_, [v]| v_factor * weight * v);
        }
    });
}

/// The features of the present frame and of the kept ones, in a ring of one slot a frame.
/// A *point* is a row of some frame, numbered slot·N + row.
#[derive(Default)]
pub struct Features {
    pub values: Vec<f64>,
    /// Numbers a point.
    pub width: usize,
    n: usize,
    /// The step whose input each slot holds.
    steps: Vec<u64>,
    present: usize,
}

impl Features {
    /// Computes the features of the present frame, and of any past one that is not there yet.
    pub fn update(&mut self, context: &Context) -> Result<()> {
        let Context { config, input, draws, threads } = *context;
        let (n, d, slots) = (context.n(), config.d, config.donor_history + 1);
        if self.values.is_empty() {
            let values = vec![0.0; slots * n * 2 * d];
            *self = Self { values, width: 2 * d, n, steps: vec![0; slots], present: 0 };
        }
        self.present = (draws.step % slots as u64) as usize;
        for age in 0..=input.history.len() {
            let (slot, step) = (self.slot(age), draws.step - age as u64);
            if age > 0 && self.steps[slot] == step {
                continue;
            }
            let (state, size) = (input.frame(age), block_rows(d) * d);
            let out = &mut self.values[slot * n * 2 * d..][..n * 2 * d];
            let tasks = izip!(state.x.chunks(size), state.v.chunks(size), out.chunks_mut(2 * size));
            threads.for_each(tasks, |(x, v, out)| {
                claim(out);
                write_features(config, x, v, out);
                Ok(())
            })?;
            self.steps[slot] = step;
        }
        Ok(())
    }

    /// Ages and slots count in opposite directions, so this also turns a slot into its age.
    fn slot(&self, age: usize) -> usize {
        (self.present + self.steps.len() - age) % self.steps.len()
    }

    /// The point of row 0, `age` steps ago.
    pub fn first_point(&self, age: usize) -> usize {
        self.slot(age) * self.n
    }

    /// A point's age and row.
    pub fn locate(&self, point: u32) -> (u32, u32) {
        (self.slot(point as usize / self.n) as u32, point % self.n as u32)
    }

    /// The features of the present frame.
    pub fn present(&self) -> &[f64] {
        &self.values[self.first_point(0) * self.width..][..self.n * self.width]
    }
}
