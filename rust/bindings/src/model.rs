//! What a swarm is made from, converted once and then shared.

use std::sync::Arc;

use euclidean_gas as gas;
use numpy::{PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::callback::Callback;
use crate::convert::{OrRaise, array, flat, settings};
use crate::functions::Function;

/// A valid configuration.
#[pyclass(frozen, module = "euclidean_gas._core")]
pub struct Config(pub gas::GasConfig);

#[pymethods]
impl Config {
    #[new]
    fn new(fields: &Bound<PyAny>) -> PyResult<Self> {
        let config: gas::GasConfig = settings(fields)?;
        config.validate().or_raise()?;
        Ok(Self(config))
    }

    /// Every field by name.
    fn fields<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        Ok(pythonize::pythonize(py, &self.0)?)
    }

    fn keeps_bits_of_streams_1(&self, n: usize) -> bool {
        self.0.keeps_bits_of_streams_1(n)
    }
}

#[pyclass(frozen, module = "euclidean_gas._core")]
pub struct Region(Arc<dyn gas::Region>);

#[pymethods]
impl Region {
    /// From a callable, which the caller keeps alive.
    #[new]
    fn new(predicate: &Bound<PyAny>) -> PyResult<Self> {
        Ok(Self(Arc::new(Callback::new(predicate)?)))
    }

    #[staticmethod]
    fn ball(center: &Bound<PyAny>, radius: f64) -> PyResult<Self> {
        Ok(Self(Arc::new(gas::Ball::new(settings(center)?, radius).or_raise()?)))
    }

    #[staticmethod]
    fn polytope(a: Vec<Vec<f64>>, b: Vec<f64>) -> PyResult<Self> {
        Ok(Self(Arc::new(gas::Polytope::new(&a, &b).or_raise()?)))
    }

    /// Whether each row of `x` is inside, with no axis periodic.
    fn contains<'py>(&self, x: PyReadonlyArray2<'py, f64>) -> PyResult<Bound<'py, PyAny>> {
        let (n, d) = (x.shape()[0], x.shape()[1]);
        self.0.check(d).or_raise()?;
        let mut inside = vec![false; n];
        let done = self.0.contains(x.as_slice()?, &vec![f64::INFINITY; d], &mut inside);
        done.map_err(gas::Error::Callback).or_raise()?;
        array(x.py(), inside, &[n])
    }
}

#[pyclass(frozen, module = "euclidean_gas._core")]
pub struct Landscape(pub gas::Landscape);

#[pymethods]
impl Landscape {
    /// The caller keeps the callables alive.
    #[new]
    fn new(
        objective: &Function,
        potential: &Function,
        extra_force: Option<&Bound<PyAny>>,
        valid: Option<&Region>,
        fitness: Option<&Bound<PyAny>>,
    ) -> PyResult<Self> {
        let callback = |callable: Option<_>| callable.map(Callback::new).transpose();
        let mut landscape = gas::Landscape::new(objective.0.clone(), potential.0.clone());
        landscape.extra_force = callback(extra_force)?.map(|force| Arc::new(force) as _);
        landscape.valid = valid.map(|region| region.0.clone());
        landscape.fitness = callback(fitness)?.map(|rule| Arc::new(rule) as _);
        Ok(Self(landscape))
    }
}

#[pyclass(frozen, module = "euclidean_gas._core")]
pub struct Schedule(pub gas::Schedule);

#[pymethods]
impl Schedule {
    #[new]
    fn new(first: u64, steps: u64, columns: &Bound<PyDict>) -> PyResult<Self> {
        let columns = columns.iter().map(|(name, values)| Ok((name.extract()?, flat(&values)?)));
        gas::Schedule::new(first, steps, columns.collect::<PyResult<_>>()?).map(Self).or_raise()
    }

    fn validate(&self, config: &Config) -> PyResult<()> {
        self.0.validate(&config.0).or_raise()
    }
}
