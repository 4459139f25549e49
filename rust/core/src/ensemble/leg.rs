//! The run of a single swarm, a leg at a time.

use std::time::Instant;

use super::driver::{Caller, Driver};
use super::log::Log;
use super::{Batch, Budget, Ending, Plan};
use crate::cohort::Cohort;
use crate::error::{CallbackError, Result, require};
use crate::snapshot::Snapshot;
use crate::stepper::Stepper;
use crate::threads::Interrupt;

/// A swarm after a whole step.
#[non_exhaustive]
pub struct Moment<'a> {
    /// The walkers, the steps taken, the best point and the history.
    pub snapshot: &'a Snapshot,
    /// As [`crate::Swarm::last_reward`] gives it.
    pub reward: &'a [f64],
    /// As [`crate::Swarm::last_fitness`] gives it.
    pub fitness: &'a [f64],
}

/// Follows a single swarm through its run.
pub trait Follower {
    /// The swarm has taken a step, or has had one undone. The observer has not seen it yet.
    fn moved(&mut self, moment: Moment);

    /// Whether to stop after a step that has been observed. An error ends the run as a failure.
    fn stops(&mut self) -> Result<bool, CallbackError>;

    /// Whether its answers may take longer than the step of a small swarm.
    fn may_be_slow(&self) -> bool;
}

/// A part of a single swarm's run, which [`crate::Swarm::run_leg`] takes.
pub struct Leg<'a> {
    /// The whole run.
    pub plan: &'a Plan,
    /// When to pause. Without one, the run takes no further step, and stops with its last state.
    pub budget: Option<Budget>,
    /// The step after which it pauses in any case.
    pub until: u64,
    /// Whether an earlier leg has kept the present state.
    pub is_kept: bool,
    /// Who hears of each step.
    pub follower: &'a mut dyn Follower,
}

impl Leg<'_> {
    /// Keeps `now` up with the cohort, which is one swarm.
    pub(crate) fn run(
        self,
        stepper: &mut Stepper,
        cohort: &mut Cohort,
        now: &mut Snapshot,
        interrupt: Interrupt,
    ) -> Result<Batch> {
        let Self { plan, budget, until, is_kept, follower } = self;
        let (taken, d) = (now.steps_taken, stepper.config.d);
        require!(plan.every >= 1, "every must be at least 1, got 0");
        require!(plan.first <= taken, "the plan begins after the {taken} steps that were taken");
        let log = &mut Log::default();
        log.open(0..1, taken);
        let caller = &mut Alone { budget, began: Instant::now(), now, follower };
        let members = vec![0];
        let mut driver = Driver { plan, stepper, cohort, members, log, caller, interrupt, is_kept };
        match budget.map(|_| driver.run(until)) {
            Some(Ok(())) => {}
            Some(Err(error)) => driver.break_off(Ending::Failed(error)),
            None => driver.break_off(Ending::Stopped),
        }
        let mut batch = Batch::default();
        log.flush(&mut batch, d);
        Ok(batch)
    }
}

struct Alone<'a> {
    budget: Option<Budget>,
    began: Instant,
    now: &'a mut Snapshot,
    follower: &'a mut dyn Follower,
}

impl Caller for Alone<'_> {
    fn moved(&mut self, stepper: &Stepper, cohort: &Cohort) {
        cohort.update(self.now);
        let (reward, fitness) = (&stepper.readings.reward.values, &stepper.stages.fitness.values);
        self.follower.moved(Moment { snapshot: self.now, reward, fitness });
    }

    fn stops(&mut self) -> Result<bool, CallbackError> {
        self.follower.stops()
    }

    fn pauses(&mut self, kept_states: usize, reads_clock: bool) -> bool {
        let reads_clock = reads_clock || self.follower.may_be_slow();
        self.budget.is_none_or(|budget| budget.is_spent(self.began, kept_states, reads_clock))
    }
}
