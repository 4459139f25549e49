//! A frozen swarm, and those of its laws that need no sample.

use itertools::Itertools;

use super::maps;
use crate::blocks::Layout;
use crate::config::{GasConfig, Pairing};
use crate::domain::Domain;
use crate::draws::Draws;
use crate::error::{Result, require};
use crate::innovations::Innovations;
use crate::landscape::Landscape;
use crate::memory::require_memory;
use crate::numerics::rows::select;
use crate::snapshot::Snapshot;
use crate::stages::Context;
use crate::stages::companions::Pool;
use crate::start::{Start, place_all};
use crate::step::{Readings, step_work};
use crate::threads::{Interrupt, Threads, Workers};

/// The default number of samples does this much work, within the two limits below.
const DEFAULT_WORK: usize = 200_000_000;
const FEWEST_SAMPLES: usize = 200;
const MOST_SAMPLES: usize = 10_000;

/// How the laws are computed. The swarm's own seed plays no part.
#[derive(Clone, Copy, Debug)]
pub struct Sampling {
    /// The draws behind a sampled figure. By default 10,000, and fewer where a step is costly.
    pub samples: Option<usize>,
    /// The seed of those draws.
    pub seed: u128,
    /// The most companion maps that are enumerated.
    pub max_maps: usize,
    /// The most threads to use, by default one a core. Results do not depend on it.
    pub threads: Option<usize>,
}

impl Default for Sampling {
    fn default() -> Self {
        Self { samples: None, seed: 0, max_maps: 50_000, threads: None }
    }
}

/// The laws of one swarm's next step.
///
/// Where a result has an entry for each *donor*, these are the rows of the present frame, and then
/// those of each kept frame, the latest first.
pub struct WalkerLaws {
    pub(super) config: GasConfig,
    pub(super) landscape: Landscape,
    pub(super) now: Snapshot,
    pub(super) sampling: Sampling,
    pub(super) domain: Domain,
    pub(super) readings: Readings,
    /// The alive rows.
    pub(super) alive: Vec<u32>,
    /// The probability of each companion map, if they are enumerated.
    pub(super) maps: Option<Vec<f64>>,
}

impl WalkerLaws {
    /// Measures the objective once, and enumerates the companion maps if they are few.
    pub fn new(
        config: &GasConfig,
        landscape: &Landscape,
        now: Snapshot,
        sampling: Sampling,
        interrupt: Interrupt,
    ) -> Result<Self> {
        config.validate()?;
        landscape.check(config.d)?;
        let domain = Domain::new(config, landscape.valid.clone());
        let now = place_all(&[(&Start::At(now), 0)], config, &domain, interrupt)?.snapshot(0);
        require!(!now.state.extinct(), "the swarm is extinct, so it has no next step");
        if let Some(samples) = sampling.samples {
            require!(samples >= 2, "samples must be at least 2, got {samples}");
        }
        let mut laws = Self {
            config: config.clone(),
            landscape: landscape.clone(),
            alive: select(0..now.state.n(), |i| now.state.alive[i]),
            now,
            sampling,
            domain,
            readings: Readings::default(),
            maps: None,
        };
        let mut readings = Readings::default();
        let mut workers = Workers::new(None, 1);
        readings.update(&laws.context(workers.threads(interrupt)), &*landscape.objective)?;
        laws.readings = readings;
        laws.maps = laws.enumerate(interrupt)?;
        Ok(laws)
    }

    /// The draws behind a sampled figure.
    pub fn samples(&self) -> usize {
        let affordable = (DEFAULT_WORK / self.work()).clamp(FEWEST_SAMPLES, MOST_SAMPLES);
        self.sampling.samples.unwrap_or(affordable)
    }

    /// The number of companion maps, if they are enumerated.
    pub fn enumerated_maps(&self) -> Option<usize> {
        self.maps.as_ref().map(Vec::len)
    }

    /// The number of donors: N for each frame.
    pub fn donors(&self) -> usize {
        self.n() * (self.now.history.len() + 1)
    }

    /// The law of an alive row's companion under independent pairing.
    pub fn companion_probabilities(&self, i: usize) -> Result<Vec<f64>> {
        self.check_measured(i)?;
        require!(
            self.config.pairing == Pairing::Independent,
            "companion_probabilities needs pairing = \"independent\", got \"greedy\", under which \
             the law depends on the other rows' choices; `measurements` gives it"
        );
        let mut law = vec![0.0; self.n()];
        for (j, chance) in maps::draw_law(&self.pool(), self.config.companion_width, i as u32) {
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

    /// The logarithm of the probability of a companion map. Dead rows' entries are ignored.
    pub fn log_map_probability(&self, companion: &[i64], interrupt: Interrupt) -> Result<f64> {
        let given = Innovations { companion: Some(companion.to_vec()), ..Innovations::default() };
        given.validate(&self.config, &self.now)?;
        maps::log_probability(&self.config, &self.pool(), &self.alive, companion, interrupt)
    }

    /// The probability of every map, unless there are too many.
    fn enumerate(&self, interrupt: Interrupt) -> Result<Option<Vec<f64>>> {
        let count = maps::count(self.config.pairing, self.alive.len());
        let Some(count) = count.filter(|&count| count <= self.sampling.max_maps) else {
            return Ok(None);
        };
        require_memory(48.0 * count as f64, || format!("enumerating {count} companion maps"))?;
        let pool = self.pool();
        let probability = |number| {
            let map = self.map(number);
            maps::log_probability(&self.config, &pool, &self.alive, &map, interrupt).map(libm::exp)
        };
        (0..count).map(probability).try_collect().map(Some)
    }

    /// The enumerated map with this number.
    pub(super) fn map(&self, number: usize) -> Vec<i64> {
        maps::numbered(self.config.pairing, self.n(), &self.alive, number)
    }

    pub(super) fn n(&self) -> usize {
        self.now.state.n()
    }

    /// Roughly the cost of one sample, in numbers touched.
    pub(super) fn work(&self) -> usize {
        step_work(&self.config, self.n())
    }

    pub(super) fn check_row(&self, i: usize) -> Result<()> {
        require!(i < self.n(), "i must be a row from 0 to {}, got {i}", self.n() - 1);
        Ok(())
    }

    pub(super) fn check_measured(&self, i: usize) -> Result<()> {
        self.check_row(i)?;
        require!(
            self.now.state.alive[i],
            "i must be an alive row, got {i}: a dead row has no companion and no fitness"
        );
        Ok(())
    }

    /// A context for work that draws nothing.
    pub(super) fn context<'a>(&'a self, threads: Threads<'a>) -> Context<'a> {
        self.drawing_context(0, Innovations::NONE, threads)
    }

    /// The context of the next step, as a swarm with this seed would take it.
    pub(super) fn drawing_context<'a>(
        &'a self,
        seed: u128,
        given: &'a Innovations,
        threads: Threads<'a>,
    ) -> Context<'a> {
        let (input, layout) = (&self.now, Layout::single(self.n()));
        let draws = Draws::new(layout, &[seed], input.steps_taken + 1, given);
        Context { config: &self.config, domain: &self.domain, input, layout, draws, threads }
    }

    /// The alive rows of the present frame.
    pub(super) fn pool(&self) -> Pool<'_> {
        self.readings.pool(&self.now.state)
    }

    /// The donors of an alive row, or of a dead one, which revives from the present frame.
    pub(super) fn donor_pool(&self, alive: bool) -> Pool<'_> {
        let features = &self.readings.features;
        let oldest = if alive { self.now.history.len() } else { 0 };
        let frames =
            (0..=oldest).map(|age| (features.first_point(age), &self.now.frame(age).alive[..]));
        Pool::over_frames(&features.values, features.width, frames)
    }

    /// The donors that row `i` may draw from its pool, with their probabilities.
    pub(super) fn donor_law(&self, pool: &Pool, i: usize) -> impl Iterator<Item = (usize, f64)> {
        let own = (self.readings.features.first_point(0) + i) as u32;
        maps::draw_law(pool, self.config.donor_width, own).into_iter().map(|(point, chance)| {
            let (age, row) = self.readings.features.locate(point);
            (age as usize * self.n() + row as usize, chance)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::objectives::Quadratic;
    use crate::{State, Swarm};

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
