//! The plan of a run, whose observer is written in Python.

use std::collections::BTreeMap;
use std::sync::Arc;

use euclidean_gas::CallbackError;
use euclidean_gas::ensemble::{self, Level, Observation};
use numpy::PyReadonlyArrayDyn;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyFloat;

use crate::batch::column;
use crate::convert::{array, flat};
use crate::snapshot::State;
use crate::trace::StepTrace;

#[pyclass(frozen, module = "euclidean_gas._core")]
pub struct Plan(pub ensemble::Plan);

#[pymethods]
impl Plan {
    /// `observer` maps a `Sight` to an [`Answer`].
    #[new]
    fn new(
        first: u64,
        last: u64,
        record: &str,
        every: u64,
        observer: Option<Py<PyAny>>,
        needs_traces: bool,
    ) -> PyResult<Self> {
        let mut plan = ensemble::Plan::new(first, last);
        plan.level = match record {
            "summary" => Level::Summary,
            "states" => Level::States,
            "full" => Level::Full,
            other => return Err(PyValueError::new_err(format!("no recording level {other:?}"))),
        };
        plan.every = every;
        plan.observer = observer.map(|function| Arc::new(Observer { function, needs_traces }) as _);
        Ok(Self(plan))
    }
}

/// Some swarms after the same step.
#[pyclass(frozen, module = "euclidean_gas._core")]
pub struct Sight(ensemble::Sight);

#[pymethods]
impl Sight {
    /// Their walkers, with an axis for the swarms.
    #[getter]
    fn walkers(&self, py: Python) -> PyResult<State> {
        State::new(py, &self.0.state, &[self.0.swarms(), self.0.n], self.0.d())
    }

    /// The places of the swarms that are extinct.
    #[getter]
    fn extinct(&self) -> Vec<usize> {
        self.0.extinct().collect()
    }

    #[getter]
    fn size(&self) -> (usize, usize, usize) {
        (self.0.swarms(), self.0.n, self.0.d())
    }

    #[getter]
    fn traces(&self) -> Vec<StepTrace> {
        self.0.traces.iter().cloned().map(StepTrace::of).collect()
    }

    /// Copies of x and v of some swarms, in which an alive row stands in for each dead one. There
    /// are none if all those swarms are extinct.
    fn rows<'py>(
        &self,
        py: Python<'py>,
        start: usize,
        stop: usize,
    ) -> PyResult<Option<[Bound<'py, PyAny>; 2]>> {
        let Some([x, v]) = self.0.rows(self.swarms(start, stop)?) else { return Ok(None) };
        let shape = [x.len() / self.0.d(), self.0.d()];
        Ok(Some([array(py, x, &shape)?, array(py, v, &shape)?]))
    }

    /// The mean over each of those swarms' alive rows of `values`, which has a row for each row.
    fn means(
        &self,
        start: usize,
        stop: usize,
        values: PyReadonlyArrayDyn<f64>,
    ) -> PyResult<Py<PyAny>> {
        Ok(column(values.py(), self.0.means(self.swarms(start, stop)?, values.as_slice()?)))
    }
}

impl Sight {
    fn swarms(&self, start: usize, stop: usize) -> PyResult<std::ops::Range<usize>> {
        let is_in_sight = start < stop && stop <= self.0.swarms();
        is_in_sight.then_some(start..stop).ok_or_else(|| PyValueError::new_err("no such swarms"))
    }
}

#[derive(FromPyObject)]
struct Answer<'py> {
    /// For each observable, its parts in the order of the swarms. Each is a number, an array with
    /// the numbers of one or more swarms, or `None` for a swarm that has no value.
    values: Vec<Vec<Bound<'py, PyAny>>>,
    /// How many numbers each observable has for a swarm, if that is known.
    widths: Vec<Option<usize>>,
    failures: BTreeMap<usize, Bound<'py, PyAny>>,
}

struct Observer {
    function: Py<PyAny>,
    needs_traces: bool,
}

impl ensemble::Observer for Observer {
    fn needs_traces(&self) -> bool {
        self.needs_traces
    }

    fn observe(&self, sight: ensemble::Sight) -> Result<Observation, CallbackError> {
        let swarms = sight.swarms();
        let observation = Python::attach(|py| -> PyResult<_> {
            let answer: Answer = self.function.bind(py).call1((Sight(sight),))?.extract()?;
            let columns = answer.values.iter().zip(answer.widths);
            let values = columns.map(|(parts, width)| joined(parts, width));
            let mut values: Vec<_> = values.collect::<PyResult<_>>()?;
            // A swarm for which one observable fails has none.
            for column in values.iter_mut().flatten() {
                let width = column.len() / swarms;
                answer.failures.keys().for_each(|k| column[k * width..][..width].fill(f64::NAN));
            }
            let failures = answer.failures.into_iter();
            let failures = failures.map(|(swarm, error)| (swarm, PyErr::from_value(error).into()));
            Ok(Observation { values, failures: failures.collect() })
        });
        Ok(observation?)
    }
}

/// An observable's numbers, unless no swarm has any.
fn joined(parts: &[Bound<PyAny>], width: Option<usize>) -> PyResult<Option<Vec<f64>>> {
    let Some(width) = width.filter(|_| !parts.iter().all(|part| part.is_none())) else {
        return Ok(None);
    };
    let mut values = Vec::with_capacity(parts.len() * width);
    for part in parts {
        if part.is_none() {
            values.resize(values.len() + width, f64::NAN);
        } else if let Ok(number) = part.cast::<PyFloat>() {
            values.push(number.value());
        } else {
            values.append(&mut flat(part)?);
        }
    }
    Ok(Some(values))
}
