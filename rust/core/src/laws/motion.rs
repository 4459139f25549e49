//! The collisions and the first kick of a sample, and the laws that follow from them.

use std::ops::Range;

use itertools::{Itertools, izip};

use super::exit::Exit;
use super::frozen::WalkerLaws;
use super::sampler::{Maps, Pass, Sample};
use crate::config::{Absorption, Collision};
use crate::error::{Error, Result, require};
use crate::numerics::lanes::{add_scaled, careful_norm};
use crate::numerics::rows::{first_non_finite, row};
use crate::objective::{Calls, Quantity};
use crate::stages::Context;
use crate::stages::cloning::Cloning;
use crate::stages::force::Force;
use crate::stages::groups::NONE;
use crate::step::Stages;
use crate::threads::{Interrupt, Workers};

/// The least number of points of a field that are taken between two checks for an interrupt.
const FIELD_ROWS: usize = 4096;
/// The coordinates of a field that are worth a further thread.
const COORDINATES_FOR_A_THREAD: usize = 100_000;

/// For each sample, the sphere on which one row's velocity after cloning is uniform.
#[derive(Clone, Debug)]
pub struct Spheres {
    /// One row of `d` numbers a sample.
    pub centres: Vec<f64>,
    /// One number a sample.
    pub radii: Vec<f64>,
}

/// Where rows are after cloning, and where they are heading.
#[derive(Clone, Debug)]
pub struct Positions {
    /// The positions after cloning.
    pub cloned: Vec<f64>,
    /// The means of the final positions, before any periodic axis wraps them.
    pub centres: Vec<f64>,
    /// The deviation of a final position about its mean, on each axis.
    pub spread: f64,
}

impl WalkerLaws {
    /// The law of row `i`'s velocity after cloning, given each sample's accepted edges.
    pub fn velocity_spheres(&self, i: usize, interrupt: Interrupt) -> Result<Spheres> {
        self.check_row(i)?;
        let (d, v) = (self.config.d, &self.now.state.v);
        let spheres = self.collect(Pass::new(Maps::Drawn, interrupt), d + 1, |sample| {
            self.collide(sample)?;
            let mut own = vec![0.0; d];
            sample.cloning().velocities(&(i..i + 1), &mut own, &mut Default::default());
            let grouping = &sample.stages.grouping;
            if !self.collisions_turn() || grouping.places[i] == NONE {
                return Ok((own, 0.0));
            }
            let (groups, place) = (&grouping.groups, grouping.places[i] as usize);
            let group = (0..groups.count()).find(|&g| groups.span(g..g + 1).contains(&place));
            let centre = mean_velocity(v, d, groups.get(group.expect("a place is in a group")));
            let radius = careful_norm(izip!(own, &centre).map(|(own, centre)| own - centre));
            Ok((centre, radius))
        })?;
        let (centres, radii): (Vec<_>, _) = spheres.into_iter().unzip();
        Ok(Spheres { centres: centres.concat(), radii })
    }

    /// The positions of row `i`, with one row of `d` numbers a sample.
    pub fn positions(&self, i: usize, interrupt: Interrupt) -> Result<Positions> {
        self.check_row(i)?;
        self.require_terminal("the law of the next position")?;
        let (exit, d) = (self.exit(), self.config.d);
        let rows = if self.coupling().is_some() { 0..self.n() } else { i..i + 1 };
        let samples = self.collect(self.moving(Maps::Drawn, interrupt), 2 * d, |sample| {
            self.collide(sample)?;
            let all = self.first_kick(sample, &exit, rows.clone())?;
            let own = |values: &[f64]| row(values, d, i - rows.start).to_vec();
            Ok((own(&all.cloned), own(&all.centres)))
        })?;
        let (cloned, centres): (Vec<_>, Vec<_>) = samples.into_iter().unzip();
        Ok(Positions { cloned: cloned.concat(), centres: centres.concat(), spread: exit.spread })
    }

    /// The probability that the kinetic step from each (x, v) ends in death.
    pub fn death_field(&self, x: &[f64], v: &[f64], interrupt: Interrupt) -> Result<Vec<f64>> {
        self.require_terminal("the death field")?;
        self.require_uncoupled("the death field")?;
        require!(
            self.has_exit_law(),
            "the death field is not available with valid, unless that is a Ball inside the box \
             and no axis is periodic; the death probabilities are"
        );
        let (exit, d) = (self.exit(), self.config.d);
        require!(
            x.len() == v.len() && x.len().is_multiple_of(d),
            "x and v must hold equally many rows of d = {d} numbers"
        );
        for (name, values) in [("x", x), ("v", v)] {
            let bad = first_non_finite(values, d);
            require!(bad.is_none(), "{name} must be finite, and point {} is not", bad.unwrap_or(0));
        }
        let mut workers = Workers::new(self.sampling.threads, x.len() / COORDINATES_FOR_A_THREAD);
        let context = self.context(workers.threads(interrupt));
        let size = d * self.n().max(FIELD_ROWS);
        let mut field = Vec::with_capacity(x.len() / d);
        for (x, v) in izip!(x.chunks(size), v.chunks(size)) {
            context.threads.poll()?;
            let mut x = x.to_vec();
            self.domain.circles.wrap(&mut x);
            let forces = self.accelerations(&context, &x)?;
            field.extend(exit.probabilities(&exit.centres(&x, v, &forces)));
        }
        Ok(field)
    }

    /// A pass whose visits evaluate forces, and may test the region.
    pub(super) fn moving<'a>(&self, maps: Maps<'a>, interrupt: Interrupt<'a>) -> Pass<'a> {
        let serial = self.landscape.potential.calls(Quantity::Gradient) != Calls::Parallel
            || self.landscape.extra_force.is_some()
            || !self.domain.is_local();
        Pass { serial, ..Pass::new(maps, interrupt) }
    }

    /// Whether a collision's matrix is random. A donor group's is a rotation, and on a line the
    /// only rotation is the identity.
    pub(super) fn collisions_turn(&self) -> bool {
        self.config.collision == Collision::Component || self.config.d > 1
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

    /// Draws a sample's donors and gates.
    pub(super) fn select(&self, sample: &mut Sample) -> Result<()> {
        sample.stages.select(sample.context, &self.readings, sample.pool, &mut Default::default())
    }

    /// Takes a sample from its fitness to the end of its collisions.
    pub(super) fn collide(&self, sample: &mut Sample) -> Result<()> {
        self.select(sample)?;
        sample.stages.collide(sample.context)
    }

    /// The positions of some rows in a sample that has collided. If forces are coupled, the rows
    /// must be all.
    pub(super) fn first_kick(
        &self,
        sample: &Sample,
        exit: &Exit,
        rows: Range<usize>,
    ) -> Result<Positions> {
        let [mut x, mut v] = [(); 2].map(|()| vec![0.0; rows.len() * self.config.d]);
        sample.cloning().positions(&rows, &mut x, &mut Default::default(), None);
        sample.cloning().velocities(&rows, &mut v, &mut Default::default());
        let forces = match self.coupling() {
            Some(_) => self.forces(sample.context, &x, &v, &vec![true; rows.len()])?,
            None => self.accelerations(sample.context, &x)?,
        };
        Ok(Positions { centres: exit.centres(&x, &v, &forces), cloned: x, spread: exit.spread })
    }

    /// The uncoupled acceleration at any number of points.
    pub(super) fn accelerations(&self, context: &Context, x: &[f64]) -> Result<Vec<f64>> {
        let batched = self.landscape.potential.calls(Quantity::Gradient) == Calls::Batched;
        // Without coupling the velocities are not read, so the positions stand in for them.
        self.in_batches(context, x, batched, |x| {
            self.forces(context, x, x, &vec![true; x.len() / self.config.d])
        })
    }

    /// Applies a function of rows to any number of points. One that is `batched` gets exactly N at
    /// a time, as in a step.
    pub(super) fn in_batches<T>(
        &self,
        context: &Context,
        x: &[f64],
        batched: bool,
        function: impl Fn(&[f64]) -> Result<Vec<T>>,
    ) -> Result<Vec<T>> {
        let size = self.n() * self.config.d;
        if x.len() == size || !(batched || x.is_empty()) {
            return function(x);
        }
        let mut all = Vec::new();
        for points in x.chunks(size) {
            context.threads.poll()?;
            let mut results = function(&points.iter().cycle().take(size).copied().collect_vec())?;
            results.truncate(results.len() / self.n() * (points.len() / self.config.d));
            all.append(&mut results);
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
        let Some(bad) = first_non_finite(&forces, d) else { return Ok(forces) };
        let point = row(x, d, bad);
        let place = self.domain.breached_wall(point);
        let place = place.map_or_else(String::new, |wall| format!(", outside the box: {wall}"));
        Err(Error::Invalid(format!("the force is not finite at x = {point:?}{place}")))
    }
}

impl Sample<'_> {
    /// The state after cloning, once the sample has collided.
    pub(super) fn cloning(&self) -> Cloning<'_> {
        let Stages { donors, gates, grouping, collisions, .. } = &*self.stages;
        Cloning::new(self.context, donors, gates, grouping, collisions)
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
