//! Each sampler's draws against the Gaussian law, with wrong laws as controls.

use itertools::{Itertools, izip};

use super::draw::Sampler;
use super::pool::{Pool, Seekers};
use super::rejection::Scratch;
use crate::numerics::lanes::squared_distance;
use crate::numerics::math::Kernel;
use crate::random::{Role, Stream};
use crate::threads::Threads;

const AXES: usize = 4;
const BINS: usize = 16;
/// The 0.999 quantile of χ² with `BINS - 1` degrees of freedom.
const CRITICAL: f64 = 37.7;

/// A Gaussian cloud in which every fifth row is dead.
struct Cloud {
    points: Vec<f64>,
    alive: Vec<bool>,
}

impl Cloud {
    fn new(n: usize) -> Self {
        let mut points = vec![0.0; n * AXES];
        Stream::new(1, 0, Role::Start).normals(0, &mut points);
        Self { points, alive: (0..n).map(|i| i % 5 > 0).collect() }
    }

    fn pool(&self) -> Pool<'_> {
        Pool::new(&self.points, AXES, &self.alive)
    }

    /// Every row's draw, in each of some steps.
    fn draws(&self, width: f64, narrow: bool, steps: u64) -> Vec<Vec<u32>> {
        let (pool, kernel, threads) = (&self.pool(), Kernel::new(width), &Threads::SERIAL);
        let draw = |step| {
            let stream = Stream::new(2, step, Role::Donor);
            let sampler = Sampler { pool, kernel, narrow, stream, next_stream: None, threads };
            let mut drawn = vec![0; self.alive.len()];
            sampler.draw(Seekers::All, &mut drawn, None, &mut Scratch::default()).unwrap();
            drawn
        };
        (0..steps).map(draw).collect()
    }

    /// χ² of the draws' quantiles by distance, which are uniform if the draws follow `weight`.
    /// That is a function of how much a squared distance exceeds the row's least.
    fn chi_square(&self, draws: &[Vec<u32>], weight: impl Fn(f64) -> f64) -> f64 {
        let (pool, mut counts) = (self.pool(), [0.0; BINS]);
        let mut within_atom = vec![0.0; draws.len()];
        for own in 0..self.alive.len() as u32 {
            let squared = |point| squared_distance(pool.point(own), pool.point(point));
            let sorted = pool.others(own).map(squared).sorted_by(f64::total_cmp).collect_vec();
            let mut totals = vec![0.0];
            for value in &sorted {
                totals.push(totals[totals.len() - 1] + weight(value - sorted[0]));
            }
            Stream::new(3, own.into(), Role::Gate).uniforms(0, &mut within_atom);
            for (drawn, u) in izip!(draws.iter().map(|all| all[own as usize]), &within_atom) {
                assert!(drawn != own && self.alive[drawn as usize]);
                let rank = sorted.partition_point(|&value| value < squared(drawn));
                let below = totals[rank] + u * (totals[rank + 1] - totals[rank]);
                let quantile = below / totals[sorted.len()];
                counts[((quantile * BINS as f64) as usize).min(BINS - 1)] += 1.0;
            }
        }
        let expected = counts.iter().sum::<f64>() / BINS as f64;
        counts.iter().map(|count| (count - expected).powi(2) / expected).sum()
    }
}

fn assert_gaussian(n: usize, width: f64, narrow: bool) {
    let cloud = Cloud::new(n);
    let draws = cloud.draws(width, narrow, 40_000 / n as u64);
    let gaussian = |width: f64| move |excess: f64| libm::exp(-0.5 * excess / width / width);
    let cut_off = |excess| Some(gaussian(width)(excess)).filter(|&w| w > 0.1).unwrap_or(0.0);
    assert!(cloud.chi_square(&draws, gaussian(width)) < CRITICAL);
    assert!(cloud.chi_square(&draws, gaussian(1.15 * width)) > CRITICAL);
    assert!(cloud.chi_square(&draws, cut_off) > CRITICAL);
}

#[test]
fn rejection_has_the_law() {
    assert_gaussian(200, 1.2, false);
}

#[test]
fn the_scan_of_single_rows_has_the_law() {
    assert_gaussian(20, 0.4, false);
}

#[test]
fn the_scan_of_tiles_has_the_law() {
    assert_gaussian(1003, 0.2, true);
    assert_gaussian(1003, 0.35, true);
}

#[test]
fn the_race_has_the_law() {
    assert_gaussian(500, 0.2, false);
}
