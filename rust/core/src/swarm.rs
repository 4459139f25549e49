//! A population of walkers and the means to step it.

use std::sync::Arc;

use crate::config::GasConfig;
use crate::draws::{Draws, Innovations};
use crate::error::{Result, require};
use crate::memory::require_memory;
use crate::numerics::rows::row;
use crate::objective::Landscape;
use crate::record::Record;
use crate::snapshot::{Best, Frame, Snapshot};
use crate::stages::Context;
use crate::state::State;
use crate::step::Stages;
use crate::summary::Summary;
use crate::threads::{Interrupt, Workers};
use crate::trace::StepTrace;

const UNINTERRUPTED: Interrupt = &|| Ok(());

/// A population of walkers. A step that fails leaves it exactly as it was.
pub struct Swarm {
    config: GasConfig,
    landscape: Landscape,
    seed: u128,
    now: Snapshot,
    /// The state before the present one. The next step writes over it if nobody else holds it.
    spare: Option<Arc<State>>,
    stages: Stages,
    workers: Workers,
}

impl Swarm {
    /// A swarm that starts from a [`State`], or goes on from a [`Snapshot`].
    pub fn new(
        config: GasConfig,
        landscape: impl Into<Landscape>,
        start: impl Into<Snapshot>,
        seed: u128,
    ) -> Result<Self> {
        let (landscape, now) = (landscape.into(), start.into());
        config.validate()?;
        landscape.objective.check(config.d)?;
        landscape.potential.check(config.d)?;
        now.validate(&config)?;
        let (stages, workers) = (Stages::new(&config), Workers::new(None, 1));
        Ok(Self { config, landscape, seed, now, spare: None, stages, workers })
    }

    /// A swarm that starts from [`State::uniform`].
    pub fn uniform(
        config: GasConfig,
        landscape: impl Into<Landscape>,
        n: usize,
        seed: u128,
    ) -> Result<Self> {
        let state = State::uniform(&config, n, seed)?;
        Self::new(config, landscape, state, seed)
    }

    /// Limits the threads that a step uses. The default is one a core. Results do not depend on it.
    pub fn with_threads(mut self, threads: usize) -> Result<Self> {
        require!(threads >= 1, "threads must be at least 1, got {threads}");
        self.workers = Workers::new(Some(threads), 1);
        Ok(self)
    }

    /// The parameters.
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

    /// Takes one step without recording it, unless the swarm is extinct.
    pub fn advance(&mut self, interrupt: Interrupt) -> Result<Option<Summary>> {
        if self.now.state.extinct() {
            return Ok(None);
        }
        self.take_step(Innovations::NONE, &mut Record::default(), interrupt).map(Some)
    }

    /// [`Self::step`] with some or all of the draws supplied.
    pub fn replay(&mut self, given: &Innovations, interrupt: Interrupt) -> Result<StepTrace> {
        let (input, d) = (self.now.state.clone(), self.config.d);
        let n = input.n();
        require_memory(n as f64 * StepTrace::bytes_per_row(d), || {
            format!("the trace of one step of {n} walkers")
        })?;
        if input.extinct() {
            return Ok(StepTrace::without_step(&self.config, &input));
        }
        given.validate(&self.config, &self.now)?;
        let mut record = Record::new(n, d);
        let summary = self.take_step(given, &mut record, interrupt)?;
        let draws = Draws { seed: self.seed, step: summary.step, given };
        Ok(StepTrace::new(
            self.config.collision,
            &self.stages,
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
        let spare = self.spare.take().and_then(Arc::into_inner);
        let mut next = spare.unwrap_or_else(|| State::zeros(self.now.state.n(), self.config.d));
        self.workers.expect(self.useful_threads());
        let context = Context {
            config: &self.config,
            input: &self.now,
            draws: Draws { seed: self.seed, step: self.now.steps_taken + 1, given },
            threads: self.workers.threads(interrupt),
        };
        let summary = self.stages.step(&context, &self.landscape, &mut next, record)?;
        self.commit(next);
        Ok(summary)
    }

    /// As many threads as the step has work for. Each needs enough to outweigh the hand-offs.
    fn useful_threads(&self) -> usize {
        let (config, n) = (&self.config, self.now.state.n() as f64);
        let all_pairs = config.locality.is_finite() || config.viscosity > 0.0;
        let own = 5e-9 * (config.d + 4) as f64 * if all_pairs { 1.0 + n / 32.0 } else { 1.0 };
        (n * (own + self.landscape.seconds_per_row()) / 75e-6).min(n) as usize
    }

    /// Makes a finished step's output the present. Nothing here can fail.
    fn commit(&mut self, next: State) {
        let (now, Stages { reward, companions, .. }) = (&mut self.now, &self.stages);
        let input = std::mem::replace(&mut now.state, Arc::new(next));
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
            separation: companions.separation.clone(),
        };
        now.history.push_front(Arc::new(frame));
    }
}
