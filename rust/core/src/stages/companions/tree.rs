//! An exact sampler for narrow kernels: a race in a k-d tree.
//!
//! Give every point an independent exponential time E. The point with the least E/weight has
//! exactly the wanted law. Times are revealed from the top: the least of a node's k times is
//! exponential with rate k and belongs to a uniform point, and the others exceed it by fresh
//! exponentials. A node's least time and its box bound all its scores, so most nodes are never
//! opened. Scores are compared as differences of logarithms, and nothing can underflow.

use std::ops::Range;

use itertools::izip;
use rand::{Rng, RngExt};

use super::pool::{Pool, excess, excess_term};
use crate::error::Result;
use crate::numerics::math::{Kernel, ln};
use crate::numerics::rows::{gather, row, sum_over};
use crate::numerics::simd::vectorized;
use crate::random::open_uniform;
use crate::threads::Threads;

const LEAF: usize = 16;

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
            stack.push(Branch::new(1, 0..self.points.len(), 0.0, rng));
            while let Some(branch) = stack.pop() {
                let empty = census.is_some_and(|census| census[branch.node] == 0);
                if empty
                    || race.deficit(self.box_excess(branch.node, &race), branch.log_time) >= 0.0
                {
                    continue;
                }
                if branch.range.len() <= LEAF {
                    self.run_leaf(&branch, &mut race, &eligible, rng);
                    continue;
                }
                let mut children = branch.children(rng);
                let [left, right] = [0, 1].map(
                    #[inline(always)]
                    |side| {
                        kernel.cost(self.box_excess(children[side].node, &race))
                            + children[side].log_time
                    },
                );
                // The likelier child goes on top.
                if left < right {
                    children.swap(0, 1);
                }
                stack.extend(children);
            }
            race.leader
        })
    }

    #[inline(always)]
    fn run_leaf<'a>(
        &'a self,
        leaf: &Branch,
        race: &mut Race<'a>,
        eligible: impl Fn(u32) -> bool,
        rng: &mut impl Rng,
    ) {
        for place in leaf.range.clone() {
            let features = row(&self.features, race.query.len(), place);
            let excess = excess(race.query, features, race.reference);
            if race.deficit(excess, leaf.log_time) >= 0.0 || !eligible(self.points[place]) {
                continue;
            }
            let log_time = if place == leaf.fastest {
                leaf.log_time
            } else {
                ln(leaf.time + exponential(rng))
            };
            if race.leader.is_none() || race.deficit(excess, log_time) < 0.0 {
                (race.leader, race.reference, race.log_time) =
                    (Some(self.points[place]), features, log_time);
            }
        }
    }

    /// The least excess over the leader of any point in a node's box.
    #[inline(always)]
    fn box_excess(&self, node: usize, race: &Race) -> f64 {
        let width = race.query.len();
        let (low, high) = row(&self.boxes, 2 * width, node).split_at(width);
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

/// A node whose least time is known.
struct Branch {
    node: usize,
    range: Range<usize>,
    /// The place that has the least time.
    fastest: usize,
    time: f64,
    log_time: f64,
}

impl Branch {
    /// Reveals the least time of a node whose times are all known to exceed `after`.
    #[inline(always)]
    fn new(node: usize, range: Range<usize>, after: f64, rng: &mut impl Rng) -> Self {
        let time = after + exponential(rng) / range.len() as f64;
        let fastest = rng.random_range(range.start as u32..range.end as u32) as usize;
        Self { node, range, fastest, time, log_time: ln(time) }
    }

    #[inline(always)]
    fn children(self, rng: &mut impl Rng) -> [Self; 2] {
        let ([left, right], node) = (halves(&self.range), 2 * self.node);
        if self.fastest < right.start {
            let other = Self::new(node + 1, right, self.time, rng);
            [Self { node, range: left, ..self }, other]
        } else {
            [Self::new(node, left, self.time, rng), Self { node: node + 1, range: right, ..self }]
        }
    }
}
