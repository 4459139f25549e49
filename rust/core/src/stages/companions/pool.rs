//! The candidates for a draw, and the choice among the samplers.

use std::ops::Range;
use std::sync::OnceLock;

use itertools::{Itertools, izip};
use rand::{Rng, RngExt};

use super::rejection::Attempt;
use super::tree::Tree;
use crate::error::Result;
use crate::numerics::lanes::{squared_distance, sum_over};
use crate::numerics::math::Kernel;
use crate::numerics::rows::{count, look_ahead, row, select};
use crate::numerics::simd::vectorized;
use crate::random::Stream;
use crate::raw::claim;
use crate::threads::{Threads, block_rows, blocks};

/// Building the tree costs about as much as this many scans.
pub(super) const SCANS_PER_TREE: usize = 24;

/// The rows of the present frame that draw.
#[derive(Clone, Copy)]
pub enum Seekers<'a> {
    All,
    Alive(&'a [bool]),
    Dead(&'a [bool]),
}

impl Seekers<'_> {
    fn among(self, range: Range<usize>) -> Vec<u32> {
        match self {
            Self::Alive(alive) if count(&alive[range.clone()]) < range.len() => {
                select(range, |i| alive[i])
            }
            Self::Dead(alive) => select(range, |i| !alive[i]),
            _ => (range.start as u32..range.end as u32).collect(),
        }
    }
}

/// The points that can be drawn. There is at least one.
pub struct Pool<'a> {
    /// The features of all points, candidates or not, `width` numbers each.
    pub points: &'a [f64],
    pub width: usize,
    /// The point of the present frame's row 0.
    pub(super) first: usize,
    /// The candidates, unless all points are.
    pub(super) members: Option<Vec<u32>>,
    tree: OnceLock<Tree>,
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
        frames: impl Iterator<Item = (usize, &'f [bool])>,
    ) -> Self {
        let frames = frames.collect_vec();
        let size = frames.iter().map(|(_, alive)| count(alive)).sum();
        let members = (size < points.len() / width).then(|| {
            let mut members = Vec::with_capacity(size);
            for &(first, alive) in &frames {
                members.extend(
                    Seekers::Alive(alive).among(0..alive.len()).iter().map(|i| first as u32 + i),
                );
            }
            members
        });
        Self { points, width, first: frames[0].0, members, tree: OnceLock::new() }
    }

    /// The number of candidates.
    pub fn size(&self) -> usize {
        self.members.as_ref().map_or(self.points.len() / self.width, Vec::len)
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

    pub(super) fn tree(&self, threads: &Threads) -> Result<&Tree> {
        if let Some(tree) = self.tree.get() {
            return Ok(tree);
        }
        let tree = Tree::new(self, threads)?;
        Ok(self.tree.get_or_init(|| tree))
    }

    /// Draws a point for each seeker, and its squared distance if that is wanted.
    /// A seeker that is the only candidate gets itself. Other rows' entries are left alone.
    pub fn draw(
        &self,
        kernel: Kernel,
        stream: Stream,
        seekers: Seekers,
        drawn: &mut [u32],
        mut squared: Option<&mut [f64]>,
        threads: &Threads,
    ) -> Result<()> {
        let size = block_rows(self.width / 16 + 1).max(64);
        let mut distances = squared.as_deref_mut().map(|squared| squared.chunks_mut(size));
        let distances = std::iter::repeat_with(|| distances.as_mut().and_then(Iterator::next));
        let tasks = izip!(blocks(drawn.len(), size), drawn.chunks_mut(size), distances);
        let mut attempts = threads.map(tasks, |(range, drawn, squared)| {
            claim(drawn);
            let attempt = Attempt::new(range.start, seekers.among(range), drawn, squared);
            Ok(attempt.run(self, kernel, stream))
        })?;
        while !attempts.iter().all(|attempt| attempt.is_over(self)) {
            attempts = threads.map(attempts, |attempt| Ok(attempt.run(self, kernel, stream)))?;
        }
        let left = attempts.into_iter().flat_map(|attempt| attempt.pending).collect();
        for (i, point) in self.finish(kernel, stream, left, threads)? {
            drawn[i as usize] = point;
            if let Some(squared) = &mut squared {
                squared[i as usize] =
                    squared_distance(self.point(self.first as u32 + i), self.point(point));
            }
        }
        Ok(())
    }

    /// Draws for the rows that rejection gave up on.
    fn finish(
        &self,
        kernel: Kernel,
        stream: Stream,
        mut left: Vec<u32>,
        threads: &Threads,
    ) -> Result<Vec<(u32, u32)>> {
        let worth_a_tree = left.len() > SCANS_PER_TREE && self.size() > SCANS_PER_TREE;
        let tree = if worth_a_tree { Some(self.tree(threads)?) } else { None };
        if let Some(tree) = tree {
            // Neighbours search the same part of the tree, which then stays in the cache.
            left.sort_by_cached_key(|&i| tree.rank(self.first + i as usize));
        }
        if left.is_empty() {
            return Ok(Vec::new());
        }
        let rows_a_task = ((1 << 26) / (self.size() * self.width)).clamp(1, 64);
        let parts = threads.map(left.chunks(rows_a_task), |rows| {
            let draw = |&i: &u32| {
                let (own, rng) = (self.first as u32 + i, &mut stream.generator(i.into()));
                let point = match tree {
                    Some(tree) => {
                        tree.draw(kernel, self.point(own), |point| point != own, None, rng)
                    }
                    None => self.scan(kernel, own, self.others(own), rng),
                };
                (i, point.unwrap_or(own))
            };
            Ok(rows.iter().map(draw).collect_vec())
        })?;
        Ok(parts.concat())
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

    /// Draws one of some points by weighing them all.
    pub(super) fn scan(
        &self,
        kernel: Kernel,
        own: u32,
        mut among: impl Iterator<Item = u32> + Clone,
        rng: &mut impl Rng,
    ) -> Option<u32> {
        let mut totals = self.weights(kernel, own, among.clone());
        for k in 1..totals.len() {
            totals[k] += totals[k - 1];
        }
        let threshold = rng.random::<f64>() * totals.last()?;
        among.nth(totals.partition_point(|&total| total <= threshold))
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
        let Self { points, width, first, .. } = *self;
        vectorized!(width, [2, 4, 6, 8], {
            for (k, (out, &i, &other)) in izip!(out, rows, others).enumerate() {
                look_ahead(points, width, others, k);
                *out = squared_distance(
                    row(points, width, first + i as usize),
                    row(points, width, other as usize),
                );
            }
        });
    }
}

/// The term of one axis in |query - point|² - |query - reference|².
#[inline(always)]
pub(super) fn excess_term(query: f64, point: f64, reference: f64) -> f64 {
    (reference - point) * ((query - point) + (query - reference))
}

/// |query - point|² - |query - reference|². Factored like this, it still tells two points apart
/// from a query so remote that both squares round to the same number, or overflow.
#[inline(always)]
pub(super) fn excess(query: &[f64], point: &[f64], reference: &[f64]) -> f64 {
    const SHRINK: f64 = 1e-160;
    let excess = sum_over([query, point, reference], |[q, p, r]| excess_term(q, p, r));
    if !excess.is_nan() {
        return excess;
    }
    // Terms overflowed in both directions, and only the sign of their sum matters.
    let terms = izip!(query, point, reference)
        .map(|(q, p, r)| excess_term(q * SHRINK, p * SHRINK, r * SHRINK));
    terms.sum::<f64>() / SHRINK / SHRINK
}
