//! Noise: how it is noticed, and how an answer is chosen in spite of it.
//!
//! Under noise the lowest value seen is only the luckiest. So the runs end early, and a race among
//! their results finds the best basin. One population refines that until a last race, whose winner
//! is the answer.

mod race;
mod watch;

pub use race::{Entrant, Race};
pub use watch::Watch;

/// The last race takes one part in this many of the budget, within these limits.
const RACE_PART: u64 = 8;
const RACE_LENGTH: [u64; 2] = [3, 20_000];
/// It also gets this many batches, unless they are more than half of the budget.
const RACE_BATCHES: u64 = 4;
/// The winner's own heat takes one part in this many of it.
const LAST_HEAT_PART: u64 = 4;
/// The share of the evaluations before that race which the ordinary runs get.
const EXPLORATION: f64 = 0.4;
/// The refinement needs at least this many evaluations for each variable, and this many batches.
const REFINEMENT_PER_VARIABLE: u64 = 100;
const REFINEMENT_BATCHES: u64 = 40;

/// The evaluations that the last race takes.
pub fn race_length(budget: u64, slots: u64) -> u64 {
    let race = (budget / RACE_PART).clamp(RACE_LENGTH[0], RACE_LENGTH[1]);
    race.max((RACE_BATCHES * slots).min(budget / 2))
}

/// The evaluations after which the first race starts, if there are enough for a refinement.
pub fn first_race_start(nfev: u64, race_start: u64, d: usize, slots: u64) -> Option<u64> {
    let start = nfev.max((EXPLORATION * race_start as f64) as u64);
    let refinement = (REFINEMENT_PER_VARIABLE * d as u64).max(REFINEMENT_BATCHES * slots);
    let needed = first_race_length(race_start, slots) + refinement;
    (race_start.saturating_sub(start) >= needed).then_some(start)
}

/// The evaluations of the first race, given those before the last.
pub fn first_race_length(race_start: u64, slots: u64) -> u64 {
    race_length(race_start, slots) / 2
}

/// Those of the last race's heats, out of the evaluations that are `left` at its start.
pub fn last_heats_length(left: u64, slots: u64) -> u64 {
    if left > slots { left - left.div_ceil(LAST_HEAT_PART) } else { 0 }
}
