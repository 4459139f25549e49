//! Basin hopping: a walk from minimum to minimum, by moves that are each followed by the polish.

use std::collections::{BTreeSet, VecDeque};

use itertools::{Itertools, izip};
use rand::RngExt;
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use super::Generator;
use super::axis::Axis;
use super::polish::HopTarget;
use super::portfolio::Minimum;
use super::space::Chart;

/// The number of hops from which the typical change of the value is taken. The next three
/// constants are shares of that change.
const MEMORY: usize = 64;
/// Minima whose values are this close count as the same.
const SAME_VALUE: f64 = 0.01;
/// The temperature at which a hop to a worse minimum is accepted.
const TEMPERATURE: f64 = 0.1;
/// How exactly a hop's value must be known.
const MARGIN: f64 = 0.1;
/// A walk starts anew after so many hops without a gain, and more for each coordinate.
const PATIENCE: usize = 30;
const PATIENCE_PER_COORDINATE: usize = 2;

/// The step of a shake adapts, at this rate, until this share of the shakes return to their start.
const STEP_RATE: f64 = 0.2;
const RETURNING_SHARE: f64 = 0.2;
const FIRST_STEP: f64 = 0.2;
const LEAST_STEP: f64 = 1e-4;
/// This share of the moves of real coordinates are leaps, of up to so many coordinates and steps.
const LEAP_SHARE: f64 = 0.4;
const LEAP_COORDINATES: usize = 3;
const LEAP_STEPS: f64 = 6.0;
/// A switch moves up to this many integers, or one more each time that so many draws were not new.
const MAX_SWITCHED: usize = 2;
const DRAWS_PER_SIZE: usize = 16;
const MAX_DRAWS: usize = 64;
/// The most settings of the integers that are remembered.
const MAX_VISITED: usize = 1 << 12;

/// How a hop moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Move {
    /// Shifts every coordinate a little.
    Shake,
    /// Shifts a few consecutive coordinates far, such as those of one particle.
    Leap,
    /// Draws all coordinates anew, for another walk.
    Restart,
    /// Moves a few integers by 1.
    Switch,
}

#[derive(Serialize, Deserialize)]
pub struct Hopper {
    /// Where the walk is.
    pub current: Option<Minimum>,
    /// The lowest value of this walk, and the hops since it fell.
    lowest: f64,
    idle: usize,
    /// The most that a shake shifts a coordinate.
    step: f64,
    /// By how much the latest hops ended above or below their starts.
    changes: VecDeque<f64>,
    /// The hashes of the integers with which runs have ended.
    visited: BTreeSet<u64>,
}

impl Hopper {
    pub fn new() -> Self {
        Self {
            current: None,
            lowest: f64::INFINITY,
            idle: 0,
            step: FIRST_STEP,
            changes: VecDeque::new(),
            visited: BTreeSet::new(),
        }
    }

    /// The upper quartile of the latest changes, since many hops only return.
    fn typical_change(&self) -> f64 {
        let sorted = self.changes.iter().copied().sorted_by(f64::total_cmp).collect_vec();
        sorted.get(sorted.len() * 3 / 4).copied().unwrap_or(0.0)
    }

    /// How exactly the next hop must be polished.
    pub fn target(&self) -> Option<HopTarget> {
        let level = self.current.as_ref()?.value();
        Some(HopTarget { level, margin: MARGIN * self.typical_change() })
    }

    /// Starts a walk from this minimum.
    pub fn restart(&mut self, from: &Minimum) {
        (self.current, self.lowest, self.idle) = (Some(from.clone()), from.value(), 0);
    }

    /// Notes the integers at these coordinates, so that switches try others first.
    pub fn visit(&mut self, chart: &Chart, x: &[f64]) {
        if self.visited.len() == MAX_VISITED {
            self.visited.clear();
        }
        self.visited.insert(hash_of_integers(chart, x));
    }

    /// Moves the coordinates `x`. The real ones are worth moving only if there is a `gradient`.
    pub fn hop(&self, chart: &Chart, x: &mut [f64], gradient: bool, rng: &mut Generator) -> Move {
        if self.idle > PATIENCE + PATIENCE_PER_COORDINATE * x.len() {
            x.fill_with(|| rng.random_range(-1.0..1.0));
            return Move::Restart;
        }
        let integers = chart.axes.iter().positions(|axis| axis.variable.integer).collect_vec();
        if !gradient || (!integers.is_empty() && rng.random()) {
            self.switch_to_unvisited(chart, x, integers, rng);
            return Move::Switch;
        }
        if rng.random_bool(LEAP_SHARE) {
            let count = rng.random_range(1..=x.len().min(LEAP_COORDINATES));
            let first = rng.random_range(0..=x.len() - count);
            shift(&chart.axes[first..], &mut x[first..][..count], LEAP_STEPS * self.step, rng);
            return Move::Leap;
        }
        shift(&chart.axes, x, self.step, rng);
        Move::Shake
    }

    /// Switches some of the `integers`, if possible to values with which no run has ended.
    fn switch_to_unvisited(
        &self,
        chart: &Chart,
        x: &mut [f64],
        mut integers: Vec<usize>,
        rng: &mut Generator,
    ) {
        let start = x.to_vec();
        for draw in 0..MAX_DRAWS {
            x.copy_from_slice(&start);
            let most = integers.len().min(MAX_SWITCHED + draw / DRAWS_PER_SIZE);
            let count = rng.random_range(1..=most);
            let (chosen, _) = integers.partial_shuffle(rng, count);
            switch(chart, x, chosen, rng);
            if !self.visited.contains(&hash_of_integers(chart, x)) {
                return;
            }
        }
    }

    /// Takes the minimum at which a hop ended.
    pub fn learn(&mut self, made: Move, found: &Minimum, rng: &mut Generator) {
        if made == Move::Restart {
            return self.restart(found);
        }
        let Some(current) = &self.current else { return };
        self.idle += 1;
        if !(found.score.is_feasible() && current.score.is_feasible()) {
            if found.score < current.score {
                self.current = Some(found.clone());
            }
            return;
        }
        let rise = found.value() - current.value();
        self.changes.push_front(rise.abs());
        self.changes.truncate(MEMORY);
        let typical = self.typical_change();
        if found.value() < self.lowest - SAME_VALUE * typical {
            (self.lowest, self.idle) = (found.value(), 0);
        }
        if made == Move::Shake {
            let returned = rise.abs() <= SAME_VALUE * typical;
            let error = f64::from(u8::from(returned)) - RETURNING_SHARE;
            self.step = (self.step * libm::exp(STEP_RATE * error)).clamp(LEAST_STEP, 1.0);
        }
        if rise < 0.0 || rng.random::<f64>() < libm::exp(-rise / (TEMPERATURE * typical)) {
            self.current = Some(found.clone());
        }
    }
}

/// Adds to each coordinate a uniform draw of up to `most` either way.
fn shift(axes: &[Axis], x: &mut [f64], most: f64, rng: &mut Generator) {
    for (axis, t) in izip!(axes, x) {
        *t = axis.fold(*t + most * rng.random_range(-1.0..1.0));
    }
}

/// Moves these integers by 1, up or down as the bounds allow.
fn switch(chart: &Chart, x: &mut [f64], integers: &[usize], rng: &mut Generator) {
    for &k in integers {
        let axis = &chart.axes[k];
        let from = axis.position(x[k]);
        let step = if rng.random() { 1.0 } else { -1.0 };
        let inside = (axis.variable.low..=axis.variable.high).contains(&(from + step));
        x[k] = axis.coordinate(if inside { from + step } else { from - step });
    }
}

/// FNV-1a, which unlike the standard hasher is the same in every release of Rust.
fn hash_of_integers(chart: &Chart, x: &[f64]) -> u64 {
    let integers = izip!(&chart.axes, x).filter(|(axis, _)| axis.variable.integer);
    let bytes = integers.flat_map(|(axis, &t)| axis.position(t).to_le_bytes());
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    })
}
