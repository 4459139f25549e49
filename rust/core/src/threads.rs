//! Spreads blocks of rows over threads. Results come back in block order, so nothing depends on
//! which thread took which block.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::{CallbackError, Error, Result};

/// A check that the calling thread makes between blocks. An error from it abandons the step.
pub type Interrupt<'a> = &'a (dyn Fn() -> Result<(), CallbackError> + Sync);

/// Rows in a block when each row holds one number.
pub const BLOCK: usize = 512;

/// Rows in a block when each row holds `d` numbers: a few such blocks fit the fastest cache.
pub fn block_rows(d: usize) -> usize {
    (1024 / d).clamp(1, BLOCK).next_multiple_of(8)
}

/// The consecutive ranges of `size` rows that cover `n`.
pub fn blocks(n: usize, size: usize) -> impl Iterator<Item = Range<usize>> + Clone {
    (0..n).step_by(size).map(move |start| start..n.min(start + size))
}

/// The threads that help a calling thread. They start on first use.
pub struct Workers {
    count: usize,
    pool: Option<(u32, ThreadPool)>,
}

impl Workers {
    /// Up to `limit` threads in all, by default one a core, but no more than `useful`.
    pub fn new(limit: Option<usize>, useful: usize) -> Self {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        let threads = if useful > 1 { limit.unwrap_or_else(cores).min(useful) } else { 1 };
        Self { count: threads.saturating_sub(1), pool: None }
    }

    pub fn threads<'a>(&'a mut self, interrupt: Interrupt<'a>) -> Threads<'a> {
        self.disown_after_fork();
        if self.pool.is_none() && self.count > 0 {
            // If the system has no threads to give, the caller does all the work.
            let pool = ThreadPoolBuilder::new().num_threads(self.count).build();
            self.pool = pool.ok().map(|pool| (std::process::id(), pool));
        }
        Threads { pool: self.pool.as_ref().map(|(_, pool)| pool), interrupt }
    }

    /// A forked child has the pool but not its threads, and would hang even on dropping it.
    fn disown_after_fork(&mut self) {
        std::mem::forget(self.pool.take_if(|(owner, _)| *owner != std::process::id()));
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        self.disown_after_fork();
    }
}

/// The calling thread and its helpers.
#[derive(Clone, Copy)]
pub struct Threads<'a> {
    pool: Option<&'a ThreadPool>,
    interrupt: Interrupt<'a>,
}

impl Threads<'_> {
    /// The current thread alone, never interrupted.
    pub const SERIAL: Threads<'static> = Threads { pool: None, interrupt: &|| Ok(()) };

    /// Lets the caller interrupt a long serial loop.
    pub fn poll(&self) -> Result<()> {
        (self.interrupt)().map_err(Error::Callback)
    }

    /// Runs every task. Of several errors, that of the first task is returned.
    pub fn map<T: Send, R: Send>(
        &self,
        tasks: impl IntoIterator<Item = T>,
        work: impl Fn(T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let Some(pool) = self.pool else {
            return tasks.into_iter().map(|task| self.poll().and_then(|()| work(task))).collect();
        };
        let slots: Vec<_> = tasks.into_iter().map(|task| Mutex::new((Some(task), None))).collect();
        let first_failure = AtomicUsize::new(usize::MAX);
        self.share(pool, slots.len(), &|k| {
            let mut slot = slots[k].lock().expect("a slot has one user");
            if k < first_failure.load(Relaxed) {
                slot.1 = slot.0.take().map(&work);
                if let Some(Err(_)) = slot.1 {
                    first_failure.fetch_min(k, Relaxed);
                }
            }
        })?;
        slots
            .into_iter()
            .filter_map(|slot| slot.into_inner().expect("no task panicked").1)
            .collect()
    }

    /// [`Self::map`] for tasks without a result.
    pub fn for_each<T: Send>(
        &self,
        tasks: impl IntoIterator<Item = T>,
        work: impl Fn(T) -> Result<()> + Sync,
    ) -> Result<()> {
        self.map(tasks, work).map(drop)
    }

    /// Calls `work` once for each number below `count`. Each thread starts on its own share, whose
    /// rows are in its cache from the stage before, and then helps with the others' shares.
    fn share(&self, pool: &ThreadPool, count: usize, work: &(dyn Fn(usize) + Sync)) -> Result<()> {
        #[repr(align(128))]
        struct Cursor(AtomicUsize);

        let threads = (pool.current_num_threads() + 1).min(count).max(1);
        let cursors: Vec<_> = (0..threads).map(|t| Cursor((t * count / threads).into())).collect();
        let (interrupted, helping) = (AtomicBool::new(false), AtomicUsize::new(threads - 1));
        let take_part = |own: usize| {
            for t in (own..threads).chain(0..own) {
                let next = || Some(cursors[t].0.fetch_add(1, Relaxed));
                for k in std::iter::from_fn(next).take_while(|&k| k < (t + 1) * count / threads) {
                    if own == 0 {
                        self.poll().inspect_err(|_| interrupted.store(true, Relaxed))?;
                    } else if interrupted.load(Relaxed) {
                        return Ok(());
                    }
                    work(k);
                }
            }
            Ok(())
        };
        pool.in_place_scope(|scope| {
            for own in 1..threads {
                let (take_part, helping) = (&take_part, &helping);
                scope.spawn(move |_| {
                    let _: Result<()> = take_part(own);
                    helping.fetch_sub(1, Relaxed);
                });
            }
            let outcome = take_part(0);
            // Leaving the scope early would put this thread to sleep, which costs more than a block.
            for _ in (0..4000).take_while(|_| helping.load(Relaxed) > 0) {
                std::hint::spin_loop();
            }
            outcome
        })
    }
}
