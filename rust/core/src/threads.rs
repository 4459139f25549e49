//! Spreads blocks of rows over threads. Results come back in block order, so nothing depends on
//! which thread took which block.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::*};

use crate::blocks::{BLOCK, BySegment, Layout, Rows};
use crate::error::{CallbackError, Error, Result};
use crate::helpers::HelperPool;
use crate::raw::claim;

/// A check that the calling thread makes between blocks. An error from it abandons the step.
pub type Interrupt<'a> = &'a (dyn Fn() -> Result<(), CallbackError> + Sync);

/// How many threads a calling thread may have working for it, itself included.
pub struct Workers {
    limit: Option<usize>,
    useful: usize,
}

impl Workers {
    /// Up to `limit` threads in all, but no more than there are cores, or than are `useful`.
    pub fn new(limit: Option<usize>, useful: usize) -> Self {
        Self { limit, useful }
    }

    /// Changes how many threads there is work for.
    pub fn expect(&mut self, useful: usize) {
        self.useful = useful;
    }

    pub fn threads<'a>(&'a mut self, interrupt: Interrupt<'a>) -> Threads<'a> {
        let wanted = self.useful.min(self.limit.unwrap_or(usize::MAX));
        let helpers = (wanted > 1).then(|| {
            let pool = HelperPool::shared();
            Helpers { pool, count: pool.size().min(wanted - 1) }
        });
        Threads { helpers: helpers.filter(|helpers| helpers.count > 0), interrupt: Some(interrupt) }
    }
}

#[derive(Clone, Copy)]
struct Helpers {
    pool: &'static HelperPool,
    count: usize,
}

/// The calling thread and its helpers.
#[derive(Clone, Copy)]
pub struct Threads<'a> {
    helpers: Option<Helpers>,
    interrupt: Option<Interrupt<'a>>,
}

impl<'a> Threads<'a> {
    /// The current thread alone, never interrupted.
    pub const SERIAL: Threads<'static> = Threads { helpers: None, interrupt: None };

    /// The current thread alone.
    pub const fn alone(interrupt: Interrupt<'a>) -> Self {
        Self { helpers: None, interrupt: Some(interrupt) }
    }

    pub fn has_helpers(&self) -> bool {
        self.helpers.is_some()
    }

    /// Lets the caller interrupt a long serial loop.
    #[inline]
    pub fn poll(&self) -> Result<()> {
        self.interrupt.map_or(Ok(()), |interrupt| interrupt().map_err(Error::Callback))
    }

    /// Runs every task, and hands the results to `take` in their order. Of several errors, that of
    /// the first task is returned.
    ///
    /// A task gets working arrays. A thread that works alone uses those in `scratch`, since on a
    /// small swarm allocating would cost more than the work. Threads that share make their own.
    #[inline(always)]
    pub fn run<S: Default, T: Send, R: Send>(
        &self,
        scratch: &mut S,
        tasks: impl IntoIterator<Item = T>,
        work: impl Fn(&mut S, T) -> Result<R> + Sync,
        mut take: impl FnMut(R),
    ) -> Result<()> {
        if let Some(helpers) = self.helpers {
            let results = self.map_shared(helpers, tasks, work)?;
            results.into_iter().for_each(take);
            return Ok(());
        }
        for task in tasks {
            self.poll()?;
            take(work(scratch, task)?);
        }
        Ok(())
    }

    /// [`Self::run`] for tasks without a result or working arrays.
    #[inline(always)]
    pub fn for_each<T: Send>(
        &self,
        tasks: impl IntoIterator<Item = T>,
        work: impl Fn(T) -> Result<()> + Sync,
    ) -> Result<()> {
        self.run(&mut (), tasks, |_, task| work(task), drop)
    }

    /// Lists the results of [`Self::run`].
    #[inline(always)]
    pub fn map<T: Send, R: Send>(
        &self,
        tasks: impl IntoIterator<Item = T>,
        work: impl Fn(T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let mut results = Vec::new();
        self.run(&mut (), tasks, |_, task| work(task), |result| results.push(result))?;
        Ok(results)
    }

    /// [`Self::run`] with a task for each of the layout's blocks of `size` rows. It gets the block's
    /// range and its part of `arrays`. A single block runs on the calling thread.
    #[inline(always)]
    pub fn run_blocks<S: Default, A: Rows, R: Send>(
        &self,
        (layout, size): (Layout, usize),
        arrays: A,
        scratch: &mut S,
        work: impl Fn(Range<usize>, A, &mut S) -> Result<R> + Sync,
        mut take: impl FnMut(R),
    ) -> Result<()> {
        // A small swarm is one block, and pays nothing for the cutting.
        if layout.rows() <= size {
            self.poll()?;
            take(work(0..layout.rows(), arrays, scratch)?);
            return Ok(());
        }
        let tasks = arrays.into_blocks(layout, size);
        self.run(scratch, tasks, |scratch, (range, part)| work(range, part, scratch), take)
    }

    /// [`Self::run_blocks`] for work that writes a figure for each segment of its block. Leaves in
    /// `figures` one for each swarm, into which its segments' were merged from first to last.
    #[inline(always)]
    pub fn measure_blocks<S: Default, A: Rows, F: Clone + Default + Send>(
        &self,
        (layout, size): (Layout, usize),
        arrays: A,
        figures: &mut Vec<F>,
        scratch: &mut S,
        work: impl Fn(Range<usize>, A, &mut [F], &mut S) -> Result<()> + Sync,
        merge: impl Fn(F, F) -> F,
    ) -> Result<()> {
        let segments = if layout.n <= size { 1 } else { layout.n.div_ceil(size) };
        figures.resize_with(layout.swarms * segments, F::default);
        self.run_blocks(
            (layout, size),
            (arrays, BySegment { entries: figures, n: layout.n }),
            scratch,
            |range, (arrays, figures), scratch| work(range, arrays, figures.entries, scratch),
            drop,
        )?;
        if segments > 1 {
            let of_swarm = |own: &[F]| own.iter().cloned().reduce(&merge);
            *figures = figures.chunks(segments).filter_map(of_swarm).collect();
        }
        Ok(())
    }

    /// Calls `work` with each swarm's number, its part of `arrays`, and the threads that it may use.
    /// A single swarm has them all, and several are shared out among them.
    #[inline(always)]
    pub fn each_swarm<S: Default, A: Rows>(
        &self,
        layout: Layout,
        arrays: A,
        scratch: &mut S,
        work: impl Fn(usize, A, &mut S, &Threads) -> Result<()> + Sync,
    ) -> Result<()> {
        if layout.swarms == 1 {
            return work(0, arrays, scratch, self);
        }
        let in_turn = |block: Range<usize>, mut arrays: A, scratch: &mut S| {
            layout.swarms_in(&block).try_for_each(|swarm| {
                let own = arrays.take_rows(layout.n, block.end - swarm * layout.n);
                work(swarm, own, scratch, &Threads::SERIAL)
            })
        };
        self.run_blocks((layout, layout.n.max(BLOCK / 2)), arrays, scratch, in_turn, drop)
    }

    /// Runs `own_part` on the calling thread, and `help` on each helper that comes in time. The
    /// calling thread's result is the first.
    pub fn alongside<R: Send>(
        &self,
        help: impl Fn() -> R + Sync,
        own_part: impl FnOnce() -> R,
    ) -> Vec<R> {
        let Some(Helpers { pool, count }) = self.helpers else { return vec![own_part()] };
        let slots = Vec::from_iter((0..count).map(|_| Mutex::new(None)));
        let job = |helper: usize| {
            // A helper may be shown the job twice. Its panic poisons the slot.
            slots[helper - 1].lock().expect("a slot has one user").get_or_insert_with(&help);
        };
        let own = pool.offer(count, &job, own_part);
        let helped = slots.into_iter().filter_map(|slot| slot.into_inner().expect("none panicked"));
        std::iter::once(own).chain(helped).collect()
    }

    /// It is kept out of line, so that a small swarm's step stays small.
    #[inline(never)]
    fn map_shared<S: Default, T: Send, R: Send>(
        &self,
        helpers: Helpers,
        tasks: impl IntoIterator<Item = T>,
        work: impl Fn(&mut S, T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let slots: Vec<_> = tasks.into_iter().map(|task| Mutex::new((Some(task), None))).collect();
        let first_failure = AtomicUsize::new(usize::MAX);
        self.share(helpers, slots.len(), &|scratch, k| {
            claim(&slots[k..slots.len().min(k + 2)]);
            let mut slot = slots[k].lock().expect("a slot has one user");
            if k < first_failure.load(Relaxed) {
                slot.1 = slot.0.take().map(|task| work(scratch, task));
                if let Some(Err(_)) = slot.1 {
                    first_failure.fetch_min(k, Relaxed);
                }
            }
        })?;
        claim(&slots);
        slots
            .into_iter()
            .filter_map(|slot| slot.into_inner().expect("no task panicked").1)
            .collect()
    }

    /// Calls `work` once for each number below `count`. Each thread starts on its own share, whose
    /// rows are in its cache from the stage before, and then helps with the others' shares.
    fn share<S: Default>(
        &self,
        helpers: Helpers,
        count: usize,
        work: &(dyn Fn(&mut S, usize) + Sync),
    ) -> Result<()> {
        #[repr(align(128))]
        struct Cursor(AtomicUsize);

        let threads = count.clamp(1, helpers.count + 1);
        let cursors: Vec<_> = (0..threads).map(|t| Cursor((t * count / threads).into())).collect();
        let interrupted = AtomicBool::new(false);
        let take_part = |own: usize| {
            let scratch = &mut S::default();
            for t in (own..threads).chain(0..own) {
                let next = || Some(cursors[t].0.fetch_add(1, Relaxed));
                for k in std::iter::from_fn(next).take_while(|&k| k < (t + 1) * count / threads) {
                    if own == 0 {
                        self.poll().inspect_err(|_| interrupted.store(true, Relaxed))?;
                    } else if interrupted.load(Relaxed) {
                        return Ok(());
                    }
                    work(scratch, k);
                }
            }
            Ok(())
        };
        if threads == 1 {
            return take_part(0);
        }
        #[cfg(feature = "bench")]
        let _timer = shared_time::Timer::start();
        helpers.pool.offer(threads - 1, &|helper| drop(take_part(helper)), || take_part(0))
    }
}

/// A stopwatch for `benches/serial.rs`.
#[cfg(feature = "bench")]
pub mod shared_time {
    use std::cell::Cell;
    use std::time::{Duration, Instant};

    thread_local!(static TOTAL: Cell<Duration> = const { Cell::new(Duration::ZERO) });

    /// How long this thread's jobs were open to helpers since the last call.
    pub fn take() -> Duration {
        TOTAL.take()
    }

    pub(super) struct Timer(Instant);

    impl Timer {
        pub fn start() -> Self {
            Self(Instant::now())
        }
    }

    impl Drop for Timer {
        fn drop(&mut self) {
            TOTAL.set(TOTAL.get() + self.0.elapsed());
        }
    }
}
