//! The runs in progress, which share each round, and what the ended ones found.

use rand::{Rng, SeedableRng};
use serde::{Deserialize, Serialize};

use super::plan::Situation;
use super::run::{Kind, Rules, Run};
use super::schedule::Schedule;
use super::score::Score;
use super::space::Space;
use super::view::View;
use super::{Generator, Settings, Standing};

/// Points this close on every axis are the same minimum.
const SAME_MINIMUM: f64 = 1e-3;
/// The number of minima, and of centres, that are kept.
const KEPT: usize = 16;

/// The best point of a run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Minimum {
    /// Where it is.
    pub x: Vec<f64>,
    score: Score,
}

impl Minimum {
    /// The function's value there.
    pub fn value(&self) -> f64 {
        self.score.value
    }
}

#[derive(Serialize, Deserialize)]
pub struct Portfolio {
    pub space: Space,
    pub rules: Rules,
    rng: Generator,
    schedule: Schedule,
    /// In the order in which they are served.
    runs: Vec<Run>,
    /// How many points each of the first runs has in this round.
    issued: Vec<usize>,
    /// Distinct minima, best first.
    pub minima: Vec<Minimum>,
    /// The centres of long runs, newest first.
    pub centres: Vec<Vec<f64>>,
}

impl Portfolio {
    /// `spent` is the number of evaluations that an earlier search made, out of `budget`.
    pub fn new(settings: &Settings, space: Space, rules: Rules, spent: u64, budget: u64) -> Self {
        let halves = [settings.seed as u64, (settings.seed >> 64) as u64];
        let mix = |mut rng: Generator, half| Generator::seed_from_u64(rng.next_u64() ^ half);
        let rng = halves.into_iter().fold(Generator::seed_from_u64(spent), mix);
        let left = budget.saturating_sub(spent);
        Self {
            schedule: Schedule::new(space.free(), left, &rules, &settings.without),
            space,
            rules,
            rng,
            runs: Vec::new(),
            issued: Vec::new(),
            minima: Vec::new(),
            centres: Vec::new(),
        }
    }

    /// Adds a run that polishes this point.
    pub fn polish(&mut self, point: &[f64]) {
        let chart = self.space.chart(View::Around(point));
        self.runs.extend(Run::from_given(chart, point, &self.rules));
    }

    /// Appends up to `room` points. A batch size above 1 fills the room, with as many runs as that
    /// takes. Otherwise the points are one generation of one run.
    pub fn issue(
        &mut self,
        mut room: usize,
        best: Option<&[f64]>,
        left: u64,
        noisy: bool,
        points: &mut Vec<f64>,
    ) {
        let situation = Situation { space: &self.space, rules: &self.rules, best, left, noisy };
        if let Some(first) = self.runs.first_mut()
            && let Some(rival) = self.schedule.rival(first, &situation, &mut self.rng)
        {
            first.waits = true;
            self.runs.insert(0, rival);
        }
        // A polish wants few points in each of many rounds, so it goes first.
        self.runs.sort_by_key(|run| run.waits || !run.is_polishing());
        while room > 0 && (self.issued.is_empty() || self.rules.slots > 1) {
            if self.issued.len() == self.runs.len() {
                self.runs.push(self.schedule.next(&situation, &mut self.rng));
            }
            let run = &mut self.runs[self.issued.len()];
            let count = run.issue(room, &mut self.rng, points);
            self.schedule.charge(run.kind, count as f64);
            self.issued.push(count);
            room -= count;
        }
    }

    /// Whether a run would use gradients at the points that it has in this round.
    pub fn uses_gradient(&self) -> bool {
        self.rules.gradient && self.runs[..self.issued.len()].iter().any(Run::uses_gradient)
    }

    /// Takes the outcomes of the points issued, and the gradients there if they are used.
    pub fn learn(&mut self, mut outcomes: &[f64], mut gradients: &[f64], standing: Standing) {
        let (d, width) = (self.space.variables(), self.rules.constraints.width());
        let mut index = 0;
        for count in std::mem::take(&mut self.issued) {
            let own_outcomes = outcomes.split_off(..count * width).unwrap_or_default();
            let own_gradients = gradients.split_off(..count * d).unwrap_or_default();
            let goes_on =
                self.runs[index].learn(own_outcomes, own_gradients, &self.rules, standing);
            if goes_on && !self.repeats_the_best(&self.runs[index]) {
                index += 1;
            } else {
                let run = self.runs.remove(index);
                self.retire(&run);
            }
        }
    }

    /// Whether a scout's polish has come to the best minimum again, which it need not refine.
    fn repeats_the_best(&self, run: &Run) -> bool {
        let Some(best) = self.minima.first() else { return false };
        let behind = run.kind == Kind::Scout && run.is_polishing() && run.score > best.score;
        behind
            && !run.best.is_empty()
            && run.chart.distance(&best.x, &run.chart.point(&run.best)) < SAME_MINIMUM
    }

    /// Ends all runs, and keeps what they have found.
    pub fn close(&mut self) {
        for mut run in std::mem::take(&mut self.runs) {
            run.note_centre();
            self.retire(&run);
        }
    }

    fn retire(&mut self, run: &Run) {
        if !run.score.value.is_finite() {
            return;
        }
        if let Some(centre) = run.centre.as_ref().filter(|_| run.kind != Kind::Scout) {
            self.centres.insert(0, run.chart.point(centre));
            self.centres.truncate(KEPT);
        }
        let found = Minimum { x: run.chart.point(&run.best), score: run.score };
        let rank = self.minima.partition_point(|known| known.score <= found.score);
        if rank == KEPT {
            return;
        }
        let chart = self.space.chart(View::Around(&found.x));
        let is_same = |known: &Minimum| chart.distance(&known.x, &found.x) < SAME_MINIMUM;
        match self.minima.iter().position(is_same) {
            Some(same) if same < rank => return,
            Some(same) => drop(self.minima.remove(same)),
            None if rank == 0 => self.schedule.reward(run),
            None => {}
        }
        self.minima.insert(rank, found);
        self.minima.truncate(KEPT);
    }
}
