//! Independent draws for many rows, and the choice among the samplers.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use itertools::{Itertools, izip};

use super::pool::{Pool, Seekers, Table};
use super::rejection::{Attempt, OneSwarm, Scratch, patience};
use super::scan::{self, TileScan};
use super::trials::Drawn;
use crate::blocks::{Layout, block_rows, blocks};
use crate::error::Result;
use crate::numerics::math::Kernel;
use crate::numerics::tiles::Tiles;
use crate::random::Stream;
use crate::raw::claim;
use crate::threads::Threads;

/// Building a tree costs about as much as this many scans of a single row.
pub const SCANS_PER_TREE: usize = 24;
/// Names the stream of the draws by tiles. No round of rejection reaches this counter.
const TILE_STREAM: u64 = 1 << 63;

/// In a table of draws, a row that has none yet.
const UNDRAWN: u32 = u32::MAX;
/// In a table of draws, a row that is too far from every candidate to draw in a tile.
const REMOTE: u32 = u32::MAX - 1;

/// The draws of one role in one step.
pub struct Sampler<'a> {
    pub pool: &'a Pool<'a>,
    pub kernel: Kernel,
    /// Whether the configuration counts the kernel as narrow.
    pub narrow: bool,
    pub stream: Stream,
    /// The stream of the next draws from this pool, if they have the same kernel.
    pub next_stream: Option<Stream>,
    pub threads: &'a Threads<'a>,
}

impl Sampler<'_> {
    /// Draws a point for each seeker, and its squared distance if that is wanted.
    /// A seeker that is the only candidate gets itself. Other rows' entries are left alone.
    pub fn draw(
        &self,
        seekers: Seekers,
        drawn: &mut [u32],
        squared: Option<&mut [f64]>,
        scratch: &mut Scratch,
    ) -> Result<()> {
        let Self { pool, kernel, ref stream, threads, .. } = *self;
        if pool.size() == 1 {
            self.take_the_only_candidate(seekers, drawn, squared);
            return Ok(());
        }
        let (n, patience) = (drawn.len(), patience(pool, self.narrow));
        let proposer = OneSwarm { stream, patience };
        let mut attempts = Vec::new();
        threads.run_blocks(
            (Layout::single(n), rows_an_attempt(pool)),
            (drawn, squared),
            scratch,
            |range, (drawn, squared), scratch| {
                claim(drawn);
                let mut attempt = Attempt::new(pool, kernel, proposer, range.start, drawn, squared);
                attempt.begin(seekers, scratch);
                // An attempt is large and most blocks return none, so it is boxed.
                Ok((!attempt.pending.is_empty()).then(|| Box::new(attempt)))
            },
            |unfinished| attempts.extend(unfinished.map(|attempt| *attempt)),
        )?;
        if attempts.is_empty() {
            Ok(())
        } else {
            self.resume_unfinished(seekers, n, attempts, scratch)
        }
    }

    fn take_the_only_candidate(
        &self,
        seekers: Seekers,
        drawn: &mut [u32],
        mut squared: Option<&mut [f64]>,
    ) {
        let only = self.pool.member(0);
        for i in (0..drawn.len()).filter(|&i| seekers.has(i)) {
            drawn[i] = only;
            if let Some(squared) = &mut squared {
                self.pool.distances(&[i as u32], &[only], &mut squared[i..=i]);
            }
        }
    }

    /// Completes the attempts that their first run left unfinished.
    #[inline(never)]
    fn resume_unfinished(
        &self,
        seekers: Seekers,
        n: usize,
        mut attempts: Vec<Attempt<OneSwarm>>,
        scratch: &mut Scratch,
    ) -> Result<()> {
        while !attempts.iter().all(Attempt::is_over) {
            let resume = |scratch: &mut Scratch, attempt: &mut Attempt<_>| {
                attempt.resume(scratch);
                Ok(())
            };
            self.threads.run(scratch, &mut attempts, resume, drop)?;
        }
        attempts.retain(|attempt| !attempt.pending.is_empty());
        if attempts.is_empty() {
            return Ok(());
        }
        let table = self.finish(seekers, n, &attempts)?;
        self.threads.for_each(attempts, |attempt| {
            attempt.complete(|i| table[i as usize].load(Relaxed));
            Ok(())
        })
    }

    /// Draws for the rows that rejection gave up on, into a table with an entry for every row.
    fn finish(&self, seekers: Seekers, n: usize, attempts: &[Attempt<OneSwarm>]) -> Result<Table> {
        let Self { pool, threads, .. } = *self;
        let count = attempts.iter().map(|attempt| attempt.pending.len()).sum();
        let by_tiles = self.narrow && self.is_worth_a_tree(count);
        let pending_candidates = match seekers {
            Seekers::All => count.saturating_sub(n - pool.size()),
            Seekers::Alive(_) => count,
            Seekers::Dead(_) => 0,
        };
        // If many candidates need a draw, all of them get one in the tiles that they already have.
        let for_all = by_tiles && 3 * pending_candidates > pool.size();
        let table = if for_all { self.draw_for_all_candidates(n)? } else { blank_table(n) };
        let points_marked = |mark: u32| -> Result<Vec<u32>> {
            let parts = threads.map(attempts, |attempt| {
                let rows =
                    attempt.pending.iter().filter(|&&i| table[i as usize].load(Relaxed) == mark);
                Ok(rows.map(|&i| pool.first as u32 + i).collect_vec())
            })?;
            Ok(parts.concat())
        };
        let mut points = points_marked(UNDRAWN)?;
        if by_tiles {
            if !points.is_empty() {
                let rows = Tiles::new(pool.points, pool.width, points, threads)?;
                self.by_tiles(&rows, &[self.stream], &[&table])?;
            }
            points = points_marked(REMOTE)?;
        }
        self.one_by_one(points, &table)?;
        Ok(table)
    }

    fn is_worth_a_tree(&self, rows: usize) -> bool {
        rows > SCANS_PER_TREE && self.pool.size() > SCANS_PER_TREE
    }

    /// One walk can serve two streams. The second one's table is the same as if it had been made
    /// on its own, and is left with the pool.
    fn draw_for_all_candidates(&self, n: usize) -> Result<Table> {
        if let Some(table) = self.pool.take_table(self.stream) {
            return Ok(table);
        }
        let (rows, table) = (self.pool.tiles(self.threads)?, blank_table(n));
        if let Some(next_stream) = self.next_stream {
            let next_table = blank_table(n);
            self.by_tiles(rows, &[self.stream, next_stream], &[&table, &next_table])?;
            self.pool.leave_table(next_stream, next_table);
        } else {
            self.by_tiles(rows, &[self.stream], &[&table])?;
        }
        Ok(table)
    }

    /// Draws for all `rows`, with each stream into the table beside it.
    fn by_tiles(&self, rows: &Tiles, streams: &[Stream], tables: &[&Table]) -> Result<()> {
        let Self { pool, kernel, threads, .. } = *self;
        let candidates = pool.tiles(threads)?;
        let streams = streams.iter().map(|stream| stream.child(TILE_STREAM)).collect_vec();
        threads.for_each(blocks(rows.count(), candidates.walks_a_task()), |tiles| {
            let mut scan = TileScan::new(candidates, kernel);
            let mut drawn = vec![Drawn::default(); streams.len()];
            for tile in tiles {
                scan.draw(rows, tile, &streams, &mut drawn);
                for (table, drawn) in izip!(tables, &drawn) {
                    for (&own, drawn) in izip!(rows.points(tile), drawn) {
                        // A point of a past frame has no entry.
                        if let Some(entry) = table.get((own as usize).wrapping_sub(pool.first)) {
                            entry.store(drawn.unwrap_or(REMOTE), Relaxed);
                        }
                    }
                }
            }
            Ok(())
        })
    }

    fn one_by_one(&self, mut points: Vec<u32>, table: &[AtomicU32]) -> Result<()> {
        let Self { pool, kernel, stream, threads, .. } = *self;
        let tree =
            self.is_worth_a_tree(points.len()).then(|| pool.race_tree(threads)).transpose()?;
        if let Some(tree) = tree {
            // Neighbours search the same part of the tree, which then stays in the cache.
            points.sort_by_cached_key(|&point| tree.rank(point as usize));
        }
        let rows_a_task = ((1 << 26) / (pool.size() * pool.width)).clamp(1, 64);
        threads.for_each(points.chunks(rows_a_task), |points| {
            for &own in points {
                let i = own as usize - pool.first;
                let rng = &mut stream.generator(i as u64);
                let drawn = match tree {
                    Some(tree) => {
                        tree.draw(kernel, pool.point(own), |point| point != own, None, rng)
                    }
                    None => scan::draw_one(pool, kernel, own, pool.others(own), rng),
                };
                table[i].store(drawn.unwrap_or(own), Relaxed);
            }
            Ok(())
        })
    }
}

/// The rows of a swarm that give up on rejection together.
pub(super) fn rows_an_attempt(pool: &Pool) -> usize {
    block_rows(pool.width / 16 + 1).max(64)
}

fn blank_table(n: usize) -> Table {
    (0..n).map(|_| AtomicU32::new(UNDRAWN)).collect()
}
