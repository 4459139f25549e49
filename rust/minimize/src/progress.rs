//! A search's best point so far, and its counts of work.

use serde::{Deserialize, Serialize};

use super::constraints::Constraints;
use super::score::Score;

/// The best point, and the work done.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Progress {
    /// The first feasible point with the lowest value, or else the least infeasible one. Under
    /// noise it ends as the point that did best when evaluated again. Empty at the start.
    pub x: Vec<f64>,
    /// Its value, where NaN counts as higher than +∞. Under noise it ends as a mean of fresh
    /// values.
    pub value: f64,
    /// The standard error of `value`: 0 unless noise was seen, and then NaN until that mean is
    /// taken.
    pub stderr: f64,
    /// How far each constraint is outside its limits at `x`.
    pub violations: Vec<f64>,
    /// The sum of those violations, each in its constraint's own scale. It is 0 if `x` is feasible,
    /// which allows for rounding where the constraints leave no interior.
    pub infeasibility: f64,
    /// The rounds that were completed.
    pub nit: u64,
    /// The points evaluated.
    pub nfev: u64,
    /// The gradients taken.
    pub njev: u64,
}

impl Default for Progress {
    fn default() -> Self {
        Self {
            x: Vec::new(),
            value: f64::NAN,
            stderr: 0.0,
            violations: Vec::new(),
            infeasibility: 0.0,
            nit: 0,
            nfev: 0,
            njev: 0,
        }
    }
}

impl Progress {
    pub(super) fn score(&self) -> Score {
        Score::new(self.value, self.infeasibility)
    }

    /// Makes `point` the answer if it is better. `value` is as it was told, NaN included.
    pub(super) fn consider(
        &mut self,
        point: &[f64],
        value: f64,
        outcome: &[f64],
        constraints: &Constraints,
    ) {
        let (new, old) = (constraints.score(outcome), self.score());
        let first_number = new == old && self.value.is_nan() && !value.is_nan();
        if new < old || first_number || self.x.is_empty() {
            self.choose(point, value, outcome, constraints);
        }
    }

    /// Makes `point`, which meets the constraints within their tolerances, the answer if it is
    /// better.
    pub(super) fn consider_feasible(
        &mut self,
        point: &[f64],
        outcome: &[f64],
        constraints: &Constraints,
    ) {
        if Score::new(outcome[0], 0.0) < self.score() {
            self.choose(point, outcome[0], outcome, constraints);
            self.infeasibility = 0.0;
        }
    }

    pub(super) fn choose(
        &mut self,
        point: &[f64],
        value: f64,
        outcome: &[f64],
        constraints: &Constraints,
    ) {
        point.clone_into(&mut self.x);
        self.value = value;
        self.violations = constraints.violations(outcome);
        self.infeasibility = constraints.infeasibility(outcome);
    }
}
