//! One run: a population, and then the polish of its best point.

use euclidean_gas_base::lanes::{max_abs, scale};
use itertools::{Itertools, izip};
use serde::{Deserialize, Serialize};

use super::constrained::{ConstrainedPolish, Verdict};
use super::constraints::Constraints;
use super::hopper::Move;
use super::polish::{HopTarget, Polish, Report, Stall};
use super::population::{AnyPopulation, Generation, diagonal};
use super::score::Score;
use super::space::Chart;
use super::{Generator, Standing};
use crate::row;

/// The polish's first differences, as a share of the population's size.
const FIRST_PROBE: f64 = 0.2;
/// Its first differences from a given point, and the number of other lengths that it may try.
const BLIND_PROBE: f64 = 1e-5;
const ZOOMS: u32 = 8;
/// Its first differences from a point that was drawn. They are wide, to see over any ripples.
const WIDE_PROBE: f64 = 0.25;
/// No draw meets an equality, so a population under one forgives the violation that this share of
/// its first generation stays within. In each generation that slack then shrinks by the share
/// `TIGHTENING / (d + TIGHTENING_DELAY)`, slowly enough for the population to follow.
const FORGIVEN_SHARE: f64 = 0.2;
const TIGHTENING: f64 = 0.5;
const TIGHTENING_DELAY: f64 = 3.0;
/// Below this slack, in the constraints' scales, the polish is quicker.
const LAST_SLACK: f64 = 1e-4;

/// How a run searches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// A small Gaussian for a few generations: many basins for the polish.
    Scout,
    /// Jumps along one axis at a time, for variables that barely interact.
    Axial,
    /// A Gaussian, larger each time, until it collapses: it sees the trend under the ripples.
    Wide,
    /// One long differential evolution, for groups of variables with different structure.
    Differential,
    /// A move from a good minimum, for the polish: many minima that lead to one another.
    Hop,
    /// Under noise, a Gaussian around the best point that grows as it needs to.
    Growing,
}

/// What all runs of a search have in common.
#[derive(Serialize, Deserialize)]
pub struct Rules {
    pub constraints: Constraints,
    /// The batch size.
    pub slots: usize,
    pub gradient: bool,
    pub polish: bool,
}

#[derive(Serialize, Deserialize)]
enum Phase {
    Population(Box<AnyPopulation>),
    Polish(Box<Polish>),
    Constrained(Box<ConstrainedPolish>),
}

#[derive(Serialize, Deserialize)]
pub struct Run {
    pub kind: Kind,
    /// How it began, if it is a hop.
    pub hop: Option<Move>,
    /// Whether it only repeats a polish, with tiny bounds taken for 0.
    pub unguarded: bool,
    /// Its place in the order in which runs started.
    pub number: u64,
    pub chart: Chart,
    phase: Phase,
    /// The coordinates that the phase wants, and what is known of the first of them.
    trials: Vec<f64>,
    outcomes: Vec<f64>,
    gradients: Vec<f64>,
    /// The trials that have been handed out.
    issued: usize,
    /// The violation that the population forgives, once it has had a generation.
    slack: Option<f64>,
    /// The population ends when no more evaluations than these are left.
    reserve: u64,
    pub evaluations: u64,
    /// After this many evaluations the population ends unless it holds the record.
    pub probation: u64,
    /// Whether it has been put behind a rival.
    pub waits: bool,
    /// The best trial's score and coordinates.
    pub score: Score,
    pub best: Vec<f64>,
    /// The point at the population's centre, once that has ended.
    pub centre: Option<Vec<f64>>,
    /// The outcome at `best`, if the polish found that it meets the constraints only within their
    /// tolerances there.
    pub restored: Option<Vec<f64>>,
}

impl Run {
    fn new(kind: Kind, chart: Chart, phase: Phase, reserve: u64) -> Self {
        Self {
            kind,
            hop: None,
            unguarded: false,
            number: 0,
            chart,
            phase,
            trials: Vec::new(),
            outcomes: Vec::new(),
            gradients: Vec::new(),
            issued: 0,
            slack: None,
            reserve,
            evaluations: 0,
            probation: u64::MAX,
            waits: false,
            score: Score::WORST,
            best: Vec::new(),
            centre: None,
            restored: None,
        }
    }

    pub fn of_population(
        kind: Kind,
        chart: Chart,
        population: AnyPopulation,
        reserve: u64,
    ) -> Self {
        Self::new(kind, chart, Phase::Population(population.into()), reserve)
    }

    /// A run that only polishes a point, around which the function may have any scale.
    pub fn from_given(chart: Chart, point: &[f64], rules: &Rules) -> Option<Self> {
        let x = chart.coordinates(point);
        Self::of_polish(chart, x, BLIND_PROBE, ZOOMS, rules)
    }

    /// A run that only polishes, from coordinates that were drawn.
    pub fn from_drawn(chart: Chart, x: Vec<f64>, rules: &Rules) -> Option<Self> {
        Self::of_polish(chart, x, WIDE_PROBE, 0, rules)
    }

    /// A run that only polishes, from the coordinates at which a hop has arrived.
    pub fn from_hop(
        chart: Chart,
        x: Vec<f64>,
        hop: Move,
        target: HopTarget,
        rules: &Rules,
    ) -> Option<Self> {
        let probe = if rules.gradient { WIDE_PROBE } else { BLIND_PROBE };
        let mut run = Self::of_polish(chart, x, probe, 0, rules)?;
        if let Phase::Polish(polish) = &mut run.phase {
            polish.stall = Stall::of_hop(target);
        }
        Some(Self { kind: Kind::Hop, hop: Some(hop), ..run })
    }

    fn of_polish(chart: Chart, x: Vec<f64>, probe: f64, zooms: u32, rules: &Rules) -> Option<Self> {
        let directions = diagonal(&vec![probe; chart.d()]);
        let (chart, phase) = if rules.constraints.is_empty() {
            let x = izip!(&chart.axes, x).map(|(axis, t)| axis.off_wall(t)).collect();
            let phase = free_polish(&chart, x, &directions, zooms, rules)?;
            (chart, phase)
        } else {
            constrained_polish(&chart, &x, &directions, rules)?
        };
        Some(Self::new(Kind::Scout, chart, phase, 0))
    }

    pub fn is_polishing(&self) -> bool {
        !matches!(self.phase, Phase::Population(_))
    }

    pub fn uses_gradient(&self) -> bool {
        matches!(&self.phase, Phase::Polish(polish) if polish.uses_gradient())
    }

    /// Appends up to `room` of the points that the run wants, and returns their number.
    pub fn issue(&mut self, room: usize, rng: &mut Generator, points: &mut Vec<f64>) -> usize {
        if self.trials.is_empty() {
            match &mut self.phase {
                Phase::Population(any) => any.get().propose(&self.chart, rng, &mut self.trials),
                Phase::Polish(polish) => polish.propose(&mut self.trials),
                Phase::Constrained(polish) => polish.propose(&mut self.trials),
            }
        }
        let trials = self.trials.chunks_exact(self.chart.d()).skip(self.issued).take(room);
        let count = trials.len();
        trials.for_each(|trial| self.chart.push_point(trial, points));
        self.issued += count;
        self.evaluations += count as u64;
        count
    }

    /// Takes the outcomes of the points last issued, and any gradients there. False if the run
    /// ends.
    pub fn learn(
        &mut self,
        outcomes: &[f64],
        gradients: &[f64],
        rules: &Rules,
        standing: Standing,
    ) -> bool {
        let (d, width) = (self.chart.d(), rules.constraints.width());
        let first = self.outcomes.len() / width;
        let trials = self.trials[first * d..].chunks_exact(d);
        for (trial, outcome) in izip!(trials.clone(), outcomes.chunks_exact(width)) {
            let score = rules.constraints.score(outcome);
            if score < self.score {
                self.score = score;
                trial.clone_into(&mut self.best);
            }
        }
        if !gradients.is_empty() && self.uses_gradient() {
            let variables = gradients.len() / (self.issued - first);
            for (trial, gradient) in izip!(trials, gradients.chunks_exact(variables)) {
                self.gradients.extend(self.chart.pull_back(trial, gradient));
            }
        }
        self.outcomes.extend_from_slice(outcomes);
        if self.issued * d < self.trials.len() {
            return true;
        }
        let goes_on = self.advance(rules, standing);
        self.trials.clear();
        self.outcomes.clear();
        self.gradients.clear();
        self.issued = 0;
        goes_on
    }

    /// Sets `centre`, if the population is still going.
    pub fn note_centre(&mut self) {
        if let Phase::Population(any) = &mut self.phase {
            self.centre = any.get().centre().map(|centre| self.chart.point(&centre));
        }
    }

    /// Passes a whole generation to the phase. False if the run ends.
    fn advance(&mut self, rules: &Rules, standing: Standing) -> bool {
        let (trials, outcomes, gradients) = (&self.trials, &self.outcomes, &self.gradients);
        let constraints = &rules.constraints;
        let population = match &mut self.phase {
            Phase::Polish(polish) => {
                return polish.learn(&Report { values: outcomes, gradients, standing });
            }
            Phase::Constrained(polish) => match polish.learn(outcomes, constraints, standing) {
                Verdict::GoesOn => return true,
                Verdict::Ends => return false,
                Verdict::Feasible { x, outcome } => {
                    let score = Score::new(outcome[0], 0.0);
                    if score < self.score {
                        (self.score, self.best) = (score, x.to_vec());
                        self.restored = Some(outcome.to_vec());
                    }
                    return false;
                }
            },
            Phase::Population(any) => any.get(),
        };
        if self.evaluations > self.probation && self.score.value > standing.record {
            return false;
        }
        let outcomes = outcomes.chunks_exact(constraints.width());
        let scores = outcomes.map(|outcome| constraints.score(outcome)).collect_vec();
        let slack = match self.slack {
            Some(slack) => slack * (1.0 - TIGHTENING / (self.chart.d() as f64 + TIGHTENING_DELAY)),
            None if constraints.has_equality() => first_slack(&scores),
            None => 0.0,
        };
        self.slack = Some(slack);
        let generation = Generation { trials, scores: &scores, slack, standing };
        let is_close = slack > 0.0 && slack < LAST_SLACK && self.chart.has_reals();
        let is_done = is_close && !scores.iter().any(|score| score.is_feasible());
        if population.learn(&generation) && standing.left > self.reserve && !is_done {
            return true;
        }
        if !self.score.value.is_finite() {
            return false;
        }
        let mut directions = population.directions();
        scale(&mut directions, FIRST_PROBE);
        self.note_centre();
        self.start_polish(&directions, rules).is_some()
    }

    /// Passes from the population to the polish of its best point, if there is to be one.
    fn start_polish(&mut self, directions: &[f64], rules: &Rules) -> Option<()> {
        if rules.constraints.is_empty() {
            self.phase = free_polish(&self.chart, self.best.clone(), directions, 0, rules)?;
            return Some(());
        }
        let point = self.chart.point(&self.best);
        (self.chart, self.phase) = constrained_polish(&self.chart, &self.best, directions, rules)?;
        self.best = self.chart.coordinates(&point);
        Some(())
    }
}

fn first_slack(scores: &[Score]) -> f64 {
    let violations = scores.iter().map(|score| score.violation).filter(|v| v.is_finite());
    let sorted = violations.sorted_by(f64::total_cmp).collect_vec();
    sorted.get((FORGIVEN_SHARE * sorted.len() as f64) as usize).copied().unwrap_or(0.0)
}

/// A polish of the real coordinates, if there are any and if it is wanted.
fn free_polish(
    chart: &Chart,
    x: Vec<f64>,
    directions: &[f64],
    zooms: u32,
    rules: &Rules,
) -> Option<Phase> {
    let is_real = |k: &usize| !chart.axes[*k].variable.integer;
    let mut kept = Vec::new();
    for k in (0..chart.d()).filter(is_real) {
        let direction = row(directions, chart.d(), k).iter().enumerate();
        kept.extend(direction.map(|(j, &entry)| if is_real(&j) { entry } else { 0.0 }));
    }
    let wanted = rules.polish && !kept.is_empty();
    wanted.then(|| Phase::Polish(Polish::new(x, kept, zooms, rules.slots).into()))
}

/// The same under constraints, with the chart of its trials.
fn constrained_polish(
    chart: &Chart,
    x: &[f64],
    directions: &[f64],
    rules: &Rules,
) -> Option<(Chart, Phase)> {
    chart.has_reals().then(|| {
        let plain = chart.plain();
        let x = plain.coordinates(&chart.point(x));
        let probe = max_abs(directions);
        let polish = ConstrainedPolish::new(&chart.axes, x, probe, &rules.constraints, rules.slots);
        (plain, Phase::Constrained(polish.into()))
    })
}
