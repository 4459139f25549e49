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

/// How many proposals cost as much as a draw by other means. The tree slows with dimension.
pub(super) fn patience(pool: &Pool) -> usize {
    (16 + pool.size() / 8).min(32 << pool.width.min(20))
}

/// Draws for the `pending` rows of the block that starts at row `start`, and returns those it
/// gave up on. Each success earns the block more proposals.
pub(super) fn draw(
    pool: &Pool,
    kernel: Kernel,
    stream: Stream,
    start: usize,
    mut pending: Vec<u32>,
    drawn: &mut [u32],
    mut squared: Option<&mut [f64]>,
) -> Vec<u32> {
    let (patience, capacity) = (patience(pool), pending.len().next_multiple_of(LANES));
    let (mut proposals, mut rejected) = (vec![0u32; capacity], vec![0u32; capacity]);
    let (mut uniforms, mut distances) = (vec![0.0; capacity], vec![0.0; capacity]);
    let most_credit = 16 * patience;
    let (mut round, mut credit) = (0, most_credit);
    while !pending.is_empty() && credit > 0 {
        let len = pending.len();
        pending.resize(len.next_multiple_of(LANES), 0);
        propose(pool, stream, round, &pending, &mut proposals, &mut uniforms);
        if squared.is_some() || !kernel.is_uniform() {
            pool.distances(&pending[..len], &proposals, &mut distances);
        }
        let trials = izip!(&mut rejected, &pending, &proposals, &uniforms, &distances);
        let first = pool.first as u32;
        vectorized!(for (rejected, &i, &point, &u, &distance) in trials {
            *rejected = u32::from((u >= kernel.weight(distance)) | (point == first + i));
        });
        if let Some(squared) = &mut squared {
            for (&i, &distance) in izip!(&pending[..len], &distances) {
                squared[i as usize - start] = distance;
            }
        }
        let mut left = 0;
        for k in 0..len {
            let i = pending[k];
            drawn[i as usize - start] = proposals[k];
            pending[left] = i;
            left += rejected[k] as usize;
        }
        pending.truncate(left);
        credit = (credit + (len - left) * patience).saturating_sub(len.max(LANES)).min(most_credit);
        round += 1;
    }
    pending.shrink_to_fit();
    pending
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
