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
#[cfg(test)]
mod tests;
mod trials;

use std::ops::Range;

use draw::Sampler;
use itertools::izip;
pub use pool::Pool;
use pool::Seekers;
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
use crate::random::{Role, Stream};

#[inline(always)]
fn sampler<'a>(context: &'a Context, pool: &'a Pool, width: f64, stream: Stream) -> Sampler<'a> {
    let narrow = context.config.is_narrow_draw(width, pool.size());
    Sampler {
        pool,
        kernel: Kernel::new(width),
        narrow,
        stream,
        next_stream: None,
        threads: &context.threads,
    }
}

/// Each alive row's companion, and its separation √(d_alg² + δ_D²). Dead rows have separation 0.
#[derive(Default)]
pub struct Companions {
    pub rows: Vec<u32>,
    pub separation: Vec<f64>,
    pub moments: Moments,
    scratch: Scratch,
}

impl Companions {
    /// `pool` holds the alive rows of the present frame.
    pub fn draw(&mut self, context: &Context, pool: &Pool) -> Result<()> {
        let Context { config, draws, threads, .. } = context;
        let (n, alive) = (context.n(), &context.input.state.alive[..]);
        let (width, stream) = (config.companion_width, draws.stream(Role::Companion));
        fit(&mut self.rows, n);
        fit(&mut self.separation, n);
        let squared = &mut self.separation[..];
        match (&draws.given.companion, config.pairing) {
            (None, Pairing::Independent) => {
                let mut sampler = sampler(context, pool, width, stream);
                if sampler.narrow && config.donor_width == width && config.donor_history == 0 {
                    sampler.next_stream = Some(draws.stream(Role::Donor));
                }
                sampler.draw(
                    Seekers::Alive(alive),
                    &mut self.rows,
                    Some(squared),
                    &mut self.scratch,
                )?;
            }
            (None, Pairing::Greedy) => {
                greedy::pair(pool, Kernel::new(width), stream, &mut self.rows, threads)?;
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
        let separate = |range: Range<usize>, values: &mut [f64], (): &mut ()| {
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
                Ok(Moments::of(&alive_rows(values, 1, alive)))
            })
        };
        let (sizes, values) = ((alive.len(), BLOCK), &mut self.separation[..]);
        self.moments =
            context.threads.reduce_blocks(sizes, values, &mut (), separate, Moments::merge)?;
        Ok(())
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
        let Context { config, input, draws, .. } = context;
        let (width, stream) = (config.donor_width, draws.stream(Role::Donor));
        fit(&mut self.rows, context.n());
        self.ages.clear();
        self.ages.resize(if input.history.is_empty() { 0 } else { context.n() }, 0);
        if let Some(given) = &draws.given.donor {
            izip!(&mut self.rows, given).for_each(|(row, &given)| *row = given as u32);
            let ages = draws.given.donor_frame.iter().flatten();
            izip!(&mut self.ages, ages).for_each(|(age, &given)| *age = given as u32);
            return Ok(());
        }
        if input.history.is_empty() {
            return sampler(context, pool, width, stream).draw(
                Seekers::All,
                &mut self.rows,
                None,
                &mut self.scratch,
            );
        }
        let alive = &input.state.alive;
        let frames = (0..=input.history.len())
            .map(|age| (features.first_point(age), &input.frame(age).alive[..]));
        let all_frames =
            Pool::on_threads(&features.values, features.width, frames, &context.threads)?;
        sampler(context, &all_frames, width, stream).draw(
            Seekers::Alive(alive),
            &mut self.rows,
            None,
            &mut self.scratch,
        )?;
        for (row, age, _) in izip!(&mut self.rows, &mut self.ages, alive).filter(|row| *row.2) {
            (*age, *row) = features.locate(*row);
        }
        sampler(context, pool, width, stream).draw(
            Seekers::Dead(alive),
            &mut self.rows,
            None,
            &mut self.scratch,
        )
    }

    #[inline(always)]
    pub fn age(&self, i: usize) -> usize {
        self.ages.get(i).map_or(0, |&age| age as usize)
    }
}
