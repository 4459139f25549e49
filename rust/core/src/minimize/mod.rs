//! The gas as a global optimizer over a box.
//!
//! Populations are started one after another. Each selects by the engine's companion, fitness,
//! gate and cloning stages, with ranks for rewards and a jitter that adapts to the population, and
//! a local polish refines its best point. This is not the canonical transition, and the gas's
//! estimates do not cover it.
//!
//! A [`Search`] evaluates nothing itself: it asks for values and is told them.
//!
//! ```
//! use euclidean_gas::minimize::{Search, Settings};
//! use euclidean_gas::objectives::Rastrigin;
//!
//! let mut search = Search::new(&Settings::new(vec![(-4.0, 5.0); 3], 7))?;
//! search.run(&Rastrigin)?;
//! assert!(search.progress().value < 1e-9);
//! # Ok::<(), euclidean_gas::Error>(())
//! ```

mod cloud;
mod line;
mod polish;
mod population;
mod progress;
mod schedule;
mod search;
mod selection;
mod space;

pub use progress::Progress;
pub use search::Search;
use serde::{Deserialize, Serialize};
pub use space::MAX_VARIABLES;

use crate::random::{Role, Stream};

/// Changes whenever the serialized form of a [`Search`], or its meaning, does.
pub const STATE_VERSION: u32 = 1;

/// What to search, and how.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The lowest and the highest value of each variable. They may be equal.
    pub bounds: Vec<(f64, f64)>,
    /// A point to evaluate and polish first.
    pub x0: Option<Vec<f64>>,
    /// The number of evaluations. Without it, 10,000 for each free variable.
    pub maxfev: Option<u64>,
    /// Whether the caller can supply gradients.
    pub gradient: bool,
    /// Whether each population's best point is refined by a local method.
    pub polish: bool,
    /// Determines every draw.
    pub seed: u128,
}

impl Settings {
    /// The defaults: no gradient, and the polish.
    pub fn new(bounds: Vec<(f64, f64)>, seed: u128) -> Self {
        Self { bounds, x0: None, maxfev: None, gradient: false, polish: true, seed }
    }
}

/// Why a search ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ending {
    /// All the evaluations were made.
    Budget,
    /// The box is a single point.
    Fixed,
    /// A value was -∞.
    Unbounded,
}

/// Gives each use of random numbers its own step of the seed's streams.
#[derive(Serialize, Deserialize)]
struct Clock {
    seed: u128,
    step: u64,
}

impl Clock {
    fn tick(&mut self) -> (u128, u64) {
        self.step += 1;
        (self.seed, self.step)
    }

    fn stream(&mut self) -> Stream {
        let (seed, step) = self.tick();
        Stream::new(seed, step, Role::Start)
    }
}

/// What a population or a polish knows of the whole search.
#[derive(Clone, Copy)]
struct Standing {
    /// The lowest value so far.
    record: f64,
    /// The relative rounding error of a value.
    precision: f64,
}
