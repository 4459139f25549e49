//! The mass of a round Gaussian outside a ball, which is the tail of a noncentral χ² law.
//!
//! Lengths are in deviations. Let m be the distance from the ball's centre to the mean, and ρ the
//! length of the noise across that line, which has the χ law with d - 1 degrees of freedom. A point
//! is outside if ρ > r, or if its coordinate along the line is beyond ±√(r² - ρ²). So the mass is an
//! average of normal tails over ρ. All terms are positive, which keeps small results accurate.
//! With ρ = r·sin φ the integrand is smooth, and Gauss-Legendre panels along the arc r·φ cover it.

use std::f64::consts::{FRAC_PI_2, LN_2};

use itertools::Itertools;

use super::normal::{FAR, bounded, tail};
use crate::numerics::lanes::sum_over;
use crate::numerics::simd::vectorized;

/// The positive nodes of the 16-point Gauss-Legendre rule on [-1, 1], with their weights.
const RULE: [(f64, f64); 8] = [
    (0.09501250983763744, 0.18945061045506864),
    (0.2816035507792589, 0.18260341504492364),
    (0.45801677765722737, 0.16915651939500265),
    (0.6178762444026438, 0.1495959888165767),
    (0.755404408355003, 0.12462897125553407),
    (0.8656312023878318, 0.0951585116824926),
    (0.9445750230732326, 0.062253523938647456),
    (0.9894009349916499, 0.027152459411754176),
];
/// The longest arc that one panel covers.
const PANEL: f64 = 5.0;
/// A χ variable exceeds the root of its degrees of freedom by this much with probability 10⁻¹⁴.
const MARGIN: f64 = 8.0;

/// The quadrature for one ball and one deviation.
#[derive(Clone)]
pub(super) struct BallTail {
    radius: f64,
    /// √(d - 1), about which ρ lies.
    typical: f64,
    /// P(ρ > r)
    beyond: f64,
    /// For each node: ρ, which increases, then r - √(r² - ρ²), and the weight.
    lengths: Vec<f64>,
    sags: Vec<f64>,
    weights: Vec<f64>,
}

impl BallTail {
    /// For a finite radius.
    pub fn new(d: usize, radius: f64) -> Self {
        let freedom = (d - 1) as f64;
        let typical = freedom.sqrt();
        if d == 1 {
            let (lengths, sags, weights) = (vec![0.0], vec![0.0], vec![1.0]);
            return Self { radius, typical, beyond: 0.0, lengths, sags, weights };
        }
        let longest = typical + FAR;
        let arc = radius * if longest < radius { libm::asin(longest / radius) } else { FRAC_PI_2 };
        let panels = (arc / PANEL).ceil();
        let half_width = 0.5 * arc / panels;
        let left = RULE.into_iter().rev().map(|(node, weight)| (-node, weight));
        let log_scale = (1.0 - 0.5 * freedom) * LN_2 - libm::lgamma(0.5 * freedom);
        let (mut lengths, mut sags, mut weights) = (Vec::new(), Vec::new(), Vec::new());
        for (panel, (node, weight)) in (0..panels as u32).cartesian_product(left.chain(RULE)) {
            let angle = half_width * (f64::from(2 * panel + 1) + node) / radius;
            let length = radius * libm::sin(angle);
            let log_density =
                log_scale + (freedom - 1.0) * libm::log(length) - 0.5 * length * length;
            lengths.push(length);
            sags.push(length * libm::tan(0.5 * angle));
            weights.push(half_width * weight * libm::cos(angle) * libm::exp(log_density));
        }
        Self { radius, typical, beyond: chi_tail(d - 1, radius), lengths, sags, weights }
    }

    /// The mass outside, if the mean is so far inside the sphere. That is negative outside it.
    pub fn probability(&self, depth: f64) -> f64 {
        if depth > self.typical + FAR {
            return 0.0;
        }
        if depth < -FAR {
            return 1.0;
        }
        // The points that leave from the distance m have ρ up to √(r/m) times as long as usual.
        let distance = (self.radius - depth).max(0.0);
        let longest = (self.typical + MARGIN) * (self.radius / distance).max(1.0).sqrt();
        let count = self.lengths.partition_point(|&length| length <= longest);
        let nodes = [&self.sags[..count], &self.weights[..count]];
        let through = |gap: f64| {
            vectorized!(sum_over(
                nodes,
                #[inline(always)]
                |[sag, weight]| weight * tail(bounded(gap - sag))
            ))
        };
        let far_side = self.radius + distance;
        let backwards = if far_side > self.typical + 2.0 * FAR { 0.0 } else { through(far_side) };
        (self.beyond + through(depth) + backwards).min(1.0)
    }
}

/// The probability that a χ variable with one or more degrees of freedom exceeds `length`.
fn chi_tail(freedom: usize, length: f64) -> f64 {
    let log_half_square = 2.0 * libm::log(length) - LN_2;
    let term = |k: usize| {
        let half = 0.5 * k as f64;
        libm::exp(half * log_half_square - 0.5 * length * length - libm::lgamma(half + 1.0))
    };
    let first = if freedom % 2 == 1 { 2.0 * tail(bounded(length)) } else { 0.0 };
    first + (freedom % 2..freedom).step_by(2).map(term).sum::<f64>()
}
