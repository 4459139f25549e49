//! One population, from its start to its collapse.

use itertools::izip;
use serde::{Deserialize, Serialize};

use super::cloud::{Cloud, diagonal};
use super::schedule::{Kind, Plan, Start};
use super::selection::{Choice, Selection};
use super::space::mirror;
use super::{Clock, Standing};
use crate::error::Result;
use crate::numerics::math::exp;
use crate::numerics::rows::{row, select};
use crate::numerics::simd::vectorized;
use crate::random::{Role, Stream, index, uniform};

/// A walker that has not cloned for this many steps dies, and is revived from a donor. Otherwise
/// lucky walkers on a rugged function would hold the population apart for ever.
const LIFETIME: u32 = 10;
/// The share of the way from the donor to the centre at which the jitter has its mean.
const PULL: f64 = 0.35;
/// The jitter's deviation, in those of the cloud.
const JITTER: f64 = 0.65;
/// The jitter's mean also runs ahead by this many of the centre's last moves.
const MOMENTUM: f64 = 1.8;
/// The jitter of scouts, which has neither pull nor momentum.
const SCOUT_JITTER: f64 = 0.5;
/// The logarithm of an axial jitter's deviation is uniform over this range, down from this top,
/// and capped at 0. So three jumps in ten span the box, and the shortest are a hundredth of it.
const AXIAL_RANGE: f64 = 5.6;
const AXIAL_TOP: f64 = 1.7;
/// All axial walkers but the best few die in each step: a jump from a poor donor is wasted.
const AXIAL_SURVIVORS: usize = 2;
/// A population within this size has chosen its basin.
const SETTLED: f64 = 0.03;
/// A settled population gives up once its values spread by less than this share of their
/// distance from the record.
const HOPELESS: f64 = 0.2;
const COLLAPSED: f64 = 1e-13;

#[derive(Serialize, Deserialize)]
pub struct Population {
    plan: Plan,
    x: Vec<f64>,
    values: Vec<f64>,
    ages: Vec<u32>,
    /// The rows that wait for their values.
    moved: Vec<u32>,
    cloud: Cloud,
    steps: usize,
    /// The lowest value, and where.
    best: (f64, Vec<f64>),
    lowest_median: f64,
    last_progress: usize,
    #[serde(skip)]
    selection: Option<Box<Selection>>,
}

impl Population {
    /// `best` holds the coordinates of the search's best point, if it has one.
    pub fn new(plan: Plan, d: usize, best: Option<Vec<f64>>, stream: Stream) -> Self {
        let n = plan.walkers;
        let (centre, radius) = match (plan.start, &best) {
            (Start::AroundBest(radius), Some(best)) => (best.clone(), radius),
            _ => (vec![0.0; d], 1.0),
        };
        let mut x = vec![0.0; n * d];
        stream.uniforms(0, &mut x);
        for (x, centre) in izip!(&mut x, centre.iter().cycle()) {
            *x = mirror(centre + radius * (2.0 * *x - 1.0));
        }
        if let (Start::WithBest, Some(best)) = (plan.start, &best) {
            x[..d].copy_from_slice(best);
        }
        Self {
            plan,
            x,
            values: vec![0.0; n],
            ages: vec![0; n],
            moved: (0..n as u32).collect(),
            cloud: Cloud::round(centre, radius / 3f64.sqrt()),
            steps: 0,
            best: (f64::INFINITY, vec![0.0; d]),
            lowest_median: f64::INFINITY,
            last_progress: 0,
            selection: None,
        }
    }

    fn d(&self) -> usize {
        self.cloud.centre.len()
    }

    /// The coordinates at which values are wanted.
    pub fn wanted(&self) -> impl Iterator<Item = &[f64]> {
        self.moved.iter().map(|&i| row(&self.x, self.d(), i as usize))
    }

    /// The best coordinates, and directions that span their surroundings, if any value was finite.
    pub fn outcome(&self) -> Option<(Vec<f64>, Vec<f64>)> {
        let directions = || match self.plan.kind {
            Kind::Axial => diagonal(self.d(), 0.005),
            _ => self.cloud.factor.clone(),
        };
        self.best.0.is_finite().then(|| (self.best.1.clone(), directions()))
    }

    /// Takes the wanted values, and steps until some walker moves. False if the population ends.
    pub fn advance(
        &mut self,
        values: &[f64],
        standing: Standing,
        clock: &mut Clock,
    ) -> Result<bool> {
        for (&i, &value) in izip!(&self.moved, values) {
            (self.values[i as usize], self.ages[i as usize]) = (value, 0);
            if value < self.best.0 {
                self.best = (value, row(&self.x, self.d(), i as usize).to_vec());
                self.last_progress = self.steps;
            }
        }
        self.moved.clear();
        while self.moved.is_empty() {
            let ranking = self.ranking();
            if ranking.is_empty() || self.has_ended(&ranking, standing) {
                return Ok(false);
            }
            self.step(&ranking, clock.tick())?;
        }
        Ok(true)
    }

    /// The alive rows, best first.
    fn ranking(&self) -> Vec<u32> {
        let lifetime = if self.plan.kind == Kind::Axial { u32::MAX } else { LIFETIME };
        let alive = |i: usize| self.values[i].is_finite() && self.ages[i] < lifetime;
        let mut rows = select(0..self.values.len(), alive);
        rows.sort_by(|&i, &j| self.values[i as usize].total_cmp(&self.values[j as usize]));
        if self.plan.kind == Kind::Axial {
            rows.truncate(AXIAL_SURVIVORS);
        }
        rows
    }

    fn has_ended(&mut self, ranking: &[u32], standing: Standing) -> bool {
        let [lowest, median] = [0, ranking.len() / 2].map(|k| self.values[ranking[k] as usize]);
        if median < self.lowest_median {
            (self.lowest_median, self.last_progress) = (median, self.steps);
        }
        if self.steps >= self.plan.max_steps || self.steps - self.last_progress > self.plan.patience
        {
            return true;
        }
        // The values of a few survivors say nothing about convergence.
        if self.plan.kind == Kind::Axial || 2 * ranking.len() <= self.values.len() {
            return false;
        }
        let (spread, size) = (median - lowest, self.cloud.size());
        let hopeless = spread < HOPELESS * (self.best.0 - standing.record);
        spread <= 4.0 * standing.precision * lowest.abs()
            || size < COLLAPSED
            || (hopeless && size < SETTLED && self.steps > 10)
    }

    fn step(&mut self, ranking: &[u32], (seed, step): (u128, u64)) -> Result<()> {
        let (n, d, kind, cloud) = (self.values.len(), self.d(), self.plan.kind, &mut self.cloud);
        let diversity_exponent = if kind == Kind::Scout { 1.0 } else { 0.0 };
        let selection =
            self.selection.get_or_insert_with(|| Selection::new(n, d, diversity_exponent).into());
        let stream = Stream::new(seed, step, Role::Jitter);
        self.moved =
            selection.step((seed, step), &mut self.x, ranking, |choice, out| match kind {
                Kind::Axial => axial_jitter(choice.recipients, d, stream, out),
                Kind::Scout => shaped_jitter(cloud, choice, [0.0, 0.0, SCOUT_JITTER], stream, out),
                Kind::Wide | Kind::Near => {
                    shaped_jitter(cloud, choice, [PULL, MOMENTUM, JITTER], stream, out);
                }
            })?;
        for &i in &self.moved {
            self.x[i as usize * d..][..d].iter_mut().for_each(|t| *t = mirror(*t));
        }
        self.ages.iter_mut().for_each(|age| *age += 1);
        self.steps += 1;
        Ok(())
    }
}

fn axial_jitter(recipients: &[u32], d: usize, stream: Stream, out: &mut [f64]) {
    let normals = stream.keyed_normals(recipients.iter().map(|&i| i.into()), 1);
    let choices = stream.child(u64::MAX);
    for (&i, normal) in izip!(recipients, normals.iter().step_by(2)) {
        let ((axis, size), out) = (choices.bits(i.into()), &mut out[i as usize * d..][..d]);
        out.fill(0.0);
        out[index(axis, d as u32) as usize] =
            normal * exp((AXIAL_TOP - AXIAL_RANGE * uniform(size)).min(0.0));
    }
}

/// Gaussian jitter in the shape of the cloud, which first follows the fit walkers.
fn shaped_jitter(
    cloud: &mut Cloud,
    Choice { fitness, donors, recipients, x, alive }: Choice,
    [pull, momentum, scale]: [f64; 3],
    stream: Stream,
    out: &mut [f64],
) {
    let (n, d) = (alive.len() as f64, cloud.centre.len());
    let weight = |(fitness, &alive): (&f64, _)| if alive { fitness.sqrt() } else { 0.0 };
    let weights: Vec<_> = izip!(fitness, alive).map(weight).collect();
    // A covariance has about d² entries to learn, from n walkers a step.
    let rate = (0.23 * libm::pow(n / (d * d) as f64, 0.6)).min(0.4);
    cloud.follow(x, &weights, rate);

    let (cloud, normals) = (&*cloud, stream.keyed_normals(recipients.iter().map(|&i| i.into()), d));
    vectorized!(d, {
        for (&i, normals) in izip!(recipients, normals.chunks_exact(d.next_multiple_of(2))) {
            let donor = row(x, d, donors[i as usize] as usize);
            let out = &mut out[i as usize * d..][..d];
            for (out, donor, centre, drift) in izip!(&mut *out, donor, &cloud.centre, &cloud.drift)
            {
                *out = pull * (centre - donor) + momentum * drift;
            }
            cloud.add_noise(scale, normals, out);
        }
    });
}
