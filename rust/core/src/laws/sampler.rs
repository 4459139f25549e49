//! Visits companion maps, on any number of threads, and adds up what is found.
//!
//! A sample's draws depend on the seed and its number alone. Samples are taken in chunks whose
//! bounds do not depend on the threads, and chunks are merged in order.

use std::time::{Duration, Instant};

use itertools::{Itertools, izip};

use super::WalkerLaws;
use crate::draws::{Draws, Innovations};
use crate::error::Result;
use crate::memory::require_memory;
use crate::numerics::lanes::add_scaled;
use crate::numerics::simd::vectorized;
use crate::random::{Role, Stream};
use crate::record::Record;
use crate::stages::Context;
use crate::stages::companions::Pool;
use crate::step::Stages;
use crate::threads::{Interrupt, Threads, Workers, blocks};

/// The work in a chunk: a few milliseconds.
const CHUNK: usize = 1 << 19;
/// A chunk that takes longer than this must be open to interruption.
const SLOW: Duration = Duration::from_millis(50);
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
    /// Some enumerated maps, by number and weight.
    Picked(&'a [(usize, f64)]),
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
    /// The largest magnitude that one map added to each number.
    pub peaks: Vec<f64>,
}

impl Tally {
    fn new(batches: usize, width: usize) -> Self {
        let sums = vec![0.0; batches * width];
        Self { sums, weights: vec![0.0; batches], peaks: vec![0.0; width] }
    }

    /// The average of each number.
    pub fn means(&self) -> Vec<f64> {
        let (mut means, total) = (vec![0.0; self.peaks.len()], self.weights.iter().sum::<f64>());
        self.sums.chunks(means.len()).for_each(|sums| add_scaled(&mut means, 1.0 / total, sums));
        means
    }

    #[inline(always)]
    fn add(&mut self, batch: usize, factor: f64, values: &[f64], peaks: &[f64]) {
        add_scaled(&mut self.sums[batch * values.len()..][..values.len()], factor, values);
        for (own, peak) in izip!(&mut self.peaks, peaks) {
            let peak = (factor * peak).abs();
            *own = if peak > *own { peak } else { *own };
        }
    }
}

impl WalkerLaws {
    /// The number of batches that samples are split into. Large swarms get fewer, to save memory.
    pub fn batches(&self) -> usize {
        ((1 << 18) / self.donors()).clamp(32, 128).min(self.samples())
    }

    /// The stream for a use of the seed other than a sample's.
    pub(super) fn stream(&self) -> Stream {
        Stream::new(self.sampling.seed, 0, Role::Start).child(LAWS)
    }

    /// The number of maps to visit, and of their batches.
    fn extent(&self, maps: Maps) -> (usize, usize) {
        match (maps, &self.maps) {
            (Maps::Best, Some(all)) => (all.len(), 1),
            (Maps::One, _) => (1, 1),
            _ => (self.samples(), self.batches()),
        }
    }

    /// Averages the `width` numbers that `visit` writes over zeros.
    pub(super) fn tally(
        &self,
        pass: Pass,
        width: usize,
        visit: impl Fn(&mut Sample, &mut [f64]) -> Result<()> + Sync,
    ) -> Result<Tally> {
        let (_, batches) = self.extent(pass.maps);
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
                vectorized!(part.add(0, weight, values, values));
                Ok(())
            },
            |batch, (part, _)| {
                tally.weights[batch] += part.weights[0];
                tally.add(batch, 1.0, &part.sums, &part.peaks);
            },
        )?;
        Ok(tally)
    }

    /// The `width` numbers that `visit` appends for each map, in the maps' order.
    pub(super) fn collect(
        &self,
        pass: Pass,
        width: usize,
        visit: impl Fn(&mut Sample, &mut Vec<f64>) -> Result<()> + Sync,
    ) -> Result<Vec<f64>> {
        let (count, _) = self.extent(pass.maps);
        require_memory(24.0 * count as f64 * width as f64, || format!("keeping {count} samples"))?;
        let mut all = Vec::with_capacity(count * width);
        self.fold(pass, Vec::new, visit, |_, part| all.extend(part))?;
        Ok(all)
    }

    fn fold<T: Send>(
        &self,
        pass: Pass,
        start: impl Fn() -> T + Sync,
        visit: impl Fn(&mut Sample, &mut T) -> Result<()> + Sync,
        mut merge: impl FnMut(usize, T),
    ) -> Result<()> {
        let ((count, batches), pool) = (self.extent(pass.maps), self.pool());
        // Even the smallest swarm's stages take some time.
        let work = self.work() + pass.extra_work + 200;
        let bound = |batch: usize| (batch as u128 * count as u128 / batches as u128) as usize;
        let mut chunks = (0..batches).flat_map(|batch| {
            let first = bound(batch);
            blocks(bound(batch + 1) - first, (CHUNK / work).max(1))
                .map(move |range| (batch, first + range.start..first + range.end))
        });
        let workspace = || (Stages::new(&self.config, &self.landscape), Record::new(self.n(), 0));
        let run = |numbers,
                   (stages, record): &mut (Stages, Record),
                   threads: Threads|
         -> Result<T> {
            let mut part = start();
            for number in numbers {
                let (given, weight) = self.draws_of(pass.maps, number);
                let (low, high) = self.stream().bits(number as u64);
                let context = self.context(threads);
                let seed = u128::from(high) << 64 | u128::from(low);
                let context =
                    &Context { draws: Draws { seed, given: &given, ..context.draws }, ..context };
                stages.measure(context, &self.readings, &pool, &mut record.columns)?;
                visit(&mut Sample { context, pool: &pool, stages, record, weight }, &mut part)?;
            }
            Ok(part)
        };

        // The threads share each sample's rows, as in a step, until a chunk proves quick. Only the
        // clock knows what a narrow kernel or a user's function costs.
        let (divisible, mut own) =
            (!pass.serial && self.landscape.fitness.is_none() && work <= CHUNK, workspace());
        let mut workers = Workers::new(self.sampling.threads, self.work() / 8000);
        for (batch, numbers) in chunks.by_ref() {
            let began = Instant::now();
            merge(batch, run(numbers, &mut own, workers.threads(pass.interrupt))?);
            if divisible {
                if began.elapsed() < SLOW {
                    break;
                }
                workers.expect(self.n());
            }
        }
        workers.expect(if divisible { count.saturating_mul(work) / (CHUNK / 4) } else { 1 });
        let threads = workers.threads(pass.interrupt);
        // Finished chunks wait for their turn, so only so many start at once.
        for wave in &chunks.chunks(((1 << 22) / work).clamp(16, 128)) {
            let parts = threads.map(wave, |(batch, numbers)| {
                Ok((batch, run(numbers, &mut workspace(), Threads::SERIAL)?))
            })?;
            parts.into_iter().for_each(|(batch, part)| merge(batch, part));
        }
        Ok(())
    }

    /// What is given in place of a sample's own draws, and its weight.
    fn draws_of(&self, maps: Maps, number: usize) -> (Innovations, f64) {
        let (index, weight) = match (maps, &self.maps) {
            (Maps::Best, Some(all)) => (number, all[number]),
            (Maps::Picked(picked), _) => picked[number],
            _ => return (Innovations::default(), 1.0),
        };
        (Innovations { companion: Some(self.map(index)), ..Innovations::default() }, weight)
    }
}
