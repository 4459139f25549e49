//! The whole search, as rounds of points that are asked for and told.

mod rounds;

use euclidean_gas_base::error::{Error, Result, require};
use euclidean_gas_base::objective::Objective;
use itertools::izip;
use serde::{Deserialize, Serialize};

use crate::constraints::Constraints;
use crate::elite::Elite;
use crate::first_points::{self, FirstPoints};
use crate::noise::{self, Race, Watch};
use crate::portfolio::{Minimum, Portfolio};
use crate::run::Rules;
use crate::space::Space;
use crate::{Ending, Progress, Settings};

/// Without `maxfev`, the evaluations for each free variable. They are all made: however many
/// populations agree on a minimum, a narrow well may lie elsewhere.
const DEFAULT_BUDGET: u64 = 10_000;
/// Without `batch_size`, a batch is a power of two up to this, so a compiler sees few shapes.
const LARGEST_FREE_BATCH: usize = 1024;
/// Bounds the memory of a batch.
const MAX_BATCH_NUMBERS: usize = 1 << 27;

/// What the caller found at the points asked for, each row after row.
#[derive(Clone, Copy, Debug, Default)]
pub struct Answers<'a> {
    /// NaN and +∞ mark points to stay away from.
    pub values: &'a [f64],
    /// The value of each constraint at each point.
    pub constraints: &'a [f64],
    /// They are read only if [`Search::needs_gradient`], and only where the value is finite.
    pub gradients: &'a [f64],
}

/// The points that are evaluated before any run learns. They are asked for in one or more batches.
#[derive(Default, Serialize, Deserialize)]
struct Round {
    points: Vec<f64>,
    /// How many points at the front belong to no run, and how many of those are [`FirstPoints`].
    extra: usize,
    first: usize,
    /// The values that the check for noise, which comes after those, should give again.
    expected: Vec<f64>,
    /// Whether it must be asked for in one batch.
    whole: bool,
    /// The points told so far, with their outcomes and gradients.
    told: usize,
    outcomes: Vec<f64>,
    gradients: Vec<f64>,
}

/// A search in progress. Serialized and restored, it goes on with the same bits.
#[derive(Serialize, Deserialize)]
pub struct Search {
    portfolio: Portfolio,
    budget: u64,
    batch_size: Option<usize>,
    round: Round,
    progress: Progress,
    /// Whether every value so far fits single precision.
    single: bool,
    first_points: FirstPoints,
    elite: Option<Elite>,
    /// Whether the budget has been cut short, since the search had settled.
    settled: bool,
    watch: Watch,
    /// The evaluations after which the race that leads to the refinement starts, until it has
    /// ended.
    first_race_start: Option<u64>,
    race: Option<Race>,
}

impl Search {
    /// Starts a search.
    pub fn new(settings: &Settings) -> Result<Self> {
        let mut search = Self::idle(settings, Progress::default())?;
        let (d, mut first) = (search.variables(), Vec::new());
        if let Some(x0) = &settings.x0 {
            let len = x0.len();
            require!(len == d, "x0 must have {d} coordinates, as bounds has, got {len}");
            require_inside("x0", x0, &settings.bounds)?;
            first = search.portfolio.space.rounded(x0);
            search.portfolio.polish(&first);
        }
        search.queue_first_points(&first, settings);
        search.start_round();
        Ok(search)
    }

    /// Goes on, with new runs, from what another search had reached and was asking for.
    /// This needs no state that depends on [`super::STATE_VERSION`].
    pub fn resume(settings: &Settings, progress: Progress, points: Vec<f64>) -> Result<Self> {
        let mut search = Self::idle(settings, progress)?;
        let (d, best) = (search.variables(), &search.progress.x);
        require!(
            points.len().is_multiple_of(d) && [0, d].contains(&best.len()),
            "points must have {d} coordinates, as bounds has"
        );
        require!(!best.is_empty() || search.progress.nfev == 0, "progress must have a point");
        require_inside("points", &points, &settings.bounds)?;
        require_inside("progress.x", best, &settings.bounds)?;
        if let Some(start) = best.chunks(d).chain(points.chunks(d)).next() {
            search.portfolio.polish(start);
        }
        search.queue_first_points(&[], settings);
        if points.is_empty() {
            search.start_round();
        } else {
            let extra = points.len() / d;
            search.round = Round { points, extra, whole: true, ..Round::default() };
        }
        Ok(search)
    }

    /// A search that has no round yet.
    fn idle(settings: &Settings, progress: Progress) -> Result<Self> {
        let space = Space::new(&settings.bounds, &settings.integrality)?;
        let constraints = Constraints::new(&settings.constraints)?;
        require!(settings.maxfev != Some(0), "maxfev must be at least 1, got 0");
        for (name, value) in [("tol", settings.tol), ("atol", settings.atol)] {
            require!(value >= 0.0, "{name} must be at least 0, got {value:?}");
        }
        let d = space.variables();
        require!(
            settings.init.len().is_multiple_of(d),
            "init must have {d} coordinates in each point"
        );
        require_inside("init", &settings.init, &settings.bounds)?;
        let slots = settings.batch_size.unwrap_or(1);
        let most = MAX_BATCH_NUMBERS / (space.variables() + constraints.width());
        require!((1..=most).contains(&slots), "batch_size must be from 1 to {most}, got {slots}");
        let budget = settings.maxfev.unwrap_or(DEFAULT_BUDGET * space.free().max(1) as u64);
        let gradient = settings.gradient && constraints.is_empty();
        // A population alone stalls far from the minimum where the constraints leave no interior.
        let polish = settings.polish || !constraints.is_empty();
        let rules = Rules { constraints, slots, gradient, polish };
        Ok(Self {
            portfolio: Portfolio::new(settings, space, rules, progress.nfev, budget),
            budget,
            batch_size: settings.batch_size,
            round: Round::default(),
            progress,
            single: true,
            first_points: FirstPoints::default(),
            elite: None,
            settled: false,
            watch: Watch::new(budget.saturating_sub(noise::race_length(budget, slots as u64))),
            first_race_start: None,
            race: None,
        })
    }

    /// `x0` may be empty.
    fn queue_first_points(&mut self, x0: &[f64], settings: &Settings) {
        let (d, left) = (self.variables(), self.budget.saturating_sub(self.progress.nfev));
        let Portfolio { space, rules, rng, .. } = &mut self.portfolio;
        let init: Vec<_> = settings.init.chunks_exact(d).flat_map(|x| space.rounded(x)).collect();
        let survey = if rules.constraints.is_empty() {
            Vec::new()
        } else {
            first_points::survey(space, left, rng)
        };
        let decades = first_points::toward_tiny_bounds(space, left);
        self.first_points = FirstPoints::new(x0, &init, &decades, &survey, d);
    }

    /// The points whose values are wanted, row after row. There are none once the search has ended.
    pub fn ask(&self) -> &[f64] {
        let d = self.variables();
        let untold = &self.round.points[self.round.told * d..];
        let size = match (untold.len() / d, self.batch_size) {
            (all, _) if all == 0 || self.round.whole => all,
            (all, Some(size)) => all.min(size),
            (all, None) => (1 << all.ilog2()).min(LARGEST_FREE_BATCH),
        };
        &untold[..size * d]
    }

    /// Whether the gradients at the points asked for are wanted too. With a batch size of 1 or
    /// none, [`Self::ask`] then gives one point.
    pub fn needs_gradient(&self) -> bool {
        !self.round.points.is_empty() && self.portfolio.uses_gradient()
    }

    /// Takes the answers at the points asked for. A refused call changes nothing.
    pub fn tell(&mut self, answers: Answers) -> Result<()> {
        self.tell_unless(answers, &|| false)
    }

    /// [`Self::tell`], which under many constraints may compute for long. Once `interrupted`
    /// returns true it soon returns, with the answers taken. The polish that it was working on is
    /// given up.
    pub fn tell_unless(&mut self, answers: Answers, interrupted: &dyn Fn() -> bool) -> Result<()> {
        self.check(answers)?;
        let d = self.variables();
        if self.needs_gradient() {
            let finite = answers.values.iter().filter(|value| value.is_finite());
            self.progress.njev += finite.count() as u64;
            self.round.gradients.extend_from_slice(answers.gradients);
            self.round.gradients.resize((self.round.told + answers.values.len()) * d, f64::NAN);
        }
        let count = self.constraints().count();
        let precision = self.precision();
        for (i, &value) in answers.values.iter().enumerate() {
            self.take(value, &answers.constraints[i * count..][..count], precision);
        }
        if self.ask().is_empty() || self.ending().is_some() {
            self.finish_round(interrupted);
        }
        Ok(())
    }

    /// Takes the answer at the next point of the round.
    fn take(&mut self, value: f64, constraint_values: &[f64], precision: f64) {
        let (d, is_last_race) = (self.variables(), self.first_race_start.is_none());
        let Self { round, progress, race, portfolio, elite, watch, .. } = self;
        let constraints = &portfolio.rules.constraints;
        constraints.push_outcome(value, constraint_values, &mut round.outcomes);
        let point = &round.points[round.told * d..][..d];
        let outcome = &round.outcomes[round.told * constraints.width()..];
        if let Some(race) = race {
            let winner = race.add(constraints.score(outcome));
            if is_last_race && let Some(winner) = winner {
                progress.choose(point, winner.mean(), outcome, constraints);
                progress.stderr = winner.stderr(watch.noise);
                if winner.feasible {
                    progress.infeasibility = 0.0;
                }
            }
        } else {
            let of_a_run = round.told.checked_sub(round.extra);
            if of_a_run.is_some() {
                watch.observe(point, value, progress, precision);
            }
            if let Some(elite) = elite {
                let run = of_a_run.map_or(0, |index| portfolio.owner(index));
                elite.add(run, point, constraints.score(outcome));
            }
            progress.consider(point, value, outcome, constraints);
        }
        progress.nfev += 1;
        round.told += 1;
        self.single &= f64::from(outcome[0] as f32) == outcome[0];
    }

    fn check(&self, Answers { values, constraints, gradients }: Answers) -> Result<()> {
        let (d, told) = (self.variables(), values.len());
        let asked = self.ask().len() / d;
        require!(asked > 0, "the search has ended, and takes no more values");
        require!(told == asked, "values must have {asked} entries, one for each point, got {told}");
        let (count, len) = (self.constraints().count(), constraints.len());
        require!(len == asked * count, "constraints must have {count} values for each point");
        let needed = self.needs_gradient() && values.iter().any(|value| value.is_finite());
        require!(
            !needed || gradients.len() == asked * d,
            "gradients must hold the {d} derivatives at each point, since needs_gradient is true"
        );
        Ok(())
    }

    /// Evaluates `objective` on this thread until the search ends. There may be no constraints.
    pub fn run(&mut self, objective: &dyn Objective) -> Result<Ending> {
        let d = self.variables();
        objective.check(d)?;
        loop {
            if let Some(ending) = self.ending() {
                return Ok(ending);
            }
            let points = self.ask();
            let (mut values, mut gradients) = (vec![0.0; points.len() / d], Vec::new());
            objective.values(points, d, &mut values).map_err(Error::from_callback)?;
            if self.needs_gradient() {
                gradients.resize(points.len(), 0.0);
                objective.gradients(points, d, &mut gradients).map_err(Error::from_callback)?;
            }
            self.tell(Answers { values: &values, gradients: &gradients, constraints: &[] })?;
        }
    }

    /// The best point and the counts so far.
    pub fn progress(&self) -> &Progress {
        &self.progress
    }

    /// The progress as it would be with these answers at the first of the points asked for.
    pub fn progress_with(&self, answers: Answers) -> Progress {
        let (mut progress, constraints) = (self.progress.clone(), self.constraints());
        let mut rest = answers.constraints;
        for (point, &value) in izip!(self.ask().chunks(self.variables()), answers.values) {
            let Some(own) = rest.split_off(..constraints.count()) else { break };
            let mut outcome = Vec::new();
            constraints.push_outcome(value, own, &mut outcome);
            if self.race.is_none() {
                progress.consider(point, value, &outcome, constraints);
            }
            progress.nfev += 1;
        }
        progress
    }

    /// The best of the distinct minima at which runs have ended, best first.
    pub fn minima(&self) -> &[Minimum] {
        &self.portfolio.minima
    }

    /// From now on, keeps a [`Self::population`] of this size. That changes nothing in the search.
    pub fn keep_population(&mut self, size: usize) {
        self.elite = Some(Elite::new(size));
    }

    /// The best points evaluated, best first, of which no run has more than a fifth. Their values
    /// draw together as the runs come to agree.
    pub fn population(&self) -> Vec<&Minimum> {
        self.elite.as_ref().map(Elite::members).unwrap_or_default()
    }

    /// Why the search ended, if it has.
    pub fn ending(&self) -> Option<Ending> {
        let space = &self.portfolio.space;
        if self.progress.value == f64::NEG_INFINITY && self.progress.score().is_feasible() {
            Some(Ending::Unbounded)
        } else if space.free() == 0 && self.progress.nfev > 0 {
            Some(Ending::Fixed)
        } else if self.progress.nfev < self.budget {
            None
        } else if self.progress.value.is_finite() && space.is_at_infinity(&self.progress.x) {
            Some(Ending::Unbounded)
        } else if self.settled {
            Some(Ending::Settled)
        } else {
            Some(Ending::Budget)
        }
    }

    /// The number of variables, fixed ones included.
    pub fn variables(&self) -> usize {
        self.portfolio.space.variables()
    }

    /// The most evaluations that the search will ask for.
    pub fn budget(&self) -> u64 {
        self.budget
    }

    fn constraints(&self) -> &Constraints {
        &self.portfolio.rules.constraints
    }

    fn precision(&self) -> f64 {
        if self.single { f32::EPSILON.into() } else { f64::EPSILON }
    }
}

fn require_inside(name: &str, points: &[f64], bounds: &[(f64, f64)]) -> Result<()> {
    for (x, (k, (low, high))) in izip!(points, bounds.iter().enumerate().cycle()) {
        require!(
            (low..=high).contains(&x) && x.is_finite(),
            "{name}[{k}] must be within its bounds ({low:?}, {high:?}) and finite, got {x:?}"
        );
    }
    Ok(())
}
