//! Cuts the rows of a swarm, or of several side by side, into blocks.

use std::ops::Range;

use smallvec::SmallVec;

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

/// The most rows that several swarms may have together.
pub const MOST_SHARED_ROWS: usize = 1 << 16;

/// The rows of some swarms of one size, each swarm's after those of the one before.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Layout {
    /// The rows of each swarm.
    pub n: usize,
    pub swarms: usize,
    /// 2³²/n, rounded up, which spares each row a division. It is 0 for a single swarm.
    reciprocal: u64,
}

impl Layout {
    #[inline]
    pub fn new(n: usize, swarms: usize) -> Self {
        debug_assert!(swarms == 1 || n * swarms <= MOST_SHARED_ROWS);
        let reciprocal = if swarms == 1 { 0 } else { (1u64 << 32).div_ceil(n as u64) };
        Self { n, swarms, reciprocal }
    }

    #[inline]
    pub fn single(n: usize) -> Self {
        Self::new(n, 1)
    }

    #[inline(always)]
    pub fn rows(self) -> usize {
        self.n * self.swarms
    }

    #[inline(always)]
    pub fn rows_of(self, swarm: usize) -> Range<usize> {
        swarm * self.n..(swarm + 1) * self.n
    }

    #[inline(always)]
    pub fn swarm_of(self, row: usize) -> usize {
        ((row as u64 * self.reciprocal) >> 32) as usize
    }

    /// A row's number within its own swarm.
    #[inline(always)]
    pub fn row_in_swarm(self, row: usize) -> usize {
        row - self.swarm_of(row) * self.n
    }

    /// Blocks of at most `size` rows. A block is some whole swarms, or a piece of one. So each
    /// swarm is cut as it would be alone.
    pub fn blocks(self, size: usize) -> impl Iterator<Item = Range<usize>> {
        let whole_swarms = blocks(self.rows(), (size / self.n).max(1) * self.n);
        whole_swarms.flat_map(move |rows| {
            blocks(rows.len(), size).map(move |part| rows.start + part.start..rows.start + part.end)
        })
    }

    /// The swarms that have rows in a block.
    #[inline(always)]
    pub fn swarms_in(self, block: &Range<usize>) -> Range<usize> {
        self.swarm_of(block.start)..self.swarm_of(block.end - 1) + 1
    }

    /// A block's *segments*: the rows that each of its swarms has in it, counted from its start.
    #[inline(always)]
    pub fn segments(self, block: &Range<usize>) -> impl Iterator<Item = Range<usize>> + use<> {
        let len = self.n.min(block.len());
        (0..self.swarms_in(block).len()).map(move |k| k * len..(k + 1) * len)
    }

    /// How many of some rows each swarm has.
    #[inline]
    pub fn count_by_swarm(self, rows: &[u32]) -> BySwarm<u32> {
        if self.swarms == 1 {
            return BySwarm::from_buf([rows.len() as u32]);
        }
        let mut counts = vec![0; self.swarms];
        rows.iter().for_each(|&i| counts[self.swarm_of(i as usize)] += 1);
        counts.into()
    }
}

/// An entry for each swarm. That of a single swarm takes no allocation.
pub type BySwarm<T> = SmallVec<[T; 1]>;

/// Takes the first `len` entries off an array.
#[inline(always)]
pub fn take_front<'a, T>(array: &mut &'a mut [T], len: usize) -> &'a mut [T] {
    array.split_off_mut(..len).expect("the array covers all blocks")
}

/// Arrays that each hold equally many entries for every row, and are cut into blocks together.
pub trait Rows: Send + Sized {
    /// Takes off its first `len` rows. It has `remaining` rows, which tells how long one is.
    fn take_rows(&mut self, len: usize, remaining: usize) -> Self;

    /// Each of the layout's blocks, with its part of the arrays.
    fn into_blocks(
        mut self,
        layout: Layout,
        size: usize,
    ) -> impl Iterator<Item = (Range<usize>, Self)> {
        layout.blocks(size).map(move |range| {
            let part = self.take_rows(range.len(), layout.rows() - range.start);
            (range, part)
        })
    }
}

/// An entry for each segment of the blocks of swarms with `n` rows.
pub struct BySegment<'a, T> {
    pub entries: &'a mut [T],
    pub n: usize,
}

impl<T: Send> Rows for BySegment<'_, T> {
    fn take_rows(&mut self, len: usize, _: usize) -> Self {
        Self { entries: take_front(&mut self.entries, len.div_ceil(self.n)), n: self.n }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_is_given_to_its_swarm() {
        for n in [1, 2, 3, 7, 255, 1000, 21_845, MOST_SHARED_ROWS / 2] {
            let layout = Layout::new(n, MOST_SHARED_ROWS / n);
            assert!((0..layout.rows()).all(|row| layout.swarm_of(row) == row / n), "n = {n}");
        }
    }

    #[test]
    fn a_swarm_among_others_is_cut_as_it_is_alone() {
        for (n, size) in [(3, 8), (8, 8), (9, 8), (20, 8)] {
            let layout = Layout::new(n, 5);
            let lengths = layout.blocks(size).flat_map(|block| layout.segments(&block));
            let alone = Vec::from_iter(blocks(n, size).map(|block| block.len()));
            assert_eq!(Vec::from_iter(lengths.map(|segment| segment.len())), alone.repeat(5));
        }
    }
}
