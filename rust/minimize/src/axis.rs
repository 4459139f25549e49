//! The map from a run's coordinate to one variable.
//!
//! Populations start in [-1, 1]. The map mirrors at the walls and is a parabola near them. So every
//! coordinate stands for a value within the bounds, and a minimum on a wall is an ordinary smooth
//! minimum: neither the populations nor the polish need to know about bounds. What comes out is
//! the variable itself, or on a logarithmic axis the inverse sinh of the variable over a unit.

use serde::{Deserialize, Serialize};

/// The width of each parabola.
const BEND: f64 = 0.1;
/// Coordinates this close to a wall give the bound exactly.
const ON_WALL: f64 = 1e-6;
/// The distance that a parabola loses to a straight line.
const LOST: f64 = 0.5 * BEND + 0.5 * ON_WALL * ON_WALL / BEND;
/// How far from a wall, where the map has no slope, a descent can start.
const OFF_WALL: f64 = 1e-3;
/// On a logarithmic axis, a width is at most this many times the size of the variable.
const MAX_LOG_WIDTH: f64 = 2.0;
/// Stands for an infinite bound. Its square is finite.
const FARTHEST: f64 = 1e150;
/// Beyond this share of that stand-in, a variable counts as being at infinity.
const NEARLY_FARTHEST: f64 = 0.5;

/// A variable that is not fixed.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Variable {
    /// Its place in a point.
    pub index: usize,
    pub low: f64,
    pub high: f64,
    pub integer: bool,
}

impl Variable {
    /// Whether `x` is nearly as far toward an infinite bound as an axis goes.
    pub fn is_at_infinity(&self, x: f64) -> bool {
        let [low, high] = self.range().map(|end| NEARLY_FARTHEST * end);
        (self.low.is_infinite() && x <= low) || (self.high.is_infinite() && x >= high)
    }

    /// The finite range that is mapped. Each integer gets an equal part of it.
    pub fn range(&self) -> [f64; 2] {
        let margin = if self.integer { 0.5 } else { 0.0 };
        let farthest = |other: f64| (other.abs() * FARTHEST).clamp(FARTHEST, f64::MAX);
        let finite = |bound: f64| if bound.is_finite() { bound } else { 0.0 };
        [
            if self.low.is_finite() { self.low - margin } else { -farthest(finite(self.high)) },
            if self.high.is_finite() { self.high + margin } else { farthest(finite(self.low)) },
        ]
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Axis {
    pub variable: Variable,
    /// The unit of a logarithmic axis.
    unit: Option<f64>,
    /// The coordinates of the walls.
    walls: [f64; 2],
    /// The walls' levels. A *level* is the variable, or on a logarithmic axis its inverse sinh.
    ends: [f64; 2],
    /// Between the parabolas, the level is `centre + slope * coordinate`.
    centre: f64,
    slope: f64,
    /// The width of the parabolas. An integer needs none.
    bend: f64,
}

impl Axis {
    /// An axis on which [-1, 1] covers the bounds evenly.
    pub fn linear(variable: Variable) -> Self {
        Self::new(variable, None, variable.range(), variable.range())
    }

    /// An axis whose coordinate is the variable itself.
    pub fn plain(variable: Variable) -> Self {
        let ends = variable.range();
        Self { variable, unit: None, walls: ends, ends, centre: 0.0, slope: 1.0, bend: 0.0 }
    }

    /// An axis that is linear within `unit` of 0 and logarithmic beyond. [-1, 1] covers the part
    /// of the bounds that is within `reach` of 0.
    pub fn logarithmic(variable: Variable, unit: f64, reach: f64) -> Self {
        let level = |x: f64| libm::asinh((x / unit).clamp(-f64::MAX, f64::MAX));
        let start = variable.range().map(|bound| level(bound.clamp(-reach, reach)));
        Self::new(variable, Some(unit), variable.range().map(level), start)
    }

    fn new(variable: Variable, unit: Option<f64>, ends: [f64; 2], start: [f64; 2]) -> Self {
        let (bend, lost) = if variable.integer { (0.0, 0.0) } else { (BEND, LOST) };
        let centre = 0.5 * start[0] + 0.5 * start[1];
        let half_width = 0.5 * start[1] - 0.5 * start[0];
        let slope = (half_width / (1.0 - lost)).min(f64::MAX);
        let walls = [-1.0 - (start[0] - ends[0]) / slope, 1.0 + (ends[1] - start[1]) / slope];
        Self { variable, unit, walls, ends, centre, slope, bend }
    }

    /// The coordinate between the walls that stands for the same value, and whether it is mirrored.
    #[inline]
    fn unfold(&self, t: f64) -> (f64, bool) {
        let [low, high] = self.walls;
        if (low..=high).contains(&t) {
            return (t, false);
        }
        let (wall, outward) = if t < low { (low, -1.0) } else { (high, 1.0) };
        let width = high - low;
        let beyond = (t - wall).abs();
        let beyond = if beyond < 2.0 * width { beyond } else { beyond % (2.0 * width) };
        if beyond <= width {
            (wall - outward * beyond, true)
        } else {
            (wall - outward * (2.0 * width - beyond), false)
        }
    }

    /// The coordinate between the walls that stands for the same value.
    #[inline]
    pub fn fold(&self, t: f64) -> f64 {
        self.unfold(t).0
    }

    #[inline]
    fn level(&self, folded: f64) -> f64 {
        let depth = |gap: f64| (gap * gap - ON_WALL * ON_WALL).max(0.0) * (0.5 / BEND) * self.slope;
        let (above, below) = (folded - self.walls[0], self.walls[1] - folded);
        if above < self.bend {
            self.ends[0] + depth(above)
        } else if below < self.bend {
            self.ends[1] - depth(below)
        } else {
            self.centre + self.slope * folded
        }
    }

    /// The variable's value. It is finite and within the bounds, whatever `t` is.
    #[inline]
    pub fn position(&self, t: f64) -> f64 {
        let level = self.level(self.fold(t));
        let x = match self.unit {
            None => level,
            // The sinh of an inverse sinh would miss the bound by a rounding error.
            Some(_) if level == self.ends[0] => self.variable.range()[0],
            Some(_) if level == self.ends[1] => self.variable.range()[1],
            Some(unit) => unit * libm::sinh(level),
        };
        // Adding 0 turns -0 into 0.
        let x = if self.variable.integer { x.round() + 0.0 } else { x };
        let x = if x.is_nan() { 0.0 } else { x.clamp(-f64::MAX, f64::MAX) };
        x.clamp(self.variable.low, self.variable.high)
    }

    /// The derivative of the position, before any rounding to an integer.
    pub fn derivative(&self, t: f64) -> f64 {
        let (folded, mirrored) = self.unfold(t);
        let gap = (folded - self.walls[0]).min(self.walls[1] - folded);
        let slope = if gap < self.bend { self.slope * (gap / BEND) } else { self.slope };
        let stretch = self.unit.map_or(1.0, |unit| unit * libm::cosh(self.level(folded)));
        if mirrored { -slope * stretch } else { slope * stretch }
    }

    /// The change of the variable from `x` that counts as large on this axis.
    pub fn width_at(&self, x: f64) -> f64 {
        let around = |unit| self.slope.min(MAX_LOG_WIDTH) * libm::hypot(unit, x);
        self.unit.map_or(self.slope, around).min(f64::MAX)
    }

    /// The distance from `t` to the next integer's coordinate. It is 0 for a real variable.
    pub fn integer_step(&self, t: f64) -> f64 {
        if self.variable.integer { self.derivative(t).abs().recip() } else { 0.0 }
    }

    pub fn coordinate(&self, x: f64) -> f64 {
        let level = self.unit.map_or(x, |unit| libm::asinh((x / unit).clamp(-f64::MAX, f64::MAX)));
        let gap =
            |depth: f64| (depth.max(0.0) / self.slope * (2.0 * BEND) + ON_WALL * ON_WALL).sqrt();
        let (above, below) = (gap(level - self.ends[0]), gap(self.ends[1] - level));
        if above < self.bend {
            self.walls[0] + above
        } else if below < self.bend {
            self.walls[1] - below
        } else {
            (level - self.centre) / self.slope
        }
    }

    /// Moves a coordinate on a wall to where a descent can start.
    pub fn off_wall(&self, t: f64) -> f64 {
        let [low, high] = self.walls;
        let on_wall = (t - low).min(high - t) < 2.0 * ON_WALL && !self.variable.integer;
        if on_wall { t.clamp(low + OFF_WALL, high - OFF_WALL) } else { t }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn axes() -> [Axis; 3] {
        let variable = |low, high| Variable { index: 0, low, high, integer: false };
        [
            Axis::linear(variable(-3.0, 7.0)),
            Axis::logarithmic(variable(-3.0, 7.0), 0.1, 100.0),
            Axis::logarithmic(variable(-3.0, f64::INFINITY), 1.0, 2.0),
        ]
    }

    #[test]
    fn the_derivative_matches_differences_across_bends_and_walls() {
        for (axis, k) in itertools::iproduct!(axes(), -700..700) {
            let t = f64::from(k) / 100.0;
            let difference = (axis.position(t + 1e-7) - axis.position(t - 1e-7)) / 2e-7;
            let error = (difference - axis.derivative(t)).abs();
            assert!(error < 1e-4 * (1.0 + difference.abs()), "{axis:?} at {t}");
        }
    }

    #[test]
    fn coordinates_lead_back_to_their_values() {
        for (axis, k) in itertools::iproduct!(axes(), 0..=1000) {
            let x = -3.0 + f64::from(k) / 100.0;
            assert!((axis.position(axis.coordinate(x)) - x).abs() < 1e-13, "{axis:?} at {x}");
        }
        for axis in &axes()[..2] {
            assert_eq!([-1.0, 1.0 - 1e-7, 3.0].map(|t| axis.position(t)), [-3.0, 7.0, -3.0]);
        }
    }
}
