//! Refuses work that cannot fit in memory, before an allocation aborts the process or the system
//! kills it.
//!
//! A trial allocation meets the limits that the system enforces when memory is asked for, such as
//! `ulimit -v`. Linux and macOS also promise memory that they do not have, so the size is held
//! against the memory itself too.

use std::fs::read_to_string;
use std::hint::black_box;
use std::path::Path;

use memmap2::MmapMut;
use sysinfo::System;

use crate::error::{Error, Result};

/// Below this many bytes, a trial would slow small swarms down.
const WORTH_A_TRIAL: f64 = 1e6;
/// Below this many bytes, asking the system costs more than using them.
const WORTH_ASKING: f64 = 64e6;
/// Address space for what a job takes besides its arrays: threads, and the allocator's alignment.
const HEADROOM: usize = 64 << 20;

/// Checks that `needed` more bytes can be had.
pub fn require_memory(needed: f64, job: impl FnOnce() -> String) -> Result<()> {
    let available = if needed > WORTH_ASKING { available_memory() } else { None };
    let available = available.map(|bytes| bytes as f64).filter(|&bytes| needed > bytes);
    if available.is_some() || (needed > WORTH_A_TRIAL && !can_allocate(needed as usize)) {
        return Err(Error::Memory { job: job(), needed, available });
    }
    Ok(())
}

/// No page is touched, so a trial is quick at any size.
fn can_allocate(bytes: usize) -> bool {
    // An allocator may keep what it is given back, so it is asked only once the system has refused.
    // It may still have room in what it has reserved.
    let bytes = bytes.saturating_add(HEADROOM);
    MmapMut::map_anon(bytes).is_ok() || black_box(&mut Vec::<u8>::new()).try_reserve(bytes).is_ok()
}

/// The most that the process could use in addition, if that is known.
fn available_memory() -> Option<u64> {
    let mut system = System::new();
    system.refresh_memory();
    if system.total_memory() == 0 {
        return None;
    }
    // Other systems compress and swap on demand, and can report nothing free while all is well.
    if !cfg!(target_os = "linux") {
        return Some(system.total_memory());
    }
    let membership = read_to_string("/proc/self/cgroup").unwrap_or_default();
    let in_groups = room_in_cgroups(Path::new("/sys/fs/cgroup"), &membership);
    Some(system.available_memory().min(in_groups.unwrap_or(u64::MAX)))
}

/// The least room under the limits of the process's control group and of those above it.
/// `membership` has a line "number:controllers:path" for each hierarchy.
fn room_in_cgroups(root: &Path, membership: &str) -> Option<u64> {
    let room_in_hierarchy = |line: &str| {
        let (controllers, path) = line.split_once(':')?.1.split_once(':')?;
        // Version 2 has one hierarchy, which names no controller. The use leaves out the file
        // cache, which gives way, but for its shared memory, which has no disk to go to.
        let (mount, limit_file, use_keys) = match controllers {
            "" => (root.to_owned(), "memory.max", ["anon", "shmem"]),
            "memory" => {
                (root.join("memory"), "memory.limit_in_bytes", ["total_rss", "total_shmem"])
            }
            _ => return None,
        };
        let room = |group: &Path| {
            let read = |file| read_to_string(mount.join(group).join(file)).ok();
            let limit: u64 = read(limit_file)?.trim().parse().ok()?;
            let statistics = read("memory.stat").unwrap_or_default();
            let used: u64 = statistics
                .lines()
                .filter_map(|line| line.split_once(' '))
                .filter(|(key, _)| use_keys.contains(key))
                .filter_map(|(_, bytes)| bytes.parse::<u64>().ok())
                .sum();
            Some(limit.saturating_sub(used))
        };
        Path::new(path.trim_start_matches('/')).ancestors().filter_map(room).min()
    };
    membership.lines().filter_map(room_in_hierarchy).min()
}

/// Gives a working array its length. Its contents are then unspecified.
#[inline]
pub(crate) fn fit<T: Clone + Default>(array: &mut Vec<T>, len: usize) {
    at_least(array, len);
    array.truncate(len);
}

/// The first `len` entries of a working array, which never shrinks. Their contents are unspecified.
#[inline]
pub(crate) fn at_least<T: Clone + Default>(array: &mut Vec<T>, len: usize) -> &mut [T] {
    if array.len() < len {
        grow(array, len);
    }
    &mut array[..len]
}

#[inline(never)]
fn grow<T: Clone + Default>(array: &mut Vec<T>, len: usize) {
    if array.capacity() < len {
        // The old array is freed first, and nothing is copied from it.
        *array = Vec::new();
        *array = vec![T::default(); len];
    }
    array.resize(len, T::default());
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn the_tightest_group_above_the_process_sets_the_room() -> std::io::Result<()> {
        let root = std::env::temp_dir().join(format!("cgroups-{}", std::process::id()));
        for (file, text) in [
            ("slurm/memory.max", "9000\n"),
            ("slurm/job/memory.max", "5000\n"),
            ("slurm/job/memory.stat", "anon_thp 7\nanon 1000\nfile 3000\nshmem 500\nshmem_thp 9\n"),
            ("slurm/job/task/memory.max", "max\n"),
            ("memory/memory.limit_in_bytes", "9223372036854771712\n"),
            ("memory/job/memory.limit_in_bytes", "800\n"),
            ("memory/job/memory.stat", "rss 1\nshmem 2\ntotal_rss 100\ntotal_shmem 50\n"),
        ] {
            fs::create_dir_all(root.join(file).parent().unwrap())?;
            fs::write(root.join(file), text)?;
        }
        assert_eq!(room_in_cgroups(&root, "0::/slurm/job/task\n"), Some(3500));
        assert_eq!(
            room_in_cgroups(&root, "5:cpu,cpuacct:/\n4:memory:/job/task\n0::/\n"),
            Some(650)
        );
        assert_eq!(room_in_cgroups(&root, "0::/elsewhere\n"), None);
        fs::remove_dir_all(root)
    }
}
