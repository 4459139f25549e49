//! The source of a step's random numbers: each swarm's seed, unless the caller supplies them.

use std::ops::Range;

use itertools::izip;

use crate::blocks::{BySwarm, Layout};
use crate::innovations::Innovations;
use crate::memory::at_least;
use crate::numerics::rows::{row, rows};
use crate::random::{DRAWS_A_VECTOR, KeyedNormals, Role, ShortRuns, Stream, Streams};

/// The working arrays of a block's draws.
#[derive(Default)]
pub struct Buffer {
    of_one_swarm: Vec<f64>,
    of_several: ShortRuns,
}

/// One kind of draw, for all rows of a step. A swarm's draws are those that it would have alone.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub given: Option<&'a [f64]>,
    role: Role,
    draws: &'a Draws<'a>,
}

impl<'a> Source<'a> {
    /// One uniform for each row of a block, which starts at an even row of its swarm.
    #[inline]
    pub fn uniforms(self, block: &Range<usize>, buffer: &'a mut Buffer) -> &'a [f64] {
        if let Some(given) = self.given {
            return &given[block.clone()];
        }
        let Draws { layout, streams, .. } = self.draws;
        let own = &streams[layout.swarms_in(block)];
        let [only] = own else {
            return buffer.of_several.uniforms(own.iter().map(|s| s.get(self.role)), layout.n);
        };
        let drawn =
            at_least(&mut buffer.of_one_swarm, block.len().next_multiple_of(DRAWS_A_VECTOR));
        only.get(self.role).uniforms(layout.row_in_swarm(block.start), drawn);
        &drawn[..block.len()]
    }

    /// `d` normals for each row of a block. A row's draws depend on where its segment starts.
    #[inline]
    pub fn normals(self, block: &Range<usize>, d: usize, buffer: &'a mut Buffer) -> &'a [f64] {
        if let Some(given) = self.given {
            return rows(given, d, block);
        }
        let Draws { layout, streams, .. } = self.draws;
        let own = &streams[layout.swarms_in(block)];
        let [only] = own else {
            let runs = own.iter().map(|streams| streams.run(self.role, 0));
            return buffer.of_several.normals(runs, layout.n * d);
        };
        let len = block.len() * d;
        let drawn = at_least(&mut buffer.of_one_swarm, len.next_multiple_of(DRAWS_A_VECTOR));
        only.run(self.role, layout.row_in_swarm(block.start) * d).normals(drawn);
        &drawn[..len]
    }

    /// [`KeyedNormals::draw`] for keys of which each row has so many, after those of the row before.
    #[inline]
    pub fn keyed_normals<const KEYS_A_ROW: usize>(
        self,
        keys: impl ExactSizeIterator<Item = u64> + Clone,
        d: usize,
        normals: &mut KeyedNormals,
    ) -> &mut [f64] {
        let layout = self.draws.layout;
        if layout.swarms == 1 {
            return normals.draw(self.draws.stream(self.role), keys, d);
        }
        let in_own_swarm = |key: u64| {
            let swarm = layout.swarm_of(key as usize / KEYS_A_ROW);
            (self.draws.stream_of(swarm, self.role), key - (swarm * layout.n * KEYS_A_ROW) as u64)
        };
        normals.draw_each(keys.map(in_own_swarm), d)
    }
}

/// The draws of one step.
pub struct Draws<'a> {
    /// The step's number. The first is 1.
    pub step: u64,
    /// Only a single swarm can be given any.
    pub given: &'a Innovations,
    layout: Layout,
    streams: BySwarm<Streams>,
}

impl<'a> Draws<'a> {
    /// For swarms that have these seeds.
    #[inline]
    pub fn new(layout: Layout, seeds: &[u128], step: u64, given: &'a Innovations) -> Self {
        let streams = match *seeds {
            [seed] => BySwarm::from_buf([Streams::new(seed, step)]),
            _ => BySwarm::from_vec(seeds.iter().map(|&seed| Streams::new(seed, step)).collect()),
        };
        Self { step, given, layout, streams }
    }

    /// A stream of the first swarm.
    #[inline]
    pub fn stream(&self, role: Role) -> Stream {
        self.stream_of(0, role)
    }

    #[inline(always)]
    pub fn stream_of(&self, swarm: usize, role: Role) -> Stream {
        self.streams[swarm].get(role)
    }

    #[inline]
    pub fn source(&self, role: Role) -> Source<'_> {
        let given = match role {
            Role::Gate => &self.given.gate,
            Role::Jitter => &self.given.jitter,
            Role::Rotation => &self.given.rotations,
            Role::Thermostat => &self.given.thermostat,
            Role::Diffusion => &self.given.diffusion,
            Role::Start | Role::Companion | Role::Donor => &None,
        };
        Source { given: given.as_deref(), role, draws: self }
    }

    /// ζ for each recipient, padded to an even length.
    pub fn jitter<'n>(
        &self,
        recipients: &[u32],
        d: usize,
        normals: &'n mut KeyedNormals,
    ) -> &'n [f64] {
        let source = self.source(Role::Jitter);
        let jitter = source.keyed_normals::<1>(recipients.iter().map(|&i| i.into()), d, normals);
        if let Some(given) = source.given {
            for (&i, out) in izip!(recipients, jitter.chunks_exact_mut(d.next_multiple_of(2))) {
                if self.given.jitter_drawn.as_ref().is_none_or(|drawn| drawn[i as usize]) {
                    out[..d].copy_from_slice(row(given, d, i as usize));
                }
            }
        }
        jitter
    }
}
