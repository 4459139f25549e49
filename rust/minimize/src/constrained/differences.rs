//! Slopes and curvatures along each real variable, from parabolas through three points.

use itertools::izip;

use super::frame::{Frame, Real};

/// A difference spans at least this many rounding errors of its variable.
const LEAST_ROUNDINGS: f64 = 1e3;
/// Two of these shares of the distance between the bounds always fit on one side of a point.
const MAX_SHARE: f64 = 0.25;

/// The two other values of a variable: one on each side, or beside a bound both on one.
fn neighbours(real: &Real, x: &[f64], probe: f64) -> [f64; 2] {
    let ([low, high], at) = (real.bounds, x[real.place]);
    let length = (probe * real.width).max(LEAST_ROUNDINGS * real.rounding(x));
    let length = length.min(MAX_SHARE * high - MAX_SHARE * low);
    let multiples = match (real.holds(at - length), real.holds(at + length)) {
        (true, true) => [1.0, -1.0],
        (true, false) => [-1.0, -2.0],
        (false, _) => [1.0, 2.0],
    };
    multiples.map(|multiple| (at + multiple * length).clamp(low, high))
}

/// Appends two trials for each real variable, `probe` widths from `x`.
pub fn propose(frame: &Frame, x: &[f64], probe: f64, trials: &mut Vec<f64>) {
    for real in &frame.reals {
        for value in neighbours(real, x, probe) {
            let start = trials.len();
            trials.extend_from_slice(x);
            trials[start + real.place] = value;
        }
    }
}

/// Each has a row for the value and for each residual, with an entry for each real variable.
pub struct Derivatives {
    pub slopes: Vec<f64>,
    pub curvatures: Vec<f64>,
}

/// Reads the `outcomes` of the trials, given the `outcome` at `x`. What is not finite is left out.
pub fn measure(
    frame: &Frame,
    x: &[f64],
    probe: f64,
    outcome: &[f64],
    outcomes: &[f64],
) -> Derivatives {
    let (n, width) = (frame.len(), outcome.len());
    let (mut slopes, mut curvatures) = (vec![0.0; width * n], vec![0.0; width * n]);
    for (k, real, pair) in izip!(0.., &frame.reals, outcomes.chunks_exact(2 * width)) {
        let [a, b] = neighbours(real, x, probe).map(|value| (value - x[real.place]) / real.width);
        for (i, here, at_a, at_b) in izip!(0.., outcome, &pair[..width], &pair[width..]) {
            let secants = [(at_a - here) / a, (at_b - here) / b];
            let half_curvature = (secants[0] - secants[1]) / (a - b);
            let slope = secants[0] - a * half_curvature;
            if slope.is_finite() {
                (slopes[i * n + k], curvatures[i * n + k]) = (slope, 2.0 * half_curvature);
            } else if let Some(secant) = secants.into_iter().find(|secant| secant.is_finite()) {
                slopes[i * n + k] = secant;
            }
        }
    }
    Derivatives { slopes, curvatures }
}
