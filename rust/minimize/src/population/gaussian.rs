//! Draws from a Gaussian that adapts to the better half of them: CMA-ES, with negative weights for
//! the worse half. The numbers in its formulas are the method's usual ones.

use euclidean_gas_base::lanes::{add_scaled, dot, scale};
use itertools::{Itertools, izip};
use rand_distr::{Distribution, StandardNormal};
use serde::{Deserialize, Serialize};

use super::covariance::{Covariance, Shape};
use super::{Generation, Population, is_spent};
use crate::Generator;
use crate::row;
use crate::score::{Score, ranking};
use crate::space::Chart;

/// The largest deviation along an axis. Wider draws would only be mirrored back.
const MAX_SIZE: f64 = 0.7;
/// The least deviation along an integer's axis, in integers, so that neighbours are still tried.
const INTEGER_DEVIATION: f64 = 0.2;
/// The generations that may pass with no new low of the best or the median score: a number, and
/// one for each coordinate.
const PATIENCE: f64 = 30.0;
const PATIENCE_PER_COORDINATE: f64 = 2.0;
/// The centre averages the means of about the last 1/AVERAGING of the generations.
const AVERAGING: f64 = 6.0;
/// Multiplies the usual learning rates of a full covariance.
const RATE_FACTOR: f64 = 1.5;

/// The constants of the method for one size of population.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Rates {
    /// For each rank. The positive ones add up to 1.
    weights: Vec<f64>,
    /// The effective number of parents.
    parents: f64,
    step_path: f64,
    damping: f64,
    shape_path: f64,
    rank_one: f64,
    rank_many: f64,
}

impl Rates {
    fn new(d: usize, size: usize, shape: Shape) -> Self {
        let d = d as f64;
        let middle = 0.5 * (size + 1) as f64;
        let mut weights = (1..=size).map(|rank| libm::log(middle / rank as f64)).collect_vec();
        let (better, worse) = weights.split_at_mut(size / 2);
        let total = |weights: &[f64]| weights.iter().sum::<f64>().abs();
        let effective = |weights: &[f64]| total(weights).powi(2) / dot(weights, weights);
        let parents = effective(better);

        // A diagonal has fewer entries to learn.
        let rate_factor = if shape == Shape::Diagonal { (d + 2.0) / 3.0 } else { RATE_FACTOR };
        let rank_one = rate_factor * 2.0 / ((d + 1.3).powi(2) + parents);
        let rank_many = 2.0 * (parents - 1.75 + 1.0 / parents) / ((d + 2.0).powi(2) + parents);
        let rank_many = (rate_factor * rank_many).min(1.0 - rank_one);

        // The last limit keeps the covariance positive definite.
        let negative = (1.0 + rank_one / rank_many)
            .min(1.0 + 2.0 * effective(worse) / (parents + 2.0))
            .min((1.0 - rank_one - rank_many) / (d * rank_many));
        scale(better, total(better).recip());
        scale(worse, negative / total(worse));

        let step_path = (parents + 2.0) / (d + parents + 3.0);
        let damping = 1.0 + step_path + 2.0 * (((parents - 1.0) / (d + 1.0)).sqrt() - 1.0).max(0.0);
        let shape_path = (4.0 + parents / d) / (d + 4.0 + 2.0 * parents / d);
        Self { weights, parents, step_path, damping, shape_path, rank_one, rank_many }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Gaussian {
    rates: Rates,
    mean: Vec<f64>,
    /// A running average of the mean.
    centre: Vec<f64>,
    /// Multiplies the draws.
    step: f64,
    covariance: Covariance,
    /// Multiplies each coordinate of the draws. It differs from `step` for integers.
    spreads: Vec<f64>,
    /// Fading sums of the mean's moves, in terms of the normals and of the draws.
    step_path: Vec<f64>,
    shape_path: Vec<f64>,
    /// The standard normals behind this generation's trials, and the draws made from them.
    normals: Vec<f64>,
    draws: Vec<f64>,
    generations: usize,
    max_generations: usize,
    lowest: [Score; 2],
    last_progress: usize,
}

impl Gaussian {
    pub fn new(
        mean: Vec<f64>,
        step: f64,
        size: usize,
        shape: Shape,
        max_generations: usize,
    ) -> Self {
        let d = mean.len();
        Self {
            rates: Rates::new(d, size, shape),
            centre: mean.clone(),
            mean,
            step,
            covariance: Covariance::identity(d, shape),
            spreads: vec![step; d],
            step_path: vec![0.0; d],
            shape_path: vec![0.0; d],
            normals: vec![0.0; size * d],
            draws: vec![0.0; size * d],
            generations: 0,
            max_generations,
            lowest: [Score::WORST; 2],
            last_progress: 0,
        }
    }

    pub fn mean(&self) -> &[f64] {
        &self.mean
    }

    /// The largest deviation of a coordinate of the trials.
    pub fn extent(&self) -> f64 {
        self.step * self.widest()
    }

    /// Sets the size of the next generations.
    pub fn resize(&mut self, size: usize) {
        let d = self.mean.len();
        self.rates = Rates::new(d, size, self.covariance.shape);
        self.normals.resize(size * d, 0.0);
        self.draws.resize(size * d, 0.0);
    }

    pub fn widen(&mut self, factor: f64) {
        self.step = (factor * self.step).min(MAX_SIZE / self.widest());
    }

    /// The largest deviation of a coordinate of the draws.
    fn widest(&self) -> f64 {
        (0..self.mean.len()).map(|k| self.covariance.variance(k)).fold(0.0, f64::max).sqrt()
    }

    /// The weighted mean of the better half of `rows`.
    fn recombine(&self, rows: &[f64], order: &[usize]) -> Vec<f64> {
        let d = self.mean.len();
        let mut sum = vec![0.0; d];
        for (&i, &weight) in izip!(&order[..order.len() / 2], &self.rates.weights) {
            add_scaled(&mut sum, weight, row(rows, d, i));
        }
        sum
    }

    /// Adds a move to a path, so that the path has the move's covariance under random selection.
    fn extend(path: &mut [f64], rate: f64, parents: f64, shift: &[f64]) {
        scale(path, 1.0 - rate);
        add_scaled(path, (rate * (2.0 - rate) * parents).sqrt(), shift);
    }

    /// Moves the mean, and adapts the step and the covariance. False if the latter fails.
    pub fn adapt(&mut self, order: &[usize]) -> bool {
        let (d, rates) = (self.mean.len(), &self.rates);
        let shift = self.recombine(&self.draws, order);
        let normal_shift = self.recombine(&self.normals, order);
        izip!(&mut self.mean, &self.spreads, &shift).for_each(|(m, spread, y)| *m += spread * y);

        Self::extend(&mut self.step_path, rates.step_path, rates.parents, &normal_shift);
        let expected = (d as f64 - 0.5).sqrt();
        let length = dot(&self.step_path, &self.step_path).sqrt() / expected;
        self.step *= libm::exp((rates.step_path / rates.damping * (length - 1.0)).min(1.0));

        // While the step is far too short, a long path says nothing about the shape.
        let growing = length > 1.4 + 2.0 / (d + 1) as f64;
        let parents = if growing { 0.0 } else { rates.parents };
        Self::extend(&mut self.shape_path, rates.shape_path, parents, &shift);

        let mut terms = vec![(rates.rank_one, &self.shape_path[..])];
        for (&i, &weight) in izip!(order, &rates.weights) {
            let normals = row(&self.normals, d, i);
            let limited =
                if weight < 0.0 { weight * d as f64 / dot(normals, normals) } else { weight };
            terms.push((rates.rank_many * limited, row(&self.draws, d, i)));
        }
        let decay = 1.0 - rates.rank_one - rates.rank_many * rates.weights.iter().sum::<f64>();
        let definite = self.covariance.update(decay, &terms);
        self.step = self.step.min(MAX_SIZE / self.widest());
        definite
    }

    /// Whether the best or the median score has reached a new low of late.
    fn is_progressing(&mut self, scores: [Score; 2]) -> bool {
        for (lowest, score) in izip!(&mut self.lowest, scores) {
            if score < *lowest {
                (*lowest, self.last_progress) = (score, self.generations);
            }
        }
        let patience = PATIENCE + PATIENCE_PER_COORDINATE * self.mean.len() as f64;
        (self.generations - self.last_progress) as f64 <= patience
    }
}

impl Population for Gaussian {
    fn propose(&mut self, chart: &Chart, rng: &mut Generator, trials: &mut Vec<f64>) {
        for (k, (spread, axis)) in izip!(&mut self.spreads, &chart.axes).enumerate() {
            let least = INTEGER_DEVIATION * axis.integer_step(self.mean[k]);
            *spread = self.step.max(least / self.covariance.variance(k).sqrt());
        }
        self.normals.fill_with(|| StandardNormal.sample(rng));
        self.covariance.correlate(&self.normals, &mut self.draws);
        for draw in self.draws.chunks_exact(self.mean.len()) {
            trials.extend(
                izip!(&self.mean, &self.spreads, draw).map(|(m, spread, y)| m + spread * y),
            );
        }
    }

    fn learn(&mut self, &Generation { scores, slack, standing, .. }: &Generation) -> bool {
        let order = ranking(scores, slack);
        let [best, median] = [0, order.len() / 2].map(|rank| scores[order[rank]]);
        if best == Score::WORST || !self.adapt(&order) {
            return false;
        }
        self.generations += 1;
        if !best.is_feasible() && best.violation <= slack {
            // It is only waiting for the slack to shrink.
            self.last_progress = self.generations;
        }
        let share = AVERAGING / (AVERAGING + self.generations as f64 - 1.0);
        izip!(&mut self.centre, &self.mean).for_each(|(c, m)| *c += share * (m - *c));
        self.generations < self.max_generations
            && self.is_progressing([best, median])
            && !is_spent(best, median, self.extent(), standing)
    }

    fn directions(&self) -> Vec<f64> {
        let mut columns = self.covariance.columns();
        scale(&mut columns, self.step);
        columns
    }

    fn centre(&self) -> Option<Vec<f64>> {
        Some(self.centre.clone())
    }
}
