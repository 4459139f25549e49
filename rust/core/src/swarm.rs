//! A population of walkers and the means to step it.

use crate::cohort::Cohort;
use crate::config::GasConfig;
use crate::ensemble::{Batch, Leg};
use crate::error::{Result, require};
use crate::innovations::Innovations;
use crate::landscape::Landscape;
use crate::schedule::Schedule;
use crate::snapshot::Snapshot;
use crate::start::{Start, place_all};
use crate::state::State;
use crate::stepper::{Report, Stepper, require_trace_memory};
use crate::summary::Summary;
use crate::threads::{Interrupt, Workers};
use crate::trace::StepTrace;

const UNINTERRUPTED: Interrupt = &|| Ok(());

/// A population of walkers. A step that fails leaves it exactly as it was.
pub struct Swarm {
    stepper: Stepper,
    cohort: Cohort,
    /// The cohort's one swarm.
    now: Snapshot,
    /// That of the last step, kept for the sake of its arrays.
    report: Report,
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
        let stepper = Stepper::new(config, landscape)?;
        let cohort = place_all(&[(&start, seed)], &stepper.config, &stepper.domain, interrupt)?;
        let now = cohort.snapshot(0);
        Ok(Self { stepper, cohort, now, report: Report::default() })
    }

    /// Has each further step take its parameters from a schedule, which [`Schedule::validate`]
    /// should have passed. Walkers that a moving wall leaves outside die before the step,
    /// and if none is left, that step is the last and draws nothing.
    pub fn follow(&mut self, schedule: Option<Schedule>) {
        self.stepper.schedule = schedule;
    }

    /// Limits the threads that a step uses. The default is one a core. Results do not depend on it.
    pub fn with_threads(mut self, threads: usize) -> Result<Self> {
        require!(threads >= 1, "threads must be at least 1, got {threads}");
        self.stepper.workers = Workers::new(Some(threads), 1);
        Ok(self)
    }

    /// The parameters. Under a schedule they are those of the last step.
    pub fn config(&self) -> &GasConfig {
        &self.stepper.config
    }

    /// The functions that drive the swarm.
    pub fn landscape(&self) -> &Landscape {
        &self.stepper.landscape
    }

    /// The seed of all its draws.
    pub fn seed(&self) -> u128 {
        self.cohort.seeds[0]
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
        &self.stepper.readings.reward.values
    }

    /// The fitness of each row in that step, or its logarithm if it could overflow.
    pub fn last_fitness(&self) -> &[f64] {
        &self.stepper.stages.fitness.values
    }

    /// Whether a step is sure to be quick: the swarm is small, and its functions are the engine's.
    pub fn is_brief(&self) -> bool {
        self.stepper.is_brief(&self.cohort)
    }

    /// Whether the transition is the canonical one: no variant, and no force but the objective's.
    pub fn is_canonical(&self) -> bool {
        self.config().is_canonical() && self.landscape().is_canonical()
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
        self.take_step(Innovations::NONE, None, interrupt)?;
        Ok(Some(self.report.summaries.get(0, self.now.steps_taken, self.config().d)))
    }

    /// [`Self::step`] with some or all of the draws supplied.
    pub fn replay(&mut self, given: &Innovations, interrupt: Interrupt) -> Result<StepTrace> {
        if self.now.state.extinct() {
            require_trace_memory(self.now.state.n(), self.config().d)?;
            return Ok(StepTrace::without_step(self.config(), &self.now.state));
        }
        self.take_step(given, Some(Vec::new()), interrupt)?;
        Ok(self.report.traces.iter_mut().find_map(Vec::pop).expect("the step was recorded"))
    }

    /// Goes on with a run, as a replica of an ensemble does. The batch has one stretch, whose ending
    /// holds any error of a step, of the interrupt, of the observer or of the follower.
    pub fn run_leg(&mut self, leg: Leg, interrupt: Interrupt) -> Result<Batch> {
        leg.run(&mut self.stepper, &mut self.cohort, &mut self.now, interrupt)
    }

    fn take_step(
        &mut self,
        given: &Innovations,
        traces: Option<Vec<StepTrace>>,
        interrupt: Interrupt,
    ) -> Result<()> {
        self.report.summaries.truncate(0, self.stepper.config.d);
        self.report.traces = traces;
        self.stepper.step(&mut self.cohort, given, &mut self.report, interrupt)?;
        self.cohort.update(&mut self.now);
        Ok(())
    }
}
