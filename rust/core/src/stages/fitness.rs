//! Fitness: V = g(z_r)^α · g(z_d)^β with g(z) = A/(1 + e⁻ᶻ) + η, where z standardizes a
//! measurement by the mean and the regularized deviation of the alive rows.

use itertools::{Itertools, izip};

use super::Context;
use super::companions::Companions;
use super::reward::Reward;
use crate::config::GasConfig;
use crate::error::Result;
use crate::memory::fit;
use crate::numerics::kernel_sum::kernel_sums;
use crate::numerics::lanes::max_abs;
use crate::numerics::math::{Kernel, exp, ln};
use crate::numerics::moments::Moments;
use crate::numerics::rows::{alive_rows, clear_dead, select};
use crate::numerics::simd::vectorized;
use crate::raw::claim;
use crate::record::{Arrays, Column};
use crate::threads::{BLOCK, blocks};

/// The map from one measurement's score to its factor in the fitness.
#[derive(Clone, Copy)]
pub struct Channel {
    pub floor: f64,
    amplitude: f64,
    offset: f64,
    exponent: f64,
}

impl Channel {
    #[inline(always)]
    fn logistic(self, score: f64) -> f64 {
        self.amplitude / (1.0 + exp(-score)) + self.offset
    }

    /// A bound on the size of the logarithm of any number that the channel computes.
    fn log_range(self) -> f64 {
        let ends = [self.offset, self.amplitude + self.offset].map(libm::log);
        self.exponent.max(1.0) * max_abs(&ends)
    }

    /// Multiplies each of `products` by g(score)^exponent.
    pub fn apply(self, scores: &[f64], products: &mut [f64]) {
        let rows = izip!(products, scores);
        if self.exponent == 1.0 {
            vectorized!(for (product, &score) in rows {
                *product *= self.logistic(score);
            });
        } else if self.exponent != 0.0 {
            vectorized!(for (product, &score) in rows {
                *product *= exp(self.exponent * ln(self.logistic(score)));
            });
        }
    }
}

/// The map from scores to fitness.
#[derive(Clone, Copy)]
pub struct FitnessMap {
    pub reward: Channel,
    pub diversity: Channel,
    /// Whether fitness could overflow or underflow, so that its logarithm is kept in its place.
    pub logarithmic: bool,
}

impl FitnessMap {
    pub fn new(config: &GasConfig) -> Self {
        let reward = Channel {
            floor: config.reward_std_floor,
            amplitude: config.reward_amplitude,
            offset: config.reward_offset,
            exponent: config.reward_exponent,
        };
        let diversity = Channel {
            floor: config.diversity_std_floor,
            amplitude: config.diversity_amplitude,
            offset: config.diversity_offset,
            exponent: config.diversity_exponent,
        };
        Self { reward, diversity, logarithmic: reward.log_range() + diversity.log_range() > 600.0 }
    }

    /// Writes the fitness as it is kept, from the reward's and the separation's scores.
    pub fn apply(&self, [rewards, separations]: &[Vec<f64>; 2], out: &mut [f64]) {
        if self.logarithmic {
            let log =
                |channel: Channel, score| channel.exponent * libm::log(channel.logistic(score));
            for (out, &reward, &separation) in izip!(out, rewards, separations) {
                *out = log(self.reward, reward) + log(self.diversity, separation);
            }
        } else {
            out.fill(1.0);
            self.reward.apply(rewards, out);
            self.diversity.apply(separations, out);
        }
    }

    /// The scores of rewards and separations under global statistics.
    pub fn scores(
        &self,
        moments: [Moments; 2],
        [rewards, separations]: [&[f64]; 2],
    ) -> [Vec<f64>; 2] {
        let mut scores = [rewards, separations].map(|values| vec![0.0; values.len()]);
        moments[0].standardize(self.reward.floor, rewards, &mut scores[0]);
        moments[1].standardize(self.diversity.floor, separations, &mut scores[1]);
        scores
    }

    /// The fitness that a kept number stands for.
    pub fn value(&self, kept: f64) -> f64 {
        if self.logarithmic { libm::exp(kept) } else { kept }
    }
}

pub struct Fitness {
    pub map: FitnessMap,
    /// The global moments of reward and separation.
    pub moments: [Moments; 2],
    /// Each alive row's fitness, as `map` keeps it.
    pub values: Vec<f64>,
}

impl Fitness {
    pub fn new(config: &GasConfig) -> Self {
        Self { map: FitnessMap::new(config), moments: Default::default(), values: Vec::new() }
    }

    pub fn compute(
        &mut self,
        context: &Context,
        features: &[f64],
        reward: &Reward,
        companions: &Companions,
        record: &mut Arrays,
    ) -> Result<()> {
        let (n, alive) = (context.n(), &context.input.state.alive);
        let measured = [&reward.values[..], &companions.separation[..]];
        let local = context
            .config
            .locality
            .is_finite()
            .then(|| local_scores(context, self.map, features, measured));
        let local = local.transpose()?;
        self.moments = [reward.moments, companions.moments];
        fit(&mut self.values, n);
        let tasks = izip!(
            blocks(n, BLOCK),
            self.values.chunks_mut(BLOCK),
            alive.chunks(BLOCK),
            record.sinks(BLOCK)
        );
        context.threads.for_each(tasks, |(range, out, alive, mut sink)| {
            claim(out);
            let mut scores = match &local {
                None => {
                    self.map.scores(self.moments, measured.map(|values| &values[range.clone()]))
                }
                Some(local) => local.each_ref().map(|scores| scores[range.clone()].to_vec()),
            };
            scores.iter_mut().for_each(|scores| clear_dead(scores, 1, alive));
            sink.put_column(Column::RewardScore, &scores[0]);
            sink.put_column(Column::DiversityScore, &scores[1]);
            self.map.apply(&scores, out);
            context.require_finite("fitness", range.start, out, 1)
        })
    }
}

/// The scores of rewards and separations under means and variances weighted by the kernel.
fn local_scores(
    context: &Context,
    map: FitnessMap,
    features: &[f64],
    measured: [&[f64]; 2],
) -> Result<[Vec<f64>; 2]> {
    let (n, alive) = (context.n(), &context.input.state.alive);
    let (rows, width) = (select(0..n, |i| alive[i]), features.len() / n);
    let (points, kernel) =
        (alive_rows(features, width, alive), Kernel::new(context.config.locality));
    let mut scores = [vec![0.0; n], vec![0.0; n]];
    let mut pending = rows.iter().map(|_| [true; 2]).collect_vec();
    // Sums that overflow are taken again in a unit of 2⁵⁴⁴, in which the others might underflow.
    for scale in [1.0, libm::ldexp(1.0, -544)] {
        let values = rows
            .iter()
            .flat_map(|&i| measured.map(|values| values[i as usize] * scale))
            .collect_vec();
        let sums = kernel_sums::<true>(kernel, (&points, width), (&values, 2), &context.threads)?;
        for (&i, sums, pending) in izip!(&rows, sums.chunks_exact(5), &mut pending) {
            for (c, channel) in [map.reward, map.diversity].into_iter().enumerate() {
                // The sums are about the row's own value, whose weight of 1 limits the cancellation.
                let (shift, square) = (sums[c] / sums[4], sums[2 + c] / sums[4]);
                if pending[c] {
                    let deviation = libm::hypot(
                        (square - shift * shift).max(0.0).sqrt(),
                        channel.floor * scale,
                    );
                    scores[c][i as usize] = -shift / deviation.max(f64::MIN_POSITIVE);
                    pending[c] = !square.is_finite();
                }
            }
        }
        if !pending.as_flattened().contains(&true) {
            break;
        }
    }
    Ok(scores)
}
