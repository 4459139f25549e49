//! The decision to clone. An alive row i with donor j clones when its uniform is below
//! p = min(1, (Vⱼ - Vᵢ)₊ / (p_max·(Vᵢ + ε_clone))). A dead row always does.

use std::ops::Range;

use itertools::izip;

use super::Context;
use super::companions::Donors;
use super::fitness::Fitness;
use crate::blocks::BLOCK;
use crate::config::GasConfig;
use crate::draws::Buffer;
use crate::error::Result;
use crate::memory::at_least;
use crate::numerics::rows::{all, gather, select, select_into};
use crate::numerics::simd::vectorized;
use crate::random::Role;
use crate::record::{Arrays, Column};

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

/// Writes the fitness of the donors of some rows.
pub fn donor_fitness(
    context: &Context,
    fitness: &Fitness,
    donors: &Donors,
    range: Range<usize>,
    out: &mut [f64],
) {
    gather(&fitness.values, 1, &donors.rows[range.clone()], out);
    if !donors.ages.is_empty() {
        let past = select(range.clone(), |i| donors.ages[i] > 0);
        let rows = past.iter().map(|&i| (donors.age(i as usize), donors.rows[i as usize] as usize));
        let past_values = fitness.of_past(context, rows);
        izip!(past, past_values).for_each(|(i, value)| out[i as usize - range.start] = value);
    }
}

/// Writes the probability that each of some rows accepts its donor.
pub fn chances(
    context: &Context,
    fitness: &Fitness,
    donors: &Donors,
    range: Range<usize>,
    out: &mut [f64],
) {
    donor_fitness(context, fitness, donors, range.clone(), out);
    let own = &fitness.values[range.clone()];
    accept_probabilities(context.config, fitness.map.logarithmic, own, out);
    let alive = &context.input.state.alive[range];
    if !all(alive) {
        vectorized!(for (chance, &alive) in izip!(out, alive) {
            *chance = if alive { *chance } else { 1.0 };
        });
    }
}

#[derive(Default)]
pub struct Gates {
    /// The rows that clone, in increasing order.
    pub recipients: Vec<u32>,
    /// Each block lists its recipients here first, at the start of its own rows.
    lists: Vec<u32>,
    scratch: Scratch,
}

#[derive(Default)]
struct Scratch {
    chances: Vec<f64>,
    uniforms: Buffer,
}

impl Gates {
    pub fn decide(
        &mut self,
        context: &Context,
        fitness: &Fitness,
        donors: &Donors,
        record: &mut Arrays,
    ) -> Result<()> {
        let Self { recipients, lists, scratch } = self;
        recipients.clear();
        context.threads.run_blocks(
            (context.layout, BLOCK),
            (at_least(lists, context.rows()), record.sink()),
            scratch,
            |range, (list, mut sink), scratch| {
                let gates = context.draws.source(Role::Gate);
                let uniforms = gates.uniforms(&range, &mut scratch.uniforms);
                let probabilities = at_least(&mut scratch.chances, range.len());
                chances(context, fitness, donors, range.clone(), probabilities);
                sink.put_column(Column::AcceptProbability, probabilities);
                sink.put_column(Column::Gate, uniforms);
                let start = range.start;
                Ok(select_into(list, range, |i| uniforms[i - start] < probabilities[i - start]))
            },
            |list| recipients.extend_from_slice(list),
        )
    }
}
