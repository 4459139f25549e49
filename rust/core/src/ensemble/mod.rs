//! Runs many replicas, each with the same bits as if it ran alone.
//!
//! Threads take the replicas in order, a *cohort* at a time: neighbours that are stepped as one array
//! of rows, so that small swarms share their vectors and the calls to users' functions. When a
//! [`Budget`] is spent, those under way are paused, so that the caller can report, save and go on.
//! A single swarm's [`Leg`] goes through the same loop, as a cohort of one.

mod batch;
mod desk;
mod driver;
mod faults;
mod leg;
mod log;
mod observer;
mod plan;
mod queue;

use std::sync::Arc;
use std::time::{Duration, Instant};

pub use batch::{Batch, Ending, Stretch};
pub use faults::Interruption;
pub use leg::{Follower, Leg, Moment};
pub use observer::{Observation, Observer, Sight};
pub use plan::{Level, Plan};

use crate::config::GasConfig;
use crate::error::{CallbackError, Error, Result, require};
use crate::landscape::Landscape;
use crate::schedule::Schedule;
use crate::start::Start;
use crate::threads::Interrupt;

/// What all replicas share.
#[derive(Clone)]
#[non_exhaustive]
pub struct Ensemble {
    /// The parameters and the functions at each point of a sweep.
    pub points: Vec<(GasConfig, Landscape)>,
    /// The step at which a replica is complete.
    pub steps: u64,
    /// What is kept.
    pub level: Level,
    /// The steps between two kept states.
    pub every: u64,
    /// Parameters that change from step to step, as [`crate::Swarm::follow`] takes them.
    pub schedule: Option<Schedule>,
    /// The most threads to use, by default one a core. Results do not depend on it.
    pub threads: Option<usize>,
    /// Measures each replica where its states are kept.
    pub observer: Option<Arc<dyn Observer>>,
    /// The caller's word that in each batched function a row's result depends on that row alone.
    /// Those then get the rows of many replicas in one call.
    pub together: bool,
    /// The most rows that several replicas may have in such a call, or in an observer's sight.
    pub shared_rows: usize,
}

/// One replica to run.
#[derive(Clone, Debug)]
pub struct Job {
    /// Its index in [`Ensemble::points`].
    pub point: usize,
    /// Its seed.
    pub seed: u128,
    /// Where it starts, or was paused.
    pub start: Start,
}

/// When a call to [`Ensemble::run`] returns. It takes a step in any case.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    /// The time to spend.
    pub time: Duration,
    /// The states that each thread may keep.
    pub states: usize,
}

impl Budget {
    fn is_spent(self, began: Instant, states: usize, reads_clock: bool) -> bool {
        states >= self.states.max(1) || (reads_clock && began.elapsed() >= self.time)
    }
}

/// The result of [`Ensemble::run`].
#[derive(Debug)]
#[non_exhaustive]
pub struct Progress {
    /// What the threads ran.
    pub batches: Vec<Batch>,
    /// The number of jobs that were begun. They are the first ones.
    pub begun: usize,
    /// The error of the interrupt or of the observer, or the [`Interruption`], that ended the call.
    pub interruption: Option<CallbackError>,
}

impl Ensemble {
    /// Replicas of so many steps, of which only the summaries are kept.
    pub fn new(points: Vec<(GasConfig, Landscape)>, steps: u64) -> Self {
        Self {
            points,
            steps,
            level: Level::Summary,
            every: 1,
            schedule: None,
            threads: None,
            observer: None,
            together: false,
            shared_rows: 1 << 14,
        }
    }

    /// Runs each job until it has ended. `examples/ensemble.rs` shows how to read the batches.
    pub fn run_to_end(&self, jobs: &[Job]) -> Result<Vec<Batch>> {
        let budget = Budget { time: Duration::MAX, states: usize::MAX };
        Ok(self.run(jobs, budget, &|_| false, &|| Ok(()))?.batches)
    }

    /// Runs jobs until all have ended or the budget is spent. One that fails stops no other, unless
    /// `is_fatal` says so of its error.
    pub fn run(
        &self,
        jobs: &[Job],
        budget: Budget,
        is_fatal: &(dyn Fn(&Error) -> bool + Sync),
        interrupt: Interrupt,
    ) -> Result<Progress> {
        require!(self.every >= 1, "every must be at least 1, got 0");
        require!(jobs.iter().all(|job| job.point < self.points.len()), "a job names no point");
        queue::run(self, jobs, budget, is_fatal, interrupt)
    }
}
