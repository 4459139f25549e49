//! Elementary functions without branches or tables, so that loops over them vectorize.
//! Each is within a few units in the last place.

use std::f64::consts::{FRAC_1_SQRT_2, LOG2_E, TAU};

/// Adding this rounds a number below 2⁵¹ to an integer, which lands in the low bits.
const ROUND: f64 = (3u64 << 51) as f64;
/// ln 2 in two parts. The first is short enough that its multiples are exact.
const LN_2_HIGH: f64 = f64::from_bits(std::f64::consts::LN_2.to_bits() >> 24 << 24);
const LN_2_LOW: f64 = 1.908_214_929_270_587_7e-10 + (0.693_147_180_369_123_8 - LN_2_HIGH);

/// The coefficients signᵏ / (first + k·stride)! of a Taylor series.
const fn taylor<const N: usize>(first: usize, stride: usize, sign: f64) -> [f64; N] {
    let mut terms = [0.0; N];
    let (mut k, mut order, mut factorial, mut numerator) = (0, 0, 1.0, 1.0);
    while k < N {
        while order < first + k * stride {
            order += 1;
            factorial *= order as f64;
        }
        terms[k] = numerator / factorial;
        numerator *= sign;
        k += 1;
    }
    terms
}

/// Horner's rule on pairs of terms, which halves the chain of dependent operations.
#[inline(always)]
fn polynomial<const N: usize>(x: f64, terms: [f64; N]) -> f64 {
    let square = x * x;
    let mut sum = terms[N - 2] + terms[N - 1] * x;
    for k in (0..N / 2 - 1).rev() {
        sum = sum * square + (terms[2 * k] + terms[2 * k + 1] * x);
    }
    sum
}

/// eˣ, taken as 0 below -708 and as infinite above 709, so it is never subnormal.
#[inline(always)]
pub fn exp(x: f64) -> f64 {
    let inner = if x < -708.0 { 0.0 } else { x };
    let shifted = inner * LOG2_E + ROUND;
    let n = shifted - ROUND;
    let r = inner - n * LN_2_HIGH - n * LN_2_LOW;
    let series = 1.0 + (r + r * r * polynomial(r, const { taylor::<12>(2, 1, 1.0) }));
    let value = f64::from_bits(series.to_bits().wrapping_add(shifted.to_bits() << 52));
    let value = if x <= 709.0 { value } else { x + f64::INFINITY };
    if x < -708.0 { 0.0 } else { value }
}

/// The natural logarithm of a positive, normal, finite number.
#[inline(always)]
pub fn ln(x: f64) -> f64 {
    const ODD_RECIPROCALS: [f64; 10] = {
        let (mut terms, mut k) = ([0.0; 10], 0);
        while k < 10 {
            terms[k] = 2.0 / (2 * k + 3) as f64;
            k += 1;
        }
        terms
    };
    // x = 2ⁿ·m with m in [√½, √2), and ln m = 2·artanh(s).
    let bits = x.to_bits().wrapping_add(1f64.to_bits() - FRAC_1_SQRT_2.to_bits());
    let n = f64::from_bits(ROUND.to_bits() | bits >> 52) - (ROUND + 1023.0);
    let m = f64::from_bits((bits & ((1 << 52) - 1)) + FRAC_1_SQRT_2.to_bits());
    let s = (m - 1.0) / (m + 1.0);
    n * std::f64::consts::LN_2 + s * (2.0 + s * s * polynomial(s * s, ODD_RECIPROCALS))
}

/// The sine of an angle of at most π/4.
#[inline(always)]
pub fn small_sine(angle: f64) -> f64 {
    angle * polynomial(angle * angle, const { taylor::<8>(1, 2, -1.0) })
}

/// The sine and cosine of 2π·turns, for |turns| below 2⁴⁹.
#[inline(always)]
pub fn sin_cos_turns(turns: f64) -> (f64, f64) {
    let shifted = 4.0 * turns + ROUND;
    let r = (turns - 0.25 * (shifted - ROUND)) * TAU;
    let sin = small_sine(r);
    let cos = 1.0 - r * r * polynomial(r * r, const { taylor::<8>(2, 2, -1.0) });
    let quadrant = shifted.to_bits();
    let (sin, cos) = if quadrant & 1 == 0 { (sin, cos) } else { (cos, -sin) };
    let sign = quadrant >> 1 << 63;
    (f64::from_bits(sin.to_bits() ^ sign), f64::from_bits(cos.to_bits() ^ sign))
}

/// The Gaussian kernel exp(-distance²/2ε²) of one width ε, which may be infinite.
#[derive(Clone, Copy, Debug)]
pub struct Kernel {
    /// 1/2ε², kept finite so that distance 0 always has weight 1.
    rate: f64,
}

impl Kernel {
    pub fn new(width: f64) -> Self {
        Self { rate: (0.5 / width / width).min(f64::MAX) }
    }

    pub fn is_uniform(self) -> bool {
        self.rate == 0.0
    }

    /// Minus the logarithm of the weight at a squared distance, or at a difference of two.
    #[inline(always)]
    pub fn cost(self, squared: f64) -> f64 {
        if self.is_uniform() { 0.0 } else { squared * self.rate }
    }

    #[inline(always)]
    pub fn weight(self, squared: f64) -> f64 {
        exp(-self.cost(squared))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn grid(low: f64, high: f64) -> impl Iterator<Item = f64> {
        (0..=100_003).map(move |k| low + (high - low) * f64::from(k) / 100_003.0)
    }

    #[test]
    fn exp_matches_libm() {
        for x in grid(-707.9, 708.9).chain(grid(-1.0, 1.0)) {
            assert!((exp(x) / libm::exp(x) - 1.0).abs() < 5e-16, "{x}");
        }
        assert_eq!([exp(f64::NEG_INFINITY), exp(0.0), exp(1e300)], [0.0, 1.0, f64::INFINITY]);
        assert!(exp(f64::NAN).is_nan());
    }

    #[test]
    fn ln_matches_libm() {
        for x in grid(-700.0, 700.0).map(libm::exp).chain(grid(0.5, 2.0)) {
            assert!((ln(x) - libm::log(x)).abs() <= 7e-16 * libm::log(x).abs(), "{x}");
        }
    }

    #[test]
    fn sin_cos_matches_libm() {
        for turns in grid(-0.5, 0.5) {
            let (sin, cos) = sin_cos_turns(turns);
            assert!((sin - libm::sin(TAU * turns)).abs() < 7e-16, "{turns}");
            assert!((cos - libm::cos(TAU * turns)).abs() < 7e-16, "{turns}");
        }
        assert_eq!(sin_cos_turns(1e9 + 0.25).0, 1.0);
    }
}
