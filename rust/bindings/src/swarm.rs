//! The swarm, which Python may read while it steps.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use euclidean_gas as gas;
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyInt};

use crate::convert::{self, OrRaise, array, optional};
use crate::model::{Config, Landscape, Schedule};
use crate::signals::interruptible;
use crate::snapshot::{read_snapshot, write_best, write_snapshot, write_state};
use crate::trace::StepTrace;

/// A step's input, and what the functions gave in it.
#[derive(Clone)]
struct Evidence {
    before: gas::Snapshot,
    reward: Vec<f64>,
    fitness: Vec<f64>,
}

/// What the last whole step left.
struct Published {
    snapshot: gas::Snapshot,
    /// A run's summaries and its last trace stay here until Python says that it has them, since
    /// Ctrl-C can discard any value on its way there.
    summaries: Vec<gas::Summary>,
    trace: Option<StepTrace>,
    wants_evidence: bool,
    evidence: Option<Evidence>,
}

impl Published {
    fn update(&mut self, engine: &gas::Swarm) {
        let before = std::mem::replace(&mut self.snapshot, engine.snapshot().clone());
        if self.wants_evidence {
            let (reward, fitness) = (engine.last_reward().to_vec(), engine.last_fitness().to_vec());
            self.evidence = Some(Evidence { before, reward, fitness });
        }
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
        let start = match (start.is_instance_of::<PyInt>(), placement) {
            (true, _) => gas::Start::Uniform(start.extract()?),
            (false, "confined") => gas::Start::Confined(read_snapshot(start)?),
            (false, "paused") => gas::Start::Paused(read_snapshot(start)?),
            (false, "at") => gas::Start::At(read_snapshot(start)?),
            (false, other) => return Err(PyValueError::new_err(format!("no placement {other:?}"))),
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
            summaries: Vec::new(),
            trace: None,
            wants_evidence: false,
            evidence: None,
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

    fn state<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let state = self.published().snapshot.state.clone();
        write_state(py, &state)
    }

    fn best<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyDict>>> {
        let best = self.published().snapshot.best.clone();
        best.map(|best| write_best(py, &best)).transpose()
    }

    fn snapshot<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        write_snapshot(py, &self.now())
    }

    /// Sets up a run or ends one, and forgets all that was held for the run before.
    fn prepare(&self, schedule: Option<&Schedule>, wants_evidence: bool) -> PyResult<()> {
        self.engine()?.follow(schedule.map(|schedule| schedule.0.clone()));
        let mut published = self.published();
        (published.summaries, published.trace, published.evidence) = Default::default();
        published.wants_evidence = wants_evidence;
        Ok(())
    }

    /// Takes up to `steps` steps, and starts no further one after `seconds` or extinction.
    fn advance(&self, py: Python, steps: u64, seconds: f64) -> PyResult<()> {
        let (engine, start) = (&mut *self.engine()?, Instant::now());
        let steps_between_clocks = if engine.is_brief() { 16 } else { 1 };
        interruptible(py, |interrupt| {
            for taken in 1..=steps {
                let Some(summary) = engine.advance(interrupt)? else { break };
                let mut published = self.published();
                published.update(engine);
                published.summaries.push(summary);
                if taken % steps_between_clocks == 0 && start.elapsed().as_secs_f64() > seconds {
                    break;
                }
            }
            Ok(())
        })
    }

    /// Takes one recorded step. As part of a run, it is also kept for `summaries` and `trace`.
    fn step(
        &self,
        py: Python,
        innovations: Option<&Bound<PyDict>>,
        in_run: bool,
    ) -> PyResult<StepTrace> {
        let given = innovations.map(read_innovations).transpose()?.unwrap_or_default();
        let engine = &mut *self.engine()?;
        let trace = interruptible(py, |interrupt| engine.replay(&given, interrupt))?;
        let mut published = self.published();
        published.update(engine);
        let trace = StepTrace { trace: Arc::new(trace), step: published.snapshot.steps_taken };
        if in_run {
            published.summaries.extend(trace.trace.summary.clone());
            published.trace = Some(trace.clone());
        }
        Ok(trace)
    }

    /// The last step, if a run recorded it.
    fn trace(&self) -> Option<StepTrace> {
        let published = self.published();
        published.trace.clone().filter(|trace| trace.step == published.snapshot.steps_taken)
    }

    /// The last step's input, rewards and fitness, if the run asked for them.
    fn evidence<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyDict>>> {
        let evidence = self.published().evidence.clone();
        let Some(Evidence { before, reward, fitness }) = evidence else { return Ok(None) };
        let (fields, shape) = (PyDict::new(py), [reward.len()]);
        fields.set_item("before", write_snapshot(py, &before)?)?;
        fields.set_item("reward", array(py, reward, &shape)?)?;
        fields.set_item("fitness", array(py, fitness, &shape)?)?;
        Ok(Some(fields))
    }

    /// The summaries of the steps after step `after`. Forgets those up to it.
    fn summaries<'py>(&self, py: Python<'py>, after: u64) -> PyResult<Bound<'py, PyDict>> {
        let mut columns = gas::Summaries::default();
        let mut published = self.published();
        published.summaries.retain(|summary| summary.step > after);
        columns.extend(&published.summaries);
        drop(published);
        convert::summaries(py, columns, self.config.d)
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
