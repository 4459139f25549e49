//! The real variables, as the constrained polish moves them.
//!
//! It works on the variables themselves and not on a chart's coordinates, so that a linear
//! constraint stays linear and a bound is one more row. A *step* counts in each variable's width.

use itertools::izip;
use serde::{Deserialize, Serialize};

use crate::axis::Axis;
use crate::view::smallest_scale;

/// A variable's tolerance is this share of its size, or of the distance between its bounds if that
/// is less. It is never less than this many rounding errors.
const TOLERANCE: f64 = 1e-10;
const LEAST_ROUNDINGS: f64 = 8.0;
/// A variable that comes within this share of its move from a bound was meant to reach it.
const SNAP: f64 = 1e-9;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Real {
    /// Its place among the free variables.
    pub place: usize,
    pub width: f64,
    pub bounds: [f64; 2],
    axis: Axis,
}

impl Real {
    /// The rounding error of the variable at `x`.
    pub fn rounding(&self, x: &[f64]) -> f64 {
        f64::EPSILON * x[self.place].abs()
    }

    /// A change of the variable at `x` that is negligible.
    pub fn tolerance(&self, x: &[f64]) -> f64 {
        let size = x[self.place].abs();
        let rounding = f64::EPSILON * size.max(smallest_scale(self.axis.variable));
        (TOLERANCE * size.min(self.bounds[1] - self.bounds[0])).max(LEAST_ROUNDINGS * rounding)
    }

    pub fn holds(&self, value: f64) -> bool {
        (self.bounds[0]..=self.bounds[1]).contains(&value)
    }

    /// `from + change`, within the bounds.
    pub fn moved(&self, from: f64, change: f64) -> f64 {
        let ([low, high], to) = (self.bounds, from + change);
        if change < 0.0 && to - low <= -SNAP * change {
            low
        } else if change > 0.0 && high - to <= SNAP * change {
            high
        } else if to.is_finite() {
            to
        } else {
            from
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Frame {
    pub reals: Vec<Real>,
}

impl Frame {
    /// The widths follow `axes` at `x`, which has all the free variables.
    pub fn new(axes: &[Axis], x: &[f64]) -> Self {
        let real = |(place, axis): (usize, &Axis)| Real {
            place,
            width: axis.width_at(x[place]),
            bounds: axis.variable.range(),
            axis: axis.clone(),
        };
        let reals = axes.iter().enumerate().filter(|(_, axis)| !axis.variable.integer);
        Self { reals: reals.map(real).collect() }
    }

    pub fn len(&self) -> usize {
        self.reals.len()
    }

    /// Takes the widths at `x`. Returns the factors that turn an old step into a new one.
    pub fn move_to(&mut self, x: &[f64]) -> Vec<f64> {
        let update = |real: &mut Real| {
            let width = real.axis.width_at(x[real.place]);
            std::mem::replace(&mut real.width, width) / width
        };
        self.reals.iter_mut().map(update).collect()
    }

    /// Where a step from `x` ends.
    pub fn after(&self, x: &[f64], step: impl IntoIterator<Item = f64>) -> Vec<f64> {
        let mut end = x.to_vec();
        for (real, p) in izip!(&self.reals, step) {
            end[real.place] = real.moved(x[real.place], p * real.width);
        }
        end
    }
}
