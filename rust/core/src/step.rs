//! One step of the gas, for one swarm or for several side by side. The laws of a step are computed by the same four calls.

use itertools::izip;
use smallvec::smallvec;

use crate::config::{Collision, GasConfig};
use crate::error::Result;
use crate::landscape::Landscape;
use crate::numerics::rows::count;
use crate::objective::Objective;
use crate::record::{Arrays, Record};
use crate::stages::Context;
use crate::stages::cloning::Cloning;
use crate::stages::collision::Collisions;
use crate::stages::companions::{Companions, Donors, Pool};
use crate::stages::features::Features;
use crate::stages::fitness::Fitness;
use crate::stages::gates::Gates;
use crate::stages::groups::Grouping;
use crate::stages::kinetics::Kinetics;
use crate::stages::reward::Reward;
use crate::state::State;
use crate::summary::{Summaries, Totals};

/// Roughly the numbers that a step of `n` walkers touches, if its draws are not narrow. It sets
/// the laws' default number of samples, and so is part of what a seed gives.
pub fn step_work(config: &GasConfig, n: usize) -> usize {
    let all_pairs = config.locality.is_finite() || config.viscosity > 0.0;
    (n * (config.d + 4)).saturating_mul(if all_pairs { 1 + n / 32 } else { 1 })
}

/// What a step reads off its input before it draws anything.
#[derive(Default)]
pub struct Readings {
    pub features: Features,
    pub reward: Reward,
}

impl Readings {
    pub fn update(&mut self, context: &Context, objective: &dyn Objective) -> Result<()> {
        self.features.update(context)?;
        self.reward.measure(context, objective)
    }

    /// The rows that can be drawn as companions.
    pub fn pool(&self, input: &State) -> Pool<'_> {
        Pool::new(self.features.present(), self.features.width, &input.alive)
    }

    fn pool_on_threads(&self, context: &Context) -> Result<Pool<'_>> {
        let frame = std::iter::once((0, &context.input.state.alive[..]));
        Pool::on_threads(self.features.present(), self.features.width, frame, &context.threads)
    }
}

/// The random stages with their working arrays. Each step overwrites what the one before left.
pub struct Stages {
    pub companions: Companions,
    pub fitness: Fitness,
    pub donors: Donors,
    pub gates: Gates,
    pub grouping: Grouping,
    pub collisions: Collisions,
    pub kinetics: Kinetics,
}

impl Stages {
    /// Maps the context's input, which stays frozen throughout, to `next`.
    pub fn step(
        &mut self,
        context: &Context,
        landscape: &Landscape,
        readings: &Readings,
        next: &mut State,
        record: &mut Record,
    ) -> Result<()> {
        let pool = readings.pool_on_threads(context)?;
        self.measure(context, readings, &pool, &mut record.columns)?;
        self.select(context, readings, &pool, &mut record.columns)?;
        self.collide(context)?;
        self.advance(context, landscape, next, &mut record.planes)
    }

    /// Measures every alive row against one companion, which gives its fitness.
    pub fn measure(
        &mut self,
        context: &Context,
        readings: &Readings,
        pool: &Pool,
        record: &mut Arrays,
    ) -> Result<()> {
        self.companions.draw(context, pool)?;
        self.fitness.compute(context, pool.points, &readings.reward, &self.companions, record)
    }

    /// Decides who clones from whom.
    pub fn select(
        &mut self,
        context: &Context,
        readings: &Readings,
        pool: &Pool,
        record: &mut Arrays,
    ) -> Result<()> {
        self.donors.draw(context, &readings.features, pool)?;
        self.gates.decide(context, &self.fitness, &self.donors, record)
    }

    /// Collides the rows that the accepted edges connect.
    pub fn collide(&mut self, context: &Context) -> Result<()> {
        let (recipients, donors) = (&self.gates.recipients, &self.donors.rows);
        self.grouping.find(context.config.collision, recipients, donors, &context.threads)?;
        self.collisions.collide(context, &self.grouping.groups, recipients)
    }

    /// Clones, moves, and tests the domain.
    pub fn advance(
        &mut self,
        context: &Context,
        landscape: &Landscape,
        next: &mut State,
        record: &mut Arrays,
    ) -> Result<()> {
        let Self { donors, gates, grouping, collisions, kinetics, .. } = self;
        let cloning = Cloning::new(context, donors, gates, grouping, collisions);
        kinetics.advance(context, landscape, &cloning, next, record)
    }

    pub fn new(config: &GasConfig, landscape: &Landscape) -> Self {
        Self {
            companions: Companions::default(),
            fitness: Fitness::new(config, landscape.fitness.clone()),
            donors: Donors::default(),
            gates: Gates::default(),
            grouping: Grouping::default(),
            collisions: Collisions::default(),
            kinetics: Kinetics::new(config),
        }
    }

    /// Takes up other parameters, and keeps the working arrays.
    pub fn configure(&mut self, config: &GasConfig) {
        self.fitness.configure(config);
        self.kinetics.configure(config);
    }

    /// Appends a row for each swarm, of the step that was just taken.
    pub fn summarize(&self, context: &Context, reward: &Reward, out: &mut Summaries) {
        let Context { config, domain, input, layout, .. } = *context;
        let recipients = layout.count_by_swarm(&self.gates.recipients);
        let components = match config.collision {
            Collision::Component => self.grouping.groups.count_by_swarm(layout),
            _ => smallvec![(0, 0); layout.swarms],
        };
        let marks = input.state.alive.chunks(layout.n);
        for (alive, measured, totals, &recipients, &(components, largest)) in
            izip!(marks, &reward.measured, &self.kinetics.totals, &recipients, &components)
        {
            let Totals { positions, squared_speeds } = totals;
            let survivors = positions.count as f64;
            let revived = layout.n - count(alive);
            out.cloned.push((recipients as usize - revived) as i32);
            out.revived.push(revived as i32);
            out.components.push(components as i32);
            out.largest_component.push(largest as i32);
            out.input_best_objective.push(measured.best.0);
            out.input_mean_objective.push(measured.objective.mean());
            out.output_alive.push(positions.count as i32);
            let mean = domain.circles.roll(&positions.mean);
            let is_extinct = positions.count == 0;
            out.output_position_mean
                .extend(mean.iter().map(|&x| if is_extinct { f64::NAN } else { x }));
            out.output_position_variance.push(positions.squares / survivors);
            out.output_kinetic_energy.push(0.5 * config.mass * squared_speeds / survivors);
        }
    }
}
