//! Which kind of run starts next. The kinds take turns, each with a share of the evaluations.

use serde::{Deserialize, Serialize};

use super::Generator;
use super::plan::{Plan, Situation};
use super::run::{Kind, Rules, Run};

/// The shares of the evaluations outside the differential run. Only their ratios matter.
const SCOUT_SHARE: f64 = 0.3;
const AXIAL_SHARE: f64 = 0.15;
const WIDE_SHARE: f64 = 0.6;
/// The scouts' share where the polish is strongest: with a gradient, or on constraints.
const STRONG_SCOUT_SHARE: f64 = 0.6;
/// Multiplies the share of wide runs under noise, which they average out.
const WIDE_UNDER_NOISE: f64 = 8.0;
/// What a kind is taken to have spent before its first turn, for each free variable. It lets a few
/// scouts go first, since a small budget may end within one long run.
const AXIAL_HANDICAP: f64 = 25.0;
const WIDE_HANDICAP: f64 = 100.0;
/// A run that finds a better minimum is charged less, so what works on a function gets more turns.
const CHARGE_FOR_A_FIND: f64 = 0.4;
/// A run gets a rival after one part in this many of the budget, and at least so many evaluations.
const RIVAL_PART: u64 = 8;
const RIVAL_LEAST: u64 = 5000;
/// The rival must take the record within one part in this many of the budget.
const PROBATION_PART: u64 = 4;

/// The differential run starts once the others have had this share of their evaluations.
const DIFFERENTIAL_START: f64 = 0.5;
/// Its share of the budget nears this with many variables.
const DIFFERENTIAL_SHARE: f64 = 0.85;
/// The number of variables at which it gets half of that share.
const DIFFERENTIAL_HALF: f64 = 10.0;
/// With fewer evaluations than these for each variable it would not get far, and is left out.
const DIFFERENTIAL_LEAST: f64 = 1000.0;
/// It leaves one part in this many of the evaluations to the runs that refine its result.
const AFTERMATH_PART: u64 = 10;

/// What a kind has had of the evaluations.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Account {
    kind: Kind,
    share: f64,
    spent: f64,
    runs: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Schedule {
    accounts: Vec<Account>,
    budget: u64,
    /// The evaluations that are set aside for the differential run, until it starts.
    set_aside: u64,
}

impl Schedule {
    pub fn new(d: usize, budget: u64, rules: &Rules, without: &[Kind]) -> Self {
        let d = d as f64;
        let strong = rules.gradient || rules.constraints.width() > 1;
        let account = |kind, share, handicap| Account { kind, share, spent: handicap * d, runs: 0 };
        let mut accounts = vec![
            account(Kind::Scout, if strong { STRONG_SCOUT_SHARE } else { SCOUT_SHARE }, 0.0),
            account(Kind::Axial, AXIAL_SHARE, AXIAL_HANDICAP),
            account(Kind::Wide, WIDE_SHARE, WIDE_HANDICAP),
        ];
        accounts.retain(|account| !without.contains(&account.kind));
        let share = DIFFERENTIAL_SHARE * d * d / (d * d + DIFFERENTIAL_HALF * DIFFERENTIAL_HALF);
        let allowance = share * budget as f64;
        let wanted = !without.contains(&Kind::Differential) && allowance >= DIFFERENTIAL_LEAST * d;
        Self { accounts, budget, set_aside: if wanted { allowance as u64 } else { 0 } }
    }

    fn account(&mut self, kind: Kind) -> Option<&mut Account> {
        self.accounts.iter_mut().find(|account| account.kind == kind)
    }

    pub fn charge(&mut self, kind: Kind, evaluations: f64) {
        if let Some(account) = self.account(kind) {
            account.spent += evaluations;
        }
    }

    /// Gives back part of what a run was charged, since it found a better minimum.
    pub fn reward(&mut self, run: &Run) {
        self.charge(run.kind, (CHARGE_FOR_A_FIND - 1.0) * run.evaluations as f64);
    }

    fn next_kind(&self, &Situation { left, noisy, .. }: &Situation) -> Kind {
        let others = (self.budget - self.set_aside) as f64;
        if self.set_aside > 0
            && self.budget.saturating_sub(left) as f64 > DIFFERENTIAL_START * others
        {
            return Kind::Differential;
        }
        let lead = |&&Account { kind, share, spent, .. }: &&Account| {
            spent / if noisy && kind == Kind::Wide { WIDE_UNDER_NOISE * share } else { share }
        };
        let furthest_behind = self.accounts.iter().min_by(|a, b| lead(a).total_cmp(&lead(b)));
        furthest_behind.map_or(Kind::Scout, |account| account.kind)
    }

    /// With many variables one polish can take the whole budget, which is right for a smooth bowl
    /// and wrong among ripples. So the first wide run interrupts it, and must soon beat it.
    pub fn rival(&mut self, run: &Run, situation: &Situation, rng: &mut Generator) -> Option<Run> {
        let overdue = run.evaluations > (self.budget / RIVAL_PART).max(RIVAL_LEAST);
        (overdue && self.account(Kind::Wide)?.runs == 0).then(|| {
            let mut rival = self.start(Kind::Wide, situation, rng);
            rival.probation = self.budget / PROBATION_PART;
            rival
        })
    }

    pub fn next(&mut self, situation: &Situation, rng: &mut Generator) -> Run {
        let kind = self.next_kind(situation);
        self.start(kind, situation, rng)
    }

    fn start(&mut self, kind: Kind, situation: &Situation, rng: &mut Generator) -> Run {
        let left = situation.left;
        let earlier = self.account(kind).map_or(0, |account| account.runs);
        let allowance = match kind {
            Kind::Differential => {
                std::mem::take(&mut self.set_aside).min(left - left / AFTERMATH_PART)
            }
            _ => left.saturating_sub(self.set_aside),
        };
        if let Some(account) = self.account(kind) {
            account.runs = earlier.saturating_add(1);
        }
        Plan { situation, kind, earlier, allowance, set_aside: self.set_aside }.start(rng)
    }
}
