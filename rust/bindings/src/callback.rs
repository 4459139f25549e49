//! Python functions in the roles that the engine has for them.

use euclidean_gas::ensemble::Interruption;
use euclidean_gas::{CallbackError, ExtraForce, FitnessRule, Region};
use numpy::{Element, PyArray1, PyArrayMethods, PyReadonlyArrayDyn, PyUntypedArrayMethods};
use pyo3::exceptions::{PyKeyboardInterrupt, PyReferenceError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyTuple, PyWeakrefReference};

pyo3::create_exception!(
    euclidean_gas._core,
    CoupledRowsError,
    PyValueError,
    "A function that must work row by row does not."
);

pub type Done = Result<(), CallbackError>;

/// A Python callable from arrays to a C-ordered array.
///
/// The reference is weak, and the Python layer holds the strong one. The collector can then free a
/// swarm whose callback refers back to it.
pub struct Callback(Py<PyWeakrefReference>);

impl Callback {
    pub fn new(callable: &Bound<PyAny>) -> PyResult<Self> {
        Ok(Self(PyWeakrefReference::new(callable)?.unbind()))
    }

    /// The callable gets copies in this shape, which it may change or keep.
    pub fn call<T: Element + Copy>(
        &self,
        arguments: &[&[f64]],
        shape: &[usize],
        out: &mut [T],
    ) -> Done {
        Python::attach(|py| {
            let gone = || PyReferenceError::new_err("the callback is gone");
            let callable = self.0.bind(py).upgrade().ok_or_else(gone)?;
            let copy = |values: &&[f64]| PyArray1::from_slice(py, values).reshape(shape);
            let copies = arguments.iter().map(copy).collect::<PyResult<Vec<_>>>()?;
            let result = callable.call1(PyTuple::new(py, copies)?)?;
            let result = result.extract::<PyReadonlyArrayDyn<T>>()?;
            if result.len() != out.len() {
                return Err(PyValueError::new_err("a callback's result has the wrong size"));
            }
            out.copy_from_slice(result.as_slice()?);
            Ok(())
        })
        .map_err(for_engine)
    }
}

/// Ctrl-C and the refusal of a function are no fault of the replicas whose rows it had.
fn for_engine(error: PyErr) -> CallbackError {
    let concerns_all = Python::attach(|py| {
        error.is_instance_of::<PyKeyboardInterrupt>(py)
            || error.is_instance_of::<CoupledRowsError>(py)
    });
    if concerns_all { Interruption(error.into()).into() } else { error.into() }
}

impl ExtraForce for Callback {
    fn accelerations(&self, x: &[f64], v: &[f64], d: usize, out: &mut [f64]) -> Done {
        self.call(&[x, v], &[x.len() / d, d], out)
    }
}

impl Region for Callback {
    fn contains(&self, x: &[f64], periods: &[f64], out: &mut [bool]) -> Done {
        self.call(&[x], &[out.len(), periods.len()], out)
    }

    fn is_local(&self) -> bool {
        false
    }
}

impl FitnessRule for Callback {
    fn fitness(&self, reward_scores: &[f64], diversity_scores: &[f64], out: &mut [f64]) -> Done {
        self.call(&[reward_scores, diversity_scores], &[out.len()], out)
    }
}
