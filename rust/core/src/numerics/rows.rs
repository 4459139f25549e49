//! Operations on row-major arrays, and on single rows.

use std::borrow::Cow;
use std::ops::Range;

use itertools::izip;

use super::simd::vectorized;

const LANES: usize = 8;

/// Row `i` of an array with rows of length `d`.
#[inline(always)]
pub fn row(values: &[f64], d: usize, i: usize) -> &[f64] {
    &values[i * d..][..d]
}

/// The rows in `range` of an array with rows of length `d`.
#[inline(always)]
pub fn rows<'a>(values: &'a [f64], d: usize, range: &Range<usize>) -> &'a [f64] {
    &values[range.start * d..range.end * d]
}

/// Σ term(columns at k), in eight interleaved partial sums whatever the vector width.
#[inline(always)]
pub fn sum_over<const K: usize>(columns: [&[f64]; K], term: impl Fn([f64; K]) -> f64) -> f64 {
    let len = columns[0].len();
    let whole = len - len % LANES;
    let mut values = [0.0; K];
    let mut sum = -0.0;
    if whole > 0 {
        let mut lanes = [0.0; LANES];
        for chunk in 0..len / LANES {
            let mut parts = [&[0.0; LANES]; K];
            for c in 0..K {
                parts[c] = &columns[c][..len].as_chunks().0[chunk];
            }
            for lane in 0..LANES {
                for c in 0..K {
                    values[c] = parts[c][lane];
                }
                lanes[lane] += term(values);
            }
        }
        sum = fold_lanes(lanes);
    }
    for k in whole..len {
        for c in 0..K {
            values[c] = columns[c][..len][k];
        }
        sum += term(values);
    }
    sum
}

#[inline(always)]
fn fold_lanes(lanes: [f64; LANES]) -> f64 {
    // Seeing the fold, the compiler would shape the loop above after it, two lanes at a time.
    let lanes = std::hint::black_box(lanes);
    ((lanes[0] + lanes[4]) + (lanes[2] + lanes[6]))
        + ((lanes[1] + lanes[5]) + (lanes[3] + lanes[7]))
}

#[inline(always)]
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    sum_over([a, b], |[a, b]| a * b)
}

#[inline(always)]
pub fn squared_distance(a: &[f64], b: &[f64]) -> f64 {
    sum_over([a, b], |[a, b]| (a - b) * (a - b))
}

/// y += factor·x
#[inline(always)]
pub fn add_scaled(y: &mut [f64], factor: f64, x: &[f64]) {
    for (y, x) in izip!(y, x) {
        *y += factor * x;
    }
}

/// y *= factor
#[inline(always)]
pub fn scale(y: &mut [f64], factor: f64) {
    for y in y {
        *y *= factor;
    }
}

/// The largest magnitude, or NaN if there is one. Magnitudes are ordered as their bits are.
#[inline(always)]
pub fn max_abs(values: &[f64]) -> f64 {
    let mut largest = 0;
    for value in values {
        largest = largest.max(value.abs().to_bits());
    }
    f64::from_bits(largest)
}

/// The Euclidean norm, slowly, of values whose squares may overflow or underflow.
#[cold]
pub fn careful_norm(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().fold(0.0, libm::hypot)
}

/// The squared norm of each row.
pub fn squared_norms(values: &[f64], d: usize) -> Vec<f64> {
    let mut norms = vec![0.0; values.len() / d];
    let out = &mut norms[..];
    vectorized!(d, {
        for (out, row) in izip!(out, values.chunks_exact(d)) {
            *out = dot(row, row);
        }
    });
    norms
}

/// The sum of each row.
pub fn row_sums(values: &[f64], d: usize, out: &mut [f64]) {
    vectorized!(d, {
        for (out, row) in izip!(out, values.chunks_exact(d)) {
            *out = sum_over([row], |[value]| value);
        }
    });
}

/// The first row that holds an infinity or a NaN.
pub fn first_non_finite(values: &[f64], d: usize) -> Option<usize> {
    if vectorized!(max_abs(values)).is_finite() {
        return None;
    }
    values.iter().position(|value| !value.is_finite()).map(|k| k / d)
}

pub fn count(marks: &[bool]) -> usize {
    vectorized!({
        let mut count = 0u32;
        for &mark in marks {
            count += u32::from(mark);
        }
        count as usize
    })
}

/// The indices in `range` that pass a test, found without a branch to mispredict.
#[inline(always)]
pub fn select(range: Range<usize>, test: impl Fn(usize) -> bool) -> Vec<u32> {
    let mut chosen = vec![0; range.len()];
    let mut len = 0;
    for i in range {
        chosen[len] = i as u32;
        len += usize::from(test(i));
    }
    chosen.truncate(len);
    chosen
}

/// The maximal ranges of consecutive alive rows.
pub fn alive_runs(alive: &[bool]) -> Vec<Range<usize>> {
    if count(alive) == alive.len() {
        return std::iter::once(0..alive.len()).collect();
    }
    let mut end = 0;
    let runs = alive.chunk_by(bool::eq).filter_map(|run| {
        end += run.len();
        run[0].then_some(end - run.len()..end)
    });
    runs.collect()
}

/// The alive rows alone.
pub fn alive_rows<'a>(values: &'a [f64], d: usize, alive: &[bool]) -> Cow<'a, [f64]> {
    if count(alive) == alive.len() {
        return Cow::Borrowed(values);
    }
    let chosen = select(0..alive.len(), |i| alive[i]);
    let mut kept = vec![0.0; chosen.len() * d];
    gather(values, d, &chosen, &mut kept);
    Cow::Owned(kept)
}

/// All rows, with the first alive row standing in for each dead one.
pub fn mask_dead<'a>(values: &'a [f64], d: usize, alive: &[bool]) -> Cow<'a, [f64]> {
    let mut masked = Cow::Borrowed(values);
    if let Some(first) = alive.iter().position(|&alive| alive) {
        for i in (0..alive.len()).filter(|&i| !alive[i]) {
            masked.to_mut().copy_within(first * d..(first + 1) * d, i * d);
        }
    }
    masked
}

/// Sets the dead rows to zero.
pub fn clear_dead(values: &mut [f64], d: usize, alive: &[bool]) {
    if count(alive) < alive.len() {
        for (row, _) in izip!(values.chunks_exact_mut(d), alive).filter(|(_, alive)| !**alive) {
            row.fill(0.0);
        }
    }
}

/// Copies the chosen rows into `out`.
pub fn gather(values: &[f64], d: usize, chosen: &[u32], out: &mut [f64]) {
    vectorized!(d, {
        for (out, &i) in izip!(out.chunks_exact_mut(d), chosen) {
            out.copy_from_slice(row(values, d, i as usize));
        }
    });
}
