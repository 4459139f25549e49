//! The probability laws of a frozen swarm's next step, computed on the step's own stages.
//!
//! Given the companion map, fitness is fixed and the rows draw their donors and gates
//! independently. So the laws of cloning are averages over maps, which are enumerated if they are
//! few and drawn otherwise. Averages come back as a [`Tally`], whose batches give the standard
//! error of any function of them.
//!
//! ```
//! use euclidean_gas::laws::{Sampling, WalkerLaws};
//! use euclidean_gas::objectives::Quadratic;
//! use euclidean_gas::{GasConfig, State, Swarm};
//!
//! let start = State { x: vec![-0.5, 0.0, 0.5], v: vec![0.0; 3], alive: vec![true; 3] };
//! let swarm = Swarm::new(GasConfig::euclidean(1, 0.04), Quadratic::default(), start, 7)?;
//! let (now, never) = (swarm.snapshot().clone(), &|| Ok(()));
//! let laws = WalkerLaws::new(swarm.config(), swarm.landscape(), now, Sampling::default(), never)?;
//!
//! assert_eq!(laws.enumerated_maps(), Some(8));
//! let expected_clones: f64 = laws.clone_probabilities(never)?.means().iter().sum();
//! assert!((expected_clones - 0.774535329372644).abs() < 1e-12);
//! # Ok::<(), euclidean_gas::Error>(())
//! ```

mod ball;
mod cloning;
mod conditional;
mod death;
mod exit;
mod frozen;
mod maps;
mod motion;
mod normal;
mod sampler;

pub use cloning::{Acceptances, Measurements};
pub use conditional::ConditionalDeaths;
pub use death::{DeathRanges, Deaths, Integrated};
pub use exit::Range;
pub use frozen::{Sampling, WalkerLaws};
pub use motion::{Positions, Spheres};
pub use sampler::Tally;
