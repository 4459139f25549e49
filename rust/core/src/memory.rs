//! Refuses work that cannot fit in memory, before the system kills the process for it.

use sysinfo::System;

use crate::error::{Error, Result};

/// Asking the system costs more than allocating this much.
const ALWAYS_FITS: f64 = 64e6;

/// Checks that `needed` more bytes are available, within a container's limit too.
pub fn require_memory(needed: f64, job: impl FnOnce() -> String) -> Result<()> {
    if needed <= ALWAYS_FITS || !sysinfo::IS_SUPPORTED_SYSTEM {
        return Ok(());
    }
    let mut system = System::new();
    system.refresh_memory();
    let container =
        system.cgroup_limits().map(|limit| limit.total_memory.saturating_sub(limit.rss));
    let available = system.available_memory().min(container.unwrap_or(u64::MAX)) as f64;
    if needed > available {
        return Err(Error::Memory { job: job(), needed, available });
    }
    Ok(())
}

/// Gives a working array its length. Its contents are then unspecified.
pub(crate) fn fit<T: Clone + Default>(array: &mut Vec<T>, len: usize) {
    if array.capacity() < len {
        *array = Vec::new();
        *array = vec![T::default(); len];
    }
    array.resize(len, T::default());
}
