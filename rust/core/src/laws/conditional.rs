//! One row's probability of death, given the *outcome* of its cloning: that it clones from each
//! donor in turn, and last that it persists.
//!
//! Given the companion map, the other rows' edges do not depend on this row's. So its edge is taken
//! out of a sample, and each donor in turn is attached to it. The result counts with the
//! probability of accepting that donor, however unlikely the row is to draw it.

use itertools::{Itertools, izip};
use rand::RngExt;

use super::cloning::Candidates;
use super::death::DonorStates;
use super::exit::Exit;
use super::frozen::WalkerLaws;
use super::sampler::{Maps, Pass, PickedMap, Sample, Tally};
use crate::config::Collision;
use crate::error::Result;
use crate::memory::require_memory;
use crate::numerics::lanes::add_scaled;
use crate::numerics::rows::row;
use crate::random::Role;
use crate::stages::gates::Gates;
use crate::stages::groups::Groups;
use crate::stages::{Context, haar};
use crate::step::Stages;
use crate::threads::Interrupt;

/// Two sums for each outcome, whose ratio is the probability of death given that outcome.
#[derive(Clone, Debug)]
pub struct ConditionalDeaths {
    /// The outcome's weight, which is at most 1 in any sample. If the maps are not enumerated, it
    /// is the probability of accepting the donor, or of persisting.
    pub outcomes: Tally,
    /// That weight times the probability of death.
    pub deaths: Tally,
}

/// Enumerated maps, drawn so that every possible outcome is seen.
struct Picks {
    maps: Vec<PickedMap>,
    /// Each outcome's weight, averaged over all maps.
    mean_weights: Vec<f64>,
}

/// The collision group that each row would bring along if another row's edge joined it.
struct Joinable {
    /// The row at which the two arrays below keep a row's group.
    heads: Vec<usize>,
    sizes: Vec<f64>,
    total_velocities: Vec<f64>,
}

impl Joinable {
    fn new(collision: Collision, groups: &Groups, v: &[f64], d: usize) -> Self {
        let n = v.len() / d;
        let (mut heads, mut sizes, mut totals) = ((0..n).collect_vec(), vec![1.0; n], v.to_vec());
        for members in (0..groups.count()).map(|group| groups.get(group)) {
            let head = members[0] as usize;
            sizes[head] = members.len() as f64;
            for member in members[1..].iter().map(|&member| member as usize) {
                add_scaled(&mut totals[head * d..][..d], 1.0, row(v, d, member));
                // A donor group holds only the donor's own recipients.
                if collision == Collision::Component {
                    heads[member] = head;
                }
            }
        }
        Self { heads, sizes, total_velocities: totals }
    }
}

impl WalkerLaws {
    /// The probability that row `i` dies, given each outcome of its cloning.
    pub fn conditional_deaths(&self, i: usize, interrupt: Interrupt) -> Result<ConditionalDeaths> {
        const LAW: &str = "the death probability given a donor or persistence";
        self.check_row(i)?;
        self.require_terminal(LAW)?;
        self.require_uncoupled(LAW)?;
        let (d, persists, outcomes) = (self.config.d, self.donors(), self.donors() + 1);
        let (exit, of_clones) = (self.exit(), self.exit_of_clones());
        let states = self.donor_states(interrupt)?;
        let (candidates, drawn) = (self.candidates(), self.donor_probabilities(i)?);
        let weigh = |sample: &Sample, out: &mut [f64]| {
            self.weigh_outcomes(sample, i, &candidates, &drawn, out);
        };
        let picks = self.pick_maps(&weigh, interrupt)?;
        let maps = picks.as_ref().map_or(Maps::Drawn, |picks| Maps::Picked(&picks.maps));
        let pass = Pass { extra_work: 4 * states.x.len(), ..self.moving(maps, interrupt) };
        let tally = self.tally(pass, 2 * outcomes, |sample, out| {
            let (weights, deaths) = out.split_at_mut(outcomes);
            weigh(sample, weights);
            if let Some(picks) = &picks {
                izip!(&mut *weights, &picks.mean_weights)
                    .for_each(|(weight, mean)| *weight /= mean);
            }
            let donors = (0..persists as u32).filter(|&j| weights[j as usize] > 0.0).collect_vec();
            let v = self.velocities_by_outcome(sample, i, &donors, &states)?;
            let (cloned_v, own_v) = v.split_at(donors.len() * d);
            let chances = match &of_clones {
                Some(of_clones) => {
                    of_clones.probabilities(&states.centres(&exit, &donors, cloned_v))
                }
                None => {
                    let x = self.jittered(sample.context, states.select(&states.x, &donors));
                    let forces = self.accelerations(sample.context, &x)?;
                    self.exits(sample.context, &exit, exit.centres(&x, cloned_v, &forces))?
                }
            };
            for (j, chance) in izip!(donors, chances) {
                deaths[j as usize] = weights[j as usize] * chance;
            }
            if weights[persists] > 0.0 {
                let centre = states.centres(&exit, &[i as u32], own_v);
                deaths[persists] =
                    weights[persists] * self.exits(sample.context, &exit, centre)?[0];
            }
            Ok(())
        })?;
        Ok(ConditionalDeaths {
            outcomes: tally.columns(0..outcomes),
            deaths: tally.columns(outcomes..2 * outcomes),
        })
    }

    /// The positions of clones of donors at `x`.
    fn jittered(&self, context: &Context, x: Vec<f64>) -> Vec<f64> {
        self.blurred(context, x, Role::Jitter, self.config.jitter)
    }

    /// Adds a Gaussian to each point, and wraps it.
    fn blurred(&self, context: &Context, mut x: Vec<f64>, role: Role, deviation: f64) -> Vec<f64> {
        let mut noise = vec![0.0; x.len()];
        context.draws.stream(role).normals(0, &mut noise);
        add_scaled(&mut x, deviation, &noise);
        self.domain.circles.wrap(&mut x);
        x
    }

    /// The probability of death about each centre. Without a closed form it is one draw: 0 or 1.
    fn exits(&self, context: &Context, exit: &Exit, centres: Vec<f64>) -> Result<Vec<f64>> {
        if self.has_exit_law() {
            return Ok(exit.probabilities(&centres));
        }
        let ends = self.blurred(context, centres, Role::Diffusion, exit.spread);
        self.in_batches(context, &ends, !self.domain.is_local(), |x| {
            let mut alive = vec![true; x.len() / self.config.d];
            self.domain.absorb(x, &mut alive)?;
            Ok(alive.iter().map(|&alive| f64::from(!alive)).collect())
        })
    }

    /// Writes the probability that row `i` accepts each donor, and then that it persists.
    fn weigh_outcomes(
        &self,
        sample: &Sample,
        i: usize,
        candidates: &Candidates,
        drawn: &[f64],
        out: &mut [f64],
    ) {
        let chances = self.chances_of_row(sample, i, &candidates.donors);
        for (&j, chance) in izip!(&candidates.numbers, chances) {
            out[j] = chance;
            out[drawn.len()] += drawn[j] * (1.0 - chance);
        }
    }

    /// If the maps are enumerated, draws one for each sample from an even mixture of their laws
    /// given each outcome.
    fn pick_maps(
        &self,
        weigh: &(impl Fn(&Sample, &mut [f64]) + Sync),
        interrupt: Interrupt,
    ) -> Result<Option<Picks>> {
        let Some(probabilities) = &self.maps else { return Ok(None) };
        let (pass, outcomes) = (Pass::new(Maps::Best, interrupt), self.donors() + 1);
        let tally = self.tally(pass, outcomes, |sample, out| {
            weigh(sample, out);
            Ok(())
        })?;
        let mean_weights = tally.sums.iter().map(|sum| sum.max(f64::MIN_POSITIVE)).collect_vec();
        let mixture = self.collect(pass, 1, |sample| {
            let mut weights = vec![0.0; outcomes];
            weigh(sample, &mut weights);
            Ok(izip!(weights, &mean_weights).map(|(w, mean)| sample.weight * w / mean).sum::<f64>())
        })?;
        let mut cumulative = mixture.clone();
        (1..cumulative.len()).for_each(|k| cumulative[k] += cumulative[k - 1]);
        let samples = self.samples();
        require_memory(16.0 * samples as f64, || format!("keeping {samples} samples"))?;
        let mut generator = self.stream().generator(0);
        let maps = (0..samples).map(|_| {
            let threshold = generator.random::<f64>() * cumulative[cumulative.len() - 1];
            let number = cumulative.partition_point(|&sum| sum <= threshold);
            PickedMap { number, weight: probabilities[number] / mixture[number] }
        });
        Ok(Some(Picks { maps: maps.collect(), mean_weights }))
    }

    /// The velocity of row `i` after cloning from each of some donors, and then after persisting.
    /// It is uniform on a sphere about the mean of the group that the row's edge would complete.
    fn velocities_by_outcome(
        &self,
        sample: &mut Sample,
        i: usize,
        donors: &[u32],
        states: &DonorStates,
    ) -> Result<Vec<f64>> {
        let (d, collision) = (self.config.d, self.config.collision);
        let own = row(&states.v, d, i);
        if collision == Collision::Copy {
            return Ok([&states.select(&states.v, donors), own].concat());
        }
        self.select(sample)?;
        let Stages { donors: edges, gates: Gates { recipients, .. }, grouping, .. } =
            &mut *sample.stages;
        recipients.retain(|&other| other as usize != i);
        grouping.find(collision, recipients, &edges.rows, &sample.context.threads)?;
        let Joinable { heads, sizes, total_velocities } =
            Joinable::new(collision, &grouping.groups, &self.now.state.v, d);
        let (own_size, own_total) = match collision {
            Collision::Component => (sizes[i], row(&total_velocities, d, i)),
            _ => (1.0, own),
        };

        let rows = 0..donors.len() + 1;
        let mut gaussians = vec![0.0; rows.len() * d];
        sample.context.draws.stream(Role::Rotation).normals(0, &mut gaussians);
        let (mut velocities, mut relative) = (vec![0.0; gaussians.len()], vec![0.0; d]);
        for (k, v, gaussian) in izip!(rows, velocities.chunks_mut(d), gaussians.chunks(d)) {
            let mut size = own_size;
            v.copy_from_slice(own_total);
            if let Some(&donor) = donors.get(k) {
                let head = heads[donor as usize];
                size += sizes[head];
                add_scaled(v, 1.0, row(&total_velocities, d, head));
            }
            for (mean, relative, own) in izip!(&mut *v, &mut relative, own) {
                *mean /= size;
                *relative = own - *mean;
            }
            if self.collisions_turn() {
                haar::rotate_one(&mut relative, gaussian);
            }
            add_scaled(v, self.config.restitution, &relative);
        }
        Ok(velocities)
    }
}
