//! Collisions: ṽ = v̄ + α·R·(v - v̄), about the mean v̄ of a group's frozen velocities.
//!
//! A component shares one Haar matrix R on O(d). In a donor group each recipient has its own
//! rotation in SO(d), and the donor is left alone.

use std::ops::Range;

use itertools::izip;

use super::Context;
use super::groups::Groups;
use super::haar;
use crate::blocks::{block_rows, blocks, take_front};
use crate::config::{Collision, MAX_DIMENSION};
use crate::draws::Source;
use crate::error::{Result, require};
use crate::memory::{at_least, fit};
use crate::numerics::lanes::{dot, update};
use crate::numerics::rows::{gather, row};
use crate::numerics::simd::vectorized;
use crate::random::{KeyedNormals, Role, Stream};
use crate::raw::claim;
use crate::threads::Threads;

/// A component with more rows than this spans all directions, and is turned in parts of this size.
const PART: usize = 2 * MAX_DIMENSION;

/// The key of the normals behind one turn of a matrix, which is named by its lowest recipient.
#[inline(always)]
fn key(recipient: u32, turn: usize) -> u64 {
    u64::from(recipient) * MAX_DIMENSION as u64 + turn as u64
}

/// Subtracts their mean from some vectors. Equal vectors leave exact zeros.
#[inline(always)]
fn center(vectors: &mut [f64], count: usize, mean: &mut [f64], offset: &mut [f64]) {
    let (d, share) = (mean.len(), 1.0 / count as f64);
    let (first, others) = vectors.split_at_mut(d);
    update(offset, [others, first], |_, [second, first]| share * (second - first));
    for other in (1..count - 1).map(|k| row(others, d, k)) {
        update(offset, [other, first], |offset, [other, first]| offset + share * (other - first));
    }
    for k in 0..count - 1 {
        let other = &mut others[k * d..][..d];
        update(other, [first, offset], |other, [first, offset]| other - first - offset);
    }
    update(mean, [first, offset], |_, [first, offset]| first + offset);
    update(first, [offset], |_, [offset]| -offset);
}

#[derive(Default)]
pub struct Collisions {
    /// The new velocity of each of the groups' members, in their order.
    pub velocities: Vec<f64>,
    scratch: Scratch,
}

#[derive(Default)]
struct Scratch {
    keys: Vec<u64>,
    normals: KeyedNormals,
}

impl Collisions {
    pub fn collide(
        &mut self,
        context: &Context,
        groups: &Groups,
        recipients: &[u32],
    ) -> Result<()> {
        let Context { config, input, draws, threads, .. } = context;
        let (d, source) = (config.d, draws.source(Role::Rotation));
        if let Some(given) = source.given {
            let (given, needed) = (given.len() / (d * d), rotation_count(config.collision, groups));
            require!(
                given == needed,
                "rotations holds {given} matrices, but the accepted edges need {needed}"
            );
        }
        fit(&mut self.velocities, groups.members.len() * d);
        let mut rest = &mut self.velocities[..];
        let tasks = blocks(groups.count(), block_rows(d) / 2).map(|range| {
            let velocities = take_front(&mut rest, groups.span(range.clone()).len() * d);
            (range, velocities)
        });
        let batch = Batch {
            collision: config.collision,
            restitution: config.restitution,
            groups,
            recipients,
            source,
        };
        type Task<'a> = (Range<usize>, &'a mut [f64]);
        let run = |scratch: &mut Scratch, (range, velocities): Task, threads: &Threads| {
            claim(velocities);
            gather(&input.state.v, d, &groups.members[groups.span(range.clone())], velocities);
            let gaussians = batch.gaussians(range.clone(), d, scratch);
            batch.collide(range, d, velocities, gaussians, threads)
        };
        // A batch with a giant component gets all the threads to itself.
        let mut giant = Vec::new();
        let usual = tasks.filter_map(|task| {
            if task.1.len() <= 8 * PART * d {
                return Some(task);
            }
            giant.push(task);
            None
        });
        let scratch = &mut self.scratch;
        threads.run(scratch, usual, |scratch, task| run(scratch, task, &Threads::SERIAL), drop)?;
        giant.into_iter().try_for_each(|task| run(scratch, task, threads))
    }
}

pub fn rotation_count(collision: Collision, groups: &Groups) -> usize {
    match collision {
        Collision::DonorGroup => groups.members.len() - groups.count(),
        Collision::Component | Collision::Copy => groups.count(),
    }
}

struct Batch<'a> {
    collision: Collision,
    restitution: f64,
    groups: &'a Groups,
    recipients: &'a [u32],
    source: Source<'a>,
}

impl Batch<'_> {
    /// Collides some consecutive groups, whose velocities are replaced.
    fn collide(
        &self,
        range: Range<usize>,
        d: usize,
        mut velocities: &mut [f64],
        mut gaussians: &mut [f64],
        threads: &Threads,
    ) -> Result<()> {
        vectorized!(d, [1, 2, 3], {
            let (mut long, mut short) = (vec![0.0; if d > 4 { 2 * d } else { 0 }], [0.0; 8]);
            let (mean, scratch) =
                if d > 4 { &mut long[..] } else { &mut short[..2 * d] }.split_at_mut(d);
            for group in range {
                let members = self.groups.get(group);
                let vectors = take_front(&mut velocities, members.len() * d);
                let turns = self.turns(members.len(), d);
                let own = take_front(&mut gaussians, turns * d.next_multiple_of(2));
                // Most groups are pairs, and get a copy of the code in which the count is known.
                if members.len() == 2 {
                    self.collide_group(
                        group,
                        &members[..2],
                        &mut vectors[..2 * d],
                        own,
                        mean,
                        scratch,
                    );
                } else if members.len() > PART
                    && self.collision == Collision::Component
                    && self.source.given.is_none()
                {
                    self.collide_giant(vectors, own, d, threads)?;
                } else {
                    self.collide_group(group, members, vectors, own, mean, scratch);
                }
            }
            Ok(())
        })
    }

    /// How many rows of normals a group needs.
    #[inline(always)]
    fn turns(&self, size: usize, d: usize) -> usize {
        if self.collision == Collision::Component { (size - 1).min(d) } else { size - 1 }
    }

    fn gaussians<'s>(
        &self,
        range: Range<usize>,
        d: usize,
        scratch: &'s mut Scratch,
    ) -> &'s mut [f64] {
        // Two keys are written for every group, which spares most a loop of unpredictable length.
        let keys = at_least(&mut scratch.keys, self.groups.span(range.clone()).len());
        let mut len = 0;
        for members in range.map(|group| self.groups.get(group)) {
            let key = |turn: usize| match self.collision {
                Collision::Component => key(members[1], turn),
                _ => key(members[(1 + turn).min(members.len() - 1)], 0),
            };
            (keys[len], keys[len + 1]) = (key(0), key(1));
            let turns = self.turns(members.len(), d);
            (2..turns).for_each(|turn| keys[len + turn] = key(turn));
            len += turns;
        }
        let keys = keys[..len].iter().copied();
        self.source.keyed_normals::<MAX_DIMENSION>(keys, d, &mut scratch.normals)
    }

    #[inline(always)]
    fn collide_group(
        &self,
        group: usize,
        members: &[u32],
        vectors: &mut [f64],
        gaussians: &mut [f64],
        mean: &mut [f64],
        scratch: &mut [f64],
    ) {
        let d = mean.len();
        center(vectors, members.len(), mean, scratch);
        match (self.collision, self.source.given) {
            (_, Some(matrices)) => self.apply_given(matrices, group, vectors, d),
            (Collision::Component, None) if members.len() == 2 && d > 1 => {
                let (first, second) = vectors.split_at_mut(d);
                haar::rotate_one(first, &gaussians[..d]);
                update(second, [first], |_, [first]| -first);
            }
            (Collision::Component, None) => {
                haar::rotate(vectors, self.turns(members.len(), d), gaussians, scratch)
            }
            // SO(1) holds the identity alone.
            (_, None) if d == 1 => {}
            (_, None) => {
                for (vector, gaussian) in
                    izip!(vectors[d..].chunks_exact_mut(d), gaussians.chunks(d.next_multiple_of(2)))
                {
                    haar::rotate_one(vector, &gaussian[..d]);
                }
            }
        }
        self.uncenter(vectors, members.len(), mean);
    }

    #[inline(always)]
    fn uncenter(&self, vectors: &mut [f64], count: usize, mean: &[f64]) {
        let d = mean.len();
        for k in 0..count {
            update(&mut vectors[k * d..][..d], [mean], |entry, [mean]| {
                mean + self.restitution * entry
            });
        }
    }

    /// Parts stay in the cache through all the turns, and can be shared and interrupted.
    #[inline(never)]
    fn collide_giant(
        &self,
        vectors: &mut [f64],
        gaussians: &[f64],
        d: usize,
        threads: &Threads,
    ) -> Result<()> {
        let mut mean = vec![0.0; d];
        center(vectors, vectors.len() / d, &mut mean, &mut vec![0.0; d]);
        threads.for_each(vectors.chunks_mut(PART * d), |part| {
            let (mean, mut gaussians, mut scratch) = (&mean[..], gaussians.to_vec(), vec![0.0; d]);
            vectorized!(d, [2], {
                haar::rotate(part, d, &mut gaussians, &mut scratch[..d]);
                self.uncenter(part, part.len() / d, &mean[..d]);
            });
            Ok(())
        })
    }

    #[inline(never)]
    fn apply_given(&self, matrices: &[f64], group: usize, vectors: &mut [f64], d: usize) {
        for (vector, member) in izip!(vectors.chunks_exact_mut(d), self.groups.get(group)) {
            let index = match self.collision {
                Collision::Component => Ok(group),
                _ => self.recipients.binary_search(member),
            };
            if let Ok(index) = index {
                let before = vector.to_vec();
                for (entry, matrix_row) in
                    izip!(vector, row(matrices, d * d, index).chunks_exact(d))
                {
                    *entry = dot(matrix_row, &before);
                }
            }
        }
    }
}

fn centered(v: &[f64], d: usize, members: &[u32]) -> Vec<f64> {
    let mut vectors = vec![0.0; members.len() * d];
    gather(v, d, members, &mut vectors);
    center(&mut vectors, members.len(), &mut vec![0.0; d], &mut vec![0.0; d]);
    vectors
}

fn all_gaussians(stream: Stream, recipient: u32, d: usize) -> Vec<f64> {
    stream.keyed_normals((0..d).map(|turn| key(recipient, turn)), d)
}

/// The matrix that `stream` gave a component.
pub fn component_matrix(stream: Stream, v: &[f64], d: usize, members: &[u32]) -> Vec<f64> {
    let rank = (members.len() - 1).min(d);
    haar::matrix(
        &mut centered(v, d, members),
        d,
        rank,
        &mut all_gaussians(stream, members[1], d),
        false,
    )
}

/// The rotation that `stream` gave a recipient with this velocity relative to its donor group.
pub fn recipient_matrix(stream: Stream, recipient: u32, relative: &[f64]) -> Vec<f64> {
    let d = relative.len();
    haar::matrix(&mut relative.to_vec(), d, 1, &mut all_gaussians(stream, recipient, d), true)
}

/// Each recipient's velocity relative to the mean of its group, and 0 for other rows.
pub fn relative_velocities(groups: &Groups, v: &[f64], d: usize) -> Vec<f64> {
    let mut relative = vec![0.0; v.len()];
    for members in (0..groups.count()).map(|group| groups.get(group)) {
        for (&i, vector) in izip!(members, centered(v, d, members).chunks_exact(d)).skip(1) {
            relative[i as usize * d..][..d].copy_from_slice(vector);
        }
    }
    relative
}
