//! Operations on the rows of row-major arrays.

use std::borrow::Cow;
use std::ops::Range;

use itertools::izip;

use super::lanes::{LANES, assign, dot, sum_over};
use super::simd::vectorized;
use crate::raw::prefetch;

/// So many numbers stay in a core's fastest cache.
const CACHED: usize = 1 << 11;

/// Row `i` of an array with rows of length `d`.
#[inline(always)]
pub fn row(values: &[f64], d: usize, i: usize) -> &[f64] {
    &values[i * d..i * d + d]
}

/// [`row`] for writing.
#[inline(always)]
pub fn row_mut(values: &mut [f64], d: usize, i: usize) -> &mut [f64] {
    &mut values[i * d..i * d + d]
}

/// The rows in `range` of an array with rows of length `d`.
#[inline(always)]
pub fn rows<'a>(values: &'a [f64], d: usize, range: &Range<usize>) -> &'a [f64] {
    &values[range.start * d..range.end * d]
}

/// Prefetches a row that comes later in `rows`, for a loop that has reached `rows[k]`.
#[inline(always)]
pub fn look_ahead(values: &[f64], d: usize, rows: &[u32], k: usize) {
    if values.len() <= CACHED {
        return;
    }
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
    // A short row mostly lies in one cache line.
    while at < last && d > 4 {
        prefetch(values, at);
        at += LANES;
    }
    prefetch(values, last);
}

/// The squared norm of each row.
pub fn squared_norms(values: &[f64], d: usize) -> Vec<f64> {
    let mut norms = vec![0.0; values.len() / d];
    let out = &mut norms[..];
    vectorized!(d, write_squared_norms(values, d, out));
    norms
}

#[inline(always)]
pub fn write_squared_norms(values: &[f64], d: usize, out: &mut [f64]) {
    for (out, row) in izip!(out, values.chunks_exact(d)) {
        *out = dot(row, row);
    }
}

/// The sum of a cheap function's values along each row.
pub fn row_sums(values: &[f64], d: usize, out: &mut [f64], term: impl Fn(f64) -> f64) {
    vectorized!(d, {
        for (out, row) in izip!(out, values.chunks_exact(d)) {
            *out = sum_over([row], |[value]| term(value));
        }
    });
}

/// The first row that holds an infinity or a NaN.
pub fn first_non_finite(values: &[f64], d: usize) -> Option<usize> {
    if vectorized!(all_finite(values)) {
        return None;
    }
    values.iter().position(|value| !value.is_finite()).map(|k| k / d)
}

/// Whether all values are finite.
#[inline(always)]
pub fn all_finite(values: &[f64]) -> bool {
    // Adding 1 to an exponent carries into the sign bit only if the exponent is all ones.
    let mut carries = 0;
    for value in values {
        carries |= value.abs().to_bits() + (1 << 52);
    }
    carries >> 63 == 0
}

/// Whether every mark is set.
#[inline(always)]
pub fn all(marks: &[bool]) -> bool {
    // Four are tested at a time, and the last four cover the rest.
    match marks.last_chunk::<4>() {
        None => marks.iter().all(|&mark| mark),
        Some(_) if marks.len() > 32 => count(marks) == marks.len(),
        Some(last) => {
            *last == [true; 4] && marks.as_chunks::<4>().0.iter().all(|four| *four == [true; 4])
        }
    }
}

pub fn count(marks: &[bool]) -> usize {
    if marks.len() > u8::MAX.into() {
        return count_many(marks);
    }
    // Eight marks are added at a time, each to a byte of its own. The product sums those bytes.
    let (words, rest) = marks.as_chunks::<8>();
    let bytes: u64 = words.iter().map(|word| u64::from_le_bytes(word.map(u8::from))).sum();
    (bytes.wrapping_mul(u64::MAX / 0xFF) >> 56) as usize + rest.iter().filter(|&&mark| mark).count()
}

fn count_many(marks: &[bool]) -> usize {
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
    let len = select_into(&mut chosen, range, test).len();
    chosen.truncate(len);
    chosen
}

/// [`select`] into the front of an array that is as long as the range.
#[inline(always)]
pub fn select_into(out: &mut [u32], range: Range<usize>, test: impl Fn(usize) -> bool) -> &[u32] {
    let mut len = 0;
    for i in range {
        out[len] = i as u32;
        len += usize::from(test(i));
    }
    &out[..len]
}

/// Those of some increasing rows that lie in `range`.
#[inline]
pub fn within<'a>(rows: &'a [u32], range: &Range<usize>) -> &'a [u32] {
    let before = |bound: usize| rows.partition_point(|&i| (i as usize) < bound);
    // A small swarm is one block, and needs no search.
    let start = if range.start == 0 { 0 } else { before(range.start) };
    let all_before = rows.last().is_none_or(|&last| (last as usize) < range.end);
    &rows[start..if all_before { rows.len() } else { before(range.end) }]
}

/// Lists where the maximal runs of alive rows lie, in an array with rows of length `d`.
#[inline]
pub fn alive_spans(alive: &[bool], d: usize, spans: &mut Vec<Range<usize>>) {
    spans.clear();
    if all(alive) {
        return spans.push(0..alive.len() * d);
    }
    let mut end = 0;
    spans.extend(alive.chunk_by(bool::eq).filter_map(|run| {
        end += run.len() * d;
        run[0].then_some(end - run.len() * d..end)
    }));
}

/// The alive rows alone.
#[inline(always)]
pub fn alive_rows<'a>(values: &'a [f64], d: usize, alive: &[bool]) -> Cow<'a, [f64]> {
    if all(alive) { Cow::Borrowed(values) } else { Cow::Owned(copy_alive(values, d, alive)) }
}

fn copy_alive(values: &[f64], d: usize, alive: &[bool]) -> Vec<f64> {
    let chosen = select(0..alive.len(), |i| alive[i]);
    let mut kept = vec![0.0; chosen.len() * d];
    gather(values, d, &chosen, &mut kept);
    kept
}

/// All rows, with the first alive row standing in for each dead one.
pub fn mask_dead<'a>(values: &'a [f64], d: usize, alive: &[bool]) -> Cow<'a, [f64]> {
    let mut masked = Cow::Borrowed(values);
    if let Some(first) = alive.iter().position(|&alive| alive).filter(|_| !all(alive)) {
        for i in (0..alive.len()).filter(|&i| !alive[i]) {
            masked.to_mut().copy_within(first * d..(first + 1) * d, i * d);
        }
    }
    masked
}

/// Sets the dead rows to zero.
#[inline(always)]
pub fn clear_dead(values: &mut [f64], d: usize, alive: &[bool]) {
    if !all(alive) {
        clear_rows(values, d, &select(0..alive.len(), |i| !alive[i]));
    }
}

fn clear_rows(values: &mut [f64], d: usize, chosen: &[u32]) {
    vectorized!(d, [1], {
        for &i in chosen {
            row_mut(values, d, i as usize).fill(0.0);
        }
    });
}

/// Copies the chosen rows into `out`.
pub fn gather(values: &[f64], d: usize, chosen: &[u32], out: &mut [f64]) {
    vectorized!(d, {
        for (k, &i) in chosen.iter().enumerate() {
            look_ahead(values, d, chosen, k);
            assign(row_mut(out, d, k), row(values, d, i as usize));
        }
    });
}

/// Appends the chosen rows of `values` to `out`.
pub fn append_rows<T: Copy>(out: &mut Vec<T>, values: &[T], d: usize, chosen: &[u32]) {
    match d {
        1 => out.extend(chosen.iter().map(|&i| values[i as usize])),
        2 => out.extend(chosen.iter().flat_map(|&i| values.as_chunks::<2>().0[i as usize])),
        _ => {
            out.reserve(chosen.len() * d);
            chosen.iter().for_each(|&i| out.extend_from_slice(&values[i as usize * d..][..d]));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn all_sees_a_gap_at_any_place() {
        for len in 0..70 {
            assert!(all(&vec![true; len]));
            for gap in 0..len {
                assert!(!all(&Vec::from_iter((0..len).map(|i| i != gap))), "{gap} of {len}");
            }
        }
    }

    #[test]
    fn within_agrees_with_a_filter() {
        let rows = [0, 2, 3, 7];
        for (start, end) in (0..10).flat_map(|end| (0..=end).map(move |start| (start, end))) {
            let inside = rows.into_iter().filter(|&i| (start..end).contains(&(i as usize)));
            assert_eq!(within(&rows, &(start..end)), Vec::from_iter(inside));
        }
    }
}
