//! A population of a fixed size, for a caller who watches the search as if it had only one.
//!
//! It holds the best points evaluated, but only a share of them from any one run. So its values
//! draw together when several runs agree, and not when one has found the bottom of some basin.

use serde::{Deserialize, Serialize};

use super::portfolio::Minimum;
use super::score::Score;

/// The fewest runs that can fill the population.
const RUNS: usize = 5;

#[derive(Serialize, Deserialize)]
pub struct Elite {
    size: usize,
    /// Best first, each with the number of its run.
    best: Vec<(u64, Minimum)>,
    /// The first points evaluated, best first. The worst of them fill the empty places.
    first: Vec<Minimum>,
}

impl Elite {
    pub fn new(size: usize) -> Self {
        Self { size, best: Vec::new(), first: Vec::new() }
    }

    pub fn add(&mut self, run: u64, point: &[f64], score: Score) {
        let member = || Minimum { x: point.to_vec(), score };
        if self.first.len() < self.size {
            let rank = self.first.partition_point(|known| known.score <= score);
            self.first.insert(rank, member());
        }
        let rank = self.best.partition_point(|(_, known)| known.score <= score);
        if rank == self.size {
            return;
        }
        self.best.insert(rank, (run, member()));
        let mut own = (0..self.best.len()).filter(|&i| self.best[i].0 == run);
        if let Some(surplus) = own.nth(self.size.div_ceil(RUNS)) {
            self.best.remove(surplus);
        }
        self.best.truncate(self.size);
    }

    /// Best first.
    pub fn members(&self) -> Vec<&Minimum> {
        let fillers = &self.first[self.best.len()..];
        let mut members: Vec<_> = self.best.iter().map(|(_, best)| best).chain(fillers).collect();
        members.sort_by(|a, b| a.score.order(&b.score));
        members
    }
}
