//! Moves by differences between members, with crossover, for variables that fall into groups of
//! different structure. It follows L-SRTDE (Stanovov and Semenkin, 2024).
//!
//! A trial is a + F·(b − a) + F·(c − e), where a and c are among the newest successes and b and e
//! among the best points. The share of trials that succeed sets F and how elite b is.

use std::collections::VecDeque;

use itertools::{Itertools, izip};
use rand::RngExt;
use rand_distr::{Distribution, StandardNormal};
use serde::{Deserialize, Serialize};

use super::{Generation, Population, diagonal, is_spent};
use crate::Generator;
use crate::score::{Score, ranking};
use crate::space::Chart;

/// With a share s of successes, F has the mean `FACTOR + FACTOR_GAIN * tanh(FACTOR_SLOPE * s)`.
const FACTOR: f64 = 0.4;
const FACTOR_GAIN: f64 = 0.25;
const FACTOR_SLOPE: f64 = 5.0;
const FACTOR_DEVIATION: f64 = 0.02;
/// b is among the best `ELITE * exp(-ELITE_SLOPE * s)` of the points.
const ELITE: f64 = 0.7;
const ELITE_SLOPE: f64 = 7.0;
/// c is drawn with the weight `exp(-PRESSURE * rank / n)`.
const PRESSURE: f64 = 3.0;
/// The number of crossover rates that are remembered, and the deviation of draws around them.
const MEMORY: usize = 5;
const CROSSOVER_DEVIATION: f64 = 0.05;

#[derive(Clone, Serialize, Deserialize)]
struct Member {
    x: Vec<f64>,
    score: Score,
}

/// What a trial has to beat, and the share of its coordinates that are new.
#[derive(Serialize, Deserialize)]
struct Origin {
    score: Score,
    crossed: f64,
}

#[derive(Serialize, Deserialize)]
pub struct Differential {
    d: usize,
    /// The size falls linearly from the first to the last while `allowance` trials are made.
    first_size: usize,
    last_size: usize,
    allowance: u64,
    spent: u64,
    /// The newest successes, oldest first, and their ranking.
    newest: VecDeque<Member>,
    order: Vec<usize>,
    /// The best points, best first.
    best: Vec<Member>,
    origins: Vec<Origin>,
    success_rate: f64,
    crossover_rates: VecDeque<f64>,
}

impl Differential {
    pub fn new(d: usize, first_size: usize, last_size: usize, allowance: u64) -> Self {
        Self {
            d,
            first_size,
            last_size,
            allowance,
            spent: 0,
            newest: VecDeque::new(),
            order: Vec::new(),
            best: Vec::new(),
            origins: Vec::new(),
            success_rate: 0.5,
            crossover_rates: [1.0; MEMORY].into(),
        }
    }

    fn size(&self) -> usize {
        let left = 1.0 - self.spent as f64 / self.allowance as f64;
        self.last_size + (left * (self.first_size - self.last_size) as f64) as usize
    }

    /// Moves the oldest remembered rate halfway to the Lehmer mean of the shares that succeeded,
    /// each weighted by its gain.
    fn remember(&mut self, successes: &[usize], scores: &[Score]) {
        let (mut squares, mut sum) = (0.0, 0.0);
        for &i in successes {
            let Origin { score: old, crossed } = self.origins[i];
            let by_violation = old.violation > scores[i].violation;
            let gain = if by_violation {
                old.violation - scores[i].violation
            } else {
                old.value - scores[i].value
            };
            if gain.is_finite() && gain > 0.0 {
                squares += gain * crossed * crossed;
                sum += gain * crossed;
            }
        }
        if (squares / sum).is_finite() {
            self.crossover_rates[0] = 0.5 * (self.crossover_rates[0] + squares / sum);
            self.crossover_rates.rotate_left(1);
        }
    }

    /// Drops the oldest successes and the worst points beyond `n`.
    fn shrink(&mut self, n: usize, slack: f64) {
        self.newest.drain(..self.newest.len().saturating_sub(n));
        self.order = ranking(&self.newest.iter().map(|member| member.score).collect_vec(), slack);
        self.best.sort_by(|a, b| a.score.relaxed(slack).order(&b.score.relaxed(slack)));
        self.best.truncate(n);
    }

    /// How far the median of the best points is from the very best, along each axis.
    fn extent(&self) -> impl Iterator<Item = f64> {
        let median = &self.best[self.best.len() / 2];
        izip!(&self.best[0].x, &median.x).map(|(a, b)| (a - b).abs())
    }
}

impl Population for Differential {
    fn propose(&mut self, chart: &Chart, rng: &mut Generator, trials: &mut Vec<f64>) {
        let (d, n) = (self.d, self.newest.len());
        if n == 0 {
            trials.extend((0..self.first_size * d).map(|_| rng.random_range(-1.0..1.0)));
            return;
        }
        let normal = |rng: &mut Generator| -> f64 { StandardNormal.sample(rng) };
        let mean_factor = FACTOR + FACTOR_GAIN * libm::tanh(FACTOR_SLOPE * self.success_rate);
        let elite = (ELITE * n as f64 * libm::exp(-ELITE_SLOPE * self.success_rate)).max(2.0);
        let weight_range = libm::expm1(-PRESSURE);
        self.origins.clear();
        for _ in 0..n {
            let rank = -libm::log1p(weight_range * rng.random::<f64>()) / PRESSURE * n as f64;
            let a = &self.newest[rng.random_range(0..n)];
            let b = &self.best[rng.random_range(0..elite as usize)];
            let c = &self.newest[self.order[(rank as usize).min(n - 1)]];
            let e = &self.best[rng.random_range(0..n)];
            let factor = mean_factor + FACTOR_DEVIATION * normal(rng);
            let remembered = self.crossover_rates[rng.random_range(0..MEMORY)];
            let rate = remembered + CROSSOVER_DEVIATION * normal(rng);
            let (forced, mut crossed) = (rng.random_range(0..d), 0);
            for (k, (axis, &a, b, c, e)) in izip!(&chart.axes, &a.x, &b.x, &c.x, &e.x).enumerate() {
                let cross = rng.random::<f64>() < rate || k == forced;
                crossed += usize::from(cross);
                trials.push(if cross { axis.fold(a + factor * (b - a + c - e)) } else { a });
            }
            self.origins.push(Origin { score: a.score, crossed: crossed as f64 / d as f64 });
        }
    }

    fn learn(&mut self, &Generation { trials, scores, slack, standing }: &Generation) -> bool {
        let mut successes = (0..scores.len()).collect_vec();
        if !self.origins.is_empty() {
            successes.retain(|&i| scores[i].relaxed(slack) <= self.origins[i].score.relaxed(slack));
            self.success_rate = successes.len() as f64 / scores.len() as f64;
            self.remember(&successes, scores);
        }
        for i in successes {
            let member = Member { x: trials[i * self.d..][..self.d].to_vec(), score: scores[i] };
            self.newest.push_back(member.clone());
            self.best.push(member);
        }
        self.spent += scores.len() as u64;
        self.shrink(self.size(), slack);
        let [best, median] = [0, self.best.len() / 2].map(|rank| self.best[rank].score);
        let size = self.extent().fold(0.0, f64::max);
        self.spent < self.allowance && !is_spent(best, median, size, standing)
    }

    fn directions(&self) -> Vec<f64> {
        let size = self.extent().fold(f64::EPSILON.sqrt(), f64::max);
        diagonal(&vec![size; self.d])
    }

    fn centre(&self) -> Option<Vec<f64>> {
        let mean = |k| self.best.iter().map(|m| m.x[k]).sum::<f64>() / self.best.len() as f64;
        (!self.best.is_empty()).then(|| (0..self.d).map(mean).collect())
    }
}
