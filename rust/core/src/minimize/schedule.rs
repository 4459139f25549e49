//! Which population to start next. Four kinds take turns, each with a share of the evaluations.

use serde::{Deserialize, Serialize};

/// How a population searches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    /// Few walkers for a few steps, with the diversity channel on: many basins for the polish.
    Scout,
    /// Jitter along one axis at a time, for variables that barely interact.
    Axial,
    /// Many walkers, more each time, until they collapse: they see the trend under the ripples.
    Wide,
    /// Many walkers around the best point so far, for ripples within ripples.
    Near,
}

const KINDS: [Kind; 4] = [Kind::Scout, Kind::Axial, Kind::Wide, Kind::Near];
const SHARES: [f64; 4] = [0.18, 0.18, 0.6, 0.04];
/// A gradient makes the polish cheap, and with it the scouts.
const SHARES_WITH_GRADIENT: [f64; 4] = [0.4, 0.18, 0.38, 0.04];
/// What each kind is taken to have spent before its first turn, for each free variable. It lets
/// a few scouts go first, since a small budget may end within one long population.
const HEAD_START: [f64; 4] = [0.0, 80.0, 300.0, 80.0];
/// A turn that finds a better minimum counts for less, so what works on a function gets more turns.
const CHARGE_FOR_A_FIND: f64 = 0.4;
const GROWTH: f64 = 1.8;
/// A population needs about this many evaluations for each walker in order to collapse.
const EVALUATIONS_PER_WALKER: usize = 120;
/// Bounds the memory of a population, whatever the budget.
const MAX_COORDINATES: usize = 1 << 23;

/// Where a population starts.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Start {
    Anywhere,
    /// Anywhere, but for one walker at the best point.
    WithBest,
    /// Within this distance of the best point on each axis.
    AroundBest(f64),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Plan {
    pub kind: Kind,
    pub walkers: usize,
    pub start: Start,
    pub max_steps: usize,
    /// The steps that may pass with no new low of the best or the median value.
    pub patience: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Schedule {
    d: usize,
    shares: [f64; 4],
    spent: [f64; 4],
    wide_walkers: f64,
    /// The kind whose turn it is, and the evaluations made before that turn.
    current: Option<(Kind, u64)>,
}

impl Schedule {
    pub fn new(d: usize, gradient: bool) -> Self {
        Self {
            d,
            shares: if gradient { SHARES_WITH_GRADIENT } else { SHARES },
            spent: HEAD_START.map(|start| start * d as f64),
            wide_walkers: (5 * d).max(10) as f64,
            current: None,
        }
    }

    /// Plans a population of the kind that is furthest behind its share. `found` says whether
    /// the last one found a better minimum.
    pub fn next(&mut self, evaluations: u64, left: u64, found: bool, uniforms: [f64; 3]) -> Plan {
        if let Some((kind, before)) = self.current {
            let charge = if found { CHARGE_FOR_A_FIND } else { 1.0 };
            self.spent[kind as usize] += charge * (evaluations - before) as f64;
        }
        let lead = |kind: &Kind| self.spent[*kind as usize] / self.shares[*kind as usize];
        let kind = KINDS.into_iter().min_by(|a, b| lead(a).total_cmp(&lead(b)));
        let kind = kind.unwrap_or(Kind::Scout);
        self.current = Some((kind, evaluations));
        self.plan(kind, usize::try_from(left).unwrap_or(usize::MAX), uniforms)
    }

    fn plan(&mut self, kind: Kind, left: usize, [length, place, radius]: [f64; 3]) -> Plan {
        let d = self.d;
        let around = |largest: f64| Start::AroundBest(largest * libm::exp10(-radius));
        let affordable = (left / EVALUATIONS_PER_WALKER).min(MAX_COORDINATES / d).max(2 * d + 4);
        let plan = Plan {
            kind,
            walkers: d + 4,
            start: Start::Anywhere,
            // More means a crawl along a valley, which the polish does faster.
            max_steps: 200 * d + 100,
            patience: 2 * d + 40,
        };
        match kind {
            Kind::Scout => Plan {
                start: if place < 0.3 { around(0.5) } else { Start::Anywhere },
                max_steps: (20.0 * length) as usize,
                ..plan
            },
            Kind::Axial => Plan {
                walkers: 12,
                start: if place < 0.75 { Start::WithBest } else { Start::Anywhere },
                max_steps: (45 * d).min(left / 30),
                patience: 25 * d,
                ..plan
            },
            Kind::Wide => {
                let walkers = (self.wide_walkers as usize).min(affordable);
                self.wide_walkers = GROWTH * walkers as f64;
                Plan { walkers, ..plan }
            }
            Kind::Near => {
                Plan { walkers: (10 * d + 4).min(affordable), start: around(0.2), ..plan }
            }
        }
    }
}
