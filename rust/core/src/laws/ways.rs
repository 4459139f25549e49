//! Finds the likeliest jitters by which a donor's clone leaves the box.
//!
//! For one wall these are the local minima of |ζ|² + (gap(ζ)₊/s)². A rippled force has several, and
//! a stiff one may throw a clone across the box or sideways. So each wall gets Gauss-Newton
//! searches from many starts, with steps that shrink whether or not they converge.

use itertools::{Itertools, izip};
use rand::{Rng, RngExt};

use super::exit::{Exit, bounded};
use super::jitter::{Starts, gathered};
use crate::error::Result;
use crate::numerics::lanes::{careful_norm, squared_distance};
use crate::numerics::rows::row;

/// Where the searches start on a wall's axis, to either side of the donor.
const RADII: [f64; 12] = [1.0, 2.5, 4.5, 7.0, 10.0, 13.0, 16.5, 20.0, 24.0, 28.0, 32.0, 36.0];
const SEEDS: usize = 2 * RADII.len();
const STEPS: i32 = 16;
/// The step of the finite difference, in jitters.
const NUDGE: f64 = 1e-3;

/// A jitter that is likelier than its neighbours to end beyond a wall.
#[derive(Clone)]
pub(super) struct Way {
    wall: usize,
    point: Vec<f64>,
    /// How much a unit of ζ on each axis narrows the gap there.
    slopes: Vec<f64>,
    /// The inverse of the gap's deviation, from the jitter and the motion together.
    precision: f64,
    /// The root of the minimum.
    distance: f64,
    /// The gap at ζ = 0 and the donor's own velocity: in truth, and along the tangent.
    gap: f64,
    tangent_gap: f64,
}

impl Way {
    /// How unlikely the way is, for a clone that has these gaps before its jitter.
    pub fn deviations(&self, gaps: &[f64]) -> f64 {
        self.distance + (gaps[self.wall] - self.gap) * self.precision
    }

    /// Where the way lies for such a clone.
    #[inline(always)]
    pub fn shift(&self, gaps: &[f64]) -> impl Iterator<Item = f64> {
        let moved = self.tangent_gap + (gaps[self.wall] - self.gap);
        let change = (moved.max(0.0) - self.tangent_gap.max(0.0)) * self.precision;
        let factor = bounded(change) * self.precision;
        izip!(&self.point, &self.slopes).map(move |(point, slope)| point + factor * slope)
    }
}

/// The evaluations of the force that the search takes for each donor.
pub(super) fn cost_of_search(d: usize) -> usize {
    2 * d * SEEDS * 2 * (STEPS as usize + 1)
}

/// The ways that matter for each donor, if it is among `rows`. The force is asked for at least
/// `batch` points at a time.
pub(super) fn search(
    exit: &Exit,
    starts: &Starts,
    (rows, batch): (&[u32], usize),
    rng: &mut impl Rng,
    accelerations: impl Fn(&[f64]) -> Result<Vec<f64>>,
) -> Result<Vec<Vec<Way>>> {
    let (d, walls) = (exit.d, exit.walls());
    let (mut ways, each) = (vec![Vec::new(); starts.x.len() / d], walls.len() * SEEDS);
    if walls.is_empty() {
        return Ok(ways);
    }
    // A collision may give a clone about any velocity in the swarm, in any direction.
    let speeds = starts.v.chunks(d).map(|v| careful_norm(v.iter().copied()));
    let leeway = 2.0 * exit.reach * speeds.fold(0.0, f64::max);
    for donors in rows.chunks(batch.div_ceil(each)) {
        let found = descend(exit, starts, donors, rng, &accelerations)?;
        for (&j, found) in izip!(donors, found.chunks(each)) {
            ways[j as usize] = distinct(found, leeway);
        }
    }
    Ok(ways)
}

/// Where the searches of some donors end.
fn descend(
    exit: &Exit,
    starts: &Starts,
    donors: &[u32],
    rng: &mut impl Rng,
    accelerations: impl Fn(&[f64]) -> Result<Vec<f64>>,
) -> Result<Vec<Way>> {
    let (d, jitter, mut ways, mut owners) = (exit.d, exit.jitter, Vec::new(), Vec::new());
    let gaps = exit.gaps([&starts.centres(exit, donors, &gathered(&starts.v, d, donors)); 2]);
    for ((k, &j), wall) in donors.iter().enumerate().cartesian_product(exit.walls()) {
        for (radius, side) in RADII.into_iter().cartesian_product([-1.0, 1.0]) {
            let across = radius.min(10.0);
            let mut point = (0..d).map(|_| rng.random_range(-across..across)).collect_vec();
            point[wall / 2] = side * radius;
            let (gap, slopes) = (gaps[k * 2 * d + wall], vec![0.0; d]);
            let [precision, distance, tangent_gap] = [0.0; 3];
            ways.push(Way { wall, point, slopes, precision, distance, gap, tangent_gap });
            owners.push(j);
        }
    }
    let [x, forces] = [&starts.x, &starts.forces].map(|all| gathered(all, d, &owners));
    let mut probes = vec![0.0; 2 * x.len()];
    for step in 0..=STEPS {
        for (way, x, probes) in izip!(&mut ways, x.chunks(d), probes.chunks_mut(2 * d)) {
            for (axis, (point, x)) in izip!(&mut way.point, x).enumerate() {
                let probe = exit.near_box(axis, x + jitter * *point);
                (*point, probes[axis], probes[d + axis]) = ((probe - x) / jitter, probe, probe);
            }
            probes[d + way.wall / 2] += NUDGE * jitter;
        }
        let (moved, limit) = (accelerations(&probes)?, 4.0 * libm::pow(0.75, step.into()));
        for (k, way) in ways.iter_mut().enumerate() {
            let (axis, outward) = (way.wall / 2, [-1.0, 1.0][way.wall % 2]);
            let (here, nudged) = row(&moved, 2 * d, k).split_at(d);
            // The force is a gradient, so a column of its Jacobian is also a row.
            for (slope, here, nudged) in izip!(&mut way.slopes, here, nudged) {
                *slope = outward * exit.drift() / NUDGE * (nudged - here);
            }
            way.slopes[axis] += outward * jitter;
            let pushed = exit.drift() * (here[axis] - forces[k * d + axis]);
            let gap = way.gap - outward * (jitter * way.point[axis] + pushed);
            let variance = exit.spread * exit.spread + dot(&way.slopes, &way.slopes);
            way.tangent_gap = gap + dot(&way.slopes, &way.point);
            if step == STEPS {
                // The search only ends near the minimum, and a tiny s must not magnify the miss.
                let blurred = exit.spread * exit.spread + 4e-4 * jitter * jitter;
                let cost = dot(&way.point, &way.point) + gap.max(0.0) * gap / blurred;
                (way.distance, way.precision) = (cost.sqrt(), 1.0 / variance.sqrt());
            } else if variance.is_normal() {
                let factor = way.tangent_gap.max(0.0) / variance;
                for (point, slope) in izip!(&mut way.point, &way.slopes) {
                    *point += (factor * slope - *point).max(-limit).min(limit);
                }
            }
        }
    }
    Ok(ways)
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    izip!(a, b).map(|(a, b)| a * b).sum()
}

/// One of each cluster of ways, without those that stay negligible if gaps change by `leeway`.
fn distinct(found: &[Way], leeway: f64) -> Vec<Way> {
    let sound = found.iter().filter(|way| way.distance.is_finite() && way.precision.is_normal());
    let (mut kept, mut best) = (Vec::<Way>::new(), f64::INFINITY);
    for way in sound.sorted_by(|a, b| a.distance.total_cmp(&b.distance)) {
        let slack = leeway * way.precision;
        let least = (way.distance - slack).max(0.0);
        let same = |to: &Way| to.wall == way.wall && squared_distance(&to.point, &way.point) < 1.0;
        if least * least < best * best + 20.0 && !kept.iter().any(same) {
            best = best.min(way.distance + slack);
            kept.push(way.clone());
        }
    }
    kept
}
