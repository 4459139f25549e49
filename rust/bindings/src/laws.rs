//! The laws of a swarm's next step, as the raw sums and samples that the Python layer reads.

use euclidean_gas::laws::{self, Integrated, Sampling};
use pyo3::prelude::*;

use crate::convert::{OrRaise, array, flat};
use crate::signals::interruptible;
use crate::swarm::Swarm;

type Array<'py> = Bound<'py, PyAny>;

/// Declares a Python class with the fields of the engine's type of that name, which describes them.
macro_rules! record {
    ($name:ident { $($field:ident: $kind:ty),* }) => {
        #[pyclass(frozen, get_all, module = "euclidean_gas._core")]
        struct $name { $($field: $kind),* }
    };
}

record!(Tally { sums: Py<PyAny>, weights: Py<PyAny> });
record!(Range { low: Py<PyAny>, high: Py<PyAny> });
record!(Measurements { weight: Py<PyAny>, companion: Py<PyAny>, diversity: Py<PyAny>, fitness: Py<PyAny> });
record!(Acceptances { weight: Py<PyAny>, chance: Py<PyAny> });
record!(Spheres { centres: Py<PyAny>, radii: Py<PyAny> });
record!(Positions { cloned: Py<PyAny>, centres: Py<PyAny>, spread: f64 });
record!(Deaths { rows: Py<Tally>, extinction: Py<Tally> });
record!(ConditionalDeaths { outcomes: Py<Tally>, deaths: Py<Tally> });
record!(DeathRanges { clones: Py<Range>, persisting: Py<Range> });

fn vector<T: numpy::Element>(py: Python, values: Vec<T>) -> Py<PyAny> {
    numpy::PyArray1::from_vec(py, values).into_any().unbind()
}

fn table(py: Python, values: Vec<f64>, width: usize) -> PyResult<Py<PyAny>> {
    let shape = [values.len() / width, width];
    Ok(array(py, values, &shape)?.unbind())
}

fn tally(py: Python, tally: laws::Tally) -> PyResult<Py<Tally>> {
    let width = tally.width();
    Py::new(py, Tally { sums: table(py, tally.sums, width)?, weights: vector(py, tally.weights) })
}

fn range(py: Python, range: laws::Range) -> PyResult<Py<Range>> {
    Py::new(py, Range { low: vector(py, range.low), high: vector(py, range.high) })
}

/// The engine refers to callbacks weakly, so the caller keeps the swarm's functions alive.
#[pyclass(frozen, module = "euclidean_gas._core")]
struct WalkerLaws {
    laws: laws::WalkerLaws,
    d: usize,
}

#[pymethods]
impl WalkerLaws {
    #[new]
    fn new(
        py: Python,
        swarm: &Swarm,
        samples: Option<usize>,
        seed: u128,
        max_maps: usize,
        threads: Option<usize>,
    ) -> PyResult<Self> {
        let (sampling, now) = (Sampling { samples, seed, max_maps, threads }, swarm.now());
        let laws = interruptible(py, |interrupt| {
            laws::WalkerLaws::new(&swarm.config, &swarm.landscape, now, sampling, interrupt)
        })?;
        Ok(Self { laws, d: swarm.config.d })
    }

    #[getter]
    fn samples(&self) -> usize {
        self.laws.samples()
    }

    #[getter]
    fn batch_bounds(&self) -> Vec<usize> {
        self.laws.batch_bounds()
    }

    #[getter]
    fn maps(&self) -> Option<usize> {
        self.laws.enumerated_maps()
    }

    #[getter]
    fn integrated(&self) -> &'static str {
        match self.laws.integrated() {
            Integrated::Nothing => "",
            Integrated::Motion => "motion",
            Integrated::JitterAndMotion => "jitter and motion",
        }
    }

    fn companion_probabilities(&self, py: Python, i: usize) -> PyResult<Py<PyAny>> {
        Ok(vector(py, self.laws.companion_probabilities(i).or_raise()?))
    }

    fn donor_probabilities(&self, py: Python, i: usize) -> PyResult<Py<PyAny>> {
        Ok(vector(py, self.laws.donor_probabilities(i).or_raise()?))
    }

    fn log_map_probability(&self, companion: &Array) -> PyResult<f64> {
        let map = flat(companion)?;
        interruptible(companion.py(), |interrupt| self.laws.log_map_probability(&map, interrupt))
    }

    fn reward_channel(&self, py: Python) -> PyResult<Py<PyAny>> {
        Ok(vector(py, interruptible(py, |interrupt| self.laws.reward_channel(interrupt))?))
    }

    fn measurements(&self, py: Python, i: usize) -> PyResult<Measurements> {
        let found = interruptible(py, |interrupt| self.laws.measurements(i, interrupt))?;
        Ok(Measurements {
            weight: vector(py, found.weight),
            companion: vector(py, found.companion),
            diversity: vector(py, found.diversity),
            fitness: vector(py, found.fitness),
        })
    }

    fn acceptance_law(&self, py: Python, i: usize, j: usize) -> PyResult<Acceptances> {
        let found = interruptible(py, |interrupt| self.laws.acceptance_law(i, j, interrupt))?;
        Ok(Acceptances { weight: vector(py, found.weight), chance: vector(py, found.chance) })
    }

    fn acceptance(&self, py: Python, rows: Vec<usize>) -> PyResult<Py<Tally>> {
        tally(py, interruptible(py, |interrupt| self.laws.acceptance(&rows, interrupt))?)
    }

    fn clone_probabilities(&self, py: Python) -> PyResult<Py<Tally>> {
        tally(py, interruptible(py, |interrupt| self.laws.clone_probabilities(interrupt))?)
    }

    fn cloned_variance(&self, py: Python) -> PyResult<Py<Tally>> {
        tally(py, interruptible(py, |interrupt| self.laws.cloned_variance(interrupt))?)
    }

    fn velocity_spheres(&self, py: Python, i: usize) -> PyResult<Spheres> {
        let found = interruptible(py, |interrupt| self.laws.velocity_spheres(i, interrupt))?;
        Ok(Spheres { centres: table(py, found.centres, self.d)?, radii: vector(py, found.radii) })
    }

    fn positions(&self, py: Python, i: usize) -> PyResult<Positions> {
        let found = interruptible(py, |interrupt| self.laws.positions(i, interrupt))?;
        Ok(Positions {
            cloned: table(py, found.cloned, self.d)?,
            centres: table(py, found.centres, self.d)?,
            spread: found.spread,
        })
    }

    fn deaths(&self, py: Python) -> PyResult<Deaths> {
        let found = interruptible(py, |interrupt| self.laws.deaths(interrupt))?;
        Ok(Deaths { rows: tally(py, found.rows)?, extinction: tally(py, found.extinction)? })
    }

    fn conditional_deaths(&self, py: Python, i: usize) -> PyResult<ConditionalDeaths> {
        let found = interruptible(py, |interrupt| self.laws.conditional_deaths(i, interrupt))?;
        Ok(ConditionalDeaths {
            outcomes: tally(py, found.outcomes)?,
            deaths: tally(py, found.deaths)?,
        })
    }

    fn death_ranges(&self, py: Python) -> PyResult<DeathRanges> {
        let found = interruptible(py, |interrupt| self.laws.death_ranges(interrupt))?;
        Ok(DeathRanges {
            clones: range(py, found.clones)?,
            persisting: range(py, found.persisting)?,
        })
    }

    fn death_field(&self, x: &Array, v: &Array) -> PyResult<Py<PyAny>> {
        let (py, x, v) = (x.py(), flat(x)?, flat(v)?);
        Ok(vector(py, interruptible(py, |interrupt| self.laws.death_field(&x, &v, interrupt))?))
    }
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<WalkerLaws>()
}
