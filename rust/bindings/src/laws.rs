//! The laws of a swarm's next step, as the raw sums and samples that the Python layer reads.

use euclidean_gas::laws::{self, Sampling, Tally};
use pyo3::prelude::*;

use crate::convert::{OrRaise, array, flat};
use crate::signals::interruptible;
use crate::swarm::Swarm;

type Array<'py> = Bound<'py, PyAny>;
/// The sums of each batch, the batches' weights, and the peaks.
type Sums<'py> = (Array<'py>, Array<'py>, Array<'py>);

fn vector<T: numpy::Element>(py: Python, values: Vec<T>) -> Array {
    numpy::PyArray1::from_vec(py, values).into_any()
}

fn table(py: Python, values: Vec<f64>, width: usize) -> PyResult<Array> {
    let shape = [values.len() / width, width];
    array(py, values, &shape)
}

fn sums(py: Python, Tally { sums, weights, peaks }: Tally) -> PyResult<Sums> {
    Ok((table(py, sums, peaks.len())?, vector(py, weights), vector(py, peaks)))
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
    fn batches(&self) -> usize {
        self.laws.batches()
    }

    #[getter]
    fn maps(&self) -> Option<usize> {
        self.laws.enumerated_maps()
    }

    fn companion_probabilities<'py>(&self, py: Python<'py>, i: usize) -> PyResult<Array<'py>> {
        Ok(vector(py, self.laws.companion_probabilities(i).or_raise()?))
    }

    fn donor_probabilities<'py>(&self, py: Python<'py>, i: usize) -> PyResult<Array<'py>> {
        Ok(vector(py, self.laws.donor_probabilities(i).or_raise()?))
    }

    fn log_map_probability(&self, companion: &Array) -> PyResult<f64> {
        let map = flat(companion)?;
        interruptible(companion.py(), |interrupt| self.laws.log_map_probability(&map, interrupt))
    }

    fn reward_channel<'py>(&self, py: Python<'py>) -> PyResult<Array<'py>> {
        Ok(vector(py, interruptible(py, |interrupt| self.laws.reward_channel(interrupt))?))
    }

    /// For each map: its weight, the companion, the diversity channel and the fitness.
    fn measurements<'py>(&self, py: Python<'py>, i: usize) -> PyResult<[Array<'py>; 4]> {
        let laws::Measurements { weight, companion, diversity, fitness } =
            interruptible(py, |interrupt| self.laws.measurements(i, interrupt))?;
        Ok([vector(py, weight), vector(py, companion), vector(py, diversity), vector(py, fitness)])
    }

    fn acceptance_law<'py>(&self, py: Python<'py>, i: usize, j: usize) -> PyResult<Array<'py>> {
        table(py, interruptible(py, |interrupt| self.laws.acceptance_law(i, j, interrupt))?, 2)
    }

    fn acceptance<'py>(&self, py: Python<'py>, rows: Vec<usize>) -> PyResult<Sums<'py>> {
        sums(py, interruptible(py, |interrupt| self.laws.acceptance(&rows, interrupt))?)
    }

    fn clone_probabilities<'py>(&self, py: Python<'py>) -> PyResult<Sums<'py>> {
        sums(py, interruptible(py, |interrupt| self.laws.clone_probabilities(interrupt))?)
    }

    fn cloned_variance<'py>(&self, py: Python<'py>) -> PyResult<Sums<'py>> {
        sums(py, interruptible(py, |interrupt| self.laws.cloned_variance(interrupt))?)
    }

    fn velocity_spheres<'py>(&self, py: Python<'py>, i: usize) -> PyResult<Array<'py>> {
        let spheres = interruptible(py, |interrupt| self.laws.velocity_spheres(i, interrupt))?;
        table(py, spheres, self.d + 1)
    }

    fn outcomes<'py>(&self, py: Python<'py>, i: usize) -> PyResult<(Array<'py>, f64)> {
        let outcomes = interruptible(py, |interrupt| self.laws.outcomes(i, interrupt))?;
        Ok((table(py, outcomes.positions, 2 * self.d)?, outcomes.spread))
    }

    /// The sums and the range: of all rows, or of the fates of row `i`.
    fn deaths<'py>(&self, py: Python<'py>, i: Option<usize>) -> PyResult<(Sums<'py>, Array<'py>)> {
        let deaths = interruptible(py, |interrupt| match i {
            Some(i) => self.laws.deaths_by_fate(i, interrupt),
            None => self.laws.deaths(interrupt),
        })?;
        Ok((sums(py, deaths.tally)?, table(py, deaths.range.concat(), deaths.range[0].len())?))
    }

    fn death_field<'py>(&self, x: &Array<'py>, v: &Array<'py>) -> PyResult<Array<'py>> {
        let (py, x, v) = (x.py(), flat(x)?, flat(v)?);
        Ok(vector(py, interruptible(py, |interrupt| self.laws.death_field(&x, &v, interrupt))?))
    }
}

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<WalkerLaws>()
}
