//! Objectives: native, compiled, or written in Python.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use euclidean_gas::objectives::{self, GaussianMixture, NumericGradient, Quadratic};
use euclidean_gas::{Calls, Objective, PerAxis, Quantity, evaluate_in_box};
use numpy::{PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use serde::Deserialize;

use crate::callback::{Callback, Done};
use crate::convert::{OrRaise, array, settings};
use crate::raw::Compiled;

/// The nanoseconds that a compiled function is assumed to take for a row, until it is timed.
const UNTIMED: u64 = 20_000;

/// A user's value or gradient.
enum Routine {
    Python(Callback, Calls),
    /// With the nanoseconds that a row took in the last call.
    Compiled(Compiled, AtomicU64),
}

impl Routine {
    fn new(routine: &Bound<PyAny>, batched: bool) -> PyResult<Self> {
        Ok(match routine.cast::<PyCapsule>() {
            Ok(capsule) => Self::Compiled(Compiled::new(capsule, batched)?, UNTIMED.into()),
            Err(_) => Self::Python(
                Callback::new(routine)?,
                if batched { Calls::Batched } else { Calls::Serial },
            ),
        })
    }

    fn call(&self, x: &[f64], d: usize, out: &mut [f64], width: usize) -> Done {
        match self {
            Self::Python(callback, _) => callback.call(&[x], &[x.len() / d, d], out),
            Self::Compiled(compiled, pace) => {
                let start = Instant::now();
                compiled.call(x, d, out, width)?;
                pace.store(
                    start.elapsed().as_nanos() as u64 * d as u64 / x.len().max(1) as u64,
                    Relaxed,
                );
                Ok(())
            }
        }
    }
}

struct UserObjective {
    value: Routine,
    gradient: Option<Routine>,
}

impl UserObjective {
    fn routine(&self, quantity: Quantity) -> Option<&Routine> {
        if quantity == Quantity::Value { Some(&self.value) } else { self.gradient.as_ref() }
    }
}

impl Objective for UserObjective {
    fn values(&self, x: &[f64], d: usize, out: &mut [f64]) -> Done {
        self.value.call(x, d, out, 1)
    }

    fn gradients(&self, x: &[f64], d: usize, out: &mut [f64]) -> Done {
        self.gradient.as_ref().ok_or("the objective has no gradient")?.call(x, d, out, d)
    }

    fn calls(&self, quantity: Quantity) -> Calls {
        match self.routine(quantity) {
            Some(Routine::Python(_, calls)) => *calls,
            _ => Calls::Parallel,
        }
    }

    fn seconds_per_row(&self, quantity: Quantity) -> f64 {
        match self.routine(quantity) {
            Some(Routine::Compiled(_, pace)) => 1e-9 * pace.load(Relaxed) as f64,
            _ => 0.0,
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Native {
    Quadratic { center: PerAxis, curvature: PerAxis },
    Flat {},
    DoubleWell {},
    Rastrigin {},
    Ackley {},
    Rosenbrock {},
    StyblinskiTang {},
    GaussianMixture { centers: Vec<Vec<f64>>, widths: Vec<f64>, weights: Vec<f64> },
}

/// An objective as the engine sees it.
#[pyclass(frozen, module = "euclidean_gas._core")]
pub struct Function(pub Arc<dyn Objective>);

#[pymethods]
impl Function {
    /// From callables or capsules, which the caller keeps alive.
    #[new]
    fn new(value: &Bound<PyAny>, gradient: Option<&Bound<PyAny>>, batched: bool) -> PyResult<Self> {
        let gradient = gradient.map(|gradient| Routine::new(gradient, batched)).transpose()?;
        Ok(Self(Arc::new(UserObjective { value: Routine::new(value, batched)?, gradient })))
    }

    /// From `{name: parameters}`.
    #[staticmethod]
    fn native(description: &Bound<PyAny>) -> PyResult<Self> {
        Ok(Self(match settings(description)? {
            Native::Quadratic { center, curvature } => Arc::new(Quadratic { center, curvature }),
            Native::Flat {} => Arc::new(objectives::Flat),
            Native::DoubleWell {} => Arc::new(objectives::DoubleWell),
            Native::Rastrigin {} => Arc::new(objectives::Rastrigin),
            Native::Ackley {} => Arc::new(objectives::Ackley),
            Native::Rosenbrock {} => Arc::new(objectives::Rosenbrock),
            Native::StyblinskiTang {} => Arc::new(objectives::StyblinskiTang),
            Native::GaussianMixture { centers, widths, weights } => {
                Arc::new(GaussianMixture::new(centers, &widths, &weights).or_raise()?)
            }
        }))
    }

    /// The same values, with a gradient from their differences.
    fn with_numeric_gradient(&self) -> Self {
        Self(Arc::new(NumericGradient::new(self.0.clone())))
    }

    fn check(&self, d: usize) -> PyResult<()> {
        self.0.check(d).or_raise()
    }

    /// The values or the gradients at the rows of `x`, in a box with these periods.
    #[pyo3(signature = (x, gradient, periods=None))]
    fn evaluate<'py>(
        &self,
        x: PyReadonlyArray2<'py, f64>,
        gradient: bool,
        periods: Option<Vec<f64>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (quantity, shape) = if gradient {
            (Quantity::Gradient, x.shape())
        } else {
            (Quantity::Value, &x.shape()[..1])
        };
        let periods = periods.unwrap_or_else(|| vec![f64::INFINITY; x.shape()[1]]);
        let found = evaluate_in_box(&*self.0, quantity, x.as_slice()?, &periods).or_raise()?;
        array(x.py(), found, shape)
    }
}
