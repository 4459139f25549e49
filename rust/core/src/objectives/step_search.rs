//! Finds the slope of a function of one variable whose scale and precision are not known.
//!
//! Differences are taken with a geometric series of steps. Long steps err by truncation and short
//! ones by rounding, so the best is the one that agrees most with its two neighbours.

use std::collections::VecDeque;
use std::f64::consts::E;

use itertools::Itertools;

/// The error that a slope may have, as a share of its scale.
pub const TOLERANCE: f64 = 0.01;
/// The precision of a 32-bit number.
pub const SINGLE: f64 = f32::EPSILON as f64;

/// The ratio of successive steps. It is irrational, so that no period fits several of them.
const RATIO: f64 = E;
/// The first step, in units.
const FIRST_STEP: f64 = 1.0 / 64.0;
/// So many steps span 26 decades.
const MOST_STEPS: usize = 60;
/// The steps stop growing once the error is this share of the scale.
const GOAL: f64 = 0.1 * TOLERANCE;
/// The steps stop shrinking once their slopes agree to this share.
const CONVERGED: f64 = 1e-6;
/// A slope with this share of error still shows a trend.
const ROUGH: f64 = 0.3;
/// Under a smooth function, a disagreement falls by about RATIO² a step. A fall by this factor
/// means that the steps have become too short to cross a jump or a kink.
const COLLAPSE: f64 = 1e3;

/// Whether a number fits in 32 bits.
pub fn is_single(value: f64) -> bool {
    f64::from(value as f32) == value
}

/// The parabola through the values at a point and at two offsets from it. All is NaN without them.
#[derive(Clone, Copy)]
pub struct Difference {
    step: f64,
    slope: f64,
    half_curvature: f64,
    /// Whether the three values fit in 32 bits.
    is_single: bool,
}

impl Difference {
    pub fn new(step: f64, value: f64, [a, b]: [f64; 2], [at_a, at_b]: [f64; 2]) -> Self {
        let (to_a, to_b) = ((at_a - value) / a, (at_b - value) / b);
        let half_curvature = (to_b - to_a) / (b - a);
        let is_single = [value, at_a, at_b].into_iter().all(|v| is_single(v) || v.is_nan());
        if !half_curvature.is_finite() {
            return Self { step, slope: f64::NAN, half_curvature: f64::NAN, is_single };
        }
        Self { step, slope: to_a - a * half_curvature, half_curvature, is_single }
    }

    /// The steepest slope from the point to the end of a step.
    fn steepness(&self) -> f64 {
        self.slope.abs() + self.step * self.half_curvature.abs()
    }

    /// How far the two parabolas' slopes are apart, within the shorter step.
    fn disagreement(&self, shorter: &Self) -> f64 {
        let bend = (self.half_curvature - shorter.half_curvature).abs();
        (self.slope - shorter.slope).abs() + shorter.step * bend
    }
}

/// The slope that one step gives, judged by the steps on either side of it.
#[derive(Clone, Copy)]
pub struct Slope {
    pub value: f64,
    pub error: f64,
    /// What the error is measured against: the steepness seen with this step or a longer one. It
    /// does not vanish at a stationary point.
    pub scale: f64,
    /// The error if the curvatures must agree too, which at a kink they never do.
    strict_error: f64,
    /// The steepness seen with this step alone.
    pub steepness: f64,
}

/// How long a step may become.
#[derive(Clone, Copy)]
pub enum Reach {
    /// No longer than this.
    Limit(f64),
    /// Longer than this only while that improves the slope.
    Guess(f64),
}

impl Reach {
    pub fn length(self) -> f64 {
        let (Self::Limit(length) | Self::Guess(length)) = self;
        length
    }
}

/// The differences of one function at one point, the longest step first.
pub struct StepSearch {
    x: f64,
    value: f64,
    unit: f64,
    reach: Reach,
    differences: VecDeque<Difference>,
}

impl StepSearch {
    pub fn new(x: f64, value: f64, unit: f64, reach: Reach) -> Self {
        Self { x, value, unit, reach, differences: VecDeque::new() }
    }

    /// The step to try next, if any: shorter ones while they help, and then longer ones.
    pub fn next_step(&self) -> Option<f64> {
        let least = 2.0 * f64::EPSILON * self.x.abs();
        let (Some(longest), Some(shortest)) = (self.differences.front(), self.differences.back())
        else {
            return Some((FIRST_STEP * self.unit).max(least * RATIO * RATIO * RATIO));
        };
        let (shorter, longer) = (shortest.step / RATIO, longest.step * RATIO);
        if self.differences.len() >= MOST_STEPS {
            None
        } else if shorter > least && !self.has_converged() {
            Some(shorter)
        } else {
            self.needs_longer_step(longest).then_some(longer)
        }
    }

    /// Takes the difference for the step that [`Self::next_step`] gave.
    pub fn add(&mut self, difference: Difference) {
        if self.differences.front().is_some_and(|longest| difference.step > longest.step) {
            self.differences.push_front(difference);
        } else {
            self.differences.push_back(difference);
        }
    }

    /// The best slope, unless no three steps in a row had values.
    pub fn finish(&self) -> Option<Slope> {
        let best = self.best(self.differences.len())?;
        // A part of the function that is rounded is constant over short steps. Their slopes then
        // agree very well, on the slope of the other parts.
        let Some(count) = self.steps_before_collapse() else { return Some(best) };
        let Some(long) = self.best(count) else { return Some(best) };
        let is_good = long.strict_error <= TOLERANCE * long.steepness;
        let is_contrary = long.strict_error <= ROUGH * long.steepness
            && (long.value - best.value).abs() > 2.0 * long.strict_error;
        let is_rounded = match self.is_rounding_jump(count - 1) {
            true => is_good || is_contrary,
            false => is_good && is_contrary,
        };
        Some(if is_rounded { long } else { best })
    }

    /// The slope with the least error, however large a share of it that is, if that error would
    /// change the value by no more than `negligible` over the longest step allowed.
    pub fn nearly_flat(&self, negligible: f64) -> Option<Slope> {
        let surest = self.slopes(self.differences.len()).min_by(|a, b| a.error.total_cmp(&b.error));
        // Longer steps may show a trend that the surest misses.
        let (surest, best) = (surest?, self.finish()?);
        let trend = (surest.value - best.value).abs() - 2.0 * best.strict_error;
        (surest.error * self.reach.length() <= negligible && trend <= 0.0).then_some(surest)
    }

    /// Whether the longest step had no values.
    pub fn lacks_room(&self) -> bool {
        self.differences.front().is_none_or(|longest| longest.slope.is_nan())
    }

    /// The error of a slope from the rounding of the values.
    fn rounding(&self, step: f64) -> f64 {
        let is_single = self.differences.iter().all(|difference| difference.is_single);
        0.5 * if is_single { SINGLE } else { f64::EPSILON } * self.value.abs() / step
    }

    /// Whether the three shortest steps agree, closely or as well as rounding lets them.
    fn has_converged(&self) -> bool {
        let pairs = self.differences.iter().rev().take(3).tuple_windows();
        let agree = |(shorter, longer): (&Difference, &Difference)| {
            let allowed = CONVERGED * shorter.steepness() + 4.0 * self.rounding(shorter.step);
            longer.disagreement(shorter) <= allowed
        };
        pairs.filter(|&pair| agree(pair)).count() == 2
    }

    /// Whether a longer step could do better, or could show a part in single precision.
    fn needs_longer_step(&self, longest: &Difference) -> bool {
        let count = self.steps_before_collapse().unwrap_or(self.differences.len());
        let best = self.best(count);
        let is_good = best.is_some_and(|best| best.error <= GOAL * best.scale);
        let may_hide_part = GOAL * longest.step * longest.steepness() < SINGLE * self.value.abs()
            || longest.step < 16.0 * SINGLE * self.x.abs();
        if self.lacks_room() {
            false
        } else if longest.step * RATIO <= self.reach.length() {
            may_hide_part || !is_good
        } else {
            // Where the function is this straight, the error is rounding, which longer steps reduce.
            let is_straight = |top: Slope| top.strict_error < ROUGH * top.steepness;
            let can_improve = self.slopes(count).next().is_some_and(is_straight);
            matches!(self.reach, Reach::Guess(_)) && !is_good && can_improve
        }
    }

    /// The slopes that the `count` longest steps give.
    fn slopes(&self, count: usize) -> impl Iterator<Item = Slope> {
        let mut scale = 0.0f64;
        let triples = self.differences.iter().take(count).tuple_windows().enumerate();
        triples.filter_map(move |(k, (longer, own, shorter)): (_, (&Difference, _, _))| {
            scale = scale.max(longer.steepness()).max(own.steepness());
            if (longer.slope + own.slope + shorter.slope).is_nan() {
                return None;
            }
            let error = |gap: fn(&Difference, &Difference) -> f64| {
                // The longer step's truncation is RATIO² times this one's, so 4 is a safe divisor.
                let truncation = gap(longer, own) / 4.0;
                // Noise that any shorter step shows is in these values too, even if they agree.
                let below = self.differences.iter().skip(k + 1).tuple_windows();
                let noise = below.map(|(a, b)| gap(a, b) * a.step / own.step).fold(0.0, f64::max);
                truncation.max(noise).max(self.rounding(own.step))
            };
            Some(Slope {
                value: own.slope,
                error: error(|a, b| (a.slope - b.slope).abs()),
                scale,
                strict_error: error(Difference::disagreement),
                steepness: own.steepness(),
            })
        })
    }

    /// The best of those slopes. Only at a kink, where none is strictly good, is curvature ignored.
    fn best(&self, count: usize) -> Option<Slope> {
        let least = |error: fn(&Slope) -> f64| {
            let share = |slope: &Slope| error(slope) / slope.scale.max(f64::MIN_POSITIVE);
            self.slopes(count).min_by(|a, b| share(a).total_cmp(&share(b)))
        };
        let smooth = least(|slope| slope.strict_error);
        smooth.filter(|s| s.strict_error <= TOLERANCE * s.scale).or_else(|| least(|s| s.error))
    }

    /// How many steps are longer than the last collapse of their disagreements.
    fn steps_before_collapse(&self) -> Option<usize> {
        let pairs = self.differences.iter().tuple_windows();
        let disagreements = pairs.map(|(longer, shorter)| longer.disagreement(shorter));
        let collapses = disagreements.tuple_windows().positions(|(a, b)| a > COLLAPSE * b);
        collapses.last().map(|last| last + 1)
    }

    /// Whether what step `k` crossed, and the next did not, is as small as the rounding of the
    /// value or of x to single precision.
    fn is_rounding_jump(&self, k: usize) -> bool {
        let (own, shorter) = (&self.differences[k], &self.differences[k + 1]);
        own.step * own.disagreement(shorter) <= 8.0 * SINGLE * self.value.abs()
            || own.step <= 8.0 * SINGLE * self.x.abs()
    }
}
