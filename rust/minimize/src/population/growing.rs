//! A Gaussian for noisy values. Where another would stall and end, it draws more points and wider
//! ones. Its answer is not the luckiest of them, but the average of its means.

use std::cmp::Ordering;
use std::ops::Range;

use itertools::{Itertools, izip};
use serde::{Deserialize, Serialize};

use super::{Gaussian, Generation, Population};
use crate::Generator;
use crate::score::{Score, ranking};
use crate::space::Chart;

/// A window has this many generations, and more for each coordinate.
const WINDOW: f64 = 3.0;
const WINDOW_PER_COORDINATE: f64 = 0.3;
/// A generation's value is the mean of its values without this share at each end.
const TRIMMED: f64 = 0.15;
/// Two windows are level if the later is lower in such a share of the pairs of their generations.
const LEVEL: Range<f64> = 0.1..0.75;
/// The draws then become this many times wider, so that their values differ by more than the noise.
const WIDENING: f64 = 3.0;
/// The size then doubles too, unless that leaves fewer generations than these.
const LEAST_GENERATIONS: u64 = 40;
/// The centre averages the means of about the last 1/AVERAGING of the evaluations.
const AVERAGING: f64 = 2.0;

#[derive(Serialize, Deserialize)]
pub struct Growing {
    gaussian: Gaussian,
    max_size: usize,
    /// The value of each generation in this window, and in the one before.
    window: Vec<f64>,
    earlier: Vec<f64>,
    centre: Vec<f64>,
    /// The evaluations that the centre rests on.
    weight: f64,
}

impl Growing {
    pub fn new(gaussian: Gaussian, max_size: usize) -> Self {
        let centre = gaussian.mean().to_vec();
        Self { gaussian, max_size, window: Vec::new(), earlier: Vec::new(), centre, weight: 0.0 }
    }

    /// The share of the pairs of generations, one from each window, in which the later is lower.
    fn falling_share(&self) -> f64 {
        let pairs = self.window.iter().cartesian_product(&self.earlier);
        let falling = pairs.map(|(later, earlier)| match later.total_cmp(earlier) {
            Ordering::Less => 1.0,
            Ordering::Equal => 0.5,
            Ordering::Greater => 0.0,
        });
        falling.sum::<f64>() / (self.window.len() * self.earlier.len()) as f64
    }

    fn finish_window(&mut self, size: usize, left: u64) {
        if !self.earlier.is_empty() && LEVEL.contains(&self.falling_share()) {
            if 2 * size <= self.max_size && 2 * size as u64 * LEAST_GENERATIONS <= left {
                self.gaussian.resize(2 * size);
            }
            self.gaussian.widen(WIDENING);
        }
        self.earlier = std::mem::take(&mut self.window);
    }
}

/// The trimmed mean of the finite values, or 0 if there are none.
fn typical_value(scores: &[Score]) -> f64 {
    let finite = scores.iter().map(|score| score.value).filter(|value| value.is_finite());
    let sorted = finite.sorted_by(f64::total_cmp).collect_vec();
    let trimmed = (TRIMMED * sorted.len() as f64) as usize;
    let kept = &sorted[trimmed..sorted.len() - trimmed];
    kept.iter().map(|value| value / kept.len() as f64).sum()
}

impl Population for Growing {
    fn propose(&mut self, chart: &Chart, rng: &mut Generator, trials: &mut Vec<f64>) {
        self.gaussian.propose(chart, rng, trials);
    }

    fn learn(&mut self, &Generation { scores, slack, standing, .. }: &Generation) -> bool {
        let order = ranking(scores, slack);
        if !self.gaussian.adapt(&order) {
            return false;
        }
        let size = order.len();
        self.weight += size as f64;
        let share = (AVERAGING * size as f64 / self.weight).min(1.0);
        izip!(&mut self.centre, self.gaussian.mean()).for_each(|(c, m)| *c += share * (m - *c));
        self.window.push(typical_value(scores));
        let length = WINDOW + WINDOW_PER_COORDINATE * self.centre.len() as f64;
        if self.window.len() as f64 >= length {
            self.finish_window(size, standing.left);
        }
        self.gaussian.extent() > super::COLLAPSED
    }

    fn directions(&self) -> Vec<f64> {
        self.gaussian.directions()
    }

    fn centre(&self) -> Option<Vec<f64>> {
        Some(self.centre.clone())
    }
}
