//! The collisions and the first kick of a sample, and the laws that follow from them.

use itertools::{Itertools, izip};

use super::WalkerLaws;
use super::exit::Exit;
use super::sampler::{Maps, Pass, Sample};
use crate::config::{Absorption, Collision};
use crate::error::{Result, require};
use crate::numerics::lanes::{add_scaled, careful_norm};
use crate::numerics::rows::{first_non_finite, row};
use crate::objective::{Calls, Quantity};
use crate::stages::Context;
use crate::stages::cloning::Cloning;
use crate::stages::force::Force;
use crate::stages::groups::NONE;
use crate::step::Stages;
use crate::threads::{Interrupt, Workers};

/// Where one row is after cloning and where it is heading, in each sample.
#[derive(Clone, Debug)]
pub struct Outcomes {
    /// For each sample, the position after cloning and then the mean of the final position.
    pub positions: Vec<f64>,
    /// The deviation of the final position about that mean, on each axis.
    pub spread: f64,
}

impl WalkerLaws {
    /// For each sample, the centre and then the radius of the sphere on which the velocity of row
    /// `i` after cloning is uniform, given the accepted edges.
    pub fn velocity_spheres(&self, i: usize, interrupt: Interrupt) -> Result<Vec<f64>> {
        self.check_row(i)?;
        let (d, v) = (self.config.d, &self.now.state.v);
        // SO(1) holds the identity alone.
        let turns = self.config.collision == Collision::Component || d > 1;
        self.collect(Pass::new(Maps::Drawn, interrupt), d + 1, |sample, out| {
            self.collide(sample)?;
            let mut own = vec![0.0; d];
            sample.cloning().velocities(&(i..i + 1), &mut own);
            let (grouping, mut centre) = (&sample.stages.grouping, own.clone());
            if turns && grouping.places[i] != NONE {
                let (groups, place) = (&grouping.groups, grouping.places[i] as usize);
                let group = (0..groups.count()).find(|&g| groups.span(g..g + 1).contains(&place));
                centre = mean_velocity(v, d, groups.get(group.expect("a place is in a group")));
            }
            out.extend(&centre);
            out.push(careful_norm(izip!(own, centre).map(|(own, centre)| own - centre)));
            Ok(())
        })
    }

    /// The positions of row `i` in each sample.
    pub fn outcomes(&self, i: usize, interrupt: Interrupt) -> Result<Outcomes> {
        self.check_row(i)?;
        self.require_terminal("the law of the next position")?;
        let (exit, d) = (Exit::new(&self.config), self.config.d);
        let rows = if self.coupling().is_some() { 0..self.n() } else { i..i + 1 };
        let positions =
            self.collect(self.moving(Maps::Drawn, interrupt), 2 * d, |sample, out| {
                self.collide(sample)?;
                let (x, centres) = self.head_out(sample, &exit, rows.clone())?;
                out.extend([&x, &centres].into_iter().flat_map(|all| row(all, d, i - rows.start)));
                Ok(())
            })?;
        Ok(Outcomes { positions, spread: exit.spread })
    }

    /// The probability that the kinetic step from each (x, v) ends outside the box.
    pub fn death_field(&self, x: &[f64], v: &[f64], interrupt: Interrupt) -> Result<Vec<f64>> {
        self.require_terminal("the death field")?;
        self.require_uncoupled("the death field")?;
        let (exit, d) = (Exit::new(&self.config), self.config.d);
        require!(
            x.len() == v.len() && x.len().is_multiple_of(d),
            "x and v must hold equally many rows of d = {d} numbers"
        );
        for (name, values) in [("x", x), ("v", v)] {
            let bad = first_non_finite(values, d);
            require!(bad.is_none(), "{name} must be finite, and point {} is not", bad.unwrap_or(0));
        }
        let mut workers = Workers::new(self.sampling.threads, x.len() / 100_000);
        let (context, size) = (self.context(workers.threads(interrupt)), d * self.n().max(4096));
        let mut field = Vec::with_capacity(x.len() / d);
        for (x, v) in izip!(x.chunks(size), v.chunks(size)) {
            context.threads.poll()?;
            let centres = exit.centres(x, v, &self.accelerations(&context, x)?);
            field.extend(exit.probabilities(&centres).into_iter().map(|chance| chance.min(1.0)));
        }
        Ok(field)
    }

    /// A pass whose visits evaluate forces.
    pub(super) fn moving<'a>(&self, maps: Maps<'a>, interrupt: Interrupt<'a>) -> Pass<'a> {
        let serial = self.landscape.potential.calls(Quantity::Gradient) != Calls::Parallel
            || self.landscape.extra_force.is_some();
        Pass { serial, ..Pass::new(maps, interrupt) }
    }

    /// The variant, if any, through which the force on a row depends on other rows.
    pub(super) fn coupling(&self) -> Option<&'static str> {
        let extra_force = self.landscape.extra_force.as_ref().map(|_| "extra_force");
        (self.config.viscosity > 0.0).then_some("viscosity").or(extra_force)
    }

    pub(super) fn require_terminal(&self, law: &str) -> Result<()> {
        require!(
            self.config.absorption == Absorption::Terminal,
            "{law} is not available with absorption = \"substep\", under which a walker can stop \
             partway through the step; it needs absorption = \"terminal\""
        );
        Ok(())
    }

    pub(super) fn require_uncoupled(&self, law: &str) -> Result<()> {
        require!(
            self.coupling().is_none(),
            "{law} is not available with {}, through which the force on a walker can depend on \
             all the others",
            self.coupling().unwrap_or_default()
        );
        Ok(())
    }

    /// Draws the donors and the gates.
    pub(super) fn decide(&self, sample: &mut Sample) -> Result<()> {
        sample.stages.select(sample.context, &self.readings, sample.pool, &mut Default::default())
    }

    /// Runs the stages from the donors to the collisions.
    pub(super) fn collide(&self, sample: &mut Sample) -> Result<()> {
        self.decide(sample)?;
        sample.stages.collide(sample.context)
    }

    /// Some rows' positions after cloning, and the means of their final positions. If forces are
    /// coupled, the rows must be all.
    pub(super) fn head_out(
        &self,
        sample: &Sample,
        exit: &Exit,
        rows: std::ops::Range<usize>,
    ) -> Result<(Vec<f64>, Vec<f64>)> {
        let [mut x, mut v] = [(); 2].map(|()| vec![0.0; rows.len() * self.config.d]);
        sample.cloning().positions(&rows, &mut x, None);
        sample.cloning().velocities(&rows, &mut v);
        let forces = match self.coupling() {
            Some(_) => self.forces(sample.context, &x, &v, &vec![true; rows.len()])?,
            None => self.accelerations(sample.context, &x)?,
        };
        let centres = exit.centres(&x, &v, &forces);
        Ok((x, centres))
    }

    /// The uncoupled acceleration at any number of points. A batched gradient still gets N rows.
    pub(super) fn accelerations(&self, context: &Context, x: &[f64]) -> Result<Vec<f64>> {
        let (n, d) = (self.n(), self.config.d);
        if self.landscape.potential.calls(Quantity::Gradient) != Calls::Batched && !x.is_empty() {
            return self.forces(context, x, x, &vec![true; x.len() / d]);
        }
        let mut all = Vec::with_capacity(x.len());
        for points in x.chunks(n * d) {
            context.threads.poll()?;
            let full = points.iter().cycle().take(n * d).copied().collect_vec();
            all.extend(&self.forces(context, &full, &full, &vec![true; n])?[..points.len()]);
        }
        Ok(all)
    }

    pub(super) fn forces(
        &self,
        context: &Context,
        x: &[f64],
        v: &[f64],
        alive: &[bool],
    ) -> Result<Vec<f64>> {
        let (mut forces, d) = (vec![0.0; x.len()], self.config.d);
        let force = Force { context, landscape: &self.landscape };
        force.evaluate(x, v, alive, &mut forces, &context.threads)?;
        let bad = first_non_finite(&forces, d);
        require!(bad.is_none(), "the force at {:?} is not finite", row(x, d, bad.unwrap_or(0)));
        Ok(forces)
    }
}

impl Sample<'_> {
    /// The state after cloning, once the sample has collided.
    pub(super) fn cloning(&self) -> Cloning<'_> {
        let Stages { donors, recipients, grouping, collided, .. } = &*self.stages;
        Cloning::new(self.context, donors, recipients, &grouping.places, collided)
    }
}

/// The mean velocity of some rows.
fn mean_velocity(v: &[f64], d: usize, members: &[u32]) -> Vec<f64> {
    let mut mean = vec![0.0; d];
    for &member in members {
        add_scaled(&mut mean, 1.0 / members.len() as f64, row(v, d, member as usize));
    }
    mean
}
