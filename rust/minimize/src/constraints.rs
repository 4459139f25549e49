//! Constraints `low <= c <= high`, turned into residuals that must not be positive.

use euclidean_gas_base::error::{Result, require};
use itertools::izip;
use serde::{Deserialize, Serialize};

use super::score::Score;

/// An equality holds within this distance, times the size of its target if that is above 1.
const EQUALITY_TOLERANCE: f64 = 1e-8;

/// One finite limit of one constraint. An equality has two.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Side {
    constraint: usize,
    limit: f64,
    /// 1 for an upper limit, and -1 for a lower one.
    sign: f64,
    tolerance: f64,
}

impl Side {
    fn residual(&self, constraints: &[f64]) -> f64 {
        (self.sign * (constraints[self.constraint] - self.limit)).min(f64::INFINITY)
    }
}

/// The runs see a point's *outcome*: its value, and then the residual of each side. NaN is +∞.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Constraints {
    count: usize,
    sides: Vec<Side>,
}

impl Constraints {
    pub fn new(limits: &[(f64, f64)]) -> Result<Self> {
        let mut sides = Vec::new();
        for (constraint, &(low, high)) in limits.iter().enumerate() {
            require!(
                low <= high && low < f64::INFINITY && high > f64::NEG_INFINITY,
                "constraints must have lb <= ub and allow a finite value, \
                 got ({low:?}, {high:?}) for component {constraint}"
            );
            let tolerance = if low == high { EQUALITY_TOLERANCE * low.abs().max(1.0) } else { 0.0 };
            for (limit, sign) in [(low, -1.0), (high, 1.0)] {
                if limit.is_finite() {
                    sides.push(Side { constraint, limit, sign, tolerance });
                }
            }
        }
        Ok(Self { count: limits.len(), sides })
    }

    /// The constraint values of one point.
    pub fn count(&self) -> usize {
        self.count
    }

    /// The length of an outcome.
    pub fn width(&self) -> usize {
        1 + self.sides.len()
    }

    /// Whether each residual belongs to an equality.
    pub fn equalities(&self) -> impl Iterator<Item = bool> {
        self.sides.iter().map(|side| side.tolerance > 0.0)
    }

    pub fn has_equality(&self) -> bool {
        self.equalities().any(|equality| equality)
    }

    pub fn push_outcome(&self, value: f64, constraints: &[f64], outcomes: &mut Vec<f64>) {
        outcomes.push(value.min(f64::INFINITY));
        outcomes.extend(self.sides.iter().map(|side| side.residual(constraints)));
    }

    pub fn infeasibility(&self, outcome: &[f64]) -> f64 {
        let excess = |(side, residual): (&Side, &f64)| (residual - side.tolerance).max(0.0);
        izip!(&self.sides, &outcome[1..]).map(excess).sum()
    }

    pub fn score(&self, outcome: &[f64]) -> Score {
        Score::new(outcome[0], self.infeasibility(outcome))
    }

    /// How far each constraint is outside its limits.
    pub fn violations(&self, outcome: &[f64]) -> Vec<f64> {
        let mut violations = vec![0.0; self.count];
        for (side, &residual) in izip!(&self.sides, &outcome[1..]) {
            if residual > 0.0 {
                violations[side.constraint] = residual;
            }
        }
        violations
    }
}
