//! A search along a line, by parabolas through the start and a trial. Spare slots of a batch try
//! longer and shorter steps at the same time.

use itertools::izip;
use serde::{Deserialize, Serialize};

/// The most rounds when trials come one by one, and when several come together.
const MAX_ROUNDS: u32 = 10;
const MAX_WIDE_ROUNDS: u32 = 4;
/// The multiples of the expected length that are tried together, in order of usefulness.
const LADDER: [f64; 8] = [1.0, 0.4, 2.0, 0.12, 4.5, 0.7, 1.4, 0.03];
/// The most that a good trial is lengthened, and the range by which a bad one is shortened.
const MAX_GROWTH: f64 = 4.0;
const SHRINKAGE: [f64; 2] = [0.1, 0.5];
/// A parabola gains half of what its slope promises. This share counts as a misprediction.
const DISAPPOINTING: f64 = 0.25;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Line {
    /// The step along the model's directions, and the displacement that it stands for.
    pub step: Vec<f64>,
    pub direction: Vec<f64>,
    /// Bends the line to follow curved constraints: it is added times the length squared.
    pub bend: Option<Vec<f64>>,
    /// The rate at which the function falls at the start.
    pub descent: f64,
    /// The multiple of the direction that is expected to be best.
    pub expected: f64,
    /// The multiple that gave the lowest value, or 0 if none was below the start's.
    pub best: f64,
    /// How far that value is below the start's.
    pub gain: f64,
    pub rounds: u32,
    /// The number of trials in a round.
    width: usize,
    /// The search ends once the parabola's minimum is within this share of a good trial.
    tolerance: f64,
}

impl Line {
    pub fn new(
        step: Vec<f64>,
        direction: Vec<f64>,
        descent: f64,
        slots: usize,
        tolerance: f64,
    ) -> Self {
        let length = direction.iter().map(|t| t * t).sum::<f64>().sqrt();
        Self {
            step,
            direction,
            bend: None,
            descent,
            // The box has a half width of 1.
            expected: length.recip().min(1.0),
            best: 0.0,
            gain: 0.0,
            rounds: 0,
            width: (slots / 2).clamp(1, LADDER.len()),
            tolerance,
        }
    }

    /// The multiples of the direction to try in this round.
    pub fn trials(&self) -> impl Iterator<Item = f64> {
        LADDER[..self.width].iter().map(|rung| rung * self.expected)
    }

    /// The coordinates at `length` along the line from `start`.
    pub fn at(&self, start: &[f64], length: f64) -> impl Iterator<Item = f64> {
        izip!(0.., start, &self.direction).map(move |(k, x, direction)| {
            let bend = self.bend.as_ref().map_or(0.0, |bend: &Vec<f64>| bend[k]);
            x + length * (direction + length * bend)
        })
    }

    /// Whether this is far less than the slope at the start promises for a step of this length.
    pub fn disappoints(&self, gain: f64, length: f64) -> bool {
        gain < DISAPPOINTING * self.descent * length
    }

    /// Takes how far each trial's value is below the start's. Returns the trial that is the new
    /// best, if there is one, and whether the search goes on.
    pub fn advance(&mut self, gains: &[f64]) -> (Option<usize>, bool) {
        let trials: Vec<_> = self.trials().collect();
        let better = (0..trials.len()).filter(|&i| gains[i] > self.gain);
        let winner = better.max_by(|&i, &j| gains[i].total_cmp(&gains[j]));
        let shortest = (0..trials.len()).min_by(|&i, &j| trials[i].total_cmp(&trials[j]));
        let chosen = winner.or(shortest).unwrap_or(0);
        let (trial, gain) = (trials[chosen], gains[chosen]);
        let linear = self.descent * trial;
        let ratio = if linear > gain { 0.5 * linear / (linear - gain) } else { f64::INFINITY };
        self.rounds += 1;
        let more = if winner.is_some() {
            (self.best, self.gain, self.expected) = (trial, gain, trial * ratio.min(MAX_GROWTH));
            let bracketed = trials.iter().any(|&other| other > trial);
            !bracketed && (ratio - 1.0).abs() > self.tolerance
        } else {
            self.expected = trial * ratio.clamp(SHRINKAGE[0], SHRINKAGE[1]);
            self.best == 0.0
        };
        (winner, more && self.rounds < if self.width > 2 { MAX_WIDE_ROUNDS } else { MAX_ROUNDS })
    }
}
