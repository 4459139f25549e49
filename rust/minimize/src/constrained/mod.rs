//! The polish under constraints: sequential quadratic programming, with a damped BFGS model of the
//! Lagrangian. Its lines go down a merit, which is the value plus a penalty for each violation.
//!
//! Its trials are the free variables themselves, and it leaves the integers as they are.

mod differences;
mod frame;
mod linear;
mod quadratic;
mod restoration;

use euclidean_gas_base::lanes::{add_scaled, dot, max_abs, scale};
use frame::Frame;
use itertools::{Itertools, izip};
use linear::{Linearization, Step};
use quadratic::Failure;
use restoration::Restoration;
use serde::{Deserialize, Serialize};

use crate::Standing;
use crate::axis::Axis;
use crate::constraints::Constraints;
use crate::polish::{Directions, Line, SIGNIFICANT, Stall, TIGHT_LINE};
use crate::population::diagonal;

/// The length of differences, as a share of the last step's, or after a failure of theirs.
const PROBE: f64 = 0.1;
const PROBE_AFTER_FAILURE: f64 = 0.03;
/// Until one fails they are at least this many widths long.
const LEAST_PROBE: f64 = 1e-6;
const MAX_FAILURES: u32 = 3;
/// A line first tries to move a variable by at most this many widths, which cross even bounds.
const LONGEST_STEP: f64 = 2.0;
/// A step of fewer widths than this ends the polish.
const SMALLEST_STEP: f64 = 1e-14;
/// The shares of the violations that a step tries to remove, until the linear constraints allow it.
const REMOVED_SHARES: [f64; 4] = [1.0, 0.5, 0.15, 0.03];
/// After so many steps in a row that could not remove all, the constraints are out of reach.
const MAX_PARTIAL_STEPS: u32 = 3;
/// A violation costs this many times its multiplier.
const PENALTY: f64 = 1.5;
/// One step lowers the model's curvature along it to no less than this share.
const DAMPING: f64 = 0.2;
/// A new model gives each variable at least the curvature that stops it within this many widths,
/// and at least this share of the largest such curvature.
const FIRST_STEP: f64 = 0.5;
const LEAST_CURVATURE: f64 = 0.01;

/// Where the polish is, and what it has measured there or a step before.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Place {
    frame: Frame,
    x: Vec<f64>,
    outcome: Vec<f64>,
    /// A row of slopes for the function, in its unit, and then one for each residual.
    slopes: Vec<f64>,
}

impl Place {
    fn residuals(&self) -> &[f64] {
        &self.outcome[1..]
    }

    fn gradient(&self) -> &[f64] {
        &self.slopes[..self.frame.len()]
    }

    fn normals(&self) -> &[f64] {
        &self.slopes[self.frame.len()..]
    }
}

/// A step along the directions, and the Lagrangian's slopes along them before it.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Move {
    step: Vec<f64>,
    slopes: Vec<f64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Stage {
    Start,
    Differences,
    /// With the outcome at its best trial.
    Line(Line, Vec<f64>),
    Restoration(Restoration),
}

/// What comes of a round of trials.
pub enum Verdict<'a> {
    GoesOn,
    Ends,
    /// It ends at a point that meets the constraints within their tolerances there.
    Feasible {
        x: &'a [f64],
        outcome: &'a [f64],
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ConstrainedPolish {
    stage: Stage,
    place: Place,
    /// There are none at first, and after a failure.
    directions: Option<Directions>,
    last: Option<Move>,
    multipliers: Vec<f64>,
    /// The cost of each positive residual in the merit.
    penalties: Vec<f64>,
    /// A typical change of the function, in which all changes are counted. 0 until it is known.
    unit: f64,
    /// The length of differences, in widths.
    probe: f64,
    /// The batch size.
    slots: usize,
    stall: Stall,
    failures: u32,
    partial_steps: u32,
}

impl ConstrainedPolish {
    /// `x` has a value for each of the `axes`, and at least one of those is real.
    pub fn new(
        axes: &[Axis],
        x: Vec<f64>,
        probe: f64,
        constraints: &Constraints,
        slots: usize,
    ) -> Self {
        let residuals = constraints.width() - 1;
        Self {
            stage: Stage::Start,
            place: Place { frame: Frame::new(axes, &x), x, outcome: vec![], slopes: vec![] },
            directions: None,
            last: None,
            multipliers: vec![0.0; residuals],
            penalties: vec![0.0; residuals],
            unit: 0.0,
            probe: probe.max(LEAST_PROBE),
            slots,
            stall: Stall::default(),
            failures: 0,
            partial_steps: 0,
        }
    }

    /// Appends the trials at which outcomes are wanted, row after row.
    pub fn propose(&self, trials: &mut Vec<f64>) {
        let Place { frame, x, .. } = &self.place;
        match &self.stage {
            Stage::Start => trials.extend(x),
            Stage::Differences => differences::propose(frame, x, self.probe, trials),
            Stage::Line(line, _) => line.trials().for_each(|t| trials.extend(self.along(line, t))),
            Stage::Restoration(restoration) => restoration.propose(&self.place, trials),
        }
    }

    pub fn learn(
        &mut self,
        outcomes: &[f64],
        constraints: &Constraints,
        standing: Standing,
    ) -> Verdict<'_> {
        let descends = match std::mem::replace(&mut self.stage, Stage::Differences) {
            Stage::Start => {
                self.place.outcome = outcomes.to_vec();
                let finite = outcomes.iter().all(|entry| entry.is_finite());
                return if finite { Verdict::GoesOn } else { Verdict::Ends };
            }
            Stage::Differences => {
                self.measure(outcomes);
                self.start_line(standing)
            }
            Stage::Line(line, reached) => self.follow_line(line, reached, outcomes, standing),
            Stage::Restoration(mut restoration) => {
                if restoration.learn(&mut self.place, outcomes, constraints) {
                    return Verdict::Feasible { x: &self.place.x, outcome: &self.place.outcome };
                }
                return self.restore(restoration, standing);
            }
        };
        let outside = constraints.infeasibility(&self.place.outcome) > 0.0;
        // The budget must not end while the polish is just outside the constraints.
        let needed = (2 * self.place.frame.len()).max(self.slots)
            + restoration::ROUNDS * restoration::TRIALS.max(self.slots);
        let hurries = outside && standing.left < needed as u64;
        match (descends, &self.stage) {
            (true, Stage::Line(..)) => Verdict::GoesOn,
            (true, _) if !hurries => Verdict::GoesOn,
            _ if outside => self.restore(Restoration::new(constraints), standing),
            _ => Verdict::Ends,
        }
    }

    fn restore(&mut self, mut restoration: Restoration, standing: Standing) -> Verdict<'_> {
        if !restoration.aim(&self.place, standing.interrupted) {
            return Verdict::Ends;
        }
        self.stage = Stage::Restoration(restoration);
        Verdict::GoesOn
    }

    fn along(&self, line: &Line, length: f64) -> Vec<f64> {
        let origin = vec![0.0; line.direction.len()];
        self.place.frame.after(&self.place.x, line.at(&origin, length))
    }

    /// The Lagrangian's row in a table with a row for the function and for each residual.
    fn lagrangian(&self, table: &[f64]) -> Vec<f64> {
        let (own, others) = table.split_at(self.place.frame.len());
        let mut sum = own.to_vec();
        for (row, &multiplier) in izip!(others.chunks_exact(own.len()), &self.multipliers) {
            add_scaled(&mut sum, multiplier, row);
        }
        sum
    }

    /// Takes the outcomes of the differences, and brings the model up to date.
    fn measure(&mut self, outcomes: &[f64]) {
        let Place { frame, x, outcome, .. } = &self.place;
        let n = frame.len();
        let mut found = differences::measure(frame, x, self.probe, outcome, outcomes);
        if self.unit == 0.0 {
            // A constant function may still have constraints to meet.
            let sizes = [max_abs(&found.slopes[..n]), max_abs(&found.curvatures[..n]), outcome[0]];
            self.unit = sizes.into_iter().find(|size| size.is_normal()).map_or(1.0, f64::abs);
        }
        for table in [&mut found.slopes, &mut found.curvatures] {
            table[..n].iter_mut().for_each(|entry| *entry /= self.unit);
        }
        self.place.slopes = found.slopes;
        let gradient = self.lagrangian(&self.place.slopes);
        match (&mut self.directions, self.last.take()) {
            (None, _) => self.directions = Some(self.new_directions(&found.curvatures)),
            (Some(directions), Some(last)) => {
                let change = damped_change(&last, directions.slopes(&gradient));
                directions.learn(&last.step, &change);
            }
            (Some(_), None) => {}
        }
    }

    fn new_directions(&self, curvatures: &[f64]) -> Directions {
        let gradient = self.place.gradient();
        let least = LEAST_CURVATURE * max_abs(gradient);
        let length = |(slope, curvature): (&f64, f64)| {
            let curvature = curvature.abs().max(slope.abs().max(least) / FIRST_STEP);
            if curvature.is_normal() { curvature.sqrt().recip() } else { 1.0 }
        };
        let lengths = izip!(gradient, self.lagrangian(curvatures)).map(length).collect_vec();
        Directions::new(lengths.len(), diagonal(&lengths))
    }

    /// The step to the model's minimum, and whether it removes all the violations.
    fn plan(&self, directions: &Directions, standing: Standing) -> Option<(Step, bool)> {
        let place = &self.place;
        let linear =
            Linearization::new(&place.frame, &place.x, place.normals(), standing.interrupted);
        for share in REMOVED_SHARES {
            let aims = place.residuals().iter().map(|&r| r.min(share * r)).collect_vec();
            match linear.minimize(directions, place.gradient(), &aims, |_| false) {
                Ok(step) => return Some((step, share == 1.0)),
                Err(Failure::Contradiction(_)) => {}
                Err(Failure::Unfinished) => break,
            }
        }
        None
    }

    /// How much lower the penalties are for these residuals than at `x`.
    fn relief(&self, residuals: &[f64]) -> f64 {
        izip!(&self.penalties, self.place.residuals(), residuals)
            .map(|(penalty, old, new)| penalty * (old.max(0.0) - new.max(0.0)))
            .sum()
    }

    /// The rounding error of the value, in its unit.
    fn rounding(&self, standing: Standing) -> f64 {
        standing.precision * self.place.outcome[0].abs() / self.unit
    }

    /// False if the descent ends.
    fn start_line(&mut self, standing: Standing) -> bool {
        let Some(directions) = &self.directions else { return false };
        let Some((planned, complete)) = self.plan(directions, standing) else {
            return self.probe > LEAST_PROBE && self.partial_steps == 0 && self.fail();
        };
        self.partial_steps = if complete { 0 } else { self.partial_steps + 1 };
        self.multipliers = planned.multipliers;
        for (penalty, multiplier) in izip!(&mut self.penalties, &self.multipliers) {
            *penalty = (PENALTY * multiplier).max(0.5 * (*penalty + PENALTY * multiplier));
        }
        let (place, step) = (&self.place, planned.step);
        let relief = self.relief(&linear::predict(place.normals(), place.residuals(), &step));
        let descent = relief - dot(place.gradient(), &step);
        let promising = descent > SIGNIFICANT * self.rounding(standing) && descent.is_finite();
        if !promising || max_abs(&step) < SMALLEST_STEP {
            // Wide differences may hide a slope.
            let least = self.least_probe(standing);
            let were_wide = self.probe > least / PROBE_AFTER_FAILURE;
            self.probe = least;
            return were_wide;
        }
        // At the model's minimum, the step along the directions balances the slopes along them.
        let mut balance = self.lagrangian(&place.slopes);
        add_scaled(&mut balance, 1.0, &planned.wall_force);
        let mut along_directions = directions.slopes(&balance);
        scale(&mut along_directions, -1.0);
        // On a constraint or a bound the merit has a kink, which no parabola fits.
        let held = self.multipliers.iter().chain(&planned.wall_force).any(|&force| force != 0.0);
        let tolerance = if held { f64::INFINITY } else { TIGHT_LINE };
        let expected = (LONGEST_STEP / max_abs(&step)).min(1.0);
        let mut line = Line::new(along_directions, step, descent, self.slots, tolerance);
        line.expected = expected;
        self.stage = Stage::Line(line, Vec::new());
        self.partial_steps <= MAX_PARTIAL_STEPS
    }

    fn least_probe(&self, standing: Standing) -> f64 {
        LEAST_PROBE.max(self.rounding(standing).sqrt())
    }

    /// Starts again with shorter differences and a new model. False if that was tried too often.
    fn fail(&mut self) -> bool {
        self.failures += 1;
        self.probe *= PROBE_AFTER_FAILURE;
        self.directions = None;
        self.failures < MAX_FAILURES
    }

    /// False if the descent ends.
    fn follow_line(
        &mut self,
        mut line: Line,
        mut reached: Vec<f64>,
        outcomes: &[f64],
        standing: Standing,
    ) -> bool {
        let outcomes = outcomes.chunks_exact(self.place.outcome.len()).collect_vec();
        let gain = |outcome: &&[f64]| {
            let gain =
                (self.place.outcome[0] - outcome[0]) / self.unit + self.relief(&outcome[1..]);
            if outcome.iter().all(|entry| entry.is_finite()) { gain } else { f64::NEG_INFINITY }
        };
        let gains = outcomes.iter().map(gain).collect_vec();
        if line.rounds == 0 && line.bend.is_none() && line.disappoints(gains[0], line.expected) {
            line.bend = self.bend(&line, &outcomes[0][1..], standing);
            if line.bend.is_some() {
                self.stage = Stage::Line(line, reached);
                return true;
            }
        }
        let (winner, goes_on) = line.advance(&gains);
        if let Some(trial) = winner {
            reached = outcomes[trial].to_vec();
        }
        if goes_on {
            self.stage = Stage::Line(line, reached);
            return true;
        }
        self.finish_line(&line, reached, standing)
    }

    /// The bend that makes up for the constraints' curvature, given the residuals at the line's
    /// first trial. There is none unless it is a small correction.
    fn bend(&self, line: &Line, residuals: &[f64], standing: Standing) -> Option<Vec<f64>> {
        let (place, length) = (&self.place, line.expected);
        let step = line.direction.iter().map(|p| length * p).collect_vec();
        let predicted = linear::predict(place.normals(), place.residuals(), &step);
        let surprises = izip!(residuals, predicted).map(|(r, p)| r - p.max(0.0)).collect_vec();
        let trial = self.along(line, length);
        let linear =
            Linearization::new(&place.frame, &trial, place.normals(), standing.interrupted);
        let correction = linear.project(&surprises, |_| false).ok()?;
        let size = max_abs(&correction) / max_abs(&step);
        (size > 0.0 && size < 1.0)
            .then(|| correction.iter().map(|c| c / (length * length)).collect())
    }

    /// Moves to the line's best point. False if the descent ends.
    fn finish_line(&mut self, line: &Line, reached: Vec<f64>, standing: Standing) -> bool {
        if line.best > 0.0 {
            (self.place.x, self.place.outcome) = (self.along(line, line.best), reached);
        }
        if line.gain <= SIGNIFICANT * self.rounding(standing) {
            return self.fail();
        }
        self.failures = 0;
        let probe = PROBE * line.best * max_abs(&line.direction);
        self.probe = probe.min(self.probe).max(self.least_probe(standing));
        let gradient = self.lagrangian(&self.place.slopes);
        let factors = self.place.frame.move_to(&self.place.x);
        izip!(&mut self.place.slopes, factors.iter().cycle()).for_each(|(slope, f)| *slope /= f);
        if let Some(directions) = &mut self.directions {
            let step = line.step.iter().map(|p| line.best * p).collect();
            self.last = Some(Move { step, slopes: directions.slopes(&gradient) });
            directions.change_units(&factors);
        }
        let n = factors.len();
        self.stall.note(self.place.outcome[0], line.disappoints(line.gain, 1.0), n);
        !self.stall.is_stalled(standing.record, n, false)
    }
}

/// How the slopes changed over a move, mixed with what the model expected if they curved too
/// little.
fn damped_change(last: &Move, mut slopes: Vec<f64>) -> Vec<f64> {
    add_scaled(&mut slopes, -1.0, &last.slopes);
    let curvature = dot(&last.step, &slopes) / dot(&last.step, &last.step);
    if curvature < DAMPING {
        let measured_share = (1.0 - DAMPING) / (1.0 - curvature);
        scale(&mut slopes, measured_share);
        add_scaled(&mut slopes, 1.0 - measured_share, &last.step);
    }
    slopes
}
