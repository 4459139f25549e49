//! What the driver hands over: some steps of some replicas, sorted by replica.

use std::sync::Arc;

use crate::error::Error;
use crate::snapshot::{Best, Snapshot};
use crate::state::State;
use crate::summary::Summaries;
use crate::trace::StepTrace;

/// How a stretch ended.
#[derive(Debug)]
#[non_exhaustive]
pub enum Ending {
    /// The replica has taken all its steps.
    Completed,
    /// It has died out.
    Extinct,
    /// It can go on from [`crate::Start::Paused`].
    Paused,
    /// It was told to stop, and has kept its last state.
    Stopped,
    /// Its start, its next step or the observation of its last state failed.
    Failed(Error),
}

/// Some consecutive steps of one replica.
#[derive(Debug)]
#[non_exhaustive]
pub struct Stretch {
    /// The index of its job.
    pub job: usize,
    /// The steps that the replica had taken before.
    pub first: u64,
    /// The steps that it has taken now.
    pub last: u64,
    /// How many of the batch's states are its own.
    pub states: usize,
    /// How many of the batch's traces are.
    pub traces: usize,
    /// Whether its last state is kept without the observer's values, which could not be had.
    pub unobserved: bool,
    /// The best point so far.
    pub best: Option<Arc<Best>>,
    /// Where a replica that is paused, is stopped or has failed stands.
    pub snapshot: Option<Snapshot>,
    /// How it ended.
    pub ending: Ending,
}

/// Some stretches that one thread ran. The rows of each stretch follow those of the stretch before.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Batch {
    /// The stretches.
    pub stretches: Vec<Stretch>,
    /// A row for each step.
    pub summaries: Summaries,
    /// The step after which each state was kept or observed.
    pub kept_steps: Vec<u64>,
    /// The rows of all kept states.
    pub kept: Arc<State>,
    /// For each observable a row for each of `kept_steps`, which is NaN where it had no value. It is
    /// `None` if it had none at all.
    pub observed: Vec<Option<Vec<f64>>>,
    /// The recorded steps.
    pub traces: Vec<StepTrace>,
}
