//! Snapshots between Rust and Python. They are read from objects with the fields' names, and
//! written as the keyword arguments that make such objects.

use std::sync::Arc;

use euclidean_gas as gas;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::convert::{array, flat};
use crate::raw::view;

pub fn write_state<'py>(py: Python<'py>, state: &Arc<gas::State>) -> PyResult<Bound<'py, PyDict>> {
    let (fields, shape) = (PyDict::new(py), [state.n(), state.x.len() / state.n()]);
    fields.set_item("x", view(py, state, |state| &state.x, &shape)?)?;
    fields.set_item("v", view(py, state, |state| &state.v, &shape)?)?;
    fields.set_item("alive", view(py, state, |state| &state.alive, &shape[..1])?)?;
    Ok(fields)
}

pub fn write_best<'py>(py: Python<'py>, best: &gas::Best) -> PyResult<Bound<'py, PyDict>> {
    let fields = PyDict::new(py);
    fields.set_item("x", array(py, best.x.clone(), &[best.x.len()])?)?;
    fields.set_item("value", best.value)?;
    fields.set_item("step", best.step)?;
    Ok(fields)
}

pub fn write_snapshot<'py>(py: Python<'py>, now: &gas::Snapshot) -> PyResult<Bound<'py, PyDict>> {
    let history = now.history.iter().map(|frame| {
        let (fields, shape) = (write_state(py, &frame.state)?, [frame.state.n()]);
        fields.set_item("reward", view(py, frame, |frame| &frame.reward, &shape)?)?;
        fields.set_item("separation", view(py, frame, |frame| &frame.separation, &shape)?)?;
        Ok(fields)
    });
    let fields = PyDict::new(py);
    fields.set_item("state", write_state(py, &now.state)?)?;
    fields.set_item("steps_taken", now.steps_taken)?;
    fields.set_item("best", now.best.as_ref().map(|best| write_best(py, best)).transpose()?)?;
    fields.set_item("history", history.collect::<PyResult<Vec<_>>>()?)?;
    Ok(fields)
}

fn read_state(state: &Bound<PyAny>) -> PyResult<Arc<gas::State>> {
    Ok(Arc::new(gas::State {
        x: flat(&state.getattr("x")?)?,
        v: flat(&state.getattr("v")?)?,
        alive: flat(&state.getattr("alive")?)?,
    }))
}

fn read_best(best: Bound<PyAny>) -> PyResult<Arc<gas::Best>> {
    Ok(Arc::new(gas::Best {
        x: flat(&best.getattr("x")?)?,
        value: best.getattr("value")?.extract()?,
        step: best.getattr("step")?.extract()?,
    }))
}

pub fn read_snapshot(now: &Bound<PyAny>) -> PyResult<gas::Snapshot> {
    let history = now.getattr("history")?.try_iter()?.map(|frame| {
        let frame = frame?;
        Ok(Arc::new(gas::Frame {
            state: read_state(&frame)?,
            reward: flat(&frame.getattr("reward")?)?,
            separation: flat(&frame.getattr("separation")?)?,
        }))
    });
    Ok(gas::Snapshot {
        state: read_state(&now.getattr("state")?)?,
        steps_taken: now.getattr("steps_taken")?.extract()?,
        best: Some(now.getattr("best")?)
            .filter(|best| !best.is_none())
            .map(read_best)
            .transpose()?,
        history: history.collect::<PyResult<_>>()?,
    })
}
