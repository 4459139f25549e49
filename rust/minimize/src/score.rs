//! How points are compared.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

/// Lower is better. The violation counts first, so any feasible point beats any other.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
pub struct Score {
    /// By how much the constraints are missed, in all. It is never NaN.
    pub violation: f64,
    /// It is never NaN.
    pub value: f64,
}

impl Score {
    pub const WORST: Self = Self { violation: f64::INFINITY, value: f64::INFINITY };

    /// A point without a value is the worst, unless its violation can show the way to better ones.
    pub fn new(value: f64, violation: f64) -> Self {
        let value = value.min(f64::INFINITY);
        if value == f64::INFINITY && violation == 0.0 {
            return Self::WORST;
        }
        Self { violation, value }
    }

    pub fn is_feasible(self) -> bool {
        self.violation == 0.0
    }

    /// The score with a violation of up to `slack` forgiven.
    pub fn relaxed(self, slack: f64) -> Self {
        if self.violation <= slack { Self { violation: 0.0, ..self } } else { self }
    }

    pub fn order(&self, other: &Self) -> Ordering {
        self.partial_cmp(other).unwrap_or(Ordering::Equal)
    }
}

/// The indices of `scores`, best first.
pub fn ranking(scores: &[Score], slack: f64) -> Vec<usize> {
    let mut order: Vec<_> = (0..scores.len()).collect();
    order.sort_by(|&i, &j| scores[i].relaxed(slack).order(&scores[j].relaxed(slack)));
    order
}
