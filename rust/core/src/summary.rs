//! The few numbers that every step reports.

use itertools::izip;

use crate::domain::Circles;
use crate::numerics::lanes::dot;
use crate::numerics::moments::Scatter;
use crate::numerics::rows::{alive_rows, append_rows, row};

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
    /// A step in which no walker was left to take part.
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

impl Summaries {
    pub(crate) fn len(&self) -> usize {
        self.cloned.len()
    }

    /// One row, which is of step number `step`.
    pub(crate) fn get(&self, k: usize, step: u64, d: usize) -> Summary {
        Summary {
            step,
            cloned: self.cloned[k] as usize,
            revived: self.revived[k] as usize,
            components: self.components[k] as usize,
            largest_component: self.largest_component[k] as usize,
            input_best_objective: self.input_best_objective[k],
            input_mean_objective: self.input_mean_objective[k],
            output_alive: self.output_alive[k] as usize,
            output_position_mean: row(&self.output_position_mean, d, k).to_vec(),
            output_position_variance: self.output_position_variance[k],
            output_kinetic_energy: self.output_kinetic_energy[k],
        }
    }

    /// Keeps its first rows.
    pub(crate) fn truncate(&mut self, rows: usize, d: usize) {
        for column in self.counts_mut() {
            column.truncate(rows);
        }
        for (column, width) in self.figures_mut(d) {
            column.truncate(rows * width);
        }
    }

    /// Appends some rows of another table.
    pub(crate) fn append_rows(&mut self, other: &mut Self, chosen: &[u32], d: usize) {
        for (column, source) in izip!(self.counts_mut(), other.counts_mut()) {
            append_rows(column, source, 1, chosen);
        }
        for ((column, width), (source, _)) in izip!(self.figures_mut(d), other.figures_mut(d)) {
            append_rows(column, source, width, chosen);
        }
    }

    fn counts_mut(&mut self) -> [&mut Vec<i32>; 5] {
        let Self { cloned, revived, components, largest_component, output_alive, .. } = self;
        [cloned, revived, components, largest_component, output_alive]
    }

    /// The other columns, each with the numbers in one of its rows.
    fn figures_mut(&mut self, d: usize) -> [(&mut Vec<f64>, usize); 5] {
        [
            (&mut self.input_best_objective, 1),
            (&mut self.input_mean_objective, 1),
            (&mut self.output_position_mean, d),
            (&mut self.output_position_variance, 1),
            (&mut self.output_kinetic_energy, 1),
        ]
    }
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
#[derive(Clone, Default)]
pub struct Totals {
    pub positions: Scatter,
    pub squared_speeds: f64,
}

impl Totals {
    /// Becomes the totals of these rows. `buffer` is a working array.
    #[inline(always)]
    pub fn take(
        &mut self,
        x: &[f64],
        v: &[f64],
        d: usize,
        alive: &[bool],
        circles: &Circles,
        buffer: &mut Vec<f64>,
    ) {
        let (x, v) = (&*alive_rows(x, d, alive), &*alive_rows(v, d, alive));
        self.squared_speeds = dot(v, v);
        if circles.is_empty() {
            self.positions.take(x, d, buffer);
        } else {
            self.positions = Scatter::of(&circles.unroll(x), circles.width(), buffer);
        }
    }

    pub fn merge(self, other: Self) -> Self {
        Self {
            positions: self.positions.merge(other.positions),
            squared_speeds: self.squared_speeds + other.squared_speeds,
        }
    }
}
