//! The exact probabilities of companions, donors and companion maps, and the maps' enumeration.

use itertools::{Itertools, izip};

use super::WalkerLaws;
use crate::config::Pairing;
use crate::draws::Innovations;
use crate::error::{Error, Result, require};
use crate::memory::require_memory;
use crate::numerics::lanes::{scale, sum_over};
use crate::numerics::math::Kernel;
use crate::numerics::simd::vectorized;
use crate::stages::companions::Pool;
use crate::threads::Interrupt;

/// The points that `own` may draw, with their probabilities. With no other, it gets itself.
fn draw_law(pool: &Pool, width: f64, own: u32) -> Vec<(u32, f64)> {
    let mut chances = pool.weights(Kernel::new(width), own, pool.others(own));
    let total = sum_over([&chances], |[weight]| weight);
    scale(&mut chances, 1.0 / total);
    if chances.is_empty() { vec![(own, 1.0)] } else { izip!(pool.others(own), chances).collect() }
}

impl WalkerLaws {
    /// The law of an alive row's companion under independent pairing.
    pub fn companion_probabilities(&self, i: usize) -> Result<Vec<f64>> {
        self.check_measured(i)?;
        require!(
            self.config.pairing == Pairing::Independent,
            "companion_probabilities needs pairing = \"independent\", got \"greedy\", under which \
             the law depends on the other rows' choices; `measurements` gives it"
        );
        let mut law = vec![0.0; self.n()];
        for (j, chance) in draw_law(&self.pool(), self.config.companion_width, i as u32) {
            law[j as usize] = chance;
        }
        Ok(law)
    }

    /// The probability that row `i` draws each donor.
    pub fn donor_probabilities(&self, i: usize) -> Result<Vec<f64>> {
        self.check_row(i)?;
        let mut law = vec![0.0; self.donors()];
        let pool = self.donor_pool(self.now.state.alive[i]);
        self.donor_law(&pool, i).for_each(|(j, chance)| law[j] = chance);
        Ok(law)
    }

    /// The donors of an alive row, or of a dead one, which revives from the present frame.
    pub(super) fn donor_pool(&self, alive: bool) -> Pool<'_> {
        let (features, oldest) =
            (&self.readings.features, if alive { self.now.history.len() } else { 0 });
        let frames =
            (0..=oldest).map(|age| (features.first_point(age), &self.now.frame(age).alive[..]));
        Pool::over_frames(&features.values, features.width, frames)
    }

    /// The donors that row `i` may draw from its pool, with their probabilities.
    pub(super) fn donor_law(&self, pool: &Pool, i: usize) -> impl Iterator<Item = (usize, f64)> {
        let own = (self.readings.features.first_point(0) + i) as u32;
        draw_law(pool, self.config.donor_width, own).into_iter().map(|(point, chance)| {
            let (age, row) = self.readings.features.locate(point);
            (age as usize * self.n() + row as usize, chance)
        })
    }

    /// The logarithm of the probability of a companion map. Dead rows' entries are ignored.
    pub fn log_map_probability(&self, companion: &[i64], interrupt: Interrupt) -> Result<f64> {
        let given = Innovations { companion: Some(companion.to_vec()), ..Innovations::default() };
        given.validate(&self.config, &self.now)?;
        self.log_probability(companion, interrupt)
    }

    /// Adds up the choices that make a map, each given the choices before it.
    fn log_probability(&self, companion: &[i64], interrupt: Interrupt) -> Result<f64> {
        let (pool, mut free, mut logarithm) = (self.pool(), self.alive.clone(), 0.0);
        let kernel = Kernel::new(self.config.companion_width);
        for &own in &self.alive {
            interrupt().map_err(Error::Callback)?;
            let (chosen, others) =
                (companion[own as usize] as u32, free.iter().copied().filter(|&j| j != own));
            if free.len() < 2 || free.binary_search(&own).is_err() {
                continue;
            }
            let excesses = &pool.excesses(own, others.clone())[..];
            let total = vectorized!(sum_over([excesses], |[excess]| kernel.weight(excess)));
            let cost = izip!(others, excesses).find(|&(j, _)| j == chosen);
            logarithm -= cost.map_or(f64::INFINITY, |(_, &excess)| kernel.cost(excess));
            logarithm -= libm::log(total);
            if self.config.pairing == Pairing::Greedy {
                free.retain(|&j| j != own && j != chosen);
            }
        }
        Ok(logarithm)
    }

    /// The probability of every map, unless there are too many.
    pub(super) fn enumerate(&self, interrupt: Interrupt) -> Result<Option<Vec<f64>>> {
        let k = self.alive.len();
        let options = |turn: usize| match self.config.pairing {
            Pairing::Independent => k - 1,
            Pairing::Greedy => k.saturating_sub(2 * turn + 1),
        };
        let count = (0..k).try_fold(1usize, |count, turn| count.checked_mul(options(turn).max(1)));
        let Some(count) = count.filter(|&count| count <= self.sampling.max_maps) else {
            return Ok(None);
        };
        require_memory(48.0 * count as f64, || format!("enumerating {count} companion maps"))?;
        let probability = |index| self.log_probability(&self.map(index), interrupt).map(libm::exp);
        (0..count).map(probability).try_collect().map(Some)
    }

    /// The map with this number, whose digits in a mixed radix are the rows' choices.
    pub(super) fn map(&self, mut index: usize) -> Vec<i64> {
        let (mut companion, mut free) = (vec![-1; self.n()], self.alive.clone());
        for &own in &self.alive {
            if companion[own as usize] >= 0 {
                continue;
            }
            let options = (free.len() - 1).max(1);
            let chosen = *free.iter().filter(|&&j| j != own).nth(index % options).unwrap_or(&own);
            index /= options;
            companion[own as usize] = chosen.into();
            if self.config.pairing == Pairing::Greedy {
                companion[chosen as usize] = own.into();
                free.retain(|&j| j != own && j != chosen);
            }
        }
        companion
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::laws::Sampling;
    use crate::objectives::Quadratic;
    use crate::{GasConfig, State, Swarm};

    #[test]
    fn the_independent_companion_law_is_refused_under_greedy_pairing() -> Result<()> {
        let config = GasConfig { pairing: Pairing::Greedy, ..GasConfig::euclidean(1, 0.04) };
        let start = State { x: vec![0.0, 0.5, 1.0], v: vec![0.0; 3], alive: vec![true; 3] };
        let swarm = Swarm::new(config, Quadratic::default(), start, 7)?;
        let (now, sampling) = (swarm.snapshot().clone(), Sampling::default());
        let laws = WalkerLaws::new(swarm.config(), swarm.landscape(), now, sampling, &|| Ok(()))?;
        assert!(laws.companion_probabilities(1).unwrap_err().to_string().contains("greedy"));
        Ok(())
    }
}
