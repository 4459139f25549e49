//! What the driver hands over, as a typed record of arrays.

use std::collections::BTreeMap;
use std::sync::Arc;

use euclidean_gas as gas;
use euclidean_gas::ensemble::{self, Ending, Stretch};
use numpy::PyArray1;
use pyo3::exceptions::PyBaseException;
use pyo3::prelude::*;

use crate::convert::{array, exception};
use crate::snapshot::{Snapshot, State};
use crate::trace::StepTrace;

/// The names of the codes in a batch's `status`. A replica that was stopped is unfinished.
pub const STATUSES: [&str; 4] = ["completed", "extinct", "failed", "unfinished"];

/// An array for each figure, with a row for each step.
#[pyclass(frozen, get_all, module = "euclidean_gas._core")]
pub struct Summaries {
    cloned: Py<PyAny>,
    revived: Py<PyAny>,
    components: Py<PyAny>,
    largest_component: Py<PyAny>,
    input_best_objective: Py<PyAny>,
    input_mean_objective: Py<PyAny>,
    output_alive: Py<PyAny>,
    output_position_mean: Py<PyAny>,
    output_position_variance: Py<PyAny>,
    output_kinetic_energy: Py<PyAny>,
}

impl Summaries {
    fn new(py: Python, columns: gas::Summaries, d: usize) -> PyResult<Self> {
        let steps = columns.cloned.len();
        Ok(Self {
            cloned: column(py, columns.cloned),
            revived: column(py, columns.revived),
            components: column(py, columns.components),
            largest_component: column(py, columns.largest_component),
            input_best_objective: column(py, columns.input_best_objective),
            input_mean_objective: column(py, columns.input_mean_objective),
            output_alive: column(py, columns.output_alive),
            output_position_mean: array(py, columns.output_position_mean, &[steps, d])?.unbind(),
            output_position_variance: column(py, columns.output_position_variance),
            output_kinetic_energy: column(py, columns.output_kinetic_energy),
        })
    }
}

/// A step's input, and the reward and the fitness that the functions gave in it.
#[pyclass(frozen, get_all, module = "euclidean_gas._core")]
pub struct Evidence {
    pub before: Py<Snapshot>,
    pub reward: Py<PyAny>,
    pub fitness: Py<PyAny>,
}

/// An [`ensemble::Batch`], with an array for each field of its stretches.
#[pyclass(frozen, get_all, module = "euclidean_gas._core")]
pub struct Batch {
    job: Py<PyAny>,
    first: Py<PyAny>,
    last: Py<PyAny>,
    status: Py<PyAny>,
    unobserved: Py<PyAny>,
    best_step: Py<PyAny>,
    best_value: Py<PyAny>,
    best_x: Py<PyAny>,
    state_count: Py<PyAny>,
    trace_count: Py<PyAny>,
    summary: Py<Summaries>,
    kept_steps: Py<PyAny>,
    walkers: Option<Py<State>>,
    /// Each observable's numbers, in one run.
    observed: Vec<Option<Py<PyAny>>>,
    traces: Vec<Py<StepTrace>>,
    /// Few stretches have these, so they are keyed by the stretch's position.
    snapshots: BTreeMap<usize, Py<Snapshot>>,
    errors: BTreeMap<usize, Py<PyBaseException>>,
    /// Whether a single swarm was told to stop.
    stopped: bool,
    /// That of a single swarm's last step, if it was asked for.
    pub evidence: Option<Py<Evidence>>,
}

impl Batch {
    /// For swarms of `n` walkers in `d` dimensions.
    pub fn new(py: Python, batch: ensemble::Batch, n: usize, d: usize) -> PyResult<Self> {
        let ensemble::Batch { stretches, summaries, kept_steps, kept, observed, traces, .. } =
            batch;
        let counts = |field: fn(&Stretch) -> u64| {
            column(py, stretches.iter().map(|stretch| field(stretch) as i64).collect())
        };
        let bests = || stretches.iter().map(|stretch| stretch.best.as_deref());
        let points =
            bests().flat_map(|best| (0..d).map(move |k| best.map_or(f64::NAN, |b| b.x[k])));
        let walkers = (kept.n() > 0).then(|| State::new(py, &kept, &[kept_steps.len(), n], d));
        let traces = traces.into_iter().map(|trace| Py::new(py, StepTrace::of(Arc::new(trace))));
        let mut batch = Self {
            job: counts(|stretch| stretch.job as u64),
            first: counts(|stretch| stretch.first),
            last: counts(|stretch| stretch.last),
            status: column(py, stretches.iter().map(|stretch| status(&stretch.ending)).collect()),
            unobserved: column(py, stretches.iter().map(|stretch| stretch.unobserved).collect()),
            best_step: counts(|stretch| stretch.best.as_ref().map_or(0, |best| best.step)),
            best_value: column(
                py,
                bests().map(|best| best.map_or(f64::NAN, |b| b.value)).collect(),
            ),
            best_x: array(py, points.collect(), &[stretches.len(), d])?.unbind(),
            state_count: counts(|stretch| stretch.states as u64),
            trace_count: counts(|stretch| stretch.traces as u64),
            summary: Py::new(py, Summaries::new(py, summaries, d)?)?,
            kept_steps: column(py, kept_steps.iter().map(|&step| step as i64).collect()),
            walkers: walkers.map(|state| Py::new(py, state?)).transpose()?,
            observed: observed.into_iter().map(|values| Some(column(py, values?))).collect(),
            traces: traces.collect::<PyResult<_>>()?,
            snapshots: BTreeMap::new(),
            errors: BTreeMap::new(),
            stopped: stretches.iter().any(|stretch| matches!(stretch.ending, Ending::Stopped)),
            evidence: None,
        };
        for (position, stretch) in stretches.into_iter().enumerate() {
            if let Some(snapshot) = stretch.snapshot {
                batch.snapshots.insert(position, Py::new(py, Snapshot(snapshot))?);
            }
            if let Ending::Failed(error) = stretch.ending {
                batch.errors.insert(position, exception(error).into_value(py));
            }
        }
        Ok(batch)
    }
}

/// The index in [`STATUSES`].
fn status(ending: &Ending) -> i8 {
    match ending {
        Ending::Completed => 0,
        Ending::Extinct => 1,
        Ending::Failed(_) => 2,
        _ => 3,
    }
}

pub fn column<T: numpy::Element>(py: Python, mut values: Vec<T>) -> Py<PyAny> {
    values.shrink_to_fit();
    PyArray1::from_vec(py, values).into_any().unbind()
}
