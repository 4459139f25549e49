//! Basin hopping: a walk from minimum to minimum, by moves that are each followed by the polish.

use std::collections::{BTreeSet, VecDeque};

use itertools::{Itertools, izip};
use rand::RngExt;
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use super::polish::Haste;
use super::portfolio::Minimum;
use super::space::Chart;
use super::{Generator, knob};

/// The number of hops from which the typical change is taken.
const MEMORY: usize = 64;
const LEAST_REACH: f64 = 1e-4;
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
    /// Draws a few neighbouring coordinates anew.
    Redraw,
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
    reach: f64,
    /// By how much the latest hops ended above or below their starts.
    changes: VecDeque<f64>,
    /// The hashes of the integers with which runs have ended.
    visited: BTreeSet<u64>,
}

impl Hopper {
    pub fn new() -> Self {
        Self { current: None, lowest: f64::INFINITY, idle: 0, reach: knob!("REACH", 0.2), changes: VecDeque::new(), visited: BTreeSet::new() }
    }

    pub fn dbg(&self) -> String { format!("cur {:.3} reach {:.3} T {:.3}", self.current.as_ref().map_or(0.0, |c| c.value()), self.reach, self.typical_change()) }
    /// The upper quartile of the latest changes, since many hops only return.
    fn typical_change(&self) -> f64 {
        let sorted = self.changes.iter().copied().sorted_by(f64::total_cmp).collect_vec();
        sorted.get(sorted.len() * 3 / 4).copied().unwrap_or(0.0)
    }

    /// How exactly the next hop must be polished.
    pub fn haste(&self) -> Option<Haste> {
        let margin = knob!("MARGIN", 0.1) * self.typical_change();
        Some(Haste { level: self.current.as_ref()?.value(), margin })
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
        if self.idle as f64 > knob!("IDLE", 1.0) * x.len() as f64 + knob!("IDLE0", 30.0) {
            x.fill_with(|| rng.random_range(-1.0..1.0) * knob!("RBOX", 1.0));
            return Move::Restart;
        }
        let mut integers = chart.axes.iter().positions(|axis| axis.variable.integer).collect_vec();
        if !gradient || (!integers.is_empty() && rng.random()) {
            let start = x.to_vec();
            for draw in 0..MAX_DRAWS {
                x.copy_from_slice(&start);
                let most = integers.len().min(MAX_SWITCHED + draw / DRAWS_PER_SIZE);
                let count = rng.random_range(1..=most);
                switch(chart, x, integers.partial_shuffle(rng, count).0, rng);
                if !self.visited.contains(&hash_of_integers(chart, x)) {
                    break;
                }
            }
            return Move::Switch;
        }
        if rng.random_bool(knob!("REDRAW", 0.0)) {
            let length = rng.random_range(1..=x.len().min(knob!("BLOCK", 3.0) as usize));
            let start = rng.random_range(0..=x.len() - length);
            if knob!("LEAP", 0.0) > 0.0 {
                let far = (knob!("LEAP", 0.0) * self.reach).min(2.0);
                for k in start..start + length { x[k] = chart.axes[k].fold(x[k] + far * rng.random_range(-1.0..1.0)); }
                return Move::Redraw;
            }
            x[start..][..length].fill_with(|| rng.random_range(-1.0..1.0));
            return Move::Redraw;
        }
        for (t, axis) in x.iter_mut().zip(&chart.axes) {
            *t = axis.fold(*t + self.reach * rng.random_range(-1.0..1.0));
        }
        Move::Shake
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
        if found.value() < self.lowest - knob!("SAME", 0.01) * typical {
            (self.lowest, self.idle) = (found.value(), 0);
        }
        if made == Move::Shake {
            let returned = rise.abs() <= knob!("SAME", 0.01) * typical;
            let error = f64::from(u8::from(returned)) - knob!("RETURNS", 0.2);
            self.reach = (self.reach * libm::exp(knob!("RRATE", 0.2) * error)).clamp(LEAST_REACH, 1.0);
        }
        if rise < 0.0 || rng.random::<f64>() < libm::exp(-rise / (knob!("TEMP", 0.1) * typical)) {
            self.current = Some(found.clone());
        }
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
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}
