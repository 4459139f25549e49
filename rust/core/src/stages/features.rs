//! Comparison features: φ = (ψ(x), √λ_v·ψ(v)) with ψ(z) = R·z/(R + |z|).
//! The algorithmic distance between two rows is the Euclidean distance between their features.
//! Periodic axes are unrolled before they are squashed.

use itertools::izip;

use super::Context;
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

/// Writes weight·ψ(z) for each row z of length `d`, to the rows of `out` from `offset` on.
fn write_squashed(
    values: &[f64],
    d: usize,
    [radius, weight]: [f64; 2],
    out: &mut [f64],
    offset: usize,
) {
    let factors = squash_factors(values, d, radius);
    let width = out.len() / factors.len();
    vectorized!(d, {
        for (out, row, factor) in
            izip!(out.chunks_exact_mut(width), values.chunks_exact(d), factors)
        {
            update(&mut out[offset..][..d], [row], |_, [z]| factor * weight * z);
        }
    });
}

/// The features of the present frame and of the kept ones, in a ring of one slot a frame.
/// A *point* is a row of some frame, numbered slot·N + row.
#[derive(Default)]
pub struct Features {
    pub values: Vec<f64>,
    /// The number of features of each point.
    pub width: usize,
    n: usize,
    /// The step whose input each slot holds.
    steps: Vec<u64>,
    present: usize,
}

impl Features {
    /// Computes the features of the present frame, and of any past one that is not there yet.
    pub fn update(&mut self, context: &Context) -> Result<()> {
        let Context { config, domain, input, draws, threads } = *context;
        let (n, d, slots) = (context.n(), config.d, config.donor_history + 1);
        // The samplers are quickest on an even width, so an odd one is padded with a zero.
        let position_width = domain.circles.width();
        let width = (position_width + d).next_multiple_of(2);
        if self.n != n {
            let values = vec![0.0; slots * n * width];
            *self = Self { values, width, n, steps: vec![0; slots], present: 0 };
        }
        self.present = (draws.step % slots as u64) as usize;
        for age in 0..=input.history.len() {
            let (slot, step) = (self.slot(age), draws.step - age as u64);
            if age > 0 && self.steps[slot] == step {
                continue;
            }
            let (state, size) = (input.frame(age), block_rows(d) * d);
            let out = &mut self.values[slot * n * width..][..n * width];
            let tasks = izip!(
                state.x.chunks(size),
                state.v.chunks(size),
                out.chunks_mut(block_rows(d) * width)
            );
            threads.for_each(tasks, |(x, v, out)| {
                claim(out);
                let x = &domain.circles.unroll(x);
                write_squashed(x, position_width, [config.position_radius, 1.0], out, 0);
                let scales = [config.velocity_radius, config.velocity_weight.sqrt()];
                write_squashed(v, d, scales, out, position_width);
                Ok(())
            })?;
            self.steps[slot] = step;
        }
        Ok(())
    }

    /// Marks the past frames' features as stale, after the walkers or the parameters changed.
    pub fn forget(&mut self) {
        self.steps.fill(0);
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
