//! The acceleration of a kick: -∇U(x)/m, plus the viscous force and the user's extra force.
//!
//! The viscous force on row i is (ν/M)·Σⱼ exp(-|xᵢ - xⱼ|²/2ℓ²)·(vⱼ - vᵢ) over the M alive rows.

use itertools::izip;

use super::Context;
use crate::blocks::{BLOCK, block_rows};
use crate::error::Result;
use crate::landscape::Landscape;
use crate::numerics::kernel_sum::kernel_sums;
use crate::numerics::lanes::{add_scaled, scale};
use crate::numerics::math::Kernel;
use crate::numerics::rows::{alive_rows, clear_dead, count, mask_dead, rows};
use crate::numerics::simd::vectorized;
use crate::objective::{Calls, Objective, Quantity, evaluate, rows_a_task};
use crate::objectives::Differences;
use crate::threads::Threads;

#[derive(Clone, Copy)]
pub struct Force<'a> {
    pub context: &'a Context<'a>,
    pub landscape: &'a Landscape,
}

impl Force<'_> {
    /// Whether any thread can work out a block's accelerations, quickly and from that block alone.
    pub fn is_local(&self) -> bool {
        let d = self.context.config.d;
        let is_quick = self.with_potential(|potential| {
            potential.calls(Quantity::Gradient) == Calls::Parallel
                && rows_a_task(potential, Quantity::Gradient, d) == block_rows(d)
        });
        is_quick && self.landscape.extra_force.is_none() && self.context.config.viscosity == 0.0
    }

    /// Calls `task` with the source of the gradient, which for differences depends on the domain.
    fn with_potential<T>(&self, task: impl FnOnce(&dyn Objective) -> T) -> T {
        let (Context { config, domain, .. }, potential) =
            (self.context, &*self.landscape.potential);
        if potential.is_numeric() {
            task(&Differences::new(potential, config, domain))
        } else {
            task(potential)
        }
    }

    /// Writes the accelerations of all rows, or of some if the force is local. Dead rows get 0.
    pub fn evaluate(
        &self,
        x: &[f64],
        v: &[f64],
        alive: &[bool],
        out: &mut [f64],
        threads: &Threads,
    ) -> Result<()> {
        let (config, d) = (self.context.config, self.context.config.d);
        self.with_potential(|potential| {
            let periods = self.context.domain.circles.periods();
            evaluate(potential, Quantity::Gradient, (x, periods, alive), out, threads)
        })?;
        let gradients = &mut *out;
        vectorized!(scale(gradients, -1.0 / config.mass));
        if config.viscosity > 0.0 {
            let layout = self.context.layout;
            threads.each_swarm(layout, &mut *out, &mut (), |swarm, out, (), threads| {
                let own = layout.rows_of(swarm);
                self.add_viscosity(rows(x, d, &own), rows(v, d, &own), &alive[own], out, threads)
            })?;
        }
        if let Some(extra_force) = &self.landscape.extra_force
            && alive.contains(&true)
        {
            let mut extra = vec![0.0; out.len()];
            extra_force.accelerations(
                &mask_dead(x, d, alive),
                &mask_dead(v, d, alive),
                d,
                &mut extra,
            )?;
            clear_dead(&mut extra, d, alive);
            vectorized!(add_scaled(out, 1.0, &extra));
        }
        Ok(())
    }

    /// Adds the viscous force within one swarm.
    fn add_viscosity(
        &self,
        x: &[f64],
        v: &[f64],
        alive: &[bool],
        out: &mut [f64],
        threads: &Threads,
    ) -> Result<()> {
        let (config, d, survivors) = (self.context.config, self.context.config.d, count(alive));
        let (points, velocities) = (alive_rows(x, d, alive), alive_rows(v, d, alive));
        let circles = &self.context.domain.circles;
        let sums = kernel_sums::<false>(
            Kernel::new(config.viscosity_width),
            config.has_narrow_viscosity(survivors),
            (&circles.unroll(&points), circles.width()),
            (&velocities, d),
            threads,
        )?;
        let (strength, mut rest) = (config.viscosity / survivors as f64, &sums[..]);
        let tasks = izip!(out.chunks_mut(BLOCK * d), alive.chunks(BLOCK))
            .filter_map(|(out, alive)| Some((out, alive, rest.split_off(..count(alive) * d)?)));
        threads.for_each(tasks, |(out, alive, sums)| {
            let taking_part = izip!(out.chunks_exact_mut(d), alive).filter(|row| *row.1);
            for ((out, _), sums) in izip!(taking_part, sums.chunks_exact(d)) {
                add_scaled(out, strength, sums);
            }
            Ok(())
        })
    }
}
