//! What a run keeps.

use std::sync::Arc;

use super::observer::Observer;

/// What is kept of each replica.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Level {
    /// A few numbers a step.
    Summary,
    /// Also the walkers at the start, after every `every`-th step, and at the end.
    States,
    /// Also the traces of those steps.
    Full,
}

/// A run from a swarm that has taken `first` steps until it has taken `last`.
#[derive(Clone)]
#[non_exhaustive]
pub struct Plan {
    /// The steps taken at the start.
    pub first: u64,
    /// The steps taken at the end.
    pub last: u64,
    /// What is kept.
    pub level: Level,
    /// The steps between two kept states.
    pub every: u64,
    /// Measures the kept states, at any level.
    pub observer: Option<Arc<dyn Observer>>,
}

impl Plan {
    /// A run of which only the summaries are kept.
    pub fn new(first: u64, last: u64) -> Self {
        Self { first, last, level: Level::Summary, every: 1, observer: None }
    }

    /// Whether anything is taken from the states.
    pub(super) fn keeps_anything(&self) -> bool {
        self.level > Level::Summary || self.observer.is_some()
    }

    /// Whether a complete run keeps its state after this many steps.
    pub(super) fn keeps(&self, taken: u64) -> bool {
        self.keeps_anything()
            && ((taken - self.first).is_multiple_of(self.every) || taken == self.last)
    }

    /// Whether a kept step is recorded in full, to be kept or just to be observed.
    pub(super) fn needs_traces(&self) -> bool {
        self.level == Level::Full || self.observer.as_ref().is_some_and(|o| o.needs_traces())
    }
}
