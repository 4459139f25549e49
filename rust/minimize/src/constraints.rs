//! Constraints `low <= c <= high`, turned into residuals that must not be positive.

use euclidean_gas_base::error::{Result, require};
use itertools::{Itertools, izip};
use serde::{Deserialize, Serialize};

use super::score::Score;

/// An equality among integers holds within this share of its scale. Other tolerances depend on the
/// point, and the polish finds them.
const INTEGER_TOLERANCE: f64 = 1e-13;
/// Any equality holds within this share of its limit, which is all that rounding can resolve.
const LIMIT_TOLERANCE: f64 = 4.0 * f64::EPSILON;

/// One finite limit of one constraint. An equality has two.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Side {
    constraint: usize,
    limit: f64,
    /// 1 for an upper limit, and -1 for a lower one.
    sign: f64,
    equality: bool,
    /// A typical change of the residual, in which its violation is counted.
    scale: f64,
    tolerance: f64,
}

impl Side {
    fn residual(&self, constraints: &[f64]) -> f64 {
        (self.sign * (constraints[self.constraint] - self.limit)).min(f64::INFINITY)
    }

    fn excess(&self, residual: f64) -> f64 {
        if residual > self.tolerance { (residual / self.scale).max(f64::MIN_POSITIVE) } else { 0.0 }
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
            let equality = low == high;
            let tolerance = if equality { LIMIT_TOLERANCE * low.abs() } else { 0.0 };
            for (limit, sign) in [(low, -1.0), (high, 1.0)] {
                if limit.is_finite() {
                    sides.push(Side { constraint, limit, sign, equality, scale: 1.0, tolerance });
                }
            }
        }
        Ok(Self { count: limits.len(), sides })
    }

    /// Takes the scales from the outcomes of a survey, whose pairs of points share their integers.
    pub fn calibrate(&mut self, outcomes: &[f64], has_integers: bool) {
        let width = self.width();
        let mut among_integers = Vec::new();
        for (i, side) in self.sides.iter_mut().enumerate() {
            let residuals = outcomes.iter().skip(1 + i).step_by(width).copied().collect_vec();
            let changes = residuals.iter().tuple_combinations().map(|(a, b)| (a - b).abs());
            let Some(scale) = median(changes) else {
                side.scale = median(residuals.iter().map(|r| r.abs())).unwrap_or(1.0);
                continue;
            };
            side.scale = scale;
            if has_integers && residuals.iter().tuples().all(|(a, b)| a == b) {
                among_integers.push((i, residuals.iter().map(|r| r / scale).collect_vec()));
            }
        }
        // Two sides with opposite residuals are an equality, however they were written.
        for (i, own) in &among_integers {
            let opposes =
                |other: &[f64]| izip!(own, other).all(|(a, b)| (a + b).abs() < INTEGER_TOLERANCE);
            let side = &mut self.sides[*i];
            if side.equality || among_integers.iter().any(|(_, other)| opposes(other)) {
                side.tolerance = side.tolerance.max(INTEGER_TOLERANCE * side.scale);
            }
        }
    }

    /// The constraint values of one point.
    pub fn count(&self) -> usize {
        self.count
    }

    /// Whether no constraint has a finite limit.
    pub fn is_empty(&self) -> bool {
        self.sides.is_empty()
    }

    /// The length of an outcome.
    pub fn width(&self) -> usize {
        1 + self.sides.len()
    }

    /// Whether each residual belongs to an equality.
    pub fn equalities(&self) -> impl Iterator<Item = bool> {
        self.sides.iter().map(|side| side.equality)
    }

    pub fn has_equality(&self) -> bool {
        self.equalities().any(|equality| equality)
    }

    pub fn push_outcome(&self, value: f64, constraints: &[f64], outcomes: &mut Vec<f64>) {
        outcomes.push(value.min(f64::INFINITY));
        outcomes.extend(self.sides.iter().map(|side| side.residual(constraints)));
    }

    pub fn infeasibility(&self, outcome: &[f64]) -> f64 {
        izip!(&self.sides, &outcome[1..]).map(|(side, &residual)| side.excess(residual)).sum()
    }

    /// The infeasibility of a point with these [`Self::violations`].
    pub fn weigh(&self, violations: &[f64]) -> f64 {
        let sides = self.sides.iter().dedup_by(|a, b| a.constraint == b.constraint);
        sides.filter_map(|side| Some(side.excess(*violations.get(side.constraint)?))).sum()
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

/// The median of the sizes that are neither 0 nor infinite.
fn median(sizes: impl Iterator<Item = f64>) -> Option<f64> {
    let sorted = sizes.filter(|size| size.is_normal()).sorted_by(f64::total_cmp).collect_vec();
    sorted.get(sorted.len() / 2).copied()
}
