//! The probabilities of death and of extinction.
//!
//! A sample draws the step up to some stage, and gives each row's exact probability of death from
//! there on. So the average is unbiased whatever the force, and every sample lies in [0, 1].
//! [`DeathRanges`] narrows that interval where it can be proved, which limits what the samples that
//! were not drawn could change.

use itertools::{Itertools, izip};

use super::exit::{Exit, Range};
use super::frozen::WalkerLaws;
use super::sampler::{Maps, Sample, Tally};
use crate::config::{Absorption, Collision};
use crate::domain::Ball;
use crate::error::Result;
use crate::numerics::lanes::careful_norm;
use crate::numerics::rows::gather;
use crate::state::State;
use crate::threads::{Interrupt, Threads};

/// The draws that the laws of death integrate in closed form. All others are sampled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Integrated {
    /// With substep absorption, or a region that is not a ball inside the box, deaths are counted.
    Nothing,
    /// From the state after cloning, the final position is Gaussian.
    Motion,
    /// Under a linear force, it is Gaussian from before the jitter too.
    JitterAndMotion,
}

/// Sampled probabilities of death.
#[derive(Clone, Debug)]
pub struct Deaths {
    /// That of each row.
    pub rows: Tally,
    /// That of all rows at once.
    pub extinction: Tally,
}

/// Bounds on the probability of death that any sample can give. Dead rows' entries mean nothing.
#[derive(Clone, Debug)]
pub struct DeathRanges {
    /// For a clone of each donor.
    pub clones: Range,
    /// For each row, if it does not clone.
    pub persisting: Range,
}

/// The position, velocity and acceleration of every donor. The first N are the present rows.
pub(super) struct DonorStates {
    d: usize,
    pub x: Vec<f64>,
    pub v: Vec<f64>,
    pub forces: Vec<f64>,
}

impl DonorStates {
    /// The rows of `values` that belong to some donors.
    pub fn select(&self, values: &[f64], donors: &[u32]) -> Vec<f64> {
        let mut out = vec![0.0; donors.len() * self.d];
        gather(values, self.d, donors, &mut out);
        out
    }

    /// The mean final positions of walkers that leave some donors' positions at velocities `v`.
    pub fn centres(&self, exit: &Exit, donors: &[u32], v: &[f64]) -> Vec<f64> {
        exit.centres(&self.select(&self.x, donors), v, &self.select(&self.forces, donors))
    }
}

impl WalkerLaws {
    /// What the laws of death integrate for this swarm.
    pub fn integrated(&self) -> Integrated {
        if !self.has_exit_law() {
            Integrated::Nothing
        } else if self.exit_of_clones().is_none() {
            Integrated::Motion
        } else {
            Integrated::JitterAndMotion
        }
    }

    /// Each row's probability of death, and that of extinction.
    pub fn deaths(&self, interrupt: Interrupt) -> Result<Deaths> {
        let (exit, n) = (self.exit(), self.n());
        let linear = match self.exit_of_clones() {
            Some(of_clones) => Some((of_clones, self.donor_states(interrupt)?)),
            None => None,
        };
        let tally = self.tally(self.moving(Maps::Drawn, interrupt), n + 1, |sample, out| {
            self.collide(sample)?;
            let chances = match &linear {
                Some((of_clones, states)) => self.linear_exits(sample, &exit, of_clones, states),
                None if self.has_exit_law() => {
                    exit.probabilities(&self.first_kick(sample, &exit, 0..n)?.centres)
                }
                None => self.count_deaths(sample)?,
            };
            out[..n].copy_from_slice(&chances);
            // Given what was sampled, the rows' remaining draws are independent.
            out[n] = chances.iter().product();
            Ok(())
        })?;
        Ok(Deaths { rows: tally.columns(0..n), extinction: tally.columns(n..n + 1) })
    }

    /// Bounds that hold for every sample of the laws of death, drawn or not.
    pub fn death_ranges(&self, interrupt: Interrupt) -> Result<DeathRanges> {
        let (n, d, collision) = (self.n(), self.config.d, self.config.collision);
        let (low, high) = self.config.walls();
        let is_mortal = self.domain.has_region() || low.iter().chain(&high).any(|w| w.is_finite());
        let unknown = |len| Range { low: vec![0.0; len], high: vec![f64::from(is_mortal); len] };
        let mut ranges = DeathRanges { clones: unknown(self.donors()), persisting: unknown(n) };
        if !is_mortal || !self.has_exit_law() || self.coupling().is_some() {
            return Ok(ranges);
        }
        let states = self.donor_states(interrupt)?;
        let unchanged = |v: &[f64]| Range { low: v.to_vec(), high: v.to_vec() };
        let nobody_clones = self.config.clone_saturation.is_infinite() && self.alive.len() == n;
        let v = match collision {
            Collision::Component if !nobody_clones => self.collided_velocities(n),
            _ => unchanged(&self.now.state.v),
        };
        ranges.persisting = self.exit().range(&states.x[..n * d], &v, &states.forces);
        if let Some(of_clones) = self.exit_of_clones() {
            let v = match collision {
                Collision::Copy => unchanged(&states.v),
                _ => self.collided_velocities(self.donors()),
            };
            ranges.clones = of_clones.range(&states.x, &v, &states.forces);
        }
        Ok(ranges)
    }

    /// Whether [`Self::exit`] gives the probability of death from the mean final position.
    pub(super) fn has_exit_law(&self) -> bool {
        let is_simple = !self.domain.has_region() || self.inner_ball().is_some();
        is_simple && self.config.absorption == Absorption::Terminal
    }

    /// The law of the final position.
    pub(super) fn exit(&self) -> Exit {
        Exit::new(&self.config, self.inner_ball())
    }

    /// The region, if it is a ball that alone decides who dies.
    fn inner_ball(&self) -> Option<&Ball> {
        self.landscape.valid.as_ref()?.as_ball().filter(|ball| ball.is_inside(&self.config))
    }

    /// The law of a clone's exit from its donor's position, if it has a closed form. The objective
    /// must declare its force linear, since no number of probes can show that.
    pub(super) fn exit_of_clones(&self) -> Option<Exit> {
        if !self.has_exit_law() || self.coupling().is_some() {
            return None;
        }
        let exit = self.exit();
        if self.config.jitter == 0.0 {
            return Some(exit);
        }
        let curvatures = self.landscape.potential.constant_curvatures(self.config.d)?;
        exit.with_jitter(&self.config, &curvatures)
    }

    /// The force is not evaluated at dead rows, which get 0.
    pub(super) fn donor_states(&self, interrupt: Interrupt) -> Result<DonorStates> {
        let context = self.context(Threads::alone(interrupt));
        let [mut x, mut v, mut forces] = <[Vec<f64>; 3]>::default();
        for frame in (0..=self.now.history.len()).map(|age| self.now.frame(age)) {
            x.extend(&frame.x);
            v.extend(&frame.v);
            forces.extend(self.forces(&context, &frame.x, &frame.v, &frame.alive)?);
        }
        Ok(DonorStates { d: self.config.d, x, v, forces })
    }

    /// Each row's probability of leaving under a linear force, in a sample that has collided.
    fn linear_exits(
        &self,
        sample: &Sample,
        exit: &Exit,
        of_clones: &Exit,
        states: &DonorStates,
    ) -> Vec<f64> {
        let (n, d) = (self.n(), self.config.d);
        let (donors, recipients) = (&sample.stages.donors, &sample.stages.gates.recipients);
        let mut v = vec![0.0; n * d];
        sample.cloning().velocities(&(0..n), &mut v, &mut Default::default());
        let mut chances = exit.probabilities(&exit.centres(&states.x[..n * d], &v, &states.forces));
        let donor_of = |&i: &u32| (donors.age(i as usize) * n) as u32 + donors.rows[i as usize];
        let donors = recipients.iter().map(donor_of).collect_vec();
        let centres = states.centres(exit, &donors, &states.select(&v, recipients));
        for (&i, chance) in izip!(recipients, of_clones.probabilities(&centres)) {
            chances[i as usize] = chance;
        }
        chances
    }

    /// Finishes the step of a sample that has collided, and gives 1 for each row that dies.
    fn count_deaths(&self, sample: &mut Sample) -> Result<Vec<f64>> {
        let mut next = State::zeros(self.n(), self.config.d);
        sample.stages.advance(
            sample.context,
            &self.landscape,
            &mut next,
            &mut Default::default(),
        )?;
        Ok(next.alive.iter().map(|&alive| f64::from(!alive)).collect())
    }

    /// A box that holds every velocity that a collision can give, repeated for some rows.
    ///
    /// That velocity is c + e·R·(v - c), with c the mean of a group and e the restitution. The mean
    /// is in the box around the swarm's velocities. If those lie within r of that box's middle, so
    /// does c, and |v - c| ≤ 2r.
    fn collided_velocities(&self, rows: usize) -> Range {
        let (d, v) = (self.config.d, &self.now.state.v);
        let (mut low, mut high) = (v[..d].to_vec(), v[..d].to_vec());
        for (axis, &v) in izip!((0..d).cycle(), v) {
            low[axis] = low[axis].min(v);
            high[axis] = high[axis].max(v);
        }
        let from_middle = |v: &[f64]| {
            careful_norm(izip!(v, &low, &high).map(|(v, low, high)| v - low.midpoint(*high)))
        };
        let radius = v.chunks(d).map(from_middle).fold(0.0, f64::max);
        let margin = 2.0 * self.config.restitution * radius;
        Range {
            low: low.iter().map(|low| low - margin).collect_vec().repeat(rows),
            high: high.iter().map(|high| high + margin).collect_vec().repeat(rows),
        }
    }
}
