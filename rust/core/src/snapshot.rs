//! All that changes as a swarm runs.

use std::collections::VecDeque;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::config::GasConfig;
use crate::domain::Domain;
use crate::error::{Result, require};
use crate::numerics::rows::first_non_finite;
use crate::state::{State, check_size};

/// The lowest value of the objective that was measured.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Best {
    /// Where.
    pub x: Vec<f64>,
    /// The objective there.
    pub value: f64,
    /// The step whose input held the point.
    pub step: u64,
}

/// An earlier step's input, kept for historical donors.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Frame {
    /// The walkers.
    pub state: Arc<State>,
    /// Their rewards.
    pub reward: Vec<f64>,
    /// Their sampled separations.
    pub separation: Vec<f64>,
}

/// A swarm between two steps. With the configuration and the seed, it determines the future.
/// Cloning it copies no walkers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    /// The walkers.
    pub state: Arc<State>,
    /// The steps taken so far.
    pub steps_taken: u64,
    /// The best point measured so far.
    pub best: Option<Arc<Best>>,
    /// Up to `donor_history` earlier frames, the latest first.
    pub history: VecDeque<Arc<Frame>>,
}

impl From<State> for Snapshot {
    fn from(state: State) -> Self {
        Self { state: Arc::new(state), steps_taken: 0, best: None, history: VecDeque::new() }
    }
}

impl Snapshot {
    /// The walkers `age` steps ago. Age 0 is the present.
    pub(crate) fn frame(&self, age: usize) -> &State {
        if age == 0 { &self.state } else { &self.history[age - 1].state }
    }

    /// Becomes a copy of a later snapshot. Unlike a clone, it leaves alone what the two share.
    pub fn catch_up(&mut self, later: &Self) {
        self.catch_up_on_walkers(later);
        if self.best.as_ref().map(Arc::as_ptr) != later.best.as_ref().map(Arc::as_ptr) {
            self.best = later.best.clone();
        }
    }

    /// [`Self::catch_up`], but for the best point.
    pub(crate) fn catch_up_on_walkers(&mut self, later: &Self) {
        self.state = later.state.clone();
        self.steps_taken = later.steps_taken;
        if !(self.history.is_empty() && later.history.is_empty()) {
            self.history = later.history.clone();
        }
    }

    /// Wraps all frames into a domain, and marks their rows outside it as dead. Returns those of
    /// the present frame.
    pub(crate) fn absorb(&mut self, domain: &Domain) -> Result<Vec<u32>> {
        for frame in &mut self.history {
            let mut state = frame.state.clone();
            absorb(&mut state, domain)?;
            if !Arc::ptr_eq(&state, &frame.state) {
                Arc::make_mut(frame).state = state;
            }
        }
        absorb(&mut self.state, domain)
    }

    pub(crate) fn validate(&self, config: &GasConfig) -> Result<()> {
        let (n, kept) = (self.state.n(), self.history.len());
        check_size(config, n)?;
        self.state.validate(config)?;
        require!(
            self.steps_taken < 1 << 55,
            "steps_taken must be below 2^55, got {}",
            self.steps_taken
        );
        require!(
            kept <= config.donor_history && kept as u64 <= self.steps_taken,
            "the history has {kept} frames, more than donor_history or the steps taken"
        );
        require!(
            self.best.as_ref().is_none_or(|best| best.x.len() == config.d),
            "the best point must have d = {} coordinates",
            config.d
        );
        for frame in &self.history {
            frame.state.validate(config)?;
            let whole = |values: &[f64]| values.len() == n && first_non_finite(values, 1).is_none();
            require!(
                frame.state.n() == n && whole(&frame.reward) && whole(&frame.separation),
                "each frame of the history must hold {n} finite rows"
            );
        }
        Ok(())
    }
}

/// Copies a shared state only if it may change.
fn absorb(state: &mut Arc<State>, domain: &Domain) -> Result<Vec<u32>> {
    if !domain.circles.is_empty() {
        domain.circles.wrap(&mut Arc::make_mut(state).x);
    }
    let mut alive = state.alive.clone();
    let absorbed = domain.absorb(&state.x, &mut alive)?;
    if !absorbed.is_empty() {
        Arc::make_mut(state).alive = alive;
    }
    Ok(absorbed)
}
