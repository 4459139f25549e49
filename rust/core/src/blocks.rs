//! Cuts the rows of a swarm into blocks.

use std::ops::Range;

/// Rows in a block when each row holds one number.
pub const BLOCK: usize = 1024;

/// Rows in a block when each row holds `d` numbers: a few such blocks fit the fastest cache.
#[inline]
pub fn block_rows(d: usize) -> usize {
    if d <= 2 { 512 } else { (1024 / d).max(1).next_multiple_of(8) }
}

/// The consecutive ranges of `size` rows that cover `n`.
#[inline]
pub fn blocks(n: usize, size: usize) -> impl Iterator<Item = Range<usize>> + Clone {
    let count = if n <= size { n.min(1) } else { n.div_ceil(size) };
    (0..count).map(move |k| k * size..n.min((k + 1) * size))
}

/// Takes the first `len` entries off an array.
#[inline(always)]
pub fn take_front<'a, T>(array: &mut &'a mut [T], len: usize) -> &'a mut [T] {
    array.split_off_mut(..len).expect("the array covers all blocks")
}

/// Arrays that each hold equally many entries for every row, and are cut into blocks together.
pub trait Rows: Send + Sized {
    /// Takes off its first `len` rows. It has `remaining` rows, which tells how long one is.
    fn take_rows(&mut self, len: usize, remaining: usize) -> Self;

    /// Each of the [`blocks`] of its `n` rows.
    fn into_blocks(mut self, n: usize, size: usize) -> impl Iterator<Item = (Range<usize>, Self)> {
        blocks(n, size).map(move |range| {
            let part = self.take_rows(range.len(), n - range.start);
            (range, part)
        })
    }
}

impl<T: Send> Rows for &mut [T] {
    fn take_rows(&mut self, len: usize, remaining: usize) -> Self {
        debug_assert!(self.len().is_multiple_of(remaining));
        take_front(self, self.len() / remaining * len)
    }
}

impl<A: Rows> Rows for Option<A> {
    fn take_rows(&mut self, len: usize, remaining: usize) -> Self {
        self.as_mut().map(|arrays| arrays.take_rows(len, remaining))
    }
}

impl<A: Rows, B: Rows> Rows for (A, B) {
    fn take_rows(&mut self, len: usize, remaining: usize) -> Self {
        (self.0.take_rows(len, remaining), self.1.take_rows(len, remaining))
    }
}
