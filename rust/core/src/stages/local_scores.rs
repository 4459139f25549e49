//! Scores under local statistics: each row's means and variances are weighted by a kernel about it.

use itertools::izip;

use super::Context;
use crate::blocks::{BLOCK, blocks};
use crate::config::GasConfig;
use crate::error::Result;
use crate::numerics::kernel_sum::kernel_sums;
use crate::numerics::math::Kernel;
use crate::numerics::rows::{alive_rows, row, rows, select};
use crate::threads::Threads;

/// The scores of all rewards and separations, whose deviations have these `floors`.
pub fn local_scores(
    context: &Context,
    floors: [f64; 2],
    features: &[f64],
    measured: [&[f64]; 2],
) -> Result<[Vec<f64>; 2]> {
    let (layout, alive) = (context.layout, &context.input.state.alive);
    let width = features.len() / layout.rows();
    let [mut rewards, mut separations] = [(); 2].map(|()| vec![0.0; layout.rows()]);
    let arrays = (&mut rewards[..], &mut separations[..]);
    context.threads.each_swarm(layout, arrays, &mut (), |swarm, scores, (), threads| {
        let own = layout.rows_of(swarm);
        let points = (rows(features, width, &own), &alive[own.clone()]);
        let measured = measured.map(|values| &values[own.clone()]);
        score_swarm(context.config, floors, points, measured, scores.into(), threads)
    })?;
    Ok([rewards, separations])
}

fn score_swarm(
    config: &GasConfig,
    floors: [f64; 2],
    (features, alive): (&[f64], &[bool]),
    measured: [&[f64]; 2],
    mut scores: [&mut [f64]; 2],
    threads: &Threads,
) -> Result<()> {
    let n = alive.len();
    let (rows, width) = (select(0..n, |i| alive[i]), features.len() / n);
    let (points, kernel) = (alive_rows(features, width, alive), Kernel::new(config.locality));
    let narrow = config.has_narrow_locality(rows.len());
    // Sums that overflow are taken again in a unit of 2⁵⁴⁴, in which the others might underflow.
    for scale in [1.0, libm::ldexp(1.0, -544)] {
        let mut values = vec![[0.0; 2]; rows.len()];
        threads.for_each(
            izip!(rows.chunks(BLOCK), values.chunks_mut(BLOCK)),
            |(rows, values)| {
                for (&i, values) in izip!(rows, values) {
                    *values = measured.map(|measured| measured[i as usize] * scale);
                }
                Ok(())
            },
        )?;
        let values = (values.as_flattened(), 2);
        let sums = kernel_sums::<true>(kernel, narrow, (&points, width), values, threads)?;
        let [rewards, separations] = scores.each_mut().map(|scores| scores.chunks_mut(BLOCK));
        let tasks = izip!(blocks(n, BLOCK), rewards, separations);
        let overflowed = threads.map(tasks, |(range, rewards, separations)| {
            let before = |row| rows.partition_point(|&i| (i as usize) < row);
            let (own, mut overflowed) = (before(range.start)..before(range.end), false);
            for (c, scores) in [rewards, separations].into_iter().enumerate() {
                for k in own.clone() {
                    let score = &mut scores[rows[k] as usize - range.start];
                    if scale == 1.0 || score.is_nan() {
                        *score = local_score(row(&sums, 5, k), c, floors[c] * scale);
                        overflowed |= score.is_nan();
                    }
                }
            }
            Ok(overflowed)
        })?;
        if !overflowed.contains(&true) {
            break;
        }
    }
    Ok(())
}

/// One row's score in channel `c`, from its kernel sums. NaN if they have overflowed.
fn local_score(sums: &[f64], c: usize, floor: f64) -> f64 {
    // The sums are about the row's own value, whose weight of 1 limits the cancellation.
    let (shift, square) = (sums[c] / sums[4], sums[2 + c] / sums[4]);
    let deviation = libm::hypot((square - shift * shift).max(0.0).sqrt(), floor);
    if square.is_finite() { -shift / deviation.max(f64::MIN_POSITIVE) } else { f64::NAN }
}
