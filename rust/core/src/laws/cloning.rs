//! The laws that the companion map settles: channels, fitness and the chances of cloning.
//! Gates are always integrated out, and donors wherever that keeps the cost linear in N.

use std::f64::consts::TAU;

use itertools::{Itertools, izip};

use super::frozen::WalkerLaws;
use super::sampler::{Maps, Pass, Sample, Tally};
use crate::error::{Result, require};
use crate::numerics::lanes::{add_scaled, squared_distance};
use crate::numerics::moments::Scatter;
use crate::numerics::rows::{clear_dead, row};
use crate::numerics::simd::vectorized;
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
    /// The product of the two channels, or what the landscape's own rule gives.
    pub fitness: Vec<f64>,
}

/// The probability that one row accepts one donor, under each map that was enumerated or drawn.
#[derive(Clone, Debug)]
pub struct Acceptances {
    /// The map's probability, or 1 if it was drawn.
    pub weight: Vec<f64>,
    /// The probability of accepting.
    pub chance: Vec<f64>,
}

/// The alive rows of all frames, with each one's number among the donors.
pub(super) struct Candidates {
    pub donors: Donors,
    pub numbers: Vec<usize>,
}

/// A donor for each row, and the probability that the row draws it.
struct Offer {
    donors: Donors,
    drawn: Vec<f64>,
}

fn factors(channel: Channel, scores: &[f64]) -> Vec<f64> {
    let mut factors = vec![1.0; scores.len()];
    vectorized!({
        channel.apply(scores, &mut factors);
        factors
    })
}

impl WalkerLaws {
    /// Each alive row's reward channel g(z_r)^α, which no draw affects.
    pub fn reward_channel(&self, interrupt: Interrupt) -> Result<Vec<f64>> {
        let channels = self.collect(Pass::new(Maps::One, interrupt), self.n(), |sample| {
            let scores = sample.record.columns.get(Column::RewardScore as usize);
            let mut channel = factors(sample.stages.fitness.map.reward, scores);
            clear_dead(&mut channel, 1, &self.now.state.alive);
            Ok(channel)
        })?;
        Ok(channels.concat())
    }

    /// The companion, diversity channel and fitness of an alive row.
    pub fn measurements(&self, i: usize, interrupt: Interrupt) -> Result<Measurements> {
        self.check_measured(i)?;
        let rows = self.collect(Pass::new(Maps::Best, interrupt), 4, |sample| {
            let (fitness, companion) = (&sample.stages.fitness, sample.stages.companions.rows[i]);
            let score = sample.record.columns.get(Column::DiversityScore as usize)[i];
            let diversity = factors(fitness.map.diversity, &[score])[0];
            let fitness = fitness.map.value(fitness.values[i]);
            Ok((sample.weight, i64::from(companion), diversity, fitness))
        })?;
        let (weight, companion, diversity, fitness) = rows.into_iter().multiunzip();
        Ok(Measurements { weight, companion, diversity, fitness })
    }

    /// The law of the probability that row `i` accepts one donor.
    pub fn acceptance_law(
        &self,
        i: usize,
        donor: usize,
        interrupt: Interrupt,
    ) -> Result<Acceptances> {
        self.check_row(i)?;
        let (age, j) = (donor / self.n(), donor % self.n());
        require!(
            donor < self.donors() && self.now.frame(age).alive[j],
            "j must be an alive row, got {j}"
        );
        let donors = self.as_donors(&[donor]);
        let rows = self.collect(Pass::new(Maps::Best, interrupt), 2, |sample| {
            Ok((sample.weight, self.chances_of_row(sample, i, &donors)[0]))
        })?;
        let (weight, chance) = rows.into_iter().unzip();
        Ok(Acceptances { weight, chance })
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

    /// The variance of the N positions after cloning, summed over the axes and divided by N. A
    /// periodic axis counts as its point on a circle, as in a step's summary.
    pub fn cloned_variance(&self, interrupt: Interrupt) -> Result<Tally> {
        let (offers, n, width) = (self.offers(), self.n(), self.domain.circles.width());
        let present = self.domain.circles.unroll(&self.now.state.x);
        let (clone_means, clone_variance) = self.clone_moments();
        // Positions are taken from an alive row, since the box may lie far from the origin.
        let origin = row(&present, width, self.alive[0] as usize);
        self.tally(Pass::new(Maps::Best, interrupt), 1, |sample, out| {
            let (mut means, mut squares, mut stays) = (vec![0.0; n * width], 0.0, vec![1.0; n]);
            let mut add = |i: usize, weight: f64, x: &[f64], variance: f64| {
                for (mean, x, origin) in izip!(&mut means[i * width..], x, origin) {
                    *mean += weight * (x - origin);
                }
                squares += weight * (squared_distance(x, origin) + variance);
            };
            self.each_offer(sample, &offers, |donors, joint| {
                for (i, &weight) in joint.iter().enumerate() {
                    let donor = donors.age(i) * n + donors.rows[i] as usize;
                    add(i, weight, row(&clone_means, width, donor), clone_variance);
                    stays[i] -= weight;
                }
            })?;
            for i in self.alive.iter().map(|&i| i as usize) {
                add(i, stays[i], row(&present, width, i), 0.0);
            }
            // Given the map, the rows are independent.
            let within = squares - means.iter().map(|mean| mean * mean).sum::<f64>();
            let between = Scatter::of(&means, width, &mut Vec::new()).squares;
            out[0] = (between + (1.0 - 1.0 / n as f64) * within) / n as f64;
            Ok(())
        })
    }

    /// The mean unrolled position of each donor's clone, and the variance about it over all axes.
    ///
    /// A jitter σ on a circle of radius r shrinks the mean point by ρ = exp(-σ²/2r²), which leaves
    /// a variance of r²·(1 - ρ²).
    fn clone_moments(&self) -> (Vec<f64>, f64) {
        let (circles, jitter) = (&self.domain.circles, self.config.jitter);
        let (mut shrinkage, mut variance) = (vec![1.0; self.config.d], 0.0);
        for (axis, period) in circles.periods().iter().enumerate() {
            if period.is_infinite() {
                variance += jitter * jitter;
                continue;
            }
            let radius = period / TAU;
            let angle = jitter / radius;
            shrinkage[axis] = libm::exp(-0.5 * angle * angle);
            shrinkage.push(shrinkage[axis]);
            variance -= radius * radius * libm::expm1(-angle * angle);
        }
        let mut means = Vec::with_capacity(self.donors() * shrinkage.len());
        for age in 0..=self.now.history.len() {
            let points = circles.unroll(&self.now.frame(age).x);
            means.extend(izip!(&*points, shrinkage.iter().cycle()).map(|(x, factor)| x * factor));
        }
        (means, variance)
    }

    pub(super) fn candidates(&self) -> Candidates {
        let is_alive = |&j: &usize| self.now.frame(j / self.n()).alive[j % self.n()];
        let numbers = (0..self.donors()).filter(is_alive).collect_vec();
        Candidates { donors: self.as_donors(&numbers), numbers }
    }

    fn as_donors(&self, numbers: &[usize]) -> Donors {
        let rows = numbers.iter().map(|j| (j % self.n()) as u32).collect();
        let ages = numbers.iter().map(|j| (j / self.n()) as u32);
        Donors::new(rows, ages.filter(|_| !self.now.history.is_empty()).collect())
    }

    /// The probability that row `i` accepts each of some donors.
    pub(super) fn chances_of_row(&self, sample: &Sample, i: usize, donors: &Donors) -> Vec<f64> {
        let (fitness, count) = (&sample.stages.fitness, donors.rows.len());
        if !self.now.state.alive[i] {
            return (0..count).map(|k| f64::from(donors.age(k) == 0)).collect();
        }
        let mut chances = vec![0.0; count];
        donor_fitness(sample.context, fitness, donors, 0..count, &mut chances);
        let own = vec![fitness.values[i]; count];
        accept_probabilities(&self.config, fitness.map.logarithmic, &own, &mut chances);
        chances
    }

    /// One offer for each candidate, as the donor of all rows. `None` unless the maps are
    /// enumerated, since only then are the candidates few.
    fn offers(&self) -> Option<Vec<Offer>> {
        self.maps.as_ref()?;
        let numbers = self.candidates().numbers;
        let offer =
            |&j| Offer { donors: self.as_donors(&vec![j; self.n()]), drawn: vec![0.0; self.n()] };
        let mut offers = numbers.iter().map(offer).collect_vec();
        let pools = [false, true].map(|alive| self.donor_pool(alive));
        for (i, &alive) in self.now.state.alive.iter().enumerate() {
            for (j, chance) in self.donor_law(&pools[usize::from(alive)], i) {
                offers[numbers.partition_point(|&k| k < j)].drawn[i] = chance;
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
        let Sample { context, pool, stages, record, .. } = sample;
        let Some(offers) = offers else {
            stages.select(context, &self.readings, pool, &mut record.columns)?;
            take(&stages.donors, record.columns.get(Column::AcceptProbability as usize));
            return Ok(());
        };
        for Offer { donors, drawn } in offers {
            let mut accepted = vec![0.0; self.n()];
            gates::chances(context, &stages.fitness, donors, 0..self.n(), &mut accepted);
            take(donors, &izip!(accepted, drawn).map(|(a, b)| a * b).collect_vec());
        }
        Ok(())
    }
}
