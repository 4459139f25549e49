//! Evaluates two points again now and then, to see whether their values change.
//!
//! One is the best point. But noise that is mostly 0, such as a rare failure, seldom shows there.
//! So the other is the *suspect*: the point whose value rose most steeply from the best one's.

use itertools::izip;
use serde::{Deserialize, Serialize};

use crate::progress::Progress;

/// The first check comes after this many evaluations, and each later one after twice as many.
const FIRST_CHECK: u64 = 64;
/// While other points tie with the best, as counts do, the evaluations grow by only one part in
/// this many between checks, or by this number.
const TIED_PART: u64 = 8;
const TIED_LEAST: u64 = 24;
/// Values within this many rounding errors are the same. The order of a sum may depend on the
/// batch.
const SAME_VALUE: f64 = 64.0;
/// Whole numbers below this are counts. In single precision, larger ones are whole anyway.
const LARGEST_COUNT: f64 = 8e6;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Suspect {
    x: Vec<f64>,
    value: f64,
    steepness: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Watch {
    /// The most by which two values at one point have differed, beyond rounding.
    pub noise: f64,
    /// The evaluations after which the last race starts. The last check is made there.
    pub race_start: u64,
    /// Those after which the latest check was made.
    checked: Option<u64>,
    /// Whether a value has tied with the best since.
    tied: bool,
    suspect: Suspect,
    /// Whether all values have been counts, which have no rounding errors.
    only_counts: bool,
}

impl Watch {
    pub fn new(race_start: u64) -> Self {
        Self {
            noise: 0.0,
            race_start,
            checked: None,
            tied: false,
            suspect: Suspect::default(),
            only_counts: true,
        }
    }

    pub fn is_noisy(&self) -> bool {
        self.noise > 0.0
    }

    /// The most by which rounding can change this value.
    fn rounding(&self, value: f64, precision: f64) -> f64 {
        if self.only_counts { 0.0 } else { SAME_VALUE * precision * value.abs() }
    }

    /// Looks at a point that a run has evaluated, before it can become the best.
    pub fn observe(&mut self, point: &[f64], value: f64, best: &Progress, precision: f64) {
        if self.only_counts && value.is_finite() {
            self.only_counts = value.fract() == 0.0 && value.abs() < LARGEST_COUNT;
        }
        let rise = value - best.value;
        self.tied |= rise == 0.0;
        if !(rise > self.rounding(value, precision) && rise.is_finite()) {
            return;
        }
        let farthest = rise / self.suspect.steepness;
        let distances = izip!(point, &best.x).map(|(a, b)| (a - b).abs());
        if distances.clone().all(|distance| distance < farthest) {
            point.clone_into(&mut self.suspect.x);
            self.suspect.value = value;
            self.suspect.steepness = rise / distances.fold(f64::MIN_POSITIVE, f64::max);
        }
    }

    fn is_due(&self, nfev: u64) -> bool {
        let due = match self.checked {
            None => FIRST_CHECK,
            Some(checked) if checked >= self.race_start => return false,
            Some(checked) if self.tied => checked + TIED_LEAST.max(checked / TIED_PART),
            Some(checked) => checked.saturating_mul(2),
        };
        nfev >= due.min(self.race_start)
    }

    /// If a check is due, appends up to `room` points and returns the values that they had.
    pub fn issue(&mut self, best: &Progress, room: usize, points: &mut Vec<f64>) -> Vec<f64> {
        if self.is_noisy() || room == 0 || !best.value.is_finite() || !self.is_due(best.nfev) {
            return Vec::new();
        }
        (self.checked, self.tied) = (Some(best.nfev), false);
        let suspect = std::mem::take(&mut self.suspect);
        points.extend_from_slice(&best.x);
        if suspect.x.is_empty() || room == 1 || best.nfev < TIED_LEAST {
            return vec![best.value];
        }
        points.extend(suspect.x);
        vec![best.value, suspect.value]
    }

    /// An evaluation that failed says nothing about noise.
    pub fn compare(&mut self, old: f64, new: f64, precision: f64) {
        let difference = (new - old).abs();
        if new.is_finite() && difference > self.rounding(old, precision) {
            self.noise = self.noise.max(difference.min(f64::MAX));
        }
    }
}
