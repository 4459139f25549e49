//! The state after cloning: a recipient moves to its frozen donor's position plus σ_clone·ζ, and
//! the rows that collided take their new velocities.

use std::hint::select_unpredictable;
use std::ops::Range;

use itertools::izip;

use super::Context;
use super::collision::Collisions;
use super::companions::Donors;
use super::gates::Gates;
use super::groups::{Grouping, NONE};
use crate::config::Collision;
use crate::numerics::lanes::{assign, update};
use crate::numerics::rows::{look_ahead, prefetch_row, row, rows};
use crate::numerics::simd::vectorized;
use crate::random::KeyedNormals;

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

    fn recipients_in(&self, range: &Range<usize>) -> &'a [u32] {
        if range.len() == self.places.len() {
            return self.recipients;
        }
        let before = |row| self.recipients.partition_point(|&i| (i as usize) < row);
        &self.recipients[before(range.start)..before(range.end)]
    }

    /// Writes the positions of the rows in `range`, and the recipients' ζ if that is wanted.
    pub fn positions(
        &self,
        range: &Range<usize>,
        x: &mut [f64],
        normals: &mut KeyedNormals,
        record: Option<&mut [f64]>,
    ) {
        let (Context { config, input, .. }, donors) = (self.context, self.donors);
        let (d, start, recipients) = (config.d, range.start, self.recipients_in(range));
        // The donors' rows arrive while the noise is drawn.
        recipients.iter().for_each(|&i| prefetch_row(&input.state.x, d, donors.rows[i as usize]));
        let (jitter, noise) = (config.jitter, self.context.draws.jitter(recipients, d, normals));
        x.copy_from_slice(rows(&input.state.x, d, range));
        let out = &mut *x;
        vectorized!(d, {
            for (&i, noise) in izip!(recipients, noise.chunks_exact(d.next_multiple_of(2))) {
                let i = i as usize;
                let donor = row(&input.frame(donors.age(i)).x, d, donors.rows[i] as usize);
                update(&mut out[(i - start) * d..][..d], [donor, noise], |_, [donor, noise]| {
                    donor + jitter * noise
                });
            }
        });
        self.context.domain.circles.wrap(x);
        if let Some(record) = record {
            for (&i, noise) in izip!(recipients, noise.chunks_exact(d.next_multiple_of(2))) {
                record[(i as usize - start) * d..][..d].copy_from_slice(&noise[..d]);
            }
        }
    }

    /// Writes the velocities of the rows in `range`.
    pub fn velocities(&self, range: &Range<usize>, v: &mut [f64]) {
        let (Context { config, input, .. }, donors) = (self.context, self.donors);
        let (d, start) = (config.d, range.start);
        let frozen = rows(&input.state.v, d, range);
        match config.collision {
            Collision::Copy => {
                v.copy_from_slice(frozen);
                for i in self.recipients_in(range).iter().map(|&i| i as usize) {
                    let donor = row(&input.frame(donors.age(i)).v, d, donors.rows[i] as usize);
                    v[(i - start) * d..][..d].copy_from_slice(donor);
                }
            }
            Collision::Component | Collision::DonorGroup => {
                let (places, collided) = (&self.places[range.clone()], self.collided);
                vectorized!(d, {
                    let own = izip!(v.chunks_exact_mut(d), frozen.chunks_exact(d), places);
                    for (k, (v, frozen, &place)) in own.enumerate() {
                        look_ahead(collided, d, places, k);
                        // Half of the rows have a place, so a branch would be mispredicted.
                        let (source, at) =
                            select_unpredictable(place == NONE, (frozen, 0), (collided, place));
                        assign(v, row(source, d, at as usize));
                    }
                });
            }
        }
    }
}
