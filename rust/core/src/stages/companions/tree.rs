//! An exact sampler for narrow kernels: a race in a k-d tree.
//!
//! Let every point arrive at the times of its own Poisson process of rate 1. The point with the
//! least time/weight has exactly the wanted law. Arrivals are revealed from the top: in a node of
//! k points the next one comes after an exponential time with rate k, and is that of a uniform
//! point. A node's next arrival and its box bound all its scores, so most nodes are never opened.
//! Scores are compared as differences of logarithms, and nothing can underflow.

use std::ops::Range;

use itertools::izip;
use rand::Rng;

use super::pool::{Pool, excess, excess_term};
use crate::error::Result;
use crate::numerics::lanes::{squared_distance, sum_over};
use crate::numerics::math::{Kernel, ln};
use crate::numerics::rows::{gather, row};
use crate::numerics::simd::vectorized;
use crate::random::{index, open_uniform};
use crate::threads::Threads;

const LEAF: usize = 16;
/// A box is small if its diagonal costs less than this.
const SMALL_BOX: f64 = 24.0;

/// A balanced tree. Node k has children 2k and 2k + 1, which halve its range of places.
pub(super) struct Tree {
    width: usize,
    /// The point at each place, and its features.
    points: Vec<u32>,
    features: Vec<f64>,
    /// The place of each point, or `u32::MAX`.
    places: Vec<u32>,
    /// The lower and then the upper corner of each node's box.
    boxes: Vec<f64>,
}

fn halves(range: &Range<usize>) -> [Range<usize>; 2] {
    let middle = range.start + range.len() / 2;
    [range.start..middle, middle..range.end]
}

impl Tree {
    pub fn new(pool: &Pool, threads: &Threads) -> Result<Self> {
        let (size, width) = (pool.size(), pool.width);
        let nodes = 2 * size.div_ceil(LEAF).next_power_of_two();
        let mut tree = Self {
            width,
            points: (0..size).map(|k| pool.member(k)).collect(),
            features: vec![0.0; size * width],
            places: vec![u32::MAX; pool.points.len() / width],
            boxes: vec![0.0; nodes * 2 * width],
        };
        tree.split(pool, 1, 0..size, &mut Vec::new(), threads)?;
        for (place, &point) in tree.points.iter().enumerate() {
            tree.places[point as usize] = place as u32;
        }
        Ok(tree)
    }

    fn split(
        &mut self,
        pool: &Pool,
        node: usize,
        range: Range<usize>,
        keys: &mut Vec<(f64, u32)>,
        threads: &Threads,
    ) -> Result<()> {
        let (width, points) = (self.width, &mut self.points[range.clone()]);
        let features = &mut self.features[range.start * width..range.end * width];
        gather(pool.points, width, points, features);
        let (low, high) = self.boxes[node * 2 * width..][..2 * width].split_at_mut(width);
        bound(features, low, high);
        if range.len() <= LEAF {
            return Ok(());
        }
        if range.len() > 4096 {
            threads.poll()?;
        }
        let extent = |axis: usize| high[axis] - low[axis];
        let axis = (0..width).max_by(|&a, &b| extent(a).total_cmp(&extent(b))).unwrap_or(0);
        keys.clear();
        keys.extend(
            izip!(features.chunks_exact(width), &*points)
                .map(|(features, &point)| (features[axis], point)),
        );
        keys.select_nth_unstable_by(range.len() / 2, |a, b| a.0.total_cmp(&b.0));
        izip!(points, &*keys).for_each(|(point, key)| *point = key.1);
        let [left, right] = halves(&range);
        self.split(pool, 2 * node, left, keys, threads)?;
        self.split(pool, 2 * node + 1, right, keys, threads)
    }

    /// A number that is close for points that are.
    pub fn rank(&self, point: usize) -> u32 {
        self.places[point]
    }

    /// For each node, how many of its points pass a test.
    pub fn census(&self, test: impl Fn(u32) -> bool) -> Vec<u32> {
        let mut census = vec![0; self.boxes.len() / (2 * self.width)];
        for &point in self.points.iter().filter(|&&point| test(point)) {
            self.ancestors(point).for_each(|node| census[node] += 1);
        }
        census
    }

    /// The nodes that hold a point.
    pub fn ancestors(&self, point: u32) -> impl Iterator<Item = usize> {
        let place = self.places[point as usize] as usize;
        let path = std::iter::successors(Some((1, 0..self.points.len())), move |(node, range)| {
            let side = usize::from(place >= halves(range)[1].start);
            (range.len() > LEAF).then(|| (2 * node + side, halves(range)[side].clone()))
        });
        path.map(|(node, _)| node)
    }

    /// Draws one of the eligible points. A census of them lets the search skip empty nodes.
    pub fn draw(
        &self,
        kernel: Kernel,
        query: &[f64],
        eligible: impl Fn(u32) -> bool,
        census: Option<&[u32]>,
        rng: &mut impl Rng,
    ) -> Option<u32> {
        let width = self.width;
        vectorized!(width, [2, 4, 6], {
            let query = &query[..width];
            let mut race =
                Race { kernel, query, leader: None, reference: query, log_time: f64::INFINITY };
            let mut stack = Vec::with_capacity(32);
            stack.push(Branch::arriving(
                1,
                0..self.points.len(),
                0.0,
                f64::NEG_INFINITY,
                None,
                rng,
            ));
            while let Some(branch) = stack.pop() {
                let excess = if branch.against == race.leader {
                    branch.excess
                } else {
                    self.box_excess(branch.node, &race)
                };
                if race.deficit(excess, branch.log_time) >= 0.0 {
                    continue;
                }
                if branch.range.len() <= LEAF {
                    for place in branch.range.clone() {
                        self.enter(place, &branch, &mut race, &eligible, rng);
                    }
                    continue;
                }
                // In a small box the arrival has a fair chance, and trying it ends the descent sooner.
                let (low, high) = self.corners(branch.node, width);
                let tried = kernel.cost(squared_distance(low, high)) < SMALL_BOX;
                if tried {
                    self.enter(branch.next, &branch, &mut race, &eligible, rng);
                }
                let depth = stack.len();
                for (node, range) in izip!(2 * branch.node.., halves(&branch.range)) {
                    let (excess, against) = (self.box_excess(node, &race), race.leader);
                    if census.is_some_and(|census| census[node] == 0)
                        || race.deficit(excess, branch.log_time) >= 0.0
                    {
                        continue;
                    }
                    stack.push(if !tried && range.contains(&branch.next) {
                        Branch { node, range, excess, against, ..branch }
                    } else {
                        Branch::arriving(node, range, branch.time, excess, against, rng)
                    });
                }
                // The likelier child goes on top.
                if let [lower, upper] = &mut stack[depth..]
                    && kernel.cost(lower.excess - upper.excess) + lower.log_time < upper.log_time
                {
                    std::mem::swap(lower, upper);
                }
            }
            race.leader
        })
    }

    /// Holds the first arrival that a point has left in a branch against the leader.
    #[inline(always)]
    fn enter<'a>(
        &'a self,
        place: usize,
        branch: &Branch,
        race: &mut Race<'a>,
        eligible: impl Fn(u32) -> bool,
        rng: &mut impl Rng,
    ) {
        let features = row(&self.features, race.query.len(), place);
        let excess = excess(race.query, features, race.reference);
        if race.deficit(excess, branch.log_time) >= 0.0 || !eligible(self.points[place]) {
            return;
        }
        let log_time =
            if place == branch.next { branch.log_time } else { ln(branch.time + exponential(rng)) };
        if race.leader.is_none() || race.deficit(excess, log_time) < 0.0 {
            (race.leader, race.reference, race.log_time) =
                (Some(self.points[place]), features, log_time);
        }
    }

    #[inline(always)]
    fn corners(&self, node: usize, width: usize) -> (&[f64], &[f64]) {
        row(&self.boxes, 2 * width, node).split_at(width)
    }

    /// The least excess over the leader of any point in a node's box.
    #[inline(always)]
    fn box_excess(&self, node: usize, race: &Race) -> f64 {
        let (low, high) = self.corners(node, race.query.len());
        sum_over([race.query, race.reference, low, high], |[query, reference, low, high]| {
            let above = if query < low { low } else { query };
            excess_term(query, if above > high { high } else { above }, reference)
        })
    }
}

/// Writes the corners of the smallest box around some points.
fn bound(points: &[f64], low: &mut [f64], high: &mut [f64]) {
    let width = low.len();
    low.fill(f64::INFINITY);
    high.fill(f64::NEG_INFINITY);
    vectorized!(width, [2, 4, 6], {
        for point in points.chunks_exact(width) {
            for (low, high, &value) in izip!(&mut low[..width], &mut high[..width], point) {
                *low = if value < *low { value } else { *low };
                *high = if value > *high { value } else { *high };
            }
        }
    });
}

#[inline(always)]
fn exponential(rng: &mut impl Rng) -> f64 {
    -ln(open_uniform(rng.next_u64()))
}

/// The best point so far.
struct Race<'a> {
    kernel: Kernel,
    query: &'a [f64],
    leader: Option<u32>,
    /// The leader's features, or the query while there is none.
    reference: &'a [f64],
    log_time: f64,
}

impl Race<'_> {
    /// By how much a point's score is behind the leader's. A NaN prunes nothing.
    #[inline(always)]
    fn deficit(&self, excess: f64, log_time: f64) -> f64 {
        self.kernel.cost(excess) + (log_time - self.log_time)
    }
}

/// A node whose next arrival is known.
struct Branch {
    node: usize,
    range: Range<usize>,
    /// The place of the point that arrives, and when.
    next: usize,
    time: f64,
    log_time: f64,
    /// The excess of its box over the leader of the moment.
    excess: f64,
    against: Option<u32>,
}

impl Branch {
    /// Reveals a node's first arrival after a given time.
    #[inline(always)]
    fn arriving(
        node: usize,
        range: Range<usize>,
        after: f64,
        excess: f64,
        against: Option<u32>,
        rng: &mut impl Rng,
    ) -> Self {
        let time = after + exponential(rng) / range.len() as f64;
        let next = range.start + index(rng.next_u64(), range.len() as u32) as usize;
        Self { node, range, next, time, log_time: ln(time), excess, against }
    }
}
