//! The whole search: populations and their polishes, one after another.

use itertools::izip;
use serde::{Deserialize, Serialize};

use super::polish::Polish;
use super::population::Population;
use super::schedule::Schedule;
use super::space::{self, Space};
use super::{Clock, Ending, Progress, Settings, Standing, cloud};
use crate::error::{Result, require};
use crate::objective::{Objective, Quantity, evaluate_points};

/// Without `maxfev`, the evaluations for each free variable. They are all made: however many
/// populations agree on a minimum, a narrow well may lie elsewhere.
const DEFAULT_BUDGET: u64 = 10_000;
/// Points this close on every axis are the same minimum.
const SAME_MINIMUM: f64 = 1e-3;
/// The evaluations for each free variable that the last population leaves to the polish.
const RESERVE: u64 = 50;

#[derive(Serialize, Deserialize)]
enum Phase {
    /// The points came from the caller.
    Given,
    /// A population, which ends at the latest after this many evaluations in all.
    Gas(Box<Population>, u64),
    Polish(Box<Polish>),
    Ended(Ending),
}

/// A search in progress. Serialized and restored, it goes on with the same bits.
#[derive(Serialize, Deserialize)]
pub struct Search {
    space: Space,
    budget: u64,
    gradient: bool,
    polish: bool,
    clock: Clock,
    schedule: Schedule,
    phase: Phase,
    points: Vec<f64>,
    progress: Progress,
    /// Whether every value so far fits single precision.
    single: bool,
    /// The best point's coordinates when it last moved to another minimum.
    minimum: Vec<f64>,
}

impl Search {
    /// Starts a search.
    pub fn new(settings: &Settings) -> Result<Self> {
        if let Some(x0) = &settings.x0 {
            let (d, len) = (settings.bounds.len(), x0.len());
            require!(len == d, "x0 must have {d} coordinates, as bounds has, got {len}");
        }
        Self::resume(settings, Progress::default(), settings.x0.clone().unwrap_or_default())
    }

    /// Goes on, with new populations, from what another search had reached and was asking for.
    /// This needs no state that depends on [`super::STATE_VERSION`].
    pub fn resume(settings: &Settings, progress: Progress, points: Vec<f64>) -> Result<Self> {
        let space = Space::new(&settings.bounds)?;
        let (d, free) = (space.variables(), space.free());
        require!(settings.maxfev != Some(0), "maxfev must be at least 1, got 0");
        require!(
            points.len().is_multiple_of(d) && [0, d].contains(&progress.x.len()),
            "points must have {d} coordinates, as bounds has"
        );
        for (x, (k, (low, high))) in izip!(&points, settings.bounds.iter().enumerate().cycle()) {
            require!(
                (low..=high).contains(&x),
                "x0[{k}] must be within its bounds ({low:?}, {high:?}), got {x:?}"
            );
        }
        let mut search = Self {
            budget: settings.maxfev.unwrap_or(DEFAULT_BUDGET * free.max(1) as u64),
            gradient: settings.gradient,
            polish: settings.polish,
            clock: Clock { seed: settings.seed, step: progress.nfev },
            schedule: Schedule::new(free, settings.gradient),
            phase: Phase::Given,
            points,
            minimum: Vec::new(),
            progress,
            single: true,
            space,
        };
        if search.points.is_empty() {
            let next = search.after_given();
            search.enter(next);
        }
        Ok(search)
    }

    /// The points whose values are wanted, row after row. There are none once the search has ended.
    pub fn ask(&self) -> &[f64] {
        &self.points
    }

    /// Whether the gradient is wanted too, if the value is finite. [`Self::ask`] then gives one point.
    pub fn needs_gradient(&self) -> bool {
        self.gradient && matches!(&self.phase, Phase::Polish(polish) if polish.uses_gradient())
    }

    /// Takes the values at the points asked for. NaN and +∞ mark points to stay away from.
    /// A refused call changes nothing.
    pub fn tell(&mut self, values: &[f64], gradient: Option<&[f64]>) -> Result<()> {
        let (d, told) = (self.variables(), values.len());
        let asked = self.points.len() / d;
        require!(asked > 0, "the search has ended, and takes no more values");
        require!(told == asked, "values must have {asked} entries, one for each point, got {told}");
        let needed = self.needs_gradient() && values[0].is_finite();
        let gradient = gradient.filter(|_| needed);
        require!(
            !needed || gradient.is_some_and(|gradient| gradient.len() == d),
            "gradients must hold the {d} derivatives at the point, since needs_gradient is true"
        );
        self.progress.count(&self.points, d, values);
        self.progress.njev += u64::from(gradient.is_some());
        self.progress.nit += 1;
        let values: Vec<_> = values.iter().map(|value| value.min(f64::INFINITY)).collect();
        self.single = self.single && values.iter().all(|&value| f64::from(value as f32) == value);

        let next = match self.forced_ending() {
            Some(ending) => Some(Phase::Ended(ending)),
            None => self.advance(&values, gradient)?,
        };
        match next {
            Some(phase) => self.enter(phase),
            None => self.write_points(),
        }
        Ok(())
    }

    /// Evaluates `objective` on this thread until the search ends.
    pub fn run(&mut self, objective: &dyn Objective) -> Result<Ending> {
        loop {
            if let Some(ending) = self.ending() {
                return Ok(ending);
            }
            let at = |quantity| evaluate_points(objective, quantity, self.ask(), self.variables());
            let values = at(Quantity::Value)?;
            let gradient = self.needs_gradient().then(|| at(Quantity::Gradient)).transpose()?;
            self.tell(&values, gradient.as_deref())?;
        }
    }

    /// The best point and the counts so far.
    pub fn progress(&self) -> &Progress {
        &self.progress
    }

    /// Why the search ended, if it has.
    pub fn ending(&self) -> Option<Ending> {
        if let Phase::Ended(ending) = self.phase { Some(ending) } else { None }
    }

    /// The number of variables, fixed ones included.
    pub fn variables(&self) -> usize {
        self.space.variables()
    }

    /// The most evaluations that the search will ask for.
    pub fn budget(&self) -> u64 {
        self.budget
    }

    fn left(&self) -> u64 {
        self.budget.saturating_sub(self.progress.nfev)
    }

    fn forced_ending(&self) -> Option<Ending> {
        if self.progress.value == f64::NEG_INFINITY {
            Some(Ending::Unbounded)
        } else if self.space.free() == 0 && self.progress.nfev > 0 {
            Some(Ending::Fixed)
        } else {
            (self.left() == 0).then_some(Ending::Budget)
        }
    }

    fn best_coordinates(&self) -> Option<Vec<f64>> {
        self.progress.value.is_finite().then(|| self.space.coordinates(&self.progress.x))
    }

    /// Passes the values to the phase, and returns the next phase if that one ends.
    fn advance(&mut self, values: &[f64], gradient: Option<&[f64]>) -> Result<Option<Phase>> {
        let precision = if self.single { f32::EPSILON.into() } else { f64::EPSILON };
        let standing = Standing { record: self.progress.value, precision };
        Ok(match &mut self.phase {
            Phase::Given | Phase::Ended(_) => Some(self.after_given()),
            Phase::Gas(population, deadline) => {
                let alive = population.advance(values, standing, &mut self.clock)?;
                if alive && self.progress.nfev < *deadline {
                    return Ok(None);
                }
                Some(match population.outcome().filter(|_| self.polish) {
                    Some((x, directions)) => Phase::Polish(Polish::new(x, directions).into()),
                    None => self.next_population(),
                })
            }
            Phase::Polish(polish) => {
                let gradient = gradient.map(|g| self.space.pull_back(&polish.wanted(), g));
                (!polish.advance(values, gradient, standing)).then(|| self.next_population())
            }
        })
    }

    fn after_given(&mut self) -> Phase {
        if let Some(ending) = self.forced_ending() {
            return Phase::Ended(ending);
        }
        match self.best_coordinates().filter(|_| self.polish) {
            _ if self.space.free() == 0 => Phase::Given,
            Some(x) => {
                let directions = cloud::diagonal(x.len(), 0.005);
                Phase::Polish(
                    Polish::new(x.into_iter().map(space::off_wall).collect(), directions).into(),
                )
            }
            None => self.next_population(),
        }
    }

    fn next_population(&mut self) -> Phase {
        let (d, nfev, left) = (self.space.free(), self.progress.nfev, self.left());
        let best = self.best_coordinates();
        let found = best.as_ref().is_some_and(|best| self.note_minimum(best));
        let mut uniforms = [0.0; 3];
        self.clock.stream().uniforms(0, &mut uniforms);
        let plan = self.schedule.next(nfev, left, found, uniforms);
        let reserve = if self.polish { (RESERVE * d as u64).min(left / 2) } else { 0 };
        let population = Population::new(plan, d, best, self.clock.stream());
        Phase::Gas(population.into(), self.budget - reserve)
    }

    /// Whether `best` lies in another minimum than the last one noted.
    fn note_minimum(&mut self, best: &[f64]) -> bool {
        let moved = izip!(best, &self.minimum).any(|(a, b)| (a - b).abs() >= SAME_MINIMUM);
        let new = moved || self.minimum.is_empty();
        if new {
            best.clone_into(&mut self.minimum);
        }
        new
    }

    fn enter(&mut self, phase: Phase) {
        self.phase = phase;
        self.write_points();
    }

    fn write_points(&mut self) {
        let left = usize::try_from(self.left()).unwrap_or(usize::MAX);
        let Self { space, points, .. } = self;
        points.clear();
        let push = |coordinates: &[f64]| space.push_point(coordinates, points);
        match &self.phase {
            Phase::Gas(population, _) => population.wanted().take(left).for_each(push),
            Phase::Polish(polish) => polish.wanted().chunks(space.free()).take(left).for_each(push),
            Phase::Given => points.extend_from_slice(space.corner()),
            Phase::Ended(_) => {}
        }
    }
}
