//! One run: a population, and then the polish of its best point.

use euclidean_gas_base::lanes::scale;
use itertools::{Itertools, izip};
use serde::{Deserialize, Serialize};

use super::constraints::Constraints;
use super::polish::{Polish, Report};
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

/// How a run searches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Kind {
    /// A small Gaussian for a few generations: many basins for the polish.
    Scout,
    /// Jumps along one axis at a time, for variables that barely interact.
    Axial,
    /// A Gaussian, larger each time, until it collapses: it sees the trend under the ripples.
    Wide,
    /// One long differential evolution, for groups of variables with different structure.
    Differential,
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
}

#[derive(Serialize, Deserialize)]
pub struct Run {
    pub kind: Kind,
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
    /// The population's centre, once it has ended.
    pub centre: Option<Vec<f64>>,
}

impl Run {
    fn new(kind: Kind, chart: Chart, phase: Phase, reserve: u64) -> Self {
        Self {
            kind,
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

    fn of_polish(chart: Chart, x: Vec<f64>, probe: f64, zooms: u32, rules: &Rules) -> Option<Self> {
        let x = izip!(&chart.axes, x).map(|(axis, t)| axis.off_wall(t)).collect();
        let polish = polish(&chart, x, &diagonal(&vec![probe; chart.d()]), zooms, rules)?;
        Some(Self::new(Kind::Scout, chart, polish, 0))
    }

    pub fn is_polishing(&self) -> bool {
        matches!(self.phase, Phase::Polish(_))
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
            }
        }
        let trials = self.trials.chunks_exact(self.chart.d()).skip(self.issued).take(room);
        let count = trials.len();
        trials.for_each(|trial| self.chart.push_point(trial, points));
        self.issued += count;
        self.evaluations += count as u64;
        count
    }

    /// Takes the outcomes of the points last issued, and any gradients there. False if the run ends.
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
            self.centre = any.get().centre();
        }
    }

    /// Passes a whole generation to the phase. False if the run ends.
    fn advance(&mut self, rules: &Rules, standing: Standing) -> bool {
        let (trials, outcomes, gradients) = (&self.trials, &self.outcomes, &self.gradients);
        let constraints = &rules.constraints;
        let population = match &mut self.phase {
            Phase::Polish(polish) => {
                return polish.learn(&Report { outcomes, gradients, constraints, standing });
            }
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
        if population.learn(&generation) && standing.left > self.reserve {
            return true;
        }
        if !self.score.value.is_finite() {
            return false;
        }
        self.centre = population.centre();
        let mut directions = population.directions();
        scale(&mut directions, FIRST_PROBE);
        let Some(polish) = polish(&self.chart, self.best.clone(), &directions, 0, rules) else {
            return false;
        };
        self.phase = polish;
        true
    }
}

fn first_slack(scores: &[Score]) -> f64 {
    let violations = scores.iter().map(|score| score.violation).filter(|v| v.is_finite());
    let sorted = violations.sorted_by(f64::total_cmp).collect_vec();
    sorted.get((FORGIVEN_SHARE * sorted.len() as f64) as usize).copied().unwrap_or(0.0)
}

/// A polish of the real coordinates, if there are any and if it is wanted.
fn polish(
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
    wanted
        .then(|| Phase::Polish(Polish::new(x, kept, zooms, &rules.constraints, rules.slots).into()))
}
