//! Runs many replicas side by side, each with the same bits as if it ran alone.
//!
//! Threads take the replicas in order and run each to its end. When a [`Budget`] is spent, those
//! under way are paused, so that the caller can report, save and go on.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use crate::config::GasConfig;
use crate::draws::Innovations;
use crate::error::{CallbackError, Error, Result, require};
use crate::landscape::Landscape;
use crate::relay::{Interrupted, Relay};
use crate::schedule::Schedule;
use crate::snapshot::{Best, Snapshot};
use crate::start::Start;
use crate::state::State;
use crate::summary::Summaries;
use crate::swarm::Swarm;
use crate::threads::{Interrupt, Workers};
use crate::trace::StepTrace;

/// The numbers that a thread's steps touch between two readings of the clock.
const WORK_BETWEEN_CLOCKS: usize = 4096;

/// What is kept of each replica.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Level {
    /// A few numbers a step.
    Summary,
    /// Also the walkers at the start, after every `every`-th step, and at the end.
    States,
    /// Also the traces of those steps.
    Full,
}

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
    /// Parameters that change from step to step, as [`Swarm::follow`] takes them.
    pub schedule: Option<Schedule>,
    /// The most threads to use, by default one a core. Results do not depend on it.
    pub threads: Option<usize>,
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

/// How a stretch ended.
#[derive(Debug)]
#[non_exhaustive]
pub enum Ending {
    /// The replica has taken all its steps.
    Completed,
    /// It has died out.
    Extinct,
    /// It can go on from [`Start::Paused`].
    Paused,
    /// Its start or its next step failed.
    Failed(Error),
}

/// Some consecutive steps of one replica.
#[derive(Debug)]
#[non_exhaustive]
pub struct Stretch {
    /// The index of its job.
    pub job: usize,
    /// The steps that the replica had taken before.
    pub first: u64,
    /// The steps that it has taken now.
    pub last: u64,
    /// How many of the batch's states are its own.
    pub states: usize,
    /// How many of the batch's traces are.
    pub traces: usize,
    /// The best point so far.
    pub best: Option<Arc<Best>>,
    /// Where a replica that is paused or has failed stands.
    pub snapshot: Option<Snapshot>,
    /// How it ended.
    pub ending: Ending,
}

/// What one thread ran. The rows of each stretch follow those of the stretch before.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Batch {
    /// The stretches.
    pub stretches: Vec<Stretch>,
    /// A row for each step.
    pub summaries: Summaries,
    /// The step after which each state was kept.
    pub kept_steps: Vec<u64>,
    /// The rows of all kept states.
    pub kept: State,
    /// The recorded steps.
    pub traces: Vec<StepTrace>,
}

/// The result of [`Ensemble::run`].
#[derive(Debug)]
#[non_exhaustive]
pub struct Progress {
    /// What each thread ran.
    pub batches: Vec<Batch>,
    /// The number of jobs that were begun. They are the first ones.
    pub begun: usize,
    /// The interrupt's error, if it ended the call.
    pub interruption: Option<CallbackError>,
}

impl Ensemble {
    /// Replicas of so many steps, of which only the summaries are kept.
    pub fn new(points: Vec<(GasConfig, Landscape)>, steps: u64) -> Self {
        Self { points, steps, level: Level::Summary, every: 1, schedule: None, threads: None }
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
        let cores = || thread::available_parallelism().map_or(1, usize::from);
        let threads = self.threads.unwrap_or_else(cores).max(1);
        let parallel = self.points.iter().all(|(_, landscape)| landscape.is_parallel());
        let runners = if parallel { threads.min(jobs.len()).max(1) } else { 1 };
        let queue = Queue {
            ensemble: self,
            jobs,
            budget,
            threads_each: threads / runners,
            began: Instant::now(),
            next: 0.into(),
            spent: false.into(),
            is_fatal,
        };

        let (relay, mut workers) = (Relay::new(interrupt), Workers::new(Some(threads), runners));
        let batches =
            workers.threads(&|| Ok(())).map(0..runners, |_| Ok(queue.work(&relay.listen())))?;
        Ok(Progress {
            batches: batches.into_iter().filter(|batch| !batch.stretches.is_empty()).collect(),
            begun: queue.next.into_inner().min(jobs.len()),
            interruption: relay.take_cause(),
        })
    }
}

/// The jobs of one call, as its threads share them.
struct Queue<'a> {
    ensemble: &'a Ensemble,
    jobs: &'a [Job],
    budget: Budget,
    /// The threads that one swarm may use.
    threads_each: usize,
    began: Instant,
    next: AtomicUsize,
    spent: AtomicBool,
    is_fatal: &'a (dyn Fn(&Error) -> bool + Sync),
}

/// What one thread keeps from one replica to the next.
#[derive(Default)]
struct ThreadState {
    batch: Batch,
    /// The last swarm and its point, for the sake of its working arrays.
    swarm: Option<(usize, Swarm)>,
    /// The work since the clock was read.
    work: usize,
}

impl Queue<'_> {
    fn work(&self, interrupt: Interrupt) -> Batch {
        let mut local = ThreadState::default();
        while !self.spent.load(Relaxed) {
            let index = self.next.fetch_add(1, Relaxed);
            if index >= self.jobs.len() {
                break;
            }
            let stretch = self.run_job(index, &mut local, interrupt);
            local.batch.stretches.push(stretch);
        }
        // These arrays grew by doubling. Copies have no spare room, which shrinking would not free.
        let batch = local.batch;
        Batch { summaries: batch.summaries.clone(), kept: batch.kept.clone(), ..batch }
    }

    fn run_job(&self, index: usize, local: &mut ThreadState, interrupt: Interrupt) -> Stretch {
        let job = &self.jobs[index];
        let (states, traces) = (local.batch.kept_steps.len(), local.batch.traces.len());
        let (mut first, mut now) = (0, None);
        let outcome = self.start(job, local.swarm.take(), interrupt).and_then(|mut swarm| {
            first = swarm.snapshot().steps_taken;
            let outcome = self.step_on(&mut swarm, local, interrupt);
            now = Some(swarm.snapshot().clone());
            local.swarm = Some((job.point, swarm));
            outcome
        });
        let ending = outcome.unwrap_or_else(|error| {
            let interrupted = matches!(&error, Error::Callback(cause) if cause.is::<Interrupted>());
            if interrupted || (self.is_fatal)(&error) {
                self.spent.store(true, Relaxed);
            }
            if interrupted { Ending::Paused } else { Ending::Failed(error) }
        });
        if let (Ending::Extinct | Ending::Failed(_), Some(now)) = (&ending, &now)
            && !self.keeps(now.steps_taken)
        {
            self.keep(now, &mut local.batch);
        }
        Stretch {
            job: index,
            first,
            last: now.as_ref().map_or(0, |now| now.steps_taken),
            states: local.batch.kept_steps.len() - states,
            traces: local.batch.traces.len() - traces,
            best: now.as_ref().and_then(|now| now.best.clone()),
            snapshot: now.filter(|_| matches!(ending, Ending::Paused | Ending::Failed(_))),
            ending,
        }
    }

    fn start(
        &self,
        job: &Job,
        last: Option<(usize, Swarm)>,
        interrupt: Interrupt,
    ) -> Result<Swarm> {
        let Ensemble { points, schedule, .. } = self.ensemble;
        let same_walls = !schedule.as_ref().is_some_and(Schedule::moves_walls);
        if let Some((_, swarm)) = last.filter(|(point, _)| *point == job.point && same_walls) {
            return swarm.restart(job.start.clone(), job.seed, interrupt);
        }
        let (config, landscape) = points[job.point].clone();
        let mut swarm = Swarm::start(config, landscape, job.start.clone(), job.seed, interrupt)?;
        swarm.follow(schedule.clone());
        swarm.with_threads(self.threads_each)
    }

    fn step_on(
        &self,
        swarm: &mut Swarm,
        local: &mut ThreadState,
        interrupt: Interrupt,
    ) -> Result<Ending> {
        if swarm.snapshot().steps_taken == 0 {
            self.keep(swarm.snapshot(), &mut local.batch);
        }
        // A user's function may be slow on the smallest swarm.
        let work = if swarm.is_brief() { swarm.state().x.len() + 64 } else { WORK_BETWEEN_CLOCKS };
        let first = swarm.snapshot().steps_taken;
        loop {
            let taken = swarm.snapshot().steps_taken;
            if swarm.state().extinct() {
                return Ok(Ending::Extinct);
            }
            if taken >= self.ensemble.steps {
                return Ok(Ending::Completed);
            }
            if taken > first && self.spent.load(Relaxed) {
                return Ok(Ending::Paused);
            }
            if local.work == 0 {
                interrupt()?;
            }
            let kept = self.keeps(taken + 1);
            if kept && self.ensemble.level == Level::Full {
                let trace = swarm.replay(Innovations::NONE, interrupt)?;
                local.batch.summaries.extend(&trace.summary);
                local.batch.traces.push(trace);
            } else {
                local.batch.summaries.extend(&swarm.advance(interrupt)?);
            }
            if kept {
                self.keep(swarm.snapshot(), &mut local.batch);
            }
            local.work += work;
            if local.work >= WORK_BETWEEN_CLOCKS {
                local.work = 0;
                if self.began.elapsed() >= self.budget.time {
                    self.spent.store(true, Relaxed);
                }
            }
        }
    }

    /// Whether a complete run keeps its state after this many steps.
    fn keeps(&self, taken: u64) -> bool {
        self.ensemble.level > Level::Summary
            && (taken.is_multiple_of(self.ensemble.every) || taken == self.ensemble.steps)
    }

    fn keep(&self, now: &Snapshot, batch: &mut Batch) {
        if self.ensemble.level == Level::Summary {
            return;
        }
        batch.kept_steps.push(now.steps_taken);
        batch.kept.x.extend(&now.state.x);
        batch.kept.v.extend(&now.state.v);
        batch.kept.alive.extend(&now.state.alive);
        if batch.kept_steps.len() >= self.budget.states {
            self.spent.store(true, Relaxed);
        }
    }
}
