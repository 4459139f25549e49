//! Rejection: propose a uniform candidate, and accept it with its weight as probability.
//!
//! A block's rows propose together, in rounds, so that their cache misses overlap. A row's
//! proposal in a round is a function of the two alone.

use itertools::izip;

use super::pool::Pool;
use crate::numerics::math::Kernel;
use crate::numerics::simd::vectorized;
use crate::random::{Stream, index, uniform};

/// Rounds are padded to a multiple of this, which keeps their loops in vector code.
const LANES: usize = 8;

/// How many proposals cost as much as one draw by a scan or the race. Those get slower as the
/// dimension grows.
pub(super) fn patience(pool: &Pool, narrow: bool) -> usize {
    if narrow {
        return (16 + pool.size() / 16).min(16 << (pool.width / 2).min(20));
    }
    (16 + pool.size() / 8).min(32 << pool.width.min(20))
}

/// One block's proposals. Each success earns it more of them.
pub(super) struct Attempt<'a> {
    /// The block's first row.
    start: usize,
    /// The rows without a draw.
    pub pending: Vec<u32>,
    drawn: &'a mut [u32],
    squared: Option<&'a mut [f64]>,
    round: u64,
    /// The proposals made and not paid for by successes.
    debt: usize,
    /// The proposals that a success pays for.
    patience: usize,
}

impl<'a> Attempt<'a> {
    pub fn new(
        start: usize,
        pending: Vec<u32>,
        drawn: &'a mut [u32],
        squared: Option<&'a mut [f64]>,
        patience: usize,
    ) -> Self {
        Self { start, pending, drawn, squared, round: 0, debt: 0, patience }
    }

    /// Whether every row has its draw, or the block has given up.
    pub fn is_over(&self) -> bool {
        self.pending.is_empty() || self.debt >= 16 * self.patience
    }

    /// Goes on until it is over, or has run for long enough to let an interrupt in.
    pub fn run(mut self, pool: &Pool, kernel: Kernel, stream: Stream) -> Self {
        let capacity = self.pending.len().next_multiple_of(LANES);
        let (mut integers, mut reals) = (vec![0u32; 2 * capacity], vec![0.0; 2 * capacity]);
        let (proposals, rejected) = integers.split_at_mut(capacity);
        let (uniforms, distances) = reals.split_at_mut(capacity);
        let mut work = 0;
        while !self.is_over() && work < 1 << 24 {
            let (len, pending) = (self.pending.len(), &mut self.pending);
            pending.resize(len.next_multiple_of(LANES), 0);
            propose(pool, stream, self.round, pending, proposals, uniforms);
            if self.squared.is_some() || !kernel.is_uniform() {
                pool.distances(&pending[..len], proposals, distances);
            }
            let trials = izip!(&mut *rejected, &*pending, &*proposals, &*uniforms, &*distances);
            let first = pool.first as u32;
            vectorized!(for (rejected, &i, &point, &u, &distance) in trials {
                *rejected = u32::from((u >= kernel.weight(distance)) | (point == first + i));
            });
            pending.truncate(len);
            self.settle(proposals, distances, rejected);
            let (cost, successes) = (len.max(LANES), len - self.pending.len());
            self.debt = (self.debt + cost).saturating_sub(successes * self.patience);
            self.round += 1;
            work += cost * (pool.width + 16);
        }
        // The attempts of all blocks are held at once.
        if capacity > 8 * LANES {
            self.pending.shrink_to_fit();
        }
        self
    }

    /// Gives the pending rows the points that were drawn for them by other means.
    pub fn complete(mut self, pool: &Pool, point_of: impl Fn(u32) -> u32) {
        let points: Vec<_> = self.pending.iter().map(|&i| point_of(i)).collect();
        let mut distances = vec![0.0; points.len()];
        if self.squared.is_some() {
            pool.distances(&self.pending, &points, &mut distances);
        }
        self.settle(&points, &distances, &vec![0; points.len()]);
    }

    /// Notes every proposal, so as not to branch, and keeps the rejected rows pending.
    fn settle(&mut self, proposals: &[u32], distances: &[f64], rejected: &[u32]) {
        let (start, pending, drawn) = (self.start, &mut self.pending[..], &mut *self.drawn);
        if let Some(squared) = &mut self.squared {
            for (&i, &distance) in izip!(&*pending, distances) {
                squared[i as usize - start] = distance;
            }
        }
        let mut left = 0;
        for k in 0..pending.len() {
            let i = pending[k];
            drawn[i as usize - start] = proposals[k];
            pending[left] = i;
            left += rejected[k] as usize;
        }
        self.pending.truncate(left);
    }
}

fn propose(
    pool: &Pool,
    stream: Stream,
    round: u64,
    rows: &[u32],
    proposals: &mut [u32],
    uniforms: &mut [f64],
) {
    let (size, trials) = (pool.size() as u32, izip!(rows, &mut *proposals, uniforms));
    vectorized!(for (&i, proposal, u) in trials {
        let (a, b) = stream.bits(round << 32 | u64::from(i));
        (*proposal, *u) = (index(a, size), uniform(b));
    });
    if let Some(members) = &pool.members {
        for proposal in &mut proposals[..rows.len()] {
            *proposal = members[*proposal as usize];
        }
    }
}
