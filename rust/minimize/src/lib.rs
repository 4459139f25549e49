//! A global optimizer over a box, with constraints and integer variables.
//!
//! Short and long *runs* take turns. A run is a population of one of a few kinds, and then a
//! local polish of its best point. No stage of the gas takes part.
//!
//! A [`Search`] evaluates nothing itself: it asks for values and is told them.
//!
//! ```
//! use euclidean_gas_minimize::{Answers, Search, Settings};
//!
//! let mut search = Search::new(&Settings::new(vec![(-4.0, 5.0); 2], 7))?;
//! while search.ending().is_none() {
//!     let points = search.ask().chunks(2);
//!     let values: Vec<f64> = points.map(|x| (x[0] - 1.0).powi(2) + x[1].powi(2)).collect();
//!     search.tell(Answers { values: &values, ..Answers::default() })?;
//! }
//! assert!(search.progress().value < 1e-9);
//! # Ok::<(), euclidean_gas_minimize::Error>(())
//! ```

#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod axis;
mod constrained;
mod constraints;
mod elite;
mod first_points;
mod hopper;
mod noise;
mod plan;
mod polish;
mod population;
mod portfolio;
mod progress;
mod run;
mod schedule;
mod score;
mod search;
mod settling;
mod space;
mod view;

pub use euclidean_gas_base::error::{CallbackError, Error, Result};
pub use euclidean_gas_base::objective::Objective;
pub use portfolio::Minimum;
pub use progress::Progress;
pub use search::{Answers, Search};
use serde::{Deserialize, Serialize};
pub use space::MAX_VARIABLES;

/// Changes whenever the serialized form of a [`Search`], or its meaning, does.
pub const STATE_VERSION: u32 = 3;

type Generator = rand_xoshiro::Xoshiro256PlusPlus;

/// What to search, and how.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Settings {
    /// The lowest and the highest value of each variable. They may be equal, or infinite.
    pub bounds: Vec<(f64, f64)>,
    /// Whether each variable is an integer. Empty if none is.
    pub integrality: Vec<bool>,
    /// The lowest and the highest value allowed for each constraint. Equal ones make an equality.
    pub constraints: Vec<(f64, f64)>,
    /// A point to evaluate and polish first.
    pub x0: Option<Vec<f64>>,
    /// Points to evaluate next, row after row. The search starts around the best of them.
    pub init: Vec<f64>,
    /// If either is positive, the search ends once it has settled within `atol + tol * |value|`.
    pub tol: f64,
    /// See `tol`.
    pub atol: f64,
    /// The number of evaluations. Without it, 10,000 for each free variable.
    pub maxfev: Option<u64>,
    /// The number of points in every batch but the last. Without it the points are those of a size
    /// of 1, gathered into batches whose sizes are powers of two.
    pub batch_size: Option<usize>,
    /// Whether the caller can supply gradients. They are not used with constraints.
    pub gradient: bool,
    /// Whether each population's best point is refined by a local method. Under constraints it
    /// always is.
    pub polish: bool,
    #[cfg(feature = "ablation")]
    #[serde(default)]
    without: Vec<run::Kind>,
    /// Determines every draw.
    pub seed: u128,
}

impl Settings {
    /// The defaults: real variables, no constraints, no gradient, and the polish.
    pub fn new(bounds: Vec<(f64, f64)>, seed: u128) -> Self {
        Self {
            bounds,
            integrality: Vec::new(),
            constraints: Vec::new(),
            x0: None,
            init: Vec::new(),
            tol: 0.0,
            atol: 0.0,
            maxfev: None,
            batch_size: None,
            gradient: false,
            polish: true,
            #[cfg(feature = "ablation")]
            without: Vec::new(),
            seed,
        }
    }

    /// The kinds of run to leave out. Only the benchmarks' own build has any.
    fn left_out(&self) -> &[run::Kind] {
        #[cfg(feature = "ablation")]
        return &self.without;
        #[cfg(not(feature = "ablation"))]
        &[]
    }
}

/// Why a search ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ending {
    /// All the evaluations were made.
    Budget,
    /// The best value settled within the tolerance.
    Settled,
    /// The box is a single point.
    Fixed,
    /// A feasible point's value was -∞, or the best point ran off toward an infinite bound.
    Unbounded,
}

/// What a run knows of the whole search.
#[derive(Clone, Copy)]
struct Standing<'a> {
    /// The lowest value at a feasible point, or +∞.
    record: f64,
    /// The relative rounding error of a value.
    precision: f64,
    /// The difference from the record that the caller does not mind.
    tolerance: f64,
    /// The evaluations that all runs together may still make.
    left: u64,
    /// Those made so far.
    nfev: u64,
    /// Whether the caller wants a long computation to stop.
    interrupted: &'a dyn Fn() -> bool,
}

/// Row `i` of an array with rows of length `d`.
fn row(values: &[f64], d: usize, i: usize) -> &[f64] {
    &values[i * d..][..d]
}
