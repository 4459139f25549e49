//! Greedy pairing: the lowest unmatched row draws its partner among the unmatched.
//!
//! The draws use the three exact samplers of independent companions, one row at a time.

use rand::{Rng, RngExt};

use super::draw::SCANS_PER_TREE;
use super::pool::Pool;
use super::race::RaceTree;
use super::rejection::patience;
use super::scan;
use crate::error::Result;
use crate::numerics::lanes::squared_distance;
use crate::numerics::math::Kernel;
use crate::numerics::simd::vectorized;
use crate::random::Stream;
use crate::threads::Threads;

/// The unmatched rows, in a list that allows removal in constant time.
struct Unmatched<'a> {
    rows: Vec<u32>,
    /// Each row's index in the list.
    index: Vec<u32>,
    /// Once there is a tree, the number of unmatched rows in each of its nodes.
    census: Option<(&'a RaceTree, Vec<u32>)>,
}

impl Unmatched<'_> {
    const MATCHED: u32 = u32::MAX;

    fn contains(&self, row: u32) -> bool {
        self.index[row as usize] != Self::MATCHED
    }

    fn remove(&mut self, row: u32) {
        let index = std::mem::replace(&mut self.index[row as usize], Self::MATCHED);
        self.rows.swap_remove(index as usize);
        if let Some(&moved) = self.rows.get(index as usize) {
            self.index[moved as usize] = index;
        }
        if let Some((tree, census)) = &mut self.census {
            tree.ancestors(row).for_each(|node| census[node] -= 1);
        }
    }
}

/// Writes each alive row's partner. An odd row out is its own.
pub(super) fn pair(
    pool: &Pool,
    kernel: Kernel,
    stream: Stream,
    partner: &mut [u32],
    threads: &Threads,
) -> Result<()> {
    let rng = &mut stream.generator(0);
    let rows: Vec<_> = (0..pool.size()).map(|k| pool.member(k)).collect();
    let mut index = vec![Unmatched::MATCHED; partner.len()];
    rows.iter().zip(0..).for_each(|(&row, k)| index[row as usize] = k);
    let mut unmatched = Unmatched { rows, index, census: None };
    let (patience, mut scanned) = (patience(pool, false), 0);

    for own in (0..pool.size()).map(|k| pool.member(k)) {
        if own % 4096 == 0 {
            threads.poll()?;
        }
        if !unmatched.contains(own) {
            continue;
        }
        unmatched.remove(own);
        let mut drawn = by_rejection(pool, kernel, own, &unmatched.rows, patience, rng);
        if drawn.is_none() {
            threads.poll()?;
            if unmatched.census.is_none() && scanned > SCANS_PER_TREE * pool.size() {
                let tree = pool.race_tree(threads)?;
                unmatched.census = Some((tree, tree.census(|row| unmatched.contains(row))));
            }
            scanned += unmatched.rows.len();
            drawn = match &unmatched.census {
                Some((tree, census)) => tree.draw(
                    kernel,
                    pool.point(own),
                    |row| unmatched.contains(row),
                    Some(census),
                    rng,
                ),
                None => scan::draw_one(pool, kernel, own, unmatched.rows.iter().copied(), rng),
            };
        }
        let other = drawn.inspect(|&other| unmatched.remove(other)).unwrap_or(own);
        (partner[own as usize], partner[other as usize]) = (other, own);
    }
    Ok(())
}

fn by_rejection(
    pool: &Pool,
    kernel: Kernel,
    own: u32,
    among: &[u32],
    patience: usize,
    rng: &mut impl Rng,
) -> Option<u32> {
    vectorized!({
        for _ in 0..patience.min(among.len()) {
            let other = among[rng.random_range(0..among.len() as u32) as usize];
            let squared = squared_distance(pool.point(own), pool.point(other));
            // 1 - a is below exp(-a), and settles most trials.
            let u = rng.random::<f64>();
            if u < 1.0 - kernel.cost(squared) || u < kernel.weight(squared) {
                return Some(other);
            }
        }
        None
    })
}
