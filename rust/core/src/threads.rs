//! Spreads blocks of rows over threads. Results come back in block order, so nothing depends on
//! which thread took which block.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::*};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::{CallbackError, Error, Result};
use crate::raw::{Loan, claim};

/// A check that the calling thread makes between blocks. An error from it abandons the step.
pub type Interrupt<'a> = &'a (dyn Fn() -> Result<(), CallbackError> + Sync);

/// Rows in a block when each row holds one number.
pub const BLOCK: usize = 1024;

/// Rows in a block when each row holds `d` numbers: a few such blocks fit the fastest cache.
pub fn block_rows(d: usize) -> usize {
    (1024 / d).clamp(1, 512).next_multiple_of(8)
}

/// The consecutive ranges of `size` rows that cover `n`.
pub fn blocks(n: usize, size: usize) -> impl Iterator<Item = Range<usize>> + Clone {
    (0..n).step_by(size).map(move |start| start..n.min(start + size))
}

/// How long a helper stays awake for the next job. It outlasts the serial gaps of a step that is
/// short enough for waking up to matter.
const LINGER: Duration = Duration::from_micros(200);

/// Helper threads, and what they watch.
struct Crew {
    pool: ThreadPool,
    board: Arc<Board>,
}

struct Board {
    loan: Loan,
    /// Counts the jobs offered.
    offers: AtomicUsize,
    awake: Vec<AtomicBool>,
}

impl Crew {
    fn new(count: usize) -> Option<Self> {
        // A task's panic reaches the caller through its poisoned slot.
        let pool = ThreadPoolBuilder::new().num_threads(count).panic_handler(drop).build().ok()?;
        let awake = (0..count).map(|_| false.into()).collect();
        Some(Self {
            pool,
            board: Arc::new(Board { loan: Loan::default(), offers: 0.into(), awake }),
        })
    }

    /// Tells the helpers of a new job. One that dozes off just now misses it, and no more.
    fn call(&self) {
        self.board.offers.fetch_add(1, Release);
        for (helper, awake) in self.board.awake.iter().enumerate() {
            if !awake.load(Relaxed) {
                awake.store(true, Relaxed);
                let board = self.board.clone();
                self.pool.spawn(move || board.watch(helper));
            }
        }
    }
}

impl Board {
    fn watch(&self, helper: usize) {
        let (mut seen, mut idle_since) = (0, Instant::now());
        while idle_since.elapsed() < LINGER {
            let offers = self.offers.load(Acquire);
            if std::mem::replace(&mut seen, offers) != offers {
                self.loan.take_up(helper + 1);
                idle_since = Instant::now();
            }
            std::hint::spin_loop();
        }
        self.awake[helper].store(false, Relaxed);
    }
}

/// The threads that help a calling thread. They start on first use.
pub struct Workers {
    limit: Option<usize>,
    useful: usize,
    /// The crew, and the process that made it.
    crew: Option<(u32, Crew)>,
}

impl Workers {
    /// Up to `limit` threads in all, by default one a core, but no more than `useful`.
    pub fn new(limit: Option<usize>, useful: usize) -> Self {
        Self { limit, useful, crew: None }
    }

    /// Changes how many threads there is work for.
    pub fn expect(&mut self, useful: usize) {
        self.useful = useful;
    }

    pub fn threads<'a>(&'a mut self, interrupt: Interrupt<'a>) -> Threads<'a> {
        if self.useful <= 1 {
            return Threads::alone(interrupt);
        }
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        let helpers = self.useful.min(*self.limit.get_or_insert_with(cores)).saturating_sub(1);
        self.disown_after_fork();
        if self.crew.as_ref().map_or(0, |(_, crew)| crew.board.awake.len()) < helpers {
            // If the system has no threads to give, the caller does all the work.
            self.crew = Crew::new(helpers).map(|crew| (std::process::id(), crew));
        }
        Threads { crew: self.crew.as_ref().map(|(_, crew)| crew), interrupt }
    }

    /// A forked child has the pool but not its threads, and would hang even on dropping it.
    fn disown_after_fork(&mut self) {
        std::mem::forget(self.crew.take_if(|(owner, _)| *owner != std::process::id()));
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
    crew: Option<&'a Crew>,
    interrupt: Interrupt<'a>,
}

impl<'a> Threads<'a> {
    /// The current thread alone, never interrupted.
    pub const SERIAL: Threads<'static> = Threads::alone(&|| Ok(()));

    /// The current thread alone.
    pub const fn alone(interrupt: Interrupt<'a>) -> Self {
        Self { crew: None, interrupt }
    }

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
        let Some(crew) = self.crew else {
            return tasks.into_iter().map(|task| self.poll().and_then(|()| work(task))).collect();
        };
        let slots: Vec<_> = tasks.into_iter().map(|task| Mutex::new((Some(task), None))).collect();
        let first_failure = AtomicUsize::new(usize::MAX);
        self.share(crew, slots.len(), &|k| {
            claim(&slots[k..slots.len().min(k + 2)]);
            let mut slot = slots[k].lock().expect("a slot has one user");
            if k < first_failure.load(Relaxed) {
                slot.1 = slot.0.take().map(&work);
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
    fn share(&self, crew: &Crew, count: usize, work: &(dyn Fn(usize) + Sync)) -> Result<()> {
        #[repr(align(128))]
        struct Cursor(AtomicUsize);

        let threads = crew.board.awake.len() + 1;
        let cursors: Vec<_> = (0..threads).map(|t| Cursor((t * count / threads).into())).collect();
        let interrupted = AtomicBool::new(false);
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
        crew.board.loan.lend(&|helper| drop(take_part(helper)), || {
            if count > 1 {
                crew.call();
            }
            take_part(0)
        })
    }
}
