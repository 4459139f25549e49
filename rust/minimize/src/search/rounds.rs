//! What a search does between two rounds: it learns from the last, and chooses the next points.

use itertools::izip;

use super::{Round, Search};
use crate::first_points::FirstPoints;
use crate::noise::{self, Race};
use crate::portfolio::Portfolio;
use crate::run::Rules;
use crate::{Standing, row};

impl Search {
    /// The evaluations that are left to the runs, until the end or the next race.
    fn left_to_runs(&self) -> u64 {
        let last = if self.watch.is_noisy() { self.watch.race_start } else { self.budget };
        self.first_race_start.unwrap_or(last).saturating_sub(self.progress.nfev)
    }

    pub(super) fn finish_round(&mut self, interrupted: &dyn Fn() -> bool) {
        let (d, width) = (self.variables(), self.constraints().width());
        self.progress.nit += 1;
        self.finish_check();
        if let Some(race) = &mut self.race {
            race.finish_round(self.budget - self.progress.nfev);
            self.finish_first_race();
        } else {
            self.finish_first_points();
            let best = self.progress.score();
            let record = if best.is_feasible() { best.value } else { f64::INFINITY };
            let settling = self.portfolio.settling.as_ref().filter(|_| record.is_finite());
            let standing = Standing {
                record,
                tolerance: settling.map_or(0.0, |settling| settling.tolerance(record)),
                precision: self.precision(),
                left: self.left_to_runs(),
                nfev: self.progress.nfev,
                interrupted,
            };
            let Round { extra, outcomes, gradients, points, told, .. } = &self.round;
            if told * d == points.len() {
                let gradients = gradients.get(extra * d..).unwrap_or_default();
                let outcomes = &outcomes[extra * width..];
                self.portfolio.learn(outcomes, gradients, standing, &mut self.progress);
            }
            self.stop_if_settled();
        }
        if self.ending().is_some() {
            self.portfolio.close();
        }
        self.start_round();
    }

    fn finish_check(&mut self) {
        let (width, precision) = (self.constraints().width(), self.precision());
        let outcomes = self.round.outcomes.chunks_exact(width).skip(self.round.first);
        for (&old, outcome) in izip!(&self.round.expected, outcomes) {
            self.watch.compare(old, outcome[0], precision);
        }
        if self.watch.is_noisy() && !self.round.expected.is_empty() {
            let (d, slots) = (self.portfolio.space.free(), self.slots());
            self.progress.stderr = f64::NAN;
            let start =
                noise::first_race_start(self.progress.nfev, self.watch.race_start, d, slots);
            self.first_race_start = start.filter(|_| self.portfolio.schedule.refines);
            self.portfolio.schedule.meet_noise();
        }
    }

    /// Starts the refinement, if the race that leads to it has a winner.
    fn finish_first_race(&mut self) {
        let winner = self.first_race_start.and(self.race.as_ref()).and_then(Race::winner);
        if let Some(winner) = winner.cloned() {
            (self.race, self.first_race_start) = (None, None);
            self.portfolio.refine(winner, self.left_to_runs());
        }
    }

    /// Once the first points have been told, scales the constraints and starts the runs among
    /// `init`.
    fn finish_first_points(&mut self) {
        let (d, width) = (self.variables(), self.constraints().width());
        let told = self.round.first.min(self.round.told);
        self.first_points.outcomes.extend_from_slice(&self.round.outcomes[..told * width]);
        if told == 0
            || self.first_points.outcomes.len() / width < self.first_points.points.len() / d
        {
            return;
        }
        let FirstPoints { points, outcomes, init, survey_start, .. } =
            std::mem::take(&mut self.first_points);
        let Portfolio { rules: Rules { constraints, .. }, space, .. } = &mut self.portfolio;
        constraints.calibrate(&outcomes[survey_start * width..], space.has_integers());
        if self.progress.infeasibility > 0.0 {
            self.progress.infeasibility = constraints.weigh(&self.progress.violations);
        }
        let score = |i: &usize| constraints.score(&outcomes[i * width..][..width]);
        if let Some(best) = init.clone().min_by(|i, j| score(i).order(&score(j))) {
            let init = &points[init.start * d..init.end * d];
            self.portfolio.start_among(init, row(&points, d, best), self.left_to_runs());
        }
    }

    /// Once the search has settled, leaves only the evaluations for a last check for noise and the
    /// race that may follow it.
    fn stop_if_settled(&mut self) {
        let nfev = self.progress.nfev;
        let Some(settling) = &self.portfolio.settling else { return };
        if nfev < self.watch.race_start && settling.is_settled(nfev, self.watch.noise) {
            self.budget = self.budget.min(nfev + noise::race_length(nfev, self.slots()));
            (self.settled, self.watch.race_start, self.first_race_start) = (true, nfev, None);
        }
    }

    /// Chooses the next points.
    pub(super) fn start_round(&mut self) {
        let mut points = std::mem::take(&mut self.round).points;
        points.clear();
        if self.ending().is_some() {
            return;
        }
        if self.portfolio.space.free() == 0 {
            self.round.points = self.portfolio.space.template().to_vec();
            self.round.extra = 1;
            return;
        }
        let (d, nfev, slots) = (self.variables(), self.progress.nfev, self.slots());
        let left = self.budget - nfev;
        if self.watch.is_noisy() && self.left_to_runs() == 0 && self.race.is_none() {
            self.race = Some(self.start_race(left));
            self.finish_first_race();
        }
        // With a batch size of 1 a round is a whole generation, unless a race may be due sooner.
        let room = match &self.race {
            _ if slots > 1 => slots,
            Some(race) => race.heat_left(),
            None if nfev < self.watch.race_start => self.watch.race_start - nfev,
            None => left,
        };
        let room = usize::try_from(room.min(left)).unwrap_or(usize::MAX);
        if let Some(race) = &self.race {
            race.issue(room, &mut points);
            self.round.points = points;
            return;
        }
        let first = self.first_points.issue(room, d, &mut points);
        let expected = self.watch.issue(&self.progress, room - first, &mut points);
        let extra = first + expected.len();
        if extra == 0 || slots > 1 {
            let best = self.progress.value.is_finite().then_some(&self.progress.x[..]);
            self.portfolio.issue(room - extra, best, self.left_to_runs(), &mut points);
        }
        self.round = Round { points, extra, first, expected, ..Round::default() };
    }

    fn start_race(&mut self, left: u64) -> Race {
        let (entrants, slots) = (self.portfolio.entrants(&self.progress), self.slots());
        let length = match self.first_race_start {
            Some(_) => noise::first_race_length(self.watch.race_start, slots),
            None => noise::last_heats_length(left, slots),
        };
        Race::new(entrants, length, slots)
    }

    fn slots(&self) -> u64 {
        self.portfolio.rules.slots as u64
    }
}
