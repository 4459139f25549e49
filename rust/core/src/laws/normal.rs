//! The tail of the normal law, for vector code.

use crate::numerics::math::exp;

/// Beyond this many deviations, the tail is below the smallest number.
pub const FAR: f64 = 40.0;

/// A Chebyshev fit of (z + 5)·e^(z²/2)·P(Z > z) on 0 ≤ z ≤ 40, in powers of (z - 5)/(z + 5).
const TAIL: [[f64; 4]; 6] = [
    [0.769193049750063, -0.6653825028900568, 0.4953056159699761, -0.31353315667128745],
    [0.16502036617040755, -0.06911863870687827, 0.020795066799251923, -0.0029933767618711546],
    [-7.978693892060231e-4, 5.448989928207337e-4, -5.937580789806318e-5, -4.9762456719378356e-5],
    [1.668164148733726e-5, 3.979807458462373e-6, -2.770724172517054e-6, -3.345807048082705e-7],
    [4.3629597769055444e-7, 4.0188502351482565e-8, -7.014151855271518e-8, -8.56412008240974e-9],
    [1.0793477810959656e-8, 2.2231550232580247e-9, -1.158706706841708e-9, -3.8115912168599914e-10],
];

/// P(Z > z) for a standard normal Z and |z| ≤ 40, to twelve digits down to 10⁻³⁰⁰.
#[inline(always)]
pub fn tail(z: f64) -> f64 {
    let inverse = 1.0 / (z.abs() + 5.0);
    let u = (z.abs() - 5.0) * inverse;
    let square = u * u;
    let mut series = 0.0;
    for [a, b, c, d] in TAIL.into_iter().rev() {
        series = series * (square * square) + ((a + b * u) + (c + d * u) * square);
    }
    // Stopping short of subnormal numbers keeps the loop at full speed.
    let cost = 0.5 * z * z;
    let upper = if cost < 700.0 { exp(-cost) } else { 0.0 } * (series * inverse);
    if z < 0.0 { 1.0 - upper } else { upper }
}

/// A gap in deviations, cut off where its tail vanishes.
#[inline(always)]
pub fn bounded(z: f64) -> f64 {
    // Without noise, a point on a wall gives NaN. It is inside.
    let z = if z < FAR { z } else { FAR };
    if z > -FAR { z } else { -FAR }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tail_matches_libm_to_its_far_end() {
        for z in (-4000..=3700).map(|k| f64::from(k) / 100.0) {
            let exact = 0.5 * libm::erfc(z / 2f64.sqrt());
            assert!((tail(z) / exact - 1.0).abs() < 1e-12, "{z}");
        }
        assert_eq!([tail(FAR), tail(-FAR)], [0.0, 1.0]);
    }
}
