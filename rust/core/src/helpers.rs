//! The threads that help calling threads. All swarms of a process share one pool of them.
//!
//! A step offers a dozen jobs, some of a few microseconds. Waking a thread takes longer than that,
//! so a helper that was called stays for a while and watches for the caller's next job.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

use once_cell::race::OnceBox;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::raw::JobSlot;

/// How long a helper watches for the next job. It outlasts the serial gaps of a step that is short
/// enough for waking up to matter.
const PATIENCE: Duration = Duration::from_micros(200);

/// One thread for each core but the caller's.
pub struct HelperPool {
    process: u32,
    /// `None` on one core, or if the system has no threads to give.
    threads: Option<ThreadPool>,
    /// A forked child inherits a pool but not its threads, and so adds a pool of its own.
    forked: OnceBox<HelperPool>,
}

impl HelperPool {
    /// The pool of this process, started on first use. No lock is taken, since a fork could copy
    /// it while it is held.
    pub fn shared() -> &'static Self {
        static FIRST: OnceBox<HelperPool> = OnceBox::new();
        let mut pool = FIRST.get_or_init(Self::start);
        while pool.forked.get().is_some() || pool.process != std::process::id() {
            pool = pool.forked.get_or_init(Self::start);
        }
        pool
    }

    fn start() -> Box<Self> {
        let count = std::thread::available_parallelism().map_or(0, |cores| cores.get() - 1);
        // A task's panic reaches the caller through its poisoned slot.
        let builder = ThreadPoolBuilder::new().num_threads(count).panic_handler(drop);
        let threads = if count > 0 { builder.build().ok() } else { None };
        Box::new(Self { process: std::process::id(), threads, forked: OnceBox::new() })
    }

    pub fn size(&self) -> usize {
        self.threads.as_ref().map_or(0, ThreadPool::current_num_threads)
    }

    /// Offers `job` to so many helpers for as long as `own_part` runs, and waits for those who took
    /// it up. They are numbered from 1. Helpers that are busy elsewhere may never come.
    pub fn offer<R>(
        &self,
        helpers: usize,
        job: &(dyn Fn(usize) + Sync),
        own_part: impl FnOnce() -> R,
    ) -> R {
        thread_local!(static OFFERS: Cell<Option<Arc<Offers>>> = const { Cell::new(None) });
        // Taken out while in use, since a signal handler may start a job within a job.
        let offers = OFFERS.take().filter(|offers| offers.process == self.process);
        let offers = offers.unwrap_or_else(|| Arc::new(Offers::new(self)));
        let result = offers.job.show(job, helpers, || {
            self.call(&offers, helpers);
            own_part()
        });
        OFFERS.set(Some(offers));
        result
    }

    /// Tells the helpers of a new job. Those that are not watching are woken.
    fn call(&self, offers: &Arc<Offers>, helpers: usize) {
        let Some(threads) = &self.threads else { return };
        offers.count.fetch_add(1, SeqCst);
        for helper in 1..=helpers {
            let called = &offers.called[helper - 1];
            if !called.load(SeqCst) && !called.swap(true, SeqCst) {
                let offers = offers.clone();
                threads.spawn(move || offers.watch(helper));
            }
        }
    }
}

/// The jobs of one calling thread.
struct Offers {
    process: u32,
    job: JobSlot,
    /// How many there have been.
    count: AtomicUsize,
    /// Whether each helper is watching, or on its way.
    called: Vec<AtomicBool>,
}

impl Offers {
    fn new(pool: &HelperPool) -> Self {
        let called = (0..pool.size()).map(|_| false.into()).collect();
        Self { process: pool.process, job: JobSlot::default(), count: 0.into(), called }
    }

    fn watch(&self, helper: usize) {
        let (called, mut seen) = (&self.called[helper - 1], 0);
        loop {
            let mut idle_since = Instant::now();
            while idle_since.elapsed() < PATIENCE {
                let count = self.count.load(SeqCst);
                if std::mem::replace(&mut seen, count) != count && self.job.take_up(helper) {
                    idle_since = Instant::now();
                }
                std::hint::spin_loop();
            }
            // A caller that offered a job just now may have counted on this helper.
            called.store(false, SeqCst);
            if self.count.load(SeqCst) == seen || called.swap(true, SeqCst) {
                return;
            }
        }
    }
}
