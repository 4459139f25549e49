//! Arithmetic along one run of numbers, eight at a time.

use itertools::izip;

pub const LANES: usize = 8;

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

/// The term of one axis in |query - point|² - |query - reference|².
#[inline(always)]
pub fn excess_term(query: f64, point: f64, reference: f64) -> f64 {
    (reference - point) * ((query - point) + (query - reference))
}

/// |query - point|² - |query - reference|². Factored like this, it still tells two points apart
/// from a query so remote that both squares round to the same number, or overflow.
#[inline(always)]
pub fn excess(query: &[f64], point: &[f64], reference: &[f64]) -> f64 {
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
