//! The end of a scan by tiles: exact draws from ceilings on the weights.
//!
//! A trial takes a uniform height along the running total of all ceilings, and draws the candidate
//! there if the height falls within its true weight. So every candidate, however far, ends a
//! trial with a chance proportional to its weight, and trials are repeated until one does.

use std::hint::select_unpredictable;

use itertools::izip;
use pulp::Simd;
use rand::Rng;

use crate::numerics::column::{Column, LEAF, Vector, set_bits};
use crate::numerics::math::Kernel;
use crate::numerics::tiles::Tiles;
use crate::random::{index, uniform};

/// If a row's nearest candidate costs more than this, rounded squared distances are too coarse
/// to compare its weights.
const REMOTE: f64 = (1u64 << 30) as f64;

/// Whether a row with a candidate at this squared distance is not remote.
#[inline(always)]
pub(super) fn is_near(kernel: Kernel, squared: f64) -> bool {
    squared < f64::MAX && kernel.cost(squared) < REMOTE
}

/// The candidate drawn in each lane. A remote row has none.
pub(super) type Drawn = [Option<u32>; LEAF];

/// A weighed tile, or a node that was passed by.
#[derive(Clone, Copy)]
pub(super) struct Part {
    /// The place of its first candidate, in the order of the tiles.
    pub first: u32,
    /// The number of a node's candidates, who have equal shares of its ceiling. 0 for a tile.
    pub shares: u32,
}

/// The trials of one tile of rows, after its walk.
pub(super) struct Trials<'a, S> {
    pub simd: S,
    pub candidates: &'a Tiles,
    pub kernel: Kernel,
    /// The rows' own points, and their features.
    pub own: &'a [u32; LEAF],
    pub from: &'a [Column],
    /// The squared distance at which each row's weight is 1.
    pub reference: &'a Column,
    pub parts: &'a [Part],
    /// For each row, the running total of the parts' ceilings.
    pub totals: &'a [Column],
}

#[derive(Clone, Copy, Default)]
struct Trial {
    lane: usize,
    part: usize,
    /// In a node, the place of the candidate whose share was hit.
    place: usize,
    /// Along the running total, and then within the part.
    height: f64,
}

impl<S: Simd> Trials<'_, S> {
    /// Draws for the first `len` lanes.
    #[inline(always)]
    pub fn draw(&self, len: usize, rng: &mut impl Rng) -> Drawn {
        let mut pending = Vec::with_capacity(LEAF);
        pending.extend((0..len).filter(|&lane| is_near(self.kernel, self.reference[lane])));
        let (mut drawn, mut trials_a_row) = ([None; LEAF], 1);
        let (mut trials, mut weights) = ([Trial::default(); LEAF], [0.0; LEAF]);
        let total = &self.totals[self.totals.len() - 1];
        // A trial is a long chain of dependent operations, so several are made side by side.
        while !pending.is_empty() {
            let trials = &mut trials[..(trials_a_row * pending.len()).min(LEAF)];
            for (trial, &lane) in izip!(&mut *trials, pending.iter().cycle()) {
                let height = uniform(rng.next_u64()) * total[lane];
                *trial = Trial { lane, part: 0, place: 0, height };
            }
            self.find_parts(trials);
            for trial in &mut *trials {
                let Part { first, shares } = self.parts[trial.part];
                trial.place = (first + index(rng.next_u64(), shares)) as usize;
                if trial.part > 0 {
                    trial.height -= self.totals[trial.part - 1][trial.lane];
                }
            }
            for (trial, excess) in izip!(&*trials, &mut weights) {
                *excess = self.squared_distance(trial) - self.reference[trial.lane];
            }
            self.kernel.weigh(&mut weights);
            let mut promising = 0;
            for (k, (trial, &weight)) in izip!(&*trials, &weights).enumerate() {
                let shares = self.parts[trial.part].shares;
                promising |=
                    u32::from((shares == 0) | (trial.height < weight * f64::from(shares))) << k;
            }
            for trial in set_bits(promising).map(|k| &trials[k]) {
                if drawn[trial.lane].is_none() {
                    drawn[trial.lane] = self.outcome(trial);
                }
            }
            pending.retain(|&lane| drawn[lane].is_none());
            trials_a_row += 2;
        }
        drawn
    }

    /// Bisects the running totals for all trials in step.
    #[inline(always)]
    fn find_parts(&self, trials: &mut [Trial]) {
        let mut len = self.totals.len();
        while len > 1 {
            let half = len / 2;
            let middles = &self.totals[half - 1..];
            for trial in &mut *trials {
                // Positive numbers are ordered as their bits are, which are quicker to compare.
                let passed =
                    middles[trial.part][trial.lane % LEAF].to_bits() <= trial.height.to_bits();
                trial.part = select_unpredictable(passed, trial.part + half, trial.part);
            }
            len -= half;
        }
    }

    #[inline(always)]
    fn squared_distance(&self, &Trial { lane, place, .. }: &Trial) -> f64 {
        let tile = self.candidates.columns.tile(place / LEAF, self.from.len());
        let mut squared = -0.0;
        for (from, to) in izip!(self.from, tile) {
            let difference = to[place % LEAF] - from[lane];
            squared = difference.mul_add(difference, squared);
        }
        squared
    }

    /// The candidate that a trial draws, if it fell in a weighed tile or within a weight.
    #[inline(always)]
    fn outcome(&self, &Trial { lane, part, place, height }: &Trial) -> Option<u32> {
        let (own, tile) = (self.own[lane], place / LEAF);
        if self.parts[part].shares > 0 {
            return Some(self.candidates.tree.points[place]).filter(|&point| point != own);
        }
        let mut squared = Vector::splat(self.simd, -0.0);
        for (from, to) in izip!(self.from, self.candidates.columns.tile(tile, self.from.len())) {
            let difference = to.load(self.simd) - from[lane];
            squared = difference.mul_add(difference, squared);
        }
        let mut weights = (squared - self.reference[lane]).column.0;
        self.kernel.weigh(&mut weights);
        let (points, mut total, mut passed) = (self.candidates.points(tile), 0.0, 0);
        for (&point, &weight) in izip!(points, &weights) {
            total += if point == own { 0.0 } else { weight };
            passed += usize::from(total <= height);
        }
        points.get(passed).copied()
    }
}
