//! How the polish measures slopes: from a gradient, or by central or forward differences.

use euclidean_gas_base::lanes::{careful_norm, dot};
use itertools::{Itertools, izip};

use super::{Polish, Standing};

/// The length of forward differences, as a share of that of central ones.
const FORWARD_PROBE: f64 = 0.005;
/// The most that one measurement may stretch or shrink a direction.
const RESCALE: f64 = 3.0;
/// Changes of fewer rounding errors than this do not show the function's scale.
const RESOLVED: f64 = 1e4;
/// The factor by which the directions change in the search for that scale.
pub const ZOOM: f64 = 30.0;
/// Where constraints balance the function's slope, this share of it still limits a stretch.
const BALANCED_SLOPE: f64 = 0.01;

/// What the last values say about the slopes.
pub enum Measured {
    Slopes,
    /// More values are needed first.
    Pending,
    /// There is no slope to follow.
    Nothing,
}

impl Polish {
    pub(super) fn forward_probe(&self) -> f64 {
        FORWARD_PROBE * self.probe
    }

    pub(super) fn measure_gradient(&mut self) -> Measured {
        let Some(gradient) = &self.gradient else { return Measured::Pending };
        let slopes = (0..self.model.len()).map(|k| dot(self.model.direction(k), gradient));
        let slopes = slopes.collect_vec();
        if self.unit == 0.0 {
            self.unit = careful_norm(slopes.iter().copied());
        }
        for (k, slope) in slopes.into_iter().enumerate() {
            self.model.set_slopes(k, &[slope / self.unit]);
        }
        // The last step measured one curvature. It sets the scale of all directions at first, and
        // later only lengthens them, since BFGS is quick to correct those that are too long.
        if let Some(stretch) = self.model.suggested_stretch()
            && (self.iterations == 1 || stretch > 1.0)
        {
            self.model.stretch_all(stretch);
        }
        Measured::Slopes
    }

    /// There are no constraints, so each outcome is a value.
    pub(super) fn measure_forward(&mut self, values: &[f64]) -> Measured {
        if values.iter().any(|value| !value.is_finite()) {
            return Measured::Pending;
        }
        let length = self.forward_probe();
        for (k, value) in values.iter().enumerate() {
            // The curvature is taken to be 1.
            let slope = (value - self.outcome[0]) / self.unit / length - 0.5 * length;
            self.model.set_slopes(k, &[slope]);
        }
        if let Some(stretch) = self.model.suggested_stretch().filter(|&stretch| stretch > 1.0) {
            self.model.stretch_all(stretch.min(RESCALE));
        }
        Measured::Slopes
    }

    pub(super) fn measure_central(&mut self, outcomes: &[f64], standing: Standing) -> Measured {
        let (width, value, first) = (self.outcome.len(), self.outcome[0], self.unit == 0.0);
        let changes = outcomes.iter().step_by(width).map(|other| (other - value).abs());
        if first {
            let blur = RESOLVED * standing.precision * value.abs();
            if width == 1 && changes.clone().all(|change| change <= blur) && self.zoom(ZOOM) {
                return Measured::Pending;
            }
            let usable = changes.clone().filter(|&change| change > 0.0 && change.is_finite());
            let usable = usable.sorted_by(f64::total_cmp).collect_vec();
            // A constant function may still have constraints to meet.
            let fallback = if width > 1 { 1.0 } else { 0.0 };
            self.unit = usable.get(usable.len() / 4).copied().unwrap_or(fallback);
        }
        self.last_central = self.iterations;
        let mut measured = false;
        for (k, pair) in outcomes.chunks_exact(2 * width).enumerate() {
            measured |= self.measure_direction(k, pair.split_at(width), first);
        }
        if measured {
            return Measured::Slopes;
        }
        self.failures += 1;
        let level = changes.clone().all(|change| change == 0.0);
        if self.zoom(ZOOM.recip()) || !(level || self.has_failed()) {
            Measured::Pending
        } else {
            Measured::Nothing
        }
    }

    /// Sets the slopes along direction `k`, and scales it to a curvature of 1. That is done freely
    /// the `first` time. False if an outcome is not finite.
    fn measure_direction(&mut self, k: usize, pair: (&[f64], &[f64]), first: bool) -> bool {
        let [ahead, behind] = [pair.0, pair.1].map(|outcome| self.changes(outcome));
        let slopes = izip!(&ahead, &behind).map(|(a, b)| 0.5 * (a - b) / self.probe).collect_vec();
        let bulge = self.model.lagrangian(&ahead) + self.model.lagrangian(&behind);
        let curvature = bulge / (self.probe * self.probe);
        if !(dot(&slopes, &slopes) + curvature).is_finite() {
            self.model.forget_step();
            self.model.set_slopes(k, &vec![0.0; slopes.len()]);
            self.model.stretch(k, RESCALE.recip());
            return false;
        }
        // Where the function is nearly linear, the step stays within a quarter of the box.
        let slope = self.model.lagrangian(&slopes).abs().max(BALANCED_SLOPE * slopes[0].abs());
        let direction = self.model.direction(k);
        let least = 2.0 * slope * dot(direction, direction).sqrt();
        let stretch = curvature.abs().max(least).sqrt().recip();
        let limited = stretch.clamp(RESCALE.recip(), RESCALE);
        self.model.set_slopes(k, &slopes);
        self.model.stretch(k, if first && stretch.is_finite() { stretch } else { limited });
        true
    }

    /// How an outcome differs from the one at `x`.
    fn changes(&self, outcome: &[f64]) -> Vec<f64> {
        let mut changes = izip!(outcome, &self.outcome).map(|(new, old)| new - old).collect_vec();
        changes[0] /= self.unit;
        changes
    }

    /// Starts again with directions that are `factor` times as long. False if that is not allowed.
    pub(super) fn zoom(&mut self, factor: f64) -> bool {
        if self.zooms == 0 {
            return false;
        }
        self.model.stretch_all(factor);
        self.zooms -= 1;
        (self.unit, self.probe, self.iterations, self.failures) = (0.0, 1.0, 0, 0);
        true
    }
}
