//! Swarms that are stepped side by side, as one array of rows. A single swarm is a cohort of one.

use std::sync::Arc;

use itertools::izip;

use crate::blocks::Layout;
use crate::numerics::rows::{row, row_mut};
use crate::snapshot::{Best, Frame, Snapshot};
use crate::stages::reward::Measured;
use crate::state::State;

/// Swarms of one size that have taken equally many steps, and keep equally many frames.
#[derive(Clone)]
pub struct Cohort {
    pub layout: Layout,
    pub seeds: Vec<u128>,
    /// The rows of all swarms. It has no best point.
    pub now: Snapshot,
    /// Whether it has taken no step since it was put together.
    pub is_new: bool,
    d: usize,
    /// Each swarm's lowest value with the step that measured it, and where that was.
    bests: Vec<Option<(f64, u64)>>,
    best_x: Vec<f64>,
}

impl Cohort {
    /// One swarm, whose snapshot is valid.
    pub fn single(seed: u128, mut now: Snapshot, d: usize) -> Self {
        let best = now.best.take();
        let mut cohort = Self::new(vec![seed], now, d);
        if let Some(best) = best {
            cohort.bests[0] = Some((best.value, best.step));
            cohort.best_x.copy_from_slice(&best.x);
        }
        cohort
    }

    /// Swarms that share out the rows of `now`, and have no best points.
    pub fn new(seeds: Vec<u128>, now: Snapshot, d: usize) -> Self {
        let swarms = seeds.len();
        let layout = Layout::new(now.state.n() / swarms, swarms);
        let (bests, best_x) = (vec![None; swarms], vec![0.0; swarms * d]);
        Self { layout, seeds, now, is_new: true, d, bests, best_x }
    }

    /// All swarms of some cohorts, of which there is at least one.
    pub fn join(mut cohorts: Vec<Self>) -> Self {
        if cohorts.len() == 1 {
            return cohorts.remove(0);
        }
        let swarms = cohorts.iter().flat_map(|cohort| (0..cohort.len()).map(move |k| (cohort, k)));
        Self::gather(&Vec::from_iter(swarms))
    }

    /// Some of its swarms, and at least one.
    pub fn select(&self, swarms: impl IntoIterator<Item = usize>) -> Self {
        Self::gather(&Vec::from_iter(swarms.into_iter().map(|k| (self, k))))
    }

    fn gather(swarms: &[(&Self, usize)]) -> Self {
        let first = swarms[0].0;
        if swarms.len() == 1 && first.len() == 1 {
            return Self { is_new: true, ..first.clone() };
        }
        let state = |age: usize| {
            let mut state = State::with_room(swarms.len() * first.layout.n, first.d);
            for (cohort, k) in swarms {
                state.append(cohort.now.frame(age), cohort.layout.rows_of(*k), first.d);
            }
            Arc::new(state)
        };
        let frame = |index: usize| {
            let (mut reward, mut separation) = (Vec::new(), Vec::new());
            for (cohort, k) in swarms {
                let (frame, rows) = (&cohort.now.history[index], cohort.layout.rows_of(*k));
                reward.extend_from_slice(&frame.reward[rows.clone()]);
                separation.extend_from_slice(&frame.separation[rows]);
            }
            Arc::new(Frame { state: state(index + 1), reward, separation })
        };
        let now = Snapshot {
            state: state(0),
            steps_taken: first.now.steps_taken,
            best: None,
            history: (0..first.now.history.len()).map(frame).collect(),
        };
        let seeds = swarms.iter().map(|(cohort, k)| cohort.seeds[*k]).collect();
        let mut gathered = Self::new(seeds, now, first.d);
        for (at, &(cohort, k)) in swarms.iter().enumerate() {
            gathered.bests[at] = cohort.bests[k];
            row_mut(&mut gathered.best_x, first.d, at).copy_from_slice(cohort.best_point(k));
        }
        gathered
    }

    /// The number of swarms.
    pub fn len(&self) -> usize {
        self.layout.swarms
    }

    pub fn is_extinct(&self, swarm: usize) -> bool {
        !self.now.state.alive[self.layout.rows_of(swarm)].contains(&true)
    }

    pub fn best(&self, swarm: usize) -> Option<Arc<Best>> {
        let (value, step) = self.bests[swarm]?;
        Some(Arc::new(Best { x: self.best_point(swarm).to_vec(), value, step }))
    }

    fn best_point(&self, swarm: usize) -> &[f64] {
        row(&self.best_x, self.d, swarm)
    }

    /// One swarm, as it would stand alone.
    pub fn snapshot(&self, swarm: usize) -> Snapshot {
        let own = if self.len() == 1 { self.now.clone() } else { self.select([swarm]).now };
        Snapshot { best: self.best(swarm), ..own }
    }

    /// Brings an earlier snapshot of a single swarm up to date.
    pub fn update(&self, snapshot: &mut Snapshot) {
        snapshot.catch_up_on_walkers(&self.now);
        if snapshot.best.as_ref().map(|best| (best.value, best.step)) != self.bests[0] {
            snapshot.best = self.best(0);
        }
    }

    /// Notes what step number `step` measured on its `input`.
    pub fn note_bests(&mut self, input: &State, measured: &[Measured], step: u64) {
        let points = self.best_x.chunks_exact_mut(self.d);
        for (best, point, measured) in izip!(&mut self.bests, points, measured) {
            let (value, best_row) = measured.best;
            if best.is_none_or(|(lowest, _)| value < lowest) {
                *best = Some((value, step));
                point.copy_from_slice(row(&input.x, self.d, best_row));
            }
        }
    }
}
