//! What a search has to show.

use itertools::izip;
use serde::{Deserialize, Serialize};

/// The best point ever evaluated, and the work done.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Progress {
    /// The first point with the lowest value. Empty until a point has been evaluated.
    pub x: Vec<f64>,
    /// Its value. NaN counts as higher than +∞.
    pub value: f64,
    /// The batches of points that were completed.
    pub nit: u64,
    /// The points evaluated.
    pub nfev: u64,
    /// The gradients used.
    pub njev: u64,
}

impl Default for Progress {
    fn default() -> Self {
        Self { x: Vec::new(), value: f64::NAN, nit: 0, nfev: 0, njev: 0 }
    }
}

impl Progress {
    /// Counts the values at the first of some points with `d` coordinates each.
    pub fn count(&mut self, points: &[f64], d: usize, values: &[f64]) {
        for (point, &value) in izip!(points.chunks_exact(d), values) {
            self.nfev += 1;
            if value < self.value || self.x.is_empty() || (self.value.is_nan() && !value.is_nan()) {
                point.clone_into(&mut self.x);
                self.value = value;
            }
        }
    }
}
