//! The end of a constrained polish, which restores feasibility. The polish converges from
//! outside, so these last steps aim inside.
//!
//! An equality has no inside, and nor have inequalities that leave no room between them. Such sides
//! are *flat*. One holds if a negligible change of the variables changes its residual by as much as
//! is left of it. That tolerance is measured at the point itself, so units do not matter.

use std::ops::RangeInclusive;

use euclidean_gas_base::lanes::max_abs;
use itertools::{Itertools, izip};
use serde::{Deserialize, Serialize};

use super::Place;
use super::linear::{Linearization, total_change};
use super::quadratic::Failure;
use crate::constraints::Constraints;

/// The first step overshoots by this share, and each of a few more by this many times more.
const OVERSHOOT: f64 = 0.01;
const OVERSHOOT_GROWTH: f64 = 8.0;
const MAX_ATTEMPTS: u32 = 8;
/// The tolerances are measured along this many directions, each with a near point and one twice as
/// far. The near one is up to this many times the variables' tolerances away.
const DIRECTIONS: usize = 2;
const DISTANCE: f64 = 1e3;
/// The far point changes a smooth constraint by 2 or 4 times what the near one does. A jump, which
/// must not pass for rounding, falls outside this range.
const SMOOTH: RangeInclusive<f64> = 1.5..=4.5;
/// With this ratio the residual is at its own minimum, as that of `g * g <= 0` is: it has no
/// inside.
const QUADRATIC: RangeInclusive<f64> = 3.5..=4.5;
/// Once a step fails to halve the violation, the constraints' own rounding is taken to be in the
/// way, as in single precision. The tolerances then grow by this factor.
const COARSE: f64 = 1e4;
/// Its multiples spread evenly over the fractions, so the terms of a constraint do not cancel.
const GOLDEN_RATIO: f64 = 1.618_033_988_749_895;

/// The most rounds of a restoration, and the most trials in each.
pub const ROUNDS: usize = MAX_ATTEMPTS as usize;
pub const TRIALS: usize = 1 + 2 * DIRECTIONS;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Restoration {
    trial: Vec<f64>,
    flat: Vec<bool>,
    attempts: u32,
    /// Multiplies the tolerances.
    coarseness: f64,
}

impl Restoration {
    pub fn new(constraints: &Constraints) -> Self {
        let flat = constraints.equalities().collect();
        Self { trial: Vec::new(), flat, attempts: 0, coarseness: 1.0 }
    }

    /// Chooses the next trial. False if the restoration is given up.
    pub fn aim(&mut self, place: &Place, interrupted: &dyn Fn() -> bool) -> bool {
        if self.attempts == MAX_ATTEMPTS {
            return false;
        }
        let Place { frame, x, .. } = place;
        let linear = Linearization::new(frame, x, place.normals(), interrupted);
        let margins = self.margins(place);
        self.attempts += 1;
        loop {
            let aims = izip!(place.residuals(), &margins, &self.flat)
                .map(|(&residual, margin, &flat)| if flat { residual } else { residual + margin })
                .collect_vec();
            match linear.project(&aims, |side| !self.flat[side]) {
                Ok(step) => {
                    self.trial = frame.after(x, step);
                    return true;
                }
                Err(Failure::Contradiction(sides)) if sides.iter().any(|&i| !self.flat[i]) => {
                    sides.into_iter().for_each(|side| self.flat[side] = true);
                }
                Err(_) => {
                    // The point may be as near as rounding allows.
                    (self.trial, self.attempts) = (x.clone(), MAX_ATTEMPTS);
                    return true;
                }
            }
        }
    }

    /// How far inside each side to aim.
    fn margins(&self, place: &Place) -> Vec<f64> {
        let reals = &place.frame.reals;
        let roundings = reals.iter().map(|real| real.rounding(&place.x) / real.width).collect_vec();
        let normals = place.normals().chunks_exact(reals.len());
        let distances = izip!(place.residuals(), normals.clone()).map(|(r, a)| r / max_abs(a));
        let distance = distances.filter(|distance| distance.is_finite()).fold(0.0, f64::max);
        let growth = libm::pow(OVERSHOOT_GROWTH, self.attempts.into());
        let margin = |a| (OVERSHOOT * distance * max_abs(a)).max(total_change(a, &roundings));
        normals.map(|normal| growth * margin(normal)).collect()
    }

    /// Appends the trial, and the points that measure the tolerances if those may be needed.
    pub fn propose(&self, place: &Place, trials: &mut Vec<f64>) {
        trials.extend_from_slice(&self.trial);
        if self.attempts == 1 && !self.flat.contains(&true) {
            return;
        }
        for direction in 0..DIRECTIONS {
            let (mut near, mut far) = (self.trial.clone(), self.trial.clone());
            for (k, real) in place.frame.reals.iter().enumerate() {
                let count = (DIRECTIONS * k + direction + 1) as f64;
                let share = 2.0 * (count * count * GOLDEN_RATIO).fract() - 1.0;
                let change = share * DISTANCE * self.coarseness * real.tolerance(&self.trial);
                let from = self.trial[real.place];
                let inward = if real.holds(from + 2.0 * change) { change } else { -change };
                near[real.place] = real.moved(from, inward);
                far[real.place] = real.moved(from, 2.0 * inward);
            }
            trials.extend(near);
            trials.extend(far);
        }
    }

    /// Moves `place` to the trial if that is nearer to the constraints. True if it meets them.
    pub fn learn(
        &mut self,
        place: &mut Place,
        outcomes: &[f64],
        constraints: &Constraints,
    ) -> bool {
        let (outcome, around) = outcomes.split_at(constraints.width());
        let holds = constraints.score(&self.forgiven(outcome, around)).is_feasible();
        let (new, old) = (constraints.score(outcome), constraints.score(&place.outcome));
        if new.violation > 0.5 * old.violation {
            self.coarseness = COARSE;
        }
        if holds || (new < old && outcome.iter().all(|entry| entry.is_finite())) {
            (place.x, place.outcome) = (self.trial.clone(), outcome.to_vec());
        }
        holds
    }

    /// The trial's outcome, with 0 for each residual that has no inside and is within its
    /// tolerance.
    fn forgiven(&self, outcome: &[f64], around: &[f64]) -> Vec<f64> {
        let mut forgiven = outcome.to_vec();
        for (near, far) in around.chunks_exact(outcome.len()).tuples() {
            for (i, &flat) in izip!(1.., &self.flat) {
                let change = near[i] - outcome[i];
                let ratio = (far[i] - outcome[i]) / change;
                let at_minimum = change > 0.0 && QUADRATIC.contains(&ratio);
                let has_tolerance = at_minimum || (flat && SMOOTH.contains(&ratio));
                if has_tolerance && outcome[i] <= change.abs() / DISTANCE {
                    forgiven[i] = 0.0;
                }
            }
        }
        forgiven
    }
}
