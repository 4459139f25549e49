//! The laws that the companion map settles: channels, fitness and the chances of cloning.
//! Gates are always integrated out, and donors wherever that keeps the cost linear in N.

use itertools::{Itertools, izip};

use super::WalkerLaws;
use super::sampler::{Maps, Pass, Sample, Tally};
use crate::error::{Result, require};
use crate::numerics::lanes::{add_scaled, squared_distance};
use crate::numerics::moments::Scatter;
use crate::numerics::rows::row;
use crate::record::Column;
use crate::stages::companions::Donors;
use crate::stages::fitness::Channel;
use crate::stages::gates::{self, accept_probabilities, donor_fitness};
use crate::threads::Interrupt;

/// What one row measures under each map that was enumerated or drawn.
#[derive(Clone, Debug)]
pub struct Measurements {
    /// The map's probability, or 1 if it was drawn.
    pub weight: Vec<f64>,
    /// The row's companion.
    pub companion: Vec<i64>,
    /// g(z_d)^β
    pub diversity: Vec<f64>,
    /// The product of the two channels.
    pub fitness: Vec<f64>,
}

/// The alive rows of all frames, with each one's number among the donors.
pub(super) struct Candidates {
    pub donors: Donors,
    pub numbers: Vec<usize>,
}

impl Candidates {
    /// Their numbers, as `gather` takes them.
    pub fn points(&self) -> Vec<u32> {
        self.numbers.iter().map(|&j| j as u32).collect()
    }
}

/// A donor for each row, and the probability that the row draws it.
type Offer = (Donors, Vec<f64>);

fn factors(channel: Channel, scores: &[f64]) -> Vec<f64> {
    let mut factors = vec![1.0; scores.len()];
    channel.apply(scores, &mut factors);
    factors
}

impl WalkerLaws {
    /// Each alive row's reward channel g(z_r)^α, which no draw affects.
    pub fn reward_channel(&self, interrupt: Interrupt) -> Result<Vec<f64>> {
        self.collect(Pass::new(Maps::One, interrupt), self.n(), |sample, out| {
            let scores = sample.record.columns.get(Column::RewardScore as usize);
            let channel = factors(sample.stages.fitness.map.reward, scores);
            out.extend(
                izip!(channel, &self.now.state.alive).map(|(r, &a)| if a { r } else { 0.0 }),
            );
            Ok(())
        })
    }

    /// The companion, diversity channel and fitness of an alive row.
    pub fn measurements(&self, i: usize, interrupt: Interrupt) -> Result<Measurements> {
        self.check_measured(i)?;
        let rows = self.collect(Pass::new(Maps::Best, interrupt), 4, |sample, out| {
            let (fitness, companion) = (&sample.stages.fitness, sample.stages.companions.rows[i]);
            let score = sample.record.columns.get(Column::DiversityScore as usize)[i];
            let diversity = factors(fitness.map.diversity, &[score])[0];
            let fitness = fitness.map.value(fitness.values[i]);
            out.extend([sample.weight, companion.into(), diversity, fitness]);
            Ok(())
        })?;
        let [weight, companion, diversity, fitness] =
            [0, 1, 2, 3].map(|c| rows.iter().skip(c).step_by(4).copied().collect_vec());
        let companion = companion.into_iter().map(|j| j as i64).collect();
        Ok(Measurements { weight, companion, diversity, fitness })
    }

    /// For each map, its weight and the probability that row `i` accepts one donor.
    pub fn acceptance_law(&self, i: usize, donor: usize, interrupt: Interrupt) -> Result<Vec<f64>> {
        self.check_row(i)?;
        let (age, j) = (donor / self.n(), donor % self.n());
        require!(
            donor < self.donors() && self.now.frame(age).alive[j],
            "j must be an alive row, got {j}"
        );
        let donors = self.as_donors(&[donor]);
        self.collect(Pass::new(Maps::Best, interrupt), 2, |sample, out| {
            out.extend([sample.weight, self.chances_of_row(sample, i, &donors)[0]]);
            Ok(())
        })
    }

    /// For each of some rows, the probability that it accepts each donor, should it draw it.
    pub fn acceptance(&self, rows: &[usize], interrupt: Interrupt) -> Result<Tally> {
        require!(!rows.is_empty(), "rows must not be empty");
        rows.iter().try_for_each(|&i| self.check_row(i))?;
        let (candidates, width) = (self.candidates(), rows.len() * self.donors());
        let pass = Pass { extra_work: width, ..Pass::new(Maps::Best, interrupt) };
        self.tally(pass, width, |sample, out| {
            for (&i, out) in izip!(rows, out.chunks_mut(self.donors())) {
                let chances = self.chances_of_row(sample, i, &candidates.donors);
                izip!(&candidates.numbers, chances).for_each(|(&j, chance)| out[j] = chance);
            }
            Ok(())
        })
    }

    /// Each row's probability of cloning. That of a dead row is 1.
    pub fn clone_probabilities(&self, interrupt: Interrupt) -> Result<Tally> {
        let offers = self.offers();
        self.tally(Pass::new(Maps::Best, interrupt), self.n(), |sample, out| {
            self.each_offer(sample, &offers, |_, joint| add_scaled(out, 1.0, joint))
        })
    }

    /// The variance of the N positions after cloning, summed over the axes and divided by N.
    pub fn cloned_variance(&self, interrupt: Interrupt) -> Result<Tally> {
        let (offers, n, d) = (self.offers(), self.n(), self.config.d);
        // Positions are taken from an alive row, since the box may lie far from the origin.
        let (state, jitter) = (&self.now.state, self.config.jitter);
        let origin = row(&state.x, d, self.alive[0] as usize);
        self.tally(Pass::new(Maps::Best, interrupt), 1, |sample, out| {
            let (mut means, mut squares, mut stays) = (vec![0.0; n * d], 0.0, vec![1.0; n]);
            let mut add = |i: usize, weight: f64, x: &[f64], variance: f64| {
                izip!(&mut means[i * d..], x, origin).for_each(|(m, x, o)| *m += weight * (x - o));
                squares += weight * (squared_distance(x, origin) + d as f64 * variance);
            };
            self.each_offer(sample, &offers, |donors, joint| {
                for (i, &weight) in joint.iter().enumerate() {
                    let x = row(&self.now.frame(donors.age(i)).x, d, donors.rows[i] as usize);
                    add(i, weight, x, jitter * jitter);
                    stays[i] -= weight;
                }
            })?;
            for i in self.alive.iter().map(|&i| i as usize) {
                add(i, stays[i], row(&state.x, d, i), 0.0);
            }
            // Given the map, the rows are independent.
            let within = squares - means.iter().map(|mean| mean * mean).sum::<f64>();
            let n = n as f64;
            out[0] = (Scatter::of(&means, d).squares + (1.0 - 1.0 / n) * within) / n;
            Ok(())
        })
    }

    pub(super) fn candidates(&self) -> Candidates {
        let is_alive = |&j: &usize| self.now.frame(j / self.n()).alive[j % self.n()];
        let numbers = (0..self.donors()).filter(is_alive).collect_vec();
        Candidates { donors: self.as_donors(&numbers), numbers }
    }

    fn as_donors(&self, numbers: &[usize]) -> Donors {
        let rows = numbers.iter().map(|j| (j % self.n()) as u32).collect();
        let ages = numbers.iter().map(|j| (j / self.n()) as u32);
        Donors { rows, ages: ages.filter(|_| !self.now.history.is_empty()).collect() }
    }

    /// The probability that row `i` accepts each of some donors.
    pub(super) fn chances_of_row(&self, sample: &Sample, i: usize, donors: &Donors) -> Vec<f64> {
        let (fitness, count) = (&sample.stages.fitness, donors.rows.len());
        if !self.now.state.alive[i] {
            return (0..count).map(|k| f64::from(donors.age(k) == 0)).collect();
        }
        let mut chances = donor_fitness(sample.context, fitness, donors, 0..count);
        let own = vec![fitness.values[i]; count];
        accept_probabilities(&self.config, fitness.map.logarithmic, &own, &mut chances);
        chances
    }

    /// Every candidate as the donor of all rows, if maps are enumerated. They are then few.
    fn offers(&self) -> Option<Vec<Offer>> {
        self.maps.as_ref()?;
        let numbers = self.candidates().numbers;
        let offer = |&j| (self.as_donors(&vec![j; self.n()]), vec![0.0; self.n()]);
        let mut offers = numbers.iter().map(offer).collect_vec();
        let pools = [false, true].map(|alive| self.donor_pool(alive));
        for (i, &alive) in self.now.state.alive.iter().enumerate() {
            for (j, chance) in self.donor_law(&pools[usize::from(alive)], i) {
                offers[numbers.partition_point(|&k| k < j)].1[i] = chance;
            }
        }
        Some(offers)
    }

    /// Calls `take` with each offer's donors, and the probability that each row draws and accepts
    /// its one. Without offers, the engine draws one donor for each row.
    fn each_offer(
        &self,
        sample: &mut Sample,
        offers: &Option<Vec<Offer>>,
        mut take: impl FnMut(&Donors, &[f64]),
    ) -> Result<()> {
        let (context, fitness) = (sample.context, &sample.stages.fitness);
        let chances = |donors: &Donors| gates::chances(context, fitness, donors, 0..self.n());
        let Some(offers) = offers else {
            let donors = &mut sample.stages.donors;
            donors.draw(context, &self.readings.features, sample.pool)?;
            take(donors, &chances(donors));
            return Ok(());
        };
        for (donors, drawn) in offers {
            take(donors, &izip!(chances(donors), drawn).map(|(a, b)| a * b).collect_vec());
        }
        Ok(())
    }
}
