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
        let slopes = self.model.directions.slopes(gradient);
        if self.unit == 0.0 {
            self.unit = careful_norm(slopes.iter().copied());
        }
        self.model.slopes = slopes.into_iter().map(|slope| slope / self.unit).collect();
        // The last step measured one curvature. It sets the scale of all directions at first, and
        // later only lengthens them, since BFGS is quick to correct those that are too long.
        if let Some(stretch) = self.model.suggested_stretch()
            && (self.iterations == 1 || stretch > 1.0)
        {
            self.model.stretch_all(stretch);
        }
        Measured::Slopes
    }

    pub(super) fn measure_forward(&mut self, values: &[f64]) -> Measured {
        if values.iter().any(|value| !value.is_finite()) {
            return Measured::Pending;
        }
        let length = self.forward_probe();
        for (slope, value) in izip!(&mut self.model.slopes, values) {
            // The curvature is taken to be 1.
            *slope = (value - self.value) / self.unit / length - 0.5 * length;
        }
        if let Some(stretch) = self.model.suggested_stretch().filter(|&stretch| stretch > 1.0) {
            self.model.stretch_all(stretch.min(RESCALE));
        }
        Measured::Slopes
    }

    pub(super) fn measure_central(&mut self, values: &[f64], standing: Standing) -> Measured {
        let (value, first) = (self.value, self.unit == 0.0);
        let changes = values.iter().map(|other| (other - value).abs());
        if first {
            let blur = RESOLVED * standing.precision * value.abs();
            if changes.clone().all(|change| change <= blur) && self.zoom(ZOOM) {
                return Measured::Pending;
            }
            let usable = changes.clone().filter(|&change| change > 0.0 && change.is_finite());
            let usable = usable.sorted_by(f64::total_cmp).collect_vec();
            self.unit = usable.get(usable.len() / 4).copied().unwrap_or(0.0);
        }
        self.last_central = self.iterations;
        let mut measured = false;
        for (k, pair) in values.chunks_exact(2).enumerate() {
            measured |= self.measure_direction(k, [pair[0], pair[1]], first);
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

    /// Sets the slope along direction `k`, and scales it to a curvature of 1. That is done freely
    /// the `first` time. False if a value is not finite.
    fn measure_direction(&mut self, k: usize, pair: [f64; 2], first: bool) -> bool {
        let [ahead, behind] = pair.map(|value| (value - self.value) / self.unit);
        let slope = 0.5 * (ahead - behind) / self.probe;
        let curvature = (ahead + behind) / (self.probe * self.probe);
        if !(slope * slope + curvature).is_finite() {
            self.model.forget_step();
            self.model.slopes[k] = 0.0;
            self.model.stretch(k, RESCALE.recip());
            return false;
        }
        // Where the function is nearly linear, the step stays within a quarter of the box.
        let direction = self.model.directions.get(k);
        let least = 2.0 * slope.abs() * dot(direction, direction).sqrt();
        let stretch = curvature.abs().max(least).sqrt().recip();
        let limited = stretch.clamp(RESCALE.recip(), RESCALE);
        self.model.slopes[k] = slope;
        self.model.stretch(k, if first && stretch.is_finite() { stretch } else { limited });
        true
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
