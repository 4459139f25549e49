//! The Gaussian sum over all pairs of rows, for local statistics and the viscous force.
//!
//! Rows are cut into tiles. A meeting of two tiles works out each weight once and adds to the sums
//! of both. Meetings follow the rounds of a tournament, in which no tile plays twice at once, so
//! every sum is added up in the same order on any number of threads.

use std::sync::Mutex;

use itertools::izip;

use super::lanes::{LANES, fold_lanes};
use super::math::Kernel;
use super::near_sum::near_sums;
use super::simd::vectorized;
use crate::error::Result;
use crate::threads::Threads;

type Lanes = [f64; LANES];

/// Consecutive rows, stored by columns and padded to whole vectors.
struct Tile {
    rows: usize,
    /// Vectors in a column.
    len: usize,
    /// The coordinates, and then the values.
    columns: Vec<Lanes>,
    sums: Vec<Lanes>,
}

/// The numbers of coordinates and of values in a row.
#[derive(Clone, Copy)]
struct Shape {
    p: usize,
    q: usize,
}

/// For each row i, with k = kernel(|pointᵢ - pointⱼ|²) and δ = valueⱼ - valueᵢ, the sums over j of
/// k·δ for each column. With `MOMENTS`, those of k·δ² for each column and of k follow.
///
/// Summing differences keeps the result accurate when points or values share a large offset.
/// Under a `narrow` kernel, pairs that cannot change the sums may be skipped.
pub fn kernel_sums<const MOMENTS: bool>(
    kernel: Kernel,
    narrow: bool,
    (points, p): (&[f64], usize),
    (values, q): (&[f64], usize),
    threads: &Threads,
) -> Result<Vec<f64>> {
    let (n, width) = (points.len() / p, if MOMENTS { 2 * q + 1 } else { q });
    if narrow && let Some(sums) = near_sums::<MOMENTS>(kernel, (points, p), (values, q), threads)? {
        return Ok(sums);
    }
    let size = (n / 8).min(4096 / (p + q + width)).clamp(32, 256).next_multiple_of(LANES);
    let tiles = izip!(points.chunks(size * p), values.chunks(size * q)).map(|(points, values)| {
        let (rows, columns) =
            (points.len() / p, [transpose(points, p), transpose(values, q)].concat());
        let len = rows.div_ceil(LANES);
        Mutex::new(Tile { rows, len, columns, sums: vec![[0.0; LANES]; len * width] })
    });
    let tiles: Vec<_> = tiles.collect();
    let lock = |k: usize| tiles[k].lock().expect("a tile plays once a round");
    for round in 0..tiles.len() {
        let meetings = (0..tiles.len()).map(|a| (a, (round + tiles.len() - a) % tiles.len()));
        threads.for_each(meetings.filter(|(a, b)| a <= b), |(a, b)| {
            let (mut targets, mut sources) = (lock(a), (a != b).then(|| lock(b)));
            meet::<MOMENTS>(kernel, Shape { p, q }, &mut targets, sources.as_deref_mut());
            Ok(())
        })?;
    }
    let mut sums = Vec::with_capacity(n * width);
    for tile in (0..tiles.len()).map(lock) {
        for i in 0..tile.rows {
            sums.extend(
                (0..width).map(|column| tile.sums[column * tile.len + i / LANES][i % LANES]),
            );
        }
    }
    Ok(sums)
}

/// The columns of some rows. The padding repeats the first row.
fn transpose(rows: &[f64], d: usize) -> Vec<Lanes> {
    let len = (rows.len() / d).div_ceil(LANES);
    let entry = |k: usize, i: usize| *rows.get(i * d + k).unwrap_or(&rows[k]);
    (0..d * len)
        .map(|at| std::array::from_fn(|lane| entry(at / len, at % len * LANES + lane)))
        .collect()
}

/// Adds the pairs of two tiles to the sums of both, or those within one tile to its own.
/// Of two tiles, `targets` is the earlier and has no padding.
fn meet<const MOMENTS: bool>(
    kernel: Kernel,
    Shape { p, q }: Shape,
    targets: &mut Tile,
    mut sources: Option<&mut Tile>,
) {
    let len = targets.len;
    let (mut weights, mut source, mut mirrored) =
        (vec![[0.0; LANES]; len], vec![0.0; p + q], vec![[0.0; LANES]; targets.sums.len() / len]);
    vectorized!(for j in 0..sources.as_deref().unwrap_or(targets).rows {
        let tile = sources.as_deref().unwrap_or(targets);
        for (k, entry) in source.iter_mut().enumerate() {
            *entry = tile.columns[k * tile.len + j / LANES][j % LANES];
        }

        let (points, values) = targets.columns.split_at(p * len);
        weigh(kernel, points, &source[..p], &mut weights);
        accumulate::<MOMENTS>(&weights, values, &source[p..], &mut targets.sums, &mut mirrored);
        if let Some(tile) = &mut sources {
            for (k, &lanes) in mirrored.iter().enumerate() {
                // The source sees each difference with the other sign.
                let sign = if k < q { -1.0 } else { 1.0 };
                tile.sums[k * tile.len + j / LANES][j % LANES] += sign * fold_lanes(lanes);
            }
        }
    });
}

#[inline(always)]
fn weigh(kernel: Kernel, targets: &[Lanes], source: &[f64], weights: &mut [Lanes]) {
    let (targets, weights) = (targets.as_flattened(), weights.as_flattened_mut());
    let len = weights.len();
    let axis = |k: usize| &targets[k * len..][..len];
    let add_square = |sum: f64, difference: f64| difference.mul_add(difference, sum);
    // The axes go three to a pass over the tile, and the last pass takes the exponential too.
    let (singles, triples) = source.as_rchunks::<3>();
    weights.fill(0.0);
    for (k, &a) in singles.iter().enumerate() {
        for (sum, x) in izip!(&mut *weights, axis(k)) {
            *sum = add_square(*sum, x - a);
        }
    }
    for (k, &[a, b, c]) in izip!((singles.len()..).step_by(3), triples) {
        let rows = izip!(&mut *weights, axis(k), axis(k + 1), axis(k + 2));
        let add = |sum, x: f64, y: f64, z: f64| {
            add_square(add_square(add_square(sum, x - a), y - b), z - c)
        };
        if k + 3 == source.len() {
            for (sum, &x, &y, &z) in rows {
                *sum = kernel.weight_with::<true>(add(*sum, x, y, z));
            }
            return;
        }
        for (sum, &x, &y, &z) in rows {
            *sum = add(*sum, x, y, z);
        }
    }
    for weight in weights {
        *weight = kernel.weight_with::<true>(*weight);
    }
}

/// Adds one source's terms to the targets' sums, and writes their totals to `mirrored`.
#[inline(always)]
fn accumulate<const MOMENTS: bool>(
    weights: &[Lanes],
    targets: &[Lanes],
    source: &[f64],
    sums: &mut [Lanes],
    mirrored: &mut [Lanes],
) {
    let (len, q) = (weights.len(), source.len());
    let (firsts, rest) = sums.split_at_mut(q * len);
    for (column, &value) in source.iter().enumerate() {
        let (targets, firsts) =
            (&targets[column * len..][..len], &mut firsts[column * len..][..len]);
        let seconds = if MOMENTS { &mut rest[column * len..][..len] } else { &mut [] };
        let (mut first, mut second) = ([0.0; LANES], [0.0; LANES]);
        for k in 0..len {
            let differences = lanewise([value; LANES], targets[k], |a, b| a - b);
            let terms = lanewise(weights[k], differences, |a, b| a * b);
            add_to_both(terms, &mut firsts[k], &mut first);
            if MOMENTS {
                add_to_both(
                    lanewise(terms, differences, |a, b| a * b),
                    &mut seconds[k],
                    &mut second,
                );
            }
        }
        mirrored[column] = first;
        if MOMENTS {
            mirrored[q + column] = second;
        }
    }
    if MOMENTS {
        let mut total = [0.0; LANES];
        for (&weights, sum) in izip!(weights, &mut rest[q * len..]) {
            add_to_both(weights, sum, &mut total);
        }
        mirrored[2 * q] = total;
    }
}

#[inline(always)]
fn add_to_both(terms: Lanes, one: &mut Lanes, other: &mut Lanes) {
    *one = lanewise(*one, terms, |a, b| a + b);
    *other = lanewise(*other, terms, |a, b| a + b);
}

#[inline(always)]
fn lanewise(mut a: Lanes, b: Lanes, operation: impl Fn(f64, f64) -> f64) -> Lanes {
    for lane in 0..LANES {
        a[lane] = operation(a[lane], b[lane]);
    }
    a
}
