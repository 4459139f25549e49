//! The driver of replicas. Its batches become named arrays.

use std::sync::Arc;
use std::time::Duration;

use euclidean_gas::ensemble::{self, Batch, Budget, Ending, Job, Level, Stretch};
use euclidean_gas::{Error, Start};
use itertools::izip;
use numpy::PyArray1;
use pyo3::exceptions::{PyIndexError, PyKeyboardInterrupt, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::convert::{self, array, exception, flat};
use crate::model::{Config, Landscape, Schedule};
use crate::signals::interruptible;
use crate::snapshot::{read_snapshot, write_snapshot};
use crate::trace::StepTrace;

/// The names of the codes in a batch's `status`.
pub const STATUSES: [&str; 4] = ["completed", "extinct", "failed", "unfinished"];

/// Replicas of `n` walkers, all with the same dimension.
#[derive(FromPyObject)]
pub struct Jobs<'py> {
    /// The arguments of each point that `point` names.
    configs: Vec<PyRef<'py, Config>>,
    landscapes: Vec<PyRef<'py, Landscape>>,
    n: usize,
    /// For each job an index into `configs` and `landscapes`.
    point: Bound<'py, PyAny>,
    seeds: Vec<u128>,
    /// For each job an index into `snapshots`, or -1 for the uniform start.
    start: Bound<'py, PyAny>,
    snapshots: Vec<Bound<'py, PyAny>>,
    /// Whether the walkers of a start that are outside the domain die.
    confined: bool,
}

#[derive(FromPyObject)]
pub struct Limits<'py> {
    steps: u64,
    record: String,
    every: u64,
    schedule: Option<PyRef<'py, Schedule>>,
    threads: Option<usize>,
    seconds: f64,
    states: usize,
}

/// Runs jobs within a budget. Returns the `batches`, how many jobs were `begun`, and the exception
/// of any `interruption`.
#[pyfunction]
pub fn run_replicas<'py>(
    py: Python<'py>,
    jobs: Jobs<'py>,
    limits: Limits<'py>,
) -> PyResult<Bound<'py, PyDict>> {
    let points = izip!(&jobs.configs, &jobs.landscapes).map(|(c, l)| (c.0.clone(), l.0.clone()));
    let mut ensemble = ensemble::Ensemble::new(points.collect(), limits.steps);
    ensemble.level = match limits.record.as_str() {
        "summary" => Level::Summary,
        "states" => Level::States,
        "full" => Level::Full,
        other => return Err(PyValueError::new_err(format!("no recording level {other:?}"))),
    };
    ensemble.every = limits.every;
    ensemble.schedule = limits.schedule.map(|schedule| schedule.0.clone());
    ensemble.threads = limits.threads;
    let d = ensemble.points.first().ok_or_else(|| PyValueError::new_err("no point"))?.0.d;
    let time = Duration::try_from_secs_f64(limits.seconds).unwrap_or(Duration::MAX);
    let (budget, list) = (Budget { time, states: limits.states }, read_jobs(&jobs)?);
    let progress =
        interruptible(py, |interrupt| ensemble.run(&list, budget, &is_ctrl_c, interrupt))?;

    let batches = progress.batches.into_iter().map(|batch| write_batch(py, batch, jobs.n, d));
    let fields = PyDict::new(py);
    fields.set_item("batches", batches.collect::<PyResult<Vec<_>>>()?)?;
    fields.set_item("begun", progress.begun)?;
    fields
        .set_item("interruption", progress.interruption.map(|e| exception(Error::Callback(e))))?;
    Ok(fields)
}

fn is_ctrl_c(error: &Error) -> bool {
    let Error::Callback(cause) = error else { return false };
    let is_it =
        |raised: &PyErr| Python::attach(|py| raised.is_instance_of::<PyKeyboardInterrupt>(py));
    cause.downcast_ref().is_some_and(is_it)
}

fn read_jobs(jobs: &Jobs) -> PyResult<Vec<Job>> {
    let starts = jobs.snapshots.iter().map(|snapshot| {
        let snapshot = read_snapshot(snapshot)?;
        Ok(match (snapshot.steps_taken, jobs.confined) {
            (0, true) => Start::Confined(snapshot),
            (0, false) => Start::At(snapshot),
            _ => Start::Paused(snapshot),
        })
    });
    let starts = starts.collect::<PyResult<Vec<_>>>()?;
    let each = izip!(flat::<i64>(&jobs.point)?, &jobs.seeds, flat::<i64>(&jobs.start)?);
    each.map(|(point, &seed, start)| {
        let start = match usize::try_from(start) {
            Ok(start) => starts.get(start).ok_or_else(|| PyIndexError::new_err(start))?.clone(),
            Err(_) => Start::Uniform(jobs.n),
        };
        Ok(Job { point: point as usize, seed, start })
    })
    .collect()
}

fn write_batch(py: Python, batch: Batch, n: usize, d: usize) -> PyResult<Bound<PyDict>> {
    let Batch { stretches, summaries, kept_steps, kept, traces, .. } = batch;
    let fields = PyDict::new(py);
    let put = |name: &str, field: fn(&Stretch) -> i64| {
        fields.set_item(name, PyArray1::from_iter(py, stretches.iter().map(field)))
    };
    put("job", |stretch| stretch.job as i64)?;
    put("first", |stretch| stretch.first as i64)?;
    put("last", |stretch| stretch.last as i64)?;
    put("state_count", |stretch| stretch.states as i64)?;
    put("best_step", |stretch| stretch.best.as_ref().map_or(0, |best| best.step as i64))?;
    let status = stretches.iter().map(|stretch| match stretch.ending {
        Ending::Completed => 0i8,
        Ending::Extinct => 1,
        Ending::Failed(_) => 2,
        _ => 3,
    });
    fields.set_item("status", PyArray1::from_iter(py, status))?;
    let bests = || stretches.iter().map(|stretch| stretch.best.as_deref());
    let values = bests().map(|best| best.map_or(f64::NAN, |best| best.value));
    fields.set_item("best_value", PyArray1::from_iter(py, values))?;
    let points = bests().flat_map(|best| (0..d).map(move |k| best.map_or(f64::NAN, |b| b.x[k])));
    fields.set_item("best_x", array(py, points.collect(), &[stretches.len(), d])?)?;
    fields.set_item("summary", convert::summaries(py, summaries, d)?)?;

    let (states, count) = (PyDict::new(py), kept_steps.len());
    states
        .set_item("steps", PyArray1::from_iter(py, kept_steps.iter().map(|&step| step as i64)))?;
    states.set_item("x", array(py, kept.x, &[count, n, d])?)?;
    states.set_item("v", array(py, kept.v, &[count, n, d])?)?;
    states.set_item("alive", array(py, kept.alive, &[count, n])?)?;
    fields.set_item("states", states)?;

    // Few stretches have these, so they are keyed by the stretch's position in the batch.
    let [snapshots, errors, steps] = [(); 3].map(|()| PyDict::new(py));
    let mut traces = traces.into_iter().map(|trace| {
        let step = trace.summary.as_ref().map_or(0, |summary| summary.step);
        StepTrace { trace: Arc::new(trace), step }
    });
    for (position, stretch) in stretches.into_iter().enumerate() {
        if stretch.traces > 0 {
            steps.set_item(position, Vec::from_iter(traces.by_ref().take(stretch.traces)))?;
        }
        if let Some(snapshot) = &stretch.snapshot {
            snapshots.set_item(position, write_snapshot(py, snapshot)?)?;
        }
        if let Ending::Failed(error) = stretch.ending {
            errors.set_item(position, exception(error).into_value(py))?;
        }
    }
    fields.set_item("traces", steps)?;
    fields.set_item("snapshots", snapshots)?;
    fields.set_item("errors", errors)?;
    Ok(fields)
}
