//! A search along a line, by parabolas through the start and the last trial.

use serde::{Deserialize, Serialize};

const MAX_TRIALS: u32 = 10;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Line {
    pub direction: Vec<f64>,
    /// The rate at which the function falls at the start.
    pub descent: f64,
    /// The multiple of the direction to try next.
    pub trial: f64,
    /// The multiple that gave the lowest value, or 0 if none was below the start's.
    pub best: f64,
    /// How far that value is below the start's.
    pub gain: f64,
    /// The search ends once the parabola's minimum is within this share of a good trial.
    tolerance: f64,
    trials: u32,
}

impl Line {
    pub fn new(direction: Vec<f64>, descent: f64, trial: f64, tolerance: f64) -> Self {
        Self { direction, descent, trial, best: 0.0, gain: 0.0, tolerance, trials: 0 }
    }

    /// Takes how far the trial's value is below the start's. False if the search ends.
    pub fn advance(&mut self, gain: f64) -> bool {
        let (trial, linear) = (self.trial, self.descent * self.trial);
        let ratio = if linear > gain { 0.5 * linear / (linear - gain) } else { f64::INFINITY };
        self.trials += 1;
        let more = if gain > self.gain {
            (self.best, self.gain, self.trial) = (trial, gain, trial * ratio.min(4.0));
            (ratio - 1.0).abs() > self.tolerance
        } else {
            self.trial *= ratio.clamp(0.1, 0.5);
            self.best == 0.0
        };
        more && self.trials < MAX_TRIALS
    }
}
