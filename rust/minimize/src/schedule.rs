//! Which kind of run starts next. The kinds take turns, each with a share of the evaluations.

use serde::{Deserialize, Serialize};

use super::Generator;
use super::plan::{Plan, Situation};
use super::run::{Kind, Rules, Run};
use super::space::Space;

/// The shares of the evaluations outside the differential run. Only their ratios matter.
const SCOUT_SHARE: f64 = 0.3;
const AXIAL_SHARE: f64 = 0.15;
const WIDE_SHARE: f64 = 0.6;
/// The scouts' share on constraints, which the polish follows far better than a population does.
const CONSTRAINED_SCOUT_SHARE: f64 = 0.6;
/// Hops are made only with a gradient, or with both integers and reals.
const HOP_SHARE: f64 = 1.0;
/// Multiplies their share while no long run has found a better minimum. After the first wide run
/// the factor grows with the variables, as the cost of populations does.
const LEADING_HOPS: f64 = 2.5;
const LEADING_HOPS_PER_VARIABLE: f64 = 0.1;
/// Beside hops, an axial run counts on so many evaluations and more for each variable, and the
/// differential run on this part of its share.
const AXIAL_BESIDE_HOPS: u64 = 6000;
const AXIAL_BESIDE_HOPS_PER_VARIABLE: u64 = 100;
const DIFFERENTIAL_BESIDE_HOPS: f64 = 0.3;
/// Multiplies the share of wide runs under noise, which they average out.
const WIDE_UNDER_NOISE: f64 = 8.0;
/// What a kind is taken to have spent before its first turn, for each free variable. It lets a few
/// scouts go first, since a small budget may end within one long run.
const HOP_HANDICAP: f64 = 5.0;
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
    /// The kind of the last run, other than a scout, that found a better minimum.
    leader: Kind,
    /// Whether a growing run may refine the best point under noise.
    pub refines: bool,
}

impl Schedule {
    pub fn new(space: &Space, budget: u64, rules: &Rules, without: &[Kind]) -> Self {
        let d = space.free() as f64;
        let scout_share =
            if rules.constraints.is_empty() { SCOUT_SHARE } else { CONSTRAINED_SCOUT_SHARE };
        let account = |kind, share, handicap| Account { kind, share, spent: handicap * d, runs: 0 };
        let mut accounts = vec![
            account(Kind::Scout, scout_share, 0.0),
            account(Kind::Axial, AXIAL_SHARE, AXIAL_HANDICAP),
            account(Kind::Wide, WIDE_SHARE, WIDE_HANDICAP),
        ];
        if rules.polish && space.has_reals() && (rules.gradient || space.has_integers()) {
            accounts.push(account(Kind::Hop, HOP_SHARE, HOP_HANDICAP));
        }
        accounts.retain(|account| !without.contains(&account.kind));
        let share = DIFFERENTIAL_SHARE * d * d / (d * d + DIFFERENTIAL_HALF * DIFFERENTIAL_HALF);
        let hops = accounts.iter().any(|account| account.kind == Kind::Hop);
        let allowance = share * budget as f64 * if hops { DIFFERENTIAL_BESIDE_HOPS } else { 1.0 };
        let wanted = !without.contains(&Kind::Differential) && allowance >= DIFFERENTIAL_LEAST * d;
        let set_aside = if wanted { allowance as u64 } else { 0 };
        Self {
            accounts,
            budget,
            set_aside,
            leader: Kind::Hop,
            refines: !without.contains(&Kind::Growing),
        }
    }

    /// Under noise no polish gets far, and a differential population keeps its luckiest members.
    pub fn meet_noise(&mut self) {
        self.accounts.retain(|account| account.kind != Kind::Hop);
        self.set_aside = 0;
        if let Some(account) = self.account(Kind::Wide) {
            account.share *= WIDE_UNDER_NOISE;
        }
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
        if run.kind != Kind::Scout {
            self.leader = run.kind;
        }
        self.charge(run.kind, (CHARGE_FOR_A_FIND - 1.0) * run.evaluations as f64);
    }

    fn has_hops(&self) -> bool {
        self.accounts.iter().any(|account| account.kind == Kind::Hop)
    }

    fn is_untried(&self, kind: Kind) -> bool {
        self.accounts.iter().any(|account| account.kind == kind && account.runs == 0)
    }

    /// Multiplies the share of the hops.
    fn hop_factor(&self, d: usize) -> f64 {
        match self.leader {
            Kind::Hop if self.is_untried(Kind::Wide) => LEADING_HOPS,
            Kind::Hop => LEADING_HOPS.max(LEADING_HOPS_PER_VARIABLE * d as f64),
            _ => 1.0,
        }
    }

    fn next_kind(&self, &Situation { space, left, independent, .. }: &Situation) -> Kind {
        if independent {
            return Kind::Scout;
        }
        let others = (self.budget - self.set_aside) as f64;
        if self.set_aside > 0
            && self.budget.saturating_sub(left) as f64 > DIFFERENTIAL_START * others
        {
            return Kind::Differential;
        }
        let hop_factor = self.hop_factor(space.free());
        let lead = |&&Account { kind, share, spent, .. }: &&Account| {
            spent / if kind == Kind::Hop { hop_factor * share } else { share }
        };
        let furthest_behind = self.accounts.iter().min_by(|a, b| lead(a).total_cmp(&lead(b)));
        furthest_behind.map_or(Kind::Scout, |account| account.kind)
    }

    /// With many variables one polish can take the whole budget, which is right for a smooth bowl
    /// and wrong among ripples. So the first wide run interrupts it, and must soon beat it.
    pub fn needs_rival(&self, run: &Run) -> bool {
        let overdue = run.evaluations > (self.budget / RIVAL_PART).max(RIVAL_LEAST);
        overdue && run.kind != Kind::Growing && self.is_untried(Kind::Wide)
    }

    pub fn rival(&mut self, situation: &Situation, rng: &mut Generator) -> Run {
        let mut rival = self.start(Kind::Wide, situation, rng);
        rival.probation = self.budget / PROBATION_PART;
        rival
    }

    pub fn next(&mut self, situation: &Situation, rng: &mut Generator) -> Run {
        let kind = self.next_kind(situation);
        self.start(kind, situation, rng)
    }

    pub fn start(&mut self, kind: Kind, situation: &Situation, rng: &mut Generator) -> Run {
        let left = situation.left;
        let earlier = self.account(kind).map_or(0, |account| account.runs);
        let allowance = match kind {
            Kind::Differential => {
                std::mem::take(&mut self.set_aside).min(left - left / AFTERMATH_PART)
            }
            Kind::Axial if self.has_hops() => {
                let d = situation.space.free() as u64;
                left.min(AXIAL_BESIDE_HOPS + AXIAL_BESIDE_HOPS_PER_VARIABLE * d)
            }
            _ => left.saturating_sub(self.set_aside),
        };
        if let Some(account) = self.account(kind) {
            account.runs = earlier.saturating_add(1);
        }
        Plan { situation, kind, earlier, allowance, set_aside: self.set_aside }.start(rng)
    }
}
