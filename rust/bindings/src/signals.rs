//! Ctrl-C while the engine runs without the GIL.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use euclidean_gas::{Interrupt, Result};
use pyo3::prelude::*;

use crate::convert::OrRaise;

const MILLISECONDS_BETWEEN_CHECKS: u64 = 50;

/// Runs `work` without the GIL. Its interrupt lets Python's signal handlers run now and then.
pub fn interruptible<T: Send>(
    py: Python,
    work: impl FnOnce(Interrupt) -> Result<T> + Send,
) -> PyResult<T> {
    let (start, checked) = (Instant::now(), AtomicU64::new(0));
    let interrupt = || {
        let now = start.elapsed().as_millis() as u64;
        if now >= checked.load(Relaxed) + MILLISECONDS_BETWEEN_CHECKS {
            checked.store(now, Relaxed);
            Python::attach(|py| py.check_signals())?;
        }
        Ok(())
    };
    py.detach(|| work(&interrupt)).or_raise()
}
