//! The few numbers that every step reports.

use crate::domain::Circles;
use crate::numerics::lanes::dot;
use crate::numerics::moments::Scatter;
use crate::numerics::rows::alive_rows;

/// A step in a few numbers. Figures of the output are over its alive rows, and NaN without any.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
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
    /// Their mean position, which on a periodic axis is the circular mean.
    pub output_position_mean: Vec<f64>,
    /// Their mean squared distance from it.
    pub output_position_variance: f64,
    /// Their mean of m·|v|²/2.
    pub output_kinetic_energy: f64,
}

impl Summary {
    pub(crate) fn without_walkers(step: u64, d: usize) -> Self {
        Self {
            step,
            cloned: 0,
            revived: 0,
            components: 0,
            largest_component: 0,
            input_best_objective: f64::NAN,
            input_mean_objective: f64::NAN,
            output_alive: 0,
            output_position_mean: vec![f64::NAN; d],
            output_position_variance: f64::NAN,
            output_kinetic_energy: f64::NAN,
        }
    }
}

/// The summaries of many steps, with an array for each field of [`Summary`] but the step.
#[derive(Clone, Debug, Default, PartialEq)]
#[expect(missing_docs)]
#[non_exhaustive]
pub struct Summaries {
    pub cloned: Vec<i32>,
    pub revived: Vec<i32>,
    pub components: Vec<i32>,
    pub largest_component: Vec<i32>,
    pub input_best_objective: Vec<f64>,
    pub input_mean_objective: Vec<f64>,
    pub output_alive: Vec<i32>,
    pub output_position_mean: Vec<f64>,
    pub output_position_variance: Vec<f64>,
    pub output_kinetic_energy: Vec<f64>,
}

impl<'a> Extend<&'a Summary> for Summaries {
    fn extend<I: IntoIterator<Item = &'a Summary>>(&mut self, steps: I) {
        for step in steps {
            self.cloned.push(step.cloned as i32);
            self.revived.push(step.revived as i32);
            self.components.push(step.components as i32);
            self.largest_component.push(step.largest_component as i32);
            self.input_best_objective.push(step.input_best_objective);
            self.input_mean_objective.push(step.input_mean_objective);
            self.output_alive.push(step.output_alive as i32);
            self.output_position_mean.extend(&step.output_position_mean);
            self.output_position_variance.push(step.output_position_variance);
            self.output_kinetic_energy.push(step.output_kinetic_energy);
        }
    }
}

/// Sums over some alive rows, with their periodic axes unrolled.
pub struct Totals {
    pub positions: Scatter,
    pub squared_speeds: f64,
}

impl Totals {
    #[inline(always)]
    pub fn of(
        x: &[f64],
        v: &[f64],
        d: usize,
        alive: &[bool],
        circles: &Circles,
        buffer: &mut Vec<f64>,
    ) -> Self {
        let v = &*alive_rows(v, d, alive);
        Self {
            squared_speeds: dot(v, v),
            positions: Scatter::of(
                &circles.unroll(&alive_rows(x, d, alive)),
                circles.width(),
                buffer,
            ),
        }
    }

    pub fn merge(self, other: Self) -> Self {
        Self {
            positions: self.positions.merge(other.positions),
            squared_speeds: self.squared_speeds + other.squared_speeds,
        }
    }
}
