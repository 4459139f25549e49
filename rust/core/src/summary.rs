//! The few numbers that every step reports.

use crate::numerics::lanes::dot;
use crate::numerics::moments::Scatter;
use crate::numerics::rows::alive_rows;
use crate::numerics::simd::vectorized;

/// A step in a few numbers. Figures of the output are over its alive rows, and NaN without any.
#[derive(Clone, Debug, PartialEq)]
pub struct Summary {
    /// The step's number. The first is 1.
    pub step: u64,
    /// Alive rows that cloned.
    pub cloned: usize,
    /// Dead rows that were revived.
    pub revived: usize,
    /// Components that collided.
    pub components: usize,
    /// The rows in the largest of them, or 0.
    pub largest_component: usize,
    /// The lowest objective among the input's alive rows.
    pub input_best_objective: f64,
    /// The mean objective of the input's alive rows.
    pub input_mean_objective: f64,
    /// Rows alive after the step.
    pub output_alive: usize,
    /// Their mean position.
    pub output_position_mean: Vec<f64>,
    /// Their mean squared distance from it.
    pub output_position_variance: f64,
    /// Their mean of m·|v|²/2.
    pub output_kinetic_energy: f64,
}

/// Sums over some alive rows.
pub struct Totals {
    pub positions: Scatter,
    pub squared_speeds: f64,
}

impl Totals {
    pub fn of(x: &[f64], v: &[f64], alive: &[bool]) -> Self {
        let d = x.len() / alive.len();
        let v = &*alive_rows(v, d, alive);
        Self {
            positions: Scatter::of(&alive_rows(x, d, alive), d),
            squared_speeds: vectorized!(dot(v, v)),
        }
    }

    pub fn merge(self, other: Self) -> Self {
        Self {
            positions: self.positions.merge(other.positions),
            squared_speeds: self.squared_speeds + other.squared_speeds,
        }
    }
}
