//! Jumps from one point along one axis at a time, for variables that barely interact. The jumps
//! that succeed are also tried all together.

use itertools::izip;
use rand::RngExt;
use rand_distr::{Distribution, StandardNormal};
use serde::{Deserialize, Serialize};

use super::{Generation, Population, diagonal};
use crate::Generator;
use crate::row;
use crate::score::{Score, ranking};
use crate::space::Chart;

/// The logarithm of a jump's deviation is uniform over this range, down from this top, and capped
/// at 0. So three jumps in ten span the box, and the shortest are a hundredth of it.
const LOG_RANGE: f64 = 5.6;
const LOG_TOP: f64 = 1.7;
/// The jumps for each axis in all, and the most that may fail in a row.
const JUMPS: f64 = 300.0;
const FAILED_JUMPS: f64 = 250.0;
/// The surroundings that are left to the polish.
const SURROUNDINGS: f64 = 0.005;

#[derive(Serialize, Deserialize)]
pub struct Axial {
    base: Vec<f64>,
    score: Score,
    /// The first trial of a generation: the base after all the jumps that last succeeded.
    combined: Option<Vec<f64>>,
    /// The axis of each of the other trials.
    axes: Vec<usize>,
    size: usize,
    /// The trials that may still be made, and those since the last success.
    allowance: usize,
    failures: usize,
}

impl Axial {
    pub fn new(start: Vec<f64>, size: usize, allowance: usize) -> Self {
        Self {
            allowance: allowance.min((JUMPS * start.len() as f64) as usize),
            combined: Some(start.clone()),
            base: start,
            score: Score::WORST,
            axes: Vec::new(),
            size,
            failures: 0,
        }
    }
}

impl Population for Axial {
    fn propose(&mut self, chart: &Chart, rng: &mut Generator, trials: &mut Vec<f64>) {
        let d = self.base.len();
        trials.extend(self.combined.iter().flatten());
        let jumps = self.size - usize::from(self.combined.is_some());
        self.axes = (0..jumps).map(|_| rng.random_range(0..d)).collect();
        for &k in &self.axes {
            let (axis, normal): (_, f64) = (&chart.axes[k], StandardNormal.sample(rng));
            let deviation = libm::exp((LOG_TOP - LOG_RANGE * rng.random::<f64>()).min(0.0));
            let length = (deviation * normal.abs()).max(axis.integer_step(self.base[k]));
            let start = trials.len();
            trials.extend_from_slice(&self.base);
            trials[start + k] = axis.fold(self.base[k] + length.copysign(normal));
        }
    }

    fn learn(&mut self, &Generation { trials, scores, slack, .. }: &Generation) -> bool {
        let d = self.base.len();
        let first_jump = scores.len() - self.axes.len();
        if self.score == Score::WORST && first_jump == 1 {
            self.score = scores[0];
        }
        let mut successes = ranking(scores, slack);
        successes.retain(|&i| scores[i].relaxed(slack) < self.score.relaxed(slack));
        self.combined = None;
        self.failures += scores.len();
        if let Some(&best) = successes.first() {
            let winner = row(trials, d, best);
            let mut combined = winner.to_vec();
            let mut moved: Vec<_> =
                izip!(winner, &self.base).map(|(new, old)| new != old).collect();
            for i in successes.into_iter().filter(|&i| i >= first_jump) {
                let k = self.axes[i - first_jump];
                if !moved[k] {
                    (combined[k], moved[k]) = (trials[i * d + k], true);
                }
            }
            self.combined = (combined != winner).then_some(combined);
            (self.base, self.score, self.failures) = (winner.to_vec(), scores[best], 0);
        }
        self.allowance = self.allowance.saturating_sub(scores.len());
        self.allowance > 0 && (self.failures as f64) < FAILED_JUMPS * d as f64
    }

    fn directions(&self) -> Vec<f64> {
        diagonal(&vec![SURROUNDINGS; self.base.len()])
    }

    fn centre(&self) -> Option<Vec<f64>> {
        None
    }
}
