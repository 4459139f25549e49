//! The Gaussian sum over all pairs of rows, for local statistics and the viscous force.

use itertools::izip;

use super::math::Kernel;
use super::simd::vectorized;
use crate::error::Result;
use crate::threads::Threads;

/// Target rows that are summed side by side, one to a vector lane.
const TILE: usize = 32;
type Lanes = [f64; TILE];

/// For each row i, with k = kernel(|pointᵢ - pointⱼ|²) and δ = valueⱼ - valueᵢ, the sums over j of
/// k, of k·δ for each column, and with `SQUARES` of k·δ² for each column, in this order.
///
/// Summing differences keeps the result accurate when points or values share a large offset.
pub fn kernel_sums<const SQUARES: bool>(
    kernel: Kernel,
    (points, p): (&[f64], usize),
    (values, q): (&[f64], usize),
    threads: &Threads,
) -> Result<Vec<f64>> {
    let width = 1 + q + if SQUARES { q } else { 0 };
    let mut sums = vec![0.0; points.len() / p * width];
    let tiles =
        izip!(points.chunks(TILE * p), values.chunks(TILE * q), sums.chunks_mut(TILE * width));
    threads.for_each(tiles, |(own_points, own_values, out)| {
        let (own_points, own_values) = (transpose(own_points, p), transpose(own_values, q));
        let mut columns = vec![[0.0; TILE]; width];
        let sums = &mut columns[..];
        vectorized!({
            for (point, value) in izip!(points.chunks_exact(p), values.chunks_exact(q)) {
                let weights = weights(kernel, &own_points, point);
                accumulate::<SQUARES>(&weights, &own_values, value, sums);
            }
        });
        for (lane, out) in out.chunks_exact_mut(width).enumerate() {
            for (out, column) in izip!(out, &columns) {
                *out = column[lane];
            }
        }
        Ok(())
    })?;
    Ok(sums)
}

fn transpose(rows: &[f64], d: usize) -> Vec<Lanes> {
    let column = |k| std::array::from_fn(|lane| *rows.get(lane * d + k).unwrap_or(&rows[k]));
    (0..d).map(column).collect()
}

#[inline(always)]
fn weights(kernel: Kernel, targets: &[Lanes], source: &[f64]) -> Lanes {
    let mut weights = [0.0; TILE];
    for (targets, source) in izip!(targets, source) {
        for (squared, target) in izip!(&mut weights, targets) {
            *squared += (target - source) * (target - source);
        }
    }
    for weight in &mut weights {
        *weight = kernel.weight(*weight);
    }
    weights
}

#[inline(always)]
fn accumulate<const SQUARES: bool>(
    weights: &Lanes,
    targets: &[Lanes],
    source: &[f64],
    sums: &mut [Lanes],
) {
    for (total, weight) in izip!(&mut sums[0], weights) {
        *total += weight;
    }
    let (firsts, seconds) = sums[1..].split_at_mut(source.len());
    for (column, (targets, source, first)) in izip!(targets, source, firsts).enumerate() {
        for lane in 0..TILE {
            let difference = source - targets[lane];
            first[lane] += weights[lane] * difference;
            if SQUARES {
                seconds[column][lane] += weights[lane] * difference * difference;
            }
        }
    }
}
