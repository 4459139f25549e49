//! The search's own coordinates, in which the box is [-1, 1] on every free axis.
//!
//! The map to the box is linear in the middle and a parabola near each wall, and it mirrors at the
//! walls. So every coordinate stands for a point of the box, and a minimum on a wall is an ordinary
//! smooth minimum: neither the walkers nor the polish need to know about bounds.

use itertools::izip;
use serde::{Deserialize, Serialize};

use crate::error::{Result, require};

/// The most variables that are not fixed. A step's time grows with their cube.
pub const MAX_VARIABLES: usize = 1000;

/// The width of each parabola.
const BEND: f64 = 0.1;
/// Coordinates this close to ±1 give the wall exactly.
const ON_WALL: f64 = 1e-6;
/// How fast the linear part moves, in half widths.
const SLOPE: f64 = 1.0 / (1.0 - 0.5 * BEND - 0.5 * ON_WALL * ON_WALL / BEND);

/// The coordinate in [-1, 1] that stands for the same point.
#[inline]
pub fn mirror(t: f64) -> f64 {
    if t.abs() <= 1.0 {
        return t;
    }
    let phase = (t + 1.0).rem_euclid(4.0);
    if phase > 2.0 { 3.0 - phase } else { phase - 1.0 }
}

/// Moves a coordinate on a wall, where the map has no slope, to where a descent can start.
pub fn off_wall(t: f64) -> f64 {
    if t.abs() < 1.0 - 2.0 * ON_WALL { t } else { 0.99f64.copysign(t) }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Axis {
    index: usize,
    low: f64,
    high: f64,
}

impl Axis {
    fn centre(&self) -> f64 {
        0.5 * self.low + 0.5 * self.high
    }

    fn half_width(&self) -> f64 {
        0.5 * self.high - 0.5 * self.low
    }

    fn position(&self, t: f64) -> f64 {
        let t = mirror(t);
        let gap = 1.0 - t.abs();
        let x = if gap >= BEND {
            self.centre() + self.half_width() * (SLOPE * t)
        } else {
            let depth = (gap * gap - ON_WALL * ON_WALL).max(0.0) * (0.5 * SLOPE / BEND);
            if t < 0.0 {
                self.low + self.half_width() * depth
            } else {
                self.high - self.half_width() * depth
            }
        };
        x.max(self.low).min(self.high)
    }

    fn derivative(&self, t: f64) -> f64 {
        let mirrored = t.abs() > 1.0 && (t + 1.0).rem_euclid(4.0) > 2.0;
        let bend = ((1.0 - mirror(t).abs()) / BEND).min(1.0);
        self.half_width() * (SLOPE * if mirrored { -bend } else { bend })
    }

    fn coordinate(&self, x: f64) -> f64 {
        let depth = (x - self.low).min(self.high - x) / self.half_width();
        let gap = (depth * (2.0 * BEND / SLOPE) + ON_WALL * ON_WALL).sqrt();
        let offset = x - self.centre();
        if gap < BEND { (1.0 - gap).copysign(offset) } else { offset / self.half_width() / SLOPE }
    }
}

/// A box. Its *points* have all the variables, and their *coordinates* only the free ones.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Space {
    low: Vec<f64>,
    axes: Vec<Axis>,
}

impl Space {
    pub fn new(bounds: &[(f64, f64)]) -> Result<Self> {
        require!(!bounds.is_empty(), "bounds must have at least one (low, high) pair, got none");
        for (k, &(low, high)) in bounds.iter().enumerate() {
            require!(
                low.is_finite() && high.is_finite() && low <= high,
                "bounds[{k}] must be finite with low <= high, got ({low:?}, {high:?})"
            );
        }
        let axes = bounds.iter().enumerate().map(|(index, &(low, high))| Axis { index, low, high });
        let axes: Vec<_> = axes.filter(|axis| axis.half_width() > 0.0).collect();
        require!(
            axes.len() <= MAX_VARIABLES,
            "bounds may leave at most {MAX_VARIABLES} variables free, got {}",
            axes.len()
        );
        Ok(Self { low: bounds.iter().map(|pair| pair.0).collect(), axes })
    }

    pub fn variables(&self) -> usize {
        self.low.len()
    }

    pub fn free(&self) -> usize {
        self.axes.len()
    }

    /// The corner at which every variable is lowest.
    pub fn corner(&self) -> &[f64] {
        &self.low
    }

    /// Appends the point that `coordinates` stand for.
    pub fn push_point(&self, coordinates: &[f64], points: &mut Vec<f64>) {
        let start = points.len();
        points.extend_from_slice(&self.low);
        for (axis, &t) in izip!(&self.axes, coordinates) {
            points[start + axis.index] = axis.position(t);
        }
    }

    pub fn coordinates(&self, point: &[f64]) -> Vec<f64> {
        self.axes.iter().map(|axis| axis.coordinate(point[axis.index])).collect()
    }

    /// Turns a gradient with respect to the point into one with respect to its coordinates.
    pub fn pull_back(&self, coordinates: &[f64], gradient: &[f64]) -> Vec<f64> {
        let chain = |(axis, &t): (&Axis, _)| gradient[axis.index] * axis.derivative(t);
        izip!(&self.axes, coordinates).map(chain).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const AXIS: Axis = Axis { index: 0, low: -3.0, high: 7.0 };

    #[test]
    fn the_derivative_matches_differences_across_bends_and_walls() {
        for t in (-700..700).map(|k| f64::from(k) / 100.0) {
            let difference = (AXIS.position(t + 1e-7) - AXIS.position(t - 1e-7)) / 2e-7;
            assert!((difference - AXIS.derivative(t)).abs() < 1e-5, "at {t}");
        }
    }

    #[test]
    fn coordinates_lead_back_to_their_points() {
        for x in (0..=1000).map(|k| -3.0 + f64::from(k) / 100.0) {
            assert!((AXIS.position(AXIS.coordinate(x)) - x).abs() < 1e-14, "at {x}");
        }
        assert_eq!([-1.0, 1.0 - 1e-7, 3.0].map(|t| AXIS.position(t)), [-3.0, 7.0, -3.0]);
    }
}
