//! Noise: how it is noticed, and how an answer is chosen in spite of it.
//!
//! The best point is evaluated again now and then. If its value differs, the lowest value seen is
//! only the luckiest. The search then ends with a race among the promising points, in which the
//! worse half drops out after each heat. The winner's value is the mean of a last heat of its own,
//! on which no choice depends.

use serde::{Deserialize, Serialize};

use super::score::Score;

/// The first check comes after this many evaluations, and each later one after twice as many.
const FIRST_CHECK: u64 = 64;
/// Values within this many rounding errors are the same. The order of a sum may depend on the batch.
const SAME_VALUE: f64 = 64.0;
/// The race takes one part in this many of the budget, within these limits.
const RACE_PART: u64 = 8;
const RACE_LENGTH: [u64; 2] = [3, 20_000];
/// It also gets this many batches, unless they are more than half of the budget.
const RACE_BATCHES: u64 = 4;
/// The winner's own heat takes one part in this many of the race.
const LAST_HEAT_PART: u64 = 4;
/// The evaluations for each entrant that a race must be able to afford.
const EVALUATIONS_PER_ENTRANT: u64 = 4;

/// Decides when the best point is evaluated again.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Watch {
    pub noisy: bool,
    /// The evaluations after which the next check is due.
    due: u64,
    /// Those after which the race starts. The last check is made there.
    pub race_start: u64,
}

impl Watch {
    pub fn new(budget: u64, slots: u64) -> Self {
        let race = (budget / RACE_PART).clamp(RACE_LENGTH[0], RACE_LENGTH[1]);
        let race_start = budget.saturating_sub(race.max((RACE_BATCHES * slots).min(budget / 2)));
        Self { noisy: false, due: FIRST_CHECK.min(race_start), race_start }
    }

    /// Whether to check now, after `nfev` evaluations.
    pub fn takes_check(&mut self, nfev: u64) -> bool {
        if self.noisy || nfev < self.due {
            return false;
        }
        let next = nfev.saturating_mul(2);
        self.due = if nfev < self.race_start { next.min(self.race_start) } else { u64::MAX };
        true
    }

    /// An evaluation that failed says nothing about noise.
    pub fn compare(&mut self, old: f64, new: f64, precision: f64) {
        self.noisy |= new.is_finite() && (new - old).abs() > SAME_VALUE * precision * old.abs();
    }
}

/// A point, with the mean and the spread of its finite values.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entrant {
    pub x: Vec<f64>,
    count: f64,
    pub mean: f64,
    /// The root of the sum of squared deviations, which cannot overflow.
    scatter: f64,
    violation: f64,
}

impl Entrant {
    fn new(x: Vec<f64>) -> Self {
        Self { x, count: 0.0, mean: 0.0, scatter: 0.0, violation: 0.0 }
    }

    fn add(&mut self, Score { violation, value }: Score) {
        if value.is_finite() {
            let deviation = value - self.mean;
            self.count += 1.0;
            self.mean += deviation / self.count;
            self.scatter = libm::hypot(self.scatter, deviation * (1.0 - 1.0 / self.count).sqrt());
            self.violation = violation;
        }
    }

    fn score(&self) -> Score {
        if self.count > 0.0 { Score::new(self.mean, self.violation) } else { Score::WORST }
    }

    /// NaN for fewer than two values.
    pub fn stderr(&self) -> f64 {
        self.scatter / (self.count * (self.count - 1.0)).sqrt()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Race {
    entrants: Vec<Entrant>,
    /// The evaluations of each heat but the last.
    heat: u64,
    /// Those made in this heat.
    made: u64,
    /// The batch size.
    slots: u64,
}

impl Race {
    /// `points` has the most promising first, and is not empty. `length` is the evaluations left.
    pub fn new(points: impl Iterator<Item = Vec<f64>>, length: u64, slots: u64) -> Self {
        let affordable = if length > slots { length / EVALUATIONS_PER_ENTRANT } else { 1 };
        let entrants: Vec<_> = points.take(affordable.max(1) as usize).map(Entrant::new).collect();
        let heats = entrants.len().next_power_of_two().ilog2().max(1);
        let heat = (length - length.div_ceil(LAST_HEAT_PART)) / u64::from(heats);
        Self { entrants, heat, made: 0, slots }
    }

    /// The evaluations until this heat ends.
    pub fn heat_left(&self) -> u64 {
        match self.entrants.len() as u64 {
            1 => u64::MAX,
            entrants => self.heat.max(entrants).saturating_sub(self.made),
        }
    }

    /// Appends `count` points, which take turns.
    pub fn issue(&self, count: usize, points: &mut Vec<f64>) {
        let first = self.made as usize % self.entrants.len();
        let entrants = self.entrants.iter().cycle().skip(first).take(count);
        entrants.for_each(|entrant| points.extend_from_slice(&entrant.x));
    }

    /// Takes the score of the next point issued. In the last heat it returns the winner.
    pub fn add(&mut self, score: Score) -> Option<&Entrant> {
        let turn = self.made as usize % self.entrants.len();
        self.entrants[turn].add(score);
        self.made += 1;
        (self.entrants.len() == 1 && score.value.is_finite()).then(|| &self.entrants[0])
    }

    /// Ends the heat if it is complete, or if only `left` evaluations force that.
    pub fn finish_round(&mut self, left: u64) {
        if self.entrants.len() == 1 || (self.heat_left() > 0 && left > self.slots) {
            return;
        }
        self.entrants.sort_by(|a, b| a.score().order(&b.score()));
        let kept = if left <= 2 * self.slots { 1 } else { self.entrants.len().div_ceil(2) };
        self.entrants.truncate(kept);
        self.made = 0;
        if let [winner] = &mut self.entrants[..] {
            *winner = Entrant::new(std::mem::take(&mut winner.x));
        }
    }
}
