//! The walkers at one moment.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::config::{Collision, GasConfig};
use crate::error::{Result, require};
use crate::memory::require_memory;
use crate::numerics::rows::first_non_finite;

/// The most rows, past frames included. Row numbers are 32-bit.
pub const MAX_ROWS: usize = i32::MAX as usize;

/// Positions, velocities and marks. Arrays are row-major, with one row of `d` numbers a walker.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct State {
    /// Positions.
    pub x: Vec<f64>,
    /// Velocities.
    pub v: Vec<f64>,
    /// Which rows are alive. Dead rows keep their coordinates.
    pub alive: Vec<bool>,
}

impl State {
    pub(crate) fn zeros(n: usize, d: usize) -> Self {
        Self { x: vec![0.0; n * d], v: vec![0.0; n * d], alive: vec![true; n] }
    }

    /// No rows, and room for `n`.
    pub(crate) fn with_room(n: usize, d: usize) -> Self {
        let mut state = Self::default();
        state.reserve(n, d);
        state
    }

    pub(crate) fn reserve(&mut self, rows: usize, d: usize) {
        self.x.reserve(rows * d);
        self.v.reserve(rows * d);
        self.alive.reserve(rows);
    }

    /// Appends some rows of another state.
    pub(crate) fn append(&mut self, other: &Self, rows: Range<usize>, d: usize) {
        self.x.extend_from_slice(&other.x[rows.start * d..rows.end * d]);
        self.v.extend_from_slice(&other.v[rows.start * d..rows.end * d]);
        self.alive.extend_from_slice(&other.alive[rows]);
    }

    /// Some of its rows. All of them are shared, and not copied.
    pub(crate) fn part(self: &Arc<Self>, rows: Range<usize>, d: usize) -> Arc<Self> {
        if rows.len() == self.n() {
            return self.clone();
        }
        let mut part = Self::with_room(rows.len(), d);
        part.append(self, rows, d);
        Arc::new(part)
    }

    /// The memory of `n` rows.
    pub(crate) fn bytes(n: usize, d: usize) -> f64 {
        n as f64 * (16 * d + 1) as f64
    }

    /// The number of rows, alive or dead.
    pub fn n(&self) -> usize {
        self.alive.len()
    }

    /// Whether no row is alive.
    pub fn extinct(&self) -> bool {
        !self.alive.contains(&true)
    }

    /// Checks the shapes, and that all is finite.
    pub fn validate(&self, config: &GasConfig) -> Result<()> {
        let (n, d) = (self.n(), config.d);
        for (name, values) in [("x", &self.x), ("v", &self.v)] {
            let len = values.len();
            require!(
                len == n * d,
                "{name} must hold {n} rows of d = {d} numbers, got {len} numbers"
            );
            let bad = first_non_finite(values, d);
            require!(bad.is_none(), "{name} must be finite, and row {} is not", bad.unwrap_or(0));
        }
        Ok(())
    }
}

/// Refuses a swarm whose steps' working arrays and history do not fit, beside `more` bytes.
pub(crate) fn require_step_memory(config: &GasConfig, n: usize, more: f64) -> Result<()> {
    let (d, history) = (config.d as f64, config.donor_history as f64);
    // One donor group can hold nearly all rows, and draws the normals for all its rotations at once.
    let rotations = if config.collision == Collision::DonorGroup { d } else { 0.0 };
    let words = 6.0 * d + 16.0 + rotations + history * (4.0 * d + 3.0);
    require_memory(more + 8.0 * words * n as f64, || match config.donor_history {
        0 => format!("a swarm of n = {n} walkers at d = {d}"),
        _ => format!("a swarm of n = {n} walkers at d = {d} with donor_history = {history}"),
    })
}

/// Refuses a swarm that is empty, or that cannot fit in memory together with a step's buffers.
pub(crate) fn check_size(config: &GasConfig, n: usize) -> Result<()> {
    require!(n >= 1, "a swarm needs at least 1 walker, got none");
    require_step_memory(config, n, State::bytes(n, config.d))?;
    let history = config.donor_history as f64;
    let rows = n as f64 * (history + 1.0);
    require!(
        rows <= MAX_ROWS as f64,
        "n · (donor_history + 1) must be at most {MAX_ROWS}, got {rows}"
    );
    Ok(())
}
