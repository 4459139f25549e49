//! The exact probabilities of companions, donors and companion maps, and the maps' enumeration.

use itertools::{Itertools, izip};

use super::WalkerLaws;
use crate::config::Pairing;
use crate::draws::Innovations;
use crate::error::{Error, Result};
use crate::memory::require_memory;
use crate::numerics::math::Kernel;
use crate::numerics::rows::{scale, sum_over};
use crate::stages::companions::Pool;
use crate::threads::Interrupt;

/// The probability that `own` draws each of some points.
fn probabilities(
    pool: &Pool,
    width: f64,
    own: u32,
    among: impl Iterator<Item = u32> + Clone,
) -> Vec<f64> {
    let mut weights = pool.weights(Kernel::new(width), own, among);
    let total = sum_over([&weights], |[weight]| weight);
    scale(&mut weights, 1.0 / total);
    weights
}

/// The points that `own` may draw, with their probabilities. With no other, it gets itself.
fn draw_law(pool: &Pool, width: f64, own: u32) -> Vec<(u32, f64)> {
    let chances = probabilities(pool, width, own, pool.others(own));
    if chances.is_empty() { vec![(own, 1.0)] } else { izip!(pool.others(own), chances).collect() }
}

impl WalkerLaws {
    /// The law of an alive row's companion when it chooses among all others.
    pub fn companion_probabilities(&self, i: usize) -> Result<Vec<f64>> {
        self.check_measured(i)?;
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
        let (features, oldest) = (&self.features, if alive { self.now.history.len() } else { 0 });
        let frames =
            (0..=oldest).map(|age| (features.first_point(age), &self.now.frame(age).alive[..]));
        Pool::over_frames(&features.values, features.width, frames)
    }

    /// The donors that row `i` may draw from its pool, with their probabilities.
    pub(super) fn donor_law(&self, pool: &Pool, i: usize) -> impl Iterator<Item = (usize, f64)> {
        let own = (self.features.first_point(0) + i) as u32;
        draw_law(pool, self.config.donor_width, own).into_iter().map(|(point, chance)| {
            let (age, row) = self.features.locate(point);
            (age as usize * self.n() + row as usize, chance)
        })
    }

    /// The logarithm of the probability of a companion map. Dead rows' entries are ignored.
    pub fn log_map_probability(&self, companion: &[i64], interrupt: Interrupt) -> Result<f64> {
        let given = Innovations { companion: Some(companion.to_vec()), ..Innovations::default() };
        given.validate(&self.config, &self.now)?;
        Ok(self.choices(companion, interrupt)?.into_iter().map(libm::log).sum())
    }

    /// The probability of each choice that makes a map, given the choices before it.
    fn choices(&self, companion: &[i64], interrupt: Interrupt) -> Result<Vec<f64>> {
        let (pool, mut free, mut chances) = (self.pool(), self.alive.clone(), Vec::new());
        for &own in &self.alive {
            interrupt().map_err(Error::Callback)?;
            let (chosen, others) =
                (companion[own as usize] as u32, free.iter().copied().filter(|&j| j != own));
            if free.len() < 2 || free.binary_search(&own).is_err() {
                continue;
            }
            let law = probabilities(&pool, self.config.companion_width, own, others.clone());
            chances.push(izip!(others, law).find(|&(j, _)| j == chosen).map_or(0.0, |(_, p)| p));
            if self.config.pairing == Pairing::Greedy {
                free.retain(|&j| j != own && j != chosen);
            }
        }
        Ok(chances)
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
        let probability = |index| Ok(self.choices(&self.map(index), interrupt)?.iter().product());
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
