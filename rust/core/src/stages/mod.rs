//! The stages of a step, one a file. `step.rs` calls them in order.
//!
//! They step several swarms as one array of rows, and a row's number counts through all of them.
//! Only the statistics, the pools of candidates and the draws go swarm by swarm.

pub mod cloning;
pub mod collision;
pub mod companions;
pub mod features;
pub mod fitness;
pub mod force;
pub mod gates;
pub mod groups;
pub mod haar;
pub mod kinetics;
pub mod local_scores;
pub mod reward;

use crate::blocks::Layout;
use crate::config::GasConfig;
use crate::domain::Domain;
use crate::draws::Draws;
use crate::error::{Error, Result};
use crate::numerics::rows::{all_finite, first_non_finite};
use crate::snapshot::Snapshot;
use crate::threads::Threads;

/// What every stage reads and none changes.
pub struct Context<'a> {
    pub config: &'a GasConfig,
    pub domain: &'a Domain,
    /// The step's frozen input. Each swarm has an alive row.
    pub input: &'a Snapshot,
    pub layout: Layout,
    pub draws: Draws<'a>,
    pub threads: Threads<'a>,
}

impl Context<'_> {
    /// The rows of all swarms.
    #[inline]
    pub fn rows(&self) -> usize {
        self.input.state.n()
    }

    /// Fails if a block with `width` numbers a row, from row `first` on, is not all finite.
    #[inline(always)]
    pub fn require_finite(
        &self,
        quantity: &'static str,
        first: usize,
        values: &[f64],
        width: usize,
    ) -> Result<()> {
        if all_finite(values) {
            return Ok(());
        }
        let row = first + first_non_finite(values, width).unwrap_or(0);
        Err(Error::NonFinite { quantity, step: self.draws.step, row, detail: String::new() })
    }
}
