//! Companions and donors: row i draws an alive j ≠ i with probability ∝ exp(-d_alg(i,j)²/2ε²).
//!
//! Three samplers have exactly this law. Rejection is tried first. It gives up on a row for
//! reasons that say nothing about what the row would have drawn, so finishing that row with a scan
//! or with the race leaves the law unchanged. `draw.rs` chooses among them.

mod draw;
mod greedy;
mod pool;
mod race;
mod rejection;
mod scan;
mod side_by_side;
#[cfg(test)]
mod tests;
mod trials;

use std::ops::Range;

use draw::Sampler;
use itertools::izip;
pub use pool::Pool;
use pool::{Seekers, renumber};
use rejection::Scratch;

use super::Context;
use super::features::Features;
use crate::blocks::BLOCK;
use crate::config::Pairing;
use crate::error::Result;
use crate::memory::fit;
use crate::numerics::lanes::{careful_norm, update};
use crate::numerics::math::Kernel;
use crate::numerics::moments::Moments;
use crate::numerics::rows::{alive_rows, all_finite, clear_dead};
use crate::numerics::simd::vectorized;
use crate::random::Role;
use crate::threads::Threads;

/// The draws of one role in a step.
#[derive(Clone, Copy)]
struct Choice<'a> {
    context: &'a Context<'a>,
    role: Role,
    width: f64,
}

impl Choice<'_> {
    /// The sampler of one swarm, from a pool of its own.
    #[inline(always)]
    fn sampler<'a>(self, swarm: usize, pool: &'a Pool, threads: &'a Threads) -> Sampler<'a> {
        Sampler {
            pool,
            kernel: Kernel::new(self.width),
            narrow: self.context.config.is_narrow_draw(self.width, pool.size()),
            stream: self.context.draws.stream_of(swarm, self.role),
            next_stream: None,
            threads,
        }
    }

    /// As [`Sampler::draw`], with each swarm's seekers drawing from its own part of `pool`.
    #[inline(always)]
    fn draw(
        self,
        pool: &Pool,
        seekers: Seekers,
        drawn: &mut [u32],
        squared: Option<&mut [f64]>,
        scratch: &mut Scratch,
    ) -> Result<()> {
        let Context { config, layout, draws, threads, .. } = self.context;
        if layout.swarms > 1 {
            return side_by_side::draw(self, pool, seekers, (drawn, squared), scratch);
        }
        let mut sampler = self.sampler(0, pool, threads);
        let donors_follow = matches!(self.role, Role::Companion) && config.donor_history == 0;
        if sampler.narrow && donors_follow && config.donor_width == self.width {
            sampler.next_stream = Some(draws.stream(Role::Donor));
        }
        sampler.draw(seekers, drawn, squared, scratch)
    }
}

/// Each alive row's companion, and its separation √(d_alg² + δ_D²). Dead rows have separation 0.
#[derive(Default)]
pub struct Companions {
    pub rows: Vec<u32>,
    pub separation: Vec<f64>,
    /// Those of each swarm's separations.
    pub moments: Vec<Moments>,
    scratch: Scratch,
}

impl Companions {
    /// `pool` holds the alive rows of the present frame.
    pub fn draw(&mut self, context: &Context, pool: &Pool) -> Result<()> {
        let Context { config, layout, draws, threads, .. } = context;
        let (width, alive) = (config.companion_width, &context.input.state.alive[..]);
        fit(&mut self.rows, layout.rows());
        fit(&mut self.separation, layout.rows());
        let squared = &mut self.separation[..];
        match (&draws.given.companion, config.pairing) {
            (None, Pairing::Independent) => {
                let choice = Choice { context, role: Role::Companion, width };
                let (seekers, scratch) = (Seekers::Alive(alive), &mut self.scratch);
                choice.draw(pool, seekers, &mut self.rows, Some(squared), scratch)?;
            }
            (None, Pairing::Greedy) => {
                let partners = &mut self.rows[..];
                threads.each_swarm(
                    *layout,
                    partners,
                    &mut (),
                    |swarm, partners, (), threads| {
                        let rows = layout.rows_of(swarm);
                        let stream = draws.stream_of(swarm, Role::Companion);
                        pool.within(&rows, alive, |pool| {
                            greedy::pair(pool, Kernel::new(width), stream, partners, threads)
                        })?;
                        renumber(partners, &rows);
                        Ok(())
                    },
                )?;
                pool.measure(alive, &self.rows, squared, threads)?;
            }
            (Some(given), _) => {
                izip!(&mut self.rows, given).for_each(|(row, &given)| *row = given as u32);
                pool.measure(alive, &self.rows, squared, threads)?;
            }
        }
        self.separate(context, pool)
    }

    /// Turns squared distances into separations.
    fn separate(&mut self, context: &Context, pool: &Pool) -> Result<()> {
        let (floor, alive) = (context.config.separation_floor, &context.input.state.alive);
        let chosen = &self.rows[..];
        let separate = |range: Range<usize>,
                        values: &mut [f64],
                        out: &mut [Moments],
                        _: &mut ()| {
            vectorized!({
                let alive = &alive[range.clone()];
                update(values, [], |squared, []| (squared + floor * floor).sqrt());
                clear_dead(values, 1, alive);
                // A square may have overflowed or underflowed.
                if !all_finite(values) || floor < 1e-130 {
                    for (i, value, _) in
                        izip!(range.clone(), &mut *values, alive).filter(|row| *row.2)
                    {
                        let [own, other] = [i as u32, chosen[i]].map(|point| pool.point(point));
                        *value = careful_norm(izip!(own, other).map(|(a, b)| a - b).chain([floor]));
                    }
                    context.require_finite("separation", range.start, values, 1)?;
                }
                for (out, segment) in izip!(out, context.layout.segments(&range)) {
                    *out = Moments::of(&alive_rows(&values[segment.clone()], 1, &alive[segment]));
                }
                Ok(())
            })
        };
        let (sizes, values, out) =
            ((context.layout, BLOCK), &mut self.separation[..], &mut self.moments);
        context.threads.measure_blocks(sizes, values, out, &mut (), separate, Moments::merge)
    }
}

/// Each row's donor.
#[derive(Default)]
pub struct Donors {
    pub rows: Vec<u32>,
    /// How many steps old each donor's frame is. Empty when there is no past to draw from.
    pub ages: Vec<u32>,
    scratch: Scratch,
}

impl Donors {
    pub fn new(rows: Vec<u32>, ages: Vec<u32>) -> Self {
        Self { rows, ages, scratch: Scratch::default() }
    }

    /// `pool` holds the alive rows of the present frame.
    pub fn draw(&mut self, context: &Context, features: &Features, pool: &Pool) -> Result<()> {
        let Context { config, input, layout, draws, threads, .. } = context;
        let choice = Choice { context, role: Role::Donor, width: config.donor_width };
        fit(&mut self.rows, layout.rows());
        self.ages.clear();
        self.ages.resize(if input.history.is_empty() { 0 } else { layout.rows() }, 0);
        if let Some(given) = &draws.given.donor {
            izip!(&mut self.rows, given).for_each(|(row, &given)| *row = given as u32);
            let ages = draws.given.donor_frame.iter().flatten();
            izip!(&mut self.ages, ages).for_each(|(age, &given)| *age = given as u32);
            return Ok(());
        }
        if input.history.is_empty() {
            return choice.draw(pool, Seekers::All, &mut self.rows, None, &mut self.scratch);
        }
        let arrays = (&mut self.rows[..], &mut self.ages[..]);
        threads.each_swarm(
            *layout,
            arrays,
            &mut self.scratch,
            |swarm, arrays, scratch, threads| {
                let ((drawn, ages), rows) = (arrays, layout.rows_of(swarm));
                let marks = |age: usize| &input.frame(age).alive[rows.clone()];
                let frames =
                    (0..=input.history.len()).map(|age| (features.first_point(age), marks(age)));
                let points = features.of_swarm(swarm);
                let all_frames = Pool::on_threads(&points, features.width, frames, threads)?;
                let sampler = choice.sampler(swarm, &all_frames, threads);
                sampler.draw(Seekers::Alive(marks(0)), drawn, None, scratch)?;
                for (row, age, _) in izip!(&mut *drawn, ages, marks(0)).filter(|row| *row.2) {
                    (*age, *row) = features.locate(*row);
                }
                renumber(drawn, &rows);
                Ok(())
            },
        )?;
        // A dead row revives from the present frame.
        let dead = Seekers::Dead(&input.state.alive);
        choice.draw(pool, dead, &mut self.rows, None, &mut self.scratch)
    }

    #[inline(always)]
    pub fn age(&self, i: usize) -> usize {
        self.ages.get(i).map_or(0, |&age| age as usize)
    }
}
