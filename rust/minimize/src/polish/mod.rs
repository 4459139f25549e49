//! The local polish without constraints: BFGS in the coordinates of a chart.
//!
//! Without a gradient, slopes are differences along the model's directions. One length suits them
//! all, and it follows the last gain: it starts wide, above any ripples, and shrinks as the polish
//! converges. Central differences also measure the curvature, which rescales the directions.

mod directions;
mod line;
mod model;
mod slopes;
mod stall;

pub use directions::Directions;
use euclidean_gas_base::lanes::{dot, max_abs};
use itertools::{Itertools, izip};
pub use line::Line;
use model::Model;
use serde::{Deserialize, Serialize};
use slopes::{Measured, ZOOM};
pub use stall::{HopTarget, Stall};

use super::Standing;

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
pub const TIGHT_LINE: f64 = 0.2;
const LOOSE_LINE: f64 = 0.9;
/// A line fails unless it gains more than this many rounding errors.
pub const SIGNIFICANT: f64 = 4.0;
const MAX_FAILURES: u32 = 3;
/// Ends a polish toward a value of 0 at the centre of the box, where rounding never would.
const SMALLEST_STEP: f64 = 1e-30;

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Stage {
    Start,
    Central,
    Forward,
    Line(Line),
}

/// What the polish is told about the coordinates that it wanted.
pub struct Report<'a> {
    pub values: &'a [f64],
    /// Row after row, if the polish uses gradients.
    pub gradients: &'a [f64],
    pub standing: Standing<'a>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Polish {
    stage: Stage,
    model: Model,
    x: Vec<f64>,
    value: f64,
    /// The value and the gradient at the best trial of the line. No gradient means differences.
    reached: f64,
    gradient: Option<Vec<f64>>,
    /// A typical change of the function, in which all changes are counted. 0 until it is known.
    unit: f64,
    /// The multiple of each direction at which central differences are taken.
    probe: f64,
    /// The batch size.
    slots: usize,
    /// How often the directions may still be zoomed. It is 0 once a step has succeeded.
    zooms: u32,
    pub stall: Stall,
    iterations: usize,
    /// The last iteration whose differences were central.
    last_central: usize,
    failures: u32,
}

impl Polish {
    /// `directions` are the first differences to take. If their length is only a guess, `zooms`
    /// is the number of other lengths to try.
    pub fn new(x: Vec<f64>, directions: Vec<f64>, zooms: u32, slots: usize) -> Self {
        Self {
            stage: Stage::Start,
            model: Model::new(Directions::new(x.len(), directions)),
            x,
            value: f64::INFINITY,
            reached: f64::INFINITY,
            gradient: None,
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
                let direction = self.model.directions.get(k);
                trials.extend(izip!(&self.x, direction).map(|(x, s)| x + length * s));
            }
        };
        match &self.stage {
            Stage::Central => differences(&[self.probe, -self.probe]),
            Stage::Forward => differences(&[self.forward_probe()]),
            Stage::Start => trials.extend(&self.x),
            Stage::Line(line) => line.trials().for_each(|t| trials.extend(line.at(&self.x, t))),
        }
    }

    /// Whether gradients at the wanted coordinates would be used.
    pub fn uses_gradient(&self) -> bool {
        matches!(self.stage, Stage::Start) || self.gradient.is_some()
    }

    /// False if the polish ends.
    pub fn learn(&mut self, report: &Report) -> bool {
        let measured = match std::mem::replace(&mut self.stage, Stage::Central) {
            Stage::Start => {
                self.reach(report, 0);
                self.value = self.reached;
                if !self.value.is_finite() {
                    return false;
                }
                self.measure_gradient()
            }
            Stage::Central => self.measure_central(report.values, report.standing),
            Stage::Forward => self.measure_forward(report.values),
            Stage::Line(line) => self.follow_line(line, report),
        };
        self.follow(measured)
    }

    /// Keeps what the report says of one trial.
    fn reach(&mut self, report: &Report, trial: usize) {
        self.reached = report.values[trial];
        let gradient = report.gradients.chunks_exact(self.x.len()).nth(trial);
        self.gradient = gradient.filter(|g| g.iter().all(|g| g.is_finite())).map(<[f64]>::to_vec);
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
        let step = self.model.slopes.iter().map(|slope| -slope).collect_vec();
        let descent = dot(&step, &step);
        let direction = self.model.directions.displacement(&step);
        let usable = descent.is_normal() && dot(&direction, &direction).is_normal();
        let tolerance = if self.gradient.is_some() { LOOSE_LINE } else { TIGHT_LINE };
        if usable {
            self.stage = Stage::Line(Line::new(step, direction, descent, self.slots, tolerance));
        }
        usable
    }

    fn follow_line(&mut self, mut line: Line, report: &Report) -> Measured {
        let gains =
            report.values.iter().map(|value| (self.value - value) / self.unit).collect_vec();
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

    /// Moves to the line's best point, and chooses the next differences. False if the polish ends.
    fn finish_line(&mut self, line: &Line, standing: Standing) -> bool {
        let (directions, exact) = (self.model.len(), self.gradient.is_some());
        let rounding = standing.precision * self.value.abs() / self.unit;
        if line.best > 0.0 {
            self.x = line.at(&self.x, line.best).collect();
            self.value = self.reached;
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

        let saves_rounds = self.slots < 2 * directions;
        let accurate =
            line.gain > FORWARD_GAIN * line.descent && self.forward_probe() > rounding.sqrt();
        if saves_rounds && accurate && self.iterations - self.last_central < MAX_FORWARD {
            self.stage = Stage::Forward;
        }

        self.stall.note(self.value, line.disappoints(line.gain, 1.0), directions);
        // With a gradient, a failed line would only be searched again.
        let stuck = self.has_failed() || (exact && line.best == 0.0);
        let converged = line.descent < SIGNIFICANT * rounding && self.failures > 0;
        let negligible = line.best > 0.0 && line.best * max_abs(&line.direction) < SMALLEST_STEP;
        let stalled = self.stall.is_stalled(standing.record, directions, exact);
        !(stuck || converged || negligible || stalled)
    }
}
