//! Takes the steps of a cohort: under a schedule, on threads, and into a second buffer.

use std::mem::replace;
use std::sync::Arc;

use crate::cohort::Cohort;
use crate::config::GasConfig;
use crate::domain::Domain;
use crate::draws::Draws;
use crate::error::{Result, require};
use crate::innovations::Innovations;
use crate::landscape::Landscape;
use crate::memory::require_memory;
use crate::record::Record;
use crate::schedule::Schedule;
use crate::snapshot::Frame;
use crate::stages::Context;
use crate::state::{State, require_step_memory};
use crate::step::{Readings, Stages, step_work};
use crate::summary::{Summaries, Summary};
use crate::threads::{Interrupt, Threads, Workers};
use crate::trace::StepTrace;

/// Up to this many coordinates, no step of the engine's own is long enough to need interrupting.
const BRIEF: usize = 512;

/// Where steps report, with an entry for each swarm. A step that fails adds nothing.
#[derive(Default)]
pub struct Report {
    pub summaries: Summaries,
    /// `None` unless the step is to be recorded in full.
    pub traces: Option<Vec<StepTrace>>,
}

/// The settings of a step, and its working arrays.
pub struct Stepper {
    /// Under a schedule, those of the last step.
    pub config: GasConfig,
    pub landscape: Landscape,
    pub domain: Domain,
    pub schedule: Option<Schedule>,
    pub workers: Workers,
    pub readings: Readings,
    pub stages: Stages,
    has_quick_functions: bool,
    /// The state before the present one. The next step writes over it if nobody else holds it.
    spare: Option<Arc<State>>,
}

impl Stepper {
    pub fn new(config: GasConfig, landscape: Landscape) -> Result<Self> {
        config.validate()?;
        landscape.check(config.d)?;
        Ok(Self {
            domain: Domain::new(&config, landscape.valid.clone()),
            stages: Stages::new(&config, &landscape),
            readings: Readings::default(),
            workers: Workers::new(None, 1),
            schedule: None,
            has_quick_functions: landscape.is_parallel()
                && landscape.seconds_per_row(config.d) == 0.0,
            spare: None,
            config,
            landscape,
        })
    }

    /// Whether a step is sure to be quick: the cohort is small, and its functions are the engine's.
    pub fn is_brief(&self, cohort: &Cohort) -> bool {
        cohort.now.state.x.len() * (cohort.now.history.len() + 1) <= BRIEF
            && self.has_quick_functions
    }

    /// Takes one step of a cohort without an extinct swarm, or leaves it exactly as it was.
    pub fn step(
        &mut self,
        cohort: &mut Cohort,
        given: &Innovations,
        report: &mut Report,
        interrupt: Interrupt,
    ) -> Result<()> {
        if replace(&mut cohort.is_new, false) {
            self.readings.features.forget();
        }
        let Some(schedule) = &self.schedule else {
            return self.take_step(cohort, given, report, interrupt);
        };
        let mut config = self.config.clone();
        schedule.apply(cohort.now.steps_taken + 1, &mut config);
        let unmoved = schedule.moves_walls().then(|| cohort.now.clone());
        if unmoved.is_some() {
            config.validate()?;
        }
        let before = self.configure(config);
        let outcome = match unmoved {
            Some(_) => self.step_within_moved_walls(cohort, given, report, interrupt),
            None => self.take_step(cohort, given, report, interrupt),
        };
        if outcome.is_err() {
            self.configure(before);
            if let Some(unmoved) = unmoved {
                cohort.now = unmoved;
            }
        }
        outcome
    }

    /// Takes up other values of the numbers that the schedule changes, and returns those before.
    pub fn configure(&mut self, config: GasConfig) -> GasConfig {
        let moves_walls = self.schedule.as_ref().is_some_and(Schedule::moves_walls);
        if moves_walls {
            self.domain = Domain::new(&config, self.landscape.valid.clone());
        }
        let metric = |c: &GasConfig| [c.position_radius, c.velocity_radius, c.velocity_weight];
        if moves_walls || metric(&config) != metric(&self.config) {
            self.readings.features.forget();
        }
        self.stages.configure(&config);
        replace(&mut self.config, config)
    }

    /// The walkers that are now outside die first. If none is left, the step draws nothing.
    fn step_within_moved_walls(
        &mut self,
        cohort: &mut Cohort,
        given: &Innovations,
        report: &mut Report,
        interrupt: Interrupt,
    ) -> Result<()> {
        cohort.now.absorb(&self.domain)?;
        if !(0..cohort.len()).any(|swarm| cohort.is_extinct(swarm)) {
            return self.take_step(cohort, given, report, interrupt);
        }
        // The driver takes a cohort that fails apart, until such a swarm stands alone.
        require!(cohort.len() == 1, "a wall has taken the last walkers of one swarm among others");
        cohort.now.steps_taken += 1;
        let summary = Summary::without_walkers(cohort.now.steps_taken, self.config.d);
        report.summaries.extend([&summary]);
        if let Some(traces) = &mut report.traces {
            let mut trace = StepTrace::without_step(&self.config, &cohort.now.state);
            trace.summary = Some(summary);
            traces.push(trace);
        }
        Ok(())
    }

    fn take_step(
        &mut self,
        cohort: &mut Cohort,
        given: &Innovations,
        report: &mut Report,
        interrupt: Interrupt,
    ) -> Result<()> {
        let (layout, d) = (cohort.layout, self.config.d);
        let mut record = Record::default();
        if report.traces.is_some() {
            require_trace_memory(layout.rows(), d)?;
            given.validate(&self.config, &cohort.now)?;
            record = Record::new(layout.rows(), d);
        }
        let mut next = self.second_buffer(layout.rows())?;
        let threads = if self.is_brief(cohort) {
            Threads::SERIAL
        } else {
            self.workers.expect(self.useful_threads(cohort));
            self.workers.threads(interrupt)
        };
        let step = cohort.now.steps_taken + 1;
        let context = &Context {
            config: &self.config,
            domain: &self.domain,
            input: &cohort.now,
            layout,
            draws: Draws::new(layout, &cohort.seeds, step, given),
            threads,
        };
        self.readings.update(context, &*self.landscape.objective)?;
        let output = Arc::make_mut(&mut next);
        self.stages.step(context, &self.landscape, &self.readings, output, &mut record)?;

        let first = report.summaries.len();
        self.stages.summarize(context, &self.readings.reward, &mut report.summaries);
        if let Some(traces) = &mut report.traces {
            traces.extend((0..layout.swarms).map(|swarm| {
                let summary = report.summaries.get(first + swarm, step, d);
                let computed = (&self.readings.reward, &self.stages);
                StepTrace::new(context, swarm, computed, &next, &mut record, summary)
            }));
        }
        self.commit(cohort, next);
        Ok(())
    }

    /// A state of so many rows that nobody else holds.
    fn second_buffer(&mut self, rows: usize) -> Result<Arc<State>> {
        let d = self.config.d;
        let spare = self.spare.take();
        let spare = spare.filter(|state| Arc::strong_count(state) == 1 && state.n() == rows);
        // Others may have taken memory since the swarm was made, or may be keeping its states.
        if self.readings.reward.values.len() < rows {
            require_step_memory(&self.config, rows, 0.0)?;
        } else if spare.is_none() {
            require_memory(State::bytes(rows, d), || format!("a state of {rows} walkers"))?;
        }
        Ok(spare.unwrap_or_else(|| Arc::new(State::zeros(rows, d))))
    }

    /// As many threads as the step has work for. Each needs enough to outweigh the hand-offs.
    fn useful_threads(&self, cohort: &Cohort) -> usize {
        let (config, n) = (&self.config, cohort.layout.n);
        let narrow = config.is_narrow_draw(config.companion_width.min(config.donor_width), n);
        // Narrow draws take from one canonical step to many tens.
        let narrow_work = if narrow { 8 * n * (config.d + 4) } else { 0 };
        let own = 5e-9 * step_work(config, n).max(narrow_work) as f64;
        let seconds = own + n as f64 * self.landscape.seconds_per_row(config.d);
        ((cohort.len() as f64 * seconds / 75e-6) as usize).min(cohort.layout.rows())
    }

    /// Makes a finished step's output the present. Nothing here can fail.
    fn commit(&mut self, cohort: &mut Cohort, next: Arc<State>) {
        let reward = &self.readings.reward;
        let input = replace(&mut cohort.now.state, next);
        cohort.now.steps_taken += 1;
        cohort.note_bests(&input, &reward.measured, cohort.now.steps_taken);
        if self.config.donor_history == 0 {
            self.spare = Some(input);
            return;
        }
        let history = &mut cohort.now.history;
        if history.len() == self.config.donor_history {
            self.spare = history.pop_back().map(|oldest| oldest.state.clone());
        }
        let frame = Frame {
            state: input,
            reward: reward.values.clone(),
            separation: self.stages.companions.separation.clone(),
        };
        history.push_front(Arc::new(frame));
    }
}

pub fn require_trace_memory(n: usize, d: usize) -> Result<()> {
    let needed = n as f64 * StepTrace::bytes_per_row(d);
    require_memory(needed, || format!("the trace of one step of {n} walkers"))
}
