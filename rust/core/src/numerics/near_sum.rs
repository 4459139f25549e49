//! The sums of [`super::kernel_sum`] under a narrow kernel, from the near pairs alone.
//!
//! Each tile of neighbouring rows walks through the tree and adds up its own sums. It passes by a
//! node if all the node's terms together are below half a unit in the last place of every sum so
//! far, so that adding them would round back to the same sums.

use std::sync::atomic::Ordering::Relaxed;

use itertools::{Itertools, izip};
use pulp::{Simd, WithSimd};

use super::column::{Column, LEAF, Vector};
use super::math::{Kernel, greater, lesser};
use super::simd;
use super::tiles::{Columns, Tiles, Visitor, squared_distances};
use crate::blocks::{BLOCK, blocks};
use crate::error::Result;
use crate::raw::as_atomic;
use crate::threads::Threads;

/// A term below this share of a sum cannot change it.
const NEGLIGIBLE: f64 = 0.25 * f64::EPSILON;
/// So many tiles are tried first, to learn how much a walk passes by.
const PROBES: usize = 4;

/// The sums, or `None` if walks would visit over half of the tiles. Taking each pair once for both
/// of its rows is then quicker.
pub fn near_sums<const MOMENTS: bool>(
    kernel: Kernel,
    (points, p): (&[f64], usize),
    (values, q): (&[f64], usize),
    threads: &Threads,
) -> Result<Option<Vec<f64>>> {
    let n = points.len() / p;
    let tiles = &Tiles::new(points, p, (0..n as u32).collect(), threads)?;
    let mut largest_factors = ranges(values, q, threads)?;
    if MOMENTS {
        let squares = largest_factors.iter().map(|range| range * range).collect_vec();
        largest_factors.extend(squares);
        largest_factors.push(1.0);
    }
    let values = &Columns::new(values, q, &tiles.tree.points, threads)?;
    let walk = |tile: usize| {
        let largest_factors = &largest_factors[..];
        simd::run(Job::<MOMENTS> { kernel, tiles, values, q, largest_factors, tile })
    };

    let probes = (0..PROBES).map(|k| (2 * k + 1) * tiles.count() / (2 * PROBES));
    let visits: usize = threads.map(probes, |tile| Ok(walk(tile).visits))?.iter().sum();
    if 2 * visits > PROBES * tiles.count() {
        return Ok(None);
    }
    let size = tiles.walks_a_task();
    let parts = threads.map(blocks(tiles.count(), size), |range| {
        Ok(range.flat_map(|tile| walk(tile).sums).collect_vec())
    })?;

    // The sums go back from the order of the tiles to that of the rows.
    let mut places = vec![0; n];
    let place_of = as_atomic(&mut places);
    threads.for_each(blocks(n, BLOCK), |range| {
        range.for_each(|k| place_of[tiles.tree.points[k] as usize].store(k as u32, Relaxed));
        Ok(())
    })?;
    let width = largest_factors.len();
    let mut sums = vec![0.0; n * width];
    threads.for_each(
        izip!(places.chunks(BLOCK), sums.chunks_mut(BLOCK * width)),
        |(places, sums)| {
            for (&place, row) in izip!(places, sums.chunks_exact_mut(width)) {
                let (tile, lane) = (place as usize / LEAF, place as usize % LEAF);
                let columns = &parts[tile / size][tile % size * width..][..width];
                izip!(row, columns).for_each(|(sum, column)| *sum = column[lane]);
            }
            Ok(())
        },
    )?;
    Ok(Some(sums))
}

/// The largest difference between two values of each column.
fn ranges(values: &[f64], q: usize, threads: &Threads) -> Result<Vec<f64>> {
    let parts = threads.map(values.chunks(16 * BLOCK * q), |values| Ok(extremes(values, q)))?;
    let extremes = extremes(&parts.concat(), q);
    Ok(izip!(&extremes[..q], &extremes[q..]).map(|(low, high)| high - low).collect())
}

/// A row with the least value of each column, and a row with the greatest.
fn extremes(values: &[f64], q: usize) -> Vec<f64> {
    let column = |c: usize| values[c..].iter().step_by(q).copied();
    let least = (0..q).map(|c| column(c).fold(f64::INFINITY, lesser));
    least.chain((0..q).map(|c| column(c).fold(f64::NEG_INFINITY, greater))).collect()
}

/// One tile's walk.
#[derive(Clone, Copy)]
struct Job<'a, const MOMENTS: bool> {
    kernel: Kernel,
    tiles: &'a Tiles,
    values: &'a Columns,
    q: usize,
    /// For each sum, the most that a weight can be multiplied by in a term.
    largest_factors: &'a [f64],
    tile: usize,
}

struct Walked {
    sums: Vec<Column>,
    visits: usize,
}

impl<const MOMENTS: bool> WithSimd for Job<'_, MOMENTS> {
    type Output = Walked;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Walked {
        let from = self.tiles.columns.tile(self.tile, self.tiles.tree.width);
        let walked = Walked { sums: vec![Column::ZERO; self.largest_factors.len()], visits: 0 };
        let mut adder = Adder { job: self, simd, from, walked };
        self.tiles.walk(simd, from, &mut adder);
        adder.walked
    }
}

struct Adder<'a, S, const MOMENTS: bool> {
    job: Job<'a, MOMENTS>,
    simd: S,
    from: &'a [Column],
    walked: Walked,
}

impl<S: Simd, const MOMENTS: bool> Visitor<S> for Adder<'_, S, MOMENTS> {
    /// Weights below the least ceiling have underflowed, and count as 0.
    #[inline(always)]
    fn ceiling(&self, points: usize, gaps: Vector<S>) -> Vector<S> {
        (self.job.kernel.ceilings(gaps) - f64::MIN_POSITIVE) * points as f64
    }

    #[inline(always)]
    fn passable(&self) -> Vector<S> {
        let mut passable = Vector::splat(self.simd, f64::INFINITY);
        for (sum, &factor) in izip!(&self.walked.sums, self.job.largest_factors) {
            if factor > 0.0 {
                // A sum that has overflowed is past changing, but must not bring a NaN in here.
                let size = sum.load(self.simd).map(|sum| lesser(sum.abs(), f64::MAX));
                passable = passable.min(size * (NEGLIGIBLE / factor));
            }
        }
        passable
    }

    #[inline(always)]
    fn pass_by(&mut self, _: usize, _: Column) {}

    #[inline(always)]
    fn visit(&mut self, tile: usize) {
        let (Job { kernel, tiles, values, q, .. }, simd) = (self.job, self.simd);
        let mut weights = [Column::ZERO; LEAF];
        squared_distances(simd, self.from, tiles.columns.tile(tile, self.from.len()), &mut weights);
        let weights = &mut weights[..tiles.points(tile).len()];
        for weights in &mut *weights {
            kernel.weigh(&mut weights.0);
        }
        let sums = &mut self.walked.sums[..];
        let columns = izip!(values.tile(self.job.tile, q), values.tile(tile, q));
        for (c, (own, others)) in columns.enumerate() {
            let [mut first, mut second] = [Vector::splat(simd, 0.0); 2];
            for (weight, &other) in izip!(&*weights, &others.0) {
                let difference = Vector::splat(simd, other) - *own;
                let term = difference * *weight;
                first = first + term;
                second = term.mul_add(difference, second);
            }
            sums[c] = (first + sums[c]).column;
            if MOMENTS {
                sums[q + c] = (second + sums[q + c]).column;
            }
        }
        if MOMENTS {
            let mut total = Vector::splat(simd, 0.0);
            for &weight in &*weights {
                total = total + weight;
            }
            sums[2 * q] = (total + sums[2 * q]).column;
        }
        self.walked.visits += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numerics::kernel_sum::kernel_sums;
    use crate::random::{Role, Stream};

    #[test]
    fn walks_give_the_sums_of_all_pairs_and_leave_wide_kernels_to_them() {
        let mut numbers = vec![0.0; 3 * 1001];
        Stream::new(1, 0, Role::Start).uniforms(0, &mut numbers);
        let (points, values) = numbers.split_at(2 * 1001);
        let (points, values, threads) = ((points, 2), (values, 1), &Threads::SERIAL);
        let near = |width| near_sums::<true>(Kernel::new(width), points, values, threads).unwrap();
        let all = kernel_sums::<true>(Kernel::new(0.01), false, points, values, threads).unwrap();
        for (near, all) in izip!(near(0.01).unwrap().chunks(3), all.chunks(3)) {
            assert!((near[0] - all[0]).abs() < 1e-14);
            assert!(
                (near[1] / all[1] - 1.0).abs() < 1e-13 && (near[2] / all[2] - 1.0).abs() < 1e-13
            );
        }
        assert!(near(0.2).is_none());
    }
}
