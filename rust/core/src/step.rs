//! One step of the gas.

use crate::config::{Collision, GasConfig};
use crate::error::Result;
use crate::numerics::rows::count;
use crate::objective::Landscape;
use crate::record::Record;
use crate::stages::cloning::Cloning;
use crate::stages::companions::{Companions, Donors, Pool};
use crate::stages::features::Features;
use crate::stages::fitness::Fitness;
use crate::stages::groups::Grouping;
use crate::stages::kinetics::Kinetics;
use crate::stages::reward::Reward;
use crate::stages::{Context, collision, gates};
use crate::state::State;
use crate::summary::{Summary, Totals};

/// The stages with their working arrays. Each step overwrites what the one before left.
pub struct Stages {
    pub features: Features,
    pub reward: Reward,
    pub companions: Companions,
    pub fitness: Fitness,
    pub donors: Donors,
    pub recipients: Vec<u32>,
    pub grouping: Grouping,
    pub collided: Vec<f64>,
    pub kinetics: Kinetics,
}

impl Stages {
    /// Maps the context's input, which stays frozen throughout, to `next`.
    pub fn step(
        &mut self,
        context: &Context,
        landscape: &Landscape,
        next: &mut State,
        record: &mut Record,
    ) -> Result<Summary> {
        let Self {
            features,
            reward,
            companions,
            fitness,
            donors,
            recipients,
            grouping,
            collided,
            kinetics,
        } = self;

        // Measure every alive row against one companion.
        features.update(context)?;
        reward.measure(context, &*landscape.objective)?;
        let pool = Pool::new(features.present(), features.width, &context.input.state.alive);
        companions.draw(context, &pool)?;
        fitness.compute(context, features.present(), reward, companions, &mut record.columns)?;

        // Decide who clones from whom, and collide the rows that those edges connect.
        donors.draw(context, features, &pool)?;
        *recipients = gates::recipients(context, fitness, donors, &mut record.columns)?;
        grouping.find(context.config.collision, recipients, &donors.rows);
        collision::collide(context, &grouping.groups, recipients, collided)?;

        // Clone, move, and test the box.
        let cloning = Cloning::new(context, donors, recipients, &grouping.places, collided);
        let totals = kinetics.advance(context, landscape, &cloning, next, &mut record.planes)?;
        Ok(self.summarize(context, totals))
    }

    pub fn new(config: &GasConfig) -> Self {
        Self {
            features: Features::default(),
            reward: Reward::default(),
            companions: Companions::default(),
            fitness: Fitness::new(config),
            donors: Donors::default(),
            recipients: Vec::new(),
            grouping: Grouping::default(),
            collided: Vec::new(),
            kinetics: Kinetics::new(config),
        }
    }

    fn summarize(
        &self,
        context: &Context,
        Totals { positions, squared_speeds }: Totals,
    ) -> Summary {
        let revived = context.n() - count(&context.input.state.alive);
        let components =
            (context.config.collision == Collision::Component).then_some(&self.grouping.groups);
        let (alive, d) = (positions.count as f64, context.config.d);
        Summary {
            step: context.draws.step,
            cloned: self.recipients.len() - revived,
            revived,
            components: components.map_or(0, |groups| groups.count()),
            largest_component: components.map_or(0, |groups| groups.largest()),
            input_best_objective: self.reward.best.0,
            input_mean_objective: self.reward.mean_objective,
            output_alive: positions.count,
            output_position_mean: if alive > 0.0 { positions.mean } else { vec![f64::NAN; d] },
            output_position_variance: positions.squares / alive,
            output_kinetic_energy: 0.5 * context.config.mass * squared_speeds / alive,
        }
    }
}
