//! Independent draws for several swarms, each of which gets what it would draw alone.
//!
//! Small swarms make their first rounds of rejection in shared vectors. A proposal depends only on
//! the stream, the row and the round, and these rounds are too few for any swarm to have given up.
//! A swarm that still has a row without a draw then starts over on its own.

use std::ops::Range;

use itertools::{Itertools, izip};

use super::Choice;
use super::draw::rows_an_attempt;
use super::pool::{Pool, Seekers};
use super::rejection::{Attempt, Lanes, Proposer, Scratch, proposal, sure_rounds};
use crate::blocks::{BLOCK, Layout};
use crate::error::Result;
use crate::memory::at_least;
use crate::numerics::math::Kernel;
use crate::numerics::rows::count;
use crate::random::Stream;
use crate::threads::Threads;

/// A larger swarm fills its vectors itself, and is sure of too few rounds.
const SMALL: usize = 64;

/// What was drawn for some rows, and perhaps its squared distance.
type Draws<'a> = (&'a mut [u32], Option<&'a mut [f64]>);

/// `pool` has the alive rows of all swarms.
#[inline(never)]
pub(super) fn draw(
    choice: Choice,
    pool: &Pool,
    seekers: Seekers,
    draws: Draws,
    scratch: &mut Scratch,
) -> Result<()> {
    let layout = choice.context.layout;
    let work = |block: Range<usize>, (drawn, mut squared): Draws, scratch: &mut Scratch| {
        let unfinished = if layout.n <= SMALL {
            first_rounds(choice, pool, seekers, &block, (drawn, squared.as_deref_mut()), scratch)
        } else {
            layout.swarms_in(&block).collect()
        };
        unfinished.into_iter().try_for_each(|swarm| {
            let rows = layout.rows_of(swarm);
            let own = rows.start - block.start..rows.end - block.start;
            let squared = squared.as_deref_mut().map(|squared| &mut squared[own.clone()]);
            draw_alone(choice, swarm, pool, seekers, (&mut drawn[own], squared), scratch)
        })
    };
    debug_assert!(SMALL <= rows_an_attempt(pool));
    let size = layout.n.max(BLOCK / 2);
    choice.context.threads.run_blocks((layout, size), draws, scratch, work, drop)
}

/// Makes the rounds that a block's swarms share, and returns the swarms that need more.
fn first_rounds(
    choice: Choice,
    pool: &Pool,
    seekers: Seekers,
    block: &Range<usize>,
    (drawn, squared): Draws,
    scratch: &mut Scratch,
) -> Vec<usize> {
    let (layout, alive) = (choice.context.layout, &choice.context.input.state.alive);
    let mut first = pool.candidates_before(block.start) as u32;
    let sources = layout.swarms_in(block).map(|swarm| {
        let size = count(&alive[layout.rows_of(swarm)]) as u32;
        first += size;
        (choice.context.draws.stream_of(swarm, choice.role), [first - size, size])
    });
    let sources = sources.collect_vec();
    let proposer = SeveralSwarms {
        layout,
        start: block.start,
        rounds: sure_rounds(layout.n),
        sources: &sources,
    };
    let kernel = Kernel::new(choice.width);
    let mut attempt = Attempt::new(pool, kernel, proposer, block.start, drawn, squared);
    attempt.begin(seekers, scratch);
    attempt.pending.iter().map(|&i| layout.swarm_of(i as usize)).dedup().collect()
}

fn draw_alone(
    choice: Choice,
    swarm: usize,
    pool: &Pool,
    seekers: Seekers,
    (drawn, squared): Draws,
    scratch: &mut Scratch,
) -> Result<()> {
    let rows = choice.context.layout.rows_of(swarm);
    let seekers = seekers.within(&rows);
    pool.within(&rows, &choice.context.input.state.alive, |pool| {
        choice.sampler(swarm, pool, &Threads::SERIAL).draw(seekers, drawn, squared, scratch)
    })?;
    for (i, row) in drawn.iter_mut().enumerate() {
        if seekers.has(i) {
            *row += rows.start as u32;
        }
    }
    Ok(())
}

/// The proposals of a block of whole swarms, which begins at row `start`.
#[derive(Clone, Copy)]
struct SeveralSwarms<'a> {
    layout: Layout,
    start: usize,
    /// The most rounds to make.
    rounds: u64,
    /// For each swarm its stream, its first candidate and the number of its candidates.
    sources: &'a [(Stream, [u32; 2])],
}

impl Proposer for SeveralSwarms<'_> {
    #[inline(always)]
    fn propose(
        self,
        _: &Pool,
        round: u64,
        rows: &[u32],
        (proposals, uniforms): (&mut [u32], &mut [f64]),
        lanes: &mut Lanes,
    ) {
        let layout = self.layout;
        let streams = at_least(&mut lanes.streams, rows.len());
        let own_rows = at_least(&mut lanes.rows, rows.len());
        let candidates = at_least(&mut lanes.candidates, rows.len());
        for (&i, stream, own_row, candidates) in
            izip!(rows, &mut *streams, &mut *own_rows, &mut *candidates)
        {
            // The rows that pad the last vector are stale, and may be any swarm's or none's.
            let place = (i as usize).wrapping_sub(self.start) as u32;
            let swarm = layout.swarm_of(place as usize).min(self.sources.len() - 1);
            (*stream, *candidates) = self.sources[swarm];
            *own_row = place.wrapping_sub((swarm * layout.n) as u32);
        }
        for (&stream, &own_row, &[first, size], candidate, u) in
            izip!(&*streams, &*own_rows, &*candidates, proposals, uniforms)
        {
            let (among_own, uniform) = proposal(stream, round, own_row, size);
            (*candidate, *u) = (first + among_own, uniform);
        }
    }

    #[inline(always)]
    fn patience(self) -> usize {
        self.rounds as usize / 2
    }

    /// If few proposals succeed, most swarms will start over, and more rounds would be wasted.
    #[inline(always)]
    fn gives_up(self, rounds: u64, debt: usize) -> bool {
        let rows = self.sources.len() * self.layout.n;
        rounds >= self.rounds || debt > (rows / 4).max(SMALL)
    }
}
