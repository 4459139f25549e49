#![doc = include_str!("../README.md")]
#![deny(unsafe_code)]
#![warn(missing_docs)]

#[cfg(feature = "bench")]
pub mod bench;
mod blocks;
mod cohort;
mod config;
mod domain;
mod draws;
pub mod ensemble;
mod helpers;
mod innovations;
mod landscape;
pub mod laws;
mod memory;
mod narrow;
mod numerics;
mod objective;
pub mod objectives;
mod random;
#[allow(unsafe_code)]
mod raw;
mod record;
mod relay;
mod schedule;
mod snapshot;
mod stages;
mod start;
mod state;
mod step;
mod stepper;
mod summary;
mod swarm;
mod threads;
mod trace;

pub use config::{Absorption, Collision, GasConfig, MAX_DIMENSION, Pairing, PerAxis};
pub use domain::{Ball, Polytope, Region};
pub use error::{CallbackError, Error, Result};
use euclidean_gas_base::error;
/// The optimizer, which is the crate `euclidean-gas-minimize`.
///
/// ```
/// use euclidean_gas::minimize::{Search, Settings};
/// use euclidean_gas::objectives::Rastrigin;
///
/// let mut search = Search::new(&Settings::new(vec![(-4.0, 5.0); 3], 7))?;
/// search.run(&Rastrigin)?;
/// assert!(search.progress().value < 1e-9);
/// # Ok::<(), euclidean_gas::Error>(())
/// ```
#[cfg(feature = "minimize")]
#[doc(inline)]
pub use euclidean_gas_minimize as minimize;
pub use innovations::Innovations;
pub use landscape::{ExtraForce, FitnessRule, Landscape};
pub use memory::require_memory;
pub use numerics::simd::instruction_set;
pub use objective::{Calls, Objective, Quantity, evaluate_in_box, evaluate_points};
pub use random::STREAM_VERSION;
pub use record::{Column, Plane, Stage};
pub use schedule::Schedule;
pub use snapshot::{Best, Frame, Snapshot};
pub use start::Start;
pub use state::{MAX_ROWS, State};
pub use summary::{Summaries, Summary};
pub use swarm::Swarm;
pub use threads::Interrupt;
pub use trace::StepTrace;
