//! The swarm, which Python may read while it steps.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use euclidean_gas as gas;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::convert::{self, OrRaise, array, flat, optional};
use crate::functions::{Callback, Function};
use crate::raw::view;
use crate::signals::interruptible;
use crate::trace::StepTrace;

/// What the last whole step left.
struct Published {
    snapshot: gas::Snapshot,
    /// A run's summaries and its last trace stay here until Python says that it has them, since
    /// Ctrl-C can discard any value on its way there.
    summaries: Vec<gas::Summary>,
    trace: Option<StepTrace>,
}

#[pyclass(frozen, module = "euclidean_gas._core")]
pub struct Swarm {
    engine: Mutex<gas::Swarm>,
    published: Mutex<Published>,
    pub config: gas::GasConfig,
    pub landscape: gas::Landscape,
}

impl Swarm {
    fn engine(&self) -> PyResult<MutexGuard<'_, gas::Swarm>> {
        self.engine.try_lock().map_err(|_| PyRuntimeError::new_err("the swarm is already stepping"))
    }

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
    /// `start` is a number of walkers, or what `snapshot` returns.
    #[new]
    fn new(
        config: &Bound<PyAny>,
        objective: &Function,
        potential: &Function,
        extra_force: Option<&Bound<PyAny>>,
        start: &Bound<PyAny>,
        seed: u128,
        threads: Option<usize>,
    ) -> PyResult<Self> {
        let config = convert::config(config)?;
        let extra_force =
            extra_force.map(Callback::new).transpose()?.map(|force| Arc::new(force) as _);
        let landscape = gas::Landscape {
            objective: objective.0.clone(),
            potential: potential.0.clone(),
            extra_force,
        };
        let snapshot = match start.cast::<PyDict>() {
            Ok(fields) => read_snapshot(fields)?,
            Err(_) => gas::State::uniform(&config, start.extract()?, seed).or_raise()?.into(),
        };
        let mut engine = gas::Swarm::new(config.clone(), landscape.clone(), snapshot.clone(), seed)
            .or_raise()?;
        if let Some(threads) = threads {
            engine = engine.with_threads(threads).or_raise()?;
        }
        let published = Mutex::new(Published { snapshot, summaries: Vec::new(), trace: None });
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
    fn is_canonical(&self) -> bool {
        self.config.is_canonical() && self.landscape.is_canonical()
    }

    /// `x`, `v` and `alive`.
    fn state<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let state = self.published().snapshot.state.clone();
        write_state(py, &state, self.config.d)
    }

    /// The state with `steps_taken`, `best` and `history`.
    fn snapshot<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let (now, d) = (self.now(), self.config.d);
        let fields = write_state(py, &now.state, d)?;
        fields.set_item("steps_taken", now.steps_taken)?;
        let best = now
            .best
            .map(|best| array(py, best.x.clone(), &[d]).map(|x| (x, best.value, best.step)));
        fields.set_item("best", best.transpose()?)?;
        let history = now.history.iter().map(|frame| {
            let (fields, shape) = (write_state(py, &frame.state, d)?, [frame.state.n()]);
            fields.set_item("reward", view(py, frame, |frame| &frame.reward, &shape)?)?;
            fields.set_item("separation", view(py, frame, |frame| &frame.separation, &shape)?)?;
            Ok(fields)
        });
        fields.set_item("history", history.collect::<PyResult<Vec<_>>>()?)?;
        Ok(fields)
    }

    /// Takes up to `steps` steps, and starts no further one after `seconds` or extinction.
    fn advance(&self, py: Python, steps: u64, seconds: f64) -> PyResult<()> {
        let (engine, start) = (&mut *self.engine()?, Instant::now());
        interruptible(py, |interrupt| {
            for _ in 0..steps {
                let Some(summary) = engine.advance(interrupt)? else { break };
                let mut published = self.published();
                published.snapshot.clone_from(engine.snapshot());
                published.summaries.push(summary);
                if start.elapsed().as_secs_f64() > seconds {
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
        published.snapshot.clone_from(engine.snapshot());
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

    /// The summaries of the steps after step `after`. Forgets those up to it, and its trace.
    fn summaries<'py>(&self, py: Python<'py>, after: u64) -> PyResult<Bound<'py, PyDict>> {
        let mut published = self.published();
        published.summaries.retain(|summary| summary.step > after);
        published.trace.take_if(|trace| trace.step <= after);
        let summaries = published.summaries.clone();
        // Making arrays can run the collector, and with it any code that reads this swarm.
        drop(published);
        convert::summaries(py, &summaries, self.config.d)
    }
}

fn write_state<'py>(
    py: Python<'py>,
    state: &Arc<gas::State>,
    d: usize,
) -> PyResult<Bound<'py, PyDict>> {
    let (fields, n) = (PyDict::new(py), state.n());
    fields.set_item("x", view(py, state, |state| &state.x, &[n, d])?)?;
    fields.set_item("v", view(py, state, |state| &state.v, &[n, d])?)?;
    fields.set_item("alive", view(py, state, |state| &state.alive, &[n])?)?;
    Ok(fields)
}

fn read_state(fields: &Bound<PyAny>) -> PyResult<gas::State> {
    Ok(gas::State {
        x: flat(&fields.get_item("x")?)?,
        v: flat(&fields.get_item("v")?)?,
        alive: flat(&fields.get_item("alive")?)?,
    })
}

fn read_snapshot(fields: &Bound<PyAny>) -> PyResult<gas::Snapshot> {
    let best: Option<(Bound<PyAny>, f64, u64)> = fields.get_item("best")?.extract()?;
    let best =
        best.map(|(x, value, step)| flat(&x).map(|x| Arc::new(gas::Best { x, value, step })));
    let history = fields.get_item("history")?.try_iter()?.map(|frame| {
        let frame = frame?;
        let (reward, separation) =
            (flat(&frame.get_item("reward")?)?, flat(&frame.get_item("separation")?)?);
        Ok(Arc::new(gas::Frame { state: Arc::new(read_state(&frame)?), reward, separation }))
    });
    Ok(gas::Snapshot {
        state: Arc::new(read_state(fields)?),
        steps_taken: fields.get_item("steps_taken")?.extract()?,
        best: best.transpose()?,
        history: history.collect::<PyResult<_>>()?,
    })
}

fn read_innovations(fields: &Bound<PyDict>) -> PyResult<gas::Innovations> {
    Ok(gas::Innovations {
        companion: optional(fields, "companion")?,
        donor: optional(fields, "donor")?,
        donor_frame: optional(fields, "donor_frame")?,
        gate: optional(fields, "gate")?,
        jitter: optional(fields, "jitter")?,
        rotations: optional(fields, "rotations")?,
        thermostat: optional(fields, "thermostat")?,
        diffusion: optional(fields, "diffusion")?,
    })
}
