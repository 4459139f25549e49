//! The local polish: BFGS, with the inverse Hessian kept as S·Sᵀ.
//!
//! Without a gradient, slopes are central differences along the columns of S. The function has
//! about unit curvature along each of them, so one step length suits them all however badly the
//! problem is scaled, and the second differences come free and rescale the columns. That length
//! follows the last gain: it starts wide, above any noise, and shrinks as the polish converges.

use std::collections::VecDeque;

use itertools::{Itertools, izip};
use serde::{Deserialize, Serialize};

use super::Standing;
use super::line::Line;
use crate::numerics::lanes::{add_scaled, careful_norm, dot, max_abs, scale};

/// The first differences' length, as a share of the directions given.
const FIRST_PROBE: f64 = 0.2;
/// Later ones' length, as a share of the last step's.
const PROBE: f64 = 0.15;
/// The most that one second difference may stretch or shrink a direction.
const RESCALE: f64 = 3.0;
const MAX_FAILURES: u32 = 3;
/// Ends a polish toward a value of 0 at the centre of the box, where rounding never would.
const SMALLEST_STEP: f64 = 1e-30;
/// The polish gives up once its recent gains are below this share of its distance from the record.
const HOPELESS: f64 = 0.03;

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Stage {
    Start,
    Differences,
    Line(Line),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Polish {
    stage: Stage,
    x: Vec<f64>,
    value: f64,
    /// The value and the gradient at the best trial of the line. No gradient means differences.
    reached: (f64, Option<Vec<f64>>),
    /// The columns of S.
    directions: Vec<f64>,
    /// A typical change of the function, in which all changes are counted. 0 until it is known.
    unit: f64,
    /// The multiple of each direction at which differences are taken.
    probe: f64,
    /// The last step and the slopes before it, both along the directions.
    last: Option<(Vec<f64>, Vec<f64>)>,
    slopes: Vec<f64>,
    recent_values: VecDeque<f64>,
    iterations: usize,
    /// By how many the lines that gained far less than predicted outnumber the others, of late.
    mispredictions: usize,
    failures: u32,
}

impl Polish {
    /// `directions` are `d` vectors that span the surroundings of `x` worth looking at.
    pub fn new(x: Vec<f64>, mut directions: Vec<f64>) -> Self {
        scale(&mut directions, FIRST_PROBE);
        Self {
            stage: Stage::Start,
            x,
            value: f64::INFINITY,
            reached: (f64::INFINITY, None),
            directions,
            unit: 0.0,
            probe: 1.0,
            last: None,
            slopes: Vec::new(),
            recent_values: VecDeque::new(),
            iterations: 0,
            mispredictions: 0,
            failures: 0,
        }
    }

    /// The coordinates at which values are wanted, row after row.
    pub fn wanted(&self) -> Vec<f64> {
        let along = |direction, length: f64| {
            izip!(&self.x, direction).map(move |(x, step): (_, &f64)| x + length * step)
        };
        match &self.stage {
            Stage::Start => self.x.clone(),
            Stage::Line(line) => along(&line.direction[..], line.trial).collect(),
            Stage::Differences => {
                let mut wanted = Vec::with_capacity(2 * self.directions.len());
                for direction in self.directions.chunks_exact(self.x.len()) {
                    wanted.extend(along(direction, self.probe));
                    wanted.extend(along(direction, -self.probe));
                }
                wanted
            }
        }
    }

    /// Whether a gradient at the one wanted point would be used.
    pub fn uses_gradient(&self) -> bool {
        matches!(self.stage, Stage::Start) || self.reached.1.is_some()
    }

    /// Takes the wanted values, finite or +∞. False if the polish ends.
    pub fn advance(
        &mut self,
        values: &[f64],
        gradient: Option<Vec<f64>>,
        standing: Standing,
    ) -> bool {
        let gradient = gradient.filter(|gradient| gradient.iter().all(|g| g.is_finite()));
        match std::mem::replace(&mut self.stage, Stage::Differences) {
            Stage::Start => {
                (self.value, self.reached) = (values[0], (values[0], gradient));
                self.value.is_finite() && self.follow_gradient()
            }
            Stage::Differences => self.follow_differences(values),
            Stage::Line(mut line) => {
                let gain = (self.value - values[0]) / self.unit;
                if gain > line.gain {
                    self.reached = (values[0], gradient);
                }
                if line.advance(gain) {
                    self.stage = Stage::Line(line);
                    return true;
                }
                self.finish_line(&line, standing) && self.follow_gradient()
            }
        }
    }

    /// Starts a line from the gradient. Without one, differences come next.
    fn follow_gradient(&mut self) -> bool {
        let Some(gradient) = &self.reached.1 else { return true };
        let slope = |direction| dot(direction, gradient);
        self.slopes = self.directions.chunks_exact(self.x.len()).map(slope).collect();
        if self.unit == 0.0 {
            self.unit = careful_norm(self.slopes.iter().copied());
        }
        self.slopes.iter_mut().for_each(|slope| *slope /= self.unit);
        // The last step measured one curvature. It sets the scale of all directions at first, and
        // later only lengthens them, since BFGS is quick to correct those that are too long.
        if let Some((step, before)) = &self.last {
            let change =
                izip!(&self.slopes, before).map(|(now, before)| now - before).collect_vec();
            let stretch = (dot(step, &change) / dot(&change, &change)).sqrt();
            if stretch.is_normal() && (self.iterations == 1 || stretch > 1.0) {
                (0..self.x.len()).for_each(|k| self.stretch(k, stretch));
            }
        }
        self.start_line(0.9)
    }

    fn follow_differences(&mut self, values: &[f64]) -> bool {
        let (d, first) = (self.x.len(), self.unit == 0.0);
        if first {
            let changes = values.iter().map(|value| (value - self.value).abs());
            let changes = changes.filter(|c| c.is_finite() && *c > 0.0).sorted_by(f64::total_cmp);
            self.unit = changes.as_slice().get(changes.len() / 4).copied().unwrap_or(0.0);
        }
        self.slopes = vec![0.0; d];
        let mut blocked = 0;
        for (k, pair) in values.chunks_exact(2).enumerate() {
            let [ahead, behind] = [0, 1].map(|side| (pair[side] - self.value) / self.unit);
            let slope = 0.5 * (ahead - behind) / self.probe;
            let curvature = (ahead + behind) / (self.probe * self.probe);
            if !(slope * slope + curvature).is_finite() {
                blocked += 1;
                self.last = None;
                self.stretch(k, 1.0 / RESCALE);
                continue;
            }
            // Where the function is nearly linear, the step stays within a quarter of the box.
            let direction = &self.directions[k * d..][..d];
            let least = 2.0 * slope.abs() * dot(direction, direction).sqrt();
            let stretch = 1.0 / curvature.abs().max(least).sqrt();
            let free = first && stretch.is_finite();
            self.slopes[k] = slope;
            self.stretch(k, if free { stretch } else { stretch.clamp(1.0 / RESCALE, RESCALE) });
        }
        if blocked == d {
            self.failures += 1;
            return self.failures < MAX_FAILURES && values.iter().any(|&value| value != self.value);
        }
        self.start_line(0.2)
    }

    /// Multiplies direction `k` by `factor`, and keeps what is measured along it in step.
    fn stretch(&mut self, k: usize, factor: f64) {
        let d = self.x.len();
        scale(&mut self.directions[k * d..][..d], factor);
        self.slopes[k] *= factor;
        if let Some((step, slopes)) = &mut self.last {
            step[k] /= factor;
            slopes[k] *= factor;
        }
    }

    /// S times `weights`.
    fn combine(&self, weights: &[f64]) -> Vec<f64> {
        let mut sum = vec![0.0; self.x.len()];
        for (direction, &weight) in izip!(self.directions.chunks_exact(self.x.len()), weights) {
            add_scaled(&mut sum, weight, direction);
        }
        sum
    }

    /// The BFGS update in product form: for a step p that changed the slopes by y, S becomes
    /// S·(I + p·vᵀ) with v = p/(|p|·√(p·y)) - y/(p·y).
    fn learn(&mut self) {
        let Some((step, before)) = self.last.take() else { return };
        let change = izip!(&self.slopes, before).map(|(now, before)| now - before).collect_vec();
        let (curving, length) = (dot(&step, &change), dot(&step, &step).sqrt());
        if curving > 1e-8 * length * dot(&change, &change).sqrt() {
            let (moved, along) = (self.combine(&step), dot(&step, &self.slopes));
            let directions = self.directions.chunks_exact_mut(moved.len());
            for (direction, slope, p, y) in izip!(directions, &mut self.slopes, step, change) {
                let v = p / (length * curving.sqrt()) - y / curving;
                add_scaled(direction, v, &moved);
                *slope += v * along;
            }
        }
    }

    fn start_line(&mut self, tolerance: f64) -> bool {
        self.learn();
        let mut direction = self.combine(&self.slopes);
        scale(&mut direction, -1.0);
        let (descent, length) =
            (dot(&self.slopes, &self.slopes), dot(&direction, &direction).sqrt());
        self.stage = Stage::Line(Line::new(direction, descent, length.recip().min(1.0), tolerance));
        descent.is_normal() && length.is_normal()
    }

    /// Moves to the line's best point. False if the polish ends there.
    fn finish_line(&mut self, line: &Line, standing: Standing) -> bool {
        let (d, exact) = (self.x.len(), self.reached.1.is_some());
        let noise = standing.precision * self.value.abs() / self.unit;
        if line.best > 0.0 {
            add_scaled(&mut self.x, line.best, &line.direction);
            let step = self.slopes.iter().map(|slope| -line.best * slope).collect();
            (self.value, self.last) = (self.reached.0, Some((step, self.slopes.clone())));
        }
        if line.gain > 4.0 * noise {
            (self.failures, self.probe) = (0, PROBE * line.gain.min(line.descent).sqrt());
        } else {
            self.failures += 1;
            self.probe = 0.1 * if self.iterations == 0 { line.descent.sqrt() } else { self.probe };
        }
        self.probe = self.probe.max(10.0 * noise.sqrt());
        self.iterations += 1;

        // A long curved valley takes many steps, but the model predicts them. At a kink it does not.
        self.mispredictions = self
            .mispredictions
            .saturating_add_signed(if line.gain < 0.25 * line.descent { 1 } else { -1 });
        let rough = self.mispredictions > if exact { 50 * d } else { 5 * d + 30 };
        self.recent_values.push_back(self.value);
        let earlier = (self.recent_values.len() > d + 5).then(|| self.recent_values.pop_front());
        let gap = self.value - standing.record;
        let hopeless = earlier.flatten().is_some_and(|value| value - self.value < HOPELESS * gap);
        // With a gradient, a failed line would only be searched again.
        let stuck = self.failures >= MAX_FAILURES || (exact && line.best == 0.0);
        let converged = line.descent < 4.0 * noise && self.failures > 0;
        let negligible = line.best > 0.0 && line.best * max_abs(&line.direction) < SMALLEST_STEP;
        !(hopeless || stuck || converged || negligible || rough)
    }
}
