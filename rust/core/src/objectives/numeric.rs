//! Gradients by central differences.
//!
//! With relative precision ε, a function of size |U| that varies by V over one unit of length is
//! best differenced with a step of ∛(ε·|U|/V) units. Three extra values a row measure |U| and V,
//! and show whether the function computes in single precision.

use std::sync::Arc;

use itertools::izip;

use crate::config::{GasConfig, PerAxis};
use crate::error::{CallbackError, Result};
use crate::objective::{Calls, Objective, Quantity};

/// How far, in units, the extra values lie from the point. It also limits the step.
const PROBE: f64 = 0.061_803_398_874_989_49;

/// An objective whose gradient comes from 2d + 3 values a row, some outside the box.
pub struct NumericGradient {
    objective: Arc<dyn Objective>,
    /// The unit of length on each axis.
    units: PerAxis,
}

/// How one row is differenced.
struct Step {
    units: f64,
    /// The least step as a share of the coordinate, which keeps it clear of that one's rounding.
    share: f64,
}

impl NumericGradient {
    /// Differences with 1 as the unit of length.
    pub fn new(objective: Arc<dyn Objective>) -> Self {
        Self { objective, units: PerAxis::All(1.0) }
    }

    /// Shortens the unit to a quarter of the box, on the axes where that is less.
    pub fn within(self, config: &GasConfig) -> Self {
        let (low, high) = config.bounds();
        let units = izip!(low, high).map(|(low, high)| (0.25 * (high - low)).min(1.0));
        Self { units: PerAxis::Each(units.collect()), ..self }
    }

    fn values_at(&self, x: &[f64], d: usize) -> Result<Vec<f64>, CallbackError> {
        let mut values = vec![0.0; x.len() / d];
        self.objective.values(x, d, &mut values).map(|()| values)
    }

    fn steps(&self, x: &[f64], units: &[f64]) -> Result<Vec<Step>, CallbackError> {
        let d = units.len();
        // The probe is not along the diagonal, where many functions are constant.
        let probe = |sign: f64| {
            let reach = (0..d).map(|k| sign * PROBE * units[k] * (1.0 - 0.5 * k as f64 / d as f64));
            self.values_at(&Vec::from_iter(izip!(x, reach.cycle()).map(|(x, by)| x + by)), d)
        };
        let samples = izip!(probe(-1.0)?, self.values_at(x, d)?, probe(1.0)?);
        let steps = samples.map(|(before, here, after)| {
            let single =
                [before, here, after].iter().all(|&value| f64::from(value as f32) == value);
            let precision = if single { f32::EPSILON.into() } else { f64::EPSILON };
            // `max` drops a NaN, from a probe that left the function's domain.
            let variation = (before - here).abs().max((after - here).abs()) / PROBE;
            let units = libm::cbrt(precision * (here.abs() / variation).max(1.0)).min(PROBE);
            Step { units, share: 0.1 * precision.sqrt() }
        });
        Ok(steps.collect())
    }
}

fn set_axis(rows: &mut [f64], d: usize, axis: usize, values: impl IntoIterator<Item = f64>) {
    izip!(rows.chunks_exact_mut(d), values).for_each(|(row, value)| row[axis] = value);
}

impl Objective for NumericGradient {
    fn values(&self, x: &[f64], d: usize, out: &mut [f64]) -> Result<(), CallbackError> {
        self.objective.values(x, d, out)
    }

    fn gradients(&self, x: &[f64], d: usize, out: &mut [f64]) -> Result<(), CallbackError> {
        let units = self.units.expand(d);
        let (steps, mut moved) = (self.steps(x, &units)?, x.to_vec());
        for (axis, unit) in units.into_iter().enumerate() {
            let here = Vec::from_iter(x.iter().skip(axis).step_by(d).copied());
            let shifted = |sign: f64| {
                let reach = |x: f64, step: &Step| (step.units * unit).max(step.share * x.abs());
                Vec::from_iter(izip!(&here, &steps).map(|(&x, step)| x + sign * reach(x, step)))
            };
            let (left, right) = (shifted(-1.0), shifted(1.0));
            set_axis(&mut moved, d, axis, left.iter().copied());
            let before = self.values_at(&moved, d)?;
            set_axis(&mut moved, d, axis, right.iter().copied());
            let after = self.values_at(&moved, d)?;
            set_axis(&mut moved, d, axis, here);
            let slopes = izip!(before, after, left, right).map(|(f, g, a, b)| (g - f) / (b - a));
            set_axis(out, d, axis, slopes);
        }
        Ok(())
    }

    fn seconds_per_row(&self, quantity: Quantity) -> f64 {
        let d = if let PerAxis::Each(units) = &self.units { units.len() } else { 1 };
        let calls = if quantity == Quantity::Value { 1 } else { 2 * d + 3 };
        calls as f64 * self.objective.seconds_per_row(Quantity::Value)
    }

    fn calls(&self, _: Quantity) -> Calls {
        self.objective.calls(Quantity::Value)
    }

    fn check(&self, d: usize) -> Result<()> {
        self.units.check("the box", d)?;
        self.objective.check(d)
    }
}
