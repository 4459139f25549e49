//! The state after cloning: a recipient moves to its frozen donor's position plus σ_clone·ζ, and
//! the rows that collided take their new velocities.

use std::ops::Range;

use itertools::izip;

use super::Context;
use super::collision::Collisions;
use super::companions::Donors;
use super::gates::Gates;
use super::groups::{Grouping, NONE};
use crate::config::Collision;
use crate::memory::at_least;
use crate::numerics::lanes::{assign, update};
use crate::numerics::rows::{look_ahead, prefetch_row, row, row_mut, rows, select_into, within};
use crate::numerics::simd::vectorized;
use crate::random::KeyedNormals;

/// A block's working arrays.
#[derive(Default)]
pub struct Scratch {
    jitter: KeyedNormals,
    /// The rows that collided, and their places.
    changed: Vec<u32>,
    sources: Vec<u32>,
}

#[derive(Clone, Copy)]
pub struct Cloning<'a> {
    context: &'a Context<'a>,
    donors: &'a Donors,
    recipients: &'a [u32],
    /// Each row's place among the `collided` velocities, if it has one.
    places: &'a [u32],
    collided: &'a [f64],
}

impl<'a> Cloning<'a> {
    pub fn new(
        context: &'a Context,
        donors: &'a Donors,
        gates: &'a Gates,
        grouping: &'a Grouping,
        collisions: &'a Collisions,
    ) -> Self {
        let (recipients, places) = (&gates.recipients, &grouping.places);
        let collided = &collisions.velocities;
        Self { context, donors, recipients, places, collided }
    }

    /// Writes the positions of the rows in `range`, and the recipients' ζ if that is wanted.
    pub fn positions(
        &self,
        range: &Range<usize>,
        x: &mut [f64],
        scratch: &mut Scratch,
        record: Option<&mut [f64]>,
    ) {
        let (Context { config, input, .. }, donors) = (self.context, self.donors);
        let (d, start, recipients) = (config.d, range.start, within(self.recipients, range));
        // The donors' rows arrive while the noise is drawn.
        recipients.iter().for_each(|&i| prefetch_row(&input.state.x, d, donors.rows[i as usize]));
        let (jitter, noise) =
            (config.jitter, self.context.draws.jitter(recipients, d, &mut scratch.jitter));
        x.copy_from_slice(rows(&input.state.x, d, range));
        let out = &mut *x;
        vectorized!(d, {
            for (&i, noise) in izip!(recipients, noise.chunks_exact(d.next_multiple_of(2))) {
                let i = i as usize;
                let donor = row(&input.frame(donors.age(i)).x, d, donors.rows[i] as usize);
                update(row_mut(out, d, i - start), [donor, noise], |_, [donor, noise]| {
                    donor + jitter * noise
                });
            }
        });
        self.context.domain.circles.wrap(x);
        if let Some(record) = record {
            for (&i, noise) in izip!(recipients, noise.chunks_exact(d.next_multiple_of(2))) {
                row_mut(record, d, i as usize - start).copy_from_slice(&noise[..d]);
            }
        }
    }

    /// Writes the velocities of the rows in `range`.
    pub fn velocities(&self, range: &Range<usize>, v: &mut [f64], scratch: &mut Scratch) {
        let (Context { config, input, .. }, donors) = (self.context, self.donors);
        let (d, start) = (config.d, range.start);
        v.copy_from_slice(rows(&input.state.v, d, range));
        match config.collision {
            Collision::Copy => {
                for i in within(self.recipients, range).iter().map(|&i| i as usize) {
                    let donor = row(&input.frame(donors.age(i)).v, d, donors.rows[i] as usize);
                    row_mut(v, d, i - start).copy_from_slice(donor);
                }
            }
            Collision::Component | Collision::DonorGroup => {
                let (places, collided) = (&self.places[range.clone()], self.collided);
                let changed = at_least(&mut scratch.changed, places.len());
                let changed = select_into(changed, 0..places.len(), |k| places[k] != NONE);
                let sources = at_least(&mut scratch.sources, changed.len());
                izip!(&mut *sources, changed).for_each(|(source, &k)| *source = places[k as usize]);
                vectorized!(d, {
                    for (at, &k) in changed.iter().enumerate() {
                        look_ahead(collided, d, sources, at);
                        let new = row(collided, d, sources[at] as usize);
                        assign(row_mut(v, d, k as usize), new);
                    }
                });
            }
        }
    }
}
