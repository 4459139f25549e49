#![doc = include_str!("../README.md")]
#![deny(unsafe_code)]
#![warn(missing_docs)]

#[cfg(feature = "bench")]
pub mod bench;
mod blocks;
mod config;
mod domain;
mod draws;
pub mod ensemble;
mod error;
mod helpers;
mod landscape;
pub mod laws;
mod memory;
pub mod minimize;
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
mod summary;
mod swarm;
mod threads;
mod trace;

pub use config::{Absorption, Collision, GasConfig, MAX_DIMENSION, Pairing, PerAxis};
pub use domain::{Ball, Polytope, Region};
pub use draws::Innovations;
pub use error::{CallbackError, Error, Result};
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
