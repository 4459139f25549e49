//! Operations on row-major arrays, and on single rows.

use std::borrow::Cow;
use std::ops::Range;

use itertools::izip;

use super::simd::vectorized;
use crate::raw::prefetch;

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

#[inline(always)]
fn entries_at<const K: usize>(columns: [&[f64]; K], at: usize) -> [f64; K] {
    let mut values = [0.0; K];
    for c in 0..K {
        values[c] = columns[c][at];
    }
    values
}

#[inline(always)]
fn cut<const K: usize>(mut columns: [&[f64]; K], len: usize) -> [&[f64]; K] {
    for column in &mut columns {
        *column = &column[..len];
    }
    columns
}

/// Σ term(columns at k), in eight interleaved partial sums whatever the vector width.
///
/// Like [`update`], it covers the end of a row with one more whole vector, which overlaps the one
/// before. The compiler's own loops spend more time on the end of a short row than on the rest.
#[inline(always)]
pub fn sum_over<const K: usize>(columns: [&[f64]; K], term: impl Fn([f64; K]) -> f64) -> f64 {
    const FRESH: [u64; 2 * LANES] = [0, 0, 0, 0, 0, 0, 0, 0, !0, !0, !0, !0, !0, !0, !0, !0];
    let len = columns[0].len();
    let columns = cut(columns, len);
    if len < LANES {
        let mut sum = -0.0;
        for k in 0..len {
            sum += term(entries_at(columns, k));
        }
        return sum;
    }
    let mut sums = updated_lanes([0.0; LANES], columns, len - LANES, |_, values| term(values));
    for (sum, fresh) in izip!(&mut sums, &FRESH[(len - 1) % LANES + 1..][..LANES]) {
        *sum = f64::from_bits(sum.to_bits() & fresh);
    }
    let mut at = 0;
    while at < len - LANES {
        sums = updated_lanes(sums, columns, at, |sum, values| sum + term(values));
        at += LANES;
    }
    fold_lanes(sums)
}

/// Replaces each y by term(y, columns at its index).
#[inline(always)]
pub fn update<const K: usize>(
    y: &mut [f64],
    columns: [&[f64]; K],
    term: impl Fn(f64, [f64; K]) -> f64,
) {
    let len = y.len();
    let columns = cut(columns, len);
    if len < LANES {
        for (k, y) in y.iter_mut().enumerate() {
            *y = term(*y, entries_at(columns, k));
        }
        return;
    }
    let last = updated_lanes(lanes_at(y, len - LANES), columns, len - LANES, &term);
    let mut at = 0;
    while at < len - LANES {
        let lanes = updated_lanes(lanes_at(y, at), columns, at, &term);
        y[at..at + LANES].copy_from_slice(&lanes);
        // This loop is vector code already. Vectorized again, it would gather and scatter.
        std::hint::black_box(());
        at += LANES;
    }
    y[len - LANES..].copy_from_slice(&last);
}

#[inline(always)]
fn lanes_at(y: &[f64], at: usize) -> [f64; LANES] {
    let mut lanes = [0.0; LANES];
    lanes.copy_from_slice(&y[at..at + LANES]);
    lanes
}

#[inline(always)]
fn updated_lanes<const K: usize>(
    mut lanes: [f64; LANES],
    columns: [&[f64]; K],
    at: usize,
    term: impl Fn(f64, [f64; K]) -> f64,
) -> [f64; LANES] {
    let mut parts = columns;
    for part in &mut parts {
        *part = &part[at..at + LANES];
    }
    for (lane, y) in lanes.iter_mut().enumerate() {
        *y = term(*y, entries_at(parts, lane));
    }
    lanes
}

/// y = x
#[inline(always)]
pub fn assign(y: &mut [f64], x: &[f64]) {
    update(y, [x], |_, [x]| x);
}

/// Asks early for row `rows[k + some]`, as a loop reaches `rows[k]`.
#[inline(always)]
pub fn look_ahead(values: &[f64], d: usize, rows: &[u32], k: usize) {
    // About a hundred cache lines are under way at a time. The CPU finds the rest of a long row itself.
    let ahead = match d {
        0..=8 => 128,
        9..=32 => 24,
        33..=128 => 6,
        _ => 2,
    };
    if k == 0 {
        rows.iter().take(ahead).for_each(|&i| prefetch_row(values, d, i));
    }
    if let Some(&i) = rows.get(k + ahead) {
        prefetch_row(values, d, i);
    }
}

#[inline(always)]
pub fn prefetch_row(values: &[f64], d: usize, i: u32) {
    let (mut at, last) = (i as usize * d, i as usize * d + d.min(256) - 1);
    while at < last && d > 2 {
        prefetch(values, at);
        at += LANES;
    }
    prefetch(values, last);
}

/// The sum of eight partial sums.
#[inline(always)]
pub fn fold_lanes(lanes: [f64; LANES]) -> f64 {
    // Seeing the whole fold, the compiler would shape the loop before it two lanes at a time.
    // Hiding all eight lanes instead would pass them through memory, which stalls.
    let [a, b, c, d, e, f, g, h] = lanes;
    let [a, b, c, d] = std::hint::black_box([a + e, b + f, c + g, d + h]);
    (a + c) + (b + d)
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
    update(y, [x], |y, [x]| y + factor * x);
}

/// y *= factor
#[inline(always)]
pub fn scale(y: &mut [f64], factor: f64) {
    update(y, [], |y, []| y * factor);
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
        let dead = select(0..alive.len(), |i| !alive[i]);
        vectorized!(
            d,
            [1],
            for i in dead {
                values[i as usize * d..][..d].fill(0.0);
            }
        );
    }
}

/// Copies the chosen rows into `out`.
pub fn gather(values: &[f64], d: usize, chosen: &[u32], out: &mut [f64]) {
    vectorized!(d, {
        for (k, (out, &i)) in izip!(out.chunks_exact_mut(d), chosen).enumerate() {
            look_ahead(values, d, chosen, k);
            assign(out, row(values, d, i as usize));
        }
    });
}
