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

/// How many proposals cost as much as one draw by a scan or the race. Those get slower as the
/// dimension grows.
pub(super) fn patience(pool: &Pool, narrow: bool) -> usize {
    if narrow {
        return (16 + pool.size() / 16).min(16 << (pool.width / 2).min(20));
    }
    (16 + pool.size() / 8).min(32 << pool.width.min(20))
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
}

/// One block's proposals. Each success earns it more of them.
pub(super) struct Attempt<'a> {
    pool: &'a Pool<'a>,
    kernel: Kernel,
    stream: &'a Stream,
    /// The block's first row.
    start: usize,
    /// The rows that are still without a draw.
    pub pending: Vec<u32>,
    drawn: &'a mut [u32],
    squared: Option<&'a mut [f64]>,
    rounds: u64,
    /// The proposals made and not paid for by successes.
    debt: usize,
    /// The proposals that a success pays for.
    patience: usize,
}

impl<'a> Attempt<'a> {
    /// For the block that begins at row `start` and has these parts of the results.
    pub fn new(
        pool: &'a Pool,
        kernel: Kernel,
        stream: &'a Stream,
        start: usize,
        drawn: &'a mut [u32],
        squared: Option<&'a mut [f64]>,
        patience: usize,
    ) -> Self {
        let pending = Vec::new();
        Self { pool, kernel, stream, start, pending, drawn, squared, rounds: 0, debt: 0, patience }
    }

    /// Whether every row has its draw, or the block has given up.
    pub fn is_over(&self) -> bool {
        self.pending.is_empty() || self.has_given_up()
    }

    fn has_given_up(&self) -> bool {
        self.debt >= 16 * self.patience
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
        let Self { pool, kernel, stream, .. } = *self;
        let width = pool.width;
        let (capacity, first) = (count.next_multiple_of(LANES), pool.first as u32);
        let rows = &mut scratch.rows[..capacity];
        let proposals = at_least(&mut scratch.proposals, capacity);
        let uniforms = at_least(&mut scratch.uniforms, capacity);
        let distances = at_least(&mut scratch.distances, capacity);
        let rejected = at_least(&mut scratch.rejected, capacity);
        vectorized!(width, [2, 4, 6, 8], {
            let mut work = 0;
            while count > 0 && !self.has_given_up() && work < 1 << 24 {
                let padded = &rows[..count.next_multiple_of(LANES)];
                propose(pool, *stream, self.rounds, padded, proposals, uniforms);
                if self.squared.is_some() || !kernel.is_uniform() {
                    pool.distances_at(width, &rows[..count], proposals, distances);
                }
                let trials = izip!(&mut *rejected, padded, &*proposals, &*uniforms, &*distances);
                for (rejected, &i, &point, &u, &distance) in trials {
                    *rejected = u32::from((u >= kernel.weight(distance)) | (point == first + i));
                }
                let left = self.settle(&mut rows[..count], proposals, distances, rejected);
                let cost = count.max(LANES);
                self.debt = (self.debt + cost).saturating_sub((count - left) * self.patience);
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

#[inline(always)]
fn propose(
    pool: &Pool,
    stream: Stream,
    round: u64,
    rows: &[u32],
    proposals: &mut [u32],
    uniforms: &mut [f64],
) {
    let size = pool.size() as u32;
    for (&i, proposal, u) in izip!(rows, &mut *proposals, uniforms) {
        let (a, b) = stream.bits(round << 32 | u64::from(i));
        (*proposal, *u) = (index(a, size), uniform(b));
    }
    if let Some(members) = &pool.members {
        for proposal in &mut proposals[..rows.len()] {
            *proposal = members[*proposal as usize];
        }
    }
}
