//! Comparison features: φ = (ψ(x), √λ_v·ψ(v)) with ψ(z) = R·z/(R + |z|).
//! The algorithmic distance between two rows is the Euclidean distance between their features.
//! Periodic axes are unrolled before they are squashed.

use std::borrow::Cow;
use std::ops::Range;

use itertools::izip;

use super::Context;
use crate::blocks::{Layout, block_rows};
use crate::error::Result;
use crate::memory::at_least;
use crate::numerics::lanes::{careful_norm, update};
use crate::numerics::rows::{all_finite, row, rows, write_squared_norms};
use crate::numerics::simd::vectorized;
use crate::raw::claim;

/// Writes for each row z the factor R/(R + |z|) that squashes it.
#[inline(always)]
pub fn squash_factors(values: &[f64], d: usize, radius: f64, factors: &mut [f64]) {
    if radius.is_infinite() {
        return factors.fill(1.0);
    }
    write_squared_norms(values, d, factors);
    // A square may have overflowed, or underflowed to an extent that matters beside the radius.
    if !all_finite(factors) || radius < 1e-130 {
        for (i, factor) in factors.iter_mut().enumerate() {
            *factor = radius / (radius + careful_norm(row(values, d, i).iter().copied()));
        }
        return;
    }
    for factor in factors {
        *factor = radius / (radius + factor.sqrt());
    }
}

/// Writes weight·ψ(z) for each row z of length `d`, to the rows of `out` from `offset` on.
/// Those have length `width`. `factors` is a working array with an entry for each row.
fn write_squashed(
    values: &[f64],
    d: usize,
    [radius, weight]: [f64; 2],
    out: &mut [f64],
    width: usize,
    offset: usize,
    factors: &mut [f64],
) {
    vectorized!(d, {
        squash_factors(values, d, radius, factors);
        for (out, row, factor) in
            izip!(out.chunks_exact_mut(width), values.chunks_exact(d), &*factors)
        {
            update(&mut out[offset..][..d], [row], |_, [z]| factor * weight * z);
        }
    });
}

/// The features of the present frame and of the kept ones, in a ring of one slot a frame.
/// A *point* is a row of some frame of one swarm, numbered slot·N + row.
#[derive(Default)]
pub struct Features {
    pub values: Vec<f64>,
    /// The number of features of each point.
    pub width: usize,
    layout: Layout,
    /// The step whose input each slot holds.
    steps: Vec<u64>,
    present: usize,
    factors: Vec<f64>,
}

impl Features {
    /// Computes the features of the present frame, and of any past one that is not there yet.
    pub fn update(&mut self, context: &Context) -> Result<()> {
        let Context { config, domain, input, layout, draws, threads } = context;
        let (n, d, slots) = (context.rows(), config.d, config.donor_history + 1);
        // The samplers are quickest on an even width, so an odd one is padded with a zero.
        let position_width = domain.circles.width();
        let width = (position_width + d).next_multiple_of(2);
        if self.layout != *layout {
            let values = vec![0.0; slots * n * width];
            *self =
                Self { values, width, layout: *layout, steps: vec![0; slots], ..Self::default() };
        }
        self.present = if slots == 1 { 0 } else { (draws.step % slots as u64) as usize };
        for age in 0..=input.history.len() {
            let (slot, step) = (self.slot(age), draws.step - age as u64);
            if age > 0 && self.steps[slot] == step {
                continue;
            }
            let state = input.frame(age);
            let out = &mut self.values[slot * n * width..][..n * width];
            let write = |range: Range<usize>, out: &mut [f64], factors: &mut Vec<f64>| {
                claim(out);
                let factors = at_least(factors, range.len());
                let x = &domain.circles.unroll(rows(&state.x, d, &range));
                let scales = [config.position_radius, 1.0];
                write_squashed(x, position_width, scales, out, width, 0, factors);
                let v = rows(&state.v, d, &range);
                let scales = [config.velocity_radius, config.velocity_weight.sqrt()];
                write_squashed(v, d, scales, out, width, position_width, factors);
                Ok(())
            };
            threads.run_blocks((*layout, block_rows(d)), out, &mut self.factors, write, drop)?;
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
        self.present.checked_sub(age).unwrap_or(self.present + self.steps.len() - age)
    }

    /// The point of row 0, `age` steps ago.
    pub fn first_point(&self, age: usize) -> usize {
        self.slot(age) * self.layout.n
    }

    /// A point's age and row.
    pub fn locate(&self, point: u32) -> (u32, u32) {
        let n = self.layout.n;
        (self.slot(point as usize / n) as u32, point % n as u32)
    }

    /// The features of the present frame.
    pub fn present(&self) -> &[f64] {
        let len = self.layout.rows() * self.width;
        &self.values[self.present * len..][..len]
    }

    /// The features of all points of one swarm.
    pub fn of_swarm(&self, swarm: usize) -> Cow<'_, [f64]> {
        if self.layout.swarms == 1 {
            return Cow::Borrowed(&self.values);
        }
        let slots = self.values.chunks(self.layout.rows() * self.width);
        let own = slots.map(|slot| rows(slot, self.width, &self.layout.rows_of(swarm)));
        Cow::Owned(own.collect::<Vec<_>>().concat())
    }
}
