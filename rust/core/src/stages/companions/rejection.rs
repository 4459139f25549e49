//! Rejection: propose a uniform candidate, and accept it with its weight as probability.
//!
//! A block's rows propose together, in rounds, so that their cache misses overlap. A row's
//! proposal in a round is a function of the two alone.

use itertools::izip;

use super::pool::{Pool, Seekers};
use crate::memory::at_least;
use crate::numerics::lanes::LANES;
use crate::numerics::math::Kernel;
use crate::numerics::simd::vectorized;
use crate::random::{Stream, index, uniform};

/// The proposals that a success pays for, at the least.
const LEAST_PATIENCE: usize = 16;
/// A block gives up once it owes as many proposals as this many successes would pay for.
const SUCCESSES_OWED: usize = 16;

/// So many rounds are made for a swarm of `n` rows in any case, before it could give up.
pub(super) fn sure_rounds(n: usize) -> u64 {
    (SUCCESSES_OWED * LEAST_PATIENCE).div_ceil(n.max(LANES)) as u64
}

/// How many proposals cost as much as one draw by a scan or the race. Those get slower as the
/// dimension grows.
pub(super) fn patience(pool: &Pool, narrow: bool) -> usize {
    if narrow {
        return (LEAST_PATIENCE + pool.size() / 16).min(LEAST_PATIENCE << (pool.width / 2).min(20));
    }
    (LEAST_PATIENCE + pool.size() / 8).min(32 << pool.width.min(20))
}

/// The working arrays of a round, with an entry for each row that proposes. They are padded to
/// whole vectors with stale rows, whose results are ignored.
#[derive(Default)]
pub struct Scratch {
    rows: Vec<u32>,
    proposals: Vec<u32>,
    uniforms: Vec<f64>,
    distances: Vec<f64>,
    rejected: Vec<u32>,
    pub(super) lanes: Lanes,
}

/// What differs from row to row of a round, if they belong to several swarms.
#[derive(Default)]
pub(super) struct Lanes {
    pub streams: Vec<Stream>,
    /// Each row's number within its swarm.
    pub rows: Vec<u32>,
    /// The first of its swarm's candidates, and how many they are.
    pub candidates: Vec<[u32; 2]>,
}

/// The source of a block's proposals.
pub(super) trait Proposer: Copy {
    /// Writes for each of `rows` the number of a candidate, and a uniform.
    fn propose(
        self,
        pool: &Pool,
        round: u64,
        rows: &[u32],
        out: (&mut [u32], &mut [f64]),
        lanes: &mut Lanes,
    );

    /// The proposals that a success pays for.
    fn patience(self) -> usize;

    /// Whether to stop after so many rounds, with so many proposals not paid for.
    fn gives_up(self, rounds: u64, debt: usize) -> bool;
}

/// One row's proposal among `size` candidates, and the uniform that it is held against.
#[inline(always)]
pub(super) fn proposal(stream: Stream, round: u64, row: u32, size: u32) -> (u32, f64) {
    let (a, b) = stream.bits(round << 32 | u64::from(row));
    (index(a, size), uniform(b))
}

/// The proposals of a swarm that has the pool to itself.
#[derive(Clone, Copy)]
pub(super) struct OneSwarm<'a> {
    pub stream: &'a Stream,
    pub patience: usize,
}

impl Proposer for OneSwarm<'_> {
    #[inline(always)]
    fn propose(
        self,
        pool: &Pool,
        round: u64,
        rows: &[u32],
        (candidates, uniforms): (&mut [u32], &mut [f64]),
        _: &mut Lanes,
    ) {
        let (stream, size) = (*self.stream, pool.size() as u32);
        for (&i, candidate, u) in izip!(rows, candidates, uniforms) {
            (*candidate, *u) = proposal(stream, round, i, size);
        }
    }

    #[inline(always)]
    fn patience(self) -> usize {
        self.patience
    }

    #[inline(always)]
    fn gives_up(self, _: u64, debt: usize) -> bool {
        debt >= SUCCESSES_OWED * self.patience
    }
}

/// One block's proposals. Each success earns it more of them.
pub(super) struct Attempt<'a, P> {
    pool: &'a Pool<'a>,
    kernel: Kernel,
    proposer: P,
    /// The block's first row.
    start: usize,
    /// The rows that are still without a draw.
    pub pending: Vec<u32>,
    drawn: &'a mut [u32],
    squared: Option<&'a mut [f64]>,
    rounds: u64,
    /// The proposals made and not paid for by successes.
    debt: usize,
}

impl<'a, P: Proposer> Attempt<'a, P> {
    /// For the block that begins at row `start` and has these parts of the results.
    pub fn new(
        pool: &'a Pool,
        kernel: Kernel,
        proposer: P,
        start: usize,
        drawn: &'a mut [u32],
        squared: Option<&'a mut [f64]>,
    ) -> Self {
        let pending = Vec::new();
        Self { pool, kernel, proposer, start, pending, drawn, squared, rounds: 0, debt: 0 }
    }

    /// Whether every row has its draw, or the block has given up.
    pub fn is_over(&self) -> bool {
        self.pending.is_empty() || self.has_given_up()
    }

    fn has_given_up(&self) -> bool {
        self.proposer.gives_up(self.rounds, self.debt)
    }

    /// Lets the block's seekers propose until it is over, or has run for long enough to let an
    /// interrupt in.
    pub fn begin(&mut self, seekers: Seekers, scratch: &mut Scratch) {
        let rows = at_least(&mut scratch.rows, self.drawn.len().next_multiple_of(LANES));
        let count = seekers.list(self.start..self.start + self.drawn.len(), rows);
        self.run(scratch, count);
    }

    /// Goes on from where it stopped.
    pub fn resume(&mut self, scratch: &mut Scratch) {
        let count = self.pending.len();
        at_least(&mut scratch.rows, count.next_multiple_of(LANES))[..count]
            .copy_from_slice(&self.pending);
        self.run(scratch, count);
    }

    /// Runs rounds for the first `count` rows of `scratch`.
    fn run(&mut self, scratch: &mut Scratch, mut count: usize) {
        let Self { pool, kernel, proposer, .. } = *self;
        let width = pool.width;
        let (capacity, first) = (count.next_multiple_of(LANES), pool.first as u32);
        let rows = &mut scratch.rows[..capacity];
        let proposals = at_least(&mut scratch.proposals, capacity);
        let uniforms = at_least(&mut scratch.uniforms, capacity);
        let distances = at_least(&mut scratch.distances, capacity);
        let rejected = at_least(&mut scratch.rejected, capacity);
        let lanes = &mut scratch.lanes;
        vectorized!(width, [2, 4, 6, 8], {
            let mut work = 0;
            while count > 0 && !self.has_given_up() && work < 1 << 24 {
                let padded = &rows[..count.next_multiple_of(LANES)];
                proposer.propose(pool, self.rounds, padded, (proposals, uniforms), lanes);
                if let Some(members) = &pool.members {
                    for proposal in &mut proposals[..count] {
                        *proposal = members[*proposal as usize];
                    }
                }
                if self.squared.is_some() || !kernel.is_uniform() {
                    pool.distances_at(width, &rows[..count], proposals, distances);
                }
                let trials = izip!(&mut *rejected, padded, &*proposals, &*uniforms, &*distances);
                for (rejected, &i, &point, &u, &distance) in trials {
                    *rejected = u32::from((u >= kernel.weight(distance)) | (point == first + i));
                }
                let left = self.settle(&mut rows[..count], proposals, distances, rejected);
                let cost = count.max(LANES);
                self.debt = (self.debt + cost).saturating_sub((count - left) * proposer.patience());
                self.rounds += 1;
                work += cost * (width + 16);
                count = left;
            }
            self.pending = rows[..count].to_vec();
        });
    }

    /// Gives the pending rows the points that were drawn for them by other means.
    pub fn complete(mut self, point_of: impl Fn(u32) -> u32) {
        let mut rows = std::mem::take(&mut self.pending);
        let points: Vec<_> = rows.iter().map(|&i| point_of(i)).collect();
        let mut distances = vec![0.0; points.len()];
        if self.squared.is_some() {
            self.pool.distances(&rows, &points, &mut distances);
        }
        self.settle(&mut rows, &points, &distances, &vec![0; points.len()]);
    }

    /// Notes every proposal, so as not to branch. Moves the rejected rows to the front, and counts
    /// them.
    #[inline(always)]
    fn settle(
        &mut self,
        rows: &mut [u32],
        proposals: &[u32],
        distances: &[f64],
        rejected: &[u32],
    ) -> usize {
        let (start, drawn) = (self.start, &mut *self.drawn);
        let (proposals, rejected) = (&proposals[..rows.len()], &rejected[..rows.len()]);
        if let Some(squared) = &mut self.squared {
            for (&i, &distance) in izip!(&*rows, distances) {
                squared[i as usize - start] = distance;
            }
        }
        let mut left = 0;
        for k in 0..rows.len() {
            let i = rows[k];
            drawn[i as usize - start] = proposals[k];
            rows[left] = i;
            left += rejected[k] as usize;
        }
        left
    }
}
