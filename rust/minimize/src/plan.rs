//! How a run of each kind starts: its chart, its place and its size.
//!
//! Lengths are in coordinates, in which the box has a half width of 1.

use euclidean_gas_base::lanes::max_abs;
use itertools::Itertools;
use rand::RngExt;
use rand::seq::IndexedRandom;

use super::Generator;
use super::hopper::Hopper;
use super::population::{AnyPopulation, Axial, Differential, Gaussian, Growing, Shape};
use super::run::{Kind, Rules, Run};
use super::space::Space;
use super::view::{FIRST_REACH, View};

/// The first scout and the first wide run start this close to the centre. The centre itself is
/// often a singular or a stationary point.
const CENTRAL_START: f64 = 0.1;
/// Later ones start within these distances of it.
const SCOUT_START: f64 = 1.0;
const WIDE_START: f64 = 0.6;
/// The shares of the runs that start from the best point instead.
const SCOUTS_FROM_BEST: f64 = 0.3;
const AXIALS_FROM_BEST: f64 = 0.75;
/// The first deviation of a Gaussian. Around the best point it is up to ten times smaller.
const SCOUT_STEP: f64 = 0.3;
const WIDE_STEP: f64 = 0.25;
const SCOUT_GENERATIONS: usize = 20;
/// Among given points it is this share of their median distance from the best.
const INIT_STEP: f64 = 0.5;

/// The first wide run's size in multiples of the smallest Gaussian's, and the factor for each next.
const WIDE_SIZE: f64 = 3.5;
const GROWTH: f64 = 2.5;
/// A Gaussian needs about this many generations in order to collapse, and more for each coordinate.
const GENERATIONS: f64 = 120.0;
const GENERATIONS_PER_COORDINATE: f64 = 3.0;
/// More generations for each coordinate mean a crawl along a valley, which the polish does faster.
const MAX_GENERATIONS_PER_COORDINATE: usize = 250;
/// A full covariance takes about this many evaluations for each of its entries to learn.
const EVALUATIONS_PER_ENTRY: f64 = 20.0;
/// It is always used up to the first number of coordinates, and never beyond the second.
const FULL_SHAPE: [usize; 2] = [20, 100];

/// A growing run's first size, in the same multiples, and its first deviation.
const GROWING_SIZE: f64 = 4.0;
const GROWING_STEP: f64 = 0.05;

/// An axial generation has this many jumps, or this many for each coordinate.
const AXIAL_SIZE: f64 = 10.0;
const AXIAL_SIZE_PER_COORDINATE: f64 = 0.25;
/// The share of its allowance that an axial run may take.
const AXIAL_PART: f64 = 0.33;

/// A differential population falls from this size for each coordinate to the last size. It starts
/// smaller if it could not afford so many generations.
const DIFFERENTIAL_SIZE: f64 = 20.0;
const DIFFERENTIAL_LAST_SIZE: f64 = 4.0;
const DIFFERENTIAL_GENERATIONS: f64 = 200.0;

/// The share of a batch that a long run fills at least, so that it needs fewer rounds.
const BATCH_SHARE: f64 = 0.5;
/// The evaluations that the last population leaves to the polish: for each coordinate, or for each
/// slot of a batch.
const RESERVE_PER_COORDINATE: usize = 50;
const RESERVE_PER_SLOT: usize = 15;
/// Bounds the memory of a population, whatever the budget.
const MAX_COORDINATES: usize = 1 << 22;

/// Later scouts see wide bounds up to this many decades further below and above than the first,
/// and mostly few.
const MORE_DECADES: [f64; 2] = [15.0, 24.0];

/// A variable below this share of the largest one counts as 0.
const SWITCHED_OFF: f64 = 1e-14;

/// What the next run is planned from.
pub struct Situation<'a> {
    pub space: &'a Space,
    pub rules: &'a Rules,
    /// The best point, if one has a finite value.
    pub best: Option<&'a [f64]>,
    pub left: u64,
    pub hopper: &'a Hopper,
    /// Whether only scouts that owe nothing to other runs are wanted.
    pub independent: bool,
}

pub struct Plan<'a> {
    pub situation: &'a Situation<'a>,
    pub kind: Kind,
    /// The runs of this kind so far.
    pub earlier: u32,
    /// The evaluations that the run may count on.
    pub allowance: u64,
    /// Those that it must leave to another run.
    pub set_aside: u64,
}

impl Plan<'_> {
    pub fn start(&self, rng: &mut Generator) -> Run {
        let Situation { space, rules, .. } = *self.situation;
        if let Some(run) = self.hop(rng) {
            return run;
        }
        let share = if self.kind == Kind::Axial { AXIALS_FROM_BEST } else { SCOUTS_FROM_BEST };
        let from_best = rng.random_bool(share) && !self.situation.independent;
        let chart = space.chart(self.view(from_best, rng));
        let best = self.situation.best.map(|best| chart.coordinates(best));
        if (self.kind, self.earlier) == (Kind::Scout, 0)
            && let Some(run) =
                Run::from_drawn(chart.clone(), self.anywhere(CENTRAL_START, rng), rules)
        {
            return run;
        }
        let population = match self.kind {
            Kind::Scout | Kind::Hop => self.scout(best.filter(|_| from_best), rng),
            Kind::Axial => self.axial(best.filter(|_| from_best), rng),
            Kind::Wide => self.wide(rng),
            Kind::Differential => self.differential(),
            Kind::Growing => self.growing(best, rng),
        };
        Run::of_population(self.kind, chart, population, self.reserve())
    }

    /// A scout that starts from the best point, and draws as widely as `points` lie around it.
    pub fn among(&self, points: &[f64]) -> Option<Run> {
        let (space, best) = (self.situation.space, self.situation.best?);
        let chart = space.chart(View::Around(best));
        let distances = points.chunks_exact(space.variables()).map(|x| chart.distance(x, best));
        let distances = distances.sorted_by(f64::total_cmp).collect_vec();
        let step = Some(INIT_STEP * distances[distances.len() / 2]).filter(|&step| step > 0.0)?;
        let size = self.smallest_gaussian() as usize;
        let generations = MAX_GENERATIONS_PER_COORDINATE * self.d();
        let gaussian =
            self.gaussian(chart.coordinates(best), step.min(SCOUT_STEP), size, generations);
        Some(Run::of_population(
            self.kind,
            chart,
            AnyPopulation::Gaussian(gaussian),
            self.reserve(),
        ))
    }

    fn hop(&self, rng: &mut Generator) -> Option<Run> {
        let Situation { space, rules, hopper, .. } = *self.situation;
        let from = &hopper.current.as_ref().filter(|_| self.kind == Kind::Hop)?.x;
        let chart = space.chart(View::Around(&without_zeros(from)));
        let mut x = chart.coordinates(from);
        let hop = hopper.hop(&chart, &mut x, rules.gradient, rng);
        Run::from_hop(chart, x, hop, hopper.target()?, rules)
    }

    /// The evaluations that the population must leave, to its polish and to others.
    fn reserve(&self) -> u64 {
        let Situation { rules, left, .. } = *self.situation;
        let needed = (RESERVE_PER_COORDINATE * self.d()).max(RESERVE_PER_SLOT * rules.slots);
        self.set_aside + if rules.polish { (needed as u64).min(left / 2) } else { 0 }
    }

    fn d(&self) -> usize {
        self.situation.space.free()
    }

    /// Scouts try wide bounds at many scales, and the long runs take the scale of the best point.
    fn view(&self, from_best: bool, rng: &mut Generator) -> View<'_> {
        let [down, up] = MORE_DECADES.map(|most| libm::exp10(most * rng.random::<f64>().powi(2)));
        let random_reach = View::Decades { below: down.recip(), above: FIRST_REACH * up };
        match (self.kind, self.situation.best) {
            (Kind::Scout, best) if self.earlier == 0 => View::First(best),
            (Kind::Scout, _) if self.earlier == 1 => View::Even,
            (Kind::Scout, Some(best)) => {
                let largest = best.iter().fold(0.0, |largest, x| x.abs().max(largest));
                let views = [View::Even, random_reach, View::Common(largest), View::Close(best)];
                // The last view suits only a scout that starts from the best point.
                let choices = if from_best { &views[..] } else { &views[..views.len() - 1] };
                choices.choose(rng).copied().unwrap_or(View::Even)
            }
            (_, Some(best)) => View::Around(best),
            (_, None) if rng.random() => View::Even,
            (_, None) => random_reach,
        }
    }

    fn anywhere(&self, radius: f64, rng: &mut Generator) -> Vec<f64> {
        (0..self.d()).map(|_| rng.random_range(-radius..radius)).collect()
    }

    /// The usual size of CMA-ES.
    fn smallest_gaussian(&self) -> f64 {
        4.0 + 3.0 * libm::log(self.d() as f64)
    }

    /// The size of a long run that wants this many members.
    fn size(&self, wanted: f64) -> usize {
        let least = BATCH_SHARE * self.situation.rules.slots as f64;
        (wanted.max(least) as usize).min(MAX_COORDINATES / self.d())
    }

    fn gaussian(&self, mean: Vec<f64>, step: f64, size: usize, generations: usize) -> Gaussian {
        let d = self.d();
        let learnable = self.allowance as f64 >= EVALUATIONS_PER_ENTRY * (d * d) as f64;
        let full = d <= FULL_SHAPE[0] || (d <= FULL_SHAPE[1] && learnable);
        let shape = if full { Shape::Full } else { Shape::Diagonal };
        Gaussian::new(mean, step, size, shape, generations)
    }

    fn scout(&self, best: Option<Vec<f64>>, rng: &mut Generator) -> AnyPopulation {
        let (mean, step) = match best {
            Some(best) => (best, SCOUT_STEP * libm::exp10(-rng.random::<f64>())),
            None => (self.anywhere(SCOUT_START, rng), SCOUT_STEP),
        };
        let generations = rng.random_range(0..SCOUT_GENERATIONS);
        AnyPopulation::Gaussian(self.gaussian(
            mean,
            step,
            self.smallest_gaussian() as usize,
            generations,
        ))
    }

    fn wide(&self, rng: &mut Generator) -> AnyPopulation {
        let mean = self.anywhere(if self.earlier == 0 { CENTRAL_START } else { WIDE_START }, rng);
        let smallest = self.smallest_gaussian();
        let wanted = WIDE_SIZE * libm::pow(GROWTH, self.earlier.into()) * smallest;
        let generations = GENERATIONS + GENERATIONS_PER_COORDINATE * self.d() as f64;
        let size = self.size(wanted.min(self.allowance as f64 / generations).max(smallest));
        let generations = MAX_GENERATIONS_PER_COORDINATE * self.d();
        AnyPopulation::Gaussian(self.gaussian(mean, WIDE_STEP, size, generations))
    }

    /// Its generations fill whole batches.
    fn growing(&self, best: Option<Vec<f64>>, rng: &mut Generator) -> AnyPopulation {
        let mean = best.unwrap_or_else(|| self.anywhere(CENTRAL_START, rng));
        let wanted = (GROWING_SIZE * self.smallest_gaussian()) as usize;
        let most = MAX_COORDINATES / self.d();
        let size = wanted.next_multiple_of(self.situation.rules.slots).min(most);
        let gaussian = self.gaussian(mean, GROWING_STEP, size, usize::MAX);
        AnyPopulation::Growing(Growing::new(gaussian, most))
    }

    fn axial(&self, best: Option<Vec<f64>>, rng: &mut Generator) -> AnyPopulation {
        let start = best.unwrap_or_else(|| self.anywhere(1.0, rng));
        let size = self.size(AXIAL_SIZE.max(AXIAL_SIZE_PER_COORDINATE * self.d() as f64));
        AnyPopulation::Axial(Axial::new(start, size, (AXIAL_PART * self.allowance as f64) as usize))
    }

    fn differential(&self) -> AnyPopulation {
        let affordable = self.allowance as f64 / DIFFERENTIAL_GENERATIONS;
        let last = self.size(DIFFERENTIAL_LAST_SIZE);
        let first = self.size(affordable.min(DIFFERENTIAL_SIZE * self.d() as f64)).max(last);
        AnyPopulation::Differential(Differential::new(self.d(), first, last, self.allowance))
    }
}

/// A variable that is switched off tells nothing of its scale, so it takes the largest one's.
fn without_zeros(point: &[f64]) -> Vec<f64> {
    let largest = max_abs(point);
    point.iter().map(|&x| if x.abs() < SWITCHED_OFF * largest { largest } else { x }).collect()
}
