//! The loop of every run: it steps a cohort, keeps and observes its states, and ends its swarms.

use std::mem::replace;
use std::ops::Range;
use std::sync::Arc;

use super::batch::Ending;
use super::faults::Parted;
use super::log::{Kept, Log};
use super::observer::{Observation, Sight};
use super::plan::{Level, Plan};
use crate::cohort::Cohort;
use crate::error::{CallbackError, Error, Result};
use crate::innovations::Innovations;
use crate::stepper::Stepper;
use crate::threads::Interrupt;
use crate::trace::StepTrace;

/// The numbers that steps touch between two readings of the clock.
const WORK_BETWEEN_CLOCKS: usize = 4096;

/// Whoever the driver works for.
pub trait Caller {
    /// The cohort has taken a step, or has had one undone. Its observer has not seen it yet.
    fn moved(&mut self, _stepper: &Stepper, _cohort: &Cohort) {}

    /// Whether to stop after a step that is complete.
    fn stops(&mut self) -> Result<bool, CallbackError> {
        Ok(false)
    }

    /// Whether to pause, now that the log has so many states. The time is looked at only if asked.
    fn pauses(&mut self, kept_states: usize, reads_clock: bool) -> bool;

    /// A replica has failed with this error.
    fn failed(&mut self, _error: &Error) {}
}

pub struct Driver<'a> {
    pub plan: &'a Plan,
    pub stepper: &'a mut Stepper,
    /// The swarms that go on. When the last of them end, it stays as it is.
    pub cohort: &'a mut Cohort,
    /// The member of the log that each of them is, in increasing order.
    pub members: Vec<u32>,
    pub log: &'a mut Log,
    pub caller: &'a mut dyn Caller,
    pub interrupt: Interrupt<'a>,
    /// Whether the present state has been kept already.
    pub is_kept: bool,
}

/// Some swarms by their places in the cohort, and how each ends.
type Endings = Vec<(usize, Ending)>;

impl Driver<'_> {
    /// Takes steps until every swarm has ended or is paused, at the latest after step `until`. An
    /// error is an interruption, which [`Self::pause`] or [`Self::break_off`] must follow.
    pub fn run(&mut self, until: u64) -> Result<()> {
        if !self.is_kept && self.plan.keeps(self.taken()) {
            self.keep(Vec::new())?;
        }
        self.end_extinct()?;
        let (mut work, step_work) = (0, self.step_work());
        while !self.members.is_empty() && self.taken() < until.min(self.plan.last) {
            if work == 0 {
                (self.interrupt)()?;
            }
            self.advance()?;
            let stops = !self.members.is_empty() && self.caller.stops()?;
            self.end_extinct()?;
            if stops {
                return self.end(self.everyone(|| Ending::Stopped));
            }
            work += step_work;
            if work >= WORK_BETWEEN_CLOCKS {
                work = 0;
            }
            if self.caller.pauses(self.log.kept_states(), work == 0) {
                break;
            }
        }
        if self.taken() < self.plan.last {
            self.pause();
        }
        self.end(self.everyone(|| Ending::Completed))
    }

    /// Ends the stretches of all swarms, which can go on later.
    pub fn pause(&mut self) {
        self.close(self.everyone(|| Ending::Paused));
    }

    /// Ends a single swarm where it stands. Its last state is kept, whatever the observer does.
    pub fn break_off(&mut self, ending: Ending) {
        let Some(&member) = self.members.first() else { return };
        if !self.is_kept && self.plan.keeps_anything() {
            let observation = self.observe(self.cohort, &[]);
            let values = observation.ok().filter(|seen| seen.failures.is_empty()).map(|o| o.values);
            self.log.stretches[member as usize].unobserved = values.is_none();
            let kept = self.kept(self.cohort, values.unwrap_or_default(), Vec::new());
            self.log.keep(&[member], kept);
        }
        self.close(vec![(0, ending)]);
    }

    fn taken(&self) -> u64 {
        self.cohort.now.steps_taken
    }

    fn everyone(&self, ending: fn() -> Ending) -> Endings {
        (0..self.members.len()).map(|swarm| (swarm, ending())).collect()
    }

    /// A user's function may be slow on the smallest swarm.
    fn step_work(&self) -> usize {
        let is_brief = self.stepper.is_brief(self.cohort) && self.plan.observer.is_none();
        if is_brief { self.cohort.now.state.x.len() + 64 } else { WORK_BETWEEN_CLOCKS }
    }

    /// Takes a step, and keeps it if the plan does. On an interruption it does neither.
    fn advance(&mut self) -> Result<()> {
        let logged = self.log.summary_owners.len();
        let outcome = self.step_and_keep();
        if outcome.is_err() {
            self.log.summary_owners.truncate(logged);
            self.log.report.summaries.truncate(logged, self.stepper.config.d);
        }
        outcome
    }

    fn step_and_keep(&mut self) -> Result<()> {
        let keeps = self.plan.keeps(self.taken() + 1);
        let may_be_undone = keeps && self.plan.observer.is_some();
        let mut before = may_be_undone.then(|| (self.cohort.clone(), self.stepper.config.clone()));
        let report = &mut self.log.report;
        report.traces = (keeps && self.plan.needs_traces()).then(Vec::new);
        if let Err(error) =
            self.stepper.step(self.cohort, Innovations::NONE, report, self.interrupt)
        {
            let Some(stepped) = self.step_apart(error)? else { return Ok(()) };
            let unstepped = replace(self.cohort, stepped);
            before = before.map(|(_, config)| (unstepped, config));
        }
        self.log.summary_owners.extend_from_slice(&self.members);
        let was_kept = replace(&mut self.is_kept, false);
        self.caller.moved(self.stepper, self.cohort);
        if !keeps {
            return Ok(());
        }
        let traces = self.log.report.traces.take().unwrap_or_default();
        let outcome = self.keep(traces.into_iter().map(Arc::new).collect());
        if let (Err(_), Some((cohort, config))) = (&outcome, before) {
            (*self.cohort, self.is_kept) = (cohort, was_kept);
            self.cohort.is_new = true;
            self.stepper.configure(config);
            self.caller.moved(self.stepper, self.cohort);
        }
        outcome
    }

    /// Ends the swarms whose step fails. Returns the others after their step, if there are any.
    fn step_apart(&mut self, error: Error) -> Result<Option<Cohort>> {
        let Parted { done, failed } =
            Parted::after(error, 0..self.cohort.len(), &mut |swarms: Range<usize>| {
                let (mut part, report) = (self.cohort.select(swarms), &mut self.log.report);
                self.stepper.step(&mut part, Innovations::NONE, report, self.interrupt)?;
                Ok(part)
            })?;
        self.end(
            failed.into_iter().map(|(swarm, error)| (swarm, Ending::Failed(error))).collect(),
        )?;
        Ok((!done.is_empty()).then(|| Cohort::join(done)))
    }

    /// Keeps and observes the present state, and ends the swarms whose observation fails.
    fn keep(&mut self, traces: Vec<Arc<StepTrace>>) -> Result<()> {
        let Observation { values, failures } = self.observe(self.cohort, &traces)?;
        let kept = self.kept(self.cohort, values, traces);
        self.log.keep(&self.members, kept);
        self.is_kept = true;
        let failures = failures.into_iter().map(|(swarm, cause)| {
            self.log.stretches[self.members[swarm] as usize].unobserved = true;
            (swarm, Ending::Failed(Error::Callback(cause)))
        });
        let endings = failures.collect();
        self.close(endings);
        Ok(())
    }

    fn observe(&self, cohort: &Cohort, traces: &[Arc<StepTrace>]) -> Result<Observation> {
        let state = &cohort.now.state;
        let has_subject = !(traces.is_empty() && state.extinct());
        let Some(observer) = self.plan.observer.as_ref().filter(|_| has_subject) else {
            return Ok(Observation::default());
        };
        let sight = Sight { n: cohort.layout.n, state: state.clone(), traces: traces.to_vec() };
        Ok(observer.observe(sight)?)
    }

    fn kept(
        &self,
        cohort: &Cohort,
        observed: Vec<Option<Vec<f64>>>,
        traces: Vec<Arc<StepTrace>>,
    ) -> Kept {
        Kept {
            step: cohort.now.steps_taken,
            state: (self.plan.level > Level::Summary).then(|| cohort.now.state.clone()),
            observed,
            traces: if self.plan.level == Level::Full { traces } else { Vec::new() },
        }
    }

    #[inline]
    fn end_extinct(&mut self) -> Result<()> {
        let extinct = (0..self.members.len()).filter(|&swarm| self.cohort.is_extinct(swarm));
        if extinct.clone().next().is_none() {
            return Ok(());
        }
        self.end(extinct.map(|swarm| (swarm, Ending::Extinct)).collect())
    }

    /// Ends some swarms for good. They keep their last state, even between two kept steps.
    fn end(&mut self, mut endings: Endings) -> Result<()> {
        if endings.is_empty() {
            return Ok(());
        }
        if !self.is_kept && self.plan.keeps_anything() {
            let leaving = self.cohort.select(endings.iter().map(|(swarm, _)| *swarm));
            let members = Vec::from_iter(endings.iter().map(|(swarm, _)| self.members[*swarm]));
            let Observation { values, failures } = self.observe(&leaving, &[])?;
            let kept = self.kept(&leaving, values, Vec::new());
            self.log.keep(&members, kept);
            for (place, cause) in failures {
                self.log.stretches[members[place] as usize].unobserved = true;
                if !matches!(endings[place].1, Ending::Failed(_)) {
                    endings[place].1 = Ending::Failed(Error::Callback(cause));
                }
            }
        }
        self.close(endings);
        Ok(())
    }

    /// Finishes the stretches of some swarms, and takes those out of the cohort.
    fn close(&mut self, endings: Endings) {
        if endings.is_empty() {
            return;
        }
        let mut stays = vec![true; self.members.len()];
        for (swarm, ending) in endings {
            stays[swarm] = false;
            if let Ending::Failed(error) = &ending {
                self.caller.failed(error);
            }
            let stretch = &mut self.log.stretches[self.members[swarm] as usize];
            let can_go_on = !matches!(ending, Ending::Completed | Ending::Extinct);
            stretch.snapshot = can_go_on.then(|| self.cohort.snapshot(swarm));
            stretch.best = self.cohort.best(swarm);
            stretch.last = self.cohort.now.steps_taken;
            stretch.ending = ending;
        }
        let staying = Vec::from_iter((0..stays.len()).filter(|&swarm| stays[swarm]));
        self.members = staying.iter().map(|&swarm| self.members[swarm]).collect();
        if !staying.is_empty() {
            *self.cohort = self.cohort.select(staying);
        }
    }
}
