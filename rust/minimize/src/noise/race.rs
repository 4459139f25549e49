//! A race among promising points, in which the worse half drops out after each heat.
//!
//! They are compared by means whose few most extreme values are clipped, so that heavy tails do not
//! decide. The winner's value is the plain mean of a last heat of its own, on which no choice
//! depends.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::score::Score;

/// The evaluations for each entrant that a race must be able to afford.
const EVALUATIONS_PER_ENTRANT: u64 = 4;
/// Of n values, this multiple of √n is clipped at each end.
const CLIPPED: f64 = 0.5;
/// A favourite starts this many standard errors ahead.
const HEAD_START: f64 = 4.0;

/// The mean and the spread of some values.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Moments {
    count: f64,
    mean: f64,
    /// The root of the sum of squared deviations, which cannot overflow.
    scatter: f64,
}

impl Moments {
    fn add(&mut self, value: f64) {
        let deviation = value - self.mean;
        self.count += 1.0;
        self.mean += deviation / self.count;
        self.scatter = libm::hypot(self.scatter, deviation * (1.0 - 1.0 / self.count).sqrt());
    }

    /// NaN for fewer than two values.
    fn stderr(&self) -> f64 {
        self.scatter / (self.count * (self.count - 1.0)).sqrt()
    }
}

/// A point, with its finite values.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entrant {
    pub x: Vec<f64>,
    /// Whether it is known to meet the constraints, within the tolerances there.
    pub feasible: bool,
    /// Whether it rests on far more values than the race can take, and so wins unless it is clearly
    /// worse.
    favourite: bool,
    values: Vec<f64>,
    moments: Moments,
    violation: f64,
}

impl Entrant {
    pub fn new(x: Vec<f64>, feasible: bool) -> Self {
        let moments = Moments::default();
        Self { x, feasible, favourite: false, values: Vec::new(), moments, violation: 0.0 }
    }

    pub fn favourite(x: Vec<f64>) -> Self {
        Self { favourite: true, ..Self::new(x, false) }
    }

    fn add(&mut self, Score { violation, value }: Score) {
        if value.is_finite() {
            self.values.push(value);
            self.moments.add(value);
            self.violation = if self.feasible { 0.0 } else { violation };
        }
    }

    fn score(&self) -> Score {
        if self.values.is_empty() {
            return Score::WORST;
        }
        let sorted = self.values.iter().copied().sorted_by(f64::total_cmp).collect_vec();
        let clipped = (CLIPPED * (sorted.len() as f64).sqrt()) as usize;
        let (low, high) = (sorted[clipped], sorted[sorted.len() - 1 - clipped]);
        let mut moments = Moments::default();
        sorted.into_iter().for_each(|value| moments.add(value.clamp(low, high)));
        // Where clipping leaves one value, the rare others are all that tells entrants apart.
        let moments = if low == high { &self.moments } else { &moments };
        let lead = if self.favourite { HEAD_START * moments.stderr().max(0.0) } else { 0.0 };
        Score::new(moments.mean - lead, self.violation)
    }

    pub fn mean(&self) -> f64 {
        self.moments.mean
    }

    /// NaN for fewer than two values. If all were the same, it is what one that differed by `noise`
    /// would have made of it.
    pub fn stderr(&self, noise: f64) -> f64 {
        let stderr = self.moments.stderr();
        if stderr == 0.0 { noise / self.moments.count } else { stderr }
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
    /// `entrants` has the most promising first, and is not empty. `length` is the evaluations for
    /// the heats among them.
    pub fn new(mut entrants: Vec<Entrant>, length: u64, slots: u64) -> Self {
        entrants.truncate((length / EVALUATIONS_PER_ENTRANT).max(1) as usize);
        let heats = entrants.len().next_power_of_two().ilog2().max(1);
        Self { entrants, heat: length / u64::from(heats), made: 0, slots }
    }

    /// The one entrant that is left, once the others have dropped out.
    pub fn winner(&self) -> Option<&Entrant> {
        self.entrants.iter().exactly_one().ok()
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
        self.winner().filter(|_| score.value.is_finite())
    }

    /// Ends the heat if it is complete, or if only `left` evaluations force that.
    pub fn finish_round(&mut self, left: u64) {
        if self.entrants.len() == 1 || (self.heat_left() > 0 && left > self.slots) {
            return;
        }
        let kept = if left <= 2 * self.slots { 1 } else { self.entrants.len().div_ceil(2) };
        let scored = self.entrants.drain(..).map(|entrant| (entrant.score(), entrant));
        let ranked = scored.sorted_by(|a, b| a.0.order(&b.0)).map(|(_, entrant)| entrant);
        self.entrants = ranked.take(kept).collect();
        self.made = 0;
        if let [winner] = &mut self.entrants[..] {
            *winner = Entrant::new(std::mem::take(&mut winner.x), winner.feasible);
        }
    }
}
