//! The stages one by one, for timing. This is no stable interface.

use crate::domain::Domain;
use crate::draws::{Draws, Innovations};
use crate::random::Role;
use crate::record::Record;
use crate::stages::cloning::Cloning;
use crate::stages::{Context, collision, gates};
use crate::step::{Readings, Stages};
use crate::threads::Threads;
use crate::{Result, Swarm};

/// Shows `time` each stage of a swarm's next step, by name, to be run as often as it likes.
/// The last is no stage, but the step's 2·N·d kinetic normals alone.
pub fn each_stage(
    swarm: &Swarm,
    mut time: impl FnMut(&str, &mut dyn FnMut() -> Result<()>),
) -> Result<()> {
    let (config, input, landscape) = (swarm.config(), swarm.snapshot(), swarm.landscape());
    let draws = Draws { seed: swarm.seed(), step: input.steps_taken + 1, given: Innovations::NONE };
    let domain = &Domain::new(config, landscape.valid.clone());
    let context = &Context { config, domain, input, draws, threads: Threads::SERIAL };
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
    time("gates", &mut || gates::recipients(context, &s.fitness, &s.donors, columns).map(drop));
    time("groups", &mut || {
        s.grouping.find(config.collision, &s.recipients, &s.donors.rows);
        Ok(())
    });
    time("collisions", &mut || {
        collision::collide(context, &s.grouping.groups, &s.recipients, &mut s.collided)
    });
    let cloning = Cloning::new(context, &s.donors, &s.recipients, &s.grouping.places, &s.collided);
    time("kinetics", &mut || {
        s.kinetics.advance(context, landscape, &cloning, &mut next, planes).map(drop)
    });
    let mut block = [0.0; 1024];
    time("normals", &mut || {
        for first in (0..2 * input.state.x.len()).step_by(block.len()) {
            draws.stream(Role::Thermostat).normals(first, std::hint::black_box(&mut block));
        }
        Ok(())
    });
    Ok(())
}
