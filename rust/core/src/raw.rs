//! All the `unsafe` of the engine: showing a job or an array to other threads, and prefetching.

use std::sync::atomic::AtomicU32;
use std::sync::{PoisonError, RwLock, TryLockError};

type Job<'a> = &'a (dyn Fn(usize) + Sync);

/// A place where one thread shows a job to others, with the number of helpers that it is for.
///
/// Unlike a scope, it never waits for a helper that has not started, which on a busy machine can
/// take far longer than the job.
#[derive(Default)]
pub struct JobSlot(RwLock<Option<(Job<'static>, usize)>>);

impl JobSlot {
    /// Shows `job` for as long as `own_part` runs, then waits for those who took it up.
    pub fn show<R>(&self, job: Job, helpers: usize, own_part: impl FnOnce() -> R) -> R {
        struct Withdraw<'a>(&'a JobSlot);
        impl Drop for Withdraw<'_> {
            fn drop(&mut self) {
                self.0.set(None);
            }
        }
        let _withdraw = Withdraw(self);
        // SAFETY: helpers use the job only under the read lock, and `Withdraw` takes it back under
        // the write lock before this function returns or unwinds. So it never outlives its borrow.
        self.set(Some((unsafe { std::mem::transmute::<Job, Job<'static>>(job) }, helpers)));
        own_part()
    }

    /// Runs the job on show, if there is one for this helper, and says whether there was.
    pub fn take_up(&self, helper: usize) -> bool {
        if let Ok(guard) = self.0.try_read()
            && let Some((job, helpers)) = *guard
            && helper <= helpers
        {
            job(helper);
            return true;
        }
        false
    }

    fn set(&self, job: Option<(Job<'static>, usize)>) {
        // Blocking would put this thread to sleep, which costs more than a helper's last block.
        for _ in 0..4000 {
            match self.0.try_write() {
                Ok(mut slot) => return *slot = job,
                Err(TryLockError::WouldBlock) => std::hint::spin_loop(),
                Err(TryLockError::Poisoned(_)) => break,
            }
        }
        *self.0.write().unwrap_or_else(PoisonError::into_inner) = job;
    }
}

/// Lets several threads read and write an array at once.
pub fn as_atomic(values: &mut [u32]) -> &[AtomicU32] {
    const { assert!(align_of::<AtomicU32>() == align_of::<u32>()) };
    // SAFETY: the two types have the same size and alignment, and the exclusive borrow rules out
    // any plain access for as long as the result lives.
    unsafe { std::slice::from_raw_parts(values.as_mut_ptr().cast(), values.len()) }
}

/// Asks for the cache line of `values[index]`. The index may be out of range.
#[inline(always)]
pub fn prefetch<T>(values: &[T], index: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 CPU has the instruction, and it cannot fault on any address.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(values.as_ptr().wrapping_add(index).cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (values, index);
}

/// Asks for all the cache lines of a block that is about to be written. Lines that another core
/// has read are taken from it many at a time, where plain stores would wait for each.
#[inline(always)]
pub fn claim<T>(values: &[T]) {
    #[cfg(target_arch = "x86_64")]
    for line in (0..size_of_val(values)).step_by(64) {
        // SAFETY: the instruction changes no memory, and does nothing on CPUs that lack it.
        unsafe {
            std::arch::asm!("prefetchw [{}]", in(reg) values.as_ptr().byte_add(line), options(nostack, readonly, preserves_flags));
        }
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = values;
}
