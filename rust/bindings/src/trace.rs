//! A step's trace, field by field, as arrays that share its memory.

use std::sync::Arc;

use euclidean_gas::{self as gas, Column, Plane, Stage};
use pyo3::exceptions::PyKeyError;
use pyo3::prelude::*;

use crate::convert::{OrRaise, array};
use crate::raw::view;
use crate::signals::interruptible;

#[pyclass(frozen, module = "euclidean_gas._core")]
#[derive(Clone)]
pub struct StepTrace {
    pub trace: Arc<gas::StepTrace>,
    #[pyo3(get)]
    pub step: u64,
}

impl StepTrace {
    /// For a trace of a step that was taken.
    pub fn of(trace: Arc<gas::StepTrace>) -> Self {
        Self { step: trace.summary.as_ref().map_or(0, |summary| summary.step), trace }
    }
}

#[pymethods]
impl StepTrace {
    /// A field by its name. Those of a stage are named like `B1.x`.
    fn field<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyAny>> {
        let (trace, n, d) = (&self.trace, self.trace.input.n(), self.trace.d());
        let column = |column| view(py, trace, |trace| trace.column(column), &[n]);
        let plane = |plane| view(py, trace, |trace| trace.plane(plane), &[n, d]);
        let (prefix, suffix) = name.split_once('.').unwrap_or(("", name));
        let stage = Stage::ALL.iter().find(|(_, known)| *known == prefix).map(|(stage, _)| *stage);
        match (stage, suffix) {
            (Some(stage), "x") => view(py, trace, |trace| trace.x(stage), &[n, d]),
            (Some(stage), "v") => view(py, trace, |trace| trace.v(stage), &[n, d]),
            (Some(stage), "alive") => array(py, trace.alive(stage), &[n]),
            (_, "companion") => view(py, trace, |trace| &trace.companion, &[n]),
            (_, "donor") => view(py, trace, |trace| &trace.donor, &[n]),
            (_, "donor_frame") => view(py, trace, |trace| &trace.donor_frame, &[n]),
            (_, "reward") => view(py, trace, |trace| &trace.reward, &[n]),
            (_, "separation") => view(py, trace, |trace| &trace.separation, &[n]),
            (_, "reward_score") => column(Column::RewardScore),
            (_, "diversity_score") => column(Column::DiversityScore),
            (_, "fitness") => view(py, trace, |trace| &trace.fitness, &[n]),
            (_, "accept_probability") => column(Column::AcceptProbability),
            (_, "accepted") => array(py, trace.accepted(), &[n]),
            (_, "component") => array(py, trace.component(), &[n]),
            (_, "death_stage") => view(py, trace, |trace| &trace.death_stage, &[n]),
            (_, "forces") => array(
                py,
                [Plane::FirstForce, Plane::SecondForce].map(|p| trace.plane(p)).concat(),
                &[2, n, d],
            ),
            (_, "gate") => column(Column::Gate),
            (_, "jitter") => plane(Plane::Jitter),
            (_, "thermostat") => plane(Plane::Thermostat),
            (_, "diffusion") => plane(Plane::Diffusion),
            _ => Err(PyKeyError::new_err(name.to_owned())),
        }
    }

    #[getter]
    fn rotation_count(&self) -> usize {
        self.trace.rotation_count()
    }

    /// Builds the matrices from `start` up to `stop`.
    fn rotations<'py>(
        &self,
        py: Python<'py>,
        start: usize,
        stop: usize,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (indices, d) = (start..stop.min(self.rotation_count()), self.trace.d());
        let shape = [indices.len(), d, d];
        gas::require_memory((8 * indices.len() * d * d) as f64, || {
            format!("an array of {} rotations", shape[0])
        })
        .or_raise()?;
        let matrices = interruptible(py, |interrupt| {
            let mut matrices = Vec::with_capacity(indices.len() * d * d);
            for matrix in indices.filter_map(|index| self.trace.rotation(index)) {
                interrupt()?;
                matrices.extend(matrix);
            }
            Ok(matrices)
        })?;
        array(py, matrices, &shape)
    }
}
