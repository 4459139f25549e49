//! Four ways for a population to search, behind one interface.

mod axial;
mod covariance;
mod differential;
mod gaussian;
mod growing;

pub use axial::Axial;
pub use covariance::Shape;
pub use differential::Differential;
pub use gaussian::Gaussian;
pub use growing::Growing;
use serde::{Deserialize, Serialize};

use super::score::Score;
use super::space::Chart;
use super::{Generator, Standing};

/// A population within this size has chosen its basin.
const SETTLED: f64 = 0.03;
/// A settled population gives up once its values spread by less than this share of their
/// distance from the record, or of the caller's tolerance.
const HOPELESS: f64 = 0.05;
/// A population within this size ends, whatever its values.
const COLLAPSED: f64 = 1e-13;
/// Values that are this many rounding errors apart are level.
const LEVEL: f64 = 4.0;

/// The evaluated trials of a population.
pub struct Generation<'a> {
    /// Their coordinates, row after row.
    pub trials: &'a [f64],
    pub scores: &'a [Score],
    /// The violation to forgive when scores are compared.
    pub slack: f64,
    pub standing: Standing<'a>,
}

pub trait Population {
    /// Appends the coordinates of the next generation's trials, row after row.
    fn propose(&mut self, chart: &Chart, rng: &mut Generator, trials: &mut Vec<f64>);

    /// Adapts to the generation. False if the population ends.
    fn learn(&mut self, generation: &Generation) -> bool;

    /// Vectors that span the surroundings worth polishing, one for each coordinate, row after row.
    fn directions(&self) -> Vec<f64>;

    /// An estimate of the minimum that rests on many values, so that no lucky one decides it.
    fn centre(&self) -> Option<Vec<f64>>;
}

/// Any population, in a form that can be serialized.
#[derive(Serialize, Deserialize)]
pub enum AnyPopulation {
    Gaussian(Gaussian),
    Growing(Growing),
    Axial(Axial),
    Differential(Differential),
}

impl AnyPopulation {
    pub fn get(&mut self) -> &mut dyn Population {
        match self {
            Self::Gaussian(population) => population,
            Self::Growing(population) => population,
            Self::Axial(population) => population,
            Self::Differential(population) => population,
        }
    }
}

/// The diagonal matrix with these entries.
pub fn diagonal(entries: &[f64]) -> Vec<f64> {
    let d = entries.len();
    let mut matrix = vec![0.0; d * d];
    for (k, &entry) in entries.iter().enumerate() {
        matrix[k * d + k] = entry;
    }
    matrix
}

/// Whether a population with this best and median score, and this size, has no more to find.
fn is_spent(best: Score, median: Score, size: f64, standing: Standing) -> bool {
    let spread = median.value - best.value;
    let level = spread <= LEVEL * standing.precision * best.value.abs();
    let gap = (best.value - standing.record).max(standing.tolerance);
    let hopeless = size < SETTLED && spread < HOPELESS * gap;
    size < COLLAPSED || (median.is_feasible() && (level || hopeless))
}
