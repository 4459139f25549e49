//! A population of walkers and the means to step it.

use std::mem::replace;
use std::sync::Arc;

use crate::config::GasConfig;
use crate::domain::Domain;
use crate::draws::{Draws, Innovations};
use crate::error::{Result, require};
use crate::landscape::Landscape;
use crate::memory::require_memory;
use crate::numerics::rows::row;
use crate::record::Record;
use crate::schedule::Schedule;
use crate::snapshot::{Best, Frame, Snapshot};
use crate::stages::Context;
use crate::start::Start;
use crate::state::{State, require_step_memory};
use crate::step::{Readings, Stages, step_work};
use crate::summary::Summary;
use crate::threads::{Interrupt, Threads, Workers};
use crate::trace::StepTrace;

const UNINTERRUPTED: Interrupt = &|| Ok(());
/// Up to this many coordinates, no step of the engine's own is long enough to need interrupting.
const BRIEF: usize = 512;

/// A population of walkers. A step that fails leaves it exactly as it was.
pub struct Swarm {
    config: GasConfig,
    landscape: Landscape,
    domain: Domain,
    schedule: Option<Schedule>,
    seed: u128,
    now: Snapshot,
    /// The state before the present one. The next step writes over it if nobody else holds it.
    spare: Option<Arc<State>>,
    readings: Readings,
    stages: Stages,
    workers: Workers,
}

impl Swarm {
    /// A swarm that starts from a [`State`], goes on from a [`Snapshot`], or has any other [`Start`].
    pub fn new(
        config: GasConfig,
        landscape: impl Into<Landscape>,
        start: impl Into<Start>,
        seed: u128,
    ) -> Result<Self> {
        Self::start(config, landscape.into(), start.into(), seed, UNINTERRUPTED)
    }

    /// A swarm that starts from [`Start::Uniform`].
    pub fn uniform(
        config: GasConfig,
        landscape: impl Into<Landscape>,
        n: usize,
        seed: u128,
    ) -> Result<Self> {
        Self::new(config, landscape, Start::Uniform(n), seed)
    }

    /// [`Self::new`] with an interrupt, since a start in a small region can take long to draw.
    pub fn start(
        config: GasConfig,
        landscape: Landscape,
        start: Start,
        seed: u128,
        interrupt: Interrupt,
    ) -> Result<Self> {
        config.validate()?;
        landscape.check(config.d)?;
        let domain = Domain::new(&config, landscape.valid.clone());
        Ok(Self {
            now: start.place(&config, &domain, seed, interrupt)?,
            stages: Stages::new(&config, &landscape),
            readings: Readings::default(),
            workers: Workers::new(None, 1),
            schedule: None,
            spare: None,
            config,
            landscape,
            domain,
            seed,
        })
    }

    /// Another swarm with the same settings, which takes over the working arrays.
    pub(crate) fn restart(
        mut self,
        start: Start,
        seed: u128,
        interrupt: Interrupt,
    ) -> Result<Self> {
        self.now = start.place(&self.config, &self.domain, seed, interrupt)?;
        self.seed = seed;
        self.readings.features.forget();
        Ok(self)
    }

    /// Has each further step take its parameters from a schedule, which [`Schedule::validate`]
    /// should have passed. Walkers that a moving wall leaves outside die before the step,
    /// and if none is left, that step is the last and draws nothing.
    pub fn follow(&mut self, schedule: Option<Schedule>) {
        self.schedule = schedule;
    }

    /// Limits the threads that a step uses. The default is one a core. Results do not depend on it.
    pub fn with_threads(mut self, threads: usize) -> Result<Self> {
        require!(threads >= 1, "threads must be at least 1, got {threads}");
        self.workers = Workers::new(Some(threads), 1);
        Ok(self)
    }

    /// The parameters. Under a schedule they are those of the last step.
    pub fn config(&self) -> &GasConfig {
        &self.config
    }

    /// The functions that drive the swarm.
    pub fn landscape(&self) -> &Landscape {
        &self.landscape
    }

    /// The seed of all its draws.
    pub fn seed(&self) -> u128 {
        self.seed
    }

    /// The walkers.
    pub fn state(&self) -> &State {
        &self.now.state
    }

    /// The walkers, the steps taken, the best point and the history.
    pub fn snapshot(&self) -> &Snapshot {
        &self.now
    }

    /// The reward of each row in the last step, if that one succeeded.
    pub fn last_reward(&self) -> &[f64] {
        &self.readings.reward.values
    }

    /// The fitness of each row in that step, or its logarithm if it could overflow.
    pub fn last_fitness(&self) -> &[f64] {
        &self.stages.fitness.values
    }

    /// Whether a step is sure to be quick: the swarm is small, and its functions are the engine's.
    pub fn is_brief(&self) -> bool {
        self.now.state.x.len() * (self.now.history.len() + 1) <= BRIEF
            && self.landscape.is_parallel()
            && self.landscape.seconds_per_row(self.config.d) == 0.0
    }

    /// Whether the transition is the canonical one: no variant, and no force but the objective's.
    pub fn is_canonical(&self) -> bool {
        self.config.is_canonical() && self.landscape.is_canonical()
    }

    /// Takes one step and records all of it. An extinct swarm stays as it is.
    pub fn step(&mut self) -> Result<StepTrace> {
        self.replay(Innovations::NONE, UNINTERRUPTED)
    }

    /// Takes up to `steps` steps, fewer if the swarm dies out.
    pub fn run(&mut self, steps: usize) -> Result<Vec<Summary>> {
        (0..steps).map_while(|_| self.advance(UNINTERRUPTED).transpose()).collect()
    }

    /// Takes one step without recording it, unless the swarm is extinct. A step that
    /// [is brief](Self::is_brief) does not call `interrupt`.
    pub fn advance(&mut self, interrupt: Interrupt) -> Result<Option<Summary>> {
        if self.now.state.extinct() {
            return Ok(None);
        }
        self.scheduled(|swarm| {
            swarm.take_step(Innovations::NONE, &mut Record::default(), interrupt)
        })
        .map(Some)
    }

    /// [`Self::step`] with some or all of the draws supplied.
    pub fn replay(&mut self, given: &Innovations, interrupt: Interrupt) -> Result<StepTrace> {
        let (n, d) = (self.now.state.n(), self.config.d);
        require_memory(n as f64 * StepTrace::bytes_per_row(d), || {
            format!("the trace of one step of {n} walkers")
        })?;
        if self.now.state.extinct() {
            return Ok(StepTrace::without_step(&self.config, &self.now.state));
        }
        self.scheduled(|swarm| swarm.record_step(given, interrupt))
    }

    /// Takes a step under the parameters that the schedule has for it.
    fn scheduled<T>(&mut self, step: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let Some(schedule) = &self.schedule else { return step(self) };
        let mut config = self.config.clone();
        schedule.apply(self.now.steps_taken + 1, &mut config);
        let mut unmoved = None;
        if schedule.moves_walls() {
            config.validate()?;
            let domain = Domain::new(&config, self.landscape.valid.clone());
            let mut now = self.now.clone();
            now.absorb(&domain)?;
            unmoved = Some((replace(&mut self.domain, domain), replace(&mut self.now, now)));
            self.readings.features.forget();
        }
        let before = self.configure(config);
        step(self).inspect_err(|_| {
            self.configure(before);
            if let Some(unmoved) = unmoved {
                (self.domain, self.now) = unmoved;
                self.readings.features.forget();
            }
        })
    }

    /// Takes up other values of the configuration's numbers, and returns those before.
    fn configure(&mut self, config: GasConfig) -> GasConfig {
        let metric = |c: &GasConfig| [c.position_radius, c.velocity_radius, c.velocity_weight];
        if metric(&config) != metric(&self.config) {
            self.readings.features.forget();
        }
        self.stages.configure(&config);
        replace(&mut self.config, config)
    }

    fn record_step(&mut self, given: &Innovations, interrupt: Interrupt) -> Result<StepTrace> {
        if self.now.state.extinct() {
            let mut trace = StepTrace::without_step(&self.config, &self.now.state);
            trace.summary = Some(self.take_empty_step());
            return Ok(trace);
        }
        given.validate(&self.config, &self.now)?;
        let input = self.now.state.clone();
        let mut record = Record::new(input.n(), self.config.d);
        let summary = self.take_step(given, &mut record, interrupt)?;
        let draws = Draws::new(self.seed, summary.step, given);
        Ok(StepTrace::new(
            self.config.collision,
            (&self.readings.reward, &self.stages),
            draws,
            [input, self.now.state.clone()],
            record,
            summary,
        ))
    }

    fn take_step(
        &mut self,
        given: &Innovations,
        record: &mut Record,
        interrupt: Interrupt,
    ) -> Result<Summary> {
        if self.now.state.extinct() {
            return Ok(self.take_empty_step());
        }
        let n = self.now.state.n();
        let spare =
            self.spare.take().filter(|state| Arc::strong_count(state) == 1 && state.n() == n);
        // Others may have taken memory since the swarm was made, or may be keeping its states.
        if self.readings.reward.values.len() != n {
            require_step_memory(&self.config, n, 0.0)?;
        } else if spare.is_none() {
            require_memory(State::bytes(n, self.config.d), || format!("a state of {n} walkers"))?;
        }
        let mut next = spare.unwrap_or_else(|| Arc::new(State::zeros(n, self.config.d)));
        let threads = if self.is_brief() {
            Threads::SERIAL
        } else {
            self.workers.expect(self.useful_threads());
            self.workers.threads(interrupt)
        };
        let context = Context {
            config: &self.config,
            domain: &self.domain,
            input: &self.now,
            draws: Draws::new(self.seed, self.now.steps_taken + 1, given),
            threads,
        };
        self.readings.update(&context, &*self.landscape.objective)?;
        let output = Arc::make_mut(&mut next);
        let summary =
            self.stages.step(&context, &self.landscape, &self.readings, output, record)?;
        self.commit(next);
        Ok(summary)
    }

    /// The step in which a moving wall has taken the last walkers.
    fn take_empty_step(&mut self) -> Summary {
        self.now.steps_taken += 1;
        Summary::without_walkers(self.now.steps_taken, self.config.d)
    }

    /// As many threads as the step has work for. Each needs enough to outweigh the hand-offs.
    fn useful_threads(&self) -> usize {
        let (config, n) = (&self.config, self.now.state.n());
        let narrow = config.is_narrow_draw(config.companion_width.min(config.donor_width), n);
        // Narrow draws take from one canonical step to many tens.
        let narrow_work = if narrow { 8 * n * (config.d + 4) } else { 0 };
        let own = 5e-9 * step_work(config, n).max(narrow_work) as f64;
        let seconds = own + n as f64 * self.landscape.seconds_per_row(config.d);
        ((seconds / 75e-6) as usize).min(n)
    }

    /// Makes a finished step's output the present. Nothing here can fail.
    fn commit(&mut self, next: Arc<State>) {
        let (now, reward) = (&mut self.now, &self.readings.reward);
        let input = replace(&mut now.state, next);
        now.steps_taken += 1;
        let (value, best_row) = reward.best;
        if now.best.as_ref().is_none_or(|best| value < best.value) {
            let x = row(&input.x, self.config.d, best_row).to_vec();
            now.best = Some(Arc::new(Best { x, value, step: now.steps_taken }));
        }
        if self.config.donor_history == 0 {
            self.spare = Some(input);
            return;
        }
        if now.history.len() == self.config.donor_history {
            self.spare = now.history.pop_back().map(|oldest| oldest.state.clone());
        }
        let frame = Frame {
            state: input,
            reward: reward.values.clone(),
            separation: self.stages.companions.separation.clone(),
        };
        now.history.push_front(Arc::new(frame));
    }
}
