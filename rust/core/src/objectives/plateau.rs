//! Tells a function that is flat at a point from one whose slope was rounded away.
//!
//! Both give a difference of exactly 0. Bisection finds where the value first changes, on either
//! side. A flat function leaves its plateau smoothly or over one cliff. A rounded one leaves it by
//! the first of many stairs, which stands for a slope of about its height over the plateau's width.

use super::step_search::{SINGLE, TOLERANCE};

/// A change that outlasts so many halvings of its bracket is a jump.
const HALVINGS: usize = 30;
/// Beyond a stair, the value stays the same for at least this share of the plateau's width.
const TREAD: f64 = 1.0 / 64.0;
/// Stairs narrower than this share of the reach even out over a longer step.
const NARROW: f64 = 1e-3;

/// Why a step left the value as it was.
#[derive(Clone, Copy, PartialEq)]
pub enum Cause {
    /// The slope is 0, or too small to matter.
    Flat,
    /// The step was too short.
    NarrowStairs,
    /// The slope is lost.
    WideStairs,
}

/// One side of a plateau. The value is the same at the distance `near`, and is `jump` off at `far`.
#[derive(Clone, Copy)]
struct Side {
    near: f64,
    far: f64,
    jump: f64,
    /// The most that the value was seen to be off.
    change: f64,
    halvings: usize,
    /// Whether the value is level again just beyond the jump, once that is known.
    has_tread: Option<bool>,
}

/// The search for the two ends of the plateau on which a point lies, along one axis.
pub struct Plateau {
    value: f64,
    reach: f64,
    /// A hidden slope that does no harm.
    harmless: f64,
    sides: [Side; 2],
}

impl Plateau {
    /// From the values at the point, and at the distance `reach` before and after it.
    pub fn new(value: f64, reach: f64, ends: [f64; 2], harmless: f64) -> Self {
        let sides = ends.map(|end| {
            let change = change(value, end);
            Side { near: 0.0, far: reach, jump: change, change, halvings: 0, has_tread: None }
        });
        let steepness = sides[0].change.max(sides[1].change) / reach;
        let harmless = harmless.max(TOLERANCE * steepness);
        Self { value, reach, harmless, sides }
    }

    /// The offset at which a value is needed next, if any.
    pub fn next_offset(&self) -> Option<f64> {
        // An end may have the same value by chance, so if either end differs, both sides are tried.
        let changes = self.sides.iter().any(|side| side.change > 0.0);
        let is_open = |side: &Side| {
            side.has_tread.is_none()
                && (self.may_hide_slope(side) || (changes && side.halvings == 0))
        };
        let k =
            (0..2).filter(|&k| is_open(&self.sides[k])).min_by_key(|&k| self.sides[k].halvings)?;
        let Side { near, far, halvings, .. } = self.sides[k];
        let distance =
            if halvings < HALVINGS { near.midpoint(far) } else { far + TREAD * self.width() };
        Some(if k == 0 { -distance } else { distance })
    }

    /// Takes the value at the offset that [`Self::next_offset`] gave.
    pub fn add(&mut self, offset: f64, value: f64) {
        let (side, change) =
            (&mut self.sides[usize::from(offset > 0.0)], change(self.value, value));
        if side.halvings == HALVINGS {
            side.has_tread = Some(change == side.jump);
            return;
        }
        side.halvings += 1;
        if change == 0.0 {
            side.near = offset.abs();
        } else {
            (side.far, side.jump) = (offset.abs(), change);
            side.change = side.change.max(change);
        }
    }

    /// The verdict, once no more values are needed.
    pub fn finish(&self) -> Cause {
        let is_stair = |side: &Side| {
            let is_one_of_many = side.jump <= 0.5 * side.change;
            let is_last_digit = side.jump <= 8.0 * SINGLE * self.value.abs();
            side.has_tread == Some(true) && (is_one_of_many || is_last_digit)
        };
        if !self.sides.iter().any(|side| self.may_hide_slope(side) && is_stair(side)) {
            Cause::Flat
        } else if self.width() < NARROW * self.reach {
            Cause::NarrowStairs
        } else {
            Cause::WideStairs
        }
    }

    fn width(&self) -> f64 {
        self.sides[0].near + self.sides[1].near
    }

    fn may_hide_slope(&self, side: &Side) -> bool {
        side.jump > self.width() * self.harmless
    }
}

/// A value that could not be taken shows no change.
fn change(from: f64, to: f64) -> f64 {
    if to.is_finite() { (to - from).abs() } else { 0.0 }
}
