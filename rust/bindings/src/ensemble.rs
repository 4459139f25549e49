//! The driver of replicas.

use std::time::Duration;

use euclidean_gas::ensemble::{Budget, Ensemble, Job};
use euclidean_gas::{Error, Start};
use itertools::izip;
use pyo3::exceptions::{PyIndexError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyList;

use crate::batch::Batch;
use crate::convert::{exception, flat};
use crate::model::{Config, Landscape, Schedule};
use crate::observer::Plan;
use crate::signals::interruptible;
use crate::snapshot::Snapshot;

/// Replicas of `n` walkers, all with the same dimension.
#[derive(FromPyObject)]
pub struct Jobs<'py> {
    /// The arguments of each point that `point` names.
    configs: Vec<PyRef<'py, Config>>,
    landscapes: Vec<PyRef<'py, Landscape>>,
    schedule: Option<PyRef<'py, Schedule>>,
    together: bool,
    shared_rows: usize,
    n: usize,
    /// For each job an index into `configs` and `landscapes`.
    point: Bound<'py, PyAny>,
    seeds: Vec<u128>,
    /// For each job an index into `snapshots`, or -1 for the uniform start.
    start: Bound<'py, PyAny>,
    snapshots: Vec<PyRef<'py, Snapshot>>,
    /// Whether the walkers of a start that are outside the domain die.
    confined: bool,
}

/// When a call returns: after so many seconds, or once a thread has kept so many states.
#[derive(FromPyObject)]
pub struct Limits {
    seconds: f64,
    states: usize,
}

impl From<Limits> for Budget {
    fn from(limits: Limits) -> Self {
        let time = Duration::try_from_secs_f64(limits.seconds).unwrap_or(Duration::MAX);
        Self { time, states: limits.states }
    }
}

/// Runs jobs within some limits, and returns how many were begun. The batches go to the end of a
/// list, where they are safe from Ctrl-C, also if an interruption is then raised.
#[pyfunction]
pub fn run_replicas(
    jobs: Jobs,
    plan: &Plan,
    limits: Limits,
    threads: Option<usize>,
    batches: &Bound<PyList>,
) -> PyResult<usize> {
    let (py, plan) = (batches.py(), &plan.0);
    let points = izip!(&jobs.configs, &jobs.landscapes).map(|(c, l)| (c.0.clone(), l.0.clone()));
    let mut ensemble = Ensemble::new(points.collect(), plan.last);
    ensemble.level = plan.level;
    ensemble.every = plan.every;
    ensemble.observer = plan.observer.clone();
    ensemble.schedule = jobs.schedule.as_ref().map(|schedule| schedule.0.clone());
    ensemble.together = jobs.together;
    ensemble.shared_rows = jobs.shared_rows;
    ensemble.threads = threads;
    let d = ensemble.points.first().ok_or_else(|| PyValueError::new_err("no point"))?.0.d;
    let (budget, list) = (limits.into(), read_jobs(&jobs)?);
    let progress =
        interruptible(py, |interrupt| ensemble.run(&list, budget, &|_| false, interrupt))?;
    for batch in progress.batches {
        batches.append(Batch::new(py, batch, jobs.n, d)?)?;
    }
    progress.interruption.map_or(Ok(progress.begun), |cause| Err(exception(Error::Callback(cause))))
}

fn read_jobs(jobs: &Jobs) -> PyResult<Vec<Job>> {
    let each = izip!(flat::<i64>(&jobs.point)?, &jobs.seeds, flat::<i64>(&jobs.start)?);
    each.map(|(point, &seed, start)| {
        let Ok(index) = usize::try_from(start) else {
            return Ok(Job { point: point as usize, seed, start: Start::Uniform(jobs.n) });
        };
        let snapshot = jobs.snapshots.get(index).ok_or_else(|| PyIndexError::new_err(index))?;
        let start = match (snapshot.0.steps_taken, jobs.confined) {
            (0, true) => Start::Confined(snapshot.0.clone()),
            (0, false) => Start::At(snapshot.0.clone()),
            _ => Start::Paused(snapshot.0.clone()),
        };
        Ok(Job { point: point as usize, seed, start })
    })
    .collect()
}
