//! Errors, settings and arrays, between Rust and Python.

use euclidean_gas as gas;
use euclidean_gas::ensemble::Interruption;
use numpy::{Element, PyArray1, PyArrayMethods, PyReadonlyArrayDyn};
use pyo3::exceptions::{PyMemoryError, PyRuntimeError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use serde::de::DeserializeOwned;

pub trait OrRaise<T> {
    /// Turns the engine's error into an exception. A callback's own exception passes unchanged.
    fn or_raise(self) -> PyResult<T>;
}

impl<T> OrRaise<T> for gas::Result<T> {
    fn or_raise(self) -> PyResult<T> {
        self.map_err(exception)
    }
}

pub fn exception(error: gas::Error) -> PyErr {
    match error {
        gas::Error::Callback(error) => match error.downcast::<PyErr>() {
            Ok(exception) => *exception,
            Err(error) => match error.downcast::<Interruption>() {
                Ok(interruption) => exception(interruption.0.into()),
                Err(error) => PyRuntimeError::new_err(error.to_string()),
            },
        },
        gas::Error::Memory { .. } => PyMemoryError::new_err(error.to_string()),
        _ => PyValueError::new_err(error.to_string()),
    }
}

/// Reads plain Python values into a serde type. An error names the field.
pub fn settings<T: DeserializeOwned>(fields: &Bound<PyAny>) -> PyResult<T> {
    serde_path_to_error::deserialize(&mut pythonize::Depythonizer::from_object(fields)).map_err(
        |error| {
            let field = error.path().to_string();
            let (py, cause) = (fields.py(), PyErr::from(error.into_inner()));
            let found = fields
                .get_item(&field)
                .map_or_else(|_| String::new(), |value| format!(" = {value:?}"));
            let message = format!("{field}{found}: {}", cause.value(py));
            if cause.is_instance_of::<PyTypeError>(py) {
                PyTypeError::new_err(message)
            } else {
                PyValueError::new_err(message)
            }
        },
    )
}

/// A copy of the C-ordered array under `key`, unless the key is missing or `None`.
pub fn optional<T: Element + Copy>(fields: &Bound<PyDict>, key: &str) -> PyResult<Option<Vec<T>>> {
    let value = fields.get_item(key)?.filter(|value| !value.is_none());
    value.map(|value| flat(&value)).transpose()
}

/// A copy of a C-ordered array.
pub fn flat<T: Element + Copy>(array: &Bound<PyAny>) -> PyResult<Vec<T>> {
    let array = array.extract::<PyReadonlyArrayDyn<T>>()?;
    let values = array.as_slice()?;
    let job = || format!("a copy of {} numbers", values.len());
    gas::require_memory(size_of_val(values) as f64, job).or_raise()?;
    Ok(values.to_vec())
}

/// Hands numbers over to NumPy.
pub fn array<'py, T: Element>(
    py: Python<'py>,
    mut values: Vec<T>,
    shape: &[usize],
) -> PyResult<Bound<'py, PyAny>> {
    values.shrink_to_fit();
    Ok(PyArray1::from_vec(py, values).reshape(shape)?.into_any())
}
