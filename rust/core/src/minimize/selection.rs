//! One round of selection, by the engine's own stages: companions, fitness, donors, gates and
//! cloning. The driver supplies the reward and the jitter.

use std::sync::Arc;

use crate::config::GasConfig;
use crate::draws::{Draws, Innovations};
use crate::error::Result;
use crate::numerics::moments::Moments;
use crate::record::Arrays;
use crate::snapshot::Snapshot;
use crate::stages::cloning::Cloning;
use crate::stages::companions::{Companions, Donors, Pool};
use crate::stages::features::Features;
use crate::stages::fitness::Fitness;
use crate::stages::reward::Reward;
use crate::stages::{Context, gates};
use crate::state::State;
use crate::threads::Threads;

const REWARD_EXPONENT: f64 = 8.0;
/// In place of the floors that have units, since a population may have any size.
const NO_FLOOR: f64 = 1e-100;

/// The stages with their working arrays. Nothing in here outlives a step.
pub struct Selection {
    config: GasConfig,
    input: Snapshot,
    jitter: Innovations,
    reward: Reward,
    companions: Companions,
    fitness: Fitness,
    donors: Donors,
}

/// Who clones from whom.
pub struct Choice<'a> {
    /// Meaningful for alive rows only.
    pub fitness: &'a [f64],
    pub donors: &'a [u32],
    pub recipients: &'a [u32],
    pub x: &'a [f64],
    pub alive: &'a [bool],
}

impl Selection {
    pub fn new(n: usize, d: usize, diversity_exponent: f64) -> Self {
        let config = GasConfig {
            companion_width: f64::INFINITY,
            donor_width: f64::INFINITY,
            separation_floor: NO_FLOOR,
            diversity_std_floor: NO_FLOOR,
            reward_exponent: REWARD_EXPONENT,
            diversity_exponent,
            jitter: 1.0,
            ..GasConfig::euclidean(d, 1.0)
        };
        Self {
            input: State::zeros(n, d).into(),
            jitter: Innovations { jitter: Some(vec![0.0; n * d]), ..Innovations::default() },
            reward: Reward { values: vec![0.0; n], ..Reward::default() },
            companions: Companions { separation: vec![0.0; n], ..Companions::default() },
            fitness: Fitness::new(&config, None),
            donors: Donors::default(),
            config,
        }
    }

    /// Clones the walkers at `x` in place, and returns the rows that moved.
    ///
    /// `ranking` lists the alive rows, best first, and is not empty. `jitter` writes the
    /// displacement from its donor of each recipient's row.
    pub fn step(
        &mut self,
        (seed, step): (u128, u64),
        x: &mut [f64],
        ranking: &[u32],
        jitter: impl FnOnce(Choice, &mut [f64]),
    ) -> Result<Vec<u32>> {
        self.load(x, ranking);
        let Self { config, input, reward, companions, fitness, donors, .. } = self;
        let draws = Draws { seed, step, given: Innovations::NONE };
        let domain = &crate::domain::Domain::new(config, None);
        let context = &Context { config, domain, input, draws, threads: Threads::SERIAL };
        let (alive, record) = (&input.state.alive[..], &mut Arrays::default());

        let pool = Pool::new(&input.state.x, config.d, alive);
        if config.diversity_exponent > 0.0 {
            companions.draw(context, &pool)?;
        }
        fitness.compute(context, pool.points, reward, companions, record)?;
        donors.draw(context, &Features::default(), &pool)?;
        let recipients = gates::recipients(context, fitness, donors, record)?;

        let choice = Choice {
            fitness: &fitness.values,
            donors: &donors.rows,
            recipients: &recipients,
            x,
            alive,
        };
        jitter(choice, self.jitter.jitter.get_or_insert_default());
        let context = Context { draws: Draws { given: &self.jitter, ..draws }, ..*context };
        Cloning::new(&context, donors, &recipients, &[], &[]).positions(&(0..alive.len()), x, None);
        Ok(recipients)
    }

    /// The reward is minus the rank, so the objective's units and outliers cannot matter.
    fn load(&mut self, x: &[f64], ranking: &[u32]) {
        let state = Arc::make_mut(&mut self.input.state);
        state.x.copy_from_slice(x);
        state.alive.fill(false);
        self.reward.values.fill(0.0);
        let rewards: Vec<_> = (0..ranking.len()).map(|rank| -(rank as f64)).collect();
        for (&i, &reward) in ranking.iter().zip(&rewards) {
            (state.alive[i as usize], self.reward.values[i as usize]) = (true, reward);
        }
        self.reward.moments = Moments::of(&rewards);
    }
}
