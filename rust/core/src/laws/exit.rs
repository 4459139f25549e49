//! The probability that the kinetic step ends outside the box, or outside a ball within it.
//!
//! From (x, v) the final position is Gaussian, whatever the force: its mean is x + b·(v + F·h/2)
//! with b = (1 + c)·h/2, and its variance on each axis is s² = (q·h/2)² + σ_x²·h. The second kick
//! and the cap change the velocity alone.

use itertools::{Itertools, izip};

use super::ball::BallTail;
use super::normal::{bounded, tail};
use crate::config::GasConfig;
use crate::domain::Ball;
use crate::numerics::lanes::squared_distance;
use crate::numerics::simd::vectorized;
use crate::stages::kinetics::Coefficients;

/// The least and the most that each of some numbers can be.
#[derive(Clone, Debug)]
pub struct Range {
    /// The least.
    pub low: Vec<f64>,
    /// The most.
    pub high: Vec<f64>,
}

/// A ball that kills in place of the walls, under noise that is the same on every axis.
#[derive(Clone)]
struct Sphere {
    center: Vec<f64>,
    radius: f64,
    precision: f64,
    /// There is none without noise.
    tail: Option<BallTail>,
}

impl Sphere {
    fn new(center: Vec<f64>, radius: f64, precision: f64) -> Self {
        let scaled = radius * precision;
        let tail = scaled.is_finite().then(|| BallTail::new(center.len(), scaled));
        Self { center, radius, precision, tail }
    }

    /// The probability of ending outside, from a mean at this squared distance from the centre.
    fn probability(&self, squared: f64) -> f64 {
        match &self.tail {
            Some(tail) => tail.probability((self.radius - squared.sqrt()) * self.precision),
            None => f64::from(squared > self.radius * self.radius),
        }
    }

    /// Bounds on it for means that lie in boxes. It grows with the distance from the centre.
    fn range(&self, lowest: &[f64], highest: &[f64]) -> Range {
        let d = self.center.len();
        let ends = izip!(lowest.chunks(d), highest.chunks(d)).map(|(lowest, highest)| {
            let (mut nearest, mut farthest) = (0.0, 0.0);
            for (low, high, center) in izip!(lowest, highest, &self.center) {
                let near = (low - center).max(center - high).max(0.0);
                let far = (center - low).max(high - center);
                nearest += near * near;
                farthest += far * far;
            }
            (self.probability(nearest), self.probability(farthest))
        });
        let (low, high) = ends.unzip();
        Range { low, high }
    }
}

/// The Gaussian of the final position, and the walls or the ball that kill.
#[derive(Clone)]
pub(super) struct Exit {
    d: usize,
    low: Vec<f64>,
    high: Vec<f64>,
    /// b: how far the mean final position moves for each unit of velocity.
    reach: f64,
    half_step: f64,
    /// s: the final position's deviation on each axis, without jitter.
    pub spread: f64,
    /// The inverse of the final position's deviation on each axis.
    precisions: Vec<f64>,
    sphere: Option<Sphere>,
}

impl Exit {
    /// The ball, if there is one, must lie inside the box.
    pub fn new(config: &GasConfig, ball: Option<&Ball>) -> Self {
        let Coefficients { half_step, damping, thermostat, diffusion } = Coefficients::new(config);
        let (low, high) = config.walls();
        let (d, reach) = (config.d, half_step * (1.0 + damping));
        let spread = libm::hypot(half_step * thermostat, diffusion);
        let sphere = ball.map(|ball| Sphere::new(ball.center.expand(d), ball.radius, 1.0 / spread));
        Self { d, low, high, reach, half_step, spread, precisions: vec![1.0 / spread; d], sphere }
    }

    /// The same for a clone, from its donor's position, if U has these constant curvatures.
    ///
    /// The jitter σ·ζ changes F by -curvature·σ·ζ/m, so it moves the final position by
    /// (1 - b·h·curvature/2m)·σ·ζ, which is one more Gaussian. A ball needs it to be round.
    pub fn with_jitter(&self, config: &GasConfig, curvatures: &[f64]) -> Option<Self> {
        let precision = |curvature: &f64| {
            let gain = 1.0 - self.reach * self.half_step * curvature / config.mass;
            1.0 / libm::hypot(self.spread, config.jitter * gain)
        };
        let precisions = curvatures.iter().map(precision).collect_vec();
        let sphere = match &self.sphere {
            None => None,
            Some(ball) => {
                let round = *precisions.iter().all_equal_value().ok()?;
                Some(Sphere::new(ball.center.clone(), ball.radius, round))
            }
        };
        Some(Self { precisions, sphere, ..self.clone() })
    }

    /// The means of the final positions.
    pub fn centres(&self, x: &[f64], v: &[f64], forces: &[f64]) -> Vec<f64> {
        let (mut centres, reach, half_step) = (x.to_vec(), self.reach, self.half_step);
        let rows = izip!(&mut centres, v, forces);
        vectorized!(for (centre, v, force) in rows {
            *centre += reach * (v + half_step * force);
        });
        centres
    }

    /// For each centre, the probability that the final position is outside.
    pub fn probabilities(&self, centres: &[f64]) -> Vec<f64> {
        let Some(sphere) = &self.sphere else { return self.crossing(centres, centres) };
        let of_centre = |centre| sphere.probability(squared_distance(centre, &sphere.center));
        centres.chunks(self.d).map(of_centre).collect()
    }

    /// Bounds on that probability, for rows whose velocities are only known to lie in a range.
    pub fn range(&self, x: &[f64], v: &Range, forces: &[f64]) -> Range {
        let (lowest, highest) = (self.centres(x, &v.low, forces), self.centres(x, &v.high, forces));
        if let Some(sphere) = &self.sphere {
            return sphere.range(&lowest, &highest);
        }
        Range { low: self.crossing(&highest, &lowest), high: self.crossing(&lowest, &highest) }
    }

    /// The probability of crossing a lower wall from one centre, or an upper wall from another.
    fn crossing(&self, from_below: &[f64], from_above: &[f64]) -> Vec<f64> {
        let (d, low, high, precisions) =
            (self.d, &self.low[..], &self.high[..], &self.precisions[..]);
        let mut tails = vec![[0.0; 2]; from_below.len()];
        let gaps = &mut tails[..];
        vectorized!(d, {
            let centres = izip!(from_below.chunks_exact(d), from_above.chunks_exact(d));
            for (gaps, (below, above)) in izip!(gaps.chunks_exact_mut(d), centres) {
                for k in 0..d {
                    let precision = precisions[k];
                    gaps[k] = [(below[k] - low[k]) * precision, (high[k] - above[k]) * precision];
                }
            }
        });
        let gaps = tails.as_flattened_mut();
        vectorized!(for gap in gaps {
            *gap = tail(bounded(*gap));
        });
        // Adding positive terms keeps small results accurate.
        let mut unions = vec![0.0; tails.len() / d];
        let (out, tails) = (&mut unions[..], &tails[..]);
        vectorized!(d, {
            for (union, axes) in izip!(out, tails.chunks_exact(d)) {
                for [below, above] in axes {
                    let either = if below + above < 1.0 { below + above } else { 1.0 };
                    *union += either * (1.0 - *union);
                }
            }
        });
        unions
    }
}
