//! Notices when a polish that still gains is no longer worth its evaluations.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

/// It gives up once its recent gains are below this share of its distance from the record.
const HOPELESS: f64 = 0.03;
/// Recent are this many iterations, and one more for every two directions up to a limit.
const WINDOW: usize = 5;
const MAX_WINDOW: usize = 15;
/// A hop has a lower limit, and takes its distance from its target to be this share of what it is.
const MAX_HOP_WINDOW: usize = 8;
const HOP_DISTANCE: f64 = 0.2;

/// A number that grows with the number of directions.
struct Limit {
    base: usize,
    per_direction: usize,
}

impl Limit {
    fn at(&self, directions: usize) -> usize {
        self.base + self.per_direction * directions
    }
}

/// A long curved valley takes many steps, but the model predicts them. At a kink it does not.
const MISPREDICTIONS: Limit = Limit { base: 30, per_direction: 5 };
const MISPREDICTIONS_WITH_GRADIENT: Limit = Limit { base: 0, per_direction: 50 };
/// With differences, a longer crawl costs more than a new start.
const ITERATIONS: Limit = Limit { base: 100, per_direction: 20 };

/// What a hop aims at. Unless it takes the record, its polish ends once its value is roughly known.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct HopTarget {
    /// The value to beat.
    pub level: f64,
    /// The difference in value that hardly matters.
    pub margin: f64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Stall {
    recent_values: VecDeque<f64>,
    iterations: usize,
    /// By how many the lines that gained far less than predicted outnumber the others, of late.
    mispredictions: usize,
    target: Option<HopTarget>,
}

impl Stall {
    pub fn of_hop(target: HopTarget) -> Self {
        Self { target: Some(target), ..Self::default() }
    }

    fn window(&self, directions: usize) -> usize {
        let most = if self.target.is_some() { MAX_HOP_WINDOW } else { MAX_WINDOW };
        (WINDOW + directions / 2).min(most)
    }

    /// Notes the value after a line, and whether the line gained far less than predicted.
    pub fn note(&mut self, value: f64, mispredicted: bool, directions: usize) {
        self.iterations += 1;
        let change = if mispredicted { 1 } else { -1 };
        self.mispredictions = self.mispredictions.saturating_add_signed(change);
        self.recent_values.push_back(value);
        if self.recent_values.len() > self.window(directions) + 1 {
            self.recent_values.pop_front();
        }
    }

    pub fn is_stalled(&self, record: f64, directions: usize, gradient: bool) -> bool {
        let values = &self.recent_values;
        let hopeless = values.get(self.window(directions)).is_some_and(|&value| {
            let behind = match self.target {
                Some(HopTarget { level, margin }) if value > record => {
                    HOP_DISTANCE * ((value - level).max(0.0) + margin)
                }
                _ => value - record,
            };
            (values[0] - value).abs() < HOPELESS * behind
        });
        let limit = if gradient { MISPREDICTIONS_WITH_GRADIENT } else { MISPREDICTIONS };
        let crawls = !gradient && self.iterations > ITERATIONS.at(directions);
        hopeless || crawls || self.mispredictions > limit.at(directions)
    }
}
