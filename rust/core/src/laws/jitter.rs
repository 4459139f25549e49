//! The probability that a clone, which starts at its donor's x plus σ·ζ, ends outside the box.
//!
//! In a far tail all exits come from jitters that are never drawn, so ζ cannot simply be sampled.
//! If each axis of the force is linear in that axis alone, the final position is still Gaussian and
//! the probability has a closed form. Otherwise ζ is shifted to the donor's [`Way`]s out of the box,
//! and weighted back.

use itertools::{Itertools, izip};
use rand::{Rng, RngExt};

use super::exit::{Exit, tails};
use super::ways::Way;
use crate::error::Result;
use crate::numerics::lanes::add_scaled;
use crate::numerics::math::exp;
use crate::numerics::rows::{gather, row};
use crate::numerics::simd::vectorized;

/// The share of jitters that are not shifted. No weight exceeds its inverse.
const UNSHIFTED: f64 = 0.25;

/// The chosen rows of an array.
pub(super) fn gathered(values: &[f64], width: usize, rows: &[u32]) -> Vec<f64> {
    let mut out = vec![0.0; rows.len() * width];
    gather(values, width, rows, &mut out);
    out
}

/// How the jitter is integrated.
pub(super) enum Method {
    /// In closed form, with the inverse deviation of the final position on each axis.
    Linear(Vec<f64>),
    /// By samples aimed at each donor's ways out.
    Aimed(Vec<Vec<Way>>),
    /// By plain samples, which say nothing about a far tail.
    Plain,
}

/// Every donor, with its acceleration.
pub(super) struct Starts {
    pub x: Vec<f64>,
    pub v: Vec<f64>,
    pub forces: Vec<f64>,
    pub method: Method,
}

impl Starts {
    /// The closed form, if the force is linear at `rounds` probes about each of some rows. They lie
    /// at all the distances that a jitter can reach.
    pub fn linear(
        &self,
        exit: &Exit,
        (rows, rounds): (&[u32], usize),
        rng: &mut impl Rng,
        accelerations: impl Fn(&[f64]) -> Result<Vec<f64>>,
    ) -> Result<Option<Method>> {
        let (d, rounds) = (exit.d, if exit.jitter > 0.0 { rounds } else { 0 });
        let [x, forces] = [&self.x, &self.forces].map(|all| gathered(all, d, rows));
        let (mut probes, mut gains) = (x.clone(), vec![0.0; d]);
        let deviation = |gain: f64| libm::hypot(exit.spread, exit.jitter * (1.0 + gain));
        for (round, radius) in (0..rounds).zip([36.0, 18.0, 9.0, 4.0, 2.0].into_iter().cycle()) {
            for (probe, x, axis) in izip!(&mut probes, &x, (0..d).cycle()) {
                let step = if round == 0 { 1.0 } else { rng.random_range(-1.0..1.0) };
                *probe = exit.near_box(axis, x + exit.jitter * radius * step);
            }
            let moved = accelerations(&probes)?;
            let changes = izip!(&probes, &x, moved, &forces)
                .map(|(probe, x, moved, force)| (probe - x, exit.drift() * (moved - force)));
            if round == 0 {
                let gain = |(step, change)| if step == 0.0 { 0.0 } else { change / step };
                gains = changes.clone().take(d).map(gain).collect();
            }
            let axes = gains.iter().map(|&gain| (gain, 1e-7 * deviation(gain))).collect_vec();
            let mut pairs = izip!(changes, axes.iter().cycle());
            if !pairs.all(|((step, change), (gain, slack))| (change - gain * step).abs() <= *slack)
            {
                return Ok(None);
            }
        }
        Ok(Some(Method::Linear(gains.into_iter().map(|gain| 1.0 / deviation(gain)).collect())))
    }

    /// The mean final positions of some donors' clones at these velocities, without the jitter.
    pub fn centres(&self, exit: &Exit, donors: &[u32], v: &[f64]) -> Vec<f64> {
        let [x, forces] = [&self.x, &self.forces].map(|all| gathered(all, exit.d, donors));
        exit.centres(&x, v, &forces)
    }

    /// About the least and the most that the probability can be for a clone of each of some donors,
    /// given its widest and its narrowest gaps before the jitter.
    pub fn range(&self, exit: &Exit, donors: &[u32], gaps: [Vec<f64>; 2]) -> [Vec<f64>; 2] {
        let high = match &self.method {
            Method::Linear(precisions) => return gaps.map(|gaps| closed(exit, precisions, gaps)),
            Method::Aimed(ways) => izip!(donors, gaps[1].chunks(2 * exit.d))
                .map(|(&j, gaps)| ways[j as usize].iter().map(|way| way.deviations(gaps)).collect())
                .map(|deviations| tails(deviations, 1.0).iter().sum::<f64>().min(1.0))
                .collect(),
            Method::Plain => vec![1.0; donors.len()],
        };
        [vec![0.0; donors.len()], high]
    }

    /// An unbiased estimate of the probability for a clone of each of some donors, with the velocity
    /// beside it. It may exceed 1. `draw` gives `d` normals and a uniform for each.
    pub fn sampled(
        &self,
        exit: &Exit,
        (donors, v): (&[u32], &[f64]),
        draw: impl FnOnce() -> (Vec<f64>, Vec<f64>),
        accelerations: impl FnOnce(&[f64]) -> Result<Vec<f64>>,
    ) -> Result<Vec<f64>> {
        let gaps = || exit.gaps([&self.centres(exit, donors, v); 2]);
        if let Method::Linear(precisions) = &self.method {
            return Ok(closed(exit, precisions, gaps()));
        }
        let (mut noise, uniforms) = draw();
        let weights = match &self.method {
            Method::Aimed(ways) => aim(exit.d, (ways, donors), &gaps(), &uniforms, &mut noise),
            _ => vec![1.0; donors.len()],
        };
        let mut x = gathered(&self.x, exit.d, donors);
        add_scaled(&mut x, exit.jitter, &noise);
        let chances = exit.probabilities(&exit.centres(&x, v, &accelerations(&x)?));
        Ok(izip!(chances, weights).map(|(chance, weight)| chance * weight).collect())
    }
}

/// The probability under a linear force, from the gaps before the jitter.
fn closed(exit: &Exit, precisions: &[f64], mut gaps: Vec<f64>) -> Vec<f64> {
    for gaps in gaps.as_chunks_mut::<2>().0.chunks_exact_mut(exit.d) {
        izip!(gaps, precisions).for_each(|(gaps, factor)| *gaps = gaps.map(|gap| gap * factor));
    }
    exit.unions(&tails(gaps, 1.0))
}

/// Shifts most rows of `noise` to one of their donor's ways, all of which are equally likely.
/// Returns the rows' likelihood ratios.
fn aim(
    d: usize,
    (ways, donors): (&[Vec<Way>], &[u32]),
    gaps: &[f64],
    uniforms: &[f64],
    noise: &mut [f64],
) -> Vec<f64> {
    let mut terms = Vec::with_capacity(4 * donors.len());
    for (i, (&j, noise)) in izip!(donors, noise.chunks_exact_mut(d)).enumerate() {
        let (ways, gaps) = (&ways[j as usize], row(gaps, 2 * d, i));
        let chosen = uniforms[i] / (1.0 - UNSHIFTED) * ways.len() as f64;
        if let Some(way) = ways.get(chosen as usize) {
            izip!(&mut *noise, way.shift(gaps)).for_each(|(noise, shift)| *noise += shift);
        }
        terms.extend(ways.iter().map(|way| {
            let axes = izip!(&*noise, way.shift(gaps));
            axes.map(|(noise, shift)| shift * (noise - 0.5 * shift)).sum::<f64>()
        }));
    }
    let values = &mut terms[..];
    vectorized!(for term in values {
        *term = exp(term.clamp(-700.0, 700.0));
    });
    let mut terms = terms.into_iter();
    let weight = |&j: &u32| {
        let count = ways[j as usize].len();
        let total = terms.by_ref().take(count).sum::<f64>();
        1.0 / (UNSHIFTED + (1.0 - UNSHIFTED) * if count > 0 { total / count as f64 } else { 1.0 })
    };
    donors.iter().map(weight).collect()
}
