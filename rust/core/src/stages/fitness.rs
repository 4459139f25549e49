//! Fitness: V = g(z_r)^α · g(z_d)^β with g(z) = A/(1 + e⁻ᶻ) + η, where z standardizes a
//! measurement by the mean and the regularized deviation of the alive rows. A user's
//! [`FitnessRule`] maps the two scores to V in its own way.

use std::ops::Range;
use std::sync::Arc;

use itertools::{Itertools, izip};

use super::Context;
use super::companions::Companions;
use super::local_scores::local_scores;
use super::reward::Reward;
use crate::blocks::BLOCK;
use crate::config::GasConfig;
use crate::error::{Result, require};
use crate::landscape::FitnessRule;
use crate::memory::fit;
use crate::numerics::lanes::max_abs;
use crate::numerics::math::{exp, ln};
use crate::numerics::moments::Moments;
use crate::numerics::rows::{clear_dead, mask_dead};
use crate::numerics::simd::vectorized;
use crate::raw::claim;
use crate::record::{Arrays, Column, Sink};

/// The scores of some rows' rewards, and of their separations.
type Scores = [Vec<f64>; 2];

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
    #[inline(always)]
    pub fn apply(self, scores: &[f64], products: &mut [f64]) {
        let rows = izip!(products, scores);
        if self.exponent == 1.0 {
            for (product, &score) in rows {
                *product *= self.logistic(score);
            }
        } else if self.exponent != 0.0 {
            for (product, &score) in rows {
                *product *= exp(self.exponent * ln(self.logistic(score)));
            }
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
    #[inline(always)]
    pub fn apply(&self, [rewards, separations]: &Scores, out: &mut [f64]) {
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

    /// Writes the scores of rewards and separations under global statistics. Each of the `segments`
    /// comes with the moments of its swarm.
    fn score<'a>(
        &self,
        segments: impl Iterator<Item = (Range<usize>, &'a [Moments; 2])>,
        measured: [&[f64]; 2],
        scores: &mut Scores,
    ) {
        let floors = self.floors();
        scores.iter_mut().for_each(|scores| fit(scores, measured[0].len()));
        vectorized!(for (segment, moments) in segments {
            for (moments, floor, values, scores) in izip!(moments, floors, measured, &mut *scores) {
                moments.standardize(floor, &values[segment.clone()], &mut scores[segment.clone()]);
            }
        });
    }

    fn floors(&self) -> [f64; 2] {
        [self.reward.floor, self.diversity.floor]
    }

    /// The fitness that a kept number stands for.
    pub fn value(&self, kept: f64) -> f64 {
        if self.logarithmic { libm::exp(kept) } else { kept }
    }
}

pub struct Fitness {
    pub map: FitnessMap,
    /// Each swarm's moments of reward and separation.
    moments: Vec<[Moments; 2]>,
    /// Each alive row's fitness, as `map` keeps it.
    pub values: Vec<f64>,
    rule: Option<Arc<dyn FitnessRule>>,
    /// Under a rule, the fitness of each past frame's rows. A rule takes whole frames only.
    past: Vec<Vec<f64>>,
    scores: Scores,
}

impl Fitness {
    pub fn new(config: &GasConfig, rule: Option<Arc<dyn FitnessRule>>) -> Self {
        let mut fitness = Self {
            map: FitnessMap::new(config),
            moments: Default::default(),
            values: Vec::new(),
            rule,
            past: Vec::new(),
            scores: Scores::default(),
        };
        fitness.map.logarithmic &= fitness.rule.is_none();
        fitness
    }

    pub fn configure(&mut self, config: &GasConfig) {
        self.map = FitnessMap::new(config);
        self.map.logarithmic &= self.rule.is_none();
    }

    /// The fitness of rows of past frames, each given by its age and row. Their measurements are
    /// standardized by the present frame's statistics.
    pub fn of_past(
        &self,
        context: &Context,
        rows: impl Iterator<Item = (usize, usize)>,
    ) -> Vec<f64> {
        if self.rule.is_some() {
            return rows.map(|(age, j)| self.past[age - 1][j]).collect();
        }
        let (rows, history) = (rows.collect_vec(), &context.input.history);
        let measured = rows.iter().map(|&(age, j)| (&history[age - 1], j));
        let (rewards, separations): (Vec<_>, Vec<_>) =
            measured.map(|(frame, j)| (frame.reward[j], frame.separation[j])).unzip();
        let swarm_of = |&(_, j): &(usize, usize)| context.layout.swarm_of(j);
        let mut end = 0;
        let segments = rows.chunk_by(|a, b| swarm_of(a) == swarm_of(b)).map(|own| {
            end += own.len();
            (end - own.len()..end, &self.moments[swarm_of(&own[0])])
        });
        let mut values = vec![0.0; rows.len()];
        let scores = &mut Scores::default();
        self.map.score(segments, [&rewards, &separations], scores);
        let out = &mut values[..];
        vectorized!(self.map.apply(scores, out));
        values
    }

    pub fn compute(
        &mut self,
        context: &Context,
        features: &[f64],
        reward: &Reward,
        companions: &Companions,
        record: &mut Arrays,
    ) -> Result<()> {
        let (layout, alive) = (context.layout, &context.input.state.alive);
        let all_rows = 0..layout.rows();
        let measured = [&reward.values[..], &companions.separation[..]];
        let local = context
            .config
            .locality
            .is_finite()
            .then(|| local_scores(context, self.map.floors(), features, measured));
        let local = local.transpose()?;
        self.moments.clear();
        let of_swarms = izip!(&reward.measured, &companions.moments);
        self.moments.extend(of_swarms.map(|(measured, &separation)| [measured.reward, separation]));
        fit(&mut self.values, layout.rows());
        let segments = |range: &Range<usize>| {
            izip!(layout.segments(range), &self.moments[layout.swarms_in(range)])
        };
        let score = |range: Range<usize>, sink: &mut Sink, scores: &mut Scores| {
            match &local {
                None => {
                    let own = measured.map(|values| &values[range.clone()]);
                    self.map.score(segments(&range), own, scores);
                }
                Some(local) => *scores = local.each_ref().map(|all| all[range.clone()].to_vec()),
            }
            scores.iter_mut().for_each(|scores| clear_dead(scores, 1, &alive[range.clone()]));
            sink.put_column(Column::RewardScore, &scores[0]);
            sink.put_column(Column::DiversityScore, &scores[1]);
        };
        if let Some(rule) = &self.rule {
            let scores = &mut Scores::default();
            score(all_rows.clone(), &mut record.sink(), scores);
            self.values = apply_rule(context, &**rule, scores, alive)?;
            let past = context.input.history.iter().map(|frame| {
                self.map.score(segments(&all_rows), [&frame.reward, &frame.separation], scores);
                apply_rule(context, &**rule, scores, &frame.state.alive)
            });
            self.past = past.collect::<Result<_>>()?;
            return Ok(());
        }
        let arrays = (&mut self.values[..], record.sink());
        let work =
            |range: Range<usize>, (out, mut sink): (&mut [f64], Sink), scores: &mut Scores| {
                claim(out);
                score(range.clone(), &mut sink, scores);
                let map = &self.map;
                vectorized!({
                    map.apply(scores, out);
                    context.require_finite("fitness", range.start, out, 1)
                })
            };
        context.threads.run_blocks((layout, BLOCK), arrays, &mut self.scores, work, drop)
    }
}

/// The fitness of a frame's rows under a user's rule.
fn apply_rule(
    context: &Context,
    rule: &dyn FitnessRule,
    scores: &Scores,
    alive: &[bool],
) -> Result<Vec<f64>> {
    let mut values = vec![1.0; alive.len()];
    if alive.contains(&true) {
        let [rewards, diversities] = scores.each_ref().map(|scores| mask_dead(scores, 1, alive));
        rule.fitness(&rewards, &diversities, &mut values)?;
    }
    let out = &mut values[..];
    let all_are_fit = vectorized!({
        let mut all_are_fit = true;
        for (value, &alive) in izip!(out, alive) {
            *value = if alive { *value } else { 1.0 };
            all_are_fit &= is_fit(*value);
        }
        all_are_fit
    });
    if all_are_fit {
        return Ok(values);
    }
    for (i, value) in values.iter().enumerate() {
        require!(
            is_fit(*value),
            "fitness must give positive and finite numbers, got {value:?} for row {i} at step {}, \
             from reward_score = {:?} and diversity_score = {:?}",
            context.draws.step,
            scores[0][i],
            scores[1][i]
        );
    }
    Ok(values)
}

#[inline(always)]
fn is_fit(value: f64) -> bool {
    (value > 0.0) & (value < f64::INFINITY)
}
