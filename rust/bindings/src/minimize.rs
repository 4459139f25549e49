//! The optimizer's ask and tell.

use euclidean_gas::minimize::{self, Progress, STATE_VERSION, Settings};
use numpy::ndarray::ArrayView2;
use numpy::{PyArray1, PyArray2, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::convert::OrRaise;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Fields {
    bounds: Vec<[f64; 2]>,
    x0: Option<Vec<f64>>,
    maxfev: Option<u64>,
    gradient: bool,
    polish: bool,
    seed: u128,
}

impl From<Fields> for Settings {
    fn from(Fields { bounds, x0, maxfev, gradient, polish, seed }: Fields) -> Self {
        let bounds = bounds.into_iter().map(Into::into).collect();
        Self { bounds, x0, maxfev, gradient, polish, seed }
    }
}

/// The best point, its value, and the counts of iterations, values and gradients.
type Reached<X> = (X, f64, u64, u64, u64);

fn invalid(error: impl ToString) -> PyErr {
    PyValueError::new_err(error.to_string())
}

#[pyclass(module = "euclidean_gas._core")]
struct Search(minimize::Search);

#[pymethods]
impl Search {
    #[new]
    fn new(settings: Fields) -> PyResult<Self> {
        minimize::Search::new(&settings.into()).map(Self).or_raise()
    }

    /// A search that goes on from another's `progress` and the `points` that it was asking for.
    #[staticmethod]
    fn resume(settings: Fields, progress: Reached<Vec<f64>>, points: Vec<f64>) -> PyResult<Self> {
        let (x, value, nit, nfev, njev) = progress;
        let progress = Progress { x, value, nit, nfev, njev };
        minimize::Search::resume(&settings.into(), progress, points).map(Self).or_raise()
    }

    #[staticmethod]
    fn from_bytes(state: &[u8]) -> PyResult<Self> {
        postcard::from_bytes(state).map(Self).map_err(invalid)
    }

    fn to_bytes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        Ok(PyBytes::new(py, &postcard::to_stdvec(&self.0).map_err(invalid)?))
    }

    /// A copy of the points whose values are wanted.
    fn ask<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let (points, d) = (self.0.ask(), self.0.variables());
        let rows = ArrayView2::from_shape((points.len() / d, d), points).map_err(invalid)?;
        Ok(PyArray2::from_array(py, &rows))
    }

    fn tell(&mut self, values: Vec<f64>, gradient: Option<PyReadonlyArray1<f64>>) -> PyResult<()> {
        let gradient = gradient.as_ref().map(|gradient| gradient.as_slice()).transpose()?;
        self.0.tell(&values, gradient).or_raise()
    }

    /// The progress, as if the first points asked for had been told these `values`.
    fn progress<'py>(
        &self,
        py: Python<'py>,
        values: Vec<f64>,
    ) -> Reached<Bound<'py, PyArray1<f64>>> {
        let mut progress = self.0.progress().clone();
        progress.count(self.0.ask(), self.0.variables(), &values);
        let Progress { x, value, nit, nfev, njev } = progress;
        (PyArray1::from_vec(py, x), value, nit, nfev, njev)
    }

    #[getter]
    fn needs_gradient(&self) -> bool {
        self.0.needs_gradient()
    }

    #[getter]
    fn ending(&self) -> Option<String> {
        self.0.ending().map(|ending| format!("{ending:?}"))
    }

    #[getter]
    fn nfev(&self) -> u64 {
        self.0.progress().nfev
    }

    #[getter]
    fn budget(&self) -> u64 {
        self.0.budget()
    }
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("SEARCH_VERSION", STATE_VERSION)?;
    module.add_class::<Search>()
}
