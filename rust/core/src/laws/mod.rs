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

mod cloning;
mod death;
mod exit;
mod jitter;
mod maps;
mod motion;
mod sampler;
mod ways;

use std::sync::OnceLock;

pub use cloning::Measurements;
pub use death::Deaths;
pub use motion::Outcomes;
pub use sampler::Tally;

use crate::config::GasConfig;
use crate::domain::Domain;
use crate::draws::{Draws, Innovations};
use crate::error::{Result, require};
use crate::landscape::Landscape;
use crate::numerics::rows::select;
use crate::snapshot::Snapshot;
use crate::stages::Context;
use crate::stages::companions::Pool;
use crate::start::Start;
use crate::step::Readings;
use crate::threads::{Interrupt, Threads, Workers};

/// How the laws are computed. The swarm's own seed plays no part.
#[derive(Clone, Copy, Debug)]
pub struct Sampling {
    /// The draws behind a sampled figure. By default 10,000, and fewer where a step is costly.
    pub samples: Option<usize>,
    /// The seed of those draws.
    pub seed: u128,
    /// The most companion maps that are enumerated.
    pub max_maps: usize,
    /// The most threads to use, by default one a core. Results do not depend on it.
    pub threads: Option<usize>,
}

impl Default for Sampling {
    fn default() -> Self {
        Self { samples: None, seed: 0, max_maps: 50_000, threads: None }
    }
}

/// The laws of one swarm's next step.
///
/// Where a result has an entry for each *donor*, these are the rows of the present frame, and then
/// those of each kept frame, the latest first.
pub struct WalkerLaws {
    config: GasConfig,
    landscape: Landscape,
    now: Snapshot,
    sampling: Sampling,
    domain: Domain,
    readings: Readings,
    /// The alive rows.
    alive: Vec<u32>,
    /// The probability of each companion map, if they are enumerated.
    maps: Option<Vec<f64>>,
    /// What the laws of death know of the donors, once one has been asked for.
    starts: OnceLock<jitter::Starts>,
}

impl WalkerLaws {
    /// Measures the objective once, and enumerates the companion maps if they are few.
    pub fn new(
        config: &GasConfig,
        landscape: &Landscape,
        now: Snapshot,
        sampling: Sampling,
        interrupt: Interrupt,
    ) -> Result<Self> {
        config.validate()?;
        landscape.check(config.d)?;
        let domain = Domain::new(config, landscape.valid.clone());
        let now = Start::At(now).place(config, &domain, 0, interrupt)?;
        require!(!now.state.extinct(), "the swarm is extinct, so it has no next step");
        if let Some(samples) = sampling.samples {
            require!(samples >= 2, "samples must be at least 2, got {samples}");
        }
        let mut laws = Self {
            config: config.clone(),
            landscape: landscape.clone(),
            alive: select(0..now.state.n(), |i| now.state.alive[i]),
            now,
            sampling,
            domain,
            readings: Readings::default(),
            maps: None,
            starts: OnceLock::new(),
        };
        let mut readings = Readings::default();
        let mut workers = Workers::new(None, 1);
        let context = laws.context(workers.threads(interrupt));
        readings.update(&context, &*landscape.objective)?;
        laws.readings = readings;
        laws.maps = laws.enumerate(interrupt)?;
        Ok(laws)
    }

    /// The draws behind a sampled figure.
    pub fn samples(&self) -> usize {
        let affordable = || (200_000_000 / self.work()).clamp(200, 10_000);
        self.sampling.samples.unwrap_or_else(affordable)
    }

    /// The number of companion maps, if they are enumerated.
    pub fn enumerated_maps(&self) -> Option<usize> {
        self.maps.as_ref().map(Vec::len)
    }

    /// The number of donors: N for each frame.
    pub fn donors(&self) -> usize {
        self.n() * (self.now.history.len() + 1)
    }

    fn n(&self) -> usize {
        self.now.state.n()
    }

    /// Roughly the cost of one sample, in numbers touched.
    fn work(&self) -> usize {
        let all_pairs = self.config.locality.is_finite() || self.config.viscosity > 0.0;
        self.n() * (self.config.d + 4) * if all_pairs { 1 + self.n() / 32 } else { 1 }
    }

    fn check_row(&self, i: usize) -> Result<()> {
        require!(i < self.n(), "i must be a row from 0 to {}, got {i}", self.n() - 1);
        Ok(())
    }

    fn check_measured(&self, i: usize) -> Result<()> {
        self.check_row(i)?;
        require!(
            self.now.state.alive[i],
            "i must be an alive row, got {i}: a dead row has no companion and no fitness"
        );
        Ok(())
    }

    /// A context for work that draws nothing.
    fn context<'a>(&'a self, threads: Threads<'a>) -> Context<'a> {
        let draws = Draws { seed: 0, step: self.now.steps_taken + 1, given: Innovations::NONE };
        Context { config: &self.config, domain: &self.domain, input: &self.now, draws, threads }
    }

    /// The alive rows of the present frame.
    fn pool(&self) -> Pool<'_> {
        self.readings.pool(&self.now.state)
    }
}
