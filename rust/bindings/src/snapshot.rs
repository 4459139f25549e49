//! The walkers and all else that a step changes, as typed records whose arrays share their memory.

use std::sync::Arc;

use euclidean_gas as gas;
use pyo3::prelude::*;
use pyo3::types::PyType;

use crate::convert::{array, flat};
use crate::raw::view;

#[pyclass(frozen, get_all, module = "euclidean_gas._core")]
pub struct State {
    x: Py<PyAny>,
    v: Py<PyAny>,
    alive: Py<PyAny>,
}

impl State {
    /// `rows` is the shape of `alive`, and the other two arrays have one more axis, of length `d`.
    pub fn new(py: Python, state: &Arc<gas::State>, rows: &[usize], d: usize) -> PyResult<Self> {
        let shape = [rows, &[d]].concat();
        Ok(Self {
            x: view(py, state, |state| &state.x, &shape)?.unbind(),
            v: view(py, state, |state| &state.v, &shape)?.unbind(),
            alive: view(py, state, |state| &state.alive, rows)?.unbind(),
        })
    }

    pub fn of_swarm(py: Python, state: &Arc<gas::State>) -> PyResult<Self> {
        Self::new(py, state, &[state.n()], state.x.len() / state.n().max(1))
    }
}

#[pyclass(frozen, get_all, module = "euclidean_gas._core")]
pub struct Frame {
    state: Py<State>,
    reward: Py<PyAny>,
    separation: Py<PyAny>,
}

#[pyclass(frozen, get_all, module = "euclidean_gas._core")]
pub struct Best {
    x: Py<PyAny>,
    value: f64,
    step: u64,
}

/// The engine takes it back as it is, so a paused replica costs Python next to nothing.
#[pyclass(frozen, module = "euclidean_gas._core")]
pub struct Snapshot(pub gas::Snapshot);

#[pymethods]
impl Snapshot {
    /// From objects with the attributes of a state, of a best point and of frames. A frame has the
    /// attributes of its state too.
    #[new]
    fn new(
        state: &Bound<PyAny>,
        steps_taken: u64,
        best: Option<&Bound<PyAny>>,
        history: Vec<Bound<PyAny>>,
    ) -> PyResult<Self> {
        Ok(Self(gas::Snapshot {
            state: read_state(state)?,
            steps_taken,
            best: best.map(read_best).transpose()?,
            history: history.iter().map(read_frame).collect::<PyResult<_>>()?,
        }))
    }

    #[getter]
    fn state(&self, py: Python) -> PyResult<State> {
        State::of_swarm(py, &self.0.state)
    }

    #[getter]
    fn steps_taken(&self) -> u64 {
        self.0.steps_taken
    }

    #[getter]
    fn best(&self, py: Python) -> PyResult<Option<Best>> {
        let Some(best) = &self.0.best else { return Ok(None) };
        let x = array(py, best.x.clone(), &[best.x.len()])?.unbind();
        Ok(Some(Best { x, value: best.value, step: best.step }))
    }

    #[getter]
    fn history(&self, py: Python) -> PyResult<Vec<Frame>> {
        let frames = self.0.history.iter().map(|frame| {
            let shape = [frame.state.n()];
            Ok(Frame {
                state: Py::new(py, State::of_swarm(py, &frame.state)?)?,
                reward: view(py, frame, |frame| &frame.reward, &shape)?.unbind(),
                separation: view(py, frame, |frame| &frame.separation, &shape)?.unbind(),
            })
        });
        frames.collect()
    }

    /// For the way to a worker and back. Nothing that is stored holds these bytes.
    fn __reduce__<'py>(slf: &Bound<'py, Self>) -> PyResult<(Bound<'py, PyAny>, (Vec<u8>,))> {
        let bytes = postcard::to_stdvec(&slf.get().0).map_err(invalid)?;
        Ok((slf.get_type().getattr("from_bytes")?, (bytes,)))
    }

    #[classmethod]
    fn from_bytes(_: &Bound<PyType>, bytes: &[u8]) -> PyResult<Self> {
        postcard::from_bytes(bytes).map(Self).map_err(invalid)
    }
}

fn invalid(error: postcard::Error) -> PyErr {
    pyo3::exceptions::PyValueError::new_err(error.to_string())
}

fn read_state(state: &Bound<PyAny>) -> PyResult<Arc<gas::State>> {
    Ok(Arc::new(gas::State {
        x: flat(&state.getattr("x")?)?,
        v: flat(&state.getattr("v")?)?,
        alive: flat(&state.getattr("alive")?)?,
    }))
}

fn read_frame(frame: &Bound<PyAny>) -> PyResult<Arc<gas::Frame>> {
    Ok(Arc::new(gas::Frame {
        state: read_state(frame)?,
        reward: flat(&frame.getattr("reward")?)?,
        separation: flat(&frame.getattr("separation")?)?,
    }))
}

fn read_best(best: &Bound<PyAny>) -> PyResult<Arc<gas::Best>> {
    Ok(Arc::new(gas::Best {
        x: flat(&best.getattr("x")?)?,
        value: best.getattr("value")?.extract()?,
        step: best.getattr("step")?.extract()?,
    }))
}
