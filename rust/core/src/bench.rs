//! The stages one by one, for timing. This is no stable interface.

use crate::blocks::Layout;
use crate::domain::Domain;
use crate::draws::Draws;
use crate::innovations::Innovations;
use crate::random::{Role, Stream};
use crate::record::Record;
use crate::stages::Context;
use crate::stages::cloning::Cloning;
use crate::step::{Readings, Stages};
use crate::threads::Workers;
pub use crate::threads::shared_time::take as take_shared_time;
use crate::{Result, Swarm};

/// Shows `time` each stage of a swarm's next step, by name, to be run on so many threads.
pub fn each_stage(
    swarm: &Swarm,
    threads: usize,
    mut time: impl FnMut(&str, &mut dyn FnMut() -> Result<()>),
) -> Result<()> {
    let (config, input, landscape) = (swarm.config(), swarm.snapshot(), swarm.landscape());
    let layout = Layout::single(input.state.n());
    let draws = Draws::new(layout, &[swarm.seed()], input.steps_taken + 1, Innovations::NONE);
    let domain = &Domain::new(config, landscape.valid.clone());
    let mut workers = Workers::new(None, threads);
    let threads = workers.threads(&|| Ok(()));
    let context = &Context { config, domain, input, layout, draws, threads };
    let (mut stages, mut next, mut record) =
        (Stages::new(config, landscape), swarm.state().clone(), Record::default());
    let mut readings = Readings::default();
    readings.update(context, &*landscape.objective)?;
    stages.step(context, landscape, &readings, &mut next, &mut record)?;
    let (s, Record { planes, columns }) = (&mut stages, &mut record);

    time("features", &mut || readings.features.update(context));
    time("reward", &mut || readings.reward.measure(context, &*landscape.objective));
    let pool = readings.pool(&input.state);
    time("companions", &mut || s.companions.draw(context, &pool));
    time("fitness", &mut || {
        s.fitness.compute(context, pool.points, &readings.reward, &s.companions, columns)
    });
    time("donors", &mut || s.donors.draw(context, &readings.features, &pool));
    time("gates", &mut || s.gates.decide(context, &s.fitness, &s.donors, columns));
    time("groups", &mut || {
        s.grouping.find(config.collision, &s.gates.recipients, &s.donors.rows, &context.threads)
    });
    time("collisions", &mut || {
        s.collisions.collide(context, &s.grouping.groups, &s.gates.recipients)
    });
    let cloning = Cloning::new(context, &s.donors, &s.gates, &s.grouping, &s.collisions);
    time("kinetics", &mut || s.kinetics.advance(context, landscape, &cloning, &mut next, planes));
    Ok(())
}

/// Draws as many normals as the kinetics of a swarm's step do.
pub fn kinetic_normals(swarm: &Swarm) {
    let (stream, mut block) = (Stream::new(swarm.seed(), 1, Role::Thermostat), [0.0; 1024]);
    for first in (0..2 * swarm.state().x.len()).step_by(block.len()) {
        stream.normals(first, std::hint::black_box(&mut block));
    }
}
