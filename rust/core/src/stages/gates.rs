//! The decision to clone. An alive row i with donor j clones when its uniform is below
//! p = min(1, (Vⱼ - Vᵢ)₊ / (p_max·(Vᵢ + ε_clone))). A dead row always does.

use std::ops::Range;

use itertools::izip;

use super::Context;
use super::companions::Donors;
use super::fitness::Fitness;
use crate::config::GasConfig;
use crate::error::Result;
use crate::numerics::rows::{gather, select};
use crate::numerics::simd::vectorized;
use crate::random::Role;
use crate::record::{Arrays, Column, Sink};
use crate::threads::{BLOCK, blocks};

/// Replaces each donor's fitness by the probability that the row beside it accepts that donor.
pub fn accept_probabilities(
    config: &GasConfig,
    logarithmic: bool,
    own: &[f64],
    donors: &mut [f64],
) {
    let (saturation, epsilon) = (config.clone_saturation, config.clone_epsilon);
    if saturation.is_infinite() {
        return donors.fill(0.0);
    }
    if logarithmic {
        for (donor, &own) in izip!(donors, own) {
            let base = libm::exp(own - *donor) + libm::exp(libm::log(epsilon) - *donor);
            let gain = if *donor > own { -libm::expm1(own - *donor) / base } else { 0.0 };
            *donor = (gain / saturation).min(1.0);
        }
        return;
    }
    vectorized!(for (donor, &own) in izip!(donors, own) {
        let ratio = (*donor - own) / (saturation * (own + epsilon));
        let ratio = if ratio > 0.0 { ratio } else { 0.0 };
        *donor = if ratio < 1.0 { ratio } else { 1.0 };
    });
}

/// The fitness of the donors of some rows.
pub fn donor_fitness(
    context: &Context,
    fitness: &Fitness,
    donors: &Donors,
    range: Range<usize>,
) -> Vec<f64> {
    let mut values = vec![0.0; range.len()];
    gather(&fitness.values, 1, &donors.rows[range.clone()], &mut values);
    if !donors.ages.is_empty() {
        let past = select(range.clone(), |i| donors.ages[i] > 0);
        let rows = past.iter().map(|&i| (donors.age(i as usize), donors.rows[i as usize] as usize));
        let past_values = fitness.of_past(context, rows);
        izip!(past, past_values).for_each(|(i, value)| values[i as usize - range.start] = value);
    }
    values
}

/// The probability that each of some rows accepts its donor.
pub fn chances(
    context: &Context,
    fitness: &Fitness,
    donors: &Donors,
    range: Range<usize>,
) -> Vec<f64> {
    let mut chances = donor_fitness(context, fitness, donors, range.clone());
    accept_probabilities(
        context.config,
        fitness.map.logarithmic,
        &fitness.values[range.clone()],
        &mut chances,
    );
    let rows = izip!(&mut chances, &context.input.state.alive[range]);
    vectorized!(for (chance, &alive) in rows {
        *chance = if alive { *chance } else { 1.0 };
    });
    chances
}

/// The rows that clone, in increasing order.
pub fn recipients(
    context: &Context,
    fitness: &Fitness,
    donors: &Donors,
    record: &mut Arrays,
) -> Result<Vec<u32>> {
    let gates = context.draws.source(Role::Gate);
    let tasks = izip!(blocks(context.n(), BLOCK), record.sinks(BLOCK));
    let accepted = |(range, mut sink): (Range<usize>, Sink)| {
        let chances = chances(context, fitness, donors, range.clone());
        let uniforms = gates.uniforms(&range);
        sink.put_column(Column::AcceptProbability, &chances);
        sink.put_column(Column::Gate, &uniforms);
        let (uniforms, chances) = (&uniforms[..range.len()], &chances[..range.len()]);
        let mut accepted = select(0..range.len(), |k| uniforms[k] < chances[k]);
        accepted.iter_mut().for_each(|k| *k += range.start as u32);
        Ok(accepted)
    };
    let mut parts = context.threads.map(tasks, accepted)?;
    Ok(if parts.len() == 1 { parts.remove(0) } else { parts.concat() })
}
