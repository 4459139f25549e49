//! The local polish: BFGS, which under constraints becomes sequential quadratic programming.
//!
//! Without a gradient, slopes are differences along the model's directions. One length suits them
//! all, and it follows the last gain: it starts wide, above any ripples, and shrinks as the polish
//! converges. Central differences also measure the curvature, which rescales the directions.

mod line;
mod model;
mod quadratic;
mod slopes;
mod stall;

use euclidean_gas_base::lanes::{dot, max_abs};
use itertools::{Itertools, izip};
use line::Line;
use model::Model;
use serde::{Deserialize, Serialize};
use slopes::{Measured, ZOOM};
use stall::Stall;

use super::Standing;
use super::constraints::Constraints;

/// The length of central differences, as a share of the last step's, or after a failure of theirs.
const PROBE: f64 = 0.25;
const PROBE_AFTER_FAILURE: f64 = 0.1;
/// It is at least this many times the length at which rounding hides the curvature.
const LEAST_PROBE: f64 = 10.0;
/// Forward differences cost half as much. They serve while lines gain this share of what their
/// slopes promise, and for at most so many iterations in a row.
const FORWARD_GAIN: f64 = 0.001;
const MAX_FORWARD: usize = 15;
/// How exact a line search is when slopes are dear, and when a gradient makes them cheap.
const TIGHT_LINE: f64 = 0.2;
const LOOSE_LINE: f64 = 0.9;
/// A line fails unless it gains more than this many rounding errors.
const SIGNIFICANT: f64 = 4.0;
const MAX_FAILURES: u32 = 3;
/// Ends a polish toward a value of 0 at the centre of the box, where rounding never would.
const SMALLEST_STEP: f64 = 1e-30;
/// A violation costs this many times its multiplier.
const PENALTY: f64 = 1.5;
/// The first step back into the constraints overshoots by this share, and each of a few more
/// by this many times more.
const OVERSHOOT: f64 = 0.01;
const OVERSHOOT_GROWTH: f64 = 8.0;
const MAX_RETURNS: u32 = 8;

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Stage {
    Start,
    Central,
    Forward,
    Line(Line),
    /// Steps converge from outside the constraints, so the last ones aim inside.
    Return {
        trial: Vec<f64>,
        attempts: u32,
    },
}

/// What the polish is told about the coordinates that it wanted.
pub struct Report<'a> {
    pub outcomes: &'a [f64],
    /// Row after row, if the polish uses gradients.
    pub gradients: &'a [f64],
    pub constraints: &'a Constraints,
    pub standing: Standing,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Polish {
    stage: Stage,
    model: Model,
    x: Vec<f64>,
    /// The value and the residuals at `x`.
    outcome: Vec<f64>,
    /// The outcome and the gradient at the best trial of the line. No gradient means differences.
    reached: Vec<f64>,
    gradient: Option<Vec<f64>>,
    /// The cost of each positive residual, in the merit that lines go down.
    penalties: Vec<f64>,
    /// A typical change of the function, in which all changes are counted. 0 until it is known.
    unit: f64,
    /// The multiple of each direction at which central differences are taken.
    probe: f64,
    /// The batch size.
    slots: usize,
    /// How often the directions may still be zoomed. It is 0 once a step has succeeded.
    zooms: u32,
    stall: Stall,
    iterations: usize,
    /// The last iteration whose differences were central.
    last_central: usize,
    failures: u32,
}

impl Polish {
    /// `directions` are the first differences to take. If their length is only a guess, `zooms`
    /// is the number of other lengths to try.
    pub fn new(
        x: Vec<f64>,
        directions: Vec<f64>,
        zooms: u32,
        constraints: &Constraints,
        slots: usize,
    ) -> Self {
        let residuals = constraints.width() - 1;
        Self {
            stage: Stage::Start,
            model: Model::new(x.len(), directions, residuals),
            x,
            outcome: Vec::new(),
            reached: Vec::new(),
            gradient: None,
            penalties: vec![0.0; residuals],
            unit: 0.0,
            probe: 1.0,
            slots,
            zooms,
            stall: Stall::default(),
            iterations: 0,
            last_central: 0,
            failures: 0,
        }
    }

    /// Appends the coordinates at which values are wanted, row after row.
    pub fn propose(&self, trials: &mut Vec<f64>) {
        let mut differences = |lengths: &[f64]| {
            for (k, length) in (0..self.model.len()).cartesian_product(lengths) {
                trials.extend(izip!(&self.x, self.model.direction(k)).map(|(x, s)| x + length * s));
            }
        };
        match &self.stage {
            Stage::Central => differences(&[self.probe, -self.probe]),
            Stage::Forward => differences(&[self.forward_probe()]),
            Stage::Start => trials.extend(&self.x),
            Stage::Line(line) => line.trials().for_each(|t| trials.extend(line.at(&self.x, t))),
            Stage::Return { trial, .. } => trials.extend(trial),
        }
    }

    /// Whether gradients at the wanted coordinates would be used.
    pub fn uses_gradient(&self) -> bool {
        matches!(self.stage, Stage::Start) || self.gradient.is_some()
    }

    /// False if the polish ends.
    pub fn learn(&mut self, report: &Report) -> bool {
        let Report { outcomes, constraints, standing, .. } = *report;
        let measured = match std::mem::replace(&mut self.stage, Stage::Central) {
            Stage::Start => {
                self.reach(report, 0);
                self.outcome.clone_from(&self.reached);
                if outcomes.iter().any(|entry| !entry.is_finite()) {
                    return false;
                }
                self.measure_gradient()
            }
            Stage::Central => self.measure_central(outcomes, standing),
            Stage::Forward => self.measure_forward(outcomes),
            Stage::Line(line) => self.follow_line(line, report),
            Stage::Return { trial, attempts } => {
                if constraints.score(outcomes) < constraints.score(&self.outcome) {
                    (self.x, self.outcome) = (trial, outcomes.to_vec());
                }
                return self.start_return(constraints, attempts);
            }
        };
        let goes_on = self.follow(measured);
        // The budget must not end while the polish is just outside the constraints.
        let needed = (2 * self.model.len()).max(self.slots) + MAX_RETURNS as usize * self.slots;
        let must_return = standing.left < needed as u64
            && self.iterations > 0
            && constraints.infeasibility(&self.outcome) > 0.0;
        (goes_on && !must_return) || self.start_return(constraints, 0)
    }

    /// Keeps what the report says of one trial.
    fn reach(&mut self, report: &Report, trial: usize) {
        let (d, width) = (self.x.len(), report.constraints.width());
        self.reached = report.outcomes[trial * width..][..width].to_vec();
        let gradient = report.gradients.chunks_exact(d).nth(trial);
        self.gradient = gradient.filter(|g| g.iter().all(|g| g.is_finite())).map(<[f64]>::to_vec);
    }

    /// How much lower the penalties are for these residuals than at `x`.
    fn relief(&self, residuals: &[f64]) -> f64 {
        izip!(&self.penalties, &self.outcome[1..], residuals)
            .map(|(penalty, old, new)| penalty * (old.max(0.0) - new.max(0.0)))
            .sum()
    }

    fn has_failed(&self) -> bool {
        self.failures >= MAX_FAILURES
    }

    /// Starts a line if there are slopes for one. False if the polish ends.
    fn follow(&mut self, measured: Measured) -> bool {
        match measured {
            Measured::Slopes => self.start_line() || self.tries_again(),
            Measured::Pending => true,
            Measured::Nothing => false,
        }
    }

    /// Whether differences may succeed where the last ones gave no step: central ones after
    /// forward ones, or shorter ones.
    fn tries_again(&mut self) -> bool {
        self.gradient.is_none() && (self.last_central != self.iterations || self.zoom(ZOOM.recip()))
    }

    /// False if the model has no step to offer.
    fn start_line(&mut self) -> bool {
        self.model.learn();
        let residuals = &self.outcome[1..];
        let Some(step) = self.model.plan(residuals) else { return false };
        for (penalty, multiplier) in izip!(&mut self.penalties, &self.model.multipliers) {
            *penalty = (PENALTY * multiplier).max(0.5 * (*penalty + PENALTY * multiplier));
        }
        let relief = self.relief(&self.model.predict(residuals, &step));
        let descent = relief - dot(self.model.gradient(), &step);
        let direction = self.model.displacement(&step);
        let usable =
            descent.is_normal() && descent > 0.0 && dot(&direction, &direction).is_normal();
        // On a constraint the merit has a kink, which no parabola fits.
        let on_constraint = self.model.multipliers.iter().any(|&multiplier| multiplier > 0.0);
        let tolerance = match self.gradient {
            _ if on_constraint => f64::INFINITY,
            Some(_) => LOOSE_LINE,
            None => TIGHT_LINE,
        };
        if usable {
            self.stage = Stage::Line(Line::new(step, direction, descent, self.slots, tolerance));
        }
        usable
    }

    fn follow_line(&mut self, mut line: Line, report: &Report) -> Measured {
        let width = self.outcome.len();
        let gain = |outcome: &[f64]| {
            (self.outcome[0] - outcome[0]) / self.unit + self.relief(&outcome[1..])
        };
        let gains = report.outcomes.chunks_exact(width).map(gain).collect_vec();
        let disappoints = line.disappoints(gains[0], line.expected);
        if width > 1 && disappoints && line.rounds == 0 && line.bend.is_none() {
            line.bend = self.bend(&line, &report.outcomes[1..width]);
            if line.bend.is_some() {
                self.stage = Stage::Line(line);
                return Measured::Pending;
            }
        }
        let (winner, goes_on) = line.advance(&gains);
        if let Some(trial) = winner {
            self.reach(report, trial);
        }
        if goes_on {
            self.stage = Stage::Line(line);
            return Measured::Pending;
        }
        if self.finish_line(&line, report.standing) {
            self.measure_gradient()
        } else {
            Measured::Nothing
        }
    }

    /// The bend that makes up for the constraints' curvature, given the residuals at the line's
    /// first trial. There is none unless it is a small correction.
    fn bend(&self, line: &Line, residuals: &[f64]) -> Option<Vec<f64>> {
        let length = line.expected;
        let step = line.step.iter().map(|p| length * p).collect_vec();
        let predicted = self.model.predict(&self.outcome[1..], &step);
        let surprises = izip!(residuals, predicted).map(|(r, p)| r - p.max(0.0)).collect_vec();
        let correction = self.model.projection(&surprises)?;
        let size = max_abs(&correction) / (length * max_abs(&line.direction));
        (size > 0.0 && size < 1.0)
            .then(|| correction.iter().map(|c| c / (length * length)).collect())
    }

    /// Moves to the line's best point, and chooses the next differences. False if the polish ends.
    fn finish_line(&mut self, line: &Line, standing: Standing) -> bool {
        let (directions, exact) = (self.model.len(), self.gradient.is_some());
        let rounding = standing.precision * self.outcome[0].abs() / self.unit;
        if line.best > 0.0 {
            self.x = line.at(&self.x, line.best).collect();
            self.outcome.clone_from(&self.reached);
            self.model.note_step(line.step.iter().map(|p| line.best * p).collect());
        }
        let length = dot(&line.step, &line.step).sqrt();
        if line.gain > SIGNIFICANT * rounding {
            (self.failures, self.zooms) = (0, 0);
            self.probe = PROBE * line.gain.sqrt().min(length);
        } else if !exact && self.zoom(ZOOM.recip()) {
            return true;
        } else if exact || self.last_central == self.iterations {
            self.failures += 1;
            self.probe =
                PROBE_AFTER_FAILURE * if self.iterations == 0 { length } else { self.probe };
        }
        self.probe = self.probe.max(LEAST_PROBE * rounding.sqrt());
        self.iterations += 1;

        let saves_rounds = self.penalties.is_empty() && self.slots < 2 * directions;
        let accurate =
            line.gain > FORWARD_GAIN * line.descent && self.forward_probe() > rounding.sqrt();
        if saves_rounds && accurate && self.iterations - self.last_central < MAX_FORWARD {
            self.stage = Stage::Forward;
        }

        self.stall.note(self.outcome[0], line.disappoints(line.gain, 1.0), directions);
        // With a gradient, a failed line would only be searched again.
        let stuck = self.has_failed() || (exact && line.best == 0.0);
        let converged = line.descent < SIGNIFICANT * rounding && self.failures > 0;
        let negligible = line.best > 0.0 && line.best * max_abs(&line.direction) < SMALLEST_STEP;
        let stalled = self.stall.is_stalled(standing.record, directions, exact);
        !(stuck || converged || negligible || stalled)
    }

    /// Aims a little inside the constraints. False if `x` is feasible, or if that is given up.
    fn start_return(&mut self, constraints: &Constraints, attempts: u32) -> bool {
        if constraints.infeasibility(&self.outcome) == 0.0 || attempts == MAX_RETURNS {
            return false;
        }
        let residuals = &self.outcome[1..];
        let normals = self.model.normals().chunks(self.model.len());
        let slopes = normals.map(|normal| dot(normal, normal).sqrt()).collect_vec();
        let distance = izip!(residuals, &slopes).map(|(r, slope)| r / slope).fold(0.0, f64::max);
        let margin = distance * OVERSHOOT * libm::pow(OVERSHOOT_GROWTH, attempts.into());
        let aims = izip!(residuals, slopes, constraints.equalities())
            .map(|(&r, slope, equality)| if equality { r } else { r + margin * slope })
            .collect_vec();
        let Some(displacement) = self.model.projection(&aims) else { return false };
        let trial = izip!(&self.x, displacement).map(|(x, change)| x + change).collect();
        self.stage = Stage::Return { trial, attempts: attempts + 1 };
        true
    }
}
