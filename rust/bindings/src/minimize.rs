//! The optimizer's ask and tell.

use std::cell::OnceCell;

use euclidean_gas_minimize::{self as minimize, Answers, Ending, STATE_VERSION};
use numpy::ndarray::ArrayView2;
use numpy::{PyArray1, PyArray2, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::convert::{self, OrRaise};

fn invalid(error: impl ToString) -> PyErr {
    PyValueError::new_err(error.to_string())
}

/// The entries of a C-ordered table, or none.
fn entries<'a>(table: &'a Option<PyReadonlyArray2<f64>>) -> PyResult<&'a [f64]> {
    Ok(table.as_ref().map(|table| table.as_slice()).transpose()?.unwrap_or_default())
}

/// Why a search ended.
#[pyclass(module = "euclidean_gas._core", eq, hash, frozen)]
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum SearchEnding {
    Budget,
    Settled,
    Fixed,
    Unbounded,
}

/// The best point and the counts, as in [`minimize::Progress`].
#[pyclass(module = "euclidean_gas._core", frozen, get_all)]
struct SearchProgress {
    x: Py<PyArray1<f64>>,
    value: f64,
    stderr: f64,
    violations: Vec<f64>,
    infeasibility: f64,
    nit: u64,
    nfev: u64,
    njev: u64,
}

/// The best point of a run.
#[pyclass(module = "euclidean_gas._core", frozen, get_all)]
struct SearchMinimum {
    x: Py<PyArray1<f64>>,
    value: f64,
}

/// Evaluated points and their values, best first.
#[pyclass(module = "euclidean_gas._core", frozen, get_all)]
struct SearchPopulation {
    x: Py<PyAny>,
    values: Py<PyArray1<f64>>,
}

#[pyclass(module = "euclidean_gas._core")]
struct Search(minimize::Search);

#[pymethods]
impl Search {
    #[new]
    fn new(settings: &Bound<PyAny>) -> PyResult<Self> {
        minimize::Search::new(&convert::settings(settings)?).map(Self).or_raise()
    }

    /// A search that goes on from another's `progress` and the `points` that it was asking for.
    #[staticmethod]
    fn resume(
        settings: &Bound<PyAny>,
        progress: &Bound<PyAny>,
        points: Vec<f64>,
    ) -> PyResult<Self> {
        let (settings, progress) = (convert::settings(settings)?, convert::settings(progress)?);
        minimize::Search::resume(&settings, progress, points).map(Self).or_raise()
    }

    #[staticmethod]
    fn from_bytes(state: &[u8]) -> PyResult<Self> {
        postcard::from_bytes(state).map(Self).map_err(invalid)
    }

    fn to_bytes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        Ok(PyBytes::new(py, &postcard::to_stdvec(&self.0).map_err(invalid)?))
    }

    /// The progress as plain values, which `resume` takes.
    fn saved_progress<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        Ok(pythonize::pythonize(py, self.0.progress())?)
    }

    /// A copy of the points whose values are wanted.
    fn ask<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let (points, d) = (self.0.ask(), self.0.variables());
        let rows = ArrayView2::from_shape((points.len() / d, d), points).map_err(invalid)?;
        Ok(PyArray2::from_array(py, &rows))
    }

    #[pyo3(signature = (values, constraints=None, gradients=None))]
    fn tell(
        &mut self,
        py: Python,
        values: Vec<f64>,
        constraints: Option<PyReadonlyArray2<f64>>,
        gradients: Option<PyReadonlyArray2<f64>>,
    ) -> PyResult<()> {
        let (constraints, gradients) = (entries(&constraints)?, entries(&gradients)?);
        let answers = Answers { values: &values, constraints, gradients };
        // This keeps the GIL, since most calls take less time than it does to release it.
        let raised = OnceCell::new();
        let interrupted = || {
            if raised.get().is_none()
                && let Err(error) = py.check_signals()
            {
                raised.get_or_init(|| error);
            }
            raised.get().is_some()
        };
        self.0.tell_unless(answers, &interrupted).or_raise()?;
        raised.into_inner().map_or(Ok(()), Err)
    }

    /// The progress, as if the first points asked for had been told these answers.
    #[pyo3(signature = (values=Vec::new(), constraints=None))]
    fn progress(
        &self,
        py: Python,
        values: Vec<f64>,
        constraints: Option<PyReadonlyArray2<f64>>,
    ) -> PyResult<SearchProgress> {
        let answers =
            Answers { values: &values, constraints: entries(&constraints)?, gradients: &[] };
        let minimize::Progress { x, value, stderr, violations, infeasibility, nit, nfev, njev } =
            self.0.progress_with(answers);
        let x = PyArray1::from_vec(py, x).unbind();
        Ok(SearchProgress { x, value, stderr, violations, infeasibility, nit, nfev, njev })
    }

    fn minima(&self, py: Python) -> Vec<SearchMinimum> {
        let convert = |minimum: &minimize::Minimum| SearchMinimum {
            x: PyArray1::from_slice(py, &minimum.x).unbind(),
            value: minimum.value(),
        };
        self.0.minima().iter().map(convert).collect()
    }

    fn keep_population(&mut self, size: usize) {
        self.0.keep_population(size);
    }

    fn population(&self, py: Python) -> PyResult<SearchPopulation> {
        let members = self.0.population();
        let points = members.iter().flat_map(|member| member.x.iter().copied()).collect();
        let x = convert::array(py, points, &[members.len(), self.0.variables()])?.unbind();
        let values = PyArray1::from_iter(py, members.iter().map(|member| member.value())).unbind();
        Ok(SearchPopulation { x, values })
    }

    #[getter]
    fn needs_gradient(&self) -> bool {
        self.0.needs_gradient()
    }

    #[getter]
    fn ending(&self) -> Option<SearchEnding> {
        self.0.ending().map(|ending| match ending {
            Ending::Settled => SearchEnding::Settled,
            Ending::Fixed => SearchEnding::Fixed,
            Ending::Unbounded => SearchEnding::Unbounded,
            _ => SearchEnding::Budget,
        })
    }

    #[getter]
    fn nit(&self) -> u64 {
        self.0.progress().nit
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
    module.add_class::<SearchEnding>()?;
    module.add_class::<SearchMinimum>()?;
    module.add_class::<SearchPopulation>()?;
    module.add_class::<SearchProgress>()?;
    module.add_class::<Search>()
}
