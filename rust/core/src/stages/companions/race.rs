//! The race: a search of a k-d tree for one row, at any width and any distance.
//!
//! Let every point arrive at the times of its own Poisson process of rate 1. The point with the
//! least time/weight has exactly the wanted law. Arrivals are revealed from the top: in a node of
//! k points the next one comes after an exponential time with rate k, and is that of a uniform
//! point. A node's next arrival and its box bound all its scores, so most nodes are never opened.
//! Scores are compared as differences of logarithms, and nothing can underflow.

use itertools::izip;
use rand::Rng;

use crate::error::Result;
use crate::numerics::kd_tree::{KdTree, ROOT, Split};
use crate::numerics::lanes::{excess, excess_term, squared_distance, sum_over};
use crate::numerics::math::{Kernel, greater, lesser, ln};
use crate::numerics::rows::{gather, row};
use crate::numerics::simd::vectorized;
use crate::random::{index, open_uniform};
use crate::threads::Threads;

/// A box is small if its diagonal costs less than this.
const SMALL_BOX: f64 = 24.0;

/// The candidates in a tree. A point's *place* is its index in the tree's order.
pub(super) struct RaceTree {
    tree: KdTree,
    /// The features of the point at each place.
    features: Vec<f64>,
    /// The place of each point, or `u32::MAX`.
    places: Vec<u32>,
}

impl RaceTree {
    /// Sorts some `points`, which are rows of `all_features`.
    pub fn new(
        all_features: &[f64],
        width: usize,
        points: Vec<u32>,
        threads: &Threads,
    ) -> Result<Self> {
        let tree = KdTree::new(all_features, width, points, Split::Halves, threads)?;
        let mut features = vec![0.0; tree.points.len() * width];
        gather(all_features, width, &tree.points, &mut features);
        let mut places = vec![u32::MAX; all_features.len() / width];
        izip!(&tree.points, 0..).for_each(|(&point, place)| places[point as usize] = place);
        Ok(Self { tree, features, places })
    }

    /// A point's place. Points that are near each other tend to have near places.
    pub fn rank(&self, point: usize) -> u32 {
        self.places[point]
    }

    /// For each node, how many of its points pass a test.
    pub fn census(&self, test: impl Fn(u32) -> bool) -> Vec<u32> {
        let mut census = vec![0; self.tree.nodes.len()];
        for &point in self.tree.points.iter().filter(|&&point| test(point)) {
            self.ancestors(point).for_each(|node| census[node] += 1);
        }
        census
    }

    /// The numbers of the nodes that hold a point.
    pub fn ancestors(&self, point: u32) -> impl Iterator<Item = usize> {
        let place = self.places[point as usize] as usize;
        let nodes = &self.tree.nodes;
        std::iter::successors(Some(ROOT), move |&node| {
            let children = (!nodes[node].is_leaf()).then(|| nodes[node].children())?;
            Some(children[usize::from(place >= nodes[children[1]].range().start)])
        })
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
        let width = self.tree.width;
        vectorized!(width, [2, 4, 6], {
            let query = &query[..width];
            let mut race =
                Race { kernel, query, leader: None, reference: query, log_time: f64::INFINITY };
            let mut stack = Vec::with_capacity(32);
            stack.push(self.arrival(ROOT, 0.0, f64::NEG_INFINITY, None, rng));
            while let Some(branch) = stack.pop() {
                let excess = if branch.against == race.leader {
                    branch.excess
                } else {
                    self.box_excess(branch.node, &race)
                };
                if race.deficit(excess, branch.log_time) >= 0.0 {
                    continue;
                }
                if self.tree.nodes[branch.node].is_leaf() {
                    for place in self.tree.nodes[branch.node].range() {
                        self.enter(place, &branch, &mut race, &eligible, rng);
                    }
                    continue;
                }
                // In a small box the arrival has a fair chance, and trying it ends the descent sooner.
                let (low, high) = self.tree.corners(branch.node, width);
                let tried = kernel.cost(squared_distance(low, high)) < SMALL_BOX;
                if tried {
                    self.enter(branch.next, &branch, &mut race, &eligible, rng);
                }
                let depth = stack.len();
                for node in self.tree.nodes[branch.node].children() {
                    let (excess, against) = (self.box_excess(node, &race), race.leader);
                    if census.is_some_and(|census| census[node] == 0)
                        || race.deficit(excess, branch.log_time) >= 0.0
                    {
                        continue;
                    }
                    stack.push(if !tried && self.tree.nodes[node].range().contains(&branch.next) {
                        Branch { node, excess, against, ..branch }
                    } else {
                        self.arrival(node, branch.time, excess, against, rng)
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

    /// Reveals a node's first arrival after a given time.
    #[inline(always)]
    fn arrival(
        &self,
        node: usize,
        after: f64,
        excess: f64,
        against: Option<u32>,
        rng: &mut impl Rng,
    ) -> Branch {
        let range = self.tree.nodes[node].range();
        let time = after + exponential(rng) / range.len() as f64;
        let next = range.start + index(rng.next_u64(), range.len() as u32) as usize;
        Branch { node, next, time, log_time: ln(time), excess, against }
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
        if race.deficit(excess, branch.log_time) >= 0.0 || !eligible(self.tree.points[place]) {
            return;
        }
        let log_time =
            if place == branch.next { branch.log_time } else { ln(branch.time + exponential(rng)) };
        if race.leader.is_none() || race.deficit(excess, log_time) < 0.0 {
            (race.leader, race.reference, race.log_time) =
                (Some(self.tree.points[place]), features, log_time);
        }
    }

    /// The least excess over the leader of any point in a node's box.
    #[inline(always)]
    fn box_excess(&self, node: usize, race: &Race) -> f64 {
        let (low, high) = self.tree.corners(node, race.query.len());
        sum_over([race.query, race.reference, low, high], |[query, reference, low, high]| {
            excess_term(query, lesser(high, greater(low, query)), reference)
        })
    }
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
    /// The place of the point that arrives, and when.
    next: usize,
    time: f64,
    log_time: f64,
    /// The excess of its box over the leader of the moment.
    excess: f64,
    against: Option<u32>,
}
