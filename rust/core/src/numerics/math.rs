//! Elementary functions without branches or tables, so that loops over them vectorize.
//! Each is within a few units in the last place.

use std::f64::consts::{FRAC_1_SQRT_2, LOG2_E, TAU};

use pulp::Simd;

use super::column::Vector;

/// Adding this rounds a number below 2⁵¹ to an integer, which lands in the low bits.
const ROUND: f64 = (3u64 << 51) as f64;
/// ln 2 in two parts. The first is short enough that its multiples are exact.
const LN_2_HIGH: f64 = f64::from_bits(std::f64::consts::LN_2.to_bits() >> 24 << 24);
const LN_2_LOW: f64 = 1.908_214_929_270_587_7e-10 + (0.693_147_180_369_123_8 - LN_2_HIGH);

// Chebyshev fits, lowest power first.
/// (2ʳ - 1)/r on |r| ≤ ½.
#[allow(clippy::approx_constant)]
const EXP2: [f64; 11] = [
    0.6931471805599453,
    0.24022650695910097,
    0.0555041086648216,
    0.009618129107606888,
    0.0013333558146416936,
    0.0001540353044173605,
    1.525273382983612e-05,
    1.321544258792169e-06,
    1.0178062445845774e-07,
    7.072585949269223e-09,
    4.4549605981865186e-10,
];
/// (2·artanh(s)/s - 2)/s², in s², on |s| ≤ 3 - 2√2.
const ARTANH: [f64; 7] = [
    0.666666666666667,
    0.39999999999899505,
    0.28571428625975487,
    0.2222221113479508,
    0.18182889125261723,
    0.15331721600556042,
    0.14616449685043406,
];
/// (sin(r)/r - 1)/r², in r², on |r| ≤ π/4.
const SINE: [f64; 6] = [
    -0.16666666666666666,
    0.008333333333330948,
    -0.00019841269836758574,
    2.755731610255244e-06,
    -2.5051131845003624e-08,
    1.5918129294866608e-10,
];
/// (cos(r) - 1)/r², in r², on |r| ≤ π/4.
const COSINE: [f64; 7] = [
    -0.5,
    0.04166666666666664,
    -0.0013888888888880775,
    2.480158729369346e-05,
    -2.7557315566341895e-07,
    2.0875886738047052e-09,
    -1.1367998654022494e-11,
];

/// a·b + c. Fused, it has the same bits on every CPU too, but is very slow on those without the
/// instruction.
#[inline(always)]
fn mul_add<const FUSED: bool>(a: f64, b: f64, c: f64) -> f64 {
    if FUSED { a.mul_add(b, c) } else { a * b + c }
}

/// Horner's rule on pairs of terms, which halves the chain of dependent operations.
#[inline(always)]
fn polynomial<const FUSED: bool>(x: f64, terms: &[f64]) -> f64 {
    let (square, n, mul_add) = (x * x, terms.len(), mul_add::<FUSED>);
    let mut sum = if n % 2 == 1 { terms[n - 1] } else { mul_add(terms[n - 1], x, terms[n - 2]) };
    for k in (0..(n - 1) / 2).rev() {
        sum = mul_add(sum, square, mul_add(terms[2 * k + 1], x, terms[2 * k]));
    }
    sum
}

/// 2ⁿ⁺ʳ, where `shifted` is n + `ROUND`.
#[inline(always)]
fn power_of_two<const FUSED: bool>(shifted: f64, r: f64) -> f64 {
    let fraction = mul_add::<FUSED>(r, polynomial::<FUSED>(r, &EXP2), 1.0);
    f64::from_bits(fraction.to_bits().wrapping_add(shifted.to_bits() << 52))
}

/// eˣ, taken as 0 below -708 and as infinite above 709, so it is never subnormal.
#[inline(always)]
pub fn exp(x: f64) -> f64 {
    let shifted = x * LOG2_E + ROUND;
    let n = shifted - ROUND;
    let value = power_of_two::<false>(shifted, (x - n * LN_2_HIGH - n * LN_2_LOW) * LOG2_E);
    let value = if x <= 709.0 { value } else { x + f64::INFINITY };
    if x < -708.0 { 0.0 } else { value }
}

/// The natural logarithm of a positive, normal, finite number.
#[inline(always)]
pub fn ln(x: f64) -> f64 {
    // x = 2ⁿ·m with m in [√½, √2), and ln m = 2·artanh(s).
    let bits = x.to_bits().wrapping_add(1f64.to_bits() - FRAC_1_SQRT_2.to_bits());
    let n = f64::from_bits(ROUND.to_bits() | bits >> 52) - (ROUND + 1023.0);
    let m = f64::from_bits((bits & ((1 << 52) - 1)) + FRAC_1_SQRT_2.to_bits());
    let s = (m - 1.0) / (m + 1.0);
    n * std::f64::consts::LN_2 + s * (2.0 + s * s * polynomial::<false>(s * s, &ARTANH))
}

/// The sine of an angle of at most π/4.
#[inline(always)]
pub fn small_sine(angle: f64) -> f64 {
    angle + angle * (angle * angle) * polynomial::<false>(angle * angle, &SINE)
}

/// The sine and cosine of 2π·turns, for |turns| below 2⁴⁹.
#[inline(always)]
pub fn sin_cos_turns(turns: f64) -> (f64, f64) {
    let shifted = 4.0 * turns + ROUND;
    let r = (turns - 0.25 * (shifted - ROUND)) * TAU;
    let sin = small_sine(r);
    let cos = 1.0 + r * r * polynomial::<false>(r * r, &COSINE);
    let quadrant = shifted.to_bits();
    let (sin, cos) = if quadrant & 1 == 0 { (sin, cos) } else { (cos, -sin) };
    let sign = quadrant >> 1 << 63;
    (f64::from_bits(sin.to_bits() ^ sign), f64::from_bits(cos.to_bits() ^ sign))
}

/// The lesser of two numbers, or `b` if one is NaN. Unlike `f64::min`, it is one instruction.
#[inline(always)]
pub fn lesser(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

/// The greater of two numbers, or `b` if one is NaN.
#[inline(always)]
pub fn greater(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

/// Integers in the order of `f64::total_cmp`, which are quicker to compare.
#[inline(always)]
pub fn rank(value: f64) -> i64 {
    let bits = value.to_bits() as i64;
    bits ^ (bits >> 63 & i64::MAX)
}

/// The Gaussian kernel exp(-distance²/2ε²) of one width ε, which may be infinite.
#[derive(Clone, Copy, Debug)]
pub struct Kernel {
    /// 1/2ε², kept finite so that distance 0 always has weight 1.
    rate: f64,
}

impl Kernel {
    pub fn new(width: f64) -> Self {
        Self { rate: (0.5 / width / width).min(0.5 * f64::MAX) }
    }

    pub fn is_uniform(self) -> bool {
        self.rate == 0.0
    }

    /// Minus the logarithm of the weight at a squared distance, or at a difference of two.
    #[inline(always)]
    pub fn cost(self, squared: f64) -> f64 {
        if self.is_uniform() { 0.0 } else { squared * self.rate }
    }

    /// The weight at a squared distance. Below 2⁻¹⁰²² it fades to 0 inexactly.
    #[inline(always)]
    pub fn weight(self, squared: f64) -> f64 {
        self.weight_with::<false>(squared)
    }

    /// The weight, with or without fused operations.
    #[inline(always)]
    pub fn weight_with<const FUSED: bool>(self, squared: f64) -> f64 {
        let power = (if squared < f64::MAX { squared } else { f64::MAX }) * (-LOG2_E * self.rate);
        let power = if power > -1023.0 { power } else { -1023.0 };
        let shifted = power + ROUND;
        power_of_two::<FUSED>(shifted, power - (shifted - ROUND))
    }

    /// Replaces squared distances by their weights, with fused operations.
    #[inline(always)]
    pub fn weigh(self, squared: &mut [f64]) {
        // A loop of known length would be unrolled first, and then not always vectorized.
        let len = std::hint::black_box(squared.len());
        for value in &mut squared[..len] {
            *value = self.weight_with::<true>(*value);
        }
    }

    /// Numbers above the weights at squared distances, or at differences of two, by at most 7%.
    /// They are positive, and stop growing at 2⁵¹². The kernel is not uniform.
    #[inline(always)]
    pub fn ceilings<S: Simd>(self, squared: Vector<S>) -> Vector<S> {
        // Adding 2³² leaves a fixed-point number in the low bits. Shifted up, its whole part is an
        // exponent and the rest a mantissa, which gives the chord of 2ˣ between whole numbers.
        const SHIFT: f64 = (1u64 << 32) as f64;
        /// The exponent's bias, and enough to outweigh the rounding to 20 binary places.
        const BIAS: f64 = 1023.0 + 1.0 / 65536.0;
        let power = squared.mul_add(-LOG2_E * self.rate, SHIFT + BIAS);
        let power = power.max(SHIFT + 1.0).min(SHIFT + BIAS + 512.0);
        power.map(|power| f64::from_bits(power.to_bits() << 32))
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
    fn weights_match_libm() {
        let kernel = Kernel::new(0.5);
        for squared in grid(0.0, 350.0) {
            let error = kernel.weight(squared) / libm::exp(-2.0 * squared) - 1.0;
            assert!(error.abs() < 5e-16 * (1.0 + squared), "{squared}");
        }
        assert_eq!(
            [0.0, 360.0, f64::INFINITY].map(|squared| kernel.weight(squared)),
            [1.0, 0.0, 0.0]
        );
        assert_eq!(Kernel::new(f64::INFINITY).weight(f64::INFINITY), 1.0);
        assert_eq!(Kernel::new(1e-300).weight(0.0), 1.0);
    }

    #[test]
    fn ceilings_lie_just_above_the_weights() {
        let kernel = Kernel::new(0.5);
        let ceiling = |squared| kernel.ceilings(Vector::splat(pulp::Scalar::new(), squared))[0];
        let whole_powers = (-300..1000).map(|k| f64::from(k) * 0.5 / LOG2_E);
        for squared in grid(-150.0, 350.0).chain(whole_powers) {
            let ratio = ceiling(squared) / libm::exp(-2.0 * squared);
            assert!(ratio > 1.000_001 && ratio < 1.07, "{squared}");
        }
        assert_eq!(ceiling(f64::INFINITY), f64::MIN_POSITIVE);
        assert!(ceiling(-f64::MAX).is_finite());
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
