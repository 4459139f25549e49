//! When a search that was given a tolerance has settled.
//!
//! It begins with independent scouts, and has settled if enough of them end at the best value. If
//! they end at several, it goes on until long runs have failed for long to gain the tolerance.

use serde::{Deserialize, Serialize};

use super::run::Kind;
use super::score::Score;

/// The scouts that must agree, and the further ones that outweigh each that does not.
const AGREEING: u32 = 5;
const AGREEING_PER_DISSENT: u32 = 3;
/// With more dissent than this, the function has several minima.
const MAX_DISSENT: u32 = 1;
/// So many wide runs must then end without a gain, and the evaluations must grow by this factor.
const WIDE_RUNS: u32 = 2;
const PATIENCE: u64 = 2;

#[derive(Serialize, Deserialize)]
pub struct Settling {
    relative: f64,
    absolute: f64,
    /// The score after the last gain of more than the tolerance, and the evaluations until then.
    level: Score,
    reached_after: u64,
    /// The runs that ended at that level, and elsewhere.
    agreeing: u32,
    dissenting: u32,
    /// The wide runs that have ended since.
    wide_runs: u32,
}

impl Settling {
    /// There is none if both tolerances are 0.
    pub fn new(relative: f64, absolute: f64) -> Option<Self> {
        (relative > 0.0 || absolute > 0.0).then_some(Self {
            relative,
            absolute,
            level: Score::WORST,
            reached_after: 0,
            agreeing: 0,
            dissenting: 0,
            wide_runs: 0,
        })
    }

    /// Whether independent scouts may still settle the search.
    pub fn wants_scouts(&self) -> bool {
        self.dissenting <= MAX_DISSENT
    }

    pub fn tolerance(&self, value: f64) -> f64 {
        self.absolute + self.relative * value.abs()
    }

    /// Notes how a run ended. At a value of 0 no relative tolerance can hold, so it also agrees if
    /// it is `at_best_point`.
    pub fn note(&mut self, kind: Kind, score: Score, at_best_point: bool, nfev: u64) {
        let both_feasible = score.is_feasible() && self.level.is_feasible();
        let near = (score.value - self.level.value).abs() <= self.tolerance(score.value);
        self.wide_runs += u32::from(kind == Kind::Wide);
        if both_feasible && (near || at_best_point) {
            self.agreeing += 1;
        } else if score < self.level && score.is_feasible() {
            self.dissenting += self.agreeing;
            self.agreeing = 1;
            (self.level, self.reached_after, self.wide_runs) = (score, nfev, 0);
        } else {
            self.dissenting += 1;
        }
    }

    /// `noise` is how much two values at one point have differed.
    pub fn is_settled(&self, nfev: u64, noise: f64) -> bool {
        let agreed = self.agreeing >= AGREEING + AGREEING_PER_DISSENT * self.dissenting;
        let long_without_gain =
            self.wide_runs >= WIDE_RUNS && nfev / PATIENCE >= self.reached_after;
        let resolved = self.level.is_feasible() && noise <= self.tolerance(self.level.value);
        resolved && ((agreed && self.wants_scouts()) || long_without_gain)
    }
}
