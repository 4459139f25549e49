//! Shares an ensemble's jobs among threads, in cohorts.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Instant;

use super::desk::Desk;
use super::driver::{Caller, Driver};
use super::faults::Parted;
use super::log::Log;
use super::{Batch, Budget, Ending, Ensemble, Job, Plan, Progress};
use crate::blocks::MOST_SHARED_ROWS;
use crate::cohort::Cohort;
use crate::error::{CallbackError, Error, Result};
use crate::relay::Relay;
use crate::schedule::Schedule;
use crate::start::{Start, place_all};
use crate::step::step_work;
use crate::stepper::Stepper;
use crate::threads::{Interrupt, Workers};

/// The numbers that a step of a cohort touches, if it has a thread to itself. They stay in its cache.
const COHORT_WORK: usize = 6144;
/// A batch with so many steps is finished, since its arrays take a few times their size while they grow.
const STEPS_A_BATCH: usize = 1 << 15;

pub fn run(
    ensemble: &Ensemble,
    jobs: &[Job],
    budget: Budget,
    is_fatal: &(dyn Fn(&Error) -> bool + Sync),
    interrupt: Interrupt,
) -> Result<Progress> {
    let cores = || thread::available_parallelism().map_or(1, usize::from);
    let threads = ensemble.threads.unwrap_or_else(cores).max(1);
    let desk = ensemble.observer.clone().map(|observer| Arc::new(Desk::new(observer)));
    let plan = &Plan {
        first: 0,
        last: ensemble.steps,
        level: ensemble.level,
        every: ensemble.every,
        observer: desk.clone().map(|desk| desk as _),
    };
    let on_any_thread = ensemble.points.iter().all(|(_, landscape)| landscape.is_parallel());
    let runners = if on_any_thread { threads.min(jobs.len()).max(1) } else { 1 };
    let queue = Queue {
        ensemble,
        plan,
        jobs,
        budget,
        is_fatal,
        on_any_thread,
        runners,
        threads_each: threads / runners,
        began: Instant::now(),
        next: 0.into(),
        spent: false.into(),
        interruption: None.into(),
    };
    let (relay, mut workers) = (Relay::new(interrupt), Workers::new(Some(threads), runners));
    let help = || {
        let work = || queue.work(&relay.listen());
        desk.as_ref().map_or_else(work, |desk| desk.as_helper(work))
    };
    let own_part = || {
        let listen = relay.listen();
        let Some(desk) = &desk else { return queue.work(&listen) };
        let serve_and_listen = || {
            desk.serve();
            listen()
        };
        desk.as_caller(|| queue.work(&serve_and_listen), || _ = listen())
    };
    let batches = workers.threads(&|| Ok(())).alongside(help, own_part);
    Ok(Progress {
        batches: batches.into_iter().flatten().collect(),
        begun: queue.next.into_inner().expect("nothing panics under this lock"),
        interruption: relay.take_cause().or(queue.interruption.into_inner().ok().flatten()),
    })
}

/// The jobs of one call, as its threads share them.
struct Queue<'a> {
    ensemble: &'a Ensemble,
    plan: &'a Plan,
    jobs: &'a [Job],
    budget: Budget,
    is_fatal: &'a (dyn Fn(&Error) -> bool + Sync),
    /// Otherwise the calling thread runs every cohort, and the others help with its blocks.
    on_any_thread: bool,
    /// The threads that run cohorts, and the threads that each of them may use.
    runners: usize,
    threads_each: usize,
    began: Instant,
    next: Mutex<usize>,
    spent: AtomicBool,
    interruption: Mutex<Option<CallbackError>>,
}

/// What one thread keeps from one cohort to the next.
#[derive(Default)]
struct Runner {
    finished: Vec<Batch>,
    batch: Batch,
    /// The states in all those batches.
    kept_states: usize,
    log: Log,
    /// The last stepper and its point, for the sake of its working arrays.
    stepper: Option<(usize, Stepper)>,
}

impl Runner {
    fn flush(&mut self, d: usize) {
        self.kept_states += self.log.kept_states();
        self.log.flush(&mut self.batch, d);
        if self.batch.summaries.len() >= STEPS_A_BATCH {
            self.finish_batch();
        }
    }

    fn finish_batch(&mut self) {
        let mut batch = std::mem::take(&mut self.batch);
        if batch.stretches.is_empty() {
            return;
        }
        // These arrays grew by doubling. Copies have no spare room, which shrinking would not free.
        batch.summaries = batch.summaries.clone();
        batch.observed = batch.observed.clone();
        batch.kept = Arc::new((*batch.kept).clone());
        self.finished.push(batch);
    }
}

impl Queue<'_> {
    fn work(&self, interrupt: Interrupt) -> Vec<Batch> {
        let mut runner = Runner::default();
        while let Some(jobs) = self.take_cohort() {
            let (first, d) = (&self.jobs[jobs.start], self.dimension(&jobs));
            runner.log.open(jobs.clone(), first.start.steps_taken());
            if let Err(interruption) = self.run_cohort(&jobs, &mut runner, interrupt) {
                self.interrupt(interruption);
            }
            runner.flush(d);
            self.is_spent(runner.kept_states, true);
        }
        runner.finish_batch();
        runner.finished
    }

    fn dimension(&self, jobs: &Range<usize>) -> usize {
        self.ensemble.points[self.jobs[jobs.start].point].0.d
    }

    /// The next jobs, as far as they can be stepped side by side.
    fn take_cohort(&self) -> Option<Range<usize>> {
        let mut next = self.next.lock().expect("nothing panics under this lock");
        let first = self.jobs.get(*next).filter(|_| !self.spent.load(Relaxed))?;
        let is_alike = |job: &&Job| job.point == first.point && job.start.is_like(&first.start);
        let others = self.jobs[*next + 1..].iter().take(self.cohort_size(first) - 1);
        let jobs = *next..*next + 1 + others.take_while(is_alike).count();
        *next = jobs.end;
        Some(jobs)
    }

    fn cohort_size(&self, job: &Job) -> usize {
        let ((config, landscape), n) = (&self.ensemble.points[job.point], job.start.n());
        if !(1..=MOST_SHARED_ROWS / 2).contains(&n) || config.validate().is_err() {
            return 1;
        }
        let sharing_calls = self.ensemble.shared_rows.min(MOST_SHARED_ROWS) / n;
        let most = if self.on_any_thread && self.plan.observer.is_none() {
            COHORT_WORK / step_work(config, n)
        } else if self.ensemble.together || landscape.is_parallel() {
            sharing_calls
        } else {
            1
        };
        if self.runners == 1 {
            return most.max(1);
        }
        // Equally many cohorts for each thread, so that none waits long for the last.
        let cohorts = self.jobs.len().div_ceil(most.max(1)).next_multiple_of(self.runners);
        self.jobs.len().div_ceil(cohorts)
    }

    /// Takes the log's members to their ends. An error is an interruption, and has paused them.
    fn run_cohort(
        &self,
        jobs: &Range<usize>,
        runner: &mut Runner,
        interrupt: Interrupt,
    ) -> Result<()> {
        let (own, log) = (&self.jobs[jobs.clone()], &mut runner.log);
        let mut caller = Turn { queue: self, earlier_states: runner.kept_states };
        let mut start = |range: Range<usize>| {
            let stepper = self.stepper(own[0].point, &mut runner.stepper)?;
            let starts = own[range].iter().map(|job| (&job.start, job.seed));
            place_all(&Vec::from_iter(starts), &stepper.config, &stepper.domain, interrupt)
        };
        let started = match start(0..own.len()) {
            Ok(cohort) => Parted { done: vec![cohort], failed: Vec::new() },
            Err(error) => Parted::after(error, 0..own.len(), &mut start).inspect_err(|_| {
                // They stand where their jobs did.
                for (stretch, job) in log.stretches.iter_mut().zip(own) {
                    if let Start::Paused(snapshot) = &job.start {
                        stretch.best = snapshot.best.clone();
                        stretch.snapshot = Some(snapshot.clone());
                    }
                }
            })?,
        };
        for (member, error) in started.failed {
            caller.failed(&error);
            log.stretches[member].ending = Ending::Failed(error);
        }
        let Some((_, stepper)) = runner.stepper.as_mut().filter(|_| !started.done.is_empty())
        else {
            return Ok(());
        };
        let has_started = |&k: &u32| matches!(log.stretches[k as usize].ending, Ending::Paused);
        let members = (0..own.len() as u32).filter(has_started).collect();
        let cohort = &mut Cohort::join(started.done);
        let taken = cohort.now.steps_taken;
        let is_kept = taken > 0 && self.plan.keeps(taken);
        let (plan, caller) = (self.plan, &mut caller);
        let mut driver = Driver { plan, stepper, cohort, members, log, caller, interrupt, is_kept };
        let outcome = driver.run(plan.last).inspect_err(|_| driver.pause());
        if self.ensemble.schedule.as_ref().is_some_and(Schedule::moves_walls) {
            runner.stepper = None;
        }
        outcome
    }

    /// A stepper for a point. The last one serves again if it is that point's.
    fn stepper<'s>(
        &self,
        point: usize,
        last: &'s mut Option<(usize, Stepper)>,
    ) -> Result<&'s Stepper> {
        let stepper = match last.take().filter(|(own, _)| *own == point) {
            Some((_, stepper)) => stepper,
            None => {
                let (config, landscape) = self.ensemble.points[point].clone();
                let mut stepper = Stepper::new(config, landscape)?;
                stepper.schedule = self.ensemble.schedule.clone();
                stepper.workers = Workers::new(Some(self.threads_each), 1);
                stepper
            }
        };
        Ok(&last.insert((point, stepper)).1)
    }

    fn interrupt(&self, error: Error) {
        self.spent.store(true, Relaxed);
        let cause = match error {
            Error::Callback(cause) => cause,
            other => other.into(),
        };
        self.interruption.lock().expect("nothing panics under this lock").get_or_insert(cause);
    }

    /// Whether all threads are to pause, now that one of them has kept so many states.
    fn is_spent(&self, states: usize, reads_clock: bool) -> bool {
        if self.budget.is_spent(self.began, states, reads_clock) {
            self.spent.store(true, Relaxed);
        }
        self.spent.load(Relaxed)
    }
}

/// The queue, as the driver of one cohort knows it.
struct Turn<'a> {
    queue: &'a Queue<'a>,
    /// The states that its thread kept of earlier cohorts.
    earlier_states: usize,
}

impl Caller for Turn<'_> {
    fn pauses(&mut self, kept_states: usize, reads_clock: bool) -> bool {
        self.queue.is_spent(self.earlier_states + kept_states, reads_clock)
    }

    fn failed(&mut self, error: &Error) {
        if (self.queue.is_fatal)(error) {
            self.queue.spent.store(true, Relaxed);
        }
    }
}
