//! The swarm, which Python may read while it steps.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use euclidean_gas as gas;
use euclidean_gas::ensemble::{Follower, Leg, Moment};
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList};

use crate::batch::{Batch, Evidence, column};
use crate::convert::{OrRaise, optional};
use crate::ensemble::Limits;
use crate::model::{Config, Landscape, Schedule};
use crate::observer::Plan;
use crate::signals::interruptible;
use crate::snapshot::{Snapshot, State};
use crate::trace::StepTrace;

/// A step's input, and what the functions gave in it.
#[derive(Clone)]
struct Measured {
    before: gas::Snapshot,
    reward: Vec<f64>,
    fitness: Vec<f64>,
}

/// What the last whole step left.
struct Published {
    snapshot: gas::Snapshot,
    /// The last step whose state the run under way has kept.
    kept: Option<u64>,
    wants_evidence: bool,
    /// Of the last step and of the one before it, since a step can be undone.
    measured: [Option<Measured>; 2],
}

/// Publishes each step of a run, and asks its callback whether to stop.
struct Publisher<'a> {
    swarm: &'a Swarm,
    stops: Option<&'a Py<PyAny>>,
}

impl Follower for Publisher<'_> {
    fn moved(&mut self, moment: Moment) {
        let mut published = self.swarm.published();
        let before = published.wants_evidence.then(|| published.snapshot.clone());
        published.snapshot.catch_up(moment.snapshot);
        if let Some(before) = before {
            let (reward, fitness) = (moment.reward.to_vec(), moment.fitness.to_vec());
            let is_undone = before.steps_taken > moment.snapshot.steps_taken;
            published.measured.swap(0, 1);
            if !is_undone {
                published.measured[0] = Some(Measured { before, reward, fitness });
            }
        }
    }

    fn stops(&mut self) -> Result<bool, gas::CallbackError> {
        let Some(stops) = self.stops else { return Ok(false) };
        Ok(Python::attach(|py| stops.bind(py).call0()?.is_truthy())?)
    }

    fn may_be_slow(&self) -> bool {
        self.stops.is_some()
    }
}

#[pyclass(frozen, module = "euclidean_gas._core")]
pub struct Swarm {
    engine: Mutex<gas::Swarm>,
    published: Mutex<Published>,
    /// The parameters that it was made with, which a schedule may since have changed.
    pub config: gas::GasConfig,
    pub landscape: gas::Landscape,
}

impl Swarm {
    fn engine(&self) -> PyResult<MutexGuard<'_, gas::Swarm>> {
        self.engine.try_lock().map_err(|_| PyRuntimeError::new_err("the swarm is already stepping"))
    }

    /// No array may be made under this lock: that can run the collector, and with it any code that
    /// reads this swarm.
    fn published(&self) -> MutexGuard<'_, Published> {
        self.published.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The swarm after its last whole step.
    pub fn now(&self) -> gas::Snapshot {
        self.published().snapshot.clone()
    }
}

#[pymethods]
impl Swarm {
    /// `start` is a number of walkers or a snapshot. Walkers outside the domain are an error under
    /// the `placement` "at", die under "confined", and are not looked for under "paused".
    #[new]
    fn new(
        config: &Config,
        landscape: &Landscape,
        start: &Bound<PyAny>,
        placement: &str,
        seed: u128,
        threads: Option<usize>,
    ) -> PyResult<Self> {
        let py = start.py();
        let given = start.cast::<Snapshot>().map(|snapshot| snapshot.get().0.clone());
        let start = match (given, placement) {
            (Err(_), _) => gas::Start::Uniform(start.extract()?),
            (Ok(snapshot), "confined") => gas::Start::Confined(snapshot),
            (Ok(snapshot), "paused") => gas::Start::Paused(snapshot),
            (Ok(snapshot), "at") => gas::Start::At(snapshot),
            (_, other) => return Err(PyValueError::new_err(format!("no placement {other:?}"))),
        };
        let (config, landscape) = (config.0.clone(), landscape.0.clone());
        let mut engine = interruptible(py, |interrupt| {
            gas::Swarm::start(config.clone(), landscape.clone(), start, seed, interrupt)
        })?;
        if let Some(threads) = threads {
            engine = engine.with_threads(threads).or_raise()?;
        }
        let published = Mutex::new(Published {
            snapshot: engine.snapshot().clone(),
            kept: None,
            wants_evidence: false,
            measured: [None, None],
        });
        Ok(Self { engine: Mutex::new(engine), published, config, landscape })
    }

    #[getter]
    fn steps_taken(&self) -> u64 {
        self.published().snapshot.steps_taken
    }

    #[getter]
    fn extinct(&self) -> bool {
        self.published().snapshot.state.extinct()
    }

    #[getter]
    fn n(&self) -> usize {
        self.published().snapshot.state.n()
    }

    /// Whether its functions, under this configuration, make the canonical transition.
    fn is_canonical(&self, config: &Config) -> bool {
        config.0.is_canonical() && self.landscape.is_canonical()
    }

    fn state(&self, py: Python) -> PyResult<State> {
        let state = self.published().snapshot.state.clone();
        State::of_swarm(py, &state)
    }

    fn snapshot(&self) -> Snapshot {
        Snapshot(self.now())
    }

    /// Takes one recorded step.
    fn step(&self, py: Python, innovations: Option<&Bound<PyDict>>) -> PyResult<StepTrace> {
        let given = innovations.map(read_innovations).transpose()?.unwrap_or_default();
        let engine = &mut *self.engine()?;
        let trace = interruptible(py, |interrupt| engine.replay(&given, interrupt))?;
        self.published().snapshot.catch_up(engine.snapshot());
        Ok(StepTrace { trace: Arc::new(trace), step: engine.snapshot().steps_taken })
    }

    /// Sets up a run or ends one. `is_kept` says that the run has its present state already.
    fn prepare(
        &self,
        schedule: Option<&Schedule>,
        wants_evidence: bool,
        is_kept: bool,
    ) -> PyResult<()> {
        self.engine()?.follow(schedule.map(|schedule| schedule.0.clone()));
        let mut published = self.published();
        published.kept = is_kept.then_some(published.snapshot.steps_taken);
        published.wants_evidence = wants_evidence;
        published.measured = [None, None];
        Ok(())
    }

    /// Goes on with the run within some limits, or without any stops it where it is. The batch goes
    /// to the end of a list, where it is safe from Ctrl-C.
    fn run_leg(
        &self,
        plan: &Plan,
        limits: Option<Limits>,
        until: u64,
        stops: Option<Py<PyAny>>,
        batches: &Bound<PyList>,
    ) -> PyResult<()> {
        let (py, engine) = (batches.py(), &mut *self.engine()?);
        let is_kept = self.published().kept == Some(engine.snapshot().steps_taken);
        let batch = interruptible(py, |interrupt| {
            let follower = &mut Publisher { swarm: self, stops: stops.as_ref() };
            let budget = limits.map(Into::into);
            engine.run_leg(Leg { plan: &plan.0, budget, until, is_kept, follower }, interrupt)
        })?;
        let measured = {
            let mut published = self.published();
            published.kept = batch.kept_steps.last().copied().or(published.kept);
            published.measured[0].clone()
        };
        let mut batch = Batch::new(py, batch, engine.state().n(), self.config.d)?;
        if let Some(Measured { before, reward, fitness }) = measured {
            let before = Py::new(py, Snapshot(before))?;
            let (reward, fitness) = (column(py, reward), column(py, fitness));
            batch.evidence = Some(Py::new(py, Evidence { before, reward, fitness })?);
        }
        batches.append(batch)
    }
}

fn read_innovations(fields: &Bound<PyDict>) -> PyResult<gas::Innovations> {
    Ok(gas::Innovations {
        companion: optional(fields, "companion")?,
        donor: optional(fields, "donor")?,
        donor_frame: optional(fields, "donor_frame")?,
        gate: optional(fields, "gate")?,
        jitter: optional(fields, "jitter")?,
        jitter_drawn: optional(fields, "jitter_drawn")?,
        rotations: optional(fields, "rotations")?,
        thermostat: optional(fields, "thermostat")?,
        diffusion: optional(fields, "diffusion")?,
    })
}
