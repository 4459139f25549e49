//! The candidates for a draw, and their distances and weights.

use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::sync::{Mutex, OnceLock};

use itertools::{Itertools, izip};

use super::race::RaceTree;
use crate::blocks::{block_rows, blocks, take_front};
use crate::error::Result;
use crate::numerics::lanes::{excess, squared_distance};
use crate::numerics::math::Kernel;
use crate::numerics::rows::{all, count, look_ahead, row, select_into};
use crate::numerics::simd::vectorized;
use crate::numerics::tiles::Tiles;
use crate::random::Stream;
use crate::threads::Threads;

/// Rows in a task that only lists the alive ones.
const LISTED_A_TASK: usize = 4096;

/// The rows of the present frame that draw.
#[derive(Clone, Copy)]
pub enum Seekers<'a> {
    All,
    Alive(&'a [bool]),
    Dead(&'a [bool]),
}

impl Seekers<'_> {
    /// Those among some rows, counted from the first of these.
    pub(super) fn within(self, rows: &Range<usize>) -> Self {
        match self {
            Self::All => Self::All,
            Self::Alive(alive) => Self::Alive(&alive[rows.clone()]),
            Self::Dead(alive) => Self::Dead(&alive[rows.clone()]),
        }
    }

    #[inline(always)]
    pub(super) fn has(self, i: usize) -> bool {
        match self {
            Self::All => true,
            Self::Alive(alive) => alive[i],
            Self::Dead(alive) => !alive[i],
        }
    }

    /// Writes the seekers in `range` to the front of `out`, and counts them.
    #[inline]
    pub(super) fn list(self, range: Range<usize>, out: &mut [u32]) -> usize {
        match self {
            Self::Alive(alive) if !all(&alive[range.clone()]) => {
                select_into(out, range, |i| alive[i]).len()
            }
            Self::Dead(alive) => select_into(out, range, |i| !alive[i]).len(),
            _ => {
                izip!(out, range.clone()).for_each(|(out, i)| *out = i as u32);
                range.len()
            }
        }
    }

    fn among(self, range: Range<usize>) -> Vec<u32> {
        let mut rows = vec![0; range.len()];
        let count = self.list(range, &mut rows);
        rows.truncate(count);
        rows
    }
}

/// Turns rows of the swarm that has `rows` into rows of the whole step. Stale entries stay stale.
pub(super) fn renumber(drawn: &mut [u32], rows: &Range<usize>) {
    if rows.start > 0 {
        drawn.iter_mut().for_each(|row| *row = row.wrapping_add(rows.start as u32));
    }
}

/// The point drawn for each row, which any thread may write.
pub(super) type Table = Vec<AtomicU32>;

/// The points that can be drawn. There is at least one.
pub struct Pool<'a> {
    /// The features of all points, candidates or not, `width` numbers each.
    pub points: &'a [f64],
    pub width: usize,
    /// The point of the present frame's row 0.
    pub(super) first: usize,
    /// The candidates, unless all points are.
    pub(super) members: Option<Vec<u32>>,
    size: usize,
    tiles: OnceLock<Tiles>,
    race_tree: OnceLock<RaceTree>,
    /// Draws that were made before they were asked for, and their stream.
    drawn_early: Mutex<Option<(Stream, Table)>>,
}

impl<'a> Pool<'a> {
    /// The alive rows of one frame. Points and rows are then the same.
    pub fn new(points: &'a [f64], width: usize, alive: &[bool]) -> Self {
        Self::over_frames(points, width, std::iter::once((0, alive)))
    }

    /// The alive rows of several frames, each given with its first point, the present one first.
    pub fn over_frames<'f>(
        points: &'a [f64],
        width: usize,
        frames: impl Iterator<Item = (usize, &'f [bool])> + Clone,
    ) -> Self {
        Self::on_threads(points, width, frames, &Threads::SERIAL).expect("nothing interrupts it")
    }

    /// [`Self::over_frames`] on several threads.
    #[inline]
    pub fn on_threads<'f>(
        points: &'a [f64],
        width: usize,
        mut frames: impl Iterator<Item = (usize, &'f [bool])> + Clone,
        threads: &Threads,
    ) -> Result<Self> {
        let size = frames.clone().map(|(_, alive)| count(alive)).sum();
        let mut members = (size * width < points.len()).then(|| vec![0; size]);
        if let Some(mut rest) = members.as_deref_mut() {
            let parts = frames.clone().flat_map(|(first, alive)| {
                izip!((first as u32..).step_by(LISTED_A_TASK), alive.chunks(LISTED_A_TASK))
            });
            let tasks =
                parts.map(|(first, alive)| (first, alive, take_front(&mut rest, count(alive))));
            threads.for_each(tasks, |(first, alive, members)| {
                let rows = Seekers::Alive(alive).among(0..alive.len());
                izip!(members, rows).for_each(|(member, i)| *member = first + i);
                Ok(())
            })?;
        }
        let first = frames.next().map_or(0, |(first, _)| first);
        let (tiles, race_tree, drawn_early) = Default::default();
        Ok(Self { points, width, first, members, size, tiles, race_tree, drawn_early })
    }

    /// Calls `task` with the pool of the swarm that has `rows`. This one is of a single frame, in
    /// which the rows that are `alive` are the candidates.
    pub(super) fn within<T>(
        &self,
        rows: &Range<usize>,
        alive: &[bool],
        task: impl FnOnce(&Pool) -> T,
    ) -> T {
        if rows.len() == alive.len() {
            return task(self);
        }
        let points = &self.points[rows.start * self.width..rows.end * self.width];
        task(&Pool::new(points, self.width, &alive[rows.clone()]))
    }

    /// The number of candidates before point `point`, in a pool of a single frame.
    pub(super) fn candidates_before(&self, point: usize) -> usize {
        let before = |members: &Vec<u32>| members.partition_point(|&i| (i as usize) < point);
        self.members.as_ref().map_or(point, before)
    }

    /// The number of candidates.
    #[inline(always)]
    pub fn size(&self) -> usize {
        self.size
    }

    /// The point of candidate `k`.
    #[inline(always)]
    pub fn member(&self, k: usize) -> u32 {
        self.members.as_ref().map_or(k as u32, |members| members[k])
    }

    #[inline(always)]
    pub fn point(&self, point: u32) -> &'a [f64] {
        row(self.points, self.width, point as usize)
    }

    fn all_members(&self) -> Vec<u32> {
        self.members.clone().unwrap_or_else(|| (0..self.size() as u32).collect())
    }

    pub(super) fn tiles(&self, threads: &Threads) -> Result<&Tiles> {
        built_once(&self.tiles, || Tiles::new(self.points, self.width, self.all_members(), threads))
    }

    pub(super) fn race_tree(&self, threads: &Threads) -> Result<&RaceTree> {
        let build = || RaceTree::new(self.points, self.width, self.all_members(), threads);
        built_once(&self.race_tree, build)
    }

    pub(super) fn leave_table(&self, stream: Stream, table: Table) {
        *self.drawn_early.lock().expect("nothing panics under this lock") = Some((stream, table));
    }

    pub(super) fn take_table(&self, stream: Stream) -> Option<Table> {
        let mut drawn_early = self.drawn_early.lock().expect("nothing panics under this lock");
        drawn_early.take_if(|(used, _)| *used == stream).map(|(_, table)| table)
    }

    /// The candidates other than `own`.
    pub fn others(&self, own: u32) -> impl Iterator<Item = u32> + Clone {
        (0..self.size()).map(|k| self.member(k)).filter(move |&point| point != own)
    }

    /// For some points, how much their squared distances from `own` exceed the least of them.
    pub fn excesses(&self, own: u32, among: impl Iterator<Item = u32> + Clone) -> Vec<f64> {
        let Some(first) = among.clone().next() else { return Vec::new() };
        vectorized!({
            let (query, mut nearest) = (self.point(own), self.point(first));
            for point in among.clone() {
                if excess(query, self.point(point), nearest) < 0.0 {
                    nearest = self.point(point);
                }
            }
            let mut excesses = Vec::new();
            for point in among {
                excesses.push(excess(query, self.point(point), nearest).max(0.0));
            }
            excesses
        })
    }

    /// The weights of some points as seen from `own`, scaled so that the largest is 1.
    pub fn weights(
        &self,
        kernel: Kernel,
        own: u32,
        among: impl Iterator<Item = u32> + Clone,
    ) -> Vec<f64> {
        let mut weights = self.excesses(own, among);
        vectorized!({
            for weight in &mut weights {
                *weight = kernel.weight(*weight);
            }
            weights
        })
    }

    /// Writes each alive row's squared distance to its chosen point.
    pub fn measure(
        &self,
        alive: &[bool],
        chosen: &[u32],
        squared: &mut [f64],
        threads: &Threads,
    ) -> Result<()> {
        let size = block_rows(self.width / 4 + 1);
        threads.for_each(
            izip!(blocks(alive.len(), size), squared.chunks_mut(size)),
            |(range, squared)| {
                let own = Seekers::Alive(alive).among(range.clone());
                let chosen = own.iter().map(|&i| chosen[i as usize]).collect_vec();
                let mut distances = vec![0.0; own.len()];
                self.distances(&own, &chosen, &mut distances);
                izip!(own, distances)
                    .for_each(|(i, distance)| squared[i as usize - range.start] = distance);
                Ok(())
            },
        )
    }

    /// Writes the squared distance from each of `rows` to the point beside it.
    pub(super) fn distances(&self, rows: &[u32], others: &[u32], out: &mut [f64]) {
        let width = self.width;
        vectorized!(width, [2, 4, 6, 8], self.distances_at(width, rows, others, out));
    }

    /// [`Self::distances`] for vector code that knows the pool's width.
    #[inline(always)]
    pub(super) fn distances_at(&self, width: usize, rows: &[u32], others: &[u32], out: &mut [f64]) {
        let Self { points, first, .. } = *self;
        let (own, others, out) =
            (&points[first * width..], &others[..rows.len()], &mut out[..rows.len()]);
        for k in 0..rows.len() {
            look_ahead(points, width, others, k);
            out[k] = squared_distance(
                row(own, width, rows[k] as usize),
                row(points, width, others[k] as usize),
            );
        }
    }
}

fn built_once<T>(cell: &OnceLock<T>, build: impl FnOnce() -> Result<T>) -> Result<&T> {
    if let Some(built) = cell.get() {
        return Ok(built);
    }
    let built = build()?;
    Ok(cell.get_or_init(|| built))
}
