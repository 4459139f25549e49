//! Means and deviations, taken block by block in two passes and merged in block order.

use itertools::izip;

use super::lanes::{add_scaled, assign, max_abs, squared_distance, sum_over, update};
use super::simd::vectorized;
use crate::memory::at_least;

/// Values are scaled by this, so that no difference of two overflows.
const UNIT: f64 = 0.125;

/// The mean and population deviation of some numbers.
///
/// The mean is kept as an offset from one of the numbers, so a large common part costs no
/// accuracy, and equal numbers have no deviation at all.
#[derive(Clone, Copy, Debug, Default)]
pub struct Moments {
    count: f64,
    origin: f64,
    offset: f64,
    deviation: f64,
}

impl Moments {
    #[inline(always)]
    pub fn of(values: &[f64]) -> Self {
        let Some(first) = values.first() else {
            return Self::default();
        };
        let (count, origin) = (values.len() as f64, first * UNIT);
        let share = 1.0 / count;
        let offset = sum_over([values], |[y]| (y * UNIT - origin) * share);
        let size = (max_abs(values) * UNIT).max(f64::MIN_POSITIVE);
        let inverse = 1.0 / size;
        let squares = sum_over([values], |[y]| {
            let deviation = (y * UNIT - origin - offset) * inverse;
            deviation * deviation
        });
        Self { count, origin, offset, deviation: size * (squares * share).sqrt() }
    }

    pub fn merge(self, other: Self) -> Self {
        if self.count == 0.0 || other.count == 0.0 {
            return if other.count == 0.0 { self } else { other };
        }
        let count = self.count + other.count;
        let (own, share) = (self.count / count, other.count / count);
        let gap = (other.origin - self.origin) + (other.offset - self.offset);
        let size = max_abs(&[self.deviation, other.deviation, gap, f64::MIN_POSITIVE]);
        let [a, b, c] = [self.deviation / size, other.deviation / size, gap / size];
        let deviation = size * (own * a * a + share * b * b + own * share * c * c).sqrt();
        Self { count, origin: self.origin, offset: self.offset + share * gap, deviation }
    }

    /// The moments of the numbers with their signs changed.
    pub fn negated(self) -> Self {
        Self { origin: -self.origin, offset: -self.offset, ..self }
    }

    pub fn mean(&self) -> f64 {
        (self.origin + self.offset) / UNIT
    }

    /// Writes (y - mean) / √(variance + floor²) for each value y.
    #[inline(always)]
    pub fn standardize(&self, floor: f64, values: &[f64], scores: &mut [f64]) {
        let Self { origin, offset, deviation, .. } = *self;
        let inverse = 1.0 / libm::hypot(deviation, floor * UNIT).max(f64::MIN_POSITIVE);
        update(scores, [values], |_, [y]| (y * UNIT - origin - offset) * inverse);
    }
}

/// The mean of some points, and the sum of their squared distances from it.
#[derive(Clone, Debug, Default)]
pub struct Scatter {
    pub count: usize,
    pub mean: Vec<f64>,
    pub squares: f64,
}

impl Scatter {
    /// `buffer` is a working array.
    pub fn of(points: &[f64], d: usize, buffer: &mut Vec<f64>) -> Self {
        let mut scatter = Self::default();
        let out = &mut scatter;
        vectorized!(d, [1, 2, 3], out.take(points, d, buffer));
        scatter
    }

    /// [`Self::of`] in place.
    #[inline(always)]
    pub fn take(&mut self, points: &[f64], d: usize, buffer: &mut Vec<f64>) {
        let count = points.len() / d;
        let share = 1.0 / count.max(1) as f64;
        // Short rows are taken several at a time, to fill the vectors.
        let group = (64 / d).next_power_of_two().min(count.next_power_of_two());
        let buffer = at_least(buffer, 2 * group * d);
        update(buffer, [], |_, []| 0.0);
        let (mean, squares) = buffer.split_at_mut(group * d);
        for part in points.chunks(group * d) {
            add_scaled(&mut mean[..part.len()], share, part);
        }
        // The rows of the group are added in halves, and each then gets the sum.
        let mut len = group * d;
        while len > d {
            len /= 2;
            let (low, high) = mean.split_at_mut(len);
            add_scaled(low, 1.0, high);
        }
        let (first, copies) = mean.split_at_mut(d);
        copies.chunks_exact_mut(d).for_each(|copy| assign(copy, &first[..d]));
        for part in points.chunks(group * d) {
            update(&mut squares[..part.len()], [part, mean], |sum, [x, centre]| {
                sum + (x - centre) * (x - centre)
            });
        }
        self.count = count;
        self.squares = sum_over([squares], |[square]| square);
        self.mean.resize(d, 0.0);
        assign(&mut self.mean[..d], &mean[..d]);
    }

    pub fn merge(mut self, other: Self) -> Self {
        if self.count == 0 || other.count == 0 {
            return if other.count == 0 { self } else { other };
        }
        let share = other.count as f64 / (self.count + other.count) as f64;
        let gap = squared_distance(&self.mean, &other.mean);
        self.squares += other.squares + gap * share * self.count as f64;
        self.count += other.count;
        for (mean, other) in izip!(&mut self.mean, &other.mean) {
            *mean += share * (other - *mean);
        }
        self
    }
}
