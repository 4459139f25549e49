//! The runs in progress, which share each round, and what the ended ones found.

use itertools::Itertools;
use rand::{Rng, SeedableRng};
use serde::{Deserialize, Serialize};

use super::hopper::Hopper;
use super::noise::Entrant;
use super::plan::{Plan, Situation};
use super::progress::Progress;
use super::run::{Kind, Rules, Run};
use super::schedule::Schedule;
use super::score::Score;
use super::settling::Settling;
use super::space::Space;
use super::view::View;
use super::{Generator, Settings, Standing};

/// Points this close on every axis are the same minimum.
const SAME_MINIMUM: f64 = 1e-3;
/// Points this close are the same for any purpose.
const SAME_POINT: f64 = 1e-8;
/// The number of minima, and of centres, that are kept.
const KEPT: usize = 16;

/// An evaluated point, such as the best of a run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Minimum {
    /// Where it is.
    pub x: Vec<f64>,
    pub(crate) score: Score,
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
    pub rng: Generator,
    pub schedule: Schedule,
    pub settling: Option<Settling>,
    hopper: Hopper,
    /// The number of runs that have started.
    started: u64,
    /// In the order in which they are served.
    runs: Vec<Run>,
    /// How many points each of the first runs has in this round.
    issued: Vec<usize>,
    /// Distinct minima, best first.
    pub minima: Vec<Minimum>,
    /// The centres of long runs, newest first.
    centres: Vec<Vec<f64>>,
    /// Under noise, the point from which the growing run started, and its centre once it has ended.
    unrefined: Option<Entrant>,
    refined: Option<Vec<f64>>,
}

impl Portfolio {
    /// `spent` is the number of evaluations that an earlier search made, out of `budget`.
    pub fn new(settings: &Settings, space: Space, rules: Rules, spent: u64, budget: u64) -> Self {
        let halves = [settings.seed as u64, (settings.seed >> 64) as u64];
        let mix = |mut rng: Generator, half| Generator::seed_from_u64(rng.next_u64() ^ half);
        let rng = halves.into_iter().fold(Generator::seed_from_u64(spent), mix);
        let left = budget.saturating_sub(spent);
        Self {
            schedule: Schedule::new(&space, left, &rules, settings.left_out()),
            settling: Settling::new(settings.tol, settings.atol),
            hopper: Hopper::new(),
            started: 0,
            unrefined: None,
            refined: None,
            space,
            rules,
            rng,
            runs: Vec::new(),
            issued: Vec::new(),
            minima: Vec::new(),
            centres: Vec::new(),
        }
    }

    fn add(&mut self, place: usize, mut run: Run) {
        self.started += 1;
        run.number = self.started;
        self.runs.insert(place, run);
    }

    /// What runs are planned from, and the two things that planning changes.
    fn planning<'a>(
        &'a mut self,
        best: Option<&'a [f64]>,
        left: u64,
    ) -> (Situation<'a>, &'a mut Schedule, &'a mut Generator) {
        let independent = self.wants_scouts();
        let Self { space, rules, hopper, schedule, rng, .. } = self;
        (Situation { space, rules, best, left, hopper, independent }, schedule, rng)
    }

    fn wants_scouts(&self) -> bool {
        self.settling.as_ref().is_some_and(Settling::wants_scouts)
    }

    /// Adds a run that polishes this point.
    pub fn polish(&mut self, point: &[f64]) {
        let chart = self.space.chart(View::Around(point));
        if let Some(run) = Run::from_given(chart, point, &self.rules) {
            self.add(self.runs.len(), run);
        }
    }

    /// Adds a run that polishes the `best` of some given points, and one that searches among them.
    pub fn start_among(&mut self, points: &[f64], best: &[f64], left: u64) {
        self.polish(best);
        let situation = &self.planning(Some(best), left).0;
        let plan = Plan { situation, kind: Kind::Scout, earlier: 0, allowance: left, set_aside: 0 };
        if let Some(run) = plan.among(points) {
            self.add(self.runs.len(), run);
        }
    }

    /// Adds the run that refines the winner of the first race.
    pub fn refine(&mut self, winner: Entrant, left: u64) {
        let (situation, schedule, rng) = self.planning(Some(&winner.x), left);
        let run = schedule.start(Kind::Growing, &situation, rng);
        self.add(0, run);
        self.unrefined = Some(winner);
    }

    /// Ends all runs, and lists the points that may be the best under noise, the likeliest first.
    pub fn entrants(&mut self, luckiest: &Progress) -> Vec<Entrant> {
        self.close();
        let favourite = self.refined.take().map(Entrant::favourite);
        let minima = self.minima.iter().filter(|minimum| minimum.x != luckiest.x);
        let minima = minima.map(|known| Entrant::new(known.x.clone(), known.score.is_feasible()));
        let lucky = [Entrant::new(luckiest.x.clone(), luckiest.infeasibility == 0.0)];
        let centres = self.centres.iter().map(|x| Entrant::new(x.clone(), false));
        let others = lucky.into_iter().chain(minima).interleave(centres);
        favourite.into_iter().chain(self.unrefined.take()).chain(others).collect()
    }

    /// Appends up to `room` points. A batch size above 1 fills the room, with as many runs as that
    /// takes. Otherwise the points are one generation of one run.
    pub fn issue(
        &mut self,
        mut room: usize,
        best: Option<&[f64]>,
        left: u64,
        points: &mut Vec<f64>,
    ) {
        if self.runs.first().is_some_and(|first| self.schedule.needs_rival(first)) {
            self.runs[0].waits = true;
            let (situation, schedule, rng) = self.planning(best, left);
            let rival = schedule.rival(&situation, rng);
            self.add(0, rival);
        }
        // A polish wants few points in each of many rounds, so it goes first.
        self.runs.sort_by_key(|run| run.waits || !run.is_polishing());
        while room > 0 && (self.issued.is_empty() || self.rules.slots > 1) {
            if self.issued.len() == self.runs.len() {
                let (situation, schedule, rng) = self.planning(best, left);
                let run = schedule.next(&situation, rng);
                self.add(self.runs.len(), run);
            }
            let run = &mut self.runs[self.issued.len()];
            let count = run.issue(room, &mut self.rng, points);
            self.schedule.charge(run.kind, count as f64);
            self.issued.push(count);
            room -= count;
        }
    }

    /// The number of the run that issued the point with this index in the round.
    pub fn owner(&self, index: usize) -> u64 {
        let mut ends = self.issued.iter().scan(0, |end, count| {
            *end += count;
            Some(*end)
        });
        ends.position(|end| index < end).map_or(0, |run| self.runs[run].number)
    }

    /// Whether a run would use gradients at the points that it has in this round.
    pub fn uses_gradient(&self) -> bool {
        self.rules.gradient && self.runs[..self.issued.len()].iter().any(Run::uses_gradient)
    }

    /// Takes the outcomes of the points issued, and the gradients there if they are used.
    pub fn learn(
        &mut self,
        mut outcomes: &[f64],
        mut gradients: &[f64],
        standing: Standing,
        progress: &mut Progress,
    ) {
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
                if let Some(outcome) = &run.restored {
                    let point = run.chart.point(&run.best);
                    progress.consider_feasible(&point, outcome, &self.rules.constraints);
                }
                self.note_settling(&run, standing.nfev);
                let record = self.minima.first().map_or(Score::WORST, |best| best.score);
                self.retire(&run);
                if run.score < record {
                    self.polish_without_guards(&run);
                }
            }
        }
    }

    /// On a logarithmic axis a function is flat near a tiny bound, so a run may end far down for no
    /// reason. A polish that takes such bounds for 0 then leaves those decades.
    fn polish_without_guards(&mut self, ended: &Run) {
        let point = ended.chart.point(&ended.best);
        if ended.unguarded || !self.space.decades_matter(&point) {
            return;
        }
        let chart = self.space.chart(View::Unguarded(&point));
        if let Some(mut run) = Run::from_given(chart, &point, &self.rules) {
            run.unguarded = true;
            self.add(self.runs.len(), run);
        }
    }

    /// Whether a scout's polish has come to the best minimum again, which it need not refine.
    fn repeats_the_best(&self, run: &Run) -> bool {
        let Some(best) = self.minima.first() else { return false };
        let is_short = matches!(run.kind, Kind::Scout | Kind::Hop);
        let behind = is_short && run.is_polishing() && run.score > best.score;
        // Under constraints the polish is short, and has no score to show until its end.
        behind
            && self.rules.constraints.is_empty()
            && !self.wants_scouts()
            && !run.best.is_empty()
            && run.chart.distance(&best.x, &run.chart.point(&run.best)) < SAME_MINIMUM
    }

    fn note_settling(&mut self, run: &Run, nfev: u64) {
        let Some(settling) = &mut self.settling else { return };
        let at_best_point = self.minima.first().is_some_and(|best| {
            let chart = self.space.chart(View::Around(&best.x));
            !run.best.is_empty()
                && chart.distance(&best.x, &run.chart.point(&run.best)) < SAME_POINT
        });
        settling.note(run.kind, run.score, at_best_point, nfev);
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
        match (run.kind, &run.centre) {
            (Kind::Scout | Kind::Hop, _) | (_, None) => {}
            (Kind::Growing, Some(centre)) => self.refined = Some(centre.clone()),
            (_, Some(centre)) => {
                self.centres.insert(0, centre.clone());
                self.centres.truncate(KEPT);
            }
        }
        let found = Minimum { x: run.chart.point(&run.best), score: run.score };
        let rank = self.minima.partition_point(|known| known.score <= found.score);
        self.hopper.visit(&run.chart, &run.best);
        match run.hop {
            Some(hop) => self.hopper.learn(hop, &found, &mut self.rng),
            None if rank == 0 => self.hopper.restart(&found),
            None => {}
        }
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
