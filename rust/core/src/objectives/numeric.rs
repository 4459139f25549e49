//! Gradients by central differences.
//!
//! With relative precision ε, a function of size |U| that varies by V over one unit of length is
//! best differenced with a step of ∛(ε·|U|/V) units. Three extra values a row measure |U| and V,
//! and show whether the function computes in single precision.

use std::sync::Arc;

use itertools::izip;

use crate::error::{CallbackError, Result};
use crate::objective::{Calls, Objective, Quantity};

/// How far, in units, the extra values lie from the point. It is also the largest step.
const PROBE: f64 = 0.061_803_398_874_989_49;

/// An objective whose gradient comes from 2d + 3 values a row, some outside the box.
pub struct NumericGradient(pub Arc<dyn Objective>);

/// The unit of length at a coordinate.
fn unit(x: f64) -> f64 {
    x.abs().max(1.0)
}

impl NumericGradient {
    fn values_at(&self, x: &[f64], d: usize) -> Result<Vec<f64>, CallbackError> {
        let mut values = vec![0.0; x.len() / d];
        self.0.values(x, d, &mut values).map(|()| values)
    }

    /// Each row's step, in units.
    fn steps(&self, x: &[f64], d: usize) -> Result<Vec<f64>, CallbackError> {
        // The probe is not along the diagonal, where many functions are constant.
        let probe = |sign: f64| {
            let reach = (0..d).map(|k| sign * PROBE * (1.0 - 0.5 * k as f64 / d as f64));
            let moved: Vec<_> = izip!(x, reach.cycle()).map(|(&x, by)| x + by * unit(x)).collect();
            self.values_at(&moved, d)
        };
        let samples = izip!(probe(-1.0)?, self.values_at(x, d)?, probe(1.0)?);
        let steps = samples.map(|(before, here, after)| {
            let single =
                [before, here, after].iter().all(|&value| f64::from(value as f32) == value);
            let precision = if single { f32::EPSILON.into() } else { f64::EPSILON };
            // `max` drops a NaN, from a probe that left the function's domain.
            let variation = (before - here).abs().max((after - here).abs()) / PROBE;
            libm::cbrt(precision * (here.abs() / variation).max(1.0)).min(PROBE)
        });
        Ok(steps.collect())
    }
}

impl Objective for NumericGradient {
    fn values(&self, x: &[f64], d: usize, out: &mut [f64]) -> Result<(), CallbackError> {
        self.0.values(x, d, out)
    }

    fn gradients(&self, x: &[f64], d: usize, out: &mut [f64]) -> Result<(), CallbackError> {
        let steps = self.steps(x, d)?;
        let mut moved = x.to_vec();
        for axis in 0..d {
            let mut shift = |sign: f64| {
                for (moved, x, step) in izip!(moved.chunks_mut(d), x.chunks(d), &steps) {
                    moved[axis] = x[axis] + sign * step * unit(x[axis]);
                }
                if sign == 0.0 { Ok(Vec::new()) } else { self.values_at(&moved, d) }
            };
            let (before, after, _) = (shift(-1.0)?, shift(1.0)?, shift(0.0)?);
            for (out, x, step, before, after) in
                izip!(out.chunks_mut(d), x.chunks(d), &steps, before, after)
            {
                let reach = step * unit(x[axis]);
                out[axis] = (after - before) / ((x[axis] + reach) - (x[axis] - reach));
            }
        }
        Ok(())
    }

    fn calls(&self, _: Quantity) -> Calls {
        self.0.calls(Quantity::Value)
    }

    fn check(&self, d: usize) -> Result<()> {
        self.0.check(d)
    }
}
