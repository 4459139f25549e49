//! The functions that drive a swarm, each in its role.

use std::sync::Arc;

use crate::domain::Region;
use crate::error::{CallbackError, Result};
use crate::objective::{Calls, Objective, Quantity, seconds_per_gradient};

/// An acceleration f(x, v) that both kicks add. It is called as [`Calls::Batched`] describes.
pub trait ExtraForce: Send + Sync {
    /// Writes the acceleration of each row.
    fn accelerations(
        &self,
        x: &[f64],
        v: &[f64],
        d: usize,
        out: &mut [f64],
    ) -> Result<(), CallbackError>;
}

/// A map from the two scores to a positive fitness, in place of the product of the two channels.
/// It is called as [`Calls::Batched`] describes.
pub trait FitnessRule: Send + Sync {
    /// Writes the fitness of each row.
    fn fitness(
        &self,
        reward_scores: &[f64],
        diversity_scores: &[f64],
        out: &mut [f64],
    ) -> Result<(), CallbackError>;
}

/// The functions that drive a swarm.
#[derive(Clone)]
#[non_exhaustive]
pub struct Landscape {
    /// The source of the reward.
    pub objective: Arc<dyn Objective>,
    /// The source of the force.
    pub potential: Arc<dyn Objective>,
    /// A further acceleration.
    pub extra_force: Option<Arc<dyn ExtraForce>>,
    /// The part of the box in which walkers live.
    pub valid: Option<Arc<dyn Region>>,
    /// What makes a walker fit.
    pub fitness: Option<Arc<dyn FitnessRule>>,
}

impl Landscape {
    /// A reward from `objective` and a force from `potential`, with no function in another role.
    pub fn new(objective: Arc<dyn Objective>, potential: Arc<dyn Objective>) -> Self {
        Self { objective, potential, extra_force: None, valid: None, fitness: None }
    }

    /// Whether one function gives both the reward and all the force, and fitness is the usual
    /// product. The canonical gas may have any valid region.
    pub fn is_canonical(&self) -> bool {
        Arc::ptr_eq(&self.objective, &self.potential)
            && self.extra_force.is_none()
            && self.fitness.is_none()
    }

    /// Whether any thread may call all of the functions.
    pub fn is_parallel(&self) -> bool {
        self.objective.calls(Quantity::Value) == Calls::Parallel
            && self.potential.calls(Quantity::Gradient) == Calls::Parallel
            && self.valid.as_ref().is_none_or(|region| region.is_local())
            && self.extra_force.is_none()
            && self.fitness.is_none()
    }

    /// Refuses a dimension in which one of the functions is not defined.
    pub fn check(&self, d: usize) -> Result<()> {
        self.objective.check(d)?;
        self.potential.check(d)?;
        self.valid.as_ref().map_or(Ok(()), |region| region.check(d))
    }

    /// A rough cost of one row's value and two gradients.
    pub(crate) fn seconds_per_row(&self, d: usize) -> f64 {
        self.objective.seconds_per_row(Quantity::Value)
            + 2.0 * seconds_per_gradient(&*self.potential, d)
    }
}

impl<O: Objective + 'static> From<O> for Landscape {
    /// One function for both reward and force.
    fn from(objective: O) -> Self {
        let objective = Arc::new(objective);
        Self::new(objective.clone(), objective)
    }
}
