//! Visits companion maps, on any number of threads, and adds up what is found.
//!
//! A sample's draws depend on the seed and its number alone. Samples are taken in chunks whose
//! bounds do not depend on the threads, and chunks are merged in order.

use std::ops::Range;

use itertools::Itertools;

use super::frozen::WalkerLaws;
use crate::blocks::blocks;
use crate::error::{Error, Result};
use crate::innovations::Innovations;
use crate::memory::require_memory;
use crate::numerics::lanes::add_scaled;
use crate::numerics::simd::vectorized;
use crate::random::{Role, Stream};
use crate::record::Record;
use crate::relay::Relay;
use crate::stages::Context;
use crate::stages::companions::Pool;
use crate::state::require_step_memory;
use crate::step::Stages;
use crate::threads::{Interrupt, Threads, Workers};

/// The work in a chunk, in numbers touched: about a millisecond.
const CHUNK: usize = 1 << 18;
/// What a sample costs before its first walker.
const OVERHEAD: usize = 200;
/// The work in one sample that is worth a further thread.
const WORK_FOR_A_THREAD: usize = 8000;
/// Finished chunks wait to be merged in order, so only this many start at once.
const CHUNKS_AT_ONCE: usize = 64;
/// Large swarms get fewer batches, so that a tally has about this many numbers.
const TALLY_SIZE: usize = 1 << 18;
/// Names the laws' streams, so that they differ from those of a swarm with the same seed.
const LAWS: u64 = u64::from_be_bytes(*b"the laws");

/// The companion maps to visit.
#[derive(Clone, Copy)]
pub(super) enum Maps<'a> {
    /// Every map with its probability as weight, if they are enumerated. Otherwise `Drawn`.
    Best,
    /// The engine's draws, with weight 1.
    Drawn,
    /// One draw, for what is the same under every map.
    One,
    /// One enumerated map for each sample.
    Picked(&'a [PickedMap]),
}

/// An enumerated map that was drawn from another law than its own.
#[derive(Clone, Copy)]
pub(super) struct PickedMap {
    pub number: usize,
    /// The likelihood ratio, up to a constant.
    pub weight: f64,
}

/// A pass over maps.
#[derive(Clone, Copy)]
pub(super) struct Pass<'a> {
    pub maps: Maps<'a>,
    /// What a visit costs beyond a step, in numbers touched.
    pub extra_work: usize,
    /// Whether visits call a function that only the calling thread may call.
    pub serial: bool,
    pub interrupt: Interrupt<'a>,
}

impl<'a> Pass<'a> {
    pub fn new(maps: Maps<'a>, interrupt: Interrupt<'a>) -> Self {
        Self { maps, extra_work: 0, serial: false, interrupt }
    }
}

/// One companion map, with the stages run as far as fitness.
pub(super) struct Sample<'a> {
    pub context: &'a Context<'a>,
    pub pool: &'a Pool<'a>,
    pub stages: &'a mut Stages,
    pub record: &'a mut Record,
    pub weight: f64,
}

/// Weighted sums of some numbers over the maps, kept apart for batches of consecutive maps.
#[derive(Clone, Debug)]
pub struct Tally {
    /// The sums: one row of numbers a batch.
    pub sums: Vec<f64>,
    /// The total weight of each batch.
    pub weights: Vec<f64>,
}

impl Tally {
    fn new(batches: usize, width: usize) -> Self {
        Self { sums: vec![0.0; batches * width], weights: vec![0.0; batches] }
    }

    /// The numbers in a row of `sums`.
    pub fn width(&self) -> usize {
        self.sums.len() / self.weights.len()
    }

    /// The average of each number.
    pub fn means(&self) -> Vec<f64> {
        let (mut means, total) = (vec![0.0; self.width()], self.weights.iter().sum::<f64>());
        self.sums.chunks(means.len()).for_each(|sums| add_scaled(&mut means, 1.0 / total, sums));
        means
    }

    /// The tally of some of the numbers.
    pub(super) fn columns(&self, range: Range<usize>) -> Self {
        let rows = self.sums.chunks(self.width());
        let sums = rows.flat_map(|row| &row[range.clone()]).copied().collect();
        Self { sums, weights: self.weights.clone() }
    }
}

/// The working arrays of one thread's samples.
struct Workspace {
    stages: Stages,
    record: Record,
}

/// Consecutive samples of one batch.
struct Chunk {
    batch: usize,
    numbers: Range<usize>,
}

impl WalkerLaws {
    /// Where each batch of samples starts, and where the last one ends.
    pub fn batch_bounds(&self) -> Vec<usize> {
        let samples = self.samples();
        let batches = (TALLY_SIZE / self.donors()).clamp(32, 128).min(samples);
        (0..=batches).map(|k| (k as u128 * samples as u128 / batches as u128) as usize).collect()
    }

    /// The stream for a use of the seed other than a sample's.
    pub(super) fn stream(&self) -> Stream {
        Stream::new(self.sampling.seed, 0, Role::Start).child(LAWS)
    }

    /// The bounds of a pass's batches. What is not sampled needs only one batch.
    fn bounds_of(&self, maps: Maps) -> Vec<usize> {
        match (maps, &self.maps) {
            (Maps::Best, Some(all)) => vec![0, all.len()],
            (Maps::One, _) => vec![0, 1],
            _ => self.batch_bounds(),
        }
    }

    /// Averages the `width` numbers that `visit` writes over zeros.
    pub(super) fn tally(
        &self,
        pass: Pass,
        width: usize,
        visit: impl Fn(&mut Sample, &mut [f64]) -> Result<()> + Sync,
    ) -> Result<Tally> {
        let batches = self.bounds_of(pass.maps).len() - 1;
        require_memory(16.0 * batches as f64 * width as f64, || {
            format!("the laws of {} walkers", self.n())
        })?;
        let mut tally = Tally::new(batches, width);
        self.fold(
            pass,
            || (Tally::new(1, width), vec![0.0; width]),
            |sample, (part, values)| {
                values.fill(0.0);
                visit(sample, values)?;
                let weight = sample.weight;
                part.weights[0] += weight;
                vectorized!(add_scaled(&mut part.sums, weight, values));
                Ok(())
            },
            |batch, (part, _)| {
                tally.weights[batch] += part.weights[0];
                add_scaled(&mut tally.sums[batch * width..][..width], 1.0, &part.sums);
            },
        )?;
        Ok(tally)
    }

    /// What `visit` gives for each map, in the maps' order. Each result holds `width` numbers.
    pub(super) fn collect<T: Send>(
        &self,
        pass: Pass,
        width: usize,
        visit: impl Fn(&mut Sample) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let count = self.bounds_of(pass.maps).pop().unwrap_or(0);
        let bytes_each = size_of::<T>() + 24 * width;
        require_memory(count as f64 * bytes_each as f64, || format!("keeping {count} samples"))?;
        let mut all = Vec::with_capacity(count);
        let push = |sample: &mut Sample, part: &mut Vec<T>| visit(sample).map(|one| part.push(one));
        self.fold(pass, Vec::new, push, |_, part| all.extend(part))?;
        Ok(all)
    }

    /// Visits each chunk's samples with an accumulator from `start`, and merges those in order.
    fn fold<T: Send>(
        &self,
        pass: Pass,
        start: impl Fn() -> T + Sync,
        visit: impl Fn(&mut Sample, &mut T) -> Result<()> + Sync,
        mut merge: impl FnMut(usize, T),
    ) -> Result<()> {
        let (bounds, pool) = (self.bounds_of(pass.maps), self.pool());
        require_step_memory(&self.config, self.n(), 0.0)?;
        let work = self.work() + pass.extra_work + OVERHEAD;
        let chunks = bounds.windows(2).enumerate().flat_map(|(batch, ends)| {
            let first = ends[0];
            blocks(ends[1] - first, (CHUNK / work).max(1))
                .map(move |range| Chunk { batch, numbers: first + range.start..first + range.end })
        });
        let workspace = || Workspace {
            stages: Stages::new(&self.config, &self.landscape),
            record: Record::new(self.n(), 0),
        };
        let run = |chunk: Chunk, workspace: &mut Workspace, threads: Threads| -> Result<_> {
            let Workspace { stages, record } = workspace;
            let mut part = start();
            for number in chunk.numbers {
                let (given, weight) = self.draws_of(pass.maps, number);
                let (low, high) = self.stream().bits(number as u64);
                let seed = u128::from(high) << 64 | u128::from(low);
                let context = &self.drawing_context(seed, &given, threads);
                stages.measure(context, &self.readings, &pool, &mut record.columns)?;
                visit(&mut Sample { context, pool: &pool, stages, record, weight }, &mut part)?;
            }
            Ok((chunk.batch, part))
        };

        // The threads share each sample's rows, as in a step, if a sample outweighs a chunk or only
        // the calling thread may take it. Otherwise each thread takes whole chunks.
        let count = bounds[bounds.len() - 1];
        if work > CHUNK || count == 1 || pass.serial || self.landscape.fitness.is_some() {
            let mut workers = Workers::new(self.sampling.threads, self.work() / WORK_FOR_A_THREAD);
            let mut workspace = workspace();
            for chunk in chunks {
                let (batch, part) = run(chunk, &mut workspace, workers.threads(pass.interrupt))?;
                merge(batch, part);
            }
            return Ok(());
        }
        let useful = count.saturating_mul(work) / (CHUNK / 4);
        let mut workers = Workers::new(self.sampling.threads, useful);
        let relay = Relay::new(pass.interrupt);
        for wave in &chunks.chunks(CHUNKS_AT_ONCE) {
            // A narrow kernel can make a chunk slow, so each one is open to the interrupt.
            let parts = workers
                .threads(&relay.listen())
                .map(wave, |chunk| run(chunk, &mut workspace(), Threads::alone(&relay.listen())));
            if let Some(cause) = relay.take_cause() {
                return Err(Error::Callback(cause));
            }
            parts?.into_iter().for_each(|(batch, part)| merge(batch, part));
        }
        Ok(())
    }

    /// What is given in place of a sample's own draws, and its weight.
    fn draws_of(&self, maps: Maps, number: usize) -> (Innovations, f64) {
        let (index, weight) = match (maps, &self.maps) {
            (Maps::Best, Some(all)) => (number, all[number]),
            (Maps::Picked(picked), _) => (picked[number].number, picked[number].weight),
            _ => return (Innovations::default(), 1.0),
        };
        (Innovations { companion: Some(self.map(index)), ..Innovations::default() }, weight)
    }
}
